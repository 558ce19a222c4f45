package function

import (
	"fmt"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

func TestTTLWhileEventsAreDropped(t *testing.T) {
	for name, tc := range map[string]struct {
		responsive string
		since      time.Duration
		children   map[string]string
		want       time.Duration
	}{
		"busy":        {"False", time.Minute, nil, circuitOpenBusyTTL},
		"settled":     {"False", time.Minute, map[string]string{"vm": runningVM}, circuitOpenSettledTTL},
		"cooled down": {"False", time.Hour, map[string]string{"vm": runningVM}, settledTTL},
		"responsive":  {"True", time.Minute, nil, busyTTL},
	} {
		status := fmt.Sprintf("status: {conditions: [{type: Responsive, status: %q, lastTransitionTime: %q}]}",
			tc.responsive, time.Now().Add(-tc.since).Format(time.RFC3339))
		if got := call(t, machine+status, tc.children).GetMeta().GetTtl().AsDuration(); got != tc.want {
			t.Errorf("%s: got TTL %s, want %s", name, got, tc.want)
		}
	}
}

// Crossplane varies each period by up to a tenth.
func TestATimeIsMetWhateverTheJitter(t *testing.T) {
	for _, jitter := range []float64{0.9, 1, 1.1} {
		now, renderings := time.Now(), 0
		result := compose.Result{Resting: true, Again: now.Add(5 * time.Hour)}
		for ; now.Before(result.Again); renderings++ {
			now = now.Add(time.Duration(float64(ttl(&platformv1.KubernetesCluster{}, result, now)) * jitter))
		}
		if late := now.Sub(result.Again); late > 15*time.Second || renderings > 10 {
			t.Errorf("with periods of %v times their length: %s late, after %d renderings", jitter, late, renderings)
		}
	}
}

func TestAClusterIsLookedAtAgainSoonAfterAChange(t *testing.T) {
	now, ready := time.Now(), xpv2.Condition{Type: platformv1.TypeClusterReady, Reason: platformv1.ReasonReady}
	for since, want := range map[time.Duration]time.Duration{time.Minute: afterChangeTTL, 3 * time.Minute: settledTTL} {
		xr := &platformv1.KubernetesCluster{}
		ready.LastTransitionTime = metav1.NewTime(now.Add(-since))
		xr.SetConditions(ready)
		if got := ttl(xr, compose.Result{Ready: true, Conditions: []xpv2.Condition{ready}}, now); got != want {
			t.Errorf("%s after a change: got TTL %s, want %s", since, got, want)
		}
	}
}
