package progress

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// maintenance decides when the outcome moves on to another blueprint, and announces what cannot come yet.
type maintenance step

// accept moves on to what the spec asks for, and then to what comes on top of that.
func (m maintenance) accept(refused *problem.Problem) {
	var asked *blueprint.Blueprint
	if refused == nil {
		asked, refused = resolve.From(m.out.Blueprint, m.XR, m.Profile, m.Seen, m.Time.Now).Resolve()
	}
	if refused == nil {
		refused = m.takeEdit(asked)
	}
	switch refused {
	case awaitsQuota:
		m.out.CheckingQuota = true
		m.out.ProfileChanged = m.XR.Status.ProfileChanged
		return
	case nil:
		m.out.ProfileChanged = m.takeProfile(asked)
	case resolve.AwaitsVirtualIP:
		m.out.AwaitsVirtualIP = true
	default:
		m.out.Refusal = refused
	}
	// This tells a rollout that the pending changes are those of its profile.
	if m.seesRollout() {
		m.out.Maintenance.ObservedRollout = m.XR.Status.Rollout.ID()
		if refused != nil {
			m.out.announce(m.pending(platformv1.CauseRollout, nil, nil, refused))
		}
	}
}

// takeEdit takes the team's own edit, unless the quota is short or the cluster hibernates.
func (m maintenance) takeEdit(asked *blueprint.Blueprint) *problem.Problem {
	switch b := m.out.Blueprint; {
	case b == nil:
		m.out.Blueprint = asked
	case b.Hibernation == "":
		if refused := quota(m).roomToRoll(b, asked, false); refused != nil {
			return refused
		}
		// The pools that the edit replaces no longer wait for the window.
		if slices.ContainsFunc(asked.Workers, func(p blueprint.Pool) bool { return p.InWindow }) {
			for _, replaced := range m.replacement(b, asked).Pools {
				asked.Pool(replaced.Name).InWindow = false
			}
		}
		m.out.Blueprint = asked
	case blueprint.Digest(asked) != blueprint.Digest(b):
		change := m.pending(platformv1.CauseSpec, b, asked, nil)
		change.WaitsFor = platformv1.WaitWaking
		change.NotBefore = m.out.Maintenance.WakesAt
		m.out.announce(change)
		if b.Hibernation == blueprint.Waking {
			// With the answer at hand, the workers come back as the edit has them.
			_ = quota(m).roomToRoll(b, asked, false)
		}
	}
	return nil
}

// takeProfile brings a rollout or a patch, and reports whether a new revision would still change something.
func (m maintenance) takeProfile(asked *blueprint.Blueprint) (profileChanged bool) {
	following := resolve.From(asked, m.XR, m.Profile, m.Seen, m.Time.Now).Patched()
	refreshed, refused := following.Refreshed().Resolve()
	fresh := blueprint.Digest(refreshed)
	differs := func(b *blueprint.Blueprint) bool { return fresh != blueprint.Digest(b) }

	if m.XR.Status.Rollout != nil {
		return differs(asked) && !m.takeInTime(m.pending(platformv1.CauseRollout, asked, refreshed, refused), refreshed)
	}
	patched := asked
	if following.Version() != asked.ControlPlane.Image.Version {
		next, refused := following.Resolve()
		patched = cmp.Or(next, asked)
		if m.takeInTime(m.pending(platformv1.CausePatch, asked, next, refused), next) {
			asked = next
		}
	}
	if differs(patched) {
		change := m.pending(platformv1.CauseProfile, patched, refreshed, refused)
		change.WaitsFor = cmp.Or(change.WaitsFor, platformv1.WaitRevision)
		m.out.announce(change)
	}
	return differs(asked)
}

// pending describes the step from one blueprint to the next, or why there is no next.
func (m maintenance) pending(cause platformv1.Cause, from, to *blueprint.Blueprint, refused *problem.Problem) platformv1.PendingChange {
	if refused != nil {
		return platformv1.PendingChange{Cause: cause, Message: refused.Message, WaitsFor: platformv1.WaitCorrection}
	}
	return platformv1.PendingChange{Cause: cause, Message: resolve.Differences(from, to), Replaces: m.replacement(from, to)}
}

// takeInTime moves on to a blueprint if nothing holds that back, and else announces it.
func (m maintenance) takeInTime(change platformv1.PendingChange, next *blueprint.Blueprint) (taken bool) {
	// The Cluster, with its blueprint, may come from a cache that is behind the status. A patch that has begun must not be undone.
	begun := change.Cause == platformv1.CausePatch && next != nil && next.Hibernation == "" &&
		m.XR.Status.TargetVersion == string(next.ControlPlane.Image.Version)
	if change.WaitsFor == "" && !begun {
		var from time.Time
		change.WaitsFor, from = m.blockedBy(change.Cause, next)
		change.NotBefore = moment(m.Time.NextStart(from))
		if change.WaitsFor == "" || change.WaitsFor == platformv1.WaitTurn {
			m.waitForRoom(&change, next)
		}
	}
	if change.WaitsFor != "" {
		m.out.announce(change)
		return false
	}
	m.out.Blueprint = next
	for _, replaced := range change.Replaces.Pools {
		next.Pool(replaced.Name).InWindow = true
	}
	return true
}

