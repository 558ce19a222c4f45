// Package status works out the phase, the conditions and the events of a cluster and of its claim.
package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/observed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/progress"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	pausedMessage = "the cluster is paused, so nothing is changed or repaired; ask the platform team"
	// renderingPausedMessage is for Crossplane's pause, of which Cluster API knows nothing.
	renderingPausedMessage = "the KubernetesCluster is paused, so no edit reaches the cluster; repairs, and changes that have begun, go on"
)

// A report has what the status of one KubernetesCluster is worked out from.
type report struct {
	xr    *platformv1.KubernetesCluster
	seen  observed.Children
	clock *calendar.Clock
	step  progress.Outcome
	// b is the step's blueprint.
	b *blueprint.Blueprint
}

// A state is what the phase and the conditions are chosen by.
type state struct {
	// awaited is empty if the cluster is as it was asked for. The reason goes with it.
	awaited string
	reason  xpv2.ConditionReason
	fault   *problem.Problem

	serving, hibernated bool
}

// OfCluster returns the status, the conditions and the events of a KubernetesCluster after a step.
func OfCluster(xr *platformv1.KubernetesCluster, seen observed.Children, step progress.Outcome, clock *calendar.Clock) compose.Result {
	r := report{xr: xr, seen: seen, clock: clock, step: step, b: step.Blueprint}
	status := platformv1.KubernetesClusterStatus{
		ProfileChanged:    step.ProfileChanged,
		MaintenanceStatus: step.Maintenance,
		ObservedSpec:      &runtime.RawExtension{Raw: blueprint.Encode(blueprint.AsStored(xr.Spec))},
		Provisioned:       xr.Status.Provisioned,
	}
	for _, warning := range step.Warnings {
		status.Warnings = append(status.Warnings, platformv1.Warning{Reason: warning.Reason, Message: warning.Message})
	}
	now := r.assess(&status)
	ready := now.awaited == "" && now.fault == nil
	status.Provisioned = status.Provisioned || ready
	status.Interrupted = status.Provisioned && !now.serving

	clusterReady := compose.Condition(platformv1.TypeClusterReady, false, now.reason, now.awaited)
	switch {
	case pause.Is(seen.Cluster):
		status.Phase = platformv1.PhasePaused
		clusterReady.Reason, clusterReady.Message = platformv1.ReasonPaused, pausedMessage
	case ready:
		status.Phase = platformv1.PhaseReady
		clusterReady = compose.Condition(platformv1.TypeClusterReady, true, platformv1.ReasonReady, "")
	case now.fault != nil:
		status.Phase = platformv1.PhaseDegraded
		clusterReady.Reason, clusterReady.Message = now.fault.Reason, now.fault.Message
	case now.hibernated:
		status.Phase = platformv1.PhaseHibernated
		clusterReady.Reason = platformv1.ReasonHibernated
	default:
		status.Phase = busyPhase(status)
	}
	status.Message = clusterReady.Message

	accepted := compose.Condition(platformv1.TypeAccepted, true, platformv1.ReasonAccepted, "")
	if refused := step.Refusal; refused != nil {
		accepted = compose.Condition(platformv1.TypeAccepted, false, refused.Reason, refused.Message)
		status.Phase, status.Message = platformv1.PhaseRefused, refused.Message
	}
	result := compose.Result{Status: status, Ready: now.serving, Resting: now.hibernated, Conditions: []xpv2.Condition{accepted, clusterReady}}
	result.Events = events(xr.Status, status, xr.Spec.Version, result.Conditions)
	return result
}

func busyPhase(status platformv1.KubernetesClusterStatus) platformv1.Phase {
	if status.Provisioned {
		return platformv1.PhaseUpdating
	}
	return platformv1.PhaseProvisioning
}

