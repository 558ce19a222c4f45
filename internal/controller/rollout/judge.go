package rollout

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

func (m *member) is(states ...platformv1.RolloutState) bool { return slices.Contains(states, m.State) }

func (m *member) set(state platformv1.RolloutState, message string) {
	m.State, m.Message = state, message
}

// answered is true once the cluster's status is about the very profile that is being rolled out.
func (p *planner) answered(m *member) bool {
	turn := platformv1.Assignment{Name: p.rollout.Name, ProfileGeneration: p.status.ProfileGeneration}
	return m.cluster.Status.ObservedRollout == turn.ID()
}

// asksForTurn is true if nothing but the rollout holds the cluster back.
func (p *planner) asksForTurn(m *member) bool {
	pending := m.cluster.Status.PendingFor(platformv1.CauseRollout)
	return m.is(platformv1.StateWaiting) && p.answered(m) && pending != nil && pending.WaitsFor == platformv1.WaitTurn
}

// judge works out a cluster's state from its last one and from its status.
func (p *planner) judge(m *member) {
	answered, pending := p.answered(m), m.cluster.Status.PendingFor(platformv1.CauseRollout)
	wasDue := m.ProfileGeneration != 0 && m.ProfileGeneration == p.status.ProfileGeneration
	m.Due = m.Due && wasDue
	var waitingSince *metav1.Time
	if m.is(platformv1.StateWaiting, platformv1.StateSkipped) {
		waitingSince, m.UnreadySince = m.UnreadySince, nil
	}
	// A cluster may have taken the change in the moment in which its turn was taken back.
	if m.UpdatedAt != nil || m.is(platformv1.StateUpdating, platformv1.StateFailed) || wasDue && answered && pending == nil {
		p.judgeRecovery(m)
		if !m.is(platformv1.StateUpdated) {
			return
		}
		// A spec that is refused hides what is pending.
		if answered && (pending == nil || wasDue && pending.WaitsFor == platformv1.WaitCorrection) {
			m.Due = false
			return
		}
	}
	m.UnreadySince = waitingSince
	switch {
	case !answered:
		p.waitUntilOverdue(m, "it has yet to look at the profile")
	case pending == nil:
		m.UnreadySince = nil
		m.set(platformv1.StateCurrent, "")
	default:
		m.UpdatedAt = nil
		p.judgeWait(m, pending)
	}
}

// judgeWait is for a cluster that has yet to take the change.
func (p *planner) judgeWait(m *member, pending *platformv1.PendingChange) {
	status := m.cluster.Status
	sound := []platformv1.Phase{platformv1.PhaseUpdating, platformv1.PhaseProvisioning, platformv1.PhaseReady}
	if pending.WaitsFor == platformv1.WaitReady && slices.Contains(sound, status.Phase) {
		p.waitUntilOverdue(m, "it is not Ready")
		return
	}
	m.UnreadySince = nil
	switch pending.WaitsFor {
	case platformv1.WaitTurn:
		m.set(platformv1.StateWaiting, "it waits for its turn")
	case platformv1.WaitWindow:
		m.set(platformv1.StateWaiting, "it waits for its window"+at(pending.NotBefore))
	case platformv1.WaitPostponement:
		m.set(platformv1.StatePostponed, "its team has put it off")
		if p.clock.Reached(p.status.Deadline.Time) {
			m.State = platformv1.StateWaiting
		}
	case platformv1.WaitWaking:
		m.setAsleep(platformv1.StateWaiting)
	case platformv1.WaitCorrection, platformv1.WaitQuota:
		m.set(platformv1.StateSkipped, pending.Message)
	default:
		m.set(platformv1.StateSkipped, fmt.Sprintf("it is %s", status.Phase))
	}
}

// setAsleep waits for a cluster that its schedule will wake. Otherwise a first wave that sleeps at night would try nothing out.
func (m *member) setAsleep(state platformv1.RolloutState) {
	neverInWindow := slices.ContainsFunc(m.cluster.Status.Warnings, func(w platformv1.Warning) bool {
		return w.Reason == platformv1.ReasonWindowAsleep
	})
	if m.cluster.Spec.SleepsForGood() || neverInWindow {
		state = platformv1.StateSkipped
	}
	m.set(state, "it sleeps")
}

func (p *planner) waitUntilOverdue(m *member, message string) {
	m.set(platformv1.StateWaiting, message)
	if p.overdue(m) {
		m.State = platformv1.StateSkipped
	}
}

func (p *planner) overdue(m *member) bool {
	m.UnreadySince = cmp.Or(m.UnreadySince, p.moment())
	return p.clock.Reached(m.UnreadySince.Add(p.timeout.Or(0)))
}

// judgeRecovery is for a cluster that has taken the change. It is watched for as long as the rollout is open.
func (p *planner) judgeRecovery(m *member) {
	status := m.cluster.Status
	phase := runningPhase(status)
	ready, resting := phase == platformv1.PhaseReady, phase == platformv1.PhaseHibernated || phase == platformv1.PhasePaused
	if ready || resting {
		m.UnreadySince = nil
	}
	switch unfinished := status.PendingFor(platformv1.CauseUnfinished); {
	case ready && unfinished != nil:
		m.set(platformv1.StateUpdating, "the rest waits for its window"+at(unfinished.NotBefore))
	case ready, resting && m.UpdatedAt != nil:
		m.UpdatedAt = cmp.Or(m.UpdatedAt, p.moment())
		m.set(platformv1.StateUpdated, "")
	case m.is(platformv1.StateFailed) && resting:
	case phase == platformv1.PhaseHibernated:
		m.setAsleep(platformv1.StateUpdating)
	case resting:
		m.set(platformv1.StateSkipped, "it is Paused")
	case p.overdue(m) && status.Phase != platformv1.PhaseDegraded:
		m.set(platformv1.StateFailed, fmt.Sprintf("it is not Ready after %s: %s", p.timeout, status.Message))
	case status.Phase == platformv1.PhaseDegraded, m.is(platformv1.StateFailed):
		m.set(platformv1.StateFailed, status.Message)
	default:
		m.set(platformv1.StateUpdating, status.Message)
	}
}

// runningPhase looks behind a refusal, which is about the spec and no fault of the cluster's.
func runningPhase(status platformv1.KubernetesClusterStatus) platformv1.Phase {
	if status.Phase != platformv1.PhaseRefused {
		return status.Phase
	}
	switch status.GetCondition(platformv1.TypeClusterReady).Reason {
	case platformv1.ReasonReady:
		return platformv1.PhaseReady
	case platformv1.ReasonHibernated:
		return platformv1.PhaseHibernated
	case platformv1.ReasonPaused:
		return platformv1.PhasePaused
	}
	return platformv1.PhaseUpdating
}

func at(moment *metav1.Time) string {
	if moment == nil {
		return ""
	}
	return ", at " + moment.UTC().Format("2006-01-02 15:04 MST")
}
