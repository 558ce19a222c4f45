package cloudstackmachine

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/capc"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// siblings lists the machines that are bound to the same cluster. Few decisions need it.
type siblings func() []*infrav1.CloudStackMachine

// Bind gives a machine in memory the binding that it would get as the first of its cluster, or returns why it cannot have one.
func Bind(
	xr *infrav1.CloudStackMachine, machine *clusterv1.Machine, cluster *clusterv1.Cluster, infrastructure *infrav1.CloudStackCluster,
) *problem.Problem {
	none := func() []*infrav1.CloudStackMachine { return nil }
	vm, awaited := bindVM(xr, machineOwners{machine, cluster, infrastructure}, none, nil)
	if awaited == nil {
		xr.Spec.Binding = &infrav1.MachineBinding{VM: vm}
		attach(xr.Spec.Binding, infrastructure, none)
	}
	return awaited
}

// bind gives a machine its binding and keeps its attachments up to date, or returns why it cannot
// be bound yet. A changed binding is assumed to be written, so the caller must save it.
func (r *Reconciler) bind(
	ctx context.Context, xr *infrav1.CloudStackMachine, owners machineOwners, vm *cloudv1.VirtualMachine,
) (awaited *problem.Problem, err error) {
	if xr.Spec.Binding == nil {
		if awaited := bindingAwaits(owners); awaited != nil {
			return awaited, nil
		}
	}
	if owners.infrastructure == nil {
		return nil, nil
	}

	r.placing.Lock()
	defer r.placing.Unlock()
	others := func() []*infrav1.CloudStackMachine {
		bound, listErr := r.Lister.BoundTo(ctx, client.ObjectKeyFromObject(owners.infrastructure))
		err = cmp.Or(err, listErr)
		return bound
	}
	before := xr.Spec.Binding.DeepCopy()
	if before == nil {
		bound, awaited := bindVM(xr, owners, others, nil)
		if awaited != nil {
			return awaited, err
		}
		xr.Spec.Binding = &infrav1.MachineBinding{VM: bound}
	} else {
		relocate(xr, vm, owners, others, time.Now())
	}
	attach(xr.Spec.Binding, owners.infrastructure, others)
	// Only a VM that has run is given a power state.
	if xr.Spec.Binding.VM.ControlPlane && xr.Spec.ProviderID != "" {
		xr.Spec.Binding.Power = owners.infrastructure.Spec.ControlPlanePower
	}
	if err == nil && !equality.Semantic.DeepEqual(before, xr.Spec.Binding) {
		r.Lister.Writes.Assume(xr)
	}
	return nil, err
}

func bindingAwaits(owners machineOwners) *problem.Problem {
	switch {
	case owners.cluster == nil:
		return problem.New(infrav1.ReasonWaitingForCluster, "waiting for Cluster %s", owners.machine.Spec.ClusterName)
	case owners.infrastructure == nil:
		return problem.New(infrav1.ReasonWaitingForCluster, "waiting for Cluster %s to have a CloudStackCluster", owners.cluster.Name)
	case meta.WasDeleted(owners.infrastructure):
		return problem.New(infrav1.ReasonWaitingForCluster, "CloudStackCluster %s is being deleted", owners.infrastructure.Name)
	case !owners.infrastructure.Status.Initialization.Provisioned:
		return problem.New(infrav1.ReasonWaitingForCluster, "waiting for CloudStackCluster %s", owners.infrastructure.Name)
	}
	return nil
}

