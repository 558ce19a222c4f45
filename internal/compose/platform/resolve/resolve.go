// Package resolve turns a spec and a profile into a blueprint's settings, or refuses them.
package resolve

import (
	"cmp"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	defaultControlPlaneReplicas = 3
	defaultPodCIDR              = "192.168.0.0/16"
	defaultServiceCIDR          = "10.96.0.0/12"
)

// AwaitsVirtualIP is no refusal. The provider picks an address once the rest of the spec is accepted.
var AwaitsVirtualIP = problem.New(platformv1.ReasonProgressing, "waiting for a virtual IP")

// refuse blames a field below the claim's spec.
func refuse(reason xpv2.ConditionReason, field, format string, args ...any) *problem.Problem {
	return problem.New(reason, format, args...).At("spec." + field)
}

func invalid(field, format string, args ...any) *problem.Problem {
	return refuse(platformv1.ReasonSpecInvalid, field, format, args...)
}

// A Resolver works out the blueprint that follows another.
type Resolver struct {
	xr      *platformv1.KubernetesCluster
	profile *platformv1.CloudProfile
	seen    observed.Children
	now     time.Time
	// last is empty for a new cluster.
	last  blueprint.Blueprint
	isNew bool
	// refresh takes everything from the profile that can change on a live cluster.
	refresh bool
	// patch takes the newest patch if the spec follows them, and forcePatch if the cluster's version has ended.
	patch, forcePatch bool
}

// From goes on from a blueprint, which is nil for a new cluster.
func From(last *blueprint.Blueprint, xr *platformv1.KubernetesCluster, profile *platformv1.CloudProfile,
	seen observed.Children, now time.Time,
) Resolver {
	r := Resolver{xr: xr, profile: profile, seen: seen, now: now, isNew: last == nil}
	r.last = ptr.Deref(last, blueprint.Blueprint{})
	r.refresh = r.isNew || last.Revision != xr.Spec.Revision
	return r
}

// Patched also takes the newest patch, if the spec follows them.
func (r Resolver) Patched() Resolver {
	r.patch = true
	return r
}

// Refreshed takes all that a new revision would. In a rollout it also leaves a version that has ended.
func (r Resolver) Refreshed() Resolver {
	r.refresh = true
	r.forcePatch = r.xr.Status.Rollout != nil
	return r
}

// Resolve returns the blueprint that the spec asks for, or why that is refused.
func (r Resolver) Resolve() (*blueprint.Blueprint, *problem.Problem) {
	next := r.last
	next.Revision = r.xr.Spec.Revision
	next.ClusterLabels = r.xr.Spec.ClusterLabels
	next.Infrastructure = r.infrastructure()
	if refused := r.checkSpec(); refused != nil {
		return nil, refused
	}
	for _, step := range []func(*blueprint.Blueprint) *problem.Problem{
		r.takeRanges, r.takeAllowList, r.takeKeys, r.takeSettings, r.takeControlPlane, r.takeWorkers,
	} {
		if refused := step(&next); refused != nil {
			return nil, refused
		}
	}
	next.NamesStockRepository = r.namesStockRepository(&next)
	next.ProxyZones = r.proxyZones(&next)
	refused := cmp.Or(r.checkWorkersStay(&next), r.checkLimits(&next), checkZones(&next), r.checkRoom(&next), r.checkSize(&next))
	switch {
	case refused != nil:
		return nil, refused
	case r.lacksVirtualIP():
		return nil, AwaitsVirtualIP
	}
	return &next, nil
}

// takeRanges is for a new cluster, and for one that its ranges have kept from starting.
func (r Resolver) takeRanges(next *blueprint.Blueprint) *problem.Problem {
	if !r.isNew && !r.seen.RangesRefused() {
		return nil
	}
	if overlap := compose.Overlap(Ranges(r.profile.Spec), r.virtualIP()); overlap != "" {
		return refuse(infrav1.ReasonRangesOverlap, "profile", "%s; see podCIDR and serviceCIDR of CloudProfile %s", overlap, r.profile.Name)
	}
	next.PodCIDR, next.ServiceCIDR = rangesOf(r.profile.Spec)
	return nil
}

// takeSettings takes the image, and the rows of the table that are due.
func (r Resolver) takeSettings(next *blueprint.Blueprint) (refused *problem.Problem) {
	version := r.Version()
	next.PatchedFrom = r.patchedFrom(version)
	if occasion := r.occasion(version); occasion != AtOnce {
		next.ControlPlane.Image, refused = r.image(version)
		take(next, r.profile.Spec, occasion)
		for i, taken := range next.AddOns {
			next.AddOns[i] = r.last.CountEdits(taken, r.xr.Status.AddOns)
		}
	}
	r.applyDefaults(next)
	return refused
}

// occasion says how much of the profile the cluster takes now.
func (r Resolver) occasion(version platformv1.Version) Occasion {
	switch {
	case r.isNew:
		return AtCreation
	case r.refresh:
		return WithRevision
	case version != r.last.ControlPlane.Image.Version:
		return WithVersion
	}
	return AtOnce
}

