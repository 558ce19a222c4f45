package compose_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

func manyRanges(n int) (cidrs []infrav1.CIDR) {
	for i := range n {
		cidrs = append(cidrs, infrav1.CIDR(fmt.Sprintf("198.51.%d.128/25", 100+i)))
	}
	return cidrs
}

func TestAnAllowListThatAVPCWouldCutIsRefused(t *testing.T) {
	const refusal = "loadBalancer.allowedCIDRs is too long"
	for _, network := range []string{"tier", "isolated"} {
		xr := newCluster("", network)
		xr.Spec.LoadBalancer.AllowedCIDRs = manyRanges(14)
		w := newWorld(t, xr).settle()
		if network == "isolated" {
			w.wantCondition(infrav1.ReasonReady, "")
			continue
		}
		w.wantCondition(infrav1.ReasonUnsupportedOnNetwork, refusal)
		isNetwork := func(name string) bool { return strings.Contains(name, "network") }
		equal(t, "networks made", false, slices.ContainsFunc(keys(w.cloud.made), isNetwork))

		xr.Spec.LoadBalancer.AllowedCIDRs = manyRanges(12)
		w.settle().wantCondition(infrav1.ReasonReady, "")
		rules := all[cloudv1.LoadBalancerRule](w.observed)
		xr.Spec.LoadBalancer.AllowedCIDRs = manyRanges(14)
		w.settle().wantCondition(infrav1.ReasonUnsupportedOnNetwork, refusal)
		equal(t, "rules of the running cluster", rules, all[cloudv1.LoadBalancerRule](w.observed))
	}
}

func TestTheRoutersOwnPorts(t *testing.T) {
	onNetwork := func(host string, port int32) *world {
		xr := newCluster(host, "isolated")
		xr.Spec.LoadBalancer.AdditionalPorts = []infrav1.Port{{Port: port}}
		w := newWorld(t, xr)
		w.cloud.networks["isolated"] = cloudv1.NetworkObservation{
			Type: cloudv1.NetworkIsolated, CIDR: "10.1.0.0/24", Services: "Dns,Firewall,Lb,UserData",
		}
		return w
	}
	fresh := onNetwork("", 53).settle()
	fresh.wantCondition(infrav1.ReasonUnsupportedOnNetwork, "loadBalancer.additionalPorts: CloudStack balances no port 53")
	equal(t, "resources", 0, len(fresh.cloud.made))

	existing := onNetwork("", 53)
	network := existing.cloud.networks["isolated"]
	network.Observation = borrowed("id-isolated")
	existing.cloud.networks["isolated"] = network
	existing.settle().wantCondition(infrav1.ReasonReady, "")

	equal(t, "warnings", []problem.Problem{{
		Reason: cloudv1.ReasonReservedPort, Field: "spec.loadBalancer.additionalPorts",
		Message: "loadBalancer.additionalPorts: " + cloudv1.StatisticsPortReason,
	}}, onNetwork("", 8081).settle().result.Warnings)
}

func TestARoutedTierGetsAnACLRuleForEachRange(t *testing.T) {
	xr := newCluster("10.3.0.5", "routed")
	xr.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{"192.0.2.0/24", "198.51.100.0/24"}
	w := newWorld(t, xr)
	w.cloud.networks["routed"] = cloudv1.NetworkObservation{
		Observation: borrowed("id-tier"), Type: cloudv1.NetworkRouted, CIDR: "10.3.0.0/24", VPCID: "id-vpc", ACLID: "id-list", ACLName: "theirs",
	}
	w.settle().wantCondition(infrav1.ReasonReady, "")
	var sources []string
	var old *cloudv1.NetworkACLRule
	for _, rule := range all[cloudv1.NetworkACLRule](w.observed) {
		if p := rule.Spec.ForProvider; p.Direction == cloudv1.Ingress {
			sources, old = append(sources, fmt.Sprint(p.CIDRs)), rule.DeepCopy()
		}
	}
	equal(t, "sources", []string{"[192.0.2.0/24]", "[198.51.100.0/24]"}, slices.Sorted(slices.Values(sources)))

	// A cluster from before has one rule for both, which is no longer ready. It stays until these are.
	old.Name, old.Spec.ForProvider.CIDRs = "old", []cloudv1.CIDR{"192.0.2.0/24", "198.51.100.0/24"}
	old.Status.AtProvider.State = "Active"
	old.SetConditions(xpv2.Unavailable())
	w.observed["aclrule-old"] = old
	equal(t, "retired afterwards", []string{"aclrule-old"}, render(xr, w.observed).Retired)
	maps.DeleteFunc(w.observed, func(key string, _ compose.Object) bool {
		return strings.HasPrefix(key, "aclrule-") && key != "aclrule-old"
	})
	equal(t, "retired at first", 0, len(render(xr, w.observed).Retired))
}

