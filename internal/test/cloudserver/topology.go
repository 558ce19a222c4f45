package cloudserver

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// The Simulator hypervisor's routers hold no rules, so what they would hold is worked out from the rules' states.
// A rule that is Active has reached its router. In any other state the router has what it had before, if anything.
const active = "Active"

// topology returns what the routers and machines are like now, given what they were like before.
func (n networking) topology(before simulator.Topology, userData func(vmID string) []byte) simulator.Topology {
	t := simulator.Topology{PublicRange: before.PublicRange}
	for _, vm := range n.vms {
		m := machineIn(before, vm.ID)
		switch {
		case vm.running() && m.Boot == 0:
			m.Instance, m.Boot = vm.instance(userData(vm.ID)), 1
		case vm.State == "Stopping": // The guest runs until its host has been told.
		case !vm.running():
			m.Boot = 0
		}
		if m.ID != "" {
			m.Guarded, m.Admitted = len(vm.SecurityGroup) > 0, n.admittedTo(vm)
			t.Machines = append(t.Machines, m)
		}
		for _, nic := range vm.NIC {
			if nic.IPAddress.IsValid() && routerIn(t, nic.NetworkID).NetworkID == "" {
				t.Routers = append(t.Routers, n.router(nic, routerIn(before, nic.NetworkID)))
			}
		}
	}
	return t
}

func first[T any](all []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return found
}

func machineIn(t simulator.Topology, id string) simulator.Machine {
	return first(t.Machines, func(m simulator.Machine) bool { return m.ID == id })
}

func routerIn(t simulator.Topology, networkID string) simulator.Router {
	return first(t.Routers, func(r simulator.Router) bool { return r.NetworkID == networkID })
}

func ruleIn(balancers []simulator.Balancer, id string) simulator.Balancer {
	return first(balancers, func(b simulator.Balancer) bool { return b.RuleID == id })
}

func (v vmRow) instance(userData []byte) simulator.Instance {
	instance := simulator.Instance{
		ID: v.ID, Name: v.Name, DisplayName: v.DisplayName,
		Zone: v.ZoneName, Template: v.TemplateName, Offering: v.ServiceOfferingName, UserData: userData,
	}
	for _, nic := range slices.SortedFunc(slices.Values(v.NIC), func(a, b nicRow) int { return cmp.Compare(a.DeviceID, b.DeviceID) }) {
		address, _ := nic.IPAddress.MarshalText() // It is empty if there is none, and never fails.
		instance.Addresses = append(instance.Addresses, string(address))
		instance.MACs = append(instance.MACs, nic.MACAddress)
		instance.NetworkIDs = append(instance.NetworkIDs, nic.NetworkID)
	}
	return instance
}

func (n networking) admittedTo(vm vmRow) (admitted []simulator.Filter) {
	for _, group := range n.groups {
		if !slices.Contains(vm.SecurityGroup, group.Named) {
			continue
		}
		for _, rule := range group.IngressRule {
			sources := ranges(strings.Fields(rule.CIDR))
			for _, peer := range n.vms {
				if slices.ContainsFunc(peer.SecurityGroup, func(g Named) bool { return g.Name == rule.SecurityGroupName }) && len(peer.NIC) > 0 {
					sources = append(sources, peer.NIC[0].IPAddress.String()+"/32")
				}
			}
			if len(sources) > 0 {
				admitted = append(admitted, rule.filter(sources, nil))
			}
		}
	}
	return admitted
}

func (f filterRow) filter(sources, destinations ranges) simulator.Filter {
	orAny := func(n *int) int { return *cmp.Or(n, new(-1)) }
	return simulator.Filter{
		RuleID: f.ID, Protocol: strings.ToLower(f.Protocol), Ports: portRange(f.StartPort, f.EndPort),
		ICMPType: orAny(f.ICMPType), ICMPCode: orAny(f.ICMPCode), Sources: sources.prefixes(), Destinations: destinations.prefixes(),
	}
}

func (f filterRow) inForce(before []simulator.Filter) bool {
	return f.State == active || slices.ContainsFunc(before, func(had simulator.Filter) bool { return had.RuleID == f.ID })
}

// router returns that of a card's network. One that is not listed is a shared network, which has no rules.
func (n networking) router(card nicRow, before simulator.Router) simulator.Router {
	network := first(n.networks, func(row networkRow) bool { return row.ID == card.NetworkID })
	length, _ := net.IPMask(card.Netmask.AsSlice()).Size()
	r := simulator.Router{
		NetworkID: card.NetworkID, Name: card.NetworkName, Domain: cmp.Or(network.NetworkDomain, "internal"),
		VPCID: network.VPCID, Routed: network.IP4Routing != "", Gateway: netip.PrefixFrom(card.Gateway, length),
		Shared: network.ID == "", EgressAllowed: network.ID == "" || network.EgressDefaultPolicy,
	}
	for _, vm := range n.vms {
		if nic, found := vm.nicIn(r.NetworkID); found {
			r.Leases = append(r.Leases, simulator.Lease{MAC: nic.MACAddress, Name: vm.Name, Address: nic.IPAddress})
		}
	}
	n.addAddresses(&r)
	n.addFilters(&r, before)
	n.addACL(&r, network.ACLID, before)
	n.addForwards(&r, before)
	r.Balancers = simulator.Reloaded(before.Balancers, n.balancersOf(r, before))
	return r
}

