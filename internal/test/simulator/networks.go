package simulator

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

const defaultNetworkDomain = "cs1cloud.internal"

const (
	networkAllocated   = "Allocated"
	networkImplemented = "Implemented"
	networkSetup       = "Setup"
)

// network has no owner if it is shared with everyone.
type network struct {
	record
	displayText, domainName, dns1, dns2 string
	state                               string
	zone                                *zone
	offering                            *networkOffering
	subnet                              *subnet // nil for layer 2
	vpc                                 *vpc
	acl                                 *aclList
	// aclInForce is what the router has of a tier's list, by number. It is nil until a list has been sent.
	aclInForce []aclRule
	// vms are the unexpunged VMs with a NIC here, by lower-case name.
	vms map[string]*vm
	// rules are the egress or routing firewall rules.
	rules     []*firewallRule
	sourceNAT *publicIP
	// router is the address that a shared network's router took when the first VM started.
	router netip.Addr
	// permitted are the other accounts that may put VMs on it.
	permitted []*account
}

func (n *network) usableBy(a *account) bool {
	return n.owner == nil || n.owner == a || slices.Contains(n.permitted, a) || slices.Contains(n.owner.members, a)
}

func (n *network) shared() bool { return n.offering.guestType == guestShared }

var networkCommands = []command{
	{name: "createNetwork", run: (*cloud).createNetwork, params: owned(
		text("name").required(), text("displaytext"), ref("networkofferingid", kindNetworkOffering).required(),
		ref("zoneid", kindZone).required(), text("gateway"), text("netmask"), text("startip"), text("endip"), number("cidrsize"),
		text("networkdomain"), text("dns1"), text("dns2"), text("vlan"), text("acltype"), ref("vpcid", kindVPC), ref("aclid", kindACLList))},
	{name: "updateNetwork", start: (*cloud).updateNetwork, params: target(kindNetwork,
		text("name"), text("displaytext"), text("networkdomain"), text("dns1"), text("dns2"))},
	{name: "deleteNetwork", start: (*cloud).deleteNetwork, steps: 1, params: target(kindNetwork, flag("forced"))},
	{name: "createNetworkPermissions", run: (*cloud).createNetworkPermissions, params: []param{
		ref("networkid", kindNetwork).required(), texts("accounts")}},
	{name: "listNetworks", run: (*cloud).listNetworks, params: scoped(
		ref("id", kindNetwork), ref("zoneid", kindZone), ref("vpcid", kindVPC), ref("networkofferingid", kindNetworkOffering),
		text("type"), text("acltype"), text("traffictype"), flag("forvpc"), flag("canusefordeploy"), mapping("tags"))},
}

func (c *cloud) newNetwork(name string, owner *account, z *zone, o *networkOffering) *network {
	n := &network{
		record: c.newRecord(kindNetwork, name, owner), displayText: name, domainName: defaultNetworkDomain,
		state: networkAllocated, zone: z, offering: o, vms: map[string]*vm{},
	}
	if n.shared() {
		n.state = networkSetup
	}
	return n
}

func (c *cloud) createNetwork(r *request) (any, error) {
	owner, err := c.ownerFor(r)
	if err != nil {
		return nil, err
	}
	n := c.newNetwork(r.text("name"), owner, c.zones.byID[r.text("zoneid")], c.networkOfferings.byID[r.text("networkofferingid")])
	n.displayText, n.domainName = cmp.Or(r.text("displaytext"), n.name), cmp.Or(r.text("networkdomain"), n.domainName)
	n.dns1, n.dns2 = r.text("dns1"), r.text("dns2")
	switch {
	case n.zone.securityGroups && !n.shared():
		return nil, invalid("Only shared guest network can be created in security group enabled zone")
	case (n.shared() || r.has("vlan")) && !r.caller.isAdmin():
		return nil, invalid("Only ROOT admin is allowed to create shared networks or to specify vlanId")
	case n.shared() && !r.has("account") && !r.has("projectid") && r.is("acltype", "Domain"):
		n.owner = nil
	case !r.is("acltype", "Account"):
		return nil, invalid("AclType should be Account for network of type %s", n.offering.guestType)
	}
	if n.subnet, err = c.subnetFor(r, n.offering); err != nil {
		return nil, err
	}
	if r.has("vpcid") && r.sent("dns1") {
		return nil, invalid("DNS can not be specified for a VPC tier")
	}
	if err := cmp.Or(c.checkGuestRange(r, n), checkNaming(r)); err != nil {
		return nil, err
	}
	if err := c.joinVPC(r, n); err != nil {
		return nil, err
	}
	if !n.shared() {
		if err := owner.charge(one(ResourceNetwork)); err != nil {
			return nil, err
		}
	}
	return object("network", c.networkView(c.networks.add(n))), nil
}

