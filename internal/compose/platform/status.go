package platform

import (
	"cmp"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

func condition(kind xpv2.ConditionType, holds bool, reason xpv2.ConditionReason, message string) xpv2.Condition {
	c := xpv2.Condition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message}
	if holds {
		c.Status = corev1.ConditionTrue
	}
	return c
}

func (r *renderer) report(refused *refusal, profileChanged bool) compose.Result {
	status := platformv1.KubernetesClusterStatus{
		ProfileChanged: profileChanged,
		Outlook:        r.outlook,
		ObservedSpec:   &runtime.RawExtension{Raw: encode(asStored(r.xr.Spec))},
	}
	awaited, reason := "the spec has not been accepted", platformv1.ReasonProgressing
	var fault *refusal
	if refused == awaitsVirtualIP {
		awaited, fault, refused = refused.message, r.supplyFault(), nil
	}
	if r.blueprint != nil {
		r.describe(&status)
		awaited, fault = r.withConfigDriveWarning(r.awaited(&status), &status), r.fault()
	}
	sleeping, hibernated := r.blueprint != nil && r.Sleep != "", false
	if sleeping {
		awaited, hibernated = r.describeSleep()
	}
	serving := awaited == "" || r.blueprint != nil && r.goesOnServing(&status)
	switch drain := r.xr.Status.Obstacles.Drain; {
	case awaited != "" && drain != "":
		awaited += "; " + drain
	case awaited != "":
	case r.checkingQuota:
		awaited = awaitsQuota.message
	case r.awaitedAddOn() != "":
		awaited, reason = r.awaitedAddOn(), platformv1.ReasonApplyingAddOns
	}
	ready := awaited == "" && fault == nil
	status.Provisioned = r.xr.Status.Provisioned || ready || sleeping
	status.Interrupted = status.Provisioned && !serving

	clusterReady := condition(platformv1.TypeClusterReady, false, reason, awaited)
	switch {
	case r.paused():
		status.Phase, clusterReady.Reason, clusterReady.Message = platformv1.PhasePaused, platformv1.ReasonPaused, pausedMessage
	case ready:
		status.Phase, clusterReady = platformv1.PhaseReady, condition(platformv1.TypeClusterReady, true, platformv1.ReasonReady, "")
	case fault != nil:
		status.Phase, clusterReady.Reason, clusterReady.Message = platformv1.PhaseDegraded, fault.reason, fault.message
	case hibernated:
		status.Phase, clusterReady.Reason = platformv1.PhaseHibernated, platformv1.ReasonHibernated
	case status.Provisioned:
		status.Phase = platformv1.PhaseUpdating
	default:
		status.Phase = platformv1.PhaseProvisioning
	}
	status.Message = clusterReady.Message

	accepted := condition(platformv1.TypeAccepted, true, platformv1.ReasonAccepted, "")
	if refused = cmp.Or(refused, r.sleepRefused); refused != nil {
		accepted = condition(platformv1.TypeAccepted, false, refused.reason, refused.message)
		status.Phase, status.Message = platformv1.PhaseRefused, refused.message
	}
	conditions := []xpv2.Condition{accepted, clusterReady}
	return compose.Result{
		Status: status, Ready: serving, Resting: hibernated, Conditions: conditions, Events: events(r.xr.Status, status, r.xr.Spec.Version, conditions),
	}
}

// goesOnServing keeps a cluster Ready through scaling, replacements, repairs and faults in CloudStack, until it has lost
// its API or all its workers. It is then Ready again only once it is as it was asked for.
func (r *renderer) goesOnServing(status *platformv1.KubernetesClusterStatus) bool {
	had := r.xr.Status.Workers
	lostWorkers := had != nil && had.Ready > 0 && status.Workers.Ready == 0 && status.Workers.Desired > 0
	// Crossplane writes the condition after the rest of the status, and may fail to.
	served := r.xr.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue && !r.xr.Status.Interrupted
	return served && r.Sleep == "" && r.hasEndpoint() && status.ControlPlane.Ready > 0 && !lostWorkers
}

func (r *renderer) describe(status *platformv1.KubernetesClusterStatus) {
	cluster, controlPlane := observedAs[clusterv1.Cluster](r, keyCluster), r.controlPlane()
	if endpoint := cluster.Spec.ControlPlaneEndpoint; endpoint.IsValid() {
		status.Endpoint = "https://" + endpoint.String()
	}
	if initialized := controlPlane.Status.Initialization.ControlPlaneInitialized; initialized != nil && *initialized {
		status.KubeconfigSecret = r.xr.Name + "-kubeconfig"
	}
	status.Version, status.DeletionProtection = string(r.oldestVersion(false)), new(!r.Unprotected)
	status.TargetVersion, status.Image = string(r.ControlPlane.Image.Version), r.ControlPlane.Image.Template
	status.ControlPlane = &platformv1.Replicas{Ready: count(controlPlane.Status.ReadyReplicas), Desired: r.ControlPlane.Replicas}
	if r.Power == cloudv1.PowerStopped {
		// Cluster API keeps its last count for minutes after it has lost touch.
		status.ControlPlane = &platformv1.Replicas{}
	} else if r.controlPlaneDown() != "" {
		status.ControlPlane.Ready = 0
	}
	status.Workers = &platformv1.Replicas{}
	for _, p := range r.Workers {
		replicas := platformv1.Replicas{Ready: count(r.deployment(p).Status.ReadyReplicas), Desired: r.desired(p)}
		status.Pools = append(status.Pools, platformv1.PoolStatus{Name: p.Name, Replicas: replicas})
		status.Workers.Ready += replicas.Ready
		status.Workers.Desired += replicas.Desired
	}
	inWords := func(n *platformv1.Replicas) string { return fmt.Sprintf("%d/%d", n.Ready, n.Desired) }
	status.Summary = platformv1.Summary{ControlPlane: inWords(status.ControlPlane), Workers: inWords(status.Workers)}
}
