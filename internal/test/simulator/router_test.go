package simulator

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// greeters are guests that announce their name and port, then echo. One named
// deaf refuses every connection.
type greeters struct {
	mu     sync.Mutex
	up     map[string]Instance
	events []string
}

func (g *greeters) Boot(i Instance) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.up[i.ID] = i
	g.events = append(g.events, fmt.Sprint("boot ", i.Name, " ", i.Zone, " ", i.Addresses, " ", string(i.UserData)))
}

func (g *greeters) Halt(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.events = append(g.events, "halt "+g.up[id].Name)
	delete(g.up, id)
}

func (g *greeters) Dial(_ context.Context, id string, port int) (net.Conn, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	i, up := g.up[id]
	if !up || i.Name == "deaf" {
		return nil, errors.New("connection refused")
	}
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		_, _ = fmt.Fprintf(server, "%s:%d\n", i.Name, port)
		_, _ = io.Copy(server, server)
	}()
	return client, nil
}

func (g *greeters) await(t *testing.T, events int) (seen []string) {
	t.Helper()
	eventually(t, "the guests", func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		seen = slices.Clone(g.events)
		return len(seen) >= events
	})
	return seen
}

func startWithGuests(t *testing.T) (*caller, *greeters) {
	g := &greeters{up: map[string]Instance{}}
	return startWith(t, Options{Guests: g, Settings: Generous}), g
}

// dial connects from 127.0.0.9 and returns the greeting, which is empty if the
// connection is refused or cut.
func dial(t *testing.T, hostport string) (net.Conn, string) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 9)}}
	conn, err := dialer.DialContext(t.Context(), "tcp", hostport)
	if err != nil {
		return nil, ""
	}
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return conn, strings.TrimSpace(line)
}

func greeting(t *testing.T, hostport string) string {
	_, line := dial(t, hostport)
	return line
}

func expectCut(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := conn.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the connection was not cut: %v", err)
	}
}

func TestGuestsHearOfPowerChanges(t *testing.T) {
	c, g := startWithGuests(t)
	vm := "id=" + c.deploy("vm", c.shared(), "userdata=aGk=").id()
	c.do("rebootVirtualMachine", vm)
	c.do("stopVirtualMachine", vm)
	c.do("startVirtualMachine", vm)
	c.do("destroyVirtualMachine", vm, "expunge=true")
	boot := "boot vm zone1 [127.251.0.2] hi"
	equal(t, "events", []string{boot, "halt vm", boot, "halt vm", boot, "halt vm"}, g.await(t, 6))
}

func TestLoadBalancing(t *testing.T) {
	c, g := startWithGuests(t)
	network := c.network()
	a, b, deaf := c.deploy("a", network).id(), c.deploy("b", network).id(), c.deploy("deaf", network).id()
	g.await(t, 3)
	ip := c.do("listPublicIpAddresses")
	endpoint := ip.str("ipaddress") + ":16443"
	lb := "id=" + c.do("createLoadBalancerRule", balancerArgs(ip.id(), "openfirewall=false")...).id()
	c.do("assignToLoadBalancerRule", lb, "virtualmachineids="+a+","+b+","+deaf)

	open := []string{"ipaddressid=" + ip.id(), "protocol=tcp", "startport=16443"}
	c.do("createFirewallRule", append(open, "cidrlist=127.0.0.1/32")...)
	equal(t, "from a source that is not allowed", "", greeting(t, endpoint))
	c.do("createFirewallRule", append(open, "cidrlist=127.0.0.9/32")...)

	conns := map[string]net.Conn{}
	for range 3 {
		conn, line := dial(t, endpoint)
		conns[line] = conn
	}
	if len(conns) != 2 || conns["a:6443"] == nil || conns["b:6443"] == nil {
		t.Fatalf("three connections reached %v, want a and b", conns)
	}
	c.do("removeFromLoadBalancerRule", lb, "virtualmachineids="+a)
	expectCut(t, conns["a:6443"])
	_, err := conns["b:6443"].Write([]byte("x"))
	must(t, err)
	_, err = conns["b:6443"].Read(make([]byte, 1))
	must(t, err)
	must(t, c.ctl.SetVMState(t.Context(), b, vmStopped))
	expectCut(t, conns["b:6443"])
	equal(t, "with no member that answers", "", greeting(t, endpoint))

	c.do("deleteLoadBalancerRule", lb)
	if conn, _ := dial(t, endpoint); conn != nil {
		t.Error("the port is still open")
	}
	c.do("createPortForwardingRule", forwardArgs(ip.id(), a)...)
	equal(t, "a forwarded port", "a:22", greeting(t, ip.str("ipaddress")+":12222"))
}

