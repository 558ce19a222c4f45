package simulator

import (
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/apicatalog"
)

func TestDeclarationsMatchTheCatalogue(t *testing.T) {
	catalog, err := apicatalog.Load()
	must(t, err)
	for name, cmd := range commands {
		want, ok := catalog.Command(name)
		if !ok {
			t.Errorf("%s is not a CloudStack command", name)
			continue
		}
		equal(t, name+" is asynchronous", want.Async, cmd.start != nil)
		for _, p := range cmd.params {
			if firstReleases[name+" "+p.name] > Release421 {
				continue // The catalogue is that of 4.21.
			}
			wantParam, ok := want.Param(p.name)
			if !ok {
				t.Errorf("%s has no parameter %s", name, p.name)
				continue
			}
			equal(t, name+" "+p.name+" is required", wantParam.Required, p.mandatory)
			equal(t, name+" "+p.name+" type", strings.Replace(wantParam.Type, "long", "integer", 1), string(p.typ))
			if p.typ == typeString {
				equal(t, name+" "+p.name+" length", wantParam.Length, p.maxLength)
			}
		}
		for _, wantParam := range want.Params {
			if wantParam.Required && first(cmd.params, func(p param) bool { return p.name == wantParam.Name }).name == "" {
				t.Errorf("%s lacks its required parameter %s", name, wantParam.Name)
			}
		}
	}
}

// specimen returns a value of a response type with every field present, as JSON
// would decode it.
func specimen(typ reflect.Type) any {
	switch typ.Kind() {
	case reflect.Pointer:
		return specimen(typ.Elem())
	case reflect.Slice:
		return []any{specimen(typ.Elem())}
	case reflect.Map, reflect.Interface:
		return map[string]any{}
	case reflect.String:
		return ""
	case reflect.Bool:
		return true
	case reflect.Struct:
		object := map[string]any{}
		for _, field := range reflect.VisibleFields(typ) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				object[name] = specimen(field.Type)
			}
		}
		return object
	}
	return 1.0
}

// This covers the fields that are omitted when empty, which a walk may not see.
func TestResponseTypesMatchTheCatalogue(t *testing.T) {
	catalog, err := apicatalog.Load()
	must(t, err)
	for command, response := range map[string]any{
		"createSSHKeyPair": keyPairResponse{}, "getUserKeys": userKeysResponse{}, "getVirtualMachineUserData": userDataResponse{},
		"listAccounts": accountResponse{}, "listAffinityGroups": affinityGroupResponse{}, "listCapabilities": capabilityResponse{},
		"listDiskOfferings": diskOfferingResponse{}, "listDomains": domainResponse{}, "listFirewallRules": firewallResponse{},
		"listKubernetesClusters": clusterResponse{}, "listLoadBalancerRuleInstances": memberResponse{},
		"listLoadBalancerRules": balancerResponse{}, "listNetworkACLLists": aclListResponse{}, "listNetworkACLs": aclItemResponse{},
		"listNetworkOfferings": networkOfferingResponse{}, "listNetworks": networkResponse{}, "listPortForwardingRules": forwardResponse{},
		"listProjects": projectResponse{}, "listPublicIpAddresses": publicIPResponse{}, "listResourceLimits": limitResponse{},
		"listServiceOfferings": serviceOfferingResponse{}, "listTags": tagResponse{}, "listTemplates": templateResponse{},
		"listUsers": userResponse{}, "listVPCOfferings": vpcOfferingResponse{}, "listVPCs": vpcResponse{},
		"listVirtualMachines": vmResponse{}, "listVolumes": volumeResponse{}, "listZones": zoneResponse{},
		"listOsTypes": osTypeResponse{}, "listUserData": registeredUserDataResponse{}, "listSecurityGroups": securityGroupResponse{},
		"listPrivateGateways": gatewayResponse{}, "listStaticRoutes": routeResponse{},
		"queryAsyncJobResult": jobResponse{}, "removeVirtualMachinesFromKubernetesCluster": nodeRemovalResponse{},
	} {
		if err := catalog.CheckResponse(command, specimen(reflect.TypeOf(response)).(map[string]any)); err != nil {
			t.Error(err)
		}
	}
}

