// Package loadbalancerrule manages load balancer rules.
package loadbalancerrule

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the LoadBalancerRule kind.
var Kind = lifecycle.Kind[*v1alpha1.LoadBalancerRule, cloudstack.LoadBalancerRule]{
	External: func(env *lifecycle.Env, mg *v1alpha1.LoadBalancerRule) lifecycle.External[cloudstack.LoadBalancerRule] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	Tags: cloudstack.ResourceLoadBalancerRule,
}

type external struct {
	lifecycle.Subject[*v1alpha1.LoadBalancerRule, v1alpha1.LoadBalancerRuleParameters]
	// joining and leaving are the VMs that Observe found on the wrong side.
	joining, leaving []string
	// changesSources is true if Observe found that the sources are to be changed in place.
	changesSources bool
	// hasMembers is true if Observe found that the rule serves, or is meant to.
	hasMembers bool
	// reloader is the object's rule of that name, if Observe found one.
	reloader *cloudstack.LoadBalancerRule
}

type candidate = lifecycle.Candidate[cloudstack.LoadBalancerRule]

func (e *external) name() lifecycle.Name {
	return lifecycle.Name{Given: e.Spec.Name, Object: e.Object.Name}
}

func (e *external) Key() string { return fmt.Sprint(e.Spec.PublicIPID, " ", e.Spec.PublicPort) }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	return lifecycle.Candidates(ctx, e.Env, e.Cloud.LoadBalancerRules, func(r cloudstack.LoadBalancerRule) candidate {
		atKey := r.PublicIPID != "" && r.PublicIPID == e.Spec.PublicIPID && int32(r.PublicPort) == e.Spec.PublicPort
		return candidate{
			ID: r.ID, Marks: lifecycle.MarksOf(r.Description, r.Tags),
			AtKey: atKey, Differs: !atKey || int32(r.PrivatePort) != e.Spec.PrivatePort,
		}
	})
}

// Vet refuses a rule that serves somebody else: our VMs would get their traffic, and theirs ours.
func (e *external) Vet(ctx context.Context, c candidate) error {
	r := c.Resource
	switch {
	case c.Marks.KeptBy(e.Marker), c.Differs && !c.Marks.Marked():
		return lifecycle.Blocked(v1alpha1.ReasonConflict,
			"%s:%d already has rule %q, to port %d", r.PublicIP, r.PublicPort, r.Name, r.PrivatePort)
	case c.Marks.Marked():
		return lifecycle.Blocked(v1alpha1.ReasonConflict,
			"%s:%d is taken by rule %q, which belongs to another object", r.PublicIP, r.PublicPort, r.Name)
	}
	if e.sourcesDiffer(r) {
		return lifecycle.Blocked(v1alpha1.ReasonConflict, "%s:%d is taken by rule %q, which accepts other sources than %s",
			r.PublicIP, r.PublicPort, r.Name, lifecycle.Listed(rules.FarSide(e.Spec.CIDRs)))
	}
	if _, err := e.PublicIP(ctx, r.PublicIPID); err != nil {
		return err
	}
	members, err := e.Cloud.LoadBalancerMembers(r.ID).List(ctx, e.Fresh)
	if err != nil {
		return err
	}
	var foreign []string
	for _, member := range members.Items {
		vm, listed, err := e.Cloud.VMs.Get(ctx, e.Fresh, member.ID)
		if err == nil && !listed {
			// It may have been destroyed between the two lists.
			_, listed, err = e.Cloud.LoadBalancerMembers(r.ID).Get(ctx, cloudstack.Fresh(), member.ID)
		}
		if err != nil {
			return err
		}
		if listed && !lifecycle.VMMarks(vm).MadeHere(e.Marker) {
			foreign = append(foreign, member.Name)
		}
	}
	if len(foreign) > 0 {
		return lifecycle.Blocked(v1alpha1.ReasonConflict, "%s:%d is taken by rule %q, which serves other VMs: %s",
			r.PublicIP, r.PublicPort, r.Name, lifecycle.Listed(foreign))
	}
	return nil
}

func (e *external) sourcesDiffer(r cloudstack.LoadBalancerRule) bool {
	return rules.Describe(cloudstack.Traffic{}, r.CIDRs) != rules.Describe(cloudstack.Traffic{}, rules.CIDRs(e.Spec.CIDRs))
}

