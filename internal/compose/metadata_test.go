package compose_test

import (
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func TestConfigDriveWarnsAndChangesNothing(t *testing.T) {
	w := newWorld(t, newCluster("10.6.0.9", "shared", "shared-b"))
	settleWith := func(provider string) xpv2.Condition {
		network := w.cloud.networks["shared-b"]
		network.UserDataProvider = provider
		w.cloud.networks["shared-b"] = network
		w.settle().wantCondition(infrav1.ReasonReady, "")
		equal(t, "ready", true, w.result.Ready)
		return (&xpv2.ConditionedStatus{Conditions: w.result.Conditions}).GetCondition(infrav1.TypeMetadataService)
	}

	equal(t, "the condition with a router", corev1.ConditionUnknown, settleWith("VirtualRouter").Status)
	children := w.result.Children

	warning := settleWith(cloudv1.UserDataByConfigDrive)
	if warning.Status != corev1.ConditionFalse || warning.Reason != infrav1.ReasonConfigDrive ||
		!strings.Contains(warning.Message, `"shared-b"`) {
		t.Errorf("the condition is %+v", warning)
	}
	equal(t, "children", children, w.result.Children)

	settleWith("VirtualRouter")
	w.cluster().SetConditions(warning)
	w.step()
	mended := (&xpv2.ConditionedStatus{Conditions: w.result.Conditions}).GetCondition(infrav1.TypeMetadataService)
	equal(t, "the condition once mended", corev1.ConditionTrue, mended.Status)
}
