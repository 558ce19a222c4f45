// Package publicip manages public IP addresses.
package publicip

import (
	"cmp"
	"context"
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the PublicIP kind.
var Kind = lifecycle.Kind[*v1alpha1.PublicIP, cloudstack.PublicIP]{
	External: func(env *lifecycle.Env, mg *v1alpha1.PublicIP) lifecycle.External[cloudstack.PublicIP] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	Tags:            cloudstack.ResourcePublicIP,
	UnmarkedAtFirst: true,
	RecyclesIDs:     true,
}

type external struct {
	lifecycle.Subject[*v1alpha1.PublicIP, v1alpha1.PublicIPParameters]
	// chosen is the free address that Plan picked.
	chosen string
}

type candidate = lifecycle.Candidate[cloudstack.PublicIP]

// parent is the ID of the network or VPC that the spec asks for, if it is known.
func (e *external) parent() string { return cmp.Or(e.Spec.VPCID, e.Spec.NetworkID) }

// Key is the address, or stands for it if CloudStack picks. Plan's choice is saved in the status before it is asked for.
func (e *external) Key() string {
	return cmp.Or(e.chosen, e.Object.Status.AtProvider.Claiming, e.Spec.Address)
}

func (e *external) consider(ip cloudstack.PublicIP) candidate {
	marks, parent := lifecycle.AddressMarks(ip), lifecycle.AddressParent(ip)
	// An address gets its parent only from the job that associates it.
	elsewhere := e.parent() != "" && parent != e.parent() && (parent != "" || ip.State != cloudstack.IPAllocating)
	// Without a parent to compare, an address may be looked at but not taken into use.
	usable := !elsewhere && (e.parent() != "" || !e.MayCreate)
	other := e.Spec.Address != "" && ip.Address != e.Spec.Address
	picked := e.Key() == e.firstKey() && (ip.SourceNAT || ip.ID == e.Hint)
	return candidate{
		Resource: ip, ID: ip.ID, Marks: marks,
		AtKey:   usable && (ip.Address == e.Key() || picked),
		Differs: elsewhere || (other && !marks.KeptBy(e.Marker)),
	}
}

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	candidates, err := lifecycle.Candidates(ctx, e.Env, e.Cloud.PublicIPs, e.consider)
	if err == nil && len(candidates) == 0 && e.Deleted && e.Object.Status.Reserved && e.Object.Status.AtProvider.ID != "" {
		return e.findReleased(ctx)
	}
	if err != nil || e.Object.Status.AtProvider.Claiming == "" {
		return candidates, err
	}
	// CloudStack's own word on which address it picked comes before the guess that it was the first.
	if i := slices.IndexFunc(candidates, func(c candidate) bool { return c.AtKey && c.ID == e.Hint }); i >= 0 {
		return candidates[i : i+1], nil
	}
	if slices.ContainsFunc(candidates, func(c candidate) bool { return c.AtKey }) {
		return candidates, nil
	}
	// A job that was cancelled leaves the address on its way, where the ordinary list does not show it.
	allocating, err := e.Cloud.UnallocatedPublicIPs(ctx, cloudstack.IPAllocating)
	for _, ip := range allocating {
		if c := e.consider(ip); c.AtKey {
			candidates = append(candidates, c)
		}
	}
	return candidates, err
}

func (e *external) describe(ip cloudstack.PublicIP) {
	at := &e.Object.Status.AtProvider
	at.State, at.Address, at.NetworkID, at.VPCID, at.SourceNAT = ip.State, ip.Address, ip.NetworkID, ip.VPCID, ip.SourceNAT
}

func (e *external) Observe(ctx context.Context, ip cloudstack.PublicIP) (lifecycle.Health, error) {
	e.describe(ip)
	if e.Spec.Address != "" && ip.Address != e.Spec.Address {
		return lifecycle.Health{Problem: lifecycle.Invalid(
			"this object already stands for address %s, not %s; replace it", ip.Address, e.Spec.Address)}, nil
	}
	if ip.State != cloudstack.IPAllocated {
		return lifecycle.Health{
			Waiting: e.Creating, Discard: true,
			Problem: lifecycle.Blocked(v1alpha1.ReasonCloudStackError, "address %s was left in state %s", ip.Address, ip.State),
		}, nil
	}
	return lifecycle.Health{Drifted: e.observeReservation(ip)}, cmp.Or(e.reportForeignRules(ctx, ip), e.reportStrays(ctx, ip))
}

