package v1alpha1

// CKSMemberParameters are the settings of a CKSMember.
//
// A CKSMember lists one VM as a node of a CKSCluster.
// +kubebuilder:printcolumn:name="CONTROL-PLANE",type="boolean",JSONPath=".spec.forProvider.controlPlane"
// +kubebuilder:validation:XValidation:rule="has(self.controlPlane) == has(oldSelf.controlPlane) && (!has(self.controlPlane) || self.controlPlane == oldSelf.controlPlane)",message="controlPlane cannot be changed; replace the resource"
type CKSMemberParameters struct {
	CKSClusterLink     `json:",inline"`
	VirtualMachineLink `json:",inline"`

	// ControlPlane marks the VM as a control node.
	// +optional
	ControlPlane bool `json:"controlPlane,omitempty"`
}

// CKSMemberObservation is what CloudStack reports of a CKSMember.
type CKSMemberObservation struct {
	Observation `json:",inline"`
}
