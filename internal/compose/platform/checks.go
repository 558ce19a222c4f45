package platform

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

func listOf[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return strings.Join(names, ", ")
}

// release reads a version. One that cannot be read, which the schema lets no user write, is oldest.
func release(v platformv1.Version) *version.Version {
	parsed, err := version.ParseGeneric(string(v))
	if err != nil {
		return version.MajorMinor(0, 0)
	}
	return parsed
}

func (r resolver) checkUpgrade() *refusal {
	asked, last := r.xr.Spec.Version, r.last.ControlPlane.Image.Version
	switch {
	case r.isNew || asked == last:
		return nil
	case release(asked).LessThan(release(last)):
		return refuse(platformv1.ReasonDowngrade, "version %s is older than the cluster's %s, and Kubernetes cannot be downgraded", asked, last)
	case release(asked).Minor() > release(r.oldest).Minor()+1:
		return refuse(platformv1.ReasonMinorVersionSkipped, "version %s skips a minor version: machines still run %s, so finish an upgrade to v1.%d first",
			asked, r.oldest, release(r.oldest).Minor()+1)
	}
	return nil
}

func (r resolver) checkLimits(next *blueprint) *refusal {
	totals := func(b *blueprint) (workers, pools int32) {
		for _, p := range b.Workers {
			if !p.Removed {
				workers, pools = workers+p.most(), pools+1
			}
		}
		return workers, pools
	}
	check := func(what string, limit *int32, asked, had int32) *refusal {
		if limit == nil || asked <= max(*limit, had) {
			return nil
		}
		return refuse(platformv1.ReasonLimitExceeded, "the spec asks for %d %s, and CloudProfile %s allows %d", asked, what, r.profile.Name, *limit)
	}
	limits := r.profile.Spec.Limits
	workers, pools := totals(next)
	hadWorkers, hadPools := totals(&r.last)
	return cmp.Or(
		check("control-plane machines", limits.ControlPlaneReplicas, next.ControlPlane.Replicas, r.last.ControlPlane.Replicas),
		check("workers", limits.Workers, workers, hadWorkers),
		check("pools", limits.Pools, pools, hadPools))
}

func invalid(format string, args ...any) *refusal {
	return refuse(platformv1.ReasonSpecInvalid, format, args...)
}

func (r resolver) checkEndpoint() *refusal {
	spec, offer := r.xr.Spec, r.profile.Spec
	address := spec.API.VirtualIP
	switch {
	case len(spec.API.AllowedCIDRs) > 0 && len(offer.ManagementCIDRs) == 0:
		return invalid("api.allowedCIDRs would lock the management cluster out, because CloudProfile %s has no managementCIDRs", r.profile.Name)
	case address != "" && spec.SSH != nil && len(spec.SSH.AllowedCIDRs) > 0:
		return invalid("ssh.allowedCIDRs needs a network behind NAT; with api.virtualIP the machines are reached directly")
	case !r.isNew && address != r.last.Infrastructure.ControlPlaneEndpoint.Host:
		return invalid("api.virtualIP cannot be changed: it is in the cluster's certificates")
	case !r.isNew, address == "" && offer.VirtualIP == nil:
		return nil
	case offer.VirtualIP == nil:
		return invalid("CloudProfile %s puts clusters behind a load balancer; remove api.virtualIP", r.profile.Name)
	}
	ip, _ := netip.ParseAddr(address)
	if !slices.ContainsFunc(offer.VirtualIP.CIDRs, func(cidr infrav1.CIDR) bool {
		prefix, _ := netip.ParsePrefix(string(cidr))
		return prefix.Contains(ip)
	}) {
		return invalid("set api.virtualIP to an unused address in %s", listOf(offer.VirtualIP.CIDRs, func(cidr infrav1.CIDR) string { return string(cidr) }))
	}
	return nil
}

// publicKey admits nothing that YAML or cloud-init's templates would read as more than text.
var publicKey = regexp.MustCompile(`^(ssh|ecdsa|sk)-[\w@.-]+ [A-Za-z0-9+/]+={0,2}$`)

// authorizedKeys drops each key's comment, so that editing one replaces no machine.
func authorizedKeys(ssh *platformv1.SSH) []string {
	if ssh == nil {
		return nil
	}
	var keys []string
	for _, line := range ssh.AuthorizedKeys {
		fields := strings.Fields(line)
		keys = append(keys, strings.Join(fields[:min(len(fields), 2)], " "))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// checkNodes refuses what would only fail on the node, long after the machine was made.
func checkNodes(spec platformv1.KubernetesClusterSpec) *refusal {
	if spec.SSH != nil {
		for i, line := range spec.SSH.AuthorizedKeys {
			key := authorizedKeys(&platformv1.SSH{AuthorizedKeys: []string{line}})[0]
			if !publicKey.MatchString(key) || strings.Contains(strings.TrimSpace(line), "\n") {
				return invalid(`ssh.authorizedKeys[%d] must be one public key, such as "ssh-ed25519 AAAA..."`, i)
			}
		}
	}
	for _, pool := range spec.Workers {
		for _, key := range slices.Sorted(maps.Keys(pool.Labels)) {
			if problems := slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(string(pool.Labels[key]))); len(problems) > 0 {
				return invalid("label %q of pool %s: %s", key, pool.Name, problems[0])
			}
			if setterOf(key) == byNobody {
				return invalid("label %q of pool %s: that prefix is reserved for Kubernetes", key, pool.Name)
			}
		}
		for _, taint := range pool.Taints {
			if problems := slices.Concat(validation.IsQualifiedName(taint.Key), validation.IsValidLabelValue(taint.Value)); len(problems) > 0 {
				return invalid("taint %q of pool %s: %s", taint.Key, pool.Name, problems[0])
			}
		}
	}
	return nil
}
