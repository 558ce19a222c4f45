// Package supplies makes for each KubernetesCluster what its function cannot, for want of Secrets, of
// randomness, of CloudStack or of a view of other clusters: a virtual IP, an encryption key, the machines' secret files,
// a kubeconfig for signing in, and word on the quota. It reports in status.supplies.
package supplies

import (
	"context"
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// bySecret indexes Clusters by the Secrets that their supplies are made of, and kept in.
const bySecret = "suppliesSecret"

// Setup adds the controller, with the given number of workers.
func Setup(ctx context.Context, mgr ctrl.Manager, connector *credentials.Connector, workers int) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &clusterv1.Cluster{}, bySecret, secretsOf); err != nil {
		return fmt.Errorf("cannot index Clusters: %w", err)
	}
	r := &reconciler{
		kube: mgr.GetClient(), metadata: mgr.GetCache(), live: credentials.NewSecretCache(mgr.GetCache(), mgr.GetAPIReader()),
		connector: connector,
	}
	namesake := &handler.EnqueueRequestForObject{}
	return ctrl.NewControllerManagedBy(mgr).Named("supplies").WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&platformv1.KubernetesCluster{}).
		Watches(&clusterv1.Cluster{}, namesake).
		Watches(&infrav1.CloudStackCluster{}, namesake).
		Watches(&platformv1.CloudProfile{}, handler.EnqueueRequestsFromMapFunc(r.usersOfProfile)).
		Watches(credentials.SecretMetadata(), handler.EnqueueRequestsFromMapFunc(r.usersOfSecret)).
		Complete(r)
}

func secretsOf(cluster client.Object) (keys []string) {
	// The function reports a blueprint that cannot be read.
	needs, _ := platform.NeedsOf(cluster.(*clusterv1.Cluster))
	for _, name := range []string{needs.NodeFilesSecret, needs.EncryptionSecret, authoritySecret(cluster)} {
		keys = append(keys, client.ObjectKey{Namespace: cluster.GetNamespace(), Name: name}.String())
	}
	for _, f := range needs.NodeFiles {
		if f.Source != nil {
			keys = append(keys, keyOf(*f.Source).String())
		}
	}
	return keys
}

func (r *reconciler) usersOfSecret(ctx context.Context, secret client.Object) (requests []reconcile.Request) {
	clusters := &clusterv1.ClusterList{}
	if err := r.kube.List(ctx, clusters, client.MatchingFields{bySecret: client.ObjectKeyFromObject(secret).String()}); err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the clusters that use a Secret")
	}
	for _, cluster := range clusters.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&cluster)})
	}
	return requests
}

func (r *reconciler) usersOfProfile(ctx context.Context, profile client.Object) (requests []reconcile.Request) {
	clusters := &platformv1.KubernetesClusterList{}
	if err := r.kube.List(ctx, clusters, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the clusters of a profile")
	}
	for i := range clusters.Items {
		if xr := &clusters.Items[i]; xr.Spec.Profile == profile.GetName() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(xr)})
		}
	}
	return requests
}
