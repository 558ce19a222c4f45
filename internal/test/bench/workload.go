package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	credentialsName = "cloudstack-credentials"
	bootstrapName   = "bootstrap"

	// resolution is how often the watched objects are looked at.
	resolution = 25 * time.Millisecond
	// settling lets the work of setting up end before the clock starts.
	settling = 5 * time.Second
	// quiet is how long no machine must change for the work to count as ended.
	quiet = 3 * time.Second
)

// run is a workload in its own namespace.
type run struct {
	*Rig
	Workload
	namespace string
}

// Measure runs a workload. It fails if a machine has no VM to show, or if anything is left in the end.
func (r *Rig) Measure(ctx context.Context, w Workload) (Result, error) {
	run, err := r.newRun(ctx, w)
	if err != nil {
		return Result{}, err
	}
	return run.measure(ctx)
}

func (r *Rig) newRun(ctx context.Context, w Workload) (run, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}}
	if err := r.Client.Create(ctx, namespace); err != nil {
		return run{}, fmt.Errorf("cannot create a namespace: %w", err)
	}
	return run{Rig: r, Workload: w, namespace: namespace.Name}, nil
}

func (r run) measure(ctx context.Context) (result Result, err error) {
	before, err := r.Cloud.Simulator.Control().Inventory(ctx)
	if err != nil {
		return result, err
	}
	if err := r.setUp(ctx); err != nil {
		return result, fmt.Errorf("cannot set the clusters up: %w", err)
	}
	if result.Up, err = r.phase(ctx, r.scaleUp); err != nil {
		return result, fmt.Errorf("cannot scale up: %w", err)
	}
	if result.Settle, err = r.phase(ctx, r.settle); err != nil {
		return result, fmt.Errorf("the machines do not settle: %w", err)
	}
	result.Settle.Took -= quiet
	if result.Idle, err = r.phase(ctx, func(ctx context.Context) error { return pause(ctx, r.Idle) }); err != nil {
		return result, err
	}
	if err := r.checkVMs(ctx); err != nil {
		return result, err
	}
	if result.Down, err = r.phase(ctx, r.deleteClusters); err != nil {
		return result, fmt.Errorf("cannot delete the clusters: %w", err)
	}
	result.PeakMemory = r.peakMemory()
	after, err := r.Cloud.Simulator.Control().Inventory(ctx)
	if err == nil && len(after) != len(before) {
		err = fmt.Errorf("CloudStack had %d things, and is left with %d", len(before), len(after))
	}
	return result, err
}

func (r *Rig) isFloor() bool {
	_, err := r.Processes.Get(sandbox.Provider)
	return err != nil
}

func (r run) checkVMs(ctx context.Context) error {
	if r.isFloor() {
		return nil
	}
	inventory, err := r.Cloud.Simulator.Control().Inventory(ctx)
	if vms := len(inventory.OfKind(simulator.KindVirtualMachine)); err == nil && vms != r.Total() {
		err = fmt.Errorf("%d machines have %d VMs", r.Total(), vms)
	}
	return err
}

func (r run) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name}
}

// eachCluster does the same to all clusters at once.
func (r run) eachCluster(ctx context.Context, do func(ctx context.Context, i int, name string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range r.Clusters {
		group.Go(func() error { return do(ctx, i, fmt.Sprint("c", i)) })
	}
	return group.Wait()
}

func (r run) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		// The webhooks may not know a kind yet whose CRD is new.
		if err := controlplane.Await(ctx, "a create", func() error { return r.kube.Create(ctx, object) }); err != nil {
			return err
		}
	}
	return nil
}

// setUp returns once each cluster's infrastructure is provisioned, and its MachineDeployment has settled at no replicas.
func (r run) setUp(ctx context.Context) error {
	err := r.create(ctx,
		sandbox.Credentials(r.namespace, credentialsName, r.Cloud.URL(), r.Cloud.User()),
		&corev1.Secret{ObjectMeta: r.meta(bootstrapName), StringData: map[string]string{"value": "#!/bin/sh\necho booted\n"}})
	if err != nil {
		return err
	}
	err = r.eachCluster(ctx, func(ctx context.Context, i int, name string) error { return r.create(ctx, r.cluster(i, name)...) })
	if err != nil {
		return err
	}
	clusters, sets := &clusterv1.ClusterList{}, &clusterv1.MachineSetList{}
	return errors.Join(
		r.await(ctx, clusters, func() bool {
			return r.Clusters == countFunc(clusters.Items, func(c *clusterv1.Cluster) *bool {
				return c.Status.Initialization.InfrastructureProvisioned
			})
		}),
		r.await(ctx, sets, func() bool { return len(sets.Items) == r.Clusters }),
		r.await(ctx, &clusterv1.MachineList{}, func() bool { return true }),
		r.await(ctx, &infrav1.CloudStackMachineList{}, func() bool { return true }),
		pause(ctx, settling))
}

