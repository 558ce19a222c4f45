package platform_test

import (
	"slices"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

const gpuKey = "pool.gpu"

func (w *world) healthCheckIsPaused() bool {
	_, paused := w.observed["health.control-plane"].GetAnnotations()[clusterv1.PausedAnnotation]
	return paused
}

// safeToStop is a watcher.
func (w *world) safeToStop() {
	w.t.Helper()
	if w.infrastructure().Spec.ControlPlanePower != cloudv1.PowerStopped {
		return
	}
	if err := w.capi.unfinished(w.observed); err != nil || len(w.capi[generalKey])+len(w.capi[gpuKey]) > 0 || !w.healthCheckIsPaused() {
		w.t.Fatalf("the control plane is stopped with the machines %v, and its health check paused: %t", w.capi, w.healthCheckIsPaused())
	}
}

func (w *world) asleep() *world {
	w.t.Helper()
	if status := w.settle(w.safeToStop).xr.Status; status.Phase != platformv1.PhaseHibernated || w.result.Ready || !w.result.Resting {
		w.t.Fatalf("the cluster is %s, want Hibernated: %s", status.Phase, status.Message)
	}
	return w
}

func TestSleepingAndWaking(t *testing.T) {
	w := newWorld(t).acrossZones().ready()
	w.deployment(gpuKey).Spec.Replicas = new(int32(4))
	machines, children := w.ready().machines(), applied(w.observed)

	w.spec.Hibernated = new(true)
	pool := w.asleep().deployment(gpuKey)
	equal(t, "the autoscaler's bound, and the drain", []any{"", int32(300)},
		[]any{pool.Annotations[clusterv1.AutoscalerMaxSizeAnnotation], *pool.Spec.Template.Spec.Deletion.NodeDrainTimeoutSeconds})
	equal(t, "the counts", platformv1.Summary{ControlPlane: "0/0", Workers: "0/0"}, w.xr.Status.Summary)

	w.spec.Hibernated = nil
	w.ready(func() {
		if w.infrastructure().Spec.ControlPlanePower != "" && (!w.healthCheckIsPaused() || *w.deployment(generalKey).Spec.Replicas > 0) {
			t.Fatal("the cluster was let go before its control plane ran")
		}
	})
	equal(t, "the machines", machines, w.machines())
	equal(t, "the children", children, applied(w.observed))
}

func TestAChangeOfMindAtAnyStep(t *testing.T) {
	for _, steps := range []int{1, 2, 3, 6, 8, 11} {
		w := newWorld(t).acrossZones().ready()
		w.deployment(gpuKey).Spec.Replicas = new(int32(3))
		machines := w.ready().machines()
		for _, hibernated := range []bool{true, false, true, false} {
			w.spec.Hibernated = &hibernated
			for range steps {
				w.render().safeToStop()
				w.capi.step(w.observed)
			}
		}
		equal(t, "the machines", machines, w.ready().machines())
	}
}

func TestAReplacementEndsBeforeTheSleep(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Version = newer
	w.render().spec.Hibernated = new(true)
	equal(t, "the control plane", []string{newer}, w.asleep().capi.versions(controlPlaneKey))
}

func TestANewClusterIsBuiltBeforeItSleeps(t *testing.T) {
	w := newWorld(t)
	w.spec.Hibernated = new(true)
	equal(t, "the control plane", 3, len(w.asleep().capi[controlPlaneKey]))
}

func TestEditsAndRolloutsWaitForTheWaking(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Hibernated = new(true)
	w.asleep().wantPending()
	controlPlane := slices.Clone(w.capi[controlPlaneKey])
	w.spec.Version = newer
	w.offer.Sizes[0].RootDiskSizeInGB = 99
	w.startRollout().Due = true
	w.asleep().wantPending("Spec Waking", "Rollout Waking")
	equal(t, "the control plane", controlPlane, w.capi[controlPlaneKey])
	w.spec.Hibernated = nil
	w.ready().wantPending()
	equal(t, "the version", newer, w.xr.Status.Version)
}

func TestAControlPlaneThatDoesNotComeBackIsRepaired(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Hibernated = new(true)
	w.asleep().spec.Hibernated = nil
	equal(t, "the next rendering", w.Now.Add(15*time.Minute), w.render().result.Again)
	equal(t, "whether the health check is paused", true, w.render().healthCheckIsPaused())
	w.Now = w.result.Again
	equal(
		t,
		"whether it is paused, and the power",
		[]any{false, cloudv1.PowerRunning},
		[]any{w.render().healthCheckIsPaused(), w.infrastructure().Spec.ControlPlanePower},
	)
}

func TestTheReportOfAnEarlierWakingEndsNoLaterOne(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Hibernated = new(true)
	w.asleep().spec.Hibernated = nil
	w.ready().spec.Hibernated = new(true)
	for w.render().infrastructure().Spec.ControlPlanePower == "" {
		w.capi.step(w.observed)
	}
	w.spec.Hibernated = nil
	equal(t, "the power", cloudv1.PowerRunning, w.render().render().render().infrastructure().Spec.ControlPlanePower)
}

func TestACheckSeesWhatASleepingClusterWillGet(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Hibernated = new(true)
	w.asleep().spec.Version, w.AsIfAwake = newer, true
	equal(
		t,
		"the version and the workers",
		[]any{newer, int32(2)},
		[]any{w.render().controlPlane().Spec.Version, *w.deployment(generalKey).Spec.Replicas},
	)
}

func TestASchedule(t *testing.T) {
	w := newWorld(t)
	w.spec.HibernationSchedule = &platformv1.HibernationSchedule{
		Sleep:    "0 20 * * MON-FRI",
		Wake:     "30 6 * * MON-FRI",
		TimeZone: "America/New_York",
	}
	equal(t, "when it sleeps", at("2027-03-02 01:00"), w.ready().xr.Status.SleepsAt.Time)
	equal(t, "when it wakes", at("2027-03-02 11:30"), w.pass("2027-03-02 01:00").asleep().xr.Status.WakesAt.Time)
	w.pass("2027-03-02 11:30").ready()
	equal(t, "when it wakes after the weekend", at("2027-03-08 11:30"), w.pass("2027-03-06 12:00").asleep().xr.Status.WakesAt.Time)

	w.spec.Maintenance.Window = saturdays()
	w.asleep().wantWarnings("WindowAsleep")
	w.spec.HibernationSchedule.Wake = "half past six"
	w.settle().wantRefusal(platformv1.ReasonSpecInvalid, "hibernationSchedule.wake")
	equal(t, "the power", cloudv1.PowerStopped, w.infrastructure().Spec.ControlPlanePower)
	w.spec.HibernationSchedule.Wake, w.spec.Hibernated = "30 6 * * *", new(false)
	w.ready().wantWarnings("ScheduleOverridden")
}

func TestAClusterWakesWithoutItsProfile(t *testing.T) {
	w := newWorld(t).ready()
	machines := w.machines()
	w.spec.Hibernated = new(true)
	w.asleep().Profile, w.spec.Hibernated = nil, nil
	equal(t, "the machines", machines, w.settle().machines())
}
