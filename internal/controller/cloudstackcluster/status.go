package cloudstackcluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// powerPoll is how often the cache is looked at while VMs stop or start.
const powerPoll = time.Second

// reportPower gives a cluster its ControlPlaneStopped condition, and returns when to look again.
func (s *scope) reportPower(ctx context.Context) (retry time.Duration, err error) {
	power := s.xr.Spec.ControlPlanePower
	if power == "" {
		return 0, nil
	}
	var total, switched int
	for _, machine := range s.machines {
		if !machine.Spec.Binding.VM.ControlPlane {
			continue
		}
		vm := &cloudv1.VirtualMachine{}
		if _, err := kubeapi.Get(ctx, s.Kube, machine.Namespace, machine.Name, vm); err != nil {
			return 0, err
		}
		total++
		if hasSwitched(vm, power) {
			switched++
		}
	}
	condition := xpv2.Condition{Type: infrav1.TypeControlPlaneStopped, ObservedGeneration: s.xr.Generation}
	switch {
	case switched < total || total == 0:
		retry = powerPoll
		condition.Status, condition.Reason = corev1.ConditionUnknown, infrav1.ReasonProvisioning
		condition.Message = fmt.Sprintf("%d of %d VMs are %s", switched, total, power)
	case power == cloudv1.PowerStopped:
		condition.Status, condition.Reason = corev1.ConditionTrue, infrav1.ReasonStopped
	default:
		condition.Status, condition.Reason = corev1.ConditionFalse, infrav1.ReasonReady
	}
	return retry, composite.Report(ctx, s.Kube, s.xr, condition)
}

// hasSwitched wants a look at the VM since it was given this power state. A VM that is being stopped shows as Running
// until that job has ended.
func hasSwitched(vm *cloudv1.VirtualMachine, power cloudv1.PowerState) bool {
	return vm.Spec.ForProvider.PowerState == power && vm.Status.AtProvider.State == string(power) &&
		vm.GetCondition(xpv2.TypeReady).ObservedGeneration == vm.Generation
}

// reportMachines repeats the fault of one machine. Users keep the cluster in Git, and its machines
// are generated.
func (s *scope) reportMachines(ctx context.Context) error {
	machines, err := s.Lister.MachinesOf(ctx, s.xr.Namespace, s.cluster.Name)
	if err != nil {
		return err
	}
	slices.SortFunc(machines, kubeapi.CompareNames)
	first, last := s.xr.Spec.SSH.Ports()
	portsExhausted := composite.SSHPortsOf(machines).Len() > int(last-first)

	condition := xpv2.Condition{Type: infrav1.TypeMachinesHealthy, Status: corev1.ConditionTrue, Reason: infrav1.ReasonReady}
	for _, machine := range machines {
		fault := composite.FaultOf(machine)
		if fault == nil && portsExhausted && composite.LacksSSHPort(machine, s.xr) {
			fault = problem.New(infrav1.ReasonSSHPortsExhausted, "ports %d to %d are all taken; raise ssh.lastPort", first, last)
		}
		if fault != nil {
			condition.Status, condition.Reason = corev1.ConditionFalse, fault.Reason
			condition.Message = fmt.Sprintf("%s: %s", compose.Describe(machine), fault.Message)
			break
		}
	}
	return composite.Report(ctx, s.Kube, s.xr, condition)
}
