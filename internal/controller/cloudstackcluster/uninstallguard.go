package cloudstackcluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// SetupUninstallGuard adds the controller that keeps an UninstallGuard in being while there are clusters.
// An admission policy for the packages cannot look into namespaces, and looks for that object instead.
func SetupUninstallGuard(mgr ctrl.Manager) error {
	theGuard := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return kubeapi.Request("", platformv1.UninstallGuardName)
	})
	return ctrl.NewControllerManagedBy(mgr).Named("uninstallguard").
		Watches(&platformv1.UninstallGuard{}, theGuard).Watches(&infrav1.CloudStackCluster{}, theGuard).
		Complete(guardKeeper{mgr.GetClient()})
}

type guardKeeper struct{ kube client.Client }

func (k guardKeeper) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	clusters, err := kubeapi.List[infrav1.CloudStackCluster](ctx, k.kube, client.Limit(1), client.UnsafeDisableDeepCopy)
	if err != nil {
		return reconcile.Result{}, err
	}
	guard := &platformv1.UninstallGuard{ObjectMeta: metav1.ObjectMeta{Name: req.Name}}
	found, err := kubeapi.Get(ctx, k.kube, "", req.Name, guard)
	switch needed := len(clusters) > 0; {
	case err != nil:
	case needed && !found:
		err = client.IgnoreAlreadyExists(k.kube.Create(ctx, guard))
	case found && !needed:
		err = client.IgnoreNotFound(k.kube.Delete(ctx, guard))
	}
	return reconcile.Result{}, err
}
