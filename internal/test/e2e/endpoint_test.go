package e2e

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// reaches reports whether a connection from one of our addresses gets an answer from an API server.
func reaches(source, endpoint string) bool { return reachesWithin(5*time.Second, source, endpoint) }

func reachesWithin(timeout time.Duration, source, endpoint string) bool {
	dialer := net.Dialer{Timeout: timeout, LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}
	conn, err := dialer.Dial("tcp", endpoint)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	_, _ = conn.Write([]byte("GET / HTTP/1.0\r\n\r\n"))
	n, _ := conn.Read(make([]byte, 1))
	return n > 0
}

// TestLiveEndpointChanges edits the allow-list, the extra ports and SSH forwarding of a running cluster.
func TestLiveEndpointChanges(t *testing.T) {
	t.Parallel()
	for name, template := range map[string]string{"isolated": "cluster-template.yaml", "vpc": "cluster-template-vpc.yaml"} {
		t.Run(name, func(t *testing.T) {
			const management, office, stranger = "127.0.0.1", "127.0.7.7", "127.0.9.9"
			e := newEnv(t)
			e.apply(e.generate(e.example(template), "demo", 1, 0, "CLOUDSTACK_VPC_NAME=demo"))
			e.awaitAvailable("demo", 1)
			host := get[infrav1.CloudStackCluster](e, "demo").Spec.ControlPlaneEndpoint.Host
			awaitAccess := func(port string, want map[string]bool) {
				t.Helper()
				e.eventually(fmt.Sprintf("access to port %s to be %v", port, want), func() error {
					for source, allowed := range want {
						if err := equal("access from "+source, reaches(source, net.JoinHostPort(host, port)), allowed); err != nil {
							return err
						}
					}
					return nil
				})
			}
			awaitAccess("6443", map[string]bool{stranger: true})

			edit(e, "demo", func(c *infrav1.CloudStackCluster) {
				c.Spec.LoadBalancer = infrav1.LoadBalancer{
					AllowedCIDRs:    []infrav1.CIDR{management + "/32", "127.0.7.0/24"},
					AdditionalPorts: []infrav1.Port{{Port: 8443, TargetPort: 6443}},
				}
				c.Spec.SSH.Enabled = true
			})
			for _, port := range []string{"6443", "8443"} {
				awaitAccess(port, map[string]bool{management: true, office: true, stranger: false})
			}
			// A new node joins through the endpoint, although the list does not name it.
			e.scale("demo-workers", 1)
			e.awaitAvailable("demo", 2)
			e.awaitMembers("demo", 2)
			// Without conserve mode, which 4.20's stock tier lacks, SSH gets an address of its own.
			sshHost := host
			e.eventually("SSH to have an address", func() error {
				forwards := e.made(simulator.KindPortForwardRule)
				if len(forwards) > 0 {
					sshHost, _, _ = strings.Cut(strings.TrimPrefix(forwards[0].Name, "tcp "), ":")
				}
				return equal("the number of forwards", len(forwards), 2)
			})
			if name == "isolated" {
				e.must(equal("the address for SSH", sshHost, host))
			}
			e.awaitSSH("demo", sshHost, 2200, 2201)

			edit(e, "demo", func(c *infrav1.CloudStackCluster) {
				c.Spec.LoadBalancer = infrav1.LoadBalancer{AllowedCIDRs: []infrav1.CIDR{management + "/32"}}
				c.Spec.SSH.Enabled = false
			})
			awaitAccess("6443", map[string]bool{management: true, office: false})
			e.awaitMembers("demo", 1)
			e.awaitSSH("demo", host)
			e.must(equal("the number of deployments", e.calls()["deployVirtualMachine"], 2))
			e.tearDown("demo")
		})
	}
}

// awaitSSH waits until exactly these ports are forwarded, each to the machine whose status shows it.
func (e *env) awaitSSH(cluster, host string, ports ...int32) {
	e.Helper()
	e.eventually(fmt.Sprint("SSH ports ", ports), func() error {
		rules := e.made(simulator.KindPortForwardRule)
		var shown []int32
		for _, machine := range e.infraMachines(cluster) {
			ssh := machine.Status.SSH
			if ssh == nil {
				continue
			}
			shown = append(shown, ssh.Port)
			if ssh.Host != host || !slices.ContainsFunc(rules, func(rule simulator.Item) bool {
				return strings.Contains(rule.Name, fmt.Sprint(ssh.Port)) && slices.Contains(rule.Members, machine.Status.InstanceID)
			}) {
				return fmt.Errorf("%s shows %v, and the rules are %v", machine.Name, *ssh, rules)
			}
		}
		slices.Sort(shown)
		if !slices.Equal(shown, ports) {
			return fmt.Errorf("the machines show %v", shown)
		}
		return equal("the number of rules", len(rules), len(ports))
	})
}

