// Package loadbalancerrule manages load balancer rules.
package loadbalancerrule

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the LoadBalancerRule kind.
var Kind = lifecycle.Kind[*v1alpha1.LoadBalancerRule, cloudstack.LoadBalancerRule]{
	External: func(env *lifecycle.Env, mg *v1alpha1.LoadBalancerRule) lifecycle.External[cloudstack.LoadBalancerRule] {
		return &external{env: env, mg: mg, spec: &mg.Spec.ForProvider}
	},
	Links: func(mg *v1alpha1.LoadBalancerRule) []reference.Link {
		p := &mg.Spec.ForProvider
		return []reference.Link{reference.PublicIP(&p.PublicIPLink), reference.Network(&p.NetworkLink)}
	},
	Tags: cloudstack.ResourceLoadBalancerRule,
}

type external struct {
	env  *lifecycle.Env
	mg   *v1alpha1.LoadBalancerRule
	spec *v1alpha1.LoadBalancerRuleParameters
	// joining and leaving are the VMs that Observe found on the wrong side.
	joining, leaving []string
}

type candidate = lifecycle.Candidate[cloudstack.LoadBalancerRule]

func (e *external) name() lifecycle.Name {
	return lifecycle.Name{Given: e.spec.Name, Object: e.mg.Name}
}

func (e *external) Key() string { return fmt.Sprint(e.spec.PublicIPID, " ", e.spec.PublicPort) }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	return lifecycle.Candidates(ctx, e.env, e.env.Cloud.LoadBalancerRules(), func(r cloudstack.LoadBalancerRule) candidate {
		atKey := r.PublicIPID != "" && r.PublicIPID == e.spec.PublicIPID && r.PublicPort == int(e.spec.PublicPort)
		return candidate{
			ID: r.ID, Marks: lifecycle.MarksOf(r.Description, r.Tags),
			AtKey: atKey, Differs: !atKey || r.PrivatePort != int(e.spec.PrivatePort),
		}
	})
}

// Vet refuses a rule that serves somebody else: our VMs would get their traffic, and theirs ours.
func (e *external) Vet(ctx context.Context, c candidate) error {
	r := c.Resource
	switch {
	case c.Marks.KeptBy(e.env.Marker), c.Differs && !c.Marks.Marked():
		return lifecycle.Blocked(v1alpha1.ReasonConflict, "%s:%d already has rule %q, to port %d", r.PublicIP, r.PublicPort, r.Name, r.PrivatePort)
	case c.Marks.Marked():
		return lifecycle.Blocked(v1alpha1.ReasonConflict, "%s:%d is taken by rule %q, which belongs to another object", r.PublicIP, r.PublicPort, r.Name)
	}
	if e.sourcesDiffer(r) {
		return lifecycle.Blocked(v1alpha1.ReasonConflict, "%s:%d is taken by rule %q, which accepts other sources than %s",
			r.PublicIP, r.PublicPort, r.Name, lifecycle.Listed(rules.FarSide(e.spec.CIDRs)))
	}
	if _, err := e.env.PublicIP(ctx, r.PublicIPID); err != nil {
		return err
	}
	members, err := e.env.Cloud.LoadBalancerMembers(r.ID).List(ctx, e.env.Fresh)
	if err != nil {
		return err
	}
	var foreign []string
	for _, member := range members.Items {
		vm, listed, err := e.env.Cloud.VMs().Get(ctx, e.env.Fresh, member.ID)
		if err == nil && !listed {
			// It may have been destroyed between the two lists.
			_, listed, err = e.env.Cloud.LoadBalancerMembers(r.ID).Get(ctx, cloudstack.Fresh(), member.ID)
		}
		if err != nil {
			return err
		}
		if listed && !lifecycle.VMMarks(vm).MadeHere(e.env.Marker) {
			foreign = append(foreign, member.Name)
		}
	}
	if len(foreign) > 0 {
		return lifecycle.Blocked(v1alpha1.ReasonConflict, "%s:%d is taken by rule %q, which serves other VMs: %s",
			r.PublicIP, r.PublicPort, r.Name, lifecycle.Listed(foreign))
	}
	return nil
}

