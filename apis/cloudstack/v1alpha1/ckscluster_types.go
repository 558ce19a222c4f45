package v1alpha1

// CKSClusterParameters are the settings of a CKSCluster.
//
// A CKSCluster lists a cluster that is managed elsewhere in CloudStack's Kubernetes service.
// +kubebuilder:printcolumn:name="STATE",type="string",JSONPath=".status.atProvider.state"
// +kubebuilder:validation:XValidation:rule="has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name)",message="name cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.zone) == has(oldSelf.zone) && (!has(self.zone) || self.zone == oldSelf.zone)",message="zone cannot be changed; replace the resource"
type CKSClusterParameters struct {
	// Name is the cluster's name in CloudStack. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// Zone is the zone that holds it.
	Zone Lookup `json:"zone"`

	NetworkLink `json:",inline"`
}

// CKSClusterObservation is what CloudStack reports of a CKSCluster.
type CKSClusterObservation struct {
	Observation `json:",inline"`

	// Name is its name in CloudStack.
	// +optional
	Name string `json:"name,omitempty"`
}