// waitForRoom asks for the quota when the change could begin. A cluster that is short of it asks for no turn, and one
// that awaits the answer keeps its turn.
func (m maintenance) waitForRoom(change *platformv1.PendingChange, next *blueprint.Blueprint) {
	switch refused := quota(m).roomToRoll(m.out.Blueprint, next, change.WaitsFor == platformv1.WaitTurn); {
	case refused == nil:
	case refused != awaitsQuota:
		change.WaitsFor = platformv1.WaitQuota
		change.Message += ": " + refused.Message
	case change.Cause == platformv1.CauseRollout:
		change.WaitsFor = platformv1.WaitTurn
	default:
		change.WaitsFor = platformv1.WaitQuota
	}
}

// blockedBy returns what keeps a rollout or a patch from beginning now, and the earliest time that is set for it.
func (m maintenance) blockedBy(cause platformv1.Cause, next *blueprint.Blueprint) (wait platformv1.Wait, from time.Time) {
	assignment, postponed := m.XR.Status.Rollout, m.XR.Spec.Maintenance.PostponeUntil.Time()
	if assignment != nil && assignment.Deadline.Time.Before(postponed) {
		postponed = assignment.Deadline.Time
	}
	from = postponed
	if assignment != nil && assignment.NotBefore != nil && assignment.NotBefore.After(from) {
		from = assignment.NotBefore.Time
	}
	// A cluster that has failed in a rollout is due for the correction, although it is not Ready.
	due := m.seesRollout() && assignment.Due
	switch {
	case !m.Time.Reached(postponed):
		wait = platformv1.WaitPostponement
	case m.out.Blueprint.Hibernation != "":
		wait = platformv1.WaitWaking
	case pause.Is(m.Seen.Cluster), !due && m.XR.Status.Phase != platformv1.PhaseReady && !m.correctsAddOns(next):
		wait = platformv1.WaitReady
	case cause == platformv1.CausePatch && !m.Profile.Sound():
		wait = platformv1.WaitCorrection
	case !m.Time.Admits():
		wait = platformv1.WaitWindow
	case cause == platformv1.CauseRollout && !due:
		wait = platformv1.WaitTurn
	}
	return wait, from
}

// correctsAddOns is true if the cluster's only faults are add-ons, and the next blueprint changes each of those.
func (m maintenance) correctsAddOns(next *blueprint.Blueprint) bool {
	b, status := m.out.Blueprint, m.XR.Status
	return status.GetCondition(platformv1.TypeClusterReady).Reason == platformv1.ReasonAddOnUnhealthy &&
		!slices.ContainsFunc(b.AddOns, func(a blueprint.AddOn) bool {
			unchanged := func(n blueprint.AddOn) bool { return blueprint.Digest(n) == blueprint.Digest(a) }
			return b.StateOf(a, status.AddOns).AtFault() && slices.ContainsFunc(next.AddOns, unchanged)
		})
}

// seesRollout is true if the profile at hand is the very one that is being rolled out.
func (m maintenance) seesRollout() bool {
	assignment := m.XR.Status.Rollout
	return assignment != nil && m.Profile != nil && assignment.ProfileGeneration == m.Profile.Generation
}

// keepToWindow holds the pools that a rollout or a patch has not finished with when the window closes. The control plane
// goes on: pausing it would stop its repairs, and could leave etcd with an even number of members.
func (m maintenance) keepToWindow(b *blueprint.Blueprint) {
	var left []platformv1.PoolReplacement
	for i, p := range b.Workers {
		switch machines := m.Seen.Machines(p); {
		case !p.InWindow:
		case p.Removed, p.Image == b.ControlPlane.Image && m.Seen.RolledOut(b, p):
			b.Workers[i].InWindow = false
		case machines.Total > 0 && b.Hibernation == "" && !m.Time.Open():
			m.out.OutsideWindow = append(m.out.OutsideWindow, p.Name)
			left = append(left, platformv1.PoolReplacement{Name: p.Name, Machines: max(1, machines.Total-machines.UpToDate)})
		}
	}
	if len(left) > 0 {
		m.out.announce(platformv1.PendingChange{
			Cause: platformv1.CauseUnfinished, Replaces: platformv1.Replacement{Pools: left},
			WaitsFor: platformv1.WaitWindow, NotBefore: moment(m.Time.NextStart(m.Time.Now)),
			Message: "the window closed before all workers were replaced, and the autoscaler does not shrink their pools meanwhile",
		})
	}
}

func moment(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t.UTC().Truncate(time.Second)))
}
