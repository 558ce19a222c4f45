package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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

// GetCondition returns one condition.
func (c *KubernetesClusterClaim) GetCondition(t xpv2.ConditionType) xpv2.Condition {
	return c.Status.GetCondition(t)
}

// SetConditions adds or replaces conditions.
func (c *KubernetesClusterClaim) SetConditions(conditions ...xpv2.Condition) {
	c.Status.SetConditions(conditions...)
}

// KubernetesClusterClaimList is a list of KubernetesClusterClaim objects.
// +kubebuilder:object:root=true
type KubernetesClusterClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []KubernetesClusterClaim `json:"items"`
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

// GetCondition returns one condition.
func (c *XKubernetesCluster) GetCondition(t xpv2.ConditionType) xpv2.Condition {
	return c.Status.GetCondition(t)
}

// SetConditions adds or replaces conditions.
func (c *XKubernetesCluster) SetConditions(conditions ...xpv2.Condition) {
	c.Status.SetConditions(conditions...)
}

// XKubernetesClusterList is a list of XKubernetesCluster objects.
// +kubebuilder:object:root=true
type XKubernetesClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []XKubernetesCluster `json:"items"`
}
