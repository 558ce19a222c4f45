package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EgressRuleParameters are the settings of an EgressRule.
// +kubebuilder:validation:XValidation:rule="has(self.networkID) || has(self.networkRef) || has(self.networkSelector)",message="set networkID, networkRef or networkSelector"
type EgressRuleParameters struct {
	NetworkLink `json:",inline"`
	Traffic     `json:",inline"`
}

// EgressRuleObservation is what CloudStack reports of an EgressRule.
type EgressRuleObservation struct {
	Observation `json:",inline"`
}

// EgressRuleSpec is the desired state of an EgressRule.
type EgressRuleSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider EgressRuleParameters `json:"forProvider"`
}

// EgressRuleStatus is the observed state of an EgressRule.
type EgressRuleStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider EgressRuleObservation `json:"atProvider,omitzero"`
}

// An EgressRule lets traffic out of an isolated network.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack}
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="PROTOCOL",type="string",JSONPath=".spec.forProvider.protocol"
// +kubebuilder:printcolumn:name="PORT",type="integer",JSONPath=".spec.forProvider.startPort"
// +kubebuilder:printcolumn:name="CIDRS",type="string",JSONPath=".spec.forProvider.cidrs"
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type EgressRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec EgressRuleSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status EgressRuleStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *EgressRule) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// EgressRuleList is a list of EgressRule objects.
// +kubebuilder:object:root=true
type EgressRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EgressRule `json:"items"`
}
