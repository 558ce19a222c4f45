package simulator

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// guard puts a new VM in the groups that it asks for, or else in its owner's default group.
func (d *deployment) guard() error {
	c, asked := d.cloud, d.request.list("securitygroupids")
	unguarded := first(d.nics, func(card *nic) bool { return !card.network.offering.offers(serviceGroups) })
	guarded := d.zone.securityGroups || c.atLeast(Release420) && d.nics[0] != unguarded
	switch {
	case !guarded && len(asked) > 0:
		return invalid("Can't create vm with security groups; security group feature is not enabled per zone")
	case !guarded:
		return nil
	case len(asked) == 0:
		d.securityGroups = []*securityGroup{c.securityGroupNamed(d.owner, defaultSecurityGroup)}
	case unguarded != nil:
		return invalid("Network is not security group enabled: %s", unguarded.network.id)
	}
	for _, id := range asked {
		g := c.securityGroups.byID[id]
		if g.owner != d.owner {
			return d.owner.deniedOn(&g.record)
		}
		d.securityGroups = append(d.securityGroups, g)
	}
	return nil
}

// groupsAdmit applies a VM's security groups to a TCP connection. They drop what no rule allows, from a member too.
func (c *cloud) groupsAdmit(v *vm, source netip.Addr, port int) bool {
	holdsSource := func(other *vm) bool {
		return slices.ContainsFunc(other.nics, func(card *nic) bool { return card.address == source })
	}
	return len(v.securityGroups) == 0 || c.securityRules.find(func(rule *securityRule) bool {
		if !slices.Contains(v.securityGroups, rule.group) || rule.direction != trafficIngress || !rule.coversTCP(port) {
			return false
		}
		if rule.peer == nil {
			return netip.MustParsePrefix(rule.cidr).Contains(source)
		}
		return c.vms.find(func(other *vm) bool { return slices.Contains(other.securityGroups, rule.peer) && holdsSource(other) }) != nil
	}) != nil
}

// DialVM connects to a port of a VM on a shared or routed network, as a client with the source address would.
// The error wraps ErrBlocked if the VM's security groups, or the router's rules or ACL, stop the connection.
func (s *Server) DialVM(ctx context.Context, source netip.Addr, id string, port int) (net.Conn, error) {
	c := s.cloud
	c.mu.Lock()
	v := c.vms.byID[id]
	admitted := v != nil && v.up && c.groupsAdmit(v, source, port) && v.nics[0].admitsRouted(source, port)
	c.mu.Unlock()
	if !admitted {
		return nil, fmt.Errorf("%w: VM %s does not admit %s to port %d", ErrBlocked, id, source, port)
	}
	return c.guests.Dial(ctx, id, port)
}
