package vpc

import (
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

func TestAVPCThatKeepsFailingIsMadeEverMoreSeldom(t *testing.T) {
	failed := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, tc := range []struct {
		reason        xpv2.ConditionReason
		attempt, want time.Duration
	}{
		{v1alpha1.ReasonCloudStackError, -time.Second, 0},
		{v1alpha1.ReasonCloudStackError, time.Minute, time.Minute},
		{v1alpha1.ReasonCloudStackError, 24 * time.Hour, longestRetryWait},
		{v1alpha1.ReasonQuotaExceeded, time.Minute, 0},
	} {
		mg, last := &v1alpha1.VPC{}, failed.Add(tc.attempt)
		mg.SetConditions(xpv2.Condition{Type: v1alpha1.TypeBlocked, Reason: tc.reason, LastTransitionTime: metav1.NewTime(failed)})
		meta.SetExternalCreateSucceeded(mg, last)
		if got := max(nextAttempt(mg).Sub(last), 0); got != tc.want {
			t.Errorf("%s, and an attempt %s after that: the wait is %s, want %s", tc.reason, tc.attempt, got, tc.want)
		}
	}
}
