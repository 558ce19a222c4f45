package xrd_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/apitest"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
)

const (
	composites    = "../../../package/configuration/apis/*.yaml"
	templates     = "../../../cluster/prerequisites/crd-*.yaml"
	admission     = "../../../cluster/prerequisites/admission.yaml"
	providerKinds = "../../../package/provider/crds/*.yaml"
)

var kube client.Client

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func TestMain(m *testing.M) {
	config, stop, err := apitest.Start()
	check(err)
	defer stop()
	config.QPS = -1
	must(envtest.InstallCRDs(config, envtest.CRDInstallOptions{
		CRDs: append(ourCRDs(), plainCRDs(providerKinds)...), MaxTime: 3 * time.Minute,
	}))
	kube = must(client.New(config, client.Options{FieldValidation: "Strict"}))
	for _, policy := range manifests(admission) {
		check(kube.Create(context.Background(), policy))
	}
	m.Run()
}

func manifests(pattern string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, path := range must(filepath.Glob(pattern)) {
		objects = append(objects, must(controlplane.Decode(must(os.ReadFile(path))))...)
	}
	if len(objects) == 0 {
		panic("nothing matches " + pattern)
	}
	return objects
}

func ofKind[T any](kind, pattern string) []*T {
	var typed []*T
	for _, object := range manifests(pattern) {
		if object.GetKind() == kind {
			typed = append(typed, new(T))
			check(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed[len(typed)-1]))
		}
	}
	return typed
}

func plainCRDs(pattern string) []*extv1.CustomResourceDefinition {
	return ofKind[extv1.CustomResourceDefinition]("CustomResourceDefinition", pattern)
}

// definitions reads the XRDs as v1, as Crossplane's controllers do.
func definitions() []*xpextv1.CompositeResourceDefinition {
	return ofKind[xpextv1.CompositeResourceDefinition]("CompositeResourceDefinition", composites)
}

// ourCRDs returns the prerequisites' CRDs and those that Crossplane derives from the XRDs.
func ourCRDs() []*extv1.CustomResourceDefinition {
	crds := plainCRDs(templates)
	for _, definition := range definitions() {
		crds = append(crds, must(xcrd.ForCompositeResource(definition)))
		if definition.OffersClaim() {
			crds = append(crds, must(xcrd.ForCompositeResourceClaim(definition)))
		}
	}
	for _, crd := range crds {
		crd.OwnerReferences = nil
	}
	return crds
}

func crdsOf(group string) []*extv1.CustomResourceDefinition {
	return slices.DeleteFunc(ourCRDs(), func(crd *extv1.CustomResourceDefinition) bool { return crd.Spec.Group != group })
}

func contractCRDs() []*extv1.CustomResourceDefinition { return crdsOf(infrav1.GroupVersion.Group) }

// fields parses the inside of a YAML mapping in flow style.
func fields(flow string) map[string]any {
	var parsed map[string]any
	check(yaml.Unmarshal([]byte("{"+flow+"}"), &parsed))
	return parsed
}

// newObject returns an object whose spec is the overlays, each replacing whole fields.
func newObject(kind string, overlays ...string) *unstructured.Unstructured {
	spec := map[string]any{}
	for _, overlay := range overlays {
		for key, value := range fields(overlay) {
			spec[key] = value
		}
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": inSpec(kind, spec)}}
	object.SetGroupVersionKind(infrav1.GroupVersion.WithKind(kind))
	if _, ok := platformKinds[kind]; ok {
		object.SetGroupVersionKind(platformv1.GroupVersion.WithKind(kind))
	}
	object.SetNamespace("default")
	object.SetGenerateName("test-")
	return object
}

func inSpec(kind string, spec map[string]any) map[string]any {
	if strings.HasSuffix(kind, "Template") {
		return map[string]any{"template": map[string]any{"spec": spec}}
	}
	return spec
}

func create(t *testing.T, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	if err := kube.Create(t.Context(), object); err != nil {
		t.Fatal(err)
	}
	return object
}

// edit merges a change into the spec; null removes a field.
func edit(t *testing.T, object *unstructured.Unstructured, change string, opts ...client.PatchOption) error {
	patch := must(json.Marshal(map[string]any{"spec": inSpec(object.GetKind(), fields(change))}))
	return kube.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, patch), opts...)
}

// verdict compares the API server's answer with a part of the refusal, or "" for none.
func verdict(err error, refusal string) error {
	switch {
	case refusal == "":
		return err
	case err == nil:
		return fmt.Errorf("accepted, want a refusal with %q", refusal)
	case !strings.Contains(err.Error(), refusal):
		return fmt.Errorf("want a refusal with %q, got: %w", refusal, err)
	}
	return nil
}