func TestSSHPortsRunOut(t *testing.T) {
	e := newEnv(t)
	settings := isolated("net")
	settings.SSH = infrav1.SSH{Enabled: true, FirstPort: 2222, LastPort: 2223}
	e.bareCluster("demo", settings)
	e.pool("demo", "workers", 3, machineOf("medium"))
	e.awaitProvisioned("demo", 3)
	host := get[infrav1.CloudStackCluster](e, "demo").Spec.ControlPlaneEndpoint.Host
	e.awaitSSH("demo", host, 2222, 2223)
	awaitReason[infrav1.CloudStackCluster](e, "demo", infrav1.TypeMachinesHealthy, infrav1.ReasonSSHPortsExhausted, "ssh.lastPort")

	edit(e, "demo", func(c *infrav1.CloudStackCluster) { c.Spec.SSH.LastPort = 2230 })
	e.awaitSSH("demo", host, 2222, 2223, 2224)
	e.awaitCluster("demo", infrav1.ReasonReady)
	e.tearDown("demo")
}

// TestClustersShareANetwork has two clusters make one network at once, and the first leave first.
// A third, which asks for the first's endpoint, gets no VM until that is free.
func TestClustersShareANetwork(t *testing.T) {
	e := newEnv(t)
	first, second := isolated("Common"), isolated("Common")
	first.ControlPlaneEndpoint = infrav1.Endpoint{Host: e.publicAddress()}
	second.ControlPlaneEndpoint = infrav1.Endpoint{Host: first.ControlPlaneEndpoint.Host, Port: 6444}
	e.bareCluster("first", first)
	e.bareCluster("second", second)
	for _, name := range []string{"first", "second"} {
		e.machine(name, name, true, machineOf("medium"))
	}
	e.awaitProvisioned("first", 1)
	e.awaitProvisioned("second", 1)
	networks := e.made(simulator.KindNetwork)
	if len(networks) != 1 || networks[0].Name != "common" {
		t.Fatalf("the networks are %v, want one named common", networks)
	}

	e.bareCluster("third", first)
	e.machine("third", "third", true, machineOf("medium"))
	e.awaitCluster("third", infrav1.ReasonEndpointInUse, first.ControlPlaneEndpoint.Host+":6443", "CloudStackCluster first")
	e.machine("first", "replacement", true, machineOf("medium"))
	e.awaitProvisioned("first", 2)
	e.must(equal("the number of deployments", e.calls()["deployVirtualMachine"], 3))

	egress := e.made(simulator.KindEgressRule)
	e.deleteClusters("first")
	e.must(equal("the egress rules", fmt.Sprint(e.made(simulator.KindEgressRule)), fmt.Sprint(egress)))
	e.awaitProvisioned("third", 1)
	e.tearDown("second", "third")
}

// TestEndpointHeldElsewhere has the holder be one that this management cluster knows nothing of.
func TestOtherPeoplesVMsAreNotLetOut(t *testing.T) {
	e := newEnv(t)
	network := e.createNetwork("theirs", isolatedOffering)
	e.deployVM("vault", network)
	e.markBaseline()
	e.bareCluster("demo", isolated("theirs"))
	e.awaitCluster("demo", infrav1.ReasonUnsupportedOnNetwork, "1 other VMs", "egress")
	e.must(equal("the number of egress rules", len(e.made(simulator.KindEgressRule)), 0))

	e.change("createEgressFirewallRule", "networkid", network, "protocol", "all")
	e.markBaseline()
	e.awaitCluster("demo", infrav1.ReasonReady)
	e.tearDown("demo")
}

