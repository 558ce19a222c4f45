package simulator

import (
	"cmp"
	"crypto/sha256"
	"net/netip"
	"time"
)

const (
	ipFree       = "Free"
	ipReserved   = "Reserved"
	ipAllocating = "Allocating"
	ipAllocated  = "Allocated"
)

// publicIP is an address of a zone's pool. Its ID outlives every allocation.
type publicIP struct {
	record
	address netip.Addr
	zone    *zone
	// dedicatedTo is the one account that may have it, if any.
	dedicatedTo *account
	allocation
}

type allocation struct {
	state     string
	allocated time.Time
	sourceNAT bool
	vpc       *vpc
	// network is set, in a VPC, only while the address has rules or static NAT.
	network   *network
	firewall  []*firewallRule
	balancers []*balancer
	forwards  []*forward
	// natTarget is the VM of the static NAT, if there is one.
	natTarget *vm
}

var publicIPCommands = []command{
	{name: "associateIpAddress", start: (*cloud).associateIPAddress, params: owned(
		ref("networkid", kindNetwork), ref("vpcid", kindVPC), ref("zoneid", kindZone), text("ipaddress"), flag("fordisplay"))},
	{
		name:   "disassociateIpAddress",
		start:  (*cloud).disassociateIPAddress,
		steps:  1,
		params: []param{ref("id", kindPublicIP), text("ipaddress")},
	},
	{name: "reserveIpAddress", run: (*cloud).reserveIPAddress, params: owned(target(kindPublicIP)...)},
	{name: "listPublicIpAddresses", run: (*cloud).listPublicIPAddresses, params: scoped(
		ref("id", kindPublicIP), text("ipaddress"), ref("zoneid", kindZone), ref("associatednetworkid", kindNetwork),
		ref("networkid", kindNetwork), ref("vpcid", kindVPC), text("state"), flag("allocatedonly"), flag("issourcenat"),
		flag("isstaticnat"), flag("forvirtualnetwork"), mapping("tags"))},
}

func (ip *publicIP) freeFor(a *account) bool {
	return ip.state == ipFree && (ip.dedicatedTo == nil || ip.dedicatedTo == a)
}

// allocateIP takes the wanted address, or else the lowest free one, from the owner's own range if it has one.
func (c *cloud) allocateIP(z *zone, owner *account, wanted string) (*publicIP, error) {
	ip := cmp.Or(
		first(z.publicIPs, func(ip *publicIP) bool { return ip.name == wanted && ip.state == ipReserved && ip.owner == owner }),
		first(z.publicIPs, func(ip *publicIP) bool { return wanted == "" && ip.state == ipFree && ip.dedicatedTo == owner }),
		first(z.publicIPs, func(ip *publicIP) bool { return (wanted == "" || ip.name == wanted) && ip.freeFor(owner) }))
	if ip == nil {
		return nil, errorf(codeNoCapacity, "Insufficient address capacity")
	}
	if ip.state == ipFree && ip.dedicatedTo == nil { // A dedicated range is counted whole.
		if err := owner.charge(one(ResourcePublicIP)); err != nil {
			return nil, err
		}
	}
	ip.owner, ip.listedAt = owner, c.listTime()
	ip.allocation = allocation{state: ipAllocating, allocated: time.Now()}
	return ip, nil
}

func (c *cloud) reserveIPAddress(r *request) (any, error) {
	owner, err := c.ownerFor(r)
	if err != nil {
		return nil, err
	}
	ip := c.publicIPs.byID[r.text("id")]
	if _, err := c.allocateIP(ip.zone, owner, ip.name); err != nil {
		return nil, err
	}
	ip.state = ipReserved
	return object("ipaddress", c.publicIPView(ip)), nil
}

// releaseIP ends a reservation too.
func (c *cloud) releaseIP(ip *publicIP) {
	if ip.state == ipFree {
		return
	}
	c.endStaticNAT(ip)
	c.removeRules(ip)
	c.dropTags(ip.id)
	if ip.network != nil && ip.network.sourceNAT == ip {
		ip.network.sourceNAT = nil
	}
	if ip.dedicatedTo == nil {
		ip.owner.refund(one(ResourcePublicIP))
	}
	ip.owner, ip.allocation = nil, allocation{state: ipFree}
}

func (ip *publicIP) revokeRules() {
	for _, b := range ip.balancers {
		b.revoke()
	}
	for _, f := range ip.forwards {
		f.revoke()
	}
	for _, rule := range ip.firewall {
		rule.state = ruleRevoked
	}
}

func (c *cloud) removeRules(ip *publicIP) {
	for _, b := range ip.balancers {
		c.removeBalancer(b)
	}
	for _, f := range ip.forwards {
		c.removeForward(f)
	}
	for _, rule := range ip.firewall {
		c.removeFirewallRule(rule)
	}
}

