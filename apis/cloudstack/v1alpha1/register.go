// Package v1alpha1 holds the managed resources of Apache CloudStack.
//
// A kind's file declares its Parameters and its Observation, and its Status if that has more than atProvider. The comment
// of the Parameters also gives the kind's description and columns. cmd/generate writes the other types from those,
// and the links between kinds from its own table.
// +kubebuilder:object:generate=true
// +groupName=cloudstack.m.crossplane.io
// +versionName=v1alpha1
package v1alpha1

import (
	"reflect"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "cloudstack.m.crossplane.io", Version: "v1alpha1"}

// Managed is any managed resource of this package.
// +kubebuilder:object:generate=false
type Managed interface {
	resource.ModernManaged

	// Observed returns the facts that every managed kind reports.
	Observed() *Observation
}

// Kind describes one managed kind.
// +kubebuilder:object:generate=false
type Kind struct {
	// Name is the kind's name in the API.
	Name string
	// New returns an empty object.
	New func() Managed
	// NewList returns an empty list.
	NewList func() resource.ManagedList
}

// kindOf asserts its interfaces at run time, because the generator of the methods that satisfy
// them has to compile this package first.
func kindOf[Object, List any]() Kind {
	return Kind{
		Name:    reflect.TypeFor[Object]().Name(),
		New:     func() Managed { return any(new(Object)).(Managed) },
		NewList: func() resource.ManagedList { return any(new(List)).(resource.ManagedList) },
	}
}
