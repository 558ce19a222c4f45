// Package progress takes a cluster one step on with whatever takes several: upgrades, the removal of pools, hibernation,
// encryption, and the changes that wait for a window or for quota.
package progress

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Inputs are what a step goes by.
type Inputs struct {
	XR *platformv1.KubernetesCluster
	// Profile may be nil.
	Profile *platformv1.CloudProfile
	Seen    observed.Children
	Time    *calendar.Schedule
	// AsIfAwake and AsksForQuota are those of platform.Inputs.
	AsIfAwake, AsksForQuota bool
}

// An Outcome is where a step has led.
type Outcome struct {
	// Blueprint is nil until a spec has been accepted.
	Blueprint *blueprint.Blueprint
	Options   render.Options

	// Refusal says why the spec, or the hibernation that it asks for, is not carried out.
	Refusal *problem.Problem
	// AwaitsVirtualIP and CheckingQuota are true while what the spec asks for waits for the provider's answer.
	AwaitsVirtualIP, CheckingQuota bool
	ProfileChanged                 bool
	// OutsideWindow are the pools that wait for the next window.
	OutsideWindow []platformv1.Name
	// Maintenance is without its warnings, which have no place for a field there.
	Maintenance platformv1.MaintenanceStatus
	Warnings    []*problem.Problem
}

func (o *Outcome) announce(change platformv1.PendingChange) {
	o.Maintenance.Pending = append(o.Maintenance.Pending, change)
}

func (o *Outcome) warn(reason xpv2.ConditionReason, field, format string, args ...any) {
	o.Warnings = append(o.Warnings, problem.New(reason, format, args...).At(field))
}

// A step is one rendering's progress. Each of its parts is a type with these fields.
type step struct {
	Inputs
	out *Outcome
}

// Advance resolves the spec unless that has been refused already, takes it if it may come now, and goes on with what is
// under way. It changes the blueprint, which is nil for a new cluster.
func Advance(b *blueprint.Blueprint, in Inputs, refused *problem.Problem) Outcome {
	out := &Outcome{Blueprint: b}
	h, m := hibernation{in, out}, maintenance{in, out}
	wanted := h.wanted(b)
	var outdated map[platformv1.Name]string
	var formerAddOns []blueprint.AddOn
	if b != nil {
		outdated = outdatedModels(render.Cluster{Name: in.XR.Name, Blueprint: b})
		formerAddOns = b.AllAddOns()
		// These change what the spec is resolved against.
		repairAddOns(b, in)
		if in.AsIfAwake {
			b.Hibernation, b.Power = "", ""
		} else {
			h.advance(b, wanted)
		}
	}
	m.accept(refused)
	if b = out.Blueprint; b == nil {
		return *out
	}

	// These wait for no accepted spec.
	followManagement(b, in.Profile)
	followProtection(b, in)
	followWorkload(b, in)
	followBindings(b, in)
	removeAddOns(b, formerAddOns, in.XR.Status.AddOns)

	// These change models, so the setup catches up after them.
	advanceEncryption(b, in)
	upgradeWorkers(b, in.Seen)
	catchUpSetup(render.Cluster{Name: in.XR.Name, Blueprint: b}, in.Seen, outdated)
	removePools(b, in.Seen)
	m.keepToWindow(b)

	out.Options = render.Options{
		// The Cluster's annotation by itself stops neither the control plane nor a pool.
		Paused:      pause.Is(nil, in.Seen.Cluster),
		PausedPools: pausedPools(b, in.Seen, out.OutsideWindow),
		RenewalDays: planRenewal(b, in, out),
		Replicas:    correctedReplicas(b, in.Seen),
		Manifests:   manifests(b, in),
	}
	warnOfVersion(b, in, out)
	warnOfKeys(b, out)
	warnOfPauses(b, in.Seen, out)
	return *out
}

// followManagement takes the management cluster's addresses from the profile at once, even while
// the spec is refused: they roll nothing, and old ones would lock Cluster API out.
func followManagement(b *blueprint.Blueprint, profile *platformv1.CloudProfile) {
	switch {
	case len(b.Infrastructure.LoadBalancer.AllowedCIDRs) == 0:
		b.ManagementCIDRs = nil
	case profile != nil && len(profile.Spec.ManagementCIDRs) > 0:
		b.ManagementCIDRs = profile.Spec.ManagementCIDRs
	}
}

// followProtection takes effect at once too, so that the owner of a refused spec can still turn it off.
func followProtection(b *blueprint.Blueprint, in Inputs) {
	switch {
	case in.XR.Spec.DeletionProtection != nil:
		b.Unprotected = !*in.XR.Spec.DeletionProtection
	case in.Profile != nil:
		b.Unprotected = !in.Profile.Spec.Protects()
	}
}

