package composite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// QuickDeletion is how long a deletion may take before its progress is worth a write.
const QuickDeletion = 10 * time.Second

// A Step is one part of a deletion. It is run at each reconcile, and returns no Wait once it is done.
type Step[D any] struct {
	Name string
	Run  func(D, context.Context) (*Wait, error)
}

// A Wait says why a step is not done. One that names nothing is not reported.
type Wait struct {
	// Problem is reported at once.
	Problem *problem.Problem
	// Objects must be gone. Without any, What names what must happen.
	Objects []client.Object
	What    string
	// Retry is for what no event tells of.
	Retry time.Duration
}

// RunSteps goes as far as the first step that is not done.
func RunSteps[D any](ctx context.Context, deletion D, steps []Step[D]) (*Wait, error) {
	for _, step := range steps {
		if wait, err := step.Run(deletion, ctx); err != nil {
			return nil, fmt.Errorf("cannot %s: %w", step.Name, err)
		} else if wait != nil {
			return wait, nil
		}
	}
	return nil, nil
}

// Progress may be lost at any time. The children are then looked for once more.
type Progress struct {
	// accounted has the keys of children that were seen, or that cannot exist.
	accounted sets.Set[string]
	deleting  bool
}

// A Teardown has the steps that the deletions of both composites share. Crossplane leaves the children to the garbage
// collector, which starts only once the composite is gone: Cluster API would forget a Machine whose VM still runs.
type Teardown struct {
	Kube      client.Client
	Live      client.Reader
	Composite Object
	Kinds     []client.Object
	Progress  *Progress

	Paused, ClusterExists bool
	// Render gives the children that may have a resource in CloudStack.
	Render func(observed compose.Children) compose.Result
	// Chained is true if what one child finds decides which others are needed.
	Chained bool

	children []client.Object
}

// active is false before the composite is deleted, and once it has been let go.
func (t *Teardown) active() bool {
	return meta.WasDeleted(t.Composite) && meta.FinalizerExists(t.Composite, infrav1.FinalizerTeardown)
}

// AwaitUnpause holds up the deletion of a paused cluster.
func (t *Teardown) AwaitUnpause(ctx context.Context) (*Wait, error) {
	switch {
	case !t.Paused:
		return nil, nil
	case t.ClusterExists || !meta.WasDeleted(t.Composite):
		return &Wait{Problem: problem.New(infrav1.ReasonPaused, "the deletion goes on when the cluster is unpaused")}, nil
	}
	// Nothing is left to unpause, and a pause means hands off.
	return &Wait{}, kubeapi.RemoveFinalizers(ctx, t.Kube, t.Composite,
		infrav1.FinalizerInventory, infrav1.FinalizerVolumes, infrav1.FinalizerTeardown)
}

// FindChildren is done once Crossplane makes no more children, and each resource in CloudStack has one.
func (t *Teardown) FindChildren(ctx context.Context) (_ *Wait, err error) {
	switch {
	case !t.active():
		return &Wait{}, nil
	case HeldByCrossplane(t.Composite) && meta.IsPaused(t.Composite):
		const message = "the deletion goes on when the annotation %s is removed"
		return &Wait{Problem: problem.New(infrav1.ReasonPaused, message, meta.AnnotationKeyReconciliationPaused)}, nil
	case HeldByCrossplane(t.Composite):
		// Until then, a reconcile that is under way may still create a child.
		return &Wait{What: "Crossplane to remove its finalizer"}, nil
	}
	if t.children, err = ChildrenOf(ctx, t.Kube, t.Composite, t.Kinds); err != nil || t.Progress.deleting {
		return nil, err
	}
	observed := ByKey(t.children)
	rendering := t.Render(observed)
	if rendering.HandsOff {
		return &Wait{}, t.abandon(ctx)
	}
	awaited, err := t.recreateChildren(ctx, observed, rendering.Children)
	if err != nil || len(awaited) == 0 {
		return nil, err
	}
	wait := &Wait{Problem: firstFault(awaited)}
	if wait.Problem == nil {
		wait.Retry = time.Second
	}
	return wait, nil
}

