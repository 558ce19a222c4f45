package compose_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

var update = flag.Bool("update", false, "rewrite the golden files; a changed key or name replaces running resources")

// golden is a settled composite and its children, each with its status.
type golden[T any] struct {
	Composite T            `json:"composite"`
	Children  map[string]T `json:"children"`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSettledRendering(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, scenario()).settle()
			w.wantCondition(infrav1.ReasonReady, "")
			equal(t, "ready", true, w.result.Ready)

			path := filepath.Join("testdata", name+".yaml")
			got := must(yaml.Marshal(golden[compose.Object]{Composite: w.xr, Children: w.observed}))
			// The YAML library has no stable order for keys with hex digits, so values are compared.
			values := func(document []byte) (values any) {
				if err := yaml.Unmarshal(document, &values); err != nil {
					t.Fatal(err)
				}
				return values
			}
			stored, _ := os.ReadFile(path)
			if *update && !reflect.DeepEqual(values(stored), values(got)) {
				if err := os.WriteFile(path, got, 0o644); err != nil {
					t.Fatal(err)
				}
				return
			}
			equal(t, path, values(stored), values(got))
		})
	}
}

// An upgrade renders every running cluster again at once. This reads nothing but the files, so
// a copy of one from an earlier release is checked too.
func TestStoredRenderingIsLeftAlone(t *testing.T) {
	paths := must(filepath.Glob("testdata/*.yaml"))
	if len(paths) < len(scenarios) {
		t.Fatalf("found %d golden files for %d scenarios", len(paths), len(scenarios))
	}
	scheme := apis.NewScheme()
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			read := func(data []byte, into any) {
				if err := yaml.Unmarshal(data, into); err != nil {
					t.Fatal(err)
				}
			}
			decode := func(data []byte) compose.Object {
				var kind metav1.TypeMeta
				read(data, &kind)
				object := must(scheme.New(kind.GroupVersionKind())).(compose.Object)
				read(data, object)
				return object
			}
			var stored golden[json.RawMessage]
			read(must(os.ReadFile(path)), &stored)
			xr, observed := decode(stored.Composite), compose.Children{}
			for key, child := range stored.Children {
				observed[key] = decode(child)
			}

			result := render(xr, observed)
			equal(t, "retired", nil, result.Retired)
			equal(t, "children", withoutStatus(observed), withoutStatus(result.Children))
			equal(t, "status", statusOf(xr).Interface(), result.Status)
		})
	}
}
