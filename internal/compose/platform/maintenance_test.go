package platform_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// saturdays are open from 01:00 to 05:00 UTC in March.
func saturdays() *platformv1.Window {
	return &platformv1.Window{Schedule: "0 2 * * SAT", TimeZone: "Europe/Berlin"}
}

func (w *world) image(version platformv1.Version) *platformv1.Image {
	return &w.offer.Versions[slices.IndexFunc(w.offer.Versions, func(i platformv1.Image) bool { return i.Version == version })]
}

func (w *world) machines() string { return fmt.Sprint(w.capi) }

// startRollout plays the provider.
func (w *world) startRollout() *platformv1.Assignment {
	w.Profile.Generation++
	w.xr.Status.Rollout = &platformv1.Assignment{
		Name:              "march",
		Deadline:          metav1.NewTime(at("2027-03-15 00:00")),
		ProfileGeneration: w.Profile.Generation,
	}
	return w.xr.Status.Rollout
}

// wantPending takes each change as its cause, what it waits for, and the time if it has one.
func (w *world) wantPending(want ...string) {
	w.t.Helper()
	var got []string
	for _, change := range w.xr.Status.Pending {
		got = append(got, fmt.Sprint(change.Cause, " ", change.WaitsFor))
		if change.NotBefore != nil {
			got[len(got)-1] += change.NotBefore.UTC().Format(" 2006-01-02 15:04")
		}
	}
	equal(w.t, "pending", want, got)
}

func (w *world) wantWarnings(want ...string) {
	w.t.Helper()
	var got []string
	for _, warning := range w.xr.Status.Warnings {
		got = append(got, string(warning.Reason))
	}
	equal(w.t, "warnings", want, got)
}

// pass moves the clock, and settles at each time on the way for which the function has asked. Just before such a time,
// a rendering must change nothing: otherwise the function would have missed an earlier one.
func (w *world) pass(until string, watchers ...func()) *world {
	w.t.Helper()
	for end := at(until); w.Now.Before(end); {
		next := w.result.Again
		if next.IsZero() || next.After(end) {
			next = end
		}
		before := convert[any]([]any{w.xr.Status, applied(w.observed)})
		w.Now = next.Add(-time.Second)
		w.render()
		equal(w.t, "the rendering at "+w.Now.String(), before, convert[any]([]any{w.xr.Status, applied(w.observed)}))
		w.Now = next
		w.settle(watchers...)
	}
	return w
}

func TestAnIdleWindowCostsNoRendering(t *testing.T) {
	w := newWorld(t)
	w.spec.Maintenance = platformv1.Maintenance{Window: saturdays(), PostponeUntil: "2027-03-10"}
	equal(t, "the next rendering", time.Time{}, w.ready().result.Again)
	before := convert[any]([]any{w.xr, w.observed})
	equal(t, "the cluster in its window", before, convert[any]([]any{w.pass("2027-03-06 02:00").xr, w.observed}))
}

func TestARolloutWaitsForItsTurnAndTheWindow(t *testing.T) {
	w := newWorld(t).acrossZones()
	w.spec.Maintenance.Window = saturdays()
	machines := w.ready().machines()
	w.image(current).Template = "mended"
	w.ready().wantPending("Profile Revision")

	turn := w.startRollout()
	w.ready().wantPending("Rollout Window 2027-03-06 01:00")
	change := w.xr.Status.Pending[0]
	equal(
		t,
		"the announcement",
		"image mended {3 [{general 2} {gpu 1}]} march/1",
		fmt.Sprint(change.Message, " ", change.Replaces, " ", w.xr.Status.ObservedRollout),
	)
	w.pass("2027-03-06 01:00").wantPending("Rollout Turn")
	w.pass("2027-03-06 04:30")
	turn.Due = true
	w.ready().wantPending("Rollout Window 2027-03-13 01:00")
	equal(t, "the machines", machines, w.pass("2027-03-13 00:59").machines())

	w.pass("2027-03-13 01:00").ready().wantPending()
	equal(t, "the image, and whether the profile differs", []any{"mended", false}, []any{w.xr.Status.Image, w.xr.Status.ProfileChanged})
	machines, w.xr.Status.Rollout = w.machines(), nil
	equal(t, "the machines after the rollout", machines, w.ready().pass("2027-04-01 00:00").machines())
}

