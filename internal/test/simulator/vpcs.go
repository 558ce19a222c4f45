package simulator

import (
	"cmp"
	"net/netip"
)

type vpc struct {
	record
	displayText, domainName, dns1, dns2 string
	cidr                                netip.Prefix
	zone                                *zone
	offering                            *vpcOffering
	sourceNAT                           *publicIP
}

var vpcCommands = []command{
	{name: "createVPC", start: (*cloud).createVPC, params: owned(
		text("name").required(), text("displaytext"), text("cidr"), number("cidrsize"), ref("vpcofferingid", kindVPCOffering).required(),
		ref("zoneid", kindZone).required(), text("networkdomain"), text("dns1"), text("dns2"), flag("start"))},
	{name: "updateVPC", start: (*cloud).updateVPC, params: target(kindVPC, text("name"), text("displaytext"))},
	{name: "deleteVPC", start: (*cloud).deleteVPC, params: target(kindVPC)},
	{name: "listVPCs", run: (*cloud).listVPCs, params: scoped(
		ref("id", kindVPC), text("name"), text("displaytext"), text("cidr"), text("state"), ref("zoneid", kindZone),
		ref("vpcofferingid", kindVPCOffering), mapping("tags"))},
}

func (c *cloud) vpcTask(v *vpc, finish func() (any, error)) *task {
	return &task{instanceType: "Vpc", instanceID: v.id, queue: v.id, finish: func() (any, error) {
		if _, err := existing(c, &c.vpcs, v.id); err != nil {
			return nil, err
		}
		return finish()
	}}
}

func (c *cloud) createVPC(r *request) (*task, error) {
	owner, err := c.ownerFor(r)
	if err != nil {
		return nil, err
	}
	cidr, err := c.vpcRange(r, c.vpcOfferings.byID[r.text("vpcofferingid")])
	if err := cmp.Or(err, checkNaming(r)); err != nil {
		return nil, err
	}
	if err := owner.charge(one(ResourceVPC)); err != nil {
		return nil, err
	}
	v := c.vpcs.add(&vpc{
		record: c.newRecord(kindVPC, r.text("name"), owner), displayText: cmp.Or(r.text("displaytext"), r.text("name")),
		domainName: cmp.Or(r.text("networkdomain"), defaultNetworkDomain), dns1: r.text("dns1"), dns2: r.text("dns2"), cidr: cidr,
		zone: c.zones.byID[r.text("zoneid")], offering: c.vpcOfferings.byID[r.text("vpcofferingid")],
	})
	return c.vpcTask(v, func() (any, error) {
		if r.flagOr("start", true) {
			if c.startVPC(v) != nil {
				return nil, failed("Failed to create VPC") // The command hides the cause.
			}
		}
		return object("vpc", c.vpcView(v)), nil
	}).creating(func() {
		if len(c.tiers(v)) == 0 {
			c.removeVPC(v)
		}
	}), nil
}

func (c *cloud) vpcRange(r *request, o *vpcOffering) (netip.Prefix, error) {
	cidr, err := netip.ParsePrefix(r.text("cidr"))
	switch {
	case r.has("cidrsize") && !o.routed:
		return cidr, invalid("VPC cidr size is only applicable on VPC with Routed mode")
	case r.has("cidrsize") && r.has("cidr"):
		return cidr, invalid("VPC cidr and cidr size are mutually exclusive")
	case o.routed && !r.has("cidr"):
		return c.routedRange(r.number("cidrsize"), 22, 28)
	case o.routed && !r.caller.isAdmin():
		return cidr, invalid("Only root admin can set the gateway/netmask of VPC with ROUTED mode")
	case err != nil || !cidr.Addr().Is4():
		return cidr, invalid("Invalid CIDR specified %s", r.text("cidr"))
	case !o.routed && !c.allowsGuestRange(cidr):
		return cidr, invalid("Guest Cidr %s is not RFC1918 compliant", cidr)
	}
	return cidr, nil
}

// startVPC starts the router, which takes the source NAT address.
func (c *cloud) startVPC(v *vpc) error {
	if v.sourceNAT != nil {
		return nil
	}
	ip, err := c.allocateIP(v.zone, v.owner, "")
	if err == nil {
		ip.vpc, ip.sourceNAT, ip.state, v.sourceNAT = v, true, ipAllocated, ip
	}
	return err
}

func (c *cloud) tiers(v *vpc) []*network {
	return c.networks.where(func(n *network) bool { return n.vpc == v })
}

