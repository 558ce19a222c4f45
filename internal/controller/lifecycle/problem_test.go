package lifecycle

import (
	"errors"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

func TestAnErrorHasAReason(t *testing.T) {
	missing := &cloudstack.Error{Kind: cloudstack.NotFound, Text: "no such zone"}
	if p := problem.In(About("zone", missing)); p.Field != "zone" || p.Message != missing.Text || About("zone", nil) != nil {
		t.Errorf("got %+v", p)
	}
	for name, tc := range map[string]struct {
		err         error
		want        Reason
		failedCheck bool
	}{
		"one of our checks":             {About("zone", Invalid("no")), v1alpha1.ReasonInvalidParameter, true},
		"a failed call about a field":   {About("zone", missing), v1alpha1.ReasonNotFound, false},
		"a failed call with our reason": {Blocked(v1alpha1.ReasonDeployFailed, "%w", missing), v1alpha1.ReasonDeployFailed, false},
		"anything else":                 {errors.New("no"), v1alpha1.ReasonKubernetesError, false},
	} {
		if ReasonOf(tc.err) != tc.want || isFailedCheck(tc.err) != tc.failedCheck {
			t.Errorf("%s: got %s, and a failed check: %t", name, ReasonOf(tc.err), isFailedCheck(tc.err))
		}
	}
}
