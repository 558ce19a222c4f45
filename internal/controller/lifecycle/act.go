package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
)

// The reasons of events, in Crossplane's words.
const (
	eventCreated       event.Reason = "CreatedExternalResource"
	eventUpdated       event.Reason = "UpdatedExternalResource"
	eventDeleted       event.Reason = "DeletedExternalResource"
	eventPaused        event.Reason = "ReconciliationPaused"
	eventInvalidPolicy event.Reason = "CannotUseInvalidManagementPolicy"
)

// fullDeleteAttempts is how many calls a delete may take before a kind skips its optional steps.
const fullDeleteAttempts = 5

// remember keeps what a decision has shown, for the report and for the next reconcile.
func (s *scope[M, R]) remember(d decision) {
	state := s.state
	s.waiting = d.waiting
	switch d.ready {
	case xpv2.ReasonAvailable:
		s.ready = new(xpv2.Available())
	case xpv2.ReasonCreating:
		s.ready = new(xpv2.Creating())
	case xpv2.ReasonUnavailable:
		s.ready = new(xpv2.Unavailable())
	}
	if d.confirmed {
		state.settleUntil = time.Time{}
	}
	if d.endsCreate {
		s.mg.Observed().Claiming = ""
	}
	if d.failedCreate != nil && state.failure == nil {
		state.failure = &failure{err: d.failedCreate, step: stepCreate, inJob: true}
	}
	if idle := !d.step.changesCloudStack() && !d.postponed && !d.waiting && !state.settling(); idle || d.problem != nil {
		state.forgetFailures()
	}
}

// act takes a step. It starts at most one change in CloudStack, and waits for none.
func (s *scope[M, R]) act(ctx, cloudCtx context.Context, next step) error {
	switch next {
	case stepPreflight:
		s.ready = new(xpv2.Unavailable().WithMessage("it does not exist, and may not be created"))
		if err := s.preflight(cloudCtx); err != nil {
			return err
		}
	case stepRelease:
		return s.release(ctx)
	case stepCreate:
		return s.create(ctx, cloudCtx)
	case stepMark, stepJoin, stepLeave:
		return s.start(cloudCtx, next, Call(s.changeMarks, next))
	case stepUpdate:
		return s.update(cloudCtx)
	case stepDiscard, stepDelete:
		return s.delete(ctx, cloudCtx, next)
	}
	return s.saveMetadata(ctx)
}

func (s *scope[M, R]) preflight(ctx context.Context) error {
	if preflighter, ok := s.external.(Preflighter); ok {
		return preflighter.Preflight(ctx)
	}
	return Blocked(v1alpha1.ReasonNotFound, "the %s does not exist in CloudStack, and may not be created", s.kind.name())
}

func (s *scope[M, R]) create(ctx, cloudCtx context.Context) error {
	call, err := s.external.Plan(cloudCtx)
	if errors.Is(err, ErrLocked) {
		s.waiting = true
		return s.saveMetadata(ctx)
	}
	if err != nil {
		return err
	}
	if err := s.announceCreate(ctx); err != nil {
		return err
	}

	var started cloudstack.Started
	err = s.start(cloudCtx, stepCreate, func(ctx context.Context) (_ cloudstack.Started, err error) {
		started, err = call(ctx)
		return started, err
	})
	if err == nil || errors.Is(err, errChangeFailed) && s.state.failure.unclear {
		// Even an accepted create can take a while to show in lists.
		s.state.settleUntil = time.Now().Add(s.options.SettlePeriod)
	} else {
		s.mg.Observed().Claiming = ""
	}
	if err != nil {
		meta.SetExternalCreateFailed(s.mg, time.Now())
		return cmp.Or(s.saveAnnotations(ctx), err)
	}

	s.created = true
	RecordID(s.mg, started.ID)
	if started.JobID != "" {
		meta.AddAnnotations(s.mg, map[string]string{AnnotationCreateJob: started.JobID})
	}
	meta.SetExternalCreateSucceeded(s.mg, time.Now())
	s.recordRoutine(event.Normal(eventCreated, "Asked CloudStack to create "+started.ID))
	return s.saveAnnotations(ctx)
}

