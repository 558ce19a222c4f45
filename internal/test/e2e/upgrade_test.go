package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource/unstructured/composite"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/backup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/release"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestUpgrade builds each release from the repository's history, gives it work, and then upgrades it to the checkout.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	for _, commit := range release.Commits {
		t.Run(commit[:7], func(t *testing.T) {
			e := newEnv(t)
			source, err := release.Source(e.ctx, e.Checkout, commit)
			e.must(err)
			old := &installedRelease{env: e.onWithExtras(sandbox.Options{Source: source}), source: source, first: commit == release.Commits[0]}
			cases := map[string]upgradeCase{"examples": upgradeExamples}
			if !old.first {
				cases["asleep"] = upgradeAsleep
				cases["rollout"] = upgradeInARollout
				cases["backup"] = restoreOldBackup
			}
			old.run(cases)
		})
	}
}

// An installedRelease is a management cluster that begins with an earlier release.
type installedRelease struct {
	*env
	source tools.Checkout
	// first is true of the release that had no hibernation, rollouts or backups, and no add-ons from another namespace.
	first bool
}

// An upgradeCase prepares something for the upgrade, calls awaitUpgrade, and checks what has become of it.
type upgradeCase func(t *testing.T, old *installedRelease, awaitUpgrade func())

// run has the cases share one upgrade, which comes when each has ended or waits for it.
func (old *installedRelease) run(cases map[string]upgradeCase) {
	var prepared, ended sync.WaitGroup
	upgrade := sync.OnceValue(func() error {
		prepared.Wait()
		return old.Upgrade(old.ctx, "v0.0.2")
	})
	prepared.Add(len(cases))
	for name, run := range cases {
		// As parallel subtests they could not count on running at the same time.
		ended.Go(func() {
			done := sync.OnceFunc(prepared.Done)
			defer done()
			old.T.Run(name, func(t *testing.T) {
				run(t, old, func() {
					done()
					if err := upgrade(); err != nil {
						t.Fatal(err)
					}
				})
			})
		})
	}
	ended.Wait()
}

// host gives a test of the shared management cluster a namespace of the same name in this one.
func (old *installedRelease) host(e *env) *env {
	hosted := *e
	hosted.management = old.management
	hosted.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})
	e.Cleanup(hosted.describeFailure)
	return &hosted
}

// upgradeExamples has the release's own examples of each layer, and add-ons.
func upgradeExamples(t *testing.T, old *installedRelease, awaitUpgrade func()) {
	e, examples := old.host(old.within(t)), old.source.Path("examples")
	e.create(sandbox.Credentials(e.ns, credentialsName, e.cs.URL(), e.cs.User()))
	e.withExtras()
	addOns := old.offerAddOns(e, "default")

	e.kubectl("apply", "-f", filepath.Join(examples, "claim", "claim.yaml"), "-f", filepath.Join(examples, "managed", "affinitygroup.yaml"))
	e.apply(e.generate(filepath.Join(examples, "cluster-api", "cluster-template-shared.yaml"), "plain", 1, 1,
		"CLOUDSTACK_NETWORK_NAME=shared1", "CLUSTER_ENDPOINT_IP="+e.virtualIP(1), "KUBE_VIP_IMAGE=kube-vip"))
	key := e.applyKeyPair()
	e.awaitClaim("demo", 3)
	e.awaitAvailable("plain", 2)
	e.awaitExtras(key)
	awaitReason[cloudv1.AffinityGroup](e, "web", xpv2.TypeReady, xpv2.ReasonAvailable)
	addOns.use()
	parts, inventory, mutations := e.parts(), e.inventory(), e.mutations()
	vms := e.vmIDs()

	const flags = "/spec/deploymentTemplate/spec/template/spec/containers/0/args"
	e.kubectl("patch", "deploymentruntimeconfig", "provider-cloudstack", "--type=json",
		"-p", `[{"op":"add","path":"`+flags+`/-","value":"--debug"}]`)

	awaitUpgrade()
	config := e.kubectl("get", "deploymentruntimeconfig", "provider-cloudstack", "-o", "jsonpath={.spec}")
	e.must(equal("whether the operator's flag is kept", strings.Contains(config, "--debug"), true))
	e.reconcileComposites()
	e.expectSame("the clusters' parts", parts, e.parts())
	e.reconcileAll(managedKinds()[1:]...)
	e.awaitUpToDate(key)
	addOns.awaitTakenOver(e)
	e.awaitClaim("demo", 3)
	e.awaitAvailable("plain", 2)
	e.expectSame("the clusters' parts", parts, e.parts())
	e.expectSame("CloudStack's resources", inventory, e.inventory())
	e.must(equal("the number of mutating calls", e.mutations(), mutations))

	edit(e, "demo", func(c *claim) { c.Spec.Workers[0].Replicas = new(int32(3)) })
	e.scale("plain-workers", 2)
	e.awaitClaim("demo", 4)
	e.awaitAvailable("plain", 3)
	for id := range strings.FieldsSeq(vms) {
		e.must(equal("whether VM "+id+" is still there", strings.Contains(e.vmIDs(), id), true))
	}
	e.must(equal("the number of deploys", e.calls()["deployVirtualMachine"], len(e.made(simulator.KindVirtualMachine))))
	addOns.expectPruning()
	e.awaitClaim("demo", 4)

	remove[cloudv1.AffinityGroup](e, "web")
	e.awaitRefusal("is protected", "kubernetesclusterclaim", "demo")
	edit(e, "demo", func(c *claim) { c.Spec.DeletionProtection = new(false) })
	remove[claim](e, "demo")
	e.deleteExtras(key)
	e.deleteClusters("plain")
	awaitGone[cloudv1.AffinityGroup](e, "web")
	awaitGone[claim](e, "demo")
	e.expectBaseline()
	addOns.expectOwnSecret(e)
}

