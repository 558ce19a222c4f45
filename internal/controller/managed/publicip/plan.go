package publicip

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func (e *external) Preflight(ctx context.Context) error {
	if e.spec.Address != "" {
		return e.checkGiven(ctx, "")
	}
	if e.env.Hint != "" {
		return lifecycle.Blocked(v1alpha1.ReasonNotFound, "public address %s is not allocated, and may not be acquired", e.env.Hint)
	}
	return nil
}

// checkGiven reports where the spec's address is, and fails unless it is free, or reserved for the account.
func (e *external) checkGiven(ctx context.Context, zoneID string) error {
	address := e.spec.Address
	ours, err := e.env.Cloud.PublicIPs().Named(ctx, e.env.Fresh, address)
	if err != nil {
		return err
	}
	if len(ours) > 0 && e.spec.Exclusive {
		return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable, "address %s is in use", address)
	}
	if len(ours) > 0 {
		e.describe(ours[0])
		noun := "network"
		if ours[0].VPCID != "" {
			noun = "VPC"
		}
		return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable, "address %s is on another %s, %s", address, noun, lifecycle.AddressParent(ours[0]))
	}

	isIt := func(ip cloudstack.PublicIP) bool {
		return ip.Address == address && (zoneID == "" || ip.ZoneID == zoneID)
	}
	free, err := e.free(ctx, zoneID)
	if err == nil && !slices.ContainsFunc(free, isIt) && !e.spec.Exclusive {
		free, err = e.env.Cloud.UnallocatedPublicIPs(ctx, cloudstack.IPReserved)
	}
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(free, isIt) {
		e.describe(cloudstack.PublicIP{})
		if e.spec.Exclusive {
			return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable, "address %s is not a free public address of the zone", address)
		}
		return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable, "address %s is neither this account's nor a free public address of the zone", address)
	}
	e.describe(cloudstack.PublicIP{Address: address, State: v1alpha1.PublicIPFree})
	return nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Create, error) {
	zoneID, err := e.zoneID(ctx)
	if err != nil {
		return nil, err
	}
	if e.spec.Address != "" {
		err = e.checkGiven(ctx, zoneID)
	} else {
		err = e.choose(ctx, zoneID)
	}
	if err != nil {
		return nil, err
	}
	spec := cloudstack.PublicIPSpec{ZoneID: zoneID, NetworkID: e.spec.NetworkID, VPCID: e.spec.VPCID}
	if e.Key() != e.firstKey() {
		spec.Address = e.Key()
	}
	return func(ctx context.Context) (cloudstack.Started, error) { return e.env.Cloud.AssociatePublicIP(ctx, spec) }, nil
}

// free leaves out, for an exclusive address, those that a cluster has yet to acquire or to get back.
func (e *external) free(ctx context.Context, zoneID string) ([]cloudstack.PublicIP, error) {
	free, err := e.env.Cloud.FreePublicIPs(ctx, zoneID)
	if err != nil || !e.spec.Exclusive {
		return free, err
	}
	others := &v1alpha1.PublicIPList{}
	if err := e.env.Kube.List(ctx, others, client.MatchingLabels{v1alpha1.LabelPart: v1alpha1.PartEndpoint}); err != nil {
		return nil, fmt.Errorf("cannot list the clusters' endpoints: %w", err)
	}
	return slices.DeleteFunc(free, func(ip cloudstack.PublicIP) bool {
		return slices.ContainsFunc(others.Items, func(other v1alpha1.PublicIP) bool {
			return ip.Address == cmp.Or(other.Spec.ForProvider.Address, other.Status.AtProvider.Address)
		})
	}), nil
}

// firstKey stands for a network's first address, which can be found again as its source NAT address.
func (e *external) firstKey() string { return "the first address of " + e.parent() }

// choose picks the address that the object had, if that is free. Otherwise it prefers the account's dedicated
// range, as CloudStack does, but users are not told which that is. So CloudStack picks a network's first address.
// Any further one must be named, to be found again after a crash, and is the nearest to the first.
func (e *external) choose(ctx context.Context, zoneID string) error {
	free, err := e.free(ctx, zoneID)
	if err != nil {
		return err
	}
	first, err := e.env.Cloud.PublicIPs().Find(ctx, e.env.Fresh, func(ip cloudstack.PublicIP) bool {
		return ip.SourceNAT && lifecycle.AddressParent(ip) == e.parent()
	})
	if err != nil {
		return err
	}
	if beside := e.spec.Beside; beside != "" {
		first = []cloudstack.PublicIP{{Address: beside}}
		free = slices.DeleteFunc(free, func(ip cloudstack.PublicIP) bool { return ip.Address == beside })
	}
	former := slices.IndexFunc(free, func(ip cloudstack.PublicIP) bool { return ip.ID == e.env.Hint })
	switch {
	case former >= 0:
		free[0], free[former] = free[former], free[0]
	case len(first) > 0:
		slices.SortStableFunc(free, func(a, b cloudstack.PublicIP) int { return sharedBits(b, first[0]) - sharedBits(a, first[0]) })
	case e.spec.VPCID == "" && len(free) > 0:
		return e.chooseFirst(ctx)
	}
	for _, ip := range free {
		if e.env.Reserve(ip.Address) {
			e.chosen = ip.Address
			return nil
		}
	}
	return lifecycle.Blocked(v1alpha1.ReasonInsufficientCapacity, "the zone has no free public address")
}

func (e *external) chooseFirst(ctx context.Context) error {
	if !e.env.Reserve(e.firstKey()) {
		return lifecycle.ErrLocked
	}
	e.chosen = e.firstKey()
	if meta.GetExternalCreatePending(e.mg).IsZero() {
		return nil
	}
	// An earlier call whose reply was lost may have a job that is still at work.
	allocating, err := e.env.Cloud.UnallocatedPublicIPs(ctx, cloudstack.IPAllocating)
	if slices.ContainsFunc(allocating, func(ip cloudstack.PublicIP) bool { return time.Since(ip.Allocated) < cloudstack.JobLifetime }) {
		return lifecycle.ErrLocked
	}
	return err
}

// sharedBits is the length of the prefix that two addresses have in common.
func sharedBits(a, b cloudstack.PublicIP) int {
	number := func(ip cloudstack.PublicIP) uint32 {
		address, _ := netip.ParseAddr(ip.Address)
		bytes := address.As16()
		return binary.BigEndian.Uint32(bytes[12:])
	}
	return bits.LeadingZeros32(number(a) ^ number(b))
}
