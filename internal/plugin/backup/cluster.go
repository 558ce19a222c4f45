package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// A GitOps tool may have applied a cluster's manifests before the restore. That gives a Cluster of the same
// name, which has found the old VMs and so has made no machines. That Cluster is kept, so that the tool has nothing to make
// again. Its other objects are replaced by the backup's.

func originOf(o graph.Object) types.UID { return types.UID(o.GetAnnotations()[annotationOrigin]) }

func (c cluster) isRestoredAs(stored graph.Object) bool {
	_, unfinished := stored.GetAnnotations()[infrav1.AnnotationRestoring]
	return originOf(stored) == c.Cluster.GetUID() && !unfinished
}

// foreign returns the objects under the cluster's name that did not come from this backup.
func (c cluster) foreign(here *graph.Graph) []graph.Object {
	ours := sets.New[types.UID]()
	for _, o := range c.Own {
		ours.Insert(o.GetUID())
	}
	return graph.Where(here.Own, func(o graph.Object) bool { return o != here.Cluster && !ours.Has(originOf(o)) })
}

// conflictIn says why a Cluster of the same name cannot be replaced, or returns "".
func (c cluster) conflictIn(here *graph.Graph) string {
	if here.Cluster == nil {
		return ""
	}
	if meta.WasDeleted(here.Cluster) {
		return "a Cluster of that name is being deleted; run the command again once it has gone"
	}
	if kind := graph.Text(here.Cluster, "spec", "infrastructureRef", "kind"); kind != "" && kind != infrav1.ClusterKind {
		return "a Cluster of that name has a " + kind
	}
	for _, o := range c.foreign(here) {
		if graph.Text(o, "spec", "binding", "vm", "machine") != "" {
			return "a Cluster of that name has machines of its own, such as " + o.GetName()
		}
	}
	return ""
}

// machinesLacking names the Machines that have a VM in one graph, and are not in another.
func machinesLacking(from, in *graph.Graph) (names []string) {
	for _, o := range from.Own {
		machine := graph.Text(o, "spec", "binding", "vm", "machine")
		if machine != "" && !slices.ContainsFunc(in.Composites(), func(other graph.Object) bool { return other.GetName() == o.GetName() }) {
			names = append(names, machine)
		}
	}
	return names
}

// markRestoring keeps Cluster API, the provider and Crossplane from acting on a cluster.
func markRestoring(cluster graph.Object) {
	graph.SetPaused(cluster, true)
	graph.Annotate(cluster, infrav1.AnnotationRestoring, "true")
}

func (r *restore) restoreCluster(ctx context.Context, c cluster, outcome Outcome) error {
	stored, err := r.ensure(ctx, c.Cluster)
	if err != nil {
		return err
	}
	if err := r.Store.Change(ctx, stored, markRestoring); err != nil {
		return err
	}
	key := client.ObjectKeyFromObject(stored)
	steps := []graph.Condition{
		func(ctx context.Context) (string, error) { return r.stopRendering(ctx, key) },
		func(ctx context.Context) (string, error) { return r.clearConflicting(ctx, c) },
		func(ctx context.Context) (string, error) { return r.Store.RemainingChild(ctx, key) },
	}
	for _, o := range c.Own[1:] {
		steps = append(steps, func(ctx context.Context) (string, error) { return r.put(ctx, o) })
	}
	steps = append(steps, func(ctx context.Context) (string, error) { return r.putRequest(ctx, c.request) })
	if err := graph.Await(ctx, r.Progress, steps...); err != nil || outcome == Unfinished {
		return err
	}
	if err := r.Store.Get(ctx, key, stored); err != nil {
		return err
	}
	return r.Store.Change(ctx, stored, func(stored graph.Object) { finish(stored, c.Cluster, outcome == Paused) })
}

// stopRendering waits for a KubernetesCluster to show that it has seen that the restore has begun. Until then, a
// rendering that is under way could still write over a restored object.
func (r *restore) stopRendering(ctx context.Context, key types.NamespacedName) (string, error) {
	xr := &platformv1.KubernetesCluster{}
	if err := r.Store.Get(ctx, key, xr); err != nil {
		return "", client.IgnoreNotFound(err)
	}
	synced := xr.GetCondition(xpv2.TypeSynced)
	if synced.Reason == xpv2.ReasonReconcilePaused || strings.Contains(synced.Message, platform.ErrRestoring.Error()) {
		return "", nil
	}
	// Crossplane's circuit breaker drops a composite's events, but not a request to reconcile.
	now := time.Now().Truncate(5 * time.Second).Format(time.RFC3339)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.AnnotationKeyReconcileRequestedAt, now)
	return "Crossplane to stop rendering KubernetesCluster " + key.Name, r.Store.Patch(ctx, xr, client.RawPatch(types.MergePatchType, patch))
}

