package compose

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// holdsVirtualIP reports whether the endpoint's address is in a network's range, as far as that is known.
func (c *clusterPlan) holdsVirtualIP(n *network) bool {
	address, err := netip.ParseAddr(c.xr.Spec.Endpoint().Host)
	return err == nil && Within(netip.PrefixFrom(address, address.BitLen()), strings.Split(n.cidrs(), ","))
}

// cidrs are the ranges that a network has or is to have, joined by commas.
func (n *network) cidrs() string {
	if given, isGiven := n.givenRange(); isGiven && n.found.CIDR == "" {
		return given.String()
	}
	return n.found.CIDR
}

// OwnAddresses returns those that no host can have on a network with some ranges and gateways, each joined by commas,
// and what they are to the network.
func OwnAddresses(cidrs, gateways string) map[string]string {
	own := map[string]string{}
	for _, r := range parseRanges("", strings.Split(cidrs, ",")) {
		own[r.Masked().Addr().String()], own[broadcast(r.Prefix).String()] = "the network address", "the broadcast address"
	}
	for gateway := range strings.SplitSeq(gateways, ",") {
		own[gateway] = "the gateway"
	}
	delete(own, "")
	return own
}

// roleOfVirtualIP says what the network itself uses the endpoint's address for, or returns "".
func (c *clusterPlan) roleOfVirtualIP(n *network) string {
	if n.object.Status.VirtualIPHolder == cloudv1.HolderRouter {
		return "the address of the router"
	}
	return OwnAddresses(n.cidrs(), cmp.Or(n.found.Gateway, n.spec.Zone.Network.Gateway))[c.xr.Spec.Endpoint().Host]
}

// warnOfRouter is for the one case that can neither be refused nor prevented: a router that is there already, and hidden.
func (c *clusterPlan) warnOfRouter(n *network) {
	if !n.admitted && c.vetsVirtualIP() && c.holdsVirtualIP(n) && n.object.Status.VirtualIPHolder == cloudv1.HolderUnknown {
		c.warn(problem.New(infrav1.ReasonEndpointInUse,
			"CloudStack does not show these keys whether the router of network %q has the address %s; "+
				"ask its administrator for a virtual IP outside the range that it gives out", n.label(), c.xr.Spec.Endpoint().Host).At(fieldDomains))
	}
}

func (c *clusterPlan) announcesVirtualIP() bool {
	return c.xr.Spec.LoadBalancer.Type == infrav1.EndpointVirtualIP && isIPv4(c.xr.Spec.Endpoint().Host)
}

// suitsControlPlane keeps the machines that announce a virtual IP on its network. ARP does not cross a router.
func (c *clusterPlan) suitsControlPlane(n *network) bool {
	return !c.announcesVirtualIP() || c.holdsVirtualIP(n) || !slices.ContainsFunc(c.networks, c.holdsVirtualIP)
}

// vetsVirtualIP is true while the endpoint may be a virtual IP, and the cluster can still be spared a bad one.
func (c *clusterPlan) vetsVirtualIP() bool {
	return isIPv4(c.xr.Spec.Endpoint().Host) && !c.servedElsewhere() && !c.running()
}

// unreachableVirtualIP refuses what cannot work. An endpoint without a type may be somebody's load balancer, and only gets a warning.
func (c *clusterPlan) unreachableVirtualIP() *problem.Problem {
	if !c.vetsVirtualIP() {
		return nil
	}
	fault := c.faultOfVirtualIP()
	if fault != nil && !c.announcesVirtualIP() {
		c.warn(problem.New(fault.Reason, "if the endpoint is a virtual IP, it will not work; set loadBalancer.type to say what it is: %s",
			fault.Message).At(fieldDomains))
		return nil
	}
	return fault
}

// faultOfVirtualIP allows that one shared network may have ranges that CloudStack does not know of.
func (c *clusterPlan) faultOfVirtualIP() *problem.Problem {
	host, first := c.xr.Spec.Endpoint().Host, c.networks[0]
	for _, n := range c.networks {
		switch {
		case n.found.Type.BehindNAT() || !c.suitsControlPlane(n):
		case n.found.Offers(cloudv1.ServiceSecurityGroup):
			return invalidEndpoint("network %q has security groups, which drop all traffic of a virtual IP; "+
				"use a load balancer of your own, with loadBalancer.type External", n.label())
		case c.holdsVirtualIP(n):
			if role := c.roleOfVirtualIP(n); role != "" {
				return invalidEndpoint("virtual IP %s is %s of network %q; create the cluster again with an address that nothing has",
					host, role, n.label())
			}
		case n.found.Type == cloudv1.NetworkRouted && n.found.ID == "":
			return invalidEndpoint("CloudStack will pick the range of routed network %q, so virtual IP %s would not be in it; "+
				"create the network first, and take an address from its range", n.label(), host)
		case n.found.Type == cloudv1.NetworkRouted:
			return invalidEndpoint("virtual IP %s is outside routed network %q (%s), so nothing is routed to it",
				host, n.label(), n.found.CIDR)
		case n.found.CIDR != first.found.CIDR:
			return invalidEndpoint("ARP cannot announce virtual IP %s on both network %q and %q; "+
				"take an address from the range of one, with loadBalancer.type VirtualIP", host, first.label(), n.label())
		}
	}
	return nil
}
