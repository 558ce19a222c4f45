package backup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

var (
	namespaceKind    = corev1.SchemeGroupVersion.WithKind("Namespace")
	profileKind      = platformv1.GroupVersion.WithKind(platformv1.ProfileKind)
	claimKind        = platformv1.GroupVersion.WithKind(platformv1.ClaimKind)
	clusterKind      = platformv1.GroupVersion.WithKind(platformv1.ClusterKind)
	sharedConfigKind = configv1.GroupVersion.WithKind(configv1.ClusterProviderConfigKind)
	classKind        = clusterv1.GroupVersion.WithKind("ClusterClass")
)

func isManaged(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Group, cloudv1.GroupVersion.Group)
}

func mayHold(kind schema.GroupKind) bool {
	return graph.MayHold(kind) || isManaged(kind) || kind.Group == platformv1.GroupVersion.Group
}

// A cluster is the objects that are restored together, and only together.
type cluster struct {
	*graph.Graph
	// request is the claim or KubernetesCluster that a team wrote for it, if any.
	request graph.Object
}

// contents are what some clusters need. What a composite makes again is left out.
type contents struct {
	clusters []cluster
	// others serve several clusters, or none. They are restored only where they are missing.
	others []graph.Object
	// missing are named by one of the objects, and do not exist.
	missing []string
	// unread are the objects whose sources are unknown, each with the cause. One of them must not cost the fleet its backup.
	unread []string

	source   source
	seen     sets.Set[graph.Reference]
	profiles map[string]*platformv1.CloudProfile
}

// A source is a management cluster or a backup.
type source interface {
	Everything(ctx context.Context, namespace string, wanted func(schema.GroupKind) bool) ([]graph.Object, error)
	Find(ctx context.Context, kind schema.GroupVersionKind, key types.NamespacedName) (graph.Object, error)
}

func referenceTo(o graph.Object) graph.Reference {
	return graph.Reference{Kind: o.GroupVersionKind(), Key: client.ObjectKeyFromObject(o)}
}

