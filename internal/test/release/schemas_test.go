package release_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/release"
)

type schema = extv1.JSONSchemaProps

// schemasOf returns the schema of each served version of every CRD and XRD. The two kinds of
// definition agree in all that is read here.
func schemasOf(t *testing.T, source tools.Checkout) map[string]schema {
	schemas := map[string]schema{}
	for _, pattern := range []string{"package/*/crds/*.yaml", "package/configuration/apis/*.yaml", "cluster/prerequisites/crd-*.yaml"} {
		files, err := filepath.Glob(source.Path(pattern))
		if err != nil || len(files) == 0 {
			t.Fatalf("%s has no %s: %v", source, pattern, err)
		}
		for _, file := range files {
			var definition extv1.CustomResourceDefinition
			manifest, err := os.ReadFile(file)
			if err == nil {
				err = yaml.Unmarshal(manifest, &definition)
			}
			if err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			for _, version := range definition.Spec.Versions {
				if version.Served {
					schemas[definition.Name+"/"+version.Name] = *version.Schema.OpenAPIV3Schema
				}
			}
		}
	}
	return schemas
}

// breaks lists the ways in which a manifest that the old schema took could be refused or pruned now.
func breaks(path string, old, now schema) (found []string) {
	note := func(format string, args ...any) { found = append(found, path+" "+fmt.Sprintf(format, args...)) }
	if takesAnything := now.Type == "" && now.XPreserveUnknownFields != nil; old.Type != now.Type && !takesAnything {
		note("was %s, and is %s", old.Type, now.Type)
		return found
	}
	for _, name := range now.Required {
		if !slices.Contains(old.Required, name) && now.Properties[name].Default == nil {
			note("now requires %s", name)
		}
	}
	if len(now.Enum) > 0 && len(old.Enum) == 0 {
		note("now takes only some values")
	}
	for _, value := range old.Enum {
		if len(now.Enum) > 0 && !slices.ContainsFunc(now.Enum, func(v extv1.JSON) bool { return reflect.DeepEqual(v, value) }) {
			note("no longer takes %s", value.Raw)
		}
	}
	before, after := children(old), children(now)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if child, stays := after[name]; stays {
			found = append(found, breaks(path+name, before[name], child)...)
		} else {
			found = append(found, path+name+" is gone")
		}
	}
	return found
}

func children(s schema) map[string]schema {
	all := map[string]schema{}
	for name, property := range s.Properties {
		all["."+name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		all["[]"] = *s.Items.Schema
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		all[".*"] = *s.AdditionalProperties.Schema
	}
	return all
}

func TestReleasedFieldsStay(t *testing.T) {
	forEachRelease(t, func(t *testing.T, released, checkout tools.Checkout) {
		for _, problem := range breaks("", schema{Properties: schemasOf(t, released)}, schema{Properties: schemasOf(t, checkout)}) {
			t.Error(problem)
		}
	})
}

func TestBreaksAreFound(t *testing.T) {
	parse := func(text string) (s schema) {
		if err := yaml.UnmarshalStrict([]byte(text), &s); err != nil {
			t.Fatal(err)
		}
		return s
	}
	old := parse(`{properties: {size: {type: integer}, mode: {enum: [a, b]}, pools: {items: {properties: {name: {}}}}}}`)
	now := parse(
		`{required: [zone], properties: {zone: {}, added: {}, size: {type: string}, mode: {enum: [a, c]}, pools: {items: {type: ""}}}}`)
	want := []string{
		"spec now requires zone",
		`spec.mode no longer takes "b"`,
		"spec.pools[].name is gone",
		"spec.size was integer, and is string",
	}
	if diff := cmp.Diff(want, breaks("spec", old, now)); diff != "" {
		t.Error(diff)
	}
}

// forEachRelease runs a subtest with each release's source, and the checkout.
func forEachRelease(t *testing.T, run func(t *testing.T, released, checkout tools.Checkout)) {
	checkout, err := tools.Find()
	if err != nil {
		t.Fatal(err)
	}
	for _, commit := range release.Commits {
		t.Run(commit[:7], func(t *testing.T) {
			released, err := release.Source(t.Context(), checkout, commit)
			if err != nil {
				t.Fatal(err)
			}
			run(t, released, checkout)
		})
	}
}
