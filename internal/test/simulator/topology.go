package simulator

import (
	"net/netip"
	"slices"
)

// Topology is what real routers and machines must be like to match the cloud at one moment.
type Topology struct {
	// Routers has one for each isolated network behind NAT, and each shared network, with a VM in it.
	Routers []Router
	// Machines are the VMs that have run and are not expunged.
	Machines []Machine
}

// Machine is a VM with a disk.
type Machine struct {
	Instance
	// Boot counts its starts, so that a restart between two looks is seen. It is zero while the VM is off.
	Boot int
}

// Router is a network's virtual router, with the rules that are in force on it, whatever the API lists.
type Router struct {
	NetworkID, Domain string
	// Gateway is its address in the guest network, with that network's length.
	Gateway netip.Prefix
	// SourceNAT is invalid on a shared network, which has no public addresses or rules either.
	SourceNAT netip.Addr
	Public    []netip.Addr
	Leases    []Lease

	// Ingress is what the public addresses admit.
	Ingress []Filter
	// Egress is what may leave the network or, if EgressAllowed, what may not.
	Egress        []Filter
	EgressAllowed bool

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
	Protocol              string
	Ports                 PortRange
	ICMPType, ICMPCode    int
	Sources, Destinations []netip.Prefix
}

// Forward is a port forwarding rule. Its two ranges have the same length.
type Forward struct {
	Protocol                  string
	Public, Private           netip.Addr
	PublicPorts, PrivatePorts PortRange
	Sources                   []netip.Prefix
}

// StaticNAT gives a guest a public address of its own.
type StaticNAT struct{ Public, Private netip.Addr }

// Topology returns a copy of what the cloud's routers and machines are like now.
func (s *Server) Topology() Topology {
	c := s.cloud
	c.mu.Lock()
	defer c.mu.Unlock()
	var t Topology
	for _, v := range c.vms.where(func(v *vm) bool { return v.boots > 0 }) {
		m := Machine{Instance: v.instance()}
		if v.up {
			m.Boot = v.boots
		}
		t.Machines = append(t.Machines, m)
	}
	for _, n := range c.networks.rows {
		if len(n.vms) > 0 && (n.shared() || n.sourceNAT != nil) {
			t.Routers = append(t.Routers, c.routerOf(n))
		}
	}
	return t
}

func (c *cloud) routerOf(n *network) Router {
	r := Router{
		NetworkID: n.id, Domain: n.domainName, Gateway: netip.PrefixFrom(n.subnet.gateway, n.subnet.cidr.Bits()),
		Egress: filters(n.rules), EgressAllowed: n.offering.egressAllowed,
	}
	if n.sourceNAT != nil {
		r.SourceNAT = n.sourceNAT.address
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
	for _, f := range filters(ip.firewall) {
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
				Protocol: f.protocol, Public: ip.address, Private: guest(to.vm),
				PublicPorts: f.public.exported(), PrivatePorts: to.private.exported(), Sources: slices.Clone(f.sources),
			})
		}
	}
	if ip.natTarget != nil {
		r.StaticNAT = append(r.StaticNAT, StaticNAT{Public: ip.address, Private: guest(ip.natTarget)})
	}
}

func filters(rules []*firewallRule) []Filter {
	var active []Filter
	for _, f := range rules {
		if f.inForce {
			active = append(active, Filter{
				Protocol: f.protocol, Ports: f.ports.exported(), ICMPType: f.icmpType, ICMPCode: f.icmpCode,
				Sources: slices.Clone(f.sources), Destinations: slices.Clone(f.destinations),
			})
		}
	}
	return active
}

func (p ports) exported() PortRange { return PortRange{p.start, p.end} }
