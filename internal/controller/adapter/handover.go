package adapter

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/stale"
)

const (
	crossplaneFinalizer = "composite.apiextensions.crossplane.io"

	// A provisioned machine is handed over once no starting machine has changed for the lull, or else after the longest wait.
	handOverLull        = 3 * time.Second
	longestHandOverWait = 5 * time.Minute
	// handOverSpacing keeps a burst's hand-overs from becoming a burst themselves.
	handOverSpacing = 100 * time.Millisecond
)

// starting reports whether a machine still has the pause that its template gave it. Once Crossplane's
// finalizer is there, a pause is the user's.
func starting(xr client.Object) bool {
	return meta.IsPaused(xr) && !meta.FinalizerExists(xr, crossplaneFinalizer) && !meta.WasDeleted(xr)
}

// handOver leaves a machine to Crossplane, for good.
func handOver(xr *infrav1.CloudStackMachine) {
	meta.RemoveAnnotations(xr, meta.AnnotationKeyReconciliationPaused)
	meta.AddFinalizer(xr, crossplaneFinalizer)
}

func saveHandOver(ctx context.Context, kube client.Client, xr *infrav1.CloudStackMachine) error {
	before := xr.DeepCopy()
	handOver(xr)
	return save(ctx, kube, before, xr, true)
}

// pace knows when a machine last changed during its head start, whoever changed it.
type pace struct{ lastBusy atomic.Int64 }

func (p *pace) saw(xr client.Object) {
	if starting(xr) {
		p.lastBusy.Store(time.Now().UnixNano())
	}
}

// wait returns how long it is at least until a machine that has been ready since a given time may be handed over.
func (p *pace) wait(readySince, now time.Time) time.Duration {
	return max(0, min(time.Unix(0, p.lastBusy.Load()).Add(handOverLull).Sub(now), readySince.Add(longestHandOverWait).Sub(now)))
}

func awaitsHandOver(o client.Object) bool {
	xr := o.(*infrav1.CloudStackMachine)
	return starting(xr) && meta.FinalizerExists(xr, infrav1.FinalizerTeardown) && xr.Status.Initialization.Provisioned
}

// setupHandOver adds the controller that hands provisioned machines over. Its one worker is the queue's pace.
func setupHandOver(mgr ctrl.Manager) error {
	pace := &pace{}
	err := ctrl.NewControllerManagedBy(mgr).Named("cloudstackmachine-handover").
		For(&infrav1.CloudStackMachine{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(o client.Object) bool {
			pace.saw(o)
			return awaitsHandOver(o)
		}))).
		Complete(&handOverReconciler{kube: mgr.GetClient(), pace: pace})
	if err != nil {
		return fmt.Errorf("cannot set up the hand-over of machines: %w", err)
	}
	return nil
}

type handOverReconciler struct {
	kube client.Client
	pace *pace
}

func (r *handOverReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	xr := &infrav1.CloudStackMachine{}
	if _, err := get(ctx, r.kube, req.Namespace, req.Name, xr); err != nil || !awaitsHandOver(xr) {
		return reconcile.Result{}, err
	}
	if wait := r.pace.wait(xr.GetCondition(xpv2.TypeReady).LastTransitionTime.Time, time.Now()); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	defer time.Sleep(handOverSpacing)
	return reconcile.Result{}, stale.Ignore(saveHandOver(ctx, r.kube, xr))
}
