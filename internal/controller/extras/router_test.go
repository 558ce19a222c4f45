package extras

import (
	"testing"

	extrasv1 "github.com/provider-cloudstack/provider-cloudstack/apis/extras/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// made makes a call with some keys, and returns the ID of its result.
func (w *world) made(keys simulator.Keys, command string, params ...string) string {
	w.Helper()
	id, err := cloudserver.API{URL: w.sim.URL(), Keys: keys}.Make(w.Context(), command, params...)
	w.must(err)
	return id
}

func (w *world) idOf(command, name string, params ...string) string {
	w.Helper()
	id, err := cloudserver.API{URL: w.sim.URL(), Keys: w.sim.User()}.Find(w.Context(), command, name, params...)
	w.must(err)
	return id
}

func TestARouteWhoseJobWasCancelledIsMadeAgain(t *testing.T) {
	route := &extrasv1.StaticRoute{}
	w := newWorld(t, route, nil)
	vpc := w.made(w.sim.User(), "createVPC", "name", "office", "cidr", "10.9.0.0/16", "zoneid", w.idOf("listZones", "zone1"),
		"vpcofferingid", w.idOf("listVPCOfferings", "Default VPC offering"))
	gateway := w.made(w.sim.Admin(), "createPrivateGateway", "vpcid", vpc,
		"gateway", "10.200.0.1", "ipaddress", "10.200.0.2", "netmask", "255.255.255.0", "vlan", "200")
	w.edit(func() { route.Spec.ForProvider.GatewayID, route.Spec.ForProvider.Cidr = &gateway, new("192.0.2.0/24") })
	w.fault(simulator.Fault{Command: "createStaticRoute", Effect: simulator.EffectCancelJob, Times: 1})
	w.settle()
	w.expect(state{Ready: true, Owns: "192.0.2.0/24", Changes: "createStaticRoute createStaticRoute deleteStaticRoute"})
}

func TestAStaticNATWhoseCallWasInterruptedIsMadeAgain(t *testing.T) {
	for name, theirs := range map[string]bool{"alone": false, "beside somebody's firewall rule": true} {
		t.Run(name, func(t *testing.T) {
			nat := &extrasv1.StaticNAT{}
			w := newWorld(t, nat, nil)
			user, zone := w.sim.User(), w.idOf("listZones", "zone1")
			network := w.made(user, "createNetwork", "name", "net", "zoneid", zone,
				"networkofferingid", w.idOf("listNetworkOfferings", "DefaultIsolatedNetworkOfferingWithSourceNatService"))
			vm := w.made(user, "deployVirtualMachine", "zoneid", zone, "networkids", network,
				"serviceofferingid", w.idOf("listServiceOfferings", "small"),
				"templateid", w.idOf("listTemplates", "kube", "templatefilter", "executable", "zoneid", zone))
			ip := w.made(user, "associateIpAddress", "networkid", network)
			w.edit(func() { nat.Spec.ForProvider.IPAddressID, nat.Spec.ForProvider.VirtualMachineID = &ip, &vm })
			want := state{Ready: true, Owns: w.nameOf(ip), Changes: "enableStaticNat disableStaticNat enableStaticNat"}
			if theirs {
				w.made(user, "createFirewallRule", "ipaddressid", ip, "protocol", "tcp", "startport", "22")
				want = state{Changes: "enableStaticNat", Blocked: "Conflict: the call that mapped " + w.nameOf(ip) + " was interrupted, " +
					"so the router may lack the mapping, and making it again would delete firewall rule ID; disable static NAT on the address"}
			}
			w.fault(simulator.Fault{Command: "enableStaticNat", Effect: simulator.EffectDropReply, Times: 1})
			w.settle()
			w.expect(want)
		})
	}
}
