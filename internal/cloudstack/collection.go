package cloudstack

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"
)

// Freshness says how old an answer may be. The zero value is Fresh.
type Freshness struct {
	maxAge time.Duration
	since  time.Time
}

// Fresh demands a complete answer to a call that starts after the question.
func Fresh() Freshness { return Freshness{} }

// Cached accepts an answer up to maxAge old, for what it shows to be present.
func Cached(maxAge time.Duration) Freshness { return Freshness{maxAge: maxAge} }

// Since accepts the answer to any call that started after t, for absence too.
// Pass the moment at which the question arose, such as the start of a reconcile,
// and several looks cost one call. A zero or future t means Fresh.
func Since(t time.Time) Freshness { return Freshness{since: t} }

// bounds returns when a call must have started to show presence, and absence.
func (f Freshness) bounds(now time.Time) (present, absent time.Time) {
	if !f.since.IsZero() && f.since.Before(now) {
		return f.since, f.since
	}
	return now.Add(-max(f.maxAge, 0)), now
}

// Snapshot is one complete list. It is shared: do not modify it.
type Snapshot[T any] struct {
	Items []T
	// Started is when the call began. Later changes may be missing.
	Started time.Time

	byID map[string]int
}

// Get returns the item with the ID.
func (s *Snapshot[T]) Get(id string) (item T, found bool) {
	i, found := s.byID[id]
	if found {
		item = s.Items[i]
	}
	return item, found
}

// Filter returns the items that match.
func (s *Snapshot[T]) Filter(match func(T) bool) []T {
	var items []T
	for _, item := range s.Items {
		if match(item) {
			items = append(items, item)
		}
	}
	return items
}

// Collection is every resource of one family that a client can see. All who ask
// share its calls, so that watching a fleet costs little more than watching one.
//
// A change made through the client, and the end of its job as seen by
// Client.Job, outdate what is cached about the resource changed.
type Collection[T any] struct {
	endpoint *endpoint
	fetch    func(context.Context) ([]T, error)
	identity func(T) Ref

	mu     sync.Mutex
	latest *Snapshot[T]
	// changed holds when we last changed each resource, until a list shows it.
	changed map[string]time.Time
	// lastChange is when we last changed or added anything.
	lastChange time.Time
	// running is the call in flight, and queued the one that follows it.
	running, queued *listCall[T]
	throttle        listThrottle
}

type listCall[T any] struct {
	done     chan struct{}
	started  time.Time
	snapshot *Snapshot[T]
	err      error
}

func newCollection[T row](c *Client, params url.Values) *Collection[T] {
	return collectionOf(c, func(ctx context.Context) ([]T, error) { return listAll[T](ctx, c, params) })
}

func collectionOf[T row](c *Client, fetch func(context.Context) ([]T, error)) *Collection[T] {
	return &Collection[T]{
		endpoint: c.endpoint,
		fetch:    fetch,
		identity: func(item T) Ref { return item.identity() },
		changed:  map[string]time.Time{},
		throttle: listThrottle{interval: c.endpoint.options.ListInterval},
	}
}

// List returns the whole collection. What a Cached list lacks may exist all the
// same; Get, Named and Find confirm a miss.
func (c *Collection[T]) List(ctx context.Context, f Freshness) (*Snapshot[T], error) {
	notBefore, _ := f.bounds(time.Now())
	c.mu.Lock()
	for _, at := range c.changed {
		notBefore = later(notBefore, at)
	}
	c.mu.Unlock()
	return c.startedAfter(ctx, notBefore)
}

// Get returns the item with the ID. It reports absence only on the word of a
// complete list made after the question, whatever the freshness.
func (c *Collection[T]) Get(ctx context.Context, f Freshness, id string) (item T, found bool, err error) {
	items, err := c.search(ctx, f, func(s *Snapshot[T]) []T {
		if item, ok := s.Get(id); ok {
			return []T{item}
		}
		return nil
	})
	if len(items) == 0 {
		return item, false, err
	}
	return items[0], true, nil
}

