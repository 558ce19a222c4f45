package facts

import (
	"context"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// unsynced returns the cluster's composite of which the API server has refused a child, or nil.
func (r reconciler) unsynced(ctx context.Context, xr *platformv1.KubernetesCluster) (client.Object, error) {
	if compose.Unsynced(xr.GetCondition(xpv2.TypeSynced)) {
		return xr, nil
	}
	infrastructure := &infrav1.CloudStackCluster{}
	err := r.kube.Get(ctx, client.ObjectKeyFromObject(xr), infrastructure, client.UnsafeDisableDeepCopy)
	if err != nil || !compose.Unsynced(infrastructure.GetCondition(xpv2.TypeSynced)) {
		return nil, client.IgnoreNotFound(err)
	}
	return infrastructure, nil
}

// lastRefusal returns the API server's answer, which Crossplane gives only in an event.
func (r reconciler) lastRefusal(ctx context.Context, composite client.Object) (string, error) {
	events := &corev1.EventList{}
	if err := r.live.List(ctx, events, client.InNamespace(composite.GetNamespace()), client.MatchingFields{
		"involvedObject.uid": string(composite.GetUID()), "reason": "ComposeResources", "type": corev1.EventTypeWarning,
	}); err != nil {
		return "", fmt.Errorf("cannot list the cluster's events: %w", err)
	}
	if len(events.Items) == 0 {
		return "", nil
	}
	return quote(slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }).Message), nil
}
