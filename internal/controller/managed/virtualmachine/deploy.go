package virtualmachine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// reasonNameTaken is that of the event about a VM that has another host name than its spec gives.
const reasonNameTaken = "NameTaken"

// otherNames is how many names a VM may try besides its own.
const otherNames = 9

// otherNamePrefix starts the host names that a VM may have besides its own, and leaves room for eight more characters.
// It is a stored format.
func (e *external) otherNamePrefix() string {
	return strings.ToLower(fmt.Sprintf("%.49s-%.4s-", e.name(), e.Marker.Object))
}

func (e *external) isFixed(address string) bool {
	return address != "" && slices.ContainsFunc(e.Spec.Networks, func(n v1alpha1.VirtualMachineNetwork) bool { return n.IP == address })
}

// planDeploy takes more care with keys that may not expunge. A deploy that fails leaves a VM in Error, which cannot
// be changed, and keeps its name and addresses for a day or two. A start that fails leaves a VM that can be started again.
func (e *external) planDeploy(ctx context.Context, spec cloudstack.VMSpec) (lifecycle.Change, error) {
	whyNotExpunge, err := e.Cloud.WhyNotExpunge(ctx)
	if err != nil {
		return nil, err
	}
	if whyNotExpunge == "" || e.Previewing {
		return lifecycle.Call(e.deploy, spec), nil
	}
	for _, nic := range spec.Networks {
		if e.isFixed(nic.IPAddress) {
			if err := e.checkAddressFree(ctx, nic); err != nil {
				return nil, err
			}
			e.startLater(&spec)
		}
	}
	return lifecycle.Call(e.deployUnderAFreeName, spec), nil
}

func (e *external) checkAddressFree(ctx context.Context, wanted cloudstack.VMNetwork) error {
	vms, err := e.Cloud.VMs.Find(ctx, e.Fresh, func(vm cloudstack.VM) bool {
		return slices.ContainsFunc(vm.NICs, func(nic cloudstack.NIC) bool {
			return nic.NetworkID == wanted.NetworkID && nic.IPAddress == wanted.IPAddress
		})
	})
	if len(vms) > 0 {
		return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable, "address %s is taken by VM %s", wanted.IPAddress, vms[0].Name)
	}
	return err
}

func (e *external) startLater(spec *cloudstack.VMSpec) {
	if lifecycle.PolicyOf(e.Object).ShouldUpdate() {
		spec.Stopped, spec.Details[detailStopped] = true, "true"
	}
}

func (e *external) deploy(ctx context.Context, spec cloudstack.VMSpec) (cloudstack.Started, error) {
	started, err := e.Cloud.DeployVM(ctx, spec)
	return started, e.explainAddress(ctx, spec, explainUserData(err, spec.UserData))
}

// deployUnderAFreeName passes over the names that destroyed VMs still have. Those show only in a refused deploy.
func (e *external) deployUnderAFreeName(ctx context.Context, spec cloudstack.VMSpec) (cloudstack.Started, error) {
	for n := 1; ; n++ {
		started, deployErr := e.deploy(ctx, spec)
		if deployErr == nil && n > 1 {
			e.Warn(reasonNameTaken,
				fmt.Sprintf("the VM is named %s, because a destroyed VM, or another account's, has the name %s", spec.Name, e.name()))
		}
		if !cloudstack.IsHostNameTaken(deployErr) || n > otherNames {
			return started, deployErr
		}
		living, err := e.Cloud.VMs.Find(ctx, cloudstack.Fresh(), func(vm cloudstack.VM) bool {
			onOne := slices.ContainsFunc(spec.Networks, func(nic cloudstack.VMNetwork) bool { return vm.IsOn(nic.NetworkID) })
			return onOne && lifecycle.IsLive(vm) && strings.EqualFold(vm.Name, spec.Name)
		})
		if err != nil || len(living) > 0 {
			return started, deployErr
		}
		spec.Name = fmt.Sprint(e.otherNamePrefix(), n)
		e.startLater(&spec)
		if err := e.planUserData(ctx, &spec); err != nil {
			return started, err
		}
	}
}

// deployHealth judges a VM that was deployed for the object, and has not been seen running. A Stopped one is started
// if it was deployed so, or if this very object asked for the deploy, which a restart of CloudStack may have cancelled.
func (e *external) deployHealth(ctx context.Context, vm cloudstack.VM) (lifecycle.Health, error) {
	idle := vm.PendingJobID == ""
	failed := vm.State == cloudstack.VMError || e.CreateFailed
	// An object that was restored or moved has the annotation of the one before it. The minute is for clocks that differ.
	asked := meta.GetExternalCreatePending(e.Object).After(e.Object.CreationTimestamp.Add(-time.Minute))
	cutShort := (failed || !e.Creating) && asked
	mayStart := e.MayCreate && lifecycle.PolicyOf(e.Object).ShouldUpdate()
	switch {
	case idle && vm.State == cloudstack.VMStopped && mayStart && (cutShort || vm.Details[detailStopped] != ""):
		return e.startHealth(ctx, vm)
	// CloudStack itself settles a VM whose job was cancelled on its way, once the host has reported on it.
	case !idle, vm.State == cloudstack.VMStarting, vm.State == cloudstack.VMStopping, !failed && e.Creating:
		// A new VM is Stopped for a moment, which is not worth a write of the status.
		if vm.State == cloudstack.VMStopped && e.Creating {
			e.Object.Status.AtProvider.State = cloudstack.VMStarting
		}
		return lifecycle.Health{Waiting: true}, nil
	case failed && e.MayCreate:
		return failedDeploy("the deploy of VM %s failed, and left it in state %s", vm.Name, vm.State), nil
	}
	return lifecycle.Health{Problem: notRunning(vm)}, nil
}

// startHealth has a new VM started, unless a restart of CloudStack has cut off the making of its root disk.
// CloudStack never takes that up again, as it does for a data disk, and reports every start as a lack of capacity.
func (e *external) startHealth(ctx context.Context, vm cloudstack.VM) (lifecycle.Health, error) {
	volumes, err := e.Cloud.VolumesOf(ctx, vm.ID)
	if slices.ContainsFunc(volumes, func(v cloudstack.Volume) bool {
		return v.Type == cloudstack.VolumeRoot && v.State == cloudstack.VolumeCreating
	}) {
		return failedDeploy("the deploy of VM %s was cut off while CloudStack made its root disk", vm.Name), nil
	}
	return lifecycle.Health{Unfinished: true}, err
}

func failedDeploy(format string, args ...any) lifecycle.Health {
	return lifecycle.Health{Discard: true, Problem: lifecycle.Blocked(v1alpha1.ReasonDeployFailed, format, args...)}
}