// Named returns the items with exactly that name, and confirms a miss as Get does.
func (c *Collection[T]) Named(ctx context.Context, f Freshness, name string) ([]T, error) {
	return c.Find(ctx, f, func(item T) bool { return name != "" && c.identity(item).Name == name })
}

// Find returns the items that match, and confirms a miss as Get does.
func (c *Collection[T]) Find(ctx context.Context, f Freshness, match func(T) bool) ([]T, error) {
	return c.search(ctx, f, func(s *Snapshot[T]) []T { return s.Filter(match) })
}

func (c *Collection[T]) search(ctx context.Context, f Freshness, pick func(*Snapshot[T]) []T) ([]T, error) {
	askedAt := time.Now()
	present, absent := f.bounds(askedAt)
	if _, err := c.startedAfter(ctx, present); err != nil {
		return nil, err
	}
	// The record of changes goes with the latest list, so read them together.
	c.mu.Lock()
	s, changed, notBefore := c.latest, maps.Clone(c.changed), c.lastChange
	c.mu.Unlock()

	items := pick(s)
	if len(items) > 0 && !slices.ContainsFunc(items, func(item T) bool { return s.Started.Before(changed[c.identity(item).ID]) }) {
		return items, nil
	}
	// The answer may now be "absent". Changes made since the question do not
	// count, or a busy fleet would have every asker wait for two lists.
	if notBefore.After(askedAt) {
		notBefore = askedAt
	}
	confirmed, err := c.startedAfter(ctx, later(notBefore, absent))
	if err != nil {
		return nil, err
	}
	if confirmed != s {
		items = pick(confirmed)
	}
	return items, nil
}

// startedAfter returns the answer to a call that began no earlier than t: the
// last one, the one in flight, or else the next.
func (c *Collection[T]) startedAfter(ctx context.Context, t time.Time) (*Snapshot[T], error) {
	c.mu.Lock()
	if s := c.latest; s != nil && !s.Started.Before(t) {
		c.mu.Unlock()
		return s, nil
	}
	call := c.running
	if call == nil || call.started.Before(t) {
		if c.queued == nil {
			c.queued = &listCall[T]{done: make(chan struct{})}
			// The call serves others too, so it outlives this asker.
			go c.run(context.WithoutCancel(ctx), c.queued, c.running)
		}
		call = c.queued
	}
	c.mu.Unlock()

	if _, err := await(ctx, c.endpoint, call.done); err != nil {
		return nil, err
	}
	return call.snapshot, call.err
}

func (c *Collection[T]) run(ctx context.Context, call, previous *listCall[T]) {
	defer close(call.done)
	if previous != nil {
		<-previous.done
	}
	c.mu.Lock()
	delay := c.throttle.delay(time.Now())
	c.mu.Unlock()
	time.Sleep(delay)

	c.mu.Lock()
	call.started = time.Now()
	c.running, c.queued = call, nil
	c.mu.Unlock()

	items, err := c.fetch(ctx)
	call.err = err
	if err == nil {
		call.snapshot = c.index(items, call.started)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = nil
	c.throttle.record(call.started, time.Since(call.started), len(items), err)
	if err == nil {
		c.latest = call.snapshot
		maps.DeleteFunc(c.changed, func(_ string, at time.Time) bool { return at.Before(call.started) })
	}
}

func (c *Collection[T]) index(items []T, started time.Time) *Snapshot[T] {
	s := &Snapshot[T]{Items: slices.Clip(items), Started: started, byID: make(map[string]int, len(items))}
	for i, item := range items {
		s.byID[c.identity(item).ID] = i
	}
	return s
}

// touch outdates what is cached about a resource, and with it the list as a whole.
func (c *Collection[T]) touch(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastChange = time.Now()
	if c.latest != nil || c.running != nil {
		c.changed[id] = c.lastChange
	}
}

// touchAbsence outdates only what the cached list lacks.
func (c *Collection[T]) touchAbsence() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastChange = time.Now()
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
