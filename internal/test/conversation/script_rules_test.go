package conversation

import (
	"fmt"
	"strings"
)

func rules(c *talk) {
	const open = "createFirewallRule ipaddressid=$ip "
	networkWithVM(c)
	c.show("rule = " + open + "protocol=tcp startport=80 endport=90 cidrlist=10.8.0.0/16,10.9.0.0/16")
	c.refuse(open + "protocol=tcp startport=90 endport=91 cidrlist=10.9.0.0/16")
	c.do(open+"protocol=tcp startport=90 endport=91 cidrlist=10.9.0.0/17", "cidrlist")
	c.do(open+"protocol=udp", "cidrlist", "startport")
	c.refuse(open + "protocol=udp")
	c.do(open+"protocol=icmp icmptype=-1 icmpcode=-1", "icmptype", "icmpcode")
	c.refuse(open + "protocol=icmp icmptype=-1 icmpcode=-1")
	c.refuse(open + "protocol=all")
	c.refuse(open + "protocol=tcp startport=65536 endport=65536")
	c.refuse(open + "protocol=tcp startport=1 endport=1 cidrlist=10.0.0.1")
	c.do("deleteFirewallRule id=$rule")
	c.refuse("deleteFirewallRule id=$rule")
	c.refuse("listFirewallRules id=$rule")

	const let = "createEgressFirewallRule networkid=$net "
	c.show("egress = " + let + "protocol=tcp startport=443 endport=443 cidrlist=0.0.0.0/0 destcidrlist=10.8.0.0/16")
	c.do(let+"protocol=all", "cidrlist", "destcidrlist")
	c.refuse(let + "protocol=all")
	c.refuse(let + "protocol=udp cidrlist=10.8.0.0/16")
	c.do("listEgressFirewallRules networkid=$net", "protocol")
	c.do("deleteEgressFirewallRule id=$egress")
	c.refuse("deleteEgressFirewallRule id=$egress")

	const forward = newForward + "ipaddressid=$ip virtualmachineid=$vm "
	c.show("forward = " + forward + "publicport=2222")
	c.refuse(forward + "publicport=2222")
	c.refuse(forward + "publicport=3000 publicendport=3001 privateendport=24")
	c.refuse(newRule + "name=bad publicipid=$ip publicport=2222")
	c.refuse("enableStaticNat ipaddressid=$ip virtualmachineid=$vm")
	c.do("listPortForwardingRules ipaddressid=$ip", "id")
	c.do("deletePortForwardingRule id=$forward")
	c.refuse("deletePortForwardingRule id=$forward")

	c.refuse("enableStaticNat ipaddressid=$nat virtualmachineid=$vm")
	c.do("enableStaticNat ipaddressid=$ip virtualmachineid=$vm")
	c.do("listPublicIpAddresses id=$ip", "isstaticnat", "virtualmachineid")
	c.refuse(forward + "publicport=2222")
	c.do("disableStaticNat ipaddressid=$ip")
	c.refuse("disableStaticNat ipaddressid=$ip")
	c.do("listFirewallRules ipaddressid=$ip")
}

func balancers(c *talk) {
	const (
		balance = newRule + "name=api publicipid=$ip "
		member  = " id=$rule virtualmachineids=$vm"
	)
	c.do("idle = " + newNetwork + "name=idle")
	c.do("idleIP = associateIpAddress networkid=$idle")
	c.remark("Without a router, nothing checks a rule's port and protocol.")
	c.do(newRule+"name=early publicipid=$idleIP publicport=8081 protocol=udp", "protocol")

	networkWithVM(c)
	c.refuse(balance + "publicport=8081")
	c.refuse(balance + "publicport=443 protocol=udp")
	c.refuse(balance + "publicport=443 cidrlist=nonsense")
	c.refuse(newRule + "name=dns publicipid=$nat publicport=53")
	c.refuse("createLoadBalancerRule name=api publicipid=$ip publicport=443 privateport=443 algorithm=random")
	c.show("rule = " + balance + "publicport=443 description=text protocol=tcp cidrlist=10.8.0.0/16,10.9.0.0/16")
	c.refuse(balance + "publicport=443")
	c.do("assignToLoadBalancerRule" + member)
	c.refuse("assignToLoadBalancerRule" + member)
	c.do("listLoadBalancerRules id=$rule")
	c.do("listLoadBalancerRuleInstances id=$rule", "id", "name")
	c.show("updateLoadBalancerRule id=$rule name=renamed description=other algorithm=source protocol=tcp-proxy cidrlist=10.7.0.0/16")
	c.do("removeFromLoadBalancerRule id=$rule virtualmachineids=")
	c.do("listLoadBalancerRules id=$rule")
	c.do("removeFromLoadBalancerRule" + member)
	c.do("removeFromLoadBalancerRule" + member)
	c.do("listLoadBalancerRules id=$rule")

	var ranges []string
	for i := range 14 {
		ranges = append(ranges, fmt.Sprintf("10.100.100.%d/32", 100+i))
	}
	c.do("long = "+balance+"publicport=444 cidrlist="+strings.Join(append(ranges, "10.100.100.200/32"), ","), "cidrlist")
	c.do("deleteLoadBalancerRule id=$long")
	c.refuse("deleteLoadBalancerRule id=$long")
	c.refuse("listLoadBalancerRuleInstances id=$long")

	c.remark("A destroyed member is hidden, and an address takes its rules with it.")
	c.do("assignToLoadBalancerRule" + member)
	c.do("destroyVirtualMachine id=$vm")
	c.do("listLoadBalancerRuleInstances id=$rule")
	c.do("listLoadBalancerRules id=$rule")
	c.do("disassociateIpAddress id=$ip")
	c.refuse("listLoadBalancerRules id=$rule")
}

