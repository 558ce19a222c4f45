package simulator

import "testing"

func TestNetworkDeletion(t *testing.T) {
	c := start(t)
	before := c.inventory()
	network := c.network()
	vm := "id=" + c.deploy("vm", network).id()
	ip := c.do("listPublicIpAddresses", "associatednetworkid="+network, "issourcenat=true").id()
	c.do("createLoadBalancerRule", balancerArgs(ip)...)
	c.do("createEgressFirewallRule", "networkid="+network, "protocol=all")

	c.do("destroyVirtualMachine", vm)
	c.jobFails(530, "Failed to delete network", "deleteNetwork", "id="+network)
	c.do("expungeVirtualMachine", vm)
	c.do("deleteNetwork", "id="+network)
	equal(t, "inventory", before, c.inventory())
	equal(t, "list by a removed ID", doc{}, c.submit("listNetworks", "id="+network))
	c.refused(431, "Unable to find network", "deleteNetwork", "id="+network)
	c.refused(431, "not ready", "listFirewallRules", "ipaddressid="+ip)
}

func TestSharedAndRoutedNetworks(t *testing.T) {
	c := start(t)
	shared := c.networkArgs(sharedOffering, "gateway=10.9.0.1", "netmask=255.255.255.0", "startip=10.9.0.5", "endip=10.9.0.7", "vlan=9")
	c.refused(431, "admin", "createNetwork", shared...)
	network := c.as(c.sim.Admin()).do("createNetwork", shared...).id()
	c.deploy("a", network)
	free := func() string {
		return c.column("ipaddress", "listPublicIpAddresses", "networkid="+network, "state=Free")
	}
	equal(t, "free addresses, by default", "", free())
	c.set(Settings{ListSharedAddresses: new(true)})
	equal(t, "free addresses", "10.9.0.7", free())
	c.deploy("b", network)
	c.refused(530, maskedText, "deployVirtualMachine", c.deployArgs("c", network)...)
	c.as(c.sim.Admin()).refused(530, "Guest IP", "deployVirtualMachine", c.deployArgs("d", network)...)
	c.refused(431, "not supported", "createEgressFirewallRule", "networkid="+network, "protocol=all")
	c.refused(531, "permission", "associateIpAddress", "networkid="+network)

	c.refused(431, "cidr size", "createNetwork", c.networkArgs(routedOffering)...)
	c.do("createNetwork", c.networkArgs(routedOffering, "cidrsize=26")...)
	routed := c.do("createNetwork", c.networkArgs(routedOffering, "cidrsize=24")...)
	equal(t, "routed network", "Static 127.253.1.0/24", routed.str("ip4routing")+" "+routed.str("cidr"))
	rule := []string{"networkid=" + routed.id(), "protocol=tcp", "startport=6443"}
	c.do("createRoutingFirewallRule", rule...)
	c.do("createRoutingFirewallRule", append(rule, "traffictype=egress")...)
	c.refused(537, "conflicts", "createRoutingFirewallRule", rule...)
}

func TestPublicIPs(t *testing.T) {
	c := start(t)
	network := c.network()
	associate := func(args ...string) doc { return c.do("associateIpAddress", append(args, "networkid="+network)...) }
	nat := associate()
	equal(t, "the first is source NAT", "true", nat.str("issourcenat"))
	c.do("createTags", tagArgs("PublicIpAddress", nat.id())...)
	c.do("disassociateIpAddress", "id="+nat.id())
	c.do("disassociateIpAddress", "id="+nat.id())
	equal(t, "state after release", "Free", c.do("listPublicIpAddresses", "id="+nat.id(), "allocatedonly=false").str("state"))

	again := associate("ipaddress=" + nat.str("ipaddress"))
	equal(t, "the ID belongs to the address", nat.id(), again.id())
	equal(t, "tags after release", "", again.str("tags.0"))
	c.refused(533, "Insufficient address capacity", "associateIpAddress", "networkid="+network, "ipaddress="+nat.str("ipaddress"))
	c.deploy("vm", network)
	c.jobFails(530, "used for source nat purposes", "disassociateIpAddress", "id="+nat.id())
	c.newAccount(Account{Name: "other"}).jobFails(530, "permission", "disassociateIpAddress", "id="+nat.id())

	c.pace(map[string]float64{"associateIpAddress": 3600})
	accepted := c.submit("associateIpAddress", "networkid="+network)
	equal(t, "in the ordinary list", "", c.column("state", "listPublicIpAddresses", "id="+accepted.id()))
	pending := c.do("listPublicIpAddresses", "id="+accepted.id(), "allocatedonly=false")
	equal(t, "before the job", "Allocating", pending.str("state")+pending.str("associatednetworkid"))
	queued := c.submit("createEgressFirewallRule", "networkid="+network, "protocol=all")
	equal(t, "a rule queued behind it", "Add", c.do("listEgressFirewallRules").str("state"))
	c.pace(nil)
	equal(t, "the rule afterwards", "Active", c.await(queued.str("jobid")).str("firewallrule.state"))
	equal(t, "after the job", network, c.do("listPublicIpAddresses", "id="+accepted.id()).str("associatednetworkid"))
}

