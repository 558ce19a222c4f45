package cloudstackcluster

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// releaseHolds lets a cluster's deleted children go as nothing needs them any more. The life
// cycle deletes nothing in CloudStack while the hold is there, so the order is kept whoever
// deletes the objects: we, Crossplane, the garbage collector or a user.
func releaseHolds(
	ctx context.Context, kube client.Client, cluster client.ObjectKey, machines []*infrav1.CloudStackMachine, live bool,
) error {
	children, err := composite.ChildrenNamed(ctx, kube, cluster, composite.ClusterChildren)
	if err != nil {
		return err
	}
	for _, child := range children {
		if !meta.WasDeleted(child) || !meta.FinalizerExists(child, infrav1.FinalizerHold) {
			continue
		}
		usedByMachine := slices.ContainsFunc(machines, func(machine *infrav1.CloudStackMachine) bool {
			return !live || needs(machine.Spec.Binding.VM, child)
		})
		usedBySibling := slices.ContainsFunc(children, func(sibling client.Object) bool {
			return composite.Stage(sibling) < composite.Stage(child) && (!live || meta.WasDeleted(sibling) && dependsOn(sibling, child))
		})
		// A child that was deleted during a pause can delete nothing. It goes, and is made again.
		if (usedByMachine || usedBySibling) && !composite.LeavesResource(child) {
			continue
		}
		if err := kubeapi.RemoveFinalizers(ctx, kube, child, infrav1.FinalizerHold); kubeapi.IgnoreStale(err) != nil {
			return err
		}
	}
	return nil
}

// needs reports whether a machine of a live cluster cannot do without a child. Rules are not
// among those: the function retires them on purpose, and renders again any that it still wants.
func needs(vm infrav1.VMBinding, child client.Object) bool {
	switch child := child.(type) {
	case *cloudv1.PublicIP:
		return xcrd.GetCompositionResourceName(child) != compose.KeySSHAddress
	case *cloudv1.NodeSecurityGroup:
		return vm.SecurityGroupID != "" && vm.SecurityGroupID == child.Status.AtProvider.ID
	case *cloudv1.AffinityGroup:
		return vm.AffinityGroup != nil && vm.AffinityGroup.Name == child.Spec.ForProvider.Name
	}
	return composite.Stage(child) > 0 && vm.Part == compose.PartOf(child)
}

func dependsOn(sibling, child client.Object) bool {
	return compose.PartOf(sibling) == compose.PartOf(child) || compose.PartOf(sibling) == cloudv1.PartEndpoint
}
