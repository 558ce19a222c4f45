package adapter

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/stale"
)

// quickDeletion is how long a deletion may take before its progress is worth a write.
const quickDeletion = 10 * time.Second

// deletion is a deleted composite, and what its kind knows about tearing it down.
type deletion struct {
	xr    composite
	kind  string
	kinds []childKind

	paused, clusterExists bool
	// users must be gone before any child goes.
	users []client.Object
	// awaited names what else must happen before that, if anything.
	awaited string
	// render gives the children that may have a resource in CloudStack.
	render func(observed compose.Children) compose.Result
	// chained is true if what one child finds decides which others are needed.
	chained bool
}

// teardown deletes the children of deleted composites. Crossplane leaves that to the garbage
// collector, which starts only once the composite is gone: Cluster API would forget a Machine
// whose VM still runs.
type teardown struct {
	kube client.Client
	live client.Reader

	mu       sync.Mutex
	progress map[client.ObjectKey]*progress
}

// progress may be lost at any time. The children are then looked for once more.
type progress struct {
	uid types.UID
	// accounted has the keys of children that were seen, or that cannot exist.
	accounted sets.Set[string]
	deleting  bool
}

func (t *teardown) progressOf(xr composite) *progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := client.ObjectKeyFromObject(xr)
	if p := t.progress[key]; p != nil && p.uid == xr.GetUID() {
		return p
	}
	if t.progress == nil {
		t.progress = map[client.ObjectKey]*progress{}
	}
	t.progress[key] = &progress{uid: xr.GetUID(), accounted: sets.New[string]()}
	return t.progress[key]
}

func (t *teardown) forget(key client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.progress, key)
}

func (t *teardown) run(ctx context.Context, d deletion) (retry time.Duration, err error) {
	if !meta.FinalizerExists(d.xr, infrav1.FinalizerTeardown) {
		return 0, nil
	}
	switch {
	case d.paused && d.clusterExists:
		return 0, report(ctx, t.kube, d.xr, *compose.NotReady(infrav1.ReasonPaused, "the deletion goes on when the cluster is unpaused"))
	case d.paused:
		// Nothing is left to unpause, and a pause means hands off.
		return 0, t.release(ctx, d.xr)
	case meta.IsPaused(d.xr) && meta.FinalizerExists(d.xr, crossplaneFinalizer):
		return 0, report(ctx, t.kube, d.xr, *compose.NotReady(infrav1.ReasonPaused,
			"the deletion goes on when the annotation %s is removed", meta.AnnotationKeyReconciliationPaused))
	case meta.FinalizerExists(d.xr, crossplaneFinalizer):
		// Until then, a reconcile that is under way may still create a child.
		return t.await(ctx, d.xr, "Crossplane to remove its finalizer", nil)
	}

	children, err := childrenOf(ctx, t.kube, d.xr, d.kinds)
	if err != nil {
		return 0, err
	}
	p := t.progressOf(d.xr)
	if !p.deleting {
		observed := byKey(children)
		rendering := d.render(observed)
		if rendering.HandsOff {
			return 0, t.abandon(ctx, d.xr, children)
		}
		// Before the users are awaited, as their own deletion may need a config from here.
		awaited, err := t.recreateChildren(ctx, d, p, observed, rendering.Children)
		if err != nil {
			return 0, err
		}
		for _, child := range awaited {
			if fault := compose.Blocked(child); fault != nil {
				return 0, report(ctx, t.kube, d.xr, *fault)
			}
		}
		if len(awaited) > 0 {
			return time.Second, nil
		}
	}
	if len(d.users) > 0 || d.awaited != "" {
		return t.await(ctx, d.xr, d.awaited, d.users)
	}
	p.deleting = true
	if len(children) == 0 {
		return 0, t.release(ctx, d.xr)
	}

	first := stage(slices.MinFunc(children, func(a, b client.Object) int { return stage(a) - stage(b) }))
	children = slices.DeleteFunc(children, func(child client.Object) bool { return stage(child) != first })
	for _, child := range children {
		if err := stale.Ignore(t.delete(ctx, child)); err != nil {
			return 0, err
		}
	}
	return t.await(ctx, d.xr, "", children)
}

func (t *teardown) delete(ctx context.Context, child client.Object) error {
	if meta.WasDeleted(child) {
		return nil
	}
	// A pause may have ended only after the cluster was deleted.
	if partOf(child) == infrav1.PartService && compose.ObserveOnly(child) {
		if err := t.setPolicies(ctx, child, compose.NeverCreate); err != nil {
			return err
		}
	}
	if err := t.kube.Delete(ctx, child, client.Preconditions{UID: new(child.GetUID())}); err != nil {
		return fmt.Errorf("cannot delete %s: %w", compose.Describe(child), err)
	}
	return nil
}

// abandon lets a composite go, and leaves its children to the garbage collector without the right to delete.
func (t *teardown) abandon(ctx context.Context, xr composite, children []client.Object) error {
	for _, child := range children {
		if err := t.setPolicies(ctx, child, compose.LeaveAlone); err != nil {
			return err
		}
	}
	return t.release(ctx, xr)
}

func (t *teardown) setPolicies(ctx context.Context, child client.Object, policies xpv2.ManagementPolicies) error {
	mg, ok := child.(cloudv1.Managed)
	if !ok {
		return nil
	}
	before := mg.DeepCopyObject().(client.Object)
	mg.SetManagementPolicies(policies)
	return save(ctx, t.kube, before, mg, true)
}

func (t *teardown) release(ctx context.Context, xr composite) error {
	released := xr.DeepCopyObject().(client.Object)
	meta.RemoveFinalizer(released, infrav1.FinalizerTeardown)
	return save(ctx, t.kube, xr, released, true)
}

// await reports the fault of one of the awaited objects at once, and a mere wait once it is long.
func (t *teardown) await(ctx context.Context, xr composite, what string, objects []client.Object) (retry time.Duration, err error) {
	slices.SortFunc(objects, compareNames)
	var names []string
	for _, object := range objects {
		if fault := obstacle(object); fault != nil {
			return 0, report(ctx, t.kube, xr, *fault)
		}
		names = append(names, compose.Describe(object))
	}
	if left := quickDeletion - time.Since(xr.GetDeletionTimestamp().Time); left > 0 && faultOf(xr) == nil {
		return left, nil
	}
	if len(names) > 0 {
		what = resource.FirstNAndSomeMore(resource.DefaultFirstN, names) + " to be deleted"
	}
	return 0, report(ctx, t.kube, xr, *compose.NotReady(infrav1.ReasonDeleting, "waiting for %s", what))
}

func obstacle(object client.Object) *xpv2.Condition {
	machine, ok := object.(*infrav1.CloudStackMachine)
	if !ok {
		return compose.Blocked(object)
	}
	if fault := faultOf(machine); fault != nil && meta.WasDeleted(machine) {
		return compose.NotReady(fault.Reason, "%s: %s", compose.Describe(machine), fault.Message)
	}
	return nil
}
