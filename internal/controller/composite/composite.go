// Package composite has what the controllers of CloudStackCluster and CloudStackMachine share. A function can neither
// write a spec nor run during a deletion, so they do both: they bind each composite to its Cluster API owner, mirror
// the pause, and delete the children in order.
package composite

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// ContendedRetry is how often to ask again for a port or an endpoint that somebody else has.
const ContendedRetry = 10 * time.Second

// reasonFatalError is what Crossplane gives the conditions of a composite that it cannot render.
const reasonFatalError = "FatalError"

// Object is a CloudStackCluster or a CloudStackMachine.
type Object interface {
	client.Object
	resource.Conditioned
}

// HandledElsewhere reports whether a composite is somebody else's to deal with.
func HandledElsewhere(ctx context.Context, kube client.Client, xr Object) (bool, error) {
	if _, moving := xr.GetAnnotations()[infrav1.AnnotationDeleteForMove]; moving {
		return true, nil
	}
	if finalizer := compose.CAPCFinalizer(xr); finalizer != "" {
		return true, ReportProblem(ctx, kube, xr, problem.New(infrav1.ReasonManagedByCAPC,
			"this object has the finalizer %s, so its resources are CAPC's; the two providers cannot share a management cluster", finalizer))
	}
	return false, nil
}

// GetOwner reads a composite's owner of one of Cluster API's kinds, and reports whether there is one.
func GetOwner(ctx context.Context, kube client.Reader, xr metav1.Object, kind string, owner client.Object) (bool, error) {
	for _, ref := range xr.GetOwnerReferences() {
		if schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == clusterv1.GroupVersion.WithKind(kind).GroupKind() {
			return kubeapi.Get(ctx, kube, xr.GetNamespace(), ref.Name, owner)
		}
	}
	return false, nil
}

// Paused is Cluster API's pause. Without the Cluster, what the composite last knew stands.
func Paused(xr metav1.Object, cluster *clusterv1.Cluster, was bool) bool {
	if _, adopting := xr.GetAnnotations()[infrav1.AnnotationAdopting]; adopting {
		return pause.Is(nil, xr)
	}
	return pause.Is(cluster, xr) || cluster == nil && was
}

// HeldByCrossplane reports whether Crossplane has taken a composite on, and has not let it go. That goes by Crossplane's API
// group, because its finalizer's name is not public.
func HeldByCrossplane(xr metav1.Object) bool {
	return slices.ContainsFunc(xr.GetFinalizers(), func(name string) bool { return strings.Contains(name, xpextv1.Group) })
}

// GuardMove keeps clusterctl from moving a composite until its children would outlive it.
// clusterctl looks for the annotation before it pauses, so it has to be there all along.
func GuardMove(ctx context.Context, kube client.Reader, xr Object, kinds []client.Object, paused bool) error {
	safe := paused && xr.GetCondition(infrav1.TypePaused).Status == corev1.ConditionTrue
	if safe {
		children, err := ChildrenOf(ctx, kube, xr, kinds)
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

// Report sets a condition, unless it already says the same.
func Report(ctx context.Context, kube client.Client, xr Object, condition xpv2.Condition) error {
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
	return kubeapi.SaveStatus(ctx, kube, before, xr, true)
}

// ReportProblem sets ResourcesReady. That is the controller's while a composite is unbound, CAPC's or deleted, or awaits its endpoint.
func ReportProblem(ctx context.Context, kube client.Client, xr Object, p *problem.Problem) error {
	return Report(ctx, kube, xr, compose.Unready(p))
}

// FaultOf returns what a composite's ResourcesReady condition says, if that needs attention.
func FaultOf(xr Object) *problem.Problem {
	condition := xr.GetCondition(infrav1.TypeResourcesReady)
	if condition.Status != corev1.ConditionFalse || !infrav1.IsFault(condition.Reason) {
		return nil
	}
	return &problem.Problem{Reason: condition.Reason, Message: condition.Message}
}
