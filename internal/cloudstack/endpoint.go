package cloudstack

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// probeWait is how long anyone waits on a shared call to an endpoint that is down.
	probeWait = time.Second
	// vmTurnWaitFactor multiplies MaxWait for a change to a VM, whose queue is several times as long as there are turns.
	vmTurnWaitFactor = 4
)

// endpoint guards one API URL: it protects the server from us, and our callers'
// workers from a server that does not answer.
type endpoint struct {
	url     string
	options Options
	metrics *metrics
	limiter *rate.Limiter
	slots   chan struct{}
	// vmTurns holds the free turns. They keep half the slots, and the rate limit's queue, clear of changes to VMs,
	// which come by the hundred.
	vmTurns chan struct{}
	// limitsLists is set once the server has refused a list without a size limit.
	limitsLists atomic.Bool
	// pagesUntil is a Unix time, before which lists are paged because a whole one took too long.
	pagesUntil atomic.Int64

	mu         sync.Mutex
	failures   int
	lastAnswer time.Time
	lastCause  string
	probing    bool
	// pausedUntil is by API key, as the server's limit is for each account.
	pausedUntil map[string]time.Time
}

func newEndpoint(url string, o Options, m *metrics) *endpoint {
	e := &endpoint{
		url: url, options: o, metrics: m,
		limiter:     rate.NewLimiter(rate.Limit(o.RateLimit), o.Burst),
		slots:       make(chan struct{}, o.MaxConcurrent),
		vmTurns:     make(chan struct{}, max(1, o.MaxConcurrent/2)),
		pausedUntil: map[string]time.Time{},
	}
	for range cap(e.vmTurns) {
		e.vmTurns <- struct{}{}
	}
	return e
}

// awaitTurn delays a change to a VM until few are under way.
func (e *endpoint) awaitTurn(ctx context.Context, command string) (release func(), unsent *Error) {
	if !changesVM(command) {
		return func() {}, nil
	}
	wait, cancel := context.WithTimeout(ctx, vmTurnWaitFactor*e.options.MaxWait)
	defer cancel()
	turn, err := await(wait, e, e.vmTurns)
	if err == nil {
		return func() { e.vmTurns <- turn }, nil
	}
	if wait.Err() != nil && ctx.Err() == nil {
		return nil, e.crowded()
	}
	unsent, _ = errors.AsType[*Error](err)
	return nil, unsent
}

// admit waits, for at most MaxWait, until a call may be made. The caller must
// call release when the call is over.
func (e *endpoint) admit(ctx context.Context, apiKey string) (release func(), unsent *Error) {
	e.mu.Lock()
	probe := e.failures >= e.options.FailureThreshold
	if probe && e.probing {
		defer e.mu.Unlock()
		return nil, errorf(Unavailable, "%s", e.lastCause)
	}
	e.probing = e.probing || probe
	pause := time.Until(e.pausedUntil[apiKey])
	e.mu.Unlock()

	endProbe := func() {
		if probe {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.probing = false
		}
	}
	if unsent := e.takeSlot(ctx, pause); unsent != nil {
		endProbe()
		return nil, unsent
	}
	return func() { <-e.slots; endProbe() }, nil
}

func (e *endpoint) takeSlot(ctx context.Context, pause time.Duration) *Error {
	if pause > e.options.MaxWait {
		return &Error{Kind: Throttled, Text: "the account is over CloudStack's API limit", RetryAfter: pause}
	}
	wait, cancel := context.WithTimeout(ctx, e.options.MaxWait)
	defer cancel()
	if sleep(wait, pause) && e.limiter.Wait(wait) == nil {
		select {
		case e.slots <- struct{}{}:
			return nil
		case <-wait.Done():
		}
	}
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	return e.crowded()
}

func (e *endpoint) crowded() *Error {
	return errorf(Throttled, "too many calls are waiting for %s", e.url)
}

// pause delays the calls of one key after a 429.
func (e *endpoint) pause(apiKey string, d time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(e.pausedUntil, func(_ string, until time.Time) bool { return until.Before(now) })
	e.pausedUntil[apiKey] = now.Add(d)
}

// answered records that the server is alive, whatever it said.
func (e *endpoint) answered() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.failures, e.lastAnswer = 0, time.Now()
}

// unanswered records a call, made at started, that got no answer from CloudStack.
func (e *endpoint) unanswered(started time.Time, cause string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.failures++
	e.lastCause = cause
	// A whole timeout of silence is proof enough: each further one would hold
	// the callers' workers for as long again.
	if time.Since(started) >= e.options.Timeout && e.lastAnswer.Before(started) {
		e.failures = max(e.failures, e.options.FailureThreshold)
	}
}

// outage returns the error to fail with while the endpoint is down, or nil.
func (e *endpoint) outage() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.failures < e.options.FailureThreshold {
		return nil
	}
	return errorf(Unavailable, "%s", e.lastCause)
}

// await waits for a call that many share. While the endpoint is down that call
// is the probe, and it must not hold them all until it times out.
func await[T any](ctx context.Context, e *endpoint, done <-chan T) (T, error) {
	var zero T
	check := time.NewTicker(probeWait)
	defer check.Stop()
	for {
		select {
		case v := <-done:
			return v, nil
		case <-ctx.Done():
			return zero, interrupted(ctx)
		case <-check.C:
			if err := e.outage(); err != nil {
				return zero, err
			}
		}
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func interrupted(ctx context.Context) *Error {
	return &Error{Kind: Unavailable, Text: "stopped waiting for CloudStack: " + ctx.Err().Error(), cause: ctx.Err()}
}
