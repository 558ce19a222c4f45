// Package network manages guest networks.
package network

import (
	"cmp"
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
)

// Kind is the Network kind.
var Kind = lifecycle.Kind[*v1alpha1.Network, cloudstack.Network]{
	External: func(env *lifecycle.Env, mg *v1alpha1.Network) lifecycle.External[cloudstack.Network] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	Links: func(mg *v1alpha1.Network) []reference.Link {
		p := &mg.Spec.ForProvider
		return []reference.Link{reference.To(&p.VPCLink), reference.To(&p.ACLLink).Movable()}
	},
	UsedBy:  "VirtualMachine",
	Watches: watches,
	Tags:    cloudstack.ResourceNetwork,

	UnseenUsers: "no VM that these keys can see is on it, so ask CloudStack's operator to look at its router, and for VMs of other accounts",
}

type external struct {
	lifecycle.Subject[*v1alpha1.Network, v1alpha1.NetworkParameters]
}

type candidate = lifecycle.Candidate[cloudstack.Network]

// watches wakes a network when it may have gained a source NAT address, which comes with its first address or VM.
func watches(mg *v1alpha1.Network) []string {
	if at := mg.Status.AtProvider; at.ID != "" && at.Type.BehindNAT() && at.SourceNATAddress == "" {
		return []string{"PublicIP", "VirtualMachine"}
	}
	return nil
}

func (e *external) name() lifecycle.Name {
	return lifecycle.Name{
		Given: e.Spec.Name, Object: e.Object.Name, UseExisting: e.Spec.UseExisting,
		ExistingID: e.Spec.ExistingID, CurrentID: e.Object.Status.AtProvider.ID,
	}
}

func (e *external) isTier() bool {
	return e.Spec.VPCID != "" || reference.To(&e.Spec.VPCLink).Unresolved()
}

func (e *external) Key() string { return e.name().Key() }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	candidates, err := lifecycle.FindNamed(ctx, e.Env, e.Cloud.Networks, e.name(), func(n cloudstack.Network) lifecycle.Named {
		inVPC := !e.isTier() || (n.VPCID != "" && n.VPCID == e.Spec.VPCID)
		return lifecycle.Named{
			ID: n.ID, Name: n.Name, Description: n.DisplayText, Tags: n.Tags,
			InPlace: inVPC && lifecycle.InZone(e.Spec.Zone, n.ZoneID, n.ZoneName), Foreign: n.Foreign,
		}
	})
	if err != nil || len(candidates) > 0 {
		return candidates, err
	}
	return e.findIrreplaceable(ctx)
}

func typeOf(guestType string, routed, inVPC bool) v1alpha1.NetworkType {
	switch {
	case guestType == cloudstack.NetworkShared:
		return v1alpha1.NetworkShared
	case guestType == cloudstack.NetworkL2:
		return v1alpha1.NetworkL2
	case routed:
		return v1alpha1.NetworkRouted
	case inVPC:
		return v1alpha1.NetworkVPCTier
	}
	return v1alpha1.NetworkIsolated
}

// describeOffer reports what is known of a network before it exists too.
func describeOffer(at *v1alpha1.NetworkObservation, zone cloudstack.Zone, services cloudstack.Services, conserveMode bool) {
	at.Services, at.UserDataProvider = services.Names(), services.UserDataProvider()
	at.SinglePurposeAddresses = at.Type.BehindNAT() && !conserveMode
	switch {
	case zone.Basic():
		at.ZoneNetworking = v1alpha1.ZoneBasic
	case zone.NSX:
		at.ZoneNetworking = v1alpha1.ZoneNSX
	}
}

func (e *external) Observe(ctx context.Context, n cloudstack.Network) (lifecycle.Health, error) {
	at := v1alpha1.NetworkObservation{
		Observation: e.Object.Status.AtProvider.Observation,
		Name:        n.Name, ZoneID: n.ZoneID, Type: typeOf(n.Type, n.RoutingMode != "", n.VPCID != ""),
		CIDR: n.CIDR, Gateway: n.Gateway, VPCID: n.VPCID, ACLID: n.ACLID, EgressAllowedByDefault: n.EgressDefaultPolicy,
	}
	at.State = n.State
	zone, err := e.Cloud.LookupZone(ctx, cloudstack.Ref{ID: n.ZoneID})
	// Users are not shown a zone that is disabled, whose networks still run.
	if err != nil && !cloudstack.IsNotFound(err) {
		return lifecycle.Health{}, err
	}
	describeOffer(&at, zone, n.Services, n.ConserveMode)

	if n.ACLID != "" {
		list, _, err := e.Cloud.ACLLists.Get(ctx, e.Fresh, n.ACLID)
		if err != nil {
			return lifecycle.Health{}, err
		}
		at.ACLName, at.ACLGlobal = list.Name, list.ID != "" && list.VPCID == ""
	}
	if at.Type.BehindNAT() {
		if at.SourceNATAddress, err = e.SourceNAT(ctx, e.Fresh, cmp.Or(n.VPCID, n.ID)); err != nil {
			return lifecycle.Health{}, err
		}
	}
	if err := e.observeSurroundings(ctx, at, n); err != nil {
		return lifecycle.Health{}, err
	}
	takenBack := lifecycle.IsSetAside(n.Name, n.ID)
	if takenBack {
		// A cluster names its ACL list after this.
		at.Name = e.name().New()
	}
	e.Object.Status.AtProvider = at
	drifted := e.aclDrifted(n) || e.name().Drifted(n.Name, n.DisplayText)
	return lifecycle.Health{Unfinished: takenBack || e.aclUnconfirmed(), Drifted: drifted}, nil
}

func (e *external) Update(ctx context.Context, n cloudstack.Network) (cloudstack.Started, error) {
	if !e.aclUnconfirmed() && (lifecycle.IsSetAside(n.Name, n.ID) || e.name().Drifted(n.Name, n.DisplayText)) {
		return e.Cloud.UpdateNetwork(ctx, n.ID, cloudstack.Naming{Name: e.name().New()})
	}
	return e.replaceACL(ctx, n)
}

func (e *external) Delete(ctx context.Context, n cloudstack.Network) (cloudstack.Started, error) {
	if err := e.refuseWhileUsed(ctx, n); err != nil {
		return cloudstack.Started{}, err
	}
	return e.Cloud.DeleteNetwork(ctx, n.ID)
}

func (e *external) refuseWhileUsed(ctx context.Context, n cloudstack.Network) error {
	return e.RefuseWhileUsed(ctx, "network", func(vm cloudstack.VM) bool { return vm.IsOn(n.ID) })
}
