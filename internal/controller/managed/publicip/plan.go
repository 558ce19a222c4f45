package publicip

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

func (e *external) Preflight(ctx context.Context) error {
	if e.Spec.Address != "" {
		return e.checkGiven(ctx, "")
	}
	if e.Hint != "" {
		return lifecycle.Blocked(v1alpha1.ReasonNotFound, "public address %s is not allocated, and may not be acquired", e.Hint)
	}
	return nil
}

// checkGiven reports where the spec's address is, and fails unless it is free, or reserved for the account.
func (e *external) checkGiven(ctx context.Context, zoneID string) error {
	address := e.Spec.Address
	ours, err := e.Cloud.PublicIPs.Named(ctx, e.Fresh, address)
	if err != nil {
		return err
	}
	if len(ours) > 0 && e.Spec.Exclusive {
		return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable, "address %s is in use", address)
	}
	if len(ours) > 0 {
		e.describe(ours[0])
		noun := "network"
		if ours[0].VPCID != "" {
			noun = "VPC"
		}
		return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable,
			"address %s is on another %s, %s", address, noun, lifecycle.AddressParent(ours[0]))
	}

	_, free, err := e.free(ctx, zoneID, cloudstack.Ref{Name: address})
	if err == nil && !free && !e.Spec.Exclusive {
		var reserved []cloudstack.PublicIP
		reserved, err = e.Cloud.UnallocatedPublicIPs(ctx, cloudstack.IPReserved)
		free = slices.ContainsFunc(reserved, func(ip cloudstack.PublicIP) bool {
			return ip.Address == address && (zoneID == "" || ip.ZoneID == zoneID)
		})
		e.Object.Status.Reserved = e.Object.Status.Reserved || free
	}
	if err != nil {
		return err
	}
	if !free {
		e.describe(cloudstack.PublicIP{})
		if e.Spec.Exclusive {
			return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable, "address %s is not a free public address of the zone", address)
		}
		return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable,
			"address %s is neither this account's nor a free public address of the zone", address)
	}
	e.describe(cloudstack.PublicIP{Address: address, State: v1alpha1.PublicIPFree})
	return nil
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	zoneID, err := e.zoneID(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.reserveSourceNAT(ctx); err != nil {
		return nil, err
	}
	if e.Spec.Address != "" {
		err = cmp.Or(e.checkGiven(ctx, zoneID), e.checkReservable(ctx))
	} else {
		err = e.choose(ctx, zoneID)
	}
	if err != nil {
		return nil, err
	}
	spec := cloudstack.PublicIPSpec{ZoneID: zoneID, NetworkID: e.Spec.NetworkID, VPCID: e.Spec.VPCID}
	if e.Key() != e.firstKey() {
		spec.Address = e.Key()
	}
	return lifecycle.Call(e.Cloud.AssociatePublicIP, spec), nil
}

func (e *external) reserveSourceNAT(ctx context.Context) error {
	if e.Spec.VPCID != "" {
		return nil
	}
	network, err := e.Network(ctx, e.Spec.NetworkID)
	if err != nil {
		return err
	}
	return e.ReserveSourceNAT(ctx, network)
}

// free reports whether one address is free for this object.
func (e *external) free(ctx context.Context, zoneID string, ref cloudstack.Ref) (cloudstack.PublicIP, bool, error) {
	ip, free, err := e.Cloud.FreePublicIP(ctx, zoneID, ref)
	if !free {
		return ip, false, err
	}
	promised, err := e.promised(ctx)
	return ip, err == nil && !slices.Contains(promised, ip.Address), err
}

// promised returns the addresses that are meant for something else. An exclusive address keeps off those that a cluster
// has yet to acquire or to get back.
func (e *external) promised(ctx context.Context) (addresses []string, _ error) {
	if e.Spec.Address == "" {
		addresses = append(addresses, e.Spec.Beside)
	}
	if !e.Spec.Exclusive {
		return addresses, nil
	}
	others, err := kubeapi.List[v1alpha1.PublicIP](ctx, e.Kube, client.MatchingLabels{v1alpha1.LabelPart: v1alpha1.PartEndpoint})
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		addresses = append(addresses, cmp.Or(other.Spec.ForProvider.Address, other.Status.AtProvider.Address))
	}
	return addresses, nil
}

// firstKey stands for a network's first address, which can be found again as its source NAT address.
func (e *external) firstKey() string { return "the first address of " + e.parent() }

// choose picks the address that the object had, if that is free. Otherwise the account's dedicated range should come
// first, but users cannot see which range that is. So CloudStack picks a network's first address. A further address must
// be named in the call, to be found again after a crash, so we take the free one that is nearest to the first.
func (e *external) choose(ctx context.Context, zoneID string) error {
	if e.Hint != "" {
		former, free, err := e.free(ctx, zoneID, cloudstack.Ref{ID: e.Hint})
		if err != nil || free && e.take(former) {
			return err
		}
	}
	near, err := e.neighbour(ctx)
	if err != nil {
		return err
	}
	promised, err := e.promised(ctx)
	if err != nil {
		return err
	}
	free, err := e.Cloud.FreePublicIPsNear(ctx, zoneID, near, promised)
	switch {
	case err != nil:
		return err
	case len(free) == 0:
		return lifecycle.Blocked(v1alpha1.ReasonInsufficientCapacity, "the zone has no free public address")
	case near == "" && e.Spec.VPCID == "":
		return e.chooseFirst(ctx)
	case slices.ContainsFunc(free, e.take):
		return nil
	}
	// Other objects are about to acquire these, and the next look shows further ones.
	return lifecycle.ErrLocked
}

// neighbour returns the address to stay near, or "" for a parent's first.
func (e *external) neighbour(ctx context.Context) (string, error) {
	if e.Spec.Beside != "" {
		return e.Spec.Beside, nil
	}
	return e.SourceNAT(ctx, e.Fresh, e.parent())
}

// take chooses an address, unless another object has.
func (e *external) take(ip cloudstack.PublicIP) bool {
	if !e.Reserve(ip.Address) {
		return false
	}
	e.chosen = ip.Address
	return true
}

func (e *external) chooseFirst(ctx context.Context) error {
	if !e.Reserve(e.firstKey()) {
		return lifecycle.ErrLocked
	}
	e.chosen = e.firstKey()
	if meta.GetExternalCreatePending(e.Object).IsZero() {
		return nil
	}
	// An earlier call whose reply was lost may have a job that is still at work.
	allocating, err := e.Cloud.UnallocatedPublicIPs(ctx, cloudstack.IPAllocating)
	if slices.ContainsFunc(allocating, func(ip cloudstack.PublicIP) bool { return time.Since(ip.Allocated.Time) < cloudstack.JobLifetime }) {
		return lifecycle.ErrLocked
	}
	return err
}
