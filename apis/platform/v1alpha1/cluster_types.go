package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// AnnotationBlueprint holds, on a Cluster, all that it was last rendered from. Only the composition function writes it.
const AnnotationBlueprint = "platform.cloudstack.crossplane.io/blueprint"

// Name is a DNS label.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="may have only lower-case letters, digits and -, and must begin and end with a letter or a digit, such as gpu-large"
type Name string

// Version is a Kubernetes release, such as v1.34.3.
// +kubebuilder:validation:MaxLength=16
// +kubebuilder:validation:XValidation:rule="self.matches('^v1[.](0|[1-9][0-9]*)[.](0|[1-9][0-9]*)$')",message="must be a whole Kubernetes version with a leading v, such as v1.34.3"
type Version string

// KubernetesClusterSpec is the cluster that a team asks for.
// +kubebuilder:validation:XValidation:rule="self.profile == oldSelf.profile",message="profile cannot be changed; ask for a new cluster"
type KubernetesClusterSpec struct {
	// Profile is the name of the CloudProfile to build the cluster from.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Profile string `json:"profile"`

	// Version is the Kubernetes version. Raising it upgrades the control plane, then the workers.
	Version Version `json:"version"`

	// ControlPlane describes the control-plane machines.
	ControlPlane ControlPlane `json:"controlPlane"`

	// Workers are the pools of worker machines. The last pool that has machines must be scaled to zero before it is left out.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Workers []Pool `json:"workers,omitempty"`

	// API says how the cluster's API is reached.
	// +optional
	API API `json:"api,omitzero"`

	// SSH lets people log in to the machines. Changing its keys replaces them all.
	// +optional
	SSH *SSH `json:"ssh,omitempty"`

	// LoadBalancers gives Services of type LoadBalancer their addresses, with no CloudStack key in the cluster. A new
	// cluster behind NAT has them, unless its profile has a cloud controller. Setting false releases the addresses.
	// +optional
	LoadBalancers *bool `json:"loadBalancers,omitempty"`

	// Volumes says what becomes of the CSI driver's volumes when the cluster is deleted. It defaults to Keep.
	// +optional
	Volumes infrav1.VolumePolicy `json:"volumes,omitempty"`

	// ClusterLabels are put on the Cluster, so that tools can select it.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	ClusterLabels map[string]LabelValue `json:"clusterLabels,omitempty"`

	// TopologyLabels gives each Node its zone and its size as labels. A new cluster has them, unless a
	// cloud controller sets them. Changing this replaces all machines.
	// +optional
	TopologyLabels *bool `json:"topologyLabels,omitempty"`

	// Revision takes up the profile's current sizes, images, zones, add-ons and settings whenever it is
	// given a new value, such as today's date. That may replace machines.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Revision string `json:"revision,omitempty"`

	// DeletionProtection refuses the deletion of this object, its machines and its namespace.
	// Scaling, repairs and rollouts go on. It is on unless this field or the profile turns it off.
	// +optional
	DeletionProtection *bool `json:"deletionProtection,omitempty"`

	// Maintenance says when rollouts, patches and the renewal of certificates may come.
	// +optional
	Maintenance Maintenance `json:"maintenance,omitzero"`

	// Hibernated drains and removes the workers, and stops the control plane's VMs. Both true and false win over
	// hibernationSchedule.
	// +optional
	Hibernated *bool `json:"hibernated,omitempty"`

	// HibernationSchedule has the cluster sleep at set times.
	// +optional
	HibernationSchedule *HibernationSchedule `json:"hibernationSchedule,omitempty"`
}

// SleepsForGood reports whether only an edit can wake the cluster.
func (s *KubernetesClusterSpec) SleepsForGood() bool { return s.Hibernated != nil && *s.Hibernated }

// ControlPlane describes the control-plane machines.
type ControlPlane struct {
	// Size is one of the profile's sizes. Changing it replaces the machines one by one.
	Size Name `json:"size"`

	// Replicas is the number of machines. It defaults to 3.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=9
	// +kubebuilder:validation:XValidation:rule="self % 2 == 1",message="must be odd: with an even count etcd survives no more failures, and loses its quorum sooner"
	Replicas int32 `json:"replicas,omitempty"`

	// AntiAffinity says how firmly the machines are kept on different hosts. Changing it replaces them.
	// +optional
	AntiAffinity AntiAffinity `json:"antiAffinity,omitempty"`
}

// AntiAffinity defaults to Soft, which lets machines share a host if they must. With Strict, a machine waits for
// a host of its own, so a zone needs one more host than machines for a rollout.
// +kubebuilder:validation:Enum=Soft;Strict
type AntiAffinity string

// The kinds of anti-affinity.
const (
	AntiAffinitySoft   AntiAffinity = "Soft"
	AntiAffinityStrict AntiAffinity = "Strict"
)

