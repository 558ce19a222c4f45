package cloudstack

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"time"
)

// JobLifetime is how long CloudStack lets a job run before it cancels it.
const JobLifetime = time.Hour

// Started is a change that CloudStack has accepted.
type Started struct {
	// ID is the resource that was created or is being changed.
	ID string
	// JobID is the job that carries the change out, or "" if it is already done.
	JobID string
}

// JobState is how far a job has come.
type JobState string

// The states of a job.
const (
	JobPending JobState = "Pending"
	JobDone    JobState = "Done"
	JobFailed  JobState = "Failed"
	// JobUnknown means that CloudStack has no such job, or no longer has it.
	JobUnknown JobState = "Unknown"
)

// Job is the result of one poll.
type Job struct {
	State JobState
	// Err is an *Error if the job failed, and otherwise nil.
	Err error
}

// Job polls a job once. The error is that of the poll; the job's own is in Job.Err.
func (c *Client) Job(ctx context.Context, id string) (Job, error) {
	r, err := c.call(ctx, encode(api.Asyncjob.QueryAsyncJobResult, api.Asyncjob.NewQueryAsyncJobResultParams(id)))
	job := Job{State: JobUnknown}
	if err == nil {
		job, err = c.readJob(id, r)
	}
	if err != nil && !IsNotFound(err) {
		return Job{}, err
	}
	if job.State != JobPending {
		if logged, ok := c.jobs.Get(id); ok {
			logged.(loggedJob).onEnd()
		}
		c.endpoint.metrics.jobs.WithLabelValues(c.endpoint.url, string(job.State)).Inc()
	}
	return job, nil
}

func (c *Client) readJob(id string, r reply) (Job, error) {
	var (
		class  string
		status number = -1
	)
	if err := errors.Join(r.field("jobstatus", &status), r.field("cmd", &class)); err != nil {
		return Job{}, err
	}
	switch status {
	case 0:
		return Job{State: JobPending}, nil
	case 1:
		return Job{State: JobDone}, nil
	case 2:
		command := commandOfClass(class)
		if logged, ok := c.jobs.Get(id); ok {
			command = logged.(loggedJob).command
		}
		return Job{State: JobFailed, Err: c.jobFailure(command, r)}, nil
	}
	return Job{}, errorf(Internal, "CloudStack gave no known status for job %s", id)
}

func (c *Client) jobFailure(command string, r reply) error {
	var result struct {
		Code number `json:"errorcode"`
		Text string `json:"errortext"`
	}
	// A job that the server cancelled has plain text for its result, or none.
	if r.field("jobresult", &result) != nil {
		_ = r.field("jobresult", &result.Text)
	}
	text := redact(cmp.Or(result.Text, "the job was cancelled, as when a management server restarts"), c.keys.api, c.keys.secret)
	failure := apiError(command, cmp.Or(int(result.Code), codeInternal), text)
	// The job got part of the way: a failed deploy, for one, leaves its VM.
	failure.unclear = true
	c.noteExpungeDenial(failure)
	return failure
}

// commandOfClass names a job that another process started after its Java class:
// "org.apache.cloudstack.api.command.user.vm.DestroyVMCmd" gives "destroyVM".
func commandOfClass(class string) string {
	name, _, _ := strings.Cut(class[strings.LastIndex(class, ".")+1:], "Cmd")
	if name == "" {
		return "job"
	}
	return redact(strings.ToLower(name[:1]) + name[1:])
}

// change makes a call that alters the resource with the ID, or creates one if
// the ID is "". It calls touch when the call is over, even if it failed, and
// again when the job is seen to end.
func (c *Client) change(ctx context.Context, id string, touch func(id string), params url.Values) (Started, error) {
	command := params.Get("command")
	answer, err := c.call(ctx, params)
	if err != nil {
		touch(id)
		c.noteExpungeDenial(err)
		return Started{}, err
	}
	started, err := readStarted(command, id, answer)
	touch(cmp.Or(id, started.ID))
	if started.JobID != "" {
		c.jobs.Set(started.JobID, loggedJob{command: command, onEnd: sync.OnceFunc(func() { touch(started.ID) })}, JobLifetime)
		c.endpoint.metrics.jobs.WithLabelValues(c.endpoint.url, "Started").Inc()
	}
	return started, err
}

func readStarted(command, id string, r reply) (Started, error) {
	var (
		started Started
		success flag = true
		made    Ref
	)
	// A create without a job answers with the finished object.
	err := errors.Join(r.field("id", &started.ID), r.field("jobid", &started.JobID), r.field("success", &success),
		r.field("network", &made), r.field("securitygroup", &made))
	started.ID = cmp.Or(id, started.ID, made.ID)
	switch {
	case err != nil || started.ID == "":
		return Started{}, &Error{Kind: Internal, Command: command, Text: "CloudStack's reply does not say what was done", unclear: true}
	case !bool(success):
		return Started{}, &Error{Kind: Internal, Command: command, Text: "CloudStack reported failure without a reason", unclear: true}
	}
	return started, nil
}

// A loggedJob is one that the client started. It stays after the job's end, so that polling a failed job again gives
// the same message.
type loggedJob struct {
	command string
	// onEnd outdates the client's caches, once.
	onEnd func()
}
