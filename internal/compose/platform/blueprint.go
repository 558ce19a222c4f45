// Package platform renders a whole cluster from a KubernetesCluster and its CloudProfile.
//
// The two are first resolved into a blueprint, which is stored on the Cluster, and everything is
// rendered from that alone. Only what the spec asks to change is resolved again, so an edit to the
// profile rolls nothing, and a spec that is refused leaves the cluster exactly as it was.
package platform

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// A blueprint is all that a cluster is rendered from. Its JSON is a stored format: see stored.go.
type blueprint struct {
	blueprintSettings
	blueprintProgress
}

// blueprintSettings are what a cluster has accepted from its spec and its profile.
type blueprintSettings struct {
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
	AddOns          []addOn        `json:"addOns,omitempty"`
	ControlPlane    pool           `json:"controlPlane"`
	Workers         []pool         `json:"workers,omitempty"`
}

// blueprintProgress is how far a cluster has come with the changes that take several steps.
type blueprintProgress struct {
	// WorkerImage is the last image that the whole control plane has had. No worker may be newer.
	WorkerImage platformv1.Image `json:"workerImage"`
	// PatchedFrom is the spec's version, while patches have taken the cluster beyond it.
	PatchedFrom platformv1.Version `json:"patchedFrom,omitempty"`

	// Encryption is written even if it is empty. Release 263b07e knows no versions, but wants a string here, and so refuses this format.
	Encryption encryptionProgress `json:"encryption"`

	Sleep       sleepStage         `json:"sleep,omitempty"`
	WakingSince metav1.Time        `json:"wakingSince,omitzero"`
	Power       cloudv1.PowerState `json:"power,omitempty"`
}

type encryptionProgress struct {
	Stage EncryptionStage `json:"stage,omitempty"`
	// KeyMade forbids making another key.
	KeyMade bool `json:"keyMade,omitempty"`
}

// pool is a set of equal machines. The control plane is one without a name.
type pool struct {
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
	poolProgress
}

type poolProgress struct {
	// Setup is how the pool's machines are set up. It catches up when they are replaced for another reason.
	Setup nodeSetup `json:"setup,omitempty"`
	// FormerSetup is kept until that replacement has ended.
	FormerSetup *formerSetup `json:"formerSetup,omitempty"`
	// Removed pools have left the spec, and stay at no replicas until they are empty.
	Removed bool `json:"removed,omitempty"`
	// Successors came with the edit that removed the pool. It keeps its machines until they are ready.
	Successors []platformv1.Name `json:"successors,omitempty"`
	// InWindow is true while a rollout or a patch replaces the pool's machines, which it may do only in the window.
	InWindow bool `json:"inWindow,omitempty"`
	// Resume is the count that an autoscaled pool is to have, until it has it: its own from before a sleep, or its predecessor's.
	Resume int32 `json:"resume,omitempty"`
}

func (p pool) role() platformv1.Role {
	if p.Name == "" {
		return platformv1.RoleControlPlane
	}
	return platformv1.RoleWorkers
}

// String names a pool in a message.
func (p pool) String() string {
	if p.Name == "" {
		return "the control plane"
	}
	return "pool " + string(p.Name)
}

// most is the number of machines that the pool may grow to.
func (p pool) most() int32 {
	if p.Autoscaling != nil {
		return p.Autoscaling.Max
	}
	return p.Replicas
}

// withinBounds is the count nearest to n that an autoscaled pool may have.
func (p pool) withinBounds(n int32) int32 { return min(max(n, p.Autoscaling.Min), p.Autoscaling.Max) }

func (b *blueprint) clusterSettings() infrav1.ClusterSettings {
	settings := b.Infrastructure
	settings.LoadBalancer.AllowedCIDRs = slices.Concat(settings.LoadBalancer.AllowedCIDRs, b.ManagementCIDRs)
	settings.DeletionProtection, settings.Services, settings.Volumes = !b.Unprotected, b.Services, b.Volumes
	settings.ControlPlanePower = b.Power
	return settings
}

// pools returns the control plane, and the workers that the spec still has.
func (b *blueprint) pools() []pool {
	return slices.DeleteFunc(append([]pool{b.ControlPlane}, b.Workers...), func(p pool) bool { return p.Removed })
}

// allPools returns the control plane and every pool of workers, to be changed in place.
func (b *blueprint) allPools() []*pool {
	all := []*pool{&b.ControlPlane}
	for i := range b.Workers {
		all = append(all, &b.Workers[i])
	}
	return all
}

func (b *blueprint) pool(name platformv1.Name) *pool {
	if i := slices.IndexFunc(b.Workers, func(p pool) bool { return p.Name == name }); i >= 0 {
		return &b.Workers[i]
	}
	return nil
}

// encode is for the project's own plain structs, which always marshal.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

// asStored returns a copy as the annotation would give it back, in which an empty list is none.
func asStored[T any](value T) (stored T) {
	_ = json.Unmarshal(encode(value), &stored) // It has just been encoded.
	return stored
}

// digest names an object after its content, so that new content is a new object.
func digest(value any) string { return fmt.Sprintf("%.4x", sha256.Sum256(encode(value))) }
