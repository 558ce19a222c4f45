package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// Object is of any kind, since a cluster may have providers that we do not know.
type Object = *unstructured.Unstructured

// Describe names an object by its kind and name.
func Describe(o client.Object) string {
	return o.GetObjectKind().GroupVersionKind().Kind + " " + o.GetName()
}

// Is reports whether an object is of a kind.
func Is(o Object, group, kind string) bool {
	return o.GroupVersionKind().GroupKind() == schema.GroupKind{Group: group, Kind: kind}
}

// IsComposite reports whether an object is a CloudStackCluster or a CloudStackMachine.
func IsComposite(o Object) bool {
	return Is(o, infrav1.GroupVersion.Group, infrav1.ClusterKind) || Is(o, infrav1.GroupVersion.Group, infrav1.MachineKind)
}

// IsTemplate reports whether an object is one of the templates that machines are made from.
func IsTemplate(o Object) bool { return strings.HasSuffix(o.GetKind(), "Template") }

// Decode returns a typed copy. It leaves out the status, which differs between versions and between the two providers.
func Decode[T any](o Object) (*T, error) {
	bare, typed := o.DeepCopy(), new(T)
	delete(bare.Object, "status")
	text, err := json.Marshal(bare.Object)
	if err := cmp.Or(err, json.Unmarshal(text, typed)); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", Describe(o), err)
	}
	return typed, nil
}

// IsPaused reports whether a Cluster or a composite has spec.paused.
func IsPaused(o Object) bool {
	paused, _, _ := unstructured.NestedBool(o.Object, "spec", "paused")
	return paused
}

// Annotate sets an annotation, or with "" removes it.
func Annotate[V ~string](o Object, key string, value V) {
	annotations := o.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	if annotations[key] = string(value); value == "" {
		delete(annotations, key)
	}
	// SetAnnotations would drop an empty map, and the patch would then remove others' new annotations too.
	_ = unstructured.SetNestedStringMap(o.Object, annotations, "metadata", "annotations")
}

// SetPaused sets or removes spec.paused.
func SetPaused(cluster Object, paused bool) {
	if paused {
		_ = unstructured.SetNestedField(cluster.Object, true, "spec", "paused") // A stored Cluster's spec is a map.
	} else {
		unstructured.RemoveNestedField(cluster.Object, "spec", "paused")
	}
}

// EmptyLike returns an empty object of the same kind.
func EmptyLike(o Object) Object {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(o.GroupVersionKind())
	return empty
}

// Portable returns an object as another management cluster should have it, but for its owners.
func Portable(o Object) Object {
	c := o.DeepCopy()
	delete(c.Object, "status")
	c.Object["metadata"] = map[string]any{}
	c.SetNamespace(o.GetNamespace())
	c.SetName(o.GetName())
	c.SetLabels(o.GetLabels())
	c.SetAnnotations(o.GetAnnotations())
	// A paused controller would not add its own again before a deletion, but CAPC's have nobody to remove them.
	c.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(f string) bool {
		return strings.HasSuffix(f, infrav1.GroupVersion.Group) || o.GetAPIVersion() == "v1" || f == metav1.FinalizerDeleteDependents
	}))
	return c
}

// IsCluster reports whether an object is one of Cluster API's Clusters.
func IsCluster(o Object) bool { return Is(o, clusterv1.GroupVersion.Group, "Cluster") }

// Text returns a string field, or "".
func Text(o Object, path ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, path...)
	return text
}
