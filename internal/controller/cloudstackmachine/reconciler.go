// Package cloudstackmachine looks after CloudStackMachines. It binds each to its Machine and a failure domain, publishes
// its provider ID, and deletes its children. It never calls CloudStack, and never deletes a Machine.
package cloudstackmachine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackmachine/fastpath"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Reconciler writes a CloudStackMachine's binding, provider ID, pause and finalizer.
type Reconciler struct {
	Kube     client.Client
	Live     client.Reader
	Lister   *composite.Lister
	FastPath *fastpath.Path

	// placing is held from listing a machine's siblings until its binding is among the Lister's writes.
	placing   sync.Mutex
	teardowns kubeapi.Memory[composite.Progress]
}

// Setup adds the controller. The namespace is Crossplane's.
func Setup(ctx context.Context, mgr ctrl.Manager, lister *composite.Lister, namespace string, workers int) error {
	if err := lister.Index(ctx, mgr.GetFieldIndexer(), composite.MachineChildren...); err != nil {
		return err
	}
	kube, live := mgr.GetClient(), mgr.GetAPIReader()
	r := &Reconciler{Kube: kube, Live: live, Lister: lister, FastPath: fastpath.New(kube, live, namespace)}
	ofCluster := kubeapi.Enqueue(r.ofCluster)
	b := ctrl.NewControllerManagedBy(mgr).Named("cloudstackmachine").WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&infrav1.CloudStackMachine{}, builder.WithPredicates(predicate.Funcs{CreateFunc: r.FastPath.Count})).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(ofMachine), builder.WithPredicates(machineChanged)).
		Watches(&clusterv1.Cluster{}, ofCluster, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&infrav1.CloudStackCluster{}, ofCluster, builder.WithPredicates(infrastructureChanged))
	for _, kind := range composite.MachineChildren {
		b.Owns(kind)
	}
	return errors.Join(b.Complete(r), r.FastPath.SetupUnpause(mgr))
}

func ofMachine(_ context.Context, o client.Object) []reconcile.Request {
	return kubeapi.Request(o.GetNamespace(), composite.Referenced(o.(*clusterv1.Machine).Spec.InfrastructureRef, infrav1.MachineKind))
}

// ofCluster maps a Cluster or a CloudStackCluster to its machines.
func (r *Reconciler) ofCluster(ctx context.Context, o client.Object) ([]*infrav1.CloudStackMachine, error) {
	name := o.GetName()
	if xr, ok := o.(*infrav1.CloudStackCluster); ok {
		if xr.Spec.Binding == nil {
			return nil, nil
		}
		name = xr.Spec.Binding.Cluster
	}
	return r.Lister.MachinesOf(ctx, o.GetNamespace(), name)
}

var machineChanged = kubeapi.Changed(func(before, after *clusterv1.Machine) bool {
	return before.Generation != after.Generation || fastpath.HasStatus(before) != fastpath.HasStatus(after)
})

var infrastructureChanged = kubeapi.Changed(func(before, after *infrav1.CloudStackCluster) bool {
	return before.Status.Initialization != after.Status.Initialization ||
		meta.FinalizerExists(before, infrav1.FinalizerInventory) && !meta.FinalizerExists(after, infrav1.FinalizerInventory) ||
		!slices.Equal(before.Status.Placements, after.Status.Placements) ||
		!equality.Semantic.DeepEqual(before.Status.PublicEndpoint, after.Status.PublicEndpoint) ||
		!equality.Semantic.DeepEqual(before.Spec.ClusterSettings, after.Spec.ClusterSettings)
})

// machineOwners is what a machine belongs to. Any of it may be nil.
type machineOwners struct {
	machine        *clusterv1.Machine
	cluster        *clusterv1.Cluster
	infrastructure *infrav1.CloudStackCluster
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	xr := &infrav1.CloudStackMachine{}
	if found, err := kubeapi.Get(ctx, r.Kube, req.Namespace, req.Name, xr); err != nil {
		return reconcile.Result{}, err
	} else if !found {
		r.Lister.Writes.Forget(req.NamespacedName)
		r.teardowns.Forget(req.NamespacedName)
		return reconcile.Result{}, nil
	}
	if r.Lister.Writes.Behind(xr) {
		return reconcile.Result{}, nil
	}
	retry, err := r.reconcile(ctx, xr)
	return reconcile.Result{RequeueAfter: retry}, kubeapi.IgnoreStale(err)
}

