package platform

import (
	"cmp"
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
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

const (
	awaitedNetwork = "waiting for the network and the endpoint"
	awaitedRules   = "changing the network's rules"
	pausedMessage  = "the cluster is paused, so nothing is changed or repaired; ask the platform team"
)

func (r *renderer) report(refused *refusal, profileChanged bool) compose.Result {
	status := platformv1.KubernetesClusterStatus{
		ProfileChanged: profileChanged,
		Outlook:        r.outlook,
		ObservedSpec:   &runtime.RawExtension{Raw: encode(r.xr.Spec)},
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
	// Neither a fault in CloudStack, such as an outage of its API, nor a change to an add-on stops a cluster that runs.
	serving := awaited == ""
	if serving && r.checkingQuota {
		awaited = awaitsQuota.message
	} else if serving && r.awaitedAddOn() != "" {
		awaited, reason = r.awaitedAddOn(), platformv1.ReasonApplyingAddOns
	}
	ready := awaited == "" && fault == nil
	status.Provisioned = r.xr.Status.Provisioned || ready || sleeping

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

func (r *renderer) paused() bool {
	cluster := observedAs[clusterv1.Cluster](r, keyCluster)
	_, annotated := cluster.Annotations[clusterv1.PausedAnnotation]
	return annotated || cluster.Spec.Paused != nil && *cluster.Spec.Paused
}

func (r *renderer) describe(status *platformv1.KubernetesClusterStatus) {
	cluster, controlPlane := observedAs[clusterv1.Cluster](r, keyCluster), r.controlPlane()
	if endpoint := cluster.Spec.ControlPlaneEndpoint; endpoint.IsValid() {
		status.Endpoint = "https://" + endpoint.String()
	}
	if initialized := controlPlane.Status.Initialization.ControlPlaneInitialized; initialized != nil && *initialized {
		status.KubeconfigSecret = r.xr.Name + "-kubeconfig"
	}
	status.Version, status.DeletionProtection = string(r.oldestVersion(false)), r.DeletionProtection
	status.TargetVersion, status.Image = string(r.ControlPlane.Image.Version), r.ControlPlane.Image.Template
	status.ControlPlane = &platformv1.Replicas{Ready: count(controlPlane.Status.ReadyReplicas), Desired: r.ControlPlane.Replicas}
	if r.Power == cloudv1.PowerStopped {
		// Cluster API keeps its last count for minutes after it has lost touch.
		status.ControlPlane = &platformv1.Replicas{}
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

// awaitedInfrastructure says why the network is not as the blueprint has it, or returns "".
func (r *renderer) awaitedInfrastructure() string {
	infrastructure := observedAs[infrav1.CloudStackCluster](r, keyInfrastructure)
	// The adapter fills in the endpoint; the rest is as it was rendered.
	applied := infrastructure.Spec.ClusterSettings
	applied.ControlPlaneEndpoint = r.Infrastructure.ControlPlaneEndpoint
	edited := digest(applied) != digest(r.clusterSettings())
	behind := infrastructure.GetCondition(xpv2.TypeSynced).ObservedGeneration != infrastructure.Generation
	provisioning := infrastructure.GetCondition(infrav1.TypeResourcesReady).Reason == infrav1.ReasonProvisioning
	switch {
	case infrastructure.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue, !r.xr.Status.Provisioned && (edited || behind || provisioning):
		return awaitedNetwork
	// The adapter changes the spec too, whenever machines come and go. Only an edit is worth waiting for.
	case edited, behind && (r.xr.Status.Message == awaitedRules || !describes(r.xr.Status, r.xr.Spec)):
		return awaitedRules
	}
	return ""
}

// awaited returns the first thing that keeps the cluster from serving as the blueprint has it, or "".
func (r *renderer) awaited(status *platformv1.KubernetesClusterStatus) string {
	if awaited := r.awaitedInfrastructure(); awaited != "" {
		return awaited
	}
	// A new cluster's Nodes wait for their CNI, so from the moment that add-ons can be applied they come first.
	if awaited := r.awaitedAddOn(); awaited != "" && status.KubeconfigSecret != "" && !r.xr.Status.Provisioned {
		return awaited
	}
	progress := func(what string, replicas platformv1.Replicas, total *int32, rolledOut bool) string {
		switch {
		case !rolledOut && count(total) > 0 && r.xr.Status.Provisioned:
			return "replacing the machines of " + what
		case !rolledOut || replicas.Ready != replicas.Desired || count(total) != replicas.Desired:
			return fmt.Sprintf("%s has %d of %d machines ready", what, replicas.Ready, replicas.Desired)
		}
		return ""
	}
	if awaited := progress("the control plane", *status.ControlPlane, r.controlPlane().Status.Replicas, r.controlPlaneRolledOut() || r.onlyRenewalMoved()); awaited != "" {
		return awaited
	}
	for i, p := range r.Workers {
		if replicas := status.Pools[i].Replicas; r.isHeld(p) && replicas.Ready >= replicas.Desired {
			continue
		}
		current := r.rolledOut(p) && p.Image == r.ControlPlane.Image && !p.Removed
		if awaited := progress("pool "+string(p.Name), status.Pools[i].Replicas, r.deployment(p).Status.Replicas, current); awaited != "" {
			if p.Removed {
				return "removing pool " + string(p.Name)
			}
			return awaited
		}
	}
	conditions := observedAs[clusterv1.Cluster](r, keyCluster).Status.Conditions
	if apimeta.IsStatusConditionTrue(conditions, clusterv1.ClusterAvailableCondition) {
		return ""
	}
	if available := apimeta.FindStatusCondition(conditions, clusterv1.ClusterAvailableCondition); available != nil {
		return "waiting for the Cluster to be Available: " + strings.Join(strings.Fields(available.Message), " ")
	}
	return "waiting for the Cluster to be Available"
}

// fault returns the deepest cause that needs attention.
func (r *renderer) fault() *refusal {
	infrastructure := observedAs[infrav1.CloudStackCluster](r, keyInfrastructure)
	for _, kind := range []xpv2.ConditionType{infrav1.TypeResourcesReady, infrav1.TypeMachinesHealthy, infrav1.TypeRulesAsAsked} {
		if c := infrastructure.GetCondition(kind); c.Status == corev1.ConditionFalse && infrav1.IsFault(c.Reason) {
			return &refusal{c.Reason, c.Message}
		}
	}
	// Of Crossplane's errors only this one lets the function run, so the others are stale by now.
	if synced := r.xr.GetCondition(xpv2.TypeSynced); strings.HasPrefix(synced.Message, "Unsynced resources") {
		return &refusal{platformv1.ReasonNotApplied, synced.Message}
	}
	if r.Sleep != "" {
		// No add-on can reach a cluster that sleeps.
		return r.supplyFault()
	}
	return cmp.Or(r.supplyFault(), r.addOnFault())
}

func (r *renderer) supplyFault() *refusal {
	if supplies := r.xr.Status.Supplies; supplies.Reason != "" {
		return &refusal{supplies.Reason, supplies.Message}
	}
	return nil
}
