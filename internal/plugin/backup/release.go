package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// ReleaseOptions name a cluster that has been restored, and its two management clusters.
type ReleaseOptions struct {
	Source, Target *graph.Store
	Cluster        types.NamespacedName
	// AllowOutdated goes on although the target lacks some of the source's machines.
	AllowOutdated bool
	Progress      func(format string, args ...any)
}

// Release deletes a paused cluster's objects from the management cluster that it was backed up from,
// and leaves CloudStack alone. After an interruption it can be run again.
func Release(ctx context.Context, o ReleaseOptions) error {
	old, err := o.Source.Graph(ctx, o.Cluster)
	if err != nil {
		return err
	}
	composites, err := compositesAbove(ctx, o.Source, o.Cluster)
	if err != nil {
		return err
	}
	if err := o.validate(ctx, old, composites); err != nil {
		return err
	}

	// Each composite would make the next one again, so all are paused before anything is deleted.
	var steps []graph.Condition
	for _, xr := range composites {
		steps = append(steps, func(ctx context.Context) (string, error) { return pauseComposite(ctx, o.Source, xr) })
	}
	steps = append(steps,
		o.Source.DiscardCluster(o.Cluster, errors.New("somebody has unpaused the cluster in the old management cluster")),
		func(ctx context.Context) (string, error) { return o.Source.Discard(ctx, composites...) })
	return graph.Await(ctx, o.Progress, steps...)
}

func (o ReleaseOptions) validate(ctx context.Context, old *graph.Graph, composites []graph.Object) error {
	if old.Cluster == nil {
		if len(composites) == 0 || composites[0].GetAnnotations()[infrav1.AnnotationDeleteForMove] == "" {
			return errors.New("the old management cluster has no such Cluster")
		}
		return nil
	}
	restored, err := o.Target.Graph(ctx, o.Cluster)
	switch lacking := machinesLacking(old, restored); {
	case err != nil:
		return err
	case restored.Cluster == nil || !(cluster{Graph: old}).isRestoredAs(restored.Cluster):
		return errors.New("the cluster has not been restored to this management cluster; do that first")
	case !graph.IsPaused(old.Cluster):
		return errors.New("the cluster is not paused in the old management cluster; pause it at once, since both are acting on it")
	case len(lacking) > 0 && !o.AllowOutdated:
		return fmt.Errorf("the restored cluster lacks %s, which only the old management cluster knows; add --allow-outdated to forget them",
			strings.Join(lacking, ", "))
	}
	return nil
}

// compositesAbove returns a cluster's claim, the claim's composite and its KubernetesCluster, as far as they exist.
func compositesAbove(ctx context.Context, s *graph.Store, key types.NamespacedName) ([]graph.Object, error) {
	claim, err := s.Find(ctx, claimKind, key)
	if err != nil {
		return nil, err
	}
	var behindClaim graph.Object
	if claim != nil && graph.Text(claim, "spec", "resourceRef", "name") != "" {
		name := types.NamespacedName{Name: graph.Text(claim, "spec", "resourceRef", "name")}
		if behindClaim, err = s.Find(ctx, platformv1.GroupVersion.WithKind(platformv1.ClaimCompositeKind), name); err != nil {
			return nil, err
		}
	}
	xr, err := s.Find(ctx, clusterKind, key)
	return slices.DeleteFunc([]graph.Object{claim, behindClaim, xr}, func(o graph.Object) bool { return o == nil }), err
}

func pauseComposite(ctx context.Context, s *graph.Store, xr graph.Object) (awaited string, err error) {
	err = s.Change(ctx, xr, func(xr graph.Object) {
		graph.Annotate(xr, meta.AnnotationKeyReconciliationPaused, "true")
		graph.Annotate(xr, infrav1.AnnotationDeleteForMove, "true")
	})
	if graph.ConditionOf(xr, xpv2.TypeSynced).Reason != xpv2.ReasonReconcilePaused {
		awaited = "Crossplane to pause " + graph.Describe(xr)
	}
	return awaited, err
}
