package platform

import (
	"cmp"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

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
		changed = now.Message != takingUp && (changed || before.Message == takingUp)
		if running := cmp.Or(now.Version, string(asked)); release(platformv1.Version(running)).LessThan(release(asked)) {
			event.Reason, event.Message = "Upgrading", fmt.Sprintf("upgrading from %s to %s", running, asked)
		}
	}
	if !changed {
		return nil
	}
	return []compose.Event{event}
}
