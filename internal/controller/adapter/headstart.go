package adapter

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

var machineKind = infrav1.GroupVersion.WithKind(infrav1.MachineKind)

// childManager is Crossplane's field manager for a machine's children. The head start writes under Crossplane's
// names, so that Crossplane finds its own fields, and can remove those that a later rendering lacks.
func childManager(xr *infrav1.CloudStackMachine) string {
	return fmt.Sprintf("apiextensions.crossplane.io/composed/%x", sha256.Sum256([]byte(xr.Name+machineKind.GroupKind().String())))
}

// headStart renders a new machine in Crossplane's place while the clone is still paused, which spares three
// writes for each change to the machine or its VM. It only creates children, pins the VM and writes the status. Whatever
// needs more, such as a fault or a pause, has the machine handed over to Crossplane at once.
type headStart struct {
	kube        client.Client
	live        client.Reader
	composition *stockComposition
}

// rendering is what the head start has yet to do for a machine.
type rendering struct {
	compose.Result
	observed compose.Children
}

// render prepares a machine for its next save. It returns nil if there is nothing to apply after that.
func (h *headStart) render(ctx context.Context, xr *infrav1.CloudStackMachine) (*rendering, error) {
	if !starting(xr) {
		return nil, nil
	}
	meta.AddLabels(xr, map[string]string{xcrd.LabelKeyNamePrefixForComposed: cmp.Or(xr.Labels[xcrd.LabelKeyNamePrefixForComposed], xr.Name)})
	revision := h.composition.revisionFor(ctx, xr)
	if revision == "" || xr.Spec.Paused {
		handOver(xr)
		return nil, nil
	}
	if xr.Spec.Binding == nil {
		return nil, nil
	}

	r, namesake, err := h.observe(ctx, xr)
	if err != nil {
		return nil, err
	}
	if namesake {
		handOver(xr)
		return nil, nil
	}
	xr.Spec.Crossplane = cmp.Or(xr.Spec.Crossplane, &infrav1.Machinery{})
	xr.Spec.Crossplane.CompositionRef = &corev1.LocalObjectReference{Name: machineComposition}
	xr.Spec.Crossplane.CompositionRevisionRef = &corev1.LocalObjectReference{Name: revision}
	xr.Spec.Crossplane.ResourceRefs = r.references()
	if !r.ordinary() {
		handOver(xr)
		return nil, nil
	}
	return r, nil
}

// observe renders a machine from its children, and reports whether another object has the name of one.
func (h *headStart) observe(ctx context.Context, xr *infrav1.CloudStackMachine) (r *rendering, namesake bool, err error) {
	children, err := childrenOf(ctx, h.kube, xr, machineChildKinds())
	if err != nil {
		return nil, false, err
	}
	observed := byKey(children)
	for key, wanted := range compose.Machine(xr, observed).Children {
		if observed[key] != nil {
			continue
		}
		// The cache may lack a child that was made a moment ago.
		child := emptyLike(wanted)
		if found, err := get(ctx, h.live, xr.Namespace, wanted.GetName(), child); err != nil || found && !metav1.IsControlledBy(child, xr) {
			return nil, found, err
		} else if found {
			observed[key] = child
		}
	}
	return &rendering{Result: compose.Machine(xr, observed), observed: observed}, false, nil
}

func (r *rendering) ordinary() bool {
	for _, child := range r.observed {
		if meta.WasDeleted(child) || compose.Blocked(child) != nil {
			return false
		}
	}
	return len(r.Retired) == 0 && len(r.Warnings) == 0
}

// references lists the children in Crossplane's order. It has those that are to go, since Crossplane sees no others.
func (r *rendering) references() (refs []corev1.ObjectReference) {
	all := maps.Clone(r.observed)
	maps.Copy(all, r.Children)
	for _, child := range all {
		refs = append(refs, corev1.ObjectReference{APIVersion: cloudv1.GroupVersion.String(), Kind: compose.KindOf(child), Name: child.GetName()})
	}
	slices.SortFunc(refs, func(a, b corev1.ObjectReference) int { return cmp.Compare(a.Kind+a.Name, b.Kind+b.Name) })
	return refs
}

// apply creates the missing children of a saved machine, pins a VM that has run, and writes its status.
func (h *headStart) apply(ctx context.Context, xr *infrav1.CloudStackMachine, r *rendering) error {
	for _, key := range slices.Sorted(maps.Keys(r.Children)) {
		if present := r.observed[key]; present != nil && pinned(present) == pinned(r.Children[key]) {
			continue
		}
		if err := h.applyChild(ctx, xr, key, r.Children[key]); err != nil {
			// Crossplane tries again, and shows a refusal on the machine.
			log.FromContext(ctx).Info("Leaving a machine to Crossplane", "cause", err.Error())
			return saveHandOver(ctx, h.kube, xr)
		}
	}
	return h.publish(ctx, xr, r)
}

func pinned(child compose.Object) bool { return child.GetAnnotations()[cloudv1.AnnotationPinned] != "" }

func (h *headStart) applyChild(ctx context.Context, xr *infrav1.CloudStackMachine, key string, child compose.Object) error {
	xcrd.SetCompositionResourceName(child, key)
	meta.AddLabels(child, map[string]string{xcrd.LabelKeyNamePrefixForComposed: xr.Labels[xcrd.LabelKeyNamePrefixForComposed]})
	meta.AddOwnerReference(child, *metav1.NewControllerRef(xr, machineKind))
	applied, err := fieldsOf(child, "status")
	if err != nil {
		return err
	}
	if err := h.kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner(childManager(xr)), client.ForceOwnership); err != nil {
		return fmt.Errorf("cannot apply %s: %w", compose.Describe(child), err)
	}
	return nil
}

// publish writes a status that has changed. A machine that has none yet gets it when its VM has one, so a quick deploy costs one write.
func (h *headStart) publish(ctx context.Context, xr *infrav1.CloudStackMachine, r *rendering) error {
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
	if err := h.kube.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner(compose.CompositeManager), client.ForceOwnership); err != nil {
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
