package services

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// The annotations of CloudStack's cloud controller.
const (
	cloudControllerPrefix = "service.beta.kubernetes.io/cloudstack-"
	annotationSources     = cloudControllerPrefix + "load-balancer-source-cidrs"
	annotationProxy       = cloudControllerPrefix + "load-balancer-proxy-protocol"
	// annotationAssociated is that controller's note to itself, and asks for nothing.
	annotationAssociated = cloudControllerPrefix + "load-balancer-ip-associated-by-controller"
)

// checkAnnotations refuses what a Service asks of the cloud controller, and we do not carry out.
func checkAnnotations(service *corev1.Service) *problem.Problem {
	for _, key := range slices.Sorted(maps.Keys(service.Annotations)) {
		switch {
		case !strings.HasPrefix(key, cloudControllerPrefix), key == annotationSources, key == annotationAssociated:
		case key == annotationProxy && strings.EqualFold(strings.TrimSpace(service.Annotations[key]), "false"):
		default:
			return problem.New(reasonUnsupported, "the annotation %s is not carried out; remove it", key)
		}
	}
	return nil
}

// sourcesOf spells in one way the sources that all of a Service's lists admit.
func sourcesOf(service *corev1.Service) ([]cloudv1.CIDR, *problem.Problem) {
	given := service.Spec.LoadBalancerSourceRanges
	if older := strings.TrimSpace(service.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]); len(given) == 0 && older != "" {
		given = strings.Split(older, ",")
	}
	allowed, refused := readRanges(given)
	if text, annotated := service.Annotations[annotationSources]; annotated && refused == nil {
		var further []netip.Prefix
		further, refused = readRanges(strings.Split(text, ","))
		allowed = intersection(allowed, further)
	}
	if refused == nil && len(allowed) == 0 {
		refused = problem.New(reasonUnsupported, "its source ranges and the annotation %s have no address in common", annotationSources)
	}
	return spelt(allowed), refused
}

// readRanges takes no list for one that admits all. Ranges for IPv6 admit nobody who could connect.
func readRanges(given []string) (ranges []netip.Prefix, _ *problem.Problem) {
	if len(given) == 0 {
		given = []string{string(cloudv1.Anywhere)}
	}
	if len(given) > maxRanges {
		return nil, problem.New(reasonLimitExceeded, "it has %d source ranges, and may have %d rules", len(given), maxOpenings)
	}
	for _, text := range given {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return nil, problem.New(reasonUnsupported, "the source range %.64q is not a range, such as 192.0.2.0/24", text)
		}
		if prefix.Addr().Is4() {
			ranges = append(ranges, prefix.Masked())
		}
	}
	if len(ranges) == 0 {
		return nil, problem.New(reasonUnsupported, "its source ranges are all for IPv6, and CloudStack balances only IPv4")
	}
	return ranges, nil
}

// noWiderThan is for an edit that is refused, perhaps for a misspelt list. It takes the asked sources whole only if they are all new.
func noWiderThan(had, asked []cloudv1.CIDR) []cloudv1.CIDR {
	prefixes := func(sources []cloudv1.CIDR) (all []netip.Prefix) {
		for _, source := range sources {
			prefix, _ := netip.ParsePrefix(string(source)) // One that cannot be read overlaps nothing.
			all = append(all, prefix)
		}
		return all
	}
	if both := intersection(prefixes(had), prefixes(asked)); len(both) > 0 {
		return spelt(both)
	}
	return asked
}

func spelt(ranges []netip.Prefix) (sources []cloudv1.CIDR) {
	for _, prefix := range ranges {
		sources = append(sources, cloudv1.CIDR(prefix.String()))
	}
	if slices.Contains(sources, cloudv1.Anywhere) {
		return []cloudv1.CIDR{cloudv1.Anywhere}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// maxRanges bounds the work of reading a list, which may have many that do not count.
const maxRanges = 10 * maxOpenings

func intersection(one, other []netip.Prefix) (both []netip.Prefix) {
	for _, a := range one {
		for _, b := range other {
			if a.Overlaps(b) {
				both = append(both, slices.MaxFunc([]netip.Prefix{a, b}, func(a, b netip.Prefix) int { return a.Bits() - b.Bits() }))
			}
		}
	}
	return both
}
