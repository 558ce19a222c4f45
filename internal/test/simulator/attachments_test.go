package simulator

import "testing"

func (c *caller) gateway(vpc string) string {
	c.t.Helper()
	return c.as(c.sim.Admin()).do("createPrivateGateway",
		"vpcid="+vpc, "gateway=172.16.0.1", "ipaddress=172.16.0.2", "netmask=255.255.255.0", "vlan=100").id()
}

func TestNICsKeepTheirDevices(t *testing.T) {
	c := start(t)
	vm := c.deploy("a", c.shared())
	target, second := "virtualmachineid="+vm.id(), "networkid="+c.network()
	card := c.do("addNicToVirtualMachine", target, second).str("nic.1.id")
	c.jobFails(530, "already exists", "addNicToVirtualMachine", target, second)
	c.do("addNicToVirtualMachine", target, "networkid="+c.network(), "macaddress=02:00:00:00:00:0A")
	c.jobFails(431, "nic is default", "removeNicFromVirtualMachine", target, "nicid="+vm.str("nic.0.id"))

	left := c.do("removeNicFromVirtualMachine", target, "nicid="+card)
	equal(t, "the third card", "2 02:00:00:00:00:0a", left.str("nic.1.deviceid")+" "+left.str("nic.1.macaddress"))
	c.jobFails(431, "Unable to find a nic", "removeNicFromVirtualMachine", target, "nicid="+card)
	equal(t, "the gap is filled", "1", c.do("addNicToVirtualMachine", target, second).str("nic.1.deviceid"))
	equal(t, "inventory", 2, len(c.inventory().OfKind(KindNIC)))
}

func TestStaticNATExcludesOtherRules(t *testing.T) {
	c := start(t)
	network := c.network()
	vm := c.deploy("a", network)
	ip := c.do("associateIpAddress", "networkid="+network).id()
	enable := []string{"ipaddressid=" + ip, "virtualmachineid=" + vm.id()}
	rule := c.do("createPortForwardingRule", forwardArgs(ip, vm.id())...).id()
	c.refused(537, "PortForwarding rules", "enableStaticNat", enable...)
	c.do("deletePortForwardingRule", "id="+rule)

	c.do("enableStaticNat", enable...)
	equal(t, "guest address", vm.str("ipaddress"), c.column("vmipaddress", "listPublicIpAddresses", "id="+ip))
	c.refused(431, "already associated", "enableStaticNat", enable...)
	c.refused(431, "static nat enabled", "createPortForwardingRule", forwardArgs(ip, vm.id())...)
	c.refused(537, "load balance", "createLoadBalancerRule", balancerArgs(ip)...)
	c.do("destroyVirtualMachine", "id="+vm.id(), "expunge=true")
	c.jobFails(431, "not enabled", "disableStaticNat", "ipaddressid="+ip)
}

func TestResizeRefusals(t *testing.T) {
	c := start(t)
	custom := "diskofferingid=" + c.named("listDiskOfferings", "disk-custom")
	volume := "id=" + c.do("createVolume", c.zone(), custom, "size=20").id()
	c.jobFails(431, "requires that a size", "resizeVolume", volume, custom)
	c.jobFails(432, "shrinkok", "resizeVolume", volume, "size=15")
	c.do("resizeVolume", volume, "size=15", "shrinkok=true")
	c.do("attachVolume", volume, "virtualmachineid="+c.deploy("a", c.shared()).id())
	c.jobFails(432, "QCOW2", "resizeVolume", volume, "size=5", "shrinkok=true")
}

func TestStaticRouteRefusals(t *testing.T) {
	c := start(t)
	gateway := c.gateway(c.vpc())
	through := "gatewayid=" + gateway
	route := c.do("createStaticRoute", through, "cidr=192.168.0.0/16").id()
	c.refused(431, "outside of VPC", "createStaticRoute", through, "cidr=10.0.5.0/24")
	c.refused(537, "conflicts", "createStaticRoute", through, "cidr=192.168.1.0/24")
	c.as(c.sim.Admin()).jobFails(530, "Remove the routes first", "deletePrivateGateway", "id="+gateway)
	c.do("deleteStaticRoute", "id="+route)
	c.refused(431, "entity does not exist", "listStaticRoutes", "id="+route)
}
