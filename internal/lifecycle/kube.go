package lifecycle

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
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

// bookkeeping lists the annotations that say nothing about the desired state.
var bookkeeping = []string{
	AnnotationFoundID, AnnotationCreateJob,
	meta.AnnotationKeyExternalCreatePending, meta.AnnotationKeyExternalCreateSucceeded, meta.AnnotationKeyExternalCreateFailed,
}

// passManager hands the managed reconciler a passClient.
type passManager struct{ ctrl.Manager }

func (m passManager) GetClient() client.Client { return passClient{m.Manager.GetClient()} }

// passClient routes the managed reconciler's reads and writes of its object
// through the pass. Left alone, it would read its own writes late, drop the
// status at each of them, and write the status whether or not it changed.
type passClient struct{ client.Client }

func (c passClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	mg, ok := obj.(v1alpha1.Managed)
	if !ok {
		return c.Client.Get(ctx, key, obj, opts...)
	}
	p := passOf(ctx)
	reflect.ValueOf(mg).Elem().Set(reflect.ValueOf(clone(p.stored)).Elem())
	p.mg = mg
	return nil
}

func (c passClient) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	if _, ok := obj.(v1alpha1.Managed); !ok {
		return c.Client.Update(ctx, obj, opts...)
	}
	return passOf(ctx).saveObject(ctx)
}

func (c passClient) Status() client.SubResourceWriter { return deferredStatus{c.Client.Status()} }

// deferredStatus leaves the status to be written once, when the pass ends.
type deferredStatus struct{ client.SubResourceWriter }

func (deferredStatus) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	return nil
}

// passFinalizer adds the finalizer in the write that announces a create, where
// there is one.
type passFinalizer struct{}

func (passFinalizer) AddFinalizer(ctx context.Context, _ resource.Object) error {
	p := passOf(ctx)
	if p.creating {
		meta.AddFinalizer(p.mg, managed.FinalizerName)
		return nil
	}
	return p.protect(ctx)
}

func (passFinalizer) RemoveFinalizer(ctx context.Context, _ resource.Object) error {
	p := passOf(ctx)
	if meta.FinalizerExists(p.mg, managed.FinalizerName) {
		meta.RemoveFinalizer(p.mg, managed.FinalizerName)
		if err := p.saveObject(ctx); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	p.released = true
	return nil
}

// protect saves the finalizer, and any change to the external name, unless they are saved already.
func (p *pass) protect(ctx context.Context) error {
	if !meta.WasDeleted(p.mg) {
		meta.AddFinalizer(p.mg, managed.FinalizerName)
	}
	if equality.Semantic.DeepEqual(p.mg.GetFinalizers(), p.stored.GetFinalizers()) &&
		equality.Semantic.DeepEqual(p.mg.GetAnnotations(), p.stored.GetAnnotations()) {
		return nil
	}
	return p.saveObject(ctx)
}

// saveObject writes all but the status, unless the object has changed since it was read.
func (p *pass) saveObject(ctx context.Context) error {
	saved := clone(p.mg)
	if err := p.kube.Update(ctx, saved); err != nil {
		return p.writeFailed(err)
	}
	p.mg.SetResourceVersion(saved.GetResourceVersion())
	p.mg.SetGeneration(saved.GetGeneration())
	p.wrote(saved)
	return nil
}

// saveAnnotations writes the outcome of a create, whatever else has changed meanwhile.
func (p *pass) saveAnnotations(ctx context.Context) error {
	changed := map[string]string{}
	for _, key := range append([]string{meta.AnnotationKeyExternalName}, bookkeeping...) {
		if value, ok := p.mg.GetAnnotations()[key]; ok && value != p.stored.GetAnnotations()[key] {
			changed[key] = value
		}
	}
	if len(changed) == 0 {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": p.mg.GetUID(), "annotations": changed}})
	if err != nil {
		return err
	}
	saved := clone(p.mg)
	if err := p.kube.Patch(ctx, saved, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return p.writeFailed(err)
	}
	p.wrote(saved)
	return nil
}

// saveStatus writes the status if it has changed. Nobody else writes it, so a
// conflict is only about the rest of the object.
func (p *pass) saveStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(statusOf(p.mg).Interface(), statusOf(p.stored).Interface()) {
		return nil
	}
	saved := clone(p.stored)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		statusOf(saved).Set(statusOf(clone(p.mg)))
		err := p.kube.Status().Update(ctx, saved)
		if kerrors.IsConflict(err) {
			if err := p.live.Get(ctx, client.ObjectKeyFromObject(saved), saved); err != nil {
				return err
			}
			saved.SetUID(p.mg.GetUID())
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot save the status: %w", err)
	}
	p.wrote(saved)
	return nil
}

func (p *pass) writeFailed(err error) error {
	if kerrors.IsConflict(err) || kerrors.IsNotFound(err) {
		p.outdated = true
		return err
	}
	return p.fail(Blocked(v1alpha1.ReasonKubernetesError, "cannot save the object: %w", err))
}

func (p *pass) wrote(saved v1alpha1.Managed) {
	saved.SetManagedFields(nil)
	p.stored, p.memory.written = saved, saved
}

// newest returns the cached object, or our last write if the cache has yet to see it.
func (m *memory) newest(cached v1alpha1.Managed) v1alpha1.Managed {
	if m.written != nil {
		order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), m.written.GetResourceVersion())
		if err == nil && order < 0 {
			return m.written
		}
		m.written = nil
	}
	return cached
}

func clone(mg v1alpha1.Managed) v1alpha1.Managed { return mg.DeepCopyObject().(v1alpha1.Managed) }

// Every kind has these fields, but each has its own types for them.

func specOf(mg v1alpha1.Managed) reflect.Value { return reflect.ValueOf(mg).Elem().FieldByName("Spec") }

func statusOf(mg v1alpha1.Managed) reflect.Value {
	return reflect.ValueOf(mg).Elem().FieldByName("Status")
}

func conditionsOf(mg v1alpha1.Managed) *[]xpv2.Condition {
	return statusOf(mg).FieldByName("Conditions").Addr().Interface().(*[]xpv2.Condition)
}

func clearAtProvider(mg v1alpha1.Managed) { statusOf(mg).FieldByName("AtProvider").SetZero() }
