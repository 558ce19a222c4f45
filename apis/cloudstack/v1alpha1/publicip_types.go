package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PublicIPParameters are the settings of a PublicIP.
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

// PublicIPSpec is the desired state of a PublicIP.
type PublicIPSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider PublicIPParameters `json:"forProvider"`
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

// A PublicIP is a public address, associated with a network or a VPC.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack},path=publicips
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="ADDRESS",type="string",JSONPath=".status.atProvider.address"
// +kubebuilder:printcolumn:name="SOURCE-NAT",type="boolean",JSONPath=".status.atProvider.sourceNAT"
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type PublicIP struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec PublicIPSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status PublicIPStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *PublicIP) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// PublicIPList is a list of PublicIP objects.
// +kubebuilder:object:root=true
type PublicIPList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PublicIP `json:"items"`
}
