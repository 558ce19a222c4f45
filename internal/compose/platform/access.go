package platform

import (
	"cmp"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// awaitsVirtualIP is no refusal. The provider picks an address once the rest of the spec is accepted.
var awaitsVirtualIP = &refusal{reason: platformv1.ReasonProgressing, message: "waiting for a virtual IP"}

func prefixOf(cidr infrav1.CIDR) netip.Prefix {
	prefix, _ := netip.ParsePrefix(string(cidr)) // One that cannot be read contains nothing.
	return prefix
}

func listCIDRs(cidrs []infrav1.CIDR) string {
	return listOf(cidrs, func(cidr infrav1.CIDR) string { return string(cidr) })
}

// OffersAddress reports whether an address lies in the ranges for virtual IPs.
func OffersAddress(offer *platformv1.VirtualIP, address string) bool {
	ip, _ := netip.ParseAddr(address)
	return offer != nil && slices.ContainsFunc(offer.CIDRs, func(cidr infrav1.CIDR) bool { return prefixOf(cidr).Contains(ip) })
}

// PickVirtualIP returns the first free address of a profile's ranges, or "". One that ends in 0 or 255 may be the own
// address of a network that is yet to be made.
func PickVirtualIP(profile *platformv1.CloudProfile, taken sets.Set[string]) string {
	taken = taken.Clone().Insert(profile.Status.UnusableVirtualIPs...)
	for _, cidr := range profile.Spec.VirtualIP.CIDRs {
		prefix := prefixOf(cidr).Masked()
		for address := prefix.Addr(); prefix.Contains(address); address = address.Next() {
			if last := address.As4()[3]; last != 0 && last != 255 && !taken.Has(address.String()) {
				return address.String()
			}
		}
	}
	return ""
}

// virtualIP is empty behind NAT, and while one is being picked.
func (r resolver) virtualIP() string {
	address := cmp.Or(r.xr.Spec.API.VirtualIP, r.last.Infrastructure.ControlPlaneEndpoint.Host)
	if picked := r.xr.Status.Supplies.VirtualIP; address == "" && r.isNew && OffersAddress(r.profile.Spec.VirtualIP, picked) {
		return picked
	}
	return address
}

func (r resolver) lacksVirtualIP() bool {
	return r.isNew && r.profile.Spec.VirtualIP != nil && r.virtualIP() == ""
}

func (r resolver) checkEndpoint() *refusal {
	spec, offer := r.xr.Spec, r.profile.Spec
	address := r.virtualIP()
	switch {
	case len(spec.API.AllowedCIDRs) > 0 && len(offer.ManagementCIDRs) == 0:
		return invalid("api.allowedCIDRs would lock the management cluster out, because CloudProfile %s has no managementCIDRs", r.profile.Name)
	case (address != "" || r.lacksVirtualIP()) && spec.SSH != nil && len(spec.SSH.AllowedCIDRs) > 0:
		return invalid("ssh.allowedCIDRs needs a network behind NAT; with a virtual IP the machines are reached directly")
	case (address != "" || r.lacksVirtualIP()) && spec.LoadBalancers != nil && *spec.LoadBalancers:
		return invalid("loadBalancers needs a network behind NAT; with a virtual IP, announce Services from within the cluster, as kube-vip can")
	case !r.isNew && address != r.last.Infrastructure.ControlPlaneEndpoint.Host:
		return invalid("api.virtualIP cannot be changed: it is in the cluster's certificates")
	case !r.isNew, address == "":
		return nil
	case offer.VirtualIP == nil:
		return invalid("CloudProfile %s puts clusters behind a load balancer; remove api.virtualIP", r.profile.Name)
	case !OffersAddress(offer.VirtualIP, address):
		return invalid("set api.virtualIP to an unused address in %s, or remove it to have one picked", listCIDRs(offer.VirtualIP.CIDRs))
	case slices.Contains(r.profile.Status.UnusableVirtualIPs, spec.API.VirtualIP):
		return invalid("api.virtualIP %s is the network's own, its gateway's or its router's; choose another, or remove it to have one picked",
			address)
	}
	return nil
}

// outsideOf returns the first of some ranges that lies in none of the bounds, if there are any.
func outsideOf(bounds, cidrs []infrav1.CIDR) infrav1.CIDR {
	for _, cidr := range cidrs {
		inner := prefixOf(cidr)
		if len(bounds) > 0 && !slices.ContainsFunc(bounds, func(bound infrav1.CIDR) bool {
			return prefixOf(bound).Bits() <= inner.Bits() && prefixOf(bound).Contains(inner.Addr())
		}) {
			return cidr
		}
	}
	return ""
}

// applyAllowListPolicy holds a list to the profile's policy when the team changes it or asks for a revision, and not before.
func (r resolver) applyAllowListPolicy(next *blueprint) *refusal {
	policy, last := r.profile.Spec.AllowedCIDRs, r.last.Infrastructure
	check := func(field string, asked, had []infrav1.CIDR) *refusal {
		if outside := outsideOf(policy.Within, asked); outside != "" && (r.refresh || !slices.Equal(asked, had)) {
			return refuse(platformv1.ReasonLimitExceeded, "%s has %s, and CloudProfile %s allows only ranges within %s", field, outside, r.profile.Name, listCIDRs(policy.Within))
		}
		return nil
	}
	list := &next.Infrastructure.LoadBalancer.AllowedCIDRs
	refused := cmp.Or(check("api.allowedCIDRs", *list, last.LoadBalancer.AllowedCIDRs), check("ssh.allowedCIDRs", next.Infrastructure.SSH.AllowedCIDRs, last.SSH.AllowedCIDRs))
	switch gaveNone := r.last.DefaultAllowList || len(last.LoadBalancer.AllowedCIDRs) == 0; {
	case len(*list) > 0:
	case gaveNone && !r.refresh:
		*list = last.LoadBalancer.AllowedCIDRs
	case len(policy.Default) > 0:
		*list = policy.Default
	default:
		*list = policy.Within
	}
	next.DefaultAllowList = len(r.xr.Spec.API.AllowedCIDRs) == 0 && len(*list) > 0
	return refused
}