// Rollout says how a pool's machines are replaced. Changing it replaces none.
type Rollout struct {
	// MaxSurge is how many machines may be added meanwhile, as a number or a percentage. It defaults to 1.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 0 && self <= 10000",message="must be from 0 to 10000"
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// MaxUnavailable is how many may be missing meanwhile, as a number or a percentage. It defaults to 0.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 0 && self <= 10000",message="must be from 0 to 10000"
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// DrainTimeoutSeconds is how long a Node is drained before its machine is removed anyway, even against a disruption
	// budget. By default a drain waits for as long as its Node is alive.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=604800
	DrainTimeoutSeconds int32 `json:"drainTimeoutSeconds,omitempty"`
}

// Pool is a group of equal workers.
// +kubebuilder:validation:XValidation:rule="has(self.replicas) != has(self.autoscaling)",message="set either replicas or autoscaling"
type Pool struct {
	// Name tells the pools apart. Renaming a pool adds another, and removes the old one once
	// that is ready.
	Name Name `json:"name"`

	// Size is one of the profile's sizes. Changing it replaces the machines one by one.
	Size Name `json:"size"`

	// Replicas is a fixed number of machines.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=5000
	Replicas *int32 `json:"replicas,omitempty"`

	// Autoscaling leaves the number to the cluster autoscaler, within bounds.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// Labels are put on the pool's Nodes. Changing them replaces the machines.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// Taints are put on the pool's Nodes. Changing them replaces the machines.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Taints []Taint `json:"taints,omitempty"`

	// Zones limits the pool to some of the profile's zones. Changing them replaces the machines.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	Zones []Name `json:"zones,omitempty"`

	// AntiAffinity says how firmly the machines are kept on different hosts. Changing it replaces them.
	// +optional
	AntiAffinity AntiAffinity `json:"antiAffinity,omitempty"`

	// Rollout says how the machines are replaced.
	// +optional
	Rollout Rollout `json:"rollout,omitzero"`
}

// LabelValue is the value of a label.
// +kubebuilder:validation:MaxLength=63
type LabelValue string

// Autoscaling bounds the cluster autoscaler.
// +kubebuilder:validation:XValidation:rule="self.min <= self.max",message="min must not be above max"
type Autoscaling struct {
	// Min is the fewest machines, and the number that a new pool starts with.
	// +kubebuilder:validation:Minimum=0
	Min int32 `json:"min"`

	// Max is the most machines.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=5000
	Max int32 `json:"max"`
}

// Taint keeps Pods off a Node unless they tolerate it.
type Taint struct {
	// Key is the taint's key.
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// Value is the taint's value.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Value string `json:"value,omitempty"`

	// Effect is what happens to other Pods.
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect corev1.TaintEffect `json:"effect"`
}

// API says how a cluster's API is reached.
type API struct {
	// AllowedCIDRs limits who may connect. It defaults to the profile's list, or to anybody. The cluster's nodes and the
	// management cluster are always let in.
	// +optional
	// +kubebuilder:validation:MaxItems=48
	AllowedCIDRs []infrav1.CIDR `json:"allowedCIDRs,omitempty"`

	// VirtualIP is the API's address. Only a profile with virtualIP takes one. By default a free one is picked.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:Format=ipv4
	VirtualIP string `json:"virtualIP,omitempty"`
}

// SSH lets people log in to a cluster's machines as the user "ops", who may use sudo. Behind NAT,
// each machine gets a port on the API's address.
type SSH struct {
	// AuthorizedKeys are public keys, each as a line of an authorized_keys file, with any options.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=2048
	AuthorizedKeys []string `json:"authorizedKeys"`

	// AllowedCIDRs limits who may connect to those ports. It defaults to the API's allow-list.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	AllowedCIDRs []infrav1.CIDR `json:"allowedCIDRs,omitempty"`
}

// A KubernetesCluster is a whole cluster, built from a CloudProfile. A KubernetesClusterClaim has
// the same spec and status, and makes one.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced
// +kubebuilder:printcolumn:name="PHASE",type="string",JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="VERSION",type="string",JSONPath=".status.version"
// +kubebuilder:printcolumn:name="CONTROL-PLANE",type="string",JSONPath=".status.summary.controlPlane"
// +kubebuilder:printcolumn:name="WORKERS",type="string",JSONPath=".status.summary.workers"
// +kubebuilder:printcolumn:name="ENDPOINT",type="string",JSONPath=".status.endpoint"
// +kubebuilder:printcolumn:name="PENDING",type="string",JSONPath=".status.pending[0].cause",priority=1
// +kubebuilder:printcolumn:name="CERTIFICATES",type="string",JSONPath=".status.certificatesExpire",priority=1
// +kubebuilder:printcolumn:name="WARNING",type="string",JSONPath=".status.warnings[0].reason"
// +kubebuilder:printcolumn:name="MESSAGE",type="string",JSONPath=".status.message",priority=1
type KubernetesCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the desired state.
	Spec KubernetesClusterSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status KubernetesClusterStatus `json:"status,omitzero"`
}
