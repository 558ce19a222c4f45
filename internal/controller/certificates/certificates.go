// Package certificates tells each KubernetesCluster when its control plane's certificates end. Cluster API notes that on
// each Machine, and the function cannot see Machines.
package certificates

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// Setup adds the controller.
func Setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("certificates").
		For(&platformv1.KubernetesCluster{}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
			if machine := o.(*clusterv1.Machine); !machine.Status.CertificatesExpiryDate.IsZero() {
				return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}}}
			}
			return nil
		})).
		Complete(reconcile.AsReconciler(mgr.GetClient(), reconciler{mgr.GetClient()}))
}

type reconciler struct{ kube client.Client }

func (r reconciler) Reconcile(ctx context.Context, xr *platformv1.KubernetesCluster) (reconcile.Result, error) {
	machines := &clusterv1.MachineList{}
	if err := r.kube.List(ctx, machines, client.InNamespace(xr.Namespace), client.UnsafeDisableDeepCopy,
		client.MatchingLabels{clusterv1.ClusterNameLabel: xr.Name}); err != nil {
		return reconcile.Result{}, fmt.Errorf("cannot list the cluster's Machines: %w", err)
	}
	var first *metav1.Time
	for i := range machines.Items {
		if end := &machines.Items[i].Status.CertificatesExpiryDate; !end.IsZero() && (first == nil || end.Before(first)) {
			first = end.DeepCopy()
		}
	}
	if first == nil || first.Equal(xr.Status.CertificatesExpire) || meta.WasDeleted(xr) {
		return reconcile.Result{}, nil
	}
	before := xr.DeepCopy()
	xr.Status.CertificatesExpire = first
	return reconcile.Result{}, client.IgnoreNotFound(r.kube.Status().Patch(ctx, xr, client.MergeFrom(before)))
}
