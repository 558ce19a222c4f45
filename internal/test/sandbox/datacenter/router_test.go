package datacenter

import (
	"maps"
	"net/netip"
	"os"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestPortMapKeepsTheOrderOfARange(t *testing.T) {
	got := portMap(simulator.Forward{
		PublicPorts:  simulator.PortRange{First: 2200, Last: 2202},
		PrivatePorts: simulator.PortRange{First: 22, Last: 24},
	})
	if want := (map[int]int{2200: 22, 2201: 23, 2202: 24}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A needless reload would cut the connections that the tests with real nodes count.
func TestAProgramIsConfiguredOnlyForAChange(t *testing.T) {
	r := &router{disk: disk(t.TempDir())}
	if err := os.MkdirAll(r.disk.root("run"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"dnsmasq.conf", "haproxy.conf"} {
		for _, step := range []struct {
			gateway string
			changes bool
		}{{"10.1.1.1/24", true}, {"10.1.1.1/24", false}, {"10.2.2.1/24", true}} {
			changed, err := r.configure(name, simulator.Router{Gateway: netip.MustParsePrefix(step.gateway)})
			if err != nil || changed != step.changes {
				t.Errorf("%s for %s gave %t and %v, want %t", name, step.gateway, changed, err, step.changes)
			}
		}
	}
}
