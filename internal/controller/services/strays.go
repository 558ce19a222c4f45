package services

import (
	"context"
	"errors"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// removeStrays is for the ports and ranges that a Service gave up while its objects were away, as before a restore. An object
// with a rule's name has its marker, so one that is made and deleted at once takes the rule along.
func (s *service) removeStrays(ctx context.Context, wanted []cloudv1.Managed) (err error) {
	for _, stray := range s.address.Status.StrayRules {
		rule := s.objectOf(stray)
		if rule == nil || s.watch.removedStrays.Has(stray.ID) || indexOf(wanted, rule) >= 0 || indexOf(s.rules, rule) >= 0 {
			continue
		}
		cloudv1.SetMayExist(rule)
		rule.SetManagementPolicies(compose.NeverCreate)
		rule.SetFinalizers([]string{managed.FinalizerName})
		failure := s.kube.Create(ctx, rule)
		if failure == nil {
			s.watch.removedStrays.Insert(stray.ID)
			failure = kubeapi.Delete(ctx, s.kube, rule)
		}
		err = errors.Join(err, client.IgnoreAlreadyExists(failure))
	}
	return err
}

// objectOf returns nil for a rule that no Service would have made. A deleted object follows no reference, so it has its address's ID.
func (s *service) objectOf(stray cloudv1.StrayRule) cloudv1.Managed {
	r := request{
		Ports: []port{{stray.Protocol, stray.StartPort, stray.PrivatePort}}, Sources: stray.CIDRs, Forwarded: stray.VirtualMachineID != "",
	}
	if len(r.Sources) == 0 {
		r.Sources = []cloudv1.CIDR{cloudv1.Anywhere}
	}
	alone, id := &service{scope: s.scope, key: s.key, address: s.address}, s.address.Status.AtProvider.ID
	for _, rule := range alone.wantedRules(r, []string{stray.VirtualMachineID}) {
		if compose.KindOf(rule) != stray.Kind || stray.StartPort == 0 || stray.Protocol != "tcp" && stray.Protocol != "udp" {
			continue
		}
		switch rule := rule.(type) {
		case *cloudv1.FirewallRule:
			rule.Spec.ForProvider.PublicIPID = id
		case *cloudv1.LoadBalancerRule:
			rule.Spec.ForProvider.PublicIPID, rule.Spec.ForProvider.Members = id, nil
		case *cloudv1.PortForwardRule:
			rule.Spec.ForProvider.PublicIPID = id
		}
		return rule
	}
	return nil
}
