package providerconfig

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// secretReconciler releases a Secret once no managed resource needs it. Connecting adds its finalizer.
type secretReconciler struct {
	kube  client.Client
	cache client.Reader
	users *users
}

func (r *secretReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	secret := kubeapi.Metadata("Secret")
	if err := r.cache.Get(ctx, req.NamespacedName, secret); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if !controllerutil.ContainsFinalizer(secret, credentials.FinalizerInUse) {
		return reconcile.Result{}, nil
	}
	configs, err := r.configsOf(ctx, secret)
	if err != nil {
		return reconcile.Result{}, err
	}
	for _, object := range configs {
		config := credentials.ConfigOf(object)
		// Naming somebody's Secret must not be enough to keep them from deleting it.
		if !config.MayRead(secret) {
			continue
		}
		if users, err := r.users.of(ctx, config, true); err != nil {
			return reconcile.Result{}, err
		} else if len(users) > 0 {
			// A user that comes and goes between two recounts changes no config, so look again.
			return reconcile.Result{RequeueAfter: recountDelay}, nil
		}
	}
	return reconcile.Result{}, kubeapi.IgnoreStale(kubeapi.RemoveFinalizers(ctx, r.kube, secret, credentials.FinalizerInUse))
}

func (r *secretReconciler) configsOf(ctx context.Context, secret client.Object) ([]client.Object, error) {
	naming := client.MatchingFields{bySecret: client.ObjectKeyFromObject(secret).String()}
	namespaced, err := kubeapi.ListLike[client.Object](ctx, r.cache, &configv1.ProviderConfig{}, naming)
	if err != nil {
		return nil, err
	}
	clusterWide, err := kubeapi.ListLike[client.Object](ctx, r.cache, &configv1.ClusterProviderConfig{}, naming)
	return append(namespaced, clusterWide...), err
}
