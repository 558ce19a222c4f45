package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/check"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func (e *env) check(code int, manifests string) check.Report {
	e.Helper()
	return report[check.Report](e, code, manifests, "check", "-f", "-")
}

// expectProblems wants each problem as its object, field and reason, and some words of its message.
func (e *env) expectProblems(manifests string, want map[string]string) {
	e.Helper()
	file, problems := e.file(manifests), map[string]string{}
	for _, p := range report[check.Report](e, 1, "", "check", "-f", file).Problems {
		e.must(equal("the file", p.File, file))
		key := strings.Join([]string{p.Object, p.Field, p.Reason}, " ")
		if problems[key] += p.Message; strings.Contains(problems[key], want[key]) && want[key] != "" {
			problems[key] = want[key]
		}
	}
	if diff := cmp.Diff(want, problems); diff != "" {
		e.Errorf("the problems (-want +got):\n%s", diff)
	}
}

func actionsOf(cluster check.Cluster) string {
	var actions []string
	for _, r := range cluster.Resources {
		actions = append(actions, fmt.Sprint(r.Action, " ", r.Kind))
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(actions))), ", ")
}

const productionSecrets = `---
{apiVersion: v1, kind: Secret, metadata: {namespace: crossplane-system, name: registry-login}, stringData: {username: a, password: b}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: crossplane-system, name: log-shipper}, stringData: {token: c}}
`

func TestCheckPassesEveryExample(t *testing.T) {
	needsSimulator(t, "a global setting that shows free addresses")
	e := newEnv(t)
	e.liftLimits()
	routedIP, mutations := e.createRoutedNetwork("routed"), e.mutations()
	e.must(e.control.UpdateSettings(e.ctx, simulator.Settings{ListSharedAddresses: new(true)}))
	const natted = "create LoadBalancerRule, create Network, "
	templates := map[string]string{
		e.example("cluster-template.yaml"): "create EgressRule, create FirewallRule, " + natted + "create PublicIP, create VirtualMachine",
		e.example("cluster-template-vpc.yaml"): natted +
			"create NetworkACL, create NetworkACLRule, create PublicIP, create VPC, create VirtualMachine",
		e.example("cluster-template-routed.yaml"): "borrow Network, create RoutingFirewallRule, create VirtualMachine",
		e.example("cluster-template-shared.yaml"): "borrow Network, create VirtualMachine",
	}
	if capc := capcTemplate("cluster-template.yaml"); capc != "" {
		templates[capc] = templates[e.example("cluster-template.yaml")]
	}
	for template, want := range templates {
		variables := []string{"CLOUDSTACK_VPC_NAME=demo", "KUBE_VIP_IMAGE=kube-vip"}
		if strings.Contains(template, "-shared") {
			variables = append(variables, "CLOUDSTACK_NETWORK_NAME=shared1", "CLUSTER_ENDPOINT_IP="+e.virtualIP(1))
		} else if strings.Contains(template, "-routed") {
			variables = append(variables, "CLOUDSTACK_NETWORK_NAME=routed",
				"CLOUDSTACK_NETWORK_OFFERING=DefaultRoutedNetworkOffering", "CLUSTER_ENDPOINT_IP="+routedIP)
		}
		got := e.check(0, e.generate(template, "demo", 3, 2, variables...))
		e.must(equal("the warnings for "+template, fmt.Sprint(got.Warnings), "[]"))
		e.must(equal("the plan of "+template, actionsOf(got.Clusters[0]), want))
	}
	class, err := os.ReadFile(e.example("clusterclass-cloudstack.yaml"))
	e.must(err)
	e.check(0, string(class)+"\n---\n"+e.generate(e.example("cluster-template-topology.yaml"), "demo", 1, 1))

	for _, name := range []string{"kube-v1.33.5", "kube-v1.34.3"} {
		_, err := e.cs.AddTemplate(e.ctx, simulator.Template{Name: name})
		e.must(err)
	}
	e.markBaseline()
	// The examples' profiles name keys in crossplane-system, which the manifests supply here.
	keys := get[corev1.Secret](e, credentialsName)
	keys.APIVersion, keys.Kind, keys.Namespace = "v1", "Secret", "crossplane-system"
	keys.Annotations = map[string]string{"cloudstack.crossplane.io/allowed-namespaces": "*"}
	for folder, clusters := range map[string]int{"claim": 3, "argocd": 1, "managed": 0, "extras": 0} {
		args := []string{"check", "-R", "-f", e.Checkout.Path("examples", folder), "-f", e.manifestOf(keys)}
		if folder == "argocd" {
			// Argo CD supplies the namespace of a team's folder, and the platform team its CNI.
			args = append(args, "-n", "team-a", "-f", e.file(e.sourceOf("crossplane-system", addOnOf("cni", ""), "configmap", "cni")))
		}
		if folder == "claim" {
			cni := e.sourceOf("crossplane-system", addOnOf("cni", ""), "configmap", "cni")
			args = append(args, "-f", e.file(cni), "-f", e.file(productionSecrets))
		}
		got := report[check.Report](e, 0, "", args...)
		e.must(equal("the clusters in "+folder, len(got.Clusters), clusters))
	}
	e.expectBaseline()
	e.must(equal("the changes in CloudStack", e.mutations(), mutations))
	e.awaitNoObjects()
}

