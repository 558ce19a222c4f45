package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/apis/extras"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestExtras takes each kind's example through creation, a restart, changes, import and deletion.
func TestExtras(t *testing.T) {
	needsSimulator(t, "a template that is registered without fetching its URL")
	e := newExtrasEnv(t)
	gateway := e.privateGateway()
	e.markBaseline()
	for _, kind := range []string{"Network", "AffinityGroup", "VirtualMachine"} {
		e.apply(e.exampleOf("managed", kind))
	}
	awaitReason[cloudv1.VirtualMachine](e, "web-1", xpv2.TypeReady, xpv2.ReasonAvailable)

	var all []extra
	byKind := map[string]extra{}
	for _, kind := range extras.Kinds() {
		manifest := e.exampleOf("extras", kind, "00000000-0000-0000-0000-000000000000", gateway)
		e.apply(manifest)
		objects, err := controlplane.Decode([]byte(manifest))
		e.must(err)
		byKind[kind] = extra{kind, objects[0].GetName()}
		all = append(all, byKind[kind])
	}
	e.awaitExtras(all...)
	for kind, count := range map[string]int{
		simulator.KindTemplate: 1, simulator.KindSSHKeyPair: 1, simulator.KindUserData: 1,
		simulator.KindProject: 1, simulator.KindSecurityGroup: 1,
		simulator.KindSecurityGroupRule: 4, simulator.KindVolume: 3, simulator.KindNIC: 1,
		simulator.KindStaticNAT: 1, simulator.KindStaticRoute: 1,
	} {
		e.must(equal("the number of "+kind, len(e.made(kind)), count))
	}
	e.expectNoDiff(all...)

	// Terraform's state is in memory, and has to be rebuilt from the objects.
	e.must(e.Processes.Restart(sandbox.Extras))
	e.expectNoDiff(all...)
	if key := get[corev1.Secret](e, "nodes-ssh").Data["privateKey"]; !strings.Contains(string(key), "PRIVATE KEY") {
		t.Errorf("the connection Secret has %d bytes that are no private key", len(key))
	}
	for _, secret := range []string{"PRIVATE KEY", "proxy.example.com", "I2Nsb3VkLWNvbmZpZw"} {
		if strings.Contains(e.kubectl("get", "cloudstack,events", "-o", "yaml"), secret) {
			t.Errorf("an object or event shows %q", secret)
		}
	}

	e.changeExtras(byKind)
	e.expectNoDiff(all...)
	e.importExtras(all)
	e.expectNoDiff(all...)

	// The config and its Secret are held for the extras alone, once the others have gone.
	e.deleteExtras(byKind["NIC"], byKind["StaticNAT"], byKind["Disk"])
	e.kubectl("delete", "virtualmachines.cloudstack.m.crossplane.io,publicips,networks,affinitygroups", "--all")
	remove[configv1.ProviderConfig](e, "default")
	remove[corev1.Secret](e, credentialsName)
	awaitReason[configv1.ProviderConfig](e, "default", xpv2.TypeReady, xpv2.ReasonDeleting, "Project")
	e.deleteExtras(slices.DeleteFunc(all, func(x extra) bool { return slices.Contains([]string{"NIC", "StaticNAT", "Disk"}, x.kind) })...)
	e.expectBaseline()
	awaitGone[configv1.ProviderConfig](e, "default")
}

// privateGateway makes a VPC with a gateway, as an administrator would.
func (e *env) privateGateway() string {
	vpc := e.change("createVPC", "name", "office", "cidr", "10.9.0.0/16", "zoneid", e.idOf("listZones", "zone1"),
		"vpcofferingid", e.idOf("listVPCOfferings", "Default VPC offering"))
	admin := *e.cloud
	admin.operator = e.cs.Administrator()
	return admin.change("createPrivateGateway", "vpcid", vpc,
		"gateway", "10.200.0.1", "ipaddress", "10.200.0.2", "netmask", "255.255.255.0", "vlan", "200")
}

