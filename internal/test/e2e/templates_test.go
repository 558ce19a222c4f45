package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestNetworkTypes boots a cluster from our template for each type but isolated, which TestLifecycle has.
func TestNetworkTypes(t *testing.T) {
	t.Parallel()
	types := map[string]cloudv1.NetworkType{
		"vpc":    cloudv1.NetworkVPCTier,
		"shared": cloudv1.NetworkShared,
		"routed": cloudv1.NetworkRouted,
	}
	for name, want := range types {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			variables := []string{"CLOUDSTACK_VPC_NAME=demo", "CLOUDSTACK_NETWORK_OFFERING=DefaultRoutedNetworkOffering", "KUBE_VIP_IMAGE=kube-vip"}
			if want == cloudv1.NetworkRouted {
				variables = append(variables, "CLUSTER_ENDPOINT_IP="+e.createRoutedNetwork("demo"))
			}
			if want == cloudv1.NetworkShared {
				variables = append(variables, "CLUSTER_ENDPOINT_IP="+e.virtualIP(1), "CLOUDSTACK_NETWORK_NAME=shared1")
			}
			e.apply(e.generate(e.example("cluster-template-"+name+".yaml"), "demo", 1, 1, variables...))
			e.awaitAvailable("demo", 2)
			e.expectNodes("demo")
			e.must(equal("the network's type", list[cloudv1.NetworkList](e).Items[0].Status.AtProvider.Type, want))
			e.must(equal("whether an address was acquired", len(e.made(simulator.KindPublicIP)) > 0, want.BehindNAT()))
			e.must(equal("the number of firewall rules", len(e.made(simulator.KindFirewallRule)), 0))
			e.tearDown("demo")
		})
	}
}

// TestCAPCTemplates applies CAPC's other templates unedited, each with CAPC's health checks.
func TestCAPCTemplates(t *testing.T) {
	t.Parallel()
	templates, _ := filepath.Glob(capcTemplate("cluster-template-*.yaml"))
	if os.Getenv("CAPC_MANIFESTS") != "" && len(templates) == 0 {
		t.Fatal("CAPC_MANIFESTS names a folder without templates")
	}
	for _, template := range templates {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(template), "cluster-template-"), ".yaml")
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			variables := []string{
				"CLOUDSTACK_SSH_KEY_NAME=ops", "OS_USERID=ops", "SSH_KEY_MATERIAL=ssh-ed25519 AAAA ops",
				"CLOUDSTACK_DISK_OFFERING_NAME=disk-10g", "CLOUDSTACK_DISK_OFFERING_MOUNT_PATH=/data", "CLOUDSTACK_DISK_OFFERING_DEVICE=/dev/vdb",
				"CLOUDSTACK_DISK_OFFERING_FILESYSTEM=ext4", "CLOUDSTACK_DISK_OFFERING_LABEL=data_disk", "CLOUDSTACK_VPC_NAME=existing",
			}
			volumesEach := 1
			switch name {
			case "with-kube-vip":
				variables = append(variables, "CLOUDSTACK_NETWORK_NAME=shared1", "CLUSTER_ENDPOINT_IP="+e.virtualIP(1))
			case "with-existing-vpc-network":
				e.createVPC("existing")
				e.markBaseline()
			case "with-disk-offering":
				volumesEach = 2
			}
			e.apply(e.generate(template, "demo", 1, 1, variables...))
			checks, err := filepath.Glob(capcTemplate("*MachineHealthCheck.yaml"))
			e.must(err)
			for _, check := range checks {
				e.apply(e.generate(check, "demo", 1, 1))
			}
			e.awaitAvailable("demo", 2)
			e.must(equal("the number of volumes", len(e.made(simulator.KindVolume)), 2*volumesEach))
			e.tearDown("demo")
		})
	}
}

func (c *cloud) createVPC(name string) string {
	return c.change("createVPC", "name", name, "displaytext", name, "cidr", "10.20.0.0/16",
		"zoneid", c.idOf("listZones", "zone1"), "vpcofferingid", c.idOf("listVPCOfferings", "Default VPC offering"))
}

