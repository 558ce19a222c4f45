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
	e.mg.Status.Reserved = e.mg.Status.Reserved || tagged
	return e.mg.Status.Reserved && !tagged && lifecycle.AddressMarks(ip).OwnedBy(e.env.Marker)
}

// Update adds the tag.
func (e *external) Update(ctx context.Context, ip cloudstack.PublicIP) (cloudstack.Started, error) {
	return e.env.Cloud.CreateTags(ctx, cloudstack.ResourcePublicIP, ip.ID, map[string]string{e.reservedTag(ip): marker.TagValue})
}

// rememberReservation comes before the release, which takes the tags.
func (e *external) rememberReservation(ctx context.Context, ip cloudstack.PublicIP) error {
	if e.observeReservation(ip); !e.mg.Status.Reserved {
		return nil
	}
	e.mg.Status.AtProvider.ID = ip.ID
	if err := e.env.SaveStatus(ctx); err != nil {
		return lifecycle.Blocked(v1alpha1.ReasonKubernetesError, "%w", err)
	}
	return nil
}

// findReleased stands in for the address from its release until it is reserved again, or somebody has taken it.
func (e *external) findReleased(ctx context.Context) ([]candidate, error) {
	ip, free, err := e.env.Cloud.FreePublicIP(ctx, "", cloudstack.Ref{ID: e.mg.Status.AtProvider.ID})
	if !free {
		return nil, err
	}
	return []candidate{{Resource: ip, ID: ip.ID, Marks: marker.Marks{Owner: e.env.Marker}}}, nil
}

// checkReservable refuses a reserved address as a network's first. That goes only with its network, when no object is left to reserve it.
func (e *external) checkReservable(ctx context.Context) error {
	if !e.mg.Status.Reserved || e.spec.VPCID != "" {
		return nil
	}
	first, err := e.sourceNAT(ctx)
	if err == nil && first == "" {
		err = lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable,
			"address %s is reserved, and as the network's first it would lose that with the network; give the network another address first", e.spec.Address)
	}
	return err
}
