package v1alpha1

// AffinityGroupParameters are the settings of an AffinityGroup.
//
// An AffinityGroup keeps its VMs together on one host, or apart on several.
// +kubebuilder:printcolumn:name="TYPE",type="string",JSONPath=".spec.forProvider.type"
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
