package network

import (
	"context"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// foreignRules returns other people's rules among those that filter the network's traffic.
func (e *external) foreignRules(ctx context.Context, n v1alpha1.NetworkObservation, id string) ([]v1alpha1.ForeignRule, error) {
	switch {
	case !e.env.ForCluster(e.mg):
	case n.ACLID != "":
		return e.foreignItems(ctx, n)
	case n.VPCID != "":
	case n.Type == v1alpha1.NetworkRouted:
		return e.foreignFirewall(ctx, e.env.Cloud.RoutingFirewallRules(), "RoutingFirewallRule", id, n.EgressAllowedByDefault)
	case n.Type == v1alpha1.NetworkIsolated && n.EgressAllowedByDefault:
		return e.foreignFirewall(ctx, e.env.Cloud.EgressRules(), "EgressRule", id, true)
	}
	return nil, nil
}

func (e *external) foreignItems(ctx context.Context, n v1alpha1.NetworkObservation) ([]v1alpha1.ForeignRule, error) {
	foreign, err := rules.NewForeign(ctx, e.env, e.mg, "NetworkACLRule")
	if err != nil {
		return nil, err
	}
	items, err := e.itemsOf(ctx, n.ACLID, n.ACLGlobal)
	for _, i := range items {
		rule := v1alpha1.ForeignRule{ID: i.ID, Number: int32(i.Number), Deny: strings.EqualFold(i.Action, "Deny"), Direction: directionOf(i.TrafficType)}
		// A cluster must not rely on an opening that the router lacks, or is about to lose.
		if rule.Deny || i.State == cloudstack.RuleActive {
			foreign.Add(lifecycle.MarksOf(i.Reason, i.Tags), rule, i.Traffic, i.CIDRs)
		}
	}
	return foreign.Rules, err
}

// foreignFirewall takes egress rules to deny where traffic may leave without them.
func (e *external) foreignFirewall(ctx context.Context, all *cloudstack.Collection[cloudstack.FirewallRule], kind, id string, egressDenies bool) ([]v1alpha1.ForeignRule, error) {
	foreign, err := rules.NewForeign(ctx, e.env, e.mg, kind)
	if err != nil {
		return nil, err
	}
	found, err := all.Find(ctx, e.env.Fresh, func(r cloudstack.FirewallRule) bool { return r.NetworkID == id })
	for _, r := range found {
		switch marks := lifecycle.MarksOf("", r.Tags); {
		case directionOf(r.TrafficType) == v1alpha1.Ingress:
			foreign.Add(marks, v1alpha1.ForeignRule{ID: r.ID, Direction: v1alpha1.Ingress}, r.Traffic, r.CIDRs)
		case egressDenies:
			foreign.Add(marks, v1alpha1.ForeignRule{ID: r.ID, Direction: v1alpha1.Egress, Deny: true}, r.Traffic, r.DestinationCIDRs)
		}
	}
	return foreign.Rules, err
}

// directionOf takes a rule that does not say for an egress rule, as those of older releases do not.
func directionOf(trafficType string) v1alpha1.Direction {
	if strings.EqualFold(trafficType, cloudstack.Ingress) {
		return v1alpha1.Ingress
	}
	return v1alpha1.Egress
}
