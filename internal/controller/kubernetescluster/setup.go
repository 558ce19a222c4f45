// Package kubernetescluster does for each KubernetesCluster what its function cannot, for want of Secrets, Machines,
// randomness, CloudStack or the workload cluster. reconciler.go lists the steps, and makes the one write to the status.
package kubernetescluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/lru"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/rollout"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// bySource indexes Clusters by the Secrets and ConfigMaps that the steps read.
const bySource = "source"

// rememberedSources is far above the number of add-ons in any fleet. Forgetting one only costs a read.
const rememberedSources = 1 << 16

// Setup adds the controller, and the workers that apply add-ons for it.
func Setup(ctx context.Context, mgr ctrl.Manager, connector *credentials.Connector, rollouts *rollout.Feed) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &clusterv1.Cluster{}, bySource, sourcesOf); err != nil {
		return fmt.Errorf("cannot index Clusters: %w", err)
	}
	live := credentials.NewSecretCache(mgr.GetCache(), mgr.GetAPIReader())
	r := &reconciler{
		kube:      mgr.GetClient(),
		metadata:  mgr.GetCache(),
		live:      live,
		sources:   mgr.GetAPIReader(),
		connector: connector,
		rollouts:  rollouts,
		applier:   newApplier(mgr.GetClient(), live, mgr.GetAPIReader()),
		digests:   lru.New(rememberedSources),
	}
	sameName := &handler.EnqueueRequestForObject{}
	// A question about the quota may wait for a slow CloudStack, which must leave workers for the other clusters.
	options := controller.Options{MaxConcurrentReconciles: workload.Workers}
	return errors.Join(r.applier.setup(mgr), ctrl.NewControllerManagedBy(mgr).WithOptions(options).
		For(&platformv1.KubernetesCluster{}).
		Watches(&clusterv1.Cluster{}, sameName).
		Watches(&infrav1.CloudStackCluster{}, sameName).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(clusterOfMachine)).
		Watches(&platformv1.CloudProfile{}, kubeapi.Enqueue(r.usersOfProfile)).
		Watches(kubeapi.Metadata(addon.KindSecret), r.usersOfSource(addon.KindSecret)).
		Watches(kubeapi.Metadata(addon.KindConfigMap), r.usersOfSource(addon.KindConfigMap)).
		WatchesRawSource(source.Channel(r.applier.reported, sameName)).
		WatchesRawSource(source.Channel(rollouts.Changed, kubeapi.Enqueue(r.reassigned))).
		Complete(r))
}

func sourcesOf(object client.Object) (keys []string) {
	cluster := object.(*clusterv1.Cluster)
	addSecret := func(key client.ObjectKey) {
		keys = append(keys, addon.Source{Kind: addon.KindSecret, ObjectKey: key}.String())
	}
	addSecret(client.ObjectKey{Namespace: cluster.Namespace, Name: authoritySecret(cluster)})
	b, _ := blueprint.Of(cluster)
	if b == nil {
		return keys // The function reports a blueprint that cannot be read.
	}
	needs := render.Cluster{Name: cluster.Name, Blueprint: b}
	for _, name := range []string{needs.NodeFilesSecret(), needs.EncryptionSecret()} {
		addSecret(client.ObjectKey{Namespace: cluster.Namespace, Name: name})
	}
	for _, f := range needs.NodeFiles() {
		if f.Source != nil {
			addSecret(keyOf(*f.Source))
		}
	}
	deliveries, _ := platform.Deliveries(cluster)
	for _, d := range deliveries {
		keys = append(keys, d.Source.String())
	}
	return keys
}

func clusterOfMachine(_ context.Context, object client.Object) []reconcile.Request {
	if machine := object.(*clusterv1.Machine); meta.WasDeleted(machine) || isControlPlane(machine) {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}}}
	}
	return nil
}

func (r *reconciler) usersOfSource(kind string) handler.EventHandler {
	return kubeapi.Enqueue(func(ctx context.Context, object client.Object) ([]*clusterv1.Cluster, error) {
		source := addon.Source{Kind: kind, ObjectKey: client.ObjectKeyFromObject(object)}
		return kubeapi.List[clusterv1.Cluster](ctx, r.kube, client.MatchingFields{bySource: source.String()}, client.UnsafeDisableDeepCopy)
	})
}

func (r *reconciler) usersOfProfile(ctx context.Context, profile client.Object) ([]*platformv1.KubernetesCluster, error) {
	uses := func(xr *platformv1.KubernetesCluster) bool { return xr.Spec.Profile == profile.GetName() }
	return kubeapi.ListWhere(ctx, r.kube, uses, client.UnsafeDisableDeepCopy)
}

// reassigned leaves out the clusters for which a rollout's news changes nothing.
func (r *reconciler) reassigned(ctx context.Context, _ client.Object) ([]*platformv1.KubernetesCluster, error) {
	open, known, _ := r.rollouts.Open(ctx, r.kube)
	return kubeapi.ListWhere(ctx, r.kube, func(xr *platformv1.KubernetesCluster) bool {
		return !known || !equality.Semantic.DeepEqual(rollout.AssignmentOf(open, xr), r.written.Newest(xr).Status.Rollout)
	}, client.UnsafeDisableDeepCopy)
}
