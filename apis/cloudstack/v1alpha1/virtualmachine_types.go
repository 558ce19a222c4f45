package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// VirtualMachineParameters are the settings of a VirtualMachine.
//
// A VirtualMachine is a CloudStack instance. Deleting it destroys the disks that were deployed
// with it. Volumes attached later are kept.
// +kubebuilder:printcolumn:name="STATE",type="string",JSONPath=".status.atProvider.state"
// +kubebuilder:printcolumn:name="ADDRESS",type="string",JSONPath=".status.atProvider.nics[0].address"
// +kubebuilder:validation:XValidation:rule="has(self.name) ? has(oldSelf.name) && self.name == oldSelf.name : !has(oldSelf.name)",message="name cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.zone) ? has(oldSelf.zone) && self.zone == oldSelf.zone : !has(oldSelf.zone)",message="zone cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.offering) ? has(oldSelf.offering) && self.offering == oldSelf.offering : !has(oldSelf.offering)",message="offering cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.template) ? has(oldSelf.template) && self.template == oldSelf.template : !has(oldSelf.template)",message="template cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.reservedAddresses) ? has(oldSelf.reservedAddresses) && self.reservedAddresses == oldSelf.reservedAddresses : !has(oldSelf.reservedAddresses)",message="reservedAddresses cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.dataDisk) ? has(oldSelf.dataDisk) && self.dataDisk == oldSelf.dataDisk : !has(oldSelf.dataDisk)",message="dataDisk cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.rootDiskSizeGiB) ? has(oldSelf.rootDiskSizeGiB) && self.rootDiskSizeGiB == oldSelf.rootDiskSizeGiB : !has(oldSelf.rootDiskSizeGiB)",message="rootDiskSizeGiB cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.sshKeyPair) ? has(oldSelf.sshKeyPair) && self.sshKeyPair == oldSelf.sshKeyPair : !has(oldSelf.sshKeyPair)",message="sshKeyPair cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.details) ? has(oldSelf.details) && self.details == oldSelf.details : !has(oldSelf.details)",message="details cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.userData) ? has(oldSelf.userData) && self.userData == oldSelf.userData : !has(oldSelf.userData)",message="userData cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="size(self.networks) == size(oldSelf.networks) && self.networks.all(n, oldSelf.networks.exists(o, (has(n.name) ? has(o.name) && n.name == o.name : !has(o.name)) && (has(n.ip) ? has(o.ip) && n.ip == o.ip : !has(o.ip)) && (has(o.networkRef) || has(o.networkSelector) || (has(n.networkID) ? has(o.networkID) && n.networkID == o.networkID : !has(o.networkID)))))",message="networks cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.affinityGroupRefs) || has(oldSelf.affinityGroupSelector) || (has(self.affinityGroupIDs) ? has(oldSelf.affinityGroupIDs) && self.affinityGroupIDs == oldSelf.affinityGroupIDs : !has(oldSelf.affinityGroupIDs))",message="affinityGroupIDs cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.affinityGroupSelector) || (has(self.affinityGroupRefs) ? has(oldSelf.affinityGroupRefs) && self.affinityGroupRefs == oldSelf.affinityGroupRefs : !has(oldSelf.affinityGroupRefs))",message="affinityGroupRefs cannot be changed; replace the resource"
// +kubebuilder:validation:XValidation:rule="has(self.securityGroupIDs) ? has(oldSelf.securityGroupIDs) && self.securityGroupIDs == oldSelf.securityGroupIDs : !has(oldSelf.securityGroupIDs)",message="securityGroupIDs cannot be changed; replace the resource"
type VirtualMachineParameters struct {
	// Name is the VM's host name. It defaults to the object's name.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z]([a-zA-Z0-9-]*[a-zA-Z0-9])?$`
	Name string `json:"name,omitempty"`

	// DisplayName is what CloudStack's user interface shows. It defaults to the name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	DisplayName string `json:"displayName,omitempty"`

	// Zone is the zone that holds it.
	Zone Lookup `json:"zone"`

	// Offering is the service offering.
	Offering Lookup `json:"offering"`

	// Template is the image to boot. Among equal names, the caller's own template comes first, then a
	// featured one, then one that is shared with the caller.
	Template Lookup `json:"template"`

	// Networks gives the VM one NIC each, in order. The first is its default.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Networks []VirtualMachineNetwork `json:"networks"`

	// ReservedAddresses are addresses that no NIC may get, such as a cluster's virtual IP.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:Format=ipv4
	// +kubebuilder:validation:items:MaxLength=15
	ReservedAddresses []string `json:"reservedAddresses,omitempty"`

	// DataDisk adds one disk, which is destroyed with the VM.
	// +optional
	DataDisk *DataDisk `json:"dataDisk,omitempty"`

	// RootDiskSizeGiB overrides the template's disk size.
	// +optional
	// +kubebuilder:validation:Minimum=1
	RootDiskSizeGiB int64 `json:"rootDiskSizeGiB,omitempty"`

	// SSHKeyPair names a key pair registered in CloudStack.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	SSHKeyPair string `json:"sshKeyPair,omitempty"`

	// Details are passed to the deploy call. A custom offering is sized by cpuNumber, cpuSpeed
	// and memory.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	Details map[string]DetailValue `json:"details,omitempty"`

	// AffinityGroupIDs are the IDs of the affinity groups to join.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=64
	AffinityGroupIDs []string `json:"affinityGroupIDs,omitempty"`

	// AffinityGroupRefs name AffinityGroups in this namespace, which fill in affinityGroupIDs.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	AffinityGroupRefs []xpv2.Reference `json:"affinityGroupRefs,omitempty"`

	// AffinityGroupSelector picks AffinityGroups in this namespace, which fill in affinityGroupRefs.
	// +optional
	AffinityGroupSelector *xpv2.Selector `json:"affinityGroupSelector,omitempty"`

	// SecurityGroupIDs are the IDs of the security groups to join, in place of the account's default one.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=64
	SecurityGroupIDs []string `json:"securityGroupIDs,omitempty"`

	// UserData is handed to the guest at its first boot.
	// +optional
	UserData *UserData `json:"userData,omitempty"`

	// Minimum refuses to deploy with an offering that is smaller.
	// +optional
	Minimum *Size `json:"minimum,omitempty"`

	// PowerState stops or starts a VM that has run, and keeps it so. Without it, a VM that somebody has stopped stays
	// stopped, and is not Ready.
	// +optional
	PowerState PowerState `json:"powerState,omitempty"`
}