func (c *cloud) subnetFor(r *request, o *networkOffering) (*subnet, error) {
	given := r.has("gateway") || r.has("netmask")
	switch {
	case o.guestType == guestL2:
		return nil, nil
	case r.has("cidrsize") && (given || !o.routed):
		return nil, invalid("network cidrsize is only applicable on routed networks without gateway and netmask")
	case o.routed && !o.forVPC && given && !r.caller.isAdmin():
		return nil, invalid("Only root admin can set the gateway/netmask of Isolated networks with ROUTED mode")
	case o.routed && !o.forVPC && !given:
		cidr, err := c.routedRange(r.number("cidrsize"), 24, 30)
		if err != nil {
			return nil, err
		}
		return subnetOf(cidr), nil
	case !given && (o.forVPC || o.guestType == guestShared):
		return nil, invalid("Gateway/netmask are required when create network for VPC or of type Shared")
	case !given:
		return subnetOf(c.plan.guest), nil
	}
	s, err := parseSubnet(r.text("gateway"), r.text("netmask"))
	if err != nil || o.guestType != guestShared {
		return s, err
	}
	return s, s.narrow(r.text("startip"), r.text("endip"))
}

// routedRange allots a range to a routed network or VPC.
func (c *cloud) routedRange(bits, least, most int) (netip.Prefix, error) {
	switch {
	case bits == 0:
		return netip.Prefix{}, invalid("cidr or cidr size is required with ROUTED mode")
	case bits < least:
		return netip.Prefix{}, invalid("cidr size cannot be smaller than minimum cidr size %d", least)
	case bits > most:
		return netip.Prefix{}, invalid("cidr size cannot be bigger than maximum cidr size %d", most)
	}
	for a := c.plan.routed.Addr(); c.plan.routed.Contains(a); a = broadcast(netip.PrefixFrom(a, bits)).Next() {
		cidr := netip.PrefixFrom(a, bits)
		if c.networks.find(func(n *network) bool { return n.offering.routed && n.subnet.cidr.Overlaps(cidr) }) == nil &&
			c.vpcs.find(func(v *vpc) bool { return v.offering.routed && v.cidr.Overlaps(cidr) }) == nil {
			return cidr, nil
		}
	}
	return netip.Prefix{}, failed("Failed to allocate a CIDR with requested size %d", bits)
}

// implement starts a network's router, which takes a source NAT address if the
// network has none. A router without NAT takes one too, and it is listed as such.
func (c *cloud) implement(n *network) error {
	if n.shared() && !n.router.IsValid() {
		return n.addressRouter()
	}
	if n.state != networkAllocated {
		return nil
	}
	if n.vpc != nil {
		if err := c.startVPC(n.vpc); err != nil {
			return errNoRouter
		}
	} else if n.sourceNAT == nil && (n.offering.routed || n.offering.offers(serviceSourceNAT)) {
		ip, err := c.allocateIP(n.zone, n.owner, "")
		if err != nil {
			return errNoRouter
		}
		ip.network, ip.sourceNAT, ip.state, n.sourceNAT = n, true, ipAllocated, ip
	}
	n.state = networkImplemented
	c.programRouter(n)
	return nil
}

// errNoRouter is all that a job says of a router that could not start, whatever the cause.
var errNoRouter = failed("Unable to orchestrate the start of VM instance.")

// addressRouter gives a shared network's router the first address of the range that is still free.
func (n *network) addressRouter() error {
	for a := n.subnet.first; n.subnet.covers(a); a = a.Next() {
		if n.subnet.free(a) {
			n.router, n.subnet.used[a] = a, true
			return nil
		}
	}
	return errNoRouter
}

func (n *network) task(finish func() (any, error)) *task {
	return &task{instanceType: "Network", instanceID: n.id, queue: n.id, finish: finish}
}

func (c *cloud) updateNetwork(r *request) (*task, error) {
	n, err := accessible(c, r, &c.networks, r.text("id"))
	if err != nil {
		return nil, err
	}
	return n.task(func() (any, error) {
		if _, err := existing(c, &c.networks, n.id); err != nil {
			return nil, err
		}
		if err := checkNaming(r); err != nil {
			return nil, err
		}
		r.update("name", &n.name)
		r.update("displaytext", &n.displayText)
		r.update("networkdomain", &n.domainName)
		r.update("dns1", &n.dns1)
		r.update("dns2", &n.dns2)
		return object("network", c.networkView(n)), nil
	}), nil
}

func (c *cloud) deleteNetwork(r *request) (*task, error) {
	n, err := accessible(c, r, &c.networks, r.text("id"))
	if err != nil {
		return nil, err
	}
	return n.task(func() (any, error) {
		if r.flag("forced") && !r.caller.isAdmin() {
			return nil, invalid("Delete network with 'forced' option can only be called by root admins")
		}
		if len(n.vms) > 0 || !c.networks.has(n) {
			return nil, failed("Failed to delete network")
		}
		c.removeNetwork(n)
		return success, nil
	}).after(func() {
		if len(n.vms) == 0 && (!r.flag("forced") || r.caller.isAdmin()) {
			c.stripNetwork(n)
		}
	}), nil
}

func (c *cloud) removeNetwork(n *network) {
	discard(c, &c.networks, n)
	c.stripNetwork(n)
	if !n.shared() {
		n.owner.refund(one(ResourceNetwork))
	}
}

