package egressrule

import (
	"slices"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestARuleIsInPlaceIfItIsForTheWholeNetwork(t *testing.T) {
	mg := &v1alpha1.EgressRule{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	e.network = cloudstack.Network{ID: "net", CIDR: "10.0.0.0/24"}
	whole, part, far := []string{"10.0.0.0/24"}, []string{"10.0.0.0/25"}, []string{"192.0.2.0/24"}
	type rule = cloudstack.FirewallRule
	for name, tc := range map[string]struct {
		rule    rule
		far     []string
		inPlace bool
	}{
		"the whole network": {rule{NetworkID: "net", CIDRs: whole, DestinationCIDRs: far}, far, true},
		"a part of it":      {rule{NetworkID: "net", CIDRs: part}, nil, false},
		"another network":   {rule{NetworkID: "other"}, nil, false},
	} {
		if far, inPlace := e.farSide(tc.rule); inPlace != tc.inPlace || !slices.Equal(far, tc.far) {
			t.Errorf("%s: got %v, in place: %t", name, far, inPlace)
		}
	}
}
