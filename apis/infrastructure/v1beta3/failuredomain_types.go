package v1beta3

// FailureDomain is a place for machines: a zone and network, and the keys to reach them with.
type FailureDomain struct {
	// Name is what Machines call this domain.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`

	// ACSEndpoint names the Secret that holds CloudStack's URL and keys.
	ACSEndpoint SecretReference `json:"acsEndpoint"`

	// Account is another account to act as. It needs an administrator's keys, and the Secret's
	// allowed-accounts annotation.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Account string `json:"account,omitempty"`

	// Domain is the path of the account's domain. ROOT/ may be left out. Without an account it is ignored.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Domain string `json:"domain,omitempty"`

	// Project is the name of the project to work in.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Project string `json:"project,omitempty"`

	// Zone is where the domain's machines run.
	Zone Zone `json:"zone"`
}

// SecretReference names a credentials Secret.
type SecretReference struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Namespace is the Secret's namespace. It defaults to the cluster's; any other needs the
	// Secret's allowed-namespaces annotation.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
}

// Identifier finds something in CloudStack by name or by ID.
type Identifier struct {
	// Name is its name in CloudStack.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// ID is its CloudStack ID.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id,omitempty"`
}

// Empty reports whether it names nothing.
func (i Identifier) Empty() bool { return i.Name == "" && i.ID == "" }

// Zone is a CloudStack zone and a network in it. The name is tried first, then the ID.
// +kubebuilder:validation:XValidation:rule="size(self.?name.orValue(\"\")) + size(self.?id.orValue(\"\")) > 0",message="set the zone's name or id"
type Zone struct {
	Identifier `json:",inline"`

	// Network is the network of the domain's machines.
	Network Network `json:"network"`
}

// Network is a guest network. The name is tried first, then the ID. One that exists is used as
// it is; otherwise it is created, with its name in lower case, and deleted with its last cluster.
// +kubebuilder:validation:XValidation:rule="size(self.?name.orValue(\"\")) + size(self.?id.orValue(\"\")) > 0",message="set the network's name or id"
// +kubebuilder:validation:XValidation:rule="(size(self.?gateway.orValue(\"\")) == 0) == (size(self.?netmask.orValue(\"\")) == 0)",message="set gateway and netmask together"
type Network struct {
	Identifier `json:",inline"`

	// Type is ignored: CloudStack's answer decides.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Type string `json:"type,omitempty"`

	// RoutingMode is ignored: CloudStack's answer decides.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	RoutingMode string `json:"routingMode,omitempty"`

	// Gateway is the router address of a network that has to be created.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || (isIP(self) && ip(self).family() == 4)",message="must be an IPv4 address, such as 10.1.0.1"
	Gateway string `json:"gateway,omitempty"`

	// Netmask goes with the gateway.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || (isIP(self) && ip(self).family() == 4)",message="must be a netmask, such as 255.255.255.0"
	Netmask string `json:"netmask,omitempty"`

	// Offering names the network offering of a network that has to be created.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Offering string `json:"offering,omitempty"`

	// VPC makes the network a tier of this VPC.
	// +optional
	VPC VPC `json:"vpc,omitzero"`
}

// VPC is a virtual private cloud. The ID is tried first, then the name; otherwise it is created.
// +kubebuilder:validation:XValidation:rule="size(self.?name.orValue(\"\")) + size(self.?id.orValue(\"\")) > 0 || size(self.?cidr.orValue(\"\")) + size(self.?offering.orValue(\"\")) == 0",message="set the VPC's name or id"
type VPC struct {
	Identifier `json:",inline"`

	// CIDR is the address range of a VPC that has to be created. Without it, a routed VPC gets a /23
	// that CloudStack picks; only root admins may pick one themselves.
	// +optional
	// +kubebuilder:validation:MaxLength=18
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || (isCIDR(self) && cidr(self).ip().family() == 4)",message="must be an address range, such as 10.1.0.0/16"
	CIDR string `json:"cidr,omitempty"`

	// Offering names the VPC offering of a VPC that has to be created.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Offering string `json:"offering,omitempty"`
}