func (e *external) reportForeignRules(ctx context.Context, ip cloudstack.PublicIP) error {
	if !e.ForCluster(e.Object) || e.Spec.Exclusive || ip.VPCID != "" {
		return nil
	}
	found, err := e.Cloud.FirewallRules.Find(ctx, e.Fresh, func(r cloudstack.FirewallRule) bool { return r.PublicIPID == ip.ID })
	if err != nil {
		return err
	}
	foreign, err := rules.NewForeign(ctx, e.Env, e.Object, "FirewallRule")
	if err != nil {
		return err
	}
	for _, r := range found {
		foreign.Add(lifecycle.MarksOf("", r.Tags), v1alpha1.ForeignRule{ID: r.ID, Direction: v1alpha1.Ingress}, r.Traffic, r.CIDRs)
	}
	e.Object.Status.ForeignRules = foreign.Rules
	return nil
}

// Vet keeps the object from an address of another namespace's network or VPC.
func (e *external) Vet(ctx context.Context, c candidate) error {
	if e.Spec.Exclusive {
		// An address that was free when it was chosen has gone to somebody else, so the next choice starts afresh.
		e.Object.Status.AtProvider.Claiming = ""
		return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable, "address %s is in use", c.Resource.Address)
	}
	if !e.MayCreate {
		return nil
	}
	_, err := e.zoneID(ctx)
	return err
}

// zoneID returns the zone of the parent, which must be open to the object.
func (e *external) zoneID(ctx context.Context) (string, error) {
	if e.Spec.VPCID != "" || reference.To(&e.Spec.VPCLink).Unresolved() {
		vpc, err := e.VPC(ctx, e.Spec.VPCID)
		return vpc.ZoneID, err
	}
	if e.Spec.NetworkID == "" && !reference.To(&e.Spec.NetworkLink).Unresolved() {
		return "", lifecycle.Invalid("acquiring an address needs a network or a VPC")
	}
	network, err := e.OwnNetwork(ctx, e.Spec.NetworkID)
	if err == nil && network.VPCID != "" {
		err = lifecycle.Invalid("network %q is a VPC tier; name its VPC instead", network.Name)
	}
	return network.ZoneID, err
}

// Delete only unmarks a source NAT address, which goes with its network.
func (e *external) Delete(ctx context.Context, ip cloudstack.PublicIP) (cloudstack.Started, error) {
	if ip.State == cloudstack.IPFree {
		return e.Cloud.ReservePublicIP(ctx, ip.ID)
	}
	if !ip.SourceNAT {
		if err := e.rememberReservation(ctx, ip); err != nil {
			return cloudstack.Started{}, err
		}
		return e.Cloud.DisassociatePublicIP(ctx, ip.ID)
	}
	tags := map[string]string{}
	for _, key := range lifecycle.AddressMarks(ip).Tags {
		tags[key] = ip.Tags[key]
	}
	if len(tags) == 0 {
		return cloudstack.Started{}, lifecycle.ErrKeep
	}
	return e.Cloud.DeleteTags(ctx, cloudstack.ResourcePublicIP, ip.ID, tags)
}

func (e *external) reportStrays(ctx context.Context, ip cloudstack.PublicIP) error {
	if !rules.MayHaveStrays(e.Object, e.Object.Status.StrayRules) {
		return nil
	}
	marksOn := func(addressID, text string, tags cloudstack.Tags) marker.Marks {
		if addressID != ip.ID {
			return marker.Marks{}
		}
		return lifecycle.MarksOf(text, tags)
	}
	cloud, namespace := e.Cloud, e.Object.Namespace
	openings, openingsErr := rules.Strays(ctx, e.Env, namespace, "FirewallRule", cloud.FirewallRules,
		func(r cloudstack.FirewallRule) (v1alpha1.StrayRule, marker.Marks) {
			return rules.Stray(r.ID, r.Traffic, r.CIDRs), marksOn(r.PublicIPID, "", r.Tags)
		})
	balancers, balancersErr := rules.Strays(ctx, e.Env, namespace, "LoadBalancerRule", cloud.LoadBalancerRules,
		func(r cloudstack.LoadBalancerRule) (v1alpha1.StrayRule, marker.Marks) {
			stray := rules.Stray(r.ID, cloudstack.Traffic{Protocol: "tcp", StartPort: r.PublicPort}, r.CIDRs)
			stray.PrivatePort = int32(r.PrivatePort)
			return stray, marksOn(r.PublicIPID, r.Description, r.Tags)
		})
	forwards, forwardsErr := rules.Strays(ctx, e.Env, namespace, "PortForwardRule", cloud.PortForwardRules,
		func(r cloudstack.PortForwardRule) (v1alpha1.StrayRule, marker.Marks) {
			stray := rules.Stray(r.ID, cloudstack.Traffic{Protocol: r.Protocol, StartPort: r.PublicPort}, nil)
			stray.PrivatePort, stray.VirtualMachineID = int32(r.PrivatePort), r.VMID
			return stray, marksOn(r.PublicIPID, "", r.Tags)
		})
	if err := cmp.Or(openingsErr, balancersErr, forwardsErr); err != nil {
		return err
	}
	e.Object.Status.StrayRules = slices.Concat(openings, balancers, forwards)
	return nil
}