func TestDialFrom(t *testing.T) {
	c, g := startWithGuests(t)
	home, away := c.network(), c.network()
	inside, outsider := c.deploy("inside", home).id(), c.deploy("outsider", away).id()
	g.await(t, 2)
	ip, nat := c.do("listPublicIpAddresses", "associatednetworkid="+home), c.do("listPublicIpAddresses", "associatednetworkid="+away)
	endpoint := ip.str("ipaddress") + ":16443"
	check := func(what, vm, hostport string, want error) {
		t.Helper()
		conn, err := c.sim.DialFrom(t.Context(), vm, hostport)
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", what, err, want)
		}
		if err == nil {
			must(t, conn.Close())
		}
	}
	balance := func(sources string) string {
		lb := "id=" + c.do("createLoadBalancerRule", balancerArgs(ip.id(), "cidrlist="+sources)...).id()
		c.do("assignToLoadBalancerRule", lb, "virtualmachineids="+inside)
		return lb
	}

	lb := balance(nat.str("ipaddress") + "/32," + ip.str("ipaddress") + "/32")
	check("a VIP", inside, "127.250.0.1:6443", ErrNotPublic)
	check("a guest address that is not allowed", inside, endpoint, ErrBlocked)
	check("without egress", outsider, endpoint, ErrBlocked)
	equal(t, "egress by default", false, c.sim.AllowsEgress(outsider))
	c.do("createEgressFirewallRule", "networkid="+away, "protocol=tcp")
	equal(t, "egress with a rule", true, c.sim.AllowsEgress(outsider))
	check("an allowed source NAT address", outsider, endpoint, nil)

	c.do("deleteLoadBalancerRule", lb)
	balance(loopbackPlan(1).guest.String())
	check("an allowed guest address", inside, endpoint, nil)
	check("a source NAT address that is not allowed", outsider, endpoint, ErrBlocked)
}

func TestEgressOfOtherNetworks(t *testing.T) {
	c := start(t)
	equal(t, "shared", true, c.sim.AllowsEgress(c.deploy("vm", c.shared()).id()))
	routed := c.do("createNetwork", c.networkArgs(RoutedClosedOffering, "cidrsize=26")...).id()
	vm := c.deploy("vm", routed).id()
	c.refused(431, "not supported", "createRoutingFirewallRule", "networkid="+routed, "protocol=all")
	c.do("createRoutingFirewallRule", "networkid="+routed, "protocol=tcp")
	equal(t, "routed, with an ingress rule", false, c.sim.AllowsEgress(vm))
	c.do("createRoutingFirewallRule", "networkid="+routed, "protocol=all", "traffictype=egress")
	equal(t, "routed, with an egress rule", true, c.sim.AllowsEgress(vm))
}

func TestTierACL(t *testing.T) {
	c, g := startWithGuests(t)
	vpc := c.vpc()
	tier := c.do("createNetwork", c.tierArgs(vpc)...).id()
	vm := c.deploy("vm", tier).id()
	g.await(t, 1)
	ip := c.do("associateIpAddress", "vpcid="+vpc)
	c.do("createPortForwardingRule", forwardArgs(ip.id(), vm, "networkid="+tier)...)
	check := func(what string, ingress, egress bool) {
		t.Helper()
		equal(t, what, []bool{ingress, egress}, []bool{greeting(t, ip.str("ipaddress")+":12222") != "", c.sim.AllowsEgress(vm)})
	}
	use := func(list string) { c.do("replaceNetworkACLList", "networkid="+tier, "aclid="+list) }

	check("no list", false, true)
	use(c.named("listNetworkACLLists", "default_deny"))
	check("default_deny", false, false)
	use(c.named("listNetworkACLLists", "default_allow"))
	check("default_allow", true, true)
	list := c.do("createNetworkACLList", "name=acl", "vpcid="+vpc).id()
	use(list)
	check("an empty list, which is not sent", true, true)
	c.do("createNetworkACL", "aclid="+list, "number=9", "protocol=tcp", "startport=22")
	check("an ingress item", true, true)
	c.do("createNetworkACL", "aclid="+list, "number=1", "protocol=all", "action=deny", "cidrlist=127.0.0.9/32")
	c.do("createNetworkACL", "aclid="+list, "protocol=udp", "traffictype=egress")
	check("an earlier denial, and an egress item for UDP", false, true)
	c.do("createNetworkACL", "aclid="+list, "protocol=all", "action=deny", "traffictype=egress")
	check("a denial of egress", false, false)

	rule := c.do("createLoadBalancerRule", balancerArgs(c.do("associateIpAddress", "vpcid="+vpc).id(), "networkid="+tier)...)
	c.do("assignToLoadBalancerRule", "id="+rule.id(), "virtualmachineids="+vm)
	equal(t, "a balanced connection, which no list sees", "vm:6443", greeting(t, rule.str("publicip")+":16443"))
}

func TestSecurityGroupsFilterTraffic(t *testing.T) {
	c, g := startWithGuests(t)
	zone, network := "zoneid="+c.named("listZones", SecurityGroupZone), c.named("listNetworks", SecurityGroupZone)
	group := c.do("createSecurityGroup", "name=nodes").id()
	member, peer := c.deploy("member", network, zone, "securitygroupids="+group), c.deploy("peer", network, zone, "securitygroupids="+group)
	outsider := c.deploy("outsider", network, zone)
	g.await(t, 3)
	reaches := func(from, to doc, port int) bool {
		conn, err := c.sim.DialVM(t.Context(), netip.MustParseAddr(from.str("nic.0.ipaddress")), to.id(), port)
		return err == nil && conn.Close() == nil
	}
	equal(t, "without rules", []bool{false, false}, []bool{reaches(member, outsider, 22), reaches(peer, member, 22)})

	c.do("authorizeSecurityGroupIngress", "securitygroupid="+group, "protocol=all",
		"usersecuritygrouplist[0].account="+UserAccount, "usersecuritygrouplist[0].group=nodes")
	c.do("authorizeSecurityGroupIngress", "securitygroupid="+group, "protocol=tcp", "startport=80", "endport=80", "cidrlist=0.0.0.0/0")
	equal(t, "with rules", []bool{true, true, false},
		[]bool{reaches(peer, member, 22), reaches(outsider, member, 80), reaches(outsider, member, 22)})
	c.refused(431, "Basic zone", "deployVirtualMachine",
		c.deployArgs("vm", c.named("listNetworks", BasicZone), "zoneid="+c.named("listZones", BasicZone))...)
}
