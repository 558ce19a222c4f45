// Package egressrule manages the egress rules of isolated networks.
package egressrule

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the EgressRule kind.
var Kind = lifecycle.Kind[*v1alpha1.EgressRule, cloudstack.FirewallRule]{
	External: func(env *lifecycle.Env, mg *v1alpha1.EgressRule) lifecycle.External[cloudstack.FirewallRule] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	Tags:            cloudstack.ResourceFirewallRule,
	UnmarkedAtFirst: true,
}

type external struct {
	lifecycle.Subject[*v1alpha1.EgressRule, v1alpha1.EgressRuleParameters]
	// network is the one that Find saw.
	network cloudstack.Network
}

type candidate = lifecycle.Candidate[cloudstack.FirewallRule]

func (e *external) Key() string { return e.Spec.NetworkID + " " + rules.Wanted(e.Spec.Traffic) }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	network, found, err := e.Cloud.Networks.Get(ctx, e.Fresh, e.Spec.NetworkID)
	if !found {
		return nil, err
	}
	e.network = network
	return rules.Find(ctx, e.Env, e.Object, e.Cloud.EgressRules, v1alpha1.Egress, e.Spec.Traffic, e.farSide)
}

func (e *external) farSide(r cloudstack.FirewallRule) (cidrs []string, inPlace bool) {
	return r.DestinationCIDRs, r.NetworkID == e.network.ID && rules.Covers(r.CIDRs, e.network)
}

func (e *external) Vet(ctx context.Context, _ candidate) error {
	_, err := e.Network(ctx, e.Spec.NetworkID)
	return err
}

func (e *external) Observe(_ context.Context, r cloudstack.FirewallRule) (lifecycle.Health, error) {
	e.Object.Status.AtProvider.State = r.State
	return rules.EgressHealth(e.Env, r.State, e.network), nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	network, err := e.OwnNetwork(ctx, e.Spec.NetworkID)
	if err != nil {
		return nil, err
	}
	if network.RoutingMode != "" {
		return nil, lifecycle.Invalid("network %q is routed; use a RoutingFirewallRule", network.Name)
	}
	if err := rules.CheckEgress(network); err != nil {
		return nil, err
	}
	traffic, err := rules.InZone(ctx, e.Env, network.ZoneID, e.Spec.Traffic)
	spec := cloudstack.FirewallRule{NetworkID: network.ID, Traffic: traffic, DestinationCIDRs: rules.CIDRs(e.Spec.CIDRs)}
	return lifecycle.Call(e.Cloud.CreateEgressRule, spec), err
}

func (e *external) Delete(ctx context.Context, r cloudstack.FirewallRule) (cloudstack.Started, error) {
	return e.Cloud.DeleteEgressRule(ctx, r.ID)
}
