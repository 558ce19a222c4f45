package composite

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// recreateChildren makes again the children that a deleted composite lacks, without the right to create, so
// that they find their resources and delete them. A composite lacks children after a move or a restore, or
// if they were deleted during a pause. It returns the children that must appear, answer or go first.
func (t *Teardown) recreateChildren(ctx context.Context, observed, needed compose.Children) (awaited []client.Object, err error) {
	p := t.Progress
	if p.accounted == nil {
		p.accounted = sets.New[string]()
	}
	for key, child := range observed {
		if LeavesResource(child) {
			// It is recreated once it has gone. A config goes last, so it is not waited for.
			if _, isManaged := child.(cloudv1.Managed); isManaged {
				awaited = append(awaited, child)
			}
			continue
		}
		// The garbage collector may take it at any moment, so it counts only once it would take its resource along.
		if compose.ObserveOnly(child) {
			if err := t.setPolicies(ctx, child, compose.NeverCreate); err != nil {
				return nil, err
			}
		}
		p.accounted.Insert(key)
		if t.Chained && !meta.WasDeleted(child) && !compose.Answered(child, observed) {
			awaited = append(awaited, child)
		}
	}
	slices.SortFunc(awaited, kubeapi.CompareNames)

	// Parents come first, so that a child's references are resolved when it looks.
	for _, key := range slices.SortedFunc(maps.Keys(needed), func(a, b string) int { return Stage(needed[b]) - Stage(needed[a]) }) {
		child := needed[key]
		awaitsParent := slices.ContainsFunc(awaited, func(o client.Object) bool { return Stage(o) > Stage(child) })
		if p.accounted.Has(key) || observed[key] != nil || awaitsParent {
			continue
		}
		// In the foreground, the garbage collector would delete it before it had found anything.
		coming := meta.FinalizerExists(t.Composite, metav1.FinalizerDeleteDependents)
		if !coming {
			if coming, err = t.create(ctx, key, child); err != nil {
				return nil, err
			}
		}
		if coming {
			awaited = append(awaited, child)
		} else {
			p.accounted.Insert(key)
		}
	}
	return awaited, nil
}

// create reports whether the child exists now, although the cache has yet to show it.
func (t *Teardown) create(ctx context.Context, key string, child compose.Object) (exists bool, err error) {
	if mg, ok := child.(cloudv1.Managed); ok {
		mg.SetManagementPolicies(compose.NeverCreate)
	}
	xcrd.SetCompositionResourceName(child, key)
	owner := ControllerRef(t.Composite)
	meta.AddOwnerReference(child, owner)
	switch err := t.Kube.Create(ctx, child); {
	case err == nil:
		return true, nil
	case apierrors.IsInvalid(err):
		// Crossplane could not create it either, so it has no resource.
		return false, nil
	case apierrors.IsAlreadyExists(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		// If it is not there, the namespace's deletion has normally just taken it, and its resource with it.
		return t.reown(ctx, child, owner)
	default:
		return false, fmt.Errorf("cannot create %s to look for its resource: %w", compose.Describe(child), err)
	}
}

// reown asks the API server for a child, and takes back one that a restore left without an owner. An
// object of that name which is not a composed child is somebody's own, and stays so.
func (t *Teardown) reown(ctx context.Context, wanted compose.Object, owner metav1.OwnerReference) (ours bool, err error) {
	existing := EmptyLike(wanted)
	if found, err := kubeapi.Get(ctx, t.Live, wanted.GetNamespace(), wanted.GetName(), existing); !found {
		return false, err
	}
	if xcrd.GetCompositionResourceName(existing) != xcrd.GetCompositionResourceName(wanted) {
		return false, nil
	}
	if controller := metav1.GetControllerOf(existing); controller != nil {
		return controller.UID == owner.UID, nil
	}
	adopted := existing.DeepCopyObject().(client.Object)
	meta.AddOwnerReference(adopted, owner)
	return true, kubeapi.Save(ctx, t.Kube, existing, adopted, false)
}
