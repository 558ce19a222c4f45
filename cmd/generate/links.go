package main

import "path/filepath"

// link describes the three fields by which one managed kind names another.
type link struct {
	// Name begins the Go names, and JSON those in a manifest.
	Name, JSON string
	// Kind is what a reference leads to, and Noun what CloudStack calls that.
	Kind, Noun string
	// Required refuses an empty link. Mutable lets a link be changed.
	Required, Mutable bool
}

// linkTypes writes the types that a kind's Parameters embed.
func linkTypes() {
	writeGo(filepath.Join(managedDir, "zz_generated.links.go"), linkTemplate, []link{
		{Name: "Network", JSON: "network", Kind: "Network", Noun: "a network"},
		{Name: "VPC", JSON: "vpc", Kind: "VPC", Noun: "a VPC"},
		{Name: "ACL", JSON: "acl", Kind: "NetworkACL", Noun: "an ACL list", Mutable: true},
		{Name: "PublicIP", JSON: "publicIP", Kind: "PublicIP", Noun: "a public IP address", Required: true},
		{Name: "LoadBalancerRule", JSON: "loadBalancerRule", Kind: "LoadBalancerRule", Noun: "a load balancer rule", Required: true},
		{Name: "VirtualMachine", JSON: "virtualMachine", Kind: "VirtualMachine", Noun: "a VM", Required: true},
		{Name: "CKSCluster", JSON: "cksCluster", Kind: "CKSCluster", Noun: "a CKS cluster", Required: true},
	})
}

var linkTemplate = goTemplate(`package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// Links use local references, so none can reach into another namespace. An ID
// that a reference filled in may change: a parent that was lost and made again
// has a new one.
{{range .}}
{{- $id := print .JSON "ID"}}{{$ref := print .JSON "Ref"}}{{$selector := print .JSON "Selector"}}
// {{.Name}}Link names {{.Noun}} by ID, reference or selector.
{{- if .Required}}
// +kubebuilder:validation:XValidation:rule="has(self.{{$id}}) || has(self.{{$ref}}) || has(self.{{$selector}})",message="set {{$id}}, {{$ref}} or {{$selector}}"
{{- end}}
{{- if not .Mutable}}
// +kubebuilder:validation:XValidation:rule="has(oldSelf.{{$ref}}) ? (has(self.{{$ref}}) && self.{{$ref}}.name == oldSelf.{{$ref}}.name) : (!has(oldSelf.{{$id}}) || (has(self.{{$id}}) && self.{{$id}} == oldSelf.{{$id}}))",message="{{$id}} and {{$ref}} cannot be changed; replace the resource"
{{- end}}
type {{.Name}}Link struct {
	// {{.Name}}ID is the CloudStack ID of {{.Noun}}.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	{{.Name}}ID string {{json (print $id ",omitempty")}}

	// {{.Name}}Ref names a {{.Kind}} in this namespace, which fills in {{$id}}.
	// +optional
	{{.Name}}Ref *xpv2.Reference {{json (print $ref ",omitempty")}}

	// {{.Name}}Selector picks a {{.Kind}} in this namespace, which fills in {{$ref}}.
	// +optional
	{{.Name}}Selector *xpv2.Selector {{json (print $selector ",omitempty")}}
}
{{end}}`)
