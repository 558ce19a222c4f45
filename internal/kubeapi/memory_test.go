package kubeapi

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func secret(name, version string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
}

func TestWhenACacheIsBehind(t *testing.T) {
	note, assume := (*Writes[*corev1.Secret]).Note, (*Writes[*corev1.Secret]).Assume
	for name, tc := range map[string]struct {
		remember func(*Writes[*corev1.Secret], *corev1.Secret)
		cached   string
		behind   bool
	}{
		"before a write":               {note, "9", true},
		"at a write":                   {note, "10", false},
		"after a write":                {note, "11", false},
		"at what a decision came from": {assume, "10", true},
		"after a decision":             {assume, "11", false},
	} {
		writes := &Writes[*corev1.Secret]{}
		tc.remember(writes, secret("a", "10"))
		if got := writes.Behind(secret("a", tc.cached)); got != tc.behind || got != (len(writes.last) == 1) {
			t.Errorf("%s: behind is %t, with %d writes in memory", name, got, len(writes.last))
		}
	}
}

func TestAListHasOurWrites(t *testing.T) {
	writes := &Writes[*corev1.Secret]{}
	for _, name := range []string{"changed", "added", "foreign", "failed"} {
		writes.Note(secret(name, "2"))
	}
	writes.Forget(client.ObjectKey{Name: "failed"})
	cached := func() ([]*corev1.Secret, error) {
		return []*corev1.Secret{secret("changed", "1"), secret("failed", "1")}, nil
	}
	all, err := writes.List(cached, func(s *corev1.Secret) bool { return s.Name != "foreign" })
	var got []string
	for _, s := range all {
		got = append(got, s.Name+s.ResourceVersion)
	}
	slices.Sort(got)
	if err != nil || !slices.Equal(got, []string{"added2", "changed2", "failed1"}) {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestAValueLastsAsLongAsItsObject(t *testing.T) {
	var memory Memory[int]
	first, successor := secret("a", "1"), secret("a", "2")
	successor.UID = "another"
	*memory.Of(first) = 1
	if *memory.Of(first) != 1 || *memory.Of(secret("b", "1")) != 0 || *memory.Of(successor) != 0 {
		t.Error("a value was lost, or given to another object")
	}
	*memory.Of(successor) = 2
	memory.Forget(client.ObjectKeyFromObject(successor))
	if *memory.Of(successor) != 0 {
		t.Error("a value was not forgotten")
	}
}
