// Package blueprint has the stored format of all that a cluster is rendered from.
package blueprint

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// A Blueprint is all that a cluster is rendered from. Its JSON is a stored format: see stored.go.
type Blueprint struct {
	Settings
	Progress
}

// Settings are what a cluster has accepted from its spec and its profile.
type Settings struct {
	Revision string `json:"revision,omitempty"`

	// These are fixed when the cluster is created.
	PodCIDR               infrav1.CIDR `json:"podCIDR"`
	ServiceCIDR           infrav1.CIDR `json:"serviceCIDR"`
	ExternalCloudProvider bool         `json:"externalCloudProvider,omitempty"`
	WithoutKubeProxy      bool         `json:"withoutKubeProxy,omitempty"`

	// Unprotected is true while the spec or the profile turns deletion protection off.
	Unprotected    bool                             `json:"unprotected,omitempty"`
	ClusterLabels  map[string]platformv1.LabelValue `json:"clusterLabels,omitempty"`
	TopologyLabels bool                             `json:"topologyLabels,omitempty"`

	// OwnTopologyLabels and OwnLoadBalancers are true while the spec sets these, so that their removal can be told from their absence.
	OwnTopologyLabels bool `json:"ownTopologyLabels,omitempty"`
	OwnLoadBalancers  bool `json:"ownLoadBalancers,omitempty"`

	Services infrav1.Services     `json:"services,omitzero"`
	Volumes  infrav1.VolumePolicy `json:"volumes,omitempty"`

	Nodes     platformv1.NodeSettings      `json:"nodes,omitzero"`
	APIServer platformv1.APIServerSettings `json:"apiServer,omitzero"`
	// NamesStockRepository spells out kubeadm's own image repository, after another was taken away.
	NamesStockRepository bool `json:"namesStockRepository,omitempty"`
	// ProxyZones are the cluster's zones, if one was added while the machines had a proxy.
	ProxyZones []string `json:"proxyZones,omitempty"`
	// Bindings has the groups of each ClusterRole that was ever bound.
	Bindings map[string][]string `json:"bindings,omitempty"`

	Infrastructure infrav1.ClusterSettings `json:"infrastructure"`
	// DefaultAllowList is true if the infrastructure's allow-list is the profile's.
	DefaultAllowList bool `json:"defaultAllowList,omitempty"`
	// ManagementCIDRs join the infrastructure's allow-list, if it has one.
	ManagementCIDRs []infrav1.CIDR `json:"managementCIDRs,omitempty"`
	KubeVIPImage    string         `json:"kubeVIPImage,omitempty"`
	AuthorizedKeys  []string       `json:"authorizedKeys,omitempty"`
	AddOns          []AddOn        `json:"addOns,omitempty"`
	ControlPlane    Pool           `json:"controlPlane"`
	Workers         []Pool         `json:"workers,omitempty"`
}

// Progress is how far a cluster has come with the changes that take several steps.
type Progress struct {
	// WorkerImage is the last image that the whole control plane has had. No worker may be newer.
	WorkerImage platformv1.Image `json:"workerImage"`
	// PatchedFrom is the spec's version, while patches have taken the cluster beyond it.
	PatchedFrom platformv1.Version `json:"patchedFrom,omitempty"`
	// RemovedAddOns stay until their objects are gone, so that a move or a restore does not forget them.
	RemovedAddOns []AddOn `json:"removedAddOns,omitempty"`

	// Encryption is written even if it is empty. Release 263b07e knows no versions, but wants a string here, and so refuses this format.
	Encryption Encryption `json:"encryption"`

	Hibernation HibernationStage   `json:"sleep,omitempty"`
	WakingSince metav1.Time        `json:"wakingSince,omitzero"`
	Power       cloudv1.PowerState `json:"power,omitempty"`
}

// Encryption is how far the encryption of Secrets has come.
type Encryption struct {
	Stage EncryptionStage `json:"stage,omitempty"`
	// KeyMade forbids making another key.
	KeyMade bool `json:"keyMade,omitempty"`
}

// A Pool is a set of equal machines. The control plane is one without a name.
type Pool struct {
	Name               platformv1.Name                  `json:"name,omitempty"`
	Size               platformv1.Size                  `json:"size"`
	Image              platformv1.Image                 `json:"image"`
	Replicas           int32                            `json:"replicas,omitempty"`
	Autoscaling        *platformv1.Autoscaling          `json:"autoscaling,omitempty"`
	Labels             map[string]platformv1.LabelValue `json:"labels,omitempty"`
	Taints             []platformv1.Taint               `json:"taints,omitempty"`
	Zones              []string                         `json:"zones,omitempty"`
	StrictAntiAffinity bool                             `json:"strictAntiAffinity,omitempty"`
	Rollout            platformv1.Rollout               `json:"rollout,omitzero"`
	PoolProgress
}

// PoolProgress is the part of Progress that goes with a pool.
type PoolProgress struct {
	// Setup is how the pool's machines are set up. It catches up when they are replaced for another reason.
	Setup Setup `json:"setup,omitempty"`
	// FormerSetup is kept until that replacement has ended.
	FormerSetup *FormerSetup `json:"formerSetup,omitempty"`
	// Removed pools have left the spec, and stay at no replicas until they are empty.
	Removed bool `json:"removed,omitempty"`
	// Successors came with the edit that removed the pool. It keeps its machines until they are ready.
	Successors []platformv1.Name `json:"successors,omitempty"`
	// InWindow is true while a rollout or a patch replaces the pool's machines, which it may do only in the window.
	InWindow bool `json:"inWindow,omitempty"`
	// Resume is the count that an autoscaled pool is to have, until it has it: its own from before a hibernation, or its predecessor's.
	Resume int32 `json:"resume,omitempty"`
}

