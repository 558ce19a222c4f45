// Package kubernetescluster looks after KubernetesClusters and their claims.
package kubernetescluster

import (
	"context"
	"errors"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/stale"
)

// SetupClaims adds the controllers that hold deleted claims, and keep their status and that of deleted
// KubernetesClusters up to date. Crossplane stops doing so, and would leave them without a word on what blocks them.
func SetupClaims(mgr ctrl.Manager) error {
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("claimhold").For(&platformv1.KubernetesClusterClaim{}).
			Watches(&infrav1.CloudStackCluster{}, &handler.EnqueueRequestForObject{}).
			Complete(reconcile.AsReconciler(mgr.GetClient(), claimHolder{mgr.GetClient()})),
		followDeletion(mgr, &platformv1.KubernetesClusterClaim{}, func(c *platformv1.KubernetesClusterClaim) *platformv1.KubernetesClusterStatus { return &c.Status }),
		followDeletion(mgr, &platformv1.KubernetesCluster{}, func(c *platformv1.KubernetesCluster) *platformv1.KubernetesClusterStatus { return &c.Status }))
}

// claimHolder keeps a claim until its CloudStackCluster has gone, which outlasts every VM. Deleting in the
// foreground is not enough: the garbage collector lets an owner go early if one of its parts is going already.
type claimHolder struct{ kube client.Client }

func (h claimHolder) Reconcile(ctx context.Context, claim *platformv1.KubernetesClusterClaim) (reconcile.Result, error) {
	infrastructure, next := &infrav1.CloudStackCluster{}, claim.DeepCopy()
	if err := h.kube.Get(ctx, client.ObjectKeyFromObject(claim), infrastructure); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	switch _, moving := claim.Annotations[infrav1.AnnotationDeleteForMove]; {
	case moving:
	case !meta.WasDeleted(claim):
		meta.AddFinalizer(next, infrav1.FinalizerTeardown)
	case infrastructure.Labels[xcrd.LabelKeyClaimName] != claim.Name:
		meta.RemoveFinalizer(next, infrav1.FinalizerTeardown)
	}
	if len(next.Finalizers) == len(claim.Finalizers) {
		return reconcile.Result{}, nil
	}
	patch := client.MergeFromWithOptions(claim, client.MergeFromWithOptimisticLock{})
	return reconcile.Result{}, stale.Ignore(h.kube.Patch(ctx, next, patch))
}

func followDeletion[T client.Object](mgr ctrl.Manager, kind T, statusOf func(T) *platformv1.KubernetesClusterStatus) error {
	kube := mgr.GetClient()
	// A cluster's CloudStackCluster has its name.
	return ctrl.NewControllerManagedBy(mgr).For(kind).Watches(&infrav1.CloudStackCluster{}, &handler.EnqueueRequestForObject{}).
		Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			cluster, infrastructure := kind.DeepCopyObject().(T), &infrav1.CloudStackCluster{}
			if err := kube.Get(ctx, req.NamespacedName, cluster); err != nil || !meta.WasDeleted(cluster) {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			if err := kube.Get(ctx, req.NamespacedName, infrastructure); client.IgnoreNotFound(err) != nil {
				return reconcile.Result{}, err
			}
			before := cluster.DeepCopyObject().(T)
			describeDeletion(statusOf(cluster), infrastructure)
			if equality.Semantic.DeepEqual(before, cluster) {
				return reconcile.Result{}, nil
			}
			return reconcile.Result{}, stale.Ignore(kube.Status().Patch(ctx, cluster, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
		}))
}

func describeDeletion(status *platformv1.KubernetesClusterStatus, infrastructure *infrav1.CloudStackCluster) {
	condition := *compose.NotReady(platformv1.ReasonProgressing, "waiting for the machines and the network to be deleted")
	swept, machines := infrastructure.GetCondition(infrav1.TypeSwept), infrastructure.GetCondition(infrav1.TypeMachinesHealthy)
	// These come in the order in which a deletion waits for them.
	switch resources := infrastructure.GetCondition(infrav1.TypeResourcesReady); {
	case swept.Status == corev1.ConditionFalse:
		condition.Reason, condition.Message = swept.Reason, swept.Message
	case machines.Status == corev1.ConditionFalse && !meta.WasDeleted(infrastructure):
		condition.Reason, condition.Message = machines.Reason, machines.Message
	case resources.Status == corev1.ConditionFalse && infrav1.IsFault(resources.Reason):
		condition.Reason, condition.Message = resources.Reason, resources.Message
	}
	condition.Type, condition.LastTransitionTime = platformv1.TypeClusterReady, metav1.Now()
	status.Phase, status.Message = platformv1.PhaseDeleting, condition.Message
	status.SetConditions(condition)
}
