package network

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// strayRules returns those among the rules that let traffic into the network.
func (e *external) strayRules(ctx context.Context, n v1alpha1.NetworkObservation, id string) ([]v1alpha1.StrayRule, error) {
	marksIf := func(here bool, trafficType, text string, tags cloudstack.Tags) marker.Marks {
		if !here || directionOf(trafficType) != v1alpha1.Ingress {
			return marker.Marks{}
		}
		return lifecycle.MarksOf(text, tags)
	}
	switch {
	case !rules.MayHaveStrays(e.mg, e.mg.Status.StrayRules):
	case n.ACLID != "" && !n.ACLGlobal:
		return rules.Strays(ctx, e.env, e.mg.Namespace, "NetworkACLRule", e.env.Cloud.ACLItems(), func(i cloudstack.ACLItem) (v1alpha1.StrayRule, marker.Marks) {
			return rules.Stray(i.ID, i.Traffic, i.CIDRs), marksIf(i.ACLID == n.ACLID, i.TrafficType, i.Reason, i.Tags)
		})
	case n.VPCID == "" && n.Type == v1alpha1.NetworkRouted:
		return rules.Strays(ctx, e.env, e.mg.Namespace, "RoutingFirewallRule", e.env.Cloud.RoutingFirewallRules(),
			func(r cloudstack.FirewallRule) (v1alpha1.StrayRule, marker.Marks) {
				return rules.Stray(r.ID, r.Traffic, r.CIDRs), marksIf(r.NetworkID == id, r.TrafficType, "", r.Tags)
			})
	}
	return nil, nil
}
