package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/backup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/argocd"
)

// TestDisasters takes one claim's cluster through a move, every mistaken deletion, and the loss of its
// management cluster. It needs two of its own, since one is killed and the other uninstalled.
func TestDisasters(t *testing.T) {
	first := newEnv(t)
	wanted := first.exampleClaim(first.profile(nil))
	wanted.Spec.Workers[0].Replicas = new(int32(1))
	first.create(wanted.DeepCopy())
	second := first.on(sandbox.Options{})
	first.awaitClaim("demo", 2)
	config, err := clientcmd.RESTConfigFromKubeConfig(get[corev1.Secret](first, "demo-kubeconfig").Data["value"])
	first.must(err)

	first.moveTo(second)
	second.deleteEveryPart(2)
	wanted.Spec.Workers[0].Replicas = new(int32(2))

	key, err := age.GenerateHybridIdentity()
	second.must(err)
	file := filepath.Join(t.TempDir(), "fleet.backup")
	report[backup.Summary](second, 0, "", "backup", file, "-A", "--recipient", key.Recipient().String())
	// A machine that the backup lacks.
	known := second.vmIDs()
	edit(second, "demo", func(c *claim) { *c.Spec.Workers[0].Replicas++ })
	second.awaitClaim("demo", 4)
	later := slices.DeleteFunc(second.machines("demo"), func(m clusterv1.Machine) bool { return strings.Contains(known, vmID(m)) })[0]
	inventory, mutations := second.inventory(), second.mutations()
	stopPolling := first.poll(config, time.Minute, client.ObjectKey{Namespace: "kube-system", Name: "kubeadm-config"})
	second.Stop()

	third := first.on(sandbox.Options{})
	a := third.syncClaim(wanted)
	third.expectBackupRefused(file, key)
	third.restoreStumbling(file, key)
	restored := report[backup.Report](third, 1, "", "restore", file, "--identity", third.file(key.String()))
	third.expectSame("the later VMs", []backup.VM{{Namespace: third.ns, Name: later.Name, ID: vmID(later)}}, restored.LaterVMs)
	third.must(equal("the outcome of one more run", restored.Clusters[0].Outcome, backup.Present))
	third.awaitClaim("demo", 3)
	a.awaitSettled()
	third.expectSame("CloudStack's resources", inventory, third.inventory())
	third.must(equal("the number of mutating calls", third.mutations(), mutations))
	polled := stopPolling()
	third.must(equal(fmt.Sprint("the number of failures among ", polled.sent, " requests"), polled.failed, 0))

	_, err = third.workload("demo", "delete", "node", later.Name)
	third.must(err)
	third.expungeVM(vmID(later))
	wanted.Spec.Version, wanted.Spec.Workers[0].Replicas = gitUpgradedVersion, new(int32(1))
	a.push(a.filesOf(wanted))
	a.awaitSettled()
	third.awaitClaim("demo", 2)

	// A prune cannot get past the protection.
	wanted.Spec.DeletionProtection = new(true)
	a.push(a.filesOf(wanted))
	a.awaitSettled()
	a.push(a.filesOf(nil))
	a.await("refused", func(s argocd.Status) bool { return strings.Contains(fmt.Sprint(s.Operation), "is protected") })
	edit(third, "demo", func(c *claim) { c.Spec.DeletionProtection = new(false) })
	a.push(map[string]string{"clusters/" + third.ns + "/README.md": "The cluster may go.\n"})
	awaitGone[claim](third, "demo")
	third.expectBaseline()

	for _, kind := range []string{"configurations", "functions", "providers"} {
		third.awaitRefusal("", kind+".pkg.crossplane.io", "--all")
		third.kubectl("delete", kind+".pkg.crossplane.io", "--all")
	}
	third.eventually("the kinds to go", func() error { return equal("the XRDs", third.kubectl("get", "xrd", "-o", "name"), "") })
}

// moveTo takes the steps of docs/backup.md.
func (e *env) moveTo(target *env) {
	inventory, mutations, file := e.inventory(), e.mutations(), filepath.Join(e.TempDir(), "team.backup")
	release := func() (stderr string, code int) {
		_, stderr, code = target.plugin("", "release", "demo", "--from-kubeconfig", e.Kubeconfig)
		return stderr, code
	}
	edit(e, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = new(true) })
	report[backup.Summary](e, 0, "", "backup", file, "--unencrypted")
	if complaint, code := release(); code != 2 || !strings.Contains(complaint, "has not been restored") {
		e.Fatalf("releasing before the restore gave %d: %s", code, complaint)
	}
	plan := report[backup.Report](target, 0, "", "restore", file, "--dry-run")
	platform := e.ns + "-platform"
	added := []string{"CloudProfile " + e.ns, "Namespace " + e.ns, "Namespace " + platform, "Secret " + platform + "/" + credentialsName}
	e.expectSame("what is added", added, slices.Sorted(slices.Values(plan.Added)))
	e.must(equal("what the dry run made", target.kubectl("get", "namespace", e.ns, "--ignore-not-found"), ""))
	e.must(equal("the outcome", report[backup.Report](target, 0, "", "restore", file).Clusters[0].Outcome, backup.Paused))
	if complaint, code := release(); code != 0 {
		e.Fatal(complaint)
	}
	e.awaitNoObjects()
	e.must(equal("what is left", e.kubectl("get", "kubernetesclusterclaims,kubernetesclusters", "-o", "name"), ""))

	edit(target, "demo", func(c *clusterv1.Cluster) { c.Spec.Paused = nil })
	target.awaitMachines("demo", 2, "Running", running)
	target.awaitClaim("demo", 2)
	e.expectSame("CloudStack's resources", inventory, e.inventory())
	e.must(equal("the number of mutating calls", e.mutations(), mutations))
}

