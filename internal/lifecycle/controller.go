package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	xpevent "github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/lifecycle/reference"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Runtime is what the controllers of one manager share.
type Runtime struct {
	manager    ctrl.Manager
	options    Options
	references *reference.Resolver
	turns      turns
}

// NewRuntime returns a Runtime with no kinds.
func NewRuntime(mgr ctrl.Manager, o Options) *Runtime {
	return &Runtime{manager: mgr, options: o.withDefaults(), references: reference.NewResolver(mgr.GetClient())}
}

// Setup adds the kind's controller to the manager; with a gate, once its CRD is there.
func (k Kind[M, R]) Setup(rt *Runtime) error {
	c := &kindController[M, R]{
		Runtime: rt, kind: k, name: reflect.TypeFor[M]().Elem().Name(),
		memories: map[client.ObjectKey]*memory{}, questions: map[client.ObjectKey]time.Time{},
		crew: crew{size: rt.options.MaxConcurrentReconciles, lanes: map[string]*lane{}},
	}
	if rt.options.Gate == nil {
		return c.start()
	}
	rt.options.Gate.Register(func() {
		if err := c.start(); err != nil {
			rt.manager.GetLogger().Error(err, "Cannot start a controller", "kind", c.name)
		}
	}, v1alpha1.GroupVersion.WithKind(c.name))
	return nil
}

// kindController wraps the managed reconciler of one kind.
type kindController[M v1alpha1.Managed, R any] struct {
	*Runtime
	kind   Kind[M, R]
	name   string
	inner  reconcile.Reconciler
	record xpevent.Recorder
	crew   crew

	mu       sync.Mutex
	queue    queue
	memories map[client.ObjectKey]*memory
	// questions holds when each queued object was woken. A list made since then
	// serves it, however long it has waited for a worker.
	questions map[client.ObjectKey]time.Time
}

func (c *kindController[M, R]) newObject() M {
	return reflect.New(reflect.TypeFor[M]().Elem()).Interface().(M)
}

func (c *kindController[M, R]) start() error {
	name := managed.ControllerName(v1alpha1.GroupVersion.WithKind(c.name).GroupKind().String())
	//nolint:staticcheck // Crossplane's recorder, and the role that it grants, are for core events.
	c.record = xpevent.NewAPIRecorder(c.manager.GetEventRecorderFor(name), c.options.EventFilterFunctions...)

	options := []managed.ReconcilerOption{
		managed.WithExternalConnector(managed.ExternalConnectorFn(c.connect)),
		managed.WithReferenceResolver(managed.ReferenceResolverFn(c.resolve)),
		managed.WithFinalizer(passFinalizer{}),
		managed.WithCriticalAnnotationUpdater(managed.CriticalAnnotationUpdateFn(func(ctx context.Context, _ client.Object) error {
			return passOf(ctx).saveAnnotations(ctx)
		})),
		managed.WithManagementPolicies(),
		// Markers find a resource whose ID was never saved, and the settling period replaces the grace period.
		managed.WithDeterministicExternalName(true),
		managed.WithInitializers(),
		managed.WithCreationGracePeriod(0),
		managed.WithPollInterval(c.options.PollInterval),
		managed.WithLogger(c.options.Logger.WithValues("controller", name)),
	}
	if o := c.options.MetricOptions; o != nil && o.MRMetrics != nil {
		options = append(options, managed.WithMetricRecorder(o.MRMetrics))
	}
	c.inner = managed.NewReconciler(passManager{c.manager}, resource.ManagedKind(v1alpha1.GroupVersion.WithKind(c.name)), options...)

	settings := c.options.ForControllerRuntime()
	settings.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](c.options.MinBackoff, c.options.MaxBackoff)
	err := ctrl.NewControllerManagedBy(c.manager).Named(name).WithOptions(settings).
		Watches(c.newObject(), handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { c.onEvent(q, e.Object, true, true) },
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { c.onEvent(q, e.Object, true, true) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
				before, after := e.ObjectOld.(M), e.ObjectNew.(M)
				c.onEvent(q, after, needsPass(before, after), mattersToReferrers(before, after))
			},
		}).Complete(c)
	if err != nil {
		return fmt.Errorf("cannot set up the %s controller: %w", c.name, err)
	}
	return nil
}

func (c *kindController[M, R]) onEvent(q queue, obj client.Object, wakeIt, wakeReferrers bool) {
	c.mu.Lock()
	c.queue = q
	c.mu.Unlock()
	if wakeIt {
		c.wake(client.ObjectKeyFromObject(obj))
	}
	if wakeReferrers {
		c.references.Changed(c.name, obj.GetNamespace(), obj.GetName())
	}
}

func (c *kindController[M, R]) wake(key client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.questions[key] = time.Now()
	c.queue.Add(reconcile.Request{NamespacedName: key})
}

// needsPass ignores our own writes, which would otherwise cut every back-off short.
func needsPass(before, after v1alpha1.Managed) bool {
	wishes := func(mg v1alpha1.Managed) map[string]string {
		annotations := maps.Clone(mg.GetAnnotations())
		maps.DeleteFunc(annotations, func(key, _ string) bool {
			return key == meta.AnnotationKeyExternalName || slices.Contains(bookkeeping, key)
		})
		return annotations
	}
	name := meta.GetExternalName(after)
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
		(meta.WasDeleted(after) && !slices.Equal(before.GetFinalizers(), after.GetFinalizers())) ||
		(name != meta.GetExternalName(before) && name != after.GetAnnotations()[AnnotationFoundID]) ||
		!maps.Equal(wishes(before), wishes(after))
}

