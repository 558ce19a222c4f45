package main

import (
	"go/parser"
	"go/token"
	"testing"
)

func TestAManagedKindIsReadFromItsParameters(t *testing.T) {
	const source = `package v1alpha1

// DiskParameters are the settings of a Disk.
//
// A Disk keeps
// data.
// +kubebuilder:printcolumn:name="SIZE"
// +kubebuilder:validation:XValidation:rule="true"
type DiskParameters struct{}
`
	read := func(source string) managedKind {
		return readManagedKind(must(parser.ParseFile(token.NewFileSet(), "", source, parser.ParseComments)))
	}
	want := managedKind{
		Name: "Disk", Description: []string{"A Disk keeps", "data."}, Columns: []string{`+kubebuilder:printcolumn:name="SIZE"`},
	}
	expect(t, "the kind", want, read(source))
	want.OwnStatus = true
	expect(t, "the kind with a status of its own", want, read(source+"type DiskStatus struct{}"))
}
