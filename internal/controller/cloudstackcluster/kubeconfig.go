package cloudstackcluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// kubeconfigKeeper keeps a Cluster's kubeconfig for the inventory, since the garbage collector deletes it together with the
// Cluster. It goes by the Cluster's name, so it lets the Secret go even if the CloudStackCluster was removed by force.
type kubeconfigKeeper struct {
	kube          client.Client
	live, secrets client.Reader
}

func setupKubeconfigs(mgr ctrl.Manager) error {
	needChanged := kubeapi.Changed(func(before, after *infrav1.CloudStackCluster) bool {
		return before.Generation != after.Generation || !slices.Equal(before.Finalizers, after.Finalizers)
	})
	return ctrl.NewControllerManagedBy(mgr).Named("kubeconfig").
		For(&clusterv1.Cluster{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&infrav1.CloudStackCluster{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
			if binding := o.(*infrav1.CloudStackCluster).Spec.Binding; binding != nil {
				return kubeapi.Request(o.GetNamespace(), binding.Cluster)
			}
			return nil
		}), builder.WithPredicates(needChanged)).
		Watches(kubeapi.Metadata("Secret"), handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
			if cluster, found := strings.CutSuffix(o.GetName(), workload.KubeconfigSuffix); found {
				return kubeapi.Request(o.GetNamespace(), cluster)
			}
			return nil
		})).
		Complete(kubeconfigKeeper{kube: mgr.GetClient(), live: mgr.GetAPIReader(), secrets: mgr.GetCache()})
}

func (k kubeconfigKeeper) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	return reconcile.Result{}, kubeapi.IgnoreStale(k.keep(ctx, req.NamespacedName))
}

func (k kubeconfigKeeper) keep(ctx context.Context, key client.ObjectKey) error {
	secret := kubeapi.Metadata("Secret")
	if err := k.secrets.Get(ctx, workload.KubeconfigOf(key), secret); err != nil {
		return err
	}
	secret.TypeMeta = kubeapi.Metadata("Secret").TypeMeta
	users, err := kubeapi.ListWhere(ctx, k.kube, func(xr *infrav1.CloudStackCluster) bool {
		return xr.Spec.Binding != nil && xr.Spec.Binding.Cluster == key.Name && meta.FinalizerExists(xr, infrav1.FinalizerInventory)
	}, client.InNamespace(key.Namespace), client.UnsafeDisableDeepCopy)
	switch {
	case err != nil:
		return err
	case len(users) == 0:
	case meta.WasDeleted(secret):
		// One that somebody deletes from a living cluster is let go, so that Cluster API makes it again.
		cluster, namespace := &clusterv1.Cluster{}, &corev1.Namespace{}
		err := errors.Join(client.IgnoreNotFound(k.live.Get(ctx, key, cluster)),
			k.live.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace))
		if err != nil || meta.WasDeleted(cluster) || meta.WasDeleted(namespace) {
			return err
		}
	case users[0].Spec.Paused:
		// A move takes the finalizer off just before it deletes the Secret.
		return nil
	default:
		before := secret.DeepCopy()
		meta.AddFinalizer(secret, infrav1.FinalizerInventory)
		return kubeapi.Save(ctx, k.kube, before, secret, true)
	}
	return kubeapi.RemoveFinalizers(ctx, k.kube, secret, infrav1.FinalizerInventory)
}
