package graph

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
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
	Name   string
	Config *rest.Config
	// If Forbidden is set, Everything leaves out the kinds that the user may not list, and reports them to it.
	Forbidden func(kind string)
	resources func() ([]*metav1.APIResourceList, error)
	// copies gives, for the UID of each object that Copy was given, the UID that it has here.
	copies map[types.UID]types.UID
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
	resources := sync.OnceValues(kinds.ServerPreferredNamespacedResources)
	return &Store{Client: kube, Name: name, Config: config, resources: resources, copies: map[types.UID]types.UID{}}, nil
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
			items, err := List(ctx, s, kind, namespace)
			if apierrors.IsForbidden(err) && s.Forbidden != nil {
				s.Forbidden(kind.Kind)
			} else if err != nil {
				return nil, fmt.Errorf("cannot list each %s of the %s: %w", kind.Kind, s.Name, err)
			}
			objects = append(objects, items...)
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

// List reads the objects of a kind in a namespace, or with "" in all.
func List(ctx context.Context, kube client.Reader, kind schema.GroupVersionKind, namespace string) (objects []Object, err error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	err = kube.List(ctx, list, client.InNamespace(namespace))
	for i := range list.Items {
		objects = append(objects, &list.Items[i])
	}
	return objects, err
}

// Get reads an object of any kind.
func Get(ctx context.Context, kube client.Reader, kind schema.GroupVersionKind, key types.NamespacedName) (Object, error) {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	return o, kube.Get(ctx, key, o)
}

// Find reads an object, and returns nil if there is none.
func (s *Store) Find(ctx context.Context, kind schema.GroupVersionKind, key types.NamespacedName) (Object, error) {
	o, err := Get(ctx, s, kind, key)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s %s of the %s: %w", kind.Kind, key.Name, s.Name, err)
	}
	return o, nil
}

// Annotate sets an annotation of a stored object, or with "" removes it.
func (s *Store) Annotate(ctx context.Context, o Object, key, value string) error {
	return s.Change(ctx, o, func(o Object) { Annotate(o, key, value) })
}

// Change patches an object with what edit does to it. The patch has the UID, so it fails on another object of the same name.
func (s *Store) Change(ctx context.Context, o Object, edit func(Object)) error {
	before := o.DeepCopy()
	before.SetUID("")
	edit(o)
	if err := s.Patch(ctx, o, client.MergeFrom(before)); err != nil {
		return fmt.Errorf("%s of the %s: %w", Describe(o), s.Name, err)
	}
	return nil
}

// Copy creates a portable copy of an object unless one has its name, and returns what is stored. The copy's owners are
// the copies of the original's, as far as those were made before.
func (s *Store) Copy(ctx context.Context, portable, original Object) (Object, error) {
	var owners []metav1.OwnerReference
	for _, ref := range original.GetOwnerReferences() {
		if uid, copied := s.copies[ref.UID]; copied {
			ref.UID = uid
			owners = append(owners, ref)
		}
	}
	portable.SetOwnerReferences(owners)
	stored, err := s.Find(ctx, portable.GroupVersionKind(), client.ObjectKeyFromObject(portable))
	if stored == nil && err == nil {
		stored = portable.DeepCopy()
		err = s.Create(ctx, stored, client.FieldOwner(creator))
	}
	if err != nil {
		return nil, err
	}
	s.copies[original.GetUID()] = stored.GetUID()

	// A controller can remove only the fields that it manages, so each field goes back to its manager.
	isCreator := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == creator }
	managers := slices.DeleteFunc(original.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource != "" })
	if len(managers) > 0 && slices.ContainsFunc(stored.GetManagedFields(), isCreator) {
		err = s.Change(ctx, stored, func(stored Object) { stored.SetManagedFields(managers) })
	}
	return stored, err
}

// PollInterval is the time between two looks at what a command waits for.
const PollInterval = 500 * time.Millisecond

// A Condition names what is still awaited, or returns "" once it is met. It may also act to bring that about.
type Condition func(context.Context) (awaited string, err error)

// Await polls each condition in turn until it is met, and reports what it waits for whenever that changes.
func Await(ctx context.Context, progress func(format string, args ...any), conditions ...Condition) error {
	for _, condition := range conditions {
		var last string
		err := wait.PollUntilContextCancel(ctx, PollInterval, true, func(ctx context.Context) (bool, error) {
			now, err := condition(ctx)
			if now != "" && now != last {
				last = now
				progress("  Waiting for %s", now)
			}
			return now == "" && err == nil, err
		})
		if err != nil && ctx.Err() != nil && last != "" {
			return fmt.Errorf("gave up waiting for %s: %w", last, context.Cause(ctx))
		} else if err != nil {
			return err
		}
	}
	return nil
}
