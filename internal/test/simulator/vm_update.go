package simulator

import (
	"maps"
	"strings"
)

func (c *cloud) scaleVirtualMachine(r *request) (*task, error) {
	return c.changeVM(r, nil, func(v *vm) error {
		if v.state != vmStopped {
			return errState("scale", v)
		}
		offering, details := c.serviceOfferings.byID[r.text("serviceofferingid")], r.merged("details")
		size, err := offering.sizeFor(v.zone, details)
		if err != nil {
			return err
		}
		growth := Limits{ResourceCPU: int64(size.Cores - v.size.Cores), ResourceMemory: int64(size.MemoryMiB - v.size.MemoryMiB)}
		if err := v.owner.charge(growth); err != nil {
			return err
		}
		maps.DeleteFunc(v.details, func(key, _ string) bool { return key == "cpuNumber" || key == "cpuSpeed" || key == "memory" })
		maps.Copy(v.details, details)
		v.offering, v.size = offering, size
		return nil
	})
}

func (c *cloud) updateVirtualMachine(r *request) (any, error) {
	v, err := accessible(c, r, &c.vms, r.text("id"))
	if err != nil {
		return nil, err
	}
	result, err := c.updateVM(r, v)
	if err != nil {
		return nil, uncaught("Failed to update VM, due to: %v", err) // The command wraps every refusal.
	}
	return result, nil
}

func (c *cloud) updateVM(r *request, v *vm) (any, error) {
	if v.state == vmError || v.state == vmExpunging {
		return nil, invalid("Vm with id %s is not in the right state", v.id)
	}
	userData, err := c.parseUserData(r)
	if err != nil {
		return nil, err
	}
	// So an update that gives no user data installs the template's, if that has any.
	if userData, err = c.mergeUserData(v.template, userData); err != nil {
		return nil, err
	}
	if r.has("name") {
		if err := v.rename(r.text("name")); err != nil {
			return nil, err
		}
	}
	if len(userData) > 0 {
		v.userData = userData
	}
	if r.flag("cleanupdetails") {
		clear(v.details)
	} else if r.has("details") {
		v.details = r.merged("details") // they replace the old ones
	}
	r.update("displayname", &v.displayName)
	r.update("group", &v.group)
	v.protected = r.flagOr("deleteprotection", v.protected)
	return object("virtualmachine", c.vmView(v)), nil
}

func (v *vm) rename(name string) error {
	if err := checkHostName(name); err != nil {
		return err
	}
	for _, card := range v.nics {
		if err := card.network.checkNameFree(name); err != nil && !strings.EqualFold(name, v.name) {
			return err
		}
	}
	for _, card := range v.nics {
		delete(card.network.vms, strings.ToLower(v.name))
		card.network.vms[strings.ToLower(name)] = v
	}
	v.name = name
	return nil
}