func TestCheckReadsManifestsAsPeopleSaveThem(t *testing.T) {
	e := newEnv(t)
	clean := e.generate(e.example("cluster-template.yaml"), "demo", 1, 1, "CLOUDSTACK_TEMPLATE_NAME=kub")
	objects, err := controlplane.Decode([]byte(clean))
	e.must(err)
	list, err := json.MarshalIndent(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}, "", "\t")
	e.must(err)
	want := e.check(1, clean)
	for name, manifests := range map[string]string{
		"CRLF and a byte-order mark": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"empty documents and comments": "---\n# A cluster.\n---\n\n---\n" +
			strings.ReplaceAll(clean, "\n---\n", "\n--- # next\n# More.\n") + "\n---\n",
		"a List in JSON": "\ufeff" + string(list),
		"kinds that are not ours": clean + "\n---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}\n---\n" +
			"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [a.yaml]\n",
	} {
		if diff := cmp.Diff(want, e.check(1, manifests)); diff != "" {
			t.Errorf("%s (-clean +got):\n%s", name, diff)
		}
	}

	folder := t.TempDir()
	e.must(os.WriteFile(filepath.Join(folder, "cluster.yml"), []byte("\ufeff"+clean), 0o600))
	e.must(os.WriteFile(filepath.Join(folder, "broken.yaml"), []byte("apiVersion: v1\nstringData: {key: hunter2}\n"), 0o600))
	stdout, _, code := e.plugin("", "check", "-f", folder)
	if code != 1 || !strings.Contains(stdout, "broken.yaml") || !strings.Contains(stdout, `"kube"`) || strings.Contains(stdout, "hunter2") {
		t.Errorf("a folder with a broken file gave %d:\n%s", code, stdout)
	}
	if _, stderr, code := e.plugin("", "check", "-f", "missing.yaml"); code != 2 || !strings.Contains(stderr, "missing.yaml") {
		t.Errorf("a missing file gave %d: %s", code, stderr)
	}
	huge := strings.Repeat("#", 16<<20+1)
	if _, stderr, code := e.plugin(huge, "check", "-f", "-"); code != 2 || !strings.Contains(stderr, "larger than 16 MiB") {
		t.Errorf("too much input gave %d: %s", code, stderr)
	}
	if _, stderr, code := e.plugin("# Nothing.\n", "check", "-f", "-"); code != 2 || !strings.Contains(stderr, "no objects") {
		t.Errorf("empty input gave %d: %s", code, stderr)
	}
}

