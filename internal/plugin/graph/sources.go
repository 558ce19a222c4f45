package graph

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// A Reference names an object of any kind.
type Reference struct {
	Kind schema.GroupVersionKind
	Key  types.NamespacedName
}

// sourceFields are the fields, in any of our kinds, that name a Secret or a ConfigMap.
var sourceFields = map[string]string{
	"acsEndpoint": "Secret", "credentials": "Secret", "secretRef": "Secret", "userdataSecretRef": "Secret",
	"writeConnectionSecretToRef": "Secret", "configMapRef": "ConfigMap",
}

// SourcesNamedIn returns the Secrets and ConfigMaps that a spec in some namespace names.
func SourcesNamedIn(value any, namespace string) (refs []Reference) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			refs = append(refs, SourcesNamedIn(item, namespace)...)
		}
	case map[string]any:
		for _, field := range slices.Sorted(maps.Keys(value)) {
			name, _, _ := unstructured.NestedString(value, field, "name")
			given, _, _ := unstructured.NestedString(value, field, "namespace")
			key := types.NamespacedName{Namespace: cmp.Or(given, namespace), Name: name}
			// Where a profile names no namespace, it means that of each cluster.
			if kind, names := sourceFields[field]; names && key.Name != "" && key.Namespace != "" {
				refs = append(refs, Reference{corev1.SchemeGroupVersion.WithKind(kind), key})
			}
			refs = append(refs, SourcesNamedIn(value[field], namespace)...)
		}
	}
	return refs
}
