package support

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// maxAnnotation is longer than any that is a mere setting. Longer ones are copies of manifests or of kubeadm's configuration.
const maxAnnotation = 256

var (
	// freeText are the fields, in any kind, in which people write files, commands, flags or other teams' names.
	freeText = []string{"data", "binaryData", "stringData", "manifest", "nodes", "extraArgs", "variables", "overrides", "values", "valuesTemplate", "allowedNamespaces"}
	// A provider that we do not know may keep its bootstrap data under any name, so only these are kept of its spec.
	controlPlaneFields = []string{"replicas", "version", "machineTemplate", "rollout", "remediation"}
)

// withoutContent returns an object with its shape, names and status, and without the text that is meant for its machines.
func withoutContent(o graph.Object) graph.Object {
	o = o.DeepCopy()
	o.SetManagedFields(nil)
	// Cluster API's older conditions quote the manifest that it could not apply.
	unstructured.RemoveNestedField(o.Object, "status", "deprecated")
	annotations := o.GetAnnotations()
	for key, value := range annotations {
		var blueprint any
		if key == platform.AnnotationBlueprint && json.Unmarshal([]byte(value), &blueprint) == nil {
			encoded, _ := json.Marshal(blank(blueprint, false)) // It has just been decoded.
			annotations[key] = string(encoded)
		} else if len(value) > maxAnnotation || strings.HasPrefix(value, "{") {
			annotations[key] = redacted
		}
	}
	o.SetAnnotations(annotations)
	spec, _ := o.Object["spec"].(map[string]any)
	for field := range spec {
		if group := o.GroupVersionKind().Group; strings.HasPrefix(group, "bootstrap.") || strings.HasPrefix(group, "controlplane.") && !slices.Contains(controlPlaneFields, field) {
			spec[field] = blank(spec[field], true)
		}
	}
	blank(o.Object, false)
	return o
}

// blank replaces the texts below each field of free text, or all of them.
func blank(value any, all bool) any {
	switch value := value.(type) {
	case string:
		if all {
			return redacted
		}
	case []any:
		for i := range value {
			value[i] = blank(value[i], all)
		}
	case map[string]any:
		for _, field := range slices.Collect(maps.Keys(value)) {
			value[field] = blank(value[field], all || slices.Contains(freeText, field))
		}
	}
	return value
}
