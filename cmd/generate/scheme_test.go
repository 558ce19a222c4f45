package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"testing"
)

func TestKindsAreFoundByTheirMarkerAndConditionsByTheirStatus(t *testing.T) {
	parse := func(source string) *ast.File {
		return must(parser.ParseFile(token.NewFileSet(), "", "package v1\n"+source, parser.ParseComments))
	}
	kinds := parse(`
// +kubebuilder:object:root=true
type Plan struct{ Status PlanStatus }
type PlanStatus struct{ Phase string }

// +kubebuilder:object:root=true
type Claim struct {
	metav1.TypeMeta
	Status SharedStatus
}`)
	status := parse("type SharedStatus struct{ xpv2.ConditionedStatus }")
	want := apiPackage{Name: "v1", Kinds: []string{"Claim", "Plan"}, WithConditions: []string{"Claim"}}
	expect(t, "the package", want, readPackage([]*ast.File{kinds, status}))
}
