package simulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

var (
	// ErrNotPublic means that a host is not one of the simulator's public addresses.
	ErrNotPublic = errors.New("not a public address of the simulator")
	// ErrBlocked means that no rule lets a connection through.
	ErrBlocked = errors.New("blocked")
)

// outside stands for a server on the Internet when rules are evaluated. Nothing dials it.
var outside = netip.MustParseAddrPort("192.0.2.1:443")

// AllowsEgress reports whether a VM may open a TCP connection out of its
// default network, judged by HTTPS to an address on the Internet.
func (s *Server) AllowsEgress(id string) bool {
	c := s.cloud
	c.mu.Lock()
	defer c.mu.Unlock()
	v := c.vms.byID[id]
	return v != nil && v.nics[0].mayReach(outside)
}

// DialFrom connects a VM to a public address and port, as its virtual router
// would. Within one network the source is the guest's address, and egress rules
// play no part, though a tier's ACL does. Elsewhere it is the source NAT address.
//
// The error wraps ErrNotPublic if the host is not a public address, and
// ErrBlocked if the rules stop the connection.
func (s *Server) DialFrom(ctx context.Context, id string, hostport string) (net.Conn, error) {
	conn, err := s.cloud.dialFrom(ctx, id, hostport)
	if err != nil {
		return nil, fmt.Errorf("dial %s from VM %s: %w", hostport, id, err)
	}
	return conn, nil
}

func (c *cloud) dialFrom(ctx context.Context, id, hostport string) (net.Conn, error) {
	to, err := netip.ParseAddrPort(hostport)
	if err != nil {
		return nil, ErrNotPublic
	}
	source, err := c.sourceOf(id, to)
	if err != nil {
		return nil, err
	}
	return c.connect(ctx, source, to)
}

func (c *cloud) sourceOf(id string, to netip.AddrPort) (netip.Addr, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ip, v := c.byAddress[to.Addr()], c.vms.byID[id]
	switch {
	case ip == nil:
		return netip.Addr{}, ErrNotPublic
	case v == nil || !v.up:
		return netip.Addr{}, errors.New("the VM is not running")
	}
	card := v.nics[0]
	n := card.network
	if (ip.network != n || n.vpc != nil) && !card.mayReach(to) {
		return netip.Addr{}, fmt.Errorf("%w by the egress rules of network %s", ErrBlocked, n.name)
	}
	nat := n.sourceNAT
	if n.vpc != nil {
		nat = n.vpc.sourceNAT
	}
	if nat == nil || ip.network == n || ip.vpc != nil && ip.vpc == n.vpc {
		return card.address, nil
	}
	return nat.address, nil
}

// mayReach applies the egress side of the NIC's network to a TCP connection.
func (card *nic) mayReach(to netip.AddrPort) bool {
	n := card.network
	switch {
	case n.vpc != nil:
		return n.permits(trafficEgress, to.Addr(), int(to.Port()))
	case !n.offering.offers(serviceFirewall):
		return true
	}
	// Where the offering allows egress by default, a rule blocks instead.
	return anyRuleMatches(n.rules, trafficEgress, card.address, to) != n.offering.egressAllowed
}

func anyRuleMatches(rules []*firewallRule, direction string, source netip.Addr, to netip.AddrPort) bool {
	return slices.ContainsFunc(rules, func(f *firewallRule) bool {
		return f.inForce && f.direction == direction && f.coversTCP(int(to.Port())) &&
			f.sources.admit(source) && f.destinations.admit(to.Addr())
	})
}

// route is where a public port leads.
type route struct {
	ruleID string
	// vms are the running targets, in the order in which to try them.
	vms  []*vm
	port int
	// leadsTo reports whether the rule still has a target.
	leadsTo func(*vm) bool
}

func (c *cloud) route(source netip.Addr, to netip.AddrPort) (route, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ip, port := c.byAddress[to.Addr()], int(to.Port())
	var (
		rt      route
		sources cidrs
	)
	b := first(ip.balancers, func(b *balancer) bool {
		return b.inForce != nil && b.transport() == protocolTCP && b.public.admit(port)
	})
	f := first(ip.forwards, func(f *forward) bool { return f.inForce != nil && f.protocol == protocolTCP && f.public.admit(port) })
	switch {
	case b != nil:
		leadsTo := func(v *vm) bool { return b.inForce != nil && slices.Contains(b.inForce.vms, v) }
		rt, sources = route{b.id, b.nextMembers(), b.inForce.privatePort, leadsTo}, b.inForce.Sources
	case f != nil:
		leadsTo := func(v *vm) bool { return f.inForce != nil && f.inForce.vm == v }
		rt, sources = route{f.id, []*vm{f.inForce.vm}, f.inForce.private.start + port - f.public.start, leadsTo}, f.sources
	default:
		return rt, fmt.Errorf("%w: no load balancer or forwarding rule in force has the port", ErrBlocked)
	}
	switch {
	case ip.vpc == nil && !anyRuleMatches(ip.firewall, trafficIngress, source, to):
		return rt, fmt.Errorf("%w by the firewall, for source %s", ErrBlocked, source)
	// The router itself answers a balanced connection, before any ACL.
	case ip.vpc != nil && b == nil && !f.network.permits(trafficIngress, source, rt.port):
		return rt, fmt.Errorf("%w by the tier's ACL (%s), for source %s", ErrBlocked, cmp.Or(nameOf(f.network.acl), "none"), source)
	case !sources.admit(source):
		return rt, fmt.Errorf("%w by the rule's cidrlist, for source %s", ErrBlocked, source)
	}
	rt.vms = slices.DeleteFunc(rt.vms, func(v *vm) bool { return !v.up })
	return rt, nil
}

// admitsRouted applies the ingress side of a routed network or tier to a TCP connection to the NIC.
func (card *nic) admitsRouted(source netip.Addr, port int) bool {
	n := card.network
	switch {
	case !n.offering.routed || n.subnet.cidr.Contains(source):
		return true
	case n.vpc != nil:
		return n.permits(trafficIngress, source, port)
	}
	return anyRuleMatches(n.rules, trafficIngress, source, netip.AddrPortFrom(card.address, uint16(port)))
}

// nextMembers returns the running members, starting one further on each time.
func (b *balancer) nextMembers() []*vm {
	running := slices.DeleteFunc(slices.Clone(b.inForce.vms), func(v *vm) bool { return !v.up })
	start := b.turn % max(len(running), 1)
	b.turn++
	return slices.Concat(running[start:], running[:start])
}
