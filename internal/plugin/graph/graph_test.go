package graph

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// parse gives an object its name as its UID.
func parse(manifest string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	must(0, yaml.Unmarshal([]byte(manifest), o))
	o.SetUID(types.UID(o.GetName()))
	return o
}

func configMap(metadata string) Object {
	return parse("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: team, " + metadata + "}}")
}

func newStore(objects ...client.Object) *Store {
	return &Store{Client: fake.NewClientBuilder().WithObjects(objects...).Build(), Name: "target", copies: map[types.UID]types.UID{}}
}

func TestOwnersComeFirstEvenInACycle(t *testing.T) {
	objects := []Object{
		configMap("name: grandchild, ownerReferences: [{uid: child}]"), configMap("name: child, ownerReferences: [{uid: root}]"),
		configMap("name: root"), configMap("name: loop, ownerReferences: [{uid: loop}]"),
	}
	var names []string
	for _, o := range OwnersFirst(objects) {
		names = append(names, o.GetName())
	}
	expect(t, "the order", []string{"root", "child", "grandchild", "loop"}, names)
	expect(t, "the descendants", map[types.UID]bool{"root": false, "child": true, "grandchild": true, "loop": false},
		Descendants(objects, func(o Object) bool { return o.GetName() == "child" }))
}

func TestSourcesOf(t *testing.T) {
	for namespace, want := range map[string][]string{
		"team": {"ConfigMap platform/cni", "Secret team/keys"},
		"":     {"ConfigMap platform/cni"},
	} {
		o := parse(`{kind: Any, spec: {addOns: [{configMapRef: {namespace: platform, name: cni}}], credentials: {name: keys}, zone: {name: a}}}`)
		o.SetNamespace(namespace)
		var got []string
		for _, ref := range SourcesOf(o) {
			got = append(got, ref.String())
		}
		expect(t, "the sources in namespace "+namespace, want, got)
	}
}

func TestPortableDropsWhatBelongsToOneManagementCluster(t *testing.T) {
	const head = "apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, spec: {version: v1}, "
	got := Portable(parse("{" + head + `status: {phase: Running}, metadata: {name: m, resourceVersion: "7", labels: {a: b},
		finalizers: [machine.cluster.x-k8s.io, cloudstackmachine.infrastructure.cluster.x-k8s.io, foregroundDeletion]}}`))
	want := parse("{" + head + "metadata: {name: m, labels: {a: b}, finalizers: [machine.cluster.x-k8s.io]}}")
	want.SetUID("")
	expect(t, "the copy", want, got)
}

func TestCopyKeepsWhatExistsAndTranslatesOwners(t *testing.T) {
	existing, owner := configMap("name: owner, labels: {from: here}"), configMap("name: owner")
	existing.SetUID("new")
	store := newStore(existing)
	expect(t, "the labels", existing.GetLabels(), must(store.Copy(t.Context(), Portable(owner), owner)).GetLabels())

	child := configMap("name: child, ownerReferences: [{uid: owner}, {uid: not-copied}]")
	stored := must(store.Copy(t.Context(), Portable(child), child))
	expect(t, "the owners", []metav1.OwnerReference{{UID: "new"}}, stored.GetOwnerReferences())
}

func TestDiscardPassesFinalizersAndWhatIsGone(t *testing.T) {
	kept := configMap("name: kept, finalizers: [example.com/a]")
	store := newStore(kept)
	expect(t, "what is awaited", "", must(store.Discard(t.Context(), kept, configMap("name: gone"))))
	expect(t, "what is left", 0, len(must(List(t.Context(), store, configMapKind, "team"))))
}

func TestStillActive(t *testing.T) {
	xr := parse("{apiVersion: infrastructure.cluster.x-k8s.io/v1beta3, kind: CloudStackMachine, metadata: {name: m}}")
	expect(t, "without children", "", StillActive([]Object{xr}))
	xr.SetFinalizers([]string{"cloudstack.crossplane.io/teardown"})
	expect(t, "before the pause", "CloudStackMachine m to let go of its resources", StillActive([]Object{xr}))
	SetPaused(xr, true)
	expect(t, "after the pause", "", StillActive([]Object{xr}))
	Annotate(xr, "clusterctl.cluster.x-k8s.io/block-move", "true")
	expect(t, "while its children act", "CloudStackMachine m to let go of its resources", StillActive([]Object{xr}))
}

func TestAwaitStopsAtTheConditionThatIsNotMet(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	var calls []string
	condition := func(name, awaited string) Condition {
		return func(context.Context) (string, error) {
			calls = append(calls, name)
			return awaited, nil
		}
	}
	giveUp := func(string, ...any) { cancel(errors.New("too late")) }
	err := Await(ctx, giveUp, condition("first", ""), condition("second", "a VM"), condition("third", ""))
	expect(t, "the error", "gave up waiting for a VM: too late", fmt.Sprint(err))
	expect(t, "the calls", []string{"first", "second"}, calls)
}
