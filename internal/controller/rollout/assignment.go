package rollout

import (
	"context"
	"slices"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// Feed passes the rollouts on to the controller of KubernetesClusters, which thus runs without the right to watch them.
type Feed struct {
	// Changed has an event whenever Open may give another answer.
	Changed chan event.GenericEvent
	started atomic.Bool
}

// NewFeed returns one that knows nothing until Setup has been called with it.
func NewFeed() *Feed { return &Feed{Changed: make(chan event.GenericEvent, 1)} }

func (f *Feed) notify() {
	select {
	case f.Changed <- event.GenericEvent{Object: &platformv1.FleetRollout{}}:
	default: // One is waiting already.
	}
}

// Open returns the rollouts that are not complete, oldest first.
func (f *Feed) Open(ctx context.Context, kube client.Reader) (open []*platformv1.FleetRollout, known bool, err error) {
	if !f.started.Load() {
		return nil, false, nil
	}
	open, err = openRollouts(ctx, kube)
	return open, err == nil, err
}

// AssignmentOf returns what belongs in a cluster's status.rollout. That is nil unless the cluster is in a wave of its
// profile's first open rollout.
func AssignmentOf(open []*platformv1.FleetRollout, cluster *platformv1.KubernetesCluster) *platformv1.Assignment {
	i := slices.IndexFunc(open, func(r *platformv1.FleetRollout) bool { return r.Spec.Profile == cluster.Spec.Profile })
	if i < 0 {
		return nil
	}
	rollout := open[i]
	status := rollout.Status
	entry, found := entryOf(status, cluster)
	if !found || status.Deadline == nil {
		return nil
	}
	turn := &platformv1.Assignment{
		Name: rollout.Name, Wave: entry.Wave, Deadline: *status.Deadline, ProfileGeneration: status.ProfileGeneration, Due: entry.Due,
	}
	if waves := wavesOf(rollout.Spec); waveIndex(waves, entry.Wave) > waveIndex(waves, status.Wave) {
		turn.NotBefore = status.NextWaveAt.DeepCopy()
	}
	return turn
}

func entryOf(status platformv1.FleetRolloutStatus, cluster *platformv1.KubernetesCluster) (platformv1.RolloutCluster, bool) {
	for _, entry := range status.Clusters {
		if entry.Namespace == cluster.Namespace && entry.Name == cluster.Name {
			return entry, true
		}
	}
	return platformv1.RolloutCluster{Namespace: cluster.Namespace, Name: cluster.Name}, false
}
