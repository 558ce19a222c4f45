package vpc

import (
	"context"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// AwaitsExpunge is true of a VPC that has tiers, all of which are set aside.
func (e *external) AwaitsExpunge(ctx context.Context, v cloudstack.VPC, _ bool) (bool, error) {
	tiers, err := e.env.Cloud.Networks().Find(ctx, e.env.Fresh, func(n cloudstack.Network) bool { return n.VPCID == v.ID })
	inUse := slices.ContainsFunc(tiers, func(n cloudstack.Network) bool { return !lifecycle.IsSetAside(n.Name, n.ID) })
	return len(tiers) > 0 && !inUse, err
}

func (e *external) SetAside(ctx context.Context, v cloudstack.VPC) ([]lifecycle.Change, error) {
	if lifecycle.IsSetAside(v.Name, v.ID) {
		return e.env.AddressReleases(ctx, v.ID)
	}
	return []lifecycle.Change{func(ctx context.Context) (cloudstack.Started, error) {
		return e.env.Cloud.UpdateVPC(ctx, v.ID, cloudstack.VPCUpdate{Name: lifecycle.AsideName(v.Name, v.ID)})
	}}, nil
}
