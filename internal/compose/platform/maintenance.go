package platform

import (
	"cmp"
	"slices"
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// maintain brings what comes on top of the blueprint that the spec asks for: a rollout, or a patch. What cannot come
// yet is announced.
func (r *renderer) maintain(asked *blueprint) (profileChanged bool) {
	following := r.resolver(asked)
	following.patch = true
	refreshing := following
	refreshing.refresh, refreshing.forcePatch = true, r.xr.Status.Rollout != nil
	refreshed, refused := refreshing.resolve()
	fresh := digest(refreshed)
	differs := func(b *blueprint) bool { return fresh != digest(b) }

	if r.xr.Status.Rollout != nil {
		return differs(asked) && !r.takeInTime(r.pending(platformv1.CauseRollout, asked, refreshed, refused), refreshed)
	}
	patched := asked
	if following.version() != asked.ControlPlane.Image.Version {
		next, refused := following.resolve()
		if patched = cmp.Or(next, asked); r.takeInTime(r.pending(platformv1.CausePatch, asked, next, refused), next) {
			asked = next
		}
	}
	if differs(patched) {
		change := r.pending(platformv1.CauseProfile, patched, refreshed, refused)
		change.WaitsFor = cmp.Or(change.WaitsFor, platformv1.WaitRevision)
		r.announce(change)
	}
	return differs(asked)
}

// takeInTime moves on to a blueprint if nothing holds that back, and else announces it.
func (r *renderer) takeInTime(change platformv1.PendingChange, next *blueprint) (taken bool) {
	// The Cluster, with its blueprint, may come from a cache that is behind the status. A patch that has begun must not be undone.
	begun := change.Cause == platformv1.CausePatch && next != nil && r.Sleep == "" && r.xr.Status.TargetVersion == string(next.ControlPlane.Image.Version)
	if change.WaitsFor == "" && !begun {
		var from time.Time
		change.WaitsFor, from = r.obstacle(change)
		change.NotBefore = r.chance(from)
		if change.WaitsFor == "" || change.WaitsFor == platformv1.WaitTurn {
			r.waitForRoom(&change, next)
		}
	}
	if change.WaitsFor != "" {
		r.announce(change)
		return false
	}
	r.blueprint = next
	for _, replaced := range change.Replaces.Pools {
		r.pool(replaced.Name).InWindow = true
	}
	return true
}

// waitForRoom asks for the quota when the change could begin. A cluster that is short of it asks for no turn, and one
// that awaits the answer keeps its turn.
func (r *renderer) waitForRoom(change *platformv1.PendingChange, next *blueprint) {
	switch refused := r.roomToRoll(next, change.WaitsFor == platformv1.WaitTurn); {
	case refused == nil:
	case refused != awaitsQuota:
		change.WaitsFor, change.Message = platformv1.WaitQuota, change.Message+": "+refused.message
	case change.Cause == platformv1.CauseRollout:
		change.WaitsFor = platformv1.WaitTurn
	default:
		change.WaitsFor = platformv1.WaitQuota
	}
}

// obstacle returns what keeps a rollout or a patch from beginning now, and the earliest time that is set for it.
func (r *renderer) obstacle(change platformv1.PendingChange) (wait platformv1.Wait, from time.Time) {
	turn, postponed := r.xr.Status.Rollout, r.xr.Spec.Maintenance.PostponeUntil.Time()
	if turn != nil && turn.Deadline.Time.Before(postponed) {
		postponed = turn.Deadline.Time
	}
	if from = postponed; turn != nil && turn.NotBefore != nil && turn.NotBefore.After(from) {
		from = turn.NotBefore.Time
	}
	// A cluster that has failed in a rollout is due for the correction, although it is not Ready.
	due := r.seesRollout() && turn.Due
	switch {
	case !r.Reached(postponed):
		wait = platformv1.WaitPostponement
	case r.Sleep != "":
		wait = platformv1.WaitWaking
	case r.paused(), !due && r.xr.Status.Phase != platformv1.PhaseReady:
		wait = platformv1.WaitReady
	case change.Cause == platformv1.CausePatch && !r.profile.Sound():
		wait = platformv1.WaitCorrection
	case !r.admits():
		wait = platformv1.WaitWindow
	case change.Cause == platformv1.CauseRollout && !due:
		wait = platformv1.WaitTurn
	}
	return wait, from
}

// seesRollout is true if the profile at hand is the very one that is being rolled out.
func (r *renderer) seesRollout() bool {
	turn := r.xr.Status.Rollout
	return turn != nil && r.profile != nil && turn.ProfileGeneration == r.profile.Generation
}

// answerRollout tells a rollout that the pending changes are those of its profile.
func (r *renderer) answerRollout(refused *refusal) {
	if !r.seesRollout() {
		return
	}
	r.outlook.ObservedRollout = r.xr.Status.Rollout.ID()
	if refused != nil {
		r.announce(r.pending(platformv1.CauseRollout, nil, nil, refused))
	}
}

// keepToWindow holds the pools that a rollout or a patch has not finished with when the window closes. The control plane
// goes on: pausing it would stop its repairs, and could leave etcd with an even number of members.
func (r *renderer) keepToWindow() {
	unfinished := platformv1.PendingChange{
		Cause: platformv1.CauseUnfinished, Message: "the window closed before all workers were replaced, and the autoscaler does not shrink their pools meanwhile",
		WaitsFor: platformv1.WaitWindow,
	}
	for i, p := range r.Workers {
		if p.InWindow && (p.Removed || p.Image == r.ControlPlane.Image && r.rolledOut(p)) {
			r.Workers[i].InWindow = false
		} else if machines := count(r.deployment(p).Status.Replicas); p.InWindow && machines > 0 && r.Sleep == "" && !r.windowOpen() {
			r.held = append(r.held, p.Name)
			left := max(1, machines-count(r.deployment(p).Status.UpToDateReplicas))
			unfinished.Replaces.Pools = append(unfinished.Replaces.Pools, platformv1.PoolReplacement{Name: p.Name, Machines: left})
		}
	}
	if len(r.held) > 0 {
		unfinished.NotBefore = r.chance(r.Now)
		r.announce(unfinished)
	}
}

func (r *renderer) isHeld(p pool) bool { return slices.Contains(r.held, p.Name) }

// releaseEdited frees from the window the pools whose machines the team's own edit replaces.
func (r *renderer) releaseEdited(next *blueprint) {
	if slices.ContainsFunc(next.Workers, func(p pool) bool { return p.InWindow }) {
		for _, replaced := range r.replacement(r.blueprint, next).Pools {
			next.pool(replaced.Name).InWindow = false
		}
	}
}
