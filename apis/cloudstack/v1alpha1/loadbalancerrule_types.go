package v1alpha1

// LoadBalancerRuleParameters are the settings of a LoadBalancerRule.
//
// A LoadBalancerRule spreads a public port over its members. It opens no firewall.
// +kubebuilder:printcolumn:name="ADDRESS",type="string",JSONPath=".status.atProvider.address"
// +kubebuilder:printcolumn:name="PUBLIC-PORT",type="integer",JSONPath=".spec.forProvider.publicPort"
// +kubebuilder:printcolumn:name="PRIVATE-PORT",type="integer",JSONPath=".spec.forProvider.privatePort"
// +kubebuilder:validation:XValidation:rule="has(self.publicPort) == has(oldSelf.publicPort) && (!has(self.publicPort) || self.publicPort == oldSelf.publicPort)",message="publicPort cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.privatePort) == has(oldSelf.privatePort) && (!has(self.privatePort) || self.privatePort == oldSelf.privatePort)",message="privatePort cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.protocol) == has(oldSelf.protocol) && (!has(self.protocol) || self.protocol == oldSelf.protocol)",message="protocol cannot be changed; replace the resource"
type LoadBalancerRuleParameters struct {
	PublicIPLink `json:",inline"`

	// The network is needed only for an address of a VPC, where it names the tier.
	NetworkLink `json:",inline"`

	// Name is the rule's name in CloudStack. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// PublicPort is the port on the public address.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	PublicPort int32 `json:"publicPort"`

	// PrivatePort is the port on the VM.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	PrivatePort int32 `json:"privatePort"`

	// Protocol is the transport protocol. CloudStack's own router refuses udp.
	// +optional
	// +kubebuilder:validation:Enum=tcp;udp
	// +kubebuilder:default=tcp
	Protocol string `json:"protocol,omitempty"`

	// Algorithm picks the member for a connection.
	// +optional
	// +kubebuilder:validation:Enum=roundrobin;leastconn;source
	// +kubebuilder:default=roundrobin
	Algorithm string `json:"algorithm,omitempty"`

	// CIDRs limits the sources that the load balancer itself accepts; by default it accepts all.
	// From CloudStack 4.22 on, a change to one range or none is made in place. Any other change
	// makes the rule anew, which interrupts its connections. Joined by spaces, they may have 255 characters.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	CIDRs []CIDR `json:"cidrs,omitempty"`

	// Members are all of the rule's members, so any other is removed. Leave it out to use LoadBalancerMembers instead.
	// +optional
	Members *Members `json:"members,omitempty"`
}

// Members are the VMs behind a rule.
type Members struct {
	// VirtualMachineIDs are their CloudStack IDs.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MaxLength=64
	VirtualMachineIDs []string `json:"virtualMachineIDs,omitempty"`
}

// IDs returns the VMs' IDs. Members that are nil have none.
func (m *Members) IDs() []string {
	if m == nil {
		return nil
	}
	return m.VirtualMachineIDs
}

// LoadBalancerRuleFree is the state that a rule which may not be created reports while no rule has its port.
const LoadBalancerRuleFree = "Free"

// LoadBalancerRuleObservation is what CloudStack reports of a LoadBalancerRule.
type LoadBalancerRuleObservation struct {
	Observation `json:",inline"`

	// Address is the public address that it listens on.
	// +optional
	Address string `json:"address,omitempty"`

	// Name is its name in CloudStack.
	// +optional
	Name string `json:"name,omitempty"`

	// Algorithm is the algorithm in use.
	// +optional
	Algorithm string `json:"algorithm,omitempty"`

	// Members are its VMs, if the spec has members.
	// +optional
	Members *Members `json:"members,omitempty"`
}
