package compose

import (
	"net/netip"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// hosted reports whether the control plane runs outside the cluster's machines, and brings its own endpoint.
func (c *clusterPlan) hosted() bool {
	return c.xr.Spec.Binding.ControlPlane == infrav1.ControlPlaneHosted
}

// servedElsewhere reports whether the endpoint needs no public address and no load balancer of ours.
func (c *clusterPlan) servedElsewhere() bool {
	return c.hosted() || c.xr.Spec.LoadBalancer.Type == infrav1.EndpointExternal
}

// endpointIsForeign reports whether a new cluster behind NAT, whose control plane may run elsewhere, has an
// endpoint that CloudStack cannot give it. With any other control plane, that is a mistake.
func (c *clusterPlan) endpointIsForeign() bool {
	binding, host, n := c.xr.Spec.Binding, c.xr.Spec.Endpoint().Host, c.networks[0]
	if binding.ControlPlane != infrav1.ControlPlaneUnknown || len(binding.FoundParts) > 0 || n.admitted ||
		c.servedElsewhere() || host == "" || !n.found.Type.BehindNAT() {
		return false
	}
	unavailable := c.address.GetCondition(cloudv1.TypeBlocked).Reason == cloudv1.ReasonAddressUnavailable
	return !isIPv4(host) || unavailable && c.address.Status.AtProvider.Address == ""
}

// RecordForeignEndpoint puts that finding in the binding, where it lasts even if the address becomes free one day.
func RecordForeignEndpoint(xr *infrav1.CloudStackCluster) {
	if binding := xr.Spec.Binding; xr.Status.ForeignEndpoint && binding != nil && binding.ControlPlane == infrav1.ControlPlaneUnknown {
		binding.ControlPlane = infrav1.ControlPlaneHosted
	}
}

func isIPv4(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Is4()
}
