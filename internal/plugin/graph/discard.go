package graph

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// finalizerDiscard lets Crossplane see a composite's deletion. Otherwise a later one of the same name
// inherits its circuit breaker, and if that is open, Crossplane never hears of it.
const finalizerDiscard = "cloudstack.crossplane.io/discard"

// StillActive names a composite whose deletion could reach CloudStack although its Cluster is paused, or returns "".
func StillActive(objects []Object) string {
	for _, xr := range objects {
		// The provider lifts the block once all children only observe. Without its finalizer there are none.
		_, blocked := xr.GetAnnotations()[infrav1.AnnotationBlockMove]
		if IsComposite(xr) && slices.Contains(xr.GetFinalizers(), infrav1.FinalizerTeardown) && (blocked || !IsPaused(xr)) {
			return Describe(xr) + " to let go of its resources"
		}
	}
	return ""
}

// DiscardCluster is met once a paused cluster's objects are gone. The Cluster goes last, because its pause keeps the
// controllers away. The argument unpaused is the error to give if somebody has ended that pause.
func (s *Store) DiscardCluster(cluster types.NamespacedName, unpaused error) Condition {
	return func(ctx context.Context) (string, error) {
		g, err := s.Graph(ctx, cluster)
		if err != nil || g.Cluster == nil {
			return "", err
		}
		if !IsPaused(g.Cluster) {
			return "", unpaused
		}
		if active := StillActive(g.Own); active != "" {
			return active, nil
		}
		return s.Discard(ctx, g.Own...)
	}
}

// Discard deletes a paused cluster's objects, last first, so that no controller acts on a deletion. It
// stops at one that somebody changes meanwhile, and says so.
func (s *Store) Discard(ctx context.Context, objects ...Object) (awaited string, err error) {
	for _, o := range slices.Backward(objects) {
		if gone, err := s.deleteUnseen(ctx, o); client.IgnoreNotFound(err) != nil {
			return "", err
		} else if err == nil && !gone {
			return Describe(o) + " to stay as it is", nil
		}
	}
	return "", nil
}

// deleteUnseen removes the controllers' finalizers from an object, and deletes it only if it has not changed since.
func (s *Store) deleteUnseen(ctx context.Context, o Object) (gone bool, err error) {
	var finalizers []string
	if _, composed := o.GetLabels()[xcrd.LabelKeyNamePrefixForComposed]; composed && IsComposite(o) && o.GetDeletionTimestamp() == nil {
		finalizers = []string{finalizerDiscard}
	}
	err = s.Change(ctx, o, func(o Object) {
		o.SetFinalizers(finalizers)
		Annotate(o, infrav1.AnnotationDeleteForMove, "true")
	})
	if err != nil || !slices.Equal(o.GetFinalizers(), finalizers) {
		return false, err
	}
	if err := s.Delete(ctx, o, client.Preconditions{ResourceVersion: new(o.GetResourceVersion())}); apierrors.IsConflict(err) {
		return false, nil
	} else if err != nil || len(finalizers) == 0 {
		return err == nil, err
	}
	return true, s.Change(ctx, o, func(o Object) { o.SetFinalizers(nil) })
}

// RemainingChild names an object that a cluster's discarded composites had composed, or returns "" once all have gone.
func (s *Store) RemainingChild(ctx context.Context, cluster types.NamespacedName) (string, error) {
	for _, kind := range cloudv1.Kinds() {
		left, err := kubeapi.ListLike(ctx, s, kind.New(), kubeapi.OfCluster(cluster.Namespace, cluster.Name))
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(left, func(o cloudv1.Managed) bool { return o.GetLabels()[cloudv1.LabelPart] != "" }) {
			return "each " + kind.Name + " object to go", nil
		}
	}
	return "", nil
}
