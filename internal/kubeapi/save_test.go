package kubeapi

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestWhatASaveSends(t *testing.T) {
	var sent string
	note := func(where string, o client.Object, patch client.Patch) error {
		data, err := patch.Data(o)
		sent = where + string(data)
		return err
	}
	kube := interceptor.NewClient(clientWith(), interceptor.Funcs{
		Patch: func(_ context.Context, _ client.WithWatch, o client.Object, patch client.Patch, _ ...client.PatchOption) error {
			return note("", o, patch)
		},
		SubResourcePatch: func(
			_ context.Context, _ client.Client, where string, o client.Object, patch client.Patch, _ ...client.SubResourcePatchOption,
		) error {
			return note(where+" ", o, patch)
		},
	})
	nothing := func(*corev1.Pod) {}
	spec := func(p *corev1.Pod) { p.Spec.NodeName = "n" }
	status := func(p *corev1.Pod) { p.Status.Reason = "r" }
	finalizer := func(p *corev1.Pod) { p.Finalizers = []string{"f"} }

	for name, tc := range map[string]struct {
		save func(context.Context, client.Client, client.Object, client.Object, bool) error
		edit func(*corev1.Pod)
		lock bool
		want string
	}{
		"no change":           {Save, nothing, true, ""},
		"a change":            {Save, spec, false, `{"metadata":{"uid":"u"},"spec":{"nodeName":"n"}}`},
		"a locked change":     {Save, spec, true, `{"metadata":{"resourceVersion":"7","uid":"u"},"spec":{"nodeName":"n"}}`},
		"finalizers lock":     {Save, finalizer, false, `{"metadata":{"finalizers":["f"],"resourceVersion":"7","uid":"u"}}`},
		"no change of status": {SaveStatus, nothing, true, ""},
		"a status":            {SaveStatus, status, false, `status {"status":{"reason":"r"}}`},
		"a locked status":     {SaveStatus, status, true, `status {"metadata":{"resourceVersion":"7"},"status":{"reason":"r"}}`},
	} {
		before := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "u", ResourceVersion: "7"}}
		after := before.DeepCopy()
		tc.edit(after)
		sent = ""
		if err := tc.save(t.Context(), kube, before, after, tc.lock); err != nil || sent != tc.want {
			t.Errorf("%s: sent %s, with the error %v", name, sent, err)
		}
	}
}

func TestADeletedObjectGoesWithItsLastFinalizer(t *testing.T) {
	ctx, o := t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a", Finalizers: []string{"a/b", "c/d"}}}
	kube := clientWith(o)
	must(t, Delete(ctx, kube, o))
	if err := RemoveFinalizers(ctx, kube, o, "a/b"); !apierrors.IsConflict(err) {
		t.Errorf("an outdated object was saved: %v", err)
	}
	for _, finalizer := range []string{"a/b", "c/d"} {
		if found, err := Get(ctx, kube, "", "a", o); !found {
			t.Fatalf("it has gone before %s: %v", finalizer, err)
		}
		must(t, IgnoreStale(RemoveFinalizers(ctx, kube, o, finalizer)))
	}
	if found, err := Get(ctx, kube, "", "a", o); found || err != nil {
		t.Errorf("found is %t, with the error %v", found, err)
	}
	must(t, Delete(ctx, kube, secret("a", "")))
}

func TestOnlyTheErrorsOfAStaleCacheAreIgnored(t *testing.T) {
	kind := schema.GroupResource{}
	if err := errors.Join(IgnoreStale(apierrors.NewConflict(kind, "a", nil)), IgnoreStale(apierrors.NewNotFound(kind, "a"))); err != nil {
		t.Error(err)
	}
	exists := apierrors.NewAlreadyExists(kind, "a")
	if IgnoreStale(exists) == nil || IgnoreStaleOnCreate(exists) != nil || IgnoreStaleOnCreate(apierrors.NewForbidden(kind, "a", nil)) == nil {
		t.Error("an error was misjudged")
	}
}