func TestFirewallConflicts(t *testing.T) {
	c := start(t)
	network := c.network()
	ip := "ipaddressid=" + c.do("associateIpAddress", "networkid="+network).id()
	for _, tc := range []struct {
		rule, repeat []string
		code         int
		text         string
	}{
		{[]string{"protocol=tcp", "startport=80", "endport=90"}, []string{"protocol=TCP", "startport=90"}, 537, "conflicts with rule"},
		{[]string{"protocol=udp"}, []string{"protocol=udp"}, 537, "There is already a firewall rule"},
		{[]string{"protocol=icmp"}, []string{"protocol=icmp", "icmptype=-1"}, 431, "New rule conflicts with existing rule"},
	} {
		c.do("createFirewallRule", append(tc.rule, ip)...)
		c.refused(tc.code, tc.text, "createFirewallRule", append(tc.repeat, ip)...)
		c.do("createFirewallRule", append(tc.repeat, ip, "cidrlist=10.0.0.0/8")...)
	}

	egress := c.do("createEgressFirewallRule", "networkid="+network, "protocol=tcp", "startport=53", "cidrlist=0.0.0.0/0")
	equal(t, "egress defaults", loopbackPlan(1).guest.String()+" 53", egress.str("cidrlist")+" "+egress.str("endport"))
	c.refused(431, "not within the guest cidr", "createEgressFirewallRule", "networkid="+network, "protocol=udp", "cidrlist=10.0.0.0/8")
	c.do("deleteEgressFirewallRule", "id="+egress.id())
	c.refused(431, "entity does not exist", "deleteEgressFirewallRule", "id="+egress.id())
}

func TestBalancersAndForwards(t *testing.T) {
	c := start(t)
	network := c.network()
	a, b, outsider := c.deploy("a", network).id(), c.deploy("b", network).id(), c.deploy("c", c.shared()).id()
	ip := c.do("listPublicIpAddresses").id()

	rule := c.do("createLoadBalancerRule", balancerArgs(ip, "cidrlist=10.0.0.0/8,127.0.0.0/8", "description=marker")...)
	lb := "id=" + rule.id()
	equal(t, "sources", "10.0.0.0/8 127.0.0.0/8", rule.str("cidrlist"))
	equal(t, "keyword in the description", "api", c.column("name", "listLoadBalancerRules", "keyword=mark"))
	equal(t, "an empty rule", "Add", rule.str("state"))
	equal(t, "opened firewall", "16443", c.column("startport", "listFirewallRules"))
	c.refused(537, "conflicts", "createLoadBalancerRule", balancerArgs(ip, "protocol=udp", "openfirewall=false")...)
	c.refused(537, "conflicts", "createPortForwardingRule", forwardArgs(ip, a, "publicport=16443", "openfirewall=false")...)
	equal(t, "name is a substring", "api", c.column("name", "listLoadBalancerRules", "name=P"))

	c.do("assignToLoadBalancerRule", lb, "virtualmachineids="+a)
	c.jobFails(530, "Failed to assign", "assignToLoadBalancerRule", lb, "virtualmachineids="+b+","+a)
	c.jobFails(530, "Failed to assign", "assignToLoadBalancerRule", lb, "virtualmachineids="+outsider)
	c.do("removeFromLoadBalancerRule", lb, "virtualmachineids="+b)
	equal(t, "members", "a", c.column("name", "listLoadBalancerRuleInstances", lb))

	c.do("createPortForwardingRule", forwardArgs(ip, a)...)
	c.do("createPortForwardingRule", forwardArgs(ip, a, "protocol=udp")...)
	c.refused(431, "equal sizes", "createPortForwardingRule", forwardArgs(ip, a, "publicport=1", "publicendport=2")...)
	c.refused(431, "belong to network", "createPortForwardingRule", forwardArgs(ip, outsider, "publicport=1")...)

	c.do("destroyVirtualMachine", "id="+a)
	equal(t, "listed members after destroy", "", c.column("name", "listLoadBalancerRuleInstances", lb))
	equal(t, "real members after destroy", []string{a}, c.inventory().OfKind(KindLoadBalancerRule)[0].Members)
	equal(t, "forwards after destroy", 2, len(c.list("listPortForwardingRules")))
	c.do("expungeVirtualMachine", "id="+a)
	equal(t, "members after expunge", nil, c.inventory().OfKind(KindLoadBalancerRule)[0].Members)
	equal(t, "forwards after expunge", 0, len(c.list("listPortForwardingRules")))
	c.do("deleteLoadBalancerRule", lb)
	equal(t, "firewall at the end", "", c.column("startport", "listFirewallRules"))
}

