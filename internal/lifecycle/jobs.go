package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

// start makes one change, and remembers how it went.
func (e *external[M, R]) start(s step, change func() (cloudstack.Started, error)) (cloudstack.Started, error) {
	started, err := change()
	if errors.Is(err, ErrKeep) {
		return started, err
	}
	if isOwnRefusal(err) {
		return started, e.fail(err)
	}
	m, now := e.memory, time.Now()
	m.ask(now)
	m.attempts[s]++
	m.lastStep = s

	if err != nil {
		m.failure = e.failureOf(s, err)
		m.retryAt = now.Add(e.options.backoff(m.attempts[s]))
		if m.failure.unclear {
			m.retryAt = now.Add(max(e.options.SettlePeriod, e.options.backoff(m.attempts[s])))
		}
		// The refusal may come of a name that has since been given to something else,
		// or of a right that has since been withdrawn.
		switch cloudstack.KindOf(err) {
		case cloudstack.InvalidParameter, cloudstack.NotFound, cloudstack.PermissionDenied:
			e.env.Cloud.ForgetLookups()
		}
		return started, err
	}

	if m.failure != nil && !m.failure.inJob {
		m.failure = nil
	}
	// A change that has to be made again and again is not working either.
	if m.attempts[s] > 2 && s != stepCreate && s != stepDiscard {
		m.retryAt = now.Add(e.options.backoff(m.attempts[s] - 2))
	}
	if started.JobID == "" {
		e.changed = true
	} else {
		m.job, m.waitingSince, e.waiting = &job{id: started.JobID, step: s}, time.Time{}, true
	}
	return started, nil
}

// failureOf keeps the cause of a failed create in view while its remains block the next.
func (e *external[M, R]) failureOf(s step, err error) *failure {
	next, last := &failure{err: err, step: s, unclear: cloudstack.OutcomeUnclear(err)}, e.memory.failure
	if s != stepCreate || e.kind.Remains == "" || !e.memory.failedTo(stepCreate) || cloudstack.KindOf(err) != cloudstack.Conflict {
		return next
	}
	if next.origin = last.origin; last.inJob {
		next.origin = last.err
	}
	if next.origin != nil {
		next.err = Blocked(ReasonOf(next.origin), "%w. Trying again: %w. %s", next.origin, err, e.kind.Remains)
	}
	return next
}

func (e *external[M, R]) jobIsListed() bool {
	s := e.memory.job.step
	return e.kind.ListsJobs && (s == stepCreate || s == stepDiscard || s == stepDelete)
}

// followListedJob reads a job's progress from the list, and polls only when the
// list shows neither work nor success. It says whether to look again.
func (e *external[M, R]) followListedJob(ctx context.Context) (again bool, err error) {
	m, found := e.memory, e.found
	switch {
	case m.job == nil:
	case m.job.step == stepCreate && found != nil && found.Running, m.job.step != stepCreate && found == nil:
		m.job = nil
		if found == nil {
			e.forgetResource()
		}
	case found == nil || !found.Busy:
		err = e.pollJob(ctx)
		again = err == nil && m.job == nil
	}
	return again, err
}

// pollJob asks after the job, and forgets it once it has ended.
func (e *external[M, R]) pollJob(ctx context.Context) error {
	m := e.memory
	result, err := e.env.Cloud.Job(ctx, m.job.id)
	// The ID is only a hint, and may be another account's or no ID at all.
	if kind := cloudstack.KindOf(err); err != nil && kind != cloudstack.InvalidParameter && kind != cloudstack.PermissionDenied {
		return err
	}
	if result.State == cloudstack.JobPending {
		e.waiting = true
		return nil
	}

	s, now := m.job.step, time.Now()
	m.job = nil
	m.ask(now)
	if result.State != cloudstack.JobFailed {
		return nil
	}
	m.failure = &failure{err: result.Err, step: s, inJob: true}
	m.retryAt = now.Add(e.options.backoff(m.attempts[s]))
	switch {
	case s == stepCreate:
		m.settleUntil = time.Time{}
		if cloudstack.KindOf(result.Err) == cloudstack.Conflict {
			// What is at the key is somebody else's.
			e.mg.Observed().Claiming = ""
		}
		if e.kind.CreateFailed != "" && ReasonOf(result.Err) == v1alpha1.ReasonCloudStackError {
			m.failure.err = blocked{e.kind.CreateFailed, result.Err}
		}
	case cloudstack.KindOf(result.Err) == cloudstack.PermissionDenied:
		// What the account may do, such as to expunge, has changed.
		e.env.Cloud.ForgetLookups()
	case cloudstack.KindOf(result.Err) == cloudstack.InUse && e.kind.UnseenUsers != "":
		m.failure.err = fmt.Errorf("%w; %s", result.Err, e.kind.UnseenUsers)
	}
	return nil
}
