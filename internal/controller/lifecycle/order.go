package lifecycle

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// attachmentLists returns an empty list for each kind that may be attached to an object's resource.
func attachmentLists(mg v1alpha1.Managed) []resource.ManagedList {
	switch mg.(type) {
	case *v1alpha1.PublicIP:
		return []resource.ManagedList{&v1alpha1.FirewallRuleList{}, &v1alpha1.LoadBalancerRuleList{}, &v1alpha1.PortForwardRuleList{}}
	case *v1alpha1.VirtualMachine:
		return []resource.ManagedList{&v1alpha1.LoadBalancerMemberList{}, &v1alpha1.LoadBalancerRuleList{}, &v1alpha1.PortForwardRuleList{}}
	case *v1alpha1.LoadBalancerRule:
		return []resource.ManagedList{&v1alpha1.LoadBalancerMemberList{}}
	}
	return nil
}

// attachedTo returns the IDs of the addresses, VMs and rules that an object's resource is attached to.
func attachedTo(mg resource.Managed) []string {
	switch mg := mg.(type) {
	case *v1alpha1.FirewallRule:
		return []string{mg.Spec.ForProvider.PublicIPID}
	case *v1alpha1.PortForwardRule:
		return []string{mg.Spec.ForProvider.PublicIPID, mg.Spec.ForProvider.VirtualMachineID}
	case *v1alpha1.LoadBalancerRule:
		return slices.Concat([]string{mg.Spec.ForProvider.PublicIPID}, mg.Spec.ForProvider.Members.IDs(), mg.Status.AtProvider.Members.IDs())
	case *v1alpha1.LoadBalancerMember:
		return []string{mg.Spec.ForProvider.LoadBalancerRuleID, mg.Spec.ForProvider.VirtualMachineID}
	}
	return nil
}

// awaitAttachments keeps a deleted object's resource until the rules and members that are deleted with it have gone.
// CloudStack does not lock these against each other: jobs that overlap fail half-way, and can leave a VM Expunging.
//
// The garbage collector and a namespace's deletion reach the objects one kind after another, in any order. So an
// attachment that is not deleted is given a moment to be.
func (s *scope[M, R]) awaitAttachments(ctx context.Context) error {
	id := s.mg.Observed().ID
	if id == "" || s.state.job != nil {
		return nil
	}
	mayFollow := time.Since(s.mg.GetDeletionTimestamp().Time) < s.options.SettlePeriod/3
	var awaited []string
	for _, list := range attachmentLists(s.mg) {
		err := s.kube.List(ctx, list, client.InNamespace(s.mg.GetNamespace()), client.UnsafeDisableDeepCopy)
		if err != nil && !apimeta.IsNoMatchError(err) {
			return fmt.Errorf("cannot list what is attached to it: %w", err)
		}
		for _, other := range list.GetItems() {
			// One that is held may be waiting for this very object.
			active := meta.FinalizerExists(other, managed.FinalizerName) && !meta.IsPaused(other) && !held(other)
			if !active || !mayFollow && !meta.WasDeleted(other) || !slices.Contains(attachedTo(other), id) {
				continue
			}
			name := reflect.TypeOf(other).Elem().Name() + " " + other.GetName()
			if fault := other.GetCondition(v1alpha1.TypeBlocked); fault.Reason != "" && meta.WasDeleted(other) {
				return Blocked(fault.Reason, "%s must be deleted first: %s", name, fault.Message)
			}
			awaited = append(awaited, name)
		}
	}
	if len(awaited) == 0 {
		return nil
	}
	s.deferred, s.waiting = true, true
	return Awaiting(Listed(awaited) + " to be deleted")
}
