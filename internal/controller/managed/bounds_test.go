package managed_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// embedded matches the fields whose types are Crossplane's or Kubernetes' own.
var embedded = regexp.MustCompile(`\.(` +
	`spec\.(managementPolicies|providerConfigRef|writeConnectionSecretToRef)|` +
	`forProvider(\.networks\[\])?\.\w+(Ref|Refs\[\]|Selector)|template\.metadata|cloudstackAffinityRef)$`)

// scalars have no type, and so no length in the schema. The profile's check bounds them.
var scalars = regexp.MustCompile(
	`^CloudProfile\.spec\.(apiServer\.extraArgs\{\}|nodes\.kubelet\.(\w+Reserved\{\}|evictionHard\{\}|containerLogMaxSize))$`)

func TestSpecsAreBounded(t *testing.T) {
	for _, pattern := range []string{"package/provider/crds/*.yaml", "package/configuration/apis/*.yaml", "cluster/prerequisites/crd-*.yaml"} {
		files, err := filepath.Glob("../../../" + pattern)
		if err != nil || len(files) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			// An XRD keeps its schemas where a CRD does.
			var definition extv1.CustomResourceDefinition
			if err := yaml.Unmarshal(data, &definition); err != nil || len(definition.Spec.Versions) == 0 {
				t.Fatalf("%s defines nothing: %v", file, err)
			}
			for _, version := range definition.Spec.Versions {
				checkBounds(t, definition.Spec.Names.Kind+".spec", version.Schema.OpenAPIV3Schema.Properties["spec"])
			}
		}
	}
}

func checkBounds(t *testing.T, path string, s extv1.JSONSchemaProps) {
	if embedded.MatchString(path) || scalars.MatchString(path) {
		return
	}
	bounded := s.XPreserveUnknownFields == nil
	switch {
	case s.Type == "string":
		bounded = s.MaxLength != nil || len(s.Enum) > 0 || s.Format == "date-time"
	case s.Type == "array":
		bounded = s.MaxItems != nil
		checkBounds(t, path+"[]", *s.Items.Schema)
	case s.AdditionalProperties != nil:
		bounded = s.MaxProperties != nil
		checkBounds(t, path+"{}", *s.AdditionalProperties.Schema)
	}
	if !bounded {
		t.Errorf("%s has no bound", path)
	}
	for name, property := range s.Properties {
		checkBounds(t, path+"."+name, property)
	}
}
