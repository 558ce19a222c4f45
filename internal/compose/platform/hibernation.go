package platform

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// sleepStage is how far a cluster is from being awake. In every stage its pools are empty, and edits wait.
type sleepStage string

const (
	// draining lasts until the workers are gone.
	draining sleepStage = "draining"
	// asleep has the control plane's VMs stopped, and their health check paused.
	asleep sleepStage = "asleep"
	// waking lasts until the control plane serves again.
	waking sleepStage = "waking"

	// wakingPatience ends the pause of the health check, which can then replace a machine that has not come back.
	wakingPatience = 15 * time.Minute
	// sleepDrainSeconds is short, since the last Nodes' Pods have nowhere to go, and their disruption budgets never give way.
	sleepDrainSeconds = 5 * 60
)

// wantsSleep also says when the schedule next changes its mind.
func (r *renderer) wantsSleep() bool {
	spec, schedule := r.xr.Spec, r.calendar.Sleep
	switch {
	case spec.Hibernated != nil && spec.HibernationSchedule != nil:
		r.warn(platformv1.ReasonScheduleOverridden, "hibernationSchedule has no effect while hibernated is %t; remove that field", *spec.Hibernated)
		return *spec.Hibernated
	case spec.Hibernated != nil:
		return *spec.Hibernated
	case spec.HibernationSchedule == nil:
		return false
	case schedule == nil:
		return r.blueprint != nil && (r.Sleep == draining || r.Sleep == asleep)
	}
	if r.calendar.Chance(r.Now).IsZero() {
		r.warn(platformv1.ReasonWindowAsleep, "the cluster sleeps whenever its maintenance window is open, so no rollout or patch can come")
	}
	if schedule.Asleep(r.Now) {
		r.outlook.WakesAt = moment(schedule.NextWake(r.Now))
		r.AgainAt(schedule.NextWake(r.Now))
		return true
	}
	r.outlook.SleepsAt = moment(schedule.NextSleep(r.Now))
	r.AgainAt(schedule.NextSleep(r.Now))
	return false
}

// followSleep takes at most one step towards sleeping or waking. A new cluster is first built in full.
func (r *renderer) followSleep(wanted bool) {
	if r.Power == cloudv1.PowerRunning && r.controlPlaneStopped() == corev1.ConditionFalse {
		// From here on a VM that stops is a fault again, and the health check's to deal with.
		r.Power = ""
	}
	r.Workers = slices.Clone(r.Workers)
	for i, p := range r.Workers {
		if r.Sleep == "" && (p.Autoscaling == nil || count(r.deployment(p).Spec.Replicas) == p.withinBounds(p.Resume)) {
			r.Workers[i].Resume = 0
		}
	}
	switch {
	case r.paused():
	case wanted && r.Sleep == "" && r.xr.Status.Provisioned:
		if !r.roomToWake() {
			return
		}
		for i, p := range r.Workers {
			if p.Autoscaling != nil {
				r.Workers[i].Resume = r.desired(p)
			}
		}
		r.Sleep = draining
	case wanted && r.Sleep == draining && r.awaitedForSleep() == "":
		r.Sleep, r.Power = asleep, cloudv1.PowerStopped
	case !wanted && r.Sleep == draining:
		r.Sleep = ""
	case !wanted && r.Sleep == asleep:
		r.wake(r.Now)
		r.AgainAt(r.WakingSince.Add(wakingPatience))
	case r.Sleep == waking && (r.controlPlaneIsBack() || r.Reached(r.WakingSince.Add(wakingPatience))):
		// A waking is never cut short, since Cluster API may have begun to replace a machine.
		if r.Sleep, r.WakingSince = "", (metav1.Time{}); wanted {
			r.Sleep = draining
		}
	}
}

func (b *blueprint) wake(now time.Time) {
	b.Sleep, b.Power, b.WakingSince = waking, cloudv1.PowerRunning, *moment(now)
}

// Woken returns a Cluster's blueprint as it is at the start of a waking. From there a cluster finds the state that its
// spec asks for, whether its VMs run or not.
func Woken(cluster *clusterv1.Cluster, now time.Time) (string, error) {
	b, err := storedBlueprint(cluster)
	if b == nil {
		return "", err
	}
	b.wake(now)
	return b.stored(), nil
}

// controlPlaneStopped is Unknown until the CloudStackCluster has the blueprint's power state. False may be left
// from the last waking, so it must be about this very generation.
func (r *renderer) controlPlaneStopped() corev1.ConditionStatus {
	infrastructure := r.infrastructure()
	stopped := infrastructure.GetCondition(infrav1.TypeControlPlaneStopped)
	if infrastructure.Spec.ControlPlanePower != r.Power || stopped.Status == corev1.ConditionFalse && stopped.ObservedGeneration != infrastructure.Generation {
		return corev1.ConditionUnknown
	}
	return stopped.Status
}

// controlPlaneIsBack wants Cluster API to be connected, since its counts may be those from before the sleep.
func (r *renderer) controlPlaneIsBack() bool {
	conditions := observedAs[clusterv1.Cluster](r, keyCluster).Status.Conditions
	return r.Power == "" && apimeta.IsStatusConditionTrue(conditions, clusterv1.ClusterRemoteConnectionProbeCondition) && r.unavailable() == nil &&
		count(r.controlPlane().Status.ReadyReplicas) >= r.ControlPlane.Replicas
}

// awaitedForSleep says why the control plane cannot be stopped yet, or returns "". Stopped in the middle of a
// replacement, it might not find its quorum again.
func (r *renderer) awaitedForSleep() string {
	var workers int32
	emptied := true
	for _, p := range r.Workers {
		deployment := r.deployment(p)
		workers += count(deployment.Status.Replicas)
		emptied = emptied && count(deployment.Spec.Replicas) == 0 && deployment.Status.ObservedGeneration == deployment.Generation
	}
	switch status := r.controlPlane().Status; {
	case workers > 0 || !emptied:
		return "going to sleep: removing the workers"
	case !r.controlPlaneRolledOut() || count(status.Replicas) != r.ControlPlane.Replicas || count(status.ReadyReplicas) != r.ControlPlane.Replicas:
		return fmt.Sprintf("going to sleep: waiting for the control plane, which has %d of %d machines ready", count(status.ReadyReplicas), r.ControlPlane.Replicas)
	}
	return ""
}

// describeSleep is for a cluster that is not awake.
func (r *renderer) describeSleep() (message string, hibernated bool) {
	const stopping = "going to sleep: stopping the control plane's VMs"
	switch {
	case r.Sleep == draining:
		return cmp.Or(r.awaitedForSleep(), stopping), false
	case r.Sleep == asleep && r.controlPlaneStopped() == corev1.ConditionTrue:
		return "the cluster sleeps", true
	case r.Sleep == asleep:
		return stopping, false
	case r.Power != "":
		return "waking: starting the control plane's VMs", false
	}
	return "waking: waiting for the control plane", false
}

// emptyForSleep takes a pool away from the autoscaler, which knows it by its annotations.
func emptyForSleep(deployment *clusterv1.MachineDeployment, p pool) {
	deployment.Spec.Replicas = new(int32(0))
	deployment.Spec.Template.Spec.Deletion = deletionOf(cmp.Or(p.Rollout.DrainTimeoutSeconds, sleepDrainSeconds))
}
