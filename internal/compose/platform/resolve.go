package platform

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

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
	// patch takes the newest patch if the spec follows them, and forcePatch if the cluster's version has ended.
	patch, forcePatch bool
	now               time.Time
}

func (r resolver) resolve() (*blueprint, *refusal) {
	spec, offer := r.xr.Spec, r.profile.Spec
	if !r.profile.Admits(r.xr.Namespace) {
		return nil, refuse(platformv1.ReasonNamespaceNotAllowed, "CloudProfile %s is not open to namespace %s", r.profile.Name, r.xr.Namespace)
	}
	if refused := cmp.Or(r.checkUpgrade(), checkNodes(spec), checkClusterLabels(spec.ClusterLabels), r.checkEndpoint()); refused != nil {
		return nil, refused
	}

	next := r.last
	next.Revision, next.ClusterLabels = spec.Revision, spec.ClusterLabels
	if refused := r.takeSettings(&next); refused != nil {
		return nil, refused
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
	next.AuthorizedKeys = authorizedKeys(spec.SSH)

	image, version := r.last.ControlPlane.Image, r.version()
	next.PatchedFrom = r.patchedFrom(version)
	if r.refresh || image.Version != version {
		var refused *refusal
		if image, refused = r.image(version); refused != nil {
			return nil, refused
		}
		// What runs on the nodes goes with their image.
		next.AddOns = addOns(offer.AddOns)
		next.PatientHealthCheck, next.PatientNodeDeletion = true, true
		if offer.VirtualIP != nil && r.virtualIP() != "" {
			next.KubeVIPImage = offer.VirtualIP.KubeVIPImage
		}
	}

	size, refused := r.size(spec.ControlPlane.Size, r.last.ControlPlane.Size, "the control plane")
	if refused != nil {
		return nil, refused
	}
	next.ControlPlane = pool{Size: size, Image: image, Replicas: cmp.Or(spec.ControlPlane.Replicas, defaultControlPlaneReplicas)}
	next.ControlPlane.StrictAntiAffinity = spec.ControlPlane.AntiAffinity == platformv1.AntiAffinityStrict
	if r.isNew || next.WorkerImage.Version == image.Version {
		next.WorkerImage = image
	}
	if next.Workers, refused = r.workers(next.WorkerImage); refused != nil {
		return nil, refused
	}
	if refused := cmp.Or(r.checkLimits(&next), checkZones(&next), r.checkSize(&next)); refused != nil {
		return nil, refused
	}
	if r.lacksVirtualIP() {
		return nil, awaitsVirtualIP
	}
	return &next, nil
}

// takeSettings takes what the profile says of nodes and API servers. An upgrade alone does not, since the
// workers would be replaced for that while they still wait for the control plane, and then again.
func (r resolver) takeSettings(next *blueprint) *refusal {
	offer := r.profile.Spec
	if r.refresh {
		if found := CheckSettings(offer); len(found) > 0 {
			return refuse(platformv1.ReasonProfileInvalid, "%s of CloudProfile %s: %s", found[0].Field, r.profile.Name, found[0].Message)
		}
		next.Nodes, next.APIServer = asStored(offer.Nodes), apiServerOf(offer)
	}
	if r.isNew {
		next.ExternalCloudProvider, next.WithoutKubeProxy, next.NodeIP = offer.ExternalCloudProvider, offer.WithoutKubeProxy, true
		next.TopologyLabels = !offer.ExternalCloudProvider
		next.Services.LoadBalancers = hasLoadBalancers(offer)
		if offer.APIServer.EncryptSecrets {
			next.Encryption = EncryptionWriting
		}
	}
	next.TopologyLabels = *cmp.Or(r.xr.Spec.TopologyLabels, &next.TopologyLabels)
	next.Services.LoadBalancers = *cmp.Or(r.xr.Spec.LoadBalancers, &next.Services.LoadBalancers)
	return nil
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

func (r resolver) workers(image platformv1.Image) ([]pool, *refusal) {
	var workers []pool
	var added []platformv1.Name
	for _, asked := range r.xr.Spec.Workers {
		last := cmp.Or(r.last.pool(asked.Name), &pool{Removed: true})
		if last.Removed {
			added = append(added, asked.Name)
		}
		size, refused := r.size(asked.Size, last.Size, "pool "+string(asked.Name))
		if refused != nil {
			return nil, refused
		}
		next := pool{Name: asked.Name, Size: size, Image: image, Autoscaling: asked.Autoscaling, Labels: asked.Labels, Taints: asked.Taints}
		next.StrictAntiAffinity, next.Rollout = asked.AntiAffinity == platformv1.AntiAffinityStrict, asked.Rollout
		next.InWindow, next.Resume = last.InWindow, last.Resume
		for _, zone := range slices.Sorted(slices.Values(asked.Zones)) {
			next.Zones = append(next.Zones, string(zone))
		}
		if asked.Replicas != nil {
			next.Replicas = *asked.Replicas
		}
		workers = append(workers, next)
	}
	for _, last := range r.last.Workers {
		if !slices.ContainsFunc(workers, func(p pool) bool { return p.Name == last.Name }) {
			if !last.Removed || len(last.Successors) > 0 {
				last.Removed, last.Successors = true, slices.Concat(last.Successors, added)
			}
			workers = append(workers, last)
		}
	}
	return workers, nil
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
