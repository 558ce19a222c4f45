package rollout

import (
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

const fortnight = 14 * 24 * time.Hour

func TestWavesGoInOrderAndAFewAtATime(t *testing.T) {
	w := newWorld(t).settle().want("Progressing canary", "Updating Waiting Waiting Waiting Waiting", "updating team/a")
	w.finish("a").want("Progressing canary", "Updated Waiting Waiting Waiting Waiting", "next wave, at 2027-03-01 13:00 UTC")
	if told := w.byName["d"].Status.Rollout.NotBefore; !told.Time.Equal(w.now.Add(time.Hour)) {
		t.Errorf("a later cluster is told %s", told)
	}
	w.wait(time.Hour).want("Progressing staging", "Updated Updating Waiting Waiting Waiting")
	w.finish("b").want("Progressing staging", "Updated Updated Updating Waiting Waiting")
	w.rollout.Spec.Concurrency = 5
	w.finish("c").wait(time.Hour).want("Progressing rest", "Updated Updated Updated Updating Updating")
	w.finish("d", "e").want("Complete rest", "Updated Updated Updated Updated Updated")
	w.editProfile(xpv2.Available())
	w.settle().want("Complete rest", "Updated Updated Updated Updated Updated")
}

func TestAFailureStopsItUntilItIsMended(t *testing.T) {
	w := inStaging(t)
	w.become(platformv1.PhaseDegraded, "b").rollout.Spec.Concurrency = 2
	w.settle().want("Stopped staging", "Updated Failed Waiting Waiting Waiting", "team/b", "no capacity")
	w.become(platformv1.PhaseUpdating, "b").want("Stopped staging", "Updated Failed Waiting Waiting Waiting")
	w.become(platformv1.PhaseHibernated, "b").want("Stopped staging", "Updated Failed Waiting Waiting Waiting")
	w.finish("b").want("Progressing staging", "Updated Updated Updating Waiting Waiting")
	w.wait(2*time.Hour).want("Stopped staging", "Updated Updated Failed Waiting Waiting", "team/c", "not Ready after 2h")
}

func TestAnUpdatedClusterIsStillWatched(t *testing.T) {
	w := newWorld(t).settle().finish("a").become(platformv1.PhaseUpdating, "a")
	w.now = w.now.Add(time.Hour)
	w.settle().want("Progressing canary", "Updating Waiting Waiting Waiting Waiting")
	w.finish("a").become(platformv1.PhaseDegraded, "a").finish("b").want("Stopped staging", "Failed Updated Waiting Waiting Waiting")
}

func TestATeamsTypoIsNoFailure(t *testing.T) {
	for _, reason := range []xpv2.ConditionReason{platformv1.ReasonReady, platformv1.ReasonHibernated} {
		w := inStaging(t).finish("b").finish("c")
		w.byName["a"].SetConditions(xpv2.Condition{Type: platformv1.TypeClusterReady, Reason: reason})
		w.become(platformv1.PhaseRefused, "a").want("Progressing staging", "Updated Updated Updated Waiting Waiting")
	}
}

func TestACorrectionGoesToTheFailedClusterAndThenFromTheStart(t *testing.T) {
	w := inStaging(t).become(platformv1.PhaseDegraded, "b")
	w.editProfile(xpv2.Available())
	w.settle().want("Stopped canary", "Waiting Failed Waiting Waiting Waiting")
	if a, b := w.byName["a"].has, w.byName["b"].has; a != 2 || b != 3 {
		t.Errorf("a has generation %d and b has %d, want 2 and 3", a, b)
	}
	w.finish("b").want("Progressing canary", "Updating Updated Waiting Waiting Waiting")
	w.finish("a").wait(time.Hour).want("Progressing staging", "Updated Updated Updating Waiting Waiting")
}

func TestPausingLetsNoFurtherClusterBegin(t *testing.T) {
	w := inStaging(t)
	w.rollout.Spec.Paused = true
	w.finish("b").want("Paused staging", "Updated Updated Waiting Waiting Waiting")
	w.rollout.Spec.Paused = false
	w.settle().want("Progressing staging", "Updated Updated Updating Waiting Waiting")
}

func TestAClusterThatBeganAsItsTurnWasTakenBackIsWatched(t *testing.T) {
	w := newWorld(t)
	a := w.byName["a"]
	a.wait = platformv1.WaitTurn
	w.settle().rollout.Spec.Paused = true
	w.settle()
	a.wait, a.has = "", 2
	w.become(platformv1.PhaseDegraded, "a").want("Stopped canary", "Failed Waiting Waiting Waiting Waiting")
}

func TestAClosedWindowHoldsItsWaveAndTakesNoRoom(t *testing.T) {
	w := newWorld(t)
	b, c := w.byName["b"], w.byName["c"]
	b.wait = platformv1.WaitWindow
	w.settle().finish("a").wait(time.Hour).want("Progressing staging", "Updated Waiting Updating Waiting Waiting")
	c.wait = platformv1.WaitWindow
	w.settle().finish("c").now = w.now.Add(24 * time.Hour)
	b.wait = ""
	w.settle().want("Progressing staging", "Updated Updating Updating Waiting Waiting")
	w.finish("b").want("Progressing staging", "Updated Updated Updating Waiting Waiting")
}

func TestAPostponementHoldsNoWaveAndEndsAtTheDeadline(t *testing.T) {
	w := newWorld(t)
	w.byName["b"].wait, w.rollout.Spec.Concurrency = platformv1.WaitPostponement, 2
	w.settle().finish("a").wait(time.Hour).finish("c").wait(time.Hour).finish("d", "e")
	w.want("Progressing rest", "Updated Postponed Updated Updated Updated", "until the deadline for team/b")
	w.wait(fortnight).finish("b").want("Complete rest", "Updated Updated Updated Updated Updated")
}

func TestWhoIsSkipped(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*cluster)
		after  time.Duration
		words  string
	}{
		"asleep for good":  {func(c *cluster) { c.wait, c.Spec.Hibernated = platformv1.WaitWaking, new(true) }, 0, "it sleeps"},
		"refused":          {func(c *cluster) { c.wait = platformv1.WaitCorrection }, 0, "the cause"},
		"broken before":    {func(c *cluster) { c.Status.Phase = platformv1.PhaseDegraded }, 0, "it is Degraded"},
		"updating forever": {func(c *cluster) { c.Status.Phase = platformv1.PhaseUpdating }, 2 * time.Hour, "not Ready"},
		"not rendered":     {func(c *cluster) { c.silent = true }, 2 * time.Hour, "has yet to look"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.rollout.Spec.Waves = w.rollout.Spec.Waves[:1]
			tc.change(w.byName["a"])
			if w.settle(); tc.after > 0 {
				w.want("Progressing canary", "Waiting").wait(tc.after)
			}
			w.want("Progressing canary", "Skipped", tc.words).wait(fortnight).want("Complete canary", "Skipped", "left out team/a")
		})
	}
}

func TestAFirstWaveThatSleepsAtNightIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.byName["a"].wait = platformv1.WaitWaking
	w.settle().want("Progressing canary", "Waiting Waiting Waiting Waiting Waiting", "it sleeps")
}

func TestNothingBeginsWithoutASoundProfileAndSpec(t *testing.T) {
	const waiting = "Waiting Waiting Waiting Waiting Waiting"
	w := newWorld(t)
	w.profile.Generation++
	w.settle().want("Progressing canary", waiting, "to be checked")
	w.editProfile(xpv2.Unavailable().WithMessage("no such template"))
	w.settle().want("Stopped canary", waiting, "no such template")
	w.profile = &platformv1.CloudProfile{}
	w.settle().want("Stopped canary", waiting, "CloudProfile standard was not found")

	w = newWorld(t)
	w.rollout.Spec.Waves[1].Selector.MatchExpressions[0].Values = nil
	w.settle().want("Stopped", "", "selector of wave staging", "values")
	w.rollout.Spec.Waves[1].Selector.MatchExpressions[0].Values = []string{"stagign"}
	w.settle().want("Stopped canary", waiting, "wave staging selects no cluster")
}

func TestRolloutsOfOneProfileFollowEachOther(t *testing.T) {
	w := newWorld(t)
	w.earlier = "february"
	w.settle().want("Queued", "", "february")
	w.earlier, w.byName["a"].wait, w.rollout.Spec.Waves = "", platformv1.WaitPostponement, w.rollout.Spec.Waves[:1]
	w.settle().want("Progressing canary", "Postponed").later = "april"
	w.settle().want("Complete canary", "Postponed")
}

func TestARolloutMayArriveBeforeItsEdit(t *testing.T) {
	early := func() *world {
		w := newWorld(t)
		for _, c := range w.byName {
			c.has = w.profile.Generation
		}
		return w.settle().want("Progressing rest", "Current Current Current Current Current", "waiting for an edit")
	}
	early().wait(10*time.Minute).want("Complete rest", "Current Current Current Current Current")
	w := early()
	w.editProfile(xpv2.Available())
	w.settle().want("Progressing canary", "Updating Waiting Waiting Waiting Waiting")
}
