package xrd_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/apitest"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
)

const (
	capcAdmission = "../../../cluster/prerequisites/admission-capc.yaml"

	capcIsHere  = "(CAPC) is installed here"
	cannotShare = "cannot share a management cluster"
)

// schemaless returns a CRD that takes any object, and stores its last version.
func schemaless(group, kind string, scope extv1.ResourceScope, versions ...string) *extv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	crd := &extv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: extv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: extv1.CustomResourceDefinitionSpec{
			Group: group, Scope: scope, Names: extv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
		},
	}
	for i, version := range versions {
		crd.Spec.Versions = append(crd.Spec.Versions, extv1.CustomResourceDefinitionVersion{
			Name: version, Served: true, Storage: i == len(versions)-1,
			Schema: &extv1.CustomResourceValidation{OpenAPIV3Schema: &extv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
		})
	}
	return crd
}

func capcCRDs() (crds []*extv1.CustomResourceDefinition) {
	for _, kind := range []string{infrav1.ClusterKind, infrav1.MachineKind, infrav1.MachineTemplateKind} {
		crds = append(crds, schemaless(infrav1.GroupVersion.Group, kind, extv1.NamespaceScoped, "v1beta1", "v1beta2", "v1beta3"))
	}
	return append(crds, schemaless(infrav1.GroupVersion.Group, "CloudStackFailureDomain", extv1.NamespaceScoped, "v1beta2", "v1beta3"))
}

func configuration(source string) *unstructured.Unstructured {
	return &unstructured.Unstructured{
		Object: fields("apiVersion: pkg.crossplane.io/v1, kind: Configuration, metadata: {name: any}, spec: {package: '" + source + "'}"),
	}
}

func ourConfiguration() *unstructured.Unstructured {
	return configuration("registry.example.com/team/configuration-cloudstack:v0.1.0")
}

// A guardedCluster is an API server of its own, with Crossplane's kinds and the two policies.
type guardedCluster struct {
	client.Client
	t *testing.T
}

func newGuardedCluster(t *testing.T, first []*extv1.CustomResourceDefinition) guardedCluster {
	t.Helper()
	config, stop, err := apitest.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	config.QPS = -1
	must(envtest.InstallCRDs(config, envtest.CRDInstallOptions{MaxTime: 3 * time.Minute, CRDs: append(first,
		schemaless("pkg.crossplane.io", "Configuration", extv1.ClusterScoped, "v1"),
		schemaless("apiextensions.crossplane.io", "CompositeResourceDefinition", extv1.ClusterScoped, "v1", "v2"),
	)}))
	c := guardedCluster{must(client.New(config, client.Options{Scheme: apis.NewScheme(extv1.AddToScheme)})), t}
	for _, policy := range manifests(capcAdmission) {
		check(c.Create(t.Context(), policy))
	}
	return c
}

// expect waits for an answer to a dry run, since a policy takes a moment to come into force.
func (c guardedCluster) expect(object client.Object, refusal string) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	if err := controlplane.Await(ctx, "the answer to "+object.GetName(), func() error {
		wanted := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject()))}
		if crd, ok := object.(*extv1.CustomResourceDefinition); ok {
			wanted.SetGroupVersionKind(extv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
			if stored := wanted.DeepCopy(); c.Get(ctx, client.ObjectKeyFromObject(crd), stored) == nil {
				wanted.SetResourceVersion(stored.GetResourceVersion())
				return verdict(c.Update(ctx, wanted, client.DryRunAll), refusal)
			}
		}
		return verdict(c.Create(ctx, wanted, client.DryRunAll), refusal)
	}); err != nil {
		c.t.Error(err)
	}
}

func (c guardedCluster) expectDefinitions(refusal string) {
	c.t.Helper()
	for _, object := range manifests(composites) {
		switch {
		case object.GetKind() != "CompositeResourceDefinition":
		case strings.HasSuffix(object.GetName(), infrav1.GroupVersion.Group):
			c.expect(object, refusal)
		default:
			c.expect(object, "")
		}
	}
}

// expectTakeover tries each of our CRDs that has the name of one of CAPC's.
func (c guardedCluster) expectTakeover(refusal string) {
	c.t.Helper()
	for _, crd := range contractCRDs() {
		if slices.ContainsFunc(capcCRDs(), func(theirs *extv1.CustomResourceDefinition) bool { return theirs.Name == crd.Name }) {
			c.expect(crd, refusal)
		}
	}
}

func TestCAPCWasInstalledFirst(t *testing.T) {
	c := newGuardedCluster(t, capcCRDs())
	role := &unstructured.Unstructured{Object: fields("apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: capc}")}
	role.SetLabels(map[string]string{"cluster.x-k8s.io/provider": "infrastructure-cloudstack"})
	check(c.Create(t.Context(), role))
	c.expect(ourConfiguration(), capcIsHere)
	c.expectDefinitions(capcIsHere)
	c.expectTakeover(cannotShare)
	// CAPC can still be upgraded, and other packages installed.
	for _, crd := range capcCRDs() {
		c.expect(crd, "")
	}
	c.expect(configuration("registry.example.com/team/configuration-other:v1"), "")

	// clusterctl deletes a provider without its CRDs. None of those can be taken over, though the package is let in.
	check(c.Delete(t.Context(), role))
	c.expect(ourConfiguration(), "")
	c.expectTakeover(cannotShare)

	for _, crd := range capcCRDs() {
		check(c.Delete(t.Context(), crd))
		// The API server's own clean-up, which has nothing to do here, can take more than a minute.
		check(client.IgnoreNotFound(c.Patch(t.Context(), crd, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))))
	}
	c.expect(ourConfiguration(), "")
	c.expectDefinitions("")
	c.expectTakeover("")
}

// Our policies are not in force yet when the prerequisites are first applied.
func TestNoApplyOverwritesCAPCsCRD(t *testing.T) {
	config, stop, err := apitest.Start()
	check(err)
	t.Cleanup(stop)
	kube := must(client.New(config, client.Options{Scheme: apis.NewScheme(extv1.AddToScheme)}))
	theirs := schemaless(infrav1.GroupVersion.Group, infrav1.MachineTemplateKind, extv1.NamespaceScoped, "v1beta1", "v1beta2", "v1beta3")
	theirs.Spec.Conversion = &extv1.CustomResourceConversion{Strategy: extv1.WebhookConverter, Webhook: &extv1.WebhookConversion{
		ClientConfig: &extv1.WebhookClientConfig{URL: new("https://127.0.0.1:1/convert")}, ConversionReviewVersions: []string{"v1"},
	}}
	check(kube.Create(t.Context(), theirs))
	ours := manifests("../../../cluster/prerequisites/crd-cloudstackmachinetemplates.yaml")[0]
	for _, err := range []error{
		kube.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(ours.DeepCopy()), client.FieldOwner("kubectl"), client.ForceOwnership),
		kube.Patch(t.Context(), ours.DeepCopy(), client.Merge),
	} {
		if err := verdict(err, "spec.conversion"); err != nil {
			t.Error(err)
		}
	}
}

func TestCAPCIsInstalledSecond(t *testing.T) {
	c := newGuardedCluster(t, contractCRDs())
	for _, crd := range capcCRDs() {
		c.expect(crd, cannotShare)
	}
	for _, crd := range contractCRDs() {
		c.expect(crd, "")
	}
	c.expect(schemaless(infrav1.GroupVersion.Group, "OtherCluster", extv1.NamespaceScoped, "v1beta1"), "")
	c.expect(ourConfiguration(), "")
	c.expectDefinitions("")
}
