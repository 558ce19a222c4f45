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
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// Setup adds the controller.
func Setup(mgr ctrl.Manager, feed *Feed) error {
	feed.started.Store(true)
	feed.notify()
	kube := mgr.GetClient()
	// Few rollouts are open at a time, so whatever happens concerns them all.
	open := kubeapi.Enqueue(func(ctx context.Context, changed client.Object) ([]*platformv1.FleetRollout, error) {
		if _, isRollout := changed.(*platformv1.FleetRollout); isRollout {
			feed.notify()
		}
		return openRollouts(ctx, kube)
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
