package managed_test

import (
	"fmt"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestAnEgressRuleThatWouldBlockIsRefused(t *testing.T) {
	w := newWorld(t)
	networkID := w.foreignNetwork(routedOffering, cloudstack.NetworkSpec{Name: "net", CIDRSize: 24})
	out := &v1alpha1.RoutingFirewallRule{}
	p := &out.Spec.ForProvider
	p.NetworkID, p.Traffic, p.Direction = networkID, https, v1alpha1.Egress
	changes := w.changes()
	w.create("out", out)
	w.blocked(out, v1alpha1.ReasonInvalidParameter, "would block")
	w.equal("mutating calls", changes, w.changes())

	// Nor does a rule that exists let anything out.
	id := w.done(w.outside.CreateRoutingFirewallRule(w.ctx, cloudstack.FirewallRule{
		NetworkID: networkID, TrafficType: cloudstack.Egress, Traffic: cloudHTTPS,
	}))
	// A look during the job finds the rule not yet in force, which is another reason.
	w.await(out, "found and refused", func() bool {
		return out.Observed().ID == id && blockedReason(out) == v1alpha1.ReasonInvalidParameter
	})
	w.equal("readiness", false, isReady(out))
}

func TestEachFirewallRuleIsOfOneKind(t *testing.T) {
	w := newWorld(t)
	isolated := w.foreignIsolated("isolated")
	routed := w.foreignNetwork(simulator.RoutedClosedOffering, cloudstack.NetworkSpec{Name: "routed", CIDRSize: 24})
	w.done(w.outside.CreateFirewallRule(w.ctx, cloudstack.FirewallRule{PublicIPID: w.foreignIP(isolated, ""), Traffic: cloudHTTPS}))
	w.done(w.outside.CreateEgressRule(w.ctx, cloudstack.FirewallRule{NetworkID: isolated, Traffic: cloudHTTPS}))
	for _, direction := range []string{cloudstack.Ingress, cloudstack.Egress} {
		spec := cloudstack.FirewallRule{NetworkID: routed, TrafficType: direction, Traffic: cloudHTTPS}
		w.done(w.outside.CreateRoutingFirewallRule(w.ctx, spec))
	}
	networksOf := func(all *cloudstack.Collection[cloudstack.FirewallRule]) (ids []string) {
		listed, err := all.List(w.ctx, cloudstack.Fresh())
		w.must(err)
		for _, rule := range listed.Items {
			ids = append(ids, rule.NetworkID)
		}
		return ids
	}
	w.equal("firewall rules", []string{isolated}, networksOf(w.outside.FirewallRules))
	w.equal("egress rules", []string{isolated}, networksOf(w.outside.EgressRules))
	w.equal("routing rules", []string{routed, routed}, networksOf(w.outside.RoutingFirewallRules))

	egress, routing := &v1alpha1.EgressRule{}, &v1alpha1.RoutingFirewallRule{}
	egress.Spec.ForProvider.NetworkID, egress.Spec.ForProvider.Traffic = routed, https
	p := &routing.Spec.ForProvider
	p.NetworkID, p.Traffic, p.Direction = isolated, https, v1alpha1.Egress
	w.create("egress", egress)
	w.create("routing", routing)
	w.blocked(egress, v1alpha1.ReasonInvalidParameter, "use a RoutingFirewallRule")
	w.blocked(routing, v1alpha1.ReasonInvalidParameter, "is not routed")
}

func TestSourcesThatWouldBeCutAreRefused(t *testing.T) {
	s := newSite(t)
	var long []v1alpha1.CIDR
	for i := range 14 {
		long = append(long, v1alpha1.CIDR(fmt.Sprintf("198.51.%d.128/25", 100+i)))
	}
	long = append(long, "192.0.2.0/24")
	fresh, running := s.balancer(80), s.balancer(443)
	fresh.Spec.ForProvider.CIDRs = long
	s.create("fresh", fresh)
	s.blocked(fresh, v1alpha1.ReasonInvalidParameter, "cidrs", "255")

	s.owned("running", running)
	s.edit(running, func() { running.Spec.ForProvider.CIDRs = long })
	s.blocked(running, v1alpha1.ReasonInvalidParameter, "cidrs", "255")
	second := s.foreignVM(s.networkID, "second")
	s.edit(running, func() { running.Spec.ForProvider.Members.VirtualMachineIDs = []string{s.vmID, second} })
	s.awaitBalanced("443 roundrobin [] 2")
	s.equal("creates and deletes", []int{1, 0}, []int{s.calls()["createLoadBalancerRule"], s.calls()["deleteLoadBalancerRule"]})
}

func TestTheRoutersOwnPortsAreExplained(t *testing.T) {
	s := newSite(t)
	sourceNAT, err := s.outside.PublicIPs.Find(s.ctx, cloudstack.Fresh(), func(ip cloudstack.PublicIP) bool { return ip.SourceNAT })
	s.must(err)
	dns, statistics := s.balancer(53), s.balancer(8081)
	dns.Spec.ForProvider.PublicIPID = sourceNAT[0].ID
	s.create("dns", dns)
	s.blocked(dns, v1alpha1.ReasonInvalidParameter, "publicPort", "source NAT")
	s.equal("creates", 0, s.calls()["createLoadBalancerRule"])
	s.owned("elsewhere", s.balancer(53))
	s.create("statistics", statistics)
	s.blocked(statistics, v1alpha1.ReasonInvalidParameter, "haproxy.stats.port")
}

func TestAMemberOfAnotherNetworkIsExplained(t *testing.T) {
	s := newSite(t)
	s.vmID = s.foreignVM(s.foreignIsolated("other"), "stranger")
	member, rule := s.member(s.foreignBalancer(s.ipID)), s.balancer(80)
	s.create("member", member)
	s.create("rule", rule)
	s.blocked(member, v1alpha1.ReasonInvalidParameter, "stranger is not on the network")
	s.blocked(rule, v1alpha1.ReasonInvalidParameter, "stranger is not on the network")
}

func TestARoutedVPCTakesOneRangeForEachACLRule(t *testing.T) {
	w := newWorld(t)
	vpc := &v1alpha1.VPC{}
	vpc.Spec.ForProvider.Zone, vpc.Spec.ForProvider.Offering = zone1, &v1alpha1.Lookup{Name: simulator.RoutedVPCOffering}
	mg := &v1alpha1.NetworkACLRule{}
	p := &mg.Spec.ForProvider
	p.ACLID, p.Protocol, p.CIDRs = w.foreignACL(w.owned("vpc", vpc), "list"), "tcp", []v1alpha1.CIDR{"192.0.2.0/24", "198.51.100.0/24"}
	p.Direction = v1alpha1.Ingress
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonInvalidParameter, "a rule for each range")
	w.equal("creates", 0, w.calls()["createNetworkACL"])
}

func TestAnACLRuleThatWasMadeWithoutRangesCanBeImported(t *testing.T) {
	w := newWorldWith(t, configv1.ProviderConfigSpec{AllowImport: true})
	mg := &v1alpha1.NetworkACLRule{}
	p := &mg.Spec.ForProvider
	p.ACLID, p.Traffic, p.Direction = w.foreignACL(w.foreignVPC("vpc"), "list"), https, v1alpha1.Ingress
	id := w.done(w.outside.CreateACLItem(w.ctx, p.ACLID, cloudstack.ACLItemSpec{TrafficType: cloudstack.Ingress, Traffic: cloudHTTPS}))
	meta.SetExternalName(mg, id)
	w.equal("ID", id, w.owned(subject, mg))
	w.equal("updates", 0, w.calls()["updateNetworkACLItem"])
}
