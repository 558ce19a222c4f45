package network

import (
	"context"
	"net/netip"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

// virtualIPHolder tells whether one of a network's routers has a cluster's virtual IP, apart from the gateway.
func (e *external) virtualIPHolder(ctx context.Context, n cloudstack.Network) (v1alpha1.AddressHolder, error) {
	host := e.mg.Annotations[v1alpha1.AnnotationEndpointAddress]
	address, _ := netip.ParseAddr(host)
	switch {
	case !address.IsValid() || !n.Holds(address):
		return "", nil
	case n.Type != cloudstack.NetworkShared && n.RedundantRouter && !n.AwaitsRouter():
		return v1alpha1.HolderUnknown, nil
	case n.Type != cloudstack.NetworkShared:
		return "", nil
	}
	shown, err := e.env.Cloud.SharedAddress(ctx, n.ID, host)
	switch {
	case shown.System:
		return v1alpha1.HolderRouter, nil
	case err != nil || shown.State != "":
		return "", err
	}

	// It is outside the range that CloudStack gives out, unless the router's address is hidden from these keys.
	if routers, err := e.env.Cloud.SharedRouterAddresses(ctx, n.ID); err != nil || len(routers) > 0 {
		return "", err
	}
	free, _, err := e.env.Cloud.FreeSharedAddresses(ctx, n.ID)
	if len(free) > 0 {
		// A router takes the first address of the range, which is below any free one.
		if lowest, _ := netip.ParseAddr(free[0]); lowest.Less(address) {
			return "", nil
		}
	}
	return v1alpha1.HolderUnknown, err
}
