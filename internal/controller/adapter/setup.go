// Package adapter connects the composites to Cluster API. A function can neither write a spec nor
// run during a deletion, so the adapter does both: it binds each composite to its owner, publishes
// the endpoint and the provider ID, mirrors pause, and tears down in order. It also renders a new
// machine until that is provisioned. It never calls CloudStack, and never deletes a Machine.
package adapter

import (
	"context"
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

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