func (e *external) settingsDiffer(r cloudstack.LoadBalancerRule) bool {
	return r.Algorithm != e.Spec.Algorithm || e.name().Drifted(r.Name, r.Description)
}

func (e *external) Observe(ctx context.Context, r cloudstack.LoadBalancerRule) (health lifecycle.Health, err error) {
	at := &e.Object.Status.AtProvider
	at.State, at.Address, at.Name = r.State, r.PublicIP, r.Name
	// Add lasts while the rule has no member, so observeMembers judges that.
	if r.State != cloudstack.RuleAdd {
		health = rules.Health(e.Env, r.State)
	}
	if health.Waiting || health.Problem != nil {
		at.Members = nil
		return health, nil //nolint:nilerr // The problem is returned in the health.
	}
	if e.sourcesDiffer(r) {
		if health, err = e.judgeSources(ctx, r); err != nil || health.Discard {
			return health, err
		}
	}
	if e.reloader, err = e.findReloader(ctx); err != nil {
		return health, err
	}
	// Sources that cannot be changed hold up no member: the rule goes on serving those that it has.
	sourcesErr := health.Problem
	e.changesSources = health.Drifted
	health = lifecycle.Health{Drifted: e.changesSources || e.settingsDiffer(r) || e.reloader != nil}
	if health, err = e.observeMembers(ctx, r, health); err != nil {
		return health, err
	}
	if !health.Unapplied && e.reloader == nil {
		at.Algorithm = r.Algorithm
	}
	health.Unfinished = at.Applying || health.Unapplied && e.reloader != nil || sourcesErr != nil && health.Drifted
	health.Problem = cmp.Or(sourcesErr, health.Problem)
	return health, nil
}

func (e *external) checkSources() error {
	if err := v1alpha1.CheckBalancerSources(rules.CIDRs(e.Spec.CIDRs)); err != nil {
		return lifecycle.About("cidrs", lifecycle.Invalid("cidrs: %w", err))
	}
	return nil
}

// judgeSources says how a rule with other sources than the spec's can get them.
func (e *external) judgeSources(ctx context.Context, r cloudstack.LoadBalancerRule) (lifecycle.Health, error) {
	// An imported rule's members may be somebody's own work, which a new rule would lack.
	replaceable := e.MayCreate && strings.Contains(r.Description, e.Marker.String())
	if sourcesErr := e.checkSources(); sourcesErr != nil {
		// A list that was cut may end in half a range, which keeps the router from loading any rule.
		stored := strings.Join(r.CIDRs, " ")
		cut := len(stored) >= v1alpha1.MaxSourcesLength-1 && slices.ContainsFunc(r.CIDRs, func(cidr string) bool {
			_, err := netip.ParsePrefix(cidr)
			return err != nil
		})
		return lifecycle.Health{Discard: replaceable && cut, Problem: sourcesErr}, nil
	}
	capabilities, err := e.Cloud.Capabilities(ctx)
	if capabilities.AtLeast(cloudstack.Release422) && len(rules.FarSide(e.Spec.CIDRs)) == 1 {
		return lifecycle.Health{Drifted: true}, nil
	}
	return lifecycle.Health{
		Discard: replaceable,
		Problem: lifecycle.Blocked(v1alpha1.ReasonConflict, "rule %q accepts %s, and cannot be changed to accept %s",
			r.Name, cmp.Or(lifecycle.Listed(r.CIDRs), "anybody"), lifecycle.Listed(rules.FarSide(e.Spec.CIDRs))),
	}, err
}

