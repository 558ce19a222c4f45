package v1alpha1

// RoutingFirewallRuleParameters are the settings of a RoutingFirewallRule.
//
// A RoutingFirewallRule lets traffic into or out of a routed network.
// +kubebuilder:printcolumn:name="DIRECTION",type="string",JSONPath=".spec.forProvider.direction"
// +kubebuilder:printcolumn:name="PROTOCOL",type="string",JSONPath=".spec.forProvider.protocol"
// +kubebuilder:printcolumn:name="PORT",type="integer",JSONPath=".spec.forProvider.startPort"
// +kubebuilder:printcolumn:name="CIDRS",type="string",JSONPath=".spec.forProvider.cidrs"
// +kubebuilder:validation:XValidation:rule="has(self.networkID) || has(self.networkRef) || has(self.networkSelector)",message="set networkID, networkRef or networkSelector"
// +kubebuilder:validation:XValidation:rule="has(self.direction) == has(oldSelf.direction) && (!has(self.direction) || self.direction == oldSelf.direction)",message="direction cannot be changed; replace the resource"
type RoutingFirewallRuleParameters struct {
	NetworkLink `json:",inline"`
	Traffic     `json:",inline"`

	// Direction says whether the rule is for traffic into the network or out of it.
	Direction Direction `json:"direction"`
}

// RoutingFirewallRuleObservation is what CloudStack reports of a RoutingFirewallRule.
type RoutingFirewallRuleObservation struct {
	Observation `json:",inline"`
}
