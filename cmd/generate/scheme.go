package main

import (
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// apiPackage is what the generator has to know of an API package's kinds.
type apiPackage struct {
	Name string
	// Kinds are the types with controller-gen's root marker, and WithConditions those whose Status embeds a ConditionedStatus.
	Kinds, WithConditions []string
}

// schemes writes what is the same for every kind: its list, its place in AddToScheme, and the accessors of its conditions.
func schemes() {
	for _, dir := range []string{managedDir, "apis/config/v1alpha1", "apis/infrastructure/v1beta3", "apis/platform/v1alpha1"} {
		files := parseGo(filepath.Join(dir, "*.go"))
		target := filepath.Join(dir, "zz_generated.scheme.go")
		delete(files, target) // Its lists have the root marker too.
		writeGo(target, schemeTemplate, readPackage(slices.Collect(maps.Values(files))))
	}
}

func readPackage(files []*ast.File) apiPackage {
	p := apiPackage{Name: files[0].Name.Name}
	specs := typeDeclarations(files...)
	hasConditions := func(field string) bool { return slices.Contains(fieldTypes(specs[field]), "xpv2.ConditionedStatus") }
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		if strings.Contains(specs[name].Doc.Text(), "+kubebuilder:object:root=true") {
			p.Kinds = append(p.Kinds, name)
			if slices.ContainsFunc(fieldTypes(specs[name]), hasConditions) {
				p.WithConditions = append(p.WithConditions, name)
			}
		}
	}
	return p
}

// fieldTypes spells the types of a struct's fields. The spec is nil for a type of another package.
func fieldTypes(spec *ast.TypeSpec) (names []string) {
	if spec == nil {
		return nil
	}
	for _, field := range spec.Type.(*ast.StructType).Fields.List {
		names = append(names, types.ExprString(field.Type))
	}
	return names
}

var schemeTemplate = goTemplate(`package {{.Name}}

import (
	{{- if .WithConditions}}
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	{{- end}}
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	{{- range .Kinds}}
	s.AddKnownTypes(GroupVersion, &{{.}}{}, &{{.}}List{})
	{{- end}}
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
{{range .Kinds}}
// {{.}}List is a list of {{.}} objects.
// +kubebuilder:object:root=true
type {{.}}List struct {
	metav1.TypeMeta {{json ",inline"}}
	metav1.ListMeta {{json "metadata,omitempty"}}

	Items []{{.}} {{json "items"}}
}
{{end}}
{{- range .WithConditions}}
// GetCondition returns one condition.
func (o *{{.}}) GetCondition(t xpv2.ConditionType) xpv2.Condition { return o.Status.GetCondition(t) }

// SetConditions adds or replaces conditions.
func (o *{{.}}) SetConditions(conditions ...xpv2.Condition) { o.Status.SetConditions(conditions...) }
{{end}}`)
