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
)

// trustMembersFor is the longest that members which were right are not listed again. Each rule needs a call of its
// own, and hundreds at every poll would hold up the calls that somebody waits for.
const trustMembersFor = 10 * time.Minute

func (e *external) members(ctx context.Context, r cloudstack.LoadBalancerRule, fresh cloudstack.Freshness) (sets.Set[string], error) {
	members, err := e.env.Cloud.LoadBalancerMembers(r.ID).List(ctx, fresh)
	if err != nil {
		return nil, err
	}
	ids := sets.New[string]()
	for _, member := range members.Items {
		ids.Insert(member.ID)
	}
	return ids, nil
}

// observeMembers compares the members of a rule that is in force. One call adds any number of them, but fails as a
// whole if one is gone. So such a VM is left out, and reported once nothing else is left to do.
func (e *external) observeMembers(ctx context.Context, r cloudstack.LoadBalancerRule, health lifecycle.Health) (lifecycle.Health, error) {
	at := &e.mg.Status.AtProvider
	if e.spec.Members == nil || health.Waiting || health.Problem != nil {
		at.Members = nil
		return health, nil //nolint:nilerr // The problem is returned in the health.
	}
	want := sets.New(e.spec.Members.VirtualMachineIDs...)
	have, err := e.members(ctx, r, cloudstack.Cached(rand.N(trustMembersFor))) //nolint:gosec // It only spreads calls.
	if err == nil && !have.Equal(want) {
		have, err = e.members(ctx, r, e.env.Fresh)
	}
	if err != nil {
		return health, err
	}
	at.Members = &v1alpha1.Members{VirtualMachineIDs: sets.List(have)}
	e.joining, e.leaving = nil, sets.List(have.Difference(want))

	var problem error
	for _, id := range sets.List(want.Difference(have)) {
		switch _, err := e.env.VM(ctx, id); {
		case err == nil:
			e.joining = append(e.joining, id)
		case lifecycle.ReasonOf(err) == v1alpha1.ReasonNotFound, lifecycle.ReasonOf(err) == v1alpha1.ReasonNotGranted:
			problem = cmp.Or(problem, err)
		default:
			return health, err
		}
	}
	if health.Drifted = health.Drifted || len(e.joining)+len(e.leaving) > 0; !health.Drifted {
		health.Problem = problem
	}
	return health, nil
}
