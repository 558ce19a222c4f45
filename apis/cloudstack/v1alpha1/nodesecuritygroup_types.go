package v1alpha1

// NodeSecurityGroupParameters are the settings of a NodeSecurityGroup.
//
// A NodeSecurityGroup is a security group whose members may send each other anything. It has no
// rules but those that this object asks for.
// +kubebuilder:printcolumn:name="NAME-IN-CLOUD",type="string",JSONPath=".status.atProvider.name"
// +kubebuilder:validation:XValidation:rule="has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name)",message="name cannot be changed; replace the resource"
type NodeSecurityGroupParameters struct {
	// Name is the group's name in CloudStack. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// Ingress is what others may send to the members. New rules are added before old ones are removed.
	// +optional
	// +kubebuilder:validation:MaxItems=256
	Ingress []Opening `json:"ingress,omitempty"`
}

// Opening is traffic that a security group admits.
// +kubebuilder:validation:XValidation:rule="(self.protocol == 'all') != has(self.port)",message="tcp and udp need a port, and all takes none"
type Opening struct {
	// Protocol is the protocol to admit.
	// +kubebuilder:validation:Enum=tcp;udp;all
	Protocol string `json:"protocol"`

	// Port is the port to admit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`

	// CIDRs are the sources. They default to 0.0.0.0/0.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	CIDRs []CIDR `json:"cidrs,omitempty"`
}

// NodeSecurityGroupObservation is what CloudStack reports of a NodeSecurityGroup.
type NodeSecurityGroupObservation struct {
	Observation `json:",inline"`

	// Name is its name in CloudStack.
	// +optional
	Name string `json:"name,omitempty"`
}
