package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NetworkACLRuleParameters are the settings of a NetworkACLRule.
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

// NetworkACLRuleSpec is the desired state of a NetworkACLRule.
type NetworkACLRuleSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider NetworkACLRuleParameters `json:"forProvider"`
}

// NetworkACLRuleStatus is the observed state of a NetworkACLRule.
type NetworkACLRuleStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider NetworkACLRuleObservation `json:"atProvider,omitzero"`
}

// A NetworkACLRule is one entry of an ACL list.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack}
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="DIRECTION",type="string",JSONPath=".spec.forProvider.direction"
// +kubebuilder:printcolumn:name="PROTOCOL",type="string",JSONPath=".spec.forProvider.protocol"
// +kubebuilder:printcolumn:name="PORT",type="integer",JSONPath=".spec.forProvider.startPort"
// +kubebuilder:printcolumn:name="CIDRS",type="string",JSONPath=".spec.forProvider.cidrs"
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type NetworkACLRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec NetworkACLRuleSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status NetworkACLRuleStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *NetworkACLRule) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// NetworkACLRuleList is a list of NetworkACLRule objects.
// +kubebuilder:object:root=true
type NetworkACLRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NetworkACLRule `json:"items"`
}
