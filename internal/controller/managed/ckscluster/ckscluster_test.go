package ckscluster

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func TestAClusterIsReadyInAnyState(t *testing.T) {
	mg := &v1alpha1.CKSCluster{}
	e := &external{Subject: lifecycle.NewSubject(&lifecycle.Env{}, mg, &mg.Spec.ForProvider)}
	for _, state := range []string{"Running", "Stopped"} {
		health, err := e.Observe(t.Context(), cloudstack.KubernetesCluster{Name: "prod", State: state})
		if at := mg.Status.AtProvider; err != nil || health != (lifecycle.Health{}) || at.Name != "prod" || at.State != state {
			t.Errorf("%s: got %+v, %+v and %v", state, at, health, err)
		}
	}
}
