package conversation

const (
	newNetwork = "createNetwork zoneid=$zone networkofferingid=$isolated "
	newVPC     = "createVPC zoneid=$zone vpcofferingid=$vpcOffering "
	newTier    = "createNetwork zoneid=$zone networkofferingid=$tierOffering vpcid=$vpc netmask=255.255.255.0 "
	newVM      = "deployVirtualMachine zoneid=$zone templateid=$kube serviceofferingid=$small "
	newRule    = "createLoadBalancerRule algorithm=roundrobin openfirewall=false privateport=6443 "
	newForward = "createPortForwardingRule openfirewall=false protocol=tcp privateport=22 "
)

// networkWithVM makes $net, its running $vm, its source NAT address $nat, and another address, $ip.
func networkWithVM(c *talk) {
	c.do("net = " + newNetwork + "name=net gateway=10.1.1.1 netmask=255.255.255.0")
	c.do("vm = " + newVM + "name=vm networkids=$net")
	c.do("nat = listPublicIpAddresses associatednetworkid=$net", "issourcenat")
	c.do("ip = associateIpAddress networkid=$net", "issourcenat")
}

func networks(c *talk) {
	const subnet = " gateway=10.1.1.1 netmask=255.255.255.0"
	c.refuse(newNetwork + "name=bad networkdomain=under_score.example")
	c.refuse(newNetwork + "name=bad gateway=10.1.0.1 netmask=255.255.248.0")
	c.refuse(newNetwork + "name=bad gateway=198.51.100.1 netmask=255.255.255.0")
	c.refuse(newNetwork + "name=bad gateway=10.1.1.0 netmask=255.255.255.0")
	c.refuse(newNetwork + "name=bad cidrsize=24")
	c.refuse("createNetwork name=bad zoneid=$zone networkofferingid=$sharedOffering" + subnet)
	c.refuse("createNetwork name=bad zoneid=$guardedZone networkofferingid=$isolated")
	c.do("wide = "+newNetwork+"name=net gateway=100.64.0.1 netmask=255.255.252.0", "cidr")
	c.show("net = " + newNetwork + "name=net displaytext=text networkdomain=example.org" + subnet)
	c.do("updateNetwork id=$net name=renamed displaytext=other", "name", "displaytext")
	c.refuse("updateNetwork id=$net networkdomain=-bad")

	c.do("createTags resourcetype=Network resourceids=$net tags[0].key=owner tags[0].value=a tags[1].key=other tags[1].value=b")
	c.refuse("createTags resourcetype=Network resourceids=$net tags[0].key=OWNER tags[0].value=c")
	c.refuse("createTags resourcetype=Network resourceids=$net tags[0].key=empty tags[0].value=")
	c.refuse("createTags resourcetype=Network resourceids=$unknown tags[0].key=owner tags[0].value=a")
	c.do("deleteTags resourcetype=Network resourceids=$net tags[0].key=other tags[0].value=b")
	c.refuse("deleteTags resourcetype=Network resourceids=$net tags[0].key=other tags[0].value=b")
	c.do("listNetworks tags[0].key=owner tags[0].value=a", "id", "tags.key", "tags.value")

	c.show("nat = associateIpAddress networkid=$net")
	taken := c.show("ip = associateIpAddress networkid=$net")
	c.keep("address", taken, "ipaddress")
	c.refuse("associateIpAddress networkid=$wide ipaddress=$address")
	c.refuse("associateIpAddress networkid=$net ipaddress=127.0.0.77")
	c.refuse("associateIpAddress networkid=$shared")
	c.do("listPublicIpAddresses zoneid=$zone allocatedonly=false state=Free forvirtualnetwork=true page=1 pagesize=1", "account")
	c.do("listPublicIpAddresses networkid=$shared allocatedonly=false state=Free page=1 pagesize=1")
	c.do("vm = " + newVM + "name=vm networkids=$net")
	c.do("listNetworks id=$net")
	c.refuse("disassociateIpAddress id=$nat")
	c.refuse("deleteNetwork id=$net")
	c.do("createTags resourcetype=PublicIpAddress resourceids=$ip tags[0].key=owner tags[0].value=a")
	c.do("disassociateIpAddress id=$ip")
	c.do("listPublicIpAddresses id=$ip")
	c.refuse("listFirewallRules ipaddressid=$ip")
	c.do("reserveIpAddress id=$ip", "tags.key")
	c.do("listPublicIpAddresses id=$ip")
	c.do("listPublicIpAddresses id=$ip allocatedonly=false")
	c.do("associateIpAddress networkid=$net ipaddress=$address", "id")

	c.join("other", "")
	c.do("other: listNetworks id=$net")
	c.refuse("other: deleteNetwork id=$net")
	c.refuse("other: disassociateIpAddress id=$ip")
	c.refuse("other: " + newVM + "name=intruder networkids=$net")

	c.do("deleteNetwork id=$wide")
	c.refuse("deleteNetwork id=$wide")
	c.do("listNetworks id=$wide")
	c.refuse("listVPCs id=$unknown")
}

