package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource/unstructured/composed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/apis/extras"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// extra names a supporting resource. These tests do without its Go type, which links Terraform.
type extra struct{ kind, name string }

func newExtrasEnv(t *testing.T) *env { return newEnv(t).withExtras() }

// withExtras adds the provider config that the examples name, and gives the user both published roles.
func (e *env) withExtras() *env {
	var role []string
	for _, file := range []string{"role.csv", "role-extras.csv"} {
		allowed, err := simulator.ReadRole(e.Checkout.Path("examples", "operations", file))
		e.must(err)
		role = append(role, allowed...)
	}
	e.must(e.cs.SetRole(e.ctx, theUser, role))
	e.create(&configv1.ProviderConfig{
		ObjectMeta: e.meta("default"),
		Spec:       configv1.ProviderConfigSpec{SecretRef: configv1.SecretReference{Name: credentialsName}},
	})
	return e
}

// exampleOf returns an example's text, with pairs of old and new text replaced.
func (e *env) exampleOf(folder, kind string, replacements ...string) string {
	manifest, err := os.ReadFile(e.Checkout.Path("examples", folder, strings.ToLower(kind)+".yaml"))
	e.must(err)
	return strings.NewReplacer(replacements...).Replace(string(manifest))
}

// applyExtra applies an object whose parameters are given in YAML's flow style.
func (e *env) applyExtra(kind, name, parameters string) extra {
	e.Helper()
	e.apply(fmt.Sprintf("{apiVersion: %s/%s, kind: %s, metadata: {name: %s}, "+
		"spec: {providerConfigRef: {kind: ProviderConfig, name: default}, forProvider: {%s}}}",
		extras.Group, extras.Version, kind, name, parameters))
	return extra{kind, name}
}

func (e *env) applyKeyPair() extra {
	e.Helper()
	e.apply(e.exampleOf("extras", "SSHKeyPair"))
	return extra{"SSHKeyPair", "nodes"}
}

func (e *env) readExtra(x extra) (*composed.Unstructured, error) {
	o := composed.New()
	o.SetGroupVersionKind(schema.GroupVersionKind{Group: extras.Group, Version: extras.Version, Kind: x.kind})
	return o, e.kube.Get(e.ctx, types.NamespacedName{Namespace: e.ns, Name: x.name}, &o.Unstructured)
}

func (e *env) extra(x extra) *composed.Unstructured {
	e.Helper()
	o, err := e.readExtra(x)
	e.must(err)
	return o
}

func (e *env) idOfExtra(x extra) string { return meta.GetExternalName(e.extra(x)) }

func (e *env) patchExtra(x extra, patch string) {
	e.Helper()
	e.must(e.kube.Patch(e.ctx, &e.extra(x).Unstructured, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// awaitExtras waits until each is ready, synced and not blocked.
func (e *env) awaitExtras(all ...extra) {
	e.Helper()
	for _, x := range all {
		e.eventually(fmt.Sprint(x, " to be ready"), func() error {
			o := e.extra(x)
			ready, synced := o.GetCondition(xpv2.TypeReady), o.GetCondition(xpv2.TypeSynced)
			blocked := o.GetCondition(cloudv1.TypeBlocked)
			if ready.Status != corev1.ConditionTrue || synced.Status != corev1.ConditionTrue || blocked.Status == corev1.ConditionTrue {
				return fmt.Errorf("%v", o.Object["status"])
			}
			return nil
		})
	}
}

func (e *env) awaitExtraCondition(x extra, condition xpv2.ConditionType, why reason, words ...string) {
	e.Helper()
	e.eventually(fmt.Sprint(x, " to have ", why), func() error {
		o := e.extra(x)
		got := o.GetCondition(condition)
		if got.Reason != why || !containsAll(got.Message, words) {
			return fmt.Errorf("want the words %q in %v", words, o.Object["status"])
		}
		return nil
	})
}

func (e *env) awaitBlockedExtra(x extra, why reason, words ...string) {
	e.Helper()
	e.awaitExtraCondition(x, cloudv1.TypeBlocked, why, words...)
}

func (e *env) awaitObserved(x extra, field string, want any) {
	e.Helper()
	e.eventually(fmt.Sprint(x, " to report ", field), func() error {
		got, _ := e.extra(x).Object["status"].(map[string]any)["atProvider"].(map[string]any)
		return equal(field, fmt.Sprint(got[field]), fmt.Sprint(want))
	})
}

func (e *env) deleteExtras(all ...extra) {
	e.Helper()
	for _, x := range all {
		e.must(e.kube.Delete(e.ctx, &e.extra(x).Unstructured))
	}
	for _, x := range all {
		e.eventually(fmt.Sprint(x, " to go"), func() error {
			if o, err := e.readExtra(x); !apierrors.IsNotFound(err) {
				return fmt.Errorf("%v %w", o.Object["status"], err)
			}
			return nil
		})
	}
}

// awaitUpToDate waits for a new pass over each object in which upjet finds no difference.
func (e *env) awaitUpToDate(all ...extra) {
	e.Helper()
	for _, x := range all {
		o := e.extra(x)
		e.must(e.kube.Status().Patch(e.ctx, &o.Unstructured, client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":null}}`))))
		// The first annotation has upjet report that, and the second wakes the object.
		e.patchExtra(x, fmt.Sprintf(`{"metadata":{"annotations":{"upjet.upbound.io/test":"true","woken":%q}}}`, o.GetResourceVersion()))
	}
	for _, x := range all {
		e.awaitExtraCondition(x, "Test", "UpToDate")
	}
	e.awaitExtras(all...)
}

// expectNoDiff fails if further passes change anything in CloudStack.
func (e *env) expectNoDiff(all ...extra) {
	e.Helper()
	before := e.mutations()
	e.awaitUpToDate(all...)
	e.awaitUpToDate(all...)
	e.must(equal("the number of changes in CloudStack", e.mutations(), before))
}
