package network

import (
	"cmp"
	"context"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// UsualTierLimit is the default of vpc.max.networks, which only root admins can read.
const UsualTierLimit = 3

func (e *external) planTier(
	ctx context.Context, spec cloudstack.NetworkSpec, offering cloudstack.NetworkOffering,
) (lifecycle.Change, error) {
	vpc, err := e.VPC(ctx, e.Spec.VPCID)
	if err != nil {
		return nil, err
	}
	if spec.NetworkDomain != "" && !strings.EqualFold(spec.NetworkDomain, vpc.NetworkDomain) {
		return nil, lifecycle.Invalid(
			"a tier has the domain of its VPC, which is %q; remove networkDomain", vpc.NetworkDomain)
	}
	spec.VPCID, spec.ACLID = vpc.ID, e.Spec.ACLID
	if spec.ACLID != "" {
		if _, err := e.ACLList(ctx, spec.ACLID); err != nil {
			return nil, err
		}
	}
	// Tiers choose one at a time, each from a list that shows the others' choices.
	if spec.Gateway == "" && !e.Reserve("subnets of "+vpc.ID) {
		return nil, lifecycle.ErrLocked
	}
	tiers, err := e.Cloud.Networks.Find(ctx, cloudstack.Fresh(), func(n cloudstack.Network) bool { return n.VPCID == vpc.ID })
	if err != nil {
		return nil, err
	}
	for _, tier := range tiers {
		if tier.OfferingID != offering.ID && tier.Services.BalancesInPublic() && offering.Services.BalancesInPublic() {
			return nil, lifecycle.About("offering", lifecycle.Blocked(v1alpha1.ReasonConflict,
				"only one offering in a VPC may have public load balancing, and tier %q of VPC %q has %q; use that one",
				tier.Name, vpc.Name, tier.OfferingName))
		}
	}
	if spec.Gateway == "" {
		length := cmp.Or(int(e.Spec.CIDRSize), defaultPrefixLength)
		subnet, ok := freeSubnet(vpc.CIDR, length, tiers)
		if !ok {
			return nil, lifecycle.Invalid("VPC %q (%s) has no free /%d; set gateway and netmask", vpc.Name, vpc.CIDR, length)
		}
		spec.Gateway, spec.Netmask = subnet.Addr().Next().String(), net.IP(net.CIDRMask(subnet.Bits(), 32)).String()
	}
	return func(ctx context.Context) (cloudstack.Started, error) {
		started, err := e.Cloud.CreateNetwork(ctx, spec)
		if cloudstack.IsMasked(err) && len(tiers) >= UsualTierLimit {
			err = lifecycle.Blocked(v1alpha1.ReasonQuotaExceeded,
				"VPC %q has %d tiers, which is probably all that vpc.max.networks allows: %w", vpc.Name, len(tiers), err)
		}
		return started, err
	}, nil
}

// freeSubnet returns the first subnet of a range that no tier overlaps.
func freeSubnet(cidr string, length int, tiers []cloudstack.Network) (netip.Prefix, bool) {
	whole, err := netip.ParsePrefix(cidr)
	if err != nil || !whole.Addr().Is4() {
		return netip.Prefix{}, false
	}
	length = max(length, whole.Bits())
	first := binary.BigEndian.Uint32(whole.Masked().Addr().AsSlice())
	for i := range uint32(1) << (length - whole.Bits()) {
		var address [4]byte
		binary.BigEndian.PutUint32(address[:], first+i<<(32-length))
		subnet := netip.PrefixFrom(netip.AddrFrom4(address), length)
		if !slices.ContainsFunc(tiers, func(tier cloudstack.Network) bool {
			taken, err := netip.ParsePrefix(tier.CIDR)
			return err == nil && taken.Overlaps(subnet)
		}) {
			return subnet, true
		}
	}
	return netip.Prefix{}, false
}
