package simulator

import (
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

// admittedTo returns what a VM's security groups let in.
func (c *cloud) admittedTo(v *vm) (admitted []Filter) {
	for _, rule := range c.securityRules.rows {
		if !slices.Contains(v.securityGroups, rule.group) || rule.direction != trafficIngress {
			continue
		}
		if rule.peer == nil {
			admitted = append(admitted, rule.filter(cidrs{netip.MustParsePrefix(rule.cidr)}, nil))
			continue
		}
		for _, peer := range c.vms.where(func(other *vm) bool { return slices.Contains(other.securityGroups, rule.peer) }) {
			for _, card := range peer.nics {
				admitted = append(admitted, rule.filter(cidrs{netip.PrefixFrom(card.address, 32)}, nil))
			}
		}
	}
	return admitted
}
