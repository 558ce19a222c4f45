package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// FirewallRuleParameters are the settings of a FirewallRule.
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

// FirewallRuleSpec is the desired state of a FirewallRule.
type FirewallRuleSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider FirewallRuleParameters `json:"forProvider"`
}

// FirewallRuleStatus is the observed state of a FirewallRule.
type FirewallRuleStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider FirewallRuleObservation `json:"atProvider,omitzero"`
}

// A FirewallRule lets traffic in to a public IP address outside a VPC.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack}
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="ADDRESS",type="string",JSONPath=".status.atProvider.address"
// +kubebuilder:printcolumn:name="PROTOCOL",type="string",JSONPath=".spec.forProvider.protocol"
// +kubebuilder:printcolumn:name="PORT",type="integer",JSONPath=".spec.forProvider.startPort"
// +kubebuilder:printcolumn:name="CIDRS",type="string",JSONPath=".spec.forProvider.cidrs"
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type FirewallRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec FirewallRuleSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status FirewallRuleStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *FirewallRule) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// FirewallRuleList is a list of FirewallRule objects.
// +kubebuilder:object:root=true
type FirewallRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []FirewallRule `json:"items"`
}