func (n networking) addAddresses(r *simulator.Router) {
	for _, ip := range n.addresses {
		serves := ip.AssociatedNetworkID == r.NetworkID
		if ip.IsSourceNAT && (serves || r.VPCID != "" && ip.VPCID == r.VPCID) {
			r.SourceNAT = ip.IPAddress
		}
		if serves {
			r.Public = append(r.Public, ip.IPAddress)
		}
		if serves && ip.IsStaticNAT {
			r.StaticNAT = append(r.StaticNAT, simulator.StaticNAT{Public: ip.IPAddress, Private: ip.VMIPAddress})
		}
	}
}

func (n networking) addFilters(r *simulator.Router, before simulator.Router) {
	for _, rule := range n.firewall {
		if slices.Contains(r.Public, rule.IPAddress) && rule.inForce(before.Ingress) {
			r.Ingress = append(r.Ingress, rule.filter(rule.CIDRList, ranges{rule.IPAddress.String() + "/32"}))
		}
	}
	for _, rule := range slices.Concat(n.egress, n.routing) {
		filters, had := &r.Egress, before.Egress
		if rule.TrafficType == "Ingress" {
			filters, had = &r.Ingress, before.Ingress
		}
		if rule.NetworkID == r.NetworkID && rule.inForce(had) {
			*filters = append(*filters, rule.filter(rule.CIDRList, rule.DestCIDRList))
		}
	}
}

func (n networking) addACL(r *simulator.Router, aclID string, before simulator.Router) {
	var had []simulator.Filter
	for _, item := range before.ACL {
		had = append(had, item.Filter)
	}
	for _, rule := range slices.SortedFunc(slices.Values(n.aclItems), func(a, b filterRow) int { return a.Number - b.Number }) {
		item := simulator.ACLItem{Filter: rule.filter(rule.CIDRList, nil), Egress: rule.TrafficType == "Egress", Allow: rule.Action == "Allow"}
		if item.Egress {
			item.Filter = rule.filter(nil, rule.CIDRList)
		}
		if rule.ACLID == aclID && rule.inForce(had) {
			r.ACL = append(r.ACL, item)
		}
	}
}

func (n networking) addForwards(r *simulator.Router, before simulator.Router) {
	for _, rule := range n.forwards {
		forward := first(before.Forwards, func(had simulator.Forward) bool { return had.RuleID == rule.ID })
		if rule.State == active && slices.Contains(r.Public, rule.IPAddress) {
			forward = simulator.Forward{
				RuleID: rule.ID, Protocol: rule.Protocol, Public: rule.IPAddress, Private: rule.VMGuestIP, Sources: rule.CIDRList.prefixes(),
				PublicPorts: portRange(rule.PublicPort, rule.PublicEndPort), PrivatePorts: portRange(rule.PrivatePort, rule.PrivateEndPort),
			}
		}
		if forward.RuleID != "" {
			r.Forwards = append(r.Forwards, forward)
		}
	}
}

// balancersOf returns what a router was last sent. A rule without members stays in the state Add.
func (n networking) balancersOf(r simulator.Router, before simulator.Router) (sent []simulator.Balancer) {
	for _, rule := range n.balancers {
		b := ruleIn(before.Balancers, rule.ID)
		if slices.Contains(r.Public, rule.PublicIP) && rule.Protocol != "udp" && (rule.State == active || len(rule.members) == 0) {
			b = rule.balancer(r.NetworkID)
		}
		if len(b.Members) > 0 {
			sent = append(sent, b)
		}
	}
	return sent
}

func (rule balancerRow) balancer(networkID string) simulator.Balancer {
	sources, readable := simulator.ParseSources(rule.CIDRList)
	b := simulator.Balancer{
		RuleID: rule.ID, Public: netip.AddrPortFrom(rule.PublicIP, uint16(rule.PublicPort)), Algorithm: rule.Algorithm,
		Sources: sources, Unreadable: !readable, SendProxy: rule.Protocol == "tcp-proxy",
	}
	for _, vm := range rule.members {
		if nic, found := vm.nicIn(networkID); found {
			b.Members = append(b.Members, netip.AddrPortFrom(nic.IPAddress, uint16(rule.PrivatePort)))
		}
	}
	return b
}
