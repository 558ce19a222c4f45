package lifecycle

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

func TestARestartCountsTheSettlePeriodFromTheLatestThatACreateWasSent(t *testing.T) {
	for name, tc := range map[string]struct{ announcedAgo, want time.Duration }{
		"just announced":          {0, DefaultSettlePeriod},
		"it may have been queued": {DefaultSettlePeriod, DefaultSettlePeriod},
		"its reconcile has ended": {cloudTimeout + 10*time.Second, DefaultSettlePeriod - 10*time.Second},
		"long ago":                {time.Hour, 0},
		"dated in the future":     {-time.Hour, DefaultSettlePeriod},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				vm := &v1alpha1.VirtualMachine{}
				meta.SetExternalCreatePending(vm, time.Now().Add(-tc.announcedAgo))
				state := restoreState(vm, Options{SettlePeriod: DefaultSettlePeriod})
				if got := max(time.Until(state.settleUntil), 0); got != tc.want {
					t.Errorf("waits for %s, want %s", got, tc.want)
				}
			})
		})
	}
}
