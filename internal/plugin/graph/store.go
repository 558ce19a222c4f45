package graph

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
)

// creator is the field manager of an object that has yet to get its old managers back.
const creator = "kubectl-cloudstack-adopt"

// A Store is a management cluster.
type Store struct {
	client.Client
	// Name is what messages call it.
	Name string
	// Forbidden, if it is set, is told of each kind that Everything may not list, and leaves out.
	Forbidden func(kind string)
	resources func() ([]*metav1.APIResourceList, error)
}

// Open returns a management cluster, and makes no call yet.
func Open(name string, config *rest.Config) (*Store, error) {
	kube, err := client.New(config, client.Options{Scheme: apis.NewScheme()})
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the %s: %w", name, err)
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Store{Client: kube, Name: name, resources: sync.OnceValues(kinds.ServerPreferredNamespacedResources)}, nil
}

// Everything lists the objects of the wanted kinds in a namespace, or with "" in all.
func (s *Store) Everything(ctx context.Context, namespace string, wanted func(schema.GroupKind) bool) ([]Object, error) {
	lists, err := s.resources()
	if failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err); partial {
		err = nil
		for version, failure := range failed {
			if wanted(schema.GroupKind{Group: version.Group}) {
				err = failure
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the kinds of the %s: %w", s.Name, err)
	}
	var objects []Object
	for _, list := range lists {
		for _, resource := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			if !wanted(kind.GroupKind()) {
				continue
			}
			items := &unstructured.UnstructuredList{}
			items.SetGroupVersionKind(kind)
			if err := s.List(ctx, items, client.InNamespace(namespace)); apierrors.IsForbidden(err) && s.Forbidden != nil {
				s.Forbidden(kind.Kind)
			} else if err != nil {
				return nil, fmt.Errorf("cannot list each %s of the %s: %w", kind.Kind, s.Name, err)
			}
			for i := range items.Items {
				objects = append(objects, &items.Items[i])
			}
		}
	}
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(Describe(a), Describe(b)) })
	return objects, nil
}

// Graph reads a cluster's objects.
func (s *Store) Graph(ctx context.Context, cluster types.NamespacedName) (*Graph, error) {
	objects, err := s.Everything(ctx, cluster.Namespace, MayHold)
	return Of(cluster.Name, objects), err
}

// Find reads an object, and returns nil if there is none.
func (s *Store) Find(ctx context.Context, kind schema.GroupVersionKind, key types.NamespacedName) (Object, error) {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	if err := s.Get(ctx, key, o); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s %s of the %s: %w", kind.Kind, key.Name, s.Name, err)
	}
	return o, nil
}

// Change patches an object with what edit does to it. Its UID keeps the patch off a namesake.
func (s *Store) Change(ctx context.Context, o Object, edit func(Object)) error {
	before := o.DeepCopy()
	before.SetUID("")
	edit(o)
	if err := s.Patch(ctx, o, client.MergeFrom(before)); err != nil {
		return fmt.Errorf("%s of the %s: %w", Describe(o), s.Name, err)
	}
	return nil
}

// Ensure creates a portable copy of an object unless there is one, and returns what is stored.
func (s *Store) Ensure(ctx context.Context, portable, original Object) (Object, error) {
	stored, err := s.Find(ctx, portable.GroupVersionKind(), client.ObjectKeyFromObject(portable))
	if stored == nil && err == nil {
		stored = portable.DeepCopy()
		err = s.Create(ctx, stored, client.FieldOwner(creator))
	}
	if err != nil {
		return nil, err
	}
	// A controller can remove only the fields that it manages, so each field goes back to its manager.
	isCreator := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == creator }
	managers := slices.DeleteFunc(original.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "" })
	if len(managers) > 0 && slices.ContainsFunc(stored.GetManagedFields(), isCreator) {
		err = s.Change(ctx, stored, func(stored Object) { stored.SetManagedFields(managers) })
	}
	return stored, err
}

// Successors gives, for the UID that an object had, the UID of its copy.
type Successors map[types.UID]types.UID

// OwnersOf returns references to the copies of an object's owners, as far as there are any.
func (s Successors) OwnersOf(o Object) (owners []metav1.OwnerReference) {
	for _, ref := range o.GetOwnerReferences() {
		if ref.UID = s[ref.UID]; ref.UID != "" {
			owners = append(owners, ref)
		}
	}
	return owners
}
