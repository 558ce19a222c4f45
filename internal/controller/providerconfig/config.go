package providerconfig

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// configReconciler serves both kinds of config; a request with no namespace is cluster-wide.
type configReconciler struct {
	kube      client.Client
	connector *credentials.Connector
	users     *users
}

func (r *configReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	config, _ := credentials.EmptyConfig(req.NamespacedName)
	if err := r.kube.Get(ctx, req.NamespacedName, config); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	deleting := config.GetDeletionTimestamp() != nil
	users, err := r.users.of(ctx, credentials.ConfigOf(config), deleting)
	if err != nil {
		return reconcile.Result{}, err
	}
	if deleting && len(users) == 0 {
		return reconcile.Result{}, kubeapi.IgnoreStale(kubeapi.RemoveFinalizers(ctx, r.kube, config, credentials.FinalizerInUse))
	}

	ready := xpv2.Available()
	err = r.connector.Check(ctx, credentials.ConfigOf(config))
	switch unusable := problem.In(err); {
	case unusable != nil:
		ready = xpv2.Unavailable().WithMessage(unusable.Message)
		ready.Reason = unusable.Reason
	case err != nil:
		return reconcile.Result{}, err
	case deleting:
		ready = xpv2.Deleting().WithMessage("still used by " + resource.StableNAndSomeMore(resource.DefaultFirstN, users))
	}

	before := config.DeepCopyObject().(client.Object)
	config.SetUsers(int64(len(users)))
	config.SetConditions(ready)
	return reconcile.Result{}, client.IgnoreNotFound(kubeapi.SaveStatus(ctx, r.kube, before, config, false))
}