// DeleteChildren deletes the earliest stage of those that FindChildren has found.
func (t *Teardown) DeleteChildren(ctx context.Context) (*Wait, error) {
	t.Progress.deleting = true
	if len(t.children) == 0 {
		return nil, nil
	}
	first := Stage(slices.MinFunc(t.children, func(a, b client.Object) int { return Stage(a) - Stage(b) }))
	going := slices.DeleteFunc(t.children, func(child client.Object) bool { return Stage(child) != first })
	for _, child := range going {
		var err error
		// A pause may have ended only after the cluster was deleted.
		if compose.PartOf(child) == infrav1.PartService && compose.ObserveOnly(child) && !meta.WasDeleted(child) {
			err = t.setPolicies(ctx, child, compose.NeverCreate)
		}
		if err == nil {
			err = kubeapi.Delete(ctx, t.Kube, child)
		}
		if kubeapi.IgnoreStale(err) != nil {
			return nil, err
		}
	}
	return &Wait{Objects: going}, nil
}

// Release lets the composite go.
func (t *Teardown) Release(ctx context.Context) (*Wait, error) {
	return nil, kubeapi.RemoveFinalizers(ctx, t.Kube, t.Composite, infrav1.FinalizerTeardown)
}

func (t *Teardown) setPolicies(ctx context.Context, child client.Object, policies xpv2.ManagementPolicies) error {
	mg, ok := child.(cloudv1.Managed)
	if !ok {
		return nil
	}
	before := mg.DeepCopyObject().(client.Object)
	mg.SetManagementPolicies(policies)
	return kubeapi.Save(ctx, t.Kube, before, mg, true)
}

// abandon lets a composite go, and leaves its children to the garbage collector without the right to delete.
func (t *Teardown) abandon(ctx context.Context) error {
	for _, child := range t.children {
		if err := t.setPolicies(ctx, child, compose.LeaveAlone); err != nil {
			return err
		}
	}
	return kubeapi.RemoveFinalizers(ctx, t.Kube, t.Composite, infrav1.FinalizerTeardown)
}

// Report shows a fault at once, and a mere wait once it is long. It returns when to look again.
func (t *Teardown) Report(ctx context.Context, wait *Wait) (retry time.Duration, err error) {
	if wait == nil || !t.active() {
		return 0, nil
	}
	slices.SortFunc(wait.Objects, kubeapi.CompareNames)
	if fault := cmp.Or(wait.Problem, firstFault(wait.Objects)); fault != nil {
		return 0, ReportProblem(ctx, t.Kube, t.Composite, fault)
	}
	var names []string
	for _, object := range wait.Objects {
		names = append(names, compose.Describe(object))
	}
	if len(names) > 0 {
		wait.What = resource.FirstNAndSomeMore(resource.DefaultFirstN, names) + " to be deleted"
	}
	if wait.What == "" {
		return wait.Retry, nil
	}
	if left := QuickDeletion - time.Since(t.Composite.GetDeletionTimestamp().Time); left > 0 && FaultOf(t.Composite) == nil {
		return left, nil
	}
	return 0, ReportProblem(ctx, t.Kube, t.Composite, problem.New(infrav1.ReasonDeleting, "waiting for %s", wait.What))
}

// firstFault returns what blocks a child, or the deletion of a machine.
func firstFault(objects []client.Object) *problem.Problem {
	for _, object := range objects {
		if fault := compose.Blocked(object); fault != nil {
			return fault
		}
		if machine, ok := object.(*infrav1.CloudStackMachine); ok && meta.WasDeleted(machine) {
			if fault := FaultOf(machine); fault != nil {
				return problem.New(fault.Reason, "%s: %s", compose.Describe(machine), fault.Message)
			}
		}
	}
	return nil
}
