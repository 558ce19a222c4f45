package simulator

import (
	"cmp"
	"slices"
	"time"
)

const (
	volumeAllocated = "Allocated"
	volumeCreating  = "Creating"
	volumeReady     = "Ready"
	// A volume in this state is listed until it is expunged, but counts against no limit.
	volumeDestroyed = "Destroy"

	// cdromDevice is the device number that no volume may take.
	cdromDevice = 3
)

type volume struct {
	record
	zone     *zone
	offering *diskOffering // nil for a root disk
	sizeGiB  int
	state    string
	vm       *vm
	device   int
	// attached is zero for a disk that came with its VM.
	attached time.Time
}

func (vol *volume) isRoot() bool { return vol.offering == nil }

func (vol *volume) typ() string {
	if vol.isRoot() {
		return "ROOT"
	}
	return "DATADISK"
}

var volumeCommands = []command{
	{name: "createVolume", start: (*cloud).createVolume, params: owned(
		text("name"), ref("zoneid", kindZone), ref("diskofferingid", kindDiskOffering), number("size"))},
	{name: "attachVolume", start: (*cloud).attachVolume, params: target(kindVolume,
		ref("virtualmachineid", kindVM).required(), number("deviceid"))},
	{name: "detachVolume", start: (*cloud).detachVolume, params: []param{
		ref("id", kindVolume), ref("virtualmachineid", kindVM), number("deviceid")}},
	{name: "resizeVolume", start: (*cloud).resizeVolume, params: target(kindVolume,
		ref("diskofferingid", kindDiskOffering), number("size"), flag("shrinkok"))},
	{name: "deleteVolume", run: (*cloud).deleteVolume, params: target(kindVolume)},
	{name: "listVolumes", run: (*cloud).listVolumes, params: scoped(
		ref("id", kindVolume), refs("ids", kindVolume), text("name"), text("type"), text("state"), ref("zoneid", kindZone),
		ref("virtualmachineid", kindVM), ref("diskofferingid", kindDiskOffering), mapping("tags"))},
}

// newVolume leaves charging the owner to the caller.
func (c *cloud) newVolume(name string, owner *account, z *zone, o *diskOffering, sizeGiB int) *volume {
	return c.volumes.add(&volume{record: c.newRecord(kindVolume, name, owner), zone: z, offering: o, sizeGiB: sizeGiB, state: volumeAllocated})
}

func volumeCost(sizeGiB int) Limits {
	return Limits{ResourceVolume: 1, ResourcePrimaryStorage: int64(sizeGiB)}
}

func (vol *volume) destroy() {
	if vol.state != volumeDestroyed {
		vol.owner.refund(volumeCost(vol.sizeGiB))
	}
	vol.state = volumeDestroyed
}

func (c *cloud) removeVolume(vol *volume) {
	if discard(c, &c.volumes, vol) {
		vol.detach()
		vol.destroy()
	}
}

func (vol *volume) attach(v *vm, device int) {
	vol.vm, vol.device, v.volumes = v, device, append(v.volumes, vol)
}

func (vol *volume) detach() {
	if vol.vm != nil {
		vol.vm.volumes = without(vol.vm.volumes, vol)
		vol.vm, vol.attached = nil, time.Time{}
	}
}

func (v *vm) volumeAt(device int) *volume {
	return first(v.volumes, func(vol *volume) bool { return vol.device == device })
}

func (o *diskOffering) sizeFor(z *zone, asked int) (int, error) {
	switch {
	case o.zone != nil && o.zone != z:
		return 0, invalid("Disk offering %s is not available in zone %s", o.name, z.name)
	case o.sizeGiB != 0:
		return o.sizeGiB, nil
	case asked < 1:
		return 0, invalid("Disk offering %s requires size parameter", o.name)
	case asked > maxCustomDiskGiB:
		return 0, invalid("Volume size: %d GB is out of allowed range. Min: 1. Max: %d", asked, maxCustomDiskGiB)
	}
	return asked, nil
}

func (c *cloud) volumeTask(vol *volume, finish func() error) *task {
	return &task{instanceType: "Volume", instanceID: vol.id, queue: vol.id, finish: func() (any, error) {
		if _, err := existing(c, &c.volumes, vol.id); err != nil {
			return nil, err
		}
		if err := finish(); err != nil {
			return nil, err
		}
		return object("volume", c.volumeView(vol)), nil
	}}
}

func (c *cloud) createVolume(r *request) (*task, error) {
	owner, err := c.ownerFor(r)
	z, o := c.zones.byID[r.text("zoneid")], c.diskOfferings.byID[r.text("diskofferingid")]
	switch {
	case err != nil:
		return nil, err
	case z == nil || o == nil:
		return nil, invalid("A zone and a disk offering are required to create a volume")
	case o.sizeGiB != 0 && r.has("size"):
		return nil, invalid("This disk offering does not allow custom size")
	}
	size, err := o.sizeFor(z, r.number("size"))
	if err != nil {
		return nil, err
	}
	if err := owner.charge(volumeCost(size)); err != nil {
		return nil, err
	}
	vol := c.newVolume(cmp.Or(r.text("name"), newUUID()), owner, z, o, size)
	return c.volumeTask(vol, func() error { return nil }).creating(func() { c.removeVolume(vol) }), nil
}

