package network

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// observeSurroundings reports what a cluster needs to know about the other rules and VMs on its network.
func (e *external) observeSurroundings(ctx context.Context, at v1alpha1.NetworkObservation, n cloudstack.Network) error {
	untracked, err := e.untrackedVMs(ctx, n)
	if err != nil {
		return err
	}
	foreign, err := e.foreignRules(ctx, at, n.ID)
	if err != nil {
		return err
	}
	strays, straysErr := e.strayRules(ctx, at, n.ID)
	shielded, shieldedErr := e.shieldedVMs(ctx, at, n)
	if err := cmp.Or(straysErr, shieldedErr); err != nil {
		return err
	}
	status := &e.Object.Status
	status.StrayRules, status.ShieldedVMs = strays, shielded
	if status.VirtualIPHolder, err = e.virtualIPHolder(ctx, n); err != nil {
		return err
	}
	status.UntrackedVMs, status.ForeignRules = untracked, foreign
	return nil
}

// untrackedVMs names the VMs on a network that were made for objects of this namespace which do not
// exist. Only a cluster's preflight needs to know, and that may not create.
func (e *external) untrackedVMs(ctx context.Context, n cloudstack.Network) ([]string, error) {
	if e.MayCreate || !e.ForCluster(e.Object) {
		return nil, nil
	}
	vms, err := e.Cloud.VMs.Find(ctx, e.Fresh, func(vm cloudstack.VM) bool {
		return vm.IsOn(n.ID) && lifecycle.IsLive(vm) && lifecycle.VMMarks(vm).KeptInNamespace(e.Marker)
	})
	if len(vms) == 0 {
		return nil, err
	}
	tracked, err := e.ObjectNames(ctx, "VirtualMachine", client.InNamespace(e.Object.Namespace))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, vm := range lifecycle.Untracked(vms, e.Installation, e.Object.Namespace, tracked) {
		names = append(names, vm.Name)
	}
	return slices.Sorted(slices.Values(names)), nil
}

// foreignRules returns other people's rules among those that filter the network's traffic.
func (e *external) foreignRules(ctx context.Context, n v1alpha1.NetworkObservation, id string) ([]v1alpha1.ForeignRule, error) {
	switch {
	case !e.ForCluster(e.Object):
	case n.ACLID != "":
		return e.foreignItems(ctx, n)
	case n.VPCID != "":
	case n.Type == v1alpha1.NetworkRouted:
		return e.foreignFirewall(ctx, e.Cloud.RoutingFirewallRules, "RoutingFirewallRule", id, n.EgressAllowedByDefault)
	case n.Type == v1alpha1.NetworkIsolated && n.EgressAllowedByDefault:
		return e.foreignFirewall(ctx, e.Cloud.EgressRules, "EgressRule", id, true)
	}
	return nil, nil
}

func (e *external) foreignItems(ctx context.Context, n v1alpha1.NetworkObservation) ([]v1alpha1.ForeignRule, error) {
	foreign, err := rules.NewForeign(ctx, e.Env, e.Object, "NetworkACLRule")
	if err != nil {
		return nil, err
	}
	items, err := e.itemsOf(ctx, n.ACLID, n.ACLGlobal)
	for _, i := range items {
		rule := v1alpha1.ForeignRule{ID: i.ID, Number: int32(i.Number), Direction: directionOf(i.TrafficType)}
		rule.Deny = strings.EqualFold(i.Action, "Deny")
		// A cluster must not rely on an opening that the router lacks, or is about to lose.
		if rule.Deny || i.State == cloudstack.RuleActive {
			foreign.Add(lifecycle.MarksOf(i.Reason, i.Tags), rule, i.Traffic, i.CIDRs)
		}
	}
	return foreign.Rules, err
}

// foreignFirewall counts an egress rule as denying on a network that lets all traffic out by default.
func (e *external) foreignFirewall(
	ctx context.Context, all *cloudstack.Collection[cloudstack.FirewallRule], kind, id string, egressDenies bool,
) ([]v1alpha1.ForeignRule, error) {
	foreign, err := rules.NewForeign(ctx, e.Env, e.Object, kind)
	if err != nil {
		return nil, err
	}
	found, err := all.Find(ctx, e.Fresh, func(r cloudstack.FirewallRule) bool { return r.NetworkID == id })
	for _, r := range found {
		switch marks := lifecycle.MarksOf("", r.Tags); {
		case directionOf(r.TrafficType) == v1alpha1.Ingress:
			foreign.Add(marks, v1alpha1.ForeignRule{ID: r.ID, Direction: v1alpha1.Ingress}, r.Traffic, r.CIDRs)
		case egressDenies:
			foreign.Add(marks, v1alpha1.ForeignRule{ID: r.ID, Direction: v1alpha1.Egress, Deny: true}, r.Traffic, r.DestinationCIDRs)
		}
	}
	return foreign.Rules, err
}

