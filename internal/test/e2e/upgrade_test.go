package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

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
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/release"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// TestUpgrade builds each release from the repository's history, gives it work with its own
// examples, and then upgrades it to the checkout.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	for _, commit := range release.Commits {
		t.Run(commit[:7], func(t *testing.T) {
			e := newEnv(t)
			source, err := release.Source(e.ctx, e.Checkout, commit)
			e.must(err)
			e = e.onWithExtras(sandbox.Options{Source: source})
			e.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})
			e.create(sandbox.Credentials(e.ns, credentialsName, e.cs.URL(), e.cs.User()))
			e.withExtras()

			e.kubectl("apply", "-f", source.Path("examples", "claim", "claim.yaml"), "-f", source.Path("examples", "managed", "affinitygroup.yaml"))
			e.apply(e.generate(source.Path("examples", "cluster-api", "cluster-template-shared.yaml"), "plain", 1, 1,
				"CLOUDSTACK_NETWORK_NAME=shared1", "CLUSTER_ENDPOINT_IP="+e.virtualIP(1), "KUBE_VIP_IMAGE=kube-vip"))
			key := e.applyKeyPair()
			e.awaitClaim("demo", 3)
			e.awaitAvailable("plain", 2)
			e.awaitExtras(key)
			awaitReason[cloudv1.AffinityGroup](e, "web", xpv2.TypeReady, xpv2.ReasonAvailable)
			parts, inventory, mutations := e.parts(), e.inventory(), e.mutations()
			vms := e.vmIDs()

			const flags = "/spec/deploymentTemplate/spec/template/spec/containers/0/args"
			e.kubectl("patch", "deploymentruntimeconfig", "provider-cloudstack", "--type=json",
				"-p", `[{"op":"add","path":"`+flags+`/-","value":"--debug"}]`)

			e.must(e.Upgrade(e.ctx, "v0.0.2"))
			config := e.kubectl("get", "deploymentruntimeconfig", "provider-cloudstack", "-o", "jsonpath={.spec}")
			e.must(equal("whether the operator's flag is kept", strings.Contains(config, "--debug"), true))
			e.reconcileAll(slices.Concat([]schema.GroupVersionKind{platformv1.GroupVersion.WithKind(platformv1.ClusterKind)}, compositeKinds())...)
			e.expectSame("the clusters' parts", parts, e.parts())
			e.reconcileAll(managedKinds()[1:]...)
			e.awaitUpToDate(key)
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

			remove[cloudv1.AffinityGroup](e, "web")
			e.awaitRefusal("is protected", "kubernetesclusterclaim", "demo")
			edit(e, "demo", func(c *claim) { c.Spec.DeletionProtection = new(false) })
			remove[claim](e, "demo")
			e.deleteExtras(key)
			e.deleteClusters("plain")
			awaitGone[cloudv1.AffinityGroup](e, "web")
			awaitGone[claim](e, "demo")
			e.expectBaseline()
		})
	}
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