// applyDefaults sets what the profile decides only for a new cluster, or for one whose spec has stopped deciding it.
func (r Resolver) applyDefaults(next *blueprint.Blueprint) {
	if offer := r.profile.Spec; r.isNew {
		next.TopologyLabels = !offer.ExternalCloudProvider
		next.Services.LoadBalancers = hasLoadBalancers(offer)
		if offer.APIServer.EncryptSecrets {
			next.Encryption.Stage = blueprint.EncryptionWriting
		}
	}
	// A cluster from before these features has neither the field nor its default.
	spec := r.xr.Spec
	if r.last.OwnTopologyLabels {
		next.TopologyLabels = !next.ExternalCloudProvider
	}
	if r.last.OwnLoadBalancers {
		next.Services.LoadBalancers = !next.ExternalCloudProvider && r.virtualIP() == ""
	}
	next.TopologyLabels = ptr.Deref(spec.TopologyLabels, next.TopologyLabels)
	next.OwnTopologyLabels = spec.TopologyLabels != nil
	next.Services.LoadBalancers = ptr.Deref(spec.LoadBalancers, next.Services.LoadBalancers)
	next.OwnLoadBalancers = spec.LoadBalancers != nil
}

// namesStockRepository is for two things that Cluster API cannot do: it ignores an image repository that has become
// empty, and refuses the removal of the whole ClusterConfiguration. With a tag for CoreDNS, that is never empty.
func (r Resolver) namesStockRepository(next *blueprint.Blueprint) bool {
	configured := func(b *blueprint.Blueprint) bool {
		return new(r.rendering(b).ControlPlaneConfig().ClusterConfiguration).IsDefined()
	}
	switch {
	case next.Nodes.ImageRepository != "":
		return false
	case r.last.NamesStockRepository, r.last.Nodes.ImageRepository != "":
		return true
	}
	return blueprint.CoreDNSOf(next.ControlPlane.Image) == "" && configured(&r.last) && !configured(next)
}

func (r Resolver) rendering(b *blueprint.Blueprint) render.Cluster {
	return render.Cluster{Name: r.xr.Name, Blueprint: b}
}

// proxyZones has the control plane replaced for a new zone. An API server reads NO_PROXY only when it starts, and would
// send what is meant for that zone's kubelets to the proxy.
func (r Resolver) proxyZones(next *blueprint.Blueprint) []string {
	zones := next.Zones()
	switch {
	case next.Nodes.Proxy == nil || r.isNew:
		return nil
	case sets.New(r.last.Zones()...).HasAll(zones...):
		return r.last.ProxyZones
	}
	return zones
}

// hasLoadBalancers reports whether a profile's new clusters get them by default.
func hasLoadBalancers(offer platformv1.CloudProfileSpec) bool {
	return !offer.ExternalCloudProvider && offer.VirtualIP == nil
}

func rangesOf(offer platformv1.CloudProfileSpec) (pods, services infrav1.CIDR) {
	return cmp.Or(offer.PodCIDR, defaultPodCIDR), cmp.Or(offer.ServiceCIDR, defaultServiceCIDR)
}

// Ranges returns the ranges that a profile gives a new cluster.
func Ranges(offer platformv1.CloudProfileSpec) infrav1.ClusterRanges {
	pods, services := rangesOf(offer)
	return infrav1.ClusterRanges{Pods: []string{string(pods)}, Services: []string{string(services)}}
}

func (r Resolver) size(name platformv1.Name, p blueprint.Pool, field string) (platformv1.Size, *problem.Problem) {
	if name == p.Size.Name && !r.refresh {
		return p.Size, nil
	}
	sizes := r.profile.Spec.Sizes
	i := slices.IndexFunc(sizes, func(size platformv1.Size) bool { return size.Name == name })
	if i < 0 {
		return p.Size, refuse(platformv1.ReasonSizeUnknown, field+".size", "CloudProfile %s has no size %q for %s; it has %s",
			r.profile.Name, name, p, SummaryOf(r.profile.Spec).Sizes)
	}
	return sizes[i], nil
}

func (r Resolver) infrastructure() infrav1.ClusterSettings {
	spec, address := r.xr.Spec, r.virtualIP()
	settings := infrav1.ClusterSettings{
		ControlPlaneEndpoint: infrav1.Endpoint{Host: address},
		FailureDomains:       r.last.Infrastructure.FailureDomains,
	}
	// Only a cluster with a virtual IP can span zones, or leave one.
	if r.isNew || r.refresh && address != "" && r.profile.Spec.VirtualIP != nil {
		settings.FailureDomains = r.failureDomains()
	}
	settings.LoadBalancer.Type = r.last.Infrastructure.LoadBalancer.Type
	settings.LoadBalancer.AllowedCIDRs = spec.API.AllowedCIDRs
	if r.isNew && address != "" {
		settings.LoadBalancer.Type = infrav1.EndpointVirtualIP
	}
	if spec.SSH != nil && address == "" {
		settings.SSH = infrav1.SSH{Enabled: true, AllowedCIDRs: spec.SSH.AllowedCIDRs}
	}
	return settings
}

