package lifecycle

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// pass is one reconcile of one object. It reaches the managed reconciler's
// hooks through the context, and gathers what the status is then computed from.
type pass struct {
	kube    client.Client
	live    client.Reader
	record  event.Recorder
	options Options
	memory  *memory
	started time.Time

	// stored is the object as the API server has it, and mg the one being worked on.
	stored, mg v1alpha1.Managed

	// engaged is false if the managed reconciler ended the pass before our hooks.
	engaged bool
	// ready is the Ready condition, if the pass learned anything about it.
	ready *xpv2.Condition
	// problem is what went wrong, and awaited what another object has yet to provide.
	problem, awaited error
	// waiting is true while CloudStack, or another object's turn, is awaited.
	waiting bool
	// changed is true if a change is complete, and can be looked at right away.
	changed bool
	// creating is true if the pass goes on to create, and quiet if its status can wait for the next.
	creating, quiet bool
	// outdated is true if somebody else changed the object during the pass.
	outdated bool
	// released is true once our finalizer is off.
	released bool
}

type passKey struct{}

func passOf(ctx context.Context) *pass { return ctx.Value(passKey{}).(*pass) }

// fail records an error, and returns it.
func (p *pass) fail(err error) error {
	if _, ok := errors.AsType[awaiting](err); ok {
		p.awaited = err
		p.setReady(p.notYet().WithMessage(err.Error()))
	} else if err != nil && !p.outdated {
		p.problem = err
	}
	return err
}

func (p *pass) setReady(c xpv2.Condition) { p.ready = &c }

func (p *pass) policy() managed.ManagementPoliciesChecker {
	return managed.NewManagementPoliciesResolver(true, p.mg.GetManagementPolicies())
}

// notYet is the Ready condition of a resource that is not there.
func (p *pass) notYet() xpv2.Condition {
	if p.policy().ShouldCreate() && !meta.WasDeleted(p.mg) {
		return xpv2.Creating()
	}
	return xpv2.Unavailable()
}

// held reports whether another finalizer defers the deletion of a deleted object.
func (p *pass) held() bool {
	return meta.WasDeleted(p.mg) && slices.ContainsFunc(meta.NonGCFinalizers(p.mg), func(f string) bool { return f != managed.FinalizerName })
}

func (p *pass) deleting() bool { return meta.WasDeleted(p.mg) && !p.held() }

// quietCreate is how long a composed object's create may take before its progress is worth a write.
const quietCreate = 15 * time.Second

// quickCreate reports whether a composed object's first status can wait for the end of its create.
// Each write has Crossplane render the composite again, and more than once if its status changes.
func (p *pass) quickCreate() bool {
	return p.waiting && p.blocker() == nil && p.memory.job != nil && p.memory.job.step == stepCreate &&
		len(*conditionsOf(p.stored)) == 0 && metav1.GetControllerOfNoCopy(p.stored) != nil &&
		time.Since(meta.GetExternalCreatePending(p.stored)) < quietCreate
}

// blocker returns what keeps the object from its desired state, if anything does.
func (p *pass) blocker() error {
	if p.problem == nil && p.memory.failure != nil {
		return p.memory.failure.err
	}
	return p.problem
}

// setConditions computes the conditions from the stored ones, so that those
// that the pass only passed through leave no trace.
func (p *pass) setConditions() {
	synced := p.mg.GetCondition(xpv2.TypeSynced)
	conditions := conditionsOf(p.mg)
	*conditions = slices.Clone(*conditionsOf(p.stored))
	set := func(c xpv2.Condition) {
		c.ObservedGeneration = p.mg.GetGeneration()
		p.mg.SetConditions(c)
	}
	if !p.engaged {
		set(synced)
		return
	}

	switch {
	case p.deleting():
		set(xpv2.Deleting())
	case p.ready != nil:
		set(*p.ready)
	case p.stored.GetCondition(xpv2.TypeReady).Reason == "":
		set(p.notYet())
	}

	err := p.blocker()
	if err == nil {
		*conditions = slices.DeleteFunc(*conditions, func(c xpv2.Condition) bool { return c.Type == v1alpha1.TypeBlocked })
		set(xpv2.ReconcileSuccess())
		return
	}
	now := xpv2.Condition{
		Type: v1alpha1.TypeBlocked, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(),
		Reason: ReasonOf(err), Message: err.Error(),
	}
	before := p.stored.GetCondition(v1alpha1.TypeBlocked)
	repeated := before.Reason == now.Reason && before.ObservedGeneration == p.mg.GetGeneration()
	if repeated && !isOwnRefusal(err) && sameCause(before.Message, now.Message) {
		now.Message = before.Message
	}
	if !now.Equal(before) {
		p.record.Event(p.mg, event.Warning(event.Reason(now.Reason), err))
	}
	set(now)
	set(xpv2.ReconcileError(errors.New(now.Message)))
}

// nextPass returns how long to wait before the next pass, and prepares the memory for it.
func (p *pass) nextPass(pollInterval time.Duration) time.Duration {
	m, now := p.memory, time.Now()
	waiting := p.waiting && p.problem == nil
	if !waiting {
		m.waitingSince = time.Time{}
	}
	blocked := p.blocker() != nil
	if !blocked {
		m.blockedPasses = 0
	}
	if waiting || blocked || p.changed {
		m.ask(now)
	}

	switch {
	case p.outdated:
		return p.options.JobPoll / 3
	case p.changed && p.problem == nil:
		return time.Millisecond
	case waiting:
		if m.waitingSince.IsZero() {
			m.waitingSince = now
		}
		return p.options.jobDelay(now.Sub(m.waitingSince))
	case !blocked && !m.retryAt.After(now):
		return untilTick(pollInterval)
	}

	m.blockedPasses++
	delay := p.options.backoff(m.blockedPasses)
	untilRetry := m.retryAt.Sub(now)
	// After an unclear outcome, a look may settle the matter before the retry is due.
	if untilRetry > 0 && (untilRetry < delay || m.failure == nil || !m.failure.unclear) {
		return untilRetry
	}
	return delay
}
