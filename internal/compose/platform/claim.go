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
		Spec:       xr.Spec.KubernetesClusterSpec,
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
	// Crossplane writes the Ready condition after the rest, so the phase is the first to say no.
	serving := current.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue &&
		(status.Phase != platformv1.PhaseUpdating || clusterReady.Reason == platformv1.ReasonApplyingAddOns)
	switch synced := current.GetCondition(xpv2.TypeSynced); {
	case synced.Reason == xpv2.ReasonReconcileError:
		clusterReady = condition(platformv1.TypeClusterReady, false, platformv1.ReasonNotApplied, synced.Message)
		status.Phase, status.Message = platformv1.PhaseDegraded, synced.Message
	case synced.Reason == xpv2.ReasonReconcilePaused:
		clusterReady = condition(platformv1.TypeClusterReady, false, platformv1.ReasonPaused, pausedMessage)
		status.Phase, status.Message, result.Ready = platformv1.PhasePaused, pausedMessage, serving
	case !describes(status, wanted.Spec) || clusterReady.Status == corev1.ConditionUnknown:
		result.Ready = serving && differsHarmlessly(status, wanted.Spec)
		clusterReady = condition(platformv1.TypeClusterReady, false, platformv1.ReasonProgressing, takingUp)
		status.Phase, status.Message = platformv1.PhaseProvisioning, clusterReady.Message
		if status.Provisioned {
			status.Phase = platformv1.PhaseUpdating
		}
	default:
		result.Ready = serving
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
	return known && digest(observed) == digest(spec)
}

// differsHarmlessly is true of the edits that may well change no machine: to the calendar, or the one by which a team takes new add-ons.
func differsHarmlessly(status platformv1.KubernetesClusterStatus, spec platformv1.KubernetesClusterSpec) bool {
	observed, _ := observedSpec(status)
	spec.Revision, spec.Maintenance, spec.HibernationSchedule = observed.Revision, observed.Maintenance, observed.HibernationSchedule
	return describes(status, spec)
}