// followWorkload does not wait for an accepted spec either: a limit is the platform team's to set, and
// a team must always be able to save its volumes.
func followWorkload(b *blueprint.Blueprint, in Inputs) {
	b.Volumes = in.XR.Spec.Volumes
	if !b.Services.LoadBalancers {
		b.Services = infrav1.Services{}
	} else if in.Profile != nil {
		b.Services.MaxLoadBalancers = in.Profile.Spec.Limits.LoadBalancers
		b.Services.MaxPorts = in.Profile.Spec.Limits.LoadBalancerPorts
	}
}

// followBindings takes the profile's at once, since rights must be withdrawn without the team's leave. The
// team could edit the record that pruning goes by, so a role that was once bound keeps its binding, with no group.
func followBindings(b *blueprint.Blueprint, in Inputs) {
	if in.Profile == nil {
		return
	}
	bindings := map[string][]string{}
	for role := range b.Bindings {
		bindings[role] = nil
	}
	if offered := in.Profile.Spec.APIServer.OIDC; offered != nil && b.APIServer.OIDC != nil {
		// Another issuer's groups are other people, and a profile that is closed to the namespace gives it no more.
		sameOffer := offered.IssuerURL == b.APIServer.OIDC.IssuerURL && in.Profile.Admits(in.XR.Namespace)
		for _, binding := range offered.Bindings {
			// One misspelt group must not hold up the withdrawal of another's rights.
			if sameOffer && addon.CheckVariables(binding.Group) == nil || slices.Contains(b.Bindings[binding.ClusterRole], binding.Group) {
				bindings[binding.ClusterRole] = append(bindings[binding.ClusterRole], binding.Group)
			}
		}
	}
	if len(bindings) > 0 {
		b.Bindings = bindings
	}
}

func (in Inputs) offered(name platformv1.Name) (platformv1.AddOn, bool) {
	if in.Profile != nil {
		if i := slices.IndexFunc(in.Profile.Spec.AddOns, func(a platformv1.AddOn) bool { return a.Name == name }); i >= 0 {
			return in.Profile.Spec.AddOns[i], true
		}
	}
	return platformv1.AddOn{}, false
}

// repairAddOns lets an add-on that could not be read or applied follow the profile at once, so that the platform team can
// correct it without an edit to every claim. One that a running cluster has applied waits for its rollout, whatever its fault.
func repairAddOns(b *blueprint.Blueprint, in Inputs) {
	if in.Profile == nil || !in.Profile.Admits(in.XR.Namespace) {
		return
	}
	states, running := in.XR.Status.AddOns, in.XR.Status.Provisioned
	// A predecessor's objects are kept only for as long as its successor is awaited.
	replacing := len(b.RemovedAddOns) > 0
	var repaired []blueprint.AddOn
	for _, a := range b.AddOns {
		state := b.StateOf(a, states)
		offered, stillOffered := in.offered(a.Name)
		mayBeInUse := state.Resource != "" || running && state.Digest != ""
		switch {
		case !state.AtFault(), state.Applied && running:
			repaired = append(repaired, a)
		case stillOffered:
			repaired = append(repaired, b.CountEdits(blueprint.Pin(offered), states))
		case mayBeInUse, replacing, in.Seen.TakingOverAddOns(b, states):
			// Dropping it would delete objects, which only a rollout, a revision or an upgrade may do.
			repaired = append(repaired, a)
		}
	}
	b.AddOns = repaired
}

// removeAddOns lists those of the former add-ons that the cluster has no more, until the provider has deleted their objects.
func removeAddOns(b *blueprint.Blueprint, former []blueprint.AddOn, states []platformv1.AddOnStatus) {
	b.RemovedAddOns = nil
	kept := b.AllAddOns()
	for _, a := range former {
		a.Removed = true
		stays := slices.ContainsFunc(kept, func(k blueprint.AddOn) bool { return k.Name == a.Name })
		if !stays && b.StateOf(a, states).Reason != platformv1.ReasonReady {
			b.RemovedAddOns = append(b.RemovedAddOns, a)
		}
	}
}

// manifests takes an inline add-on from the profile while that has this very one, and else from its ConfigMap.
func manifests(b *blueprint.Blueprint, in Inputs) map[platformv1.Name]string {
	all := map[platformv1.Name]string{}
	for _, a := range b.AddOns {
		key, _ := render.InlineAddOn(in.XR.Name, a)
		all[a.Name] = compose.As[corev1.ConfigMap](in.Seen.All, key).Data[addon.InlineKey]
		if offered, ok := in.offered(a.Name); ok && blueprint.Digest(offered) == a.Digest {
			all[a.Name] = offered.Manifest
		}
	}
	return all
}
