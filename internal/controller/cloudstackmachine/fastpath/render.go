// Package fastpath renders a new machine in Crossplane's place while its clone is still paused, which spares three writes
// for each change to the machine or its VM. It only creates children, pins the VM and writes the status. Whatever needs
// more, such as a fault or a pause, has the machine unpaused for Crossplane at once.
//
// crossplane.go has all that this borrows from Crossplane's internals.
package fastpath

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// A Path serves all machines.
type Path struct {
	*Gate
	kube client.Client
	live client.Reader
	// namespace is Crossplane's, or empty if that is not known.
	namespace string

	revision     recent[string]
	releaseKnown recent[bool]
	// lastBusy is when a machine last changed on the fast path, whoever changed it.
	lastBusy atomic.Int64
}

// New returns a Path.
func New(kube client.Client, live client.Reader, namespace string) *Path {
	return &Path{Gate: NewGate(), kube: kube, live: live, namespace: namespace}
}

// A Rendering is what is yet to be done for a machine.
type Rendering struct {
	compose.Result
	observed compose.Children
}

// Render prepares a machine for its next save. It returns nil if there is nothing to apply after that.
// The machine's CloudStackCluster may be nil.
func (p *Path) Render(ctx context.Context, xr *infrav1.CloudStackMachine, cluster *infrav1.CloudStackCluster) (*Rendering, error) {
	if !starting(xr) {
		return nil, nil
	}
	labelComposite(xr)
	revision, tested := p.revisionFor(ctx, xr), p.tested(ctx, cluster)
	// Before a machine is bound, Crossplane may not have come to its cluster, and so cannot be judged.
	if revision == "" || xr.Spec.Paused || xr.Spec.Binding != nil && !tested {
		unpause(xr, tested)
		return nil, nil
	}
	if xr.Spec.Binding == nil {
		return nil, nil
	}
	r, nameTaken, err := p.observe(ctx, xr)
	if err != nil {
		return nil, err
	}
	if !nameTaken {
		recordComposition(xr, revision, r)
	}
	if nameTaken || !r.ordinary() {
		unpause(xr, tested)
		return nil, nil
	}
	return r, nil
}

// observe renders a machine from its children, and reports whether another object has the name of one.
func (p *Path) observe(ctx context.Context, xr *infrav1.CloudStackMachine) (r *Rendering, nameTaken bool, err error) {
	children, err := composite.ChildrenOf(ctx, p.kube, xr, composite.MachineChildren)
	if err != nil {
		return nil, false, err
	}
	observed := composite.ByKey(children)
	for key, wanted := range compose.Machine(xr, observed).Children {
		if observed[key] != nil {
			continue
		}
		// The cache may lack a child that was made a moment ago.
		child := composite.EmptyLike(wanted)
		found, err := kubeapi.Get(ctx, p.live, xr.Namespace, wanted.GetName(), child)
		if err != nil || found && !metav1.IsControlledBy(child, xr) {
			return nil, found, err
		}
		if found {
			observed[key] = child
		}
	}
	return &Rendering{Result: compose.Machine(xr, observed), observed: observed}, false, nil
}

func (r *Rendering) ordinary() bool {
	for _, child := range r.observed {
		if meta.WasDeleted(child) || compose.Blocked(child) != nil {
			return false
		}
	}
	return len(r.Retired) == 0 && len(r.Warnings) == 0
}

// Apply creates the missing children of a saved machine, pins a VM that has run, and writes its status.
func (p *Path) Apply(ctx context.Context, xr *infrav1.CloudStackMachine, r *Rendering) error {
	for _, key := range slices.Sorted(maps.Keys(r.Children)) {
		if present := r.observed[key]; present != nil && pinned(present) == pinned(r.Children[key]) {
			continue
		}
		if err := p.applyChild(ctx, xr, key, r.Children[key]); err != nil {
			// Crossplane tries again, and shows a refusal on the machine.
			log.FromContext(ctx).Info("Leaving a machine to Crossplane", "cause", err.Error())
			return p.saveUnpaused(ctx, xr, true)
		}
	}
	return p.publish(ctx, xr, r)
}

func pinned(child compose.Object) bool { return child.GetAnnotations()[cloudv1.AnnotationPinned] != "" }

func (p *Path) applyChild(ctx context.Context, xr *infrav1.CloudStackMachine, key string, child compose.Object) error {
	markComposed(xr, key, child)
	fields, err := fieldsOf(child, "status")
	if err != nil {
		return err
	}
	if err := p.kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(fields), childManager(xr), client.ForceOwnership); err != nil {
		return fmt.Errorf("cannot apply %s: %w", compose.Describe(child), err)
	}
	return nil
}

// publish writes a status that has changed. A machine that has none yet gets it when its VM has one, so a quick deploy costs one write.
func (p *Path) publish(ctx context.Context, xr *infrav1.CloudStackMachine, r *Rendering) error {
	if xr.GetCondition(infrav1.TypeResourcesReady).Reason == "" && !compose.LookedAt(r.observed[compose.KeyVM]) {
		return nil
	}
	ready := xpv2.Creating()
	if r.Ready {
		ready = xpv2.Available()
	}
	status := r.Status.(infrav1.CloudStackMachineStatus)
	present := xr.Status
	present.Conditions = nil
	changed := !equality.Semantic.DeepEqual(status, present)
	for _, condition := range append(r.Conditions, ready.WithObservedGeneration(xr.Generation)) {
		condition.LastTransitionTime = metav1.Now()
		if before := xr.GetCondition(condition.Type); before.Equal(condition) {
			condition = before
		} else {
			changed = true
		}
		status.Conditions = append(status.Conditions, condition)
	}
	// A save may have brought a newer status than the one that was rendered from.
	if !changed || present.Initialization.Provisioned && !status.Initialization.Provisioned {
		return nil
	}

	published := &infrav1.CloudStackMachine{ObjectMeta: metav1.ObjectMeta{Namespace: xr.Namespace, Name: xr.Name, UID: xr.UID}, Status: status}
	if !status.Initialization.Provisioned {
		// Only this status could undo another. A lock on the last would often lose to Crossplane's note of the pause.
		published.ResourceVersion = xr.ResourceVersion
	}
	published.SetGroupVersionKind(machineKind)
	applied, err := fieldsOf(published, "spec")
	if err != nil {
		return err
	}
	err = p.kube.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), statusManager, client.ForceOwnership)
	if err != nil {
		return fmt.Errorf("cannot update the status of %s: %w", compose.Describe(xr), err)
	}
	xr.ResourceVersion = applied.GetResourceVersion()
	return nil
}

func fieldsOf(object compose.Object, without string) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, fmt.Errorf("cannot encode %s: %w", compose.Describe(object), err)
	}
	delete(fields, without)
	return &unstructured.Unstructured{Object: fields}, nil
}