func TestVPC(t *testing.T) {
	c := start(t)
	before := c.inventory()
	vpc := c.vpc()
	list := c.do("createNetworkACLList", "name=acl", "vpcid="+vpc).id()
	tier := c.do("createNetwork", c.tierArgs(vpc, "aclid="+list)...).id()
	c.refused(431, "crosses other network cidr", "createNetwork", c.tierArgs(vpc)...)
	c.refused(431, "not within vpc", "createNetwork", c.tierArgs(vpc, "gateway=10.1.0.1")...)
	c.refused(431, "can't be used for VPC", "createNetwork", c.networkArgs(isolatedOffering, "vpcid="+vpc)...)

	equal(t, "lists", "default_deny,default_allow,acl", c.column("name", "listNetworkACLLists", "vpcid="+vpc))
	c.refused(431, "Default ACL", "createNetworkACL", "aclid="+c.named("listNetworkACLLists", "default_deny"), "protocol=all")
	item := c.do("createNetworkACL", "aclid="+list, "protocol=tcp", "startport=80", "number=5", "reason=web").id()
	c.refused(431, "already exists in ACL", "createNetworkACL", "aclid="+list, "protocol=udp", "number=5")
	equal(t, "next number", "6", c.do("createNetworkACL", "aclid="+list, "protocol=tcp").str("number"))
	updated := c.do("updateNetworkACLItem", "id="+item, "action=deny")
	equal(t, "partial update", "Deny 80 web", updated.str("action")+" "+updated.str("endport")+" "+updated.str("reason"))
	c.jobFails(530, "ACL is still associated with", "deleteNetworkACLList", "id="+list)

	nat, ip := c.do("listPublicIpAddresses", "vpcid="+vpc).id(), c.do("associateIpAddress", "vpcid="+vpc).id()
	c.jobFails(530, "source nat", "disassociateIpAddress", "id="+nat)
	c.refused(431, "conserve mode", "createLoadBalancerRule", balancerArgs(nat, "networkid="+tier)...)
	c.refused(431, "networkId", "createLoadBalancerRule", balancerArgs(ip)...)
	c.refused(431, "openFirewall", "createLoadBalancerRule", balancerArgs(ip, "networkid="+tier, "openfirewall=true")...)
	c.refused(431, "Firewall is not supported", "createFirewallRule", "ipaddressid="+ip, "protocol=tcp")
	c.refused(431, "non vpc", "createEgressFirewallRule", "networkid="+tier, "protocol=all")
	c.do("createLoadBalancerRule", balancerArgs(ip, "networkid="+tier)...)

	c.jobFails(431, "Can't delete VPC", "deleteVPC", "id="+vpc)
	c.do("deleteNetwork", "id="+tier)
	c.do("deleteVPC", "id="+vpc)
	equal(t, "inventory", before, c.inventory())
}
