package e2e

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/guest"
)

const (
	megabyte      = 1_000_000
	addOnPassword = "hunter2"
)

// addOnOf returns a manifest of one ConfigMap.
func addOnOf(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: kube-system, name: %s}\ndata:\n  value: %q\n", name, value)
}

// largeAddOn fills such a manifest up to a megabyte.
func largeAddOn(name, value string) string {
	start := addOnOf(name, value) + "  filling: "
	return start + strings.Repeat("x", megabyte-len(start))
}

// sourceOf makes the manifest of a ConfigMap or a Secret as docs/add-ons.md says.
func (e *env) sourceOf(namespace, manifest string, kindAndName ...string) string {
	args := append([]string{"-n", namespace, "create"}, kindAndName...)
	return e.tool("kubectl", append(args, "--from-file", e.file(manifest), "--dry-run=client", "-o", "yaml")...)
}

func (e *env) storeSource(namespace, manifest string, kindAndName ...string) {
	e.tool("kubectl", "apply", "--server-side", "-f", e.file(e.sourceOf(namespace, manifest, kindAndName...)))
}

func (e *env) awaitAddOn(cluster, name, value string) {
	e.Helper()
	e.eventually("add-on "+name, func() error {
		got, err := e.workload(cluster, "-n", "kube-system", "get", "configmap", name, "-o", "jsonpath={.data.value}")
		return cmp.Or(err, equal("its value", got, value))
	})
}

func (e *env) textOf(object any) string {
	text, err := os.ReadFile(e.manifestOf(object))
	e.must(err)
	return string(text)
}

// TestAddOns has every source and every fault in one cluster, and more than one gRPC message could hold.
func TestAddOns(t *testing.T) {
	e := newEnv(t)
	const (
		script    = " $VAR ${VAR} $(cmd) {{ .x }} ${{ other.thing }}"
		variables = "${{ cluster.name }} ${{cluster.namespace}} https://${{ cluster.endpointHost }}:${{ cluster.endpointPort }} " +
			"${{ cluster.podCIDR }} ${{ cluster.serviceCIDR }}"
		typed = "--type=" + string(addonsv1.ClusterResourceSetSecretType)
	)
	shared := e.ns + "-platform"
	from := func(name string) *platformv1.AddOnSource {
		return &platformv1.AddOnSource{Namespace: shared, Name: name}
	}
	wanted := e.exampleClaim(e.profile(nil))
	wanted.Spec.Workers = nil
	profile := &platformv1.CloudProfile{}
	e.readExample(profile, "claim", "profile.yaml")
	profile.Spec.PodCIDR, profile.Spec.ServiceCIDR = "172.16.0.0/16", "172.17.0.0/16"
	profile.Name, profile.Spec.Credentials.Namespace, profile.Spec.AllowedNamespaces = e.ns, shared, []string{e.ns}
	profile.Spec.AddOns = []platformv1.AddOn{
		{Name: "mistyped", SecretName: "mistyped"},
		{Name: "missing", ConfigMapRef: from("missing")},
		{Name: "misspelt", Manifest: "{apiVersion: apps/v1, kind: DeamonSet, metadata: {namespace: kube-system, name: agent}}"},
		{Name: "refused", SecretRef: from("refused")},
		{Name: "unknown", ConfigMapRef: from("unknown")},
		{Name: "inline", Manifest: largeAddOn("inline", variables+script)},
		{Name: "open", ConfigMapRef: from("open")},
		{Name: "windows", ConfigMapRef: from("windows")},
		{Name: "closed", SecretRef: from("closed")},
		{Name: "own", SecretName: "own"},
	}
	e.storeSource(e.ns, addOnOf("mistyped", "mended"), "secret", "generic", "mistyped")
	e.storeSource(shared, addOnOf("Not_"+addOnPassword, ""), "secret", "generic", "refused")
	e.storeSource(shared, addOnOf("unknown", "${{ cluster.podCidr }}"), "configmap", "unknown")
	e.storeSource(shared, largeAddOn("open", variables+script), "configmap", "open")
	e.storeSource(shared, "\ufeff---\r\n"+strings.ReplaceAll(largeAddOn("windows", variables+script), "\n", "\r\n"), "configmap", "windows")
	e.storeSource(shared, largeAddOn("closed", variables+script)+" # "+addOnPassword, "secret", "generic", "closed")
	e.storeSource(e.ns, largeAddOn("own", variables+script), "secret", "generic", "own", typed)
	e.apply(e.textOf(profile), "--server-side", "--force-conflicts")

	const at = "KubernetesClusterClaim/demo spec.profile "
	e.expectProblems(e.textOf(wanted), map[string]string{
		at + "AddOnNotFound": "add-on missing: ConfigMap " + shared + "/missing was not found",
		at + "AddOnInvalid":  "add-on unknown: file.yaml: line 5: there is no variable cluster.podCidr",
		at + "AddOnRefused":  "add-on misspelt: DeamonSet agent: Kubernetes has no kind DeamonSet in apps/v1",
	})

	e.create(wanted)
	awaitReason[claim](e, "demo", platformv1.TypeClusterReady, platformv1.ReasonAddOnInvalid,
		"add-on mistyped: Secret "+e.ns+"/mistyped has the type Opaque",
		"add-on missing: ConfigMap "+shared+"/missing was not found",
		`add-on misspelt: DeamonSet agent: no matches for kind "DeamonSet"`,
		"add-on refused: object 1 of file.yaml: the API server answers 422 Invalid; FieldValueInvalid at metadata.name",
		"add-on unknown: file.yaml: line 5: there is no variable cluster.podCidr")
	status := get[claim](e, "demo").Status
	e.must(equal("the phase", status.Phase, platformv1.PhaseDegraded))
	expanded := fmt.Sprintf("demo %s %s 172.16.0.0/16 172.17.0.0/16%s", e.ns, status.Endpoint, script)
	for _, name := range []string{"inline", "open", "windows", "closed", "own"} {
		e.awaitAddOn("demo", name, expanded)
	}
	secrets := e.kubectl("get", "secrets", "--field-selector", strings.TrimPrefix(typed, "--"), "-o", "name")
	e.must(equal("the add-ons in the team's namespace", strings.TrimSpace(secrets), "secret/own"))
	seen := e.kubectl("get", "configmaps,events,kubernetesclusterclaims,kubernetesclusters,clusters", "-o", "json")
	e.must(equal("a Secret's content being elsewhere", strings.Contains(seen, addOnPassword), false))

	// The platform team mends them all, and the claim is not touched.
	remove[corev1.Secret](e, "mistyped")
	e.storeSource(e.ns, addOnOf("mistyped", "mended"), "secret", "generic", "mistyped", typed)
	e.storeSource(shared, addOnOf("missing", "mended"), "configmap", "missing")
	e.storeSource(shared, addOnOf("refused", "mended"), "secret", "generic", "refused")
	e.storeSource(shared, addOnOf("unknown", "mended"), "configmap", "unknown")
	profile.Spec.AddOns[2].Manifest = addOnOf("misspelt", "mended")
	e.apply(e.textOf(profile), "--server-side")
	e.awaitClaim("demo", 1)
	for _, a := range profile.Spec.AddOns[:5] {
		e.awaitAddOn("demo", string(a.Name), "mended")
	}

	e.tool("kubectl", "-n", shared, "delete", "configmap", "open")
	awaitReason[claim](e, "demo", platformv1.TypeClusterReady, platformv1.ReasonAddOnNotFound, "add-on open")
	e.must(equal("Ready", get[claim](e, "demo").GetCondition(xpv2.TypeReady).Status, corev1.ConditionTrue))
	e.awaitAddOn("demo", "open", expanded)

	remove[claim](e, "demo")
	awaitGone[claim](e, "demo")
	e.eventually("the garbage collector", func() error {
		return equal("what is left", e.kubectl("get", "configmaps,secrets", "-l", clusterv1.ClusterNameLabel, "-o", "name"), "")
	})
	e.must(equal("the owners of the team's Secret", len(get[corev1.Secret](e, "own").OwnerReferences), 0))
}

