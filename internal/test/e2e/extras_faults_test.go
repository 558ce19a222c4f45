package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	smallDisk = "zone: zone1, diskOffering: disk-10g"
	anImage   = "url: 'https://images.example.com/a.qcow2', format: QCOW2, hypervisor: KVM"
)

func TestExtrasInAProjectSurviveLostReplies(t *testing.T) {
	needsSimulator(t, "replies that are lost")
	e := newExtrasEnv(t)
	remove[configv1.ProviderConfig](e, "default")
	e.create(&configv1.ProviderConfig{ObjectMeta: e.meta("default"), Spec: configv1.ProviderConfigSpec{
		SecretRef: configv1.SecretReference{Name: credentialsName}, Project: "team-a",
	}})
	e.must(e.control.UpdateSettings(e.ctx, simulator.Settings{RegionStore: new(true)}))
	creates := []string{"createSSHKeyPair", "registerTemplate", "registerUserData", "createSecurityGroup", "createVolume", "createProject"}
	for _, command := range creates {
		e.must(e.control.AddFault(e.ctx, simulator.Fault{Command: command, Effect: simulator.EffectDropReply, Times: 1}))
	}
	for _, kind := range []string{"SSHKeyPair", "UserData", "SecurityGroup", "Project"} {
		e.apply(e.exampleOf("extras", kind))
	}
	disk := e.applyExtra("Disk", "data", "name: data, "+smallDisk)
	all := []extra{
		{"SSHKeyPair", "nodes"}, {"UserData", "proxy"}, {"SecurityGroup", "nodes"}, {"Project", "team-b"}, disk,
		e.applyExtra("Template", "everywhere", "name: everywhere, zone: all, osType: Other Linux (64-bit), "+anImage),
	}
	e.awaitExtras(all...)
	for _, kind := range []string{
		simulator.KindSSHKeyPair, simulator.KindTemplate, simulator.KindUserData,
		simulator.KindSecurityGroup, simulator.KindVolume, simulator.KindProject,
	} {
		e.must(equal("the number of "+kind, len(e.made(kind)), 1))
	}
	if len(get[corev1.Secret](e, "nodes-ssh").Data["privateKey"]) == 0 {
		t.Error("the key pair whose private key was lost was kept")
	}
	e.must(equal("the project's disk", e.idOf("listVolumes", "data", "projectid", e.idOf("listProjects", "team-a")), e.idOfExtra(disk)))
	e.expectNoDiff(all...)

	// A look that fails is no absence.
	mutations := e.mutations()
	e.must(e.control.AddFault(e.ctx, simulator.Fault{Command: "*", Effect: simulator.EffectError, Text: "the database is down"}))
	for _, x := range all {
		e.awaitBlockedExtra(x, cloudv1.ReasonCloudStackError, "the database is down")
	}
	e.must(e.control.ClearFaults(e.ctx))
	e.awaitExtras(all...)
	e.must(equal("the number of changes in CloudStack", e.mutations(), mutations))

	// What vanishes is made again, except for a disk, whose data would not be.
	e.change("deleteVolume", "id", e.idOfExtra(disk))
	e.change("deleteSecurityGroup", "id", e.idOfExtra(all[2]))
	e.change("deleteUserData", "id", e.idOfExtra(all[1]), "projectid", e.idOf("listProjects", "team-a"))
	e.awaitBlockedExtra(disk, cloudv1.ReasonNotFound, "no longer exists")
	e.eventually("the others to come back", func() error {
		return equal("their number", len(e.made(simulator.KindSecurityGroup))+len(e.made(simulator.KindUserData)), 2)
	})
	e.deleteExtras(all...)
	e.expectBaseline()
}

