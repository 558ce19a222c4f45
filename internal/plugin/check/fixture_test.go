package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// cluster has three control-plane machines and two workers, on an isolated network of its own.
const cluster = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}
  infrastructureRef: {kind: CloudStackCluster, name: demo}
  controlPlaneRef: {kind: KubeadmControlPlane, name: demo}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackCluster
metadata: {name: demo}
spec:
  controlPlaneEndpoint: {host: "", port: 6443}
  failureDomains: [{name: a, acsEndpoint: {name: keys}, zone: {name: zone1, network: {name: demo-net}}}]
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: demo}
spec: {replicas: 3, machineTemplate: {spec: {infrastructureRef: {kind: CloudStackMachineTemplate, name: demo-cp}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackMachineTemplate
metadata: {name: demo-cp}
spec: {template: {spec: {offering: {name: medium}, template: {name: kube}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: demo-pool}
spec: {clusterName: demo, replicas: 2, template: {spec: {infrastructureRef: {kind: CloudStackMachineTemplate, name: demo-workers}}}}
---` + workers

const workers = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta3
kind: CloudStackMachineTemplate
metadata: {name: demo-workers}
spec: {template: {spec: {offering: {name: large}, template: {name: kube}, sshKey: ops}}}
`

const profile = `
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: CloudProfile
metadata: {name: default}
spec:
  allowedNamespaces: [team]
  credentials: {namespace: team, name: keys}
  zones: [{name: zone1}]
  sizes: [{name: medium}, {name: big, offering: large}]
  versions: [{version: v1.33.5, template: kube}]
  addOns: []
`

const claim = `
apiVersion: platform.cloudstack.crossplane.io/v1alpha1
kind: KubernetesClusterClaim
metadata: {name: demo}
spec:
  profile: default
  version: v1.33.5
  controlPlane: {size: medium, replicas: 1}
  workers: [{name: general, size: big, replicas: 2}]
`

// edit replaces each old text with the new one that follows it.
func edit(manifests string, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(manifests)
}

func join(manifests ...string) string { return strings.Join(manifests, "\n---\n") }

var onShared = edit(cluster, "demo-net", "shared1", `host: ""`, "host: 127.250.0.1")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parseManifests(manifests string) (documents []*Document) {
	for text := range strings.SplitSeq(manifests, "\n---\n") {
		object := &unstructured.Unstructured{}
		if must(0, yaml.Unmarshal([]byte(text), object)); object.Object != nil {
			documents = append(documents, &Document{File: "demo.yaml", Object: object})
		}
	}
	return documents
}

// A fixture is a management cluster whose namespace team has keys to a simulator.
type fixture struct {
	t       *testing.T
	kube    client.Client
	control *simulator.Control
	// dryRun is the answer to each dry run: the fake client has no schemas and no admission.
	dryRun error
}

var user = simulator.Owner{Account: simulator.UserAccount}

func newFixture(t *testing.T) *fixture {
	sim := must(simulator.Start(simulator.Options{Settings: simulator.Generous}))
	t.Cleanup(func() { must(0, sim.Close()) })
	scheme := apis.NewScheme()
	mapper := meta.NewDefaultRESTMapper(scheme.PrioritizedVersionsAllGroups())
	for kind := range scheme.AllKnownTypes() {
		mapper.Add(kind, meta.RESTScopeNamespace)
		if kind.Kind == kindProfile.Kind || kind.Kind == configv1.ClusterProviderConfigKind || kind.Kind == "Namespace" {
			mapper.Add(kind, meta.RESTScopeRoot)
		}
	}
	keys := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "keys"},
		Data: map[string][]byte{
			"api-url": []byte(sim.URL()), "api-key": []byte(sim.User().APIKey), "secret-key": []byte(sim.User().SecretKey),
		},
	}
	f := &fixture{t: t, control: sim.Control()}
	f.showSharedAddresses(true)
	f.kube = fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(mapper).WithObjects(keys).
		WithInterceptorFuncs(interceptor.Funcs{Apply: f.apply}).Build()
	return f
}

func (f *fixture) showSharedAddresses(show bool) {
	must(0, f.control.UpdateSettings(f.t.Context(), simulator.Settings{ListSharedAddresses: &show}))
}

func (f *fixture) apply(_ context.Context, _ client.WithWatch, _ runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	if !slices.Contains((&client.ApplyOptions{}).ApplyOptions(opts).DryRun, metav1.DryRunAll) {
		f.t.Error("an object was applied, and not in a dry run")
	}
	return f.dryRun
}

func (f *fixture) store(manifests string) {
	for _, d := range parseManifests(manifests) {
		if !d.is(kindProfile) {
			d.Object.SetNamespace("team")
		}
		must(0, f.kube.Create(f.t.Context(), d.Object))
	}
}

// run also holds every check to its promise to change nothing.
func (f *fixture) run(manifests string) (Report, error) {
	f.t.Helper()
	pool := must(cloudstack.NewPool(cloudstack.Options{RateLimit: 1e6, ListInterval: 1}))
	defer pool.Close()
	report, err := Run(f.t.Context(), Options{Kube: f.kube, Pool: pool, Namespace: "team", Progress: f.t.Logf}, parseManifests(manifests))
	if changes := must(f.control.MutatingCalls(f.t.Context())); changes > 0 {
		f.t.Errorf("the check made %d changes in CloudStack", changes)
	}
	return report, err
}

// findings maps "severity object field reason" to some words of the message.
type findings = map[string]string

// findingsOf shortens each message to the words that are wanted of it, if it has them.
func findingsOf(r Report, want findings) findings {
	got := findings{}
	for severity, problems := range map[string][]Problem{"error": r.Problems, "warning": r.Warnings} {
		for _, p := range problems {
			got[strings.Join(strings.Fields(fmt.Sprintln(severity, p.Object, p.Field, p.Reason)), " ")] += p.Message
		}
	}
	for key, words := range want {
		if message, found := got[key]; found && strings.Contains(message, words) {
			got[key] = words
		}
	}
	return got
}
