package simulator

import (
	"net/netip"
	"slices"
)

// Topology is what real routers and machines must be like to match the cloud at one moment.
type Topology struct {
	// PublicRange contains all the public addresses.
	PublicRange netip.Prefix
	// Routers has one for each network with a range and a VM in it. A VPC has one for each tier.
	Routers []Router
	// Machines are the VMs that have run and are not expunged.
	Machines []Machine
}

// Machine is a VM with a disk.
type Machine struct {
	Instance
	// Boot counts its starts, so that a restart between two looks is seen. It is zero while the VM is off.
	Boot int
	// Guarded is true if it has security groups. They drop all that is not Admitted, from a member too.
	Guarded  bool
	Admitted []Filter
}

// Router is a network's virtual router, with the rules that are in force on it, whatever the API lists.
type Router struct {
	NetworkID, Name, Domain string
	// VPCID is set for a tier, and Routed for a network whose guests are reached at their own addresses.
	VPCID          string
	Routed, Shared bool
	// Gateway is its address in the guest network, with that network's length.
	Gateway netip.Prefix
	// SourceNAT is invalid on a shared or routed network, which has no public addresses either.
	SourceNAT netip.Addr
	Public    []netip.Addr
	Leases    []Lease

	// Ingress is what the public addresses admit, or what may enter a routed network.
	Ingress []Filter
	// Egress is what may leave the network or, if EgressAllowed, what may not.
	Egress        []Filter
	EgressAllowed bool
	// ACL takes the place of those in a tier. It is in order, and nil until the router is sent a list.
	ACL []ACLItem

	Balancers []Balancer
	Forwards  []Forward
	StaticNAT []StaticNAT
}

// Lease is a VM's address in a network.
type Lease struct {
	MAC, Name string
	Address   netip.Addr
}

// PortRange is zero for all ports.
type PortRange struct{ First, Last int }

// Filter matches packets. An empty list matches any address, and a negative ICMP field any value.
type Filter struct {
	// RuleID is set only for the rules of CloudStack's own server.
	RuleID                string
	Protocol              string
	Ports                 PortRange
	ICMPType, ICMPCode    int
	Sources, Destinations []netip.Prefix
}

// ACLItem is a tier's rule. It has Sources for what comes in, and Destinations for what goes out.
type ACLItem struct {
	Filter
	Egress, Allow bool
}

// Forward is a port forwarding rule. Its two ranges have the same length.
type Forward struct {
	RuleID, Protocol          string
	Public, Private           netip.Addr
	PublicPorts, PrivatePorts PortRange
	Sources                   []netip.Prefix
}

// StaticNAT gives a guest a public address of its own.
type StaticNAT struct{ Public, Private netip.Addr }

// Topology returns a copy of what the cloud's routers and machines are like now.
func (s *Server) Topology() Topology { return s.cloud.topology() }

func (c *cloud) topology() Topology {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := Topology{PublicRange: c.plan.public}
	for _, v := range c.vms.where(func(v *vm) bool { return v.boots > 0 }) {
		m := Machine{Instance: v.instance(), Guarded: len(v.securityGroups) > 0, Admitted: c.admittedTo(v)}
		if v.up {
			m.Boot = v.boots
		}
		t.Machines = append(t.Machines, m)
	}
	for _, n := range c.networks.rows {
		if len(n.vms) > 0 && n.subnet.cidr.IsValid() {
			t.Routers = append(t.Routers, c.routerOf(n))
		}
	}
	return t
}

func (c *cloud) routerOf(n *network) Router {
	r := Router{
		NetworkID: n.id, Name: n.name, Domain: n.domainName, Routed: n.offering.routed, Shared: n.shared(),
		Gateway: netip.PrefixFrom(n.subnet.gateway, n.subnet.cidr.Bits()),
		Ingress: filters(n.rules, trafficIngress), Egress: filters(n.rules, trafficEgress),
		EgressAllowed: n.offering.egressAllowed || !n.offering.offers(serviceFirewall),
	}
	nat := n.sourceNAT
	if n.vpc != nil {
		r.VPCID, nat = n.vpc.id, n.vpc.sourceNAT
	}
	if nat != nil && !r.Routed {
		r.SourceNAT = nat.address
	}
	if n.aclInForce != nil {
		r.ACL = append([]ACLItem{}, convert(n.aclInForce, aclRule.exported)...)
	}
	for _, v := range c.vms.rows {
		if card := v.nicIn(n); card != nil {
			r.Leases = append(r.Leases, Lease{MAC: card.mac, Name: v.name, Address: card.address})
		}
	}
	for _, ip := range c.publicIPs.where(func(ip *publicIP) bool { return ip.network == n }) {
		r.addPublic(ip)
	}
	return r
}

func (r *Router) addPublic(ip *publicIP) {
	guest := func(v *vm) netip.Addr { return v.nicIn(ip.network).address }
	r.Public = append(r.Public, ip.address)
	for _, f := range filters(ip.firewall, trafficIngress) {
		f.Destinations = []netip.Prefix{netip.PrefixFrom(ip.address, 32)}
		r.Ingress = append(r.Ingress, f)
	}
	for _, b := range ip.balancers {
		if b.inForce != nil && b.transport() == protocolTCP {
			r.Balancers = append(r.Balancers, b.inForce.Balancer)
		}
	}
	for _, f := range ip.forwards {
		if to := f.inForce; to != nil {
			r.Forwards = append(r.Forwards, Forward{
				RuleID: f.id, Protocol: f.protocol, Public: ip.address, Private: guest(to.vm),
				PublicPorts: f.public.exported(), PrivatePorts: to.private.exported(), Sources: slices.Clone(f.sources),
			})
		}
	}
	if ip.natTarget != nil {
		r.StaticNAT = append(r.StaticNAT, StaticNAT{Public: ip.address, Private: guest(ip.natTarget)})
	}
}

func filters(rules []*firewallRule, direction string) []Filter {
	var active []Filter
	for _, f := range rules {
		if f.inForce && f.direction == direction {
			active = append(active, f.filter(f.sources, f.destinations))
		}
	}
	return active
}

func (t traffic) filter(sources, destinations cidrs) Filter {
	return Filter{
		Protocol: t.protocol, Ports: t.ports.exported(), ICMPType: t.icmpType, ICMPCode: t.icmpCode,
		Sources: slices.Clone(sources), Destinations: slices.Clone(destinations),
	}
}

func (rule aclRule) exported() ACLItem {
	if rule.direction == trafficEgress {
		return ACLItem{Filter: rule.filter(nil, rule.peers), Egress: true, Allow: rule.action == actionAllow}
	}
	return ACLItem{Filter: rule.filter(rule.peers, nil), Allow: rule.action == actionAllow}
}

func (p ports) exported() PortRange { return PortRange{p.start, p.end} }
