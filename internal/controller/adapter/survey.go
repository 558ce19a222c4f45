package adapter

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// cacheTimeout bounds the wait for a cache that may never fill, as without the role that clusters need.
const cacheTimeout = 30 * time.Second

// awaitedSurvey is not empty while a deleted cluster's machines must run, so that it can name what it has made.
func (o *machineOwners) awaitedSurvey(ctx context.Context, kube client.Reader) string {
	if o.infrastructure != nil && meta.FinalizerExists(o.infrastructure, infrav1.FinalizerSurvey) && isGoing(ctx, kube, o.cluster) {
		return "the cluster's load balancers and volumes to be looked for"
	}
	return ""
}

// isGoing is true too if the object's namespace has been deleted. Kubernetes empties that one kind at a time, in any order.
func isGoing(ctx context.Context, kube client.Reader, o metav1.Object) bool {
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	return meta.WasDeleted(o) || kube.Get(ctx, client.ObjectKey{Name: o.GetNamespace()}, namespace) == nil && meta.WasDeleted(namespace)
}

// DeletionAwaits keeps a machine's resources for the survey when the garbage collector deletes their objects
// ahead of the teardown. A hold on each would cost a write for every machine that goes.
func DeletionAwaits(kube client.Reader) func(context.Context, metav1.Object) string {
	return func(ctx context.Context, mg metav1.Object) string {
		if owner := metav1.GetControllerOfNoCopy(mg); owner == nil || owner.Kind != infrav1.MachineKind {
			return ""
		}
		ctx, cancel := context.WithTimeout(ctx, cacheTimeout)
		defer cancel()
		var owners machineOwners
		// A cluster that cannot be read cannot be surveyed either.
		_ = owners.readCluster(ctx, kube, mg.GetNamespace(), mg.GetLabels()[clusterv1.ClusterNameLabel])
		return owners.awaitedSurvey(ctx, kube)
	}
}
