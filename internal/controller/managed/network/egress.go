package network

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// shieldedVMs counts the VMs to which a cluster's egress rules would give a way out, since those are for the whole network.
// Only a cluster's preflight needs to know, and that may not create.
func (e *external) shieldedVMs(ctx context.Context, at v1alpha1.NetworkObservation, n cloudstack.Network) (int32, error) {
	all := map[v1alpha1.NetworkType]*cloudstack.Collection[cloudstack.FirewallRule]{
		v1alpha1.NetworkIsolated: e.env.Cloud.EgressRules(), v1alpha1.NetworkRouted: e.env.Cloud.RoutingFirewallRules(),
	}[at.Type]
	if all == nil || e.env.MayCreate || !e.env.ForCluster(e.mg) || n.VPCID != "" || n.EgressDefaultPolicy {
		return 0, nil
	}
	vms, err := e.env.Cloud.VMs().Find(ctx, e.env.Fresh, func(vm cloudstack.VM) bool { return vm.IsOn(n.ID) && lifecycle.IsLive(vm) })
	if len(vms) == 0 {
		return 0, err
	}
	outward, err := all.Find(ctx, e.env.Fresh, func(r cloudstack.FirewallRule) bool {
		return r.NetworkID == n.ID && directionOf(r.TrafficType) == v1alpha1.Egress && rules.Covers(r.CIDRs, n)
	})
	if err != nil || rules.LetAllOut(outward) {
		return 0, err
	}
	return int32(len(vms)), nil
}
