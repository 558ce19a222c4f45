// Package adapter connects the composites to Cluster API. A function can neither write a spec nor
// run during a deletion, so the adapter does both: it binds each composite to its owner, publishes
// the endpoint and the provider ID, mirrors pause, and tears down in order. It also renders a new
// machine until that is provisioned. It never calls CloudStack, and never deletes a Machine.
package adapter

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

// Kinds returns the kinds whose CRDs must exist before Setup is called.
func Kinds() []schema.GroupVersionKind {
	kinds := []schema.GroupVersionKind{
		clusterv1.GroupVersion.WithKind("Cluster"),
		clusterv1.GroupVersion.WithKind("Machine"),
		infrav1.GroupVersion.WithKind(infrav1.ClusterKind),
		infrav1.GroupVersion.WithKind(infrav1.MachineKind),
	}
	for _, kind := range cloudv1.Kinds() {
		kinds = append(kinds, cloudv1.GroupVersion.WithKind(kind.Name))
	}
	return kinds
}

// Setup adds the adapter's controllers, with the given numbers of workers for clusters and for machines.
func Setup(ctx context.Context, mgr ctrl.Manager, clusterWorkers, machineWorkers int) error {
	kube, live := mgr.GetClient(), mgr.GetAPIReader()
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	lister := &lister{kube: kube}
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})

	clusters := ctrl.NewControllerManagedBy(mgr).Named("cloudstackcluster").WithOptions(controller.Options{MaxConcurrentReconciles: clusterWorkers}).
		For(&infrav1.CloudStackCluster{}).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(infrastructureOfCluster), specChanged).
		Watches(&infrav1.CloudStackMachine{}, handler.EnqueueRequestsFromMapFunc(lister.clusterOfMachine), builder.WithPredicates(mattersToCluster))
	for _, kind := range clusterChildKinds() {
		clusters.Owns(kind.object)
	}
	if err := clusters.Complete(&clusterReconciler{kube: kube, live: live, lister: lister, teardown: &teardown{kube: kube, live: live}}); err != nil {
		return fmt.Errorf("cannot set up the CloudStackCluster controller: %w", err)
	}

	reconciler := newMachineReconciler(kube, live, lister)
	machines := ctrl.NewControllerManagedBy(mgr).Named("cloudstackmachine").WithOptions(controller.Options{MaxConcurrentReconciles: machineWorkers}).
		For(&infrav1.CloudStackMachine{}, builder.WithPredicates(predicate.Funcs{CreateFunc: reconciler.gate.count})).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(infrastructureOfMachine), builder.WithPredicates(mattersToInfrastructure)).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(lister.machinesOfCluster), specChanged).
		Watches(&infrav1.CloudStackCluster{}, handler.EnqueueRequestsFromMapFunc(lister.machinesOfCluster), builder.WithPredicates(mattersToMachines))
	for _, kind := range machineChildKinds() {
		machines.Owns(kind.object)
	}
	if err := machines.Complete(reconciler); err != nil {
		return fmt.Errorf("cannot set up the CloudStackMachine controller: %w", err)
	}
	return setupHandOver(mgr)
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	for _, kind := range allChildKinds() {
		if err := indexer.IndexField(ctx, kind.object, byComposite, compositeOf); err != nil {
			return fmt.Errorf("cannot index %T: %w", kind.object, err)
		}
	}
	if err := indexer.IndexField(ctx, &infrav1.CloudStackMachine{}, byCluster, clustersOf); err != nil {
		return fmt.Errorf("cannot index CloudStackMachines: %w", err)
	}
	return nil
}

// Trim drops from a cached object the large parts that the provider never reads.
func Trim(object any) {
	switch o := object.(type) {
	case *clusterv1.Machine:
		maps.DeleteFunc(o.Annotations, func(key, _ string) bool {
			return key != infrav1.AnnotationLeaveLoadBalancers && key != clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation
		})
		status := clusterv1.MachineStatus{ObservedGeneration: o.Status.ObservedGeneration, CertificatesExpiryDate: o.Status.CertificatesExpiryDate}
		if o.DeletionTimestamp != nil {
			status.Conditions = o.Status.Conditions
		}
		o.Status = status
	case *clusterv1.Cluster:
		maps.DeleteFunc(o.Annotations, func(key, _ string) bool { return key != platform.AnnotationBlueprint })
		o.Spec.Topology = clusterv1.Topology{ClassRef: o.Spec.Topology.ClassRef, Version: o.Spec.Topology.Version}
		o.Status = clusterv1.ClusterStatus{Initialization: o.Status.Initialization}
	case *platformv1.CloudProfile:
		o.Annotations = nil
		for i := range o.Spec.AddOns {
			o.Spec.AddOns[i].Manifest = ""
		}
	}
}
