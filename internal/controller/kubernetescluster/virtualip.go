package kubernetescluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// lacksVirtualIP is true of a new cluster that is to be given one, once its spec is otherwise accepted. It waits for the
// profile's check, which finds the addresses that the networks use themselves.
func (s *scope) lacksVirtualIP() bool {
	offer := s.profile.Spec.VirtualIP
	accepted := s.xr.GetCondition(platformv1.TypeAccepted).Status == corev1.ConditionTrue
	has := s.xr.Spec.API.VirtualIP != "" || resolve.OffersAddress(offer, s.xr.Status.Supplies.VirtualIP)
	return offer != nil && !s.rendered() && accepted && !has && s.profile.Checked()
}

func (s *scope) pickVirtualIP(ctx context.Context) error {
	if !s.lacksVirtualIP() {
		return nil
	}
	// The cache may lack an earlier choice for another cluster.
	taken, err := AddressesInUse(ctx, s.live)
	if err != nil {
		return err
	}
	if s.status.Supplies.VirtualIP = platform.PickVirtualIP(&s.profile, taken); s.status.Supplies.VirtualIP == "" {
		return problem.New(platformv1.ReasonNoVirtualIP, "every virtual IP of CloudProfile %s is taken; its ranges are %v",
			s.profile.Name, s.profile.Spec.VirtualIP.CIDRs)
	}
	return nil
}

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
