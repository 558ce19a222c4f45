package fastpath

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"
)

// TestWhatIsBorrowedIsStillInCrossplanesSource fails when the pinned Crossplane moves on. Read what has changed, bring
// crossplane.go in line, run the end-to-end tests, and only then raise the tested release.
func TestWhatIsBorrowedIsStillInCrossplanesSource(t *testing.T) {
	// That module may need a newer Go than ours, so the go command is not asked about it.
	pins, err := os.ReadFile("../../../../cluster/tools/crossplane/go.mod")
	pin := regexp.MustCompile(`(github.com/crossplane/crossplane/v\d+) (v\S+)`).FindSubmatch(pins)
	if pin == nil {
		t.Fatalf("cannot find the pinned Crossplane: %v", err)
	}
	name := fmt.Sprintf("%s@%s", pin[1], pin[2])
	download := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", name)
	download.Dir = t.TempDir()
	// It names the archive even if it ends by refusing to build that with our Go.
	output, _ := download.Output()
	var module struct{ Zip, Version string }
	err = json.Unmarshal(output, &module)
	archive, unreadable := zip.OpenReader(module.Zip)
	if err := errors.Join(err, unreadable); err != nil {
		t.Fatalf("cannot find Crossplane's source: %v\n%s", err, output)
	}
	defer archive.Close()
	if !strings.HasPrefix(module.Version, "v"+TestedRelease+".") {
		t.Errorf("Crossplane %s is pinned, and the fast path admits only %s", module.Version, TestedRelease)
	}

	const composites, chart = "internal/controller/apiextensions/composite/", "cluster/charts/crossplane/templates/"
	for _, borrowed := range []struct{ what, file, pattern string }{
		{"the finalizer", composites + "reconciler.go", `finalizer += "` + finalizer + `"`},
		{"the status's manager", composites + "composition_functions.go", `FieldOwnerXR += "` + string(statusManager) + `"`},
		{"its use", composites + "composition_functions.go", `Status\(\)\.Patch\(.*client\.Apply.*FieldOwnerXR`},
		{"the children's manager", composites + "composition_functions.go", `FieldOwnerComposedPrefix += "` + childManagerPrefix + `"`},
		{"its hash", composites + "composition_functions.go", `sha256\.New\(\)\s.*GetName\(\) \+ .*GroupKind\(\)\.String\(\)\)\)`},
		{"its format", composites + "composition_functions.go", `"%s/%x", FieldOwnerComposedPrefix, h\.Sum`},
		{"references without a namespace", composites + "composition_functions.go", `if namespaced \{\s+ref\.Namespace = ""`},
		{"their order", composites + "composition_functions.go", `ri\.APIVersion\+ri\.Kind\+ri\.Name\+ri\.Namespace <`},
		{"a child's key", composites + "composition_render.go", `SetCompositionResourceName\(`},
		{"a child's label", composites + "composition_render.go", `xcrd\.LabelKeyNamePrefixForComposed`},
		{"the Deployment's name", chart + "_helpers.tpl", `define "` + deployment + `\.name".*\s.*\.Chart\.Name`},
		{"the release's label", chart + "_helpers.tpl", versionLabel + `: .*AppVersion`},
	} {
		source, err := fs.ReadFile(archive, path.Join(name, borrowed.file))
		if err != nil || !regexp.MustCompile(borrowed.pattern).Match(source) {
			t.Errorf("%s has changed: %s lacks %s (%v)", borrowed.what, borrowed.file, borrowed.pattern, err)
		}
	}
}
