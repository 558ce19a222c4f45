// Package rollout carries out FleetRollouts. It changes no spec: it only tells each KubernetesCluster, in its status,
// whether it is due. The function then takes the profile's edits when the cluster's own window allows.
//
// plan.go decides from the objects alone, so a restart loses nothing. Its decision is saved in the rollout's status
// first, and the controller of KubernetesClusters passes it on from there.
package rollout

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// Setup adds the controller.
func Setup(mgr ctrl.Manager, feed *Feed) error {
	feed.started.Store(true)
	feed.notify()
	kube := mgr.GetClient()
	// Few rollouts are open at a time, so whatever happens concerns them all.
	open := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		if _, isRollout := changed.(*platformv1.FleetRollout); isRollout {
			feed.notify()
		}
		rollouts, err := openRollouts(ctx, kube)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot tell rollouts of a change")
		}
		for _, rollout := range rollouts {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(rollout)})
		}
		return requests
	})
	labelled := builder.WithPredicates(predicate.LabelChangedPredicate{})
	//nolint:staticcheck // Crossplane's recorder takes only this one.
	r := &reconciler{kube: kube, record: event.NewAPIRecorder(mgr.GetEventRecorderFor("fleetrollout"))}
	return ctrl.NewControllerManagedBy(mgr).Named("fleetrollout").
		Watches(&platformv1.FleetRollout{}, open).
		Watches(&platformv1.CloudProfile{}, open).
		Watches(&platformv1.KubernetesCluster{}, open).
		Watches(&platformv1.KubernetesClusterClaim{}, open, labelled).
		Watches(&corev1.Namespace{}, open, labelled, builder.OnlyMetadata).
		Complete(reconcile.AsReconciler(kube, r))
}
