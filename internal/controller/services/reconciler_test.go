package services

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// These tests control what the watch has seen and which write is the last, which no real cluster lets a test do.

var demo = client.ObjectKey{Namespace: "team", Name: "demo"}

func newService(name string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Protocol: corev1.ProtocolTCP, Port: 443, NodePort: 30443}},
		},
	}
}

type world struct {
	*testing.T
	// kube is the management cluster, and inside the workload cluster.
	kube, inside           client.WithWatch
	reconciler             *reconciler
	seen, nodes, endpoints seen
	// writes counts the controller's, and from the one numbered crashAt on they fail.
	writes, crashAt int
	listErr         error
}

type seen struct{ cache.Store }

func (s seen) GetStore() cache.Store { return s.Store }
func (seen) HasSynced() bool         { return true }

func newWorld(t *testing.T, nodes int) *world {
	ours := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Namespace: demo.Namespace, Name: name, UID: types.UID(name), Labels: map[string]string{clusterv1.ClusterNameLabel: demo.Name},
		}
	}
	xr, cluster, network := &infrav1.CloudStackCluster{ObjectMeta: ours("demo")}, &clusterv1.Cluster{ObjectMeta: ours("demo")},
		&cloudv1.Network{ObjectMeta: ours("net")}
	xr.Spec.Binding, xr.Spec.Services.LoadBalancers = &infrav1.ClusterBinding{Cluster: demo.Name}, true
	cluster.Status.Initialization.ControlPlaneInitialized = new(true)
	network.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(xr, infrav1.GroupVersion.WithKind(infrav1.ClusterKind))}
	network.Status.AtProvider.ID, network.Status.AtProvider.Type = "net", cloudv1.NetworkIsolated
	store := func() seen { return seen{cache.NewStore(cache.MetaNamespaceKeyFunc)} }
	w := &world{T: t, seen: store(), nodes: store(), endpoints: store()}
	w.kube = fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(xr, cluster, network).WithStatusSubresource(xr).Build()
	w.inside = fake.NewClientBuilder().Build()
	for i := range nodes {
		machine := &clusterv1.Machine{
			ObjectMeta: ours(fmt.Sprint("m", i)), Spec: clusterv1.MachineSpec{ProviderID: fmt.Sprint(infrav1.ProviderIDPrefix, "vm", i)},
		}
		w.must(errors.Join(w.kube.Create(t.Context(), machine),
			w.nodes.Add(&node{ObjectMeta: nameOf(machine), ProviderID: machine.Spec.ProviderID})))
	}

	following := &watch{
		uid: xr.UID, ctx: t.Context(), fail: func(error) {}, services: w.seen, nodes: w.nodes, started: time.Now(),
		endpoints: w.endpoints, removedStrays: sets.New[string](), Client: &workload.Client{Core: core{world: w}},
	}
	w.reconciler = &reconciler{watches: &watches{
		all: map[client.ObjectKey]*watch{demo: following},
	}, kube: interceptor.NewClient(w.kube, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, opts ...client.CreateOption) error {
			return w.write(func() error { return c.Create(ctx, o, opts...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, opts ...client.PatchOption) error {
			return w.write(func() error { return c.Patch(ctx, o, patch, opts...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, opts ...client.DeleteOption) error {
			return w.write(func() error { return c.Delete(ctx, o, opts...) })
		},
	})}
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(do func() error) error {
	if w.writes++; w.crashAt > 0 && w.writes >= w.crashAt {
		return errors.New("the provider is gone")
	}
	return do()
}

// core is the part of a workload cluster's API that the controller calls.
type core struct {
	corev1client.CoreV1Interface
	world *world
}

type serviceAPI struct {
	corev1client.ServiceInterface
	*world
}

type eventAPI struct{ corev1client.EventInterface }

func (c core) Services(string) corev1client.ServiceInterface { return serviceAPI{world: c.world} }
func (core) Events(string) corev1client.EventInterface       { return eventAPI{} }

func (eventAPI) Create(_ context.Context, e *corev1.Event, _ metav1.CreateOptions) (*corev1.Event, error) {
	return e, nil
}

func (s serviceAPI) List(ctx context.Context, _ metav1.ListOptions) (*corev1.ServiceList, error) {
	all := &corev1.ServiceList{}
	if s.listErr != nil {
		return all, s.listErr
	}
	return all, s.inside.List(ctx, all)
}

func (s serviceAPI) Patch(
	ctx context.Context, name string, kind types.PatchType, data []byte, _ metav1.PatchOptions, subresource ...string,
) (*corev1.Service, error) {
	service := newService(name)
	return service, s.write(func() error {
		if len(subresource) > 0 {
			return s.inside.Status().Patch(ctx, service, client.RawPatch(kind, data))
		}
		return s.inside.Patch(ctx, service, client.RawPatch(kind, data))
	})
}

func (w *world) objects() (all []cloudv1.Managed) {
	for _, kind := range kinds {
		found, err := kubeapi.ListLike(w.Context(), w.kube, kind)
		w.must(err)
		all = append(all, found...)
	}
	return all
}

func (w *world) reconcile() {
	_, err := w.reconciler.Reconcile(w.Context(), reconcile.Request{NamespacedName: demo})
	w.must(err)
}

// run brings the watch up to date, reconciles, and has the managed resources succeed, until nothing more is written.
func (w *world) run() {
	for before := -1; before != w.writes && (w.crashAt == 0 || w.writes < w.crashAt); {
		before = w.writes
		all := &corev1.ServiceList{}
		w.must(errors.Join(w.inside.List(w.Context(), all), w.seen.Replace(nil, "")))
		for i := range all.Items {
			w.must(w.seen.Add(&all.Items[i]))
		}
		w.reconcile()
		for _, mg := range w.objects() {
			mg.SetConditions(xpv2.Available(), xpv2.ReconcileSuccess())
			switch mg := mg.(type) {
			case *cloudv1.PublicIP:
				mg.Status.AtProvider.ID, mg.Status.AtProvider.Address = "ip", "192.0.2.1"
			case *cloudv1.LoadBalancerRule:
				mg.Status.AtProvider.Members = mg.Spec.ForProvider.Members
			}
			w.must(w.kube.Update(w.Context(), mg))
		}
	}
}

func (w *world) published(name string) bool {
	service := newService(name)
	return w.inside.Get(w.Context(), client.ObjectKeyFromObject(service), service) == nil && len(service.Status.LoadBalancer.Ingress) == 1
}

func TestACrashAtAnyWriteLeavesNothing(t *testing.T) {
	live := func(t *testing.T, crashAt int, deletedMeanwhile bool) (writes int) {
		w := newWorld(t, 1)
		w.crashAt = crashAt
		w.must(w.inside.Create(t.Context(), newService("web")))
		if w.run(); w.writes >= crashAt && !deletedMeanwhile {
			w.crashAt = 0
			if w.run(); !w.published("web") || len(w.objects()) != 3 {
				t.Fatalf("the Service has %d objects, or no address", len(w.objects()))
			}
		}
		w.must(w.inside.Delete(t.Context(), newService("web")))
		w.run()
		w.crashAt = 0
		w.run()

		machine := &clusterv1.Machine{}
		w.must(w.kube.Get(t.Context(), client.ObjectKey{Namespace: demo.Namespace, Name: "m0"}, machine))
		err := w.inside.Get(t.Context(), client.ObjectKeyFromObject(newService("web")), &corev1.Service{})
		if len(w.objects()) > 0 || len(machine.Annotations) > 0 || !apierrors.IsNotFound(err) {
			t.Errorf("%d objects are left, the Machine has %v, and reading the Service gives %v", len(w.objects()), machine.Annotations, err)
		}
		return w.writes
	}
	for crashAt := range live(t, 0, false) {
		for _, deletedMeanwhile := range []bool{false, true} {
			t.Run(fmt.Sprint(crashAt+1, "/", deletedMeanwhile), func(t *testing.T) { live(t, crashAt+1, deletedMeanwhile) })
		}
	}
}

func TestAbsenceNeedsAFreshList(t *testing.T) {
	w := newWorld(t, 1)
	w.must(w.inside.Create(t.Context(), newService("web")))
	w.run()
	w.must(w.seen.Replace(nil, ""))
	for _, w.listErr = range []error{nil, context.DeadlineExceeded, apierrors.NewNotFound(corev1.Resource("services"), "web")} {
		if w.reconcile(); len(w.objects()) != 3 {
			t.Fatalf("with the answer %v, %d objects are left", w.listErr, len(w.objects()))
		}
	}
}

func TestObjectsAndWritesGrowWithRulesPlusNodes(t *testing.T) {
	cost := func(services, nodes int) (objects, writes int) {
		w := newWorld(t, nodes)
		for i := range services {
			w.must(w.inside.Create(t.Context(), newService(fmt.Sprint("s", i))))
		}
		w.run()
		return len(w.objects()), w.writes
	}
	objects, writes := cost(10, 50)
	if objects != 3*10 || writes > 8*10+50+1 {
		t.Errorf("10 Services on 50 nodes take %d objects and %d writes", objects, writes)
	}
}

func TestForgedFinalizersDoNotLiftTheLimit(t *testing.T) {
	w := newWorld(t, 1)
	for i := range 3 * infrav1.DefaultMaxLoadBalancers {
		service := newService(fmt.Sprint("s", i))
		service.Finalizers, service.Status.LoadBalancer.Ingress = []string{Finalizer}, []corev1.LoadBalancerIngress{{IP: "192.0.2.1"}}
		w.must(w.inside.Create(t.Context(), service))
	}
	if w.run(); len(w.objects()) != 3*infrav1.DefaultMaxLoadBalancers {
		t.Errorf("there are %d objects", len(w.objects()))
	}
}

func (w *world) editCluster(change func(*infrav1.CloudStackCluster)) {
	xr := &infrav1.CloudStackCluster{}
	w.must(w.kube.Get(w.Context(), demo, xr))
	change(xr)
	w.must(w.kube.Update(w.Context(), xr))
}

func TestARefusedServiceGoesOnFollowingTheNodes(t *testing.T) {
	w, service := newWorld(t, 2), newService("game")
	service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Protocol: corev1.ProtocolUDP, Port: 443, NodePort: 30443})
	w.must(w.inside.Create(t.Context(), service))
	w.run()
	targets := func() (vms []string) {
		for _, mg := range w.objects() {
			vms = append(vms, vmsOf(mg)...)
		}
		return vms
	}
	first := targets()[0]
	w.editCluster(func(xr *infrav1.CloudStackCluster) { xr.Spec.Services.MaxPorts = 1 })
	w.must(w.kube.Delete(t.Context(), &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: demo.Namespace, Name: first[1:]}}))
	w.run()
	if vms := targets(); len(vms) != 2 || slices.Contains(vms, first) {
		t.Errorf("after %s has gone, its ports lead to %v", first, vms)
	}
	if w.must(w.inside.Get(t.Context(), client.ObjectKeyFromObject(service),
		service)); conditionOf(service).Reason != string(reasonLimitExceeded) {
		t.Errorf("its condition is %v", conditionOf(service))
	}
}

func TestTurningOffDoesNotDependOnTheStatus(t *testing.T) {
	w := newWorld(t, 1)
	w.must(w.inside.Create(t.Context(), newService("web")))
	w.run()
	w.editCluster(func(xr *infrav1.CloudStackCluster) { xr.Spec.Services.LoadBalancers = false })
	xr := &infrav1.CloudStackCluster{}
	w.must(w.kube.Get(t.Context(), demo, xr))
	xr.Status.Conditions = nil
	w.must(w.kube.Status().Update(t.Context(), xr))
	w.run()
	if w.must(w.kube.Get(t.Context(), demo, xr)); len(w.objects()) > 0 || w.published("web") || watched(xr) {
		t.Errorf("%d objects are left, and the cluster has %v", len(w.objects()), xr.Annotations)
	}
}
