package affinitygroup

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestTheNameDefaultsToTheObjects(t *testing.T) {
	mg := &v1alpha1.AffinityGroup{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	mg.Name = "object"
	for name, tc := range map[string]struct {
		given, want string
	}{
		"given":     {"apart", "apart"},
		"not given": {"", "object"},
	} {
		e.Spec.Name = tc.given
		if got := e.name(); got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
