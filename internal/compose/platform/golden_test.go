package platform_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

var update = flag.Bool("update", false, "rewrite the golden files; a changed key or name replaces running machines")

// golden is a settled cluster, its profile, and its children with their status.
type golden[T any] struct {
	Profile   *platformv1.CloudProfile      `json:"profile"`
	Composite *platformv1.KubernetesCluster `json:"composite"`
	Children  map[string]T                  `json:"children"`
}

var scenarios = map[string]func(*world) *world{
	"nat": func(w *world) *world {
		w.spec.API.AllowedCIDRs = []infrav1.CIDR{"198.51.100.0/24"}
		return w
	},
	"virtual-ip": (*world).acrossZones,
}

func TestSettledRendering(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			w := scenario(newWorld(t)).ready()
			// The provider writes these, and TestRequestsAreAStoredFormat has them.
			for i := range w.xr.Status.AddOns {
				w.xr.Status.AddOns[i].Request = ""
			}
			path := filepath.Join("testdata", name+".yaml")
			got := golden[compose.Object]{w.Profile, w.xr, w.observed}
			// The YAML library has no stable order for keys with hex digits, so values are compared.
			var stored any
			document, _ := os.ReadFile(path)
			check(yaml.Unmarshal(document, &stored))
			if *update && !reflect.DeepEqual(stored, convert[any](got)) {
				check(os.WriteFile(path, must(yaml.Marshal(got)), 0o644))
				return
			}
			equal(t, path, stored, convert[any](got))
		})
	}
}

// A new release renders every running cluster again at once. This reads nothing but the files, so
// a copy of one from an earlier release is checked too.
func TestStoredRenderingKeepsItsMachines(t *testing.T) {
	paths := must(filepath.Glob("testdata/*.yaml"))
	if len(paths) < len(scenarios) {
		t.Fatalf("found %d golden files for %d scenarios", len(paths), len(scenarios))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			w := restore(t, path)
			// TestAReleasedClusterIsTakenOver says when its ClusterResourceSet goes.
			children := func() []string {
				return slices.DeleteFunc(w.keys(""), func(key string) bool { return key == resourceSetKey })
			}
			keys, machines, changed := children(), w.machines(), w.xr.Status.ProfileChanged
			w.ready(func() {
				equal(t, "Ready, and whether a new revision is offered", []bool{true, w.xr.Status.ProfileChanged}, []bool{w.result.Ready, changed})
				equal(t, "the children", keys, children())
			})
			equal(t, "the machines", machines, w.machines())
			equal(t, "the protection", true, w.infrastructure().Spec.DeletionProtection)
		})
	}
}

// restore returns the world of a golden file.
func restore(t *testing.T, path string) *world {
	var stored golden[json.RawMessage]
	check(yaml.Unmarshal(must(os.ReadFile(path)), &stored))
	w := &world{t: t, xr: stored.Composite, observed: compose.Children{}, capi: clusterAPI{}}
	w.Profile, w.spec, w.offer = stored.Profile, &w.xr.Spec, &stored.Profile.Spec
	scheme := apis.NewScheme()
	for key, child := range stored.Children {
		kind := convert[metav1.TypeMeta](child)
		w.observed[key] = must(scheme.New(kind.GroupVersionKind())).(compose.Object)
		check(json.Unmarshal(child, w.observed[key]))
		if wish, replicas, ok := wishOf(w.observed[key]); ok {
			for range replicas {
				w.capi[key] = append(w.capi[key], machine{wish, true})
			}
		}
	}
	w.xr.SetConditions(serving)
	return w
}

// released returns a cluster that v0.1.0 made.
func released(t *testing.T) *world { return restore(t, "testdata/v0.1.0-virtual-ip.yaml") }

func TestDeterminism(t *testing.T) {
	history := func() (results []any) {
		w := newWorld(t).acrossZones()
		w.spec.Workers[0].Labels = map[string]platformv1.LabelValue{"a": "1", "b": "2", "c": "3", "d": "4"}
		record := func() { results = append(results, string(must(json.Marshal(w.result)))) }
		w.spec.ControlPlane.Replicas = 1
		w.ready(record)
		w.spec.Version, w.spec.Workers = newer, w.spec.Workers[:1]
		w.ready(record)
		return results
	}
	first := history()
	for range 3 {
		equal(t, "results", first, history())
	}
}