// PowerState is Running or Stopped.
// +kubebuilder:validation:Enum=Running;Stopped
type PowerState string

// The power states, as CloudStack spells them.
const (
	PowerRunning PowerState = "Running"
	PowerStopped PowerState = "Stopped"
)

// VirtualMachineNetwork is one NIC of a VM.
// +kubebuilder:validation:XValidation:rule="has(self.name) || has(self.networkID) || has(self.networkRef) || has(self.networkSelector)",message="set name, networkID, networkRef or networkSelector"
type VirtualMachineNetwork struct {
	// Name finds the network in the VM's zone. An ID wins over it.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`

	// NetworkID is the CloudStack ID of the network.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	NetworkID string `json:"networkID,omitempty"`

	// NetworkRef names a Network in this namespace, which fills in networkID.
	// +optional
	NetworkRef *xpv2.Reference `json:"networkRef,omitempty"`

	// NetworkSelector picks a Network in this namespace, which fills in networkRef.
	// +optional
	NetworkSelector *xpv2.Selector `json:"networkSelector,omitempty"`

	// IP is a fixed address in the network's range.
	// +optional
	// +kubebuilder:validation:Format=ipv4
	// +kubebuilder:validation:MaxLength=15
	IP string `json:"ip,omitempty"`
}

// DetailValue is the value of one VM setting. CloudStack takes no tab, and no other control character but line ends.
// +kubebuilder:validation:MaxLength=5120
// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
type DetailValue string

// DataDisk is a disk made with a VM.
type DataDisk struct {
	// Offering is the disk offering.
	Offering Lookup `json:"offering"`

	// SizeGiB is needed by a custom offering, and refused by any other.
	// +optional
	// +kubebuilder:validation:Minimum=1
	SizeGiB int64 `json:"sizeGiB,omitempty"`
}

