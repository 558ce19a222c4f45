package adapter

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/capc"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
)

// siblings lists the machines that are bound to the same cluster. Few decisions need it.
type siblings func() []*infrav1.CloudStackMachine

// bind gives a machine its binding and keeps its attachments up to date, or returns why it cannot
// be bound yet. A changed binding is entered in the assume cache, so the caller must save it.
func (r *machineReconciler) bind(ctx context.Context, xr *infrav1.CloudStackMachine, owners machineOwners, vm *cloudv1.VirtualMachine) (awaited *xpv2.Condition, err error) {
	if xr.Spec.Binding == nil {
		if awaited := bindingAwaits(owners); awaited != nil {
			return awaited, nil
		}
	}
	if owners.infrastructure == nil {
		return nil, nil
	}

	r.lister.machines.Lock()
	defer r.lister.machines.Unlock()
	others := func() []*infrav1.CloudStackMachine {
		bound, listErr := r.lister.boundTo(ctx, client.ObjectKeyFromObject(owners.infrastructure))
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
	followPower(xr, owners.infrastructure)
	if err == nil && !equality.Semantic.DeepEqual(before, xr.Spec.Binding) {
		r.lister.machines.record(xr)
	}
	return nil, err
}

func bindingAwaits(owners machineOwners) *xpv2.Condition {
	switch {
	case owners.cluster == nil:
		return compose.NotReady(infrav1.ReasonWaitingForCluster, "waiting for Cluster %s", owners.machine.Spec.ClusterName)
	case owners.infrastructure == nil:
		return compose.NotReady(infrav1.ReasonWaitingForCluster, "waiting for Cluster %s to have a CloudStackCluster", owners.cluster.Name)
	case meta.WasDeleted(owners.infrastructure):
		return compose.NotReady(infrav1.ReasonWaitingForCluster, "CloudStackCluster %s is being deleted", owners.infrastructure.Name)
	case !owners.infrastructure.Status.Initialization.Provisioned:
		return compose.NotReady(infrav1.ReasonWaitingForCluster, "waiting for CloudStackCluster %s", owners.infrastructure.Name)
	}
	return nil
}

// bindVM chooses among the placements that are eligible, or among all if that is nil.
func bindVM(xr *infrav1.CloudStackMachine, owners machineOwners, others siblings, eligible func(infrav1.Placement) bool) (infrav1.VMBinding, *xpv2.Condition) {
	machine, infrastructure := owners.machine, owners.infrastructure
	pool := poolOf(machine)
	placement, awaited := place(xr, owners, pool, others, eligible)
	if awaited != nil {
		return infrav1.VMBinding{}, awaited
	}
	// Last, so that a mistake in a worker's template shows before the control plane is up.
	if machine.Spec.Bootstrap.DataSecretName == nil {
		return infrav1.VMBinding{}, compose.NotReady(infrav1.ReasonWaitingForBootstrapData, "waiting for Machine %s to have bootstrap data", machine.Name)
	}

	_, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]
	if controlPlane && placement.BehindNAT && infrastructure.Spec.Binding != nil && infrastructure.Spec.Binding.ControlPlane == infrav1.ControlPlaneHosted {
		return infrav1.VMBinding{}, compose.NotReady(infrav1.ReasonEndpointInvalid,
			"endpoint %s is none of this account's public addresses, and not free, so it cannot lead to a control-plane machine; "+
				"create the cluster again with another host, or with loadBalancer.type External", infrastructure.Spec.Endpoint().Host)
	}
	_, ofClaim := owners.cluster.Annotations[platform.AnnotationBlueprint]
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
	first, last := ssh.Ports()
	if !ssh.Enabled {
		return
	}
	address := cmp.Or(public.SSHPublicIP, public.PublicIP)
	if attached.SSH != nil && (first <= attached.SSH.Port && attached.SSH.Port <= last || public.OpenSSHPorts != ssh.Range()) {
		attached.SSH.PublicIP = address
		return
	}
	attached.SSH = nil
	taken := sshPortsOf(others())
	for port := first; port <= last; port++ {
		if !taken.Has(port) {
			attached.SSH = &infrav1.SSHForward{PublicIP: address, Port: port, InVPC: public.InVPC}
			return
		}
	}
}

func sshPortsOf(machines []*infrav1.CloudStackMachine) sets.Set[int32] {
	ports := sets.New[int32]()
	for _, machine := range machines {
		if binding := machine.Spec.Binding; binding != nil && binding.Attachments.SSH != nil {
			ports.Insert(binding.Attachments.SSH.Port)
		}
	}
	return ports
}

// lacksSSHPort reports whether a bound machine should have a port, and has none. It runs without.
func lacksSSHPort(machine *infrav1.CloudStackMachine, infrastructure *infrav1.CloudStackCluster) bool {
	return infrastructure.Spec.SSH.Enabled && infrastructure.Status.PublicEndpoint != nil &&
		machine.Spec.Binding != nil && machine.Spec.Binding.Attachments.SSH == nil
}
