package v1alpha1

// Lookup finds something in CloudStack's catalogue. Names match exactly.
// +kubebuilder:validation:XValidation:rule="has(self.name) || has(self.id)",message="set name or id"
type Lookup struct {
	// Name is its name in CloudStack.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`

	// ID is its CloudStack ID.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id,omitempty"`
}

// Ownership says what the provider may do to a resource in CloudStack.
// +kubebuilder:validation:Enum=Owned;Shared;Borrowed
type Ownership string

// Kinds of ownership.
const (
	// Owned resources carry this object's marker, and are changed and deleted with it.
	Owned Ownership = "Owned"
	// Shared resources were made for another object of this installation, and are deleted
	// with the last object that uses them.
	Shared Ownership = "Shared"
	// Borrowed resources are somebody else's, and are never changed or deleted.
	Borrowed Ownership = "Borrowed"
)

// Observation holds the facts that every managed kind reports.
type Observation struct {
	// ID is its CloudStack ID. It is empty while the resource does not exist.
	// +optional
	ID string `json:"id,omitempty"`

	// State is its state, in CloudStack's words.
	// +optional
	State string `json:"state,omitempty"`

	// Ownership says whether it is deleted with this object (Owned), with its last user
	// (Shared), or never (Borrowed).
	// +optional
	Ownership Ownership `json:"ownership,omitempty"`

	// Claiming names what the provider has asked CloudStack for and has yet to mark as its own.
	// It lets a restarted provider finish the job.
	// +optional
	Claiming string `json:"claiming,omitempty"`

	// Applying is true while CloudStack may have stored a change without putting it in force.
	// It lets a restarted provider apply the change again.
	// +optional
	Applying bool `json:"applying,omitempty"`
}

// CIDR is an IPv4 range such as 192.0.2.0/24.
// +kubebuilder:validation:MaxLength=18
// +kubebuilder:validation:Pattern=`^((25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])/(3[0-2]|[12]?[0-9])$`
type CIDR string

// Anywhere is the range that holds every address.
const Anywhere CIDR = "0.0.0.0/0"

// Direction is the way that traffic crosses a network's router.
// +kubebuilder:validation:Enum=Ingress;Egress
type Direction string

// Directions of traffic.
const (
	Ingress Direction = "Ingress"
	Egress  Direction = "Egress"
)

// Traffic is what a firewall or ACL rule matches. None of it can be changed.
// +kubebuilder:validation:XValidation:rule="self.protocol in ['tcp', 'udp'] || !(has(self.startPort) || has(self.endPort))",message="ports need protocol tcp or udp"
// +kubebuilder:validation:XValidation:rule="self.protocol == 'icmp' || !(has(self.icmpType) || has(self.icmpCode))",message="icmpType and icmpCode need protocol icmp"
// +kubebuilder:validation:XValidation:rule="!has(self.endPort) || (has(self.startPort) && self.startPort <= self.endPort)",message="endPort needs a startPort that is not above it"
// +kubebuilder:validation:XValidation:rule="self.protocol == oldSelf.protocol",message="protocol cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="self.?startPort.orValue(0) == oldSelf.?startPort.orValue(0) && self.?endPort.orValue(0) == oldSelf.?endPort.orValue(0)",message="ports cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="self.?icmpType.orValue(-1) == oldSelf.?icmpType.orValue(-1) && self.?icmpCode.orValue(-1) == oldSelf.?icmpCode.orValue(-1)",message="icmpType and icmpCode cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.cidrs) == has(oldSelf.cidrs) && (!has(self.cidrs) || self.cidrs == oldSelf.cidrs)",message="cidrs cannot be changed; replace the resource"
type Traffic struct {
	// Protocol is the protocol to match.
	// +kubebuilder:validation:Enum=tcp;udp;icmp;all
	Protocol string `json:"protocol"`

	// StartPort is the first port to match. Without it, every port matches.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	StartPort int32 `json:"startPort,omitempty"`

	// EndPort is the last port to match. It defaults to startPort.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	EndPort int32 `json:"endPort,omitempty"`

	// ICMPType is the ICMP type to match; by default, any.
	// +optional
	// +kubebuilder:validation:Minimum=-1
	// +kubebuilder:validation:Maximum=255
	ICMPType *int32 `json:"icmpType,omitempty"`

	// ICMPCode is the ICMP code to match; by default, any.
	// +optional
	// +kubebuilder:validation:Minimum=-1
	// +kubebuilder:validation:Maximum=255
	ICMPCode *int32 `json:"icmpCode,omitempty"`

	// CIDRs are the far side: the sources of incoming traffic, or the destinations of outgoing
	// traffic. They default to 0.0.0.0/0.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	CIDRs []CIDR `json:"cidrs,omitempty"`
}

// ForeignRule is a rule in CloudStack that is not one of a cluster's own.
type ForeignRule struct {
	// ID is its CloudStack ID.
	ID string `json:"id"`

	// Number orders the rules of an ACL list, of which the first that matches decides.
	// +optional
	Number int32 `json:"number,omitempty"`

	// Deny is true if it stops what it matches.
	// +optional
	Deny bool `json:"deny,omitempty"`

	// Managed is true if it has a marker, and so goes when some object does.
	// +optional
	Managed bool `json:"managed,omitempty"`

	// Direction is the way of the traffic that it matches.
	Direction Direction `json:"direction"`

	// Protocol is tcp or all. Rules for other protocols are left out.
	Protocol string `json:"protocol"`

	// StartPort is the first port that it matches.
	StartPort int32 `json:"startPort"`

	// EndPort is the last port that it matches.
	EndPort int32 `json:"endPort"`

	// CIDRs are the sources of incoming traffic, or the destinations of outgoing traffic.
	CIDRs []string `json:"cidrs"`
}

// StrayRule is a rule that lets traffic in and has a marker of the namespace, but no object. A restore leaves such rules,
// if the spec has changed since the backup.
type StrayRule struct {
	// ID is its CloudStack ID.
	ID string `json:"id"`

	// Kind is the kind of object that made it.
	Kind string `json:"kind"`

	// Protocol is its protocol.
	Protocol string `json:"protocol"`

	// StartPort is its first port, or its public one.
	// +optional
	StartPort int32 `json:"startPort,omitempty"`

	// EndPort is its last port.
	// +optional
	EndPort int32 `json:"endPort,omitempty"`

	// PrivatePort is the port on the VMs that it leads to.
	// +optional
	PrivatePort int32 `json:"privatePort,omitempty"`

	// VirtualMachineID is the VM of a forwarded port.
	// +optional
	VirtualMachineID string `json:"virtualMachineID,omitempty"`

	// CIDRs are its sources.
	// +optional
	CIDRs []CIDR `json:"cidrs,omitempty"`
}
