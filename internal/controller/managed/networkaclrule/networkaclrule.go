// Package networkaclrule manages the entries of ACL lists.
package networkaclrule

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// Kind is the NetworkACLRule kind.
var Kind = lifecycle.Kind[*v1alpha1.NetworkACLRule, cloudstack.ACLItem]{
	External: func(env *lifecycle.Env, mg *v1alpha1.NetworkACLRule) lifecycle.External[cloudstack.ACLItem] {
		return &external{Subject: lifecycle.NewSubject(env, mg, &mg.Spec.ForProvider)}
	},
	Tags: cloudstack.ResourceACLItem,
}

type external struct {
	lifecycle.Subject[*v1alpha1.NetworkACLRule, v1alpha1.NetworkACLRuleParameters]
}

type candidate = lifecycle.Candidate[cloudstack.ACLItem]

// Key is the whole list, whose rules must choose their numbers one at a time.
func (e *external) Key() string { return e.Spec.ACLID }

func (e *external) Find(ctx context.Context) ([]candidate, error) {
	return lifecycle.Candidates(ctx, e.Env, e.Cloud.ACLItems, func(i cloudstack.ACLItem) candidate {
		marks := lifecycle.MarksOf(i.Reason, i.Tags)
		ours := marks.Marked() || i.ID == e.Object.Status.AtProvider.ID
		return candidate{ID: i.ID, Marks: marks, Differs: i.ACLID != e.Spec.ACLID || (!ours && e.drifted(i))}
	})
}

func (e *external) drifted(i cloudstack.ACLItem) bool {
	// An item that was made without ranges has this one too.
	cidrs := slices.DeleteFunc(slices.Clone(i.CIDRs), func(cidr string) bool { return cidr == "::/0" && len(i.CIDRs) > 1 })
	return rules.Describe(i.Traffic, cidrs) != rules.Wanted(e.Spec.Traffic) ||
		!strings.EqualFold(i.Action, e.Spec.Action) || !strings.EqualFold(i.TrafficType, string(e.Spec.Direction)) ||
		(e.Spec.Number != 0 && i.Number != int(e.Spec.Number))
}

func (e *external) Observe(ctx context.Context, i cloudstack.ACLItem) (lifecycle.Health, error) {
	at := &e.Object.Status.AtProvider
	at.State, at.Number = i.State, int32(i.Number)
	health := rules.Health(e.Env, i.State)
	health.Drifted = e.drifted(i)
	if i.State == cloudstack.RuleAdd {
		// An update applies it again, and leaves in force what the router has of it.
		health.Discard, health.Unfinished = false, true
	}
	if health.Problem != nil || len(i.CIDRs) < 2 {
		return health, nil //nolint:nilerr // It is returned in the health.
	}
	list, _, err := e.Cloud.ACLLists.Get(ctx, e.Fresh, i.ACLID)
	if err == nil {
		health.Problem, err = e.checkRanges(ctx, list)
	}
	return health, err
}

// checkRanges refuses several ranges in a routed VPC. CloudStack takes such an item, and its router skips it.
func (e *external) checkRanges(ctx context.Context, list cloudstack.ACLList) (invalid, err error) {
	if list.VPCID == "" || len(rules.CIDRs(e.Spec.CIDRs)) < 2 {
		return nil, nil
	}
	vpc, _, err := e.Cloud.VPCs.Get(ctx, e.Fresh, list.VPCID)
	if vpc.RoutingMode != "" {
		invalid = lifecycle.About("cidrs", lifecycle.Invalid(
			"VPC %q is routed, so its router ignores a rule with several cidrs; use a rule for each range", vpc.Name))
	}
	return invalid, err
}

// item always has ports: the router of a VPC makes nothing of an item for tcp without them.
func (e *external) item(defaultNumber int, reason string) cloudstack.ACLItemSpec {
	return cloudstack.ACLItemSpec{
		Number: cmp.Or(int(e.Spec.Number), defaultNumber), Action: e.Spec.Action, TrafficType: string(e.Spec.Direction),
		Traffic: rules.WithPorts(rules.Traffic(e.Spec.Traffic)), CIDRs: rules.FarSide(e.Spec.CIDRs), Reason: reason,
	}
}

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	list, err := e.ACLList(ctx, e.Spec.ACLID)
	if err != nil {
		return nil, err
	}
	if list.VPCID == "" {
		return nil, lifecycle.Invalid("ACL list %q is global, so other people's tiers may use it; give the tier a list of its own", list.Name)
	}
	if invalid, err := e.checkRanges(ctx, list); invalid != nil || err != nil {
		return nil, cmp.Or(err, invalid)
	}
	items, err := e.Cloud.ACLItems.Find(ctx, e.Fresh, func(i cloudstack.ACLItem) bool { return i.ACLID == list.ID })
	if err != nil {
		return nil, err
	}
	last := 0
	for _, i := range items {
		if e.Spec.Number != 0 && i.Number == int(e.Spec.Number) {
			return nil, lifecycle.Blocked(v1alpha1.ReasonConflict, "number %d of ACL list %q is taken by rule %s", i.Number, list.Name, i.ID)
		}
		last = max(last, i.Number)
	}
	return lifecycle.CallOn(e.Cloud.CreateACLItem, list.ID, e.item(last+1, e.Marker.String())), nil
}

func (e *external) Update(ctx context.Context, i cloudstack.ACLItem) (cloudstack.Started, error) {
	return e.Cloud.UpdateACLItem(ctx, i.ID, e.item(i.Number, i.Reason))
}

func (e *external) Delete(ctx context.Context, i cloudstack.ACLItem) (cloudstack.Started, error) {
	return e.Cloud.DeleteACLItem(ctx, i.ID)
}