// syncClaim has Argo CD bring a claim to a new management cluster, where it must stop at the old VMs.
func (e *env) syncClaim(wanted *claim) *app {
	e.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})
	e.profile(nil)
	ctx, cancel := context.WithTimeout(e.ctx, patience)
	defer cancel()
	argo, err := argocd.Start(ctx, e.ControlPlane)
	e.must(err)
	e.Cleanup(argo.Stop)
	g := e.gitOps(argo)
	g.commit(g.filesOf(wanted))
	a := g.watch(e.ns)
	g.argoKubectl("apply", "-f", g.file(g.kit("cluster-api.yaml", "legacy", e.ns)))
	a.awaitDegraded("an earlier cluster of this name", "kubectl cloudstack restore")
	manifest, err := yaml.Marshal(wanted)
	e.must(err)
	e.expectProblems(string(manifest), map[string]string{
		"KubernetesClusterClaim/demo metadata.name UntrackedVMs": "kubectl cloudstack restore",
	})
	return a
}

// filesOf returns the folder with a claim, or with nil without it.
func (g *gitOps) filesOf(c *claim) map[string]string {
	var manifest []byte
	if c != nil {
		var err error
		manifest, err = yaml.Marshal(c)
		g.must(err)
	}
	return map[string]string{
		"clusters/" + g.ns + "/README.md": "The folder outlasts the cluster.\n",
		"clusters/" + g.ns + "/demo.yaml": string(manifest),
	}
}

// restoreWith runs a restore that ends at a write for which stop is true.
func (e *env) restoreWith(file string, key age.Identity, stop func() bool) error {
	ctx, cancel := context.WithCancelCause(e.ctx)
	defer cancel(nil)
	ctx, expire := context.WithTimeout(ctx, patience)
	defer expire()
	pool, err := cloudstack.NewPool(cloudstack.Options{})
	e.must(err)
	defer pool.Close()
	store, err := graph.Open("management cluster", interruptible(e.Config, stop, cancel))
	e.must(err)
	_, err = backup.Restore(ctx, backup.Options{
		Store: store, File: file, Identities: []age.Identity{key}, Pool: pool, Progress: func(string, ...any) {},
	})
	return cmp.Or(context.Cause(ctx), err)
}

func (e *env) expectBackupRefused(file string, key age.Identity) {
	expect := func(file, words string) {
		e.Helper()
		if err := e.restoreWith(file, key, func() bool { return true }); err == nil || !strings.Contains(err.Error(), words) {
			e.Fatalf("the restore gave %v, want %q before any write", err, words)
		}
	}
	content, err := os.ReadFile(file)
	e.must(err)
	expect(e.file(string(content[:len(content)-1])), "truncated")

	platform := *e
	platform.ns += "-platform"
	edit(&platform, credentialsName, func(s *corev1.Secret) { s.Data[configv1.KeyInstallation] = []byte("other") })
	expect(file, `installation "default"`)
	edit(&platform, credentialsName, func(s *corev1.Secret) { delete(s.Data, configv1.KeyInstallation) })
}

// restoreStumbling runs a restore again and again, and lets it make a few writes each time.
func (e *env) restoreStumbling(file string, key age.Identity) {
	for allowed := int32(1); ; allowed++ {
		var writes atomic.Int32
		if err := e.restoreWith(file, key, func() bool { return writes.Add(1) > allowed }); !errors.Is(err, errInterrupted) {
			e.must(err)
			e.Logf("the restore was interrupted %d times", allowed-1)
			return
		}
	}
}

// TestOutdatedBackup restores a cluster with keys that are stale, after its control plane has been replaced.
func TestOutdatedBackup(t *testing.T) {
	e := newEnv(t)
	e.bareCluster("demo", e.onShared(1))
	e.machine("demo", "demo-aaaaa", true, machineOf("medium"))
	e.awaitProvisioned("demo", 1)
	file := filepath.Join(t.TempDir(), "team.backup")
	_, complaint, _ := e.plugin("", "backup", file)
	e.expectWords("the answer to a backup with no word on encryption", complaint, "--recipient", "--unencrypted")
	report[backup.Summary](e, 0, "", "backup", file, "--unencrypted")
	e.machine("demo", "demo-bbbbb", true, machineOf("medium"))
	e.awaitProvisioned("demo", 2)
	e.loseManagement("demo")
	mutations := e.mutations()
	outcome := func(flags ...string) backup.Outcome {
		return report[backup.Report](e, 1, "", append([]string{"restore", file}, flags...)...).Clusters[0].Outcome
	}

	e.must(equal("the outcome", outcome(), backup.Refused))
	e.awaitNoObjects()
	setKey := func(key string) {
		edit(e, credentialsName, func(s *corev1.Secret) { s.Data["secret-key"] = []byte(key) })
	}
	setKey("stale")
	e.must(equal("the outcome with stale keys", outcome(), backup.Unfinished))
	setKey(e.cs.User().SecretKey)
	e.must(equal("the outcome when insisting", outcome("--allow-outdated"), backup.Paused))
	e.must(equal("whether it is paused", *get[clusterv1.Cluster](e, "demo").Spec.Paused, true))
	e.must(equal("the number of mutating calls", e.mutations(), mutations))
}
