package xpkg

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// operatorsOwn matches the prerequisites that hold an operator's flags, or name Crossplane's namespace.
var operatorsOwn = regexp.MustCompile(`(?m)^kind: (DeploymentRuntimeConfig|ImageConfig|ClusterRoleBinding)$`)

// Prerequisites returns, as one manifest, all that must be applied before the
// packages are installed.
func (r Release) Prerequisites(checkout string) ([]byte, error) {
	return r.prerequisites(checkout, func([]byte) bool { return true })
}

func (r Release) prerequisites(checkout string, include func(document []byte) bool) ([]byte, error) {
	dir := filepath.Join(checkout, "cluster", "prerequisites")
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot list the prerequisites: %w", err)
	}
	var all bytes.Buffer
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".yaml" {
			continue
		}
		manifest, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, fmt.Errorf("cannot read a prerequisite: %w", err)
		}
		for document := range bytes.SplitSeq(bytes.TrimPrefix(manifest, []byte("---\n")), []byte("\n---\n")) {
			if include(document) {
				fmt.Fprintf(&all, "---\n%s\n", bytes.TrimSpace(document))
			}
		}
	}
	return r.Rewrite(all.Bytes()), nil
}

// Install returns the manifest that `crossplane xpkg install configuration`
// stands for.
func (r Release) Install() []byte {
	return append([]byte("# Apply prerequisites.yaml first. Crossplane then adds the provider and the function.\n"),
		r.Object(Configuration)...)
}

// Upgrade returns the one manifest that moves an installation to this release. It names all three
// packages, because Crossplane does not upgrade dependencies.
func (r Release) Upgrade(checkout string) ([]byte, error) {
	manifest, err := r.prerequisites(checkout, func(document []byte) bool { return !operatorsOwn.Match(document) })
	for _, p := range []Package{Provider, Function, Configuration} {
		manifest = fmt.Appendf(manifest, "---\n%s", r.Object(p))
	}
	return manifest, err
}

// Object returns the manifest of the object that installs a package.
func (r Release) Object(p Package) []byte {
	return fmt.Appendf(nil, `apiVersion: pkg.crossplane.io/v1
kind: %s
metadata:
  name: %s
spec:
  package: %s
`, p.Kind, r.ObjectName(p), r.Reference(p))
}
