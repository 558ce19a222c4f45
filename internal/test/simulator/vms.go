package simulator

const (
	vmStopped   = "Stopped"
	vmStarting  = "Starting"
	vmRunning   = "Running"
	vmStopping  = "Stopping"
	vmMigrating = "Migrating"
	vmUnknown   = "Unknown"
	vmError     = "Error"
	vmDestroyed = "Destroyed"
	vmExpunging = "Expunging"
)

type vm struct {
	record
	displayName, group, state string
	zone                      *zone
	template                  *template
	offering                  *serviceOffering
	diskOffering              *diskOffering
	size                      computeSize
	details                   map[string]string
	userData                  []byte
	keyPairs                  []string
	protected                 bool
	host                      int // zero while it is on none

	nics           []*nic
	volumes        []*volume
	groups         []*affinityGroup
	securityGroups []*securityGroup
	balancers      []*balancer
	forwards       []*forward
	staticNATs     []*publicIP
	guest
}

// usable VMs count against limits and can be given rules and volumes.
func (v *vm) usable() bool {
	return v.state != vmError && v.state != vmDestroyed && v.state != vmExpunging
}

func (v *vm) cost() Limits {
	return Limits{ResourceVM: 1, ResourceCPU: int64(v.size.Cores), ResourceMemory: int64(v.size.MemoryMiB)}
}

var vmCommands = []command{
	{name: "startVirtualMachine", start: (*cloud).startVirtualMachine, steps: 1, params: target(kindVM)},
	{name: "stopVirtualMachine", start: (*cloud).stopVirtualMachine, params: target(kindVM, flag("forced"))},
	{name: "rebootVirtualMachine", start: (*cloud).rebootVirtualMachine, params: target(kindVM, flag("forced"))},
	{
		name:   "destroyVirtualMachine",
		start:  (*cloud).destroyVirtualMachine,
		steps:  4,
		params: target(kindVM, flag("expunge"), refs("volumeids", kindVolume)),
	},
	{name: "expungeVirtualMachine", start: (*cloud).expungeVirtualMachine, params: target(kindVM)},
	{name: "recoverVirtualMachine", run: (*cloud).recoverVirtualMachine, params: target(kindVM)},
	{name: "scaleVirtualMachine", start: (*cloud).scaleVirtualMachine, params: target(kindVM,
		ref("serviceofferingid", kindServiceOffering).required(), mapping("details"))},
	{name: "updateVirtualMachine", run: (*cloud).updateVirtualMachine, params: target(kindVM,
		text("name"), text("displayname"), text("group"), text("userdata").upTo(maxUserDataPOST),
		mapping("details"), flag("cleanupdetails"), flag("deleteprotection"))},
}

func errVMGone(id string) error {
	return invalid("Unable to find UUID for id [%s] of type [VirtualMachine]", id)
}

// vmTask queues a job behind the VM's others. The job's result is the VM.
func (c *cloud) vmTask(v *vm, begin, finish func(*vm) error) *task {
	step := func(f func(*vm) error) error {
		switch {
		case !c.vms.has(v):
			return errVMGone(v.id)
		case f == nil:
			return nil
		}
		return f(v)
	}
	return &task{
		instanceType: "VirtualMachine", instanceID: v.id, queue: v.id,
		begin: func() error { return step(begin) },
		finish: func() (any, error) {
			if err := step(finish); err != nil {
				return nil, err
			}
			return object("virtualmachine", c.vmView(v)), nil
		},
		undo: func() {
			switch v.state {
			case vmStarting:
				c.powerOff(v, vmStopped)
				if v.rootDiskIs(volumeCreating) {
					v.volumeAt(0).state = volumeAllocated
				}
			case vmStopping:
				v.state = vmRunning
			}
		},
	}
}

// changeVM starts a job on the VM that a request names.
func (c *cloud) changeVM(r *request, begin, finish func(*vm) error) (*task, error) {
	v := c.vms.byID[r.text("id")]
	if v == nil {
		return nil, errVMGone(r.text("id"))
	}
	return c.vmTask(v, begin, finish), r.caller.checkAccess(&v.record)
}

func errState(action string, v *vm) error {
	return failed("Unable to %s VM %s because it is in state %s", action, v.id, v.state)
}

func (c *cloud) startVirtualMachine(r *request) (*task, error) {
	t, err := c.changeVM(r, c.beginStart, c.finishStart)
	if err != nil {
		return nil, err
	}
	return t.after(c.vms.byID[t.instanceID].beginRootDisk), nil
}

func (v *vm) rootDiskIs(state string) bool {
	root := v.volumeAt(0)
	return root != nil && root.state == state
}

func (v *vm) beginRootDisk() {
	if v.rootDiskIs(volumeAllocated) {
		v.volumeAt(0).state = volumeCreating
	}
}

func (c *cloud) beginStart(v *vm) error {
	if v.state == vmRunning {
		return invalid("The virtual machine %s (%s) is already running", v.id, v.displayName)
	}
	if v.state != vmStopped {
		return errState("start", v)
	}
	// Only a cancelled job leaves the disk so.
	if v.rootDiskIs(volumeCreating) {
		return errorf(codeNoCapacity, "No destination found for a deployment for VM instance %s", v.id)
	}
	v.state = vmStarting
	return nil
}

func (c *cloud) finishStart(v *vm) error {
	if !v.usable() {
		return errState("start", v)
	}
	if err := v.place(); err != nil {
		return err
	}
	for _, card := range v.nics {
		if err := c.implement(card.network); err != nil {
			return err
		}
	}
	for _, vol := range v.volumes {
		vol.state = volumeReady
	}
	v.state = vmRunning
	c.boot(v)
	return nil
}

func (c *cloud) powerOff(v *vm, state string) {
	if v.usable() && state != vmStopped {
		v.owner.refund(v.cost())
	}
	v.state, v.host = state, 0
	c.halt(v)
}

// failVM leaves what a failed deployment does: a VM without volumes that still holds its name and
// addresses. If it got as far as a host, its volumes had been made, and stay listed as destroyed.
func (c *cloud) failVM(v *vm, onHost bool) {
	if !v.usable() {
		return
	}
	c.powerOff(v, vmError)
	v.setGroups(nil)
	for _, vol := range v.volumes {
		if onHost {
			vol.detach()
			vol.destroy()
		} else {
			c.removeVolume(vol)
		}
	}
}

func beginStop(v *vm) {
	if v.state == vmRunning {
		v.state = vmStopping
	}
}

func (c *cloud) stopVirtualMachine(r *request) (*task, error) {
	return c.changeVM(r,
		func(v *vm) error {
			if v.state == vmMigrating && !r.flag("forced") {
				return errState("stop", v)
			}
			beginStop(v)
			return nil
		},
		func(v *vm) error {
			if v.usable() {
				c.powerOff(v, vmStopped)
			}
			return nil
		})
}

func (c *cloud) rebootVirtualMachine(r *request) (*task, error) {
	return c.changeVM(r, nil, func(v *vm) error {
		if v.state != vmRunning {
			return errState("reboot", v)
		}
		c.halt(v)
		c.boot(v)
		return nil
	})
}
