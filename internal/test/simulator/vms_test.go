package simulator

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestDeploymentStates(t *testing.T) {
	c := start(t)
	c.pace(map[string]float64{"deployVirtualMachine": 3600})
	accepted := c.submit("deployVirtualMachine", c.deployArgs("vm", c.shared())...)
	look := func() doc { return c.do("listVirtualMachines", "id="+accepted.id()) }
	vm := look()
	equal(t, "just after the call", "Stopped 0 "+accepted.str("jobid"), vm.str("state")+" "+vm.str("jobstatus")+" "+vm.str("jobid"))
	equal(t, "pending jobs", accepted.id(), c.column("jobinstanceid", "listAsyncJobs", "keyword=deploy"))

	c.pace(map[string]float64{"deployVirtualMachine": 10}) // it begins after two seconds
	eventually(t, "the VM to start", func() bool { return look().str("state") != vmStopped })
	equal(t, "under way", vmStarting, look().str("state"))
	c.pace(nil)
	equal(t, "result", vmRunning, c.await(accepted.str("jobid")).str("virtualmachine.state"))
	equal(t, "job after the end", "", look().str("jobid"))

	brief := c.do("listVirtualMachines", "details=tmpl")
	equal(t, "details=tmpl", "kube", brief.str("templatename")+brief.str("nic.0")+brief.str("serviceofferingid"))
	must(t, c.ctl.SetVMState(t.Context(), accepted.id(), vmMigrating))
	equal(t, "staged state", vmMigrating, look().str("state"))
}

func TestDeploymentChecks(t *testing.T) {
	c := start(t)
	network := c.network()
	c.deploy("taken", network)
	custom := "serviceofferingid=" + c.named("listServiceOfferings", "custom")
	layer2 := c.do("createNetwork", c.networkArgs("DefaultL2NetworkOffering")...).id()
	before := c.inventory()
	for name, tc := range map[string]struct {
		code int
		text string
		args []string
	}{
		"leading digit":     {431, "Invalid name", []string{"name=1a"}},
		"trailing hyphen":   {431, "Invalid name", []string{"name=a-"}},
		"long name":         {431, "Invalid name", []string{"name=" + strings.Repeat("a", 64)}},
		"name in use":       {431, "already exists in the network domain", []string{"name=TAKEN"}},
		"two network lists": {431, "along with", []string{"iptonetworklist[0].networkid=" + network}},
		"other zone":        {431, "belong to zone", []string{"networkids=" + c.named("listNetworks", "shared2")}},
		"no user data":      {431, "UserData service", []string{"networkids=" + layer2, "userdata=aGk="}},
		"bad user data":     {431, "base64", []string{"userdata=?"}},
		"long user data":    {431, "max length", []string{"userdata=" + strings.Repeat("A", 32772)}},
		"unknown key":       {431, "nobody", []string{"keypair=nobody"}},
		"unsized offering":  {431, "cpu speed", []string{custom, "details[0].cpuNumber=2", "details[0].memory=512"}},
		"sized fixed one":   {431, "not customizable", []string{"details[0].memory=512"}},
		"unsized disk":      {431, "requires size", []string{"diskofferingid=" + c.named("listDiskOfferings", "disk-custom")}},
		"small root disk":   {431, "smaller than template", []string{"rootdisksize=1"}},
		"custom ID":         {531, "custom id", []string{"customid=" + unknownID}},
	} {
		t.Run(name, func(t *testing.T) {
			c.in(t).refused(tc.code, tc.text, "deployVirtualMachine", c.deployArgs("vm", network, tc.args...)...)
		})
	}
	oversized := "userdata=" + strings.Repeat("A", 4100)
	_, d, err := c.send(http.MethodGet, c.signed("deployVirtualMachine", c.deployArgs("vm", network, oversized)...))
	must(t, err)
	c.expectError(d, 431, "GET")
	equal(t, "inventory", before, c.inventory())

	vm := c.deploy("vm", "", custom, "details[0].cpuNumber=3", "details[1].cpuSpeed=500", "details[2].memory=512", "rootdisksize=20",
		"iptonetworklist[0].networkid="+c.shared(), "iptonetworklist[1].networkid="+network, "iptonetworklist[1].ip=127.252.3.3")
	equal(t, "custom VM", "3 shared1 127.252.3.3", vm.str("cpunumber")+" "+vm.str("nic.0.networkname")+" "+vm.str("nic.1.ipaddress"))
	equal(t, "root disk", any(float64(20*gib)), c.do("listVolumes", "virtualmachineid="+vm.id())["size"])
}

