package lifecycle

import (
	"context"
	"errors"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

// The reasons of events, in Crossplane's words. The managed reconciler would
// repeat them at each pass while a job runs, so it is given no recorder.
const (
	eventCreated event.Reason = "CreatedExternalResource"
	eventUpdated event.Reason = "UpdatedExternalResource"
	eventDeleted event.Reason = "DeletedExternalResource"
)

// external is the managed reconciler's client for one pass. Observe decides on
// a step, and answers so that the reconciler calls the method that takes it.
type external[M v1alpha1.Managed, R any] struct {
	*pass
	kind     Kind[M, R]
	kindName string
	turns    *turns

	env       *Env
	view      External[R]
	mayImport bool
	found     *match[R]
	next      step
	create    Create
}

// Observe calls the resource absent only when it is to be created, or the
// object to be let go. Marking and discarding have no method of their own, and
// must not depend on the Update policy, so it does them itself.
func (e *external[M, R]) Observe(ctx context.Context, _ resource.Managed) (managed.ExternalObservation, error) {
	var err error
	if e.next, err = e.nextStep(ctx); err != nil {
		return managed.ExternalObservation{}, e.fail(err)
	}
	switch e.next {
	case stepRelease:
		return managed.ExternalObservation{}, nil
	case stepCreate:
		e.create, err = e.view.Plan(ctx)
		if errors.Is(err, ErrTurn) {
			e.waiting = true
			return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, nil
		}
		e.creating = err == nil
		return managed.ExternalObservation{}, e.fail(err)
	case stepMark:
		_, err = e.start(stepMark, func() (cloudstack.Started, error) { return e.mark(ctx, e.found) })
	case stepJoin:
		_, err = e.start(stepJoin, func() (cloudstack.Started, error) { return e.join(ctx, e.found) })
	case stepDiscard:
		_, err = e.start(stepDiscard, func() (cloudstack.Started, error) { return e.view.Delete(ctx, e.found.Resource) })
	}
	return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: e.next != stepUpdate}, err
}

// Create runs after the reconciler has saved create-pending under an optimistic
// lock, so never on the word of an outdated object.
func (e *external[M, R]) Create(ctx context.Context, _ resource.Managed) (managed.ExternalCreation, error) {
	m, status := e.memory, e.mg.Observed()
	if e.kind.UnmarkedAtFirst {
		status.Claiming = e.key()
		e.setConditions()
		if err := e.saveStatus(ctx); err != nil {
			status.Claiming = ""
			return managed.ExternalCreation{}, e.fail(err)
		}
	}

	started, err := e.start(stepCreate, func() (cloudstack.Started, error) { return e.create(ctx) })
	if err != nil && (isOwnRefusal(err) || !cloudstack.OutcomeUnclear(err)) {
		status.Claiming = ""
		return managed.ExternalCreation{}, err
	}
	// Even an accepted create can take a while to show in lists.
	m.settleUntil = time.Now().Add(e.options.SettlePeriod)
	if err != nil {
		return managed.ExternalCreation{}, err
	}

	e.noteID(started.ID)
	if started.JobID != "" {
		meta.AddAnnotations(e.mg, map[string]string{AnnotationCreateJob: started.JobID})
	}
	// The next pass comes soon and says more, unless the status still shows a resource that is gone.
	e.quiet = e.stored.Observed().ID == ""
	e.record.Event(e.mg, event.Normal(eventCreated, "Asked CloudStack to create "+started.ID))
	return managed.ExternalCreation{}, nil
}

func (e *external[M, R]) Update(ctx context.Context, _ resource.Managed) (managed.ExternalUpdate, error) {
	updater := e.view.(Updater[R])
	_, err := e.start(stepUpdate, func() (cloudstack.Started, error) { return updater.Update(ctx, e.found.Resource) })
	if err == nil {
		e.record.Event(e.mg, event.Normal(eventUpdated, "Asked CloudStack to change "+e.found.ID))
	}
	return managed.ExternalUpdate{}, err
}

func (e *external[M, R]) Delete(ctx context.Context, _ resource.Managed) (managed.ExternalDelete, error) {
	var err error
	switch e.next {
	case stepLeave:
		_, err = e.start(stepLeave, func() (cloudstack.Started, error) { return e.leave(ctx, e.found) })
	case stepDelete:
		_, err = e.start(stepDelete, func() (cloudstack.Started, error) { return e.view.Delete(ctx, e.found.Resource) })
		if errors.Is(err, ErrKeep) {
			return managed.ExternalDelete{}, passFinalizer{}.RemoveFinalizer(ctx, e.mg)
		}
		if err == nil {
			e.record.Event(e.mg, event.Normal(eventDeleted, "Asked CloudStack to delete "+e.found.ID))
		}
	}
	return managed.ExternalDelete{}, err
}

func (*external[M, R]) Disconnect(context.Context) error { return nil }
