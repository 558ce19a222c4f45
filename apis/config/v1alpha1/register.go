// Package v1alpha1 holds the provider configs, which say whose CloudStack keys a managed
// resource uses, and the deletions that go on with such keys after their managed resources have gone.
// +kubebuilder:object:generate=true
// +groupName=cloudstack.m.crossplane.io
// +versionName=v1alpha1
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion is the API group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "cloudstack.m.crossplane.io", Version: "v1alpha1"}

// The names of these kinds.
const (
	ProviderConfigKind        = "ProviderConfig"
	ClusterProviderConfigKind = "ClusterProviderConfig"
)