func (e *env) changeExtras(x map[string]extra) {
	change := func(kind, parameters string) { e.patchExtra(x[kind], `{"spec":{"forProvider":{`+parameters+`}}}`) }
	change("Template",
		`"displayText":"new","osType":"Ubuntu 22.04 LTS","tags":{"kubernetes":"1.34"},"userdataLink":[{"userdataIdRef":{"name":"proxy"}}]`)
	change("Project", `"displaytext":"new"`)
	change("Disk", `"size":60,"attach":false`)
	change("SecurityGroupRule", `"rule":[{"protocol":"tcp","ports":["22","6443"],"cidrList":["192.0.2.0/24"]}]`)
	e.awaitObserved(x["Template"], "osType", "Ubuntu 22.04 LTS")
	e.awaitObserved(x["Project"], "displaytext", "new")
	e.awaitObserved(x["Disk"], "size", 60)
	e.awaitObserved(x["Disk"], "attach", false)
	change("Disk", `"attach":null,"deviceId":5`)
	e.awaitObserved(x["Disk"], "deviceId", 5)

	rules := func() error { return equal("the number of rules", len(e.made(simulator.KindSecurityGroupRule)), 2) }
	e.eventually("the new rules", rules)
	e.awaitUpToDate(x["SecurityGroupRule"])
	e.change("revokeSecurityGroupIngress", "id", e.made(simulator.KindSecurityGroupRule)[0].ID)
	e.eventually("a revoked rule to come back", rules)
	e.awaitUpToDate(x["SecurityGroupRule"], x["Template"], x["Disk"], x["Project"])
}

// importExtras abandons each resource, and takes it over with a new object that knows only its spec and ID.
func (e *env) importExtras(all []extra) {
	before, mutations := e.inventory(), e.mutations()
	ids := map[extra]string{}
	var manifests []string
	for _, x := range all {
		old := e.extra(x)
		ids[x] = meta.GetExternalName(old)
		manifest, err := yaml.Marshal(map[string]any{
			"apiVersion": old.GetAPIVersion(), "kind": x.kind, "metadata": map[string]any{"name": x.name}, "spec": old.Object["spec"],
		})
		e.must(err)
		manifests = append(manifests, string(manifest))
		e.patchExtra(x, `{"spec":{"managementPolicies":["Observe"]}}`)
	}
	e.deleteExtras(all...)
	awaitGone[corev1.Secret](e, "nodes-ssh")
	e.apply(strings.Join(manifests, "---\n"))

	for _, x := range all {
		e.awaitBlockedExtra(x, cloudv1.ReasonConflict, ids[x])
	}
	for _, x := range all {
		e.patchExtra(x, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, meta.AnnotationKeyExternalName, ids[x]))
	}
	for _, x := range all {
		e.awaitBlockedExtra(x, cloudv1.ReasonNotGranted, "allowImport")
	}
	edit(e, "default", func(c *configv1.ProviderConfig) { c.Spec.AllowImport = true })
	for _, x := range all {
		e.patchExtra(x, `{"metadata":{"labels":{"retry":"now"}}}`)
	}
	e.awaitExtras(all...)
	e.must(equal("the number of changes in CloudStack", e.mutations(), mutations))
	if diff := cmp.Diff(before, e.inventory()); diff != "" {
		e.Fatalf("importing changed CloudStack (-before +now):\n%s", diff)
	}
}

func TestClusterOfExtras(t *testing.T) {
	needsSimulator(t, "a template that is registered without fetching its URL")
	e := newExtrasEnv(t)
	e.must(e.control.SetPace(e.ctx, simulator.Pace{JobSeconds: map[string]float64{"registerTemplate": 3600}}))
	e.apply(e.exampleOf("extras", "Template") + "---\n" + e.exampleOf("extras", "SSHKeyPair"))
	e.apply(e.generate(e.example("cluster-template-shared.yaml"), "demo", 1, 0, "CLOUDSTACK_TEMPLATE_NAME=kube-1.33",
		"CLOUDSTACK_SSH_KEY_NAME=nodes", "CLOUDSTACK_NETWORK_NAME=shared1", "CLUSTER_ENDPOINT_IP="+e.virtualIP(1), "KUBE_VIP_IMAGE=kube-vip"))
	template, key := extra{"Template", "kube-1-33"}, extra{"SSHKeyPair", "nodes"}
	e.awaitExtraCondition(template, xpv2.TypeReady, xpv2.ReasonCreating, "download")
	e.must(e.control.SetPace(e.ctx, simulator.Pace{}))
	e.awaitExtras(template, key)
	e.awaitAvailable("demo", 1)

	var listed struct {
		VMs []struct{ TemplateID, KeyPairs string } `json:"virtualmachine"`
	}
	e.call(&listed, "listVirtualMachines")
	e.must(equal("the VMs' templates and keys", fmt.Sprint(listed.VMs), fmt.Sprintf("[{%s nodes}]", e.idOfExtra(template))))
	e.deleteClusters("demo")
	e.deleteExtras(template, key)
	e.expectBaseline()
}
