// Package virtualmachine manages VMs.
package virtualmachine

import (
	"cmp"
	"context"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
)

// Kind is the VirtualMachine kind.
var Kind = lifecycle.Kind[*v1alpha1.VirtualMachine, cloudstack.VM]{
	External: func(env *lifecycle.Env, mg *v1alpha1.VirtualMachine) lifecycle.External[cloudstack.VM] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	Links:        links,
	Pinned:       func(mg *v1alpha1.VirtualMachine) bool { return mg.Status.HasRun },
	Tags:         cloudstack.ResourceVM,
	ListsJobs:    true,
	Numerous:     true,
	CreateFailed: v1alpha1.ReasonDeployFailed,
}

type external struct {
	lifecycle.Subject[*v1alpha1.VirtualMachine, v1alpha1.VirtualMachineParameters]

	// These are found by the first steps of Plan, for the later ones.
	offering cloudstack.ServiceOffering
	template cloudstack.Template
}

type candidate = lifecycle.Candidate[cloudstack.VM]

// links matter only to a deploy, so a VM that has run has none.
func links(mg *v1alpha1.VirtualMachine) []reference.Link {
	if mg.Status.HasRun {
		return nil
	}
	p := &mg.Spec.ForProvider
	all := []reference.Link{reference.AffinityGroups(p)}
	for i := range p.Networks {
		all = append(all, reference.To(&p.Networks[i]))
	}
	return all
}

func (e *external) name() string { return cmp.Or(e.Spec.Name, e.Object.Name) }

func (e *external) displayName() string { return cmp.Or(e.Spec.DisplayName, e.name()) }

// deployed reports whether the VM was deployed for this object, and not imported.
func (e *external) deployed(vm cloudstack.VM) bool {
	return vm.Details[marker.DetailKey] == e.Marker.String()
}

func isRunning(vm cloudstack.VM) bool {
	return vm.State == cloudstack.VMRunning || vm.State == cloudstack.VMMigrating
}

// Find trusts the marker in a VM's details only along with its name or ID: a
// template made from a VM hands the details on to every VM deployed from it.
func (e *external) Find(ctx context.Context) ([]candidate, error) {
	// This runs over the whole fleet for each VM, so it parses nothing.
	name, otherPrefix, ownerTag := e.name(), e.otherNamePrefix(), e.Marker.TagKey(marker.Owner, "")
	vms, err := e.Cloud.VMs.Find(ctx, e.Fresh, func(vm cloudstack.VM) bool {
		named := strings.EqualFold(vm.Name, name) || strings.HasPrefix(vm.Name, otherPrefix)
		return vm.ID == e.Hint || vm.Tags[ownerTag] != "" || (named && e.deployed(vm))
	})
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	for _, vm := range vms {
		gone, err := e.isGone(ctx, vm)
		if err != nil {
			return nil, err
		}
		if !gone {
			candidates = append(candidates, candidate{
				Resource: vm, ID: vm.ID, Marks: lifecycle.VMMarks(vm), Busy: vm.PendingJobID != "", Running: isRunning(vm),
				Failed: vm.State == cloudstack.VMError,
			})
		}
	}
	if len(candidates) == 0 {
		return e.findRemains(ctx)
	}
	return candidates, nil
}

