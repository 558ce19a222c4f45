package workload

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// maxMessage cuts short what a cluster has said.
const maxMessage = 1024

// Report gives a CloudStackCluster a condition, unless it has that already.
func Report(ctx context.Context, kube client.Client, xr *infrav1.CloudStackCluster, condition xpv2.Condition) error {
	condition.Message, condition.LastTransitionTime = condition.Message[:min(len(condition.Message), maxMessage)], metav1.Now()
	current := xr.GetCondition(condition.Type)
	// Crossplane blanks the condition for as long as the function fails, and each write of ours would bring it back.
	blanked := current.Reason == "FatalError" && !meta.WasDeleted(xr) && xr.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionFalse
	if blanked || current.Status == condition.Status && current.Reason == condition.Reason && current.Message == condition.Message {
		return nil
	}
	before := xr.DeepCopy()
	xr.SetConditions(condition)
	return kube.Status().Patch(ctx, xr, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
