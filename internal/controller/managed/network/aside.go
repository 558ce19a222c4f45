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
	if destroyed, err := e.env.Cloud.DestroyedVMs(ctx, e.env.Fresh, n.ZoneID); err != nil || len(destroyed) > 0 {
		return true, err
	}
	if whyNotExpunge, err := e.env.Cloud.WhyNotExpunge(ctx); whyNotExpunge == "" {
		return false, err
	}
	// A VM that no host had room for leaves no disk to see. Nor has it started a router, which could be at fault instead.
	// A persistent network runs its router regardless.
	if n.State == stateAllocated || n.Persistent {
		return true, nil
	}
	return e.env.Cloud.HasDestroyedRootDisk(ctx, e.env.Fresh, n.ZoneID)
}

// SetAside removes only what this installation left on the network. Other people's rules stay until it is deleted: if it is
// shared with another account, CloudStack's refusal may have been about living VMs that these keys cannot see.
func (e *external) SetAside(ctx context.Context, n cloudstack.Network) ([]lifecycle.Change, error) {
	cloud := e.env.Cloud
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
		return networkID == n.ID && lifecycle.MarksOf(text, tags).MadeHere(e.env.Marker)
	}
	filter := func(r cloudstack.FirewallRule) (string, bool) { return r.ID, ours(r.NetworkID, "", r.Tags) }
	switch {
	case n.VPCID != "":
		add(e.closeTier(ctx, n))
	case n.RoutingMode != "":
		add(lifecycle.Removals(ctx, e.env, cloud.RoutingFirewallRules, filter, cloud.DeleteRoutingFirewallRule))
	default:
		add(lifecycle.Removals(ctx, e.env, cloud.FirewallRules, filter, cloud.DeleteFirewallRule))
		add(lifecycle.Removals(ctx, e.env, cloud.EgressRules, filter, cloud.DeleteEgressRule))
	}
	balancer := func(r cloudstack.LoadBalancerRule) (string, bool) {
		return r.ID, ours(r.NetworkID, r.Description, r.Tags)
	}
	forward := func(r cloudstack.PortForwardRule) (string, bool) { return r.ID, ours(r.NetworkID, "", r.Tags) }
	add(lifecycle.Removals(ctx, e.env, cloud.LoadBalancerRules, balancer, cloud.DeleteLoadBalancerRule))
	add(lifecycle.Removals(ctx, e.env, cloud.PortForwardRules, forward, cloud.DeletePortForwardRule))
	add(e.env.AddressReleases(ctx, n.ID))
	return changes, errors.Join(errs...)
}

// closeTier gives a tier the built-in list that lets nothing pass. Its own list is then free to be deleted.
func (e *external) closeTier(ctx context.Context, n cloudstack.Network) ([]lifecycle.Change, error) {
	return lifecycle.Removals(ctx, e.env, e.env.Cloud.ACLLists, func(l cloudstack.ACLList) (string, bool) {
		return l.ID, l.VPCID == "" && l.Name == v1alpha1.ACLDefaultDeny && l.ID != n.ACLID && n.ACLID != ""
	}, func(ctx context.Context, listID string) (cloudstack.Started, error) {
		return e.env.Cloud.ReplaceNetworkACLList(ctx, n.ID, listID)
	})
}

// findIrreplaceable returns a network that an earlier object of this name has set aside, if it has what a new one
// would need. The object then takes it back, by giving it its name again.
func (e *external) findIrreplaceable(ctx context.Context) ([]candidate, error) {
	if e.env.Deleted || e.spec.ExistingID != "" {
		return nil, nil
	}
	networks, err := e.env.Cloud.Networks.Find(ctx, e.env.Fresh, func(n cloudstack.Network) bool {
		return lifecycle.IsSetAside(n.Name, n.ID) && lifecycle.MarksOf(n.DisplayText, n.Tags).KeptBy(e.env.Marker) && e.wouldMake(n)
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
	return lifecycle.InZone(e.spec.Zone, n.ZoneID, n.ZoneName) && e.isTier() == (n.VPCID != "") && n.VPCID == e.spec.VPCID &&
		unsetOr(offering.ID, n.OfferingID) && unsetOr(offering.Name, n.OfferingName) &&
		unsetOr(e.spec.Gateway, n.Gateway) && unsetOr(e.spec.Netmask, n.Netmask) && unsetOr(e.spec.NetworkDomain, n.NetworkDomain)
}

// isIrreplaceable reports whether a network has the range that the spec gives, the last place in its VPC, or the
// address that the cluster names as its source NAT address. CloudStack frees none of these before the network.
func (e *external) isIrreplaceable(ctx context.Context, n cloudstack.Network) (bool, error) {
	switch {
	case e.spec.Gateway != "" && (n.VPCID != "" || n.RoutingMode != ""):
		return true, nil
	case n.VPCID != "":
		return e.isFull(ctx, n.VPCID)
	}
	address := e.mg.Annotations[v1alpha1.AnnotationEndpointAddress]
	if address == "" {
		return false, nil
	}
	ips, err := e.env.Cloud.PublicIPs.Named(ctx, e.env.Fresh, address)
	return slices.ContainsFunc(ips, func(ip cloudstack.PublicIP) bool { return ip.NetworkID == n.ID }), err
}

func (e *external) isFull(ctx context.Context, vpcID string) (bool, error) {
	vpc, err := e.env.VPC(ctx, vpcID)
	if err != nil {
		return false, err
	}
	tiers, err := e.env.Cloud.Networks.Find(ctx, e.env.Fresh, func(n cloudstack.Network) bool { return n.VPCID == vpcID })
	_, hasRange := freeSubnet(vpc.CIDR, cmp.Or(int(e.spec.CIDRSize), defaultPrefixLength), tiers)
	return !hasRange || len(tiers) >= UsualTierLimit, err
}
