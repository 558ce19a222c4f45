package resolve

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
)

// SummaryOf puts a profile's lists into words.
func SummaryOf(offer platformv1.CloudProfileSpec) platformv1.ProfileSummary {
	return platformv1.ProfileSummary{
		Zones:    listOf(offer.Zones, func(zone platformv1.Zone) string { return string(zone.Name) }),
		Sizes:    listOf(offer.Sizes, func(size platformv1.Size) string { return string(size.Name) }),
		Versions: listOf(offer.Versions, withLife),
	}
}

func withLife(image platformv1.Image) string {
	switch image.Stage {
	case platformv1.StagePreview, platformv1.StageExpired:
		return fmt.Sprintf("%s (%s)", image.Version, strings.ToLower(string(image.Stage)))
	case platformv1.StageDeprecated:
		return fmt.Sprintf("%s (until %s)", image.Version, calendar.Date(image.Expires.Time()))
	}
	return string(image.Version)
}

// OfferOf returns what a team may know of a profile that has been checked. It names each field that it
// passes on, so a new one stays private.
func OfferOf(profile *platformv1.CloudProfile) platformv1.CloudOfferSpec {
	spec := profile.Spec
	offer := platformv1.CloudOfferSpec{
		Sizes: profile.Status.Sizes, Limits: spec.Limits, AllowedCIDRs: spec.AllowedCIDRs, ManagementCIDRs: spec.ManagementCIDRs,
		Summary: SummaryOf(spec), Ready: len(profile.Status.Problems) == 0,
	}
	offer.PodCIDR, offer.ServiceCIDR = rangesOf(spec)
	for _, zone := range spec.Zones {
		offer.Zones = append(offer.Zones, zone.Name)
	}
	for _, image := range spec.Versions {
		offer.Versions = append(offer.Versions, image.Version)
		if image.Stage != "" && image.Stage != platformv1.StageSupported {
			offer.Stages = append(offer.Stages, platformv1.OfferedStage{Version: image.Version, Life: image.Life})
		}
	}
	for _, a := range spec.AddOns {
		offer.AddOns = append(offer.AddOns, a.Name)
	}
	if spec.VirtualIP != nil {
		offer.VirtualIPCIDRs = spec.VirtualIP.CIDRs
	}
	for _, s := range Settings {
		if s.offered != nil && s.offered(spec) {
			offer.Features = append(offer.Features, s.feature)
		}
	}
	if hasLoadBalancers(spec) {
		offer.Features = append(offer.Features, "LoadBalancers")
	}
	slices.Sort(offer.Features)
	return offer
}

// ProfileOf returns a profile that refuses the same specs as the one behind an offer, but for the size of their user data.
func ProfileOf(offer *platformv1.CloudOffer) *platformv1.CloudProfile {
	spec := platformv1.CloudProfileSpec{
		AllowedNamespaces: []string{offer.Namespace}, Limits: offer.Spec.Limits, AllowedCIDRs: offer.Spec.AllowedCIDRs,
		ManagementCIDRs: offer.Spec.ManagementCIDRs, PodCIDR: offer.Spec.PodCIDR, ServiceCIDR: offer.Spec.ServiceCIDR,
	}
	for _, zone := range offer.Spec.Zones {
		spec.Zones = append(spec.Zones, platformv1.Zone{Name: zone})
	}
	for _, size := range offer.Spec.Sizes {
		spec.Sizes = append(spec.Sizes, platformv1.Size{Name: size.Name})
	}
	for _, version := range offer.Spec.Versions {
		image := platformv1.Image{Version: version}
		if i := slices.IndexFunc(offer.Spec.Stages, func(s platformv1.OfferedStage) bool { return s.Version == version }); i >= 0 {
			image.Life = offer.Spec.Stages[i].Life
		}
		spec.Versions = append(spec.Versions, image)
	}
	if len(offer.Spec.VirtualIPCIDRs) > 0 {
		spec.VirtualIP = &platformv1.VirtualIP{CIDRs: offer.Spec.VirtualIPCIDRs}
	}
	return &platformv1.CloudProfile{ObjectMeta: metav1.ObjectMeta{Name: offer.Name}, Spec: spec}
}
