package conversation

import "github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"

const (
	newGroup   = "createAffinityGroup type=host%20anti-affinity "
	vmOnNet    = newVM + "networkids=$net "
	publicKey  = "ssh-ed25519%20AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
	listOfOurs = "listVirtualMachines details=nics,tmpl,servoff,affgrp,secgrp isvnf=false"
)

func machines(c *talk) {
	c.do("net = " + newNetwork + "name=net gateway=10.1.1.1 netmask=255.255.255.0")
	c.show("group = " + newGroup + "name=group description=text")
	c.refuse(newGroup + "name=GROUP")
	c.refuse("createAffinityGroup name=bad type=nonsense")
	c.do("registerSSHKeyPair name=given publickey="+publicKey, "name", "fingerprint")
	c.refuse("registerSSHKeyPair name=again publickey=" + publicKey)
	c.do("createSSHKeyPair name=made", "name")
	c.refuse("createSSHKeyPair name=made")
	c.do("deleteSSHKeyPair name=made")
	c.refuse("deleteSSHKeyPair name=made")
	c.do("listSSHKeyPairs", "name", "fingerprint")

	c.refuse(vmOnNet + "name=1st")
	c.refuse(vmOnNet + "name=bad keypair=missing")
	c.refuse(vmOnNet + "name=bad details[0].extraconfig-1=x")
	c.refuse(vmOnNet + "name=bad details[0].miniops=1")
	c.refuse(newVM + "name=bad networkids=$guardedNetwork")
	c.do("vm = " + newVM + "name=vm displayname=shown keypair=given affinitygroupids=$group userdata=aGk= details[0].own=value" +
		" iptonetworklist[0].networkid=$net iptonetworklist[0].ip=10.1.1.10")
	c.show(listOfOurs)
	c.do("listVirtualMachines", "details.own")
	c.do("listAffinityGroups", "virtualmachineIds")
	c.refuse(vmOnNet + "name=vm")
	c.refuse(newVM + "name=twin iptonetworklist[0].networkid=$net iptonetworklist[0].ip=10.1.1.10")
	c.do("listVirtualMachines name=twin")
	c.do("updateVirtualMachine id=$vm displayname=other name=renamed", "name", "displayname")
	c.do("stopped = "+vmOnNet+"name=vm startvm=false", "displayname")
	c.refuse("updateVirtualMachine id=$stopped name=renamed")

	c.keep("nic", c.do("listVirtualMachines id=$vm"), "nic.id")
	c.refuse("updateVmNicIp nicid=$nic")
	c.refuse("startVirtualMachine id=$vm")
	c.do("stopVirtualMachine id=$vm")
	c.do("stopVirtualMachine id=$vm forced=true")
	c.do("updateVmNicIp nicid=$nic ipaddress=10.1.1.11", "nic.ipaddress")
	c.do("startVirtualMachine id=$vm")
	c.do("second = " + newNetwork + "name=second gateway=10.1.2.1 netmask=255.255.255.0")
	added := c.do("addNicToVirtualMachine virtualmachineid=$stopped networkid=$second", "nic.networkid", "nic.deviceid")
	for _, nic := range added.rows[0]["nic"].([]any) {
		if nic.(row)["networkid"] == c.value("second") {
			c.names.bind("added", nic.(row)["id"].(string))
		}
	}
	c.refuse("addNicToVirtualMachine virtualmachineid=$stopped networkid=$second")
	c.do("removeNicFromVirtualMachine virtualmachineid=$stopped nicid=$added", "nic.networkid")

	c.do("deleteAffinityGroup id=$group")
	c.refuse("deleteAffinityGroup id=$group")
	sizes(c)
	clusters(c)
}

