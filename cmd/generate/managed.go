package main

import (
	"fmt"
	"go/ast"
	"path/filepath"
	"slices"
	"strings"
)

const managedDir = "apis/cloudstack/v1alpha1"

// managedKind is what the API package says of one kind, in the comment of its Parameters type.
type managedKind struct {
	Name string
	// Description is the comment's second paragraph, and Columns are its printcolumn markers.
	Description, Columns []string
	// OwnStatus is true if the package declares the Status type itself, to have more than atProvider.
	OwnStatus bool
}

// managedTypes writes the types that are the same for every managed kind. Each kind declares its Parameters and its Observation.
func managedTypes() {
	var kinds []managedKind
	for path, file := range parseGo(filepath.Join(managedDir, "*_types.go")) {
		kind := readManagedKind(file)
		if len(kind.Description) == 0 {
			check(fmt.Errorf("%s needs a Parameters type whose comment describes the kind in its second paragraph", path))
		}
		kinds = append(kinds, kind)
	}
	slices.SortFunc(kinds, func(a, b managedKind) int { return strings.Compare(a.Name, b.Name) })
	writeGo(filepath.Join(managedDir, "zz_generated.kinds.go"), managedTemplate, kinds)
}

func readManagedKind(file *ast.File) (kind managedKind) {
	specs := typeDeclarations(file)
	var rest string
	for name, spec := range specs {
		if prefix, ok := strings.CutSuffix(name, "Parameters"); ok {
			kind.Name = prefix
			_, rest, _ = strings.Cut(spec.Doc.Text(), "\n\n")
		}
	}
	_, kind.OwnStatus = specs[kind.Name+"Status"]
	for line := range strings.Lines(rest) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "+kubebuilder:printcolumn:"):
			kind.Columns = append(kind.Columns, line)
		case !strings.HasPrefix(line, "+"):
			kind.Description = append(kind.Description, line)
		}
	}
	return kind
}

var managedTemplate = goTemplate(`package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kinds returns every managed kind.
func Kinds() []Kind {
	return []Kind{
	{{- range .}}
		kindOf[{{.Name}}, {{.Name}}List](),
	{{- end}}
	}
}
{{range .}}
// {{.Name}}Spec is the desired state.
type {{.Name}}Spec struct {
	xpv2.ManagedResourceSpec {{json ",inline"}}

	// ForProvider holds the settings that go to CloudStack.
	ForProvider {{.Name}}Parameters {{json "forProvider"}}
}
{{if not .OwnStatus}}
// {{.Name}}Status is the observed state.
type {{.Name}}Status struct {
	xpv2.ManagedResourceStatus {{json ",inline"}}

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider {{.Name}}Observation {{json "atProvider,omitzero"}}
}
{{end}}
{{- range .Description}}
// {{.}}
{{- end}}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack},path={{lower .Name}}s
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
{{- range .Columns}}
// {{.}}
{{- end}}
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type {{.Name}} struct {
	metav1.TypeMeta   {{json ",inline"}}
	metav1.ObjectMeta {{json "metadata,omitempty"}}

	// Spec is the desired state.
	Spec {{.Name}}Spec {{json "spec"}}

	// Status is the observed state.
	// +optional
	Status {{.Name}}Status {{json "status,omitzero"}}
}

// Observed returns the facts that every managed kind reports.
func (mg *{{.Name}}) Observed() *Observation { return &mg.Status.AtProvider.Observation }
{{end}}`)
