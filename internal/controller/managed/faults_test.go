package managed_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// injected is in the text of each error that the matrix asks the simulator for.
const injected = "injected by the fault matrix"

// fault is one way for a mutating call to go wrong.
type fault struct {
	name string
	// strike handles the call. It returns the reply, or nil to hang up, and a check that the fault fired.
	strike func(*trial, call) (*reply, proof)
	// applied is true if the call takes effect, so that a create must not be made again.
	applied bool
	// needsJob is true if it cannot befall a synchronous command, and pages if every list must be paged.
	needsJob, pages bool
	// steps is how many a job must have for the fault to come after them.
	steps int
	// timeout replaces the client's own.
	timeout time.Duration
}

// proof returns a complaint until a fault has fired.
type proof func() (complaint string)

func proven() string { return "" }

// faults are the rows of the matrix.
var faults = []fault{
	{name: "refused", strike: answerWith(simulator.Fault{Effect: simulator.EffectError, Code: 431, Text: injected, Times: 1})},
	{name: "server error", strike: answerWith(simulator.Fault{Effect: simulator.EffectError, Code: 530, Text: injected, Times: 1})},
	{
		name: "applied with an error", applied: true, strike: answerWith(simulator.Fault{
			Effect: simulator.EffectErrorAfter, Code: 530, Text: injected, Times: 1,
		}),
	},
	// Three in a row are more than the client waits out by itself.
	{
		name: "throttled", strike: answerWith(simulator.Fault{
			Effect: simulator.EffectThrottle, Code: 429, Text: injected + ", please retry after 20 ms", Times: 3,
		}),
	},
	{name: "job failed", needsJob: true, strike: endJob(simulator.Fault{Effect: simulator.EffectFailJob, Text: injected}, injected)},
	failedAfter(1), failedAfter(2), failedAfter(3), failedAfter(4),
	{name: "job cancelled", needsJob: true, strike: endJob(simulator.Fault{Effect: simulator.EffectCancelJob}, "cancelled")},
	{name: "reply lost", applied: true, strike: func(t *trial, c call) (*reply, proof) { return nil, t.forward(c).accepted }},
	{name: "hung", applied: true, timeout: time.Second, strike: func(t *trial, c call) (*reply, proof) {
		r := t.forward(c)
		<-c.abandoned
		return nil, r.accepted
	}},
	{name: "killed before", strike: func(t *trial, _ call) (*reply, proof) { return nil, t.restart() }},
	{name: "killed after", applied: true, strike: func(t *trial, c call) (*reply, proof) {
		r, restarted := t.forward(c), t.restart()
		return nil, func() string { return r.accepted() + restarted() }
	}},
	{name: "lists page", applied: true, pages: true, strike: countPages},
	{name: "lists lag", applied: true, strike: freezeLists},
}

// synchronous commands have no job to fail.
var synchronous = []string{
	"createNetwork", "updateVirtualMachine", "deleteVolume", "createSecurityGroup", "deleteSecurityGroup", "reserveIpAddress",
	"addVirtualMachinesToKubernetesCluster", "removeVirtualMachinesFromKubernetesCluster",
}

// befalls returns those of the commands that can suffer the fault.
func (f fault) befalls(commands []string) []string {
	return slices.DeleteFunc(slices.Clone(commands), func(c string) bool {
		return f.needsJob && slices.Contains(synchronous, c) || simulator.Steps(c) < f.steps
	})
}

// settlePeriod is long where nothing should have to wait it out, so that a busy machine does no harm.
func (f fault) settlePeriod() time.Duration {
	if f.applied {
		return 10 * time.Second
	}
	return 100 * time.Millisecond
}

func (t *trial) forwardWith(f simulator.Fault, c call) *reply {
	f.Command = c.command()
	if err := t.control.AddFault(t.ctx, f); err != nil {
		t.Error(err)
	}
	return t.forward(c)
}

func answerWith(f simulator.Fault) func(*trial, call) (*reply, proof) {
	return func(t *trial, c call) (*reply, proof) {
		r := t.forwardWith(f, c)
		return r, func() string {
			if r.status != f.Code || !bytes.Contains(r.body, []byte(injected)) {
				return "the reply was " + r.String()
			}
			return ""
		}
	}
}

func failedAfter(steps int) fault {
	return fault{
		name: fmt.Sprint("job failed after step ", steps), steps: steps,
		strike: endJob(simulator.Fault{Effect: simulator.EffectFailJob, Text: injected, After: steps}, injected),
	}
}

