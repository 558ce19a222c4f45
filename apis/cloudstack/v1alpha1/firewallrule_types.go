package v1alpha1

// FirewallRuleParameters are the settings of a FirewallRule.
//
// A FirewallRule lets traffic in to a public IP address outside a VPC.
// +kubebuilder:printcolumn:name="ADDRESS",type="string",JSONPath=".status.atProvider.address"
// +kubebuilder:printcolumn:name="PROTOCOL",type="string",JSONPath=".spec.forProvider.protocol"
// +kubebuilder:printcolumn:name="PORT",type="integer",JSONPath=".spec.forProvider.startPort"
// +kubebuilder:printcolumn:name="CIDRS",type="string",JSONPath=".spec.forProvider.cidrs"
// +kubebuilder:validation:XValidation:rule="self.protocol != 'all'",message="protocol must be tcp, udp or icmp"
type FirewallRuleParameters struct {
	PublicIPLink `json:",inline"`
	Traffic      `json:",inline"`
}

// FirewallRuleObservation is what CloudStack reports of a FirewallRule.
type FirewallRuleObservation struct {
	Observation `json:",inline"`

	// Address is the public address that it opens.
	// +optional
	Address string `json:"address,omitempty"`
}