func TestMistakesInExtras(t *testing.T) {
	e := newExtrasEnv(t)
	group := e.applyExtra("SecurityGroup", "group", "name: group")
	e.awaitExtras(group)
	rule := fmt.Sprintf("securityGroupId: %s, rule: ", e.idOfExtra(group))
	mistakes := []struct {
		kind, parameters string
		why              reason
		words            string
	}{
		{"Template", "name: a, zone: zone, osType: Ubuntu 24.04 LTS, " + anImage, cloudv1.ReasonNotFound, "zone1"},
		{"Template", "name: b, zone: zone1, osType: Ubuntu 22, " + anImage, cloudv1.ReasonNotFound, "Ubuntu 22.04 LTS"},
		{"SSHKeyPair", "name: lost", cloudv1.ReasonInvalidParameter, "writeConnectionSecretToRef"},
		{"SSHKeyPair", "name: bad, publicKey: nonsense", cloudv1.ReasonInvalidParameter, "Public key is invalid"},
		{"SSHKeyPair", "name: ops, publicKey: ssh-ed25519 AAAA", cloudv1.ReasonConflict, "to import it"},
		{"UserData", "name: a, userdataSecretRef: {name: missing, key: value}", cloudv1.ReasonInvalidParameter, "userdataSecretRef"},
		{"Project", `name: '${upper("a")}'`, cloudv1.ReasonInvalidParameter, "function"},
		{"Disk", "name: a, zone: zone1, diskOffering: disk", cloudv1.ReasonNotFound, `"disk"`},
		{"NIC", "ipAddress: 127.0.0.9", cloudv1.ReasonInvalidParameter, "virtualMachineId"},
		{"SecurityGroupRule", rule + "[{protocol: '47', cidrList: [0.0.0.0/0]}]", cloudv1.ReasonInvalidParameter, "protocol"},
		{"SecurityGroupRule", rule + "[{protocol: tcp, ports: [http], cidrList: [0.0.0.0/0]}]", cloudv1.ReasonInvalidParameter, `"http"`},
	}
	var all []extra
	for i, m := range mistakes {
		all = append(all, e.applyExtra(m.kind, fmt.Sprint("wrong-", i), m.parameters))
	}
	for i, m := range mistakes {
		e.awaitBlockedExtra(all[i], m.why, m.words)
	}
	e.patchExtra(all[7], `{"spec":{"forProvider":{"diskOffering":"disk-10g"}}}`)
	e.awaitExtras(all[7])
	e.patchExtra(group, `{"spec":{"forProvider":{"name":"other"}}}`)
	e.awaitBlockedExtra(group, cloudv1.ReasonInvalidParameter, "cannot change", "name")
	e.eventually("a refused create to give up its claim", func() error {
		return equal("the claim", e.extra(all[3]).GetAnnotations()["cloudstack.crossplane.io/creating"], "")
	})
	e.deleteExtras(append(all, group)...)
	e.must(equal("the number of groups ever made", e.calls()["createSecurityGroup"], 1))
	e.expectBaseline()
}

func TestExtrasKeepTenantsApart(t *testing.T) {
	owner := newExtrasEnv(t)
	for _, kind := range []string{"Network", "AffinityGroup", "VirtualMachine"} {
		owner.apply(owner.exampleOf("managed", kind))
	}
	awaitReason[cloudv1.VirtualMachine](owner, "web-1", xpv2.TypeReady, xpv2.ReasonAvailable)
	vm := meta.GetExternalName(get[cloudv1.VirtualMachine](owner, "web-1"))

	tenant := *owner
	tenant.ns = owner.createNamespace()
	grant := func(annotation string) {
		edit(owner, credentialsName, func(s *corev1.Secret) { meta.AddAnnotations(s, map[string]string{annotation: tenant.ns}) })
	}
	tenant.create(&configv1.ProviderConfig{ObjectMeta: tenant.meta("default"), Spec: configv1.ProviderConfigSpec{
		SecretRef: configv1.SecretReference{Namespace: owner.ns, Name: credentialsName},
	}})
	nic := tenant.applyExtra("NIC", "tap", fmt.Sprintf("virtualMachineId: %s, networkId: %s", vm, owner.idOf("listNetworks", "shared1")))
	tenant.awaitBlockedExtra(nic, cloudv1.ReasonNotGranted, configv1.AnnotationAllowedNamespaces)
	grant(configv1.AnnotationAllowedNamespaces)
	tenant.awaitBlockedExtra(nic, cloudv1.ReasonNotGranted, configv1.AnnotationAllowImport)
	grant(configv1.AnnotationAllowImport)
	tenant.awaitBlockedExtra(nic, cloudv1.ReasonNotGranted, "another namespace")

	disk := tenant.applyExtra("Disk", "reach",
		fmt.Sprintf("name: reach, %s, virtualMachineIdRef: {name: web-1, namespace: %s}", smallDisk, owner.ns))
	tenant.awaitExtraCondition(disk, xpv2.TypeSynced, xpv2.ReasonReconcileError, "namespace")
	if spec := fmt.Sprint(tenant.extra(disk).Object["spec"]); strings.Contains(spec, vm) {
		t.Errorf("a reference reached into another namespace: %s", spec)
	}
	tenant.deleteExtras(nic, disk)
	owner.kubectl("delete", "virtualmachines.cloudstack.m.crossplane.io,networks,affinitygroups", "--all")
	owner.expectBaseline()
}
