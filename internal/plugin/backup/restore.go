package backup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// annotationOrigin has the UID that a restored object had in its backup. It is a stored format.
const annotationOrigin = "cloudstack.crossplane.io/restored-from"

type restore struct {
	Options
	*contents
	report Report
}

// Restore brings a backup's clusters to a management cluster. Every step can be repeated, and how far a
// cluster has come is kept on its objects, so an interrupted restore is simply run again.
func Restore(ctx context.Context, o Options) (Report, error) {
	a, err := read(o.File, o.Identities)
	if err != nil {
		return Report{}, err
	}
	r := &restore{Options: o, report: Report{Created: a.Created, DryRun: o.DryRun}}
	if r.contents, err = gather(ctx, a, o.Namespace); err != nil {
		return r.report, err
	}
	r.report.Warnings = r.unread
	if len(r.all()) == 0 {
		return r.report, fmt.Errorf("%s has nothing in namespace %q", o.File, o.Namespace)
	}
	if err := r.plan(ctx); err != nil || o.DryRun {
		return r.report, err
	}
	if err := r.carryOut(ctx); err != nil {
		return r.report, fmt.Errorf("%w\nIt is safe to run the command again", err)
	}
	return r.report, nil
}

// plan makes every check and writes nothing.
func (r *restore) plan(ctx context.Context) error {
	r.Progress("Comparing the backup with the management cluster and with CloudStack")
	for _, o := range r.all() {
		kind := o.GroupVersionKind()
		if _, err := r.Store.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err != nil {
			return fmt.Errorf("this management cluster cannot take %s; install what the old one had first: %w", graph.Describe(o), err)
		}
	}
	cloud := &comparison{engine: preview.New(r.Store.Client, r.Pool), known: map[string][]string{}, later: map[string]VM{}}
	for _, o := range r.others {
		stored, err := r.Store.Find(ctx, o.GroupVersionKind(), client.ObjectKeyFromObject(o))
		if err == nil && o.GroupVersionKind() == graph.SecretKind {
			err = cloud.addSecret(o, stored)
		}
		if err != nil {
			return err
		}
		if stored == nil {
			r.report.Added = append(r.report.Added, referenceTo(o).String())
		}
	}
	if err := cloud.addKnownVMs(ctx, r.all()); err != nil {
		return err
	}
	for _, c := range r.clusters {
		report, err := r.planCluster(ctx, c, cloud)
		if err != nil {
			return err
		}
		r.report.Clusters = append(r.report.Clusters, report)
	}
	r.report.LaterVMs = cloud.laterVMs()
	return nil
}

func (r *restore) planCluster(ctx context.Context, c cluster, cloud *comparison) (ClusterReport, error) {
	key := client.ObjectKeyFromObject(c.Cluster)
	report := ClusterReport{Name: key.String(), Objects: len(c.objects()), Outcome: Running}
	here, err := r.Store.Graph(ctx, key)
	if err != nil {
		return report, err
	}
	changes, unchecked := cloud.compare(ctx, c)
	switch conflict := c.conflictIn(here); {
	case here.Cluster != nil && (here.Cluster.GetUID() == c.Cluster.GetUID() || c.isRestoredAs(here.Cluster)):
		report.Outcome = Present
		lacking := slices.DeleteFunc(machinesLacking(c.Graph, here), func(name string) bool { return slices.Contains(changes.lost, name) })
		if len(lacking) > 0 && unchecked == nil {
			report.Message = "it lacks running machines that the backup has: " + strings.Join(lacking, ", ")
			report.NeedsAttention = true
		}
		return report, nil
	case conflict != "":
		report.Outcome, report.Message = Refused, conflict
	case unchecked != nil:
		report.Outcome, report.Message = Unfinished, fmt.Sprintf("it stays paused; mend this and run the command again: %v", unchecked)
	case changes.controlPlane && !r.AllowOutdated:
		report.Outcome, report.Message = Refused, "its control-plane machines have changed since; use a newer backup, or add --allow-outdated"
	case changes.controlPlane:
		report.Outcome = Paused
		report.Message = "its control-plane machines have changed since; unpause it once etcd has no members but those of the backup"
	case graph.IsPaused(c.Cluster):
		report.Outcome, report.Message = Paused, "it was paused in the backup; unpause it once no other management cluster runs it"
	}
	if changes.power && report.Outcome != Refused {
		if woken, err := c.wake(); err != nil {
			return report, err
		} else if woken && report.Message == "" {
			report.Message = "it has gone to sleep or woken since; its control plane is started, and it then follows its claim"
		}
	}
	report.LostMachines = changes.lost
	report.NeedsAttention = report.Outcome == Refused || unchecked != nil || changes.controlPlane || len(changes.lost) > 0
	return report, nil //nolint:nilerr // What could not be checked is in the report, and stops no other cluster.
}

func (r *restore) carryOut(ctx context.Context) error {
	// Namespaces have no namespace, and so come first.
	others := slices.Clone(r.others)
	slices.SortStableFunc(others, func(a, b graph.Object) int { return strings.Compare(a.GetNamespace(), b.GetNamespace()) })
	for _, o := range graph.OwnersFirst(others) {
		if _, err := r.ensure(ctx, o); err != nil {
			return err
		}
	}
	for i, c := range r.clusters {
		if report := r.report.Clusters[i]; report.Outcome != Present && report.Outcome != Refused {
			r.Progress("Restoring %s", report.Name)
			if err := r.restoreCluster(ctx, c, report.Outcome); err != nil {
				return fmt.Errorf("cannot restore %s: %w", report.Name, err)
			}
		}
	}
	return nil
}

// ensure creates an object unless one has its name, and returns what is stored.
func (r *restore) ensure(ctx context.Context, o graph.Object) (graph.Object, error) {
	c := graph.Portable(o)
	graph.Annotate(c, annotationOrigin, o.GetUID())
	// A deleted claim waits for what has its label. Crossplane adds that again when the claim takes the object.
	meta.RemoveLabels(c, xcrd.LabelKeyClaimName)
	switch {
	case graph.IsCluster(o):
		markRestoring(c)
	case graph.IsComposite(o):
		graph.SetPaused(c, true)
	case o.GroupVersionKind() == claimKind:
		// Crossplane makes a new composite, and that takes the cluster's objects by their names.
		unstructured.RemoveNestedField(c.Object, "spec", "resourceRef")
	case o.GetKind() == "ClusterResourceSet" && o.GetLabels()[render.LabelPart] == render.PartAddOns:
		// An earlier release's would apply everything again before its binding is back, and erase what controllers have filled in.
		none := map[string]any{"kind": render.NoResources[0].Kind, "name": render.NoResources[0].Name}
		_ = unstructured.SetNestedSlice(c.Object, []any{none}, "spec", "resources") // It has a spec.
	}
	// Crossplane chooses among this management cluster's revisions.
	unstructured.RemoveNestedField(c.Object, "spec", "compositionRevisionRef")
	unstructured.RemoveNestedField(c.Object, "spec", "crossplane", "compositionRevisionRef")

	stored, err := r.Store.Copy(ctx, c, o)
	if apierrors.IsAlreadyExists(err) {
		stored, err = r.Store.Copy(ctx, c, o)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", graph.Describe(o), err)
	}
	return stored, nil
}