// createSmallClaim creates the claim demo, with one control-plane machine and so many workers, and waits for it.
func (e *env) createSmallClaim(profile string, workers int32) {
	e.Helper()
	wanted := e.exampleClaim(profile)
	wanted.Spec.DeletionProtection = new(false)
	wanted.Spec.Workers[0].Replicas = &workers
	e.create(wanted)
	e.awaitClaim("demo", 1+int(workers))
}

// upgradeAsleep has add-ons too, which can be taken over only once the cluster is awake.
func upgradeAsleep(t *testing.T, old *installedRelease, awaitUpgrade func()) {
	e := old.host(newEnvOn(t, shared))
	profile := e.profile(nil)
	addOns := old.offerAddOns(e, profile)
	e.createSmallClaim(profile, 1)
	addOns.use()
	edit(e, "demo", func(c *claim) { c.Spec.Hibernated = new(true) })
	vms := e.awaitAsleep("demo")
	mutations := e.mutations()

	awaitUpgrade()
	e.reconcileComposites()
	e.reconcileAll(managedKinds()[1:]...)
	e.expectSame("the sleeping VMs", vms, e.awaitAsleep("demo"))
	e.must(equal("the number of mutating calls", e.mutations(), mutations))

	edit(e, "demo", func(c *claim) { c.Spec.Hibernated = nil })
	addOns.awaitTakenOver(e)
	e.awaitClaim("demo", 2)
	e.expectSame("the control plane", vms, e.controlPlaneVMs("demo"))
	e.must(equal("the number of deploys, with the worker that came back", e.calls()["deployVirtualMachine"], 3))
	e.deleteClaims("demo")
}

// upgradeInARollout upgrades while CloudStack is deploying the first machine of a new image.
func upgradeInARollout(t *testing.T, old *installedRelease, awaitUpgrade func()) {
	needsSimulator(t, "a job that is held")
	e := old.host(newEnvOn(t, shared))
	profile := e.profile(nil)
	e.createSmallClaim(profile, 1)
	e.offerPatchedImage(profile, "demo")
	releaseJobs := e.holdJobs("deployVirtualMachine")
	e.create(&platformv1.FleetRollout{ObjectMeta: metav1.ObjectMeta{Name: profile}, Spec: platformv1.FleetRolloutSpec{Profile: profile}})
	e.awaitCalls("deployVirtualMachine", 3)
	e.awaitRollout(profile, platformv1.RolloutProgressing, "updating "+e.ns+"/demo")

	awaitUpgrade()
	e.reconcileAll(platformv1.GroupVersion.WithKind(platformv1.ClusterKind))
	e.must(e.rolloutIs(profile, platformv1.RolloutProgressing, "updating "+e.ns+"/demo"))
	releaseJobs()
	e.awaitRollout(profile, platformv1.RolloutComplete, "all clusters are up to date")
	e.expectPatched("demo", 2)
	e.must(equal("the number of deploys, with each machine replaced once", e.calls()["deployVirtualMachine"], 4))
	e.deleteClaims("demo")
}

