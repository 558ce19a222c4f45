package platform

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

const (
	defaultControlPlaneReplicas = 3
	defaultPodCIDR              = "192.168.0.0/16"
	defaultServiceCIDR          = "10.96.0.0/12"
)

// refusal says why a spec is not carried out.
type refusal struct {
	reason  xpv2.ConditionReason
	message string
}

func refuse(reason xpv2.ConditionReason, format string, args ...any) *refusal {
	return &refusal{reason: reason, message: fmt.Sprintf(format, args...)}
}

// resolver works out the next blueprint.
type resolver struct {
	xr      *platformv1.KubernetesCluster
	profile *platformv1.CloudProfile
	// last is empty for a new cluster.
	last  blueprint
	isNew bool
	// refresh takes everything from the profile that can change on a live cluster.
	refresh bool
	// rangesRefused takes the profile's ranges again, for a cluster that never started because of them.
	rangesRefused bool
	// oldest is the oldest version that a machine runs, or is about to.
	oldest platformv1.Version
	// counts has the number of machines that each pool of the last blueprint has while it is awake.
	counts map[platformv1.Name]int32
	// patch takes the newest patch if the spec follows them, and forcePatch if the cluster's version has ended.
	patch, forcePatch bool
	now               time.Time
}

func (r resolver) resolve() (*blueprint, *refusal) {
	spec, offer := r.xr.Spec, r.profile.Spec
	if !r.profile.Admits(r.xr.Namespace) {
		return nil, refuse(platformv1.ReasonNamespaceNotAllowed, "the allowedNamespaces of CloudProfile %s lack namespace %s", r.profile.Name, r.xr.Namespace)
	}
	if refused := cmp.Or(r.checkUpgrade(), checkNodes(spec), checkClusterLabels(spec.ClusterLabels), r.checkEndpoint()); refused != nil {
		return nil, refused
	}

	next := r.last
	next.Revision, next.ClusterLabels = spec.Revision, spec.ClusterLabels
	if r.refresh {
		if found := CheckSettings(offer); len(found) > 0 {
			return nil, refuse(platformv1.ReasonProfileInvalid, "%s of CloudProfile %s: %s", found[0].Field, r.profile.Name, found[0].Message)
		}
	}
	if r.isNew || r.rangesRefused {
		if overlap := compose.Overlap(Ranges(offer), r.virtualIP()); overlap != "" {
			return nil, refuse(infrav1.ReasonRangesOverlap, "%s; see podCIDR and serviceCIDR of CloudProfile %s", overlap, r.profile.Name)
		}
		next.PodCIDR, next.ServiceCIDR = rangesOf(offer)
	}
	next.Infrastructure = r.infrastructure()
	if refused := r.applyAllowListPolicy(&next); refused != nil {
		return nil, refused
	}
	var refused *refusal
	if next.AuthorizedKeys, refused = authorizedKeys(spec.SSH, r.last.AuthorizedKeys); refused != nil {
		return nil, refused
	}

	image, version := r.last.ControlPlane.Image, r.version()
	next.PatchedFrom = r.patchedFrom(version)
	if occasion := r.occasion(version); occasion != atOnce {
		if image, refused = r.image(version); refused != nil {
			return nil, refused
		}
		next.take(offer, occasion)
		for i, taken := range next.AddOns {
			next.AddOns[i] = r.last.countEdits(taken, r.xr.Status.AddOns)
		}
	}
	r.applyDefaults(&next)

	size, refused := r.size(spec.ControlPlane.Size, r.last.ControlPlane.Size, "the control plane")
	if refused != nil {
		return nil, refused
	}
	next.ControlPlane = pool{Size: size, Image: image, Replicas: cmp.Or(spec.ControlPlane.Replicas, defaultControlPlaneReplicas)}
	next.ControlPlane.StrictAntiAffinity = spec.ControlPlane.AntiAffinity == platformv1.AntiAffinityStrict
	next.ControlPlane.poolProgress = r.last.ControlPlane.poolProgress
	if r.isNew {
		next.ControlPlane.Setup = latestSetup
	}
	if r.isNew || next.WorkerImage.Version == image.Version {
		next.WorkerImage = image
	}
	if next.Workers, refused = r.workers(next.WorkerImage); refused != nil {
		return nil, refused
	}
	next.NamesStockRepository, next.ProxyZones = r.namesStockRepository(&next), r.proxyZones(&next)
	if refused := cmp.Or(r.checkWorkersStay(&next), r.checkLimits(&next), checkZones(&next), r.checkRoom(&next), r.checkSize(&next)); refused != nil {
		return nil, refused
	}
	if r.lacksVirtualIP() {
		return nil, awaitsVirtualIP
	}
	return &next, nil
}

