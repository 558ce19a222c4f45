package e2e

import (
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestMachineSettings checks in CloudStack that each setting arrived.
func TestMachineSettings(t *testing.T) {
	e := newEnv(t)
	storage := e.createNetwork("storage", isolatedOffering, "gateway", "10.30.0.1", "netmask", "255.255.255.0")
	// Its first VM would make CloudStack give it a source NAT address.
	e.deployVM("filer", storage)
	group := e.change("createAffinityGroup", "name", "given", "type", "host affinity")
	e.markBaseline()

	settings := machineOf("custom")
	settings.Details = map[string]cloudv1.DetailValue{"cpuNumber": "3", "cpuSpeed": "1000", "memory": "3072", "keyboard": "uk"}
	settings.DiskOffering = infrav1.DiskOffering{Identifier: infrav1.Identifier{Name: "disk-custom"}, CustomSizeInGB: 7}
	settings.RootDiskSizeInGB = 20
	settings.SSHKey = "ops"
	settings.AffinityGroupIDs = []string{group}
	settings.UncompressedUserData = new(true)
	settings.Networks = []infrav1.MachineNetwork{
		{Identifier: infrav1.Identifier{Name: "shared1"}},
		{Identifier: infrav1.Identifier{ID: storage}, IP: "10.30.0.50"},
	}
	e.bareCluster("demo", e.onShared(1))
	e.machine("demo", "full", false, settings)
	e.machine("demo", "tiny", false, machineOf("small"))
	e.awaitProvisioned("demo", 2)

	status := get[infrav1.CloudStackMachine](e, "full").Status
	e.must(equal("the second address", status.Addresses[1].Address, "10.30.0.50"))
	var vms struct {
		VirtualMachine []struct {
			Name, KeyPairs    string
			CPUNumber, Memory int
			Details           map[string]string
			AffinityGroup     []struct{ ID string }
		}
	}
	e.call(&vms, "listVirtualMachines", "id", status.InstanceID)
	vm := vms.VirtualMachine[0]
	e.must(equal("the VM", fmt.Sprintln(vm.Name, vm.KeyPairs, vm.CPUNumber, vm.Memory, vm.Details["keyboard"], vm.AffinityGroup[0].ID),
		fmt.Sprintln("full", "ops", 3, 3072, "uk", group)))
	var volumes struct{ Volume []struct{ Size int64 } }
	e.call(&volumes, "listVolumes", "virtualmachineid", status.InstanceID)
	e.must(equal("the disks' sizes", volumes.Volume[0].Size+volumes.Volume[1].Size, 27<<30))
	var userData struct {
		VirtualMachineUserData struct{ UserData []byte }
	}
	e.call(&userData, "getVirtualMachineUserData", "virtualmachineid", status.InstanceID)
	e.must(equal("the user data", string(userData.VirtualMachineUserData.UserData), "#!/bin/sh\necho confidential-bootstrap-data full one\n"))

	e.eventually("a warning about the small worker", func() error {
		events := e.kubectl("get", "events", "--field-selector", "type=Warning,reason="+compose.ReasonSmallOffering,
			"-o", "jsonpath={.items[*].involvedObject.name}")
		return equal("whether only it has one", strings.Contains(events, "tiny") && !strings.Contains(events, "full"), true)
	})

	e.machine("demo", "twin", false, settings)
	e.eventually("the repeated address to be named", func() error {
		condition := get[infrav1.CloudStackMachine](e, "twin").GetCondition(infrav1.TypeResourcesReady)
		if !infrav1.IsFault(condition.Reason) || !strings.Contains(condition.Message, "10.30.0.50") {
			return fmt.Errorf("%+v", condition)
		}
		return nil
	})
	e.tearDown("demo")
}

// TestAffinity puts four machines on three hosts.
func TestAffinity(t *testing.T) {
	needsSimulator(t, "a zone with few hosts")
	e := newEnv(t)
	e.must(e.control.SetHosts(e.ctx, "zone1", 3))
	e.bareCluster("demo", e.onShared(1))
	settings := machineOf("medium")
	settings.Affinity = infrav1.AffinitySoftAnti
	e.pool("demo", "soft", 4, settings)
	e.awaitProvisioned("demo", 4)
	groups := e.made(simulator.KindAffinityGroup)
	if len(groups) != 1 || len(groups[0].Members) != 4 {
		t.Fatalf("the groups are %v, want one with four VMs", groups)
	}

	e.scale("soft", 0)
	e.eventually("the group to go with its last machine", func() error {
		return equal("the number of groups", len(e.made(simulator.KindAffinityGroup)), 0)
	})

	settings.Affinity = infrav1.AffinityAnti
	e.pool("demo", "strict", 4, settings)
	awaitReason[infrav1.CloudStackCluster](e, "demo", infrav1.TypeMachinesHealthy, cloudv1.ReasonInsufficientCapacity, "strict")
	e.must(e.control.SetHosts(e.ctx, "zone1", 4))
	e.awaitProvisioned("demo", 4)
	e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), 4))
	e.tearDown("demo")
}

func TestScaleFromZero(t *testing.T) {
	e := newEnv(t)
	e.bareCluster("demo", e.onShared(1))
	custom := machineOf("custom")
	e.pool("demo", "unsized", 0, custom)
	custom.Details = map[string]cloudv1.DetailValue{"cpuNumber": "6", "cpuSpeed": "1000", "memory": "1536"}
	e.pool("demo", "custom", 0, custom)
	e.pool("demo", "large", 0, machineOf("large"))

	for name, want := range map[string]string{"large": "4 8Gi", "custom": "6 1536Mi"} {
		e.eventually("the capacity of "+name, func() error {
			capacity := get[infrav1.CloudStackMachineTemplate](e, name).Status.Capacity
			return equal("it", capacity.Cpu().String()+" "+capacity.Memory().String(), want)
		})
	}
	awaitReason[infrav1.CloudStackMachineTemplate](e, "unsized", xpv2.TypeReady, cloudv1.ReasonInvalidParameter, "details", "cpuNumber")
	e.tearDown("demo")
	e.must(equal("the number of mutating calls", e.mutations(), 0))
}