// directionOf defaults to egress, because older releases give their egress rules no direction.
func directionOf(trafficType string) v1alpha1.Direction {
	if strings.EqualFold(trafficType, cloudstack.Ingress) {
		return v1alpha1.Ingress
	}
	return v1alpha1.Egress
}

// strayRules returns the ingress rules that were made for this namespace, and that no object keeps.
func (e *external) strayRules(ctx context.Context, n v1alpha1.NetworkObservation, id string) ([]v1alpha1.StrayRule, error) {
	marksIf := func(here bool, trafficType, text string, tags cloudstack.Tags) marker.Marks {
		if !here || directionOf(trafficType) != v1alpha1.Ingress {
			return marker.Marks{}
		}
		return lifecycle.MarksOf(text, tags)
	}
	switch {
	case !rules.MayHaveStrays(e.Object, e.Object.Status.StrayRules):
	case n.ACLID != "" && !n.ACLGlobal:
		return rules.Strays(ctx, e.Env, e.Object.Namespace, "NetworkACLRule", e.Cloud.ACLItems,
			func(i cloudstack.ACLItem) (v1alpha1.StrayRule, marker.Marks) {
				return rules.Stray(i.ID, i.Traffic, i.CIDRs), marksIf(i.ACLID == n.ACLID, i.TrafficType, i.Reason, i.Tags)
			})
	case n.VPCID == "" && n.Type == v1alpha1.NetworkRouted:
		return rules.Strays(ctx, e.Env, e.Object.Namespace, "RoutingFirewallRule", e.Cloud.RoutingFirewallRules,
			func(r cloudstack.FirewallRule) (v1alpha1.StrayRule, marker.Marks) {
				return rules.Stray(r.ID, r.Traffic, r.CIDRs), marksIf(r.NetworkID == id, r.TrafficType, "", r.Tags)
			})
	}
	return nil, nil
}

// shieldedVMs counts the VMs to which a cluster's egress rules would give a way out, since those are for the whole network.
// Only a cluster's preflight needs to know, and that may not create.
func (e *external) shieldedVMs(ctx context.Context, at v1alpha1.NetworkObservation, n cloudstack.Network) (int32, error) {
	all := map[v1alpha1.NetworkType]*cloudstack.Collection[cloudstack.FirewallRule]{
		v1alpha1.NetworkIsolated: e.Cloud.EgressRules, v1alpha1.NetworkRouted: e.Cloud.RoutingFirewallRules,
	}[at.Type]
	if all == nil || e.MayCreate || !e.ForCluster(e.Object) || n.VPCID != "" || n.EgressDefaultPolicy {
		return 0, nil
	}
	vms, err := e.Cloud.VMs.Find(ctx, e.Fresh, func(vm cloudstack.VM) bool { return vm.IsOn(n.ID) && lifecycle.IsLive(vm) })
	if len(vms) == 0 {
		return 0, err
	}
	outward, err := all.Find(ctx, e.Fresh, func(r cloudstack.FirewallRule) bool {
		return r.NetworkID == n.ID && directionOf(r.TrafficType) == v1alpha1.Egress && rules.Covers(r.CIDRs, n)
	})
	if err != nil || rules.LetAllOut(outward) {
		return 0, err
	}
	return int32(len(vms)), nil
}

// virtualIPHolder tells whether one of a network's routers has a cluster's virtual IP, apart from the gateway.
func (e *external) virtualIPHolder(ctx context.Context, n cloudstack.Network) (v1alpha1.AddressHolder, error) {
	host := e.Object.Annotations[v1alpha1.AnnotationEndpointAddress]
	address, _ := netip.ParseAddr(host)
	switch {
	case !address.IsValid() || !n.Contains(address):
		return "", nil
	case n.Type != cloudstack.NetworkShared && n.RedundantRouter && !n.AwaitsRouter():
		return v1alpha1.HolderUnknown, nil
	case n.Type != cloudstack.NetworkShared:
		return "", nil
	}
	shown, err := e.Cloud.SharedAddress(ctx, n.ID, host)
	switch {
	case shown.System:
		return v1alpha1.HolderRouter, nil
	case err != nil || shown.State != "":
		return "", err
	}

	// It is outside the range that CloudStack gives out, unless the router's address is hidden from these keys.
	if routers, err := e.Cloud.SharedRouterAddresses(ctx, n.ID); err != nil || len(routers) > 0 {
		return "", err
	}
	free, _, err := e.Cloud.FreeSharedAddresses(ctx, n.ID)
	if len(free) > 0 {
		// A router takes the first address of the range, which is below any free one.
		if lowest, _ := netip.ParseAddr(free[0]); lowest.Less(address) {
			return "", nil
		}
	}
	return v1alpha1.HolderUnknown, err
}