func (r run) cluster(i int, name string) []client.Object {
	network, endpoint := name, ""
	if !r.Isolated {
		network, endpoint = "shared1", fmt.Sprintf("127.250.%d.%d", i/250, i%250+1)
	}
	infrastructure := &infrav1.CloudStackCluster{ObjectMeta: r.meta(name)}
	infrastructure.Spec.ControlPlaneEndpoint.Host, infrastructure.Spec.ControlPlaneEndpoint.Port = endpoint, 6443
	infrastructure.Spec.FailureDomains = []infrav1.FailureDomain{{
		Name:        "one",
		ACSEndpoint: infrav1.SecretReference{Name: credentialsName},
		Zone: infrav1.Zone{
			Identifier: infrav1.Identifier{Name: "zone1"},
			Network:    infrav1.Network{Identifier: infrav1.Identifier{Name: network}},
		},
	}}
	template := &infrav1.CloudStackMachineTemplate{ObjectMeta: r.meta(name)}
	template.Spec.Template.Spec = infrav1.MachineSettings{
		Offering: infrav1.Identifier{Name: "medium"},
		Template: infrav1.Identifier{Name: "kube"},
	}
	reference := func(kind string) clusterv1.ContractVersionedObjectReference {
		return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name}
	}
	return []client.Object{
		infrastructure, template,
		&clusterv1.Cluster{ObjectMeta: r.meta(name), Spec: clusterv1.ClusterSpec{InfrastructureRef: reference(infrav1.ClusterKind)}},
		&clusterv1.MachineDeployment{ObjectMeta: r.meta(name), Spec: clusterv1.MachineDeploymentSpec{
			ClusterName: name,
			Replicas:    new(int32(0)),
			Template: clusterv1.MachineTemplateSpec{Spec: clusterv1.MachineSpec{
				ClusterName:       name,
				Bootstrap:         clusterv1.Bootstrap{DataSecretName: new(bootstrapName)},
				InfrastructureRef: reference(infrav1.MachineTemplateKind),
			}},
		}},
	}
}

func (r run) scaleUp(ctx context.Context) error {
	replicas := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, r.Machines))
	err := r.eachCluster(ctx, func(ctx context.Context, _ int, name string) error {
		return r.kube.Patch(ctx, &clusterv1.MachineDeployment{ObjectMeta: r.meta(name)}, replicas)
	})
	if err != nil {
		return err
	}
	machines := &clusterv1.MachineList{}
	return r.await(ctx, machines, func() bool {
		return r.Total() == countFunc(machines.Items, func(m *clusterv1.Machine) *bool {
			return m.Status.Initialization.InfrastructureProvisioned
		})
	})
}

// settle returns once Crossplane has every machine, and neither those nor their Machines have changed for the quiet period.
func (r run) settle(ctx context.Context) error {
	composites, machines := &infrav1.CloudStackMachineList{}, &clusterv1.MachineList{}
	versions, changedAt := map[types.UID]string{}, time.Now()
	note := func(o metav1.Object) {
		if versions[o.GetUID()] != o.GetResourceVersion() {
			versions[o.GetUID()], changedAt = o.GetResourceVersion(), time.Now()
		}
	}
	return r.await(ctx, composites, func() bool {
		synced := r.watched.List(ctx, machines, client.InNamespace(r.namespace), client.UnsafeDisableDeepCopy) == nil
		for i := range machines.Items {
			note(&machines.Items[i])
		}
		for i := range composites.Items {
			note(&composites.Items[i])
			synced = synced && composites.Items[i].GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue
		}
		return (synced || r.isFloor()) && time.Since(changedAt) >= quiet
	})
}

func (r run) deleteClusters(ctx context.Context) error {
	err := r.eachCluster(ctx, func(ctx context.Context, _ int, name string) error {
		return r.kube.Delete(ctx, &clusterv1.Cluster{ObjectMeta: r.meta(name)})
	})
	if err != nil {
		return err
	}
	clusters := &clusterv1.ClusterList{}
	return r.await(ctx, clusters, func() bool { return len(clusters.Items) == 0 })
}

// await fills a list from the watched objects until a condition holds.
func (r run) await(ctx context.Context, list client.ObjectList, holds func() bool) error {
	// Looking at a long list often would take CPU from what is being measured.
	interval := resolution * time.Duration(1+r.Total()/100)
	return wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
		err := r.watched.List(ctx, list, client.InNamespace(r.namespace), client.UnsafeDisableDeepCopy)
		return err == nil && holds(), err
	})
}

func countFunc[T any](items []T, flag func(*T) *bool) (n int) {
	for i := range items {
		if set := flag(&items[i]); set != nil && *set {
			n++
		}
	}
	return n
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
