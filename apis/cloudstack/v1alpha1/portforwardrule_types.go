package v1alpha1

// PortForwardRuleParameters are the settings of a PortForwardRule.
//
// A PortForwardRule sends a public port to one VM. It opens no firewall.
// +kubebuilder:printcolumn:name="ADDRESS",type="string",JSONPath=".status.atProvider.address"
// +kubebuilder:printcolumn:name="PUBLIC-PORT",type="integer",JSONPath=".spec.forProvider.publicPort"
// +kubebuilder:printcolumn:name="PRIVATE-PORT",type="integer",JSONPath=".spec.forProvider.privatePort"
// +kubebuilder:validation:XValidation:rule="has(self.publicPort) == has(oldSelf.publicPort) && (!has(self.publicPort) || self.publicPort == oldSelf.publicPort)",message="publicPort cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.privatePort) == has(oldSelf.privatePort) && (!has(self.privatePort) || self.privatePort == oldSelf.privatePort)",message="privatePort cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.protocol) == has(oldSelf.protocol) && (!has(self.protocol) || self.protocol == oldSelf.protocol)",message="protocol cannot be changed; replace the resource"
type PortForwardRuleParameters struct {
	PublicIPLink       `json:",inline"`
	VirtualMachineLink `json:",inline"`

	// The network is needed only for an address of a VPC, where it names the tier.
	NetworkLink `json:",inline"`

	// PublicPort is the port on the public address.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	PublicPort int32 `json:"publicPort"`

	// PrivatePort is the port on the VM.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	PrivatePort int32 `json:"privatePort"`

	// Protocol is the transport protocol.
	// +optional
	// +kubebuilder:validation:Enum=tcp;udp
	// +kubebuilder:default=tcp
	Protocol string `json:"protocol,omitempty"`
}

// PortForwardRuleObservation is what CloudStack reports of a PortForwardRule.
type PortForwardRuleObservation struct {
	Observation `json:",inline"`

	// Address is the public address that it listens on.
	// +optional
	Address string `json:"address,omitempty"`
}
