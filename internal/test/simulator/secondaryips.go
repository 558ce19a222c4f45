package simulator

import "slices"

var secondaryAddressCommands = []command{
	{name: "addIpToNic", start: (*cloud).addSecondaryAddress, params: []param{ref("nicid", kindNIC).required(), text("ipaddress")}},
}

type secondaryAddressResponse struct {
	ID        string `json:"id"`
	Address   string `json:"ipaddress"`
	NICID     string `json:"nicid"`
	NetworkID string `json:"networkid"`
	VMID      string `json:"virtualmachineid"`
}

// addSecondaryAddress takes the address before it replies, and leaves its job nothing to do.
func (c *cloud) addSecondaryAddress(r *request) (*task, error) {
	isIt := func(card *nic) bool { return card.id == r.text("nicid") }
	v := c.vms.find(func(v *vm) bool { return slices.ContainsFunc(v.nics, isIt) })
	if v == nil {
		return nil, invalid("Can't find nic for id specified")
	}
	if err := r.caller.checkAccess(&v.record); err != nil {
		return nil, err
	}
	card := first(v.nics, isIt)
	address, err := card.network.guestAddress(r.text("ipaddress"))
	if err != nil || !address.IsValid() {
		return nil, failed("Failed to assign secondary ip to nic")
	}
	card.secondary = append(card.secondary, address)
	c.plug(v, card)
	made := secondaryAddressResponse{newUUID(), address.String(), card.id, card.network.id, v.id}
	return &task{instanceType: "IpAddress", instanceID: made.ID, creates: true, finish: func() (any, error) {
		return map[string]any{"nicsecondaryip": made}, nil
	}}, nil
}
