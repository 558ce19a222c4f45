package orphans

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func markerOf(namespace, kind, name string) marker.Marker {
	return marker.For("default", namespace, kind, name)
}

func newKube(objects ...client.Object) client.WithWatch {
	return fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(objects...).Build()
}

var keys = types.NamespacedName{Namespace: "team", Name: "keys"}

func configOf(name, secret string) *configv1.ProviderConfig {
	return &configv1.ProviderConfig{
		ObjectMeta: named("team", name), Spec: configv1.ProviderConfigSpec{SecretRef: configv1.SecretReference{Name: secret}},
	}
}

// A fixture is a management cluster with the namespaces team and other, and a Secret with keys to a simulator.
type fixture struct {
	Options
	ctx     context.Context
	sim     *simulator.Server
	control *simulator.Control
	cloud   *cloudstack.Client
	// changes counts those that the test itself has made in CloudStack.
	changes int
}

func newFixture(t *testing.T, objects ...client.Object) *fixture {
	sim := must(simulator.Start(simulator.Options{Settings: simulator.Generous}))
	pool := must(cloudstack.NewPool(cloudstack.Options{RateLimit: 1e6, ListInterval: 1}))
	t.Cleanup(func() { pool.Close(); must(0, sim.Close()) })
	secret := &corev1.Secret{
		ObjectMeta: named(keys.Namespace, keys.Name),
		Data: map[string][]byte{
			"api-url": []byte(sim.URL()), "api-key": []byte(sim.User().APIKey), "secret-key": []byte(sim.User().SecretKey),
		},
	}
	kube := newKube(append(objects, secret, &corev1.Namespace{ObjectMeta: named("", "team")}, &corev1.Namespace{
		ObjectMeta: named("", "other"),
	})...)
	f := &fixture{Options: Options{Kube: kube, Pool: pool, Progress: t.Logf}, ctx: t.Context(), sim: sim, control: sim.Control()}
	f.enter("")
	return f
}

// enter has later resources made in a project, or with "" in the account.
func (f *fixture) enter(project string) {
	user := f.sim.User()
	f.cloud = must(f.Pool.Client(cloudstack.Credentials{
		URL: f.sim.URL(), APIKey: user.APIKey, SecretKey: user.SecretKey,
	}, cloudstack.Scope{Project: project}))
}

// done waits for a change to succeed, and returns the ID of its resource.
func (f *fixture) done(started cloudstack.Started, err error) string {
	f.changes++
	if must(0, err); started.JobID != "" {
		must(0, wait.PollUntilContextTimeout(f.ctx, time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			job := must(f.cloud.Job(ctx, started.JobID))
			return job.State != cloudstack.JobPending, job.Err
		}))
	}
	return started.ID
}

func (f *fixture) zone() string {
	return must(f.cloud.LookupZone(f.ctx, cloudstack.Ref{Name: "zone1"})).ID
}

func (f *fixture) network(name, description string, tags ...string) string {
	offering := must(f.cloud.LookupNetworkOffering(f.ctx, f.zone(), cloudstack.Ref{
		Name: "DefaultIsolatedNetworkOfferingWithSourceNatService",
	}))
	id := f.done(f.cloud.CreateNetwork(f.ctx, cloudstack.NetworkSpec{
		Name: name, DisplayText: description, ZoneID: f.zone(), OfferingID: offering.ID,
	}))
	f.tag(cloudstack.ResourceNetwork, id, tags...)
	return id
}

func (f *fixture) tag(resource cloudstack.ResourceType, id string, tags ...string) {
	for _, key := range tags {
		f.done(f.cloud.CreateTags(f.ctx, resource, id, map[string]string{key: marker.TagValue}))
	}
}

func (f *fixture) vm(network string, details map[string]string) string {
	return f.done(f.cloud.DeployVM(f.ctx, cloudstack.VMSpec{
		Name: "vm", ZoneID: f.zone(), Networks: []cloudstack.VMNetwork{{NetworkID: network}}, Details: details,
		TemplateID:        must(f.cloud.LookupTemplate(f.ctx, f.zone(), cloudstack.Ref{Name: "kube"})).ID,
		ServiceOfferingID: must(f.cloud.LookupServiceOffering(f.ctx, f.zone(), cloudstack.Ref{Name: "small"})).ID,
	}))
}

func (f *fixture) create(o client.Object) { must(0, f.Kube.Create(f.ctx, o)) }
