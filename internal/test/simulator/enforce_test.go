package simulator

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

// exposed is a network with two running VMs, a and b, and its source NAT address.
type exposed struct {
	*caller
	network, a, b, ip, address string
}

func startExposed(t *testing.T) exposed {
	c, g := startWithGuests(t)
	network := c.network()
	e := exposed{caller: c, network: network, a: c.deploy("a", network).id(), b: c.deploy("b", network).id()}
	g.await(t, 2)
	ip := c.do("listPublicIpAddresses")
	e.ip, e.address = ip.id(), ip.str("ipaddress")
	return e
}

// strike makes one call whose job suffers an effect, and returns the job's status.
func (c *caller) strike(effect Effect, command string, args ...string) (status string) {
	c.t.Helper()
	c.fault(Fault{Command: command, Effect: effect, Times: 1})
	job := "jobid=" + c.submit(command, args...).str("jobid")
	eventually(c.t, command, func() bool {
		status = c.submit("queryAsyncJobResult", job).str("jobstatus")
		return status != "0"
	})
	return status
}

func (e exposed) router() Router { return e.sim.Topology().Routers[0] }

func TestFirewallRulesAreStoredBeforeTheyAreInForce(t *testing.T) {
	e := startExposed(t)
	port := func(p int) []string {
		return []string{"ipaddressid=" + e.ip, "protocol=tcp", fmt.Sprint("startport=", p)}
	}
	check := func(what, states string, inForce int) {
		t.Helper()
		equal(t, what, states, e.column("state", "listFirewallRules"))
		equal(t, what+", in force", inForce, len(e.router().Ingress))
	}
	e.strike(EffectFailJob, "createFirewallRule", port(1)...)
	check("a failed create", "Deleting", 0)
	e.strike(EffectCancelJob, "createFirewallRule", port(1)...)
	check("the same again, cancelled", "Deleting,Add", 0)
	second := e.do("createFirewallRule", port(2)...).id()
	check("the next job", "Active,Active", 2)
	e.strike(EffectFailJob, "deleteFirewallRule", "id="+second)
	check("a failed delete", "Active,Deleting", 2)
	e.do("deleteFirewallRule", "id="+second)
	check("the delete again", "Active", 1)
}

func TestForwardsAreStoredBeforeTheyAreInForce(t *testing.T) {
	e := startExposed(t)
	check := func(what, states, reached string) {
		t.Helper()
		equal(t, what, []string{states, reached}, []string{e.column("state", "listPortForwardingRules"), greeting(t, e.address+":12222")})
	}
	e.strike(EffectFailJob, "createPortForwardingRule", forwardArgs(e.ip, e.a)...)
	check("a failed create", "Deleting", "")
	rule := "id=" + e.do("createPortForwardingRule", forwardArgs(e.ip, e.a)...).id()
	check("the create again", "Active", "a:22")
	e.strike(EffectCancelJob, "updatePortForwardingRule", rule, "virtualmachineid="+e.b)
	check("a cancelled update", "Deleting", "a:22")
	e.do("updatePortForwardingRule", rule, "virtualmachineid="+e.b)
	check("the update again", "Active", "b:22")
}

func TestMembersAreStoredBeforeTheyAreInForce(t *testing.T) {
	e := startExposed(t)
	rule, a, b := "id="+e.do("createLoadBalancerRule", balancerArgs(e.ip)...).id(), "virtualmachineids="+e.a, "virtualmachineids="+e.b
	check := func(what, want string) {
		t.Helper()
		stored := e.do("listLoadBalancerRules")
		got := fmt.Sprint(stored["state"], " ", stored["algorithm"], " ", e.column("name", "listLoadBalancerRuleInstances", rule), " /")
		for _, b := range e.router().Balancers {
			got += fmt.Sprint(" ", b.Algorithm, " ", len(b.Members))
		}
		equal(t, what, want, got)
	}
	e.strike(EffectFailJob, "assignToLoadBalancerRule", rule, a)
	check("a failed assignment", "Add roundrobin  /")
	e.strike(EffectCancelJob, "assignToLoadBalancerRule", rule, a)
	check("a cancelled assignment", "Add roundrobin a /")
	e.jobFails(530, "Failed to assign load balancer rule", "assignToLoadBalancerRule", rule, a)
	e.do("assignToLoadBalancerRule", rule, b)
	check("the next assignment", "Active roundrobin a,b / roundrobin 2")
	e.strike(EffectFailJob, "updateLoadBalancerRule", rule, "algorithm=source")
	check("a failed update", "Active roundrobin a,b / roundrobin 2")
	e.strike(EffectCancelJob, "updateLoadBalancerRule", rule, "algorithm=source")
	e.do("updateLoadBalancerRule", rule, "algorithm=source")
	check("a cancelled update, repeated", "Add source a,b / roundrobin 2")
	e.strike(EffectCancelJob, "removeFromLoadBalancerRule", rule, a)
	check("a cancelled removal", "Add source a,b / roundrobin 2")
	e.do("removeFromLoadBalancerRule", rule, a)
	check("the removal again", "Active source b / source 1")
	e.strike(EffectFailJob, "deleteLoadBalancerRule", rule)
	check("a failed delete", "Active source b / source 1")
	e.strike(EffectCancelJob, "deleteLoadBalancerRule", rule)
	check("a cancelled delete", "Deleting source b / source 1")
}

