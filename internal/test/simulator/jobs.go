package simulator

import (
	"errors"
	"strings"
	"time"
)

// defaultJobTime is long enough for a client to find a job pending.
const defaultJobTime = 20 * time.Millisecond

const (
	jobPending = iota
	jobSucceeded
	jobFailed
)

// task is the work that an asynchronous command leaves to its job.
type task struct {
	// instanceType and instanceID name what the job acts on, if anything.
	instanceType, instanceID string
	// creates says that the first reply carries instanceID.
	creates bool
	// queue is the ID of the resource whose jobs run one at a time, if any.
	queue string
	// store writes the change to the database before the router is told. It runs with begin, and
	// unlike that also in a job that is cancelled.
	store func() error
	// begin runs a fifth of the way through; the steps and then finish run at the end.
	begin  func() error
	steps  []func()
	finish func() (any, error)
	// unheard, if set, replaces finish when the router fails, in a job that takes no notice of that.
	unheard func() (any, error)
	// held, if set, keeps the job from its steps until it is closed.
	held <-chan struct{}
	// undo runs if the job fails, whether or not it had begun.
	undo func()
}

// errCancelled ends a job as a restart of the management server does: without a result, and with nothing undone.
var errCancelled = errors.New("cancelled")

// after gives t steps that come before its finish.
func (t *task) after(steps ...func()) *task {
	t.steps = steps
	return t
}

// storing gives t what it stores before the router is told, and what it does about that if it fails.
func (t *task) storing(store func() error, undo func()) *task {
	stored := false
	t.store = func() error {
		err := store()
		stored = err == nil
		return err
	}
	t.undo = func() {
		if stored && undo != nil {
			undo()
		}
	}
	return t
}

// refusal is a task that only fails: the real server makes many checks in the
// job rather than in the call.
func refusal(err error) *task {
	return &task{finish: func() (any, error) { return nil, err }}
}

type job struct {
	record
	instanceType, instanceID string
	status                   int
	result                   any
	completed                time.Time
	done                     chan struct{}
}

type acceptedResponse struct {
	ID    string `json:"id,omitempty"`
	JobID string `json:"jobid"`
}

func (c *cloud) submit(command string, caller *account, t *task) acceptedResponse {
	j := c.jobs.add(&job{
		record:       c.newRecord(kindJob, command, caller),
		instanceType: t.instanceType,
		instanceID:   t.instanceID,
		done:         make(chan struct{}),
	})
	previous := c.queues[t.queue]
	if t.queue != "" {
		c.queues[t.queue] = j
	}
	c.workers.Go(func() { c.work(j, t, previous) })
	if t.creates {
		return acceptedResponse{ID: t.instanceID, JobID: j.id}
	}
	return acceptedResponse{JobID: j.id}
}

func (c *cloud) work(j *job, t *task, previous *job) {
	defer close(j.done)
	if previous != nil {
		<-previous.done
	}
	started := time.Now()
	if !c.awaitShare(j.name, started, 0.2) || !c.begin(j, t) || !c.awaitShare(j.name, started, 1) {
		return
	}
	if t.held != nil {
		select {
		case <-t.held:
		case <-c.ctx.Done():
			return
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, step := range t.steps {
		step()
	}
	result, err := t.finish()
	c.complete(j, t, result, err)
}

func (c *cloud) begin(j *job, t *task) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, step := range []func() error{t.store, t.begin} {
		if step == nil {
			continue
		}
		if err := step(); err != nil {
			c.complete(j, t, nil, err)
			return false
		}
	}
	return true
}

// awaitShare waits until a share of a command's time has passed, by whatever the
// pace is meanwhile set to. It returns false if the simulator closes.
func (c *cloud) awaitShare(command string, started time.Time, share float64) bool {
	for {
		c.mu.Lock()
		total, changed := c.pace.jobTime(command), c.paceChanged
		c.mu.Unlock()
		select {
		case <-time.After(time.Duration(share*float64(total)) - time.Since(started)):
			return c.ctx.Err() == nil
		case <-changed:
		case <-c.ctx.Done():
			return false
		}
	}
}

func (p Pace) jobTime(command string) time.Duration {
	for _, name := range []string{command, anyCommand} {
		if seconds, ok := p.JobSeconds[name]; ok {
			return time.Duration(seconds * float64(time.Second))
		}
	}
	return defaultJobTime
}

func (c *cloud) complete(j *job, t *task, result any, err error) {
	j.status, j.result, j.completed = jobSucceeded, result, time.Now()
	if c.queues[t.queue] == j {
		delete(c.queues, t.queue)
	}
	if err == nil {
		return
	}
	if t.undo != nil {
		t.undo()
	}
	if errors.Is(err, errCancelled) {
		j.status = jobFailed
		return
	}
	e := asAPIError(err)
	result = &apiError{Code: e.Code, Text: e.Text}
	if !e.injected && e.Code == codeDenied {
		// The job dispatcher does not classify this.
		result = &apiError{Code: codeInternal, Text: e.Text}
	}
	j.status, j.result = jobFailed, result
}

var jobCommands = []command{
	{name: "queryAsyncJobResult", run: (*cloud).queryAsyncJobResult, params: []param{ref("jobid", kindJob).required()}},
	{name: "listAsyncJobs", run: (*cloud).listAsyncJobs, params: accountScoped(date("startdate"))},
}

func (c *cloud) queryAsyncJobResult(r *request) (any, error) {
	j, err := accessible(c, r, &c.jobs, r.text("jobid"))
	if err != nil {
		return nil, err
	}
	return j.view(), nil
}

// listAsyncJobs shows only pending jobs, since a client cannot count on more.
func (c *cloud) listAsyncJobs(r *request) (any, error) {
	since, _ := parseTime(r.text("startdate"))
	return listing[*job, jobResponse]{
		key: "asyncjobs", rows: c.jobs.rows, view: (*job).view,
		match: func(j *job) bool { return j.status == jobPending && !j.created.Before(since) },
	}.inScope(c, r)
}

type jobResponse struct {
	JobID        string `json:"jobid"`
	AccountID    string `json:"accountid"`
	UserID       string `json:"userid"`
	Command      string `json:"cmd"`
	Status       int    `json:"jobstatus"`
	ProcStatus   int    `json:"jobprocstatus"`
	ResultCode   int    `json:"jobresultcode"`
	ResultType   string `json:"jobresulttype,omitempty"`
	Result       any    `json:"jobresult,omitempty"`
	InstanceType string `json:"jobinstancetype,omitempty"`
	InstanceID   string `json:"jobinstanceid,omitempty"`
	Created      string `json:"created"`
	Completed    string `json:"completed,omitempty"`
}

func (j *job) view() jobResponse {
	v := jobResponse{
		JobID: j.id, AccountID: j.owner.id, UserID: j.owner.userID,
		Command: "org.apache.cloudstack.api.command.user." + capitalize(j.name) + "Cmd",
		Status:  j.status, Result: j.result, InstanceType: j.instanceType, InstanceID: j.instanceID,
		Created: timestamp(j.created), Completed: timestamp(j.completed),
	}
	if j.result != nil {
		v.ResultType = "object"
	}
	if j.status == jobFailed {
		v.ResultCode = codeInternal
	}
	return v
}

func capitalize(s string) string {
	if s == "" {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}