func TestARolloutBringsOnlyTheProfileThatItNames(t *testing.T) {
	w := newWorld(t).ready()
	machines := w.machines()
	w.startRollout().Due = true
	w.image(current).Template, w.Profile.Generation = "untried", 2
	w.ready().wantPending("Rollout Turn")
	equal(t, "the machines and the answer", []string{machines, ""}, []string{w.machines(), w.xr.Status.ObservedRollout})
}

func TestAnAddOnReplacesNoMachine(t *testing.T) {
	w := newWorld(t).ready()
	machines, turn := w.machines(), w.startRollout()
	w.offer.AddOns[0].Manifest = "changed"
	change := w.ready().xr.Status.Pending[0]
	equal(t, "the announcement", []any{"add-on cni", int32(0)}, []any{change.Message, change.Replaces.Machines()})
	turn.Due = true
	equal(t, "the phase", platformv1.PhaseUpdating, w.render().xr.Status.Phase)
	equal(t, "the machines", machines, w.ready().machines())
}

func TestAPostponementEndsAtTheDeadline(t *testing.T) {
	for until, want := range map[platformv1.Date]string{
		"2027-03-10": "2027-03-10 00:00", "2027-03-10T06:00:00+01:00": "2027-03-10 05:00", "2030-01-01": "2027-03-15 00:00",
	} {
		w := newWorld(t)
		w.spec.Maintenance.PostponeUntil = until
		w.ready().startRollout().Due = true
		w.image(current).Template = "mended"
		w.ready().wantPending("Rollout Postponement " + want)
		equal(t, "the image", "mended", w.pass(want).xr.Status.Image)
	}
}

func TestWhatARolloutCannotBringIsNamed(t *testing.T) {
	w := newWorld(t).ready()
	machines := w.machines()
	w.startRollout().Due = true
	w.offer.Sizes = w.offer.Sizes[1:]
	w.ready().wantPending("Rollout Correction")
	w.spec.Version = older
	w.settle().wantPending("Rollout Correction")
	equal(t, "the message", w.xr.Status.Message, w.xr.Status.Pending[0].Message)
	equal(t, "the machines", machines, w.machines())
}

// cutShort returns a cluster whose window has closed just after a rollout began.
func cutShort(t *testing.T) *world {
	w := newWorld(t)
	w.spec.Maintenance.Window, w.Now = saturdays(), at("2027-03-06 04:00")
	w.ready().startRollout().Due = true
	w.image(current).Template = "mended"
	w.render().Now = at("2027-03-06 05:00")
	return w
}

func TestWorkersWaitForTheNextWindow(t *testing.T) {
	w := cutShort(t)
	workers := slices.Clone(w.capi[generalKey])
	w.ready().wantPending("Unfinished Window 2027-03-13 01:00")
	equal(t, "the workers", workers, w.pass("2027-03-13 00:59").capi[generalKey])
	w.pass("2027-03-13 01:00").ready().wantPending()
	equal(t, "the machine templates", 2, len(w.keys("machine.")))
}

func TestRepairsAndOwnEditsDoNotWaitForTheWindow(t *testing.T) {
	w := cutShort(t).ready()
	w.deployment(generalKey).Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineDeploymentRemediatingCondition, Status: "True"}}
	w.capi[generalKey][0].Ready, w.deployment(generalKey).Status.ReadyReplicas = false, new(int32(1))
	equal(t, "whether a pool under repair is paused", false, isPaused(w.render().deployment(generalKey)))

	w = cutShort(t).ready()
	w.spec.Workers[0].Labels = map[string]platformv1.LabelValue{"node-role.kubernetes.io/web": ""}
	equal(t, "whether a pool is paused whose label changes in place", true, isPaused(w.ready().deployment(generalKey)))
	w.spec.Workers[0].Size = "large"
	w.ready().wantPending()
	equal(t, "whether an edited pool is paused", false, isPaused(w.deployment(generalKey)))
}

func TestABadWindowIsRefusedAndOpensNothing(t *testing.T) {
	w := cutShort(t).ready()
	machines := w.machines()
	w.spec.Maintenance.Window.TimeZone = "CEST"
	w.settle().wantRefusal(platformv1.ReasonSpecInvalid, `maintenance.window.timeZone is "CEST"`)
	equal(t, "the machines", machines, w.pass("2027-03-13 02:00").machines())
}
