package platform

import (
	"encoding/json"
	"errors"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// takingUp is the message for the moment between an edit and its first rendering.
const takingUp = "checking the spec against the profile"

// Claim renders the composite behind a claim. That one may write to any namespace, so it composes a
// single KubernetesCluster, whose name and namespace come from Crossplane's reference alone.
func Claim(xr *platformv1.XKubernetesCluster, observed compose.Children) (compose.Result, error) {
	claim := xr.Spec.ClaimRef
	if claim == nil {
		return compose.Result{}, errors.New("an XKubernetesCluster needs a claim; create a KubernetesClusterClaim or a KubernetesCluster instead")
	}
	wanted := &platformv1.KubernetesCluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name},
		// Applied as {}, a part that had a field before would become null, which the API server refuses.
		Spec: asStored(xr.Spec.KubernetesClusterSpec),
	}
	wanted.SetGroupVersionKind(platformv1.GroupVersion.WithKind(platformv1.ClusterKind))
	result := compose.Result{Children: compose.Children{keyCluster: wanted}}

	current, ok := observed[keyCluster].(*platformv1.KubernetesCluster)
	if !ok {
		current = &platformv1.KubernetesCluster{}
	}
	status := *current.Status.DeepCopy()
	status.Conditions = nil
	clusterReady := current.GetCondition(platformv1.TypeClusterReady)
	result.Ready = current.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
	notApplied := func(message string) {
		clusterReady = condition(platformv1.TypeClusterReady, false, platformv1.ReasonNotApplied, message)
		status.Phase, status.Message = platformv1.PhaseDegraded, message
	}
	switch synced := current.GetCondition(xpv2.TypeSynced); {
	case synced.Reason == xpv2.ReasonReconcileError && !compose.Unsynced(synced):
		// Nothing tells how the cluster is while it cannot be rendered.
		notApplied(synced.Message)
		result.Ready = false
	case synced.Reason == xpv2.ReasonReconcilePaused:
		clusterReady = condition(platformv1.TypeClusterReady, false, platformv1.ReasonPaused, renderingPausedMessage)
		status.Phase, status.Message = platformv1.PhasePaused, renderingPausedMessage
	case compose.Unsynced(xr.GetCondition(xpv2.TypeSynced)):
		notApplied("the API server has refused the claim's KubernetesCluster; the events of XKubernetesCluster " + xr.Name + " say why")
	case !describes(status, wanted.Spec) || clusterReady.Status == corev1.ConditionUnknown:
		clusterReady = condition(platformv1.TypeClusterReady, false, platformv1.ReasonProgressing, takingUp)
		status.Phase, status.Message = platformv1.PhaseProvisioning, clusterReady.Message
		if status.Provisioned {
			status.Phase = platformv1.PhaseUpdating
		}
	}
	result.Status, result.Conditions, result.Resting = status, []xpv2.Condition{clusterReady}, status.Phase == platformv1.PhaseHibernated
	if accepted := current.GetCondition(platformv1.TypeAccepted); accepted.Status != corev1.ConditionUnknown {
		result.Conditions = append(result.Conditions, accepted)
	}
	result.Events = events(xr.Status, status, wanted.Spec.Version, result.Conditions)
	return result, nil
}

func observedSpec(status platformv1.KubernetesClusterStatus) (spec platformv1.KubernetesClusterSpec, known bool) {
	known = status.ObservedSpec != nil && json.Unmarshal(status.ObservedSpec.Raw, &spec) == nil
	return spec, known
}

// describes reports whether a status was worked out for this very spec.
func describes(status platformv1.KubernetesClusterStatus, spec platformv1.KubernetesClusterSpec) bool {
	observed, known := observedSpec(status)
	return known && digest(asStored(observed)) == digest(asStored(spec))
}