// restoreOldBackup brings a cluster that has only known the release to the shared management cluster, which runs the checkout.
func restoreOldBackup(t *testing.T, old *installedRelease, awaitUpgrade func()) {
	target := newEnvOn(t, shared)
	e := old.host(target)
	profile := e.profile(nil)
	addOns := old.offerAddOns(e, profile)
	e.createSmallClaim(profile, 0)
	addOns.use()

	key, err := age.GenerateHybridIdentity()
	e.must(err)
	file := filepath.Join(t.TempDir(), "team.backup")
	_, err = process.Run(e.ctx, process.Spec{
		Name: "the release's plugin",
		Path: old.source.Path("bin", "kubectl-cloudstack"),
		Args: []string{"backup", file, "-n", e.ns, "--recipient", key.Recipient().String()},
		Env:  slices.Concat(e.Env(), sandbox.PrivateHome(e.Dir)),
	})
	e.must(err)
	e.pause("demo")
	inventory, mutations := e.inventory(), e.mutations()

	// The restore has no need of the upgrade, but would hold it up.
	awaitUpgrade()
	// The release's backups lack the Secret that a secretName names, so the team has to bring that itself.
	addOns.secret = &corev1.Secret{ObjectMeta: e.meta(addOns.secret.Name), Type: addOns.secret.Type, Data: addOns.secret.Data}
	target.create(addOns.secret)
	restored := report[backup.Report](target, 0, "", "restore", file, "--identity", e.file(key.String()))
	e.must(equal("the outcome", restored.Clusters[0].Outcome, backup.Running))
	addOns.awaitTakenOver(target)
	target.awaitMachines("demo", 1, "Running", running)
	target.awaitClaim("demo", 1)
	e.expectSame("CloudStack's resources", inventory, e.inventory())
	e.must(equal("the number of mutating calls", e.mutations(), mutations))
	target.deleteClaims("demo")
}

// parts lists the objects whose replacement would replace something in CloudStack.
func (e *env) parts() []string {
	return strings.Fields(e.kubectl("get", "cloudstack,machines,machinesets,kubeadmconfigtemplates,cloudstackmachinetemplates",
		"-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name}/{.metadata.uid}/{.metadata.deletionTimestamp} {end}`))
}

func (e *env) expectSame(what string, before, now any) {
	e.Helper()
	if diff := cmp.Diff(before, now); diff != "" {
		e.Fatalf("%s have changed (-before +now):\n%s", what, diff)
	}
}

func (e *env) reconcileComposites() {
	e.Helper()
	e.reconcileAll(platformv1.GroupVersion.WithKind(platformv1.ClusterKind))
	e.reconcileAll(compositeKinds()...)
}

// reconcileAll has every object of some kinds reconciled once more, and waits until that has gone well.
func (e *env) reconcileAll(kinds ...schema.GroupVersionKind) {
	e.Helper()
	for _, kind := range kinds {
		for _, listed := range e.metadataOf(kind) {
			object, key := composite.New(composite.WithGroupVersionKind(kind)), client.ObjectKeyFromObject(&listed)
			// Only another reconcile makes the condition true again.
			e.must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
				e.must(e.kube.Get(e.ctx, key, &object.Unstructured))
				object.SetConditions(xpv2.Condition{
					Type: xpv2.TypeSynced, Status: corev1.ConditionUnknown, Reason: "Upgraded", LastTransitionTime: metav1.Now(),
				})
				return e.kube.Status().Update(e.ctx, &object.Unstructured)
			}))
			e.kubectl("annotate", kind.Kind+"."+kind.Version+"."+kind.Group, listed.Name,
				meta.AnnotationKeyReconcileRequestedAt+"=after-the-upgrade")
			e.eventually(fmt.Sprint(kind.Kind, " ", listed.Name, " to be reconciled"), func() error {
				e.must(e.kube.Get(e.ctx, key, &object.Unstructured))
				if synced := object.GetCondition(xpv2.TypeSynced); synced.Status != corev1.ConditionTrue {
					return fmt.Errorf("it is not synced: %s %s", synced.Reason, synced.Message)
				}
				return nil
			})
		}
	}
}
