package lifecycle

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// step is what a reconcile does.
type step int

const (
	stepNone step = iota
	// stepPreflight reports what a create would give, for an object that may not create.
	stepPreflight
	// stepRelease lets a deleted object go.
	stepRelease

	stepCreate
	// stepMark makes the resource's marks say that it is the object's.
	stepMark
	// stepJoin and stepLeave begin and end a share in a resource.
	stepJoin
	stepLeave
	stepUpdate
	// stepDiscard removes what a failed create left behind.
	stepDiscard
	stepDelete
)

func (s step) changesCloudStack() bool { return s >= stepCreate }

func (s step) removes() bool { return s == stepDiscard || s == stepDelete }

// observation is all that a decision depends on.
type observation struct {
	// held is true of a deleted object while another finalizer defers its deletion.
	deleted, held bool
	// These come from the management policies and from what the kind's resources can carry.
	mayCreate, mayUpdate, mayMark, mayJoin bool

	// jobRunning is true while a job of the object's is at work, and settling while a create may yet show up.
	jobRunning, settling bool
	// backingOff is true until a change may be tried again, and createJustFailed until a discard has been tried.
	backingOff, createJustFailed bool

	// resource is nil if there is none.
	resource *resourceObservation
}

type resourceObservation struct {
	Health
	relation Relation
	// busy is true while anybody's job is at work on it.
	busy bool
	// unsettled is true if another object has just made it, and has yet to mark it.
	unsettled bool
	// markable is true if it has a place for a marker.
	markable bool
	// otherKeepers is true if other objects keep it in being, and firstKeeper if this one comes before them.
	otherKeepers, firstKeeper bool
}

// decision is a step, with what the observation has shown.
type decision struct {
	step step
	// waiting asks for another look soon, and postponed says that a job or a back-off delays a change.
	waiting, postponed bool
	// ready is the reason of the Ready condition, or empty if nothing was learned about it.
	ready xpv2.ConditionReason
	// problem is why the resource is not ready and will not become so, and failedCreate why it is discarded.
	problem, failedCreate error
	// confirmed is true if the resource has shown up for good.
	confirmed bool
	// endsCreate is true if an unmarked resource at the key can no longer be the object's own work.
	endsCreate bool
}

// decide chooses at most one change. It reads nothing but its argument.
func decide(o observation) decision {
	var d decision
	switch {
	case o.deleted && !o.held:
		d = decideDeletion(o)
	case o.resource == nil:
		d = decideAbsent(o)
	default:
		d = decidePresent(o, *o.resource)
	}
	d.waiting = d.waiting || o.jobRunning

	// What a failed create left behind goes at once: the back-off is for the next create.
	backingOff := o.backingOff && (d.step != stepDiscard || !o.createJustFailed)
	switch {
	case o.held:
		d.step = stepNone
	case d.step.changesCloudStack() && (o.jobRunning || backingOff):
		d.step, d.postponed = stepNone, true
	}
	return d
}

func decideDeletion(o observation) decision {
	switch r := o.resource; {
	case o.jobRunning, r == nil && o.settling, r != nil && r.busy:
		return decision{waiting: true}
	case r == nil:
		return decision{step: stepRelease}
	case r.relation == Keeps && r.otherKeepers:
		return decision{step: stepLeave, confirmed: true}
	}
	return decision{step: stepDelete, confirmed: true}
}

func decideAbsent(o observation) decision {
	d := decision{ready: xpv2.ReasonUnavailable}
	if o.mayCreate && !o.deleted {
		d.ready = xpv2.ReasonCreating
	}
	switch {
	case o.jobRunning || o.settling:
		d.waiting = true
	case o.mayCreate:
		d.step, d.endsCreate = stepCreate, true
	default:
		d.step, d.endsCreate = stepPreflight, true
	}
	return d
}

func decidePresent(o observation, r resourceObservation) decision {
	own := r.relation == Made || r.relation == Keeps
	switch {
	case r.unsettled:
		return decision{waiting: true}
	case r.Waiting:
		return decision{waiting: true, ready: xpv2.ReasonCreating}
	case r.Discard && own && (r.Broken || !r.otherKeepers):
		return decision{step: stepDiscard, confirmed: true, ready: xpv2.ReasonCreating, failedCreate: r.Problem}
	case r.Unfinished && own && o.mayUpdate:
		return decision{step: stepUpdate, confirmed: true, ready: xpv2.ReasonCreating}
	case o.mayMark && r.markable && (r.relation == Made || r.relation == Imports):
		return decision{step: stepMark, confirmed: true}
	case o.mayJoin && r.relation == MayShare:
		return decision{step: stepJoin, confirmed: true}
	}

	// If the policies keep us from marking what we made, we must go on knowing it by its key.
	d := decision{confirmed: true, ready: xpv2.ReasonAvailable, endsCreate: r.relation != Made || !r.markable}
	switch {
	case r.Problem != nil:
		d.ready, d.problem = xpv2.ReasonUnavailable, r.Problem
	// Of several keepers only the first sets the resource's settings, or they would undo each other's changes.
	case r.Drifted && o.mayUpdate && (r.relation == Made || r.relation == Keeps && r.firstKeeper):
		d.step = stepUpdate
	case r.Unapplied:
		// It stays as ready as it was, while the job that may be at work has its time.
		d.ready, d.waiting = "", true
	}
	return d
}
