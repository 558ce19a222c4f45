package networkacl

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestAnImportedListKeepsItsNameByDefault(t *testing.T) {
	mg := &v1alpha1.NetworkACL{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	mg.Name = "object"
	ours := e.Marker.String()
	for name, tc := range map[string]struct {
		given, description string
		drifted            bool
	}{
		"made here":             {"", ours, true},
		"imported":              {"", "theirs " + ours, false},
		"imported, with a name": {"given", "theirs " + ours, true},
	} {
		e.Spec.Name = tc.given
		got, err := e.Observe(t.Context(), cloudstack.ACLList{Name: "other", Description: tc.description})
		if err != nil || got.Drifted != tc.drifted {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}
