package rollout

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// cluster plays the function for one cluster.
type cluster struct {
	*platformv1.KubernetesCluster
	// has is the generation of the profile that its machines are made from.
	has int64
	// wait holds it back, whatever its turn. A silent one is not being rendered.
	wait   platformv1.Wait
	silent bool
}

// world keeps nothing between two plans but the objects, so each plan is that of a restarted provider.
type world struct {
	situation
	t      *testing.T
	byName map[string]*cluster
	again  time.Time
}

// newWorld has the waves canary with the cluster a, staging with b and c, and rest with d and e. The profile has been edited.
func newWorld(t *testing.T) *world {
	w := &world{t: t, byName: map[string]*cluster{}}
	w.now = time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)
	w.rollout = &platformv1.FleetRollout{ObjectMeta: metav1.ObjectMeta{Name: "march", CreationTimestamp: metav1.NewTime(w.now)}}
	w.rollout.Spec = platformv1.FleetRolloutSpec{Profile: "standard", Waves: []platformv1.Wave{
		{Name: "canary", NamespaceSelector: platformv1.Selector{MatchLabels: map[string]platformv1.LabelValue{"stage": "canary"}}},
		{Name: "staging", Selector: platformv1.Selector{MatchExpressions: []platformv1.Requirement{
			{Key: "stage", Operator: "In", Values: []string{"canary", "staging"}},
		}}},
		{Name: "rest"},
	}}
	w.profile = &platformv1.CloudProfile{ObjectMeta: metav1.ObjectMeta{Name: "standard", Generation: 1}}
	w.editProfile(xpv2.Available())
	for name, stage := range map[string]string{"a": "canary", "b": "staging", "c": "staging", "d": "", "e": ""} {
		c := &cluster{KubernetesCluster: &platformv1.KubernetesCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name}}, has: 1}
		c.Spec.Profile = w.profile.Name
		c.Status.Phase = platformv1.PhaseReady
		w.byName[name] = c
		labels := map[string]string{"stage": stage}
		w.clusters = append(w.clusters, candidate{c.KubernetesCluster, labels, labels})
	}
	return w
}

func (w *world) editProfile(check xpv2.Condition) {
	w.profile.Generation++
	w.profile.SetConditions(check.WithObservedGeneration(w.profile.Generation))
}

func (w *world) render(c *cluster) {
	turn := AssignmentOf([]*platformv1.FleetRollout{w.rollout}, c.KubernetesCluster)
	if c.Status.Rollout = turn; c.silent {
		return
	}
	c.Status.ObservedRollout, c.Status.Pending = "", nil
	if turn == nil {
		return
	}
	if turn.ProfileGeneration == w.profile.Generation {
		c.Status.ObservedRollout = turn.ID()
	}
	wait, due := c.wait, turn.Due && c.Status.ObservedRollout != ""
	if wait == platformv1.WaitPostponement && !w.now.Before(turn.Deadline.Time) {
		wait = ""
	}
	switch {
	case c.has == w.profile.Generation && wait == platformv1.WaitWindow:
		c.Status.Pending = []platformv1.PendingChange{{Cause: platformv1.CauseUnfinished}}
		return
	case c.has == w.profile.Generation:
		return
	case wait != "":
	case due:
		c.has, c.Status.Phase = w.profile.Generation, platformv1.PhaseUpdating
		return
	case c.Status.Phase != platformv1.PhaseReady:
		wait = platformv1.WaitReady
	default:
		wait = platformv1.WaitTurn
	}
	c.Status.Pending = []platformv1.PendingChange{{Cause: platformv1.CauseRollout, WaitsFor: wait, Message: "the cause"}}
}

// settle plans twice for each rendering, so that every plan also meets statuses that are behind.
func (w *world) settle() *world {
	w.t.Helper()
	state := func() string {
		encoded, _ := json.Marshal([]any{w.rollout, w.byName})
		return string(encoded)
	}
	for range 20 {
		before := state()
		for range 2 {
			w.rollout.Status, w.again = plan(w.situation)
		}
		for _, c := range w.byName {
			w.render(c)
		}
		if state() == before {
			return w
		}
	}
	w.t.Fatal("the rollout never settles")
	return nil
}

func (w *world) become(phase platformv1.Phase, names ...string) *world {
	w.t.Helper()
	for _, name := range names {
		w.byName[name].Status.Phase, w.byName[name].Status.Message = phase, "no capacity"
	}
	return w.settle()
}

func (w *world) finish(names ...string) *world { return w.become(platformv1.PhaseReady, names...) }

// wait moves the clock, by which time the plan must have asked to be made again.
func (w *world) wait(d time.Duration) *world {
	w.t.Helper()
	if w.now = w.now.Add(d); w.again.IsZero() || w.again.After(w.now) {
		w.t.Fatalf("the next plan is at %s, and should be by %s", w.again, w.now)
	}
	return w.settle()
}

// want takes the phase and the wave, the clusters' states in order, and some words of the message.
func (w *world) want(where, states string, words ...string) *world {
	w.t.Helper()
	status := w.rollout.Status
	var got []string
	for _, c := range status.Clusters {
		got = append(got, string(c.State))
	}
	reached := strings.TrimSpace(string(status.Phase) + " " + status.Wave)
	if diff := cmp.Diff([]string{where, states}, []string{reached, strings.Join(got, " ")}); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", status.Message, diff)
	}
	for _, word := range words {
		if !strings.Contains(status.Message, word) {
			w.t.Errorf("the message %q lacks %q", status.Message, word)
		}
	}
	return w
}

// inStaging has b updating.
func inStaging(t *testing.T) *world { return newWorld(t).settle().finish("a").wait(time.Hour) }
