package loadbalancerrule

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// observeMembers compares the members of a rule that is in force. One call adds any number of them, but fails as a
// whole if one is gone. So such a VM is left out, and reported once nothing else is left to do.
func (e *external) observeMembers(ctx context.Context, r cloudstack.LoadBalancerRule, health lifecycle.Health) (lifecycle.Health, error) {
	at := &e.mg.Status.AtProvider
	if e.spec.Members == nil || health.Waiting || health.Problem != nil {
		at.Members = nil
		return health, nil //nolint:nilerr // The problem is returned in the health.
	}
	members, err := e.env.Cloud.LoadBalancerMembers(r.ID).List(ctx, e.env.Fresh)
	if err != nil {
		return health, err
	}
	have, want := sets.New[string](), sets.New(e.spec.Members.VirtualMachineIDs...)
	for _, member := range members.Items {
		have.Insert(member.ID)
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
