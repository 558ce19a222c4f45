package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestTenantsStayApart tries each way of borrowing the provider's authority from a second namespace.
// The tenant role may not even write the objects; written by somebody who may, they are refused when
// they connect.
func TestTenantsStayApart(t *testing.T) {
	first := newEnv(t)
	first.fullCluster("demo")
	first.awaitFullCluster("demo")
	theirVM, theirRule := vmID(first.machines("demo")[0]), first.made(simulator.KindLoadBalancerRule)[0].ID
	unmarkedVM := first.deployVM("unmarked", first.idOf("listNetworks", "shared1"))

	e := new(env)
	*e = *first
	e.ns = first.createNamespace()
	t.Cleanup(e.describeFailure)
	// The second namespace may use the same keys, and an administrator's, with no further grant.
	for name, keys := range map[string]simulator.Keys{"lent": e.cs.User(), "admin": e.cs.Admin()} {
		secret := sandbox.Credentials(first.ns, name, e.cs.URL(), keys)
		secret.Annotations = map[string]string{configv1.AnnotationAllowedNamespaces: e.ns}
		e.create(secret)
	}
	e.create(&configv1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: first.ns}, Spec: configv1.ClusterProviderConfigSpec{
		ProviderConfigSpec: configv1.ProviderConfigSpec{SecretRef: configv1.SecretReference{Namespace: first.ns, Name: credentialsName}},
	}})
	closedProfile := first.profile(nil)
	inventory, mutations := fmt.Sprint(e.inventory()), e.mutations()

	team := e.tenant()
	write := func(object client.Object) {
		t.Helper()
		kind, err := e.kube.GroupVersionKindFor(object)
		e.must(err)
		object.GetObjectKind().SetGroupVersionKind(kind)
		if _, err := team.try("create", "-f", e.manifestOf(object)); err == nil || !strings.Contains(err.Error(), "Forbidden") {
			t.Errorf("with the tenant role, creating %s %s gave %v", kind.Kind, object.GetName(), err)
		}
		e.create(object)
	}
	config := func(name, secret string, change func(*configv1.ProviderConfigSpec)) xpv2.ManagedResourceSpec {
		spec := configv1.ProviderConfigSpec{SecretRef: configv1.SecretReference{Namespace: first.ns, Name: secret}}
		change(&spec)
		write(&configv1.ProviderConfig{ObjectMeta: e.meta(name), Spec: spec})
		return xpv2.ManagedResourceSpec{ProviderConfigReference: &xpv2.ProviderConfigReference{Kind: configv1.ProviderConfigKind, Name: name}}
	}
	asIs := func(*configv1.ProviderConfigSpec) {}

	for name, tc := range map[string]struct {
		spec xpv2.ManagedResourceSpec
		word string
	}{
		"secret":  {config("secret", credentialsName, asIs), "allowed-namespaces"},
		"account": {config("account", "admin", func(s *configv1.ProviderConfigSpec) { s.Account = simulator.UserAccount }), "allowed-accounts"},
		"project": {config("project", "admin", func(s *configv1.ProviderConfigSpec) { s.Project = "team-a" }), "allowed-projects"},
		"cluster-wide": {xpv2.ManagedResourceSpec{
			ProviderConfigReference: &xpv2.ProviderConfigReference{Kind: configv1.ClusterProviderConfigKind, Name: first.ns},
		}, "allowedNamespaces"},
	} {
		write(&cloudv1.AffinityGroup{ObjectMeta: e.meta(name), Spec: cloudv1.AffinityGroupSpec{
			ManagedResourceSpec: tc.spec, ForProvider: cloudv1.AffinityGroupParameters{Type: cloudv1.HostAffinity},
		}})
		awaitReason[cloudv1.AffinityGroup](e, name, cloudv1.TypeBlocked, cloudv1.ReasonNotGranted, tc.word)
	}

	// Its own switch does not let a config import with somebody else's keys.
	lent := config("lent", "lent", func(s *configv1.ProviderConfigSpec) { s.AllowImport = true })
	for name, tc := range map[string]struct {
		id     string
		reason reason
	}{"demo-cp": {theirVM, cloudv1.ReasonConflict}, "unmarked": {unmarkedVM, cloudv1.ReasonNotGranted}} {
		vm := &cloudv1.VirtualMachine{ObjectMeta: e.meta(name), Spec: *get[cloudv1.VirtualMachine](first, "demo-worker").Spec.DeepCopy()}
		vm.Spec.ManagedResourceSpec, vm.Spec.ForProvider.Name = lent, name
		meta.SetExternalName(vm, tc.id)
		write(vm)
		awaitReason[cloudv1.VirtualMachine](e, name, cloudv1.TypeBlocked, tc.reason, tc.id)
	}
	member := func(name string, rule cloudv1.LoadBalancerRuleLink) {
		write(&cloudv1.LoadBalancerMember{ObjectMeta: e.meta(name), Spec: cloudv1.LoadBalancerMemberSpec{ManagedResourceSpec: lent,
			ForProvider: cloudv1.LoadBalancerMemberParameters{
				LoadBalancerRuleLink: rule,
				VirtualMachineLink:   cloudv1.VirtualMachineLink{VirtualMachineID: unmarkedVM},
			},
		}})
	}
	member("by-id", cloudv1.LoadBalancerRuleLink{LoadBalancerRuleID: theirRule})
	awaitReason[cloudv1.LoadBalancerMember](e, "by-id", cloudv1.TypeBlocked, cloudv1.ReasonNotGranted, "another namespace")
	theirRuleObject := list[cloudv1.LoadBalancerRuleList](first).Items[0].Name
	member("by-reference", cloudv1.LoadBalancerRuleLink{LoadBalancerRuleRef: &xpv2.Reference{Name: theirRuleObject}})
	awaitReason[cloudv1.LoadBalancerMember](e, "by-reference", xpv2.TypeReady, xpv2.ReasonCreating, "waiting for", theirRuleObject)

	// The same, through the kinds that CAPC's manifests use, and through a claim.
	foreign := isolated("net")
	foreign.FailureDomains[0].ACSEndpoint.Namespace = first.ns
	e.bareCluster("foreign", foreign)
	e.awaitCluster("foreign", cloudv1.ReasonNotGranted, "allowed-namespaces")
	granted := e.onShared(1)
	granted.FailureDomains[0].ACSEndpoint = infrav1.SecretReference{Namespace: first.ns, Name: "lent"}
	e.bareCluster("granted", granted)
	write(&infrav1.CloudStackMachine{
		ObjectMeta: e.meta("adopter"),
		Spec:       infrav1.CloudStackMachineSpec{MachineSettings: machineOf("medium"), InstanceID: theirVM},
	})
	e.create(e.machineFor("granted", "adopter", false))
	e.awaitMachine("adopter", cloudv1.ReasonConflict, "another namespace")
	team.applyClaim(e.exampleClaim(closedProfile))
	awaitReason[claim](e, "demo", platformv1.TypeAccepted, platformv1.ReasonNamespaceNotAllowed)
	// Choosing the API's URL takes a Secret.
	write(sandbox.Credentials(e.ns, "own-url", e.cs.URL(), e.cs.User()))

	e.kubectl("delete", "namespace", e.ns, "--wait=false")
	awaitGone[corev1.Namespace](e, e.ns)
	e.must(equal("the number of mutating calls", e.mutations(), mutations))
	e.must(equal("the inventory", fmt.Sprint(e.inventory()), inventory))
	first.expungeVM(unmarkedVM)
	first.tearDown("demo")
}
