package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func newCluster(name, zone string) *infrav1.CloudStackCluster {
	xr := &infrav1.CloudStackCluster{}
	must(0, yaml.Unmarshal(fmt.Appendf(nil, `
metadata: {namespace: team, name: %s}
spec:
  binding: {cluster: demo, endpoint: {port: 6443}}
  failureDomains: [{name: a, acsEndpoint: {name: keys}, zone: {name: %s, network: {name: net}}}]`, name, zone), xr))
	return xr
}

// newEngine fails the test if CloudStack is changed.
func newEngine(t *testing.T, stored ...client.Object) *Engine {
	sim := must(simulator.Start(simulator.Options{Settings: simulator.Generous}))
	pool := must(cloudstack.NewPool(cloudstack.Options{RateLimit: 1e6, ListInterval: 1}))
	t.Cleanup(func() {
		expect(t, "the changes in CloudStack", 0, must(sim.Control().MutatingCalls(context.Background())))
		pool.Close()
		must(0, sim.Close())
	})
	engine := New(fake.NewClientBuilder().WithScheme(apis.NewScheme()).WithObjects(stored...).Build(), pool)
	engine.Kube.Add(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "keys"}, Data: map[string][]byte{
		"api-url": []byte(sim.URL()), "api-key": []byte(sim.User().APIKey), "secret-key": []byte(sim.User().SecretKey),
	}})
	return engine
}

func TestANewClusterIsPreviewedToItsEnd(t *testing.T) {
	xr := newCluster("demo", "zone1")
	outcome := newEngine(t).Cluster(t.Context(), xr)
	var lines []string
	for _, f := range outcome.Findings {
		lines = append(lines, fmt.Sprint(f.Action(), " ", f.Kind(), " ", f.Summary(), " ", f.Problems))
	}
	for _, want := range []string{
		"create Network net (Isolated) []", "create PublicIP a free address []", "create LoadBalancerRule port 6443 to 6443 []",
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("%q is not among %q", want, lines)
		}
	}
	if all := strings.Join(lines, "\n"); strings.Contains(all, someRange) || strings.Contains(all, someAddress) {
		t.Errorf("a made-up address is shown in\n%s", all)
	}
	expect(t, "the refusal", nil, outcome.Refusal)
	expect(t, "the placements", 1, len(xr.Status.Placements))
}

func TestAChildsProblemIsNoRefusal(t *testing.T) {
	outcome := newEngine(t).Cluster(t.Context(), newCluster("demo", "nowhere"))
	if len(outcome.Findings) != 1 || !strings.Contains(fmt.Sprint(outcome.Findings[0].Problems), "nowhere") {
		t.Errorf("got %+v, want the network with its unknown zone", outcome.Findings)
	}
	expect(t, "the refusal", nil, outcome.Refusal)
}

func TestTheOverlayAddsAndHidesAndWritesNothing(t *testing.T) {
	kube := newEngine(t, newCluster("stored", "zone1"), newCluster("hidden", "zone1")).Kube
	kube.Add(newCluster("added", "zone1"))
	kube.Hidden = client.ObjectKey{Namespace: "team", Name: "hidden"}
	must(0, kube.Create(t.Context(), newCluster("created", "zone1")))
	list := &infrav1.CloudStackClusterList{}
	must(0, kube.List(t.Context(), list))
	var names []string
	for _, xr := range list.Items {
		names = append(names, xr.Name)
	}
	expect(t, "the clusters", []string{"stored", "added"}, names)
}
