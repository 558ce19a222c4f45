package loadbalancerrule

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// trustMembersFor is the longest that members which were right are not listed again. Each rule needs a call of its
// own, and hundreds at every poll would delay the calls that somebody waits for.
const trustMembersFor = 10 * time.Minute

func (e *external) members(ctx context.Context, r cloudstack.LoadBalancerRule, fresh cloudstack.Freshness) (sets.Set[string], error) {
	members, err := e.Cloud.LoadBalancerMembers(r.ID).List(ctx, fresh)
	if err != nil {
		return nil, err
	}
	ids := sets.New[string]()
	for _, member := range members.Items {
		ids.Insert(member.ID)
	}
	return ids, nil
}

// observeMembers finds out whether the router has the rule's members, and compares them with the spec's. One call adds any
// number of them, but fails as a whole if one is gone. So such a VM is left out, and reported once nothing else is left to do.
func (e *external) observeMembers(ctx context.Context, r cloudstack.LoadBalancerRule, health lifecycle.Health) (lifecycle.Health, error) {
	at, applied := &e.Object.Status.AtProvider, r.State == cloudstack.RuleActive
	if e.Spec.Members == nil {
		at.Members = nil
		e.hasMembers = applied
		if applied {
			return health, nil
		}
	}
	want := sets.New(e.Spec.Members.IDs()...)
	have, err := e.members(ctx, r, cloudstack.Cached(rand.N(trustMembersFor))) //nolint:gosec // It only spreads calls.
	// A rule is Active exactly if it has members and the router has been told of them.
	if err == nil && (!have.Equal(want) || applied != (len(have) > 0) || at.Applying) {
		have, err = e.members(ctx, r, e.Fresh)
	}
	if err != nil {
		return health, err
	}
	e.hasMembers = len(have) > 0
	health.Unapplied = e.hasMembers && !applied
	if e.Spec.Members == nil {
		return health, nil
	}
	if !health.Unapplied {
		at.Members = &v1alpha1.Members{VirtualMachineIDs: sets.List(have)}
	}
	e.joining, e.leaving = nil, sets.List(have.Difference(want))

	var problem error
	for _, id := range sets.List(want.Difference(have)) {
		vm, err := e.VM(ctx, id)
		if err == nil {
			err = rules.CheckMember(r, vm)
		}
		switch reason := lifecycle.ReasonOf(err); {
		case err == nil:
			e.joining = append(e.joining, id)
		case reason == v1alpha1.ReasonNotFound, reason == v1alpha1.ReasonNotGranted, reason == v1alpha1.ReasonInvalidParameter:
			problem = cmp.Or(problem, err)
		default:
			return health, err
		}
	}
	health.Drifted = health.Drifted || len(e.joining)+len(e.leaving) > 0
	if !health.Drifted {
		health.Problem = problem
	}
	return health, nil
}