func sizes(c *talk) {
	const sized = "deployVirtualMachine zoneid=$zone templateid=$kube networkids=$net startvm=false "
	constraints := simulator.Constraints{MinCores: 2, MaxCores: 4, MinMemoryMiB: 1024, MaxMemoryMiB: 2048}
	c.names.bind("constrained", c.stage.addConstrainedOffering(c.value("user"), constraints))
	c.do("listServiceOfferings id=$constrained", "iscustomized", "cpuspeed", "cpunumber", "serviceofferingdetails.mincpunumber",
		"serviceofferingdetails.maxcpunumber", "serviceofferingdetails.minmemory", "serviceofferingdetails.maxmemory")
	c.refuse(sized + "serviceofferingid=$constrained details[0].cpuNumber=2 details[0].memory=1024 details[0].cpuSpeed=500")
	c.refuse(sized + "serviceofferingid=$constrained details[0].cpuNumber=5 details[0].memory=1024")
	c.refuse(sized + "serviceofferingid=$custom details[0].cpuNumber=1 details[0].memory=31 details[0].cpuSpeed=500")
	c.refuse(sized + "serviceofferingid=$custom details[0].cpuNumber=1 details[0].memory=512")
	c.refuse(sized + "serviceofferingid=$small details[0].cpuNumber=2")
	c.do(sized+"serviceofferingid=$constrained details[0].cpuNumber=2 details[0].memory=1024", "cpunumber", "cpuspeed", "memory")
}

func clusters(c *talk) {
	c.show("cluster = createKubernetesCluster name=cluster description=text zoneid=$zone networkid=$net clustertype=ExternalManaged")
	c.do("addVirtualMachinesToKubernetesCluster id=$cluster virtualmachineids=$vm iscontrolnode=true")
	c.do("listKubernetesClusters clustertype=ExternalManaged", "id", "virtualmachines.id")
	c.do("removeVirtualMachinesFromKubernetesCluster id=$cluster virtualmachineids=$vm", "id", "success")
	c.do("deleteKubernetesCluster id=$cluster")
	c.refuse("deleteKubernetesCluster id=$cluster")
	c.do("listVirtualMachines id=$vm")
}

var usage = []string{"vmtotal", "cputotal", "memorytotal", "volumetotal", "iptotal"}

func destroyed(c *talk) {
	c.do("net = " + newNetwork + "name=net")
	c.do("group = " + newGroup + "name=group")
	c.do("vm = " + vmOnNet + "name=vm diskofferingid=$disk affinitygroupids=$group")
	c.do("data = listVolumes virtualmachineid=$vm type=DATADISK")
	c.do("listAccounts", usage...)
	c.refuse("destroyVirtualMachine id=$vm expunge=true")
	c.refuse("admin: expungeVirtualMachine id=$vm")
	c.do("destroyVirtualMachine id=$vm volumeids=$data")
	c.do("destroyVirtualMachine id=$vm")
	c.do("listVirtualMachines id=$vm")
	c.do("admin: listVirtualMachines id=$vm")
	c.do("listVolumes", "type", "virtualmachineid", "vmstate", "zoneid")
	c.do("listAccounts", usage...)
	c.do("listAffinityGroups", "virtualmachineIds")
	c.refuse(vmOnNet + "name=vm")
	c.refuse("startVirtualMachine id=$vm")
	c.refuse("deleteNetwork id=$net")
	c.refuse("expungeVirtualMachine id=$vm")
	c.do("updateVirtualMachine id=$vm name=gone", "name")
	c.do("deleteVolume id=$data")

	c.remark("A disk that has never been used cannot be destroyed with its VM.")
	c.do("unused = " + vmOnNet + "name=vm diskofferingid=$disk startvm=false")
	c.do("blank = listVolumes virtualmachineid=$unused type=DATADISK")
	c.refuse("destroyVirtualMachine id=$unused volumeids=$blank")
	c.do("admin: listVirtualMachines id=$unused")
	c.do("listVolumes id=$blank", "virtualmachineid")
	c.do("deleteVolume id=$blank")

	c.do("admin: expungeVirtualMachine id=$vm")
	c.do("admin: destroyVirtualMachine id=$unused expunge=true")
	c.refuse("admin: expungeVirtualMachine id=$vm")
	c.refuse("destroyVirtualMachine id=$vm")
	c.do("listVolumes")
	c.do("deleteNetwork id=$net")
	c.do("listAccounts", usage...)
}

