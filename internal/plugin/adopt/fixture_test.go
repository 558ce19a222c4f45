package adopt

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// asCAPCHasIt is a cluster of one machine. It spells CAPC's names itself, so that a mistake in ours shows.
const asCAPCHasIt = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod, finalizers: [cluster.cluster.x-k8s.io]}
spec: {infrastructureRef: {kind: CloudStackCluster, name: prod}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackCluster
metadata: {name: prod, ownerReferences: [{kind: Cluster, name: prod}], finalizers: [cloudstackcluster.infrastructure.cluster.x-k8s.io]}
spec:
  controlPlaneEndpoint: {host: $ADDRESS, port: 6443}
  failureDomains: [{name: a, acsEndpoint: {name: keys}, zone: {name: zone1, network: {name: net}}}]
status: {ready: true}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackFailureDomain
metadata:
  name: a
  ownerReferences: [{kind: CloudStackCluster, name: prod}]
  finalizers: [cloudstackfailuredomain.infrastructure.cluster.x-k8s.io]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: cp, labels: {cluster.x-k8s.io/control-plane: ""}, ownerReferences: [{kind: Cluster, name: prod}]}
spec: {clusterName: prod, failureDomain: a, bootstrap: {dataSecretName: cp}, infrastructureRef: {kind: CloudStackMachine, name: cp}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackMachine
metadata:
  name: cp
  ownerReferences: [{kind: Machine, name: cp}, {kind: CloudStackFailureDomain, name: a}]
  finalizers: [cloudstackmachine.infrastructure.cluster.x-k8s.io]
spec: {offering: {name: medium}, template: {name: kube}, providerID: "cloudstack:///$VM"}
---
apiVersion: v1
kind: Secret
metadata: {name: keys, annotations: {cloudstack.crossplane.io/allow-import: team}}
data: $KEYS`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var prod = types.NamespacedName{Namespace: "team", Name: "prod"}

// A fixture is CAPC's cluster prod, in a source and in a simulator, and an empty target.
type fixture struct {
	t              *testing.T
	ctx            context.Context
	source, target *fakeKube
	control        *simulator.Control
	pool           *cloudstack.Pool
	cloud          *cloudstack.Client
	backup         string
	// These are IDs in CloudStack.
	network, rule, vm string
}

func newFixture(t *testing.T) *fixture {
	sim := must(simulator.Start(simulator.Options{Settings: simulator.Generous}))
	pool := must(cloudstack.NewPool(cloudstack.Options{RateLimit: 1e6, ListInterval: 1}))
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(func() { cancel(); pool.Close(); must(0, sim.Close()) })
	keys := cloudstack.Credentials{URL: sim.URL(), APIKey: sim.User().APIKey, SecretKey: sim.User().SecretKey}
	cloud := must(pool.Client(keys, cloudstack.Scope{}))
	f := &fixture{
		t: t, ctx: ctx, source: newFakeKube("source"), target: newFakeKube("target"),
		control: sim.Control(), pool: pool, cloud: cloud, backup: filepath.Join(t.TempDir(), "backup.yaml"),
	}

	zone := must(cloud.LookupZone(ctx, cloudstack.Ref{Name: "zone1"})).ID
	offering := must(cloud.LookupNetworkOffering(ctx, zone, cloudstack.Ref{Name: "DefaultIsolatedNetworkOfferingWithSourceNatService"})).ID
	f.network = f.done(cloud.CreateNetwork(ctx, cloudstack.NetworkSpec{Name: "net", DisplayText: "net", ZoneID: zone, OfferingID: offering}))
	f.tag(cloudstack.ResourceNetwork, f.network, "created_by_CAPC")
	f.tag(cloudstack.ResourceNetwork, f.network, "CAPC_cluster_source-CloudStackCluster-prod")
	host := must(cloud.FreePublicIPsNear(ctx, zone, "", nil))[0].Address
	address := f.done(cloud.AssociatePublicIP(ctx, cloudstack.PublicIPSpec{NetworkID: f.network, Address: host}))
	f.tag(cloudstack.ResourcePublicIP, address, "created_by_CAPC")
	f.rule = f.done(cloud.CreateLoadBalancerRule(ctx, cloudstack.LoadBalancerRule{
		Name: "Kubernetes_API_Server", Algorithm: "roundrobin", Protocol: "tcp", PublicIPID: address, NetworkID: f.network, PublicPort: 6443,
		PrivatePort: 6443,
	}))
	f.vm = f.done(cloud.DeployVM(ctx, cloudstack.VMSpec{
		Name: "cp", ZoneID: zone, Networks: []cloudstack.VMNetwork{{NetworkID: f.network}},
		TemplateID:        must(cloud.LookupTemplate(ctx, zone, cloudstack.Ref{Name: "kube"})).ID,
		ServiceOfferingID: must(cloud.LookupServiceOffering(ctx, zone, cloudstack.Ref{Name: "medium"})).ID,
	}))
	f.done(cloud.AssignToLoadBalancer(ctx, f.rule, f.vm))

	data := must(json.Marshal(map[string][]byte{
		"api-url": []byte(keys.URL), "api-key": []byte(keys.APIKey), "secret-key": []byte(keys.SecretKey),
	}))
	f.source.store(strings.NewReplacer("$ADDRESS", host, "$VM", f.vm, "$KEYS", string(data)).Replace(asCAPCHasIt))
	// In place of the provider, which would find the resources.
	f.target.onCreate = func(o object) {
		if graph.IsComposite(o) {
			must(0, yaml.Unmarshal([]byte(`status: {conditions: [{type: Ready, status: "True"}, {type: ResourcesReady, status: "True"}]}`),
				&o.Object))
		}
	}
	return f
}

// done waits for a change to succeed, and returns the ID of its resource.
func (f *fixture) done(started cloudstack.Started, err error) string {
	if must(0, err); started.JobID != "" {
		must(0, wait.PollUntilContextCancel(f.ctx, time.Millisecond, true, func(ctx context.Context) (bool, error) {
			job := must(f.cloud.Job(ctx, started.JobID))
			return job.State != cloudstack.JobPending, job.Err
		}))
	}
	return started.ID
}

func (f *fixture) tag(resource cloudstack.ResourceType, id, key string) {
	f.done(f.cloud.CreateTags(f.ctx, resource, id, map[string]string{key: "1"}))
}

func (f *fixture) inventory() simulator.Inventory { return must(f.control.Inventory(f.ctx)) }

type command = func(context.Context, Options) (Plan, error)

func (f *fixture) options(act bool) Options {
	return Options{
		Source: f.source.open("source"), Target: f.target.open("target"), Cluster: prod, Pool: f.pool, Act: act, Backup: f.backup,
		Progress: func(string, ...any) {},
	}
}

func (f *fixture) plan(run command) Plan { return must(run(f.ctx, f.options(false))) }

func (f *fixture) execute(run command) {
	f.t.Helper()
	if plan, err := run(f.ctx, f.options(true)); err != nil || !plan.Done {
		f.t.Fatalf("got %v and the problems %q, want it done", err, plan.Problems)
	}
}

// objects returns all that is in namespace team, by kind and name.
func (k *fakeKube) objects() map[string]object {
	objects := map[string]object{}
	for _, o := range must(k.open(k.name).Everything(context.Background(), "team", graph.MayHold)) {
		objects[graph.Describe(o)] = o
	}
	return objects
}

func (k *fakeKube) patch(description, patch string) {
	must(0, k.Patch(context.Background(), k.objects()[description],
		client.RawPatch(types.MergePatchType, must(yaml.YAMLToJSON([]byte(patch))))))
}

// summary has what a migration may change of each object.
func (k *fakeKube) summary() map[string]string {
	summary := map[string]string{}
	for description, o := range k.objects() {
		var facts []string
		if paused, _, _ := unstructured.NestedBool(o.Object, "spec", "paused"); paused {
			facts = append(facts, "paused")
		}
		for _, key := range []string{"adopted-by", "adopted-from", "adoption", "adopting"} {
			if value, set := o.GetAnnotations()["cloudstack.crossplane.io/"+key]; set {
				facts = append(facts, key+"="+value)
			}
		}
		for _, owner := range o.GetOwnerReferences() {
			facts = append(facts, fmt.Sprint("owner=", owner.UID))
		}
		summary[description] = strings.Join(append(facts, o.GetFinalizers()...), " ")
	}
	return summary
}

// runsProd reports whether controllers would act on the Cluster.
func (k *fakeKube) runsProd() bool {
	cluster := &unstructured.Unstructured{}
	cluster.SetGroupVersionKind(clusterv1.GroupVersion.WithKind("Cluster"))
	return k.Get(context.Background(), prod, cluster) == nil && !graph.IsPaused(cluster)
}
