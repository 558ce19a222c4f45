package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NetworkACLParameters are the settings of a NetworkACL.
// +kubebuilder:validation:XValidation:rule="has(self.vpcID) || has(self.vpcRef) || has(self.vpcSelector)",message="set vpcID, vpcRef or vpcSelector"
// +kubebuilder:validation:XValidation:rule="has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name)",message="name cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.useExisting) == has(oldSelf.useExisting) && (!has(self.useExisting) || self.useExisting == oldSelf.useExisting)",message="useExisting cannot be changed; replace the resource"
type NetworkACLParameters struct {
	VPCLink `json:",inline"`

	// Name is the list's name in CloudStack. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// UseExisting uses the VPC's list of this name if it has one. A list that this installation made
	// is then deleted by whichever user finds no tier attached to it, and left in place by the others.
	// +optional
	UseExisting bool `json:"useExisting,omitempty"`
}

// NetworkACLObservation is what CloudStack reports of a NetworkACL.
type NetworkACLObservation struct {
	Observation `json:",inline"`

	// Name is its name in CloudStack.
	// +optional
	Name string `json:"name,omitempty"`
}

// NetworkACLSpec is the desired state of a NetworkACL.
type NetworkACLSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider NetworkACLParameters `json:"forProvider"`
}

// NetworkACLStatus is the observed state of a NetworkACL.
type NetworkACLStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider NetworkACLObservation `json:"atProvider,omitzero"`
}

// A NetworkACL is a list of rules that the tiers of a VPC can use.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack},path=networkacls
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="NAME-IN-CLOUD",type="string",JSONPath=".status.atProvider.name"
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type NetworkACL struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec NetworkACLSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status NetworkACLStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *NetworkACL) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// NetworkACLList is a list of NetworkACL objects.
// +kubebuilder:object:root=true
type NetworkACLList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NetworkACL `json:"items"`
}