func volumes(c *talk) {
	const newVolume = "createVolume zoneid=$zone name=volume "
	c.do("vm = " + newVM + "name=$user networkids=$shared rootdisksize=20 diskofferingid=$customDisk size=5")
	c.show("root = listVolumes virtualmachineid=$vm type=ROOT")
	c.show("listVolumes virtualmachineid=$vm type=DATADISK")
	c.do("listAccounts", "primarystoragetotal")
	c.refuse(newVolume + "diskofferingid=$customDisk")
	c.refuse(newVolume + "diskofferingid=$customDisk size=1025")
	c.refuse(newVolume + "diskofferingid=$customDisk size=200")
	c.refuse(newVolume + "diskofferingid=$disk size=5")
	c.show("volume = " + newVolume + "diskofferingid=$customDisk size=5")
	c.refuse("attachVolume id=$volume virtualmachineid=$vm deviceid=3")
	c.do("attachVolume id=$volume virtualmachineid=$vm", "deviceid", "attached")
	c.refuse("attachVolume id=$volume virtualmachineid=$vm")
	c.refuse("deleteVolume id=$volume")
	c.do("resizeVolume id=$volume size=6", "size")
	c.refuse("resizeVolume id=$volume size=4")
	c.do("detachVolume id=$volume", "virtualmachineid")
	c.refuse("detachVolume id=$volume")
	c.refuse("destroyVirtualMachine id=$vm volumeids=$volume")
	c.do("deleteVolume id=$volume")
	c.refuse("deleteVolume id=$volume")
	c.do("listVolumes id=$volume")
}

func images(c *talk) {
	const fromOwn = "deployVirtualMachine zoneid=$zone templateid=$template serviceofferingid=$small networkids=$net startvm=false "
	c.remark("A template that is registered would be downloaded, so only a refusal is tried.")
	c.refuse("registerTemplate name=image displaytext=image zoneid=$zone ostypeid=$linux hypervisor=KVM format=QCOW2 url=image.qcow2")
	c.do("net = " + newNetwork + "name=net")
	c.do("source = " + vmOnNet + "name=source")
	c.do("stopVirtualMachine id=$source")
	c.do("rootDisk = listVolumes virtualmachineid=$source")
	c.names.bind("template", c.stage.addTemplate(c.speakers["user"], c.value("user"), "own", c.value("rootDisk"), c.value("linux")))
	c.do("updateTemplate id=$template displaytext=other", "displaytext")
	c.do("listTemplates templatefilter=selfexecutable zoneid=$zone", "name", "isready", "ispublic", "account")

	c.do("registerUserData name=theirs userdata=I2Nsb3VkLWNvbmZpZwphOiAxCg==")
	c.refuse("registerUserData name=theirs userdata=aGk=")
	c.do("theirs = listUserData", "name", "userdata")
	c.do("linkUserDataToTemplate templateid=$template userdataid=$theirs userdatapolicy=ALLOWOVERRIDE")
	c.do("listTemplates templatefilter=self id=$template", "userdataid", "userdatapolicy")
	c.do("vm = " + fromOwn + "name=vm userdata=b3Vycw==")
	c.do("getVirtualMachineUserData virtualmachineid=$vm", "userdata")
	c.do("updateVirtualMachine id=$vm displayname=other")
	c.do("getVirtualMachineUserData virtualmachineid=$vm", "userdata")
	c.do("linkUserDataToTemplate templateid=$template userdataid=$theirs userdatapolicy=DENYOVERRIDE")
	c.refuse(fromOwn + "name=denied userdata=b3Vycw==")
	c.refuse("deleteUserData id=$theirs")
	c.do("linkUserDataToTemplate templateid=$template")
	c.do("admin: destroyVirtualMachine id=$vm expunge=true")
	c.do("deleteUserData id=$theirs")
	c.do("deleteTemplate id=$template")
	c.refuse(fromOwn + "name=late")
}

