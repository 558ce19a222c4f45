// Package v1alpha1 holds the kinds with which an app team asks for a whole cluster, and the
// profile with which a platform team says what may be asked for.
// +kubebuilder:object:generate=true
// +groupName=platform.cloudstack.crossplane.io
// +versionName=v1alpha1
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion is the API group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "platform.cloudstack.crossplane.io", Version: "v1alpha1"}

// The names of these kinds.
const (
	ProfileKind        = "CloudProfile"
	OfferKind          = "CloudOffer"
	RolloutKind        = "FleetRollout"
	ClusterKind        = "KubernetesCluster"
	ClaimKind          = "KubernetesClusterClaim"
	ClaimCompositeKind = "XKubernetesCluster"
	MachineIndexKind   = "MachineIndex"
	UninstallGuardKind = "UninstallGuard"
)
