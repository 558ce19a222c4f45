package compose

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// A filter is a place where other people's rules act together with ours.
type filter struct {
	// where names it for a message.
	where string
	// foreign are in the order in which they are applied.
	foreign []cloudv1.ForeignRule
	// asked is what should pass, and no more.
	asked []opening
	// fixed is true if it holds no rule of ours, and passesOut if it lets out what no rule matches.
	fixed, passesOut bool
	// position returns the number of our rule for an opening, after which no other matters.
	position func(opening) int32
}

// outward stands for all that nodes fetch. A rule that denies only some destinations is somebody's policy.
var outward = opening{cloudv1.Egress, cloudv1.Traffic{Protocol: "tcp", StartPort: 443, CIDRs: []cloudv1.CIDR{cloudv1.Anywhere}}}

func (c *clusterPlan) rulesAsAsked() xpv2.Condition {
	var closed, open, note string
	for _, n := range c.networks {
		if !n.admitted || c.external || n.found.ID == "" {
			continue
		}
		for _, f := range append(c.addressFilters(n), c.networkFilter(n)) {
			closed, open = cmp.Or(closed, f.moreClosed()), cmp.Or(open, f.moreOpen())
		}
		if n.hasFixedACL() && n.found.ACLID == "" && n.found.Type.BehindNAT() {
			note = fmt.Sprintf("tier %q has no ACL list, so only balanced connections come in", n.label())
		}
	}
	switch {
	case closed != "":
		return Condition(infrav1.TypeRulesAsAsked, false, infrav1.ReasonMoreClosedThanAsked, closed)
	case open != "":
		return Condition(infrav1.TypeRulesAsAsked, false, infrav1.ReasonMoreOpenThanAsked, open)
	}
	return Condition(infrav1.TypeRulesAsAsked, true, infrav1.ReasonReady, note)
}

func (c *clusterPlan) addressFilters(n *network) []filter {
	sources, complete := c.sources(n)
	if n != c.natNetwork() || !complete {
		return nil
	}
	on := func(key string, first, last int32, cidrs []cloudv1.CIDR) filter {
		address := As[cloudv1.PublicIP](c.observed, key).Status
		return filter{
			where: "address " + address.AtProvider.Address, foreign: address.ForeignRules,
			asked: []opening{{cloudv1.Ingress, cloudv1.Traffic{Protocol: "tcp", StartPort: first, EndPort: last, CIDRs: cidrs}}},
		}
	}
	var filters []filter
	for _, port := range c.ports() {
		filters = append(filters, on(keyAddress, port.Port, port.Port, sources))
	}
	if first, last := c.xr.Spec.SSH.Ports(); c.xr.Spec.SSH.Enabled {
		filters = append(filters, on(c.sshAddress(n), first, last, c.sshSources()))
	}
	return filters
}

// foreignRules returns those of other people's rules on a network that its router applies.
func (c *clusterPlan) foreignRules(n *network) []cloudv1.ForeignRule {
	listed := n.object.Status.ForeignRules
	if n.routedTier() {
		return slices.DeleteFunc(slices.Clone(listed), skippedWhenRouted)
	}
	return listed
}

func (c *clusterPlan) networkFilter(n *network) filter {
	nat := n.found.Type.BehindNAT()
	f := filter{
		where: fmt.Sprintf("network %q", n.label()), foreign: c.foreignRules(n),
		fixed: n.hasFixedACL(), passesOut: nat,
	}
	f.asked, _ = c.ingress(n)
	if nat {
		// The router answers balanced connections itself, before any ACL.
		f.asked = slices.DeleteFunc(f.asked, func(o opening) bool { return o.StartPort != sshPort || n.found.VPCID == "" })
	}
	if n.routedTier() {
		f.asked = perCIDR(f.asked)
	}
	f.asked = append(append(f.asked, outward), c.toEndpoint(n)...)
	switch {
	case n.found.ACLID != "":
		f.where = fmt.Sprintf("ACL list %s of tier %q", n.found.ACLName, n.label())
	case f.fixed && nat:
		f.where = fmt.Sprintf("tier %q, which has no ACL list,", n.label())
	case f.fixed:
		// A router without NAT filters nothing until it is given a list.
		f.where, f.passesOut = fmt.Sprintf("tier %q, which has no ACL list,", n.label()), true
		f.foreign = []cloudv1.ForeignRule{{
			ID: "none", Direction: cloudv1.Ingress, Protocol: "all", StartPort: 1, EndPort: math.MaxUint16,
			CIDRs: []string{string(cloudv1.Anywhere)},
		}}
	}
	f.position = func(o opening) int32 {
		if o.direction == cloudv1.Egress {
			o.Traffic = cloudv1.Traffic{Protocol: "all"}
		}
		return As[cloudv1.NetworkACLRule](c.observed, o.aclRuleKey(n.found.ACLID)).Status.AtProvider.Number
	}
	return f
}

