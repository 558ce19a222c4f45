package progress_test

import (
	"testing"
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/progress"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

func sample() *blueprint.Blueprint {
	b := &blueprint.Blueprint{}
	b.ControlPlane = blueprint.Pool{Image: platformv1.Image{Version: "v1.34.3"}, Replicas: 3}
	b.Workers = []blueprint.Pool{{Name: "general", Image: b.ControlPlane.Image, Autoscaling: &platformv1.Autoscaling{Min: 1, Max: 5}}}
	return b
}

// step goes on with a spec that is refused.
func step(b *blueprint.Blueprint, spec platformv1.KubernetesClusterSpec) progress.Outcome {
	xr := &platformv1.KubernetesCluster{Spec: spec, Status: platformv1.KubernetesClusterStatus{Provisioned: true}}
	in := progress.Inputs{XR: xr, Seen: observed.Read("", nil), Time: calendar.At(time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), spec)}
	return progress.Advance(b, in, problem.New(platformv1.ReasonProfileNotFound, "no profile"))
}

func TestHibernationTakesOneStepAtATime(t *testing.T) {
	for _, tc := range []struct {
		from   blueprint.HibernationStage
		wanted bool
		to     blueprint.HibernationStage
	}{
		{"", true, blueprint.Draining},
		{blueprint.Draining, true, blueprint.Draining},
		{blueprint.Draining, false, ""},
		{blueprint.Asleep, true, blueprint.Asleep},
		{blueprint.Asleep, false, blueprint.Waking},
	} {
		b := sample()
		b.Hibernation = tc.from
		if got := step(b, platformv1.KubernetesClusterSpec{Hibernated: &tc.wanted}).Blueprint.Hibernation; got != tc.to {
			t.Errorf("from %q, with hibernated %t: got %q, want %q", tc.from, tc.wanted, got, tc.to)
		}
	}
}

func TestARefusedSpecStillLiftsProtection(t *testing.T) {
	out := step(sample(), platformv1.KubernetesClusterSpec{DeletionProtection: new(false)})
	if out.Refusal == nil || !out.Blueprint.Unprotected {
		t.Errorf("the refusal is %v, and unprotected %t", out.Refusal, out.Blueprint.Unprotected)
	}
}
