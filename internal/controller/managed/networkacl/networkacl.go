// Package networkacl manages the ACL lists of VPCs.
package networkacl

import (
	"cmp"
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// Kind is the NetworkACL kind.
var Kind = lifecycle.Kind[*v1alpha1.NetworkACL, cloudstack.ACLList]{
	External: func(env *lifecycle.Env, mg *v1alpha1.NetworkACL) lifecycle.External[cloudstack.ACLList] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	UsedBy: "Network",
}

type external struct {
	lifecycle.Subject[*v1alpha1.NetworkACL, v1alpha1.NetworkACLParameters]
}

type candidate = lifecycle.Candidate[cloudstack.ACLList]

func (e *external) name() string { return cmp.Or(e.Spec.Name, e.Object.Name) }

func (e *external) Key() string {
	if !e.Spec.UseExisting {
		return ""
	}
	return e.Spec.VPCID + " " + e.name()
}

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	return lifecycle.Candidates(ctx, e.Env, e.Cloud.ACLLists, func(l cloudstack.ACLList) candidate {
		inVPC := l.VPCID != "" && l.VPCID == e.Spec.VPCID
		// The built-in lists are of no VPC, and serve all.
		named := (inVPC || l.VPCID == "") && (l.Name == e.name() || l.ID == e.Object.Status.AtProvider.ID)
		return candidate{ID: l.ID, Marks: lifecycle.MarksOf(l.Description, nil), AtKey: e.Spec.UseExisting && named, Differs: !inVPC}
	})
}

func (e *external) Vet(ctx context.Context, _ candidate) error {
	_, err := e.VPC(ctx, e.Spec.VPCID)
	return err
}

func (e *external) Observe(_ context.Context, l cloudstack.ACLList) (lifecycle.Health, error) {
	e.Object.Status.AtProvider.Name = l.Name
	// An imported list, whose description is more than the marker, keeps its name by default.
	named := e.Spec.Name != "" || l.Description == e.Marker.String()
	return lifecycle.Health{Drifted: named && l.Name != e.name()}, nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	vpc, err := e.VPC(ctx, e.Spec.VPCID)
	if err != nil {
		return nil, err
	}
	spec := cloudstack.ACLList{Name: e.name(), Description: e.Marker.String(), VPCID: vpc.ID}
	return lifecycle.Call(e.Cloud.CreateACLList, spec), nil
}

func (e *external) Describe(ctx context.Context, l cloudstack.ACLList) (cloudstack.Started, error) {
	const longestKept = 160
	kept := []rune(cmp.Or(l.Description, l.Name))
	description := string(kept[:min(len(kept), longestKept)]) + " " + e.Marker.String()
	return e.Cloud.UpdateACLList(ctx, l.ID, cloudstack.Naming{Description: description})
}

func (e *external) Update(ctx context.Context, l cloudstack.ACLList) (cloudstack.Started, error) {
	return e.Cloud.UpdateACLList(ctx, l.ID, cloudstack.Naming{Name: e.name()})
}

// Delete goes by the tiers that use the list, because a list cannot be tagged with its users.
func (e *external) Delete(ctx context.Context, l cloudstack.ACLList) (cloudstack.Started, error) {
	err := e.RefuseWhileTiers(ctx, "ACL list", func(n cloudstack.Network) bool { return n.ACLID == l.ID })
	if e.Spec.UseExisting && lifecycle.ReasonOf(err) == v1alpha1.ReasonInUse {
		err = lifecycle.ErrKeep
	}
	if err != nil {
		return cloudstack.Started{}, err
	}
	return e.Cloud.DeleteACLList(ctx, l.ID)
}