func (r *Reconciler) reconcile(ctx context.Context, xr *infrav1.CloudStackMachine) (retry time.Duration, err error) {
	if elsewhere, err := composite.HandledElsewhere(ctx, r.Kube, xr); elsewhere || err != nil {
		return 0, err
	}
	owners, err := r.ownersOf(ctx, xr)
	if err != nil {
		return 0, err
	}
	paused := composite.Paused(xr, owners.cluster, xr.Spec.Paused)
	if meta.WasDeleted(xr) {
		return r.delete(ctx, xr, owners, paused)
	}
	if owners.machine == nil && xr.Spec.Binding == nil {
		// Any write now could make Cluster API lose its optimistic lock, and discard the clone.
		return 0, nil
	}
	if wait := r.FastPath.Wait(xr, owners.machine); wait > 0 && !paused {
		return wait, nil
	}

	next := xr.DeepCopy()
	defer func() {
		if next.ResourceVersion != xr.ResourceVersion {
			r.Lister.Writes.Note(next)
		}
	}()
	meta.AddFinalizer(next, infrav1.FinalizerTeardown)
	next.Spec.Paused = paused
	if err := composite.GuardMove(ctx, r.Kube, next, composite.MachineChildren, paused); err != nil {
		return 0, err
	}
	var awaited *problem.Problem
	var vm *cloudv1.VirtualMachine
	if !paused {
		if vm, err = r.unpublishedVM(ctx, xr); err != nil {
			return 0, err
		}
		publishProviderID(next, vm)
		if awaited, err = r.bind(ctx, next, owners, vm); err != nil {
			return 0, err
		}
	}

	rendering, err := r.FastPath.Render(ctx, next, owners.infrastructure)
	if err == nil {
		err = kubeapi.Save(ctx, r.Kube, xr, next, !equality.Semantic.DeepEqual(xr.Spec.Binding, next.Spec.Binding))
	}
	if err != nil {
		r.Lister.Writes.Forget(client.ObjectKeyFromObject(xr))
		return 0, err
	}
	if rendering != nil {
		if err := r.FastPath.Apply(ctx, next, rendering); err != nil {
			return 0, err
		}
	}
	if awaited != nil {
		return 0, composite.ReportProblem(ctx, r.Kube, next, awaited)
	}
	if owners.infrastructure != nil && composite.LacksSSHPort(next, owners.infrastructure) || waitsForRoom(next, vm) {
		return composite.ContendedRetry, nil
	}
	return 0, r.deleteMisplaced(ctx, next, vm)
}

func (r *Reconciler) ownersOf(ctx context.Context, xr *infrav1.CloudStackMachine) (owners machineOwners, err error) {
	var clusterName string
	machine := &clusterv1.Machine{}
	if found, err := composite.GetOwner(ctx, r.Kube, xr, "Machine", machine); err != nil {
		return owners, err
	} else if found {
		owners.machine, clusterName = machine, machine.Spec.ClusterName
	} else if xr.Spec.Binding != nil {
		clusterName = xr.Spec.Binding.VM.Cluster
	}
	err = owners.readCluster(ctx, r.Kube, xr.Namespace, clusterName)
	return owners, err
}

func (o *machineOwners) readCluster(ctx context.Context, kube client.Reader, namespace, name string) error {
	cluster := &clusterv1.Cluster{}
	if found, err := kubeapi.Get(ctx, kube, namespace, name, cluster); !found {
		return err
	}
	o.cluster = cluster
	infrastructure := &infrav1.CloudStackCluster{}
	referenced := composite.Referenced(cluster.Spec.InfrastructureRef, infrav1.ClusterKind)
	found, err := kubeapi.Get(ctx, kube, namespace, referenced, infrastructure)
	if found {
		o.infrastructure = infrastructure
	}
	return err
}

// unpublishedVM returns a machine's VirtualMachine for as long as it may still be replaced, and otherwise nil.
func (r *Reconciler) unpublishedVM(ctx context.Context, xr *infrav1.CloudStackMachine) (*cloudv1.VirtualMachine, error) {
	if xr.Spec.ProviderID != "" || xr.Spec.Binding == nil {
		return nil, nil
	}
	vm := &cloudv1.VirtualMachine{}
	if found, err := kubeapi.Get(ctx, r.Kube, xr.Namespace, xr.Name, vm); !found || !metav1.IsControlledBy(vm, xr) {
		return nil, err
	}
	return vm, nil
}

// publishProviderID waits until the VM runs, because from then on a failed one is not replaced.
func publishProviderID(xr *infrav1.CloudStackMachine, vm *cloudv1.VirtualMachine) {
	if vm != nil && vm.Status.AtProvider.ID != "" && vm.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue &&
		!compose.Misplaced(xr, vm) {
		xr.Spec.ProviderID = infrav1.ProviderIDPrefix + vm.Status.AtProvider.ID
	}
}
