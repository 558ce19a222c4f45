package v1alpha1

// EgressRuleParameters are the settings of an EgressRule.
//
// An EgressRule lets traffic out of an isolated network.
// +kubebuilder:printcolumn:name="PROTOCOL",type="string",JSONPath=".spec.forProvider.protocol"
// +kubebuilder:printcolumn:name="PORT",type="integer",JSONPath=".spec.forProvider.startPort"
// +kubebuilder:printcolumn:name="CIDRS",type="string",JSONPath=".spec.forProvider.cidrs"
// +kubebuilder:validation:XValidation:rule="has(self.networkID) || has(self.networkRef) || has(self.networkSelector)",message="set networkID, networkRef or networkSelector"
type EgressRuleParameters struct {
	NetworkLink `json:",inline"`
	Traffic     `json:",inline"`
}

// EgressRuleObservation is what CloudStack reports of an EgressRule.
type EgressRuleObservation struct {
	Observation `json:",inline"`
}
