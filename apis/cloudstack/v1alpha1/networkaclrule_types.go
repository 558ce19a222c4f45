package v1alpha1

// NetworkACLRuleParameters are the settings of a NetworkACLRule.
//
// A NetworkACLRule is one entry of an ACL list.
// +kubebuilder:printcolumn:name="DIRECTION",type="string",JSONPath=".spec.forProvider.direction"
// +kubebuilder:printcolumn:name="PROTOCOL",type="string",JSONPath=".spec.forProvider.protocol"
// +kubebuilder:printcolumn:name="PORT",type="integer",JSONPath=".spec.forProvider.startPort"
// +kubebuilder:printcolumn:name="CIDRS",type="string",JSONPath=".spec.forProvider.cidrs"
// +kubebuilder:validation:XValidation:rule="has(self.aclID) || has(self.aclRef) || has(self.aclSelector)",message="set aclID, aclRef or aclSelector"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.aclRef) ? (has(self.aclRef) && self.aclRef.name == oldSelf.aclRef.name) : (!has(oldSelf.aclID) || (has(self.aclID) && self.aclID == oldSelf.aclID))",message="aclID and aclRef cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.number) == has(oldSelf.number) && (!has(self.number) || self.number == oldSelf.number)",message="number cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.direction) == has(oldSelf.direction) && (!has(self.direction) || self.direction == oldSelf.direction)",message="direction cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.action) == has(oldSelf.action) && (!has(self.action) || self.action == oldSelf.action)",message="action cannot be changed; replace the resource"
type NetworkACLRuleParameters struct {
	ACLLink `json:",inline"`
	Traffic `json:",inline"`

	// Direction says whether the rule is for traffic into the tier or out of it.
	Direction Direction `json:"direction"`

	// Action is what happens to matching traffic.
	// +optional
	// +kubebuilder:validation:Enum=Allow;Deny
	// +kubebuilder:default=Allow
	Action string `json:"action,omitempty"`

	// Number is the rule's place in the list; lower numbers are tried first. It defaults to
	// the end of the list.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Number int32 `json:"number,omitempty"`
}

// NetworkACLRuleObservation is what CloudStack reports of a NetworkACLRule.
type NetworkACLRuleObservation struct {
	Observation `json:",inline"`

	// Number is the rule's place in the list.
	// +optional
	Number int32 `json:"number,omitempty"`
}
