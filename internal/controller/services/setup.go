// Package services gives the Services of type LoadBalancer in each workload cluster their addresses, from the
// management cluster. It turns them into managed resources of the cluster's, and never calls CloudStack.
//
// watch.go follows a cluster, request.go and sources.go judge a Service, resources.go says what it needs, and targets.go which
// VMs serve it. service.go brings one Service's objects there.
package services

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
)

// Setup adds the controller. Its watches of workload clusters end with the context.
func Setup(ctx context.Context, mgr ctrl.Manager) error {
	r := &reconciler{kube: mgr.GetClient()}
	r.watches = &watches{ctx: ctx, secrets: mgr.GetAPIReader(), all: map[client.ObjectKey]*watch{}}
	// Nothing is queued for a cluster that has never asked, however many machines it makes.
	concerned := func(ctx context.Context, cluster client.ObjectKey) []reconcile.Request {
		found, xr := &clusterv1.Cluster{}, &infrav1.CloudStackCluster{}
		if r.kube.Get(ctx, cluster, found, client.UnsafeDisableDeepCopy) != nil {
			return nil
		}
		key := client.ObjectKey{Namespace: cluster.Namespace, Name: found.Spec.InfrastructureRef.Name}
		if r.kube.Get(ctx, key, xr, client.UnsafeDisableDeepCopy) != nil || !watched(xr) {
			return nil
		}
		return []reconcile.Request{{NamespacedName: key}}
	}
	b := ctrl.NewControllerManagedBy(mgr).Named("services").WithOptions(controller.Options{MaxConcurrentReconciles: workload.Workers}).
		For(&infrav1.CloudStackCluster{}).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []reconcile.Request {
			return concerned(ctx, client.ObjectKeyFromObject(o))
		}), builder.WithPredicates(workload.ChangedOrStarted)).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []reconcile.Request {
			return concerned(ctx, client.ObjectKey{Namespace: o.GetNamespace(), Name: o.(*clusterv1.Machine).Spec.ClusterName})
		}), builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.watches.wake = func(key client.ObjectKey) { queue.Add(reconcile.Request{NamespacedName: key}) }
			return nil
		})).
		Owns(&cloudv1.Network{})
	for _, kind := range kinds {
		b.Owns(kind, builder.WithPredicates(predicate.NewPredicateFuncs(func(o client.Object) bool { return serviceOf(o) != "" })))
	}
	return b.Complete(r)
}

// watched is true for a cluster that wants load balancers, and until one that has had them is rid of them.
func watched(xr *infrav1.CloudStackCluster) bool {
	return xr.Spec.Binding != nil && (xr.Spec.Services.LoadBalancers || xr.Annotations[annotationServed] != "")
}
