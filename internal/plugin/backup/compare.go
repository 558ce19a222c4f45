package backup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// A comparison compares a backup's machines with the VMs that CloudStack has now.
type comparison struct {
	engine *preview.Engine
	// known has, by namespace, the names of the VirtualMachines that the backup or the management cluster has.
	known map[string][]string
	later map[string]VM
}

// changes are how a cluster's VMs differ from the backup's machines.
type changes struct {
	lost         []string
	controlPlane bool
	// power is true if the control plane has been stopped or started since.
	power bool
}

// addSecret makes a backup's Secret available, unless there is a stored one. That one's keys may be newer.
func (s *comparison) addSecret(original, stored graph.Object) error {
	was, err := graph.Decode[corev1.Secret](original)
	if err != nil {
		return err
	}
	if stored == nil {
		s.engine.Kube.Add(was)
		return nil
	}
	is, err := graph.Decode[corev1.Secret](stored)
	if err == nil && credentials.InstallationOf(is) != credentials.InstallationOf(was) {
		err = fmt.Errorf("the backup is of the installation %q, and Secret %s here is of %q; "+
			"under another name its clusters would not find their resources",
			credentials.InstallationOf(was), client.ObjectKeyFromObject(is), credentials.InstallationOf(is))
	}
	return err
}

// addKnownVMs records which VirtualMachines the backup and the management cluster have.
func (s *comparison) addKnownVMs(ctx context.Context, objects []graph.Object) error {
	for _, o := range objects {
		if o.GetKind() == infrav1.MachineKind || o.GetKind() == "VirtualMachine" {
			s.known[o.GetNamespace()] = append(s.known[o.GetNamespace()], o.GetName())
		}
	}
	stored, err := kubeapi.List[cloudv1.VirtualMachine](ctx, s.engine.Kube)
	for _, vm := range stored {
		s.known[vm.Namespace] = append(s.known[vm.Namespace], vm.Name)
	}
	return err
}

// compare returns an error if CloudStack cannot tell.
func (s *comparison) compare(ctx context.Context, c cluster) (changes, error) {
	var found changes
	var stopped, running int
	living := map[string]cloudstack.VM{}
	var power cloudv1.PowerState
	var later []string
	for _, o := range c.All(infrav1.GroupVersion.Group, infrav1.ClusterKind) {
		xr, err := graph.Decode[infrav1.CloudStackCluster](o)
		if err != nil {
			return found, err
		}
		power = xr.Spec.ControlPlanePower
		domains := xr.Spec.FailureDomains
		if xr.Spec.Binding != nil {
			domains = slices.Concat(domains, xr.Spec.Binding.FailureDomains)
		}
		for _, domain := range domains {
			unknown, err := s.listVMs(ctx, xr.Namespace, domain, living)
			if err != nil {
				return found, err
			}
			later = append(later, unknown...)
		}
	}
	for _, o := range c.All(infrav1.GroupVersion.Group, infrav1.MachineKind) {
		xr, err := graph.Decode[infrav1.CloudStackMachine](o)
		if err != nil {
			return found, err
		}
		if xr.Spec.Binding == nil {
			continue
		}
		vm, id := xr.Spec.Binding.VM, xr.Spec.PinnedVM()
		now, lives := living[id]
		if vm.ControlPlane && now.State == cloudstack.VMStopped {
			stopped++
		} else if vm.ControlPlane && lives {
			running++
		}
		lost := id != "" && !lives && !meta.WasDeleted(xr)
		if lost {
			found.lost = append(found.lost, vm.Machine)
		}
		if vm.ControlPlane && (lost || slices.ContainsFunc(later, func(name string) bool { return stem(name) == stem(vm.Machine) })) {
			found.controlPlane = true
		}
	}
	found.power = power == cloudv1.PowerStopped && running > 0 || power == "" && stopped > 0 && running == 0
	return found, nil
}

// stem is a Machine's name without its random suffix. All machines of one control plane have the same stem.
func stem(name string) string { return name[:max(0, len(name)-5)] }

// listVMs adds a failure domain's VMs to living, and returns the Machines' names of those that are unknown.
func (s *comparison) listVMs(
	ctx context.Context, namespace string, domain infrav1.FailureDomain, living map[string]cloudstack.VM,
) (later []string, err error) {
	config := credentials.Config{NamespacedName: client.ObjectKey{Namespace: namespace}, Spec: compose.ConfigOf(domain)}
	connection, err := s.engine.Connector.ConnectWith(ctx, config)
	if err != nil {
		return nil, err
	}
	vms, err := connection.Client.VMs.Find(ctx, s.engine.Fresh, lifecycle.IsLive)
	if err != nil {
		return nil, err
	}
	for _, vm := range vms {
		living[vm.ID] = vm
	}
	for _, vm := range lifecycle.Untracked(vms, connection.Installation, namespace, s.known[namespace]) {
		s.later[vm.ID] = VM{Namespace: namespace, Name: vm.Name, ID: vm.ID}
		later = append(later, vm.DisplayName)
	}
	return later, nil
}

func (s *comparison) laterVMs() []VM {
	return slices.SortedFunc(maps.Values(s.later), func(a, b VM) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}
