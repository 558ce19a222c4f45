package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// The annotations that the lifecycle keeps. Both are hints.
const (
	// AnnotationFoundID repeats an external name that the provider wrote, which
	// tells it from one that asks for an import.
	AnnotationFoundID = "cloudstack.crossplane.io/found-id"
	// AnnotationCreateJob is the ID of the last job that was to create the resource.
	AnnotationCreateJob = "cloudstack.crossplane.io/create-job"
)

// ownAnnotations are those that the provider writes.
var ownAnnotations = []string{
	meta.AnnotationKeyExternalName, AnnotationFoundID, AnnotationCreateJob,
	meta.AnnotationKeyExternalCreatePending, meta.AnnotationKeyExternalCreateSucceeded, meta.AnnotationKeyExternalCreateFailed,
}

// errOutdated ends a reconcile whose object somebody else has changed meanwhile.
var errOutdated = errors.New("the object has changed")

// saveMetadata saves the finalizer, and any change to the external name, unless they are saved already.
func (s *scope[M, R]) saveMetadata(ctx context.Context) error {
	if !meta.WasDeleted(s.mg) {
		meta.AddFinalizer(s.mg, managed.FinalizerName)
	}
	if equality.Semantic.DeepEqual(s.mg.GetFinalizers(), s.stored.GetFinalizers()) &&
		equality.Semantic.DeepEqual(s.mg.GetAnnotations(), s.stored.GetAnnotations()) {
		return nil
	}
	return s.saveObject(ctx)
}

// saveObject writes all but the status, unless the object has changed since it was read.
func (s *scope[M, R]) saveObject(ctx context.Context) error {
	saved := clone(s.mg)
	if err := s.kube.Update(ctx, saved); err != nil {
		return writeFailed(err)
	}
	s.mg.SetResourceVersion(saved.GetResourceVersion())
	s.mg.SetGeneration(saved.GetGeneration())
	s.wrote(saved)
	return nil
}

// saveAnnotations writes the outcome of a create, whatever else has changed meanwhile.
func (s *scope[M, R]) saveAnnotations(ctx context.Context) error {
	changed := map[string]string{}
	for _, key := range ownAnnotations {
		if value, ok := s.mg.GetAnnotations()[key]; ok && value != s.stored.GetAnnotations()[key] {
			changed[key] = value
		}
	}
	if len(changed) == 0 {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": s.mg.GetUID(), "annotations": changed}})
	if err != nil {
		return err
	}
	saved := clone(s.mg)
	if err := s.kube.Patch(ctx, saved, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return writeFailed(err)
	}
	s.wrote(saved)
	return nil
}

// saveStatus writes the status if it has changed. Nobody else writes it, so a
// conflict is only about the rest of the object.
func (s *scope[M, R]) saveStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(statusOf(s.mg).Interface(), statusOf(s.stored).Interface()) {
		return nil
	}
	saved := clone(s.stored)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		statusOf(saved).Set(statusOf(clone(s.mg)))
		err := s.kube.Status().Update(ctx, saved)
		if kerrors.IsConflict(err) {
			if err := s.live.Get(ctx, client.ObjectKeyFromObject(saved), saved); err != nil {
				return err
			}
			saved.SetUID(s.mg.GetUID())
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot save the status: %w", err)
	}
	s.wrote(saved)
	return nil
}

func writeFailed(err error) error {
	if kerrors.IsConflict(err) || kerrors.IsNotFound(err) {
		return errors.Join(errOutdated, err)
	}
	return Blocked(v1alpha1.ReasonKubernetesError, "cannot save the object: %w", err)
}

func (s *scope[M, R]) wrote(saved M) {
	saved.SetManagedFields(nil)
	s.stored = saved
	s.writes.Note(saved)
}

func clone[M v1alpha1.Managed](mg M) M { return mg.DeepCopyObject().(M) }

// Every kind has these fields, but each has its own types for them.

func specOf(mg resource.Managed) reflect.Value { return reflect.ValueOf(mg).Elem().FieldByName("Spec") }

func statusOf(mg resource.Managed) reflect.Value {
	return reflect.ValueOf(mg).Elem().FieldByName("Status")
}

func conditionsOf(mg resource.Managed) *[]xpv2.Condition {
	return statusOf(mg).FieldByName("Conditions").Addr().Interface().(*[]xpv2.Condition)
}
