package adapter

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpextv2 "github.com/crossplane/crossplane/apis/v2/apiextensions/v2"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

const testNamespace, testCluster = "team", "prod"

type objects = []client.Object

var scheme = apis.NewScheme(xpextv1.AddToScheme, xpextv2.AddToScheme)

// world runs both reconcilers over objects in memory.
type world struct {
	*testing.T
	kube     client.Client
	lister   *lister
	clusters *clusterReconciler
	machines *machineReconciler
}

type fakeIndexer struct{ *fake.ClientBuilder }

func (f fakeIndexer) IndexField(_ context.Context, o client.Object, field string, extract client.IndexerFunc) error {
	f.WithIndex(o, field, extract)
	return nil
}

func newWorld(t *testing.T, all ...client.Object) *world {
	w := &world{T: t}
	builder := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&infrav1.CloudStackCluster{}, &infrav1.CloudStackMachine{})
	for _, o := range all {
		builder.WithObjects(o.DeepCopyObject().(client.Object))
	}
	w.must(addIndexes(t.Context(), fakeIndexer{builder}))
	w.kube = builder.Build()
	w.lister = &lister{kube: w.kube}
	w.clusters = &clusterReconciler{kube: w.kube, live: w.kube, lister: w.lister, teardown: &teardown{kube: w.kube, live: w.kube}}
	w.machines = newMachineReconciler(w.kube, w.kube, w.lister)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) expect(want, got any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Errorf("-want +got:\n%s", diff)
	}
}

// reconcile makes one pass over a composite and reads it back. It reports whether it still exists.
func (w *world) reconcile(xr composite) (exists bool) {
	w.Helper()
	var r reconcile.Reconciler = w.clusters
	if _, ok := xr.(*infrav1.CloudStackMachine); ok {
		r = w.machines
	}
	_, err := r.Reconcile(w.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(xr)})
	w.must(err)
	exists, err = get(w.Context(), w.kube, xr.GetNamespace(), xr.GetName(), xr)
	w.must(err)
	return exists
}

// children lists, by name, the children of any composite that match.
func (w *world) children(match func(client.Object) bool) objects {
	w.Helper()
	var all objects
	for _, kind := range allChildKinds() {
		w.must(w.kube.List(w.Context(), kind.list))
		w.must(apimeta.EachListItem(kind.list, func(item runtime.Object) error {
			if child := item.(client.Object); match(child) {
				all = append(all, child)
			}
			return nil
		}))
	}
	return slices.SortedFunc(slices.Values(all), compareNames)
}

func namesOf(all objects) (names []string) {
	for _, o := range all {
		names = append(names, o.GetName())
	}
	return names
}

// reportOf puts a composite's ResourcesReady condition into words.
func reportOf(xr composite) string {
	if c := xr.GetCondition(infrav1.TypeResourcesReady); c.Reason != "" {
		return fmt.Sprintf("%s: %s", c.Reason, c.Message)
	}
	return ""
}

func metadata(name string, finalizers ...string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: testNamespace, Name: name, UID: types.UID("uid-" + name), Finalizers: finalizers}
}

func controlledBy(apiVersion fmt.Stringer, kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion.String(), Kind: kind, Name: name, UID: types.UID("uid-" + name), Controller: new(true)}}
}

// deleted marks an object as deleted so long ago that a wait is worth reporting.
func deleted[T client.Object](o T) T {
	o.SetDeletionTimestamp(new(metav1.NewTime(time.Now().Add(-2 * quickDeletion))))
	return o
}

func newCluster() *clusterv1.Cluster {
	ref := clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: infrav1.ClusterKind, Name: testCluster}
	return &clusterv1.Cluster{ObjectMeta: metadata(testCluster), Spec: clusterv1.ClusterSpec{InfrastructureRef: ref}}
}

// newInfrastructure returns a provisioned cluster whose failure domains each have a ready network.
func newInfrastructure(domains ...string) *infrav1.CloudStackCluster {
	xr := &infrav1.CloudStackCluster{ObjectMeta: metadata(testCluster, infrav1.FinalizerTeardown)}
	xr.OwnerReferences = controlledBy(clusterv1.GroupVersion, "Cluster", testCluster)
	xr.Status.Initialization.Provisioned = true
	for _, domain := range domains {
		xr.Spec.FailureDomains = append(xr.Spec.FailureDomains, infrav1.FailureDomain{Name: domain})
		xr.Status.Placements = append(xr.Status.Placements,
			infrav1.Placement{FailureDomain: domain, Part: "network-" + domain, NetworkID: "id-" + domain, NetworkName: "net-" + domain})
	}
	return xr
}

func boundMachine(name, machineSet, domain string) *infrav1.CloudStackMachine {
	xr := &infrav1.CloudStackMachine{ObjectMeta: metadata(name, infrav1.FinalizerTeardown)}
	xr.Spec.Binding = &infrav1.MachineBinding{VM: infrav1.VMBinding{
		Machine: name, Cluster: testCluster, CloudStackCluster: testCluster, Pool: "MachineSet/" + machineSet, FailureDomain: domain, Part: "network-" + domain,
	}}
	return xr
}

// childOf makes an object a ready child of a composite, with its name for a key.
func childOf[T client.Object](xr composite, name string, child T) T {
	kind := infrav1.ClusterKind
	if _, ok := xr.(*infrav1.CloudStackMachine); ok {
		kind = infrav1.MachineKind
	}
	child.SetNamespace(testNamespace)
	child.SetName(name)
	child.SetOwnerReferences(controlledBy(infrav1.GroupVersion, kind, xr.GetName()))
	child.SetFinalizers([]string{managed.FinalizerName})
	xcrd.SetCompositionResourceName(child, name)
	if mg, ok := any(child).(cloudv1.Managed); ok {
		mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionAll})
		mg.SetConditions(xpv2.Available(), xpv2.ReconcileSuccess())
	}
	return child
}

// paused gives a child the policy that the function gives it during a pause.
func paused[T cloudv1.Managed](child T) T {
	child.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve})
	return child
}

func isHeld(child client.Object) bool { return meta.FinalizerExists(child, infrav1.FinalizerHold) }
