package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
)

const (
	defaultWait     = time.Hour
	defaultTimeout  = platformv1.Duration("2h")
	defaultDeadline = 14 * 24 * time.Hour
	// editTimeout keeps a rollout open that has found nothing to do. A GitOps tool may apply it before the profile's edit.
	editTimeout = 10 * time.Minute
)

// situation is all that a plan depends on.
type situation struct {
	now     time.Time
	rollout *platformv1.FleetRollout
	// profile is empty if there is none.
	profile  *platformv1.CloudProfile
	clusters []candidate
	// earlier and later name other open rollouts of the profile.
	earlier, later string
}

type planner struct {
	situation
	timeout platformv1.Duration
	members []*member
	// wave is the one that is under way.
	wave   int
	status platformv1.FleetRolloutStatus
	clock  calendar.Clock
}

// plan returns a rollout's next status, and when time alone would change that.
func plan(s situation) (platformv1.FleetRolloutStatus, time.Time) {
	spec := s.rollout.Spec
	p := &planner{
		situation: s, status: *s.rollout.Status.DeepCopy(), timeout: cmp.Or(spec.Timeout, defaultTimeout), clock: calendar.Clock{Now: s.now},
	}
	if p.status.Phase == platformv1.RolloutComplete {
		return p.status, p.clock.Again
	}
	p.status.ObservedGeneration, p.status.NextWaveAt = s.rollout.Generation, nil
	p.status.Deadline = new(metav1.NewTime(s.rollout.CreationTimestamp.Add(defaultDeadline)))
	if spec.Deadline != "" {
		p.status.Deadline.Time = spec.Deadline.Time().Truncate(time.Second)
	}
	var err error
	if p.members, err = membersOf(s.rollout, s.clusters); err != nil {
		p.report(platformv1.RolloutStopped, "%v", err)
	} else if s.earlier != "" {
		p.report(platformv1.RolloutQueued, "waiting for rollout %s to end", s.earlier)
	} else {
		p.proceed()
	}
	return p.status, p.clock.Again
}

func (p *planner) report(phase platformv1.RolloutPhase, format string, args ...any) {
	p.status.Phase, p.status.Message = phase, fmt.Sprintf(format, args...)
}

func (p *planner) moment() *metav1.Time { return new(metav1.NewTime(p.now.Truncate(time.Second))) }

func (p *planner) where(match func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool { return !match(m) })
}

func (p *planner) in(states ...platformv1.RolloutState) []*member {
	return p.where(func(m *member) bool { return m.is(states...) })
}

func (p *planner) proceed() {
	waves, check := wavesOf(p.rollout.Spec), p.profile.GetCondition(xpv2.TypeReady)
	checked, sound := p.profile.Checked(), p.profile.Sound()
	p.wave = max(0, waveIndex(waves, p.status.Wave))
	if sound && p.status.ProfileGeneration != p.profile.Generation {
		// What no wave has tried out must not go straight to a later one.
		p.status.ProfileGeneration, p.wave = p.profile.Generation, 0
	}
	for _, m := range p.members {
		p.judge(m)
	}

	failed, empty := p.in(platformv1.StateFailed), p.emptyWave(waves)
	going := sound && empty == "" && !p.rollout.Spec.Paused
	if going {
		for p.wave < len(waves)-1 && p.waveIsOver() {
			p.wave++
		}
		for _, m := range failed {
			p.grant(m)
		}
	}
	p.admit(going && len(failed) == 0)

	p.status.Wave, p.status.Clusters = string(waves[p.wave].Name), nil
	for _, m := range p.members {
		p.status.Clusters = append(p.status.Clusters, m.RolloutCluster)
	}
	p.status.Progress = fmt.Sprintf("%d/%d", len(p.in(platformv1.StateUpdated, platformv1.StateCurrent)), len(p.members))
	switch {
	case len(failed) > 0:
		p.report(platformv1.RolloutStopped, "cluster %s has not come back%s: %s", failed[0], andMore(failed), failed[0].Message)
	case p.profile.Name == "":
		p.report(platformv1.RolloutStopped, "CloudProfile %s was not found", p.rollout.Spec.Profile)
	case checked && !sound:
		p.report(platformv1.RolloutStopped, "CloudProfile %s has a problem: %s", p.profile.Name, check.Message)
	case empty != "":
		p.report(platformv1.RolloutStopped,
			"wave %s selects no cluster, so later ones would get a change that it has not tried; correct it or remove it", empty)
	case p.rollout.Spec.Paused:
		p.report(platformv1.RolloutPaused, "no further cluster begins until spec.paused is removed")
	case !checked:
		p.report(platformv1.RolloutProgressing, "waiting for CloudProfile %s to be checked", p.profile.Name)
	default:
		p.reportProgress()
	}
}

