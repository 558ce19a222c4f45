package virtualmachine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// reasonNotExpunged is that of the event about a VM that CloudStack keeps for a while.
const reasonNotExpunged = "NotExpunged"

// stateUnseen is the state of a VM that no list shows any more, and of which something may be left.
const stateUnseen = "Destroying"

// isGone reports whether a VM is as far gone as these keys can take it.
func (e *external) isGone(ctx context.Context, vm cloudstack.VM) (bool, error) {
	if vm.PendingJobID != "" || lifecycle.IsLive(vm) {
		return false, nil
	}
	whyNotExpunge, err := e.Cloud.WhyNotExpunge(ctx)
	return whyNotExpunge != "", err
}

// findRemains stands in for a VM that has left the list until its destroy is known to have ended well. Users
// lose sight of a VM in the middle of that job, and if a later step fails, the data disk stays.
func (e *external) findRemains(ctx context.Context) ([]candidate, error) {
	destroying := e.Object.Status.Destroying
	if destroying == nil {
		return nil, nil
	}
	expunge, disk, err := e.workLeft(ctx)
	if err != nil {
		return nil, err
	}
	if !expunge && !disk {
		e.Object.Status.Destroying = nil
		return nil, nil
	}
	vm := cloudstack.VM{ID: destroying.VirtualMachineID, Name: e.name(), State: stateUnseen}
	return []candidate{{Resource: vm, ID: vm.ID, Marks: marker.Marks{Owner: e.Marker}, Failed: true}}, nil
}

func (e *external) workLeft(ctx context.Context) (expunge, disk bool, err error) {
	if !e.Removed {
		if whyNotExpunge, err := e.Cloud.WhyNotExpunge(ctx); whyNotExpunge == "" {
			return true, false, err
		}
	}
	id := e.Object.Status.Destroying.DataDiskID
	if id == "" {
		return false, false, nil
	}
	// Whoever has attached it to another VM wants it.
	volume, found, err := e.Cloud.Volume(ctx, id)
	return false, found && volume.VMID == "", err
}

func (e *external) Delete(ctx context.Context, vm cloudstack.VM) (cloudstack.Started, error) {
	if vm.State == stateUnseen {
		switch _, disk, err := e.workLeft(ctx); {
		case err != nil:
			return cloudstack.Started{}, err
		case disk:
			return e.Cloud.DeleteVolume(ctx, e.Object.Status.Destroying.DataDiskID)
		}
	}
	if vm.State == stateUnseen || !lifecycle.IsLive(vm) {
		return e.Cloud.ExpungeVM(ctx, vm.ID)
	}
	whyNotExpunge, err := e.Cloud.WhyNotExpunge(ctx)
	if err != nil {
		return cloudstack.Started{}, err
	}
	if whyNotExpunge != "" {
		if change := e.nextRelease(ctx, vm); change != nil {
			return change(ctx)
		}
	}
	options := cloudstack.DestroyOptions{Expunge: whyNotExpunge == ""}
	if e.Spec.DataDisk != nil || !e.deployed(vm) {
		if options.VolumeIDs, err = e.recordDataDisk(ctx, vm); err != nil {
			return cloudstack.Started{}, err
		}
	}
	started, err := e.Cloud.DestroyVM(ctx, vm.ID, options)
	if err == nil && whyNotExpunge != "" {
		e.Warn(reasonNotExpunged, fmt.Sprintf(
			"VM %s is destroyed but not expunged, so it keeps its root disk and an address until CloudStack's expunge.delay has passed: %s",
			vm.Name, whyNotExpunge))
	}
	return started, err
}

// nextRelease returns a change that frees something that a successor will ask for, because a destroyed VM keeps its
// fixed address and its name until it is expunged. A machine's name is never used again, and so stays.
func (e *external) nextRelease(ctx context.Context, vm cloudstack.VM) lifecycle.Change {
	if vm.Protected || e.DeleteKeepsFailing || vm.State != cloudstack.VMRunning && vm.State != cloudstack.VMStopped {
		return nil
	}
	cloud := e.Cloud
	if i := slices.IndexFunc(vm.NICs, func(nic cloudstack.NIC) bool { return e.isFixed(nic.IPAddress) }); i >= 0 {
		if vm.State == cloudstack.VMRunning {
			return lifecycle.Call(cloud.StopVM, vm.ID)
		}
		return lifecycle.CallOn(cloud.ReplaceNICAddress, vm.ID, vm.NICs[i].ID)
	}
	last := fmt.Sprintf("%s%.8s", e.otherNamePrefix(), vm.ID)
	if vm.Name == last || e.ForCluster(e.Object) || !e.deployed(vm) || e.checkUpdateKeepsUserData(ctx, vm) != nil {
		return nil
	}
	return lifecycle.CallOn(cloud.UpdateVM, vm.ID, cloudstack.VMUpdate{Name: last})
}

// recordDataDisk saves the ID of the VM's own disk, and returns it if the disk is still attached.
func (e *external) recordDataDisk(ctx context.Context, vm cloudstack.VM) (attached []string, err error) {
	volumes, err := e.Cloud.VolumesOf(ctx, vm.ID)
	if err != nil {
		return nil, err
	}
	status := &e.Object.Status
	if status.Destroying == nil || status.Destroying.VirtualMachineID != vm.ID {
		status.Destroying = &v1alpha1.Destroying{VirtualMachineID: vm.ID}
	}
	if attached = OwnDataDisk(volumes); len(attached) > 0 {
		status.Destroying.DataDiskID = attached[0]
	}
	return attached, e.SaveStatus(ctx)
}

// OwnDataDisk returns the ID of the disk that was made with a VM, if it is still
// attached. CloudStack names both disks after the VM's internal number; should
// another volume have been given that name, it is the younger.
func OwnDataDisk(volumes []cloudstack.Volume) []string {
	root := slices.IndexFunc(volumes, func(v cloudstack.Volume) bool { return v.Type == cloudstack.VolumeRoot })
	if root < 0 {
		return nil
	}
	number, ok := strings.CutPrefix(volumes[root].Name, "ROOT-")
	disks := slices.DeleteFunc(slices.Clone(volumes), func(v cloudstack.Volume) bool {
		return v.Type != cloudstack.VolumeData || v.Name != "DATA-"+number || !v.Live()
	})
	if !ok || len(disks) == 0 {
		return nil
	}
	return []string{slices.MinFunc(disks, func(a, b cloudstack.Volume) int {
		return cmp.Or(a.Created.Compare(b.Created.Time), a.Attached.Compare(b.Attached.Time))
	}).ID}
}
