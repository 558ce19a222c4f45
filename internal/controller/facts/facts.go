// Package facts tells each KubernetesCluster what its function cannot see, because it is on Machines or in events: when its
// certificates end, and what holds up a drain or a write. It also makes up for two things that Cluster API
// leaves undone: it ends the drain of a dead Node, and dates certificates.
package facts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// Setup adds the controller.
func Setup(mgr ctrl.Manager) error {
	// A cluster's CloudStackCluster has its name.
	return ctrl.NewControllerManagedBy(mgr).Named("facts").
		For(&platformv1.KubernetesCluster{}).
		Watches(&infrav1.CloudStackCluster{}, &handler.EnqueueRequestForObject{}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
			if machine := o.(*clusterv1.Machine); meta.WasDeleted(machine) || isControlPlane(machine) {
				return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}}}
			}
			return nil
		})).
		Complete(reconcile.AsReconciler(mgr.GetClient(), reconciler{kube: mgr.GetClient(), live: mgr.GetAPIReader()}))
}

const (
	// lookAgain is for what no watch tells of: a drain that has grown long, and a new event.
	lookAgain = 10 * time.Second
	// maxMessage cuts short what others have said.
	maxMessage = 1024
)

type reconciler struct {
	kube client.Client
	live client.Reader
}

func (r reconciler) Reconcile(ctx context.Context, xr *platformv1.KubernetesCluster) (result reconcile.Result, err error) {
	if meta.WasDeleted(xr) {
		return result, nil
	}
	machines := &clusterv1.MachineList{}
	if err := r.kube.List(ctx, machines, client.InNamespace(xr.Namespace), client.UnsafeDisableDeepCopy,
		client.MatchingLabels{clusterv1.ClusterNameLabel: xr.Name}); err != nil {
		return result, fmt.Errorf("cannot list the cluster's Machines: %w", err)
	}
	leaving := leavingInOrder(machines.Items)
	unsynced, err := r.unsynced(ctx, xr)
	if err != nil {
		return result, err
	}
	next, now := xr.DeepCopy(), time.Now()
	if result.RequeueAfter, err = r.dateCertificates(ctx, machines.Items, now); err != nil {
		return reconcile.Result{}, fmt.Errorf("cannot note when a Machine's certificates end: %w", err)
	}
	if len(leaving) > 0 || unsynced != nil {
		result.RequeueAfter = lookAgain
	}

	next.Status.CertificatesExpire = cmp.Or(firstExpiry(machines.Items), xr.Status.CertificatesExpire)
	next.Status.Obstacles = platformv1.Obstacles{Drain: longestDrain(leaving, now)}
	if unsynced != nil {
		next.Status.Obstacles.Write, err = r.lastRefusal(ctx, unsynced)
	}
	if !equality.Semantic.DeepEqual(xr.Status, next.Status) {
		err = errors.Join(err, client.IgnoreNotFound(r.kube.Status().Patch(ctx, next, client.MergeFrom(xr))))
	}
	if err = errors.Join(err, r.skipDeadDrains(ctx, leaving, now)); err != nil {
		return reconcile.Result{}, err
	}
	return result, nil
}

// annotate sends no computed patch, because the cache has few of a Machine's annotations.
func (r reconciler) annotate(ctx context.Context, machine *clusterv1.Machine, annotations map[string]string) error {
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Annotations: annotations}})
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(r.kube.Patch(ctx, machine.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
}

func quote(message string) string { return fmt.Sprintf("%.*s", maxMessage, compose.OneLine(message)) }