// checkDNSPort refuses the port on which the router itself answers.
func (e *external) checkDNSPort(ctx context.Context) error {
	if e.Spec.PublicPort != v1alpha1.DNSPort {
		return nil
	}
	ip, err := e.PublicIP(ctx, e.Spec.PublicIPID)
	if err != nil || !ip.SourceNAT {
		return err
	}
	network, err := e.Network(ctx, cmp.Or(e.Spec.NetworkID, ip.NetworkID))
	if err != nil || !network.Services.Has(v1alpha1.ServiceDNS) {
		return err
	}
	return lifecycle.About("publicPort", lifecycle.Invalid(
		"publicPort: %s; use another address than %s", v1alpha1.DNSPortReason, ip.Address))
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	if err := e.checkSources(); err != nil {
		return nil, err
	}
	networkID, err := rules.Tier(ctx, e.Env, e.Spec.PublicIPID, &e.Spec.NetworkLink)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (cloudstack.Started, error) {
		started, err := e.Cloud.CreateLoadBalancerRule(ctx, cloudstack.LoadBalancerRule{
			Name: e.name().New(), Description: e.Marker.String(), Algorithm: e.Spec.Algorithm, Protocol: e.Spec.Protocol,
			PublicIPID: e.Spec.PublicIPID, NetworkID: networkID,
			PublicPort: cloudstack.Port(e.Spec.PublicPort), PrivatePort: cloudstack.Port(e.Spec.PrivatePort), CIDRs: rules.CIDRs(e.Spec.CIDRs),
		})
		switch {
		case e.Spec.PublicPort != v1alpha1.StatisticsPort:
		case err == nil:
			// CloudStack checks the port only once the network has a router.
			e.Warn(v1alpha1.ReasonReservedPort, "publicPort: "+v1alpha1.StatisticsPortReason)
		case cloudstack.KindOf(err) == cloudstack.InvalidParameter:
			err = fmt.Errorf("%w; %s", err, v1alpha1.StatisticsPortReason)
		}
		return started, err
	}, e.checkDNSPort(ctx)
}

// Update lets members join before others leave. Each of those jobs tells the router of the whole rule.
func (e *external) Update(ctx context.Context, r cloudstack.LoadBalancerRule) (cloudstack.Started, error) {
	changesRouter := e.changesSources || r.Algorithm != e.Spec.Algorithm
	switch {
	case e.Object.Status.AtProvider.Applying:
	case len(e.joining) > 0 && !e.changesSources:
		return e.Cloud.AssignToLoadBalancer(ctx, r.ID, e.joining...)
	case len(e.leaving) > 0 && !e.changesSources:
		return e.Cloud.RemoveFromLoadBalancer(ctx, r.ID, e.leaving...)
	case e.reloader != nil && e.reloader.State == cloudstack.RuleDeleting:
		return e.Cloud.DeleteLoadBalancerRule(ctx, e.reloader.ID)
	case changesRouter && e.hasMembers && e.reloader == nil:
		return e.createReloader(ctx, r)
	case changesRouter || e.settingsDiffer(r):
		return e.updateSettings(ctx, r)
	case e.reloader != nil && (r.State == cloudstack.RuleActive || !e.hasMembers):
		return e.Cloud.DeleteLoadBalancerRule(ctx, e.reloader.ID)
	}
	return e.Cloud.ApplyLoadBalancerRule(ctx, r.ID)
}

func (e *external) updateSettings(ctx context.Context, r cloudstack.LoadBalancerRule) (cloudstack.Started, error) {
	update := cloudstack.LoadBalancerRuleUpdate{Algorithm: e.Spec.Algorithm}
	if e.name().Drifted(r.Name, r.Description) {
		update.Name = e.name().New()
	}
	if e.changesSources {
		update.CIDR, update.Protocol = rules.FarSide(e.Spec.CIDRs)[0], cmp.Or(r.Protocol, e.Spec.Protocol)
	}
	return e.Cloud.UpdateLoadBalancerRule(ctx, r.ID, update)
}

func (e *external) Delete(ctx context.Context, r cloudstack.LoadBalancerRule) (cloudstack.Started, error) {
	if meta.WasDeleted(e.Object) {
		reloader, err := e.findReloader(ctx)
		if err != nil {
			return cloudstack.Started{}, err
		}
		return e.Cloud.DeleteLoadBalancerRule(ctx, cmp.Or(reloader, &r).ID)
	}
	// A delete that fails puts the rule back, but leaves its members revoked. That matters if it is then wanted after all.
	if err := lifecycle.Announce(ctx, e.Env, e.Object); err != nil {
		return cloudstack.Started{}, err
	}
	return e.Cloud.DeleteLoadBalancerRule(ctx, r.ID)
}

// Preflight reports that no rule has the port, so that one could be made.
func (e *external) Preflight(context.Context) error {
	if e.Spec.PublicIPID != "" {
		e.Object.Status.AtProvider.State = v1alpha1.LoadBalancerRuleFree
	}
	return nil
}
