package conversation

import "github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"

var limits = []string{"vmlimit", "cpulimit", "memorylimit", "volumelimit", "primarystoragelimit", "iplimit", "networklimit", "vpclimit"}

func lookups(c *talk) {
	c.show("listCapabilities")
	c.do("listCapabilities", "allowuserviewdestroyedvm", "customdiskofferingminsize", "customdiskofferingmaxsize")
	c.show("listZones name=" + zone)
	c.show("listZones name=" + simulator.SecurityGroupZone)
	c.show("listZones name=" + simulator.BasicZone)
	c.do("listZones name=zone")
	c.show("listServiceOfferings name=small zoneid=$zone")
	c.show("listServiceOfferings name=custom")
	c.show("listDiskOfferings name=disk-10g zoneid=$zone")
	c.show("listDiskOfferings name=disk-custom")
	c.show("listNetworkOfferings id=$isolated")
	c.show("listNetworkOfferings id=$tierOffering")
	c.do("listNetworkOfferings id=$sharedOffering", "specifyvlan", "ispersistent")
	c.show("listVPCOfferings id=$vpcOffering")
	c.show("listTemplates templatefilter=executable name=kube zoneid=$zone")
	c.refuse("listTemplates templatefilter=all")
	c.show("listNetworks id=$shared")
	c.do("listOsTypes id=$linux", "description")

	c.do("listAccounts", append(limits, "name", "accounttype", "domainid")...)
	c.do("self = listUsers", "account", "username")
	c.do("admin: getUserKeys id=$self", "apikeyaccess")
	c.refuse("listDomains")
	c.do("admin: listDomains id=$root", "name", "path")
	c.do("listApis name=expungeVirtualMachine", "name")
	c.do("listApis name=getUserKeys", "name")
	c.refuse("queryAsyncJobResult jobid=$unknown")

	c.refuse("listZones page=1")
	c.refuse("listZones page=1 pagesize=501")
	c.do("listZones name=" + zone + " page=2 pagesize=500")
	c.refuse("createTags resourcetype=Network resourceids=$shared tags[0]=broken")
	c.refuse("createNetwork name=net")
	c.refuse("noSuchCommand")
	c.speakers["stranger"] = c.stage.admin().As(simulator.Keys{APIKey: "unknown", SecretKey: "unknown"})
	c.refuse("stranger: listZones")
}

func projects(c *talk) {
	c.join("steward", simulator.RoleDomainAdmin)
	c.join("other", simulator.RoleUser)
	c.do("project = createProject name=$user displaytext=text", "name")
	c.refuse("createProject name=$user displaytext=text")
	c.do("updateProject id=$project displaytext=other", "displaytext")
	c.do("listProjects name=$user", append(limits, "id", "domainid")...)
	c.do("steward: listProjects name=$user", "id")
	c.do("steward: listProjects name=$user listall=true", "id")
	c.refuse("other: listNetworks projectid=$project")
	c.refuse("listNetworks projectid=$unknown")

	c.do("net = "+newNetwork+"name=net projectid=$project", "projectid", "account")
	c.do("listNetworks id=$net")
	c.do("listNetworks id=$net projectid=$project")
	c.do("members = "+vmOnNet+"name=members startvm=false", "account", "projectid")

	c.remark("A domain administrator can make a project's affinity group, but neither use nor delete it.")
	c.do("steward: group = "+newGroup+"name=group projectid=$project", "projectid")
	c.do("listAffinityGroups projectid=$project", "id", "projectid")
	c.refuse("steward: " + vmOnNet + "name=vm startvm=false projectid=$project affinitygroupids=$group")
	c.refuse("steward: deleteAffinityGroup id=$group")
	c.do("vm = " + vmOnNet + "name=vm startvm=false projectid=$project affinitygroupids=$group")
	c.do("listVirtualMachines id=$vm")
	c.do("listProjects id=$project", usage...)
	c.do("listAccounts", usage...)
	c.do("deleteAffinityGroup id=$group")

	c.do("admin: destroyVirtualMachine id=$members expunge=true")
	c.refuse("deleteProject id=$project")
	c.do("deleteProject id=$project cleanup=true")
	c.refuse("listNetworks projectid=$project")
}

