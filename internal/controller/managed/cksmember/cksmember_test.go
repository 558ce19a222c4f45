package cksmember

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// The key is stored as the external name.
func TestTheKeyNamesBothEnds(t *testing.T) {
	mg := &v1alpha1.CKSMember{}
	e := &external{env: &lifecycle.Env{}, mg: mg, spec: &mg.Spec.ForProvider}
	e.spec.CKSClusterID, e.spec.VirtualMachineID = "cluster", "vm"
	if got := e.Key(); got != "cluster/vm" {
		t.Errorf("got %q", got)
	}
}
