// Package firewallrule manages the ingress rules of public addresses.
package firewallrule

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the FirewallRule kind.
var Kind = lifecycle.Kind[*v1alpha1.FirewallRule, cloudstack.FirewallRule]{
	External: func(env *lifecycle.Env, mg *v1alpha1.FirewallRule) lifecycle.External[cloudstack.FirewallRule] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	Tags:            cloudstack.ResourceFirewallRule,
	UnmarkedAtFirst: true,
}

type external struct {
	lifecycle.Subject[*v1alpha1.FirewallRule, v1alpha1.FirewallRuleParameters]
}

type candidate = lifecycle.Candidate[cloudstack.FirewallRule]

func (e *external) Key() string { return e.Spec.PublicIPID + " " + rules.Wanted(e.Spec.Traffic) }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	return rules.Find(ctx, e.Env, e.Object, e.Cloud.FirewallRules, v1alpha1.Ingress, e.Spec.Traffic, e.farSide)
}

func (e *external) farSide(r cloudstack.FirewallRule) (cidrs []string, inPlace bool) {
	return r.CIDRs, r.PublicIPID != "" && r.PublicIPID == e.Spec.PublicIPID
}

func (e *external) Vet(ctx context.Context, _ candidate) error {
	_, err := e.PublicIP(ctx, e.Spec.PublicIPID)
	return err
}

func (e *external) Observe(_ context.Context, r cloudstack.FirewallRule) (lifecycle.Health, error) {
	at := &e.Object.Status.AtProvider
	at.State, at.Address = r.State, r.PublicIP
	return rules.Health(e.Env, r.State), nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	ip, err := e.PublicIP(ctx, e.Spec.PublicIPID)
	if err != nil {
		return nil, err
	}
	if ip.VPCID != "" {
		return nil, lifecycle.Invalid("address %s belongs to a VPC, which has no firewall; use a NetworkACLRule", ip.Address)
	}
	traffic, err := rules.InZone(ctx, e.Env, ip.ZoneID, e.Spec.Traffic)
	spec := cloudstack.FirewallRule{PublicIPID: ip.ID, Traffic: traffic, CIDRs: rules.FarSide(e.Spec.CIDRs)}
	return lifecycle.Call(e.Cloud.CreateFirewallRule, spec), err
}

func (e *external) Delete(ctx context.Context, r cloudstack.FirewallRule) (cloudstack.Started, error) {
	return e.Cloud.DeleteFirewallRule(ctx, r.ID)
}
