// Package departure deals with what a deleted cluster's own software has made in CloudStack: the cloud
// controller's load balancers, and the CSI driver's volumes.
//
// The survey comes while the cluster's VMs are held: it asks the cluster, tags what that names, and removes the
// load balancers. The sweep comes once they are gone, and deletes the volumes that were tagged for it.
package departure

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

const (
	// poll is the wait for a job, a Service or a VM, and faultRetry that after a failure.
	poll       = 500 * time.Millisecond
	faultRetry = 5 * time.Second
)

// reconciler goes by the name of the Cluster, which the kubeconfig has too.
type reconciler struct {
	kube      client.Client
	live      client.Reader
	secrets   client.Reader
	connector *credentials.Connector
	// memory has the progress of each cluster, which may be lost at any time.
	memory sync.Map
}

// scope is one reconcile. An object that does not exist is empty.
type scope struct {
	*reconciler
	key     client.ObjectKey
	cluster clusterv1.Cluster
	xr      infrav1.CloudStackCluster
	// machines is filled in once the cluster may be going.
	machines []infrav1.CloudStackMachine
}

// Setup adds the controller.
func Setup(mgr ctrl.Manager, connector *credentials.Connector) error {
	request := func(namespace, name string) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
	}
	return ctrl.NewControllerManagedBy(mgr).Named("departure").WithOptions(controller.Options{MaxConcurrentReconciles: workload.Workers}).
		For(&clusterv1.Cluster{}, builder.WithPredicates(workload.ChangedOrStarted)).
		Watches(&infrav1.CloudStackCluster{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
			if binding := o.(*infrav1.CloudStackCluster).Spec.Binding; binding != nil {
				return request(o.GetNamespace(), binding.Cluster)
			}
			return nil
		}), builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		Watches(credentials.SecretMetadata(), handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
			if cluster, found := strings.CutSuffix(o.GetName(), workload.KubeconfigSuffix); found {
				return request(o.GetNamespace(), cluster)
			}
			return nil
		})).
		Complete(&reconciler{kube: mgr.GetClient(), live: mgr.GetAPIReader(), secrets: mgr.GetCache(), connector: connector})
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	s := &scope{reconciler: r, key: req.NamespacedName}
	if err := s.read(ctx); err != nil {
		return reconcile.Result{}, err
	}
	retry, err := s.reconcile(ctx)
	if err = errors.Join(err, s.holdKubeconfig(ctx)); apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: poll}, nil
	} else if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return reconcile.Result{RequeueAfter: retry}, nil
}

func (s *scope) read(ctx context.Context) error {
	all := &infrav1.CloudStackClusterList{}
	err := errors.Join(client.IgnoreNotFound(s.kube.Get(ctx, s.key, &s.cluster)), s.kube.List(ctx, all, client.InNamespace(s.key.Namespace), client.UnsafeDisableDeepCopy))
	for _, xr := range all.Items {
		// With a topology, a Cluster may have had others before the one that it references.
		if xr.Spec.Binding != nil && xr.Spec.Binding.Cluster == s.key.Name && (xr.Name == s.cluster.Spec.InfrastructureRef.Name || meta.FinalizerExists(&xr, infrav1.FinalizerSweep)) {
			xr.DeepCopyInto(&s.xr)
		}
	}
	if err != nil || !meta.WasDeleted(&s.cluster) && !meta.WasDeleted(&s.xr) {
		return err
	}
	machines := &infrav1.CloudStackMachineList{}
	err = s.kube.List(ctx, machines, client.InNamespace(s.key.Namespace), client.UnsafeDisableDeepCopy)
	for _, machine := range machines.Items {
		if machine.Spec.Binding != nil && machine.Spec.Binding.VM.CloudStackCluster == s.xr.Name {
			s.machines = append(s.machines, machine)
		}
	}
	return err
}

