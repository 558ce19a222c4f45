// Package nodesecuritygroup manages security groups whose members reach each other.
package nodesecuritygroup

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the NodeSecurityGroup kind.
var Kind = lifecycle.Kind[*v1alpha1.NodeSecurityGroup, cloudstack.SecurityGroup]{
	External: func(env *lifecycle.Env, mg *v1alpha1.NodeSecurityGroup) lifecycle.External[cloudstack.SecurityGroup] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	UsedBy: "VirtualMachine",
	Tags:   cloudstack.ResourceSecurityGroup,
}

type external struct {
	lifecycle.Subject[*v1alpha1.NodeSecurityGroup, v1alpha1.NodeSecurityGroupParameters]
}

type candidate = lifecycle.Candidate[cloudstack.SecurityGroup]

func (e *external) name() string { return cmp.Or(e.Spec.Name, e.Object.Name) }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	candidates, err := lifecycle.Candidates(ctx, e.Env, e.Cloud.SecurityGroups, func(g cloudstack.SecurityGroup) candidate {
		return candidate{ID: g.ID, Marks: lifecycle.MarksOf(g.Description, g.Tags), Differs: e.Spec.Name != "" && !e.isOwnName(g.Name)}
	})
	return slices.DeleteFunc(candidates, func(c candidate) bool {
		return lifecycle.HasAsideTag(c.Resource.Tags) && (!e.Deleted || c.ID != e.Hint)
	}), err
}

// wanted has the rule for the members first.
func (e *external) wanted(g cloudstack.SecurityGroup) []cloudstack.SecurityRule {
	wanted := []cloudstack.SecurityRule{{Traffic: cloudstack.Traffic{Protocol: "all"}, Peer: g.Name}}
	for _, o := range e.Spec.Ingress {
		traffic := rules.Traffic(v1alpha1.Traffic{Protocol: o.Protocol, StartPort: o.Port})
		for _, cidr := range rules.FarSide(o.CIDRs) {
			wanted = append(wanted, cloudstack.SecurityRule{Traffic: traffic, CIDR: cidr})
		}
	}
	return wanted
}

// without returns the rules of a that b lacks.
func without(a, b []cloudstack.SecurityRule) []cloudstack.SecurityRule {
	describe := func(r cloudstack.SecurityRule) string { return rules.Describe(r.Traffic, []string{r.CIDR, r.Peer}) }
	known := sets.New[string]()
	for _, r := range b {
		known.Insert(describe(r))
	}
	return slices.DeleteFunc(slices.Clone(a), func(r cloudstack.SecurityRule) bool { return known.Has(describe(r)) })
}

func (e *external) Observe(_ context.Context, g cloudstack.SecurityGroup) (lifecycle.Health, error) {
	e.Object.Status.AtProvider.Name = g.Name
	wanted := e.wanted(g)
	missing := len(without(wanted, g.Ingress)) > 0
	return lifecycle.Health{Unfinished: missing, Drifted: missing || len(without(g.Ingress, wanted)) > 0, Progress: len(g.Ingress)}, nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	name, err := e.freeName(ctx)
	return func(ctx context.Context) (cloudstack.Started, error) {
		return e.Cloud.CreateSecurityGroup(ctx, name, e.Marker.String())
	}, err
}

func (e *external) Update(ctx context.Context, g cloudstack.SecurityGroup) (cloudstack.Started, error) {
	wanted := e.wanted(g)
	if missing := without(wanted, g.Ingress); len(missing) > 0 {
		return e.Cloud.AuthorizeIngress(ctx, g.ID, missing[0])
	}
	return e.Cloud.RevokeIngress(ctx, g.ID, without(g.Ingress, wanted)[0].ID)
}

// Delete first revokes the rule that lets the members reach each other, since CloudStack refuses to delete a group that
// a rule names. It does so only when no VM is left that needs the rule.
func (e *external) Delete(ctx context.Context, g cloudstack.SecurityGroup) (cloudstack.Started, error) {
	if err := e.refuseWhileUsed(ctx, g); err != nil {
		return cloudstack.Started{}, err
	}
	if i := slices.IndexFunc(g.Ingress, func(r cloudstack.SecurityRule) bool { return r.Peer == g.Name }); i >= 0 {
		return e.Cloud.RevokeIngress(ctx, g.ID, g.Ingress[i].ID)
	}
	return e.Cloud.DeleteSecurityGroup(ctx, g.ID)
}