func TestFailedDeployment(t *testing.T) {
	c := start(t)
	stopped := "id=" + c.deploy("stopped", c.shared(), "startvm=false").id()
	must(t, c.ctl.SetHosts(t.Context(), "zone1", 0))
	c.jobFails(533, "Unable to create a deployment", "startVirtualMachine", stopped)
	equal(t, "after a failed start", vmStopped, c.do("listVirtualMachines", stopped).str("state"))

	c.jobFails(533, "Unable to create a deployment", "deployVirtualMachine", c.deployArgs("vm", c.shared())...)
	vm := c.do("listVirtualMachines", "state=Error").id()
	equal(t, "volumes", "", c.column("id", "listVolumes", "virtualmachineid="+vm))
	c.refused(431, "already exists", "deployVirtualMachine", c.deployArgs("vm", c.shared())...)
	c.jobFails(530, "state Error", "startVirtualMachine", "id="+vm)
	c.do("destroyVirtualMachine", "id="+vm, "expunge=true")
	c.refused(431, "Unable to find UUID", "destroyVirtualMachine", "id="+vm)
	equal(t, "VMs counted", "1", c.do("listAccounts").str("vmtotal"))
}

func TestDestroy(t *testing.T) {
	c := start(t)
	disk := "diskofferingid=" + c.named("listDiskOfferings", "disk-10g")
	vm := c.deploy("vm", c.shared(), disk).id()
	data := c.do("listVolumes", "type=DATADISK")
	equal(t, "disk names", strings.Replace(data.str("name"), "DATA-", "ROOT-", 1), c.do("listVolumes", "type=ROOT").str("name"))
	pvc := "id=" + c.do("createVolume", "name=pvc", c.zone(), disk).id()
	equal(t, "device", "2", c.do("attachVolume", pvc, "virtualmachineid="+vm).str("deviceid"))
	c.refused(431, "not attached", "deleteVolume", pvc)

	c.set(Settings{AllowExpunge: new(false)})
	c.jobFails(530, "permission for expunging", "destroyVirtualMachine", "id="+vm, "expunge=true")
	equal(t, "after a refused expunge", vmRunning, c.do("listVirtualMachines").str("state"))

	c.do("destroyVirtualMachine", "id="+vm, "volumeids="+data.id())
	admin := c.as(c.sim.Admin())
	equal(t, "seen by its user", "", c.column("state", "listVirtualMachines", "id="+vm))
	equal(t, "seen by an admin", vmDestroyed, admin.column("state", "listVirtualMachines", "id="+vm))
	c.refused(431, "already exists", "deployVirtualMachine", c.deployArgs("vm", c.shared())...)
	admin.do("expungeVirtualMachine", "id="+vm)
	left := c.do("listVolumes", "state=Ready")
	equal(t, "the volume left, detached", "pvc", left.str("name")+left.str("virtualmachineid"))
	c.deploy("vm", c.shared())
}

func TestADestroyCanFailBetweenItsSteps(t *testing.T) {
	for done, want := range []string{"Running, attached", "Stopped, attached", "Stopped, detached", "Expunging, detached", ", detached"} {
		c := start(t)
		vm := c.deploy("vm", c.shared(), "diskofferingid="+c.named("listDiskOfferings", "disk-10g")).id()
		c.fault(Fault{Command: "destroyVirtualMachine", Effect: EffectFailJob, After: done})
		c.jobFails(530, "", "destroyVirtualMachine", "id="+vm, "expunge=true", "volumeids="+c.do("listVolumes", "type=DATADISK").id())
		disk := map[string]string{vm: "attached", "": "detached"}[c.do("listVolumes", "type=DATADISK").str("virtualmachineid")]
		equal(t, fmt.Sprint("after step ", done), want,
			c.as(c.sim.Admin()).column("state", "listVirtualMachinesMetrics", "listall=true")+", "+disk)
	}
}

func TestADeployWithoutAnAddressLeavesAVM(t *testing.T) {
	for release, want := range map[Release]string{Release418: "Running", Release419: "Running,Error"} {
		c := start(t)
		c.set(Settings{Release: &release})
		taken := c.deploy("first", c.shared()).str("nic.0.ipaddress")
		c.refused(530, maskedText, "deployVirtualMachine", c.deployArgs("second", c.shared(), "ipaddress="+taken)...)
		equal(t, "the VMs of "+string(release), want, c.column("state", "listVirtualMachines"))
	}
}

