package support

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// isRoot reports whether an object is of a kind that has the cluster's name and owns the rest. A refused claim has no Cluster.
func isRoot(o graph.Object) bool {
	return graph.IsCluster(o) || graph.IsRequest(o) || graph.Is(o, infrav1.GroupVersion.Group, infrav1.ClusterKind)
}

func (b *bundle) collectObjects(ctx context.Context) error {
	var forbidden []string
	b.Store.Forbidden = func(kind string) { forbidden = append(forbidden, kind) }
	all, err := b.Store.Everything(ctx, b.Cluster.Namespace, func(kind schema.GroupKind) bool {
		return graph.MayHold(kind) || kind.Group == cloudv1.GroupVersion.Group || kind.Group == platformv1.GroupVersion.Group
	})
	if err != nil {
		return err
	}
	var lack error
	if len(forbidden) > 0 {
		slices.Sort(forbidden)
		lack = fmt.Errorf("you may not list the kinds %s", strings.Join(forbidden, ", "))
	}

	g := graph.Of(b.Cluster.Name, all)
	own := graph.Descendants(all, func(o graph.Object) bool {
		return slices.Contains(g.Own, o) || isRoot(o) && o.GetName() == b.Cluster.Name
	})
	for _, o := range all {
		b.scrubber.learn(o)
		if own[o.GetUID()] {
			b.own = append(b.own, o)
		} else if isRoot(o) {
			b.neighbours = append(b.neighbours, o.GetName())
		}
	}
	if len(b.own) == 0 {
		return errors.Join(fmt.Errorf("found no cluster %s in namespace %s", b.Cluster.Name, b.Cluster.Namespace), lack)
	}
	b.gap("some objects", lack)

	objects := slices.Concat(b.own, g.Shared, b.surroundings(ctx))
	b.learnNamedSecrets(ctx, objects)
	for _, o := range objects {
		b.addYAML(path.Join("objects", o.GetKind(), o.GetName()+".yaml"), withoutContent(o))
		b.summary.Objects++
	}
	return nil
}

// surroundings are the cluster-scoped objects that bear on the cluster: its profile, and the packages' versions.
func (b *bundle) surroundings(ctx context.Context) (found []graph.Object) {
	if i := slices.IndexFunc(b.own, func(o graph.Object) bool { return isRoot(o) && graph.Text(o, "spec", "profile") != "" }); i >= 0 {
		key := types.NamespacedName{Name: graph.Text(b.own[i], "spec", "profile")}
		profile, err := b.Store.Find(ctx, platformv1.GroupVersion.WithKind(platformv1.ProfileKind), key)
		if !b.gap("the profile", err) && profile != nil {
			found = append(found, profile)
		}
	}
	for _, kind := range []string{"Configuration", "Function", "Provider"} {
		packages, err := graph.List(ctx, b.Store, schema.GroupVersionKind{Group: "pkg.crossplane.io", Version: "v1", Kind: kind}, "")
		b.gap("each "+kind, err)
		isOurs := func(o graph.Object) bool { return strings.Contains(graph.Text(o, "spec", "package"), "cloudstack") }
		found = append(found, graph.Where(packages, isOurs)...)
	}
	return found
}

// learnNamedSecrets reads the Secrets of other namespaces that the objects name, only to keep their values out. One that the
// user may not read is no gap: nothing of it would have been collected.
func (b *bundle) learnNamedSecrets(ctx context.Context, objects []graph.Object) {
	seen := sets.New[types.NamespacedName]()
	for _, o := range objects {
		for _, source := range graph.SourcesOf(o) {
			if source.Kind != graph.SecretKind || seen.Has(source.Key) {
				continue
			}
			seen.Insert(source.Key)
			if secret, _ := b.Store.Find(ctx, graph.SecretKind, source.Key); secret != nil {
				b.scrubber.learn(secret)
			}
		}
	}
}

func (b *bundle) collectEvents(ctx context.Context) {
	events := &corev1.EventList{}
	if b.gap("events", b.Store.List(ctx, events, client.InNamespace(b.Cluster.Namespace))) {
		return
	}
	// The name also finds the events of machines that have gone.
	events.Items = slices.DeleteFunc(events.Items, func(e corev1.Event) bool { return !b.isOwnName(e.InvolvedObject.Name) })
	slices.SortStableFunc(events.Items, func(x, y corev1.Event) int { return x.CreationTimestamp.Compare(y.CreationTimestamp.Time) })
	for i := range events.Items {
		events.Items[i].ManagedFields = nil
	}
	b.summary.Events = len(events.Items)
	b.addYAML("events.yaml", events.Items)
}

// isOwnName reports whether one of the cluster's objects has a name, or the name starts with the cluster's and with no longer one.
func (b *bundle) isOwnName(name string) bool {
	derives := func(cluster string) bool { return name == cluster || strings.HasPrefix(name, cluster+"-") }
	fitsBetter := func(other string) bool { return len(other) > len(b.Cluster.Name) && derives(other) }
	return derives(b.Cluster.Name) && !slices.ContainsFunc(b.neighbours, fitsBetter) ||
		slices.ContainsFunc(b.own, func(o graph.Object) bool { return o.GetName() == name })
}
