package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

type claim = platformv1.KubernetesClusterClaim

const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKKK"

func (e *env) readExample(into any, path ...string) {
	e.Helper()
	manifest, err := os.ReadFile(e.Checkout.Path(append([]string{"examples"}, path...)...))
	e.must(err)
	e.must(yaml.UnmarshalStrict(manifest, into))
}

// profile offers this test's cloud to its namespace, with the keys in a namespace of their own. The
// change may be nil.
func (e *env) profile(change func(*platformv1.CloudProfile)) (name string) {
	e.Helper()
	secret := sandbox.Credentials(e.ns+"-platform", credentialsName, e.cs.URL(), e.cs.User())
	secret.Annotations = map[string]string{configv1.AnnotationAllowedNamespaces: e.ns}
	profile, err := e.ExampleProfile()
	e.must(err)
	profile.Name, profile.Spec.AllowedNamespaces, profile.Spec.Credentials.Namespace = e.ns, []string{e.ns}, secret.Namespace
	if change != nil {
		change(profile)
	}
	e.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: secret.Namespace}}, secret, profile)
	return profile.Name
}

// exampleClaim returns the example, for a profile of this test's.
func (e *env) exampleClaim(profile string) *claim {
	example := &claim{}
	e.readExample(example, "claim", "claim.yaml")
	example.Namespace, example.Spec.Profile = e.ns, profile
	return example
}

// tenant runs kubectl as a ServiceAccount that has only the tenant role, in this test's namespace.
type tenant struct {
	*env
	kubeconfig string
}

func (e *env) tenant() tenant {
	kubeconfig, err := e.KubeconfigFor(e.ctx, e.ns, "team")
	e.must(err)
	e.kubectl("create", "rolebinding", "team", "--clusterrole=provider-cloudstack:tenant", "--serviceaccount="+e.ns+":team")
	t := tenant{e, kubeconfig}
	e.eventually("the tenant's role", func() error {
		_, err := t.try("get", "kubernetesclusterclaims")
		return err
	})
	return t
}

func (t tenant) try(args ...string) (string, error) {
	out, err := t.Run(t.ctx, "kubectl", append([]string{"--kubeconfig", t.kubeconfig, "-n", t.ns}, args...)...)
	return string(out), err
}

func (t tenant) do(args ...string) string {
	t.Helper()
	out, err := t.try(args...)
	t.must(err)
	return out
}

func (e *env) manifestOf(object any) string {
	manifest, err := yaml.Marshal(object)
	e.must(err)
	return e.file(string(manifest))
}

func (t tenant) applyClaim(c *claim, flags ...string) string {
	t.Helper()
	return t.do(append([]string{"apply", "-f", t.manifestOf(c)}, flags...)...)
}

// awaitClaim waits until a claim's status describes its spec as ready. At that very moment, every
// Machine must be Running.
func (e *env) awaitClaim(name string, machines int) *claim {
	e.Helper()
	var current *claim
	e.eventually("claim "+name+" to be Ready", func() error {
		current = get[claim](e, name)
		var observed platformv1.KubernetesClusterSpec
		if current.Status.ObservedSpec != nil {
			e.must(yaml.Unmarshal(current.Status.ObservedSpec.Raw, &observed))
		}
		ready := current.Status.Phase == platformv1.PhaseReady && current.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
		if !equality.Semantic.DeepEqual(observed, current.Spec) || !ready {
			return fmt.Errorf("it is %s: %s", current.Status.Phase, current.Status.Message)
		}
		return nil
	})
	all := e.machines(name)
	e.must(equal("the number of Machines", len(all), machines))
	for _, machine := range all {
		if !running(machine) || machine.Spec.Version != string(current.Spec.Version) {
			e.Fatalf("the claim is Ready while Machine %s is %s at %s", machine.Name, machine.Status.Phase, machine.Spec.Version)
		}
	}
	return current
}

// deleteClaim checks that nothing is left in CloudStack at the moment that the claim goes.
func (t tenant) deleteClaim(name string) {
	t.Helper()
	t.do("delete", "kubernetesclusterclaim", name, "--wait=false")
	awaitGone[claim](t.env, name)
	t.expectBaseline()
}

// deleteClaims deletes the test's last claims. The moment they are gone, nothing of theirs may be left in CloudStack.
func (e *env) deleteClaims(names ...string) {
	e.Helper()
	for _, name := range names {
		remove[claim](e, name)
	}
	for _, name := range names {
		awaitGone[claim](e, name)
	}
	e.expectBaseline()
}

func (e *env) vmIDs() string {
	var ids []string
	for _, vm := range e.made(simulator.KindVirtualMachine) {
		ids = append(ids, vm.ID)
	}
	return strings.Join(ids, " ")
}

