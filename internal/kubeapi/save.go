package kubeapi

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Save writes the difference between two versions of an object. Our types lack the fields that
// Crossplane adds to a composite, so it is always a patch. With lock, it fails if the object has
// changed since it was read.
func Save(ctx context.Context, kube client.Client, before, after client.Object, lock bool) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	// The UID then stands in the patch, which keeps it off a successor with the same name.
	before = before.DeepCopyObject().(client.Object)
	before.SetUID("")
	if err := kube.Patch(ctx, after, patchFrom(before, lock || !slices.Equal(before.GetFinalizers(), after.GetFinalizers()))); err != nil {
		return fmt.Errorf("cannot update %s %s: %w", kindOf(after), after.GetName(), err)
	}
	return nil
}

// SaveStatus writes the difference between two versions of an object's status. lock is as for Save.
func SaveStatus(ctx context.Context, kube client.Client, before, after client.Object, lock bool) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	if err := kube.Status().Patch(ctx, after, patchFrom(before, lock)); err != nil {
		return fmt.Errorf("cannot update the status of %s %s: %w", kindOf(after), after.GetName(), err)
	}
	return nil
}

func patchFrom(before client.Object, lock bool) client.Patch {
	if lock {
		return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	}
	return client.MergeFrom(before)
}

// RemoveFinalizers saves an object without them.
func RemoveFinalizers(ctx context.Context, kube client.Client, o client.Object, finalizers ...string) error {
	before := o.DeepCopyObject().(client.Object)
	for _, finalizer := range finalizers {
		meta.RemoveFinalizer(o, finalizer)
	}
	return Save(ctx, kube, before, o, true)
}

// Delete deletes an object unless it is going or gone already. A successor of the same name stays.
func Delete(ctx context.Context, kube client.Client, o client.Object) error {
	if meta.WasDeleted(o) {
		return nil
	}
	if err := kube.Delete(ctx, o.DeepCopyObject().(client.Object), client.Preconditions{UID: new(o.GetUID())}); IgnoreStale(err) != nil {
		return fmt.Errorf("cannot delete %s %s: %w", kindOf(o), o.GetName(), err)
	}
	return nil
}

// IgnoreStale drops a conflict, and the error that an object is gone. They say only that the cache is behind, and the
// event that brings it up to date brings another reconcile.
func IgnoreStale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// IgnoreStaleOnCreate also drops the error that an object exists.
func IgnoreStaleOnCreate(err error) error { return IgnoreStale(client.IgnoreAlreadyExists(err)) }