// toEndpoint is the way from a network's nodes to their own API, where that passes its egress rules. In a VPC it does
// so even for an address of the same router.
func (c *clusterPlan) toEndpoint(n *network) []opening {
	endpoint := c.xr.Spec.Endpoint()
	host := cmp.Or(endpoint.Host, c.address.Status.AtProvider.Address)
	destination := cloudv1.Anywhere
	if isIPv4(host) {
		destination = cloudv1.CIDR(host + "/32")
	}
	balancedHere := n.found.Type.BehindNAT() && !c.servedElsewhere()
	switch {
	case balancedHere && n.found.VPCID == "", Within(Prefix(destination), []string{n.found.CIDR}):
		return nil
	case destination == cloudv1.Anywhere && !balancedHere && !c.servedElsewhere():
		return nil // The name may stand for an address in the network.
	}
	return []opening{{cloudv1.Egress, cloudv1.Traffic{Protocol: "tcp", StartPort: endpoint.Port, CIDRs: []cloudv1.CIDR{destination}}}}
}

// matching returns the foreign rules for an opening's ports.
func (f filter) matching(o opening) []cloudv1.ForeignRule {
	return slices.DeleteFunc(slices.Clone(f.foreign), func(r cloudv1.ForeignRule) bool {
		return o.Protocol != "tcp" || r.Direction != o.direction || r.StartPort > cmp.Or(o.EndPort, o.StartPort) || r.EndPort < o.StartPort
	})
}

// decided reports whether one of some rules gives that verdict for a whole range.
func decided(rules []cloudv1.ForeignRule, deny bool, r netip.Prefix) bool {
	return slices.ContainsFunc(rules, func(rule cloudv1.ForeignRule) bool { return rule.Deny == deny && Within(r, rule.CIDRs) })
}

// admittedBy reports whether one of some rules lets in an opening's very sources. A rule for more than those is
// no substitute: it is there to be removed.
func (o opening) admittedBy(rules []cloudv1.ForeignRule) bool {
	return slices.ContainsFunc(filter{foreign: rules}.matching(o), func(r cloudv1.ForeignRule) bool {
		return !r.Deny && !r.Managed &&
			!slices.ContainsFunc(o.CIDRs, func(cidr cloudv1.CIDR) bool { return !slices.Contains(r.CIDRs, string(cidr)) })
	})
}

// moreOpen names a rule that lets in a source which was not asked for.
func (f filter) moreOpen() string {
	for _, o := range f.asked {
		if o.direction == cloudv1.Egress {
			continue
		}
		var allowed []cloudv1.CIDR
		for _, other := range f.asked {
			if other.direction == o.direction && (other.Protocol == "all" || other.StartPort == o.StartPort) {
				allowed = append(allowed, other.CIDRs...)
			}
		}
		rules := f.matching(o)
		for i, rule := range rules {
			for _, cidr := range rule.CIDRs {
				if source := Prefix(cidr); !rule.Deny && source.Addr().Is4() && !Within(source, allowed) && !decided(rules[:i], true, source) {
					return fmt.Sprintf("rule %s of %s opens port %d to %s, which allowedCIDRs leaves out; remove or narrow that rule",
						rule.ID, strings.TrimSuffix(f.where, ","), max(o.StartPort, rule.StartPort), cidr)
				}
			}
		}
	}
	return ""
}

