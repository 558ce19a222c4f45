package networkaclrule

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestDrift(t *testing.T) {
	mg := &v1alpha1.NetworkACLRule{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	e.Spec.Action, e.Spec.Direction, e.Spec.Protocol = "Allow", v1alpha1.Ingress, "tcp"
	for name, tc := range map[string]struct {
		edit func(*cloudstack.ACLItem)
		want bool
	}{
		"as it was made":             {func(*cloudstack.ACLItem) {}, false},
		"the added IPv6 range":       {func(i *cloudstack.ACLItem) { i.CIDRs = append(i.CIDRs, "::/0") }, false},
		"a number that is not given": {func(i *cloudstack.ACLItem) { i.Number = 9 }, false},
		"another action":             {func(i *cloudstack.ACLItem) { i.Action = "Deny" }, true},
		"fewer ports":                {func(i *cloudstack.ACLItem) { i.EndPort = 80 }, true},
	} {
		item := cloudstack.ACLItem{ACLItemSpec: e.item(1, "")}
		tc.edit(&item)
		if got := e.drifted(item); got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