func TestEndpointHeldElsewhere(t *testing.T) {
	e := newEnv(t)
	address := e.publicAddress()
	network := e.createNetwork("theirs", "DefaultIsolatedNetworkOfferingWithSourceNatService")
	ip := e.change("associateIpAddress", "networkid", network, "ipaddress", address)
	rule := e.change("createLoadBalancerRule", "name", "theirs", "algorithm", "roundrobin", "publicipid", ip,
		"publicport", "6443", "privateport", "6443", "openfirewall", "false")
	e.change("assignToLoadBalancerRule", "id", rule, "virtualmachineids", e.deployVM("theirs", network))
	// With its egress shut, the network would be refused for that first.
	e.change("createEgressFirewallRule", "networkid", network, "protocol", "all")
	e.markBaseline()
	before := e.mutations()

	for name, network := range map[string]string{"same-network": "theirs", "new-network": "ours"} {
		settings := isolated(network)
		settings.ControlPlaneEndpoint.Host = address
		e.bareCluster(name, settings)
		e.machine(name, name, true, machineOf("medium"))
		e.awaitCluster(name, infrav1.ReasonEndpointInUse, address)
		e.tearDown(name)
	}
	e.must(equal("the number of mutating calls", e.mutations(), before))
}

func (c *cloud) deployVM(name, network string, params ...string) string {
	return c.change("deployVirtualMachine", append(params, "name", name, "networkids", network, "zoneid", c.idOf("listZones", "zone1"),
		"serviceofferingid", c.idOf("listServiceOfferings", "small"),
		"templateid", c.idOf("listTemplates", "kube", "templatefilter", "executable"))...)
}

// TestBorrowedTier checks that a tier's foreign ACL entries are left alone, and that the load
// balancer follows the control plane as its first machine is replaced.
func TestBorrowedTier(t *testing.T) {
	e := newEnv(t)
	vpc := e.createVPC("theirs")
	acl := e.change("createNetworkACLList", "name", "theirs", "vpcid", vpc)
	e.change("createNetworkACL", "aclid", acl, "number", "1", "protocol", "tcp", "startport", "25", "endport", "25",
		"traffictype", "Egress", "action", "Deny")
	e.createNetwork("tier", "DefaultIsolatedNetworkOfferingForVpcNetworks", "vpcid", vpc, "aclid", acl,
		"gateway", "10.20.1.1", "netmask", "255.255.255.0")
	e.markBaseline()

	e.bareCluster("demo", isolated("tier"))
	for _, name := range []string{"a", "b", "c"} {
		e.machine("demo", name, true, machineOf("medium"))
	}
	e.awaitProvisioned("demo", 3)
	e.awaitMembers("demo", 1)
	e.must(equal("the number of our ACL entries", len(e.made(simulator.KindACLItem)), 2))

	e.machine("demo", "d", true, machineOf("medium"))
	remove[clusterv1.Machine](e, "a")
	e.awaitProvisioned("demo", 3)
	e.awaitMembers("demo", 1)
	e.must(equal("the calls to createFirewallRule", e.calls()["createFirewallRule"], 0))
	e.tearDown("demo")
}

// TestVirtualIPInsideTheRange gives the endpoint the very address that CloudStack would hand out next.
func TestVirtualIPInsideTheRange(t *testing.T) {
	e := newEnv(t)
	cidr := e.virtualIP(0) + "/28"
	_, err := e.cs.AddSharedNetwork(e.ctx, simulator.SharedNetwork{Name: "tight", Zone: "zone1", CIDR: cidr})
	e.must(err)
	e.markBaseline()
	e.bareCluster("probe", func() infrav1.ClusterSettings {
		settings := isolated("tight")
		settings.ControlPlaneEndpoint.Host = e.virtualIP(200)
		return settings
	}())
	e.machine("probe", "probe", false, machineOf("medium"))
	e.awaitProvisioned("probe", 1)
	vip := get[cloudv1.VirtualMachine](e, "probe").Status.AtProvider.NICs[0].Address
	e.tearDown("probe")

	settings := isolated("tight")
	settings.ControlPlaneEndpoint.Host = vip
	e.bareCluster("demo", settings)
	e.pool("demo", "nodes", 3, machineOf("medium"))
	e.awaitProvisioned("demo", 3)
	taken := map[string]bool{vip: true}
	for _, machine := range e.infraMachines("demo") {
		taken[machine.Status.Addresses[0].Address] = true
	}
	e.must(equal("the number of distinct addresses, with the virtual IP", len(taken), 4))
	e.tearDown("demo")
}
