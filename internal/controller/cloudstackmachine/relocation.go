package cloudstackmachine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// refusalMemory is how long a failure domain that had no room for a machine is avoided.
const refusalMemory = 10 * time.Minute

// vmStarting is the state of a VM that has found a host, while the failure of its last try is still in view.
const vmStarting = "Starting"

func lacksRoom(fault *problem.Problem) bool {
	return fault != nil && (fault.Reason == cloudv1.ReasonInsufficientCapacity || fault.Reason == cloudv1.ReasonQuotaExceeded)
}

func recent(refusals []infrav1.Refusal, now time.Time) sets.Set[string] {
	domains := sets.New[string]()
	for _, refusal := range refusals {
		if now.Sub(refusal.Time.Time) < refusalMemory {
			domains.Insert(refusal.FailureDomain)
		}
	}
	return domains
}

// fullDomains are those that machines have lately left, or are waiting in.
func fullDomains(machines []*infrav1.CloudStackMachine, now time.Time) sets.Set[string] {
	full := sets.New[string]()
	for _, machine := range machines {
		binding := machine.Spec.Binding
		full.Insert(recent(binding.Refusals, now).UnsortedList()...)
		// Just after a move, the fault is still that of the former domain.
		if len(binding.Refusals) == 0 && lacksRoom(composite.FaultOf(machine)) {
			full.Insert(binding.VM.FailureDomain)
		}
	}
	return full
}

// waitsForRoom reports whether a worker that has never run could do better in another failure domain.
func waitsForRoom(xr *infrav1.CloudStackMachine, vm *cloudv1.VirtualMachine) bool {
	return vm != nil && xr.Spec.PinnedVM() == "" && !xr.Spec.Binding.VM.ControlPlane && !vm.Status.HasRun && !meta.WasDeleted(vm) &&
		!compose.Misplaced(xr, vm) && lacksRoom(compose.Blocked(vm))
}

// relocate binds such a worker to a domain that it has not tried lately. One that names its domain has no other.
func relocate(xr *infrav1.CloudStackMachine, vm *cloudv1.VirtualMachine, owners machineOwners, others siblings, now time.Time) {
	binding := xr.Spec.Binding
	var eligible func(infrav1.Placement) bool
	switch {
	case vm == nil || owners.machine == nil || meta.WasDeleted(owners.machine):
		return
	case compose.Misplaced(xr, vm) && vm.Status.HasRun && !meta.WasDeleted(vm):
		// A last try has worked while the machine was leaving.
		eligible = func(p infrav1.Placement) bool {
			return p.NetworkID == vm.Spec.ForProvider.Networks[0].NetworkID && p.ProviderConfig == vm.GetProviderConfigReference().Name
		}
	case waitsForRoom(xr, vm) && vm.Status.AtProvider.State != vmStarting:
		tried, overQuota := recent(binding.Refusals, now), compose.Blocked(vm).Reason == cloudv1.ReasonQuotaExceeded
		eligible = func(p infrav1.Placement) bool {
			// A quota is an account's or a project's, in all zones.
			elsewhere := p.ProviderConfig != binding.VM.ProviderConfig || !overQuota && p.NetworkID != binding.VM.NetworkID
			return elsewhere && !tried.Has(p.FailureDomain)
		}
	default:
		return
	}
	next, unplaced := bindVM(xr, owners, others, eligible)
	if unplaced != nil {
		return
	}
	left := binding.VM.FailureDomain
	binding.Refusals = slices.DeleteFunc(binding.Refusals, func(r infrav1.Refusal) bool {
		return r.FailureDomain == left || r.FailureDomain == next.FailureDomain || now.Sub(r.Time.Time) >= refusalMemory
	})
	binding.Refusals = append(binding.Refusals, infrav1.Refusal{FailureDomain: left, Time: metav1.NewTime(now)})
	binding.VM, binding.Attachments.CKSCluster = next, ""
}

// deleteMisplaced removes the VirtualMachine of a domain that the saved binding has left, unless it has run by now.
func (r *Reconciler) deleteMisplaced(ctx context.Context, xr *infrav1.CloudStackMachine, vm *cloudv1.VirtualMachine) error {
	if vm == nil || !compose.Misplaced(xr, vm) || vm.Status.HasRun || meta.WasDeleted(vm) {
		return nil
	}
	if err := r.Kube.Delete(ctx, vm, client.Preconditions{UID: &vm.UID, ResourceVersion: &vm.ResourceVersion}); err != nil {
		return fmt.Errorf("cannot delete %s, which has no room in its failure domain: %w", compose.Describe(vm), err)
	}
	return nil
}
