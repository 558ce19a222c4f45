package v1alpha1

import (
	"cmp"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// CloudProfileSpec is what a platform team offers.
// +kubebuilder:validation:XValidation:rule="has(self.virtualIP) || size(self.zones) == 1",message="a network behind NAT lies in one zone; to span zones, use shared or routed networks and set virtualIP"
// +kubebuilder:validation:XValidation:rule="!has(self.domain) || has(self.account)",message="domain is used only with account; set account or remove domain"
// +kubebuilder:validation:XValidation:rule="!has(self.allowedCIDRs) || size(self.?managementCIDRs.orValue([])) > 0",message="allowedCIDRs would lock the management cluster out; set managementCIDRs too"
type CloudProfileSpec struct {
	// AllowedNamespaces lists the namespaces that may use the profile; "*" allows all. An empty
	// list allows none.
	// +optional
	// +kubebuilder:validation:MaxItems=4096
	// +kubebuilder:validation:items:MaxLength=63
	AllowedNamespaces []string `json:"allowedNamespaces,omitempty"`

	// Credentials names the Secret with CloudStack's URL and keys. It must grant its use to the
	// same namespaces, with its allowed-namespaces annotation.
	// +kubebuilder:validation:XValidation:rule="has(self.__namespace__) && size(self.__namespace__) > 0",message="set the Secret's namespace"
	Credentials infrav1.SecretReference `json:"credentials"`

	// Account is another account to act as.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Account string `json:"account,omitempty"`

	// Domain is the path of the account's domain.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Domain string `json:"domain,omitempty"`

	// Project is the name of the project to work in.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Project string `json:"project,omitempty"`

	// Zones are the failure domains of each cluster.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Zones []Zone `json:"zones"`

	// VirtualIP is for shared and routed networks, which have no load balancer. Each cluster then
	// has an address of its own, and kube-vip holds it.
	// +optional
	VirtualIP *VirtualIP `json:"virtualIP,omitempty"`

	// ManagementCIDRs are where the management cluster's connections come from. They are added to
	// each cluster's allow-list; without them, no cluster may have one.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	ManagementCIDRs []infrav1.CIDR `json:"managementCIDRs,omitempty"`

	// AllowedCIDRs gives a default and an upper bound to each cluster's api.allowedCIDRs.
	// +optional
	AllowedCIDRs AllowListPolicy `json:"allowedCIDRs,omitzero"`

	// PodCIDR is each cluster's range for Pods. It defaults to 192.168.0.0/16.
	// +optional
	PodCIDR infrav1.CIDR `json:"podCIDR,omitempty"`

	// ServiceCIDR is each cluster's range for Services. It defaults to 10.96.0.0/12.
	// +optional
	ServiceCIDR infrav1.CIDR `json:"serviceCIDR,omitempty"`

	// ExternalCloudProvider makes nodes wait for a cloud controller, which must be an add-on.
	// +optional
	ExternalCloudProvider bool `json:"externalCloudProvider,omitempty"`

	// WithoutKubeProxy leaves kube-proxy out of new clusters, for a CNI that takes its place, such as Cilium.
	// +optional
	WithoutKubeProxy bool `json:"withoutKubeProxy,omitempty"`

	// APIServer has sign-in, auditing, encryption and further flags.
	// +optional
	APIServer APIServerSettings `json:"apiServer,omitzero"`

	// Nodes has what each machine is set up with.
	// +optional
	Nodes NodeSettings `json:"nodes,omitzero"`

	// Sizes are the machines that may be asked for.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=128
	Sizes []Size `json:"sizes"`

	// Versions are the Kubernetes versions that may be asked for.
	// +listType=map
	// +listMapKey=version
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Versions []Image `json:"versions"`

	// AddOns are applied to each cluster, in order. Put the CNI first: no node is Ready without one.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	AddOns []AddOn `json:"addOns,omitempty"`

	// DeletionProtection protects each cluster whose own spec says nothing. It defaults to true, and a change takes effect at once.
	// +optional
	DeletionProtection *bool `json:"deletionProtection,omitempty"`

	// Limits bound each cluster.
	// +optional
	Limits Limits `json:"limits,omitzero"`
}

// Protects reports whether the profile's clusters are protected from deletion by default.
func (s *CloudProfileSpec) Protects() bool {
	return s.DeletionProtection == nil || *s.DeletionProtection
}

// Zone is one failure domain.
type Zone struct {
	// Name is what Machines call it.
	Name Name `json:"name"`

	// Zone is the name of the CloudStack zone. It defaults to name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Zone string `json:"zone,omitempty"`

	// Network is where its machines are.
	// +optional
	Network Network `json:"network,omitzero"`
}

// Network says which network a zone's machines use.
type Network struct {
	// Name is a network that all clusters share. Without it each cluster gets one of its own,
	// named NAMESPACE.CLUSTER.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[^\x00-\x09\x0b\x0c\x0e-\x1f\x7f]*$`
	Name string `json:"name,omitempty"`

	// Offering names the network offering of a network that has to be created.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Offering string `json:"offering,omitempty"`

	// VPC makes the network a tier of this VPC.
	// +optional
	VPC infrav1.VPC `json:"vpc,omitzero"`
}

// VirtualIP says which addresses clusters may have as their endpoint.
type VirtualIP struct {
	// CIDRs are the ranges that are set aside for them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	CIDRs []infrav1.CIDR `json:"cidrs"`

	// KubeVIPImage is the container image of kube-vip.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	KubeVIPImage string `json:"kubeVIPImage"`
}

// Size is a named kind of machine.
type Size struct {
	// Name is what a cluster's spec calls it.
	Name Name `json:"name"`

	// Offering is the name of the service offering. It defaults to name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Offering string `json:"offering,omitempty"`

	// RootDiskSizeInGB overrides the image's disk size.
	// +optional
	// +kubebuilder:validation:Minimum=1
	RootDiskSizeInGB int64 `json:"rootDiskSizeInGB,omitempty"`

	// Details are passed to the deploy call. A custom offering is sized by cpuNumber, cpuSpeed
	// and memory.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	Details map[string]cloudv1.DetailValue `json:"details,omitempty"`

	// DataDisk gives each machine a second disk.
	// +optional
	DataDisk *DataDisk `json:"dataDisk,omitempty"`

	// Networks gives each machine a further NIC in each of these networks, which every zone must have.
	// +optional
	// +kubebuilder:validation:MaxItems=7
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=255
	Networks []string `json:"networks,omitempty"`
}

// Image is the node image of one Kubernetes version.
// +kubebuilder:validation:XValidation:rule="has(self.expires) ? self.?stage.orValue('Supported') in ['Deprecated', 'Expired'] : self.?stage.orValue('Supported') != 'Deprecated'",message="the stage Deprecated and the date expires go together"
type Image struct {
	// Version is the Kubernetes version that the image holds.
	Version Version `json:"version"`

	// Template is the name of the CloudStack template.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Template string `json:"template"`

	// Format is what the image is configured by. It defaults to CloudInit; Flatcar needs Ignition.
	// +optional
	Format Format `json:"format,omitempty"`

	// CoreDNS is the tag of CoreDNS's image. From v1.31 to v1.37 it defaults to the one that kubeadm names. A cluster never
	// goes back to an older one.
	// +optional
	CoreDNS Version `json:"coreDNS,omitempty"`

	Life `json:",inline"`
}

// Life says how far a version can be relied on.
type Life struct {
	// Stage defaults to Supported. No cluster is taken to a Preview unless it names it, and no new one can have an Expired version.
	// +optional
	Stage Stage `json:"stage,omitempty"`

	// Expires is when a Deprecated version becomes Expired.
	// +optional
	Expires Date `json:"expires,omitempty"`
}

// StageAt returns the stage at some time.
func (l Life) StageAt(now time.Time) Stage {
	if l.Stage == StageDeprecated && !now.Before(l.Expires.Time()) {
		return StageExpired
	}
	return cmp.Or(l.Stage, StageSupported)
}

// Stage is a part of a version's life.
// +kubebuilder:validation:Enum=Preview;Supported;Deprecated;Expired
type Stage string

// The stages.
const (
	StagePreview    Stage = "Preview"
	StageSupported  Stage = "Supported"
	StageDeprecated Stage = "Deprecated"
	StageExpired    Stage = "Expired"
)

// Format is the form of a machine's user data.
// +kubebuilder:validation:Enum=CloudInit;Ignition
type Format string

// The formats.
const (
	FormatCloudInit Format = "CloudInit"
	FormatIgnition  Format = "Ignition"
)

// Limits bound one cluster. One that is not set does not apply. A cluster that is over a lowered
// limit keeps what it has, and cannot grow.
type Limits struct {
	// ControlPlaneReplicas is the most control-plane machines.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ControlPlaneReplicas *int32 `json:"controlPlaneReplicas,omitempty"`

	// MinControlPlaneReplicas is the fewest control-plane machines.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=9
	MinControlPlaneReplicas *int32 `json:"minControlPlaneReplicas,omitempty"`

	// Workers is the most workers in all pools together. An autoscaled pool counts as its maximum.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Workers *int32 `json:"workers,omitempty"`

	// Pools is the most worker pools.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Pools *int32 `json:"pools,omitempty"`

	// LoadBalancers is the most Services that get an address. It defaults to 10.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	LoadBalancers *int32 `json:"loadBalancers,omitempty"`

	// LoadBalancerPorts is the most ports of one such Service. It defaults to 10.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	LoadBalancerPorts int32 `json:"loadBalancerPorts,omitempty"`

	// UserDataBytes repeats CloudStack's setting vm.userdata.max.length, which users cannot read. It defaults to 32768, as that does.
	// +optional
	// +kubebuilder:validation:Minimum=16384
	// +kubebuilder:validation:Maximum=1048576
	UserDataBytes *int32 `json:"userDataBytes,omitempty"`
}

// A CloudProfile says which clusters the namespaces it lists may ask for, and where in CloudStack
// they go. Editing it changes no running cluster, until that cluster's spec asks for a change or a FleetRollout brings it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="READY",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="ZONES",type="string",JSONPath=".status.summary.zones"
// +kubebuilder:printcolumn:name="NAMESPACES",type="string",JSONPath=".spec.allowedNamespaces"
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.conditions[?(@.type=='Ready')].message",priority=1
// +kubebuilder:printcolumn:name="AGE",type="date",JSONPath=".metadata.creationTimestamp"
type CloudProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what is offered.
	Spec CloudProfileSpec `json:"spec"`

	// Status says whether CloudStack has it.
	// +optional
	Status CloudProfileStatus `json:"status,omitzero"`
}

// Admits reports whether a namespace may use the profile.
func (p *CloudProfile) Admits(namespace string) bool {
	return slices.Contains(p.Spec.AllowedNamespaces, "*") || slices.Contains(p.Spec.AllowedNamespaces, namespace)
}

// Sound reports whether the profile, as it is now, has passed its check against CloudStack.
func (p *CloudProfile) Sound() bool {
	return p.Checked() && p.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonAvailable
}

// Checked reports whether the status is about the present spec.
func (p *CloudProfile) Checked() bool {
	return p.GetCondition(xpv2.TypeReady).ObservedGeneration == p.Generation
}