// stripNetwork removes a network's rules and releases its addresses.
func (c *cloud) stripNetwork(n *network) {
	for _, rule := range n.rules {
		c.removeFirewallRule(rule)
	}
	for _, ip := range n.zone.publicIPs {
		switch {
		case ip.network == n && ip.vpc != nil:
			c.removeRules(ip) // the address stays with the VPC
		case ip.network == n:
			c.releaseIP(ip)
		}
	}
}

func (c *cloud) createNetworkPermissions(r *request) (any, error) {
	n, err := accessible(c, r, &c.networks, r.text("networkid"))
	if err != nil {
		return nil, err
	}
	for _, name := range r.list("accounts") {
		a := c.accountNamed(name, cmp.Or(n.owner, c.admin).domain)
		if a == nil {
			return nil, invalid("Unable to find account by name %s", name)
		}
		n.permitted = append(n.permitted, a)
	}
	return success, nil
}

// listNetworks differs from other lists: an administrator who names no owner sees the whole of its domain.
func (c *cloud) listNetworks(r *request) (any, error) {
	covers, err := c.scope(r)
	if err != nil {
		return nil, err
	}
	wholeDomain := r.caller.role != RoleUser && !r.has("account") && !r.has("projectid") && !r.has("domainid")
	return listing[*network, networkResponse]{
		key: "network", rows: c.networks.candidates(r), view: c.networkView,
		match: func(n *network) bool {
			// Not even its ID shows a project's network without projectid.
			visible := n.owner == nil || slices.ContainsFunc(n.permitted, covers) ||
				(covers(n.owner) || wholeDomain && n.owner.domain == r.caller.domain) && (!n.owner.isProject || r.has("projectid"))
			return visible && r.is("zoneid", n.zone.id) && r.is("vpcid", idOf(n.vpc)) && r.is("networkofferingid", n.offering.id) &&
				r.is("type", n.offering.guestType) && r.is("acltype", n.aclType()) && r.is("traffictype", "Guest") &&
				r.agrees("forvpc", n.vpc != nil) && r.agrees("canusefordeploy", true)
		},
	}.all(c, r)
}

func (n *network) aclType() string {
	if n.owner == nil {
		return "Domain"
	}
	return "Account"
}

func (n *network) checkNameFree(name string) error {
	if n.vms[strings.ToLower(name)] != nil {
		return invalid("The vm with hostName %s already exists in the network domain: %s; network=%s", name, n.domainName, n.id)
	}
	return nil
}

type networkResponse struct {
	ID            string            `json:"id"`
	Name          string            `json:"name"`
	DisplayText   string            `json:"displaytext"`
	State         string            `json:"state"`
	Type          string            `json:"type"`
	TrafficType   string            `json:"traffictype"`
	ACLType       string            `json:"acltype"`
	CIDR          string            `json:"cidr,omitempty"`
	Gateway       string            `json:"gateway,omitempty"`
	Netmask       string            `json:"netmask,omitempty"`
	NetworkDomain string            `json:"networkdomain"`
	DNS1          string            `json:"dns1,omitempty"`
	DNS2          string            `json:"dns2,omitempty"`
	OfferingID    string            `json:"networkofferingid"`
	OfferingName  string            `json:"networkofferingname"`
	Conserve      bool              `json:"networkofferingconservemode"`
	EgressAllowed bool              `json:"egressdefaultpolicy"`
	Routing       string            `json:"ip4routing,omitempty"`
	VPCID         string            `json:"vpcid,omitempty"`
	VPCName       string            `json:"vpcname,omitempty"`
	ACLID         string            `json:"aclid,omitempty"`
	ACLName       string            `json:"aclname,omitempty"`
	CanDeploy     bool              `json:"canusefordeploy"`
	Created       string            `json:"created"`
	Services      []serviceResponse `json:"service"`
	Tags          []tagResponse     `json:"tags"`
	ownerFields
	zoneFields
}

func (c *cloud) networkView(n *network) networkResponse {
	o := n.offering
	v := networkResponse{
		ID: n.id, Name: n.name, DisplayText: n.displayText, State: n.state, Type: o.guestType, TrafficType: "Guest",
		ACLType: n.aclType(), NetworkDomain: n.domainName, DNS1: n.dns1, DNS2: n.dns2,
		OfferingID: o.id, OfferingName: o.name, Conserve: c.conserves(o), EgressAllowed: o.egressAllowed,
		VPCID: idOf(n.vpc), VPCName: nameOf(n.vpc), ACLID: idOf(n.acl), ACLName: nameOf(n.acl),
		CanDeploy: true, Created: timestamp(n.created), Services: describeServices(o.services, o.providerOf), Tags: c.tagViews(n.id),
		ownerFields: c.ownerFields(n.owner), zoneFields: n.zone.fields(),
	}
	if s := n.subnet; s != nil {
		v.CIDR, v.Gateway, v.Netmask = s.cidr.String(), s.gateway.String(), s.netmask()
	}
	if o.routed {
		v.Routing = "Static"
	}
	return v
}