// TestClaim is an app team's whole story, with nothing but the tenant role.
func TestClaim(t *testing.T) {
	e := newEnv(t)
	profile := e.profile(nil)
	team, wanted := e.tenant(), e.exampleClaim(profile)
	wanted.Spec.Workers[0].Replicas = new(int32(1))
	team.applyClaim(wanted)
	status := e.awaitClaim("demo", 2).Status
	e.must(equal("the status", fmt.Sprintln(status.Version, *status.ControlPlane, *status.Workers, status.Endpoint),
		fmt.Sprintln("v1.33.5 {1 1} {1 1} https://"+e.made(simulator.KindPublicIP)[0].Name+":6443")))
	// Without this count, a claim could be Ready just as its workers begin to be replaced. See observed.Children.RolledOut.
	e.eventually("Cluster API's deprecated count of updated replicas", func() error {
		old := list[clusterv1.MachineDeploymentList](e).Items[0].Status.Deprecated
		//nolint:staticcheck // This is to fail when the field goes.
		return equal("whether it is kept", old != nil && old.V1Beta1 != nil && old.V1Beta1.UpdatedReplicas == 1, true)
	})

	kubeconfig := e.file(team.do("get", "secret", status.KubeconfigSecret, "-o", "go-template={{.data.value | base64decode}}"))
	e.eventually("the add-on", func() error {
		_, err := e.Run(e.ctx, "kubectl", "--kubeconfig", kubeconfig, "-n", "kube-system", "get", "configmap", "cni-config")
		return err
	})
	trace := e.tool("crossplane", "resource", "trace", "kubernetesclusterclaim/demo", "-n", e.ns)
	for _, machine := range e.machines("demo") {
		if !strings.Contains(trace, "VirtualMachine/"+machine.Name) {
			t.Fatalf("the trace lacks the VM of %s:\n%s", machine.Name, trace)
		}
	}
	e.expectConfined(team, profile)

	// Neither applying it again, nor an edit to the profile, changes anything.
	vms, generation := e.vmIDs(), get[claim](e, "demo").Generation
	team.applyClaim(wanted)
	team.applyClaim(wanted, "--server-side", "--field-manager=kustomize-controller")
	team.applyClaim(wanted, "--server-side", "--field-manager=Terraform", "--force-conflicts")
	e.must(equal("the claim's generation", get[claim](e, "demo").Generation, generation))
	edit(e, profile, func(p *platformv1.CloudProfile) { p.Spec.Sizes[1].RootDiskSizeInGB = 30 })
	e.eventually("the profile's change to be noticed", func() error {
		return equal("profileChanged", get[claim](e, "demo").Status.ProfileChanged, true)
	})
	e.awaitClaim("demo", 2)
	e.must(equal("the VMs", e.vmIDs(), vms))

	apply := func() { team.applyClaim(wanted, "--server-side", "--field-manager=Terraform", "--force-conflicts") }
	refused := map[platformv1.Version]reason{
		"v1.32.9": platformv1.ReasonDowngrade,
		"v1.35.0": platformv1.ReasonMinorVersionSkipped,
	}
	for version, why := range refused {
		wanted.Spec.Version = version
		apply()
		awaitReason[claim](e, "demo", platformv1.TypeAccepted, why, string(version))
	}
	e.must(equal("the VMs", e.vmIDs(), vms))

	wanted.Spec.Version = "v1.34.3"
	apply()
	e.eventually("the workers to follow the control plane", func() error {
		// Workers are read first, so that a new one is seen together with any old control plane.
		version := list[clusterv1.MachineDeploymentList](e).Items[0].Spec.Template.Spec.Version
		behind := func(m clusterv1.Machine) bool { return isControlPlane(m) && m.Spec.Version != version }
		if version == "v1.34.3" && slices.ContainsFunc(e.machines("demo"), behind) {
			t.Fatal("the workers were upgraded before the control plane")
		}
		return equal("their version", version, "v1.34.3")
	})
	e.must(equal("the version", e.awaitClaim("demo", 2).Status.Version, "v1.34.3"))
	e.awaitEvent("demo", "Normal Upgrading")

	const placeholder = "ds.meta_data.failuredomain" // In a plain cluster's user data, this would be replaced.
	wanted.Spec.Workers[0].Replicas, wanted.Spec.Workers[0].Size = new(int32(2)), "large"
	wanted.Spec.Workers = append(wanted.Spec.Workers, platformv1.Pool{
		Name: "gpu", Size: "medium", Autoscaling: &platformv1.Autoscaling{Min: 1, Max: 3},
		Labels: map[string]platformv1.LabelValue{"example.com/gpu": placeholder, "node-role.kubernetes.io/gpu": ""},
		Taints: []platformv1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}},
	})
	apply()
	e.awaitClaim("demo", 4)
	large := slices.DeleteFunc(e.infraMachines("demo"), func(m infrav1.CloudStackMachine) bool {
		return m.Spec.Offering.Name != "large"
	})
	e.must(equal("the number of large machines", len(large), 2))
	e.eventually("the pool's labels and taints", func() error {
		taints, _ := e.workload("demo", "get", "nodes", "-l", "example.com/gpu="+placeholder+",node-role.kubernetes.io/gpu",
			"-o", "jsonpath={.items[*].spec.taints[*].key}")
		return equal("its Node's taints", taints, "gpu")
	})

	e.kubectl("patch", "kubernetesclusterclaim", "demo", "--type=json", "-p", `[{"op":"remove","path":"/spec/workers/0"}]`)
	e.awaitClaim("demo", 2)
	e.eventually("old templates to go", func() error {
		return equal("their number", len(list[infrav1.CloudStackMachineTemplateList](e).Items), 2)
	})
	// The garbage collector lets an owner go early while one of its parts is being deleted in the foreground.
	e.eventually("the pool's other parts to go", func() error {
		parts := e.kubectl("get", "machinedeployments,machinehealthchecks,kubeadmconfigtemplates,cloudstackmachinetemplates",
			"-o", "jsonpath={range .items[*]}{.metadata.name} {.metadata.finalizers} {end}")
		if strings.Contains(parts, "demo-general") || strings.Contains(parts, "foregroundDeletion") {
			return fmt.Errorf("there are %s", parts)
		}
		return nil
	})
	team.deleteClaim("demo")
}

