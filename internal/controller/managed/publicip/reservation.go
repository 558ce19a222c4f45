package publicip

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// CloudStack ends a reservation when the address is released, and anybody could then take it. So the status remembers the
// reservation, and a tag does for an object that is made again.

func (e *external) reservedTag(ip cloudstack.PublicIP) string {
	return lifecycle.AddressMarks(ip).Owner.TagKey(marker.Reserved, lifecycle.AddressParent(ip))
}

// observeReservation reports whether the tag is missing.
func (e *external) observeReservation(ip cloudstack.PublicIP) (untagged bool) {
	tagged := ip.Tags[e.reservedTag(ip)] != ""
	e.Object.Status.Reserved = e.Object.Status.Reserved || tagged
	return e.Object.Status.Reserved && !tagged && lifecycle.AddressMarks(ip).OwnedBy(e.Marker)
}

// Update adds the tag.
func (e *external) Update(ctx context.Context, ip cloudstack.PublicIP) (cloudstack.Started, error) {
	return e.Cloud.CreateTags(ctx, cloudstack.ResourcePublicIP, ip.ID, map[string]string{e.reservedTag(ip): marker.TagValue})
}

// rememberReservation saves the reservation in the status, because the release removes the address's tags.
func (e *external) rememberReservation(ctx context.Context, ip cloudstack.PublicIP) error {
	e.observeReservation(ip)
	if !e.Object.Status.Reserved {
		return nil
	}
	e.Object.Status.AtProvider.ID = ip.ID
	return e.SaveStatus(ctx)
}

// findReleased stands in for the address from its release until it is reserved again, or somebody has taken it.
func (e *external) findReleased(ctx context.Context) ([]candidate, error) {
	ip, free, err := e.Cloud.FreePublicIP(ctx, "", cloudstack.Ref{ID: e.Object.Status.AtProvider.ID})
	if !free {
		return nil, err
	}
	return []candidate{{Resource: ip, ID: ip.ID, Marks: marker.Marks{Owner: e.Marker}}}, nil
}

// checkReservable refuses a reserved address as a network's first. A first address is released only with its network,
// and by then no object is left to reserve it again.
func (e *external) checkReservable(ctx context.Context) error {
	if !e.Object.Status.Reserved || e.Spec.VPCID != "" {
		return nil
	}
	first, err := e.SourceNAT(ctx, e.Fresh, e.parent())
	if err == nil && first == "" {
		err = lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable,
			"address %s is reserved, and as the network's first it would lose that with the network; "+
				"give the network another address first", e.Spec.Address)
	}
	return err
}
