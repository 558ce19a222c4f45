package credentials_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

type countingReader struct {
	client.Reader
	reads int
}

func (r *countingReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	r.reads++
	return r.Reader.Get(ctx, key, object, opts...)
}

func TestSecretCache(t *testing.T) {
	secret := newSecret("team", nil)
	kube, key := newKube(secret), client.ObjectKeyFromObject(secret)
	live := &countingReader{Reader: kube}
	cache := credentials.NewSecretCache(kube, live)
	read := func(want string, reads int) {
		t.Helper()
		got := &corev1.Secret{}
		check(t, cache.Get(t.Context(), key, got))
		if string(got.Data["api-key"]) != want || live.reads != reads {
			t.Errorf("got key %q after %d live reads, want %q after %d", got.Data["api-key"], live.reads, want, reads)
		}
		// What a caller does to its copy must not reach the next.
		clear(got.Data)
	}
	read("first", 1)
	read("first", 1)
	read("first", 1)

	secret.Data["api-key"] = []byte("second")
	check(t, kube.Update(t.Context(), secret))
	read("second", 2)
	read("second", 2)

	check(t, kube.Delete(t.Context(), secret))
	if err := cache.Get(t.Context(), key, &corev1.Secret{}); !apierrors.IsNotFound(err) {
		t.Errorf("reading a deleted Secret: got %v, want not found", err)
	}
}

func TestSecretCacheFindsWhatTheWatchHasNotSeen(t *testing.T) {
	secret := newSecret("team", nil)
	cache := credentials.NewSecretCache(newKube(), newKube(secret))
	for range 2 {
		got := &corev1.Secret{}
		check(t, cache.Get(t.Context(), client.ObjectKeyFromObject(secret), got))
		if diff := cmp.Diff(secret.Data, got.Data); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestTrimMetadata(t *testing.T) {
	want := kubeapi.Metadata("Secret")
	want.ObjectMeta = metav1.ObjectMeta{
		Namespace: "team", Name: "keys", ResourceVersion: "7", Finalizers: []string{credentials.FinalizerInUse},
		Annotations: grants{namespaces: "team"},
	}
	full := want.DeepCopy()
	full.Annotations[corev1.LastAppliedConfigAnnotation] = `{"stringData":{"secret-key":"hush"}}`
	full.Labels, full.ManagedFields = map[string]string{"a": "b"}, []metav1.ManagedFieldsEntry{{Manager: "kubectl"}}

	got, err := credentials.TrimMetadata(full)
	check(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