func hostFaults(c *talk) {
	const list = "listVirtualMachines id=$vm"
	c.do("net = " + newNetwork + "name=net")
	c.do("vm = " + vmOnNet + "name=vm")
	c.during("stopVirtualMachine id=$vm", "StopCommand", list, "Stopping", func() {})
	c.failing("StartCommand", []string{"startVirtualMachine", "deployVirtualMachine"}, func() {
		c.refuse("startVirtualMachine id=$vm")
		c.refuse("failed = " + vmOnNet + "name=failed")
	})
	c.do("listVirtualMachines", "name", "nic.networkid")
	c.do("listVolumes", "type", "virtualmachineid")
	c.do("listAccounts", usage...)
	c.refuse("updateVirtualMachine id=$failed name=other")
	c.do("destroyVirtualMachine id=$failed")
	c.do("admin: listVirtualMachines id=$failed")
	c.refuse(vmOnNet + "name=failed")
	c.during("startVirtualMachine id=$vm", "StartCommand", list, "Starting", func() { c.do(list, "jobid", "jobstatus") })
	c.failing("StopCommand", []string{"stopVirtualMachine", "destroyVirtualMachine"}, func() {
		c.refuse("stopVirtualMachine id=$vm")
		c.refuse("destroyVirtualMachine id=$vm")
	})
	c.do(list)
}

func securityGroups(c *talk) {
	const (
		allow  = "authorizeSecurityGroupIngress securitygroupid=$group "
		inZone = "deployVirtualMachine zoneid=$guardedZone templateid=$kube serviceofferingid=$small networkids=$guardedNetwork startvm=false "
	)
	ingress := []string{
		"ingressrule.protocol", "ingressrule.startport", "ingressrule.endport", "ingressrule.cidr", "ingressrule.icmptype",
		"ingressrule.securitygroupname", "ingressrule.account",
	}
	c.show("group = createSecurityGroup name=nodes description=text")
	c.refuse("createSecurityGroup name=nodes")
	c.keep("rule", c.do(allow+"protocol=tcp startport=22 endport=22 cidrlist=10.8.0.0/16", ingress...), "ingressrule.ruleid")
	c.refuse(allow + "protocol=tcp startport=22 endport=22 cidrlist=10.8.0.0/16")
	c.refuse(allow + "protocol=tcp cidrlist=10.8.0.0/16")
	c.do(allow+"protocol=all usersecuritygrouplist[0].account=$user usersecuritygrouplist[0].group=nodes", ingress...)
	c.do(allow+"protocol=icmp icmptype=-1 icmpcode=-1 cidrlist=0.0.0.0/0", ingress...)
	c.do("listSecurityGroups id=$group", ingress...)
	c.do("revokeSecurityGroupIngress id=$rule")
	c.refuse("revokeSecurityGroupIngress id=$rule")
	out := c.do("authorizeSecurityGroupEgress securitygroupid=$group protocol=udp startport=53 endport=53 cidrlist=0.0.0.0/0")
	c.keep("egress", out, "egressrule.ruleid")
	c.do("revokeSecurityGroupEgress id=$egress")
	c.refuse("deleteSecurityGroup id=$group")

	c.do("used = createSecurityGroup name=used")
	c.refuse(newVM + "name=$user networkids=$shared securitygroupids=$used startvm=false")
	c.do("vm = "+inZone+"name=$user securitygroupids=$used", "securitygroup.id")
	c.do("destroyVirtualMachine id=$vm")
	c.refuse("deleteSecurityGroup id=$used")
	c.do("admin: expungeVirtualMachine id=$vm")
	c.do("deleteSecurityGroup id=$used")
	c.refuse("deleteSecurityGroup id=$used")
}
