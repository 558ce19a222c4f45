// Package pendingdeletion finishes the deletions that must wait until CloudStack has expunged some destroyed VMs.
//
// The life cycle sets such a resource aside and hands it over. From then on a cluster-scoped PendingDeletion
// stands for it, and needs nothing in the namespace that it came from.
package pendingdeletion

import (
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// Setup adds the controller, and returns the function that hands a resource over to it.
func Setup(mgr ctrl.Manager, o lifecycle.Options) (lifecycle.Postponer, error) {
	r := &reconciler{kube: mgr.GetClient(), options: o}
	return r.postpone, lifecycle.WhenServed(mgr, o.Gate, configv1.GroupVersion.WithKind(configv1.PendingDeletionKind), func() error {
		if o.Metrics != nil {
			if err := o.Metrics.Register(collector{mgr.GetCache(), mgr.GetLogger()}); err != nil {
				return fmt.Errorf("cannot register the metrics of pending deletions: %w", err)
			}
		}
		return ctrl.NewControllerManagedBy(mgr).
			WithOptions(controller.Options{MaxConcurrentReconciles: o.MaxConcurrentReconciles}).
			For(&configv1.PendingDeletion{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Complete(r)
	})
}