// clearConflicting discards what a Cluster of the same name has generated, and what has the name of one of the backup's objects.
func (r *restore) clearConflicting(ctx context.Context, c cluster) (string, error) {
	here, err := r.Store.Graph(ctx, client.ObjectKeyFromObject(c.Cluster))
	if err != nil {
		return "", err
	}
	if conflict := c.conflictIn(here); conflict != "" {
		return "", errors.New(conflict)
	}
	foreign := c.foreign(here)
	if active := graph.StillActive(foreign); active != "" {
		return active, nil
	}
	generated := graph.Descendants(foreign, func(o graph.Object) bool {
		_, ofTopology := o.GetLabels()[clusterv1.ClusterTopologyOwnedLabel]
		return ofTopology || graph.IsComposite(o) || o.GetKind() == "MachineSet" || o.GetKind() == "Machine"
	})
	return r.Store.Discard(ctx, slices.DeleteFunc(foreign, func(o graph.Object) bool {
		return graph.IsTemplate(o) || !r.seen.Has(referenceTo(o)) && (!generated[o.GetUID()] || o.GetAPIVersion() == "v1")
	})...)
}

// put creates an object in the place of any of the same name, which a GitOps tool may have made again just now.
// A template cannot have changed under its name, so one that exists stays.
func (r *restore) put(ctx context.Context, o graph.Object) (awaited string, err error) {
	stored, err := r.ensure(ctx, o)
	if err == nil && originOf(stored) != o.GetUID() && !graph.IsTemplate(o) {
		if other := stored.GetLabels()[clusterv1.ClusterNameLabel]; other != "" && other != o.GetLabels()[clusterv1.ClusterNameLabel] {
			return "", fmt.Errorf("%s exists, and belongs to Cluster %s", graph.Describe(o), other)
		}
		if awaited, err = r.Store.Discard(ctx, stored); awaited != "" || err != nil {
			return awaited, err
		}
		if stored, err = r.ensure(ctx, o); err == nil && originOf(stored) != o.GetUID() {
			return graph.Describe(o) + " to make room", nil
		}
	}
	if err != nil || o.GetKind() != "Machine" || !meta.WasDeleted(o) || meta.WasDeleted(stored) {
		return "", err
	}
	// Its deletion goes on where the backup found it.
	if err := r.Store.Annotate(ctx, stored, infrav1.AnnotationAllowDeletion, "true"); err != nil {
		return "", err
	}
	return "", r.Store.Delete(ctx, stored)
}

func (r *restore) putRequest(ctx context.Context, request graph.Object) (awaited string, err error) {
	if request == nil {
		return "", nil
	}
	stored, err := r.ensure(ctx, request)
	if err == nil && meta.WasDeleted(stored) {
		awaited = "the deleted " + graph.Describe(stored) + " to go"
	}
	return awaited, err
}

// finish gives the stored Cluster what only the backup knows, and ends the restore.
func finish(stored, original graph.Object, paused bool) {
	for _, field := range []string{"clusterNetwork", "controlPlaneEndpoint", "controlPlaneRef", "infrastructureRef"} {
		if value, found, _ := unstructured.NestedFieldNoCopy(original.Object, "spec", field); found {
			_ = unstructured.SetNestedField(stored.Object, value, "spec", field) // A stored Cluster's spec is a map.
		}
	}
	graph.Annotate(stored, platformv1.AnnotationBlueprint, original.GetAnnotations()[platformv1.AnnotationBlueprint])
	graph.Annotate(stored, annotationOrigin, original.GetUID())
	graph.Annotate(stored, infrav1.AnnotationRestoring, "")
	graph.SetPaused(stored, paused)
}

// wake changes the backup's copy of a claim's cluster into one that is waking. As it was saved, it would either stop a
// running control plane, or never start a hibernating one.
func (c cluster) wake() (woken bool, err error) {
	saved, err := graph.Decode[clusterv1.Cluster](c.Cluster)
	if err != nil {
		return false, err
	}
	blueprint, err := platform.Woken(saved, time.Now())
	if blueprint == "" {
		return false, err
	}
	graph.Annotate(c.Cluster, platformv1.AnnotationBlueprint, blueprint)
	for _, o := range c.Composites() {
		if o.GetKind() == infrav1.ClusterKind {
			err = errors.Join(err, unstructured.SetNestedField(o.Object, string(cloudv1.PowerRunning), "spec", "controlPlanePower"))
		} else if graph.Text(o, "spec", "binding", "power") != "" {
			err = errors.Join(err, unstructured.SetNestedField(o.Object, string(cloudv1.PowerRunning), "spec", "binding", "power"))
		}
	}
	return true, err
}
