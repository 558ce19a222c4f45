package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

var (
	// errJobRunning ends a reconcile that can learn nothing before the object's job has ended.
	errJobRunning = errors.New("a job is running")
	// errChangeFailed ends a reconcile whose failure is in the object's state, and stays in view from there.
	errChangeFailed = errors.New("the change failed")
)

// start makes one change, and remembers how it went.
func (s *scope[M, R]) start(ctx context.Context, do step, change Change) error {
	started, err := change(ctx)
	if errors.Is(err, ErrKeep) || errors.Is(err, ErrLocked) || isFailedCheck(err) {
		return err
	}
	state, now := s.state, time.Now()
	state.requireListsSince(now)
	state.attempts[do]++
	state.lastStep = do
	state.removed = do.removes() && (state.removed || cloudstack.IsNotFound(err))

	if err != nil {
		state.failure = &failure{err: err, step: do, unclear: cloudstack.OutcomeUnclear(err)}
		state.retryAt = now.Add(s.options.backoff(state.attempts[do]))
		if state.failure.unclear {
			state.retryAt = now.Add(max(s.options.SettlePeriod, s.options.backoff(state.attempts[do])))
		}
		// The refusal may come of a name that has since been given to something else,
		// or of a right that has since been withdrawn.
		switch cloudstack.KindOf(err) {
		case cloudstack.InvalidParameter, cloudstack.NotFound, cloudstack.PermissionDenied:
			s.env.Cloud.ForgetLookups()
		}
		return errChangeFailed
	}

	if state.failure != nil && !state.failure.inJob {
		state.failure = nil
	}
	// A change that has to be made again and again is not working either. A create is delayed by the discard before it.
	if state.attempts[do] > 2 && do != stepCreate {
		if next := now.Add(s.options.backoff(state.attempts[do] - 2)); next.After(state.retryAt) {
			state.retryAt = next
		}
	}
	if started.JobID == "" {
		s.changed = true
	} else {
		state.job = newJob(started, do)
		state.job.clock = s.jobTimes.start(jobClass{s.env.Cloud.URL(), do}, now)
		state.waitingSince = now
		s.waiting = true
	}
	return nil
}

// findAfterJob finds the resource as the object's job has left it. Where lists show a job's
// progress, the job is polled only when they show neither work nor success.
func (s *scope[M, R]) findAfterJob(ctx context.Context) error {
	state := s.state
	if state.job != nil && (!s.kind.ListsJobs || !slices.Contains([]step{stepCreate, stepDiscard, stepDelete}, state.job.step)) {
		if err := s.pollJob(ctx); err != nil || state.job != nil {
			return cmp.Or(err, errJobRunning)
		}
	}
	if err := s.find(ctx); err != nil || state.job == nil {
		return err
	}
	switch found := s.found; {
	case state.job.step == stepCreate && found != nil && found.Running:
		s.jobTimes.succeeded(state.job.clock, time.Now())
		state.job = nil
	case state.job.step != stepCreate && found == nil:
		s.jobTimes.succeeded(state.job.clock, time.Now())
		state.job = nil
		s.forgetResource()
	case found == nil || !found.Busy:
		if err := s.pollJob(ctx); err != nil || state.job != nil {
			return err
		}
		return s.find(ctx)
	}
	return nil
}

// pollJob asks after the job, and forgets it once it has ended.
func (s *scope[M, R]) pollJob(ctx context.Context) error {
	state := s.state
	result, err := state.job.Poll(ctx, s.env.Cloud)
	if state.job.Busy() {
		return err
	}

	do, now := state.job.step, time.Now()
	if result.State == cloudstack.JobDone {
		s.jobTimes.succeeded(state.job.clock, now)
		if (do == stepCreate || do == stepUpdate) && !state.job.restored {
			s.mg.Observed().Applying = false
			state.unappliedSince = time.Time{}
		}
	}
	state.job = nil
	state.requireListsSince(now)
	state.removed = do.removes() && (state.removed || result.State == cloudstack.JobDone || cloudstack.IsNotFound(result.Err))
	if do == stepCreate && result.State == cloudstack.JobDone {
		state.failure = nil
	}
	if result.State != cloudstack.JobFailed {
		return nil
	}
	state.failure = &failure{err: result.Err, step: do, inJob: true}
	state.retryAt = now.Add(s.options.backoff(state.attempts[do]))
	switch {
	case do == stepCreate:
		state.settleUntil = time.Time{}
		if cloudstack.KindOf(result.Err) == cloudstack.Conflict {
			// What is at the key is somebody else's.
			s.mg.Observed().Claiming = ""
		}
		if s.kind.CreateFailed != "" && ReasonOf(result.Err) == v1alpha1.ReasonCloudStackError {
			state.failure.err = Blocked(s.kind.CreateFailed, "%w", result.Err)
		}
	case cloudstack.KindOf(result.Err) == cloudstack.PermissionDenied:
		// What the account may do, such as to expunge, has changed.
		s.env.Cloud.ForgetLookups()
	case cloudstack.KindOf(result.Err) == cloudstack.InUse && s.kind.UnseenUsers != "":
		state.failure.err = fmt.Errorf("%w; %s", result.Err, s.kind.UnseenUsers)
	}
	return nil
}
