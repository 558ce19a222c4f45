package v1beta3

import (
	"cmp"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// Defaults, which are applied when rendering and never written into a spec.
const (
	DefaultAPIServerPort = 6443
	DefaultSSHFirstPort  = 2200
	DefaultSSHPortCount  = 1000
)

// ClusterSettings are what a user says of a cluster, in a CloudStackCluster or its template.
// +kubebuilder:validation:XValidation:rule="!has(self.loadBalancer) || !has(self.loadBalancer.additionalPorts) || self.loadBalancer.additionalPorts.all(p, p.port != (self.?controlPlaneEndpoint.?port.orValue(0) == 0 ? 6443 : self.controlPlaneEndpoint.port))",message="loadBalancer.additionalPorts must not repeat the port of controlPlaneEndpoint"
// +kubebuilder:validation:XValidation:rule="!self.?ssh.?enabled.orValue(false) || [self.?controlPlaneEndpoint.?port.orValue(0) == 0 ? 6443 : self.controlPlaneEndpoint.port].all(p, p < self.ssh.?firstPort.orValue(2200) || p > self.ssh.?lastPort.orValue(self.ssh.?firstPort.orValue(2200) + 999))",message="the port of controlPlaneEndpoint lies in the SSH range; move ssh.firstPort and ssh.lastPort"
// +kubebuilder:validation:XValidation:rule="!self.?ssh.?enabled.orValue(false) || !has(self.loadBalancer) || !has(self.loadBalancer.additionalPorts) || self.loadBalancer.additionalPorts.all(p, p.port < self.ssh.?firstPort.orValue(2200) || p.port > self.ssh.?lastPort.orValue(self.ssh.?firstPort.orValue(2200) + 999))",message="one of loadBalancer.additionalPorts lies in the SSH range; move ssh.firstPort and ssh.lastPort"
type ClusterSettings struct {
	// ControlPlaneEndpoint is where the cluster's API is reached. Behind NAT, an empty host is
	// filled in with a free public address. On a shared or routed network it is a virtual IP
	// or a DNS name of yours.
	// +optional
	ControlPlaneEndpoint Endpoint `json:"controlPlaneEndpoint,omitzero"`

	// FailureDomains are the places where machines can run.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	FailureDomains []FailureDomain `json:"failureDomains"`

	// SyncWithACS lists the cluster and its VMs in CloudStack's Kubernetes service.
	// +optional
	SyncWithACS bool `json:"syncWithACS,omitempty"`

	// LoadBalancer adjusts the endpoint. It can be changed on a live cluster.
	// +optional
	LoadBalancer LoadBalancer `json:"loadBalancer,omitzero"`

	// SSH forwards one public port to each machine. It can be changed on a live cluster.
	// +optional
	SSH SSH `json:"ssh,omitzero"`

	// Services gives the cluster's Services of type LoadBalancer their addresses. It can be changed on a live cluster.
	// +optional
	Services Services `json:"services,omitzero"`

	// Volumes says what becomes of the CSI driver's volumes when the cluster is deleted. It defaults to Keep.
	// +optional
	Volumes VolumePolicy `json:"volumes,omitempty"`

	// ControlPlanePower stops or starts the control-plane machines' VMs, and keeps them so. A KubernetesCluster sets it to
	// hibernate, and pauses their health check meanwhile.
	// +optional
	ControlPlanePower cloudv1.PowerState `json:"controlPlanePower,omitempty"`

	// DeletionProtection refuses the deletion of this object, its Cluster, the Cluster's machines and
	// pools, and their namespace. Scaling, repairs and rollouts go on.
	// +optional
	DeletionProtection bool `json:"deletionProtection,omitempty"`
}

// Endpoint is a host and port. Unlike Cluster API's type, it accepts empty values.
type Endpoint struct {
	// Host is an IP address or a DNS name.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9._-]*$') || isIP(self)",message="must be an IP address or a DNS name, without a scheme or port"
	Host string `json:"host,omitempty"`

	// Port defaults to 6443.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`
}

// CIDR is an IPv4 range.
// +kubebuilder:validation:MaxLength=18
// +kubebuilder:validation:XValidation:rule="isCIDR(self) && cidr(self).ip().family() == 4",message="must be an IPv4 range, such as 192.0.2.0/24; write a single address as 192.0.2.7/32"
type CIDR string

// LoadBalancer says who may reach the control-plane machines, and on which ports.
type LoadBalancer struct {
	// Type says what serves the endpoint, where that is not CloudStack's load balancer. Once the
	// cluster has a network, it cannot change to or from External.
	// +optional
	Type EndpointType `json:"type,omitempty"`

	// AllowedCIDRs limits who may connect; by default anybody may. The cluster's own nodes are
	// always let in. Include the management cluster's address.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`

	// AdditionalPorts are further TCP ports that lead to the control-plane machines.
	// +optional
	// +listType=map
	// +listMapKey=port
	// +kubebuilder:validation:MaxItems=16
	AdditionalPorts []Port `json:"additionalPorts,omitempty"`
}

// EndpointType is what serves an endpoint.
// +kubebuilder:validation:Enum=VirtualIP;External
type EndpointType string

// Types of endpoint.
const (
	// EndpointVirtualIP is an address that the control-plane machines announce by ARP, as kube-vip
	// does. They are then kept to the networks where that works.
	EndpointVirtualIP EndpointType = "VirtualIP"
	// EndpointExternal is served by something else: a load balancer of yours, a control plane that runs
	// elsewhere, or one machine's fixed address. No public address is acquired, and none is kept from the VMs.
	EndpointExternal EndpointType = "External"
)

// Port is a TCP port of the endpoint.
type Port struct {
	// Port is the port on the endpoint.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// TargetPort is the port on the machines. It defaults to port.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	TargetPort int32 `json:"targetPort,omitempty"`
}

// SSH forwards ports of the endpoint's address to port 22 of the machines. On a network with security
// groups it opens port 22 itself.
// +kubebuilder:validation:XValidation:rule="!has(self.lastPort) || self.lastPort >= self.?firstPort.orValue(2200)",message="lastPort must not be below firstPort, which defaults to 2200"
type SSH struct {
	// Enabled gives each machine a port, shown in its status.ssh.
	// +optional
	Enabled bool `json:"enabled,omitempty"`

	// FirstPort is the lowest port to hand out. It defaults to 2200.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	FirstPort int32 `json:"firstPort,omitempty"`

	// LastPort is the highest port to hand out. It defaults to firstPort + 999.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	LastPort int32 `json:"lastPort,omitempty"`

	// AllowedCIDRs limits who may connect. It defaults to loadBalancer.allowedCIDRs.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	AllowedCIDRs []CIDR `json:"allowedCIDRs,omitempty"`
}

// Ports returns the range to hand out, with defaults applied.
func (s SSH) Ports() (first, last int32) {
	first = cmp.Or(s.FirstPort, DefaultSSHFirstPort)
	return first, cmp.Or(s.LastPort, min(first+DefaultSSHPortCount-1, 65535))
}

// Range spells the ports.
func (s SSH) Range() string {
	first, last := s.Ports()
	return fmt.Sprint(first, "-", last)
}

// CloudStackClusterSpec is the desired state of a cluster's infrastructure.
// +kubebuilder:validation:XValidation:rule="size(oldSelf.?controlPlaneEndpoint.?host.orValue(\"\")) == 0 || size(self.?controlPlaneEndpoint.?host.orValue(\"\")) == 0 || self.controlPlaneEndpoint.host == oldSelf.controlPlaneEndpoint.host",message="controlPlaneEndpoint.host cannot be changed: it is in the cluster's certificates"
// +kubebuilder:validation:XValidation:rule="size(oldSelf.?controlPlaneEndpoint.?host.orValue(\"\")) == 0 || self.?controlPlaneEndpoint.?port.orValue(0) == 0 || self.controlPlaneEndpoint.port == (oldSelf.controlPlaneEndpoint.?port.orValue(0) == 0 ? 6443 : oldSelf.controlPlaneEndpoint.port)",message="controlPlaneEndpoint.port cannot be changed once the host is set"
// +kubebuilder:validation:XValidation:rule="!has(self.binding) || !has(self.binding.endpoint) || (self.?controlPlaneEndpoint.?host.orValue(\"\") in [\"\", self.binding.endpoint.host] && self.?controlPlaneEndpoint.?port.orValue(0) in [0, self.binding.endpoint.port])",message="controlPlaneEndpoint must be empty or stay as binding.endpoint records it"
// +kubebuilder:validation:XValidation:rule="self.failureDomains.exists(n, oldSelf.failureDomains.exists(o, o.name == n.name))",message="at least one failure domain must stay; add the new ones first, and remove the last old one later"
// +kubebuilder:validation:XValidation:rule="self.failureDomains.all(n, oldSelf.failureDomains.all(o, o.name != n.name || o == n))",message="a failure domain cannot be changed; add one with a new name, then remove the old one"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.binding) || has(self.binding)",message="binding cannot be removed; apply or patch the object instead of replacing it"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?binding.?foundParts.hasValue() || (self.?loadBalancer.?type.orValue(\"\") == \"External\") == (oldSelf.?loadBalancer.?type.orValue(\"\") == \"External\")",message="loadBalancer.type cannot change to or from External once the cluster has a network"
type CloudStackClusterSpec struct {
	ClusterSettings `json:",inline"`

	// Binding is written by the provider. Leave it out of manifests.
	// +optional
	Binding *ClusterBinding `json:"binding,omitempty"`

	// Paused is written by the provider, and mirrors Cluster API's pause.
	// +optional
	Paused bool `json:"paused,omitempty"`
}

// Endpoint returns the cluster's endpoint, with defaults applied. Its host is empty until one is
// given or acquired.
func (s *CloudStackClusterSpec) Endpoint() Endpoint {
	if s.Binding != nil && s.Binding.Endpoint.Host != "" {
		return s.Binding.Endpoint
	}
	return Endpoint{Host: s.ControlPlaneEndpoint.Host, Port: cmp.Or(s.ControlPlaneEndpoint.Port, DefaultAPIServerPort)}
}

// ClusterBinding holds what rendering needs to know of Cluster API's objects. It is in the spec
// so that it survives a move or a restore.
// +kubebuilder:validation:XValidation:rule="self.cluster == oldSelf.cluster",message="binding.cluster cannot be changed"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.endpoint) || (has(self.endpoint) && self.endpoint == oldSelf.endpoint)",message="binding.endpoint cannot be changed"
type ClusterBinding struct {
	// Cluster is the name of the Cluster that owns this object.
	// +kubebuilder:validation:MaxLength=253
	Cluster string `json:"cluster"`

	// Endpoint is the endpoint that the cluster holds. It is copied back into
	// controlPlaneEndpoint if a manifest with an empty host is applied again.
	// +optional
	Endpoint Endpoint `json:"endpoint,omitzero"`

	// Ranges are the Cluster's ranges, which no network may overlap. They are absent, and not
	// compared, for a cluster that was adopted or is older than this field.
	// +optional
	Ranges *ClusterRanges `json:"ranges,omitempty"`

	// APIServerPort is the port on which the API servers listen, if that is not 6443.
	// +optional
	APIServerPort int32 `json:"apiServerPort,omitempty"`

	// ControlPlane is Hosted for a control plane that runs elsewhere, and Unknown while it may. It is
	// absent for one that runs on the cluster's machines.
	// +optional
	ControlPlane ControlPlaneLocation `json:"controlPlane,omitempty"`

	// SecurityGroups is true if the machines get a group of their own on a network with security groups. Those
	// of a cluster that was adopted, or is older than this field, stay together in the account's default group.
	// +optional
	SecurityGroups bool `json:"securityGroups,omitempty"`

	// FailureDomains are the domains that may have resources: those of the spec, and removed
	// ones that still have machines.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	FailureDomains []FailureDomain `json:"failureDomains,omitempty"`

	// OccupiedParts are the parts whose networks have machines.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=63
	OccupiedParts []string `json:"occupiedParts,omitempty"`

	// FoundParts are the parts whose networks have been in use. After a move or a restore, their
	// deletion waits for keys that work.
	// +optional
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=63
	FoundParts []string `json:"foundParts,omitempty"`

	// AffinityGroups are the groups that the cluster's machines ask for.
	// +optional
	// +kubebuilder:validation:MaxItems=2048
	AffinityGroups []AffinityGroup `json:"affinityGroups,omitempty"`
}

// ControlPlaneLocation is where a control plane runs.
// +kubebuilder:validation:Enum=Hosted;Unknown
type ControlPlaneLocation string

// Locations of a control plane.
const (
	ControlPlaneHosted  ControlPlaneLocation = "Hosted"
	ControlPlaneUnknown ControlPlaneLocation = "Unknown"
)

// ClusterRanges are the addresses that a cluster uses within itself.
type ClusterRanges struct {
	// Pods are the ranges for Pods.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=43
	Pods []string `json:"pods,omitempty"`

	// Services are the ranges for Services.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=43
	Services []string `json:"services,omitempty"`
}

// AffinityGroup is a group that machines share, and that their cluster therefore composes.
type AffinityGroup struct {
	// Name is its name in CloudStack.
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`

	// Affinity is pro, anti, soft-pro or soft-anti.
	// +kubebuilder:validation:MaxLength=16
	Affinity Affinity `json:"affinity"`

	// Given is true if a machine names the group itself, so that it may exist already.
	// +optional
	Given bool `json:"given,omitempty"`

	// ProviderConfig is the name of the config that it is made with.
	// +kubebuilder:validation:MaxLength=253
	ProviderConfig string `json:"providerConfig"`
}

// Initialization reports the first provisioning, as Cluster API's contract asks.
type Initialization struct {
	// Provisioned becomes true once, and stays so.
	// +optional
	Provisioned bool `json:"provisioned,omitempty"`
}

// CloudStackClusterStatus is the observed state of a cluster's infrastructure.
type CloudStackClusterStatus struct {
	xpv2.ConditionedStatus `json:",inline"`

	// Initialization reports the first provisioning.
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`

	// Ready repeats initialization.provisioned, for scripts written for CAPC.
	// +optional
	Ready bool `json:"ready,omitempty"`

	// FailureDomains are the domains that Cluster API may put machines in.
	// +optional
	// +listType=map
	// +listMapKey=name
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`

	// Placements describe the failure domains that are ready for machines.
	// +optional
	Placements []Placement `json:"placements,omitempty"`

	// RemovedFailureDomains names the domains that have left the spec, and whose resources go
	// as soon as their last machine has.
	// +optional
	RemovedFailureDomains []string `json:"removedFailureDomains,omitempty"`

	// PublicEndpoint describes the public address of a cluster behind NAT.
	// +optional
	PublicEndpoint *PublicEndpoint `json:"publicEndpoint,omitempty"`

	// ForeignEndpoint is true if the control plane may run elsewhere, and the endpoint has turned out
	// to be none of CloudStack's addresses.
	// +optional
	ForeignEndpoint bool `json:"foreignEndpoint,omitempty"`

	// CloudStackClusterID is the cluster's ID in CloudStack's Kubernetes service.
	// +optional
	CloudStackClusterID string `json:"cloudStackClusterId,omitempty"`
}

// Placement is what a machine needs to know of its failure domain.
type Placement struct {
	// FailureDomain is the domain's name.
	FailureDomain string `json:"failureDomain"`

	// Part is the value of the part label on the resources of its network.
	Part string `json:"part"`

	// ProviderConfig is the name of the config that reaches it.
	ProviderConfig string `json:"providerConfig"`

	// ZoneID is the CloudStack ID of its zone.
	ZoneID string `json:"zoneID"`

	// NetworkID is the CloudStack ID of its network.
	NetworkID string `json:"networkID"`

	// NetworkName is the name of its network.
	// +optional
	NetworkName string `json:"networkName,omitempty"`

	// BehindNAT is true if its network is reached through a public address.
	// +optional
	BehindNAT bool `json:"behindNAT,omitempty"`

	// SecurityGroupID is the CloudStack ID of the group that its VMs join, if any.
	// +optional
	SecurityGroupID string `json:"securityGroupID,omitempty"`

	// CKSCluster is the name of the CKSCluster that its VMs join, if any.
	// +optional
	CKSCluster string `json:"cksCluster,omitempty"`
}

// PublicEndpoint is the public address of a cluster, and the rules on it.
type PublicEndpoint struct {
	// Address is the public IP address.
	Address string `json:"address"`

	// PublicIP is the name of the PublicIP that holds it.
	PublicIP string `json:"publicIP"`

	// SSHPublicIP is the name of the PublicIP that SSH is forwarded from, if that needs one of its own.
	// +optional
	SSHPublicIP string `json:"sshPublicIP,omitempty"`

	// OpenSSHPorts is the range for SSH, such as 2200-2299, once it is open. Only then do machines leave an earlier one.
	// +optional
	OpenSSHPorts string `json:"openSSHPorts,omitempty"`

	// InVPC is true if the address belongs to a VPC, so that rules on it must name their tier.
	// +optional
	InVPC bool `json:"inVPC,omitempty"`

	// LoadBalancerRules are the names of the rules that control-plane machines join.
	// +optional
	LoadBalancerRules []string `json:"loadBalancerRules,omitempty"`
}

// A CloudStackCluster provides the networks and the API endpoint of one Cluster.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=cluster-api
// +kubebuilder:printcolumn:name="CLUSTER",type="string",JSONPath=".spec.binding.cluster"
// +kubebuilder:printcolumn:name="ENDPOINT",type="string",JSONPath=".spec.controlPlaneEndpoint.host"
// +kubebuilder:printcolumn:name="REASON",type="string",JSONPath=".status.conditions[?(@.type=='ResourcesReady')].reason"
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='ResourcesReady')].message",priority=1
type CloudStackCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec CloudStackClusterSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status CloudStackClusterStatus `json:"status,omitzero"`
}
