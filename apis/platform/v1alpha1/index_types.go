package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ResourceReference names an object in the same namespace, as a composite names its children.
type ResourceReference struct {
	// APIVersion is the object's API group and version.
	// +kubebuilder:validation:MaxLength=253
	APIVersion string `json:"apiVersion"`

	// Kind is the object's kind.
	// +kubebuilder:validation:MaxLength=253
	Kind string `json:"kind"`

	// Name is the object's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// MachineIndexSpec lists a cluster's machines.
type MachineIndexSpec struct {
	// ResourceRefs are the cluster's CloudStackMachines. The provider keeps the list.
	// +optional
	// +kubebuilder:validation:MaxItems=20000
	ResourceRefs []ResourceReference `json:"resourceRefs,omitempty"`
}

// A MachineIndex leads `crossplane resource trace` from a KubernetesCluster to its machines, which
// Cluster API makes and no composite lists. It has the name of its cluster, and controls nothing.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced,path=machineindexes
type MachineIndex struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec lists the machines.
	// +optional
	Spec MachineIndexSpec `json:"spec,omitzero"`
}
