package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// PublicIPParameters are the settings of a PublicIP.
//
// A PublicIP is a public address, associated with a network or a VPC.
// +kubebuilder:printcolumn:name="ADDRESS",type="string",JSONPath=".status.atProvider.address"
// +kubebuilder:printcolumn:name="SOURCE-NAT",type="boolean",JSONPath=".status.atProvider.sourceNAT"
// +kubebuilder:validation:XValidation:rule="!((has(self.networkID) || has(self.networkRef) || has(self.networkSelector)) && (has(self.vpcID) || has(self.vpcRef) || has(self.vpcSelector)))",message="name a network or a VPC, not both"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.address) || (has(self.address) && self.address == oldSelf.address)",message="address cannot be changed once set; replace the resource"
type PublicIPParameters struct {
	// Acquiring an address needs a network or a VPC. One that is only observed needs neither.
	NetworkLink `json:",inline"`
	VPCLink     `json:",inline"`

	// Address is the address to acquire; by default, a free one, from the account's dedicated range
	// if it has one. If the network or VPC already has it, it is used as it is.
	// +optional
	// +kubebuilder:validation:Format=ipv4
	// +kubebuilder:validation:MaxLength=15
	Address string `json:"address,omitempty"`

	// Beside is a free address that is meant for something else. Without address, the nearest other one is acquired.
	// +optional
	// +kubebuilder:validation:Format=ipv4
	// +kubebuilder:validation:MaxLength=15
	Beside string `json:"beside,omitempty"`

	// Exclusive takes only a free address. One that is in use, or reserved for the account, is neither shared nor borrowed.
	// +optional
	Exclusive bool `json:"exclusive,omitempty"`
}

// PublicIPFree is the state that a PublicIP reports while its address is there to be acquired.
const PublicIPFree = "Free"

// PublicIPObservation is what CloudStack reports of a PublicIP.
type PublicIPObservation struct {
	Observation `json:",inline"`

	// Address is the public address.
	// +optional
	Address string `json:"address,omitempty"`

	// NetworkID is the ID of the network that it serves.
	// +optional
	NetworkID string `json:"networkID,omitempty"`

	// VPCID is the ID of the VPC that it serves.
	// +optional
	VPCID string `json:"vpcID,omitempty"`

	// SourceNAT is true for the address that outgoing traffic uses. CloudStack releases that one
	// only with its network or VPC.
	// +optional
	SourceNAT bool `json:"sourceNAT,omitempty"`
}

// PublicIPStatus is the observed state of a PublicIP.
type PublicIPStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider PublicIPObservation `json:"atProvider,omitzero"`

	// ForeignRules are the address's other firewall rules. Only a composed PublicIP reports them.
	// +optional
	ForeignRules []ForeignRule `json:"foreignRules,omitempty"`

	// StrayRules are the rules that a composed PublicIP has found on its address, until they have an object or are gone.
	// +optional
	StrayRules []StrayRule `json:"strayRules,omitempty"`

	// Reserved is true if the account had reserved the address. It is then reserved again when it is released.
	// +optional
	Reserved bool `json:"reserved,omitempty"`
}
