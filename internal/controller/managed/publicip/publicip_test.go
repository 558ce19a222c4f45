package publicip

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestWhichAddressIsTheOneThatWasAskedFor(t *testing.T) {
	mg := &v1alpha1.PublicIP{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	e.Spec.NetworkID = "net"
	type ip = cloudstack.PublicIP
	for name, tc := range map[string]struct {
		claiming       string
		ip             ip
		atKey, differs bool
	}{
		"the chosen one":     {"192.0.2.1", ip{ID: "1", Address: "192.0.2.1", NetworkID: "net"}, true, false},
		"on its way":         {"192.0.2.1", ip{ID: "1", Address: "192.0.2.1", State: cloudstack.IPAllocating}, true, false},
		"on another network": {"192.0.2.1", ip{ID: "1", Address: "192.0.2.1", NetworkID: "other"}, false, true},
		"CloudStack's pick":  {e.firstKey(), ip{ID: "1", Address: "192.0.2.1", NetworkID: "net", SourceNAT: true}, true, false},
		"a later one":        {e.firstKey(), ip{ID: "2", Address: "192.0.2.2", NetworkID: "net"}, false, false},
	} {
		mg.Observed().Claiming = tc.claiming
		if got := e.consider(tc.ip); got.AtKey != tc.atKey || got.Differs != tc.differs {
			t.Errorf("%s: at the key: %t, differs: %t", name, got.AtKey, got.Differs)
		}
	}
}