func TestHAProxyMissesAChangeThatKeepsItsSetOfLines(t *testing.T) {
	e := startExposed(t)
	var rules []string
	for _, port := range []string{"16443", "16444", "16445"} {
		rule := "id=" + e.do("createLoadBalancerRule", balancerArgs(e.ip, "publicport="+port)...).id()
		e.do("assignToLoadBalancerRule", rule, "virtualmachineids="+e.a)
		rules = append(rules, rule)
	}
	for _, rule := range rules[:2] {
		e.do("updateLoadBalancerRule", rule, "cidrlist=127.0.0.1/32")
	}
	equal(t, "the two ports", []string{"", "a:6443"}, []string{greeting(t, e.address+":16443"), greeting(t, e.address+":16444")})
	e.do("assignToLoadBalancerRule", rules[2], "virtualmachineids="+e.b)
	equal(t, "after another change", "", greeting(t, e.address+":16444"))
}

func TestALongAllowListIsCutAndSpoilsTheRouter(t *testing.T) {
	e := startExposed(t)
	var ranges []string
	for i := range 14 {
		ranges = append(ranges, fmt.Sprintf("127.100.100.%d/32", 100+i))
	}
	long := e.do("createLoadBalancerRule", balancerArgs(e.ip, "publicport=16444", "cidrlist="+strings.Join(ranges, ","))...)
	equal(t, "what is stored", strings.Join(ranges, " ")[:255], long.str("cidrlist"))
	rule := "id=" + e.do("createLoadBalancerRule", balancerArgs(e.ip)...).id()
	e.do("assignToLoadBalancerRule", rule, "virtualmachineids="+e.a)
	equal(t, "another rule", "", greeting(t, e.address+":16443"))
	e.do("deleteLoadBalancerRule", "id="+long.id())
	equal(t, "once the long one is gone", "a:6443", greeting(t, e.address+":16443"))
}

func TestACLItemsAreStoredBeforeTheyAreInForce(t *testing.T) {
	c, g := startWithGuests(t)
	vpc := c.vpc()
	list := "aclid=" + c.do("createNetworkACLList", "name=acl", "vpcid="+vpc).id()
	tier := c.do("createNetwork", c.tierArgs(vpc, list)...).id()
	vm := c.deploy("vm", tier).id()
	g.await(t, 1)
	own := c.do("createLoadBalancerRule", balancerArgs(c.do("associateIpAddress", "vpcid="+vpc).id(), "networkid="+tier)...)
	c.do("assignToLoadBalancerRule", "id="+own.id(), "virtualmachineids="+vm)
	check := func(what, states string, egress bool) {
		t.Helper()
		equal(t, what, states, c.column("state", "listNetworkACLs", list))
		_, err := c.sim.DialFrom(t.Context(), vm, own.str("publicip")+":16443")
		equal(t, what+": to the Internet and to its own endpoint", []bool{egress, egress}, []bool{c.sim.AllowsEgress(vm), err == nil})
	}
	deny := []string{list, "protocol=all", "action=deny", "traffictype=egress"}
	c.strike(EffectFailJob, "createNetworkACL", deny...)
	check("a failed create", "Deleting", true)
	equal(t, "the job, with a router that fails", "1", c.strike(EffectFailRouter, "createNetworkACL", deny...))
	check("a router that fails", "Active", true)
	item := "id=" + c.do("listNetworkACLs", list).id()
	c.do("updateNetworkACLItem", item)
	check("an update that changes nothing", "Active", false)
	c.strike(EffectCancelJob, "updateNetworkACLItem", item, "action=allow")
	check("a cancelled update", "Add", false)
	c.strike(EffectCancelJob, "replaceNetworkACLList", "networkid="+tier, "aclid="+c.named("listNetworkACLLists", "default_allow"))
	equal(t, "a cancelled replacement", "default_allow", c.do("listNetworks", "id="+tier).str("aclname"))
	check("a cancelled replacement", "Add", false)
}

func TestRoutedRouters(t *testing.T) {
	c, g := startWithGuests(t)
	open := c.do("createNetwork", c.networkArgs(RoutedOffering, "cidrsize=26")...).id()
	vm := c.deploy("vm", open).id()
	equal(t, "egress by default", true, c.sim.AllowsEgress(vm))
	rule := c.do("createRoutingFirewallRule", "networkid="+open, "protocol=tcp", "traffictype=egress").id()
	equal(t, "egress with a rule", false, c.sim.AllowsEgress(vm))
	equal(t, "the egress rules", rule, c.column("id", "listEgressFirewallRules"))

	offering := "vpcofferingid=" + c.named("listVPCOfferings", RoutedVPCOffering)
	vpc := c.do("createVPC", "name=vpc", "cidrsize=24", c.zone(), offering)
	list := "aclid=" + c.do("createNetworkACLList", "name=acl", "vpcid="+vpc.id()).id()
	gateway := "gateway=" + netip.MustParsePrefix(vpc.str("cidr")).Addr().Next().String()
	tier := c.do("createNetwork", c.networkArgs(RoutedTierOffering, "vpcid="+vpc.id(), gateway, "netmask=255.255.255.0", list)...).id()
	vm = c.deploy("vm", tier).id()
	g.await(t, 2)
	for _, sources := range []string{"127.0.0.9/32,127.0.0.10/32", "127.0.0.9/32"} {
		c.do("createNetworkACL", list, "protocol=tcp", "startport=6443", "cidrlist="+sources)
		_, err := c.sim.DialVM(t.Context(), netip.MustParseAddr("127.0.0.9"), vm, 6443)
		equal(t, "blocked with an item for "+sources, strings.Contains(sources, ","), errors.Is(err, ErrBlocked))
	}
}