func TestExamplesPassAServerSideApply(t *testing.T) {
	e := newEnv(t)
	templates, err := filepath.Glob(e.example("cluster-template*.yaml"))
	e.must(err)
	e.must(equal("the number of templates", len(templates), 5))
	for _, template := range templates {
		variables := []string{"CLOUDSTACK_VPC_NAME=demo", "CLOUDSTACK_NETWORK_OFFERING=routed", "KUBE_VIP_IMAGE=kube-vip"}
		if strings.Contains(template, "-shared") || strings.Contains(template, "-routed") {
			variables = append(variables, "CLUSTER_ENDPOINT_IP="+e.virtualIP(1))
		}
		e.apply(e.generate(template, "demo", 1, 1, variables...), "--server-side", "--dry-run=server")
	}
	for _, path := range []string{"cluster-api/clusterclass-cloudstack.yaml", "managed", "extras", "claim/claim.yaml"} {
		e.kubectl("apply", "--server-side", "--dry-run=server", "-f", e.Checkout.Path("examples", path))
	}
}

func TestClusterClass(t *testing.T) {
	e := newEnv(t)
	e.kubectl("apply", "-f", e.example("clusterclass-cloudstack.yaml"))
	clusters := []string{"one", "two"}
	for _, name := range clusters {
		e.apply(e.generate(e.example("cluster-template-topology.yaml"), name, 1, 1))
	}
	controlPlanes := map[string]bool{}
	for _, name := range clusters {
		e.awaitAvailable(name, 2)
		for _, machine := range e.machines(name) {
			controlPlanes[machine.Name] = isControlPlane(machine)
		}
	}

	// The key pair cannot be edited in place, so Cluster API has to find that out and roll.
	keyed := machineOf("set-by-patch")
	keyed.SSHKey = "ops"
	e.create(&infrav1.CloudStackMachineTemplate{ObjectMeta: e.meta("keyed"), Spec: infrav1.CloudStackMachineTemplateSpec{
		Template: infrav1.MachineTemplateResource{Metadata: infrav1.TemplateMetadata{Annotations: map[string]string{"team": "a"}}, Spec: keyed},
	}})
	edit(e, "cloudstack", func(c *clusterv1.ClusterClass) {
		c.Spec.Workers.MachineDeployments[0].Infrastructure.TemplateRef.Name = "keyed"
	})
	for _, name := range clusters {
		e.awaitMachines(name, 2, "rolled", func(m clusterv1.Machine) bool {
			_, old := controlPlanes[m.Name]
			return running(m) && old == isControlPlane(m)
		})
		for _, machine := range e.infraMachines(name) {
			e.must(equal(fmt.Sprintf("whether %s has the key", machine.Name), machine.Spec.SSHKey == "ops", !controlPlanes[machine.Name]))
		}
	}
	e.tearDown(clusters...)
}

// TestMachineHealthCheck also checks that it is Cluster API that replaces a machine, and never we.
func TestMachineHealthCheck(t *testing.T) {
	e := newEnv(t)
	e.apply(e.generate(e.example("cluster-template.yaml"), "demo", 1, 2))
	e.awaitAvailable("demo", 3)
	workers := slices.DeleteFunc(e.machines("demo"), isControlPlane)
	stopped, migrating := workers[0], workers[1]

	e.change("stopVirtualMachine", "id", vmID(stopped))
	e.awaitMachine(stopped.Name, cloudv1.ReasonVMNotRunning, "Stopped")
	if onSimulator(t, "a VM that stays Migrating") {
		e.must(e.control.SetVMState(e.ctx, vmID(migrating), "Migrating"))
		e.eventually("the migration to show", func() error {
			return equal("the state", get[infrav1.CloudStackMachine](e, migrating.Name).Status.InstanceState, "Migrating")
		})
		e.awaitMachine(migrating.Name, infrav1.ReasonReady)
		e.must(e.cs.SetVMState(e.ctx, vmID(migrating), "Running"))
	}
	e.must(equal("the number of deployments", e.calls()["deployVirtualMachine"], 3))

	e.create(&clusterv1.MachineHealthCheck{ObjectMeta: e.meta("workers"), Spec: clusterv1.MachineHealthCheckSpec{
		ClusterName: "demo",
		Selector:    get[clusterv1.MachineDeployment](e, "demo-workers").Spec.Selector,
		Checks: clusterv1.MachineHealthCheckChecks{UnhealthyNodeConditions: []clusterv1.UnhealthyNodeCondition{
			{Type: "Ready", Status: "Unknown", TimeoutSeconds: new(int32(1))},
		}},
	}})
	awaitGone[clusterv1.Machine](e, stopped.Name)
	e.awaitAvailable("demo", 3)
	e.must(equal("the other worker's VM", vmID(*get[clusterv1.Machine](e, migrating.Name)), vmID(migrating)))
	e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), 3))
	e.tearDown("demo")
}