func TestAnItemThatARoutedTiersRouterSkipsAdmitsNothing(t *testing.T) {
	xr := newCluster("10.3.0.5", "routed")
	xr.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{"192.0.2.0/24"}
	w := newWorld(t, xr)
	w.cloud.networks["routed"] = cloudv1.NetworkObservation{
		Observation: borrowed("id-tier"), Type: cloudv1.NetworkRouted, CIDR: "10.3.0.0/24",
		VPCID: "id-vpc", ACLID: "id-list", ACLName: "theirs", ACLGlobal: true,
	}
	api := foreignRule("api", cloudv1.Ingress, 6443, 6443, "192.0.2.0/24")
	api.CIDRs = append(api.CIDRs, "198.51.100.0/24")
	w.cloud.onNetwork = []cloudv1.ForeignRule{api, foreignRule("out", cloudv1.Egress, 1, 65535, "0.0.0.0/0")}
	w.settle().wantVerdict(infrav1.ReasonMoreClosedThanAsked, "6443")
}

func TestANetmaskThatAdmissionRefusesIsNamedOnTheCluster(t *testing.T) {
	for _, netmask := range []string{"255.0.255.0", "255.255.255.255", "255.255.255.254", "0.0.0.0"} {
		xr := newCluster("", "isolated")
		network := &xr.Spec.FailureDomains[0].Zone.Network
		network.Gateway, network.Netmask = "10.1.0.1", netmask
		w := newWorld(t, xr)
		w.settle().wantCondition(cloudv1.ReasonInvalidParameter, "netmask "+netmask)
		for _, child := range all[cloudv1.Network](w.observed) {
			equal(t, "the Network's netmask", "", child.Spec.ForProvider.Netmask)
		}
	}
}

func TestAnEgressRuleBetweenNodesAndTheirEndpointIsNamed(t *testing.T) {
	const out, closed = cloudv1.Egress, infrav1.ReasonMoreClosedThanAsked
	https, rest := foreignRule("https", out, 443, 443, "0.0.0.0/0"), denying(foreignRule("rest", out, 1, 65535, "0.0.0.0/0"))
	for name, tc := range map[string]struct {
		foreign []cloudv1.ForeignRule
		reason  xpv2.ConditionReason
	}{
		"only HTTPS may leave":   {[]cloudv1.ForeignRule{https, rest}, closed},
		"its address is denied":  {[]cloudv1.ForeignRule{denying(foreignRule("rest", out, 6443, 6443, "203.0.113.0/24"))}, closed},
		"its port may leave too": {foreign: []cloudv1.ForeignRule{https, foreignRule("api", out, 6443, 6443, "0.0.0.0/0"), rest}},
		"others are denied":      {foreign: []cloudv1.ForeignRule{denying(foreignRule("rest", out, 6443, 6443, "192.0.2.0/24"))}},
	} {
		t.Run(name, func(t *testing.T) {
			w, words := newWorld(t, newCluster("", "isolated")), ""
			w.cloud.networks["isolated"] = cloudv1.NetworkObservation{
				Observation: borrowed("id-tier"), Type: cloudv1.NetworkVPCTier, CIDR: "10.3.0.0/24",
				VPCID: "id-vpc", ACLID: "id-list", ACLName: "theirs",
			}
			if w.cloud.onNetwork = tc.foreign; tc.reason != "" {
				words = `rule rest of ACL list theirs of tier "isolated" stops the nodes' connections to their own endpoint, on port 6443`
			}
			w.settle().wantVerdict(tc.reason, words)
		})
	}
}