func TestEveryCommandAnswersAsTheCatalogueSays(t *testing.T) {
	catalog, err := apicatalog.Load()
	must(t, err)
	c := start(t)
	walked := map[string]bool{}
	c.observe = func(params url.Values, object doc) {
		command := params.Get("command")
		walked[command] = true
		if command == "listLoadBalancerRuleInstances" && !params.Has("lbvmips") {
			command = "listVirtualMachines" // the catalogue describes only the other form
		}
		if err := catalog.CheckRequest(params); err != nil {
			t.Error(err)
		}
		if err := catalog.CheckResponse(command, object); err != nil {
			t.Error(err)
		}
	}
	before := c.inventory()

	walkLookups(c)
	network := c.network()
	vm := walkMachine(c, network)
	walkRules(c, network, vm)
	walkVolumes(c, vm)
	walkCluster(c, vm)
	walkVPC(c)
	walkAttachments(c, network, vm)
	walkTemplate(c)
	walkProject(c)
	walkSecurityGroup(c)
	c.do("destroyVirtualMachine", "id="+vm)
	c.do("recoverVirtualMachine", "id="+vm)
	c.do("destroyVirtualMachine", "id="+vm)
	c.do("expungeVirtualMachine", "id="+vm)
	c.do("updateNetwork", "id="+network, "displaytext=new")
	c.do("deleteNetwork", "id="+network)

	equal(t, "inventory", before, c.inventory())
	for name := range commands {
		if !walked[name] {
			t.Errorf("the walk saw no result of %s", name)
		}
	}
}

func walkLookups(c *caller) {
	for _, command := range []string{
		"listApis", "listCapabilities", "listAccounts", "listProjects", "listResourceLimits", "listDiskOfferings", "listAffinityGroupTypes",
	} {
		c.list(command)
	}
	c.as(c.sim.Admin()).list("listDomains")
	c.do("getUserKeys", "id="+c.do("listUsers").id())
	c.do("createSSHKeyPair", "name=made")
	c.do("registerSSHKeyPair", "name=given", "publickey=ssh-ed25519 AAAA")
	c.list("listSSHKeyPairs")
	c.do("deleteSSHKeyPair", "name=made")
	c.do("deleteSSHKeyPair", "name=given")
}

func walkMachine(c *caller, network string) string {
	group := c.do("createAffinityGroup", "name=g", "type="+hostAntiAffinity).id()
	vm := c.deploy("walker", network, "keypair=ops", "userdata=aGk=", "affinitygroupids="+group).id()
	c.do("createTags", tagArgs("UserVm", vm)...)
	c.do("listTags")
	c.do("listAffinityGroups")
	c.do("getVirtualMachineUserData", "virtualmachineid="+vm)
	c.do("updateVirtualMachine", "id="+vm, "displayname=new")
	c.do("rebootVirtualMachine", "id="+vm)
	c.do("stopVirtualMachine", "id="+vm)
	c.do("scaleVirtualMachine", "id="+vm, "serviceofferingid="+c.named("listServiceOfferings", "large"))
	c.do("updateVMAffinityGroup", "id="+vm, "affinitygroupnames=g")
	c.do("updateVmNicIp", "nicid="+c.do("listVirtualMachinesMetrics").str("nic.0.id"))
	c.do("addIpToNic", "nicid="+c.do("listVirtualMachinesMetrics").str("nic.0.id"))
	c.do("startVirtualMachine", "id="+vm)

	c.pace(map[string]float64{"rebootVirtualMachine": 3600})
	job := c.submit("rebootVirtualMachine", "id="+vm).str("jobid")
	c.do("listVirtualMachines")
	c.do("listAsyncJobs")
	c.pace(nil)
	c.await(job)
	c.do("queryAsyncJobResult", "jobid="+job)
	c.do("deleteTags", tagArgs("UserVm", vm)...)
	c.do("deleteAffinityGroup", "id="+group)
	return vm
}

func walkRules(c *caller, network, vm string) {
	ip := c.do("associateIpAddress", "networkid="+network).id()
	c.list("listPublicIpAddresses")
	c.list("listPublicIpAddresses", "networkid="+c.shared(), "allocatedonly=false", "page=1", "pagesize=1")
	routed := c.do("createNetwork", c.networkArgs(routedOffering, "cidrsize=26")...).id()
	parents := map[string]string{
		"Firewall":        "ipaddressid=" + ip,
		"EgressFirewall":  "networkid=" + network,
		"RoutingFirewall": "networkid=" + routed,
	}
	for family, parent := range parents {
		rule := c.do("create"+family+"Rule", parent, "protocol=tcp", "startport=80").id()
		c.do("list" + family + "Rules")
		c.do("delete"+family+"Rule", "id="+rule)
	}
	c.do("deleteNetwork", "id="+routed)

	lb := "id=" + c.do("createLoadBalancerRule", balancerArgs(ip)...).id()
	c.do("updateLoadBalancerRule", lb, "algorithm=source", "protocol=tcp")
	c.do("assignToLoadBalancerRule", lb, "virtualmachineids="+vm)
	c.do("listLoadBalancerRules")
	c.do("listLoadBalancerRuleInstances", lb)
	c.do("listLoadBalancerRuleInstances", lb, "lbvmips=true")
	c.do("removeFromLoadBalancerRule", lb, "virtualmachineids="+vm)
	c.do("deleteLoadBalancerRule", lb)

	rule := "id=" + c.do("createPortForwardingRule", forwardArgs(ip, vm)...).id()
	c.do("updatePortForwardingRule", rule, "privateport=23")
	c.do("listPortForwardingRules")
	c.do("deletePortForwardingRule", rule)
	c.do("disassociateIpAddress", "id="+ip)
	c.do("reserveIpAddress", "id="+ip)
	c.do("disassociateIpAddress", "id="+ip)
	c.do("createNetworkPermissions", "networkid="+network, "accounts="+AdminAccount)
}

