package adapter

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// byCluster indexes machines by their Cluster and, once they are bound, by its infrastructure.
const byCluster = "cluster"

func clusterKey(name string) string        { return "Cluster/" + name }
func infrastructureKey(name string) string { return infrav1.ClusterKind + "/" + name }

func clustersOf(o client.Object) []string {
	if binding := o.(*infrav1.CloudStackMachine).Spec.Binding; binding != nil {
		return []string{clusterKey(binding.VM.Cluster), infrastructureKey(binding.VM.CloudStackCluster)}
	}
	return []string{clusterKey(o.GetLabels()[clusterv1.ClusterNameLabel])}
}

// assumeCache remembers bindings that were decided and are not in the cache yet, so that the next
// decision takes them into account. Hold its lock from reading it until recording.
type assumeCache[T client.Object] struct {
	sync.Mutex
	pending map[client.ObjectKey]T
}

func (l *assumeCache[T]) record(o T) {
	if l.pending == nil {
		l.pending = map[client.ObjectKey]T{}
	}
	l.pending[client.ObjectKeyFromObject(o)] = o.DeepCopyObject().(T)
}

func (l *assumeCache[T]) forget(key client.ObjectKey) {
	l.Lock()
	defer l.Unlock()
	delete(l.pending, key)
}

// caughtUp reports whether the cache has the last binding written for an object. That write was
// made under a lock, so any other version is a later one.
func (l *assumeCache[T]) caughtUp(cached T) bool {
	l.Lock()
	defer l.Unlock()
	key := client.ObjectKeyFromObject(cached)
	if pending, ok := l.pending[key]; ok && pending.GetResourceVersion() == cached.GetResourceVersion() {
		return false
	}
	delete(l.pending, key)
	return true
}

// overlay returns cached objects with the pending ones that belong among them in their place.
func (l *assumeCache[T]) overlay(cached []T, belongs func(T) bool) []T {
	all := slices.DeleteFunc(cached, func(o T) bool {
		_, pending := l.pending[client.ObjectKeyFromObject(o)]
		return pending
	})
	for _, o := range l.pending {
		if belongs(o) {
			all = append(all, o)
		}
	}
	return all
}

// lister is what both controllers know of all clusters and machines. What it returns is shared
// with the cache, and must not be changed.
type lister struct {
	kube     client.Reader
	clusters assumeCache[*infrav1.CloudStackCluster]
	machines assumeCache[*infrav1.CloudStackMachine]
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

func (l *lister) cachedMachines(ctx context.Context, namespace, key string) ([]*infrav1.CloudStackMachine, error) {
	var list infrav1.CloudStackMachineList
	if err := l.kube.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{byCluster: key}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("cannot list the machines of %s: %w", key, err)
	}
	return pointers(list.Items), nil
}

// boundTo lists the machines that are bound to a CloudStackCluster. Hold the machines' lock.
func (l *lister) boundTo(ctx context.Context, infrastructure client.ObjectKey) ([]*infrav1.CloudStackMachine, error) {
	cached, err := l.cachedMachines(ctx, infrastructure.Namespace, infrastructureKey(infrastructure.Name))
	return l.machines.overlay(cached, func(m *infrav1.CloudStackMachine) bool {
		return m.Namespace == infrastructure.Namespace && m.Spec.Binding.VM.CloudStackCluster == infrastructure.Name
	}), err
}

// userOf returns the cluster that has an endpoint, if any. Hold the clusters' lock.
func (l *lister) userOf(ctx context.Context, endpoint infrav1.Endpoint) (*infrav1.CloudStackCluster, error) {
	var list infrav1.CloudStackClusterList
	if err := l.kube.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("cannot list CloudStackClusters: %w", err)
	}
	for _, other := range l.clusters.overlay(pointers(list.Items), func(*infrav1.CloudStackCluster) bool { return true }) {
		if other.Spec.Binding != nil && other.Spec.Binding.Endpoint == endpoint {
			return other, nil
		}
	}
	return nil, nil
}

func request(namespace, name string) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
}

func references(ref clusterv1.ContractVersionedObjectReference, kind string) bool {
	return ref.Kind == kind && ref.APIGroup == infrav1.GroupVersion.Group
}

func infrastructureOfCluster(_ context.Context, o client.Object) []reconcile.Request {
	if ref := o.(*clusterv1.Cluster).Spec.InfrastructureRef; references(ref, infrav1.ClusterKind) {
		return request(o.GetNamespace(), ref.Name)
	}
	return nil
}

func infrastructureOfMachine(_ context.Context, o client.Object) []reconcile.Request {
	if ref := o.(*clusterv1.Machine).Spec.InfrastructureRef; references(ref, infrav1.MachineKind) {
		return request(o.GetNamespace(), ref.Name)
	}
	return nil
}

func (l *lister) clusterOfMachine(ctx context.Context, o client.Object) []reconcile.Request {
	if binding := o.(*infrav1.CloudStackMachine).Spec.Binding; binding != nil {
		return request(o.GetNamespace(), binding.VM.CloudStackCluster)
	}
	cluster := &clusterv1.Cluster{}
	if found, _ := get(ctx, l.kube, o.GetNamespace(), o.GetLabels()[clusterv1.ClusterNameLabel], cluster); !found {
		return nil
	}
	return infrastructureOfCluster(ctx, cluster)
}

// machinesOfCluster maps a Cluster or a CloudStackCluster to its machines.
func (l *lister) machinesOfCluster(ctx context.Context, o client.Object) []reconcile.Request {
	name := o.GetName()
	if xr, ok := o.(*infrav1.CloudStackCluster); ok {
		if xr.Spec.Binding == nil {
			return nil
		}
		name = xr.Spec.Binding.Cluster
	}
	machines, err := l.cachedMachines(ctx, o.GetNamespace(), clusterKey(name))
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell machines that their cluster changed")
	}
	var requests []reconcile.Request
	for _, machine := range machines {
		requests = append(requests, request(machine.Namespace, machine.Name)...)
	}
	return requests
}

var mattersToInfrastructure = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*clusterv1.Machine), e.ObjectNew.(*clusterv1.Machine)
	return before.Generation != after.Generation || hasStatus(before) != hasStatus(after)
}}

var mattersToCluster = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*infrav1.CloudStackMachine), e.ObjectNew.(*infrav1.CloudStackMachine)
	return !equality.Semantic.DeepEqual(before.Spec.Binding, after.Spec.Binding) || !equality.Semantic.DeepEqual(faultOf(before), faultOf(after)) ||
		after.Spec.Binding != nil && after.Spec.Binding.Power != "" && before.Status.InstanceState != after.Status.InstanceState
}}

var mattersToMachines = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*infrav1.CloudStackCluster), e.ObjectNew.(*infrav1.CloudStackCluster)
	return before.Status.Initialization != after.Status.Initialization ||
		meta.FinalizerExists(before, infrav1.FinalizerSurvey) && !meta.FinalizerExists(after, infrav1.FinalizerSurvey) ||
		!slices.Equal(before.Status.Placements, after.Status.Placements) ||
		!equality.Semantic.DeepEqual(before.Status.PublicEndpoint, after.Status.PublicEndpoint) ||
		!equality.Semantic.DeepEqual(before.Spec.ClusterSettings, after.Spec.ClusterSettings)
}}
