package network

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

func TestATierTakesTheFirstFreeSubnet(t *testing.T) {
	for name, tc := range map[string]struct {
		vpc   string
		tiers []cloudstack.Network
		want  string
	}{
		"an empty VPC": {"10.0.0.0/22", nil, "10.0.0.0/24"},
		"a gap":        {"10.0.0.0/22", []cloudstack.Network{{CIDR: "10.0.0.128/25"}, {CIDR: "10.0.2.0/24"}}, "10.0.1.0/24"},
		"a small VPC":  {"10.0.0.0/26", nil, "10.0.0.0/26"},
		"a full VPC":   {"10.0.0.0/24", []cloudstack.Network{{CIDR: "10.0.0.0/25"}}, ""},
		"no range":     {"", nil, ""},
	} {
		if got, ok := freeSubnet(tc.vpc, 24, tc.tiers); ok != (tc.want != "") || ok && got.String() != tc.want {
			t.Errorf("%s: got %s, want %q", name, got, tc.want)
		}
	}
}
