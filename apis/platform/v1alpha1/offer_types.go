package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// CloudOfferSpec is what a team may know of a profile.
type CloudOfferSpec struct {
	// Zones are the names that a pool may choose from.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Zones []Name `json:"zones,omitempty"`

	// Sizes are the machines that may be asked for.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	Sizes []OfferedSize `json:"sizes,omitempty"`

	// Versions are the Kubernetes versions that may be asked for.
	// +optional
	// +kubebuilder:validation:MaxItems=256
	Versions []Version `json:"versions,omitempty"`

	// Stages has the life of each version that is not simply supported.
	// +optional
	// +kubebuilder:validation:MaxItems=256
	Stages []OfferedStage `json:"stages,omitempty"`

	// AddOns are the names of what each cluster gets.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	AddOns []Name `json:"addOns,omitempty"`

	// Features name the other settings that each cluster gets, such as OIDC and AuditLog.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	Features []string `json:"features,omitempty"`

	// Limits bound each cluster.
	// +optional
	Limits Limits `json:"limits,omitzero"`

	// AllowedCIDRs has the default and the bound of api.allowedCIDRs.
	// +optional
	AllowedCIDRs AllowListPolicy `json:"allowedCIDRs,omitzero"`

	// ManagementCIDRs are added to each allow-list. Without them, no cluster may have one.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	ManagementCIDRs []infrav1.CIDR `json:"managementCIDRs,omitempty"`

	// VirtualIPCIDRs are the ranges of api.virtualIP. Without them, clusters are behind a load balancer.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	VirtualIPCIDRs []infrav1.CIDR `json:"virtualIPCIDRs,omitempty"`

	// PodCIDR is each cluster's range for Pods.
	PodCIDR infrav1.CIDR `json:"podCIDR"`

	// ServiceCIDR is each cluster's range for Services.
	ServiceCIDR infrav1.CIDR `json:"serviceCIDR"`

	// Summary has lists as text, for kubectl's columns.
	// +optional
	Summary ProfileSummary `json:"summary,omitzero"`

	// Ready is false if the profile has a problem, which only its platform team can see and mend.
	Ready bool `json:"ready"`
}

// OfferedStage is the life of one version.
type OfferedStage struct {
	// Version is the Kubernetes version.
	Version Version `json:"version"`

	Life `json:",inline"`
}

// OfferedSize is what a size gives.
type OfferedSize struct {
	// Name is what a cluster's spec calls it.
	Name Name `json:"name"`

	// CPUs is the number of cores, once CloudStack has told it.
	// +optional
	CPUs int32 `json:"cpus,omitempty"`

	// MemoryMiB is the memory, once CloudStack has told it.
	// +optional
	MemoryMiB int32 `json:"memoryMiB,omitempty"`

	// RootDiskSizeInGB is the size of the root disk, unless that is the image's own.
	// +optional
	RootDiskSizeInGB int64 `json:"rootDiskSizeInGB,omitempty"`

	// DataDiskPath is where its data disk is mounted, if it has one.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	DataDiskPath string `json:"dataDiskPath,omitempty"`

	// Networks are its further networks.
	// +optional
	// +kubebuilder:validation:MaxItems=7
	// +kubebuilder:validation:items:MaxLength=255
	Networks []string `json:"networks,omitempty"`
}

// A CloudOffer shows a namespace what the CloudProfile of the same name offers it. It names no Secret,
// account or other namespace. The provider writes it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced
// +kubebuilder:printcolumn:name="READY",type="boolean",JSONPath=".spec.ready"
// +kubebuilder:printcolumn:name="ZONES",type="string",JSONPath=".spec.summary.zones"
// +kubebuilder:printcolumn:name="SIZES",type="string",JSONPath=".spec.summary.sizes"
// +kubebuilder:printcolumn:name="VERSIONS",type="string",JSONPath=".spec.summary.versions"
type CloudOffer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what is offered.
	Spec CloudOfferSpec `json:"spec"`
}
