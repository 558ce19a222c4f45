package loadbalancerrule

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestSourcesAreComparedAsSets(t *testing.T) {
	mg := &v1alpha1.LoadBalancerRule{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	for name, tc := range map[string]struct {
		spec   []v1alpha1.CIDR
		stored []string
		want   bool
	}{
		"the default spelt out": {nil, []string{"0.0.0.0/0"}, false},
		"another order":         {[]v1alpha1.CIDR{"10.1.0.0/16", "10.0.0.0/16"}, []string{"10.0.0.0/16", "10.1.0.0/16"}, false},
		"narrowed":              {[]v1alpha1.CIDR{"10.0.0.0/16"}, nil, true},
	} {
		e.Spec.CIDRs = tc.spec
		if got := e.sourcesDiffer(cloudstack.LoadBalancerRule{CIDRs: tc.stored}); got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
