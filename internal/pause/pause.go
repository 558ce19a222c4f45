// Package pause has the one test for Cluster API's pause.
package pause

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Is reports whether a Cluster has spec.paused, or one of the given objects the pause annotation. The Cluster may be nil.
func Is(cluster *clusterv1.Cluster, objects ...metav1.Object) bool {
	if cluster != nil && ptr.Deref(cluster.Spec.Paused, false) {
		return true
	}
	return slices.ContainsFunc(objects, func(object metav1.Object) bool {
		_, annotated := object.GetAnnotations()[clusterv1.PausedAnnotation]
		return annotated
	})
}
