package adapter

import (
	"context"
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// powerPoll is how often the cache is looked at while VMs stop or start.
const powerPoll = time.Second

func isControlPlane(xr *infrav1.CloudStackMachine) bool {
	return xr.Spec.Binding != nil && xr.Spec.Binding.VM.ControlPlane
}

// followPower passes the cluster's controlPlanePower on to a bound machine, once its VM has run.
func followPower(xr *infrav1.CloudStackMachine, infrastructure *infrav1.CloudStackCluster) {
	if isControlPlane(xr) && xr.Spec.ProviderID != "" {
		xr.Spec.Binding.Power = infrastructure.Spec.ControlPlanePower
	}
}

// reportPower gives a cluster its ControlPlaneStopped condition, and returns when to look again.
func (r *clusterReconciler) reportPower(ctx context.Context, xr *infrav1.CloudStackCluster, machines []*infrav1.CloudStackMachine) (retry time.Duration, err error) {
	power, total, switched := xr.Spec.ControlPlanePower, 0, 0
	if power == "" {
		return 0, nil
	}
	for _, machine := range machines {
		if !isControlPlane(machine) {
			continue
		}
		vm := &cloudv1.VirtualMachine{}
		if _, err := get(ctx, r.kube, machine.Namespace, machine.Name, vm); err != nil {
			return 0, err
		}
		if total++; hasSwitched(vm, power) {
			switched++
		}
	}
	condition := xpv2.Condition{Type: infrav1.TypeControlPlaneStopped, ObservedGeneration: xr.Generation}
	switch {
	case switched < total || total == 0:
		condition.Status, condition.Reason, retry = corev1.ConditionUnknown, infrav1.ReasonProvisioning, powerPoll
		condition.Message = fmt.Sprintf("%d of %d VMs are %s", switched, total, power)
	case power == cloudv1.PowerStopped:
		condition.Status, condition.Reason = corev1.ConditionTrue, infrav1.ReasonStopped
	default:
		condition.Status, condition.Reason = corev1.ConditionFalse, infrav1.ReasonReady
	}
	return retry, report(ctx, r.kube, xr, condition)
}

// hasSwitched wants a look at the VM since it was given this power state. A VM that is being stopped shows as Running
// until that job has ended.
func hasSwitched(vm *cloudv1.VirtualMachine, power cloudv1.PowerState) bool {
	return vm.Spec.ForProvider.PowerState == power && vm.Status.AtProvider.State == string(power) &&
		vm.GetCondition(xpv2.TypeReady).ObservedGeneration == vm.Generation
}
