// Package vpc manages VPCs.
package vpc

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

const (
	defaultOffering = "Default VPC offering"
	stateEnabled    = "Enabled"
	// defaultPrefixLength has room for two tiers of the usual size.
	defaultPrefixLength = 23
	longestRetryWait    = 30 * time.Minute
)

// Kind is the VPC kind.
var Kind = lifecycle.Kind[*v1alpha1.VPC, cloudstack.VPC]{
	External: func(env *lifecycle.Env, mg *v1alpha1.VPC) lifecycle.External[cloudstack.VPC] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	UsedBy: "Network",
	Tags:   cloudstack.ResourceVPC,
}

type external struct {
	lifecycle.Subject[*v1alpha1.VPC, v1alpha1.VPCParameters]
}

type candidate = lifecycle.Candidate[cloudstack.VPC]

func (e *external) name() lifecycle.Name {
	return lifecycle.Name{
		Given: e.Spec.Name, Object: e.Object.Name, UseExisting: e.Spec.UseExisting,
		ExistingID: e.Spec.ExistingID, CurrentID: e.Object.Status.AtProvider.ID,
	}
}

func (e *external) Key() string { return e.name().Key() }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	return lifecycle.FindNamed(ctx, e.Env, e.Cloud.VPCs, e.name(), func(v cloudstack.VPC) lifecycle.Named {
		return lifecycle.Named{
			ID: v.ID, Name: v.Name, Description: v.DisplayText, Tags: v.Tags,
			InPlace: lifecycle.InZone(e.Spec.Zone, v.ZoneID, v.ZoneName),
		}
	})
}

func (e *external) Observe(_ context.Context, v cloudstack.VPC) (lifecycle.Health, error) {
	at := &e.Object.Status.AtProvider
	at.State, at.Name, at.ZoneID, at.CIDR, at.Routed = v.State, v.Name, v.ZoneID, v.CIDR, v.RoutingMode != ""
	if v.State != stateEnabled {
		return lifecycle.Health{
			Waiting: e.Creating,
			Problem: lifecycle.Blocked(v1alpha1.ReasonCloudStackError, "the VPC is %s", v.State),
		}, nil
	}
	return lifecycle.Health{Drifted: e.name().Drifted(v.Name, v.DisplayText)}, nil
}

func (e *external) Preflight(ctx context.Context) error {
	_, err := e.lookUp(ctx)
	return err
}

// lookUp finds the offering, and reports the zone and the routing that a new VPC would have.
func (e *external) lookUp(ctx context.Context) (offering cloudstack.VPCOffering, err error) {
	zone, err := e.Cloud.LookupZone(ctx, lifecycle.Ref(e.Spec.Zone))
	if err != nil {
		return offering, err
	}
	if err := e.name().CheckExisting("VPC"); err != nil {
		return offering, err
	}
	ref := cloudstack.Ref{Name: defaultOffering}
	if e.Spec.Offering != nil {
		ref = lifecycle.Ref(*e.Spec.Offering)
	}
	if offering, err = e.Cloud.LookupVPCOffering(ctx, zone.ID, ref); err != nil {
		return offering, err
	}
	at := &e.Object.Status.AtProvider
	at.ZoneID, at.Routed = zone.ID, strings.EqualFold(offering.NetworkMode, "ROUTED")
	return offering, nil
}

// nextAttempt doubles the wait for as long as the job keeps failing. Each attempt makes a VPC and destroys it, and the
// cause may be a domain's limit, which a user cannot see beforehand.
func nextAttempt(mg *v1alpha1.VPC) time.Time {
	blocked, last := mg.GetCondition(v1alpha1.TypeBlocked), meta.GetExternalCreateSucceeded(mg)
	if blocked.Reason != v1alpha1.ReasonCloudStackError || last.IsZero() {
		return time.Time{}
	}
	return last.Add(min(last.Sub(blocked.LastTransitionTime.Time), longestRetryWait))
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	if time.Now().Before(nextAttempt(e.Object)) {
		return nil, lifecycle.ErrLocked
	}
	offering, err := e.lookUp(ctx)
	if err != nil {
		return nil, err
	}
	at := e.Object.Status.AtProvider
	spec := cloudstack.VPCSpec{
		Name: e.name().New(), DisplayText: e.Marker.String(), ZoneID: at.ZoneID, OfferingID: offering.ID, CIDR: e.Spec.CIDR,
	}
	switch {
	case spec.CIDR == "" && at.Routed:
		spec.CIDRSize = cmp.Or(int(e.Spec.CIDRSize), defaultPrefixLength)
	case spec.CIDR == "":
		return nil, lifecycle.Invalid("VPC %q does not exist, and creating it needs a cidr", spec.Name)
	case at.Routed:
		if root, err := e.Cloud.IsRootAdmin(ctx); err != nil || !root {
			return nil, cmp.Or(err, lifecycle.Invalid(
				"only root administrators may give a routed VPC its cidr; remove that, and CloudStack picks one"))
		}
	}
	// A preview adds up the addresses of all its resources itself.
	if !e.Previewing {
		if err := e.Cloud.CheckRouterAddress(ctx, at.ZoneID); err != nil {
			return nil, err
		}
	}
	return lifecycle.Call(e.Cloud.CreateVPC, spec), nil
}

func (e *external) Update(ctx context.Context, v cloudstack.VPC) (cloudstack.Started, error) {
	return e.Cloud.UpdateVPC(ctx, v.ID, cloudstack.Naming{Name: e.name().New()})
}

// Delete checks for tiers first, as some releases strip a VPC's tags before they refuse.
func (e *external) Delete(ctx context.Context, v cloudstack.VPC) (cloudstack.Started, error) {
	if err := e.RefuseWhileTiers(ctx, "VPC", func(n cloudstack.Network) bool { return n.VPCID == v.ID }); err != nil {
		return cloudstack.Started{}, err
	}
	return e.Cloud.DeleteVPC(ctx, v.ID)
}

// AwaitsExpunge is true of a VPC that has tiers, all of which are set aside.
func (e *external) AwaitsExpunge(ctx context.Context, v cloudstack.VPC, _ bool) (bool, error) {
	tiers, err := e.Cloud.Networks.Find(ctx, e.Fresh, func(n cloudstack.Network) bool { return n.VPCID == v.ID })
	inUse := slices.ContainsFunc(tiers, func(n cloudstack.Network) bool { return !lifecycle.IsSetAside(n.Name, n.ID) })
	return len(tiers) > 0 && !inUse, err
}

func (e *external) SetAside(ctx context.Context, v cloudstack.VPC) ([]lifecycle.Change, error) {
	if lifecycle.IsSetAside(v.Name, v.ID) {
		return e.AddressReleases(ctx, v.ID)
	}
	rename := cloudstack.Naming{Name: lifecycle.AsideName(v.Name, v.ID)}
	return []lifecycle.Change{lifecycle.CallOn(e.Cloud.UpdateVPC, v.ID, rename)}, nil
}
