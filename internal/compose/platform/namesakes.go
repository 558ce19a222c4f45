package platform

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// NamesakeKinds are the kinds of which a cluster has one object under its own name, and whose
// deletion destroys something.
func NamesakeKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		clusterv1.GroupVersion.WithKind("Cluster"),
		infrav1.GroupVersion.WithKind(infrav1.ClusterKind),
		controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"),
	}
}

// checkNamesakes keeps Crossplane off a cluster that was made by hand. It takes over any object
// that has no controller, and deletes it with the composite.
func checkNamesakes(xr *platformv1.KubernetesCluster, namesakes []compose.Object) *refusal {
	for _, object := range namesakes {
		// One of ours is without a controller after a restore.
		_, ours := object.GetLabels()[labelPart]
		if !metav1.IsControlledBy(object, xr) && (!ours || metav1.GetControllerOf(object) != nil || object.GetDeletionTimestamp() != nil) {
			return refuse(platformv1.ReasonNameTaken, "%s already exists, and is not this cluster's", compose.Describe(object))
		}
	}
	return nil
}

// lastCluster returns the Cluster that holds the blueprint, even if the composite has lost its
// reference to it, or an empty one.
func (r *renderer) lastCluster(namesakes []compose.Object) *clusterv1.Cluster {
	for _, object := range namesakes {
		if cluster, ok := object.(*clusterv1.Cluster); ok {
			return cluster
		}
	}
	return observedAs[clusterv1.Cluster](r, keyCluster)
}
