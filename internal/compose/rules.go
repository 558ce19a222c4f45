package compose

import (
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// opening is traffic that a network must let through.
type opening struct {
	direction cloudv1.Direction
	cloudv1.Traffic
}

func (o opening) digest(parent string) string {
	return digest(parent, o.direction, o.Protocol, o.StartPort, o.EndPort, o.CIDRs)
}

func (o opening) aclRuleKey(listID string) string { return "aclrule-" + o.digest(listID) }

// wantNetworkRules opens a network by the means that its type has. It reports whether it knew
// enough to want every rule.
func (c *clusterPlan) wantNetworkRules(n *network, wanted *cloudv1.Network) (complete bool) {
	spec := wanted.Spec.ManagedResourceSpec
	link := cloudv1.NetworkLink{NetworkRef: Follow(c.name(n.part))}
	switch {
	case n.found.VPCID != "":
		return c.wantACL(n, wanted)
	case n.found.Type == cloudv1.NetworkRouted:
		openings, complete := c.ingress(n)
		for _, o := range append(egress(n), perCIDR(perProtocol(openings))...) {
			key, rule := c.routingRule(n, spec, o)
			c.want(n.part, key, rule)
		}
		return complete
	case n.found.Type == cloudv1.NetworkIsolated:
		for _, o := range egress(n) {
			c.want(n.part, "egress-"+o.digest(n.part), &cloudv1.EgressRule{Spec: cloudv1.EgressRuleSpec{
				ManagedResourceSpec: spec,
				ForProvider:         cloudv1.EgressRuleParameters{NetworkLink: link, Traffic: o.Traffic},
			}})
		}
	}
	return n.found.Type != ""
}

// egress lets machines reach out. Where that is the default already, a rule would block instead.
func egress(n *network) []opening {
	all := []opening{{cloudv1.Egress, cloudv1.Traffic{Protocol: "all"}}}
	switch {
	case n.found.EgressAllowedByDefault:
		return nil
	case n.found.ZoneNetworking == cloudv1.ZoneNSX: // It has no other way to say "any ICMP".
		return all
	}
	return perProtocol(all)
}

// perProtocol spells out the protocols that a routed network can let in. IP-in-IP is not among them.
func perProtocol(openings []opening) (split []opening) {
	for _, o := range openings {
		if o.Protocol != "all" {
			split = append(split, o)
			continue
		}
		for _, o.Protocol = range []string{"tcp", "udp", "icmp"} {
			split = append(split, o)
		}
	}
	return split
}

// ingress is what must reach the machines themselves: the endpoint's ports, SSH, and everything
// from the cluster's other networks.
func (c *clusterPlan) ingress(n *network) (openings []opening, complete bool) {
	sources, complete := c.sources(n)
	tcp := func(port int32, cidrs []cloudv1.CIDR) {
		openings = append(openings, opening{cloudv1.Ingress, cloudv1.Traffic{Protocol: "tcp", StartPort: port, CIDRs: cidrs}})
	}
	ports := c.ports()
	if c.hosted() || c.servedElsewhere() && n.found.Type.BehindNAT() {
		ports, complete = nil, true
	}
	for _, port := range ports {
		tcp(port.TargetPort, sources)
		if !n.found.Type.BehindNAT() {
			tcp(port.Port, sources)
		}
	}
	if c.xr.Spec.SSH.Enabled && (n.found.Type.BehindNAT() || c.guarded(n)) {
		tcp(sshPort, c.sshSources())
	}
	for _, other := range c.all {
		switch {
		case other.same(n), c.guarded(n) && c.guarded(other) && other.configKey == n.configKey:
		case !other.admitted && other.found.Type != "" && other.found.ID == "": // Known not to exist.
		case !other.admitted || other.found.CIDR == "":
			complete = false
		default:
			// A shared network may have several ranges.
			for cidr := range strings.SplitSeq(other.found.CIDR, ",") {
				ranges := normalCIDRs([]infrav1.CIDR{infrav1.CIDR(strings.TrimSpace(cidr))})
				openings = append(openings, opening{cloudv1.Ingress, cloudv1.Traffic{Protocol: "all", CIDRs: ranges}})
			}
		}
	}
	return openings, complete
}

// perCIDR splits openings by source. CloudStack refuses two firewall rules that share a port and a
// range, so a longer list could not be added before the shorter one is removed.
func perCIDR(openings []opening) (split []opening) {
	for _, o := range openings {
		for _, cidr := range o.CIDRs {
			one := o
			one.CIDRs = []cloudv1.CIDR{cidr}
			split = append(split, one)
		}
	}
	return split
}

// routedTier reports whether a network's router skips every ACL item that has several ranges.
func (n *network) routedTier() bool {
	return n.found.VPCID != "" && n.found.Type == cloudv1.NetworkRouted
}

// skippedWhenRouted counts only ranges for IPv4, since the router takes the others out first.
func skippedWhenRouted(r cloudv1.ForeignRule) bool {
	return len(slices.DeleteFunc(slices.Clone(r.CIDRs), func(cidr string) bool { return !Prefix(cidr).Addr().Is4() })) > 1
}

// hasFixedACL reports whether a tier is somebody else's, and has no list that takes our entries.
func (n *network) hasFixedACL() bool {
	return n.found.VPCID != "" && n.found.Ownership == cloudv1.Borrowed && !TakesEntries(&n.found)
}

// TakesEntries reports whether a tier has an ACL list to which entries can be added.
func TakesEntries(tier *cloudv1.NetworkObservation) bool {
	return tier.ACLID != "" && !tier.ACLGlobal && tier.ACLName != cloudv1.ACLDefaultAllow && tier.ACLName != cloudv1.ACLDefaultDeny
}

// wantACL gives a tier that we made a list of its own, and adds our entries to whichever list a
// tier has. The other entries of a borrowed list are left alone.
func (c *clusterPlan) wantACL(n *network, tier *cloudv1.Network) (complete bool) {
	spec, list := tier.Spec.ManagedResourceSpec, n.found.ACLID
	switch {
	case n.found.Ownership != cloudv1.Borrowed:
		key := "acl-" + strings.TrimPrefix(n.part, keyPrefixNetwork)
		c.want(n.part, key, &cloudv1.NetworkACL{Spec: cloudv1.NetworkACLSpec{
			ManagedResourceSpec: spec,
			ForProvider: cloudv1.NetworkACLParameters{
				VPCLink: cloudv1.VPCLink{VPCID: n.found.VPCID}, Name: fmt.Sprintf("%.250s-acl", n.found.Name), UseExisting: true,
			},
		}})
		if !c.ready(key) {
			return false
		}
		list = As[cloudv1.NetworkACL](c.observed, key).Status.AtProvider.ID
		tier.Spec.ForProvider.ACLID = list
	case n.hasFixedACL():
		return true
	}
	openings, complete := c.ingress(n)
	foreign := c.foreignRules(n)
	if n.routedTier() {
		openings = perCIDR(openings)
	}
	for _, o := range append(openings, opening{cloudv1.Egress, cloudv1.Traffic{Protocol: "all"}}) {
		if key, rule := aclRule(list, spec, o); c.has(key) || !o.admittedBy(foreign) {
			c.want(n.part, key, rule)
		}
	}
	return complete
}

func (c *clusterPlan) routingRule(n *network, spec xpv2.ManagedResourceSpec, o opening) (key string, _ cloudv1.Managed) {
	return "routing-" + o.digest(n.part), &cloudv1.RoutingFirewallRule{Spec: cloudv1.RoutingFirewallRuleSpec{
		ManagedResourceSpec: spec,
		ForProvider: cloudv1.RoutingFirewallRuleParameters{
			NetworkLink: cloudv1.NetworkLink{NetworkRef: Follow(c.name(n.part))}, Traffic: o.Traffic, Direction: o.direction,
		},
	}}
}

func aclRule(list string, spec xpv2.ManagedResourceSpec, o opening) (key string, _ cloudv1.Managed) {
	return o.aclRuleKey(list), &cloudv1.NetworkACLRule{Spec: cloudv1.NetworkACLRuleSpec{
		ManagedResourceSpec: spec,
		ForProvider: cloudv1.NetworkACLRuleParameters{
			ACLLink: cloudv1.ACLLink{ACLID: list}, Traffic: o.Traffic, Direction: o.direction, Action: "Allow",
		},
	}}
}
