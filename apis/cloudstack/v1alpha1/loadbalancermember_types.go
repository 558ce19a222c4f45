package v1alpha1

// LoadBalancerMemberParameters are the settings of a LoadBalancerMember.
//
// A LoadBalancerMember puts one VM behind a load balancer rule.
// +kubebuilder:printcolumn:name="VM",type="string",JSONPath=".status.atProvider.virtualMachineName"
type LoadBalancerMemberParameters struct {
	LoadBalancerRuleLink `json:",inline"`
	VirtualMachineLink   `json:",inline"`
}

// LoadBalancerMemberObservation is what CloudStack reports of a LoadBalancerMember.
type LoadBalancerMemberObservation struct {
	Observation `json:",inline"`

	// VirtualMachineName is the name of the VM.
	// +optional
	VirtualMachineName string `json:"virtualMachineName,omitempty"`
}
