package function

import (
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// A composite is rendered again on each event, so these periods are only a safety net.
const (
	busyTTL = 30 * time.Second
	// Each rendering costs a request for every child, and a fleet has thousands.
	settledTTL = time.Hour
	// afterChangeTTL is for the end of a burst, whose last event may have opened the circuit breaker unseen.
	afterChangeTTL = 2 * time.Minute
)

// After about fifty changes in a row, as when a cluster's rules are first made, Crossplane opens
// the composite's circuit breaker. It then drops events and never replays them, and only these
// periods bring the composite back.
const (
	circuitOpenBusyTTL    = time.Second
	circuitOpenSettledTTL = 5 * time.Second

	// breakerCooldown is Crossplane's default, and a margin. A breaker shows as open until the next
	// event, but once it has cooled down that event gets through.
	breakerCooldown = 5*time.Minute + 10*time.Second
)

// ttl returns when Crossplane should render a composite again if no event reaches it.
func ttl(xr compose.Object, result compose.Result, now time.Time) time.Duration {
	net := safetyNet(xr, result, now)
	// Crossplane varies the period by a tenth either way. So a distant time is approached in steps, and the last step ends after it.
	switch left := result.Again.Sub(now); {
	case result.Again.IsZero():
		return net
	case left > time.Minute:
		return min(net, left/10*9)
	default:
		return min(net, left/100*112+time.Second/2)
	}
}

func safetyNet(xr compose.Object, result compose.Result, now time.Time) time.Duration {
	busy := slices.ContainsFunc(result.Conditions, func(c xpv2.Condition) bool { return c.Reason == infrav1.ReasonProvisioning })
	conditioned := xr.(resource.Conditioned)
	responsive := conditioned.GetCondition(xpextv1.TypeResponsive)
	circuitOpen := responsive.Status == corev1.ConditionFalse && now.Sub(responsive.LastTransitionTime.Time) < breakerCooldown
	changed := slices.ContainsFunc(result.Conditions, func(c xpv2.Condition) bool {
		stored := conditioned.GetCondition(c.Type)
		return stored.Reason != c.Reason || now.Sub(stored.LastTransitionTime.Time) < afterChangeTTL
	})
	_, machine := xr.(*infrav1.CloudStackMachine)
	progressing := slices.ContainsFunc(result.Conditions, func(c xpv2.Condition) bool { return c.Reason == platformv1.ReasonProgressing })
	switch {
	case circuitOpen && busy:
		return circuitOpenBusyTTL
	case circuitOpen:
		return circuitOpenSettledTTL
	case busy || progressing || !result.Ready && !result.Resting:
		return busyTTL
	case changed && !machine:
		return afterChangeTTL
	}
	return settledTTL
}