// expectConfined checks that a team can neither read the profile's keys nor make anything that uses them.
func (e *env) expectConfined(team tenant, profile string) {
	e.Helper()
	config := list[configv1.ProviderConfigList](e).Items[0].Name
	for _, attempt := range [][]string{
		{"get", "secret", credentialsName, "-n", e.ns + "-platform"},
		{"patch", "cloudprofile", profile, "--type=merge", "-p", `{"spec":{"limits":null}}`},
		{"patch", "providerconfig", config, "--type=merge", "-p", `{"spec":{"allowImport":true}}`},
		{"patch", "cloudstackcluster", "demo", "--type=merge", "-p", `{"spec":{"syncWithACS":true}}`},
		{"annotate", "cluster", "demo", "a=b"},
		{"create", "-f", e.manifestOf(&cloudv1.AffinityGroup{
			TypeMeta:   metav1.TypeMeta{APIVersion: cloudv1.GroupVersion.String(), Kind: "AffinityGroup"},
			ObjectMeta: e.meta("mine"), Spec: cloudv1.AffinityGroupSpec{ForProvider: cloudv1.AffinityGroupParameters{Type: cloudv1.HostAffinity}},
		})},
	} {
		if _, err := team.try(attempt...); err == nil || !strings.Contains(err.Error(), "Forbidden") {
			e.Errorf("kubectl %v gave %v, want Forbidden", attempt, err)
		}
	}
	for _, attempt := range [][]string{
		{"replace", "-f", e.manifestOf(e.exampleClaim(profile))},
		{"patch", "kubernetescluster", "demo", "--type=json", "-p", `[{"op":"remove","path":"/spec/crossplane/resourceRefs/0"}]`},
	} {
		if _, err := team.try(attempt...); err == nil || !strings.Contains(err.Error(), "is Crossplane's") {
			e.Errorf("kubectl %v gave %v, want Crossplane's references to be kept", attempt, err)
		}
	}
}