func (e *external) Observe(ctx context.Context, vm cloudstack.VM) (lifecycle.Health, error) {
	status := &e.Object.Status
	status.AtProvider = v1alpha1.VirtualMachineObservation{
		Observation: status.AtProvider.Observation,
		Name:        vm.Name, DisplayName: vm.DisplayName, ZoneID: vm.ZoneID, OfferingID: vm.ServiceOfferingID, TemplateID: vm.TemplateID,
		CPUs: int32(vm.CPUs), MemoryMiB: int32(vm.MemoryMiB),
	}
	status.AtProvider.State = vm.State
	for _, nic := range vm.NICs {
		shown := v1alpha1.NIC{NetworkID: nic.NetworkID, Address: nic.IPAddress, MAC: nic.MACAddress}
		status.AtProvider.NICs = append(status.AtProvider.NICs, shown)
	}

	if _, reserved := e.reservedNIC(vm); reserved && isRunning(vm) && !status.HasRun && e.deployed(vm) && e.MayCreate {
		status.GotReservedAddress = true
		return lifecycle.Health{Discard: true, Problem: e.cannotVet()}, nil
	}
	status.HasRun = status.HasRun || isRunning(vm)
	if health, decided := e.powerHealth(ctx, vm); decided {
		return health, nil
	}
	if isRunning(vm) {
		return e.nameHealth(ctx, vm), nil
	}
	if d := status.Destroying; d != nil && d.VirtualMachineID == vm.ID && !status.HasRun {
		return failedDeploy("the deploy of VM %s failed", e.name()), nil
	}
	if !status.HasRun && e.deployed(vm) {
		return e.deployHealth(ctx, vm)
	}
	return lifecycle.Health{Problem: notRunning(vm)}, nil
}

// nameHealth lets a machine keep a display name that it cannot safely lose, since its spec cannot be edited to match.
func (e *external) nameHealth(ctx context.Context, vm cloudstack.VM) lifecycle.Health {
	drifted := vm.DisplayName != e.displayName() && (e.Spec.DisplayName != "" || e.deployed(vm))
	if drifted && e.ForCluster(e.Object) && lifecycle.PolicyOf(e.Object).ShouldUpdate() {
		drifted = e.checkUpdateKeepsUserData(ctx, vm) == nil
	}
	return lifecycle.Health{Drifted: drifted}
}

func notRunning(vm cloudstack.VM) error {
	return lifecycle.Blocked(v1alpha1.ReasonVMNotRunning, "VM %s is %s", vm.Name, vm.State)
}

func (e *external) Preflight(context.Context) error {
	return lifecycle.Blocked(v1alpha1.ReasonVMNotFound, "VM %s no longer exists in CloudStack, and is not rebuilt", e.name())
}

func (e *external) Update(ctx context.Context, vm cloudstack.VM) (cloudstack.Started, error) {
	switch nic, reserved := e.reservedNIC(vm); {
	case vm.State == cloudstack.VMStopped && reserved && !e.followsPower(vm):
		return e.Cloud.ReplaceNICAddress(ctx, vm.ID, nic.ID)
	case vm.State == cloudstack.VMStopped:
		if err := e.prepareFirstStart(ctx, vm); err != nil {
			return cloudstack.Started{}, err
		}
		return e.Cloud.StartVM(ctx, vm.ID)
	case e.Spec.PowerState == v1alpha1.PowerStopped:
		return e.Cloud.StopVM(ctx, vm.ID)
	}
	if err := e.checkUpdateKeepsUserData(ctx, vm); err != nil {
		return cloudstack.Started{}, err
	}
	return e.Cloud.UpdateVM(ctx, vm.ID, cloudstack.VMUpdate{DisplayName: e.displayName()})
}

// followsPower is false while the VM's own deploy may still be at work. A restored object has never seen its VM run.
func (e *external) followsPower(vm cloudstack.VM) bool {
	return e.Spec.PowerState != "" && (e.Object.Status.HasRun || !e.MayCreate || !e.deployed(vm))
}

// powerHealth compares a VM with its powerState, if that has anything to say.
func (e *external) powerHealth(ctx context.Context, vm cloudstack.VM) (health lifecycle.Health, decided bool) {
	switch stop := e.Spec.PowerState == v1alpha1.PowerStopped; {
	case !e.followsPower(vm):
		return health, false
	case vm.State == cloudstack.VMStarting, vm.State == cloudstack.VMStopping:
		return lifecycle.Health{Waiting: true}, true
	case vm.State == cloudstack.VMStopped && stop:
		return health, true
	case vm.State == cloudstack.VMStopped:
		return lifecycle.Health{Unfinished: true, Problem: notRunning(vm)}, true
	case isRunning(vm) && stop:
		// A cluster that is deleted while it hibernates is started once more, so that it can list what it has made.
		return lifecycle.Health{Drifted: !e.Needed(ctx)}, true
	}
	return health, false
}