func shared(c *talk) {
	const addresses = "listPublicIpAddresses networkid=$net allocatedonly=false forvirtualnetwork=false"
	c.do("admin: net = createNetwork name=own displaytext=own zoneid=$zone networkofferingid=$sharedOffering vlan=2998 acltype=Account"+
		" account=$user domainid=$root gateway=10.77.0.1 netmask=255.255.255.0 startip=10.77.0.10 endip=10.77.0.14",
		"acltype", "specifyvlan", "ispersistent", "redundantrouter")
	vm := c.do("vm = "+newVM+"name=vm startvm=false iptonetworklist[0].networkid=$net iptonetworklist[0].ip=10.77.0.14", "nic.ipaddress")
	c.keep("nic", vm, "nic.id")
	c.do("addIpToNic nicid=$nic ipaddress=10.77.0.10", "ipaddress")
	c.refuse("addIpToNic nicid=$nic ipaddress=10.77.0.10")
	c.refuse("addIpToNic nicid=$nic ipaddress=10.77.0.99")
	c.remark("The router takes the lowest address that is free.")
	c.do("startVirtualMachine id=$vm")
	c.do(addresses+" ipaddress=10.77.0.11", "issystem")
	c.do(addresses+" ipaddress=10.77.0.12", "issystem")
	c.do("admin: destroyVirtualMachine id=$vm expunge=true")
	c.do(addresses + " ipaddress=10.77.0.10")
	c.do("admin: deleteNetwork id=$net")
}

func vpcs(c *talk) {
	c.refuse(newVPC + "name=bad cidr=198.51.100.0/24")
	c.refuse(newVPC + "name=bad cidr=10.0.0.0/16 networkdomain=a..b")
	c.show("vpc = " + newVPC + "name=vpc displaytext=text cidr=10.0.0.0/16")
	c.do("updateVPC id=$vpc name=renamed displaytext=other", "name", "displaytext")
	c.do("listVPCs id=$vpc", "name")
	c.show("nat = listPublicIpAddresses vpcid=$vpc")

	c.show("list = createNetworkACLList vpcid=$vpc name=list description=text")
	c.do("updateNetworkACLList id=$list name=renamed description=other")
	c.do("listNetworkACLLists vpcid=$vpc", "name", "vpcid")
	c.show("item = createNetworkACL aclid=$list number=1 protocol=tcp startport=80 endport=81 cidrlist=10.8.0.0/16,10.9.0.0/16 reason=why")
	c.show("createNetworkACL aclid=$list number=2 protocol=icmp icmptype=-1 icmpcode=-1 action=Deny traffictype=Egress")
	c.refuse("createNetworkACL aclid=$list number=1 protocol=all")
	c.refuse("createNetworkACL aclid=$list number=3 protocol=tcp cidrlist=nonsense")
	c.refuse("createNetworkACL aclid=$allowAll number=3 protocol=all")
	const replace = "updateNetworkACLItem id=$item partialupgrade=false number=1 protocol=udp startport=53 endport=53" +
		" action=Allow traffictype=Ingress"
	c.refuse(replace)
	c.do("listNetworkACLs id=$item", "protocol", "cidrlist")
	c.show(replace + " cidrlist=0.0.0.0/0")
	c.do("listNetworkACLs aclid=$list", "number", "protocol", "cidrlist")

	c.show("tier = " + newTier + "name=tier gateway=10.0.1.1 aclid=$list")
	c.refuse(newTier + "name=bad gateway=10.0.1.2")
	c.refuse(newTier + "name=bad gateway=10.7.1.1")
	c.do("second = "+newTier+"name=second gateway=10.0.2.1", "aclid")
	c.do("third = " + newTier + "name=third gateway=10.0.3.1")
	c.refuse(newTier + "name=fourth gateway=10.0.4.1")
	c.refuse("createEgressFirewallRule networkid=$tier protocol=all")
	c.refuse("associateIpAddress networkid=$tier")

	c.do("ip = associateIpAddress vpcid=$vpc", "vpcid", "associatednetworkid")
	c.refuse(newRule + "name=bad publicipid=$nat networkid=$tier publicport=443")
	c.refuse(newRule + "name=bad publicipid=$ip publicport=443")
	c.do("rule = " + newRule + "name=api publicipid=$ip networkid=$tier publicport=443")
	c.do("listPublicIpAddresses id=$ip", "associatednetworkid")
	c.refuse("createFirewallRule ipaddressid=$ip protocol=tcp startport=443 endport=443")
	c.do("vm = " + newVM + "name=vm networkids=$tier")
	c.refuse(newForward + "ipaddressid=$ip networkid=$tier virtualmachineid=$vm publicport=22")
	c.do("deleteLoadBalancerRule id=$rule")
	c.do("listPublicIpAddresses id=$ip", "associatednetworkid")

	c.do("admin: gateway = createPrivateGateway vpcid=$vpc vlan=2999 gateway=10.200.0.1 ipaddress=10.200.0.2 netmask=255.255.255.0")
	c.show("route = createStaticRoute gatewayid=$gateway cidr=10.201.0.0/24")
	c.do("listStaticRoutes id=$route", "cidr")
	c.do("deleteStaticRoute id=$route")
	c.do("admin: deletePrivateGateway id=$gateway")

	c.refuse("deleteNetworkACLList id=$list")
	c.do("replaceNetworkACLList networkid=$tier aclid=$denyAll")
	c.do("listNetworks id=$tier", "aclid")
	c.do("deleteNetworkACL id=$item")
	c.refuse("deleteNetworkACL id=$item")
	c.do("deleteNetworkACLList id=$list")
	c.refuse("deleteNetworkACLList id=$list")
	c.refuse("deleteVPC id=$vpc")
	c.do("admin: destroyVirtualMachine id=$vm expunge=true")
	for _, tier := range []string{"$tier", "$second", "$third"} {
		c.do("deleteNetwork id=" + tier)
	}
	c.do("deleteVPC id=$vpc")
	c.refuse("deleteVPC id=$vpc")
	c.do("listPublicIpAddresses")
}

