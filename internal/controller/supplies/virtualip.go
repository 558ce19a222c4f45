package supplies

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

// pickVirtualIP gives an address to a new cluster whose spec is otherwise accepted.
func (s *scope) pickVirtualIP(ctx context.Context) error {
	offer := s.profile.Spec.VirtualIP
	if offer == nil || s.xr.Spec.API.VirtualIP != "" || s.xr.GetCondition(platformv1.TypeAccepted).Status != corev1.ConditionTrue ||
		platform.OffersAddress(offer, s.supplies.VirtualIP) {
		return nil
	}
	if !s.profile.Checked() {
		// The check finds the addresses that the networks use themselves.
		return nil
	}
	// The cache may lack an earlier choice, for this cluster or another.
	if err := s.live.Get(ctx, client.ObjectKeyFromObject(&s.xr), &s.xr); err != nil {
		return client.IgnoreNotFound(err)
	}
	if s.supplies = s.xr.Status.Supplies; platform.OffersAddress(offer, s.supplies.VirtualIP) {
		return nil
	}
	taken, err := AddressesInUse(ctx, s.live)
	if err != nil {
		return err
	}
	if s.supplies.VirtualIP = platform.PickVirtualIP(&s.profile, taken); s.supplies.VirtualIP == "" {
		return faultf(platformv1.ReasonNoVirtualIP, "every virtual IP of CloudProfile %s is taken; its ranges are %v", s.profile.Name, offer.CIDRs)
	}
	return nil
}

// AddressesInUse returns those that any cluster has, has been given or asks for, whatever its profile.
func AddressesInUse(ctx context.Context, kube client.Reader) (sets.Set[string], error) {
	wholes, infrastructures := &platformv1.KubernetesClusterList{}, &infrav1.CloudStackClusterList{}
	for _, list := range []client.ObjectList{wholes, infrastructures} {
		if err := kube.List(ctx, list); err != nil {
			return nil, fmt.Errorf("cannot list the clusters' addresses: %w", err)
		}
	}
	taken := sets.New[string]()
	for _, whole := range wholes.Items {
		taken.Insert(whole.Spec.API.VirtualIP, whole.Status.Supplies.VirtualIP)
	}
	for _, infrastructure := range infrastructures.Items {
		taken.Insert(infrastructure.Spec.Endpoint().Host)
	}
	return taken, nil
}