// TestClaimRefusals checks that each refusal reaches the claim, composes nothing, and clears when mended.
func TestClaimRefusals(t *testing.T) {
	e := newEnv(t)
	profile := e.profile(func(p *platformv1.CloudProfile) { p.Spec.Zones[0].Zone = "nowhere" })
	team := e.tenant()
	e.create(&clusterv1.Cluster{
		ObjectMeta: e.meta("taken"),
		Spec:       clusterv1.ClusterSpec{InfrastructureRef: infraRef(infrav1.ClusterKind, "by-hand")},
	})
	cases := map[string]struct {
		change func(*platformv1.KubernetesClusterSpec)
		reason reason
		word   string
	}{
		"profile": {func(s *platformv1.KubernetesClusterSpec) { s.Profile = "missing" }, platformv1.ReasonProfileNotFound, "missing"},
		"version": {func(s *platformv1.KubernetesClusterSpec) { s.Version = "v1.33.0" }, platformv1.ReasonVersionNotOffered, "v1.33.5"},
		"size":    {func(s *platformv1.KubernetesClusterSpec) { s.Workers[0].Size = "huge" }, platformv1.ReasonSizeUnknown, "huge"},
		"taken":   {func(*platformv1.KubernetesClusterSpec) {}, platformv1.ReasonNameTaken, "Cluster taken"},
		"limit":   {func(s *platformv1.KubernetesClusterSpec) { s.Workers[0].Replicas = new(int32(101)) }, platformv1.ReasonLimitExceeded, "100"},
	}
	for name, tc := range cases {
		wanted := e.exampleClaim(profile)
		wanted.Name = name
		tc.change(&wanted.Spec)
		team.applyClaim(wanted)
	}
	for name, tc := range cases {
		awaitReason[claim](e, name, platformv1.TypeAccepted, tc.reason, tc.word)
		e.must(equal("the phase", get[claim](e, name).Status.Phase, platformv1.PhaseRefused))
	}
	even := e.exampleClaim(profile)
	even.Spec.ControlPlane.Replicas = 2
	if _, err := team.try("apply", "-f", e.manifestOf(even)); err == nil || !strings.Contains(err.Error(), "must be odd") {
		t.Errorf("an even control plane gave %v", err)
	}
	stranger := *e
	stranger.ns = e.createNamespace()
	stranger.create(stranger.exampleClaim(profile))
	awaitReason[claim](&stranger, "demo", platformv1.TypeAccepted, platformv1.ReasonNamespaceNotAllowed, stranger.ns)
	remove[claim](&stranger, "demo")
	e.must(equal("the number of Clusters", len(list[clusterv1.ClusterList](e).Items), 1))

	// Once accepted, the cause comes from three layers further down.
	edit(e, profile, func(p *platformv1.CloudProfile) { p.Spec.Limits.Workers = nil; p.Spec.Versions[1].Version = "v1.33.0" })
	awaitReason[claim](e, "version", platformv1.TypeClusterReady, cloudv1.ReasonNotFound, "zone", "nowhere")
	e.must(equal("the phase", get[claim](e, "version").Status.Phase, platformv1.PhaseDegraded))
	e.must(e.kube.DeleteAllOf(e.ctx, &claim{}, client.InNamespace(e.ns)))
	for name := range cases {
		awaitGone[claim](e, name)
	}
	byHand := get[clusterv1.Cluster](e, "taken")
	e.must(equal("the Cluster made by hand being untouched", len(byHand.OwnerReferences) == 0 && byHand.DeletionTimestamp == nil, true))
	e.must(equal("the number of mutating calls", e.mutations(), 0))
}

// TestClaimAcrossZones has a virtual IP on shared networks, SSH keys, and a deletion that is blocked for a while.
func TestClaimAcrossZones(t *testing.T) {
	e := newEnv(t)
	wanted := e.exampleClaim(e.profile(func(p *platformv1.CloudProfile) {
		p.Spec.Zones = []platformv1.Zone{
			{Name: "zone1", Network: platformv1.Network{Name: "shared1"}},
			{Name: "zone2", Network: platformv1.Network{Name: "shared2"}},
		}
		p.Spec.VirtualIP = &platformv1.VirtualIP{CIDRs: []infrav1.CIDR{"127.251.15.0/24"}, KubeVIPImage: "kube-vip"}
	}))
	wanted.Spec.API.VirtualIP = e.virtualIPIn("127.251.15")
	wanted.Spec.SSH = &platformv1.SSH{AuthorizedKeys: []string{sshKey + " ops@laptop\n"}}
	team := e.tenant()
	team.applyClaim(wanted)
	e.must(equal("the endpoint", e.awaitClaim("demo", 3).Status.Endpoint, "https://"+wanted.Spec.API.VirtualIP+":6443"))
	e.must(equal("the number of zones in use", len(e.spread("demo")), 2))

	if !onSimulator(t, "a refused call") {
		team.deleteClaim("demo")
		return
	}
	const refusal = "the host is in maintenance"
	e.must(e.control.AddFault(e.ctx, simulator.Fault{Command: "destroyVirtualMachine", Effect: simulator.EffectError, Text: refusal}))
	team.do("delete", "kubernetesclusterclaim", "demo", "--wait=false")
	awaitReason[claim](e, "demo", platformv1.TypeClusterReady, cloudv1.ReasonCloudStackError, refusal)
	e.must(equal("the phase", get[claim](e, "demo").Status.Phase, platformv1.PhaseDeleting))
	e.must(e.control.ClearFaults(e.ctx))
	awaitGone[claim](e, "demo")
	e.expectBaseline()
}