// assess also fills in the status's facts.
func (r report) assess(status *platformv1.KubernetesClusterStatus) state {
	now := state{reason: platformv1.ReasonProgressing}
	switch {
	case r.step.AwaitsVirtualIP:
		now.awaited = resolve.AwaitsVirtualIP.Message
		now.fault = r.supplyFault()
	case r.b == nil:
		now.awaited = "the spec has not been accepted"
	case r.b.Hibernation != "":
		r.describe(status)
		status.Provisioned = true
		now.awaited, now.hibernated = r.awaitedInHibernation()
		now.fault = r.fault()
	default:
		r.describe(status)
		now.awaited = r.withConfigDriveWarning(r.awaited(status), status)
		now.fault = r.fault()
		now.serving = now.awaited == "" || r.goesOnServing(status)
	}
	switch drain := r.xr.Status.Obstacles.Drain; {
	case now.awaited != "" && drain != "":
		now.awaited += "; " + drain
	case now.awaited != "":
	case r.step.CheckingQuota:
		now.awaited = "checking that the quota has room for the change"
	case r.awaitedAddOn() != "":
		now.awaited, now.reason = r.awaitedAddOn(), platformv1.ReasonApplyingAddOns
	}
	return now
}

// goesOnServing keeps a cluster Ready through scaling, replacements, repairs and faults in CloudStack, until it has lost
// its API or all its workers. It is then Ready again only once it is as it was asked for.
func (r report) goesOnServing(status *platformv1.KubernetesClusterStatus) bool {
	had := r.xr.Status.Workers
	lostWorkers := had != nil && had.Ready > 0 && status.Workers.Ready == 0 && status.Workers.Desired > 0
	// Crossplane writes the condition after the rest of the status, and may fail to.
	served := r.xr.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue && !r.xr.Status.Interrupted
	return served && r.hasEndpoint() && status.ControlPlane.Ready > 0 && !lostWorkers
}

func (r report) describe(status *platformv1.KubernetesClusterStatus) {
	if endpoint := r.seen.Cluster.Spec.ControlPlaneEndpoint; endpoint.IsValid() {
		status.Endpoint = "https://" + endpoint.String()
	}
	if ptr.Deref(r.seen.ControlPlane.Status.Initialization.ControlPlaneInitialized, false) {
		status.KubeconfigSecret = r.xr.Name + "-kubeconfig"
	}
	status.DeletionProtection = new(!r.b.Unprotected)
	status.Version = string(r.seen.OldestVersion(r.b, false))
	status.TargetVersion = string(r.b.ControlPlane.Image.Version)
	status.Image = r.b.ControlPlane.Image.Template
	status.ControlPlane = &platformv1.Replicas{Ready: r.seen.Machines(r.b.ControlPlane).Ready, Desired: r.b.ControlPlane.Replicas}
	if r.b.Power == cloudv1.PowerStopped {
		// Cluster API keeps its last count for minutes after it has lost touch.
		status.ControlPlane = &platformv1.Replicas{}
	} else if r.controlPlaneDown() != "" {
		status.ControlPlane.Ready = 0
	}
	status.Workers = &platformv1.Replicas{}
	for _, p := range r.b.Workers {
		replicas := platformv1.Replicas{Ready: r.seen.Machines(p).Ready, Desired: r.seen.Desired(r.b, p)}
		status.Pools = append(status.Pools, platformv1.PoolStatus{Name: p.Name, Replicas: replicas})
		status.Workers.Ready += replicas.Ready
		status.Workers.Desired += replicas.Desired
	}
	inWords := func(n *platformv1.Replicas) string { return fmt.Sprintf("%d/%d", n.Ready, n.Desired) }
	status.Summary = platformv1.Summary{ControlPlane: inWords(status.ControlPlane), Workers: inWords(status.Workers)}
}

