package gitops

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/argocd"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
)

// A fixture is an object of generation 2, and the health that it should have.
type fixture struct {
	Name       string   `json:"name"`
	Finalizers []string `json:"finalizers"`
	// Spec replaces the group's.
	Spec   any `json:"spec"`
	Status any `json:"status"`
	// Want is the health, and after a colon the start of its message.
	Want string `json:"want"`
}

// A group is the fixtures of one kind.
type group struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Spec       any       `json:"spec"`
	Fixtures   []fixture `json:"fixtures"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func findCheckout(t *testing.T) tools.Checkout {
	t.Helper()
	checkout, err := tools.Find()
	must(t, err)
	must(t, checkout.Require(argocd.Program))
	return checkout
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

// TestHealth puts each fixture to Argo CD's own evaluator.
func TestHealth(t *testing.T) {
	t.Parallel()
	checkout := findCheckout(t)
	var groups []group
	must(t, yaml.Unmarshal(read(t, "testdata/health.yaml"), &groups))
	for _, g := range groups {
		for _, f := range g.Fixtures {
			t.Run(g.Kind+" "+f.Name, func(t *testing.T) {
				t.Parallel()
				object, err := yaml.Marshal(map[string]any{
					"apiVersion": g.APIVersion, "kind": g.Kind, "metadata": map[string]any{"name": "example", "generation": 2, "finalizers": f.Finalizers},
					"spec": cmp.Or(f.Spec, g.Spec), "status": f.Status,
				})
				must(t, err)
				dir := t.TempDir()
				path := filepath.Join(dir, "object.yaml")
				must(t, os.WriteFile(path, object, 0o600))
				out, err := process.Run(t.Context(), process.Spec{
					Name: argocd.Program,
					Path: checkout.Program(argocd.Program),
					Args: []string{"admin", "settings", "resource-overrides", "health", path, "--argocd-cm-path", argocd.Settings(checkout)},
					Env:  []string{"HOME=" + dir, "KUBECONFIG=" + os.DevNull},
				})
				must(t, err)
				status, message, _ := strings.Cut(f.Want, ": ")
				if want := fmt.Sprintf("STATUS: %s\nMESSAGE: %s", status, message); !strings.HasPrefix(string(out), want) {
					t.Errorf("got\n%swant\n%s", out, want)
				}
			})
		}
	}
}
