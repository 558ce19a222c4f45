package nodesecuritygroup

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestAGroupIsUnfinishedOnlyWhileARuleIsMissing(t *testing.T) {
	mg := &v1alpha1.NodeSecurityGroup{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	e.Spec.Ingress = []v1alpha1.Opening{{Protocol: "tcp", Port: 6443}}
	members := cloudstack.SecurityRule{Traffic: cloudstack.Traffic{Protocol: "all"}, Peer: "nodes"}
	api := cloudstack.SecurityRule{Traffic: cloudstack.Traffic{Protocol: "tcp", StartPort: 6443, EndPort: 6443}, CIDR: "0.0.0.0/0"}
	for name, tc := range map[string]struct {
		has                 []cloudstack.SecurityRule
		unfinished, drifted bool
	}{
		"new":          {nil, true, true},
		"complete":     {[]cloudstack.SecurityRule{api, members}, false, false},
		"one too many": {[]cloudstack.SecurityRule{members, api, {Traffic: api.Traffic, CIDR: "10.0.0.0/8"}}, false, true},
	} {
		got, err := e.Observe(t.Context(), cloudstack.SecurityGroup{Name: "nodes", Ingress: tc.has})
		if err != nil || got.Unfinished != tc.unfinished || got.Drifted != tc.drifted {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}
