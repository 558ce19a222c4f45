package kubernetescluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon/installer"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	// repairInterval is how often add-ons that are ready are applied again, against drift.
	repairInterval = 10 * time.Minute
	visitTimeout   = 3 * time.Minute
)

// graceOf says how long a failure may last before it is a fault.
var graceOf = map[installer.FailureKind]time.Duration{
	// A first attempt often fails and the next works, as when an add-on has a CRD and an object of that kind.
	installer.Refused: 10 * time.Second,
	// An add-on's own webhook refuses everything until its image has been pulled.
	installer.Transient:  10 * time.Minute,
	installer.Unanswered: 10 * time.Minute,
	// A new cluster's workloads wait for its workers.
	installer.Unready: 15 * time.Minute,
}

// applier visits workload clusters with workers of its own, so that a dead one holds up nothing else. It writes to no object
// of the management cluster: the reconciler asks for its report.
type applier struct {
	kube client.Reader
	// secrets has the kubeconfigs, and sources the add-ons.
	secrets, sources client.Reader
	reported         chan event.GenericEvent

	// visits has each cluster's last *visit, which is never changed.
	visits sync.Map
	sync   func(context.Context, client.ObjectKey, []installer.AddOn, []installer.AddOn, bool) ([]installer.Result, error)
	now    func() time.Time
}

type visit struct {
	cluster    types.UID
	deliveries []platform.Delivery
	// states is nil until a visit has been tried.
	states []platformv1.AddOnStatus
	// failingSince has the time at which each add-on began to fail in its present way.
	failingSince map[failing]time.Time
	// unsettledSince is zero while every add-on is ready.
	unsettledSince, next, nextRepair time.Time
}

type failing struct {
	addOn string
	kind  installer.FailureKind
}

func newApplier(kube, secrets, sources client.Reader) *applier {
	a := &applier{kube: kube, secrets: secrets, sources: sources, reported: make(chan event.GenericEvent), now: time.Now}
	a.sync = a.connectAndSync
	return a
}

func (a *applier) setup(mgr ctrl.Manager) error {
	options := controller.Options{MaxConcurrentReconciles: workload.Workers}
	return ctrl.NewControllerManagedBy(mgr).Named("add-ons").WithOptions(options).
		For(&clusterv1.Cluster{}).
		Watches(&platformv1.KubernetesCluster{}, &handler.EnqueueRequestForObject{}).
		Complete(a)
}

// lastVisit returns nil if there was none for these very deliveries.
func (a *applier) lastVisit(cluster *clusterv1.Cluster, deliveries []platform.Delivery) *visit {
	stored, _ := a.visits.Load(client.ObjectKeyFromObject(cluster))
	if last, found := stored.(*visit); found && last.cluster == cluster.UID && slices.Equal(last.deliveries, deliveries) {
		return last
	}
	return nil
}

// report returns a state for each delivery.
func (a *applier) report(cluster *clusterv1.Cluster, deliveries []platform.Delivery) (states []platformv1.AddOnStatus, known bool) {
	if last := a.lastVisit(cluster, deliveries); last != nil && last.states != nil {
		return slices.Clone(last.states), true
	}
	return nil, false
}

func (a *applier) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	o := &objects{}
	if err := o.load(ctx, a.kube, req.NamespacedName); err != nil {
		return reconcile.Result{}, err
	}
	// The reconciler reports a blueprint that cannot be read.
	deliveries, _ := platform.Deliveries(&o.cluster)
	stopped := o.infrastructure.Spec.ControlPlanePower == cloudv1.PowerStopped
	if len(deliveries) == 0 || !o.rendered() || o.frozen() || meta.WasDeleted(&o.xr) || !workload.Started(&o.cluster) || stopped {
		// A failure's time starts again afterwards.
		a.visits.Delete(req.NamespacedName)
		return reconcile.Result{}, nil
	}
	last := a.lastVisit(&o.cluster, deliveries)
	if last == nil {
		// This spreads the visits to a settled fleet after the provider's start.
		spread := time.Duration(rand.Int63nRange(0, int64(repairInterval)))
		last = &visit{cluster: o.cluster.UID, deliveries: deliveries, next: a.now().Add(spread)}
	}
	if !a.now().Before(last.next) || last.states == nil && !allReady(expectedStates(o.xr.Status.AddOns, deliveries)) {
		last = a.visit(ctx, o, *last)
	}
	if former, _ := a.visits.Swap(req.NamespacedName, last); former != last {
		select {
		case a.reported <- event.GenericEvent{Object: &o.xr}:
		case <-ctx.Done():
		}
	}
	return reconcile.Result{RequeueAfter: max(last.next.Sub(a.now()), time.Millisecond)}, nil
}

func allReady(states []platformv1.AddOnStatus) bool {
	return !slices.ContainsFunc(states, func(s platformv1.AddOnStatus) bool { return s.Reason != platformv1.ReasonReady })
}

