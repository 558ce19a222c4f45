package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AffinityGroupParameters are the settings of an AffinityGroup.
// +kubebuilder:validation:XValidation:rule="has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name)",message="name cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.type) == has(oldSelf.type) && (!has(self.type) || self.type == oldSelf.type)",message="type cannot be changed; replace the resource"
type AffinityGroupParameters struct {
	// Name is the group's name in CloudStack. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// UseExisting uses the group of this name and type if there is one. A group that this
	// installation made is then deleted by whichever user finds no VM in it, and left in place by
	// the others.
	// +optional
	UseExisting bool `json:"useExisting,omitempty"`

	// Type is the rule that placement follows.
	Type AffinityType `json:"type"`
}

// AffinityType is one of CloudStack's affinity group types. A strict type fails a deployment
// that it cannot place; a non-strict one is only a preference.
// +kubebuilder:validation:Enum="host affinity";"host anti-affinity";"non-strict host affinity";"non-strict host anti-affinity"
type AffinityType string

// Affinity group types.
const (
	HostAffinity         AffinityType = "host affinity"
	HostAntiAffinity     AffinityType = "host anti-affinity"
	SoftHostAffinity     AffinityType = "non-strict host affinity"
	SoftHostAntiAffinity AffinityType = "non-strict host anti-affinity"
)

// AffinityGroupObservation is what CloudStack reports of an AffinityGroup.
type AffinityGroupObservation struct {
	Observation `json:",inline"`

	// Name is its name in CloudStack.
	// +optional
	Name string `json:"name,omitempty"`
}

// AffinityGroupSpec is the desired state of an AffinityGroup.
type AffinityGroupSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ForProvider holds the settings that go to CloudStack.
	ForProvider AffinityGroupParameters `json:"forProvider"`
}

// AffinityGroupStatus is the observed state of an AffinityGroup.
type AffinityGroupStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider AffinityGroupObservation `json:"atProvider,omitzero"`
}

// An AffinityGroup keeps its VMs together on one host, or apart on several.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,cloudstack}
// +kubebuilder:printcolumn:name="SYNCED",type="string",JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="TYPE",type="string",JSONPath=".spec.forProvider.type"
// +kubebuilder:printcolumn:name="BLOCKED",type="string",JSONPath=".status.conditions[?(@.type=='Blocked')].reason"
// +kubebuilder:printcolumn:name="OWNERSHIP",type="string",JSONPath=".status.atProvider.ownership",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type="string",JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type AffinityGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec AffinityGroupSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status AffinityGroupStatus `json:"status,omitzero"`
}

// Observed returns the facts that every managed kind reports.
func (mg *AffinityGroup) Observed() *Observation { return &mg.Status.AtProvider.Observation }

// AffinityGroupList is a list of AffinityGroup objects.
// +kubebuilder:object:root=true
type AffinityGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AffinityGroup `json:"items"`
}
