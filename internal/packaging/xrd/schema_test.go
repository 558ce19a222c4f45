package xrd_test

import (
	stdcmp "cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	"github.com/google/go-cmp/cmp"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// walk visits a schema and all below it. The path of an item or a map's value ends in [].
func walk(path string, schema *extv1.JSONSchemaProps, visit func(string, *extv1.JSONSchemaProps)) {
	visit(path, schema)
	for name, field := range schema.Properties {
		walk(path+"."+name, &field, visit)
	}
	if schema.Items != nil {
		walk(path+"[]", schema.Items.Schema, visit)
	}
	if values := schema.AdditionalProperties; values != nil && values.Schema != nil {
		walk(path+"[]", values.Schema, visit)
	}
}

func TestEveryFieldIsDescribed(t *testing.T) {
	schemas := map[string]*extv1.JSONSchemaProps{}
	for _, crd := range slices.Concat(plainCRDs(templates), plainCRDs(providerKinds)) {
		schemas[crd.Spec.Names.Kind] = crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	}
	for _, definition := range definitions() {
		schema := &extv1.JSONSchemaProps{}
		check(json.Unmarshal(definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Raw, schema))
		schemas[definition.Spec.Names.Kind] = schema
	}
	for kind, schema := range schemas {
		walk(kind, schema, func(path string, field *extv1.JSONSchemaProps) {
			// The API server describes an object's metadata, and refuses a CRD that does.
			if field.Description == "" && path != kind+".metadata" && !strings.HasSuffix(path, "[]") {
				t.Errorf("%s has no description", path)
			}
		})
	}
}

func TestClusterAPIFindsTheKinds(t *testing.T) {
	for _, crd := range contractCRDs() {
		_, movable := crd.Labels["clusterctl.cluster.x-k8s.io"]
		if crd.Labels["cluster.x-k8s.io/v1beta2"] != infrav1.GroupVersion.Version || !movable || crd.Spec.Scope != extv1.NamespaceScoped {
			t.Errorf("%s has scope %s and labels %v", crd.Name, crd.Spec.Scope, crd.Labels)
		}
	}
}

func TestDefaultCompositionsExist(t *testing.T) {
	composes := map[string]string{}
	for _, composition := range ofKind[xpextv1.Composition]("Composition", composites) {
		composes[composition.Name] = composition.Spec.CompositeTypeRef.Kind
	}
	for _, definition := range definitions() {
		if ref := stdcmp.Or(definition.Spec.EnforcedCompositionRef, definition.Spec.DefaultCompositionRef); ref == nil ||
			composes[ref.Name] != definition.Spec.Names.Kind {
			t.Errorf("%s has default %v, and the Compositions are %v", definition.Name, ref, composes)
		}
	}
}

// fill sets every field below a value.
func fill(v reflect.Value) {
	switch v.Interface().(type) {
	case metav1.Time:
		v.Set(reflect.ValueOf(metav1.Unix(1e9, 0)))
		return
	case runtime.RawExtension:
		v.Set(reflect.ValueOf(runtime.RawExtension{Raw: []byte(`{"any":{"field":"value"}}`)}))
		return
	case infrav1.NodeInfo:
		v.Set(reflect.ValueOf(infrav1.NodeInfo{Architecture: "arm64", OperatingSystem: "linux"}))
		return
	case resource.Quantity:
		v.Set(reflect.ValueOf(resource.MustParse("2")))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.String:
		v.SetString("value")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(1)
	}
}

func TestEveryStatusFieldSurvives(t *testing.T) {
	for kind, status := range map[string]any{
		infrav1.ClusterKind:           &infrav1.CloudStackClusterStatus{},
		infrav1.MachineKind:           &infrav1.CloudStackMachineStatus{},
		infrav1.MachineTemplateKind:   &infrav1.CloudStackMachineTemplateStatus{},
		platformv1.ClusterKind:        &platformv1.KubernetesClusterStatus{},
		platformv1.ClaimCompositeKind: &platformv1.KubernetesClusterStatus{},
		platformv1.ClaimKind:          &platformv1.KubernetesClusterStatus{},
	} {
		t.Run(kind, func(t *testing.T) {
			fill(reflect.ValueOf(status).Elem())
			want := must(runtime.DefaultUnstructuredConverter.ToUnstructured(status))
			object := create(t, newObject(kind, kinds[kind].spec))
			object.Object["status"] = runtime.DeepCopyJSON(want)
			if err := kube.Status().Update(t.Context(), object); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, object.Object["status"]); diff != "" {
				t.Errorf("stored status (-want +got):\n%s", diff)
			}
		})
	}
}
