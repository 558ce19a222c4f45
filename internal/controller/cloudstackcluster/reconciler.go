// Package cloudstackcluster looks after CloudStackClusters. It binds each to its Cluster, reserves its endpoint, reports on
// its machines and their power, and deletes it. deletion.go has the order of that.
package cloudstackcluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackcluster/cleanup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Reconciler writes a CloudStackCluster's binding, endpoint, pause and finalizers, and the conditions MachinesHealthy,
// ControlPlaneStopped and Swept.
type Reconciler struct {
	Kube    client.Client
	Live    client.Reader
	Lister  *composite.Lister
	Cleaner Cleaner

	writes kubeapi.Writes[*infrav1.CloudStackCluster]
	// reserving is held from looking for an endpoint's user until the choice is among the writes.
	reserving sync.Mutex
	teardowns kubeapi.Memory[composite.Progress]
}

// Setup adds the controllers.
func Setup(ctx context.Context, mgr ctrl.Manager, lister *composite.Lister, connector *credentials.Connector, workers int) error {
	if err := lister.Index(ctx, mgr.GetFieldIndexer(), composite.ClusterChildren...); err != nil {
		return err
	}
	cleaner := cleanup.NewWorkers(mgr.GetClient(), mgr.GetAPIReader(), connector)
	r := &Reconciler{Kube: mgr.GetClient(), Live: mgr.GetAPIReader(), Lister: lister, Cleaner: cleaner}
	b := ctrl.NewControllerManagedBy(mgr).Named("cloudstackcluster").WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&infrav1.CloudStackCluster{}).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(ofCluster), builder.WithPredicates(workload.ChangedOrStarted)).
		Watches(&infrav1.CloudStackMachine{}, handler.EnqueueRequestsFromMapFunc(r.ofMachine), builder.WithPredicates(machineChanged)).
		WatchesRawSource(cleaner)
	for _, kind := range composite.ClusterChildren {
		b.Owns(kind)
	}
	return errors.Join(b.Complete(r), setupKubeconfigs(mgr))
}

func ofCluster(_ context.Context, o client.Object) []reconcile.Request {
	return kubeapi.Request(o.GetNamespace(), composite.Referenced(o.(*clusterv1.Cluster).Spec.InfrastructureRef, infrav1.ClusterKind))
}

func (r *Reconciler) ofMachine(ctx context.Context, o client.Object) []reconcile.Request {
	if binding := o.(*infrav1.CloudStackMachine).Spec.Binding; binding != nil {
		return kubeapi.Request(o.GetNamespace(), binding.VM.CloudStackCluster)
	}
	cluster := &clusterv1.Cluster{}
	_, _ = kubeapi.Get(ctx, r.Kube, o.GetNamespace(), o.GetLabels()[clusterv1.ClusterNameLabel], cluster) // An empty one references nothing.
	return ofCluster(ctx, cluster)
}

var machineChanged = kubeapi.Changed(func(before, after *infrav1.CloudStackMachine) bool {
	return !equality.Semantic.DeepEqual(before.Spec.Binding, after.Spec.Binding) ||
		!equality.Semantic.DeepEqual(composite.FaultOf(before), composite.FaultOf(after)) ||
		after.Spec.Binding != nil && after.Spec.Binding.Power != "" && before.Status.InstanceState != after.Status.InstanceState
})

// scope is one reconcile.
type scope struct {
	*Reconciler
	xr *infrav1.CloudStackCluster
	// cluster is nil if there is none. With a topology, it owns the object before it references it, and may make another.
	cluster    *clusterv1.Cluster
	referenced bool
	paused     bool
	// machines are those that are bound to it.
	machines []*infrav1.CloudStackMachine
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	s := &scope{Reconciler: r, xr: &infrav1.CloudStackCluster{}}
	found, err := kubeapi.Get(ctx, r.Kube, req.Namespace, req.Name, s.xr)
	if err != nil {
		return reconcile.Result{}, err
	}
	if s.machines, err = r.Lister.BoundTo(ctx, req.NamespacedName); err != nil {
		return reconcile.Result{}, err
	}
	if !found {
		r.writes.Forget(req.NamespacedName)
		r.teardowns.Forget(req.NamespacedName)
		r.Cleaner.Forget(req.NamespacedName)
		// Holds outlive a composite that was moved, or deleted by force.
		return reconcile.Result{}, releaseHolds(ctx, r.Kube, req.NamespacedName, s.machines, false)
	}
	if r.writes.Behind(s.xr) {
		return reconcile.Result{}, nil
	}
	read := s.xr.ResourceVersion
	retry, err := s.reconcile(ctx)
	if s.xr.ResourceVersion != read {
		r.writes.Note(s.xr)
	} else {
		r.writes.Forget(req.NamespacedName)
	}
	return reconcile.Result{RequeueAfter: retry}, kubeapi.IgnoreStale(err)
}

