package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// ProfileProblem is a mistake in a profile.
type ProfileProblem struct {
	// Field is where it is.
	Field string `json:"field"`

	// Reason is the reason that a cluster would show.
	Reason xpv2.ConditionReason `json:"reason"`

	// Message gives the cause.
	Message string `json:"message"`
}

// ProfileSummary has a profile's lists as text.
type ProfileSummary struct {
	// Zones are the zones' names.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	Zones string `json:"zones,omitempty"`

	// Sizes are the sizes' names.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	Sizes string `json:"sizes,omitempty"`

	// Versions are the versions.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	Versions string `json:"versions,omitempty"`
}

// CloudProfileStatus is the result of checking a profile against CloudStack.
type CloudProfileStatus struct {
	xpv2.ConditionedStatus `json:",inline"`

	// Problems are what would keep some cluster from working. The Ready condition repeats the first.
	// +optional
	Problems []ProfileProblem `json:"problems,omitempty"`

	// Sizes say what each size gives.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	Sizes []OfferedSize `json:"sizes,omitempty"`

	// UnusableVirtualIPs are addresses in virtualIP.cidrs that a network has for itself, its gateway or its router. No cluster gets one.
	// +optional
	UnusableVirtualIPs []string `json:"unusableVirtualIPs,omitempty"`

	// Summary has lists as text, for kubectl's columns.
	// +optional
	Summary ProfileSummary `json:"summary,omitzero"`
}
