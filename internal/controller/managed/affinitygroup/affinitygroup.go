// Package affinitygroup manages affinity groups.
package affinitygroup

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// maxName holds since CloudStack 4.20, which fails a longer one without saying why.
const maxName = 191

// Kind is the AffinityGroup kind.
var Kind = lifecycle.Kind[*v1alpha1.AffinityGroup, cloudstack.AffinityGroup]{
	External: func(env *lifecycle.Env, mg *v1alpha1.AffinityGroup) lifecycle.External[cloudstack.AffinityGroup] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	UsedBy: "VirtualMachine",
}

type external struct {
	lifecycle.Subject[*v1alpha1.AffinityGroup, v1alpha1.AffinityGroupParameters]
}

type candidate = lifecycle.Candidate[cloudstack.AffinityGroup]

func (e *external) name() string { return cmp.Or(e.Spec.Name, e.Object.Name) }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	return lifecycle.Candidates(ctx, e.Env, e.Cloud.AffinityGroups, func(g cloudstack.AffinityGroup) candidate {
		return candidate{
			ID: g.ID, Marks: lifecycle.MarksOf(g.Description, nil),
			AtKey:   e.Spec.UseExisting && g.Name == e.name() && g.Type == string(e.Spec.Type),
			Differs: g.Type != string(e.Spec.Type) || (e.Spec.Name != "" && g.Name != e.Spec.Name),
		}
	})
}

func (e *external) Observe(_ context.Context, g cloudstack.AffinityGroup) (lifecycle.Health, error) {
	e.Object.Status.AtProvider.Name = g.Name
	return lifecycle.Health{}, nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	if err := e.Cloud.CheckAffinityAccess(ctx); err != nil {
		return nil, err
	}
	name := e.name()
	if utf8.RuneCountInString(name) > maxName {
		if server, err := e.Cloud.Capabilities(ctx); err != nil || server.AtLeast(cloudstack.Release420) {
			return nil, cmp.Or(err, lifecycle.Invalid("name may have at most %d characters", maxName))
		}
	}
	taken, err := e.Cloud.AffinityGroups.Named(ctx, e.Fresh, name)
	if err != nil {
		return nil, err
	}
	if len(taken) > 0 {
		return nil, lifecycle.Blocked(v1alpha1.ReasonConflict, "the name %q is taken by affinity group %s", name, taken[0].ID)
	}
	spec := cloudstack.AffinityGroup{Name: name, Description: e.Marker.String(), Type: string(e.Spec.Type)}
	return lifecycle.Call(e.Cloud.CreateAffinityGroup, spec), nil
}

// Delete checks for VMs itself: CloudStack would drop them from the group without a word.
func (e *external) Delete(ctx context.Context, g cloudstack.AffinityGroup) (cloudstack.Started, error) {
	err := e.RefuseWhileUsed(ctx, "affinity group", func(vm cloudstack.VM) bool {
		return slices.ContainsFunc(vm.AffinityGroups, func(group cloudstack.Ref) bool { return group.ID == g.ID })
	})
	if e.Spec.UseExisting && lifecycle.ReasonOf(err) == v1alpha1.ReasonInUse {
		return cloudstack.Started{}, lifecycle.ErrKeep
	}
	if err != nil {
		return cloudstack.Started{}, err
	}
	return e.Cloud.DeleteAffinityGroup(ctx, g.ID)
}
