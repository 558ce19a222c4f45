package status_test

import (
	"testing"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/progress"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/status"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

func TestAClusterWithoutABlueprint(t *testing.T) {
	for _, tc := range []struct {
		step    progress.Outcome
		phase   platformv1.Phase
		message string
	}{
		{progress.Outcome{Refusal: problem.New(platformv1.ReasonSizeUnknown, "no such size")}, platformv1.PhaseRefused, "no such size"},
		{progress.Outcome{AwaitsVirtualIP: true}, platformv1.PhaseProvisioning, "waiting for a virtual IP"},
	} {
		result := status.OfCluster(&platformv1.KubernetesCluster{}, observed.Read("prod", nil), tc.step, &calendar.Clock{})
		got := result.Status.(platformv1.KubernetesClusterStatus)
		if got.Phase != tc.phase || got.Message != tc.message || result.Ready || len(result.Events) != 1 {
			t.Errorf("got %s: %s with the events %v, want %s: %s with one", got.Phase, got.Message, result.Events, tc.phase, tc.message)
		}
	}
}

func TestAClaimHasNoEventUntilItsEditIsRendered(t *testing.T) {
	result := status.OfClaim(&platformv1.XKubernetesCluster{}, &platformv1.KubernetesCluster{})
	if got := result.Status.(platformv1.KubernetesClusterStatus); got.Awaiting != platformv1.AwaitingRendering || len(result.Events) > 0 {
		t.Errorf("it awaits %q, with the events %v", got.Awaiting, result.Events)
	}
}