// addressHolder returns the VPC or network that a request wants an address for.
func (c *cloud) addressHolder(r *request) (holder *record, z *zone, err error) {
	if r.has("vpcid") {
		v, err := accessible(c, r, &c.vpcs, r.text("vpcid"))
		if err != nil {
			return nil, nil, err
		}
		return &v.record, v.zone, nil
	}
	if !r.has("networkid") {
		return nil, nil, invalid("Unable to figure out zone to assign ip to. Please specify either networkId, or vpcId in the call")
	}
	n, err := existing(c, &c.networks, r.text("networkid"))
	if err != nil {
		return nil, nil, err
	}
	if err := r.caller.checkAccess(&n.record); err != nil {
		return nil, nil, err
	}
	if n.shared() {
		return nil, nil, invalid("Associate IP address can only be called on networks with " +
			"Source Nat, Port Forwarding or Load balancing services enabled")
	}
	return &n.record, n.zone, nil
}

func (c *cloud) associateIPAddress(r *request) (*task, error) {
	holder, z, err := c.addressHolder(r)
	if err != nil {
		return nil, err
	}
	named, err := c.namedOwner(r)
	switch {
	case err != nil:
		return nil, err
	case named != nil && named != holder.owner:
		return nil, named.deniedOn(holder)
	case !r.is("zoneid", z.id):
		return nil, invalid("The network or VPC is not in zone %s", r.text("zoneid"))
	}
	ip, err := c.allocateIP(z, holder.owner, r.text("ipaddress"))
	if err != nil && asAPIError(err).Code == codeQuota {
		return nil, errorf(codeAccountLimit, "Maximum number of public IP addresses for account: %s has been exceeded.",
			holder.owner.accountName())
	} else if err != nil {
		return nil, err
	}
	// The address may be released, and taken again, before the job runs.
	since := ip.allocated
	stillOurs := func() bool { return ip.allocated.Equal(since) }
	return &task{
		instanceType: "IpAddress", instanceID: ip.id, creates: true, queue: holder.id,
		finish: func() (any, error) {
			v, n := c.vpcs.byID[holder.id], c.networks.byID[holder.id]
			switch {
			case !stillOurs() || v == nil && n == nil:
				return nil, failed("Failed to assign IP address")
			case n != nil && n.vpc != nil:
				return nil, invalid("Can't assign ip to the network directly when network belongs to VPC.Specify vpcId to associate ip address to VPC")
			case n != nil && !n.offering.offers(serviceSourceNAT):
				return nil, invalid("In zone of type Advanced ip address can be associated only " +
					"to the network of guest type Isolated with the SourceNat enabled")
			case n != nil && n.sourceNAT == nil:
				ip.sourceNAT, n.sourceNAT = true, ip
			}
			ip.state, ip.vpc, ip.network = ipAllocated, v, n
			return object("ipaddress", c.publicIPView(ip)), nil
		},
		undo: func() {
			if stillOurs() {
				c.releaseIP(ip)
			}
		},
	}, nil
}

func (c *cloud) disassociateIPAddress(r *request) (*task, error) {
	if r.has("id") == r.has("ipaddress") {
		return nil, invalid("Please specify either IP address or IP address ID")
	}
	address, _ := netip.ParseAddr(r.text("ipaddress")) // a failed parse finds nothing
	ip := cmp.Or(c.publicIPs.byID[r.text("id")], c.byAddress[address])
	if ip == nil {
		return nil, invalid("Unable to find IP address by IP address=%s", r.text("ipaddress"))
	}
	checkAccess := func() error {
		if ip.state == ipFree {
			return nil
		}
		return r.caller.checkAccess(&ip.record)
	}
	bound := func() bool { return ip.sourceNAT && (ip.vpc != nil || ip.network.state != networkAllocated) }
	return &task{
		instanceType: "IpAddress", instanceID: ip.id, queue: idOf(ip.network),
		store: func() error {
			if checkAccess() == nil && !bound() {
				ip.revokeRules()
			}
			return nil
		},
		steps: []func(){func() {
			if checkAccess() == nil && !bound() {
				c.removeRules(ip)
			}
		}},
		finish: func() (any, error) {
			if err := checkAccess(); err != nil {
				return nil, err
			}
			if bound() {
				return nil, failed("ip address is used for source nat purposes and can not be disassociated.")
			}
			c.releaseIP(ip)
			return success, nil
		},
	}, nil
}

func (c *cloud) listPublicIPAddresses(r *request) (any, error) {
	covers, err := c.scope(r)
	if err != nil {
		return nil, err
	}
	wantsFree := r.has("state") && (r.is("state", ipFree) || r.is("state", ipReserved))
	allocatedOnly := r.flagOr("allocatedonly", !wantsFree)
	if wantsFree && allocatedOnly {
		return nil, invalid("Conflict: allocatedonly is true but state is Free")
	}
	if allocatedOnly && !r.has("state") {
		r.values["state"] = ipAllocated
	}
	asker, _ := c.ownerFor(r) // The scope has been checked.
	if r.caller.isAdmin() && !allocatedOnly && !r.has("domainid") && !r.has("projectid") {
		covers = func(owner *account) bool { return owner != nil }
	}
	// networkid is the network that an address comes from, not the one it serves.
	if r.has("networkid") || !r.flagOr("forvirtualnetwork", true) {
		return paginate(c, r, "publicipaddress", c.sharedAddresses(r, covers, allocatedOnly), c.sharedAddressView)
	}
	return listing[*publicIP, publicIPResponse]{
		key: "publicipaddress", rows: c.publicIPs.candidates(r), view: c.publicIPView,
		match: func(ip *publicIP) bool {
			return (covers(ip.owner) || ip.freeFor(asker) && !allocatedOnly) && r.is("ipaddress", ip.name) &&
				r.is("zoneid", ip.zone.id) && r.is("associatednetworkid", idOf(ip.network)) && r.is("vpcid", idOf(ip.vpc)) &&
				r.is("state", ip.state) && r.agrees("issourcenat", ip.sourceNAT) && r.agrees("isstaticnat", ip.natTarget != nil)
		},
	}.all(c, r)
}