func routerFaults(c *talk) {
	const (
		open    = "createFirewallRule ipaddressid=$ip protocol=tcp "
		forward = newForward + "ipaddressid=$ip virtualmachineid=$vm "
		member  = " id=$rule virtualmachineids=$vm"
	)
	networkWithVM(c)
	c.do("old = " + open + "startport=1 endport=1")
	c.failing("SetFirewallRulesCommand", []string{"createFirewallRule", "deleteFirewallRule", "createEgressFirewallRule"}, func() {
		c.refuse(open + "startport=2 endport=2")
		c.refuse("deleteFirewallRule id=$old")
		c.refuse("egress = createEgressFirewallRule networkid=$net protocol=all")
	})
	c.do("listFirewallRules", "startport")
	c.do("listEgressFirewallRules")
	c.do(open + "startport=2 endport=2")
	c.do("listFirewallRules", "startport")
	c.do("deleteEgressFirewallRule id=$egress")
	c.do("listEgressFirewallRules")

	c.do("oldForward = " + forward + "publicport=1")
	c.failing("SetPortForwardingRulesCommand", []string{"createPortForwardingRule", "deletePortForwardingRule"}, func() {
		c.refuse(forward + "publicport=2")
		c.refuse("deletePortForwardingRule id=$oldForward")
	})
	c.do("listPortForwardingRules", "publicport")
	c.do(forward + "publicport=2")
	c.do("listPortForwardingRules", "publicport")

	stored := func() {
		c.do("listLoadBalancerRules id=$rule", "algorithm")
		c.do("listLoadBalancerRuleInstances id=$rule", "id")
	}
	jobs := []string{"assignToLoadBalancerRule", "removeFromLoadBalancerRule", "updateLoadBalancerRule", "deleteLoadBalancerRule"}
	c.failing("LoadBalancerConfigCommand", jobs, func() {
		c.do("rule = " + newRule + "name=api publicipid=$ip publicport=443")
		c.refuse("assignToLoadBalancerRule" + member)
	})
	stored()
	c.during("assignToLoadBalancerRule"+member, "LoadBalancerConfigCommand", "listLoadBalancerRuleInstances id=$rule", "Running", stored)
	c.during("updateLoadBalancerRule id=$rule algorithm=source", "LoadBalancerConfigCommand", "listLoadBalancerRules", "Add", stored)
	c.failing("LoadBalancerConfigCommand", jobs, func() {
		c.refuse("updateLoadBalancerRule id=$rule algorithm=leastconn")
		c.refuse("removeFromLoadBalancerRule" + member)
		stored()
		c.refuse("deleteLoadBalancerRule id=$rule")
	})
	stored()
	c.remark("The failed delete has left the member revoked.")
	c.do("removeFromLoadBalancerRule id=$rule virtualmachineids=")
	stored()
	c.during("deleteLoadBalancerRule id=$rule", "LoadBalancerConfigCommand", "listLoadBalancerRules", "Deleting", func() {})
}

func aclFaults(c *talk) {
	c.do("vpc = " + newVPC + "name=vpc cidr=10.0.0.0/16")
	c.do("list = createNetworkACLList vpcid=$vpc name=list")
	c.do("tier = " + newTier + "name=tier gateway=10.0.1.1 aclid=$list")
	c.do("vm = " + newVM + "name=vm networkids=$tier")
	c.do("old = createNetworkACL aclid=$list number=1 protocol=all")
	jobs := []string{"createNetworkACL", "updateNetworkACLItem", "deleteNetworkACL", "replaceNetworkACLList"}
	c.failing("SetNetworkACLCommand", jobs, func() {
		c.do("item = createNetworkACL aclid=$list number=2 protocol=all")
		c.do("updateNetworkACLItem id=$item action=Deny")
		c.do("deleteNetworkACL id=$old")
		c.do("listNetworkACLs aclid=$list", "number", "action")
		c.do("replaceNetworkACLList networkid=$tier aclid=$denyAll")
	})
	c.do("listNetworks id=$tier", "aclid")
	c.do("replaceNetworkACLList networkid=$tier aclid=$list")
	c.during("updateNetworkACLItem id=$item action=Allow", "SetNetworkACLCommand", "listNetworkACLs aclid=$list", "Add", func() {
		c.do("listNetworkACLs aclid=$list", "action")
	})
	c.during("deleteNetworkACL id=$item", "SetNetworkACLCommand", "listNetworkACLs aclid=$list", "Deleting", func() {})
}
