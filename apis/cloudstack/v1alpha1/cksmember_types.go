package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CKSMemberParameters are the settings of a CKSMember.
// +kubebuilder:validation:XValidation:rule="has(self.controlPlane) == has(oldSelf.controlPlane) && (!has(self.controlPlane) || self.controlPlane == oldSelf.controlPlane)",message="controlPlane cannot be changed; replace the resource"
type CKSMemberParameters struct {
	CKSClusterLink     `json:",inline"`
	VirtualMachineLink `json:",inline"`

	// ControlPlane marks the VM as a control node.
	// +optional
	ControlPlane bool `json:"controlPlane,omitempty"`
}

// CKSMemberObservation is what CloudStack reports of a CKSMember.
type CKSMemberObservation struct {
	Observation `json:",inline"`
}

// CKSMemberSpec is the desired state of a CKSMember.
type CKSMemberSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider CKSMemberParameters `json:"forProvider"`
}

// CKSMemberStatus is the observed state of a CKSMember.
type CKSMemberStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider CKSMemberObservation `json:"atProvider,omitzero"`
}

// A CKSMember lists one VM as a node of a CKSCluster.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack}
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="CONTROL-PLANE",type="boolean",JSONPath=".spec.forProvider.controlPlane"
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type CKSMember struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec CKSMemberSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status CKSMemberStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *CKSMember) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// CKSMemberList is a list of CKSMember objects.
// +kubebuilder:object:root=true
type CKSMemberList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []CKSMember `json:"items"`
}
