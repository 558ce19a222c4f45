package providerconfig

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/stale"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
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
		return reconcile.Result{}, release(ctx, r.kube, config)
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
	if equality.Semantic.DeepEqual(before, client.Object(config)) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(r.kube.Status().Patch(ctx, config, client.MergeFrom(before)))
}

// release removes our finalizer. After a conflict, the watch brings the newer object.
func release(ctx context.Context, kube client.Client, o client.Object) error {
	before := o.DeepCopyObject().(client.Object)
	if !controllerutil.RemoveFinalizer(o, credentials.FinalizerInUse) {
		return nil
	}
	err := kube.Patch(ctx, o, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if stale.Ignore(err) != nil {
		return fmt.Errorf("cannot release %s: %w", client.ObjectKeyFromObject(o), err)
	}
	return nil
}
