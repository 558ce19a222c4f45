package cloudstack

import (
	"cmp"
	"context"
	"time"
)

// A Follower keeps the jobs that its owner has started until they have ended. It never waits, so a controller keeps it
// from one reconcile to the next. The zero value is ready for use.
type Follower struct {
	// Persistent keeps a job whose poll has failed, for an owner that needs to know how the job ended. Otherwise such a
	// job is dropped, because the keys may have changed to some that will never see it.
	Persistent bool

	jobIDs []string
}

// Add follows the job of a change, if it has one.
func (f *Follower) Add(started Started) {
	if started.JobID != "" {
		f.jobIDs = append(f.jobIDs, started.JobID)
	}
}

// Busy reports whether a job has not been seen to end.
func (f *Follower) Busy() bool { return len(f.jobIDs) > 0 }

// Poll asks once about the oldest job, and drops it if it has ended. With no job, it makes no call and reports JobDone.
// The error is that of the poll; the job's own is in Job.Err.
func (f *Follower) Poll(ctx context.Context, c *Client) (Job, error) {
	if !f.Busy() {
		return Job{State: JobDone}, nil
	}
	job, err := c.Job(ctx, f.jobIDs[0])
	if err != nil && f.Persistent {
		if kind := KindOf(err); kind != InvalidParameter && kind != PermissionDenied {
			return job, err
		}
		// The ID is another account's, or no ID at all.
		job, err = Job{State: JobUnknown}, nil
	}
	if job.State != JobPending {
		f.jobIDs = f.jobIDs[1:]
	}
	return job, err
}

// Await polls the job of a change until it has ended, and returns its error. It is for commands: a controller must not
// keep a worker waiting.
func (c *Client) Await(ctx context.Context, started Started, interval time.Duration) error {
	var f Follower
	for f.Add(started); f.Busy(); {
		if !sleep(ctx, interval) {
			return ctx.Err()
		}
		if job, err := f.Poll(ctx, c); err != nil || job.Err != nil {
			return cmp.Or(err, job.Err)
		}
	}
	return nil
}