func TestCheckNamesEveryProblem(t *testing.T) {
	e := newEnv(t)
	generate := func(variables ...string) string {
		return e.generate(e.example("cluster-template.yaml"), "demo", 3, 2, variables...)
	}
	const (
		cluster      = "CloudStackCluster/demo "
		controlPlane = "CloudStackMachineTemplate/demo-cp spec.template.spec."
		workers      = "CloudStackMachineTemplate/demo-workers spec.template.spec."
	)
	for range 2 {
		_, err := e.cs.AddServiceOffering(e.ctx, simulator.ServiceOffering{Name: "twin", Cores: 2, MemoryMiB: 4096})
		e.must(err)
	}
	e.expectProblems(generate("CLOUDSTACK_ZONE_NAME=zone-1", "CLOUDSTACK_CONTROL_PLANE_MACHINE_OFFERING=small",
		"CLOUDSTACK_WORKER_MACHINE_OFFERING=twin", "CLOUDSTACK_TEMPLATE_NAME=kub", "CLOUDSTACK_SSH_KEY_NAME=op"), map[string]string{
		cluster + "spec.failureDomains[0].zone NotFound": `nearest name is "zone1"`,
		controlPlane + "offering OfferingTooSmall":       "at least 2 cores",
		workers + "offering Ambiguous":                   "twin",
		controlPlane + "template NotFound":               `nearest name is "kube"`, workers + "template NotFound": "kube",
		controlPlane + "sshKey NotFound": `nearest name is "ops"`, workers + "sshKey NotFound": "ops",
	})
	e.expectProblems(generate("CLOUDSTACK_SECRET_NAME=none"),
		map[string]string{cluster + "spec.failureDomains[0].acsEndpoint CredentialsNotFound": "none"})
	e.expectProblems(strings.Replace(generate(), "  failureDomains:", "  failureDomain: x\n  failureDomains:", 1),
		map[string]string{cluster + "spec.failureDomain Invalid": "not declared"})
	e.expectProblems(generate("CLOUDSTACK_NETWORK_NAME=shared1"),
		map[string]string{cluster + "spec.controlPlaneEndpoint EndpointInvalid": "virtual IP"})

	// Five VMs fit, and the two more of a rolling upgrade do not.
	e.must(e.cs.SetLimits(e.ctx, theUser, simulator.Limits{simulator.ResourceVM: 6}))
	e.expectProblems(generate(),
		map[string]string{"Cluster/demo  QuotaExceeded": "leaves 6, and the manifests need 7 (5, and 2 for a rolling upgrade)"})
	e.must(e.cs.SetLimits(e.ctx, theUser, simulator.Limits{simulator.ResourceVM: 7}))
	if onSimulator(t, "a global setting that shows free addresses") {
		e.must(e.control.UpdateSettings(e.ctx, simulator.Settings{ListSharedAddresses: new(true)}))
		_, err := e.cs.AddSharedNetwork(e.ctx, simulator.SharedNetwork{Name: "tiny", Zone: "zone1", CIDR: "127.252.0.0/29"})
		e.must(err)
		e.expectProblems(generate("CLOUDSTACK_NETWORK_NAME=tiny", "CLUSTER_ENDPOINT_IP="+e.virtualIP(2)),
			map[string]string{"Cluster/demo  InsufficientCapacity": "need 7"})
	}

	// A running cluster keeps its resources, holds its endpoint, and is not counted twice.
	e.markBaseline()
	host := e.publicAddress()
	settings := isolated("net")
	settings.ControlPlaneEndpoint.Host = host
	e.bareCluster("live", settings)
	e.pool("live", "live", 2, machineOf("medium"))
	e.awaitProvisioned("live", 2)
	e.must(e.cs.SetLimits(e.ctx, theUser, simulator.Limits{simulator.ResourceVM: 3}))
	again := e.check(0, e.kubectl("get", "machinedeployment", "live", "-o", "yaml"))
	e.must(equal("the plan", actionsOf(again.Clusters[0]),
		"keep EgressRule, keep FirewallRule, keep LoadBalancerRule, keep Network, keep PublicIP, keep VirtualMachine"))
	e.must(e.cs.SetLimits(e.ctx, theUser, simulator.Limits{simulator.ResourceVM: -1}))
	e.expectProblems(generate("CLOUDSTACK_NETWORK_NAME=net", "CLUSTER_ENDPOINT_IP="+host),
		map[string]string{cluster + "spec.controlPlaneEndpoint EndpointInUse": "CloudStackCluster live"})
	e.tearDown("live")

	profile := e.profile(func(p *platformv1.CloudProfile) {
		p.Spec.Sizes[2].Offering, p.Spec.Versions[1].Template = "larg", "kub"
	})
	claim := e.exampleClaim(profile)
	claim.Spec.Workers[0].Size = "large"
	text := func() string {
		content, err := os.ReadFile(e.manifestOf(claim))
		e.must(err)
		return string(content)
	}
	e.expectProblems(text(), map[string]string{
		"KubernetesClusterClaim/demo spec.workers[0].size NotFound": `nearest name is "large"`,
		"KubernetesClusterClaim/demo spec.version NotFound":         "kube",
	})
	claim.Spec.Workers[0].Size = "huge"
	e.expectProblems(text(), map[string]string{"KubernetesClusterClaim/demo spec.workers[0].size SizeUnknown": "huge"})

	role, err := simulator.ReadRole(e.Checkout.Path("examples", "operations", "role.csv"))
	e.must(err)
	e.must(e.cs.SetRole(e.ctx, theUser, slices.DeleteFunc(role, func(command string) bool {
		return command == "assignToLoadBalancerRule" || command == "createVPC"
	})))
	e.expectProblems(generate(), map[string]string{"Cluster/demo  PermissionDenied": "does not allow assignToLoadBalancerRule"})
}
