// Package ckscluster manages the records of external clusters in CloudStack's Kubernetes service.
package ckscluster

import (
	"cmp"
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// Kind is the CKSCluster kind.
var Kind = lifecycle.Kind[*v1alpha1.CKSCluster, cloudstack.KubernetesCluster]{
	External: func(env *lifecycle.Env, mg *v1alpha1.CKSCluster) lifecycle.External[cloudstack.KubernetesCluster] {
		return &external{env: env, mg: mg, spec: &mg.Spec.ForProvider}
	},
}

type external struct {
	env  *lifecycle.Env
	mg   *v1alpha1.CKSCluster
	spec *v1alpha1.CKSClusterParameters
}

type candidate = lifecycle.Candidate[cloudstack.KubernetesCluster]

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	candidates, err := lifecycle.Candidates(ctx, e.env, e.env.Cloud.KubernetesClusters, func(k cloudstack.KubernetesCluster) candidate {
		return candidate{ID: k.ID, Marks: lifecycle.MarksOf(k.Description, nil)}
	})
	return candidates, e.env.ExplainCKS(ctx, err)
}

func (e *external) Observe(_ context.Context, k cloudstack.KubernetesCluster) (lifecycle.Health, error) {
	at := &e.mg.Status.AtProvider
	at.State, at.Name = k.State, k.Name
	return lifecycle.Health{}, nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	zone, err := e.env.Cloud.LookupZone(ctx, lifecycle.Ref(e.spec.Zone))
	if err != nil {
		return nil, err
	}
	if e.spec.NetworkID != "" {
		if _, err := e.env.Network(ctx, e.spec.NetworkID); err != nil {
			return nil, err
		}
	}
	return lifecycle.Call(e.env.Cloud.CreateKubernetesCluster, cloudstack.KubernetesCluster{
		Name: cmp.Or(e.spec.Name, e.mg.Name), Description: e.env.Marker.String(), ZoneID: zone.ID, NetworkID: e.spec.NetworkID,
	}), nil
}

func (e *external) Delete(ctx context.Context, k cloudstack.KubernetesCluster) (cloudstack.Started, error) {
	return e.env.Cloud.DeleteKubernetesCluster(ctx, k.ID)
}
