package network

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// untrackedVMs names the VMs on a network that were made for objects of this namespace which do not
// exist. Only a cluster's preflight needs to know, and that may not create.
func (e *external) untrackedVMs(ctx context.Context, n cloudstack.Network) ([]string, error) {
	if e.env.MayCreate || !e.env.ForCluster(e.mg) {
		return nil, nil
	}
	vms, err := e.env.Cloud.VMs().Find(ctx, e.env.Fresh, func(vm cloudstack.VM) bool {
		return vm.IsOn(n.ID) && lifecycle.IsLive(vm) && lifecycle.VMMarks(vm).KeptInNamespace(e.env.Marker)
	})
	if len(vms) == 0 {
		return nil, err
	}
	objects := &metav1.PartialObjectMetadataList{}
	objects.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("VirtualMachineList"))
	if err := e.env.Kube.List(ctx, objects, client.InNamespace(e.mg.Namespace)); err != nil {
		return nil, fmt.Errorf("cannot list the VirtualMachines: %w", err)
	}
	var tracked, names []string
	for _, object := range objects.Items {
		tracked = append(tracked, object.Name)
	}
	for _, vm := range lifecycle.Untracked(vms, e.env.Installation, e.mg.Namespace, tracked) {
		names = append(names, vm.Name)
	}
	return slices.Sorted(slices.Values(names)), nil
}
