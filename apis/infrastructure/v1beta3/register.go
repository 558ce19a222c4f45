// Package v1beta3 holds the kinds that Cluster API references. They have the group, names and
// spec of Cluster API Provider CloudStack (CAPC), so that its manifests apply unchanged.
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
// +versionName=v1beta3
package v1beta3

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion is the API group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta3"}

// The names of these kinds.
const (
	ClusterKind         = "CloudStackCluster"
	ClusterTemplateKind = "CloudStackClusterTemplate"
	MachineKind         = "CloudStackMachine"
	MachineTemplateKind = "CloudStackMachineTemplate"
)
