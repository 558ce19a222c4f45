package incluster

import "testing"

func TestARuleLeadsBackToItsService(t *testing.T) {
	balancer := BalancerName("0a1b2c3d-0000-4000-8000-00000000abcd")
	for name, tc := range map[string]struct {
		rule, want string
	}{
		"tcp":                {balancer + "-tcp-443", "a0a1b2c3d00004000800000000000abc"},
		"the proxy protocol": {balancer + "-tcp-proxy-443", balancer},
		"no port":            {balancer + "-tcp", ""},
		"a person's":         {"web-tcp-443", ""},
	} {
		if got := BalancerOf(tc.rule); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestOnlyTheDriversNamesAreVolumeNames(t *testing.T) {
	if !IsVolumeName("pvc-0a1b2c3d-0000-4000-8000-00000000abcd") || IsVolumeName("pvc-data") {
		t.Error("a name is misjudged")
	}
}