func quotas(c *talk) {
	c.do("net = " + newNetwork + "name=net")
	ofAVM := []simulator.Resource{simulator.ResourceVM, simulator.ResourceCPU, simulator.ResourceMemory, simulator.ResourceVolume}
	for _, resource := range ofAVM {
		c.limit(resource, 0)
		c.refuse(vmOnNet + "name=vm")
		c.limit(resource, -1)
	}
	c.do("listVirtualMachines")
	c.limit(simulator.ResourceNetwork, 1)
	c.refuse(newNetwork + "name=second")
	c.limit(simulator.ResourcePublicIP, 0)
	c.do("listAccounts", append(limits, "ipavailable", "vmavailable")...)
	c.refuse("associateIpAddress networkid=$net")
	c.refuse(vmOnNet + "name=vm")
	c.do("listVirtualMachines")
	c.refuse(newVPC + "name=vpc cidr=10.0.0.0/16")
	c.do("listVPCs")
	c.limit(simulator.ResourceVPC, 0)
	c.refuse(newVPC + "name=vpc cidr=10.0.0.0/16")
}

// lengths tries each text that the product sends at its limit, and one letter beyond.
func lengths(c *talk) {
	const emoji = "%F0%9F%99%82"
	// try speaks the line that ends in a parameter's name twice, and shows what was stored.
	try := func(line, field, fits, tooLong string) {
		c.refuse(line + "=" + tooLong)
		c.do(line+"="+fits, field)
	}
	usual := func(line, field string) { try(line, field, "$text255", "$text256") }
	usual(newNetwork+"name", "name")
	usual(newNetwork+"name=net displaytext", "displaytext")
	try("net = "+newNetwork+"name=net networkdomain", "networkdomain", "$text63.$text63.$text62", "$text63.$text63.$text63")
	c.do(newNetwork+"name="+emoji, "name")
	usual("vpc = "+newVPC+"cidr=10.0.0.0/16 start=false name", "name")
	usual("updateVPC id=$vpc displaytext", "displaytext")
	usual("createNetworkACLList vpcid=$vpc name", "name")
	usual("list = createNetworkACLList vpcid=$vpc name=list description", "description")
	usual("createNetworkACL aclid=$list protocol=all reason", "reason")
	try(newGroup+"name", "name", "$text191", "$text192")
	usual(newGroup+"name=group description", "description")
	usual("createSecurityGroup name", "name")
	usual("createSecurityGroup name=group description", "description")

	c.do("ip = associateIpAddress networkid=$net")
	usual(newRule+"publicipid=$ip publicport=1 name", "name")
	try(newRule+"publicipid=$ip publicport=2 name=rule description", "description", "$text4096", "$text4097")

	for _, line := range []string{
		newRule + "publicipid=$ip publicport=3 name", newRule + "publicipid=$ip publicport=3 name=rule description",
		"createNetworkACLList vpcid=$vpc name", "createNetworkACL aclid=$list protocol=all reason", "createSecurityGroup name",
	} {
		c.refuse(line + "=" + emoji)
	}

	const stopped = vmOnNet + "startvm=false "
	try("vm = "+stopped+"name", "name", "$text63", "$text64")
	usual("updateVirtualMachine id=$vm displayname", "displayname")
	try(stopped+"userdata", "state", "$text32768", "$text32772")
	c.do(stopped+"details[0].own=$text5121", "details.own")
	c.do("createTags resourcetype=Network resourceids=$net tags[0].key=$text256 tags[0].value=$text256")
	c.do("listNetworks id=$net", "tags.key", "tags.value")
}
