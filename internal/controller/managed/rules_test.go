package managed_test

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestARoutedNetworkRefusesIngressOfAllProtocols(t *testing.T) {
	w := newWorld(t)
	mg := &v1alpha1.RoutingFirewallRule{}
	p := &mg.Spec.ForProvider
	p.NetworkID = w.foreignNetwork(routedOffering, cloudstack.NetworkSpec{Name: "net", CIDRSize: 24})
	p.Protocol, p.Direction = "all", v1alpha1.Ingress
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonInvalidParameter, "a rule each for tcp, udp and icmp")
}

func TestRulesInAZoneWithNSX(t *testing.T) {
	w := newWorld(t)
	network, tcp, icmp := newNetwork(), &v1alpha1.EgressRule{}, &v1alpha1.EgressRule{}
	network.Spec.ForProvider.Zone.Name = simulator.NSXZone
	id := w.owned("net", network)
	tcp.Spec.ForProvider.NetworkID, tcp.Spec.ForProvider.Protocol = id, "tcp"
	icmp.Spec.ForProvider.NetworkID, icmp.Spec.ForProvider.Protocol = id, "icmp"
	w.equal("the last port", 65535, int(current(w, w.outside.EgressRules, w.owned("tcp", tcp)).EndPort))
	w.create("icmp", icmp)
	w.blocked(icmp, v1alpha1.ReasonUnsupported, "NSX", "icmpType")
}
