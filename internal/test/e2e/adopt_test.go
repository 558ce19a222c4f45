package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/adopt"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/orphans"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const addOn = `
apiVersion: v1
kind: ConfigMap
metadata: {name: add-on}
data: {manifest: '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "add-on"}}'}
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: add-on}
spec:
  clusterSelector: {matchLabels: {add-on: wanted}}
  resources: [{kind: ConfigMap, name: add-on}]
`

// TestAdopt takes over two clusters of CAPC's: one with guests on an isolated network, by the plugin,
// and a bare one on a shared network, with interruptions all along the way.
func TestAdopt(t *testing.T) {
	target := newEnv(t)
	source := target.startCAPC()
	source.create(sandbox.Credentials(source.ns, credentialsName, source.cs.URL(), source.cs.User()))
	remove[corev1.Secret](target, credentialsName)

	// CAPC has no soft affinity.
	source.apply(strings.ReplaceAll(source.generate(source.example("cluster-template.yaml"), "prod", 1, 1), "soft-anti", "anti"))
	source.apply(addOn)
	source.provide("prod", 2)
	source.bareCluster("edge", source.onShared(1))
	spread := machineOf("medium")
	spread.Affinity, spread.DiskOffering.Name = infrav1.AffinityAnti, "disk-10g"
	source.pool("edge", "edge", 2, spread)
	source.provide("edge", 2)
	source.awaitAvailable("prod", 2)
	source.kubectl("label", "cluster/prod", "add-on=wanted")
	source.eventually("the add-on to be applied", func() error {
		applied := source.kubectl("get", "clusterresourcesetbindings", "-o", "jsonpath={.items[*].spec.bindings[*].resources[*].applied}")
		return equal("its binding", applied, "true")
	})
	m := &migration{source: source, target: target, from: "--from-kubeconfig=" + source.Kubeconfig}

	// Nothing happens without the grant, or without being told to act.
	asCAPCLeftIt := target.inventory()
	refused := report[adopt.Plan](target, 1, "", "adopt", "prod", m.from, "--execute", "--unencrypted")
	if !strings.Contains(fmt.Sprint(refused.Problems), configv1.AnnotationAllowImport) {
		t.Fatalf("without the grant, the problems are %q", refused.Problems)
	}
	edit(source.env, credentialsName, func(s *corev1.Secret) { s.Annotations = map[string]string{configv1.AnnotationAllowImport: source.ns} })
	var actions []string
	for _, r := range report[adopt.Plan](target, 0, "", "adopt", "prod", m.from).Resources {
		actions = append(actions, r.Action+" "+r.Kind)
	}
	planned := strings.Join(slices.Compact(slices.Sorted(slices.Values(actions))), ", ")
	target.must(equal("the plan", planned,
		"take over AffinityGroup, take over EgressRule, take over FirewallRule, "+
			"take over LoadBalancerMember, take over LoadBalancerRule, take over Network, take over PublicIP, take over VirtualMachine"))
	m.expectWithCAPC("prod", asCAPCLeftIt)
	report[adopt.Plan](target, 1, "", "adopt", "prod", m.from, "--release-source", "--execute")
	if found := report[orphans.Report](target, 2, "", "orphans", "--secret=none"); len(found.Unsearched) == 0 {
		t.Error("a Secret that is missing was searched")
	}

	m.adoptWithInterruptions(asCAPCLeftIt)
	m.adoptByPlugin()
	target.deleteClusters("prod", "edge")
	target.expectBaseline()
}

type migration struct {
	source capc
	target *env
	from   string
}

func (e *env) providerIDs(cluster string) string {
	var ids []string
	for _, machine := range e.machines(cluster) {
		ids = append(ids, machine.Name+" "+machine.Spec.ProviderID)
	}
	return fmt.Sprint(ids, get[clusterv1.Cluster](e, cluster).Spec.ControlPlaneEndpoint)
}

// expectWithCAPC checks that a cluster is the source's alone, and CloudStack as it was.
func (m *migration) expectWithCAPC(cluster string, inventory simulator.Inventory) {
	m.target.Helper()
	if paused := get[clusterv1.Cluster](m.source.env, cluster).Spec.Paused; paused != nil && *paused {
		m.target.Fatal("the source is paused")
	}
	left := m.target.kubectl("get", "clusters,machines,machinesets,machinedeployments,kubeadmconfigs,"+
		"cloudstackclusters,cloudstackmachines,cloudstackmachinetemplates,managed", "-o", "name")
	if strings.Contains(left, "/"+cluster) {
		m.target.Fatalf("the target still has:\n%s", left)
	}
	if diff := cmp.Diff(inventory, m.target.inventory()); diff != "" {
		m.target.Fatalf("CloudStack has changed (-before +now):\n%s", diff)
	}
}

// expectOnlyTags checks that nothing has been deployed, destroyed or otherwise changed.
func (m *migration) expectOnlyTags(before map[string]int) {
	m.target.Helper()
	for command, n := range m.target.calls() {
		if simulator.IsMutating(command) && !strings.HasSuffix(command, "Tags") && n != before[command] {
			m.target.Fatalf("%s was called %d times", command, n-before[command])
		}
	}
}

func (m *migration) adoptByPlugin() {
	target, source := m.target, m.source
	before, calls, machines := target.inventory(), target.calls(), source.providerIDs("prod")
	backup := filepath.Join(target.TempDir(), "backup.yaml")
	run := func(code int, flags ...string) adopt.Plan {
		target.Helper()
		args := append([]string{"adopt", "prod", m.from, "--backup", backup, "--execute", "--unencrypted"}, flags...)
		return report[adopt.Plan](target, code, "", args...)
	}
	run(0)
	target.awaitAvailable("prod", 2)
	run(0, "--undo")
	m.expectWithCAPC("prod", before)
	run(0)
	target.awaitAvailable("prod", 2)
	target.must(equal("the machines and the endpoint", target.providerIDs("prod"), machines))
	target.must(equal("the steps of a second run", len(run(0).Steps), 0))
	m.expectOnlyTags(calls)
	target.kubectl("get", "clusterresourceset/add-on", "configmap/add-on", "clusterresourcesetbinding/prod")

	content, err := os.ReadFile(backup)
	target.must(err)
	for _, part := range []string{"kind: " + failureDomainKind, "name: prod-ca", "name: " + credentialsName, "kind: KubeadmControlPlane"} {
		if !strings.Contains(string(content), part) {
			target.Errorf("the backup lacks %q", part)
		}
	}
	if info, err := os.Stat(backup); err != nil || info.Mode().Perm() != 0o600 {
		target.Errorf("others can read the backup: %v, %v", info, err)
	}

	target.scale("prod-workers", 2)
	target.awaitAvailable("prod", 3)
	m.expectRefusal("prod", "lose the new ones", "--undo")
	calls = target.calls()
	run(0, "--release-source")
	m.expectOnlyTags(calls)
	remains := source.kubectl("get", "clusters,machines,cloudstackclusters,cloudstackmachines,"+
		"cloudstackfailuredomains,kubeadmcontrolplanes", "-o", "name")
	target.must(equal("what the source has left", remains, ""))
	found := report[orphans.Report](target, 0, "", "orphans")
	target.must(equal("what cannot be judged", fmt.Sprint(found.Unjudged), "[]"))

	target.scale("prod-workers", 1)
	target.awaitAvailable("prod", 2)
	target.upgrade("prod", "prod", "prod-workers", "v1.34.1")
	target.awaitMembers("prod", 1)
}
