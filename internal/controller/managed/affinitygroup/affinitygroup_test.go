package affinitygroup

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestTheNameDefaultsToTheObjects(t *testing.T) {
	mg := &v1alpha1.AffinityGroup{}
	e := &external{env: &lifecycle.Env{}, mg: mg, spec: &mg.Spec.ForProvider}
	mg.Name = "object"
	for name, tc := range map[string]struct {
		given, want string
	}{
		"given":     {"apart", "apart"},
		"not given": {"", "object"},
	} {
		e.spec.Name = tc.given
		if got := e.name(); got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
