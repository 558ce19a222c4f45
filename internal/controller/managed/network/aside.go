package network

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// stateAllocated is that of a network whose router does not run.
const stateAllocated = "Allocated"

// AwaitsExpunge looks for a sign of destroyed VMs, because CloudStack's refusal gives no cause.
func (e *external) AwaitsExpunge(ctx context.Context, n cloudstack.Network, refused bool) (bool, error) {
	aside := lifecycle.IsSetAside(n.Name, n.ID)
	if !aside && !refused {
		return false, nil
	}
	if err := e.refuseWhileUsed(ctx, n); err != nil || aside {
		return aside, err
	}
	if destroyed, err := e.Cloud.DestroyedVMs(ctx, e.Fresh, n.ZoneID); err != nil || len(destroyed) > 0 {
		return true, err
	}
	if whyNotExpunge, err := e.Cloud.WhyNotExpunge(ctx); whyNotExpunge == "" {
		return false, err
	}
	// A VM that no host had room for leaves no disk to see. Nor has it started a router, which could be at fault instead.
	// A persistent network runs its router regardless.
	if n.State == stateAllocated || n.Persistent {
		return true, nil
	}
	return e.Cloud.HasDestroyedRootDisk(ctx, e.Fresh, n.ZoneID)
}

// SetAside removes only what this installation left on the network. Other people's rules stay until it is deleted: if it is
// shared with another account, CloudStack's refusal may have been about living VMs that these keys cannot see.
func (e *external) SetAside(ctx context.Context, n cloudstack.Network) ([]lifecycle.Change, error) {
	cloud := e.Cloud
	if !lifecycle.IsSetAside(n.Name, n.ID) {
		rename := cloudstack.Naming{Name: lifecycle.AsideName(n.Name, n.ID)}
		return []lifecycle.Change{lifecycle.CallOn(cloud.UpdateNetwork, n.ID, rename)}, nil
	}

	var (
		changes []lifecycle.Change
		errs    []error
	)
	add := func(more []lifecycle.Change, err error) {
		changes = append(changes, more...)
		errs = append(errs, err)
	}
	ours := func(networkID, text string, tags cloudstack.Tags) bool {
		return networkID == n.ID && lifecycle.MarksOf(text, tags).MadeHere(e.Marker)
	}
	filter := func(r cloudstack.FirewallRule) (string, bool) { return r.ID, ours(r.NetworkID, "", r.Tags) }
	switch {
	case n.VPCID != "":
		add(e.closeTier(ctx, n))
	case n.RoutingMode != "":
		add(lifecycle.Removals(ctx, e.Env, cloud.RoutingFirewallRules, filter, cloud.DeleteRoutingFirewallRule))
	default:
		add(lifecycle.Removals(ctx, e.Env, cloud.FirewallRules, filter, cloud.DeleteFirewallRule))
		add(lifecycle.Removals(ctx, e.Env, cloud.EgressRules, filter, cloud.DeleteEgressRule))
	}
	balancer := func(r cloudstack.LoadBalancerRule) (string, bool) {
		return r.ID, ours(r.NetworkID, r.Description, r.Tags)
	}
	forward := func(r cloudstack.PortForwardRule) (string, bool) { return r.ID, ours(r.NetworkID, "", r.Tags) }
	add(lifecycle.Removals(ctx, e.Env, cloud.LoadBalancerRules, balancer, cloud.DeleteLoadBalancerRule))
	add(lifecycle.Removals(ctx, e.Env, cloud.PortForwardRules, forward, cloud.DeletePortForwardRule))
	add(e.AddressReleases(ctx, n.ID))
	return changes, errors.Join(errs...)
}

// closeTier gives a tier the built-in list that lets nothing pass. Its own list is then free to be deleted.
func (e *external) closeTier(ctx context.Context, n cloudstack.Network) ([]lifecycle.Change, error) {
	return lifecycle.Removals(ctx, e.Env, e.Cloud.ACLLists, func(l cloudstack.ACLList) (string, bool) {
		return l.ID, l.VPCID == "" && l.Name == v1alpha1.ACLDefaultDeny && l.ID != n.ACLID && n.ACLID != ""
	}, func(ctx context.Context, listID string) (cloudstack.Started, error) {
		return e.Cloud.ReplaceNetworkACLList(ctx, n.ID, listID)
	})
}

// findIrreplaceable returns a network that an earlier object of this name has set aside, if it has what a new one
// would need. The object then takes it back, by giving it its name again.
func (e *external) findIrreplaceable(ctx context.Context) ([]candidate, error) {
	if e.Deleted || e.Spec.ExistingID != "" {
		return nil, nil
	}
	networks, err := e.Cloud.Networks.Find(ctx, e.Fresh, func(n cloudstack.Network) bool {
		return lifecycle.IsSetAside(n.Name, n.ID) && lifecycle.MarksOf(n.DisplayText, n.Tags).KeptBy(e.Marker) && e.wouldMake(n)
	})
	for _, n := range networks {
		if needed, err := e.isIrreplaceable(ctx, n); needed || err != nil {
			return []candidate{{Resource: n, ID: n.ID, Marks: lifecycle.MarksOf(n.DisplayText, n.Tags)}}, err
		}
	}
	return nil, err
}

// wouldMake reports whether a network is as a new one of this spec would be.
func (e *external) wouldMake(n cloudstack.Network) bool {
	offering := e.offering()
	unsetOr := func(wanted, got string) bool { return wanted == "" || strings.EqualFold(wanted, got) }
	return lifecycle.InZone(e.Spec.Zone, n.ZoneID, n.ZoneName) && e.isTier() == (n.VPCID != "") && n.VPCID == e.Spec.VPCID &&
		unsetOr(offering.ID, n.OfferingID) && unsetOr(offering.Name, n.OfferingName) &&
		unsetOr(e.Spec.Gateway, n.Gateway) && unsetOr(e.Spec.Netmask, n.Netmask) && unsetOr(e.Spec.NetworkDomain, n.NetworkDomain)
}

// isIrreplaceable reports whether a network has the range that the spec gives, the last place in its VPC, or the
// address that the cluster names as its source NAT address. CloudStack frees none of these before the network.
func (e *external) isIrreplaceable(ctx context.Context, n cloudstack.Network) (bool, error) {
	switch {
	case e.Spec.Gateway != "" && (n.VPCID != "" || n.RoutingMode != ""):
		return true, nil
	case n.VPCID != "":
		return e.isFull(ctx, n.VPCID)
	}
	address := e.Object.Annotations[v1alpha1.AnnotationEndpointAddress]
	if address == "" {
		return false, nil
	}
	ips, err := e.Cloud.PublicIPs.Named(ctx, e.Fresh, address)
	return slices.ContainsFunc(ips, func(ip cloudstack.PublicIP) bool { return ip.NetworkID == n.ID }), err
}

func (e *external) isFull(ctx context.Context, vpcID string) (bool, error) {
	vpc, err := e.VPC(ctx, vpcID)
	if err != nil {
		return false, err
	}
	tiers, err := e.Cloud.Networks.Find(ctx, e.Fresh, func(n cloudstack.Network) bool { return n.VPCID == vpcID })
	_, hasRange := freeSubnet(vpc.CIDR, cmp.Or(int(e.Spec.CIDRSize), defaultPrefixLength), tiers)
	return !hasRange || len(tiers) >= UsualTierLimit, err
}
