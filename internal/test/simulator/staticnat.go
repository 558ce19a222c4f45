package simulator

import "cmp"

var staticNATCommands = []command{
	{name: "enableStaticNat", run: (*cloud).enableStaticNAT, params: []param{
		ref("ipaddressid", kindPublicIP).required(), ref("virtualmachineid", kindVM).required(),
		ref("networkid", kindNetwork), text("vmguestip")}},
	{name: "disableStaticNat", start: (*cloud).disableStaticNAT, params: []param{ref("ipaddressid", kindPublicIP).required()}},
}

func (v *vm) staticNATIn(n *network) *publicIP {
	return first(v.staticNATs, func(ip *publicIP) bool { return ip.network == n })
}

func (c *cloud) enableStaticNAT(r *request) (any, error) {
	ip, ipErr := c.allocatedIP(r, r.text("ipaddressid"))
	v, vmErr := accessible(c, r, &c.vms, r.text("virtualmachineid"))
	if err := cmp.Or(ipErr, vmErr); err != nil {
		return nil, err
	}
	// The address's own network silently wins over the request's.
	n := cmp.Or(ip.network, c.networks.byID[r.text("networkid")])
	card := v.nicIn(n)
	switch {
	case n == nil || n.vpc != ip.vpc:
		return nil, invalid("Unable to enable static NAT for %s, as it is not associated with any network "+
			"and no networkId of its VPC is passed in", ip.name)
	case card == nil:
		return nil, invalid("Vm doesn't belong to the network with specified id")
	case !n.offering.offers(serviceStaticNAT):
		return nil, invalid("Unable to create static nat rule; StaticNat service is not supported in network with specified id")
	case !v.usable():
		return nil, invalid("Invalid user vm: %s", v.id)
	case !r.is("vmguestip", card.address.String()):
		return nil, invalid("VM ip %s address not belongs to the vm", r.text("vmguestip"))
	}
	if err := ip.checkFreeForStaticNAT(v, n); err != nil {
		return nil, err
	}
	ip.network, ip.natTarget, v.staticNATs = n, v, append(v.staticNATs, ip)
	return success, nil
}

func (ip *publicIP) checkFreeForStaticNAT(v *vm, n *network) error {
	const refused = "Failed to enable static nat for the ip address %s as %s"
	switch {
	case ip.sourceNAT:
		return invalid("Can't enable static, ip address %s is a sourceNat ip address", ip.name)
	case len(ip.forwards) > 0:
		return errorf(codeConflict, refused, ip.name, "it already has PortForwarding rules assigned")
	case len(ip.balancers) > 0:
		return errorf(codeConflict, refused, ip.name, "it already has LoadBalancing rules assigned")
	case ip.natTarget != nil && ip.natTarget != v:
		return errorf(codeConflict, refused, ip.name, "it's already assigned to another vm")
	case v.staticNATIn(n) != nil: // even if that is this address
		return invalid(refused, ip.name, "the vm is already associated with public ip "+v.staticNATIn(n).name)
	}
	return nil
}

func (c *cloud) disableStaticNAT(r *request) (*task, error) {
	ip := c.publicIPs.byID[r.text("ipaddressid")]
	return &task{queue: idOf(ip.network), finish: func() (any, error) {
		if _, err := c.allocatedIP(r, ip.id); err != nil {
			return nil, err
		}
		if ip.natTarget == nil {
			return nil, invalid("One to one nat is not enabled for the specified ip id")
		}
		c.endStaticNAT(ip)
		return success, nil
	}}, nil
}

// endStaticNAT takes the address's firewall rules with it.
func (c *cloud) endStaticNAT(ip *publicIP) {
	v := ip.natTarget
	if v == nil {
		return
	}
	c.removeRules(ip)
	ip.natTarget, v.staticNATs = nil, without(v.staticNATs, ip)
	if ip.vpc != nil {
		ip.network = nil
	}
}
