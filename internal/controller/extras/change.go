package extras

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
)

// Each change runs in the background, and returns the error of the change before it. upjet's own copy of that error has
// lost its reason, and is dropped.

func (g *guard) Create(ctx context.Context, mg resource.Managed) (managed.ExternalCreation, error) {
	previous := g.begin()
	_, _ = g.ExternalClient.Create(ctx, mg)
	return managed.ExternalCreation{}, previous
}

func (g *guard) Update(ctx context.Context, mg resource.Managed) (managed.ExternalUpdate, error) {
	if g.kind.HasParts && !g.has(annotationUpdating) {
		meta.AddAnnotations(g.mg, map[string]string{annotationUpdating: "true"})
		if err := g.save(ctx); err != nil {
			return managed.ExternalUpdate{}, err
		}
	}
	previous := g.begin()
	_, _ = g.ExternalClient.Update(ctx, mg)
	return managed.ExternalUpdate{}, previous
}

func (g *guard) Delete(ctx context.Context, mg resource.Managed) (managed.ExternalDelete, error) {
	if g.trackers.Tracker(g.mg).LastOperation.IsRunning() {
		return managed.ExternalDelete{}, nil
	}
	previous := g.begin()
	// upjet reads the object in the background, and copies it only for the other changes.
	_, _ = g.ExternalClient.Delete(ctx, mg.DeepCopyObject().(resource.Managed))
	return managed.ExternalDelete{}, previous
}

func (g *guard) begin() (previous error) {
	g.last.update(func(r *result) { previous, r.refused = r.err, false })
	return previous
}

// Disconnect ends a reconcile. If it cannot save, the next pass finds the same to do.
func (g *guard) Disconnect(ctx context.Context) error {
	if g.afterwards == nil || g.mg.GetCondition(xpv2.TypeSynced).Status != corev1.ConditionTrue {
		return nil
	}
	g.afterwards()
	return g.save(ctx)
}
