// Package kubeapi has the plumbing for Kubernetes' API that every controller needs: reading, saving, passing events on, and
// remembering between reconciles. Its errors name the kind, and wrap the client's.
package kubeapi

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
)

var scheme = apis.NewScheme()

type object[T any] interface {
	*T
	client.Object
}

// Get reads an object, and reports whether it exists.
func Get(ctx context.Context, kube client.Reader, namespace, name string, o client.Object) (found bool, err error) {
	err = kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, o)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("cannot read %T %s: %w", o, name, err)
	}
	return err == nil, nil
}

// List reads the objects of a kind that apis.NewScheme has. It makes no copies beyond the reader's own.
func List[T any, P object[T]](ctx context.Context, kube client.Reader, opts ...client.ListOption) ([]P, error) {
	return ListLike(ctx, kube, P(new(T)), opts...)
}

// ListWhere returns those of List's objects that are wanted.
func ListWhere[T any, P object[T]](ctx context.Context, kube client.Reader, wanted func(P) bool, opts ...client.ListOption) ([]P, error) {
	all, err := List[T, P](ctx, kube, opts...)
	return slices.DeleteFunc(all, func(o P) bool { return !wanted(o) }), err
}

// ListLike reads the objects of an example's kind and type. The example may also be unstructured, or only metadata.
func ListLike[T client.Object](ctx context.Context, kube client.Reader, like T, opts ...client.ListOption) (all []T, _ error) {
	list, err := listFor(like)
	if err == nil {
		err = kube.List(ctx, list.(client.ObjectList), opts...)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list each %s: %w", kindOf(like), err)
	}
	items, err := apimeta.ExtractList(list)
	for _, item := range items {
		all = append(all, item.(T))
	}
	return all, err
}

func listFor(o client.Object) (list runtime.Object, _ error) {
	kind, err := apiutil.GVKForObject(o, scheme)
	if err != nil {
		return nil, err
	}
	kind.Kind += "List"
	switch o.(type) {
	case *metav1.PartialObjectMetadata:
		list = &metav1.PartialObjectMetadataList{}
	case *unstructured.Unstructured:
		list = &unstructured.UnstructuredList{}
	default:
		return scheme.New(kind)
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	return list, nil
}

// OfCluster selects the objects that are labelled as a Cluster's.
func OfCluster(namespace, name string) client.ListOption {
	return &client.ListOptions{Namespace: namespace, LabelSelector: labels.Set{clusterv1.ClusterNameLabel: name}.AsSelectorPreValidated()}
}

// Metadata returns an empty object with which to read or watch the metadata of a core kind. That is all that is cached of
// Secrets, ConfigMaps and Namespaces.
func Metadata(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

// Going reports whether an object or its namespace has been deleted. Kubernetes empties that one kind at a time, in any order.
func Going(ctx context.Context, kube client.Reader, o metav1.Object) bool {
	namespace := Metadata("Namespace")
	return meta.WasDeleted(o) || kube.Get(ctx, client.ObjectKey{Name: o.GetNamespace()}, namespace) == nil && meta.WasDeleted(namespace)
}

// CompareNames orders objects.
func CompareNames[T client.Object](a, b T) int { return strings.Compare(a.GetName(), b.GetName()) }

// kindOf falls back on the Go type, since a typed object often does not state its kind.
func kindOf(o runtime.Object) string {
	return cmp.Or(o.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(o).Elem().Name())
}
