package rollout

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/stale"
)

// setupTurns adds the controller that keeps each cluster's status.rollout. It goes by cluster, so a rollout that
// was deleted while the provider was away is taken back too.
func setupTurns(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("turns").
		For(&platformv1.KubernetesCluster{}).
		Watches(&platformv1.FleetRollout{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) (requests []reconcile.Request) {
			for _, c := range o.(*platformv1.FleetRollout).Status.Clusters {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: c.Namespace, Name: c.Name}})
			}
			return requests
		})).
		Complete(reconcile.AsReconciler(mgr.GetClient(), turnReconciler{mgr.GetClient()}))
}

type turnReconciler struct{ kube client.Client }

func (r turnReconciler) Reconcile(ctx context.Context, cluster *platformv1.KubernetesCluster) (reconcile.Result, error) {
	open, err := openRollouts(ctx, r.kube)
	if err != nil {
		return reconcile.Result{}, err
	}
	var turn *platformv1.Turn
	if i := slices.IndexFunc(open, func(r *platformv1.FleetRollout) bool { return r.Spec.Profile == cluster.Spec.Profile }); i >= 0 {
		turn = turnOf(open[i], cluster)
	}
	if equality.Semantic.DeepEqual(turn, cluster.Status.Rollout) {
		return reconcile.Result{}, nil
	}
	before := cluster.DeepCopy()
	cluster.Status.Rollout = turn
	// A patch from an outdated copy would leave out the fields that it takes for unchanged. The newer copy brings another reconcile.
	err = r.kube.Status().Patch(ctx, cluster, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	return reconcile.Result{}, stale.Ignore(err)
}

// turnOf returns nil for a cluster that is in none of the rollout's waves.
func turnOf(rollout *platformv1.FleetRollout, cluster *platformv1.KubernetesCluster) *platformv1.Turn {
	status := rollout.Status
	entry, found := entryOf(status, cluster)
	if !found || status.Deadline == nil {
		return nil
	}
	turn := &platformv1.Turn{Name: rollout.Name, Wave: entry.Wave, Deadline: *status.Deadline, ProfileGeneration: status.ProfileGeneration, Due: entry.Due}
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
