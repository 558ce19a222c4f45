package render_test

import (
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

func sample() *blueprint.Blueprint {
	b := &blueprint.Blueprint{}
	b.ControlPlane = blueprint.Pool{Image: platformv1.Image{Version: "v1.34.3"}, Replicas: 3}
	b.Workers = []blueprint.Pool{{Name: "general", Image: b.ControlPlane.Image, Autoscaling: &platformv1.Autoscaling{Min: 1, Max: 5}}}
	return b
}

func TestOptionsReplaceNoMachine(t *testing.T) {
	c := render.Cluster{Namespace: "team", Name: "prod", Blueprint: sample()}
	children := c.Objects(render.Options{
		Paused: true, PausedPools: []platformv1.Name{"general"}, RenewalDays: 21, Replicas: map[platformv1.Name]int32{"general": 4},
	})
	if pool := children[render.PoolKey("general")].(*clusterv1.MachineDeployment).Spec; !*pool.Paused || *pool.Replicas != 4 {
		t.Errorf("the pool lacks its options: %+v", pool)
	}
	for key, p := range map[string]blueprint.Pool{render.KeyControlPlane: c.ControlPlane, render.PoolKey("general"): c.Workers[0]} {
		if got := children[key].GetAnnotations()[render.AnnotationRollout]; got != c.RolloutDigest(p) {
			t.Errorf("%s has the digest %s with options, and %s without", key, got, c.RolloutDigest(p))
		}
	}
}

func TestAModelChangesOnlyWithWhatMachinesAreMadeFrom(t *testing.T) {
	c := render.Cluster{Name: "prod", Blueprint: sample()}
	inPlace, larger := c.Workers[0], c.Workers[0]
	inPlace.Labels = map[string]platformv1.LabelValue{"node-role.kubernetes.io/web": ""}
	larger.Size.Name = "large"
	if model := c.Model(c.Workers[0]); c.Model(inPlace) != model || c.Model(larger) == model {
		t.Errorf("the model is %s, with a role %s, and with another size %s", model, c.Model(inPlace), c.Model(larger))
	}
}