func TestAffinity(t *testing.T) {
	c := start(t)
	must(t, c.ctl.SetHosts(t.Context(), "zone1", 1))
	strict := c.do("createAffinityGroup", "name=strict", "type="+hostAntiAffinity).id()
	c.do("createAffinityGroup", "name=soft", "type=non-strict "+hostAntiAffinity)
	c.refused(431, "already exists", "createAffinityGroup", "name=soft", "type="+hostAffinity)

	a := c.deploy("a", c.shared(), "affinitygroupnames=strict,soft").id()
	c.deploy("b", c.shared(), "affinitygroupnames=soft")
	c.jobFails(533, "deployment", "deployVirtualMachine", c.deployArgs("c", c.shared(), "affinitygroupids="+strict)...)
	equal(t, "members", "a", c.column("name", "listVirtualMachines", "affinitygroupid="+strict))
	c.jobFails(431, "stopped", "updateVMAffinityGroup", "id="+a, "affinitygroupnames=soft")

	c.do("deleteAffinityGroup", "id="+strict)
	equal(t, "groups left", "soft", c.column("name", "listAffinityGroups", "virtualmachineid="+a))
	c.refused(431, "entity does not exist", "listAffinityGroups", "id="+strict)
}

func TestLimits(t *testing.T) {
	c, ctx := start(t), t.Context()
	project := "projectid=" + c.named("listProjects", "team-a")
	must(t, c.ctl.SetLimits(ctx, Owner{Account: UserAccount}, Limits{ResourceCPU: 0}))
	must(t, c.ctl.SetLimits(ctx, Owner{Project: "team-a"}, Limits{ResourceVM: 1}))
	c.refused(535, "Maximum amount of resources of Type = 'cpu'", "deployVirtualMachine", c.deployArgs("a", c.shared())...)
	vm := c.deploy("a", c.shared(), project).id()
	c.refused(535, "Project Name = team-a", "deployVirtualMachine", c.deployArgs("b", c.shared(), project)...)
	equal(t, "limit", "1", c.do("listResourceLimits", project, "resourcetype=0").str("max"))
	equal(t, "no limit", "Unlimited", c.do("listAccounts").str("vmlimit"))
	c.do("destroyVirtualMachine", "id="+vm)
	c.deploy("b", c.shared(), project)
}

func TestKubernetesClusters(t *testing.T) {
	c := start(t)
	a, b := c.deploy("a", c.shared()).id(), c.deploy("b", c.shared()).id()
	cluster := "id=" + c.do("createKubernetesCluster", "name=k", c.zone(), "clustertype=ExternalManaged").id()
	c.do("addVirtualMachinesToKubernetesCluster", cluster, "virtualmachineids="+a)
	c.do("addVirtualMachinesToKubernetesCluster", cluster, "virtualmachineids="+a)
	equal(t, "removal", "true,false", c.column("success", "removeVirtualMachinesFromKubernetesCluster", cluster, "virtualmachineids="+a+","+b))
	c.do("addVirtualMachinesToKubernetesCluster", cluster, "virtualmachineids="+b)
	c.do("deleteKubernetesCluster", cluster)
	equal(t, "VMs", "a,b", c.column("name", "listVirtualMachines"))

	c.set(Settings{KubernetesService: new(false)})
	c.refused(401, "", "listKubernetesClusters")
}

func TestTwoThousandVMs(t *testing.T) {
	c := start(t)
	const count = 2000
	before, args := c.inventory(), c.deployArgs("", c.shared())
	var jobs []doc
	for i := range count {
		jobs = append(jobs, c.submit("deployVirtualMachine", append(args, fmt.Sprintf("name=vm-%d", i))...))
	}
	addresses := map[string]bool{}
	for _, job := range jobs {
		addresses[c.await(job.str("jobid")).str("virtualmachine.ipaddress")] = true
	}
	equal(t, "distinct addresses", count, len(addresses))
	equal(t, "an unpaged list", 500, len(c.list("listVirtualMachines", "details=min")))
	for i, job := range jobs {
		jobs[i] = c.submit("destroyVirtualMachine", "id="+job.id(), "expunge=true")
	}
	for _, job := range jobs {
		c.await(job.str("jobid"))
	}
	equal(t, "inventory", before, c.inventory())
}
