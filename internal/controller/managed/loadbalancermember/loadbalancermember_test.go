package loadbalancermember

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestAMemberIsInForceWithItsRule(t *testing.T) {
	mg := &v1alpha1.LoadBalancerMember{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	for name, tc := range map[string]struct {
		state string
		seen  v1alpha1.Observation
		want  lifecycle.Health
	}{
		"an active rule":        {state: cloudstack.RuleActive},
		"a lost job":            {cloudstack.RuleActive, v1alpha1.Observation{Applying: true}, lifecycle.Health{Unfinished: true}},
		"never seen in force":   {cloudstack.RuleAdd, v1alpha1.Observation{}, lifecycle.Health{Unapplied: true}},
		"its own job has ended": {state: cloudstack.RuleAdd, seen: v1alpha1.Observation{Claiming: "rule/vm"}},
	} {
		e.ruleState = tc.state
		*mg.Observed() = tc.seen
		if got, err := e.Observe(t.Context(), cloudstack.LoadBalancerMember{}); err != nil || got != tc.want {
			t.Errorf("%s: got %+v and %v, want %+v", name, got, err, tc.want)
		}
	}
}
