package fastpath

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// All in this file is how Crossplane's internal packages do it, so that Crossplane takes the fast path's work for its own.
// crossplane_test.go compares it with the source of the release that cluster/tools/crossplane pins.
const (
	testedMajor, testedMinor = 2, 4

	finalizer = "composite.apiextensions.crossplane.io"
	// Under its own field managers' names, Crossplane finds its fields, and can remove those that a later rendering lacks.
	statusManager      = client.FieldOwner(compose.CompositeManager)
	childManagerPrefix = "apiextensions.crossplane.io/composed"

	// deployment is the name that Crossplane's chart gives it, and releaseAge how long one look at that serves.
	deployment   = "crossplane"
	versionLabel = "app.kubernetes.io/version"
	releaseAge   = 10 * time.Minute
)

var machineKind = infrav1.GroupVersion.WithKind(infrav1.MachineKind)

func childManager(xr *infrav1.CloudStackMachine) client.FieldOwner {
	return client.FieldOwner(fmt.Sprintf("%s/%x", childManagerPrefix, sha256.Sum256([]byte(xr.Name+machineKind.GroupKind().String()))))
}

// tested reports whether Crossplane is known to work as this file has it. It must have given the machine's cluster the
// finalizer that we know, since one that it never removes would make the machine undeletable.
func (p *Path) tested(ctx context.Context, cluster *infrav1.CloudStackCluster) bool {
	return cluster != nil && meta.FinalizerExists(cluster, finalizer) && p.releaseKnown.get(ctx, releaseAge, p.checkRelease)
}

// checkRelease passes a Crossplane that does not state its release, such as one built from source. Its finalizer must do.
func (p *Path) checkRelease(ctx context.Context) (tested bool, err error) {
	crossplane := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}}
	if p.namespace != "" {
		if _, err := kubeapi.Get(ctx, p.live, p.namespace, deployment, crossplane); err != nil {
			return false, err
		}
	}
	release, _ := version.ParseGeneric(crossplane.Labels[versionLabel]) // It is nil if there is none.
	if release == nil || release.Major() == 0 || release.Major() == testedMajor && release.Minor() == testedMinor {
		return true, nil
	}
	log.FromContext(ctx).Info("Leaving new machines to Crossplane, which is slower; its release is untested", "release", release.String())
	return false, nil
}

// unpause leaves a machine to Crossplane, for good. The finalizer spares Crossplane a write.
func unpause(xr *infrav1.CloudStackMachine, tested bool) {
	meta.RemoveAnnotations(xr, meta.AnnotationKeyReconciliationPaused)
	if tested {
		meta.AddFinalizer(xr, finalizer)
	}
}

func labelComposite(xr *infrav1.CloudStackMachine) {
	const label = xcrd.LabelKeyNamePrefixForComposed
	meta.AddLabels(xr, map[string]string{label: cmp.Or(xr.Labels[label], xr.Name)})
}

func markComposed(xr *infrav1.CloudStackMachine, key string, child compose.Object) {
	xcrd.SetCompositionResourceName(child, key)
	meta.AddLabels(child, map[string]string{xcrd.LabelKeyNamePrefixForComposed: xr.Labels[xcrd.LabelKeyNamePrefixForComposed]})
	meta.AddOwnerReference(child, *metav1.NewControllerRef(xr, machineKind))
}

// recordComposition lists the children in Crossplane's order. Those that are to go are listed too, since Crossplane sees no others.
func recordComposition(xr *infrav1.CloudStackMachine, revision string, r *Rendering) {
	all := maps.Clone(r.observed)
	maps.Copy(all, r.Children)
	var refs []corev1.ObjectReference
	for _, child := range all {
		refs = append(refs, corev1.ObjectReference{APIVersion: cloudv1.GroupVersion.String(), Kind: compose.KindOf(child), Name: child.GetName()})
	}
	slices.SortFunc(refs, func(a, b corev1.ObjectReference) int { return cmp.Compare(a.Kind+a.Name, b.Kind+b.Name) })
	xr.Spec.Crossplane = cmp.Or(xr.Spec.Crossplane, &infrav1.Machinery{})
	xr.Spec.Crossplane.CompositionRef = &corev1.LocalObjectReference{Name: machineComposition}
	xr.Spec.Crossplane.CompositionRevisionRef = &corev1.LocalObjectReference{Name: revision}
	xr.Spec.Crossplane.ResourceRefs = refs
}
