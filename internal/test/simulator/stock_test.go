package simulator

import (
	"encoding/base64"
	"fmt"
	"testing"
)

func startStock(t *testing.T) *caller { return startWith(t, Options{}) }

func TestADestroyedVMHoldsItsThingsUntilTheExpungeTask(t *testing.T) {
	c := startStock(t)
	network := c.network()
	vm := c.deploy("vm", network, "diskofferingid="+c.named("listDiskOfferings", "disk-10g")).id()
	c.jobFails(530, "permission for expunging", "destroyVirtualMachine", "id="+vm, "expunge=true")
	c.do("destroyVirtualMachine", "id="+vm, "volumeids="+c.do("listVolumes", "type=DATADISK").id())
	equal(t, "VMs", 0, len(c.list("listVirtualMachines")))
	equal(t, "volumes", "Ready,Destroy", c.column("state", "listVolumes"))
	usage := c.do("listAccounts")
	equal(t, "usage", "0 1 8", fmt.Sprint(usage["vmtotal"], usage["volumetotal"], usage["primarystoragetotal"]))
	c.refused(431, "already exists", "deployVirtualMachine", c.deployArgs("vm", network)...)
	c.jobFails(530, "Failed to delete network", "deleteNetwork", "id="+network)

	must(t, c.ctl.Expunge(t.Context()))
	equal(t, "volumes afterwards", "", c.column("state", "listVolumes"))
	c.do("deleteNetwork", "id="+network)
}

func TestStockLimits(t *testing.T) {
	c := startStock(t)
	for _, owner := range []doc{c.do("listAccounts"), c.do("listProjects"), c.newAccount(Account{Name: "new"}).do("listAccounts")} {
		equal(t, "limits of "+owner.str("name"), "20 20 40 200",
			fmt.Sprintf("%v %v %v %v", owner["vmlimit"], owner["iplimit"], owner["cpulimit"], owner["primarystoragelimit"]))
	}
	c.refused(535, "primary_storage", "deployVirtualMachine", c.deployArgs("vm", c.shared(), "rootdisksize=201")...)
	c.set(Generous)
	c.deploy("vm", c.shared(), "rootdisksize=201")
}

func TestAMemberThatIsExpungedWhileItsAddressIsReleasedStaysExpunging(t *testing.T) {
	c := start(t)
	network := c.network()
	vm, ip := c.deploy("vm", network).id(), c.do("associateIpAddress", "networkid="+network).id()
	c.do("assignToLoadBalancerRule", "id="+c.do("createLoadBalancerRule", balancerArgs(ip)...).id(), "virtualmachineids="+vm)
	c.strike(EffectCancelJob, "disassociateIpAddress", "id="+ip)
	c.pace(map[string]float64{"disassociateIpAddress": 3600})
	c.submit("disassociateIpAddress", "id="+ip)
	c.jobFails(530, "Failed to expunge", "destroyVirtualMachine", "id="+vm, "expunge=true")
	equal(t, "state", vmExpunging, c.inventory().OfKind(KindVirtualMachine)[0].State)
}

func TestAnUpdateInstallsTheTemplatesUserData(t *testing.T) {
	c := start(t)
	template, err := c.ctl.AddTemplate(t.Context(), Template{Name: "linked", UserData: "theirs", UserDataPolicy: "ALLOWOVERRIDE"})
	must(t, err)
	vm := c.deploy("vm", c.shared(), "templateid="+template, "userdata=b3Vycw==").id()
	c.do("updateVirtualMachine", "id="+vm, "displayname=other")
	equal(t, "user data", base64.StdEncoding.EncodeToString([]byte("theirs")),
		c.do("getVirtualMachineUserData", "virtualmachineid="+vm).str("userdata"))
}

func TestASharedNetworksRouterTakesTheFirstFreeAddress(t *testing.T) {
	c := start(t)
	c.deploy("far", c.shared(), "ipaddress=127.251.0.99")
	equal(t, "the next VM's", "127.251.0.3", c.deploy("next", c.shared()).str("ipaddress"))
}

func TestADisabledZone(t *testing.T) {
	c := start(t)
	args := c.networkArgs(isolatedOffering)
	must(t, c.ctl.SetZoneDisabled(t.Context(), "zone1", true))
	equal(t, "for a user", "", c.column("allocationstate", "listZones", "name=zone1"))
	equal(t, "for the root administrator", "Disabled", c.as(c.sim.Admin()).column("allocationstate", "listZones", "name=zone1"))
	c.refused(531, "disabled", "createNetwork", args...)
}
