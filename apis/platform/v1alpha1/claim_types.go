package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A KubernetesClusterClaim asks for a KubernetesCluster of the same name, namespace and spec. When
// deleted, it stays until the cluster's last VM is gone.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,shortName=kcc
type KubernetesClusterClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec KubernetesClusterSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status KubernetesClusterStatus `json:"status,omitzero"`
}

// ClaimReference names a claim.
type ClaimReference struct {
	// Namespace is the claim's namespace.
	Namespace string `json:"namespace"`

	// Name is the claim's name.
	Name string `json:"name"`
}

// XKubernetesClusterSpec is a claim's spec, as Crossplane passes it on.
type XKubernetesClusterSpec struct {
	KubernetesClusterSpec `json:",inline"`

	// ClaimRef is written by Crossplane.
	// +optional
	ClaimRef *ClaimReference `json:"claimRef,omitempty"`
}

// An XKubernetesCluster is the cluster-scoped composite that Crossplane needs behind a claim. Nobody
// writes one by hand.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
type XKubernetesCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec XKubernetesClusterSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status KubernetesClusterStatus `json:"status,omitzero"`
}
