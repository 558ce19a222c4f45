package adapter

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/stale"
)

type clusterReconciler struct {
	kube     client.Client
	live     client.Reader
	lister   *lister
	teardown *teardown
}

func (r *clusterReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	xr := &infrav1.CloudStackCluster{}
	found, err := get(ctx, r.kube, req.Namespace, req.Name, xr)
	if err != nil {
		return reconcile.Result{}, err
	}
	r.lister.machines.Lock()
	machines, err := r.lister.boundTo(ctx, req.NamespacedName)
	r.lister.machines.Unlock()
	if err != nil {
		return reconcile.Result{}, err
	}
	if !found {
		r.lister.clusters.forget(req.NamespacedName)
		r.teardown.forget(req.NamespacedName)
		// Holds outlive a composite that was moved, or deleted by force.
		return reconcile.Result{}, releaseHolds(ctx, r.kube, req.NamespacedName, machines, false)
	}
	if !r.lister.clusters.caughtUp(xr) {
		return reconcile.Result{}, nil
	}
	retry, err := r.reconcile(ctx, xr, machines)
	return reconcile.Result{RequeueAfter: retry}, stale.Ignore(err)
}

func (r *clusterReconciler) reconcile(ctx context.Context, xr *infrav1.CloudStackCluster, machines []*infrav1.CloudStackMachine) (retry time.Duration, err error) {
	if elsewhere, err := handledElsewhere(ctx, r.kube, xr); elsewhere || err != nil {
		return 0, err
	}
	cluster, err := r.ownerOf(ctx, xr)
	if err != nil {
		return 0, err
	}
	paused := isPaused(xr, cluster, xr.Spec.Paused)
	// The keys last only as long as some child uses them.
	if !sweeping(xr) {
		if err := releaseHolds(ctx, r.kube, client.ObjectKeyFromObject(xr), machines, !isGoing(ctx, r.kube, xr)); err != nil {
			return 0, err
		}
	}
	if meta.WasDeleted(xr) {
		return r.teardown.run(ctx, clusterDeletion(xr, machines, paused, cluster != nil))
	}
	if cluster == nil {
		return 0, nil
	}

	next := xr.DeepCopy()
	meta.AddFinalizer(next, infrav1.FinalizerTeardown)
	next.Spec.Paused = paused
	if err := guardMove(ctx, r.kube, next, clusterChildKinds(), paused); err != nil {
		return 0, err
	}
	var refusal *xpv2.Condition
	if !paused {
		if err := r.recordFoundParts(ctx, next); err != nil {
			return 0, err
		}
		if refusal, err = r.bind(ctx, next, cluster, machines); err != nil {
			return 0, err
		}
	}
	if err := save(ctx, r.kube, xr, next, !equality.Semantic.DeepEqual(xr.Spec, next.Spec)); err != nil {
		r.lister.clusters.forget(client.ObjectKeyFromObject(xr))
		return 0, err
	}
	if refusal != nil && !infrav1.IsFault(refusal.Reason) {
		// What a new cluster waits for usually comes in the same apply.
		return min(time.Second+time.Since(xr.CreationTimestamp.Time)/4, contendedRetry), report(ctx, r.kube, next, *refusal)
	}
	if refusal != nil {
		return contendedRetry, report(ctx, r.kube, next, *refusal)
	}
	if err := r.reportMachines(ctx, next, cluster); err != nil {
		return 0, err
	}
	return r.reportPower(ctx, next, machines)
}

// ownerOf falls back on the binding, since a restore drops owner references.
func (r *clusterReconciler) ownerOf(ctx context.Context, xr *infrav1.CloudStackCluster) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	found, err := getOwner(ctx, r.kube, xr, "Cluster", cluster)
	if !found && err == nil && xr.Spec.Binding != nil {
		found, err = get(ctx, r.kube, xr.Namespace, xr.Spec.Binding.Cluster, cluster)
	}
	if !found {
		return nil, err
	}
	// With a topology, the Cluster owns the object before it references it, and may make another.
	if ref := cluster.Spec.InfrastructureRef; !references(ref, infrav1.ClusterKind) || ref.Name != xr.Name {
		return nil, nil
	}
	return cluster, nil
}

// reportMachines repeats the fault of one machine. Users keep the cluster in Git, and its machines
// are generated.
func (r *clusterReconciler) reportMachines(ctx context.Context, xr *infrav1.CloudStackCluster, cluster *clusterv1.Cluster) error {
	machines, err := r.lister.cachedMachines(ctx, xr.Namespace, clusterKey(cluster.Name))
	if err != nil {
		return err
	}
	slices.SortFunc(machines, compareNames)
	first, last := xr.Spec.SSH.Ports()
	portsExhausted := sshPortsOf(machines).Len() > int(last-first)

	condition := xpv2.Condition{Type: infrav1.TypeMachinesHealthy, Status: corev1.ConditionTrue, Reason: infrav1.ReasonReady}
	for _, machine := range machines {
		fault := faultOf(machine)
		if fault == nil && portsExhausted && lacksSSHPort(machine, xr) {
			fault = compose.NotReady(infrav1.ReasonSSHPortsExhausted, "ports %d to %d are all taken; raise ssh.lastPort", first, last)
		}
		if fault != nil {
			condition.Status, condition.Reason = corev1.ConditionFalse, fault.Reason
			condition.Message = fmt.Sprintf("%s: %s", compose.Describe(machine), fault.Message)
			break
		}
	}
	return report(ctx, r.kube, xr, condition)
}

func clusterDeletion(xr *infrav1.CloudStackCluster, machines []*infrav1.CloudStackMachine, paused, clusterExists bool) deletion {
	d := deletion{
		xr: xr, kind: infrav1.ClusterKind, kinds: clusterChildKinds(), paused: paused, clusterExists: clusterExists,
		chained: true,
		render: func(observed compose.Children) compose.Result {
			live := xr.DeepCopy()
			live.Spec.Paused = false
			return compose.Cluster(live, observed)
		},
	}
	for _, machine := range machines {
		d.users = append(d.users, machine)
	}
	if sweeping(xr) {
		d.awaited = "the cluster's volumes to be dealt with"
	}
	return d
}

func sweeping(xr *infrav1.CloudStackCluster) bool {
	return meta.WasDeleted(xr) && meta.FinalizerExists(xr, infrav1.FinalizerSweep)
}
