package e2e

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// on returns the test as seen from a management cluster of its own, with the same namespace and cloud.
func (e *env) on(options sandbox.Options) *env {
	options.WithoutExtras = true
	return e.onWithExtras(options)
}

func (e *env) onWithExtras(options sandbox.Options) *env {
	options.Cloud = e.cs
	if options.ProviderArgs == nil {
		options.ProviderArgs = providerArgs
	}
	if kept := os.Getenv("E2E_DIR"); kept != "" && options.Dir == "" {
		var err error
		options.Dir, err = os.MkdirTemp(kept, e.ns+"-")
		e.must(err)
	}
	own, err := startManagement(e.ctx, options)
	e.must(err)
	other := *e
	other.management = own
	e.Cleanup(func() {
		other.describeFailure()
		if err := own.Crashes(); err != nil {
			e.Error(err)
		}
		own.Stop()
	})
	return &other
}

func TestMove(t *testing.T) {
	source := newEnv(t)
	edit(source, credentialsName, func(s *corev1.Secret) { s.Labels = map[string]string{"clusterctl.cluster.x-k8s.io/move": ""} })
	source.apply(source.generate(source.example("cluster-template.yaml"), "demo", 1, 1, "CLOUDSTACK_SSH_FORWARDING=true"))
	target := source.on(sandbox.Options{})
	source.awaitAvailable("demo", 2)
	host := get[infrav1.CloudStackCluster](source, "demo").Spec.ControlPlaneEndpoint.Host
	source.awaitSSH("demo", host, 2200, 2201)
	inventory, mutations := fmt.Sprint(source.inventory()), source.mutations()

	source.tool("clusterctl", "move", "-n", source.ns, "--to-kubeconfig", target.Kubeconfig)
	source.awaitNoObjects()
	target.awaitAvailable("demo", 2)
	target.awaitCluster("demo", infrav1.ReasonReady)
	target.awaitSSH("demo", host, 2200, 2201)
	target.must(equal("the number of mutating calls", target.mutations(), mutations))
	target.must(equal("the inventory", fmt.Sprint(target.inventory()), inventory))

	target.scale("demo-workers", 2)
	target.awaitAvailable("demo", 3)
	target.tearDown("demo")
}

// TestPause checks that nothing is made, repaired or deleted during a pause, and all of it after.
func TestPause(t *testing.T) {
	e := newEnv(t)
	e.bareCluster("demo", isolated("net"))
	e.machine("demo", "kept", true, machineOf("medium"))
	e.machine("demo", "doomed", false, machineOf("medium"))
	e.awaitProvisioned("demo", 2)

	edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = new(true) })
	awaitReason[infrav1.CloudStackCluster](e, "demo", infrav1.TypePaused, infrav1.ReasonPaused)
	for _, name := range []string{"kept", "doomed"} {
		awaitReason[infrav1.CloudStackMachine](e, name, infrav1.TypePaused, infrav1.ReasonPaused)
	}
	e.change("deleteFirewallRule", "id", e.made(simulator.KindFirewallRule)[0].ID)
	edit(e, "demo", func(c *infrav1.CloudStackCluster) { c.Spec.LoadBalancer.AdditionalPorts = []infrav1.Port{{Port: 8132}} })
	remove[clusterv1.Machine](e, "doomed")
	force[infrav1.CloudStackMachine](e, "doomed")
	e.awaitMachine("doomed", infrav1.ReasonPaused, "unpaused")
	e.expectQuiet()

	edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = nil })
	awaitGone[clusterv1.Machine](e, "doomed")
	e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), 1))
	e.awaitMembers("demo", 2)
	e.eventually("the firewall", func() error { return equal("the number of rules", len(e.made(simulator.KindFirewallRule)), 2) })
	e.tearDown("demo")
}
