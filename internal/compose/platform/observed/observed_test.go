package observed_test

import (
	"encoding/json"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

func sample() *blueprint.Blueprint {
	b := &blueprint.Blueprint{}
	b.ControlPlane = blueprint.Pool{Image: platformv1.Image{Version: "v1.34.3"}, Replicas: 3}
	b.Workers = []blueprint.Pool{{Name: "general", Image: b.ControlPlane.Image, Autoscaling: &platformv1.Autoscaling{Min: 1, Max: 5}}}
	return b
}

func TestWhenAPoolIsRolledOut(t *testing.T) {
	for status, want := range map[string]bool{
		`{}`: true,
		`{"deprecated": {"v1beta1": {"updatedReplicas": 2}}}`: true,
		`{"deprecated": {"v1beta1": {"updatedReplicas": 1}}}`: false,
		`{"upToDateReplicas": 1}`:                             false,
		`{"observedGeneration": 7}`:                           false,
		`{"versions": [{"version": "v1.33.5"}]}`:              false,
	} {
		b := sample()
		seen := observed.Read("prod", render.Cluster{Name: "prod", Blueprint: b}.Objects(render.Options{}))
		deployment := seen.Deployment(b.Workers[0])
		deployment.Status = clusterv1.MachineDeploymentStatus{Replicas: new(int32(2)), UpToDateReplicas: new(int32(2))}
		if err := json.Unmarshal([]byte(status), &deployment.Status); err != nil {
			t.Fatal(err)
		}
		if got := seen.RolledOut(b, b.Workers[0]); got != want {
			t.Errorf("with %s: got %t, want %t", status, got, want)
		}
	}
}

func TestWhatIsMissingIsNotRolledOut(t *testing.T) {
	b, seen := sample(), observed.Read("prod", nil)
	if seen.RolledOut(b, b.ControlPlane) || seen.RolledOut(b, b.Workers[0]) || seen.Awake(b.Workers[0]) != 1 {
		t.Error("a cluster with no children is rolled out, or its pool is not at its minimum")
	}
}