// moreClosed names a rule, or the lack of one, that stops what was asked for.
func (f filter) moreClosed() string {
	for _, o := range f.asked {
		rules := f.matching(o)
		if f.position != nil {
			ours := f.position(o)
			rules = slices.DeleteFunc(rules, func(r cloudv1.ForeignRule) bool { return ours != 0 && r.Number > ours })
		}
		for _, cidr := range o.CIDRs {
			what := fmt.Sprintf("connections from %s to port %d", cidr, o.StartPort)
			switch {
			case o.direction == cloudv1.Ingress:
			case o.StartPort == outward.StartPort && cidr == cloudv1.Anywhere:
				what = "connections out, such as those that pull images"
			default:
				what = fmt.Sprintf("the nodes' connections to their own endpoint, on port %d", o.StartPort)
			}
			for i, rule := range rules {
				if rule.Deny && stops(rule, Prefix(cidr), rules[:i]) {
					return fmt.Sprintf("rule %s of %s stops %s", rule.ID, f.where, what)
				}
			}
			if f.fixed && o.Protocol == "tcp" && !decided(rules, false, Prefix(cidr)) && (o.direction == cloudv1.Ingress || !f.passesOut) {
				return fmt.Sprintf("%s does not admit %s; give the tier a list of its own", f.where, what)
			}
		}
	}
	return ""
}

// stops reports whether a denial takes effect on a range. If that is "anywhere", only a denial of all of it counts.
func stops(deny cloudv1.ForeignRule, asked netip.Prefix, earlier []cloudv1.ForeignRule) bool {
	if asked.Bits() == 0 {
		return Within(asked, deny.CIDRs) && !decided(earlier, false, asked)
	}
	return slices.ContainsFunc(deny.CIDRs, func(cidr string) bool {
		return Prefix(cidr).Overlaps(asked) && !decided(earlier, false, asked) && !decided(earlier, false, Prefix(cidr))
	})
}

// openedForNeighbours refuses a new network on which the cluster's rules would act for others, or theirs for it. Egress rules,
// routing firewall rules and ACL items are all for a whole network.
func (c *clusterPlan) openedForNeighbours() *problem.Problem {
	_, adopting := c.xr.Annotations[infrav1.AnnotationAdopting]
	for _, n := range c.networks {
		if n.admitted || adopting || n.found.ID == "" {
			continue
		}
		if shielded := n.object.Status.ShieldedVMs; shielded > 0 {
			return unsupported("network %q has %d other VMs, which the cluster's egress rules would let out too; "+
				"use a network of its own, or first let TCP and UDP out yourself", n.label(), shielded)
		}
		f := c.networkFilter(n)
		for _, o := range f.asked {
			if theirs := f.openedByOtherClusters(o); len(theirs) > 0 && !theirs.Equal(f.sourcesOf(o)) {
				return unsupported("another cluster on network %q opens port %d to other sources, and each would get "+
					"the other's; give both the same allowedCIDRs, or use a network of its own", n.label(), o.StartPort)
			}
		}
	}
	return nil
}

// openedByOtherClusters returns the sources that their rules let in on an opening's port.
func (f filter) openedByOtherClusters(o opening) sets.Set[cloudv1.CIDR] {
	sources := sets.New[cloudv1.CIDR]()
	for _, r := range f.matching(o) {
		if r.Managed && !r.Deny && r.Direction == cloudv1.Ingress && r.StartPort == r.EndPort {
			for _, cidr := range r.CIDRs {
				sources.Insert(cloudv1.CIDR(cidr))
			}
		}
	}
	return sources
}

// sourcesOf returns all that are asked for on an opening's port.
func (f filter) sourcesOf(o opening) sets.Set[cloudv1.CIDR] {
	sources := sets.New[cloudv1.CIDR]()
	for _, other := range f.asked {
		if other.direction == o.direction && other.StartPort == o.StartPort {
			sources.Insert(other.CIDRs...)
		}
	}
	return sources
}
