package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LoadBalancerMemberParameters are the settings of a LoadBalancerMember.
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

// LoadBalancerMemberSpec is the desired state of a LoadBalancerMember.
type LoadBalancerMemberSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider LoadBalancerMemberParameters `json:"forProvider"`
}

// LoadBalancerMemberStatus is the observed state of a LoadBalancerMember.
type LoadBalancerMemberStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider LoadBalancerMemberObservation `json:"atProvider,omitzero"`
}

// A LoadBalancerMember puts one VM behind a load balancer rule.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack}
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="VM",type="string",JSONPath=".status.atProvider.virtualMachineName"
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type LoadBalancerMember struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec LoadBalancerMemberSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status LoadBalancerMemberStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *LoadBalancerMember) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// LoadBalancerMemberList is a list of LoadBalancerMember objects.
// +kubebuilder:object:root=true
type LoadBalancerMemberList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []LoadBalancerMember `json:"items"`
}
