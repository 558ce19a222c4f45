package kubernetescluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/fleet"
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
	taken, err := fleet.AddressesInUse(ctx, s.live)
	if err != nil {
		return err
	}
	if s.status.Supplies.VirtualIP = platform.PickVirtualIP(&s.profile, taken); s.status.Supplies.VirtualIP == "" {
		return problem.New(platformv1.ReasonNoVirtualIP, "every virtual IP of CloudProfile %s is taken; its ranges are %v",
			s.profile.Name, s.profile.Spec.VirtualIP.CIDRs)
	}
	return nil
}
