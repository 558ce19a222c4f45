package cloudstackcluster_test

import (
	"testing"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/fixture"
)

func TestHolds(t *testing.T) {
	network := func() *cloudv1.Network { return fixture.Held("network", "network-a", &cloudv1.Network{}) }
	rule := func(part string) *cloudv1.FirewallRule { return fixture.Held("rule", part, &cloudv1.FirewallRule{}) }
	address := fixture.Deleted(fixture.Held("address", cloudv1.PartEndpoint, &cloudv1.PublicIP{}))
	group := func(name string) *cloudv1.AffinityGroup {
		g := fixture.Held(name, "affinity", &cloudv1.AffinityGroup{})
		g.Spec.ForProvider.Name = name
		return fixture.Deleted(g)
	}
	live, going := fixture.NewInfrastructure(), fixture.Deleted(fixture.NewInfrastructure())
	inA, inB := fixture.BoundMachine("w1", "workers", "a"), fixture.BoundMachine("w2", "workers", "b")
	inA.Spec.Binding.VM.AffinityGroup = &infrav1.AffinityGroup{Name: "used"}

	for name, tc := range map[string]struct {
		given    fixture.Objects
		wantHeld []string
	}{
		"a child that is not deleted keeps its hold":      {fixture.Objects{live, network()}, []string{"network"}},
		"a deleted one that nothing needs is let go":      {fixture.Objects{live, fixture.Deleted(network())}, nil},
		"a network stays while a machine is on it":        {fixture.Objects{live, fixture.Deleted(network()), inA}, []string{"network"}},
		"but not for a machine of another domain":         {fixture.Objects{live, fixture.Deleted(network()), inB}, nil},
		"the public address stays for any machine":        {fixture.Objects{live, address, inB}, []string{"address"}},
		"an affinity group stays only for its members":    {fixture.Objects{live, group("used"), group("empty"), inA, inB}, []string{"used"}},
		"a retired rule goes from under running machines": {fixture.Objects{live, fixture.Deleted(rule("network-a")), inA}, nil},

		"a network stays until its deleted rules have gone": {
			fixture.Objects{live, fixture.Deleted(network()), fixture.Deleted(rule("network-a"))}, []string{"network"},
		},
		"and until the deleted endpoint has": {fixture.Objects{live, fixture.Deleted(network()), address}, []string{"network"}},
		"but not for another network's rules": {
			fixture.Objects{live, fixture.Deleted(network()), fixture.Deleted(rule("network-b"))}, nil,
		},
		"nor for a rule that is not going": {
			fixture.Objects{live, fixture.Deleted(network()), rule("network-a")}, []string{"rule"},
		},

		"a deleted cluster keeps even a rule for any machine": {
			fixture.Objects{going, fixture.Deleted(rule("network-a")), inB}, []string{"rule"},
		},
		"holds outlive a cluster that was deleted by force": {fixture.Objects{fixture.Deleted(network()), inB}, []string{"network"}},
		"and end with its last machine":                     {fixture.Objects{fixture.Deleted(network())}, nil},
		"what was deleted in a pause can harm nothing":      {fixture.Objects{live, fixture.Deleted(fixture.Paused(network())), inA}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := fixture.NewWorld(t, tc.given...)
			w.Reconcile(fixture.NewInfrastructure())
			w.Expect(tc.wantHeld, fixture.NamesOf(w.Children(fixture.IsHeld)))
		})
	}
}