// visit keeps the last states if the cluster does not answer, which says nothing about its add-ons.
func (a *applier) visit(ctx context.Context, o *objects, v visit) *visit {
	var addOns, removed []installer.AddOn
	for _, d := range v.deliveries {
		if addOn := (installer.AddOn{Name: string(d.Name), Request: d.Request, Read: a.readerOf(o, d)}); d.Removed {
			removed = append(removed, addOn)
		} else {
			addOns = append(addOns, addOn)
		}
	}
	if v.states == nil {
		v.states = expectedStates(o.xr.Status.AddOns, v.deliveries)
	}
	repair := !a.now().Before(v.nextRepair)
	results, err := a.sync(ctx, client.ObjectKeyFromObject(&o.cluster), addOns, removed, repair)
	now := a.now()
	if err == nil {
		v.judge(results, o.xr.Status.AddOns, now)
	} else {
		log.FromContext(ctx).Info("Cannot look at a cluster's add-ons", "cause", err.Error())
		v.states = withCause(v.states, quote(err.Error()))
	}
	if slices.ContainsFunc(results, needsRepair) {
		v.nextRepair = now
	} else if err == nil && repair {
		v.nextRepair = now.Add(repairInterval)
	}

	if err == nil && allReady(v.states) {
		v.unsettledSince = time.Time{}
		v.next = v.nextRepair
		return &v
	}
	if v.unsettledSince.IsZero() {
		v.unsettledSince = now
	}
	v.next = now.Add(min(max(now.Sub(v.unsettledSince)/4, time.Second), problemRetry))
	return &v
}

// withCause says why the add-ons that are on their way get no further.
func withCause(states []platformv1.AddOnStatus, cause string) []platformv1.AddOnStatus {
	states = slices.Clone(states)
	for i := range states {
		if states[i].Reason == platformv1.ReasonProgressing {
			states[i].Message = cause
		}
	}
	return states
}

// needsRepair is true if an object that was applied before is missing, or could not be put back.
func needsRepair(result installer.Result) bool {
	failure, failed := errors.AsType[*installer.Failure](result.Err)
	return failed && result.Applied && failure.Kind != installer.Unready
}

// judge turns the results into states. A failure that was a fault before the provider's start stays one.
func (v *visit) judge(results []installer.Result, saved []platformv1.AddOnStatus, now time.Time) {
	since := v.failingSince
	v.failingSince = map[failing]time.Time{}
	v.states = nil
	for i, d := range v.deliveries {
		result := results[i]
		state := platformv1.AddOnStatus{
			Name: d.Name, Request: d.Request, Removed: d.Removed, Resource: result.Record, Digest: result.Digest, Applied: result.Applied,
		}
		before := stateNamed(saved, d.Name)
		if d.Removed {
			state.Resource = before.Resource
		}
		switch found := problem.In(result.Err); {
		case result.Err == nil:
			state.Reason = platformv1.ReasonReady
		case found != nil:
			state.Reason, state.Message = found.Reason, found.Message
		default:
			key := failing{addOn: result.Name, kind: installer.Transient}
			if failure, ok := errors.AsType[*installer.Failure](result.Err); ok {
				key.kind = failure.Kind
			}
			v.failingSince[key] = cmp.Or(since[key], now)
			state.Reason, state.Message = faultOf(result), result.Err.Error()
			wasFault := before.Request == state.Request && before.Reason == state.Reason
			if !wasFault && now.Sub(v.failingSince[key]) < graceOf[key.kind] {
				state.Reason = platformv1.ReasonProgressing
			}
		}
		v.states = append(v.states, state)
	}
}

// faultOf blames the add-on only for what the cluster has never accepted.
func faultOf(result installer.Result) xpv2.ConditionReason {
	if result.Applied {
		return platformv1.ReasonAddOnUnhealthy
	}
	return platformv1.ReasonAddOnRefused
}

func (a *applier) readerOf(o *objects, d platform.Delivery) func(context.Context, bool) ([]addon.Object, error) {
	return func(ctx context.Context, recorded bool) ([]addon.Object, error) {
		variables := addon.VariablesOf(&o.cluster)
		if d.Manifest != "" {
			return addon.Inline(d.Manifest).Objects(variables)
		}
		// A removal deletes the record, and may be repeated.
		recorded = recorded || d.Removed && stateNamed(o.xr.Status.AddOns, d.Name).Resource != ""
		if !recorded {
			// That copy is what the cluster runs, whatever has become of its source.
			if objects, err := d.FormerCopy.Objects(ctx, a.sources, variables); problem.In(err) == nil {
				return objects, err
			}
		}
		if d.Removed {
			return nil, nil
		}
		if d.Source.Shared && !o.offersAddOn(d.Source) {
			return nil, problem.New(platformv1.ReasonAddOnNotFound,
				"CloudProfile %s no longer offers %s to this namespace", o.xr.Spec.Profile, d.Source)
		}
		objects, err := d.Source.Objects(ctx, a.sources, variables)
		if found := problem.In(err); d.Inline && found != nil && found.Reason == platformv1.ReasonAddOnNotFound {
			return nil, &installer.Failure{Kind: installer.Transient, Message: found.Message}
		}
		return objects, err
	}
}

func (a *applier) connectAndSync(
	ctx context.Context, cluster client.ObjectKey, addOns, removed []installer.AddOn, repair bool,
) ([]installer.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	connection, err := workload.Connect(ctx, a.secrets, cluster, nil)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	inside, err := connection.AnyKind()
	if err != nil {
		return nil, err
	}
	return installer.Sync(ctx, inside, addOns, removed, repair)
}
