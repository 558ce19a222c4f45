package portforwardrule

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestARuleToAnotherTargetIsReplaced(t *testing.T) {
	mg := &v1alpha1.PortForwardRule{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	e.MayCreate = true
	e.Spec.VirtualMachineID, e.Spec.PrivatePort = "vm", 22
	for name, tc := range map[string]struct {
		vm      string
		port    int
		discard bool
	}{
		"its target":   {"vm", 22, false},
		"another VM":   {"other", 22, true},
		"another port": {"vm", 2222, true},
	} {
		rule := cloudstack.PortForwardRule{State: cloudstack.RuleActive, VMID: tc.vm, PrivatePort: cloudstack.Port(tc.port)}
		got, err := e.Observe(t.Context(), rule)
		if err != nil || got.Discard != tc.discard || (got.Problem != nil) != tc.discard {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}
