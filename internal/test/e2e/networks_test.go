package e2e

import (
	"fmt"
	"strings"
	"testing"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func withOffering(network, offering string) infrav1.ClusterSettings {
	settings := isolated(network)
	settings.FailureDomains[0].Zone.Network.Offering = offering
	return settings
}

func TestAnOfferingWithoutConserveMode(t *testing.T) {
	e := newEnv(t)
	settings := withOffering("net", simulator.NoConserveOffering)
	settings.SSH.Enabled, settings.ControlPlaneEndpoint.Host = true, e.publicAddress()
	if onSimulator(t, "the very address that CloudStack would take for source NAT") {
		settings.ControlPlaneEndpoint.Host = e.freeAddresses()[0].String()
	}
	e.bareCluster("demo", settings)
	e.machine("demo", "first", true, machineOf("medium"))
	e.awaitMachine("first", infrav1.ReasonReady)
	e.awaitMembers("demo", 1)
	e.must(equal("the addresses for source NAT, the endpoint and SSH", len(e.made(simulator.KindPublicIP)), 3))
	e.tearDown("demo")
}

func TestRulesThatRoutedNetworksAndNSXTake(t *testing.T) {
	e := newEnv(t)
	routed := withOffering("first", "DefaultRoutedNetworkOffering")
	second := routed.FailureDomains[0]
	second.Name, second.Zone.Name, second.Zone.Network.Name = "two", "zone3", "second"
	routed.FailureDomains, routed.ControlPlaneEndpoint.Host = append(routed.FailureDomains, second), "routed.example.com"
	e.bareCluster("routed", routed)
	clusters := []string{"routed"}
	if onSimulator(t, "a zone with NSX") {
		e.bareCluster("nsx", infrav1.ClusterSettings{FailureDomains: []infrav1.FailureDomain{domain("one", simulator.NSXZone, "net")}})
		clusters = append(clusters, "nsx")
	}
	for _, name := range clusters {
		e.awaitCluster(name, infrav1.ReasonReady)
	}
	e.tearDown(clusters...)
}

func TestOtherPeoplesRules(t *testing.T) {
	e := newEnv(t)
	settings := isolated("net")
	settings.ControlPlaneEndpoint.Host = e.publicAddress()
	address := e.change("associateIpAddress", "networkid", e.createNetwork("net", isolatedOffering),
		"ipaddress", settings.ControlPlaneEndpoint.Host)
	e.createNetwork("tier", "DefaultIsolatedNetworkOfferingForVpcNetworks", "vpcid", e.createVPC("vpc"),
		"gateway", "10.20.1.1", "netmask", "255.255.255.0")
	e.markBaseline()
	wide := e.change("createFirewallRule", "ipaddressid", address, "protocol", "tcp", "startport", "1", "endport", "65535",
		"cidrlist", "0.0.0.0/0")
	e.bareCluster("open", settings)
	e.bareCluster("tier", isolated("tier"))
	verdict := func(cluster string, want reason, words ...string) {
		e.Helper()
		awaitReason[infrav1.CloudStackCluster](e, cluster, infrav1.TypeRulesAsAsked, want, words...)
	}
	e.awaitCluster("open", infrav1.ReasonReady)
	e.must(equal("the number of firewall rules", len(e.made(simulator.KindFirewallRule)), 1))
	verdict("tier", infrav1.ReasonReady, "no ACL list")

	edit(e, "open", func(c *infrav1.CloudStackCluster) { c.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{"127.9.0.0/24"} })
	edit(e, "tier", func(c *infrav1.CloudStackCluster) { c.Spec.SSH.Enabled = true })
	verdict("open", infrav1.ReasonMoreOpenThanAsked, wide, "0.0.0.0/0")
	verdict("tier", infrav1.ReasonMoreClosedThanAsked, "no ACL list", "port 22")
	found := e.check(1, e.kubectl("get", "clusters", "-o", "yaml"))
	if !strings.Contains(fmt.Sprint(found.Warnings), wide) || !strings.Contains(fmt.Sprint(found.Problems), "no ACL list") {
		t.Errorf("check found the problems %v and the warnings %v", found.Problems, found.Warnings)
	}

	e.change("deleteFirewallRule", "id", wide)
	verdict("open", infrav1.ReasonReady)
	e.awaitCluster("open", infrav1.ReasonReady)

	byHand := &cloudv1.FirewallRule{ObjectMeta: e.meta("by-hand")}
	byHand.Spec.ForProvider.PublicIPID = address
	byHand.Spec.ForProvider.Traffic = cloudv1.Traffic{Protocol: "tcp", StartPort: 6443, CIDRs: []cloudv1.CIDR{"192.0.2.0/24"}}
	byHand.Spec.ProviderConfigReference = get[cloudv1.PublicIP](e, "open-address").Spec.ProviderConfigReference
	e.create(byHand)
	verdict("open", infrav1.ReasonMoreOpenThanAsked, "192.0.2.0/24")
	remove[cloudv1.FirewallRule](e, "by-hand")
	awaitGone[cloudv1.FirewallRule](e, "by-hand")
	e.tearDown("open", "tier")
}

func TestWorkersOfAControlPlaneThatRunsElsewhere(t *testing.T) {
	e := newEnv(t)
	settings := isolated("net")
	settings.ControlPlaneEndpoint = infrav1.Endpoint{Host: e.virtualIP(9), Port: 7443}
	e.bareCluster("demo", settings)
	e.machine("demo", "worker", false, machineOf("medium"))
	e.awaitProvisioned("demo", 1)
	e.must(equal("whether the worker can reach out", e.cs.AllowsEgress(vmID(e.machines("demo")[0])), true))
	e.must(equal("the number of load balancer rules", len(e.made(simulator.KindLoadBalancerRule)), 0))
	e.tearDown("demo")
}

func TestAPIServersOnAnotherPort(t *testing.T) {
	e := newEnv(t)
	manifest := e.generate(e.example("cluster-template.yaml"), "demo", 1, 0)
	e.apply(strings.Replace(manifest, "    initConfiguration:\n", "    initConfiguration:\n      localAPIEndpoint: {bindPort: 8443}\n", 1))
	e.awaitAvailable("demo", 1)
	e.must(equal("the rule's target", list[cloudv1.LoadBalancerRuleList](e).Items[0].Spec.ForProvider.PrivatePort, 8443))
	e.tearDown("demo")
}
