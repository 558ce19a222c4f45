package cksmember

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// The key is stored as the external name.
func TestTheKeyNamesBothEnds(t *testing.T) {
	mg := &v1alpha1.CKSMember{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	e.Spec.CKSClusterID, e.Spec.VirtualMachineID = "cluster", "vm"
	if got := e.Key(); got != "cluster/vm" {
		t.Errorf("got %q", got)
	}
}
