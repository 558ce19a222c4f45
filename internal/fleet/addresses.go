package fleet

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// AddressesInUse returns those that any cluster has, has been given or asks for, whatever its profile.
func AddressesInUse(ctx context.Context, kube client.Reader) (sets.Set[string], error) {
	clusters, infrastructures := &platformv1.KubernetesClusterList{}, &infrav1.CloudStackClusterList{}
	for _, list := range []client.ObjectList{clusters, infrastructures} {
		if err := kube.List(ctx, list); err != nil {
			return nil, fmt.Errorf("cannot list the clusters' addresses: %w", err)
		}
	}
	taken := sets.New[string]()
	for _, cluster := range clusters.Items {
		taken.Insert(cluster.Spec.API.VirtualIP, cluster.Status.Supplies.VirtualIP)
	}
	for _, infrastructure := range infrastructures.Items {
		taken.Insert(infrastructure.Spec.Endpoint().Host)
	}
	return taken, nil
}
