package compose_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// refusing blocks each rule that does not exist yet, until it is lifted.
func (w *world) refusing(reason xpv2.ConditionReason) (lift func()) {
	w.cloud.refusal = reason
	return func() { w.cloud.refusal = "" }
}

func TestWhatIsReplacedStaysWhileItsSuccessorFails(t *testing.T) {
	allow := func(xr *infrav1.CloudStackCluster) {
		xr.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{"198.51.100.0/24"}
	}
	routed := newCluster(virtualIP, "routed")
	routed.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{"192.0.2.0/24"}
	for name, tc := range map[string]struct {
		xr     *infrav1.CloudStackCluster
		change func(*infrav1.CloudStackCluster)
	}{
		"a firewall's allow-list":        {restricted(newCluster("", "isolated")), allow},
		"a routed network's allow-list":  {routed, allow},
		"a tier's ACL and load balancer": {restricted(newCluster("", "tier")), allow},
		"the SSH range": {
			restricted(newCluster("", "isolated")), func(xr *infrav1.CloudStackCluster) { xr.Spec.SSH.FirstPort = 4000 },
		},
		"the target of a load balancer rule": {restricted(newCluster("", "isolated")), func(xr *infrav1.CloudStackCluster) {
			xr.Spec.LoadBalancer.AdditionalPorts[0].TargetPort = 9443
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.xr).settle()
			made, public := keys(w.cloud.made), cmp.Or(tc.xr.Status.PublicEndpoint, &infrav1.PublicEndpoint{})
			lift := w.refusing(cloudv1.ReasonCloudStackError)
			tc.change(tc.xr)
			w.settle().wantCondition(cloudv1.ReasonCloudStackError, "refused")
			equal(t, "resources", made, keys(w.cloud.made))
			equal(t, "the rules that machines join", public.LoadBalancerRules, cmp.Or(tc.xr.Status.PublicEndpoint, public).LoadBalancerRules)
			equal(t, "ready", true, w.result.Ready)

			lift()
			w.settle().wantCondition(infrav1.ReasonReady, "")
			equal(t, "resources afterwards", keys(newWorld(t, clone(tc.xr)).settle().cloud.made), keys(w.cloud.made))
		})
	}
}

func TestAForwardedPortStaysWhileItsSuccessorFails(t *testing.T) {
	w := newWorld(t, newControlPlane()).settle()
	made, lift := keys(w.cloud.made), w.refusing(cloudv1.ReasonCloudStackError)
	w.machine().Spec.Binding.Attachments.SSH.Port = 4000
	equal(t, "resources", made, keys(w.settle().cloud.made))
	lift()
	equal(t, "forwarded ports", 1, len(all[cloudv1.PortForwardRule](w.settle().observed)))
}

func TestARefusedSSHRangeLeavesTheOldOneOpen(t *testing.T) {
	for name, ports := range map[string][2]int32{
		"apart": {4000, 4099}, "wider": {2200, 2330}, "shifted": {2190, 2210}, "around it": {2100, 2400},
	} {
		t.Run(name, func(t *testing.T) {
			xr := newCluster("", "isolated")
			xr.Spec.SSH = infrav1.SSH{Enabled: true, FirstPort: 2200, LastPort: 2210}
			w := newWorld(t, xr).settle()
			made, lift := keys(w.cloud.made), w.refusing(cloudv1.ReasonConflict)
			xr.Spec.SSH.FirstPort, xr.Spec.SSH.LastPort = ports[0], ports[1]
			w.settle().wantCondition(cloudv1.ReasonConflict, "refused")
			equal(t, "resources", made, keys(w.cloud.made))
			equal(t, "the range that machines move to", "", xr.Status.PublicEndpoint.OpenSSHPorts)

			lift()
			w.settle().wantCondition(infrav1.ReasonReady, "")
			equal(t, "that range afterwards", fmt.Sprint(ports[0], "-", ports[1]), xr.Status.PublicEndpoint.OpenSSHPorts)
			equal(t, "resources afterwards", keys(newWorld(t, clone(xr)).settle().cloud.made), keys(w.cloud.made))
		})
	}
}

func TestSourcesThatEditsWithdrawDoNotPileUp(t *testing.T) {
	xr := newCluster("", "isolated")
	xr.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{"192.0.2.0/24"}
	w := newWorld(t, xr).settle()
	before := len(all[cloudv1.FirewallRule](w.observed))
	for i := range 10 {
		xr.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{infrav1.CIDR(fmt.Sprintf("198.51.100.%d/32", i))}
		w.step()
		// Each rule has been sent, and none is in force yet.
		for _, rule := range all[cloudv1.FirewallRule](w.observed) {
			if strings.HasPrefix(string(rule.Spec.ForProvider.CIDRs[0]), "198.") {
				rule.Status.AtProvider.ID = "sent"
			}
		}
		equal(t, "rules", before+1, len(all[cloudv1.FirewallRule](w.observed)))
	}
}

func TestASourceIsShutOutWhileAnotherPortFails(t *testing.T) {
	xr := newCluster("", "isolated")
	xr.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{"192.0.2.0/24", "198.51.100.0/24"}
	w := newWorld(t, xr).settle()
	w.refusing(cloudv1.ReasonCloudStackError)
	xr.Spec.SSH.Enabled, xr.Spec.LoadBalancer.AllowedCIDRs = true, xr.Spec.LoadBalancer.AllowedCIDRs[:1]
	equal(t, "sources", []string{"10.1.0.0/24", "192.0.2.0/24", sourceNATAddress + "/32"}, openSources(w.settle()))
}