func (s *scope) reconcile(ctx context.Context) (retry time.Duration, err error) {
	_, moving := s.xr.Annotations[infrav1.AnnotationDeleteForMove]
	_, paused := s.xr.Annotations[clusterv1.PausedAnnotation]
	paused = paused || s.cluster.Spec.Paused != nil && *s.cluster.Spec.Paused
	switch deleted, clusterExists := meta.WasDeleted(&s.xr), s.cluster.Name != ""; {
	case s.xr.Name == "":
		s.memory.Delete(s.key)
		return 0, nil
	case moving, paused && clusterExists:
		return 0, nil
	case deleted && !clusterExists && s.xr.Spec.Paused:
		// Nothing is left to unpause, and a pause means hands off.
		return 0, s.setFinalizers(ctx, meta.RemoveFinalizer, infrav1.FinalizerSurvey, infrav1.FinalizerSweep)
	case !deleted && !meta.WasDeleted(&s.cluster):
		if !workload.Started(&s.cluster) {
			return 0, nil
		}
		return 0, s.setFinalizers(ctx, meta.AddFinalizer, infrav1.FinalizerSurvey, infrav1.FinalizerSweep)
	case clusterExists && !meta.WasDeleted(&s.cluster) && len(s.machines) > 0:
		// Somebody has deleted the CloudStackCluster alone, which waits for its machines.
		return faultRetry, nil
	case meta.FinalizerExists(&s.xr, infrav1.FinalizerSurvey):
		return s.step(ctx, infrav1.FinalizerSurvey, s.survey)
	case !meta.FinalizerExists(&s.xr, infrav1.FinalizerSweep):
		return 0, nil
	case len(s.machines) > 0:
		return 2 * poll, nil
	}
	return s.step(ctx, infrav1.FinalizerSweep, s.sweep)
}

// step removes a finalizer once its work is done, and meanwhile shows what blocks that.
func (s *scope) step(ctx context.Context, finalizer string, work func(context.Context) (done bool, err error)) (time.Duration, error) {
	done, err := work(ctx)
	condition := xpv2.Condition{Type: infrav1.TypeSwept, Status: corev1.ConditionFalse}
	_, unreachable := errors.AsType[errUnreachable](err)
	switch {
	case unreachable:
		condition.Reason, condition.Message = infrav1.ReasonUnreachable, err.Error()
	case err != nil:
		condition.Reason, condition.Message = lifecycle.ReasonOf(err), "cannot deal with the cluster's load balancers and volumes: "+err.Error()
	case !done:
		return poll, nil
	}
	if err != nil {
		// The cause of a silence names a new port of ours at each try, and the first will do.
		if last := s.xr.GetCondition(infrav1.TypeSwept); unreachable && last.Reason == condition.Reason && strings.HasPrefix(last.Message, "waiting") {
			return faultRetry, nil
		}
		return faultRetry, workload.Report(ctx, s.kube, &s.xr, condition)
	}
	if s.xr.GetCondition(infrav1.TypeSwept).Status == corev1.ConditionFalse {
		if err := workload.Report(ctx, s.kube, &s.xr, xpv2.Condition{Type: infrav1.TypeSwept, Status: corev1.ConditionTrue, Reason: infrav1.ReasonReady}); err != nil {
			return 0, err
		}
	}
	return poll, s.setFinalizers(ctx, meta.RemoveFinalizer, finalizer)
}

func (s *scope) setFinalizers(ctx context.Context, change func(metav1.Object, string), finalizers ...string) error {
	return s.patchFinalizers(ctx, &s.xr, change, finalizers...)
}

func (s *scope) patchFinalizers(ctx context.Context, o client.Object, change func(metav1.Object, string), finalizers ...string) error {
	before := o.DeepCopyObject().(client.Object)
	for _, finalizer := range finalizers {
		change(o, finalizer)
	}
	if len(o.GetFinalizers()) == len(before.GetFinalizers()) {
		return nil
	}
	return s.kube.Patch(ctx, o, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// holdKubeconfig keeps the kubeconfig for the survey, since the garbage collector deletes it together with the Cluster.
// One that somebody deletes from a living cluster is let go, so that Cluster API makes it again.
func (s *scope) holdKubeconfig(ctx context.Context) error {
	secret := credentials.SecretMetadata()
	if err := s.secrets.Get(ctx, workload.KubeconfigOf(s.key), secret); err != nil {
		return client.IgnoreNotFound(err)
	}
	secret.TypeMeta = credentials.SecretMetadata().TypeMeta
	needed := meta.FinalizerExists(&s.xr, infrav1.FinalizerSurvey)
	if needed && !meta.WasDeleted(secret) {
		if s.xr.Spec.Paused {
			// A move takes the finalizer off just before it deletes the Secret.
			return nil
		}
		return s.patchFinalizers(ctx, secret, meta.AddFinalizer, infrav1.FinalizerSurvey)
	}
	if needed {
		cluster, namespace := &clusterv1.Cluster{}, &corev1.Namespace{}
		err := errors.Join(client.IgnoreNotFound(s.live.Get(ctx, s.key, cluster)), s.live.Get(ctx, client.ObjectKey{Name: s.key.Namespace}, namespace))
		if err != nil || meta.WasDeleted(cluster) || meta.WasDeleted(namespace) {
			return err
		}
	}
	return s.patchFinalizers(ctx, secret, meta.RemoveFinalizer, infrav1.FinalizerSurvey)
}
