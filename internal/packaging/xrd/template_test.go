package xrd_test

import (
	"context"
	"maps"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
)

const newName = " cannot be changed; make a template with a new name and point its owner at that"

// awaitPolicy waits until the API server enforces the admission policy.
func awaitPolicy(t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	template := create(t, newObject(infrav1.MachineTemplateKind, machineSpec))
	if err := controlplane.Await(ctx, "the admission policy", func() error {
		return verdict(edit(t, template, "sshKey: new", client.DryRunAll), "sshKey"+newName)
	}); err != nil {
		t.Fatal(err)
	}
}

func TestMachineTemplateChanges(t *testing.T) {
	awaitPolicy(t)
	for _, c := range []change{
		{"", `offering: {name: large}`, "offering" + newName},
		{"", `template: {id: other}`, "template" + newName},
		{"", `diskOffering: {name: small}`, "diskOffering.name" + newName},
		{`diskOffering: {id: small}`, `diskOffering: null`, "diskOffering.id" + newName},
		{`sshKey: old`, `sshKey: null`, "sshKey" + newName},
		{"", `details: {a: b}`, "details" + newName},
		{`affinity: pro`, `affinity: anti`, "affinity" + newName},
		{"", `affinityGroupIDs: [g]`, "affinityGroupIDs" + newName},
		{`diskOffering: {name: custom, customSizeInGB: 1}`, `diskOffering: {customSizeInGB: 2, mountPath: /data}`, ""},
		{"", `sshKey: "", affinity: "", details: {}, affinityGroupIDs: [], diskOffering: {name: ""}`, ""},
	} {
		if err := verdict(edit(t, create(t, newObject(infrav1.MachineTemplateKind, machineSpec, c.from)), c.patch), c.refusal); err != nil {
			t.Errorf("from {%s} with {%s}: %v", c.from, c.patch, err)
		}
	}
}

func TestTopologyDryRun(t *testing.T) {
	awaitPolicy(t)
	topology := map[string]string{clusterv1.TopologyDryRunAnnotation: ""}
	for name, tc := range map[string]struct {
		annotations map[string]string
		dryRun      []string
		refusal     string
	}{
		"annotated dry run": {topology, []string{"All"}, ""},
		"annotated edit":    {topology, nil, "offering" + newName},
		"other dry run":     {map[string]string{"example.com/note": ""}, []string{"All"}, "offering" + newName},
	} {
		template := newObject(infrav1.MachineTemplateKind, machineSpec)
		template.SetAnnotations(tc.annotations)
		if err := verdict(edit(t, create(t, template), "offering: {name: large}", &client.PatchOptions{DryRun: tc.dryRun}),
			tc.refusal); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestClonesStartPaused(t *testing.T) {
	for metadata, own := range map[string]map[string]string{
		"":                           nil,
		"metadata: {}":               nil,
		"metadata: {labels: {a: b}}": nil,
		"metadata: {annotations: {example.com/note: kept}}": {"example.com/note": "kept"},
	} {
		template := newObject(infrav1.MachineTemplateKind, machineSpec)
		maps.Copy(template.Object["spec"].(map[string]any)["template"].(map[string]any), fields(metadata))
		got, _, err := unstructured.NestedStringMap(create(t, template).Object, "spec", "template", "metadata", "annotations")
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]string{meta.AnnotationKeyReconciliationPaused: "true"}
		maps.Copy(want, own)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("annotations of a template with {%s} (-want +got):\n%s", metadata, diff)
		}
	}
}
