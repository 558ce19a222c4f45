package routingfirewallrule

import (
	"slices"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestTheFarSideFollowsTheDirection(t *testing.T) {
	mg := &v1alpha1.RoutingFirewallRule{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	e.network = cloudstack.Network{ID: "net", CIDR: "10.0.0.0/24"}
	whole, part, far := []string{"10.0.0.0/24"}, []string{"10.0.0.0/25"}, []string{"192.0.2.0/24"}
	type rule = cloudstack.FirewallRule
	for name, tc := range map[string]struct {
		direction v1alpha1.Direction
		rule      rule
		far       []string
		inPlace   bool
	}{
		"in":            {v1alpha1.Ingress, rule{NetworkID: "net", TrafficType: "ingress", CIDRs: far, DestinationCIDRs: whole}, far, true},
		"out":           {v1alpha1.Egress, rule{NetworkID: "net", TrafficType: "Egress", CIDRs: whole, DestinationCIDRs: far}, far, true},
		"from a part":   {v1alpha1.Egress, rule{NetworkID: "net", TrafficType: "Egress", CIDRs: part}, nil, false},
		"the other way": {v1alpha1.Ingress, rule{NetworkID: "net", TrafficType: "Egress"}, nil, false},
	} {
		e.Spec.Direction = tc.direction
		if far, inPlace := e.farSide(tc.rule); inPlace != tc.inPlace || !slices.Equal(far, tc.far) {
			t.Errorf("%s: got %v, in place: %t", name, far, inPlace)
		}
	}
}