func agentOf(image string) string {
	return `
apiVersion: v1
kind: Secret
metadata: {namespace: kube-system, name: agent}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: kube-system, name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: ` + image + `}]}}
`
}

// TestAddOnChanges takes an add-on through an edit, a version that does not run, and its removal.
func TestAddOnChanges(t *testing.T) {
	e := newEnv(t)
	const filled = "ZmlsbGVk"
	store := func(image string) { e.storeSource(e.ns, agentOf(image), "configmap", "agent") }
	read := func(object, path string) string {
		value, err := e.workload("demo", "-n", "kube-system", "get", object, "--ignore-not-found", "-o", "jsonpath={"+path+"}")
		e.must(err)
		return value
	}
	expectImage := func(want string) {
		e.Helper()
		e.must(equal("the image", read("daemonset/agent", ".spec.template.spec.containers[0].image"), want))
	}
	revise := func(revision, message string) {
		e.Helper()
		edit(e, "demo", func(c *claim) { c.Spec.Revision = revision })
		e.eventually("revision "+revision, func() error {
			status := get[claim](e, "demo").Status
			taken := strings.Contains(string(status.ObservedSpec.Raw), `"revision":"`+revision+`"`) && !status.ProfileChanged
			return cmp.Or(equal("its being taken", taken, true), equal("the message", status.Message, message))
		})
	}
	store("v1")
	profile := e.profile(func(p *platformv1.CloudProfile) {
		p.Spec.AddOns = []platformv1.AddOn{{Name: "agent", ConfigMapRef: &platformv1.AddOnSource{Namespace: e.ns, Name: "agent"}}}
	})
	wanted := e.exampleClaim(profile)
	wanted.Spec.Workers = nil
	e.create(wanted)
	e.awaitClaim("demo", 1)
	_, err := e.workload("demo", "-n", "kube-system", "patch", "secret/agent", "-p", `{"data": {"key": "`+filled+`"}}`)
	e.must(err)

	store(guest.NeverReady)
	e.eventually("the edit to be pending", func() error {
		return equal("the pending changes", strings.Contains(fmt.Sprint(get[claim](e, "demo").Status.Pending), "add-on agent"), true)
	})
	expectImage("v1")
	revise("2", "waiting for add-on agent: DaemonSet agent is not ready")
	expectImage(guest.NeverReady)

	store("v2")
	revise("3", "")
	expectImage("v2")
	e.must(equal("what was filled in", read("secret/agent", ".data.key"), filled))

	edit(e, profile, func(p *platformv1.CloudProfile) { p.Spec.AddOns = nil })
	e.eventually("the removal to be pending", func() error {
		return equal("profileChanged", get[claim](e, "demo").Status.ProfileChanged, true)
	})
	expectImage("v2")
	revise("4", "")
	expectImage("")
	e.must(equal("the record", read("secret/cloudstack-add-on-agent", ".type"), ""))
}
