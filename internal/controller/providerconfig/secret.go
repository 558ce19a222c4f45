package providerconfig

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// secretReconciler releases a Secret once no managed resource needs it. Connecting adds its finalizer.
type secretReconciler struct {
	kube  client.Client
	cache client.Reader
	users *users
}

func (r *secretReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	secret := credentials.SecretMetadata()
	if err := r.cache.Get(ctx, req.NamespacedName, secret); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if !controllerutil.ContainsFinalizer(secret, credentials.FinalizerInUse) {
		return reconcile.Result{}, nil
	}
	configs, err := r.configs(ctx, req.NamespacedName)
	if err != nil {
		return reconcile.Result{}, err
	}
	for _, config := range configs {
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
	return reconcile.Result{}, release(ctx, r.kube, secret)
}

func (r *secretReconciler) configs(ctx context.Context, secret types.NamespacedName) ([]credentials.Config, error) {
	var namespaced configv1.ProviderConfigList
	var clusterWide configv1.ClusterProviderConfigList
	for _, list := range []client.ObjectList{&namespaced, &clusterWide} {
		if err := r.cache.List(ctx, list, client.MatchingFields{bySecret: secret.String()}); err != nil {
			return nil, fmt.Errorf("cannot list the configs of Secret %s: %w", secret, err)
		}
	}
	var configs []credentials.Config
	for i := range namespaced.Items {
		configs = append(configs, credentials.ConfigOf(&namespaced.Items[i]))
	}
	for i := range clusterWide.Items {
		configs = append(configs, credentials.ConfigOf(&clusterWide.Items[i]))
	}
	return configs, nil
}

func (r *secretReconciler) configsOf(ctx context.Context, secret client.Object) []reconcile.Request {
	configs, err := r.configs(ctx, client.ObjectKeyFromObject(secret))
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell configs that their Secret changed")
	}
	requests := make([]reconcile.Request, len(configs))
	for i, config := range configs {
		requests[i].NamespacedName = config.NamespacedName
	}
	return requests
}
