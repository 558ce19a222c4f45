package adapter

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// reasonFatalError is what Crossplane gives the conditions of a composite that it cannot render.
const reasonFatalError = "FatalError"

var capcFinalizers = []string{
	"cloudstackcluster.infrastructure.cluster.x-k8s.io",
	"cloudstackmachine.infrastructure.cluster.x-k8s.io",
}

// composite is a CloudStackCluster or a CloudStackMachine.
type composite interface {
	client.Object
	resource.Conditioned
}

// handledElsewhere reports whether a composite is somebody else's to deal with.
func handledElsewhere(ctx context.Context, kube client.Client, xr composite) (bool, error) {
	if _, moving := xr.GetAnnotations()[infrav1.AnnotationDeleteForMove]; moving {
		return true, nil
	}
	for _, finalizer := range capcFinalizers {
		if meta.FinalizerExists(xr, finalizer) {
			return true, report(ctx, kube, xr, *compose.NotReady(infrav1.ReasonManagedByCAPC,
				"this object has the finalizer %s, so its resources are CAPC's; the two providers cannot share a management cluster", finalizer))
		}
	}
	return false, nil
}

// getOwner reads a composite's owner of one of Cluster API's kinds, and reports whether there is one.
func getOwner(ctx context.Context, kube client.Reader, xr metav1.Object, kind string, owner client.Object) (bool, error) {
	for _, ref := range xr.GetOwnerReferences() {
		if schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == clusterv1.GroupVersion.WithKind(kind).GroupKind() {
			return get(ctx, kube, xr.GetNamespace(), ref.Name, owner)
		}
	}
	return false, nil
}

func get(ctx context.Context, kube client.Reader, namespace, name string, o client.Object) (found bool, err error) {
	err = kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, o)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("cannot read %T %s: %w", o, name, err)
	}
	return err == nil, nil
}

// isPaused is Cluster API's pause. Without the Cluster, what the composite last knew stands.
func isPaused(xr metav1.Object, cluster *clusterv1.Cluster, was bool) bool {
	if _, annotated := xr.GetAnnotations()[clusterv1.PausedAnnotation]; annotated {
		return true
	}
	if _, adopting := xr.GetAnnotations()[infrav1.AnnotationAdopting]; adopting {
		return false
	}
	if cluster == nil {
		return was
	}
	return cluster.Spec.Paused != nil && *cluster.Spec.Paused
}

// guardMove keeps clusterctl from moving a composite until its children would outlive it.
// clusterctl looks for the annotation before it pauses, so it has to be there all along.
func guardMove(ctx context.Context, kube client.Reader, xr composite, kinds []childKind, paused bool) error {
	safe := paused && xr.GetCondition(infrav1.TypePaused).Status == corev1.ConditionTrue
	if safe {
		children, err := childrenOf(ctx, kube, xr, kinds)
		if err != nil {
			return err
		}
		safe = !slices.ContainsFunc(children, func(child client.Object) bool { return !compose.ObserveOnly(child) })
	}
	if safe {
		meta.RemoveAnnotations(xr, infrav1.AnnotationBlockMove)
	} else {
		meta.AddAnnotations(xr, map[string]string{infrav1.AnnotationBlockMove: "true"})
	}
	return nil
}

// save writes the difference between two versions of an object. Our types lack the fields that
// Crossplane adds to a composite, so it is always a patch. With lock, it fails if the object has
// changed since it was read.
func save(ctx context.Context, kube client.Client, before, after client.Object, lock bool) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	// The UID then stands in the patch, which keeps it off a successor with the same name.
	before = before.DeepCopyObject().(client.Object)
	before.SetUID("")
	var opts []client.MergeFromOption
	if lock || !slices.Equal(before.GetFinalizers(), after.GetFinalizers()) {
		opts = append(opts, client.MergeFromWithOptimisticLock{})
	}
	if err := kube.Patch(ctx, after, client.MergeFromWithOptions(before, opts...)); err != nil {
		return fmt.Errorf("cannot update %s: %w", compose.Describe(after), err)
	}
	return nil
}

// report sets a condition, unless it already says the same.
func report(ctx context.Context, kube client.Client, xr composite, condition xpv2.Condition) error {
	current := xr.GetCondition(condition.Type)
	if current.Status == condition.Status && current.Reason == condition.Reason && current.Message == condition.Message &&
		current.ObservedGeneration >= condition.ObservedGeneration {
		return nil
	}
	if current.Reason == reasonFatalError && !meta.WasDeleted(xr) && xr.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionFalse {
		// Crossplane blanks the condition on each reconcile while the function fails, and each write of ours brings one.
		return nil
	}
	before := xr.DeepCopyObject().(client.Object)
	condition.LastTransitionTime = metav1.Now()
	xr.SetConditions(condition)
	if err := kube.Status().Patch(ctx, xr, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("cannot update the status of %s: %w", compose.Describe(xr), err)
	}
	return nil
}
