package v1beta3

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TemplateMetadata is copied to each object that is made from a template.
type TemplateMetadata struct {
	// Labels are the object's labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations are the object's annotations.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// MachineTemplateResource describes the machines that a template makes.
type MachineTemplateResource struct {
	// Metadata is copied to each machine.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`

	// Spec is each machine's spec.
	Spec MachineSettings `json:"spec"`
}

// CloudStackMachineTemplateSpec is the desired state of a machine template.
type CloudStackMachineTemplateSpec struct {
	// Template describes the machines to make.
	Template MachineTemplateResource `json:"template"`
}

// CloudStackMachineTemplateStatus tells the cluster autoscaler what a machine would bring.
type CloudStackMachineTemplateStatus struct {
	xpv2.ConditionedStatus `json:",inline"`

	// Capacity is the CPU and memory of one machine, for scaling from zero.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// NodeInfo says which Pods such a machine could run.
	// +optional
	NodeInfo NodeInfo `json:"nodeInfo,omitzero"`
}

// NodeInfo has the values of a Node's labels kubernetes.io/arch and kubernetes.io/os.
type NodeInfo struct {
	// Architecture is that of the machine's template.
	// +optional
	// +kubebuilder:validation:Enum=amd64;arm64;s390x;ppc64le
	Architecture string `json:"architecture,omitempty"`

	// OperatingSystem is always linux.
	// +optional
	OperatingSystem string `json:"operatingSystem,omitempty"`
}

// A CloudStackMachineTemplate describes the machines of a control plane or MachineDeployment.
// To change them, make a template with a new name and point their owner at it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=cluster-api
// +kubebuilder:printcolumn:name="OFFERING",type="string",JSONPath=".spec.template.spec.offering.name"
// +kubebuilder:printcolumn:name="TEMPLATE",type="string",JSONPath=".spec.template.spec.template.name"
// +kubebuilder:printcolumn:name="CPU",type="string",JSONPath=".status.capacity.cpu"
// +kubebuilder:printcolumn:name="MEMORY",type="string",JSONPath=".status.capacity.memory"
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type CloudStackMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec CloudStackMachineTemplateSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status CloudStackMachineTemplateStatus `json:"status,omitzero"`
}

// ClusterTemplateResource describes the CloudStackClusters that a template makes.
type ClusterTemplateResource struct {
	// Metadata is copied to each CloudStackCluster.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`

	// Spec is each CloudStackCluster's spec.
	Spec ClusterSettings `json:"spec"`
}

// CloudStackClusterTemplateSpec is the desired state of a cluster template.
type CloudStackClusterTemplateSpec struct {
	// Template describes the CloudStackClusters to make.
	Template ClusterTemplateResource `json:"template"`
}

// A CloudStackClusterTemplate describes the infrastructure of a ClusterClass's clusters.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced,categories=cluster-api
type CloudStackClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec CloudStackClusterTemplateSpec `json:"spec"`
}
