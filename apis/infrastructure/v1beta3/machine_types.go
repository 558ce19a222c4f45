package v1beta3

import (
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// ProviderIDPrefix comes before the VM's ID in a provider ID.
const ProviderIDPrefix = "cloudstack:///"

// MachineSettings are what a user says of a machine, in a CloudStackMachine or its template.
// +kubebuilder:validation:XValidation:rule="size(self.offering.?name.orValue(\"\")) + size(self.offering.?id.orValue(\"\")) > 0",message="set offering.name or offering.id"
// +kubebuilder:validation:XValidation:rule="size(self.template.?name.orValue(\"\")) + size(self.template.?id.orValue(\"\")) > 0",message="set template.name or template.id"
// +kubebuilder:validation:XValidation:rule="!has(self.affinity) || self.affinity.lowerAscii() in [\"\", \"no\"] || !has(self.affinityGroupIDs) || size(self.affinityGroupIDs) == 0",message="set affinity or affinityGroupIDs, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.cloudstackAffinityRef) || (has(self.affinity) && !(self.affinity.lowerAscii() in [\"\", \"no\"]))",message="cloudstackAffinityRef names the group that affinity makes; set affinity too"
type MachineSettings struct {
	// Name is unused.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`

	// ID is unused.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id,omitempty"`

	// Offering is the service offering. A control-plane machine needs 2 cores and 2048 MB.
	Offering Identifier `json:"offering"`

	// Template is the image to boot.
	Template Identifier `json:"template"`

	// DiskOffering adds one data disk, which is destroyed with the machine.
	// +optional
	DiskOffering DiskOffering `json:"diskOffering,omitzero"`

	// RootDiskSizeInGB overrides the template's disk size.
	// +optional
	// +kubebuilder:validation:Minimum=1
	RootDiskSizeInGB int64 `json:"rootDiskSizeInGB,omitempty"`

	// Networks gives the machine one NIC each. The first must be its failure domain's network.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Networks []MachineNetwork `json:"networks,omitempty"`

	// AdditionalNetworks gives the machine one further NIC each, whichever failure domain it is in.
	// +optional
	// +kubebuilder:validation:MaxItems=15
	AdditionalNetworks []MachineNetwork `json:"additionalNetworks,omitempty"`

	// SSHKey names a key pair registered in CloudStack.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	SSHKey string `json:"sshKey,omitempty"`

	// Details are passed to the deploy call. A custom offering is sized by cpuNumber, cpuSpeed
	// and memory.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	Details map[string]cloudv1.DetailValue `json:"details,omitempty"`

	// Affinity keeps the machines of one control plane or MachineSet together (pro) or apart
	// (anti). The forms soft-pro and soft-anti are preferences, which never fail a deployment.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.lowerAscii() in [\"\", \"no\", \"pro\", \"anti\", \"soft-pro\", \"soft-anti\"]",message="must be no, pro, anti, soft-pro or soft-anti"
	Affinity Affinity `json:"affinity,omitempty"`

	// AffinityGroupIDs are existing affinity groups to join.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=64
	AffinityGroupIDs []string `json:"affinityGroupIDs,omitempty"`

	// AffinityGroupRef overrides, by its name, the name of the group that affinity makes. A group
	// of that name and type that exists already is used as it is.
	// +optional
	// +kubebuilder:validation:XValidation:rule="has(self.name) && size(self.name) > 0 && size(self.name) <= 255",message="set name, with at most 255 characters"
	AffinityGroupRef *corev1.ObjectReference `json:"cloudstackAffinityRef,omitempty"`

	// FailureDomainName wins over the Machine's failure domain. With neither, machines are
	// spread evenly, and a worker for which one domain has no room goes to another.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	FailureDomainName string `json:"failureDomainName,omitempty"`

	// FailureDomainNames limits the machine to some of the cluster's failure domains.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=253
	FailureDomainNames []string `json:"failureDomainNames,omitempty"`

	// UncompressedUserData turns gzip off. Unset, only what cloud-init reads is compressed.
	// +optional
	UncompressedUserData *bool `json:"uncompressedUserData,omitempty"`
}

// MayBeIn reports whether the settings allow a failure domain.
func (s *MachineSettings) MayBeIn(domain string) bool {
	return (s.FailureDomainName == "" || s.FailureDomainName == domain) &&
		(len(s.FailureDomainNames) == 0 || slices.Contains(s.FailureDomainNames, domain))
}

// Affinity says how the machines of one group are placed on hosts.
type Affinity string

// Affinities, in their normal form.
const (
	AffinityNone     Affinity = ""
	AffinityPro      Affinity = "pro"
	AffinityAnti     Affinity = "anti"
	AffinitySoftPro  Affinity = "soft-pro"
	AffinitySoftAnti Affinity = "soft-anti"
)

// Normal returns one of the Affinity constants for any accepted spelling.
func (a Affinity) Normal() Affinity {
	if lower := Affinity(strings.ToLower(string(a))); lower != "no" {
		return lower
	}
	return AffinityNone
}

// DiskOffering is a data disk. The bootstrap config formats and mounts it.
// +kubebuilder:validation:XValidation:rule="self.?customSizeInGB.orValue(0) == 0 || size(self.?name.orValue(\"\")) + size(self.?id.orValue(\"\")) > 0",message="customSizeInGB needs the name or id of a custom disk offering"
type DiskOffering struct {
	Identifier `json:",inline"`

	// CustomSizeInGB is needed by a custom offering, and refused by any other.
	// +optional
	// +kubebuilder:validation:Minimum=0
	CustomSizeInGB int64 `json:"customSizeInGB,omitempty"`

	// MountPath is unused.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	MountPath string `json:"mountPath,omitempty"`

	// Device is unused.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Device string `json:"device,omitempty"`

	// Filesystem is unused.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Filesystem string `json:"filesystem,omitempty"`

	// Label is unused.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Label string `json:"label,omitempty"`
}

// MachineNetwork is one NIC. The ID wins over the name.
// +kubebuilder:validation:XValidation:rule="size(self.?name.orValue(\"\")) + size(self.?id.orValue(\"\")) > 0",message="set the network's name or id"
type MachineNetwork struct {
	Identifier `json:",inline"`

	// IP is a fixed address in the network's range. It suits only a template with one replica.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || (isIP(self) && ip(self).family() == 4)",message="must be an IPv4 address"
	IP string `json:"ip,omitempty"`
}

// CloudStackMachineSpec is the desired state of one machine.
// +kubebuilder:validation:XValidation:rule="has(self.offering) ? has(oldSelf.offering) && self.offering == oldSelf.offering : !has(oldSelf.offering)",message="offering cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.template) ? has(oldSelf.template) && self.template == oldSelf.template : !has(oldSelf.template)",message="template cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.diskOffering) ? has(oldSelf.diskOffering) && self.diskOffering == oldSelf.diskOffering : !has(oldSelf.diskOffering)",message="diskOffering cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.rootDiskSizeInGB) ? has(oldSelf.rootDiskSizeInGB) && self.rootDiskSizeInGB == oldSelf.rootDiskSizeInGB : !has(oldSelf.rootDiskSizeInGB)",message="rootDiskSizeInGB cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.networks) ? has(oldSelf.networks) && self.networks == oldSelf.networks : !has(oldSelf.networks)",message="networks cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.additionalNetworks) ? has(oldSelf.additionalNetworks) && self.additionalNetworks == oldSelf.additionalNetworks : !has(oldSelf.additionalNetworks)",message="additionalNetworks cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.sshKey) ? has(oldSelf.sshKey) && self.sshKey == oldSelf.sshKey : !has(oldSelf.sshKey)",message="sshKey cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.details) ? has(oldSelf.details) && self.details == oldSelf.details : !has(oldSelf.details)",message="details cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.affinity) ? has(oldSelf.affinity) && self.affinity == oldSelf.affinity : !has(oldSelf.affinity)",message="affinity cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.affinityGroupIDs) ? has(oldSelf.affinityGroupIDs) && self.affinityGroupIDs == oldSelf.affinityGroupIDs : !has(oldSelf.affinityGroupIDs)",message="affinityGroupIDs cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.cloudstackAffinityRef) ? has(oldSelf.cloudstackAffinityRef) && self.cloudstackAffinityRef == oldSelf.cloudstackAffinityRef : !has(oldSelf.cloudstackAffinityRef)",message="cloudstackAffinityRef cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.failureDomainName) ? has(oldSelf.failureDomainName) && self.failureDomainName == oldSelf.failureDomainName : !has(oldSelf.failureDomainName)",message="failureDomainName cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.failureDomainNames) ? has(oldSelf.failureDomainNames) && self.failureDomainNames == oldSelf.failureDomainNames : !has(oldSelf.failureDomainNames)",message="failureDomainNames cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.uncompressedUserData) ? has(oldSelf.uncompressedUserData) && self.uncompressedUserData == oldSelf.uncompressedUserData : !has(oldSelf.uncompressedUserData)",message="uncompressedUserData cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="has(self.instanceID) ? has(oldSelf.instanceID) && self.instanceID == oldSelf.instanceID : !has(oldSelf.instanceID)",message="instanceID cannot be changed; roll the machine out from a new template"
// +kubebuilder:validation:XValidation:rule="size(oldSelf.?providerID.orValue(\"\")) == 0 || (has(self.providerID) && self.providerID == oldSelf.providerID)",message="providerID cannot be changed once set"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.binding) || has(self.binding)",message="binding cannot be removed; apply or patch the object instead of replacing it"
// +kubebuilder:validation:XValidation:rule="size(oldSelf.?providerID.orValue(\"\")) == 0 || !has(oldSelf.binding) || !has(self.binding) || self.binding.vm == oldSelf.binding.vm",message="binding.vm cannot be changed once the VM has run"
type CloudStackMachineSpec struct {
	MachineSettings `json:",inline"`

	// InstanceID adopts an existing VM instead of deploying one. It needs the Secret's
	// allow-import annotation.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	InstanceID string `json:"instanceID,omitempty"`

	// ProviderID is written by the provider once the VM runs. From then on the VM is never
	// rebuilt.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || self.matches('^cloudstack:///[A-Za-z0-9-]+$')",message="must be cloudstack:/// followed by a VM's ID"
	ProviderID string `json:"providerID,omitempty"`

	// Binding is written by the provider. Leave it out of manifests.
	// +optional
	Binding *MachineBinding `json:"binding,omitempty"`

	// Paused is written by the provider, and mirrors Cluster API's pause.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Crossplane is the part of the spec that Crossplane gives every composite, along with its schema.
	// +optional
	Crossplane *Machinery `json:"crossplane,omitempty"`
}

// PinnedVM returns the ID of the one VM that this machine can ever be, or "" while one may still
// be deployed.
func (s *CloudStackMachineSpec) PinnedVM() string {
	if s.ProviderID != "" {
		return strings.TrimPrefix(s.ProviderID, ProviderIDPrefix)
	}
	return s.InstanceID
}

// MachineBinding holds what rendering needs to know of the Machine and its cluster. It is in the
// spec so that it survives a move or a restore.
type MachineBinding struct {
	// VM is what the VM is deployed with. It changes only to move a worker that has not run.
	VM VMBinding `json:"vm"`

	// Refusals are the failure domains that the machine has left because they had no room for it.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Refusals []Refusal `json:"refusals,omitempty"`

	// Attachments are what the VM is connected to. They follow the cluster's settings.
	// +optional
	Attachments Attachments `json:"attachments,omitzero"`

	// Power follows the cluster's controlPlanePower, for a control-plane machine whose VM has run.
	// +optional
	Power cloudv1.PowerState `json:"power,omitempty"`
}

// Refusal is a failure domain that lacked hosts, addresses or quota.
type Refusal struct {
	// FailureDomain is the domain's name.
	// +kubebuilder:validation:MaxLength=253
	FailureDomain string `json:"failureDomain"`

	// Time is when the machine left it.
	Time metav1.Time `json:"time"`
}

// VMBinding is what a machine's VM is deployed with.
// +structType=atomic
type VMBinding struct {
	// Machine is the name of the Machine that owns this object.
	// +kubebuilder:validation:MaxLength=253
	Machine string `json:"machine"`

	// Cluster is the name of the Machine's Cluster.
	// +kubebuilder:validation:MaxLength=253
	Cluster string `json:"cluster"`

	// CloudStackCluster is the name of that Cluster's infrastructure.
	// +kubebuilder:validation:MaxLength=253
	CloudStackCluster string `json:"cloudStackCluster"`

	// Pool names the machines that this one is spread among.
	// +optional
	// +kubebuilder:validation:MaxLength=320
	Pool string `json:"pool,omitempty"`

	// ControlPlane is true for a control-plane machine.
	// +optional
	ControlPlane bool `json:"controlPlane,omitempty"`

	// BootstrapSecret is the name of the Secret that holds the user data.
	// +kubebuilder:validation:MaxLength=253
	BootstrapSecret string `json:"bootstrapSecret"`

	// FailureDomain is the name of the domain that the machine is in.
	// +kubebuilder:validation:MaxLength=253
	FailureDomain string `json:"failureDomain"`

	// Part is the value of the part label on the resources of its network.
	// +kubebuilder:validation:MaxLength=63
	Part string `json:"part"`

	// ProviderConfig is the name of the domain's config.
	// +kubebuilder:validation:MaxLength=253
	ProviderConfig string `json:"providerConfig"`

	// ZoneID is the CloudStack ID of the domain's zone.
	// +kubebuilder:validation:MaxLength=64
	ZoneID string `json:"zoneID"`

	// NetworkID is the CloudStack ID of the domain's network.
	// +kubebuilder:validation:MaxLength=64
	NetworkID string `json:"networkID"`

	// VirtualIP is the cluster's endpoint address, where the machines hold it themselves. No VM
	// may get it as its own.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	VirtualIP string `json:"virtualIP,omitempty"`

	// SecurityGroupID is the CloudStack ID of the security group that the VM joins, if any.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	SecurityGroupID string `json:"securityGroupID,omitempty"`

	// LiteralUserData turns CAPC's placeholders off. A claim's machines use none, and a team's text may look like one.
	// +optional
	LiteralUserData bool `json:"literalUserData,omitempty"`

	// AffinityGroup is the group that the machine's affinity puts it in.
	// +optional
	AffinityGroup *AffinityGroup `json:"affinityGroup,omitempty"`
}

// Attachments are the resources of its cluster that a machine's VM is connected to.
type Attachments struct {
	// LoadBalancerRules are the names of the rules that it is a member of.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=253
	LoadBalancerRules []string `json:"loadBalancerRules,omitempty"`

	// SSH is the public port that is forwarded to it.
	// +optional
	SSH *SSHForward `json:"ssh,omitempty"`

	// CKSCluster is the name of the CKSCluster that lists it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	CKSCluster string `json:"cksCluster,omitempty"`
}

// SSHForward is a public port that leads to a machine's port 22.
type SSHForward struct {
	// PublicIP is the name of the cluster's PublicIP.
	// +kubebuilder:validation:MaxLength=253
	PublicIP string `json:"publicIP"`

	// Port is the public port.
	Port int32 `json:"port"`

	// InVPC is true if the address belongs to a VPC.
	// +optional
	InVPC bool `json:"inVPC,omitempty"`
}

// CloudStackMachineStatus is the observed state of one machine.
type CloudStackMachineStatus struct {
	xpv2.ConditionedStatus `json:",inline"`

	// Initialization reports the first provisioning.
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`

	// Ready repeats initialization.provisioned, for scripts written for CAPC. The Ready
	// condition tells whether the VM runs now.
	// +optional
	Ready bool `json:"ready,omitempty"`

	// FailureDomain is the domain that the machine is in.
	// +optional
	FailureDomain string `json:"failureDomain,omitempty"`

	// Addresses has one InternalIP for each NIC.
	// +optional
	Addresses []corev1.NodeAddress `json:"addresses,omitempty"`

	// InstanceID is the CloudStack ID of the VM.
	// +optional
	InstanceID string `json:"instanceID,omitempty"`

	// InstanceState is the VM's state, in CloudStack's words.
	// +optional
	InstanceState string `json:"instanceState,omitempty"`

	// InstanceStateLastUpdated is when the VM last became ready, or stopped being so.
	// +optional
	InstanceStateLastUpdated *metav1.Time `json:"instanceStateLastUpdated,omitempty"`

	// Status is Success once the VM has been deployed, for scripts written for CAPC.
	// +optional
	Status string `json:"status,omitempty"`

	// Reason repeats the message of a fault, for scripts written for CAPC.
	// +optional
	Reason string `json:"reason,omitempty"`

	// SSH is the public address and port that lead to the machine's port 22.
	// +optional
	SSH *Endpoint `json:"ssh,omitempty"`
}

// A CloudStackMachine provides the VM of one Machine.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=cluster-api
// +kubebuilder:printcolumn:name="CLUSTER",type="string",JSONPath=".metadata.labels.cluster\\.x-k8s\\.io/cluster-name"
// +kubebuilder:printcolumn:name="STATE",type="string",JSONPath=".status.instanceState"
// +kubebuilder:printcolumn:name="ADDRESS",type="string",JSONPath=".status.addresses[0].address"
// +kubebuilder:printcolumn:name="REASON",type="string",JSONPath=".status.conditions[?(@.type=='ResourcesReady')].reason"
// +kubebuilder:printcolumn:name="DOMAIN",type="string",JSONPath=".status.failureDomain",priority=1
// +kubebuilder:printcolumn:name="SSH-PORT",type="integer",JSONPath=".status.ssh.port",priority=1
// +kubebuilder:printcolumn:name="PROVIDER-ID",type="string",JSONPath=".spec.providerID",priority=1
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='ResourcesReady')].message",priority=1
type CloudStackMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec CloudStackMachineSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status CloudStackMachineStatus `json:"status,omitzero"`
}
