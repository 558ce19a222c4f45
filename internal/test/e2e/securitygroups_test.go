package e2e

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// balance is a load balancer outside CloudStack, which passes each connection to the first VM that takes it.
func (e *env) balance(host string) {
	listener, err := new(net.ListenConfig).Listen(e.ctx, "tcp", net.JoinHostPort(host, "6443"))
	e.must(err)
	e.Cleanup(func() { _ = listener.Close() })
	pass := func(client net.Conn) {
		defer client.Close()
		inventory, _ := e.cs.Inventory(e.ctx) // Without it, the client tries again.
		for _, vm := range inventory.OfKind(simulator.KindVirtualMachine) {
			if server, err := e.cs.DialVM(e.ctx, netip.MustParseAddr(host), vm.ID, 6443); err == nil {
				go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
				_, _ = io.Copy(client, server)
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go pass(client)
		}
	}()
}

func TestNodesJoinInAZoneWithSecurityGroups(t *testing.T) {
	e := newEnv(t)
	host := e.virtualIP(1)
	e.balance(host)
	manifest := e.generate(e.example("cluster-template.yaml"), "demo", 1, 1,
		"CLOUDSTACK_ZONE_NAME="+simulator.SecurityGroupZone, "CLOUDSTACK_NETWORK_NAME="+simulator.SecurityGroupZone, "CLUSTER_ENDPOINT_IP="+host)
	e.apply(strings.Replace(manifest, "  failureDomains:\n", "  loadBalancer: {type: External}\n  failureDomains:\n", 1))
	e.awaitAvailable("demo", 2)
	e.expectNodes("demo")

	machines := e.infraMachines("demo")
	kubeletIsClosedTo := func(source string) bool {
		_, err := e.cs.DialVM(e.ctx, netip.MustParseAddr(source), machines[0].Status.InstanceID, 10250)
		return errors.Is(err, simulator.ErrBlocked)
	}
	e.must(equal("whether a kubelet is closed to the other node", kubeletIsClosedTo(machines[1].Status.Addresses[0].Address), false))
	e.must(equal("whether it is closed to others", kubeletIsClosedTo(host), true))
	e.tearDown("demo")
}
