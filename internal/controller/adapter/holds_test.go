package adapter

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// held makes an object a child of the cluster, in a part and under a hold.
func held[T cloudv1.Managed](name, part string, child T) T {
	childOf(newInfrastructure(), name, child)
	meta.AddLabels(child, map[string]string{cloudv1.LabelPart: part})
	meta.AddFinalizer(child, infrav1.FinalizerHold)
	return child
}

func TestHolds(t *testing.T) {
	network := func() *cloudv1.Network { return held("network", "network-a", &cloudv1.Network{}) }
	rule := func(part string) *cloudv1.FirewallRule { return held("rule", part, &cloudv1.FirewallRule{}) }
	address := deleted(held("address", cloudv1.PartEndpoint, &cloudv1.PublicIP{}))
	group := func(name string) *cloudv1.AffinityGroup {
		g := held(name, "affinity", &cloudv1.AffinityGroup{})
		g.Spec.ForProvider.Name = name
		return deleted(g)
	}
	live, going := newInfrastructure(), deleted(newInfrastructure())
	inA, inB := boundMachine("w1", "workers", "a"), boundMachine("w2", "workers", "b")
	inA.Spec.Binding.VM.AffinityGroup = &infrav1.AffinityGroup{Name: "used"}

	for name, tc := range map[string]struct {
		given    objects
		wantHeld []string
	}{
		"a child that is not deleted keeps its hold":      {objects{live, network()}, []string{"network"}},
		"a deleted one that nothing needs is let go":      {objects{live, deleted(network())}, nil},
		"a network stays while a machine is on it":        {objects{live, deleted(network()), inA}, []string{"network"}},
		"but not for a machine of another domain":         {objects{live, deleted(network()), inB}, nil},
		"the public address stays for any machine":        {objects{live, address, inB}, []string{"address"}},
		"an affinity group stays only for its members":    {objects{live, group("used"), group("empty"), inA, inB}, []string{"used"}},
		"a retired rule goes from under running machines": {objects{live, deleted(rule("network-a")), inA}, nil},

		"a network stays until its deleted rules have gone": {objects{live, deleted(network()), deleted(rule("network-a"))}, []string{"network"}},
		"and until the deleted endpoint has":                {objects{live, deleted(network()), address}, []string{"network"}},
		"but not for another network's rules":               {objects{live, deleted(network()), deleted(rule("network-b"))}, nil},
		"nor for a rule that is not going":                  {objects{live, deleted(network()), rule("network-a")}, []string{"rule"}},

		"a deleted cluster keeps even a rule for any machine": {objects{going, deleted(rule("network-a")), inB}, []string{"rule"}},
		"holds outlive a cluster that was deleted by force":   {objects{deleted(network()), inB}, []string{"network"}},
		"and end with its last machine":                       {objects{deleted(network())}, nil},
		"what was deleted in a pause can harm nothing":        {objects{live, deleted(paused(network())), inA}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.given...)
			w.reconcile(newInfrastructure())
			w.expect(tc.wantHeld, namesOf(w.children(isHeld)))
		})
	}
}
