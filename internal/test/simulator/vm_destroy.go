package simulator

import "slices"

func (c *cloud) checkMayExpunge(r *request) error {
	if !c.mayExpunge(r.caller) {
		return denied("Expunging a vm can only be done by an Admin. Or when the allow.user.expunge.recover.vm key is set.")
	}
	return nil
}

// checkMayDestroyForGood is stricter than the capability that a client can read.
func (c *cloud) checkMayDestroyForGood(r *request, v *vm) error {
	switch {
	case !r.flag("expunge"):
	case !c.atLeast(Release420) && (!c.mayExpunge(r.caller) || r.caller.role == RoleUser && v.owner.neverExpunges):
		return denied("Parameter expunge can be passed by Admin only. Or when the allow.user.expunge.recover.vm key is set.")
	case c.atLeast(Release420) && (!c.mayExpunge(r.caller) || !r.caller.mayCall("expungeVirtualMachine", r.apiKey)):
		return denied("Account does not have permission for expunging.")
	}
	return nil
}

// destroyVirtualMachine deletes the named data disks last, when they are detached and the VM is gone.
func (c *cloud) destroyVirtualMachine(r *request) (*task, error) {
	v := c.vms.byID[r.text("id")]
	if v == nil {
		return nil, errVMGone(r.text("id"))
	}
	var doomed []*volume
	t := c.vmTask(v, func(v *vm) error {
		if err := c.checkMayDestroyForGood(r, v); err != nil {
			return err
		}
		if v.protected {
			return invalid("Instance [id = %s, name = %s] has delete protection enabled and cannot be deleted.", v.id, v.name)
		}
		if v.state == vmMigrating {
			return errState("destroy", v)
		}
		for _, id := range r.list("volumeids") {
			vol := c.volumes.byID[id]
			if vol == nil || vol.vm != v || vol.isRoot() {
				return invalid("The following supplied volumes are not DATADISK attached to the VM: %s", id)
			}
			doomed = append(doomed, vol)
		}
		beginStop(v)
		return nil
	}, nil)
	t.finish = func() (any, error) {
		if r.flag("expunge") && c.vms.has(v) {
			return nil, failed("Failed to expunge vm %s", v.id)
		}
		if err := c.destroyDataDisks(doomed, r.flag("expunge")); err != nil {
			return nil, err
		}
		if r.flag("expunge") {
			return object("null", struct{}{}), nil // The server has nothing left to describe.
		}
		return object("virtualmachine", c.vmView(v)), nil
	}
	stop := func() {
		if v.usable() {
			c.powerOff(v, vmStopped)
		}
	}
	destroy := func() {
		state := vmDestroyed
		if r.flag("expunge") || v.state == vmError || v.state == vmExpunging {
			state = vmExpunging
		}
		c.powerOff(v, state)
	}
	expunge := func() {
		if r.flag("expunge") && !slices.ContainsFunc(v.balancers, c.beingDeleted) {
			c.expunge(v)
		}
	}
	return t.after(stop, v.detachDataDisks, destroy, expunge), r.caller.checkAccess(&v.record)
}

func (c *cloud) destroyDataDisks(disks []*volume, expunge bool) error {
	for _, vol := range disks {
		switch {
		case expunge:
			c.removeVolume(vol)
		case vol.state == volumeAllocated:
			return invalid("The volume in Allocated/Uploaded state can only be expunged not destroyed/recovered")
		default:
			vol.destroy()
		}
	}
	return nil
}

// beingDeleted reports whether a job is deleting a rule or releasing its address. A VM's jobs do not
// queue behind that one, and a member that is expunged meanwhile trips over the rule and stays Expunging.
func (c *cloud) beingDeleted(b *balancer) bool {
	return b.state == ruleRevoked && c.queues[b.network.id] != nil
}

func (c *cloud) runExpungeTask() {
	for _, v := range c.vms.where(func(v *vm) bool { return !v.usable() }) {
		c.expunge(v)
	}
	for _, vol := range c.volumes.where(func(vol *volume) bool { return vol.state == volumeDestroyed }) {
		c.removeVolume(vol)
	}
}

func (v *vm) detachDataDisks() {
	for _, vol := range v.volumes {
		if !vol.isRoot() {
			vol.detach()
		}
	}
}

// destroy keeps the data disks, detached.
func (c *cloud) destroy(v *vm, expunge bool) {
	c.powerOff(v, vmDestroyed)
	v.detachDataDisks()
	if expunge {
		c.expunge(v)
	}
}

func (c *cloud) expungeVirtualMachine(r *request) (*task, error) {
	t, err := c.changeVM(r, nil, func(v *vm) error {
		if err := c.checkMayExpunge(r); err != nil {
			return err
		}
		if v.usable() {
			return failed("Please destroy vm with specified vmId before expunge")
		}
		c.expunge(v)
		return nil
	})
	if err != nil {
		return nil, err
	}
	finish := t.finish
	t.finish = func() (any, error) {
		_, err := finish()
		return success, err
	}
	return t, nil
}

func (c *cloud) expunge(v *vm) {
	v.state = vmExpunging
	v.setGroups(nil)
	for _, vol := range v.volumes {
		c.removeVolume(vol)
	}
	for _, b := range v.balancers {
		b.removeMember(v)
		c.applyBalancer(b)
	}
	for _, f := range v.forwards {
		c.removeForward(f)
	}
	for _, k := range c.clusters.rows {
		delete(k.nodes, v.id)
	}
	for _, ip := range v.staticNATs {
		c.endStaticNAT(ip)
	}
	for _, card := range v.nics {
		v.unplug(card)
	}
	v.nics = nil
	discard(c, &c.vms, v)
}

func (c *cloud) recoverVirtualMachine(r *request) (any, error) {
	v, err := accessible(c, r, &c.vms, r.text("id"))
	if err != nil {
		return nil, err
	}
	if err := c.checkMayExpunge(r); err != nil {
		return nil, err
	}
	if v.state != vmDestroyed || len(v.volumes) == 0 {
		return nil, invalid("Vm with id %s is not in the right state", v.id)
	}
	if err := v.owner.charge(v.cost()); err != nil {
		return nil, err
	}
	v.state = vmStopped
	return object("virtualmachine", c.vmView(v)), nil
}
