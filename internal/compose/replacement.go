package compose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// MayWork reports whether a child is ready, or is a rule that the router may have although something about it is amiss.
func MayWork(child Object) bool {
	mg, isManaged := child.(cloudv1.Managed)
	return IsReady(child) || isManaged && slices.Contains([]string{"Active", "Add"}, mg.Observed().State)
}

// standing returns the keys, with a prefix, of the observed children that may work and are not going.
func (p *plan) standing(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.observed)), func(key string) bool {
		return !strings.HasPrefix(key, prefix) || !MayWork(p.observed[key]) || p.observed[key].GetDeletionTimestamp() != nil
	})
}

// annotationStandIn is on a rule that stays only until its successors work.
const annotationStandIn = "cloudstack.crossplane.io/stand-in"

// spareReplaced keeps each rule that is no longer wanted until the rules that follow it work. If edits come faster than
// that, only the rules from before the first of them stay.
func (p *plan) spareReplaced() {
	replaced := slices.DeleteFunc(p.standing(""), func(key string) bool {
		_, isRule := openingOf(p.observed[key])
		return !isRule || p.wanted[key] != nil || PartOf(p.observed[key]) == partStray
	})
	standsIn := func(key string) bool { return p.observed[key].GetAnnotations()[annotationStandIn] != "" }
	for _, key := range replaced {
		old, _ := openingOf(p.observed[key])
		overtaken := !standsIn(key) && slices.ContainsFunc(replaced, func(other string) bool {
			o, _ := openingOf(p.observed[other])
			return standsIn(other) && PartOf(p.observed[other]) == PartOf(p.observed[key]) && o.direction == old.direction &&
				o.StartPort == old.StartPort
		})
		pending := slices.DeleteFunc(p.successors(p.observed[key], old), func(key string) bool { return p.ready(key) })
		if !overtaken && len(pending) > 0 && !slices.ContainsFunc(pending, func(key string) bool { return p.isInTheWayOf(key, old) }) {
			p.standIns.Insert(key)
		}
	}
	p.spared = p.spared.Union(p.standIns)
}

// successors returns the wanted rules of an old rule's kind and part: those for its ports if there
// are any, and else all, since the ports may have moved.
func (p *plan) successors(child Object, old opening) []string {
	var all, samePorts []string
	for _, key := range p.keysOf(PartOf(child)) {
		if o, _ := openingOf(p.wanted[key]); KindOf(p.wanted[key]) == KindOf(child) && o.direction == old.direction {
			all = append(all, key)
			if o.Protocol == old.Protocol && o.StartPort == old.StartPort && o.EndPort == old.EndPort {
				samePorts = append(samePorts, key)
			}
		}
	}
	if len(samePorts) > 0 {
		return samePorts
	}
	return all
}

// isInTheWayOf reports whether CloudStack has refused a wanted rule, and would for as long as the old one exists.
func (p *plan) isInTheWayOf(key string, old opening) bool {
	o, _ := openingOf(p.wanted[key])
	return inConflict(p.observed[key]) && collide(o.Traffic, old.Traffic)
}

func inConflict(child Object) bool {
	blocked := Blocked(child)
	return blocked != nil && blocked.Reason == cloudv1.ReasonConflict
}

// collide reports whether two rules have both a port and a source in common, which CloudStack refuses.
func collide(a, b cloudv1.Traffic) bool {
	return a.Protocol == b.Protocol && a.StartPort <= cmp.Or(b.EndPort, b.StartPort) && b.StartPort <= cmp.Or(a.EndPort, a.StartPort) &&
		slices.ContainsFunc(a.CIDRs, func(cidr cloudv1.CIDR) bool { return slices.Contains(b.CIDRs, cidr) })
}

// openingOf returns what a child lets through, if it is a rule that can exist beside its successor.
func openingOf(child Object) (o opening, isRule bool) {
	switch rule := child.(type) {
	case *cloudv1.FirewallRule:
		return opening{cloudv1.Ingress, rule.Spec.ForProvider.Traffic}, true
	case *cloudv1.EgressRule:
		return opening{cloudv1.Egress, rule.Spec.ForProvider.Traffic}, true
	case *cloudv1.RoutingFirewallRule:
		return opening{rule.Spec.ForProvider.Direction, rule.Spec.ForProvider.Traffic}, true
	case *cloudv1.NetworkACLRule:
		return opening{rule.Spec.ForProvider.Direction, rule.Spec.ForProvider.Traffic}, true
	case *cloudv1.PortForwardRule:
		return opening{cloudv1.Ingress, cloudv1.Traffic{StartPort: rule.Spec.ForProvider.PublicPort}}, true
	}
	return o, false
}
