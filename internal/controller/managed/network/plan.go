package network

import (
	"cmp"
	"context"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// CloudStack's own offerings.
const (
	defaultOffering     = "DefaultIsolatedNetworkOfferingWithSourceNatService"
	defaultTierOffering = "DefaultIsolatedNetworkOfferingForVpcNetworks"
)

const defaultPrefixLength = 24

func (e *external) offering() cloudstack.Ref {
	switch {
	case e.Spec.Offering != nil:
		return lifecycle.Ref(*e.Spec.Offering)
	case e.isTier():
		return cloudstack.Ref{Name: defaultTierOffering}
	}
	return cloudstack.Ref{Name: defaultOffering}
}

func (e *external) Preflight(ctx context.Context) error {
	_, err := e.lookUp(ctx)
	return err
}

// lookUp finds the offering, and reports the zone and the type that a new network would have.
func (e *external) lookUp(ctx context.Context) (offering cloudstack.NetworkOffering, err error) {
	zone, err := e.Cloud.LookupZone(ctx, lifecycle.Ref(e.Spec.Zone))
	if err != nil {
		return offering, lifecycle.About("zone", err)
	}
	at := &e.Object.Status.AtProvider
	at.ZoneID = zone.ID
	if err := e.name().CheckExisting("network"); err != nil {
		return offering, err
	}

	if offering, err = e.Cloud.LookupNetworkOffering(ctx, zone.ID, e.offering()); err != nil {
		return offering, lifecycle.About("offering", err)
	}
	at.Type = typeOf(offering.GuestIPType, strings.EqualFold(offering.NetworkMode, "ROUTED"), offering.ForVPC)
	at.EgressAllowedByDefault = offering.EgressDefaultPolicy
	describeOffer(at, zone, offering.Services, offering.ConserveMode)
	if (zone.Basic() || zone.SecurityGroups) && at.Type != v1alpha1.NetworkShared && at.Type != v1alpha1.NetworkL2 {
		return offering, lifecycle.Blocked(v1alpha1.ReasonUnsupported,
			"zone %s has basic networking or security groups, so it has only shared networks, and none is named %q", zone.Name, e.name().New())
	}
	return offering, nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	offering, err := e.lookUp(ctx)
	if err != nil {
		return nil, err
	}
	at := e.Object.Status.AtProvider
	spec := cloudstack.NetworkSpec{
		Name: e.name().New(), DisplayText: e.Marker.String(), ZoneID: at.ZoneID, OfferingID: offering.ID,
		Gateway: e.Spec.Gateway, Netmask: e.Spec.Netmask, NetworkDomain: e.Spec.NetworkDomain,
	}
	switch {
	case offering.ForVPC && !e.isTier():
		err = lifecycle.Invalid("network offering %q is for VPC tiers; name a VPC", offering.Name)
	case !offering.ForVPC && e.isTier():
		err = lifecycle.Invalid("network offering %q is not for VPC tiers", offering.Name)
	case e.isTier():
		return e.planTier(ctx, spec, offering)
	case at.Type == v1alpha1.NetworkRouted && spec.Gateway == "":
		spec.CIDRSize = cmp.Or(int(e.Spec.CIDRSize), defaultPrefixLength)
	}
	if err == nil {
		err = e.checkRights(ctx, offering)
	}
	public := offering.Services.Has("SourceNat") || at.Type == v1alpha1.NetworkRouted
	if err == nil && offering.Persistent && public && !e.Previewing {
		err = e.Cloud.CheckRouterAddress(ctx, at.ZoneID)
	}
	if err != nil {
		return nil, err
	}
	return lifecycle.Call(e.Cloud.CreateNetwork, spec), nil
}

// checkRights refuses what CloudStack leaves to root administrators.
func (e *external) checkRights(ctx context.Context, offering cloudstack.NetworkOffering) error {
	var needsRoot error
	switch {
	case offering.SpecifyVLAN:
		needsRoot = lifecycle.About("offering", lifecycle.Invalid(
			"network offering %q needs a VLAN, which only root administrators may give; have one make the network", offering.Name))
	case e.Object.Status.AtProvider.Type == v1alpha1.NetworkRouted && e.Spec.Gateway != "":
		needsRoot = lifecycle.Invalid(
			"only root administrators may give a routed network its gateway and netmask; remove them, and CloudStack picks a range")
	default:
		return nil
	}
	if root, err := e.Cloud.IsRootAdmin(ctx); err != nil || root {
		return err
	}
	return needsRoot
}
