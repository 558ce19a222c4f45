package simulator

import (
	"cmp"
	"net/netip"
	"slices"
)

// The server stores a change first and tells the router afterwards, so what is listed need not be in force.
// The functions here are the telling. Each sends all the rules of one group, and so finishes the work of
// earlier jobs that failed or were cancelled.

// programRouter gives a router that has just started all the rules of its network.
func (c *cloud) programRouter(n *network) {
	c.applyFirewall(n.rules)
	for _, ip := range n.zone.publicIPs {
		if ip.network != n {
			continue
		}
		c.applyFirewall(ip.firewall)
		c.applyForwards(ip)
		for _, b := range ip.balancers {
			c.applyBalancer(b)
		}
	}
	n.tellACL()
}

func (c *cloud) applyFirewall(rules []*firewallRule) {
	for _, f := range rules {
		if f.state == ruleRevoked {
			c.removeFirewallRule(f)
		} else {
			f.state, f.inForce = ruleActive, true
		}
	}
}

// forwarding is where the router sends a forwarding rule's connections.
type forwarding struct {
	vm      *vm
	private ports
}

func (c *cloud) applyForwards(ip *publicIP) {
	for _, f := range ip.forwards {
		if f.state == ruleRevoked {
			c.removeForward(f)
			continue
		}
		f.state = ruleActive
		if f.inForce == nil {
			f.inForce = &forwarding{f.vm, f.private}
			c.open(&f.exposure, f.protocol)
		}
	}
}

func (f *forward) withdraw() {
	if f.inForce != nil {
		f.inForce.vm.cutLinks(f.id)
		f.inForce = nil
		f.close()
	}
}

// balancing is a load balancer rule as HAProxy serves it.
type balancing struct {
	Balancer
	vms         []*vm
	privatePort int
}

// wanted is nil for a rule that is revoked.
func (b *balancer) wanted() *balancing {
	if b.state == ruleRevoked {
		return nil
	}
	sources, readable := ParseSources(b.cidrList)
	w := &balancing{privatePort: b.privatePort, Balancer: Balancer{
		RuleID: b.id, Public: netip.AddrPortFrom(b.ip.address, uint16(b.public.start)), Algorithm: b.algorithm,
		Sources: sources, Unreadable: !readable, SendProxy: b.protocol == protocolProxy,
	}}
	for _, v := range b.members {
		if !slices.Contains(b.leaving, v) {
			w.vms = append(w.vms, v)
			w.Members = append(w.Members, netip.AddrPortFrom(v.nicIn(b.network).address, uint16(b.privatePort)))
		}
	}
	return w
}

// applyBalancer sends the router all its load balancer rules, but brings only the given one's state up to date.
func (c *cloud) applyBalancer(b *balancer) {
	c.reloadHAProxy(b.network)
	for _, v := range b.leaving {
		b.removeMember(v)
	}
	switch {
	case b.state == ruleRevoked:
		c.removeBalancer(b)
	case len(b.members) == 0:
		b.state = ruleAdd
	default:
		b.state = ruleActive
	}
}

func (c *cloud) reloadHAProxy(n *network) {
	all := c.balancers.where(func(b *balancer) bool { return b.network == n || n.vpc != nil && b.network.vpc == n.vpc })
	var running, wanted []Balancer
	for _, b := range all {
		if b.inForce != nil {
			running = append(running, b.inForce.Balancer)
		}
		if w := b.wanted(); w != nil {
			wanted = append(wanted, w.Balancer)
		}
	}
	if !n.zone.nsx && !reloads(running, wanted) {
		return
	}
	for _, b := range all {
		if b.serve(b.wanted()); b.inForce != nil {
			c.open(&b.exposure, b.transport())
		}
	}
}

// serve cuts the connections of the members that the router no longer has.
func (b *balancer) serve(next *balancing) {
	if b.inForce != nil {
		for _, v := range b.inForce.vms {
			if next == nil || !slices.Contains(next.vms, v) {
				v.cutLinks(b.id)
			}
		}
	}
	if b.inForce = next; next == nil {
		b.close()
	}
}

// applyACL brings a list's states up to date even if the router was not told: the server only logs that.
func (c *cloud) applyACL(l *aclList, told bool) {
	if told {
		for _, n := range c.networks.where(func(n *network) bool { return n.acl == l }) {
			n.tellACL()
		}
	}
	for _, item := range l.items {
		if item.state == ruleRevoked {
			c.removeACLItem(item)
		} else {
			item.state = ruleActive
		}
	}
}

// tellACL sends nothing for a list without items, so the router keeps those of the list before it.
func (n *network) tellACL() {
	if n.acl == nil || len(n.acl.items) == 0 {
		return
	}
	n.aclInForce = []aclRule{}
	for _, item := range n.acl.items {
		rule := item.aclRule
		rule.peers = slices.DeleteFunc(slices.Clone(rule.peers), func(p netip.Prefix) bool { return p.Addr().Is6() })
		if item.state != ruleRevoked && len(rule.peers) > 0 {
			n.aclInForce = append(n.aclInForce, rule)
		}
	}
	slices.SortFunc(n.aclInForce, func(a, b aclRule) int { return cmp.Compare(a.number, b.number) })
}
