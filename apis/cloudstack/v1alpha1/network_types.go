package v1alpha1

import (
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// NetworkParameters are the settings of a Network.
//
// A Network is a guest network: isolated, routed or a VPC tier, or an existing one of any type.
// +kubebuilder:printcolumn:name="TYPE",type="string",JSONPath=".status.atProvider.type"
// +kubebuilder:printcolumn:name="CIDR",type="string",JSONPath=".status.atProvider.cidr"
// +kubebuilder:printcolumn:name="STATE",type="string",JSONPath=".status.atProvider.state"
// +kubebuilder:validation:XValidation:rule="!has(self.existingID) || (has(self.useExisting) && self.useExisting)",message="existingID needs useExisting: true"
// +kubebuilder:validation:XValidation:rule="!(has(self.useExisting) && self.useExisting) || (has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name))",message="name cannot be changed with useExisting; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.gateway) == has(self.netmask)",message="set gateway and netmask together"
// +kubebuilder:validation:XValidation:rule="has(self.zone) == has(oldSelf.zone) && (!has(self.zone) || self.zone == oldSelf.zone)",message="zone cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.offering) == has(oldSelf.offering) && (!has(self.offering) || self.offering == oldSelf.offering)",message="offering cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.gateway) == has(oldSelf.gateway) && (!has(self.gateway) || self.gateway == oldSelf.gateway)",message="gateway cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.netmask) == has(oldSelf.netmask) && (!has(self.netmask) || self.netmask == oldSelf.netmask)",message="netmask cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.cidrSize) == has(oldSelf.cidrSize) && (!has(self.cidrSize) || self.cidrSize == oldSelf.cidrSize)",message="cidrSize cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.networkDomain) == has(oldSelf.networkDomain) && (!has(self.networkDomain) || self.networkDomain == oldSelf.networkDomain)",message="networkDomain cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.useExisting) == has(oldSelf.useExisting) && (!has(self.useExisting) || self.useExisting == oldSelf.useExisting)",message="useExisting cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.existingID) == has(oldSelf.existingID) && (!has(self.existingID) || self.existingID == oldSelf.existingID)",message="existingID cannot be changed; replace the resource"
type NetworkParameters struct {
	// Name is the network's name in CloudStack. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// Zone is the zone that holds it.
	Zone Lookup `json:"zone"`

	// UseExisting uses a network of this name if the zone has one; failing an exact match, letter
	// case is ignored. One that this installation did not make is borrowed: never changed or
	// deleted. One that it made is shared, and deleted with its last user. If there is none,
	// it is created with the name in lower case.
	// +optional
	UseExisting bool `json:"useExisting,omitempty"`

	// ExistingID is the ID of a network to use where useExisting finds none by name. When it is
	// set, none is created.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ExistingID string `json:"existingID,omitempty"`

	// Offering is the network offering. It defaults to CloudStack's own for an isolated network
	// with source NAT, or for a VPC tier.
	// +optional
	Offering *Lookup `json:"offering,omitempty"`

	// Gateway is the address of the network's router. A VPC tier without one gets the first
	// free /24 of its VPC.
	// +optional
	// +kubebuilder:validation:Format=ipv4
	// +kubebuilder:validation:MaxLength=15
	Gateway string `json:"gateway,omitempty"`

	// Netmask goes with the gateway, for example 255.255.255.0.
	// +optional
	// +kubebuilder:validation:Format=ipv4
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="self.matches('^((255[.]){3}(0|128|192|224|240|248|252)|(255[.]){0,2}(128|192|224|240|248|252|254|255)([.]0)+)$')",message="must be a netmask with room for hosts, such as 255.255.255.0"
	Netmask string `json:"netmask,omitempty"`

	// CIDRSize is the prefix length of a routed network, whose subnet CloudStack picks.
	// It defaults to 24.
	// +optional
	// +kubebuilder:validation:Minimum=8
	// +kubebuilder:validation:Maximum=30
	CIDRSize int32 `json:"cidrSize,omitempty"`

	// NetworkDomain is the DNS suffix of the network's VMs.
	// +optional
	// +kubebuilder:validation:MaxLength=190
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || self.matches('^[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?([.][a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?)*$')",message="must be a DNS name: labels of up to 63 letters, digits and inner hyphens, joined by dots"
	NetworkDomain string `json:"networkDomain,omitempty"`

	// A VPC makes the network a tier of it.
	VPCLink `json:",inline"`

	// The ACL list of a tier can be changed at any time.
	ACLLink `json:",inline"`
}

// NetworkType says how a network's VMs are reached.
// +kubebuilder:validation:Enum=Isolated;VPCTier;Routed;Shared;L2
type NetworkType string

// Network types.
const (
	// NetworkIsolated is behind its own NAT router.
	NetworkIsolated NetworkType = "Isolated"
	// NetworkVPCTier is behind the NAT router of a VPC.
	NetworkVPCTier NetworkType = "VPCTier"
	// NetworkRouted is reached without NAT. With a VPC ID it is a tier of a routed VPC.
	NetworkRouted NetworkType = "Routed"
	// NetworkShared is reached directly, and an administrator makes it.
	NetworkShared NetworkType = "Shared"
	// NetworkL2 has no services from CloudStack.
	NetworkL2 NetworkType = "L2"
)

// BehindNAT reports whether the network's VMs are reached through a public IP address.
func (t NetworkType) BehindNAT() bool { return t == NetworkIsolated || t == NetworkVPCTier }

// The names of the ACL lists that CloudStack provides and nobody can edit.
const (
	ACLDefaultAllow = "default_allow"
	ACLDefaultDeny  = "default_deny"
)

// NetworkObservation is what CloudStack reports of a Network.
type NetworkObservation struct {
	Observation `json:",inline"`

	// Name is its name in CloudStack.
	// +optional
	Name string `json:"name,omitempty"`

	// ZoneID is the ID of its zone. It is reported before creation too.
	// +optional
	ZoneID string `json:"zoneID,omitempty"`

	// Type says how its VMs are reached. Before creation it is what the offering will give.
	// +optional
	Type NetworkType `json:"type,omitempty"`

	// CIDR is its address range.
	// +optional
	CIDR string `json:"cidr,omitempty"`

	// Gateway is the address of its router.
	// +optional
	Gateway string `json:"gateway,omitempty"`

	// VPCID is the ID of the VPC that it is a tier of.
	// +optional
	VPCID string `json:"vpcID,omitempty"`

	// ACLID is the ID of a tier's ACL list.
	// +optional
	ACLID string `json:"aclID,omitempty"`

	// ACLName is the name of a tier's ACL list. CloudStack's fixed lists are default_allow and
	// default_deny.
	// +optional
	ACLName string `json:"aclName,omitempty"`

	// ACLGlobal is true if that list is of no VPC. Only root admins can change it, and others use it too.
	// +optional
	ACLGlobal bool `json:"aclGlobal,omitempty"`

	// EgressAllowedByDefault is true where VMs can reach out without egress rules.
	// +optional
	EgressAllowedByDefault bool `json:"egressAllowedByDefault,omitempty"`

	// SourceNATAddress is the public address that traffic from its VMs comes from.
	// +optional
	SourceNATAddress string `json:"sourceNATAddress,omitempty"`

	// UserDataProvider is what hands its VMs their user data, such as VirtualRouter or ConfigDrive.
	// Before creation it is what the offering will give.
	// +optional
	UserDataProvider string `json:"userDataProvider,omitempty"`

	// Services are the names of what it gives its VMs, joined by commas. Before creation they are the offering's.
	// +optional
	Services string `json:"services,omitempty"`

	// SinglePurposeAddresses is true without conserve mode, where a public address serves only one of
	// source NAT, load balancing and port forwarding.
	// +optional
	SinglePurposeAddresses bool `json:"singlePurposeAddresses,omitempty"`

	// ZoneNetworking is set for a zone whose networking is not the ordinary advanced one.
	// +optional
	ZoneNetworking ZoneNetworking `json:"zoneNetworking,omitempty"`
}

// Offers reports whether Services has a name.
func (o NetworkObservation) Offers(service string) bool {
	return slices.Contains(strings.Split(o.Services, ","), service)
}

// The services that a cluster depends on.
const (
	ServiceUserData       = "UserData"
	ServiceLoadBalancer   = "Lb"
	ServiceFirewall       = "Firewall"
	ServicePortForwarding = "PortForwarding"
	ServiceSecurityGroup  = "SecurityGroup"
)

// ZoneNetworking is a kind of zone that limits what a network can do.
// +kubebuilder:validation:Enum=Basic;NSX
type ZoneNetworking string

// Kinds of zone.
const (
	// ZoneBasic lets no VM name its network.
	ZoneBasic ZoneNetworking = "Basic"
	// ZoneNSX takes no rule for every type of ICMP.
	ZoneNSX ZoneNetworking = "NSX"
)

// UserDataByConfigDrive is the UserDataProvider that attaches a disk to each VM, in place of the
// router's metadata service.
const UserDataByConfigDrive = "ConfigDrive"

// AddressHolder says what has an address of a network.
// +kubebuilder:validation:Enum=Router;Unknown
type AddressHolder string

// Holders of an address.
const (
	HolderRouter  AddressHolder = "Router"
	HolderUnknown AddressHolder = "Unknown"
)

// NetworkStatus is the observed state of a Network.
type NetworkStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider NetworkObservation `json:"atProvider,omitzero"`

	// UntrackedVMs are the VMs on it that were made for this namespace, and have no VirtualMachine.
	// They are looked for only while a composed Network may not be created.
	// +optional
	UntrackedVMs []string `json:"untrackedVMs,omitempty"`

	// VirtualIPHolder is Router if the network's router has the address of a cluster's endpoint, and Unknown if CloudStack
	// hides whether it does. It is looked for only in a cluster's preflight.
	// +optional
	VirtualIPHolder AddressHolder `json:"virtualIPHolder,omitempty"`

	// ForeignRules are the other rules that filter its traffic: ACL items, routing firewall rules, and
	// egress rules that deny. Only a composed Network reports them.
	// +optional
	ForeignRules []ForeignRule `json:"foreignRules,omitempty"`

	// StrayRules are the ACL items and routing firewall rules that a composed Network has found, until they have an object or are gone.
	// +optional
	StrayRules []StrayRule `json:"strayRules,omitempty"`

	// ShieldedVMs counts the VMs on it that cannot reach out yet, and could with a cluster's egress rules. They are counted only
	// in a cluster's preflight.
	// +optional
	ShieldedVMs int32 `json:"shieldedVMs,omitempty"`
}
