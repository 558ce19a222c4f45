package compose

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Prefix reads a range. One that cannot be read contains and overlaps nothing.
func Prefix[T ~string](cidr T) netip.Prefix {
	parsed, _ := netip.ParsePrefix(string(cidr))
	return parsed
}

// Within reports whether all of a range lies in one of some others.
func Within[T ~string](inner netip.Prefix, outer []T) bool {
	return slices.ContainsFunc(outer, func(cidr T) bool { return Prefix(cidr).Bits() <= inner.Bits() && Prefix(cidr).Overlaps(inner) })
}

// addressRange is a range, and what to call it.
type addressRange struct {
	netip.Prefix
	role string
}

func (r addressRange) String() string { return fmt.Sprintf("the %s range %s", r.role, r.Prefix) }

// parseRanges skips what is no range, which Cluster API's webhook refuses.
func parseRanges(role string, cidrs []string) []addressRange {
	var ranges []addressRange
	for _, cidr := range cidrs {
		if prefix, err := netip.ParsePrefix(cidr); err == nil {
			ranges = append(ranges, addressRange{prefix, role})
		}
	}
	return ranges
}

func allRanges(ranges infrav1.ClusterRanges) []addressRange {
	return append(parseRanges("Pod", ranges.Pods), parseRanges("Service", ranges.Services)...)
}

// Overlap says how a cluster's ranges collide with each other or with its endpoint's host, or returns "".
func Overlap(ranges infrav1.ClusterRanges, host string) string {
	all := allRanges(ranges)
	address, _ := netip.ParseAddr(host)
	for i, r := range all {
		for _, other := range all[i+1:] {
			if r.role != other.role && r.Overlaps(other.Prefix) {
				return fmt.Sprintf("%s overlaps %s", r, other)
			}
		}
		if r.Contains(address) {
			return fmt.Sprintf("%s holds the endpoint's address %s", r, host)
		}
	}
	return ""
}

// overlappingRanges refuses ranges that would take addresses from the nodes. A cluster that runs
// is only kept from adding such a network.
func (c *clusterPlan) overlappingRanges() *problem.Problem {
	ranges := c.xr.Spec.Binding.Ranges
	if ranges == nil {
		return nil
	}
	const remedy = "; choose ranges that nothing else uses"
	running := c.running()
	if overlap := Overlap(*ranges, c.xr.Spec.Endpoint().Host); overlap != "" && !running {
		return problem.New(infrav1.ReasonRangesOverlap, "%s%s", overlap, remedy).At(fieldDomains)
	}
	for _, n := range c.networks {
		if running && (n.admitted || n.occupied) {
			continue
		}
		for _, r := range allRanges(*ranges) {
			if taken, ok := n.overlapOf(r.Prefix); ok {
				return problem.New(infrav1.ReasonRangesOverlap, "%s overlaps %s, where the nodes of network %q have their addresses%s",
					r, taken, n.label(), remedy).At(fieldDomains)
			}
		}
	}
	return nil
}

// overlapOf goes by what is known so far. Where CloudStack chooses a network's range, that is
// known only once the network is made, which is still before any machine.
func (n *network) overlapOf(r netip.Prefix) (taken netip.Prefix, overlaps bool) {
	if found, err := netip.ParsePrefix(n.found.CIDR); err == nil {
		return found, found.Overlaps(r)
	}
	if given, isGiven := n.givenRange(); isGiven {
		return given, given.Overlaps(r)
	}
	// A tier may get any part of its VPC's range.
	vpc := Prefix(n.vpcRange())
	return vpc, r.Bits() <= vpc.Bits() && r.Overlaps(vpc)
}

// widestGuestRange is the default of network.guest.cidr.limit, which only root administrators can read.
const widestGuestRange = 22

// privateRanges are those that CloudStack allows by default.
var privateRanges = []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"}

func broadcast(r netip.Prefix) netip.Addr {
	address := r.Addr().AsSlice()
	for i, mask := range net.CIDRMask(r.Bits(), r.Addr().BitLen()) {
		address[i] |= ^mask
	}
	last, _ := netip.AddrFromSlice(address)
	return last
}

// impossibleRange refuses the range of a network that is yet to be made, if CloudStack would whatever its settings.
func (c *clusterPlan) impossibleRange() *problem.Problem {
	for _, n := range c.networks {
		asked := n.spec.Zone.Network
		if n.admitted || n.found.ID != "" || asked.Gateway == "" {
			continue
		}
		given, isGiven := n.givenRange()
		vpc := Prefix(n.vpcRange())
		var fault string
		switch role := OwnAddresses(given.String(), "")[asked.Gateway]; {
		case !isGiven:
			fault = fmt.Sprintf("netmask %s is no netmask with room for hosts", asked.Netmask)
		case role != "":
			fault = fmt.Sprintf("gateway %s is %s of %s", asked.Gateway, role, given)
		case vpc.IsValid() && !Within(given, []string{n.vpcRange()}):
			fault = fmt.Sprintf("gateway and netmask give %s, which is not within the VPC's %s", given, vpc)
		default:
			continue
		}
		return problem.New(cloudv1.ReasonInvalidParameter, "in zone.network of failure domain %s, %s", n.spec.Name, fault).At(fieldDomains)
	}
	return nil
}

// PublicRangeWarning says why CloudStack may refuse a range for a network or a VPC, or returns "".
func PublicRangeWarning(cidr string) string {
	if asked := Prefix(cidr); !asked.IsValid() || Within(asked, privateRanges) {
		return ""
	}
	return cidr + " is outside RFC 1918 and RFC 6598, which CloudStack refuses unless its setting allow.non.rfc1918.compliant.ips is on"
}

// warnOfRange is for what is yet to be made, and depends on a setting that users cannot read.
func (c *clusterPlan) warnOfRange(n *network) {
	if n.admitted || n.found.ID != "" {
		return
	}
	warn := func(field, warning string) {
		if warning != "" {
			c.warn(problem.New(cloudv1.ReasonInvalidParameter, "zone.network.%s of failure domain %s: %s",
				field, n.spec.Name, warning).At(fieldDomains))
		}
	}
	if n.found.VPCID == "" {
		warn("vpc.cidr", PublicRangeWarning(n.spec.Zone.Network.VPC.CIDR))
	}
	given, isGiven := n.givenRange()
	if !isGiven {
		return
	}
	warn("gateway", PublicRangeWarning(given.String()))
	if given.Bits() < widestGuestRange {
		warn("netmask", fmt.Sprintf("%s is wider than /%d, which CloudStack allows only to root administrators unless its setting "+
			"network.guest.cidr.limit has been lowered", given, widestGuestRange))
	}
}

// givenRange is the range that the spec asks a new network to have, if it has room for hosts.
func (n *network) givenRange() (given netip.Prefix, isGiven bool) {
	gateway, err := netip.ParseAddr(n.spec.Zone.Network.Gateway)
	bits, _ := net.IPMask(net.ParseIP(n.spec.Zone.Network.Netmask).To4()).Size()
	return netip.PrefixFrom(gateway, bits).Masked(), err == nil && bits > 0 && bits <= 30
}

func (n *network) vpcRange() string {
	if found := n.vpc.Status.AtProvider; found.ID != "" {
		return found.CIDR
	}
	return n.spec.Zone.Network.VPC.CIDR
}
