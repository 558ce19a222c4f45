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
		return &external{env: env, mg: mg, spec: &mg.Spec.ForProvider}
	},
	Tags:            cloudstack.ResourceFirewallRule,
	UnmarkedAtFirst: true,
}

type external struct {
	env  *lifecycle.Env
	mg   *v1alpha1.EgressRule
	spec *v1alpha1.EgressRuleParameters
	// network is the one that Find saw.
	network cloudstack.Network
}

type candidate = lifecycle.Candidate[cloudstack.FirewallRule]

func (e *external) Key() string { return e.spec.NetworkID + " " + rules.Wanted(e.spec.Traffic) }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	network, found, err := e.env.Cloud.Networks.Get(ctx, e.env.Fresh, e.spec.NetworkID)
	if !found {
		return nil, err
	}
	e.network = network
	return rules.Find(ctx, e.env, e.mg, e.env.Cloud.EgressRules, v1alpha1.Egress, e.spec.Traffic, e.farSide)
}

func (e *external) farSide(r cloudstack.FirewallRule) (cidrs []string, inPlace bool) {
	return r.DestinationCIDRs, r.NetworkID == e.network.ID && rules.Covers(r.CIDRs, e.network)
}

func (e *external) Vet(ctx context.Context, _ candidate) error {
	_, err := e.env.Network(ctx, e.spec.NetworkID)
	return err
}

func (e *external) Observe(_ context.Context, r cloudstack.FirewallRule) (lifecycle.Health, error) {
	e.mg.Status.AtProvider.State = r.State
	return rules.EgressHealth(e.env, r.State, e.network), nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	network, err := e.env.OwnNetwork(ctx, e.spec.NetworkID)
	if err != nil {
		return nil, err
	}
	if network.RoutingMode != "" {
		return nil, lifecycle.Invalid("network %q is routed; use a RoutingFirewallRule", network.Name)
	}
	if err := rules.CheckEgress(network); err != nil {
		return nil, err
	}
	traffic, err := rules.InZone(ctx, e.env, network.ZoneID, e.spec.Traffic)
	spec := cloudstack.FirewallRule{NetworkID: network.ID, Traffic: traffic, DestinationCIDRs: rules.CIDRs(e.spec.CIDRs)}
	return lifecycle.Call(e.env.Cloud.CreateEgressRule, spec), err
}

func (e *external) Delete(ctx context.Context, r cloudstack.FirewallRule) (cloudstack.Started, error) {
	return e.env.Cloud.DeleteEgressRule(ctx, r.ID)
}
