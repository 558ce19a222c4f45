// Package cksmember manages the membership of VMs in CKS clusters. Its resource is the cluster that lists the VM.
package cksmember

import (
	"context"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// Kind is the CKSMember kind.
var Kind = lifecycle.Kind[*v1alpha1.CKSMember, cloudstack.KubernetesCluster]{
	External: func(env *lifecycle.Env, mg *v1alpha1.CKSMember) lifecycle.External[cloudstack.KubernetesCluster] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	UnmarkedAtFirst: true,
}

type external struct {
	lifecycle.Subject[*v1alpha1.CKSMember, v1alpha1.CKSMemberParameters]
}

type candidate = lifecycle.Candidate[cloudstack.KubernetesCluster]

// Key is the cluster and the VM. It serves as the ID too, since a membership has none.
func (e *external) Key() string { return e.Spec.CKSClusterID + "/" + e.Spec.VirtualMachineID }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	cluster, found, err := e.Cloud.KubernetesClusters.Get(ctx, e.Fresh, e.Spec.CKSClusterID)
	if !found || !slices.Contains(cluster.VMIDs, e.Spec.VirtualMachineID) {
		return nil, e.ExplainCKS(ctx, err)
	}
	marks, err := e.MemberMarks(ctx, lifecycle.MarksOf(cluster.Description, nil), e.Spec.VirtualMachineID)
	return []candidate{{Resource: cluster, ID: e.Key(), Marks: marks, AtKey: true}}, err
}

func (*external) Observe(context.Context, cloudstack.KubernetesCluster) (lifecycle.Health, error) {
	return lifecycle.Health{}, nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	cluster, err := e.CKSCluster(ctx, e.Spec.CKSClusterID)
	if err != nil {
		return nil, err
	}
	vm, err := e.VM(ctx, e.Spec.VirtualMachineID)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (cloudstack.Started, error) {
		started, err := e.Cloud.AddVMToKubernetesCluster(ctx, cluster.ID, vm.ID, e.Spec.ControlPlane)
		started.ID = e.Key()
		return started, err
	}, nil
}

func (e *external) Delete(ctx context.Context, k cloudstack.KubernetesCluster) (cloudstack.Started, error) {
	return e.Cloud.RemoveVMFromKubernetesCluster(ctx, k.ID, e.Spec.VirtualMachineID)
}