// occasion says how much of the profile the cluster takes now.
func (r resolver) occasion(version platformv1.Version) occasion {
	switch {
	case r.isNew:
		return atCreation
	case r.refresh:
		return withRevision
	case version != r.last.ControlPlane.Image.Version:
		return withVersion
	}
	return atOnce
}

// applyDefaults sets what the profile decides only for a new cluster, or for one whose spec has stopped deciding it.
func (r resolver) applyDefaults(next *blueprint) {
	if offer := r.profile.Spec; r.isNew {
		next.TopologyLabels = !offer.ExternalCloudProvider
		next.Services.LoadBalancers = hasLoadBalancers(offer)
		if offer.APIServer.EncryptSecrets {
			next.Encryption.Stage = EncryptionWriting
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
	next.TopologyLabels, next.OwnTopologyLabels = ptr.Deref(spec.TopologyLabels, next.TopologyLabels), spec.TopologyLabels != nil
	next.Services.LoadBalancers, next.OwnLoadBalancers = ptr.Deref(spec.LoadBalancers, next.Services.LoadBalancers), spec.LoadBalancers != nil
}

// namesStockRepository is for two things that Cluster API cannot do: it ignores an image repository that has become
// empty, and refuses the removal of the whole ClusterConfiguration. With a tag for CoreDNS, that is never empty.
func (r resolver) namesStockRepository(next *blueprint) bool {
	configured := func(b *blueprint) bool { return new(b.controlPlaneConfig(r.xr.Name).ClusterConfiguration).IsDefined() }
	switch {
	case next.Nodes.ImageRepository != "":
		return false
	case r.last.NamesStockRepository, r.last.Nodes.ImageRepository != "":
		return true
	}
	return coreDNSOf(next.ControlPlane.Image) == "" && configured(&r.last) && !configured(next)
}

// proxyZones has the control plane replaced for a new zone. An API server reads NO_PROXY only when it starts, and would
// send what is meant for that zone's kubelets to the proxy.
func (r resolver) proxyZones(next *blueprint) []string {
	zones := zonesOf(next)
	switch {
	case next.Nodes.Proxy == nil || r.isNew:
		return nil
	case sets.New(zonesOf(&r.last)...).HasAll(zones...):
		return r.last.ProxyZones
	}
	return zones
}

func zonesOf(b *blueprint) (names []string) {
	for _, domain := range b.Infrastructure.FailureDomains {
		names = append(names, domain.Name)
	}
	return names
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

func (r resolver) size(name platformv1.Name, last platformv1.Size, of string) (platformv1.Size, *refusal) {
	if name == last.Name && !r.refresh {
		return last, nil
	}
	sizes := r.profile.Spec.Sizes
	i := slices.IndexFunc(sizes, func(size platformv1.Size) bool { return size.Name == name })
	if i < 0 {
		return last, refuse(platformv1.ReasonSizeUnknown, "CloudProfile %s has no size %q for %s; it has %s", r.profile.Name, name, of,
			listOf(sizes, func(size platformv1.Size) string { return string(size.Name) }))
	}
	return sizes[i], nil
}

func (r resolver) infrastructure() infrav1.ClusterSettings {
	spec, address := r.xr.Spec, r.virtualIP()
	settings := infrav1.ClusterSettings{
		ControlPlaneEndpoint: infrav1.Endpoint{Host: address},
		FailureDomains:       r.last.Infrastructure.FailureDomains,
	}
	// Only a cluster with a virtual IP can span zones, or leave one.
	if r.isNew || r.refresh && address != "" && r.profile.Spec.VirtualIP != nil {
		settings.FailureDomains = r.failureDomains()
	}
	settings.LoadBalancer.Type, settings.LoadBalancer.AllowedCIDRs = r.last.Infrastructure.LoadBalancer.Type, spec.API.AllowedCIDRs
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
func (r resolver) failureDomains() []infrav1.FailureDomain {
	offer, last := r.profile.Spec, r.last.Infrastructure.FailureDomains
	var domains []infrav1.FailureDomain
	survivor := r.isNew
	for _, zone := range offer.Zones {
		if i := slices.IndexFunc(last, func(d infrav1.FailureDomain) bool { return d.Name == string(zone.Name) }); i >= 0 {
			domains, survivor = append(domains, last[i]), true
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
