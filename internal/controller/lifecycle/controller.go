package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	xpevent "github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// NumerousFactor multiplies the workers for machines and their VMs. A new VM's worker waits for the next list, so
// few workers would make few VMs for each list, however idle the servers are.
const NumerousFactor = 4

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Runtime is what the controllers of one manager share.
type Runtime struct {
	manager    ctrl.Manager
	kube       client.Client
	live       client.Reader
	options    Options
	references *reference.Resolver
	locks      keyedLocks
	timings    timings
}

// NewRuntime returns a Runtime with no kinds.
func NewRuntime(mgr ctrl.Manager, o Options) *Runtime {
	return &Runtime{
		manager: mgr, kube: mgr.GetClient(), live: mgr.GetAPIReader(), options: o.WithDefaults(),
		references: reference.NewResolver(mgr.GetClient()), timings: newTimings(o.Metrics),
	}
}

// WhenServed calls start once a kind's CRD exists, or at once without a gate. A controller that
// cannot start ends the manager: a provider that silently ignores a kind would look healthy.
func WhenServed(mgr ctrl.Manager, gate xpcontroller.Gate, kind schema.GroupVersionKind, start func() error) error {
	if gate == nil {
		return start()
	}
	gate.Register(func() {
		if err := start(); err != nil {
			// Adding fails only if the manager is ending anyway.
			_ = mgr.Add(manager.RunnableFunc(func(context.Context) error { return fmt.Errorf("cannot serve %s: %w", kind.Kind, err) }))
		}
	}, kind)
	return nil
}

// controller queues the objects of one kind, and keeps their states between reconciles.
type controller[M v1alpha1.Managed, R any] struct {
	*Runtime
	kind     Kind[M, R]
	record   xpevent.Recorder
	bulkhead bulkhead
	jobTimes jobTimes
	writes   kubeapi.Writes[M]

	mu     sync.Mutex
	queue  queue
	states map[client.ObjectKey]*objectState
	// wokenAt holds when each queued object was woken. A list made since then serves it, however
	// long it has waited for a worker.
	wokenAt map[client.ObjectKey]time.Time
}

// Setup adds the kind's controller to the manager.
func (k Kind[M, R]) Setup(rt *Runtime) error {
	return WhenServed(rt.manager, rt.options.Gate, k.gvk(), k.newController(rt).watch)
}

func (k Kind[M, R]) newController(rt *Runtime) *controller[M, R] {
	workers := rt.options.MaxConcurrentReconciles
	if k.Numerous {
		workers *= NumerousFactor
	}
	return &controller[M, R]{
		Runtime: rt, kind: k, states: map[client.ObjectKey]*objectState{}, wokenAt: map[client.ObjectKey]time.Time{},
		bulkhead: bulkhead{size: workers, apis: map[string]*apiQueue{}},
	}
}

// A Runner reconciles objects when it is told to, without a manager.
type Runner func(context.Context, reconcile.Request) (reconcile.Result, error)

// Runner returns the kind's reconciler, on objects that may exist only in memory.
func (k Kind[M, R]) Runner(kube client.Client, record xpevent.Recorder, o Options) Runner {
	rt := &Runtime{kube: kube, live: kube, options: o.WithDefaults(), references: reference.NewResolver(kube), timings: newTimings(nil)}
	c := k.newController(rt)
	c.record = record
	return c.Reconcile
}

func (c *controller[M, R]) watch() error {
	name := managed.ControllerName(c.kind.gvk().GroupKind().String())
	//nolint:staticcheck // Crossplane's recorder, and the role that it grants, are for core events.
	c.record = xpevent.NewAPIRecorder(c.manager.GetEventRecorderFor(name), c.options.EventFilterFunctions...)
	settings := c.options.ForControllerRuntime()
	settings.MaxConcurrentReconciles = c.bulkhead.size
	settings.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](c.options.MinBackoff, c.options.MaxBackoff)
	return ctrl.NewControllerManagedBy(c.manager).Named(name).WithOptions(settings).
		Watches(newObject[M](), handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { c.onEvent(q, e.Object, true, true) },
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { c.onEvent(q, e.Object, true, true) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
				before, after := e.ObjectOld.(M), e.ObjectNew.(M)
				c.onEvent(q, after, needsReconcile(before, after), mattersToReferrers(before, after))
			},
		}).Complete(c)
}

func newObject[M any]() M { return reflect.New(reflect.TypeFor[M]().Elem()).Interface().(M) }

