package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource/unstructured/composite"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// Object is of any kind, since a cluster may have providers that we do not know.
type Object = *unstructured.Unstructured

// The kinds that specs refer to.
var (
	SecretKind    = corev1.SchemeGroupVersion.WithKind("Secret")
	configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")
)

// Where returns a new list of the objects that match.
func Where(objects []Object, match func(Object) bool) []Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return !match(o) })
}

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

// DecodeInto fills in a typed copy. It leaves out the status, which differs between versions and between the two providers.
func DecodeInto(o Object, typed any) error {
	bare := maps.Clone(o.Object)
	delete(bare, "status")
	text, err := json.Marshal(bare)
	return cmp.Or(err, json.Unmarshal(text, typed))
}

// Decode returns a typed copy, as DecodeInto makes it.
func Decode[T any](o Object) (*T, error) {
	typed := new(T)
	if err := DecodeInto(o, typed); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", Describe(o), err)
	}
	return typed, nil
}

// IsPaused reports whether a Cluster or a composite has spec.paused. An annotation is not enough: it pauses only its own object.
func IsPaused(o Object) bool {
	paused, _, _ := unstructured.NestedBool(o.Object, "spec", "paused")
	return paused
}

// ConditionOf returns a condition of a claim or a composite.
func ConditionOf(o Object, kind xpv2.ConditionType) xpv2.Condition {
	return (&composite.Unstructured{Unstructured: *o}).GetCondition(kind)
}

// Annotate sets an annotation, or with "" removes it.
func Annotate[V ~string](o Object, key string, value V) {
	annotations := o.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = string(value)
	if value == "" {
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

// Portable returns an object as another management cluster should have it, but for its owners.
func Portable(o Object) Object {
	c := o.DeepCopy()
	delete(c.Object, "status")
	c.Object["metadata"] = map[string]any{}
	c.SetNamespace(o.GetNamespace())
	c.SetName(o.GetName())
	c.SetLabels(o.GetLabels())
	c.SetAnnotations(o.GetAnnotations())
	// Finalizers are kept, because a paused controller would not add them again. CAPC's are dropped, because nothing would remove them.
	c.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(f string) bool {
		return strings.HasSuffix(f, infrav1.GroupVersion.Group) || o.GetAPIVersion() == "v1" || f == metav1.FinalizerDeleteDependents
	}))
	return c
}

// IsCluster reports whether an object is one of Cluster API's Clusters.
func IsCluster(o Object) bool { return Is(o, clusterv1.GroupVersion.Group, "Cluster") }

// IsRequest reports whether an object is a claim or a KubernetesCluster, by either of which a team asks for a cluster.
func IsRequest(o Object) bool {
	return Is(o, platformv1.GroupVersion.Group, platformv1.ClaimKind) || Is(o, platformv1.GroupVersion.Group, platformv1.ClusterKind)
}

// Text returns a string field, or "".
func Text(o Object, path ...string) string { return textIn(o.Object, path...) }

func textIn(fields map[string]any, path ...string) string {
	text, _, _ := unstructured.NestedString(fields, path...)
	return text
}

// Walk visits each field of decoded JSON at any depth, in the order of their names.
func Walk(value any, visit func(parent map[string]any, field string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			Walk(item, visit)
		}
	case map[string]any:
		for _, field := range slices.Sorted(maps.Keys(value)) {
			visit(value, field)
			Walk(value[field], visit)
		}
	}
}

// A Reference names an object of any kind.
type Reference struct {
	Kind schema.GroupVersionKind
	Key  types.NamespacedName
}

func (r Reference) String() string {
	return r.Kind.Kind + " " + strings.TrimPrefix(r.Key.String(), "/")
}

// sourceFields are the fields, in any of our kinds, that name a Secret or a ConfigMap.
var sourceFields = map[string]schema.GroupVersionKind{
	"acsEndpoint": SecretKind, "credentials": SecretKind, "secretRef": SecretKind, "userdataSecretRef": SecretKind,
	"writeConnectionSecretToRef": SecretKind, "configMapRef": configMapKind,
}

// SourcesOf returns the Secrets and ConfigMaps that an object's spec names.
func SourcesOf(o Object) (refs []Reference) {
	Walk(o.Object["spec"], func(parent map[string]any, field string) {
		namespace := cmp.Or(textIn(parent, field, "namespace"), o.GetNamespace())
		name := textIn(parent, field, "name")
		// Where a profile names no namespace, it means that of each cluster.
		if kind, isSource := sourceFields[field]; isSource && name != "" && namespace != "" {
			refs = append(refs, Reference{kind, types.NamespacedName{Namespace: namespace, Name: name}})
		}
	})
	return refs
}
