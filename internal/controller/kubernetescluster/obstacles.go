package kubernetescluster

import (
	"context"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// obstacleRetry is for what no watch tells of: a drain that has grown long, and a new event.
const obstacleRetry = 10 * time.Second

func quote(message string) string { return workload.Shorten(compose.OneLine(message)) }

// watchWrites reports a child of either composite that the API server has refused.
func (s *scope) watchWrites(ctx context.Context) (err error) {
	switch {
	case compose.Unsynced(s.xr.GetCondition(xpv2.TypeSynced)):
		s.status.Obstacles.Write, err = s.lastRefusal(ctx, &s.xr)
	case compose.Unsynced(s.infrastructure.GetCondition(xpv2.TypeSynced)):
		s.status.Obstacles.Write, err = s.lastRefusal(ctx, &s.infrastructure)
	default:
		s.status.Obstacles.Write = ""
		return nil
	}
	s.ComeBack(obstacleRetry)
	return err
}

// lastRefusal returns the API server's answer, which Crossplane gives only in an event.
func (s *scope) lastRefusal(ctx context.Context, composite client.Object) (string, error) {
	events, err := kubeapi.List[corev1.Event](ctx, s.live, client.InNamespace(composite.GetNamespace()), client.MatchingFields{
		"involvedObject.uid": string(composite.GetUID()), "reason": "ComposeResources", "type": corev1.EventTypeWarning,
	})
	if len(events) == 0 {
		return "", err
	}
	last := slices.MaxFunc(events, func(a, b *corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	return quote(last.Message), nil
}
