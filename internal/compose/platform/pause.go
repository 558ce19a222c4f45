package platform

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

const (
	pausedMessage = "the cluster is paused, so nothing is changed or repaired; ask the platform team"
	// renderingPausedMessage is for Crossplane's pause, of which Cluster API knows nothing.
	renderingPausedMessage = "the KubernetesCluster is paused, so no edit reaches the cluster; repairs, and changes that have begun, go on"
)

func (r *renderer) paused() bool {
	return ptr.Deref(observedAs[clusterv1.Cluster](r, keyCluster).Spec.Paused, false)
}

// pauseForAnnotation makes a whole pause of the Cluster's annotation, which by itself stops neither the control plane nor a pool.
func (r *renderer) pauseForAnnotation() *bool {
	if _, annotated := observedAs[clusterv1.Cluster](r, keyCluster).Annotations[clusterv1.PausedAnnotation]; annotated {
		return new(true)
	}
	return nil
}

// watchPauses names a part that somebody has paused by itself.
func (r *renderer) watchPauses() {
	keys := []string{keyInfrastructure, keyControlPlane}
	for _, p := range r.Workers {
		keys = append(keys, deploymentKey(p))
	}
	for _, key := range keys {
		for _, annotation := range []string{clusterv1.PausedAnnotation, meta.AnnotationKeyReconciliationPaused} {
			if part := r.observed[key]; part != nil && hasAnnotation(part, annotation) && (key == keyInfrastructure || annotation == clusterv1.PausedAnnotation) {
				r.warn(platformv1.ReasonPartPaused, "%s takes no change while it has the annotation %s", compose.Describe(part), annotation)
				return
			}
		}
	}
}

func hasAnnotation(o compose.Object, key string) bool {
	_, has := o.GetAnnotations()[key]
	return has
}