// joinVPC makes a new network a tier, if the request asks for one.
func (c *cloud) joinVPC(r *request, n *network) error {
	switch {
	case n.offering.forVPC && !r.has("vpcid"):
		return invalid("Network offering can be used for VPC networks only")
	case !n.offering.forVPC && (r.has("vpcid") || r.has("aclid")):
		return invalid("Network offering can't be used for VPC networks")
	case !n.offering.forVPC:
		return nil
	}
	v, err := accessible(c, r, &c.vpcs, r.text("vpcid"))
	switch {
	case err != nil:
		return err
	case v.owner != n.owner:
		return invalid("Vpc %s owner is different from the network owner %s", v.id, n.owner.name)
	case v.zone != n.zone:
		return invalid("New network doesn't belong to vpc zone")
	case !encloses(v.cidr, n.subnet.cidr):
		return invalid("Network cidr %s is not within vpc %s cidr", n.subnet.cidr, v.id)
	case v.offering.routed != n.offering.routed:
		return invalid("The network mode of the offering is different from that of vpc %s", v.id)
	case len(c.tiers(v)) >= c.settings.vpcMaxNetworks:
		return uncaught("Number of networks per VPC cannot surpass [%d].", c.settings.vpcMaxNetworks)
	}
	for _, tier := range c.tiers(v) {
		if tier.offering != n.offering && tier.offering.offers(serviceBalancer) && n.offering.offers(serviceBalancer) {
			return invalid("Public LB service is already supported by network %s in VPC %s", tier.id, v.id)
		}
		if tier.subnet.cidr.Overlaps(n.subnet.cidr) {
			return invalid("Network cidr %s crosses other network cidr %s belonging to the same vpc %s", n.subnet.cidr, tier.subnet.cidr, v.id)
		}
	}
	n.vpc, n.domainName = v, v.domainName
	if !r.has("aclid") {
		return nil
	}
	return c.attachACL(n, r.text("aclid"))
}

func (c *cloud) updateVPC(r *request) (*task, error) {
	v, err := accessible(c, r, &c.vpcs, r.text("id"))
	if err != nil {
		return nil, err
	}
	return c.vpcTask(v, func() (any, error) {
		r.update("name", &v.name)
		r.update("displaytext", &v.displayText)
		return object("vpc", c.vpcView(v)), nil
	}), nil
}

func (c *cloud) deleteVPC(r *request) (*task, error) {
	if c.vpcs.byID[r.text("id")] == nil {
		return refusal(invalid("unable to find VPC id=%s", r.text("id"))), nil
	}
	v, err := accessible(c, r, &c.vpcs, r.text("id"))
	if err != nil {
		return nil, err
	}
	return c.vpcTask(v, func() (any, error) {
		if tiers := c.tiers(v); len(tiers) > 0 {
			return nil, invalid("Can't delete VPC %s as its used by %d networks", v.id, len(tiers))
		}
		c.removeVPC(v)
		return success, nil
	}), nil
}

func (c *cloud) removeVPC(v *vpc) {
	if !discard(c, &c.vpcs, v) {
		return
	}
	for _, ip := range v.zone.publicIPs {
		if ip.vpc == v {
			c.releaseIP(ip)
		}
	}
	for _, list := range c.aclLists.where(func(l *aclList) bool { return l.vpc == v }) {
		c.removeACLList(list)
	}
	for _, g := range c.gateways.where(func(g *privateGateway) bool { return g.vpc == v }) {
		c.removeGateway(g)
	}
	v.owner.refund(one(ResourceVPC))
}

func (c *cloud) listVPCs(r *request) (any, error) {
	return listing[*vpc, vpcResponse]{
		key: "vpc", rows: c.vpcs.candidates(r), view: c.vpcView,
		alias: func(v *vpc) string { return v.displayText },
		match: func(v *vpc) bool {
			return r.like("name", v.name) && r.like("displaytext", v.displayText) && r.is("cidr", v.cidr.String()) &&
				r.is("state", "Enabled") && r.is("zoneid", v.zone.id) && r.is("vpcofferingid", v.offering.id)
		},
	}.inScope(c, r)
}

type vpcResponse struct {
	ID            string            `json:"id"`
	Name          string            `json:"name"`
	DisplayText   string            `json:"displaytext"`
	State         string            `json:"state"`
	CIDR          string            `json:"cidr"`
	NetworkDomain string            `json:"networkdomain"`
	DNS1          string            `json:"dns1,omitempty"`
	DNS2          string            `json:"dns2,omitempty"`
	OfferingID    string            `json:"vpcofferingid"`
	OfferingName  string            `json:"vpcofferingname"`
	Routing       string            `json:"ip4routing,omitempty"`
	Created       string            `json:"created"`
	Services      []serviceResponse `json:"service"`
	Tiers         []networkResponse `json:"network"`
	Tags          []tagResponse     `json:"tags"`
	ownerFields
	zoneFields
}

func (c *cloud) vpcView(v *vpc) vpcResponse {
	view := vpcResponse{
		ID: v.id, Name: v.name, DisplayText: v.displayText, State: "Enabled", CIDR: v.cidr.String(),
		NetworkDomain: v.domainName, DNS1: v.dns1, DNS2: v.dns2, OfferingID: v.offering.id, OfferingName: v.offering.name,
		Created: timestamp(v.created), Services: describeServices(v.offering.services, v.offering.providerOf),
		Tiers: convert(c.tiers(v), c.networkView),
		Tags:  c.tagViews(v.id), ownerFields: c.ownerFields(v.owner), zoneFields: v.zone.fields(),
	}
	if v.offering.routed {
		view.Routing = "Static"
	}
	return view
}