// sharedAddress is an address of a shared network, which the real server keeps
// in the same table as the public ones.
type sharedAddress struct {
	network *network
	address netip.Addr
	owner   *account
}

func (a sharedAddress) state() string {
	if a.owner == nil && a.address != a.network.router {
		return ipFree
	}
	return ipAllocated
}

func (c *cloud) sharedAddresses(r *request, covers func(*account) bool, allocatedOnly bool) []sharedAddress {
	var rows []sharedAddress
	for _, n := range c.networks.where((*network).shared) {
		if r.flag("forvirtualnetwork") || !r.is("networkid", n.id) || !r.is("zoneid", n.zone.id) ||
			n.owner != nil && !r.caller.mayAccess(n.owner) {
			continue
		}
		showsFree := !allocatedOnly &&
			(n.owner != nil || c.settings.listSharedAddresses || r.caller.role != RoleUser && r.caller.domain == c.root)
		owners := map[netip.Addr]*account{}
		for _, v := range n.vms {
			owners[v.nicIn(n).address] = v.owner
		}
		for a := n.subnet.first; n.subnet.covers(a); a = a.Next() {
			row := sharedAddress{n, a, owners[a]}
			visible := covers(row.owner) || showsFree && (n.subnet.free(a) || a == n.router && (n.owner != nil || r.caller.role != RoleUser))
			if visible && r.is("ipaddress", a.String()) && r.like("keyword", a.String()) && r.is("state", row.state()) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

type publicIPResponse struct {
	ID                string        `json:"id"`
	Address           string        `json:"ipaddress"`
	State             string        `json:"state"`
	Allocated         string        `json:"allocated,omitempty"`
	SourceNAT         bool          `json:"issourcenat"`
	StaticNAT         bool          `json:"isstaticnat"`
	ForVirtualNetwork bool          `json:"forvirtualnetwork"`
	System            bool          `json:"issystem"`
	VMType            string        `json:"virtualmachinetype,omitempty"`
	HasRules          bool          `json:"hasrules"`
	SourceNetworkID   string        `json:"networkid,omitempty"`
	NetworkID         string        `json:"associatednetworkid,omitempty"`
	NetworkName       string        `json:"associatednetworkname,omitempty"`
	VPCID             string        `json:"vpcid,omitempty"`
	VPCName           string        `json:"vpcname,omitempty"`
	VMID              string        `json:"virtualmachineid,omitempty"`
	VMName            string        `json:"virtualmachinename,omitempty"`
	VMAddress         string        `json:"vmipaddress,omitempty"`
	Tags              []tagResponse `json:"tags"`
	ownerFields
	zoneFields
}

func (c *cloud) publicIPView(ip *publicIP) publicIPResponse {
	v := publicIPResponse{
		ID: ip.id, Address: ip.name, State: ip.state, Allocated: timestamp(ip.allocated), SourceNAT: ip.sourceNAT,
		ForVirtualNetwork: true, HasRules: len(ip.firewall)+len(ip.balancers)+len(ip.forwards) > 0,
		SourceNetworkID: derivedUUID(ip.zone.id, "public network"),
		NetworkID:       idOf(ip.network), NetworkName: nameOf(ip.network), VPCID: idOf(ip.vpc), VPCName: nameOf(ip.vpc),
		Tags: c.tagViews(ip.id), zoneFields: ip.zone.fields(),
	}
	if guest := ip.natTarget; guest != nil {
		v.StaticNAT, v.VMID, v.VMName, v.VMAddress = true, guest.id, guest.name, guest.nicIn(ip.network).address.String()
	}
	if ip.owner != nil {
		v.ownerFields = c.ownerFields(ip.owner)
	}
	return v
}

func (c *cloud) sharedAddressView(a sharedAddress) publicIPResponse {
	v := publicIPResponse{
		ID: derivedUUID(a.network.id, a.address.String()), Address: a.address.String(), State: a.state(),
		SourceNetworkID: a.network.id, Tags: []tagResponse{}, zoneFields: a.network.zone.fields(),
	}
	if a.owner != nil {
		v.ownerFields = c.ownerFields(a.owner)
	}
	if a.address == a.network.router {
		v.System, v.VMType = true, "DomainRouter"
	}
	return v
}

// derivedUUID is a stable ID for something that is shown but not stored.
func derivedUUID(parentID, name string) string {
	sum := sha256.Sum256([]byte(parentID + name))
	return formatUUID(sum[:])
}