func (c *controller[M, R]) onEvent(q queue, obj client.Object, wakeIt, wakeReferrers bool) {
	c.mu.Lock()
	c.queue = q
	c.mu.Unlock()
	if wakeIt {
		c.wake(client.ObjectKeyFromObject(obj))
	}
	if wakeReferrers {
		c.references.Changed(c.kind.name(), obj.GetNamespace(), obj.GetName())
	}
}

func (c *controller[M, R]) wake(key client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wokenAt[key] = time.Now()
	c.queue.Add(reconcile.Request{NamespacedName: key})
}

// needsReconcile ignores our own writes, which would otherwise cut every back-off short. It also ignores the annotations
// that only forbid something, since they give an object nothing to do.
func needsReconcile(before, after v1alpha1.Managed) bool {
	usersAnnotations := func(mg v1alpha1.Managed) map[string]string {
		annotations := maps.Clone(mg.GetAnnotations())
		maps.DeleteFunc(annotations, func(key, _ string) bool {
			return slices.Contains(ownAnnotations, key) || key == v1alpha1.AnnotationMayExist || key == v1alpha1.AnnotationPinned
		})
		return annotations
	}
	name := meta.GetExternalName(after)
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
		(meta.WasDeleted(after) && !slices.Equal(before.GetFinalizers(), after.GetFinalizers())) ||
		(name != meta.GetExternalName(before) && name != after.GetAnnotations()[AnnotationFoundID]) ||
		!maps.Equal(usersAnnotations(before), usersAnnotations(after))
}

func mattersToReferrers(before, after v1alpha1.Managed) bool {
	return reference.OfferedID(before) != reference.OfferedID(after) || !maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!equality.Semantic.DeepEqual(before.GetOwnerReferences(), after.GetOwnerReferences())
}

// Reconcile reconciles an object, unless its API URL has its share of the workers already.
func (c *controller[M, R]) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	cached := newObject[M]()
	if err := c.kube.Get(ctx, req.NamespacedName, cached); err != nil {
		if client.IgnoreNotFound(err) == nil {
			c.forget(req.NamespacedName)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	apiURL := c.options.Connector.APIURL(ctx, cached)
	if !c.bulkhead.take(apiURL, req.NamespacedName) {
		return reconcile.Result{RequeueAfter: parkedRetry}, nil
	}
	defer c.passWorkerOn(apiURL)

	s := c.newScope(cached)
	if s.state.released {
		return reconcile.Result{}, nil
	}
	// Subscribing comes first, so that no change is missed, and again in case a selector has been resolved.
	c.subscribe(s.stored)
	defer func() { c.subscribe(s.stored) }()
	ctx, cancel := context.WithTimeout(ctx, cloudTimeout+30*time.Second)
	defer cancel()
	return s.reconcile(ctx)
}

func (c *controller[M, R]) passWorkerOn(apiURL string) {
	if next, found := c.bulkhead.release(apiURL); found {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.queue.Add(reconcile.Request{NamespacedName: next})
	}
}

func (c *controller[M, R]) newScope(cached M) *scope[M, R] {
	key, now := client.ObjectKeyFromObject(cached), time.Now()
	c.mu.Lock()
	state := c.states[key]
	wokenAt, woken := c.wokenAt[key]
	delete(c.wokenAt, key)
	c.mu.Unlock()

	if state == nil || state.uid != cached.GetUID() {
		c.forget(key)
		state = restoreState(cached, c.options)
		if state.neverReady {
			c.observeSince(c.timings.firstReconcile, cached.GetCreationTimestamp().Time)
		}
		c.mu.Lock()
		c.states[key] = state
		c.mu.Unlock()
	}
	stored := c.writes.Newest(cached)
	if state.generation != stored.GetGeneration() {
		state.generation = stored.GetGeneration()
		state.forgetFailures()
		if !woken {
			wokenAt = now
		}
	}
	state.requireListsSince(wokenAt)
	return &scope[M, R]{controller: c, state: state, started: now, stored: stored, mg: clone(stored), policy: PolicyOf(stored)}
}

func (c *controller[M, R]) forget(key client.ObjectKey) {
	c.mu.Lock()
	state := c.states[key]
	delete(c.states, key)
	delete(c.wokenAt, key)
	c.mu.Unlock()
	c.writes.Forget(key)
	if state != nil {
		c.locks.release(state.uid)
		c.references.Forget(state.uid)
	}
}

func (c *controller[M, R]) subscribe(mg M) {
	var kinds []string
	switch {
	case meta.WasDeleted(mg) && c.kind.UsedBy != "":
		kinds = []string{c.kind.UsedBy}
	case c.kind.Watches != nil:
		kinds = c.kind.Watches(mg)
	}
	key := client.ObjectKeyFromObject(mg)
	c.references.Subscribe(mg, c.kind.links(mg), kinds, func() { c.wake(key) })
}