func (c *cloud) attachVolume(r *request) (*task, error) {
	vol, err := accessible(c, r, &c.volumes, r.text("id"))
	if err != nil {
		return nil, err
	}
	return c.volumeTask(vol, func() error {
		v, err := accessible(c, r, &c.vms, r.text("virtualmachineid"))
		switch {
		case err != nil:
			return err
		case vol.vm != nil:
			return invalid("Please specify a volume that is not attached to any VM.")
		case vol.state == volumeDestroyed:
			return invalid("Volume state must be in Allocated, Ready or in Uploaded state")
		case v.state != vmRunning && v.state != vmStopped:
			return invalid("Please specify a VM that is either running or stopped.")
		case v.zone != vol.zone || v.owner != vol.owner:
			return invalid("Please specify a VM that is in the same zone and account as the volume.")
		}
		taken := func(device int) bool { return device < 1 || device == cdromDevice || v.volumeAt(device) != nil }
		device := r.number("deviceid")
		if r.has("deviceid") && taken(device) {
			return failed("deviceId %d is reserved, or used by vm %s", device, v.id)
		}
		for taken(device) {
			device++
		}
		vol.attach(v, device)
		vol.state, vol.attached = volumeReady, time.Now()
		return nil
	}), nil
}

func (c *cloud) detachVolume(r *request) (*task, error) {
	id := r.text("id")
	if r.has("id") == r.has("virtualmachineid") || r.has("virtualmachineid") != r.has("deviceid") {
		return nil, invalid("Please provide either a volume id, or a tuple(device id, instance id)")
	}
	if v := c.vms.byID[r.text("virtualmachineid")]; v != nil {
		id = idOf(v.volumeAt(r.number("deviceid")))
	}
	vol, err := accessible(c, r, &c.volumes, id)
	if err != nil {
		return nil, err
	}
	return c.volumeTask(vol, func() error {
		if vol.vm == nil || vol.isRoot() {
			return invalid("Please specify a data volume that is attached to a VM.")
		}
		vol.detach()
		return nil
	}), nil
}

func (c *cloud) deleteVolume(r *request) (any, error) {
	vol, err := accessible(c, r, &c.volumes, r.text("id"))
	if err != nil {
		return nil, err
	}
	if vol.vm != nil {
		return nil, invalid("Please specify a volume that is not attached to any VM.")
	}
	c.removeVolume(vol)
	return success, nil
}

func (c *cloud) listVolumes(r *request) (any, error) {
	rows := c.volumes.candidates(r)
	if v := c.vms.byID[r.text("virtualmachineid")]; v != nil {
		rows = slices.Clone(v.volumes)
	}
	return listing[*volume, volumeResponse]{
		key: "volume", rows: rows, view: c.volumeView,
		match: func(vol *volume) bool {
			return r.is("name", vol.name) && r.is("type", vol.typ()) && r.is("state", vol.state) && r.is("zoneid", vol.zone.id) &&
				r.is("virtualmachineid", idOf(vol.vm)) && r.is("diskofferingid", idOf(vol.offering))
		},
	}.inScope(c, r)
}

type volumeResponse struct {
	ID           string        `json:"id"`
	Name         string        `json:"name"`
	Type         string        `json:"type"`
	State        string        `json:"state"`
	Size         int64         `json:"size"`
	Created      string        `json:"created"`
	Attached     string        `json:"attached,omitempty"`
	OfferingID   string        `json:"diskofferingid,omitempty"`
	OfferingName string        `json:"diskofferingname,omitempty"`
	VMID         string        `json:"virtualmachineid,omitempty"`
	VMName       string        `json:"vmname,omitempty"`
	VMState      string        `json:"vmstate,omitempty"`
	Device       *int          `json:"deviceid,omitempty"`
	Tags         []tagResponse `json:"tags"`
	ownerFields
	zoneFields
}

func (c *cloud) volumeView(vol *volume) volumeResponse {
	view := volumeResponse{
		ID: vol.id, Name: vol.name, Type: vol.typ(), State: vol.state, Size: int64(vol.sizeGiB) * gib, Created: timestamp(vol.created),
		Attached: timestamp(vol.attached), OfferingID: idOf(vol.offering), OfferingName: nameOf(vol.offering), Tags: c.tagViews(vol.id),
		ownerFields: c.ownerFields(vol.owner), zoneFields: vol.zone.fields(),
	}
	if v := vol.vm; v != nil {
		view.VMID, view.VMName, view.VMState, view.Device = v.id, v.name, v.state, new(vol.device)
	}
	return view
}
