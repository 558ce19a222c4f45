package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// shape is the inventory without what changes when a resource is made again.
func (c *cloud) shape() []string {
	var items []string
	for _, item := range c.inventory() {
		items = append(items, fmt.Sprint(item.Kind, " ", item.Name, " ", item.State, item.Members))
	}
	slices.Sort(items)
	return items
}

func (e *env) awaitShape(what string, want []string) {
	e.Helper()
	e.eventually(what, func() error { return equal("the difference", cmp.Diff(want, e.shape()), "") })
}

func TestDrift(t *testing.T) {
	e := newEnv(t)
	e.allowExpunge() // The foreign rule then goes with the network.
	e.fullCluster("demo")
	e.awaitFullCluster("demo")
	address, rule := e.made(simulator.KindPublicIP)[0].ID, e.made(simulator.KindLoadBalancerRule)[0]
	ours := e.inventory()
	foreign := e.change("createFirewallRule", "ipaddressid", address, "protocol", "tcp", "startport", "443", "endport", "443")
	want := e.shape()

	for kind, command := range map[string]string{
		simulator.KindFirewallRule:    "deleteFirewallRule",
		simulator.KindEgressRule:      "deleteEgressFirewallRule",
		simulator.KindPortForwardRule: "deletePortForwardingRule",
	} {
		e.change(command, "id", ours.OfKind(kind)[0].ID)
	}
	e.change("removeFromLoadBalancerRule", "id", rule.ID, "virtualmachineids", rule.Members[0])
	e.change("updateLoadBalancerRule", "id", rule.ID, "name", "renamed")
	e.awaitShape("changed rules to be repaired", want)
	e.change("deleteLoadBalancerRule", "id", rule.ID)
	e.awaitShape("the load balancer to be made again, with its member", want)
	force[cloudv1.LoadBalancerRule](e, list[cloudv1.LoadBalancerRuleList](e).Items[0].Name)
	e.awaitCalls("createLoadBalancerRule", 3)
	e.awaitShape("a deleted object to be made again", want)
	untouched := slices.ContainsFunc(e.made(simulator.KindFirewallRule), func(r simulator.Item) bool { return r.ID == foreign })
	e.must(equal("whether the foreign rule is untouched", untouched, true))

	// A VM that has run is reported, and not rebuilt even if its object goes too.
	e.expungeVM(vmID(*get[clusterv1.Machine](e, "demo-worker")))
	e.awaitMachine("demo-worker", cloudv1.ReasonVMNotFound)
	lost := get[cloudv1.VirtualMachine](e, "demo-worker").UID
	force[cloudv1.VirtualMachine](e, "demo-worker")
	e.eventually("its object to be made again", func() error {
		return equal("whether it is", slices.ContainsFunc(list[cloudv1.VirtualMachineList](e).Items, func(vm cloudv1.VirtualMachine) bool {
			return vm.Name == "demo-worker" && vm.UID != lost && vm.GetCondition(cloudv1.TypeBlocked).Reason == cloudv1.ReasonVMNotFound
		}), true)
	})
	e.must(equal("the number of deployments", e.calls()["deployVirtualMachine"], 2))
	e.tearDown("demo")
}

// TestAttachedVolumesSurvive gives a machine volumes as a CSI driver would.
func TestAttachedVolumesSurvive(t *testing.T) {
	e := newEnv(t)
	var volumes []string
	for _, name := range []string{"pvc-1", "DATA-mine"} {
		volumes = append(volumes, e.change("createVolume", "name", name,
			"zoneid", e.idOf("listZones", "zone1"), "diskofferingid", e.idOf("listDiskOfferings", "disk-10g")))
	}
	e.markBaseline()
	e.bareCluster("demo", e.onShared(1))
	settings := machineOf("medium")
	settings.DiskOffering.Name = "disk-10g"
	e.machine("demo", "node", false, settings)
	e.awaitProvisioned("demo", 1)
	for _, volume := range volumes {
		e.change("attachVolume", "id", volume, "virtualmachineid", vmID(e.machines("demo")[0]))
	}
	e.tearDown("demo")
}

// TestOutage checks that neither errors nor refused keys read as absence, even during a deletion.
func TestOutage(t *testing.T) {
	needsSimulator(t, "refused calls")
	e := newEnv(t)
	e.fullCluster("demo")
	e.awaitFullCluster("demo")
	want := e.shape()

	e.must(e.control.AddFault(e.ctx, simulator.Fault{Command: "*", Effect: simulator.EffectError, Text: "the database is down"}))
	e.awaitMachine("demo-cp", cloudv1.ReasonCloudStackError, "the database is down")
	e.awaitCluster("demo", cloudv1.ReasonCloudStackError, "the database is down")
	keys, err := e.cs.RotateKeys(e.ctx, theUser)
	e.must(err)
	e.must(e.control.ClearFaults(e.ctx))
	e.awaitMachine("demo-cp", cloudv1.ReasonCredentialsInvalid)
	ready := get[infrav1.CloudStackMachine](e, "demo-cp").GetCondition("Ready").Status
	e.must(equal("the machine's Ready condition", ready, corev1.ConditionTrue))
	e.awaitShape("CloudStack to be unchanged", want)

	remove[clusterv1.Cluster](e, "demo")
	e.eventually("the deletion to name its obstacle", func() error {
		machine := get[infrav1.CloudStackMachine](e, "demo-cp")
		return equal("whether it does", machine.DeletionTimestamp != nil && len(machine.Finalizers) == 1 &&
			machine.GetCondition(infrav1.TypeResourcesReady).Reason == cloudv1.ReasonCredentialsInvalid, true)
	})
	e.awaitShape("CloudStack to be unchanged", want)
	edit(e, credentialsName, func(s *corev1.Secret) {
		s.StringData = map[string]string{"api-key": keys.APIKey, "secret-key": keys.SecretKey}
	})
	e.awaitNothingLeft()
}