func mattersToReferrers(before, after v1alpha1.Managed) bool {
	return reference.OfferedID(before) != reference.OfferedID(after) || !maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!equality.Semantic.DeepEqual(before.GetOwnerReferences(), after.GetOwnerReferences())
}

// Reconcile runs one pass, unless the object's endpoint has its share of the workers already.
func (c *kindController[M, R]) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	cached := c.newObject()
	if err := c.manager.GetClient().Get(ctx, req.NamespacedName, cached); err != nil {
		if err = client.IgnoreNotFound(err); err == nil {
			c.forget(req.NamespacedName)
		}
		return reconcile.Result{}, err
	}
	endpoint := c.options.Connector.Endpoint(ctx, cached)
	if !c.crew.take(endpoint, req.NamespacedName) {
		return reconcile.Result{RequeueAfter: parkedRetry}, nil
	}
	defer c.handOn(endpoint)
	return c.run(ctx, req, cached)
}

func (c *kindController[M, R]) handOn(endpoint string) {
	if next, found := c.crew.release(endpoint); found {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.queue.Add(reconcile.Request{NamespacedName: next})
	}
}

func (c *kindController[M, R]) run(ctx context.Context, req reconcile.Request, cached M) (reconcile.Result, error) {
	p := c.begin(cached)
	if p.memory.gone {
		return reconcile.Result{}, nil
	}
	c.subscribe(p.stored.(M))

	result, err := c.inner.Reconcile(context.WithValue(ctx, passKey{}, p), req)
	if m := p.memory; p.released || !p.engaged || (m.job == nil && !m.settling() && p.mg.Observed().Claiming == "") {
		c.turns.release(m.uid)
	}
	if p.released {
		p.memory.gone = true
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	if !p.outdated && !p.quiet && !p.quickCreate() {
		p.setConditions()
		if err := p.saveStatus(ctx); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	c.subscribe(p.stored.(M))
	if !p.engaged && !p.outdated && p.problem == nil {
		return result, nil
	}
	return reconcile.Result{RequeueAfter: p.nextPass(cmp.Or(result.RequeueAfter, c.options.PollInterval))}, nil
}

func (c *kindController[M, R]) begin(cached M) *pass {
	key, now := client.ObjectKeyFromObject(cached), time.Now()
	c.mu.Lock()
	m := c.memories[key]
	asked, woken := c.questions[key]
	delete(c.questions, key)
	c.mu.Unlock()

	if m == nil || m.uid != cached.GetUID() {
		c.forget(key)
		m = recall(cached, c.options)
		c.mu.Lock()
		c.memories[key] = m
		c.mu.Unlock()
	}
	stored := m.newest(cached)
	if m.generation != stored.GetGeneration() {
		m.generation = stored.GetGeneration()
		m.forgetFailures()
		if !woken {
			asked = now
		}
	}
	m.ask(asked)
	return &pass{
		kube: c.manager.GetClient(), live: c.manager.GetAPIReader(), record: c.record,
		options: c.options, memory: m, started: now, stored: stored,
	}
}

func (c *kindController[M, R]) forget(key client.ObjectKey) {
	c.mu.Lock()
	m := c.memories[key]
	delete(c.memories, key)
	delete(c.questions, key)
	c.mu.Unlock()
	if m != nil {
		c.turns.release(m.uid)
		c.references.Forget(m.uid)
	}
}

func (c *kindController[M, R]) links(mg M) []reference.Link {
	if c.kind.Links == nil {
		return nil
	}
	return c.kind.Links(mg)
}

func (c *kindController[M, R]) subscribe(mg M) {
	var kinds []string
	if c.kind.Watches != nil {
		kinds = c.kind.Watches(mg)
	}
	key := client.ObjectKeyFromObject(mg)
	c.references.Subscribe(mg, c.links(mg), kinds, func() { c.wake(key) })
}

// resolve fills in the object's references, and fails while it has to wait for one.
func (c *kindController[M, R]) resolve(ctx context.Context, _ resource.Managed) error {
	p := passOf(ctx)
	p.engaged = true
	awaited, err := c.references.Resolve(ctx, p.mg, c.links(p.mg.(M)))
	if err != nil {
		return p.fail(err)
	}
	if !equality.Semantic.DeepEqual(specOf(p.mg).Interface(), specOf(p.stored).Interface()) {
		if err := p.saveObject(ctx); err != nil {
			return err
		}
		p.memory.generation = p.mg.GetGeneration()
	}
	// Looking does no harm, and a survey must not wait for a parent that is only surveyed itself.
	if len(awaited) > 0 && p.policy().ShouldCreate() {
		return p.fail(Awaiting(strings.Join(awaited, " and ")))
	}
	return nil
}

func (c *kindController[M, R]) connect(ctx context.Context, _ resource.Managed) (managed.ExternalClient, error) {
	p := passOf(ctx)
	p.engaged = true
	return &external[M, R]{pass: p, kind: c.kind, kindName: c.name, turns: &c.turns}, nil
}
