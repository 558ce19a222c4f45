package simulator

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// nic is a VM's card. Device 0 is the default one.
type nic struct {
	id, mac string
	device  int
	network *network
	address netip.Addr // invalid on layer 2
	// added says that the card came after the deployment.
	added bool
	// secondary are its further addresses, which CloudStack only sets aside.
	secondary []netip.Addr
}

func (v *vm) nicIn(n *network) *nic {
	return first(v.nics, func(card *nic) bool { return card.network == n })
}

var nicCommands = []command{
	{name: "addNicToVirtualMachine", start: (*cloud).addNIC, params: []param{
		ref("virtualmachineid", kindVM).required(), ref("networkid", kindNetwork).required(), text("ipaddress"), text("macaddress")}},
	{name: "updateVmNicIp", start: (*cloud).updateNICAddress, params: []param{ref("nicid", kindNIC).required(), text("ipaddress")}},
	{name: "removeNicFromVirtualMachine", start: (*cloud).removeNIC, params: []param{
		ref("virtualmachineid", kindVM).required(), ref("nicid", kindNIC).required()}},
}

// newNIC checks a card for the VM's lowest free device, and takes nothing yet.
func (c *cloud) newNIC(v *vm, networkID, address string) (*nic, error) {
	n, err := existing(c, &c.networks, networkID)
	switch {
	case err != nil:
		return nil, err
	case !n.usableBy(v.owner):
		return nil, denied("Unable to use network with id= %s, permission denied", n.id)
	case n.zone != v.zone:
		return nil, invalid("Network id=%s doesn't belong to zone %s", n.id, v.zone.id)
	case v.nicIn(n) != nil:
		return nil, invalid("Network id=%s is given more than once", n.id)
	}
	if err := n.checkNameFree(v.name); err != nil {
		return nil, err
	}
	id := newUUID()
	card := &nic{id: id, network: n, mac: fmt.Sprintf("02:01:%s:%s:%s:%s", id[:2], id[2:4], id[4:6], id[6:8])}
	for card.device < len(v.nics) && v.nics[card.device].device == card.device {
		card.device++
	}
	card.address, err = n.guestAddress(address)
	return card, err
}

// guestAddress checks the wanted address, or else picks a free one.
func (n *network) guestAddress(wanted string) (address netip.Addr, err error) {
	if n.subnet == nil {
		return address, nil
	}
	var free bool
	if wanted == "" {
		address, free = n.subnet.pick()
	} else if address, err = netip.ParseAddr(wanted); err != nil || !n.subnet.cidr.Contains(address) {
		return address, invalid("The IP address %s is not within the network's CIDR %s", wanted, n.subnet.cidr)
	} else {
		free = n.subnet.free(address)
	}
	if !free {
		return address, errorf(codeNoCapacity, "Unable to acquire Guest IP address %s for network %s", wanted, n.name)
	}
	return address, nil
}

// plug takes the card's address, and the VM's name in its network.
func (c *cloud) plug(v *vm, card *nic) {
	c.known[card.id] = kindNIC
	card.network.vms[strings.ToLower(v.name)] = v
	if s := card.network.subnet; s != nil {
		for _, address := range append(card.secondary, card.address) {
			s.used[address] = true
		}
	}
}

func (v *vm) unplug(card *nic) {
	delete(card.network.vms, strings.ToLower(v.name))
	if s := card.network.subnet; s != nil {
		for _, address := range append(card.secondary, card.address) {
			delete(s.used, address)
			// A shared network hands out its first free row.
			if card.network.shared() && s.covers(address) && address.Less(s.next) {
				s.next = address
			}
		}
	}
}

// changeNICs leaves every check but that of access to the job.
func (c *cloud) changeNICs(r *request, change func(*vm) error) (*task, error) {
	v := c.vms.byID[r.text("virtualmachineid")]
	if v == nil {
		return refusal(invalid("Unable to find a virtual machine with id %s", r.text("virtualmachineid"))), nil
	}
	return c.vmTask(v, nil, func(v *vm) error {
		if v.state != vmRunning && v.state != vmStopped {
			return errState("change the NICs of", v)
		}
		return change(v)
	}), r.caller.checkAccess(&v.record)
}

func (c *cloud) addNIC(r *request) (*task, error) {
	return c.changeNICs(r, func(v *vm) error {
		if v.nicIn(c.networks.byID[r.text("networkid")]) != nil {
			return failed("A NIC already exists for VM:%s in network: %s", v.name, r.text("networkid"))
		}
		card, err := c.newNIC(v, r.text("networkid"), r.text("ipaddress"))
		if err == nil && r.has("macaddress") {
			err = card.setMAC(r.text("macaddress"))
		}
		if err == nil && v.state == vmRunning {
			err = c.implement(card.network)
		}
		if err != nil {
			return err
		}
		card.added = true
		v.nics = slices.Insert(v.nics, card.device, card) // every lower device is taken
		c.plug(v, card)
		return nil
	})
}

func (card *nic) setMAC(wanted string) error {
	mac, err := net.ParseMAC(wanted)
	switch {
	case err != nil || len(mac) != 6:
		return invalid("Mac address is not valid: %s", wanted)
	case mac[0]&1 != 0:
		return invalid("Mac address is not unicast: %s", wanted)
	}
	for _, other := range card.network.vms {
		if other.nicIn(card.network).mac == mac.String() {
			return failed("A NIC with this MAC address exists for network: %s", card.network.id)
		}
	}
	card.mac = mac.String()
	return nil
}

func (c *cloud) removeNIC(r *request) (*task, error) {
	return c.changeNICs(r, func(v *vm) error {
		card := first(v.nics, func(card *nic) bool { return card.id == r.text("nicid") })
		switch {
		case card == nil:
			return invalid("Unable to find a nic with id %s", r.text("nicid"))
		case card.device == 0:
			return invalid("Unable to remove nic from %s in %s, nic is default.", v.name, card.network.name)
		case v.hasRulesIn(card.network):
			return invalid("Unable to remove nic from %s in %s, nic has associated Port forwarding or Load balancer or Static NAT rules.",
				v.name, card.network.name)
		}
		v.unplug(card)
		v.nics = without(v.nics, card)
		return nil
	})
}

// updateNICAddress takes the new address before it frees the old one.
func (c *cloud) updateNICAddress(r *request) (*task, error) {
	isIt := func(card *nic) bool { return card.id == r.text("nicid") }
	v := c.vms.find(func(v *vm) bool { return slices.ContainsFunc(v.nics, isIt) })
	if v == nil {
		return nil, invalid("There is no nic for the %s", r.text("nicid"))
	}
	return c.vmTask(v, nil, func(v *vm) error {
		card := first(v.nics, isIt)
		switch {
		case v.state != vmStopped:
			return invalid("VM is not Stopped, unable to update the vm nic having the specified id")
		case card.network.subnet == nil:
			return invalid("UpdateVmNicIpCmd is not supported in L2 network")
		}
		address, err := card.network.guestAddress(r.text("ipaddress"))
		if err == nil {
			v.unplug(card)
			card.address = address
			c.plug(v, card)
		}
		return err
	}), r.caller.checkAccess(&v.record)
}

func (v *vm) hasRulesIn(n *network) bool {
	return v.staticNATIn(n) != nil ||
		slices.ContainsFunc(v.forwards, func(f *forward) bool { return f.network == n }) ||
		slices.ContainsFunc(v.balancers, func(b *balancer) bool { return b.network == n })
}