// gather finds the contents of a namespace, or with "" of all.
func gather(ctx context.Context, from source, namespace string) (*contents, error) {
	objects, err := from.Everything(ctx, namespace, mayHold)
	if err != nil {
		return nil, err
	}
	byNamespace := map[string][]graph.Object{}
	for _, o := range objects {
		byNamespace[o.GetNamespace()] = append(byNamespace[o.GetNamespace()], o)
	}
	c := &contents{source: from, seen: sets.New[graph.Reference](), profiles: map[string]*platformv1.CloudProfile{}}
	for _, name := range slices.Sorted(maps.Keys(byNamespace)) {
		c.addNamespace(byNamespace[name])
	}
	for _, o := range c.all() {
		if err := c.follow(ctx, o); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *contents) addNamespace(objects []graph.Object) {
	requests := map[string]graph.Object{}
	var written []graph.Object
	for _, o := range objects {
		switch {
		case metav1.GetControllerOf(o) != nil || meta.WasDeleted(o):
		case graph.IsRequest(o):
			requests[o.GetName()] = o
			written = append(written, o)
		case isManaged(o.GroupVersionKind().GroupKind()):
			written = append(written, o)
		}
	}
	for _, o := range objects {
		if !graph.IsCluster(o) || meta.WasDeleted(o) || graph.Text(o, "spec", "infrastructureRef", "kind") != infrav1.ClusterKind {
			continue
		}
		found := cluster{Graph: graph.Of(o.GetName(), objects), request: requests[o.GetName()]}
		for _, own := range found.objects() {
			c.seen.Insert(referenceTo(own))
		}
		c.clusters = append(c.clusters, found)
		written = append(written, found.Shared...)
	}
	for _, o := range written {
		c.add(o)
	}
}

func (c cluster) objects() []graph.Object {
	if c.request == nil {
		return c.Own
	}
	return append(slices.Clone(c.Own), c.request)
}

func (c *contents) add(o graph.Object) (isNew bool) {
	isNew = !c.seen.Has(referenceTo(o))
	if isNew {
		c.seen.Insert(referenceTo(o))
		c.others = append(c.others, o)
	}
	return isNew
}

func (c *contents) all() []graph.Object {
	objects := slices.Clone(c.others)
	for _, cluster := range c.clusters {
		objects = append(objects, cluster.objects()...)
	}
	return objects
}

// follow adds all that an object names, and what that names in turn.
func (c *contents) follow(ctx context.Context, o graph.Object) error {
	sources, err := c.sourcesOf(ctx, o)
	if err != nil {
		return err
	}
	refs := referencesOf(o)
	for _, s := range sources {
		refs = append(refs, graph.Reference{Kind: corev1.SchemeGroupVersion.WithKind(s.Kind), Key: s.ObjectKey})
	}
	for _, ref := range refs {
		if c.seen.Has(ref) {
			continue
		}
		named, err := c.source.Find(ctx, ref.Kind, ref.Key)
		if err != nil {
			return err
		}
		if named == nil {
			c.seen.Insert(ref)
			c.missing = append(c.missing, fmt.Sprintf("%s, which %s names", ref, graph.Describe(o)))
			continue
		}
		found := []graph.Object{named}
		if ref.Kind == classKind {
			if found, err = c.withTemplates(ctx, named); err != nil {
				return err
			}
		}
		for _, next := range found {
			if c.add(next) {
				if err := c.follow(ctx, next); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// sourcesOf returns what a Cluster has taken from its profile, or what a claim would take from there now.
func (c *contents) sourcesOf(ctx context.Context, o graph.Object) ([]addon.Source, error) {
	switch {
	case graph.IsCluster(o):
		stored := metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), Annotations: o.GetAnnotations()}
		sources, err := platform.SourcesOf(&clusterv1.Cluster{ObjectMeta: stored})
		c.noteUnread(o, err)
		return sources, nil
	case graph.IsRequest(o):
		profile, err := c.profile(ctx, graph.Text(o, "spec", "profile"))
		if profile == nil {
			return nil, err
		}
		return resolve.SourcesOffered(profile.Spec, o.GetNamespace()), nil
	}
	return nil, nil
}

// profile reads each profile once. It returns nil for one that does not exist.
func (c *contents) profile(ctx context.Context, name string) (*platformv1.CloudProfile, error) {
	if profile, known := c.profiles[name]; known || name == "" {
		return profile, nil
	}
	found, err := c.source.Find(ctx, profileKind, types.NamespacedName{Name: name})
	if found == nil {
		return nil, err
	}
	profile, err := graph.Decode[platformv1.CloudProfile](found)
	c.noteUnread(found, err)
	c.profiles[name] = profile
	return profile, nil
}

func (c *contents) noteUnread(o graph.Object, err error) {
	if err != nil {
		c.unread = append(c.unread, fmt.Sprintf("Secrets and ConfigMaps that only %s names are left out: %v", graph.Describe(o), err))
	}
}

func (c *contents) withTemplates(ctx context.Context, class graph.Object) ([]graph.Object, error) {
	objects, err := c.source.Everything(ctx, class.GetNamespace(), graph.MayHold)
	return append(graph.Where(objects, func(o graph.Object) bool { return graph.OwnedBy(o, class.GetUID()) }), class), err
}

func referencesOf(o graph.Object) []graph.Reference {
	refs := graph.SourcesOf(o)
	name := func(kind schema.GroupVersionKind, namespace, name string) {
		if name != "" {
			refs = append(refs, graph.Reference{Kind: kind, Key: types.NamespacedName{Namespace: namespace, Name: name}})
		}
	}
	name(namespaceKind, "", o.GetNamespace())
	switch {
	case graph.IsRequest(o):
		name(profileKind, "", graph.Text(o, "spec", "profile"))
	case graph.IsCluster(o):
		namespace := cmp.Or(graph.Text(o, "spec", "topology", "classRef", "namespace"), o.GetNamespace())
		name(classKind, namespace, graph.Text(o, "spec", "topology", "classRef", "name"))
	case graph.Text(o, "spec", "providerConfigRef", "kind") == sharedConfigKind.Kind:
		name(sharedConfigKind, "", graph.Text(o, "spec", "providerConfigRef", "name"))
	}
	return refs
}

// Everything makes a backup a source, so that a part of it can be restored.
func (a archive) Everything(_ context.Context, namespace string, wanted func(schema.GroupKind) bool) ([]graph.Object, error) {
	return graph.Where(a.Objects, func(o graph.Object) bool {
		return o.GetNamespace() != "" && (namespace == "" || o.GetNamespace() == namespace) && wanted(o.GroupVersionKind().GroupKind())
	}), nil
}

// Find returns one of a backup's objects, or nil.
func (a archive) Find(_ context.Context, kind schema.GroupVersionKind, key types.NamespacedName) (graph.Object, error) {
	if i := slices.IndexFunc(a.Objects, func(o graph.Object) bool { return referenceTo(o) == graph.Reference{Kind: kind, Key: key} }); i >= 0 {
		return a.Objects[i], nil
	}
	return nil, nil
}
