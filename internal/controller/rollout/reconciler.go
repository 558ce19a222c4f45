package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

type reconciler struct {
	kube   client.Client
	record event.Recorder
}

// openRollouts returns those that are not complete, oldest first. They are shared with the cache.
func openRollouts(ctx context.Context, kube client.Reader) ([]*platformv1.FleetRollout, error) {
	isOpen := func(r *platformv1.FleetRollout) bool {
		return r.Status.Phase != platformv1.RolloutComplete && !meta.WasDeleted(r)
	}
	open, err := kubeapi.ListWhere(ctx, kube, isOpen, client.UnsafeDisableDeepCopy)
	// One that has begun stays ahead of another that was created in the same second.
	rank := func(r *platformv1.FleetRollout) int { return -min(1, len(r.Status.Clusters)) }
	slices.SortFunc(open, func(a, b *platformv1.FleetRollout) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(rank(a), rank(b)), strings.Compare(a.Name, b.Name))
	})
	return open, err
}

func (r *reconciler) Reconcile(ctx context.Context, rollout *platformv1.FleetRollout) (reconcile.Result, error) {
	s, err := r.read(ctx, rollout)
	if err != nil {
		return reconcile.Result{}, err
	}
	before := rollout.Status
	status, again := plan(s)
	var result reconcile.Result
	if !again.IsZero() {
		result.RequeueAfter = again.Sub(s.now)
	}
	if equality.Semantic.DeepEqual(before, status) {
		return result, nil
	}
	// An update has an optimistic lock, so no cluster is made due on the word of an outdated status.
	rollout.Status = status
	if err := r.kube.Status().Update(ctx, rollout); err != nil {
		return reconcile.Result{}, kubeapi.IgnoreStale(err)
	}
	if status.Phase == platformv1.RolloutStopped && before.Phase != status.Phase {
		r.record.Event(rollout, event.Warning(event.Reason(status.Phase), errors.New(status.Message)))
	} else if status.Phase != before.Phase || status.Wave != before.Wave {
		r.record.Event(rollout, event.Normal(event.Reason(status.Phase), status.Message))
	}
	return result, nil
}

func (r *reconciler) read(ctx context.Context, rollout *platformv1.FleetRollout) (situation, error) {
	s := situation{now: time.Now(), rollout: rollout, profile: &platformv1.CloudProfile{}}
	open, err := openRollouts(ctx, r.kube)
	open = slices.DeleteFunc(open, func(other *platformv1.FleetRollout) bool { return other.Spec.Profile != rollout.Spec.Profile })
	if len(open) > 0 && open[0].Name != rollout.Name {
		s.earlier = open[0].Name
	} else if len(open) > 1 {
		s.later = open[1].Name
	}
	clusters, listErr := kubeapi.List[platformv1.KubernetesCluster](ctx, r.kube, client.UnsafeDisableDeepCopy)
	err = errors.Join(err, listErr,
		client.IgnoreNotFound(r.kube.Get(ctx, client.ObjectKey{Name: rollout.Spec.Profile}, s.profile, client.UnsafeDisableDeepCopy)))
	for _, cluster := range clusters {
		if cluster.Spec.Profile == rollout.Spec.Profile && !meta.WasDeleted(cluster) {
			c, readErr := r.candidateOf(ctx, cluster)
			s.clusters = append(s.clusters, c)
			err = errors.Join(err, readErr)
		}
	}
	return s, err
}

// candidateOf finds a cluster's labels. A claim passes none of its own down.
func (r *reconciler) candidateOf(ctx context.Context, cluster *platformv1.KubernetesCluster) (candidate, error) {
	claim, namespace := &platformv1.KubernetesClusterClaim{}, kubeapi.Metadata("Namespace")
	err := errors.Join(client.IgnoreNotFound(r.kube.Get(ctx, client.ObjectKeyFromObject(cluster), claim, client.UnsafeDisableDeepCopy)),
		client.IgnoreNotFound(r.kube.Get(ctx, client.ObjectKey{Name: cluster.Namespace}, namespace)))
	c := candidate{KubernetesCluster: cluster, labels: labels.Merge(cluster.Labels, claim.Labels), namespaceLabels: namespace.Labels}
	for key, value := range cluster.Spec.ClusterLabels {
		c.labels[key] = string(value)
	}
	return c, err
}
