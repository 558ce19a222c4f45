package profile

import (
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

func TestOnlyAdmittedNamespacesGetTheOfferOfACheckedProfile(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := platformv1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	r := offerReconciler{fake.NewClientBuilder().WithScheme(scheme).Build()}
	profile := &platformv1.CloudProfile{ObjectMeta: metav1.ObjectMeta{Name: "standard", UID: "uid", Generation: 2}}
	for _, step := range []struct {
		name, admitted string
		checked        int64
		offered        bool
	}{
		{"unchecked", "team", 1, false},
		{"checked", "team", 2, true},
		{"an edit that is unchecked", "*", 1, true},
		{"no longer admitted", "other", 2, false},
	} {
		profile.Spec.AllowedNamespaces = []string{step.admitted}
		profile.Status.Conditions = []xpv2.Condition{xpv2.Available().WithObservedGeneration(step.checked)}
		if err := r.offer(t.Context(), profile, "team"); err != nil {
			t.Fatalf("%s: %v", step.name, err)
		}
		err := r.kube.Get(t.Context(), client.ObjectKey{Namespace: "team", Name: "standard"}, &platformv1.CloudOffer{})
		if client.IgnoreNotFound(err) != nil || (err == nil) != step.offered {
			t.Errorf("%s: reading the offer gave %v", step.name, err)
		}
	}
}

func TestAProblemIsListedOnceWithItsZone(t *testing.T) {
	k := &check{spec: platformv1.CloudProfileSpec{Zones: []platformv1.Zone{{Name: "east"}, {Name: "west"}}}}
	z := zoneCheck{check: k, zone: k.spec.Zones[1]}
	missing := &cloudstack.Error{Kind: cloudstack.NotFound, Text: "no such template"}
	first := z.passesHere("versions[0]", missing)
	again := z.passesHere("versions[0]", missing)
	if first || again || !z.passesHere("versions[1]", nil) {
		t.Error("an outcome is misreported")
	}
	want := []platformv1.ProfileProblem{{Field: "spec.versions[0]", Reason: "NotFound", Message: "in zone west: no such template"}}
	if !slices.Equal(k.status.Problems, want) {
		t.Errorf("got %+v", k.status.Problems)
	}
}