// UserData says where a VM's user data is and how to prepare it. The Secret is read only when
// the VM is deployed.
type UserData struct {
	// SecretRef names a key of a Secret in this namespace.
	SecretRef SecretKey `json:"secretRef"`

	// Compression is applied before sending. By default only what cloud-init reads is compressed,
	// since Ignition and Talos cannot read gzip. Nothing is where the template adds user data of its own.
	// +optional
	Compression Compression `json:"compression,omitempty"`

	// Hostname replaces each "ds.meta_data.hostname" placeholder in double braces.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Hostname string `json:"hostname,omitempty"`

	// FailureDomain replaces each occurrence of the text "ds.meta_data.failuredomain".
	// +optional
	// +kubebuilder:validation:MaxLength=255
	FailureDomain string `json:"failureDomain,omitempty"`

	// ZoneLabel replaces each occurrence of the text "~cloudstack-zone-label~".
	// +optional
	// +kubebuilder:validation:MaxLength=255
	ZoneLabel string `json:"zoneLabel,omitempty"`
}

// ZoneLabelPlaceholder cannot be part of a label, a taint or an SSH key, and Ignition's encoding leaves it as it is.
const ZoneLabelPlaceholder = "~cloudstack-zone-label~"

// SecretKey names one key of a Secret in the same namespace.
type SecretKey struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Key is the key in its data.
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}

// Compression is an encoding of user data.
// +kubebuilder:validation:Enum=Gzip;None
type Compression string

// User data encodings.
const (
	CompressionGzip Compression = "Gzip"
	CompressionNone Compression = "None"
)

// Size is the computing power of a VM.
type Size struct {
	// CPUs is a number of cores.
	// +optional
	// +kubebuilder:validation:Minimum=1
	CPUs int32 `json:"cpus,omitempty"`

	// MemoryMiB is an amount of memory.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MemoryMiB int32 `json:"memoryMiB,omitempty"`
}

// NIC is a network interface of a VM.
type NIC struct {
	// NetworkID is the ID of its network.
	// +optional
	NetworkID string `json:"networkID,omitempty"`

	// Address is its IPv4 address.
	// +optional
	Address string `json:"address,omitempty"`

	// MAC is its hardware address.
	// +optional
	MAC string `json:"mac,omitempty"`
}

// VirtualMachineObservation is what CloudStack reports of a VirtualMachine.
// +structType=atomic
type VirtualMachineObservation struct {
	Observation `json:",inline"`

	// Name is its host name.
	// +optional
	Name string `json:"name,omitempty"`

	// DisplayName is what CloudStack's user interface shows.
	// +optional
	DisplayName string `json:"displayName,omitempty"`

	// ZoneID is the ID of its zone.
	// +optional
	ZoneID string `json:"zoneID,omitempty"`

	// OfferingID is the ID of its service offering.
	// +optional
	OfferingID string `json:"offeringID,omitempty"`

	// TemplateID is the ID of its template.
	// +optional
	TemplateID string `json:"templateID,omitempty"`

	// CPUs is its number of cores.
	// +optional
	CPUs int32 `json:"cpus,omitempty"`

	// MemoryMiB is its memory.
	// +optional
	MemoryMiB int32 `json:"memoryMiB,omitempty"`

	// NICs are its network interfaces, in order.
	// +optional
	NICs []NIC `json:"nics,omitempty"`
}

// VirtualMachineStatus is the observed state of a VirtualMachine.
type VirtualMachineStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what CloudStack last reported.
	// +optional
	AtProvider VirtualMachineObservation `json:"atProvider,omitzero"`

	// HasRun is true once the VM has been seen running. From then on it is never deployed again.
	// +optional
	HasRun bool `json:"hasRun,omitempty"`

	// GotReservedAddress is true once a VM has started with a reserved address, and was discarded for it.
	// +optional
	GotReservedAddress bool `json:"gotReservedAddress,omitempty"`

	// Destroying is set from just before a VM with disks is destroyed until nothing of it is left.
	// +optional
	Destroying *Destroying `json:"destroying,omitempty"`
}

// Destroying names what a destroy that fails on its way can leave behind.
type Destroying struct {
	// VirtualMachineID is the VM, which ordinary users no longer see once it is destroyed.
	VirtualMachineID string `json:"virtualMachineID"`

	// DataDiskID is the disk that was made with the VM, to which nothing else leads once it is detached.
	// +optional
	DataDiskID string `json:"dataDiskID,omitempty"`
}
