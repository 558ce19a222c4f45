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
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
}

type external struct {
	lifecycle.Subject[*v1alpha1.CKSCluster, v1alpha1.CKSClusterParameters]
}

type candidate = lifecycle.Candidate[cloudstack.KubernetesCluster]

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	candidates, err := lifecycle.Candidates(ctx, e.Env, e.Cloud.KubernetesClusters, func(k cloudstack.KubernetesCluster) candidate {
		return candidate{ID: k.ID, Marks: lifecycle.MarksOf(k.Description, nil)}
	})
	return candidates, e.ExplainCKS(ctx, err)
}

func (e *external) Observe(_ context.Context, k cloudstack.KubernetesCluster) (lifecycle.Health, error) {
	at := &e.Object.Status.AtProvider
	at.State, at.Name = k.State, k.Name
	return lifecycle.Health{}, nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	zone, err := e.Cloud.LookupZone(ctx, lifecycle.Ref(e.Spec.Zone))
	if err != nil {
		return nil, err
	}
	if e.Spec.NetworkID != "" {
		if _, err := e.Network(ctx, e.Spec.NetworkID); err != nil {
			return nil, err
		}
	}
	return lifecycle.Call(e.Cloud.CreateKubernetesCluster, cloudstack.KubernetesCluster{
		Name: cmp.Or(e.Spec.Name, e.Object.Name), Description: e.Marker.String(), ZoneID: zone.ID, NetworkID: e.Spec.NetworkID,
	}), nil
}

func (e *external) Delete(ctx context.Context, k cloudstack.KubernetesCluster) (cloudstack.Started, error) {
	return e.Cloud.DeleteKubernetesCluster(ctx, k.ID)
}