// OfClaim returns the status, the conditions and the events of a claim's composite, from those of its KubernetesCluster.
func OfClaim(xr *platformv1.XKubernetesCluster, cluster *platformv1.KubernetesCluster) compose.Result {
	status := *cluster.Status.DeepCopy()
	status.Conditions = nil
	clusterReady := cluster.GetCondition(platformv1.TypeClusterReady)
	override := func(phase platformv1.Phase, reason xpv2.ConditionReason, message string) {
		clusterReady = compose.Condition(platformv1.TypeClusterReady, false, reason, message)
		status.Phase, status.Message = phase, message
	}
	result := compose.Result{Ready: cluster.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue}
	switch synced := cluster.GetCondition(xpv2.TypeSynced); {
	case synced.Reason == xpv2.ReasonReconcileError && !compose.Unsynced(synced):
		// Nothing tells how the cluster is while it cannot be rendered.
		override(platformv1.PhaseDegraded, platformv1.ReasonNotApplied, synced.Message)
		result.Ready = false
	case synced.Reason == xpv2.ReasonReconcilePaused:
		override(platformv1.PhasePaused, platformv1.ReasonPaused, renderingPausedMessage)
	case compose.Unsynced(xr.GetCondition(xpv2.TypeSynced)):
		override(platformv1.PhaseDegraded, platformv1.ReasonNotApplied,
			"the API server has refused the claim's KubernetesCluster; the events of XKubernetesCluster "+xr.Name+" say why")
	case !describes(status, xr.Spec.KubernetesClusterSpec) || clusterReady.Status == corev1.ConditionUnknown:
		override(busyPhase(status), platformv1.ReasonProgressing, "checking the spec against the profile")
		status.Awaiting = platformv1.AwaitingRendering
	}
	result.Status = status
	result.Resting = status.Phase == platformv1.PhaseHibernated
	result.Conditions = []xpv2.Condition{clusterReady}
	if accepted := cluster.GetCondition(platformv1.TypeAccepted); accepted.Status != corev1.ConditionUnknown {
		result.Conditions = append(result.Conditions, accepted)
	}
	result.Events = events(xr.Status, status, xr.Spec.Version, result.Conditions)
	return result
}

func observedSpec(status platformv1.KubernetesClusterStatus) (spec platformv1.KubernetesClusterSpec, known bool) {
	known = status.ObservedSpec != nil && json.Unmarshal(status.ObservedSpec.Raw, &spec) == nil
	return spec, known
}

// describes reports whether a status was worked out for this very spec.
func describes(status platformv1.KubernetesClusterStatus, spec platformv1.KubernetesClusterSpec) bool {
	observed, known := observedSpec(status)
	return known && blueprint.Digest(blueprint.AsStored(observed)) == blueprint.Digest(blueprint.AsStored(spec))
}

// events tells of a change of state or a warning, once. Crossplane would write the same event at every rendering.
func events(before, now platformv1.KubernetesClusterStatus, asked platformv1.Version, conditions []xpv2.Condition) []compose.Event {
	all := phaseEvents(before, now, asked, conditions)
	for _, warning := range now.Warnings {
		if !slices.Contains(before.Warnings, warning) {
			all = append(all, compose.Event{Warning: true, Reason: string(warning.Reason), Message: warning.Message})
		}
	}
	return all
}

func phaseEvents(before, now platformv1.KubernetesClusterStatus, asked platformv1.Version, conditions []xpv2.Condition) []compose.Event {
	event := compose.Event{Reason: string(now.Phase), Message: now.Message}
	changed := now.Phase != before.Phase
	switch now.Phase {
	case platformv1.PhaseRefused, platformv1.PhaseDegraded:
		kind := platformv1.TypeClusterReady
		if now.Phase == platformv1.PhaseRefused {
			kind = platformv1.TypeAccepted
		}
		// Crossplane writes conditions after the phase, so a claim may see the reason a rendering later.
		cause := (&xpv2.ConditionedStatus{Conditions: conditions}).GetCondition(kind)
		event.Warning, event.Reason = true, string(cause.Reason)
		changed = cause.Message == now.Message && (changed || cause.Message != before.GetCondition(kind).Message)
	case platformv1.PhaseReady:
		event.Message = "the cluster is as it was asked for, at " + now.Version
	case platformv1.PhaseProvisioning, platformv1.PhaseUpdating:
		// Until an edit has been rendered, nothing is known of what it brings.
		changed = now.Awaiting != platformv1.AwaitingRendering && (changed || before.Awaiting == platformv1.AwaitingRendering)
		if running := cmp.Or(platformv1.Version(now.Version), asked); blueprint.Older(running, asked) {
			event.Reason, event.Message = "Upgrading", fmt.Sprintf("upgrading from %s to %s", running, asked)
		}
	}
	if !changed {
		return nil
	}
	return []compose.Event{event}
}
