package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UninstallGuardName is the name of the only UninstallGuard.
const UninstallGuardName = "clusters"

// An UninstallGuard exists while any CloudStackCluster does. The provider keeps it, and an admission
// policy then refuses to delete the packages and what they installed.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
type UninstallGuard struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}
