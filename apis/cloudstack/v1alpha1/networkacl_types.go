package v1alpha1

// NetworkACLParameters are the settings of a NetworkACL.
//
// A NetworkACL is a list of rules that the tiers of a VPC can use.
// +kubebuilder:printcolumn:name="NAME-IN-CLOUD",type="string",JSONPath=".status.atProvider.name"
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
