package fastpath

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

const (
	// A provisioned machine is unpaused once no starting machine has changed for the quiet period, or else after the longest wait.
	quietPeriod    = 3 * time.Second
	unpauseTimeout = 5 * time.Minute
	// unpauseSpacing keeps the end of a burst from becoming a burst for Crossplane.
	unpauseSpacing = 100 * time.Millisecond
)

// starting reports whether a machine still has the pause that its template gave it. Once Crossplane's
// finalizer is there, a pause is the user's.
func starting(xr client.Object) bool {
	return meta.IsPaused(xr) && !composite.HeldByCrossplane(xr) && !meta.WasDeleted(xr)
}

func awaitsUnpause(xr *infrav1.CloudStackMachine) bool {
	return starting(xr) && meta.FinalizerExists(xr, infrav1.FinalizerTeardown) && xr.Status.Initialization.Provisioned
}

// SetupUnpause adds the queue in which provisioned machines wait to be unpaused. Its one worker sets the pace.
func (p *Path) SetupUnpause(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("cloudstackmachine-handover").
		For(&infrav1.CloudStackMachine{}, builder.WithPredicates(predicate.NewPredicateFuncs(p.saw))).
		Complete(reconcile.AsReconciler(p.kube, p))
}

// saw notes a change, and reports whether the machine is for the queue.
func (p *Path) saw(xr client.Object) bool {
	if starting(xr) {
		p.lastBusy.Store(time.Now().UnixNano())
	}
	return awaitsUnpause(xr.(*infrav1.CloudStackMachine))
}

// unpauseWait returns how long it is at least until a machine that has been ready since a given time may be unpaused.
func (p *Path) unpauseWait(readySince, now time.Time) time.Duration {
	return max(0, min(time.Unix(0, p.lastBusy.Load()).Add(quietPeriod).Sub(now), readySince.Add(unpauseTimeout).Sub(now)))
}

// Reconcile unpauses a provisioned machine when its time has come.
func (p *Path) Reconcile(ctx context.Context, xr *infrav1.CloudStackMachine) (reconcile.Result, error) {
	if !awaitsUnpause(xr) {
		return reconcile.Result{}, nil
	}
	if wait := p.unpauseWait(xr.GetCondition(xpv2.TypeReady).LastTransitionTime.Time, time.Now()); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	defer time.Sleep(unpauseSpacing)
	cluster := &infrav1.CloudStackCluster{}
	if xr.Spec.Binding != nil {
		// Without it, Crossplane counts as untested.
		_, _ = kubeapi.Get(ctx, p.kube, xr.Namespace, xr.Spec.Binding.VM.CloudStackCluster, cluster)
	}
	return reconcile.Result{}, kubeapi.IgnoreStale(p.saveUnpaused(ctx, xr, p.tested(ctx, cluster)))
}

func (p *Path) saveUnpaused(ctx context.Context, xr *infrav1.CloudStackMachine, tested bool) error {
	before := xr.DeepCopy()
	unpause(xr, tested)
	return kubeapi.Save(ctx, p.kube, before, xr, true)
}