// emptyWave names a wave that is still to come, and has no cluster although a later one has. Its selector may be mistyped.
func (p *planner) emptyWave(waves []platformv1.Wave) platformv1.Name {
	next := p.wave
	for _, m := range p.members {
		if m.wave > next {
			return waves[next].Name
		}
		next = max(next, m.wave+1)
	}
	return ""
}

// waveIsOver also wants the clusters of earlier waves to be well. One of them that is late, and only waits, holds up nothing.
func (p *planner) waveIsOver() bool {
	var updated time.Time
	for _, m := range p.members {
		if m.wave == p.wave && m.is(platformv1.StateWaiting) || m.wave <= p.wave && m.is(platformv1.StateUpdating, platformv1.StateFailed) {
			return false
		}
		if m.wave == p.wave && m.UpdatedAt != nil && m.UpdatedAt.After(updated) {
			updated = m.UpdatedAt.Time
		}
	}
	if next := updated.Add(p.rollout.Spec.WaitBetweenWaves.Or(defaultWait)); !p.clock.Reached(next) {
		p.status.NextWaveAt = new(metav1.NewTime(next))
	}
	return p.status.NextWaveAt == nil
}

func (p *planner) grant(m *member) { m.Due, m.ProfileGeneration = true, p.status.ProfileGeneration }

// admit makes clusters due while there is room. One whose window has closed takes no room, and gives back a turn that it has not used.
func (p *planner) admit(allowed bool) {
	room := cmp.Or(p.rollout.Spec.Concurrency, 1)
	for _, m := range p.members {
		if !m.is(platformv1.StateUpdating, platformv1.StateFailed) {
			m.Due = m.Due && allowed && p.asksForTurn(m)
		}
		if m.is(platformv1.StateWaiting) && m.Due || m.is(platformv1.StateUpdating) && m.UnreadySince != nil {
			room--
		}
	}
	for _, m := range p.members {
		if allowed && room > 0 && !m.Due && m.wave <= p.wave && p.asksForTurn(m) {
			p.grant(m)
			room--
		}
	}
}

func (p *planner) reportProgress() {
	busy := p.where(func(m *member) bool { return m.is(platformv1.StateUpdating) || m.Due })
	waiting := p.where(func(m *member) bool { return m.is(platformv1.StateWaiting) && m.wave <= p.wave })
	left, updated := p.in(platformv1.StatePostponed, platformv1.StateSkipped), p.in(platformv1.StateUpdated)
	switch {
	case len(busy) > 0:
		p.report(platformv1.RolloutProgressing, "updating %s%s", busy[0], andMore(busy))
	case p.status.NextWaveAt != nil:
		p.report(platformv1.RolloutProgressing, "waiting for the next wave%s", at(p.status.NextWaveAt))
	case len(waiting) > 0:
		p.report(platformv1.RolloutProgressing, "waiting for %s%s: %s", waiting[0], andMore(waiting), waiting[0].Message)
	case len(left) > 0 && p.later == "" && !p.clock.Reached(p.status.Deadline.Time):
		p.report(platformv1.RolloutProgressing, "waiting until the deadline for %s%s: %s", left[0], andMore(left), left[0].Message)
	case len(left) > 0:
		p.report(platformv1.RolloutComplete, "left out %s%s: %s", left[0], andMore(left), left[0].Message)
	case len(updated) > 0:
		p.report(platformv1.RolloutComplete, "all clusters are up to date")
	case p.later == "" && !p.clock.Reached(p.rollout.CreationTimestamp.Add(editTimeout)):
		p.report(platformv1.RolloutProgressing, "no selected cluster has anything to take; waiting for an edit to the profile")
	default:
		p.report(platformv1.RolloutComplete, "no selected cluster had anything to take")
	}
}

func andMore(members []*member) string {
	if len(members) < 2 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", len(members)-1)
}
