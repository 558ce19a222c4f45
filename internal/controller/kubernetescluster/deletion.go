package kubernetescluster

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// SetupClaims adds the controller that holds deleted claims, and says on them what they wait for.
func SetupClaims(mgr ctrl.Manager) error {
	// A claim's CloudStackCluster has its name.
	return ctrl.NewControllerManagedBy(mgr).For(&platformv1.KubernetesClusterClaim{}).
		Watches(&infrav1.CloudStackCluster{}, &handler.EnqueueRequestForObject{}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), claimHolder{mgr.GetClient()}))
}

// claimHolder keeps a claim until its CloudStackCluster has gone, which outlasts every VM. Deleting in the
// foreground is not enough: the garbage collector lets an owner go early if one of its parts is going already.
type claimHolder struct{ kube client.Client }

func (h claimHolder) Reconcile(ctx context.Context, claim *platformv1.KubernetesClusterClaim) (reconcile.Result, error) {
	infrastructure := &infrav1.CloudStackCluster{}
	if err := h.kube.Get(ctx, client.ObjectKeyFromObject(claim), infrastructure); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	next := claim.DeepCopy()
	switch _, moving := claim.Annotations[infrav1.AnnotationDeleteForMove]; {
	case moving:
	case !meta.WasDeleted(claim):
		meta.AddFinalizer(next, infrav1.FinalizerTeardown)
	case infrastructure.Labels[xcrd.LabelKeyClaimName] != claim.Name:
		meta.RemoveFinalizer(next, infrav1.FinalizerTeardown)
	}
	if meta.WasDeleted(claim) && len(next.Finalizers) == len(claim.Finalizers) {
		return reconcile.Result{}, reportDeletion(ctx, h.kube, claim, &claim.Status, infrastructure)
	}
	return reconcile.Result{}, kubeapi.IgnoreStale(kubeapi.Save(ctx, h.kube, claim, next, true))
}

// reportDeletion takes over the phase, the message and ClusterReady of a deleted object, which Crossplane no longer renders.
func reportDeletion(ctx context.Context, kube client.Client, deleted client.Object, status *platformv1.KubernetesClusterStatus,
	infrastructure *infrav1.CloudStackCluster,
) error {
	before := deleted.DeepCopyObject().(client.Object)
	describeDeletion(status, infrastructure)
	return kubeapi.IgnoreStale(kubeapi.SaveStatus(ctx, kube, before, deleted, true))
}

func describeDeletion(status *platformv1.KubernetesClusterStatus, infrastructure *infrav1.CloudStackCluster) {
	condition := compose.Unready(problem.New(platformv1.ReasonProgressing, "waiting for the machines and the network to be deleted"))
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