// Role tells the control plane from the workers.
func (p Pool) Role() platformv1.Role {
	if p.Name == "" {
		return platformv1.RoleControlPlane
	}
	return platformv1.RoleWorkers
}

// String names a pool in a message.
func (p Pool) String() string {
	if p.Name == "" {
		return "the control plane"
	}
	return "pool " + string(p.Name)
}

// Most is the number of machines that the pool may grow to.
func (p Pool) Most() int32 {
	if p.Autoscaling != nil {
		return p.Autoscaling.Max
	}
	return p.Replicas
}

// WithinBounds is the count nearest to n that an autoscaled pool may have.
func (p Pool) WithinBounds(n int32) int32 { return min(max(n, p.Autoscaling.Min), p.Autoscaling.Max) }

// ClusterSettings returns the spec of the CloudStackCluster.
func (b *Blueprint) ClusterSettings() infrav1.ClusterSettings {
	settings := b.Infrastructure
	settings.LoadBalancer.AllowedCIDRs = slices.Concat(settings.LoadBalancer.AllowedCIDRs, b.ManagementCIDRs)
	settings.DeletionProtection = !b.Unprotected
	settings.Services = b.Services
	settings.Volumes = b.Volumes
	settings.ControlPlanePower = b.Power
	return settings
}

// Pools returns the control plane, and the workers that the spec still has.
func (b *Blueprint) Pools() []Pool {
	return slices.DeleteFunc(append([]Pool{b.ControlPlane}, b.Workers...), func(p Pool) bool { return p.Removed })
}

// AllPools returns the control plane and every pool of workers, to be changed in place.
func (b *Blueprint) AllPools() []*Pool {
	all := []*Pool{&b.ControlPlane}
	for i := range b.Workers {
		all = append(all, &b.Workers[i])
	}
	return all
}

// Pool returns the workers of a name, or nil.
func (b *Blueprint) Pool(name platformv1.Name) *Pool {
	if i := slices.IndexFunc(b.Workers, func(p Pool) bool { return p.Name == name }); i >= 0 {
		return &b.Workers[i]
	}
	return nil
}

// Zones returns the names of the failure domains.
func (b *Blueprint) Zones() (names []string) {
	for _, domain := range b.Infrastructure.FailureDomains {
		names = append(names, domain.Name)
	}
	return names
}

// EncryptionStage is how far a control plane uses its key. It names a key of the Secret too.
type EncryptionStage string

// An API server cannot read what another has encrypted with a key that it lacks. So a running control
// plane is rolled once to get the key and again to use it, and never gives it up.
const (
	EncryptionReading EncryptionStage = "reading"
	EncryptionWriting EncryptionStage = "writing"
)

// HibernationStage is how far a cluster is from being awake. In every stage its pools are empty, and edits wait.
type HibernationStage string

const (
	// Draining lasts until the workers are gone.
	Draining HibernationStage = "draining"
	// Asleep has the control plane's VMs stopped, and their health check paused.
	Asleep HibernationStage = "asleep"
	// Waking lasts until the control plane serves again.
	Waking HibernationStage = "waking"
)

// Wake begins the stage Waking.
func (p *Progress) Wake(now time.Time) {
	p.Hibernation = Waking
	p.Power = cloudv1.PowerRunning
	p.WakingSince = metav1.NewTime(now.UTC().Truncate(time.Second))
}

// ControlPlaneRests is true while the control plane is not expected to serve.
func (p *Progress) ControlPlaneRests() bool {
	return p.Hibernation == Asleep || p.Hibernation == Waking
}

// Setup numbers the changes that releases have made to how a machine is set up. A release replaces no machine,
// so a pool gets them only when its machines are replaced anyway. The numbers are stored.
type Setup int

const (
	// SetupNodeIP tells the kubelet its VM's address.
	SetupNodeIP Setup = 1
	// SetupDisksAndMetadata keeps what an image has below a data disk's mount, and reads Ignition's metadata as text.
	SetupDisksAndMetadata Setup = 2
	// LatestSetup is what a new pool gets.
	LatestSetup = SetupDisksAndMetadata
)

// FormerSetup is what a pool had before its setup caught up.
type FormerSetup struct {
	Setup Setup  `json:"setup,omitempty"`
	Model string `json:"model"`
}

// release reads a version. One that cannot be read, which the schema lets no user write, is oldest.
func release(v platformv1.Version) *version.Version {
	parsed, _ := version.ParseGeneric(string(v))
	return cmp.Or(parsed, version.MajorMinor(0, 0))
}

// Older reports whether one version comes before another.
func Older(v, than platformv1.Version) bool { return release(v).LessThan(release(than)) }

// Minor returns 34 for v1.34.3.
func Minor(v platformv1.Version) uint { return release(v).Minor() }

// kubeadmsCoreDNS has the tag that kubeadm names for each minor version. Cluster API upgrades CoreDNS only to a tag that it is given.
var kubeadmsCoreDNS = map[uint]platformv1.Version{
	31: "v1.11.3", 32: "v1.11.3", 33: "v1.12.0", 34: "v1.12.1", 35: "v1.13.1", 36: "v1.14.2", 37: "v1.14.6",
}

// CoreDNSOf is empty if the tag is not known.
func CoreDNSOf(image platformv1.Image) platformv1.Version {
	return cmp.Or(image.CoreDNS, kubeadmsCoreDNS[Minor(image.Version)])
}
