package kubernetescluster

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestOnlyALongSilenceMakesANodeDead(t *testing.T) {
	now := time.Now()
	for _, tc := range []struct {
		reason string
		since  time.Duration
		dead   bool
	}{
		{clusterv1.MachineNodeReadyUnknownReason, deadAfter, true},
		{clusterv1.MachineNodeNotReadyReason, deadAfter, true},
		{clusterv1.MachineNodeReadyUnknownReason, time.Minute, false},
		{clusterv1.MachineNodeReadyReason, time.Hour, false},
		{clusterv1.MachineNodeConnectionDownReason, time.Hour, false},
		{clusterv1.MachineNodeInspectionFailedReason, time.Hour, false},
	} {
		machine := &clusterv1.Machine{}
		machine.Status.Conditions = []metav1.Condition{
			{Type: clusterv1.MachineNodeReadyCondition, Reason: tc.reason, LastTransitionTime: metav1.NewTime(now.Add(-tc.since))},
		}
		if got := isDead(machine, now); got != tc.dead {
			t.Errorf("%s for %s: dead is %t", tc.reason, tc.since, got)
		}
	}
}