func walkVolumes(c *caller, vm string) {
	volume := "id=" + c.do("createVolume", "name=pvc", c.zone(), "diskofferingid="+c.named("listDiskOfferings", "disk-10g")).id()
	c.do("attachVolume", volume, "virtualmachineid="+vm)
	c.do("resizeVolume", volume, "size=20")
	c.list("listVolumes")
	c.do("detachVolume", volume)
	c.do("deleteVolume", volume)
}

func walkCluster(c *caller, vm string) {
	cluster := "id=" + c.do("createKubernetesCluster", "name=k", c.zone(), "clustertype=ExternalManaged").id()
	c.do("addVirtualMachinesToKubernetesCluster", cluster, "virtualmachineids="+vm)
	c.do("listKubernetesClusters")
	c.do("removeVirtualMachinesFromKubernetesCluster", cluster, "virtualmachineids="+vm)
	c.do("deleteKubernetesCluster", cluster)
}

func walkVPC(c *caller) {
	vpc := c.vpc()
	tier := c.do("createNetwork", c.tierArgs(vpc)...).id()
	list := c.do("createNetworkACLList", "name=acl", "vpcid="+vpc).id()
	item := "id=" + c.do("createNetworkACL", "aclid="+list, "protocol=tcp", "startport=80").id()
	c.do("updateNetworkACLList", "id="+list, "description=new")
	c.do("updateNetworkACLItem", item, "action=deny")
	c.do("replaceNetworkACLList", "aclid="+list, "networkid="+tier)
	c.do("updateVPC", "id="+vpc, "displaytext=new")
	walkRoutes(c, vpc)
	c.do("listVPCs")
	c.do("listNetworkACLs")
	c.list("listNetworkACLLists")
	c.do("deleteNetworkACL", item)
	c.do("deleteNetwork", "id="+tier)
	c.do("deleteNetworkACLList", "id="+list)
	c.do("deleteVPC", "id="+vpc)
}

func walkRoutes(c *caller, vpc string) {
	gateway := c.gateway(vpc)
	route := c.do("createStaticRoute", "gatewayid="+gateway, "cidr=192.168.0.0/24").id()
	c.do("listPrivateGateways")
	c.do("listStaticRoutes")
	c.do("deleteStaticRoute", "id="+route)
	c.as(c.sim.Admin()).do("deletePrivateGateway", "id="+gateway)
}

func walkAttachments(c *caller, network, vm string) {
	target := "virtualmachineid=" + vm
	card := c.do("addNicToVirtualMachine", target, "networkid="+c.shared()).str("nic.1.id")
	c.do("removeNicFromVirtualMachine", target, "nicid="+card)
	ip := c.do("associateIpAddress", "networkid="+network).id()
	c.do("enableStaticNat", target, "ipaddressid="+ip)
	c.do("listPublicIpAddresses", "isstaticnat=true")
	c.do("disableStaticNat", "ipaddressid="+ip)
}

func walkTemplate(c *caller) {
	template := c.do("registerTemplate", c.templateArgs()...).id()
	data := c.do("registerUserData", "name=init", "userdata=aGk=", "params=a,b").id()
	c.do("listUserData")
	c.do("linkUserDataToTemplate", "templateid="+template, "userdataid="+data)
	c.do("updateTemplate", "id="+template, "displaytext=new")
	c.awaitStatus(template, templateDownloaded)
	c.do("deleteTemplate", "id="+template)
	c.do("deleteUserData", "id="+data)
}

func walkProject(c *caller) {
	project := "id=" + c.do("createProject", "name=p").id()
	c.do("updateProject", project, "displaytext=new")
	c.do("deleteProject", project)
}

func walkSecurityGroup(c *caller) {
	group := c.do("createSecurityGroup", "name=web").id()
	for _, direction := range []string{trafficIngress, trafficEgress} {
		result := c.do("authorizeSecurityGroup"+direction, "securitygroupid="+group, "cidrlist=10.0.0.0/8")
		c.do("listSecurityGroups", "id="+group)
		c.do("revokeSecurityGroup"+direction, "id="+result.str(strings.ToLower(direction)+"rule.0.ruleid"))
	}
	c.do("deleteSecurityGroup", "id="+group)
}
