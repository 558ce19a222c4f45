package progress

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
)

// wakingTimeout ends the pause of the health check, which can then replace a machine that has not come back.
const wakingTimeout = 15 * time.Minute

// hibernation takes a cluster from one HibernationStage to the next.
type hibernation step

// wanted also says when the schedule next changes its mind.
func (h hibernation) wanted(b *blueprint.Blueprint) bool {
	spec, schedule, now := h.XR.Spec, h.Time.Hibernation, h.Time.Now
	switch {
	case spec.Hibernated != nil && spec.HibernationSchedule != nil:
		h.out.warn(platformv1.ReasonScheduleOverridden, "spec", "hibernationSchedule has no effect while hibernated is %t; remove that field",
			*spec.Hibernated)
		return *spec.Hibernated
	case spec.HibernationSchedule == nil:
		return spec.SleepsForGood()
	case schedule == nil:
		return b != nil && (b.Hibernation == blueprint.Draining || b.Hibernation == blueprint.Asleep)
	}
	if h.Time.Calendar.NextStart(now).IsZero() {
		h.out.warn(platformv1.ReasonWindowAsleep, "spec",
			"the cluster sleeps whenever its maintenance window is open, so no rollout or patch can come")
	}
	if schedule.Asleep(now) {
		h.out.Maintenance.WakesAt = moment(schedule.NextWake(now))
		h.Time.AgainAt(schedule.NextWake(now))
		return true
	}
	h.out.Maintenance.SleepsAt = moment(schedule.NextSleep(now))
	h.Time.AgainAt(schedule.NextSleep(now))
	return false
}

// advance takes at most one step. A new cluster is first built in full.
func (h hibernation) advance(b *blueprint.Blueprint, wanted bool) {
	if b.Power == cloudv1.PowerRunning && h.Seen.ControlPlaneStopped(b) == corev1.ConditionFalse {
		// From here on a VM that stops is a fault again, and the health check's to deal with.
		b.Power = ""
	}
	for i, p := range b.Workers {
		if b.Hibernation == "" && (p.Autoscaling == nil || h.Seen.Machines(p).Asked == p.WithinBounds(p.Resume)) {
			b.Workers[i].Resume = 0
		}
	}
	switch stage := b.Hibernation; {
	case pause.Is(h.Seen.Cluster):
	case wanted && stage == "" && h.XR.Status.Provisioned:
		h.begin(b)
	case wanted && stage == blueprint.Draining && h.Seen.WorkersGone(b) && h.Seen.ControlPlaneSettled(b):
		// Stopped in the middle of a replacement, the control plane might not find its quorum again.
		b.Hibernation = blueprint.Asleep
		b.Power = cloudv1.PowerStopped
	case !wanted && stage == blueprint.Draining:
		b.Hibernation = ""
	case !wanted && stage == blueprint.Asleep:
		b.Wake(h.Time.Now)
		h.Time.AgainAt(b.WakingSince.Add(wakingTimeout))
	case stage == blueprint.Waking && (h.controlPlaneIsBack(b) || h.Time.Reached(b.WakingSince.Add(wakingTimeout))):
		// A waking is never cut short, since Cluster API may have begun to replace a machine.
		b.Hibernation, b.WakingSince = "", metav1.Time{}
		if wanted {
			b.Hibernation = blueprint.Draining
		}
	}
}

// begin waits for room in the quota, since the workers are destroyed now, and made anew when the cluster wakes.
func (h hibernation) begin(b *blueprint.Blueprint) {
	switch refused := quota(h).roomToWake(b); {
	case refused == awaitsQuota:
		h.out.CheckingQuota = true
	case refused != nil && h.XR.Spec.SleepsForGood():
		h.out.Refusal = refused.At("spec.hibernated")
	case refused != nil: // A schedule is no edit that could be refused.
		h.out.Warnings = append(h.out.Warnings, refused)
	default:
		for i, p := range b.Workers {
			if p.Autoscaling != nil {
				b.Workers[i].Resume = h.Seen.Awake(p)
			}
		}
		b.Hibernation = blueprint.Draining
	}
}

// controlPlaneIsBack wants Cluster API to be connected, since its counts may be those from before the hibernation.
func (h hibernation) controlPlaneIsBack(b *blueprint.Blueprint) bool {
	connected := apimeta.IsStatusConditionTrue(h.Seen.Cluster.Status.Conditions, clusterv1.ClusterRemoteConnectionProbeCondition)
	return b.Power == "" && connected && h.Seen.Unavailable() == nil && h.Seen.Machines(b.ControlPlane).Ready >= b.ControlPlane.Replicas
}