// bindVM chooses among the placements that are eligible, or among all if that is nil.
func bindVM(
	xr *infrav1.CloudStackMachine, owners machineOwners, others siblings, eligible func(infrav1.Placement) bool,
) (infrav1.VMBinding, *problem.Problem) {
	machine, infrastructure := owners.machine, owners.infrastructure
	pool := poolOf(machine)
	placement, awaited := place(xr, owners, pool, others, eligible)
	if awaited != nil {
		return infrav1.VMBinding{}, awaited
	}
	// Last, so that a mistake in a worker's template shows before the control plane is up.
	if machine.Spec.Bootstrap.DataSecretName == nil {
		return infrav1.VMBinding{}, problem.New(infrav1.ReasonWaitingForBootstrapData,
			"waiting for Machine %s to have bootstrap data", machine.Name)
	}

	_, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]
	hosted := infrastructure.Spec.Binding != nil && infrastructure.Spec.Binding.ControlPlane == infrav1.ControlPlaneHosted
	if controlPlane && placement.BehindNAT && hosted {
		return infrav1.VMBinding{}, problem.New(infrav1.ReasonEndpointInvalid,
			"endpoint %s is none of this account's public addresses, and not free, so it cannot lead to a control-plane machine; "+
				"create the cluster again with another host, or with loadBalancer.type External", infrastructure.Spec.Endpoint().Host)
	}
	_, ofClaim := owners.cluster.Annotations[platformv1.AnnotationBlueprint]
	vm := infrav1.VMBinding{
		Machine:           machine.Name,
		Cluster:           owners.cluster.Name,
		CloudStackCluster: infrastructure.Name,
		Pool:              pool,
		ControlPlane:      controlPlane,
		BootstrapSecret:   *machine.Spec.Bootstrap.DataSecretName,
		FailureDomain:     placement.FailureDomain,
		Part:              placement.Part,
		ProviderConfig:    placement.ProviderConfig,
		ZoneID:            placement.ZoneID,
		NetworkID:         placement.NetworkID,
		SecurityGroupID:   placement.SecurityGroupID,
		LiteralUserData:   ofClaim,
	}
	external := infrastructure.Spec.LoadBalancer.Type == infrav1.EndpointExternal
	if host, err := netip.ParseAddr(infrastructure.Spec.Endpoint().Host); err == nil && host.Is4() && !placement.BehindNAT && !external {
		vm.VirtualIP = host.String()
	}
	if affinity := xr.Spec.Affinity.Normal(); affinity != infrav1.AffinityNone {
		vm.AffinityGroup = &infrav1.AffinityGroup{
			Name:           compose.AffinityGroupName(xr.Namespace, pool, placement.FailureDomain, affinity),
			Affinity:       affinity,
			ProviderConfig: placement.ProviderConfig,
		}
		if ref := xr.Spec.AffinityGroupRef; ref != nil {
			vm.AffinityGroup.Name, vm.AffinityGroup.Given = ref.Name, true
		} else if adopted := adoptedGroup(vm, others()); adopted != nil {
			vm.AffinityGroup = adopted
		}
	}
	return vm, nil
}

// adoptedGroup returns the group that CAPC made for a VM's pool and domain. A group of our own
// would not keep the VM apart from the adopted ones.
func adoptedGroup(vm infrav1.VMBinding, machines []*infrav1.CloudStackMachine) *infrav1.AffinityGroup {
	for _, machine := range machines {
		other := machine.Spec.Binding.VM
		if group := other.AffinityGroup; group != nil && group.Given && group.Affinity == vm.AffinityGroup.Affinity &&
			other.Pool == vm.Pool && other.FailureDomain == vm.FailureDomain && capc.GroupOwner(group.Name) != "" {
			return group.DeepCopy()
		}
	}
	return nil
}

// poolOf names a Machine's control plane or MachineSet. Machines with neither form one pool.
func poolOf(machine *clusterv1.Machine) string {
	if owner := metav1.GetControllerOfNoCopy(machine); owner != nil {
		return owner.Kind + "/" + owner.Name
	}
	return "Cluster/" + machine.Spec.ClusterName
}

// attach follows the cluster's status. What the status does not tell, as after a move, stays.
func attach(binding *infrav1.MachineBinding, infrastructure *infrav1.CloudStackCluster, others siblings) {
	attached := &binding.Attachments
	if !infrastructure.Spec.SyncWithACS {
		attached.CKSCluster = ""
	}
	for _, placement := range infrastructure.Status.Placements {
		if placement.FailureDomain == binding.VM.FailureDomain && infrastructure.Spec.SyncWithACS && placement.CKSCluster != "" {
			attached.CKSCluster = placement.CKSCluster
		}
	}
	ssh := infrastructure.Spec.SSH
	if !ssh.Enabled {
		attached.SSH = nil
	}
	public := infrastructure.Status.PublicEndpoint
	if public == nil {
		return
	}
	if binding.VM.ControlPlane {
		attached.LoadBalancerRules = slices.Clone(public.LoadBalancerRules)
	}
	if !ssh.Enabled {
		return
	}
	first, last := ssh.Ports()
	address := cmp.Or(public.SSHPublicIP, public.PublicIP)
	if attached.SSH != nil && (first <= attached.SSH.Port && attached.SSH.Port <= last || public.OpenSSHPorts != ssh.Range()) {
		attached.SSH.PublicIP = address
		return
	}
	attached.SSH = nil
	taken := composite.SSHPortsOf(others())
	for port := first; port <= last; port++ {
		if !taken.Has(port) {
			attached.SSH = &infrav1.SSHForward{PublicIP: address, Port: port, InVPC: public.InVPC}
			return
		}
	}
}