// recordRoutine records a create or a delete. A composed object's first try is left out, since its composite's events imply it.
func (s *scope[M, R]) recordRoutine(e event.Event) {
	if metav1.GetControllerOfNoCopy(s.mg) == nil || s.state.attempts[s.state.lastStep] > 1 || s.stored.Observed().ID != "" && !s.deleting() {
		s.record.Event(s.mg, e)
	}
}

// announceCreate saves what a restarted provider needs to find the resource. It writes under an
// optimistic lock, so nothing is created on the word of an outdated object.
func (s *scope[M, R]) announceCreate(ctx context.Context) error {
	meta.AddFinalizer(s.mg, managed.FinalizerName)
	meta.SetExternalCreatePending(s.mg, time.Now())
	// A status that still offers a vanished resource would tell a restarted provider that no create is under way.
	if err := s.saveObject(ctx); err != nil || !s.kind.UnmarkedAtFirst && reference.OfferedID(s.stored) == "" {
		return err
	}
	if s.kind.UnmarkedAtFirst {
		s.mg.Observed().Claiming = s.key()
	}
	s.setConditions(s.blocker(nil))
	err := s.saveStatus(ctx)
	if err != nil {
		s.mg.Observed().Claiming = ""
	}
	return err
}

func (s *scope[M, R]) changeMarks(ctx context.Context, next step) (cloudstack.Started, error) {
	tag := func(role marker.Role) map[string]string {
		return map[string]string{s.env.Marker.TagKey(role, s.found.Marks.Scope): marker.TagValue}
	}
	describer, describes := s.external.(Describer[R])
	role := marker.User
	switch {
	case next == stepMark && describes:
		return describer.Describe(ctx, s.found.Resource)
	case next == stepMark:
		role = marker.Owner
	case next == stepLeave && s.found.Marks.OwnedBy(s.env.Marker):
		// An owner's marker stays: it tells the last user that the resource is the installation's to delete.
		role = marker.Left
	case next == stepLeave:
		return s.env.Cloud.DeleteTags(ctx, s.kind.Tags, s.found.ID, tag(marker.User))
	}
	return s.env.Cloud.CreateTags(ctx, s.kind.Tags, s.found.ID, tag(role))
}

func (s *scope[M, R]) update(ctx context.Context) error {
	err := s.start(ctx, stepUpdate, Call(s.external.(Updater[R]).Update, s.found.Resource))
	if errors.Is(err, ErrLocked) {
		s.waiting = true
		return nil
	}
	if err == nil {
		s.record.Event(s.mg, event.Normal(eventUpdated, "Asked CloudStack to change "+s.found.ID))
		s.observeSince(s.timings.drift, s.state.matchedAt)
	}
	return err
}

func (s *scope[M, R]) delete(ctx, cloudCtx context.Context, next step) error {
	if lingerer, lingers := s.external.(Lingerer[R]); lingers && next == stepDelete {
		switch awaits, err := lingerer.AwaitsExpunge(cloudCtx, s.found.Resource, s.refusedForVMs()); {
		case err != nil:
			return err
		case awaits:
			return s.setAside(ctx, cloudCtx, lingerer)
		}
	}
	s.env.DeleteKeepsFailing = s.state.failedTo(next) && s.state.attempts[next] >= fullDeleteAttempts
	err := s.start(cloudCtx, next, Call(s.external.Delete, s.found.Resource))
	switch {
	case next == stepDiscard:
	case errors.Is(err, ErrKeep):
		return s.release(ctx)
	case err == nil:
		s.recordRoutine(event.Normal(eventDeleted, "Asked CloudStack to delete "+s.found.ID))
	}
	return err
}

// release lets a deleted object go.
func (s *scope[M, R]) release(ctx context.Context) error {
	if meta.FinalizerExists(s.mg, managed.FinalizerName) {
		meta.RemoveFinalizer(s.mg, managed.FinalizerName)
		if err := s.saveObject(ctx); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	s.state.released = true
	s.observeSince(s.timings.deletion, s.mg.GetDeletionTimestamp().Time)
	return nil
}
