package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RoutingFirewallRuleParameters are the settings of a RoutingFirewallRule.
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

// RoutingFirewallRuleSpec is the desired state of a RoutingFirewallRule.
type RoutingFirewallRuleSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider RoutingFirewallRuleParameters `json:"forProvider"`
}

// RoutingFirewallRuleStatus is the observed state of a RoutingFirewallRule.
type RoutingFirewallRuleStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider RoutingFirewallRuleObservation `json:"atProvider,omitzero"`
}

// A RoutingFirewallRule lets traffic into or out of a routed network.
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
type RoutingFirewallRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec RoutingFirewallRuleSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status RoutingFirewallRuleStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *RoutingFirewallRule) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// RoutingFirewallRuleList is a list of RoutingFirewallRule objects.
// +kubebuilder:object:root=true
type RoutingFirewallRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RoutingFirewallRule `json:"items"`
}