func (s *scope) reconcile(ctx context.Context) (retry time.Duration, err error) {
	if elsewhere, err := composite.HandledElsewhere(ctx, s.Kube, s.xr); elsewhere || err != nil {
		return 0, err
	}
	if err := s.readCluster(ctx); err != nil {
		return 0, err
	}
	// The keys, which the volumes' deletion needs, last only as long as some child uses them.
	if !meta.WasDeleted(s.xr) || !meta.FinalizerExists(s.xr, infrav1.FinalizerVolumes) {
		if err := releaseHolds(ctx, s.Kube, client.ObjectKeyFromObject(s.xr), s.machines, !kubeapi.Going(ctx, s.Kube, s.xr)); err != nil {
			return 0, err
		}
	}
	if meta.WasDeleted(s.xr) {
		return s.delete(ctx)
	}
	if s.referenced {
		saved := s.xr.DeepCopy()
		if retry, err = s.update(ctx); err != nil && s.xr.ResourceVersion == saved.ResourceVersion {
			s.xr = saved
		}
	}
	// Cluster API deletes the CloudStackCluster last, but the cleanup begins with the Cluster's deletion.
	if !apierrors.IsConflict(err) && s.cluster != nil && meta.WasDeleted(s.cluster) {
		_, deleteErr := s.delete(ctx)
		err = cmp.Or(err, deleteErr)
	}
	return retry, err
}

// readCluster falls back on the binding, since a restore drops owner references.
func (s *scope) readCluster(ctx context.Context) error {
	cluster := &clusterv1.Cluster{}
	found, err := composite.GetOwner(ctx, s.Kube, s.xr, "Cluster", cluster)
	if !found && err == nil && s.xr.Spec.Binding != nil {
		found, err = kubeapi.Get(ctx, s.Kube, s.xr.Namespace, s.xr.Spec.Binding.Cluster, cluster)
	}
	if found {
		s.cluster = cluster
	}
	s.referenced = composite.Referenced(cluster.Spec.InfrastructureRef, infrav1.ClusterKind) == s.xr.Name
	if !s.referenced {
		cluster = nil
	}
	s.paused = composite.Paused(s.xr, cluster, s.xr.Spec.Paused)
	return err
}

func (s *scope) update(ctx context.Context) (retry time.Duration, err error) {
	xr, before := s.xr, s.xr.DeepCopy()
	meta.AddFinalizer(xr, infrav1.FinalizerTeardown)
	xr.Spec.Paused = s.paused
	if err := composite.GuardMove(ctx, s.Kube, xr, composite.ClusterChildren, s.paused); err != nil {
		return 0, err
	}
	var unbound *problem.Problem
	if !s.paused {
		if err := s.recordFoundParts(ctx); err != nil {
			return 0, err
		}
		if unbound, err = s.bind(ctx); err != nil {
			return 0, err
		}
	}
	// Only a cluster whose API has answered can have made anything of its own.
	if xr.Spec.Binding != nil && workload.Started(s.cluster) && !meta.WasDeleted(s.cluster) && !pause.Is(s.cluster, xr) {
		meta.AddFinalizer(xr, infrav1.FinalizerInventory)
		meta.AddFinalizer(xr, infrav1.FinalizerVolumes)
	}
	if err := kubeapi.Save(ctx, s.Kube, before, xr, !equality.Semantic.DeepEqual(before.Spec, xr.Spec)); err != nil {
		return 0, err
	}
	if unbound == nil && !s.paused && compose.EndpointRefused(xr) {
		// The Cluster has given that endpoint up. With another reason, the condition is the function's again.
		unbound = problem.New(infrav1.ReasonProvisioning, "waiting for the network and the endpoint")
	}
	if unbound != nil {
		retry = composite.ContendedRetry
		if !infrav1.IsFault(unbound.Reason) {
			// What a new cluster waits for usually comes in the same apply.
			retry = min(time.Second+time.Since(xr.CreationTimestamp.Time)/4, retry)
		}
		return retry, composite.ReportProblem(ctx, s.Kube, xr, unbound)
	}
	if err := s.reportMachines(ctx); err != nil {
		return 0, err
	}
	return s.reportPower(ctx)
}
