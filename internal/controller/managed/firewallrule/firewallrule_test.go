package firewallrule

import (
	"slices"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestARuleIsInPlaceOnItsAddress(t *testing.T) {
	mg := &v1alpha1.FirewallRule{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	far := []string{"192.0.2.0/24"}
	type rule = cloudstack.FirewallRule
	for name, tc := range map[string]struct {
		address string
		rule    rule
		far     []string
		inPlace bool
	}{
		"its address":           {"ip", rule{PublicIPID: "ip", CIDRs: far}, far, true},
		"another address":       {"ip", rule{PublicIPID: "other"}, nil, false},
		"an unresolved address": {"", rule{}, nil, false},
	} {
		e.Spec.PublicIPID = tc.address
		if far, inPlace := e.farSide(tc.rule); inPlace != tc.inPlace || !slices.Equal(far, tc.far) {
			t.Errorf("%s: got %v, in place: %t", name, far, inPlace)
		}
	}
}