func (e *external) sourcesDiffer(r cloudstack.LoadBalancerRule) bool {
	return rules.Describe(cloudstack.Traffic{}, r.CIDRs) != rules.Describe(cloudstack.Traffic{}, rules.CIDRs(e.spec.CIDRs))
}

func (e *external) settingsDiffer(r cloudstack.LoadBalancerRule) bool {
	return r.Algorithm != e.spec.Algorithm || e.name().Drifted(r.Name, r.Description)
}

func (e *external) Observe(ctx context.Context, r cloudstack.LoadBalancerRule) (lifecycle.Health, error) {
	at := &e.mg.Status.AtProvider
	at.State, at.Address, at.Name, at.Algorithm = r.State, r.PublicIP, r.Name, r.Algorithm
	health := rules.Health(e.env, r.State)
	health.Drifted = e.settingsDiffer(r)
	if !e.sourcesDiffer(r) {
		return e.observeMembers(ctx, r, health)
	}
	capabilities, err := e.env.Cloud.Capabilities(ctx)
	if capabilities.AtLeast(cloudstack.Release422) && len(rules.FarSide(e.spec.CIDRs)) == 1 {
		health.Drifted = true
		return health, nil
	}
	return lifecycle.Health{
		// An imported rule's members may be somebody's own work, which a new rule would lack.
		Discard: e.env.MayCreate && strings.Contains(r.Description, e.env.Marker.String()),
		Problem: lifecycle.Blocked(v1alpha1.ReasonConflict, "rule %q accepts %s, and cannot be changed to accept %s",
			r.Name, cmp.Or(lifecycle.Listed(r.CIDRs), "anybody"), lifecycle.Listed(rules.FarSide(e.spec.CIDRs))),
	}, err
}

func (e *external) Plan(ctx context.Context) (lifecycle.Create, error) {
	networkID, err := rules.Tier(ctx, e.env, e.spec.PublicIPID, &e.spec.NetworkLink)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (cloudstack.Started, error) {
		return e.env.Cloud.CreateLoadBalancerRule(ctx, cloudstack.LoadBalancerRuleSpec{
			Name: e.name().New(), Description: e.env.Marker.String(), Algorithm: e.spec.Algorithm, Protocol: e.spec.Protocol,
			PublicIPID: e.spec.PublicIPID, NetworkID: networkID,
			PublicPort: int(e.spec.PublicPort), PrivatePort: int(e.spec.PrivatePort), CIDRs: rules.CIDRs(e.spec.CIDRs),
		})
	}, nil
}

func (e *external) Update(ctx context.Context, r cloudstack.LoadBalancerRule) (cloudstack.Started, error) {
	switch {
	case e.settingsDiffer(r) || e.sourcesDiffer(r):
	case len(e.joining) > 0:
		return e.env.Cloud.AssignToLoadBalancer(ctx, r.ID, e.joining...)
	default:
		return e.env.Cloud.RemoveFromLoadBalancer(ctx, r.ID, e.leaving...)
	}
	update := cloudstack.LoadBalancerRuleUpdate{Algorithm: e.spec.Algorithm}
	if e.name().Drifted(r.Name, r.Description) {
		update.Name = e.name().New()
	}
	if e.sourcesDiffer(r) {
		update.CIDR, update.Protocol = rules.FarSide(e.spec.CIDRs)[0], cmp.Or(r.Protocol, e.spec.Protocol)
	}
	return e.env.Cloud.UpdateLoadBalancerRule(ctx, r.ID, update)
}

func (e *external) Delete(ctx context.Context, r cloudstack.LoadBalancerRule) (cloudstack.Started, error) {
	return e.env.Cloud.DeleteLoadBalancerRule(ctx, r.ID)
}