// endJob wants the call's job to fail with some words.
func endJob(f simulator.Fault, words string) func(*trial, call) (*reply, proof) {
	f.Times = 1
	return func(t *trial, c call) (*reply, proof) {
		r := t.forwardWith(f, c)
		return r, func() string {
			var accepted map[string]struct {
				JobID string `json:"jobid"`
			}
			t.must(json.Unmarshal(r.body, &accepted))
			// The reply has one key, which is not always named after the command.
			job, err := t.outside.Job(t.ctx, slices.Collect(maps.Values(accepted))[0].JobID)
			t.must(err)
			if job.State != cloudstack.JobFailed || !strings.Contains(job.Err.Error(), words) {
				return fmt.Sprintf("the job is %s: %v", job.State, job.Err)
			}
			return ""
		}
	}
}

// countPages wants a paged list on one side of the call: a delete may leave too few rows for two pages.
func countPages(t *trial, c call) (*reply, proof) {
	paged := func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.paged
	}
	before, r := paged(), t.forward(c)
	return r, func() string {
		if !before && !paged() {
			return "no list had a second page"
		}
		return r.accepted()
	}
}

const listVolumes = "listVolumes"

// freezeLists answers the next two lists of what a call changes as they were answered before the call.
func freezeLists(t *trial, c call) (*reply, proof) {
	t.mu.Lock()
	t.frozen, t.frozenList = 2, t.kind.list
	switch c.command() {
	case "deleteVolume":
		t.frozenList = listVolumes
	case "reserveIpAddress":
		// One more list shows the object that it is done.
		t.frozen = 1
	}
	t.mu.Unlock()
	r := t.forward(c)
	return r, func() string {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.frozen > 0 {
			return "the outdated lists were not asked for"
		}
		return r.accepted()
	}
}

// call is a request of the provider's, on its way to the simulator.
type call struct {
	method, query, body string
	params              url.Values
	// abandoned is closed when the provider stops waiting for the reply.
	abandoned <-chan struct{}
}

func (c call) command() string { return c.params.Get("command") }

type reply struct {
	status int
	body   []byte
}

func (r *reply) String() string { return fmt.Sprintf("%d %s", r.status, r.body) }

func (r *reply) accepted() string {
	if r.status != http.StatusOK {
		return "the call did not take effect: " + r.String()
	}
	return ""
}

// ServeHTTP stands between the provider and the simulator, and brings the fault on the calls that are due for it.
func (t *trial) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	body, err := io.ReadAll(in.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	c := call{method: in.Method, query: in.URL.RawQuery, body: string(body), abandoned: in.Context().Done()}
	if c.params, err = url.ParseQuery(cmp.Or(c.body, c.query)); err != nil {
		t.Error(err)
	}
	answer := t.change
	if !simulator.IsMutating(c.command()) {
		answer = t.list
	}
	r := answer(c)
	if r == nil {
		panic(http.ErrAbortHandler)
	}
	out.WriteHeader(r.status)
	_, _ = out.Write(r.body) // The provider may be dead by now.
}

func (t *trial) change(c call) *reply {
	t.mu.Lock()
	t.made[c.command()]++
	due := len(t.due) > 0 && t.due[0] == c.command()
	if due {
		t.due = t.due[1:]
	}
	t.mu.Unlock()
	if !due {
		return t.forward(c)
	}
	r, fired := t.fault.strike(t, c)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.proofs = append(t.proofs, fired)
	return r
}

func (t *trial) list(c call) *reply {
	if t.fault.pages && c.params.Get("pagesize") == "-1" {
		return &reply{431, []byte(`{"errorresponse":{"errorcode":431,"errortext":"Page size can't exceed max allowed page size value: 1"}}`)}
	}
	// Addresses in other states come by the same command as allocated ones.
	if c.command() != t.kind.list && c.command() != listVolumes || c.params.Has("state") {
		return t.forward(c)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.paged = t.paged || c.params.Get("page") == "2"
	if t.frozen > 0 && c.command() == t.frozenList {
		t.frozen--
	} else {
		t.lastLists[c.command()] = t.forward(c)
	}
	return t.lastLists[c.command()]
}

// forward makes the call, whether or not the provider still waits for it.
func (t *trial) forward(c call) *reply {
	failed := func(err error) *reply { return &reply{http.StatusBadGateway, []byte(err.Error())} }
	req, err := http.NewRequestWithContext(context.Background(), c.method, t.server.URL()+"?"+c.query, strings.NewReader(c.body))
	if err != nil {
		return failed(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := t.upstream.RoundTrip(req)
	if err != nil {
		return failed(err)
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return failed(err)
	}
	return &reply{resp.StatusCode, body}
}
