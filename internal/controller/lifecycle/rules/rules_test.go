package rules

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestARuleIncludesASpec(t *testing.T) {
	office := []string{"192.0.2.0/24"}
	spec := v1alpha1.Traffic{Protocol: "tcp", StartPort: 443, CIDRs: []v1alpha1.CIDR{"192.0.2.0/24"}}
	for name, tc := range map[string]struct {
		rule      cloudstack.Traffic
		far       []string
		direction v1alpha1.Direction
		want      bool
	}{
		"a wider range of ports": {cloudstack.Traffic{Protocol: "TCP", StartPort: 1, EndPort: 1000}, office, v1alpha1.Ingress, true},
		"all protocols":          {cloudstack.Traffic{Protocol: "all"}, office, v1alpha1.Ingress, true},
		"another port":           {cloudstack.Traffic{Protocol: "tcp", StartPort: 80}, office, v1alpha1.Ingress, false},
		"another protocol":       {cloudstack.Traffic{Protocol: "udp"}, office, v1alpha1.Ingress, false},
		"wider sources":          {cloudstack.Traffic{Protocol: "tcp"}, nil, v1alpha1.Ingress, false},
		"wider destinations":     {cloudstack.Traffic{Protocol: "tcp"}, nil, v1alpha1.Egress, true},
	} {
		if got := includes(tc.rule, tc.far, tc.direction, spec); got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}

func TestOnlyAnActiveRuleIsInForce(t *testing.T) {
	for name, tc := range map[string]struct {
		state                      string
		creating, waiting, discard bool
	}{
		"active":                {state: cloudstack.RuleActive},
		"on its way":            {state: cloudstack.RuleAdd, creating: true, waiting: true},
		"left half made":        {state: cloudstack.RuleAdd, discard: true},
		"revoked by its create": {state: cloudstack.RuleDeleting, creating: true, discard: true},
	} {
		got := Health(&lifecycle.Env{MayCreate: true, Creating: tc.creating}, tc.state)
		if got.Waiting != tc.waiting || got.Discard != tc.discard || (got.Problem != nil) != tc.discard {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
