package simulator

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
)

// This file decides what the routers and hosts of a Topology do with a TCP connection.

var (
	// ErrNotPublic means that a host is not one of the cloud's public addresses.
	ErrNotPublic = errors.New("not a public address of the cloud")
	// ErrBlocked means that no rule lets a connection through.
	ErrBlocked = errors.New("blocked")
)

// outside stands for a server on the Internet when rules are evaluated. Nothing dials it.
var outside = netip.MustParseAddrPort("192.0.2.1:443")

func (p PortRange) admits(port int) bool {
	return p == PortRange{} || p.First <= port && port <= p.Last
}

func (f Filter) matches(source netip.Addr, to netip.AddrPort) bool {
	return (f.Protocol == protocolAll || f.Protocol == protocolTCP && f.Ports.admits(int(to.Port()))) &&
		cidrs(f.Sources).admit(source) && cidrs(f.Destinations).admit(to.Addr())
}

func anyMatches(filters []Filter, source netip.Addr, to netip.AddrPort) bool {
	return slices.ContainsFunc(filters, func(f Filter) bool { return f.matches(source, to) })
}

// aclPermits applies the first item that matches. Where none does, a router with NAT lets a connection out
// and not in. A routed tier that has been sent a list lets it go neither way.
func (r *Router) aclPermits(egress bool, source netip.Addr, to netip.AddrPort) bool {
	for _, item := range r.ACL {
		// The router's scripts make a line of these that the kernel refuses, and only log that.
		void := item.Protocol == protocolTCP && item.Ports == PortRange{}
		if r.Routed {
			void = len(item.Sources)+len(item.Destinations) > 1
		}
		if item.Egress == egress && !void && item.matches(source, to) {
			return item.Allow
		}
	}
	return egress && (!r.Routed || r.ACL == nil)
}

func (r *Router) letsOut(source netip.Addr, to netip.AddrPort) bool {
	if r.VPCID != "" {
		return r.aclPermits(true, source, to)
	}
	return anyMatches(r.Egress, source, to) != r.EgressAllowed
}

// letsIn is for a connection to a guest's own address.
func (r *Router) letsIn(source netip.Addr, to netip.AddrPort) bool {
	switch {
	case !r.Routed || r.Gateway.Masked().Contains(source):
		return true
	case r.VPCID != "":
		return r.aclPermits(false, source, to)
	}
	return anyMatches(r.Ingress, source, to)
}

// A seat is a running VM's place in its default network.
type seat struct {
	*Machine
	router  *Router
	address netip.Addr
}

func (t Topology) seatOf(vmID string) (seat, error) {
	i := slices.IndexFunc(t.Machines, func(m Machine) bool { return m.ID == vmID && m.Boot > 0 })
	if i < 0 {
		return seat{}, errors.New("the VM is not running")
	}
	s := seat{Machine: &t.Machines[i], router: &Router{EgressAllowed: true}}
	s.address, _ = netip.ParseAddr(s.Addresses[0]) // It has none on a layer 2 network, which has no router either.
	if r := t.routerWith(func(r Router) bool { return r.NetworkID == s.NetworkIDs[0] }); r != nil {
		s.router = r
	}
	return s, nil
}

func (t Topology) routerWith(match func(Router) bool) *Router {
	if i := slices.IndexFunc(t.Routers, match); i >= 0 {
		return &t.Routers[i]
	}
	return nil
}

func (t Topology) holderOf(public netip.Addr) *Router {
	return t.routerWith(func(r Router) bool { return slices.Contains(r.Public, public) })
}

// sourceOf returns the address from which a VM's connection reaches a public address.
func (t Topology) sourceOf(vmID string, to netip.AddrPort) (netip.Addr, error) {
	if !t.PublicRange.Contains(to.Addr()) {
		return netip.Addr{}, ErrNotPublic
	}
	from, err := t.seatOf(vmID)
	if err != nil {
		return netip.Addr{}, err
	}
	own, holder := from.router, t.holderOf(to.Addr())
	if (holder != own || own.VPCID != "") && !own.letsOut(from.address, to) {
		return netip.Addr{}, fmt.Errorf("%w by the egress rules of network %s", ErrBlocked, own.Name)
	}
	sameVPC := holder != nil && own.VPCID != "" && holder.VPCID == own.VPCID
	if !own.SourceNAT.IsValid() || holder == own || sameVPC {
		return from.address, nil
	}
	return own.SourceNAT, nil
}

// A route is where a public port leads.
type route struct {
	ruleID string
	// targets are those that run.
	targets []backend
}

type backend struct {
	vmID string
	port int
}

func (t Topology) route(source netip.Addr, to netip.AddrPort) (route, error) {
	noRule := fmt.Errorf("%w: no load balancer or forwarding rule in force has the port", ErrBlocked)
	r, port := t.holderOf(to.Addr()), int(to.Port())
	if r == nil {
		return route{}, noRule
	}
	var (
		ruleID  string
		members []netip.AddrPort
		sources cidrs
	)
	b := slices.IndexFunc(r.Balancers, func(b Balancer) bool { return b.Public == to })
	f := slices.IndexFunc(r.Forwards, func(f Forward) bool {
		return f.Public == to.Addr() && f.Protocol == protocolTCP && f.PublicPorts.admits(port)
	})
	switch {
	case b >= 0:
		ruleID, members, sources = r.Balancers[b].RuleID, r.Balancers[b].Members, r.Balancers[b].Sources
	case f >= 0:
		rule := r.Forwards[f]
		private := netip.AddrPortFrom(rule.Private, uint16(rule.PrivatePorts.First+port-rule.PublicPorts.First))
		ruleID, members, sources = rule.RuleID, []netip.AddrPort{private}, rule.Sources
	default:
		return route{}, noRule
	}
	switch {
	case r.VPCID == "" && !anyMatches(r.Ingress, source, to):
		return route{}, fmt.Errorf("%w by the firewall, for source %s", ErrBlocked, source)
	// The router itself answers a balanced connection, before any ACL.
	case r.VPCID != "" && b < 0 && !r.aclPermits(false, source, members[0]):
		return route{}, fmt.Errorf("%w by the tier's ACL, for source %s", ErrBlocked, source)
	case !sources.admit(source):
		return route{}, fmt.Errorf("%w by the rule's cidrlist, for source %s", ErrBlocked, source)
	}
	return route{ruleID, t.targetsAt(r.NetworkID, members)}, nil
}

func (t Topology) targetsAt(networkID string, members []netip.AddrPort) (targets []backend) {
	for _, member := range members {
		for _, m := range t.Machines {
			if card := slices.Index(m.NetworkIDs, networkID); m.Boot > 0 && card >= 0 && m.Addresses[card] == member.Addr().String() {
				targets = append(targets, backend{m.ID, int(member.Port())})
			}
		}
	}
	return targets
}

// admits applies a VM's security groups, and the rules of a routed network, to a connection to the VM's own address.
func (t Topology) admits(source netip.Addr, to backend) bool {
	s, err := t.seatOf(to.vmID)
	if err != nil {
		return false
	}
	address := netip.AddrPortFrom(s.address, uint16(to.port))
	return (!s.Guarded || anyMatches(s.Admitted, source, address)) && s.router.letsIn(source, address)
}
