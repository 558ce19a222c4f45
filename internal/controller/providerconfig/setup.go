// Package providerconfig keeps provider configs and their Secrets in place while managed resources use
// them, and reports whether each config is usable.
package providerconfig

import (
	"context"
	"fmt"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/apis/extras"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

const bySecret = "secret"

// Setup adds the controllers. With a gate, each managed kind is watched once its CRD exists.
// Without one, the extras are not watched.
func Setup(ctx context.Context, mgr ctrl.Manager, gate xpcontroller.Gate, connector *credentials.Connector) error {
	kinds := []client.Object{&configv1.ProviderConfig{}, &configv1.ClusterProviderConfig{}}
	secretOf := func(_ context.Context, o client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: credentials.ConfigOf(o).Secret()}}
	}
	users := &users{cache: mgr.GetCache(), live: mgr.GetAPIReader(), recounts: map[reconcile.Request]*time.Timer{}}
	secrets := &secretReconciler{kube: mgr.GetClient(), cache: mgr.GetCache(), users: users}

	configBuilder := ctrl.NewControllerManagedBy(mgr).Named("provider-config").
		WatchesMetadata(kubeapi.Metadata("Secret"), kubeapi.Enqueue(secrets.configsOf))
	secretBuilder := ctrl.NewControllerManagedBy(mgr).Named("credentials-secret").
		WatchesMetadata(kubeapi.Metadata("Secret"), &handler.EnqueueRequestForObject{})
	for _, kind := range kinds {
		if err := mgr.GetFieldIndexer().IndexField(ctx, kind, bySecret, func(o client.Object) []string {
			return []string{credentials.ConfigOf(o).Secret().String()}
		}); err != nil {
			return fmt.Errorf("cannot index provider configs: %w", err)
		}
		configBuilder.Watches(kind, &handler.EnqueueRequestForObject{})
		secretBuilder.Watches(kind, handler.EnqueueRequestsFromMapFunc(secretOf))
	}
	if err := secretBuilder.Complete(secrets); err != nil {
		return fmt.Errorf("cannot set up the credentials Secret controller: %w", err)
	}
	configs, err := configBuilder.Build(&configReconciler{kube: mgr.GetClient(), connector: connector, users: users})
	if err != nil {
		return fmt.Errorf("cannot set up the provider config controller: %w", err)
	}

	for _, kind := range userKinds() {
		if gate == nil && kind.Group == extras.Group {
			continue
		}
		// The gate gives each function a goroutine of its own.
		err := lifecycle.WhenServed(mgr, gate, kind.GroupVersionKind, func() error {
			if kind.Group == extras.Group && users.awaitAccess(ctx, mgr.GetLogger(), kind) != nil {
				return nil //nolint:nilerr // The program is ending.
			}
			return users.watch(ctx, configs, kind)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