func routed(c *talk) {
	const newRouted = "createNetwork zoneid=$zone networkofferingid=$routedOffering name=net"
	c.show("listNetworkOfferings id=$routedOffering")
	c.refuse(newRouted)
	c.refuse(newRouted + " cidrsize=23")
	c.refuse(newRouted + " gateway=10.1.1.1 netmask=255.255.255.0")
	c.show("net = " + newRouted + " cidrsize=26")
	c.refuse("associateIpAddress networkid=$net")
	c.refuse("createEgressFirewallRule networkid=$net protocol=all")
	c.refuse("createRoutingFirewallRule networkid=$net traffictype=Ingress protocol=all")
	c.show("in = createRoutingFirewallRule networkid=$net traffictype=Ingress protocol=tcp startport=6443 endport=6443 cidrlist=10.8.0.0/16")
	c.refuse("createRoutingFirewallRule networkid=$net traffictype=Ingress protocol=tcp startport=6443 endport=6443 cidrlist=10.8.0.0/16")
	c.show("out = createRoutingFirewallRule networkid=$net traffictype=Egress protocol=all destcidrlist=10.9.0.0/16")
	for _, list := range []string{"listRoutingFirewallRules", "listFirewallRules", "listEgressFirewallRules"} {
		c.do(list, "id", "traffictype")
	}
	c.do("deleteRoutingFirewallRule id=$in")
	c.refuse("deleteRoutingFirewallRule id=$in")
	c.do("deleteEgressFirewallRule id=$out")

	c.remark("A router without NAT takes a public address too.")
	c.do("vm = " + newVM + "networkids=$net name=vm")
	c.do("listPublicIpAddresses associatednetworkid=$net", "issourcenat")
	c.do("admin: destroyVirtualMachine id=$vm expunge=true")
	c.do("deleteNetwork id=$net")
	c.do("admin: vpc = createVPC zoneid=$zone vpcofferingid=$routedVPCOffering name=vpc displaytext=vpc cidr=10.77.0.0/24")
	c.do("admin: listPublicIpAddresses vpcid=$vpc", "issourcenat")
	c.do("admin: deleteVPC id=$vpc")
}
