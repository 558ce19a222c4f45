package kubeapi

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func clientWith(objects ...client.Object) client.WithWatch {
	return fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func namesOf[T client.Object](objects []T, err error) (names []string) {
	for _, o := range objects {
		names = append(names, o.GetName())
	}
	if err != nil {
		names = append(names, err.Error())
	}
	return names
}

func TestLists(t *testing.T) {
	labelled := func(namespace, name, cluster string) *corev1.Secret {
		labels := map[string]string{clusterv1.ClusterNameLabel: cluster}
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}}
	}
	ctx, kube := t.Context(), clientWith(labelled("one", "a", "prod"), labelled("one", "b", "test"), labelled("two", "c", "prod"))
	untyped := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret"}}
	inOne, notA := client.InNamespace("one"), func(s *corev1.Secret) bool { return s.Name != "a" }

	for name, tc := range map[string]struct{ got, want []string }{
		"all":          {namesOf(List[corev1.Secret](ctx, kube)), []string{"a", "b", "c"}},
		"none":         {namesOf(List[clusterv1.Machine](ctx, kube)), nil},
		"a cluster's":  {namesOf(List[corev1.Secret](ctx, kube, OfCluster("one", "prod"))), []string{"a"}},
		"the wanted":   {namesOf(ListWhere(ctx, kube, notA, inOne)), []string{"b"}},
		"metadata":     {namesOf(ListLike(ctx, kube, Metadata("Secret"), inOne)), []string{"a", "b"}},
		"unstructured": {namesOf(ListLike(ctx, kube, untyped, inOne)), []string{"a", "b"}},
	} {
		if !slices.Equal(tc.got, tc.want) {
			t.Errorf("%s: got %v, want %v", name, tc.got, tc.want)
		}
	}
	if _, err := List[rbacv1.Role](ctx, kube); err == nil {
		t.Error("a kind that the scheme lacks was listed")
	}
}

func TestAListIsNotCopied(t *testing.T) {
	items := make([]corev1.Secret, 1)
	kube := interceptor.NewClient(clientWith(), interceptor.Funcs{
		List: func(_ context.Context, _ client.WithWatch, list client.ObjectList, _ ...client.ListOption) error {
			list.(*corev1.SecretList).Items = items
			return nil
		},
	})
	if all, err := List[corev1.Secret](t.Context(), kube); err != nil || len(all) != 1 || all[0] != &items[0] {
		t.Errorf("got %v and %v", all, err)
	}
}

func TestAFailedListNamesTheKindAndKeepsTheCause(t *testing.T) {
	cause := apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	kube := interceptor.NewClient(clientWith(), interceptor.Funcs{
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return cause },
	})
	for _, like := range []client.Object{&corev1.Secret{}, Metadata("Secret")} {
		if _, err := ListLike(t.Context(), kube, like); !apierrors.IsForbidden(err) || err.Error() != "cannot list each Secret: "+cause.Error() {
			t.Errorf("%T: got %v", like, err)
		}
	}
}

func TestAnObjectGoesWithItsNamespace(t *testing.T) {
	kube := clientWith(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "living"}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "going", DeletionTimestamp: new(metav1.Now()), Finalizers: []string{"a/b"}}})
	for namespace, want := range map[string]bool{"living": false, "going": true, "unknown": false} {
		if got := Going(t.Context(), kube, &metav1.ObjectMeta{Namespace: namespace}); got != want {
			t.Errorf("%s: got %t", namespace, got)
		}
	}
}
