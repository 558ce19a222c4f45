package lifecycle

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// quickJob is how long a composed object's create or delete may take before its progress is worth a write.
const quickJob = 15 * time.Second

// report turns the end of a reconcile into the object's status, and the time of the next reconcile.
func (s *scope[M, R]) report(ctx context.Context, err error) (reconcile.Result, error) {
	state := s.state
	if state.released || !s.needsLocks(err) {
		s.locks.release(state.uid)
	}
	_, awaitsReference := errors.AsType[Awaiting](err)
	switch {
	case state.released:
		return reconcile.Result{}, nil
	case errors.Is(err, errOutdated):
		return reconcile.Result{RequeueAfter: s.options.JobPoll / 3}, nil
	case awaitsReference:
		s.ready, err = new(s.notYet().WithMessage(err.Error())), nil
	case errors.Is(err, errJobRunning):
		s.waiting, err = true, nil
	case errors.Is(err, errChangeFailed):
		err = nil
	}

	blocker := s.blocker(err)
	if err != nil || !s.statusCanWait() {
		s.setConditions(blocker)
		if token, requested := meta.GetReconcileRequest(s.mg); requested {
			statusOf(s.mg).FieldByName("LastHandledReconcileAt").SetString(token)
		}
		if err := s.saveStatus(ctx); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		s.observeReadiness()
	}
	if err != nil {
		s.waiting, s.changed = false, false
	}
	return reconcile.Result{RequeueAfter: s.nextReconcile(blocker != nil)}, nil
}

// needsLocks is true while others could mistake what the object's change has left. Names are locked
// across accounts, so neither a slow create nor keys that have stopped working may keep a lock for long.
func (s *scope[M, R]) needsLocks(err error) bool {
	unfinished := s.mg.Observed().Claiming != "" || s.state.job != nil && s.state.job.step != stepCreate
	return s.state.settling() || unfinished && (err == nil || !isPermanent(err))
}

// reportIdle is for an object that is left alone until somebody changes it.
func (s *scope[M, R]) reportIdle(ctx context.Context, synced xpv2.Condition, why event.Event) (reconcile.Result, error) {
	s.locks.release(s.state.uid)
	if s.stored.GetCondition(xpv2.TypeSynced).Reason != synced.Reason {
		s.record.Event(s.mg, why)
	}
	s.setCondition(synced)
	return reconcile.Result{}, client.IgnoreNotFound(s.saveStatus(ctx))
}

// blocker returns what keeps the object from its desired state: this error, or else the last failed change.
func (s *scope[M, R]) blocker(err error) error {
	if err == nil && s.state.failure != nil {
		return s.state.failure.err
	}
	return err
}

// statusCanWait reports whether a status about a running job is not worth its write. The next reconcile
// comes soon and says more, and each write is passed on to the object's composite.
func (s *scope[M, R]) statusCanWait() bool {
	if s.created && s.stored.Observed().ID == "" {
		return true
	}
	job := s.state.job
	if !s.waiting || s.state.failure != nil || job == nil || metav1.GetControllerOfNoCopy(s.stored) == nil {
		return false
	}
	if job.step == stepDelete {
		// Only VMs go by the hundred. A stale Ready on another kind would let its composite count on it.
		return s.kind.Numerous && s.stored.GetCondition(v1alpha1.TypeBlocked).Reason == "" &&
			time.Since(s.stored.GetDeletionTimestamp().Time) < quickJob
	}
	return job.step == stepCreate && len(*conditionsOf(s.stored)) == 0 && time.Since(meta.GetExternalCreatePending(s.stored)) < quickJob
}

// notYet is the Ready condition of a resource that is not there.
func (s *scope[M, R]) notYet() xpv2.Condition {
	if s.policy.ShouldCreate() && !meta.WasDeleted(s.mg) {
		return xpv2.Creating()
	}
	return xpv2.Unavailable()
}

func (s *scope[M, R]) setCondition(c xpv2.Condition) {
	s.mg.SetConditions(c.WithObservedGeneration(s.mg.GetGeneration()))
}

func (s *scope[M, R]) setConditions(blocker error) {
	switch {
	case s.deleting():
		s.setCondition(xpv2.Deleting())
	case s.ready != nil:
		s.setCondition(*s.ready)
	case s.stored.GetCondition(xpv2.TypeReady).Reason == "":
		s.setCondition(s.notYet())
	}
	if blocker == nil {
		SetBlocked(s.mg, nil)
		s.setCondition(xpv2.ReconcileSuccess())
		return
	}

	before, now := s.stored.GetCondition(v1alpha1.TypeBlocked), blockedBy(blocker)
	repeated := before.Reason == now.Reason && before.ObservedGeneration == s.mg.GetGeneration()
	if repeated && !isFailedCheck(blocker) && sameCause(before.Message, now.Message) {
		now.Message = before.Message
	}
	if !now.Equal(before) {
		s.record.Event(s.mg, event.Warning(event.Reason(now.Reason), blocker))
	}
	s.setCondition(now)
	s.setCondition(xpv2.ReconcileError(errors.New(now.Message)))
}

// SetBlocked gives an object the Blocked condition for an error, or removes it for nil.
func SetBlocked(mg resource.Managed, err error) {
	if err != nil {
		mg.SetConditions(blockedBy(err))
		return
	}
	conditions := conditionsOf(mg)
	*conditions = slices.DeleteFunc(*conditions, func(c xpv2.Condition) bool { return c.Type == v1alpha1.TypeBlocked })
}

func blockedBy(err error) xpv2.Condition {
	return xpv2.Condition{
		Type: v1alpha1.TypeBlocked, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(), Reason: ReasonOf(err), Message: err.Error(),
	}
}

// nextReconcile returns how long to wait, and prepares the object's state for that.
func (s *scope[M, R]) nextReconcile(blocked bool) time.Duration {
	state, now := s.state, time.Now()
	if !s.waiting {
		state.waitingSince = time.Time{}
	}
	if !blocked {
		state.timesBlocked = 0
	}
	if s.waiting || blocked || s.changed {
		state.requireListsSince(now)
	}

	switch {
	case s.changed:
		return time.Millisecond
	case s.waiting:
		if state.waitingSince.IsZero() {
			state.waitingSince = now
		}
		clock := &jobClock{}
		if state.job != nil {
			clock = &state.job.clock
			clock.seenRunning = s.started.Sub(state.waitingSince)
		}
		return clock.delay(s.options.JobPoll, now.Sub(state.waitingSince))
	case !blocked && !state.retryAt.After(now):
		state.matchedAt = now
		if asked, ok := meta.GetPollInterval(s.mg); ok {
			return UntilTick(max(asked, time.Second))
		}
		return UntilTick(s.options.PollInterval)
	}

	state.timesBlocked++
	delay, untilRetry := s.options.backoff(state.timesBlocked), state.retryAt.Sub(now)
	// After an unclear outcome, a look may settle the matter before the retry is due.
	if untilRetry > 0 && (untilRetry < delay || state.failure == nil || !state.failure.unclear) {
		return untilRetry
	}
	return delay
}
