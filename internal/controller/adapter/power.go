package adapter

import (
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func isControlPlane(xr *infrav1.CloudStackMachine) bool {
	return xr.Spec.Binding != nil && xr.Spec.Binding.VM.ControlPlane
}

func hasPower(xr *infrav1.CloudStackMachine) bool {
	return xr.Spec.Binding != nil && xr.Spec.Binding.Power != ""
}

// followPower passes the cluster's controlPlanePower on to a bound machine, once its VM has run.
func followPower(xr *infrav1.CloudStackMachine, infrastructure *infrav1.CloudStackCluster) {
	if isControlPlane(xr) && xr.Spec.ProviderID != "" {
		xr.Spec.Binding.Power = infrastructure.Spec.ControlPlanePower
	}
}

// powerOf returns a cluster's ControlPlaneStopped condition.
func powerOf(machines []*infrav1.CloudStackMachine) xpv2.Condition {
	total, states := 0, map[cloudv1.PowerState]int{}
	for _, machine := range machines {
		if isControlPlane(machine) {
			total++
			states[cloudv1.PowerState(machine.Status.InstanceState)]++
		}
	}
	condition := xpv2.Condition{Type: infrav1.TypeControlPlaneStopped}
	switch total {
	case states[cloudv1.PowerRunning]:
		condition.Status, condition.Reason = corev1.ConditionFalse, infrav1.ReasonReady
	case states[cloudv1.PowerStopped]:
		condition.Status, condition.Reason = corev1.ConditionTrue, infrav1.ReasonStopped
	default:
		condition.Status, condition.Reason = corev1.ConditionUnknown, infrav1.ReasonProvisioning
		condition.Message = fmt.Sprintf("%d of %d VMs are running", states[cloudv1.PowerRunning], total)
	}
	return condition
}