// failureDomains follows the profile's zones as far as a CloudStackCluster can: a domain that it
// has cannot change, and one of them must stay.
func (r Resolver) failureDomains() []infrav1.FailureDomain {
	offer, last := r.profile.Spec, r.last.Infrastructure.FailureDomains
	var domains []infrav1.FailureDomain
	survivor := r.isNew
	for _, zone := range offer.Zones {
		if i := slices.IndexFunc(last, func(d infrav1.FailureDomain) bool { return d.Name == string(zone.Name) }); i >= 0 {
			domains = append(domains, last[i])
			survivor = true
			continue
		}
		domains = append(domains, infrav1.FailureDomain{
			Name: string(zone.Name), ACSEndpoint: offer.Credentials, Account: offer.Account, Domain: offer.Domain, Project: offer.Project,
			Zone: infrav1.Zone{
				Identifier: infrav1.Identifier{Name: cmp.Or(zone.Zone, string(zone.Name))},
				Network: infrav1.Network{
					// A namespace has no dot, so no team can spell the name of another's network.
					Identifier: infrav1.Identifier{Name: cmp.Or(zone.Network.Name, r.xr.Namespace+"."+r.xr.Name)},
					Offering:   zone.Network.Offering,
					VPC:        zone.Network.VPC,
				},
			},
		})
	}
	if !survivor {
		domains = append(domains, last[0])
	}
	return domains
}

// ImageOf returns what a profile offers for a version.
func ImageOf(offer platformv1.CloudProfileSpec, version platformv1.Version) (platformv1.Image, bool) {
	if i := slices.IndexFunc(offer.Versions, func(offered platformv1.Image) bool { return offered.Version == version }); i >= 0 {
		return offer.Versions[i], true
	}
	return platformv1.Image{}, false
}

func (r Resolver) expired(image platformv1.Image) bool {
	return image.StageAt(r.now) == platformv1.StageExpired
}

// ended is true of a version that has expired, or is no longer offered.
func (r Resolver) ended(version platformv1.Version) bool {
	image, offered := ImageOf(r.profile.Spec, version)
	return !offered || r.expired(image)
}

// askedVersion is the spec's, unless patches have taken the cluster beyond that.
func (r Resolver) askedVersion() platformv1.Version {
	asked, running := r.xr.Spec.Version, r.last.ControlPlane.Image.Version
	if from := r.last.PatchedFrom; from != "" && !blueprint.Older(asked, from) && blueprint.Older(asked, running) {
		return running
	}
	return asked
}

// patchedFrom keeps the lowest version that the spec has named, so that an edit within the patches can be taken back.
func (r Resolver) patchedFrom(version platformv1.Version) platformv1.Version {
	switch last := r.last.PatchedFrom; {
	case version == r.xr.Spec.Version:
		return ""
	case last != "" && blueprint.Minor(last) == blueprint.Minor(version):
		return last
	}
	return r.xr.Spec.Version
}

// Version chooses the control plane's. A patch comes early if the spec has the machines replaced anyway.
func (r Resolver) Version() platformv1.Version {
	version := r.askedVersion()
	replacing := r.refresh || version != r.last.ControlPlane.Image.Version
	follows := r.xr.Spec.Maintenance.FollowPatches && (replacing || r.patch)
	if !follows && (!r.forcePatch || !r.ended(version)) {
		return version
	}
	for _, offered := range r.profile.Spec.Versions {
		isPatch := blueprint.Minor(offered.Version) == blueprint.Minor(version) && blueprint.Older(version, offered.Version)
		if isPatch && offered.Stage != platformv1.StagePreview && !r.expired(offered) {
			version = offered.Version
		}
	}
	return version
}

// image returns what the profile offers for a version. A cluster may keep an expired one, and may pass
// through one on its way from an older, since no minor version can be skipped.
func (r Resolver) image(version platformv1.Version) (platformv1.Image, *problem.Problem) {
	offer, running := r.profile.Spec, r.last.ControlPlane.Image.Version
	image, offered := ImageOf(offer, version)
	live := slices.DeleteFunc(slices.Clone(offer.Versions), r.expired)
	usable := listOf(live, func(i platformv1.Image) string { return string(i.Version) })
	switch {
	case !offered:
		return image, refuse(platformv1.ReasonVersionNotOffered, "version", "CloudProfile %s does not offer version %s; it offers %s",
			r.profile.Name, version, usable)
	case r.expired(image) && version != running && (r.isNew || !r.ended(running)):
		return image, refuse(platformv1.ReasonVersionExpired, "version", "version %s has expired; CloudProfile %s offers %s",
			version, r.profile.Name, usable)
	}
	// A version's life is no part of a cluster, and a change to it must not look like a change to the image.
	image.Life = platformv1.Life{}
	// Cluster API refuses an older CoreDNS, and with it every other change to the control plane.
	if had := blueprint.CoreDNSOf(r.last.ControlPlane.Image); blueprint.Older(blueprint.CoreDNSOf(image), had) {
		image.CoreDNS = had
	}
	return image, nil
}
