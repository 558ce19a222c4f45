package v1alpha1

// VPCParameters are the settings of a VPC.
//
// A VPC is a private address space whose tiers share one router.
// +kubebuilder:printcolumn:name="CIDR",type="string",JSONPath=".status.atProvider.cidr"
// +kubebuilder:printcolumn:name="STATE",type="string",JSONPath=".status.atProvider.state"
// +kubebuilder:validation:XValidation:rule="!has(self.existingID) || (has(self.useExisting) && self.useExisting)",message="existingID needs useExisting: true"
// +kubebuilder:validation:XValidation:rule="!(has(self.useExisting) && self.useExisting) || (has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name))",message="name cannot be changed with useExisting; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.zone) == has(oldSelf.zone) && (!has(self.zone) || self.zone == oldSelf.zone)",message="zone cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.offering) == has(oldSelf.offering) && (!has(self.offering) || self.offering == oldSelf.offering)",message="offering cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.cidr) == has(oldSelf.cidr) && (!has(self.cidr) || self.cidr == oldSelf.cidr)",message="cidr cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.useExisting) == has(oldSelf.useExisting) && (!has(self.useExisting) || self.useExisting == oldSelf.useExisting)",message="useExisting cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.existingID) == has(oldSelf.existingID) && (!has(self.existingID) || self.existingID == oldSelf.existingID)",message="existingID cannot be changed; replace the resource"
type VPCParameters struct {
	// Name is the VPC's name in CloudStack. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// Zone is the zone that holds it.
	Zone Lookup `json:"zone"`

	// UseExisting uses a VPC of this name if the zone has one; failing an exact match, letter
	// case is ignored. One that this installation did not make is borrowed: never changed or
	// deleted. One that it made is shared, and deleted with its last user. If there is none,
	// it is created with the name in lower case.
	// +optional
	UseExisting bool `json:"useExisting,omitempty"`

	// ExistingID is the ID of a VPC to use where useExisting finds none by name. When it is
	// set, none is created.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ExistingID string `json:"existingID,omitempty"`

	// CIDR is the range that holds its tiers. Creating a VPC with NAT needs it. Only root
	// admins may give one for a routed VPC.
	// +optional
	// +kubebuilder:validation:Format=cidr
	// +kubebuilder:validation:MaxLength=43
	CIDR string `json:"cidr,omitempty"`

	// CIDRSize is the prefix length of a routed VPC without a cidr, whose range CloudStack picks.
	// It defaults to 23, and counts only when the VPC is created.
	// +optional
	// +kubebuilder:validation:Minimum=8
	// +kubebuilder:validation:Maximum=30
	CIDRSize int32 `json:"cidrSize,omitempty"`

	// Offering is the VPC offering. It defaults to "Default VPC offering".
	// +optional
	Offering *Lookup `json:"offering,omitempty"`
}

// VPCObservation is what CloudStack reports of a VPC.
type VPCObservation struct {
	Observation `json:",inline"`

	// Name is its name in CloudStack.
	// +optional
	Name string `json:"name,omitempty"`

	// ZoneID is the ID of its zone. It is reported before creation too.
	// +optional
	ZoneID string `json:"zoneID,omitempty"`

	// CIDR is the range that holds its tiers.
	// +optional
	CIDR string `json:"cidr,omitempty"`

	// Routed is true for a VPC without NAT. Before creation it is what the offering will give.
	// +optional
	Routed bool `json:"routed,omitempty"`
}
