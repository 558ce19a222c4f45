package check

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// A Document is one object of the manifests.
type Document struct {
	File   string
	Object *unstructured.Unstructured

	// blame, if set, finds the field of a claim that a field of this object was rendered from.
	blame func(field string) Location
	// stored is true for an object that only the management cluster has.
	stored bool
}

func (d *Document) at(field string) Location {
	if d.blame != nil {
		return d.blame(field)
	}
	return Location{File: d.File, Object: d.Object.GetKind() + "/" + d.Object.GetName(), Field: field}
}

func (d *Document) is(kind schema.GroupKind) bool {
	return d.Object.GroupVersionKind().GroupKind() == kind
}

// into decodes the object without its status, which differs between Cluster API's versions.
func (d *Document) into(typed any) error { return graph.DecodeInto(d.Object, typed) }

// Secret decodes the object as the API server would store a Secret.
func (d *Document) Secret() (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := d.into(secret); err != nil {
		return nil, err
	}
	secret.Type = cmp.Or(secret.Type, corev1.SecretTypeOpaque)
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	return secret, nil
}

// objectKey names an object. Without a name, it stands for all of a kind in a namespace.
type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func (d *Document) key() objectKey {
	return objectKey{d.Object.GroupVersionKind().GroupKind(), d.Object.GetNamespace(), d.Object.GetName()}
}

// documentSet has the manifests' objects in their order, and finds them without a search.
type documentSet struct {
	documents []*Document
	byKey     map[objectKey]*Document
	// pools are the MachineDeployments and Machines, by the key of their Cluster.
	pools map[objectKey][]*Document
}

func newDocumentSet() documentSet {
	return documentSet{byKey: map[objectKey]*Document{}, pools: map[objectKey][]*Document{}}
}

func (s *documentSet) insert(d *Document) {
	s.documents = append(s.documents, d)
	s.byKey[d.key()] = cmp.Or(s.byKey[d.key()], d)
	if d.is(kindDeployment) || d.is(kindCAPIMachine) {
		cluster := objectKey{kindCluster, d.Object.GetNamespace(), d.parse().Spec.ClusterName}
		s.pools[cluster] = append(s.pools[cluster], d)
	}
}

func (s *documentSet) given(kind schema.GroupKind, namespace, name string) *Document {
	return s.byKey[objectKey{kind, namespace, name}]
}

// find returns an object from the manifests, else from the management cluster, else nil.
func (c *checker) find(ctx context.Context, kind schema.GroupKind, namespace, name string) (*Document, error) {
	if d := c.given(kind, namespace, name); d != nil || name == "" {
		return d, nil
	}
	mapping, err := c.Kube.RESTMapper().RESTMapping(kind)
	if err != nil {
		return nil, fmt.Errorf("the management cluster does not serve %s: %w", kind, err)
	}
	stored, err := graph.Get(ctx, c.Kube, mapping.GroupVersionKind, client.ObjectKey{Namespace: namespace, Name: name})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &Document{Object: stored, stored: true}, nil
}

// storedOf returns the stored objects of a kind that the manifests do not replace. It lists them once.
func (c *checker) storedOf(ctx context.Context, kind schema.GroupVersionKind, namespace string) (documentSet, error) {
	key := objectKey{kind: kind.GroupKind(), namespace: namespace}
	if stored, listed := c.stored[key]; listed {
		return stored, nil
	}
	stored := newDocumentSet()
	objects, err := graph.List(ctx, c.Kube, kind, namespace)
	if err != nil {
		return stored, err
	}
	for _, o := range objects {
		if c.given(key.kind, namespace, o.GetName()) == nil {
			stored.insert(&Document{Object: o, stored: true})
		}
	}
	c.stored[key] = stored
	return stored, nil
}
