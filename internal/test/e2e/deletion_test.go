package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

var (
	foreground = client.PropagationPolicy(metav1.DeletePropagationForeground)
	background = client.PropagationPolicy(metav1.DeletePropagationBackground)
)

// fullCluster creates a bare cluster with one of everything that an isolated network can have.
func (e *env) fullCluster(name string) {
	settings := isolated(name)
	settings.SSH.Enabled = true
	e.bareCluster(name, settings)
	machine := machineOf("medium")
	machine.Affinity, machine.DiskOffering.Name = infrav1.AffinityAnti, "disk-10g"
	e.machine(name, name+"-cp", true, machine)
	e.machine(name, name+"-worker", false, machineOf("medium"))
}

func (e *env) awaitFullCluster(name string) {
	e.Helper()
	e.awaitProvisioned(name, 2)
	e.awaitMachine(name+"-cp", infrav1.ReasonReady)
	e.awaitMachine(name+"-worker", infrav1.ReasonReady)
	e.awaitCluster(name, infrav1.ReasonReady)
}

// holdJobs keeps the jobs of a command pending until the returned function is called.
func (e *env) holdJobs(command string) (release func()) {
	e.must(e.control.SetPace(e.ctx, simulator.Pace{JobSeconds: map[string]float64{command: 3600}}))
	return func() { e.must(e.control.SetPace(e.ctx, simulator.Pace{})) }
}

func (e *env) awaitCalls(command string, count int) {
	e.Helper()
	e.eventually(fmt.Sprintf("%d calls to %s", count, command), func() error {
		return equal("whether they came", e.calls()[command] >= count, true)
	})
}

// awaitNothingLeft is for routes on which the Cluster may go before its resources do.
func (e *env) awaitNothingLeft() {
	e.Helper()
	e.awaitNoObjects()
	e.expectBaseline()
}

// expectEndpoint checks that all which the machines need in CloudStack is still there.
func (e *env) expectEndpoint() {
	e.Helper()
	for kind, want := range map[string]int{
		simulator.KindNetwork: 1, simulator.KindPublicIP: 1, simulator.KindLoadBalancerRule: 1,
		simulator.KindFirewallRule: 2, simulator.KindEgressRule: 3,
	} {
		e.must(equal("the number of kind "+kind, len(e.made(kind)), want))
	}
}

func TestDeletionRoutes(t *testing.T) {
	t.Parallel()
	infrastructureFirst := func(policy client.DeleteOption) func(*env) {
		return func(e *env) {
			force[infrav1.CloudStackCluster](e, "demo", policy)
			e.awaitCluster("demo", infrav1.ReasonDeleting, "CloudStackMachine demo-cp")
			e.expectEndpoint()
			remove[clusterv1.Cluster](e, "demo")
		}
	}
	paused := func(policy client.DeleteOption) func(*env) {
		return func(e *env) {
			e.pause("demo")
			mutations := e.mutations()
			force[infrav1.CloudStackCluster](e, "demo", policy)
			remove[clusterv1.Cluster](e, "demo", policy)
			e.awaitCluster("demo", infrav1.ReasonPaused, "unpaused")
			e.must(equal("the number of mutating calls", e.mutations(), mutations))
			edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = nil })
		}
	}
	for name, route := range map[string]func(*env){
		// As Argo CD deletes: everything at once, in the foreground.
		"all at once": func(e *env) {
			needsSimulator(e.T, "jobs that are held")
			release := e.holdJobs("destroyVirtualMachine")
			remove[corev1.Secret](e, credentialsName, foreground)
			force[infrav1.CloudStackCluster](e, "demo", foreground)
			remove[clusterv1.Cluster](e, "demo", foreground)
			e.awaitCalls("destroyVirtualMachine", 2)
			e.awaitMachine("demo-cp", infrav1.ReasonDeleting, "VirtualMachine demo-cp")
			e.expectEndpoint()
			e.must(equal("the number of Machines while their VMs exist", len(e.machines("demo")), 2))
			get[corev1.Secret](e, credentialsName)
			release()
			awaitGone[corev1.Secret](e, credentialsName)
		},
		"namespace": func(e *env) {
			e.kubectl("delete", "namespace", e.ns, "--wait=false")
			awaitGone[corev1.Namespace](e, e.ns)
		},
		"credentials first": func(e *env) {
			remove[corev1.Secret](e, credentialsName)
			e.machine("demo", "later", false, machineOf("medium"))
			e.awaitProvisioned("demo", 3)
			e.tearDown("demo")
			awaitGone[corev1.Secret](e, credentialsName)
		},
		"infrastructure first":                   infrastructureFirst(background),
		"infrastructure first in the foreground": infrastructureFirst(foreground),
		"paused":                                 paused(background),
		"paused in the foreground":               paused(foreground),
		"with keys that may expunge": func(e *env) {
			e.allowExpunge()
			e.tearDown("demo")
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			e.fullCluster("demo")
			e.awaitFullCluster("demo")
			route(e)
			e.awaitNothingLeft()
		})
	}
}

// TestDeletionWhileProvisioning deletes a cluster at once, and while each kind of job is pending.
func TestDeletionWhileProvisioning(t *testing.T) {
	needsSimulator(t, "jobs that are held")
	t.Parallel()
	commands := []string{"", "associateIpAddress", "createLoadBalancerRule", "createTags", "deployVirtualMachine", "assignToLoadBalancerRule"}
	for i, command := range commands {
		t.Run("during "+command, func(t *testing.T) {
			e := newEnv(t)
			release := func() {}
			if command != "" {
				release = e.holdJobs(command)
			}
			e.fullCluster("demo")
			if command != "" {
				e.awaitCalls(command, 1)
			}
			// Cluster API deletes only what it has taken ownership of.
			e.eventually("Cluster API to take ownership", func() error {
				owned := len(get[infrav1.CloudStackCluster](e, "demo").OwnerReferences) > 0
				return equal("whether it has", owned && len(e.infraMachines("demo")) == 2, true)
			})
			remove[clusterv1.Cluster](e, "demo", []client.DeleteOption{background, foreground}[i%2])
			e.eventually("the deletion to reach the machines", func() error {
				for _, machine := range e.machines("demo") {
					if machine.DeletionTimestamp == nil {
						return fmt.Errorf("%s is not being deleted", machine.Name)
					}
				}
				return nil
			})
			release()
			e.awaitNothingLeft()
		})
	}
}
