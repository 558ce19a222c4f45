// Package fleet sums up all KubernetesClusters and rollouts, for the kubectl plugin and for the provider's metrics.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// Fleet is the summary.
type Fleet struct {
	Clusters []Cluster `json:"clusters"`
	Rollouts []Rollout `json:"rollouts"`
}

// Cluster is one KubernetesCluster.
type Cluster struct {
	Namespace    string              `json:"namespace"`
	Name         string              `json:"name"`
	Profile      string              `json:"profile"`
	Phase        platformv1.Phase    `json:"phase"`
	Message      string              `json:"message,omitempty"`
	Version      string              `json:"version"`
	Image        string              `json:"image"`
	ControlPlane platformv1.Replicas `json:"controlPlane"`
	Workers      platformv1.Replicas `json:"workers"`
	// Cores and MemoryMiB are those of the VMs that are not stopped.
	Cores     int64 `json:"cores"`
	MemoryMiB int64 `json:"memoryMiB"`

	Pending            []platformv1.PendingChange `json:"pending,omitempty"`
	Warnings           []platformv1.Warning       `json:"warnings,omitempty"`
	CertificatesExpire *metav1.Time               `json:"certificatesExpire,omitempty"`
	VersionExpires     *metav1.Time               `json:"versionExpires,omitempty"`
	SleepsAt           *metav1.Time               `json:"sleepsAt,omitempty"`
	WakesAt            *metav1.Time               `json:"wakesAt,omitempty"`
}

// Rollout is one FleetRollout.
type Rollout struct {
	Name                          string `json:"name"`
	Profile                       string `json:"profile"`
	platformv1.FleetRolloutStatus `json:",inline"`
}

// Read sums up a namespace, or with "" all. The result shares its lists with a cache.
func Read(ctx context.Context, kube client.Reader, namespace string) (f Fleet, err error) {
	if f.Clusters, err = readClusters(ctx, kube, namespace); err != nil {
		return f, err
	}
	// A team may not read rollouts, and sees what concerns it as a pending change.
	f.Rollouts, err = readRollouts(ctx, kube, namespace)
	if namespace != "" && apierrors.IsForbidden(err) || apimeta.IsNoMatchError(err) {
		err = nil
	}
	return f, err
}

func readClusters(ctx context.Context, kube client.Reader, namespace string) ([]Cluster, error) {
	all, vms := &platformv1.KubernetesClusterList{}, &cloudv1.VirtualMachineList{}
	for _, list := range []client.ObjectList{all, vms} {
		if err := kube.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("cannot read the clusters: %w", err)
		}
	}
	clusters, byKey := make([]Cluster, len(all.Items)), map[client.ObjectKey]*Cluster{}
	for i := range all.Items {
		clusters[i] = clusterOf(&all.Items[i])
		byKey[client.ObjectKeyFromObject(&all.Items[i])] = &clusters[i]
	}
	for i := range vms.Items {
		vm := &vms.Items[i]
		c := byKey[client.ObjectKey{Namespace: vm.Namespace, Name: vm.Labels[clusterv1.ClusterNameLabel]}]
		if at := vm.Status.AtProvider; c != nil && at.State != string(cloudv1.PowerStopped) {
			c.Cores += int64(at.CPUs)
			c.MemoryMiB += int64(at.MemoryMiB)
		}
	}
	slices.SortFunc(clusters, func(a, b Cluster) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return clusters, nil
}

func readRollouts(ctx context.Context, kube client.Reader, namespace string) ([]Rollout, error) {
	all, rollouts := &platformv1.FleetRolloutList{}, []Rollout{}
	if err := kube.List(ctx, all, client.UnsafeDisableDeepCopy); err != nil {
		return rollouts, fmt.Errorf("cannot read the rollouts: %w", err)
	}
	for _, rollout := range all.Items {
		inNamespace := func(c platformv1.RolloutCluster) bool { return c.Namespace == namespace }
		if namespace == "" || slices.ContainsFunc(rollout.Status.Clusters, inNamespace) {
			rollouts = append(rollouts, Rollout{rollout.Name, rollout.Spec.Profile, rollout.Status})
		}
	}
	slices.SortFunc(rollouts, func(a, b Rollout) int { return strings.Compare(a.Name, b.Name) })
	return rollouts, nil
}

func clusterOf(xr *platformv1.KubernetesCluster) Cluster {
	status, none := &xr.Status, &platformv1.Replicas{}
	return Cluster{
		Namespace: xr.Namespace, Name: xr.Name, Profile: xr.Spec.Profile, Version: status.Version, Image: status.Image,
		Phase: cmp.Or(status.Phase, platformv1.PhaseProvisioning), Message: status.Message, Pending: status.Pending, Warnings: status.Warnings,
		ControlPlane: *cmp.Or(status.ControlPlane, none), Workers: *cmp.Or(status.Workers, none),
		CertificatesExpire: status.CertificatesExpire, VersionExpires: status.VersionExpires, SleepsAt: status.SleepsAt, WakesAt: status.WakesAt,
	}
}
