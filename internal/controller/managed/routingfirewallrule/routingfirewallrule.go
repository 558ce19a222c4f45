// Package routingfirewallrule manages the firewall rules of routed networks.
package routingfirewallrule

import (
	"context"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the RoutingFirewallRule kind.
var Kind = lifecycle.Kind[*v1alpha1.RoutingFirewallRule, cloudstack.FirewallRule]{
	External: func(env *lifecycle.Env, mg *v1alpha1.RoutingFirewallRule) lifecycle.External[cloudstack.FirewallRule] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	Tags:            cloudstack.ResourceFirewallRule,
	UnmarkedAtFirst: true,
}

type external struct {
	lifecycle.Subject[*v1alpha1.RoutingFirewallRule, v1alpha1.RoutingFirewallRuleParameters]
	// network is the one that Find saw.
	network cloudstack.Network
}

type candidate = lifecycle.Candidate[cloudstack.FirewallRule]

func (e *external) Key() string {
	return e.Spec.NetworkID + " " + string(e.Spec.Direction) + " " + rules.Wanted(e.Spec.Traffic)
}

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	network, found, err := e.Cloud.Networks.Get(ctx, e.Fresh, e.Spec.NetworkID)
	if !found {
		return nil, err
	}
	e.network = network
	return rules.Find(ctx, e.Env, e.Object, e.Cloud.RoutingFirewallRules, e.Spec.Direction, e.Spec.Traffic, e.farSide)
}

func (e *external) farSide(r cloudstack.FirewallRule) (cidrs []string, inPlace bool) {
	near, far := r.DestinationCIDRs, r.CIDRs
	if e.Spec.Direction == v1alpha1.Egress {
		near, far = far, near
	}
	return far, r.NetworkID == e.network.ID && strings.EqualFold(r.TrafficType, string(e.Spec.Direction)) && rules.Covers(near, e.network)
}

func (e *external) Vet(ctx context.Context, _ candidate) error {
	_, err := e.Network(ctx, e.Spec.NetworkID)
	return err
}

func (e *external) Observe(_ context.Context, r cloudstack.FirewallRule) (lifecycle.Health, error) {
	e.Object.Status.AtProvider.State = r.State
	if e.Spec.Direction == v1alpha1.Egress {
		return rules.EgressHealth(e.Env, r.State, e.network), nil
	}
	return rules.Health(e.Env, r.State), nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	if e.Spec.Direction == v1alpha1.Ingress && e.Spec.Protocol == "all" {
		return nil, lifecycle.Invalid("CloudStack takes protocol all only for Egress; use a rule each for tcp, udp and icmp")
	}
	network, err := e.OwnNetwork(ctx, e.Spec.NetworkID)
	if err != nil {
		return nil, err
	}
	if network.RoutingMode == "" {
		// CloudStack would take it, and make an egress rule of it or one that does nothing.
		return nil, lifecycle.Invalid(
			"network %q is not routed; use a FirewallRule or an EgressRule", network.Name)
	}
	spec := cloudstack.FirewallRule{NetworkID: network.ID, TrafficType: string(e.Spec.Direction), Traffic: rules.Traffic(e.Spec.Traffic)}
	if e.Spec.Direction == v1alpha1.Egress {
		if err := rules.CheckEgress(network); err != nil {
			return nil, lifecycle.About("direction", err)
		}
		spec.DestinationCIDRs = rules.CIDRs(e.Spec.CIDRs)
	} else {
		spec.CIDRs = rules.CIDRs(e.Spec.CIDRs)
	}
	return lifecycle.Call(e.Cloud.CreateRoutingFirewallRule, spec), nil
}

func (e *external) Delete(ctx context.Context, r cloudstack.FirewallRule) (cloudstack.Started, error) {
	return e.Cloud.DeleteRoutingFirewallRule(ctx, r.ID)
}
