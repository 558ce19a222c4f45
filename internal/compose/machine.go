package compose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	// KeyVM is the key of a machine's VM.
	KeyVM = "vm"

	// PartVM is the part that holds a machine's VM. Its other children are attachments.
	PartVM          = "vm"
	partAttachments = "attachments"

	sshPort = 22

	// ReasonSmallOffering is the reason of the warning about a small worker.
	ReasonSmallOffering = "SmallOffering"
)

// kubeadmMinimum is the smallest machine that kubeadm accepts for a control plane.
var kubeadmMinimum = cloudv1.Size{CPUs: 2, MemoryMiB: 2048}

// Machine renders a CloudStackMachine. Until the controller has bound it to a Machine, it composes
// nothing.
func Machine(xr *infrav1.CloudStackMachine, observed Children) Result {
	p := newPlan(xr, observed, xr.Spec.Paused)
	binding := xr.Spec.Binding
	if binding == nil {
		return p.unbound(infrav1.CloudStackMachineStatus{}, xr.Status.ConditionedStatus, "Machine")
	}
	p.cluster = binding.VM.Cluster

	current := As[cloudv1.VirtualMachine](p.observed, KeyVM)
	p.want(PartVM, KeyVM, withPower(virtualMachine(xr, current), binding.Power))
	required := append([]string{KeyVM}, wantAttachments(p, binding)...)

	ready := xr.Spec.ProviderID != "" && p.ready(required...)
	condition := p.resourcesReady(p.order)
	status := machineStatus(p, xr, current)
	status.Ready = ready || xr.Status.Initialization.Provisioned
	status.Initialization.Provisioned = status.Ready
	if infrav1.IsFault(condition.Reason) {
		status.Reason = condition.Message
	}
	if vm := current.Status.AtProvider; !xr.Status.Initialization.Provisioned && vm.CPUs > 0 &&
		(vm.CPUs < kubeadmMinimum.CPUs || vm.MemoryMiB < kubeadmMinimum.MemoryMiB) {
		p.warn(problem.New(ReasonSmallOffering, "the VM has %d cores and %d MB; a Kubernetes node should have at least %d and %d",
			vm.CPUs, vm.MemoryMiB, kubeadmMinimum.CPUs, kubeadmMinimum.MemoryMiB))
	}

	result := p.finish()
	result.Status = status
	// Once provisioned, only the VM counts: a rule that is being replaced is no fault of the machine.
	result.Ready = status.Ready && p.ready(KeyVM)
	p.report(&result, condition)
	return result
}

// Misplaced reports whether a VirtualMachine is from a failure domain that its machine has left. The controller
// deletes it, and the next one is rendered from the new binding.
func Misplaced(xr *infrav1.CloudStackMachine, vm *cloudv1.VirtualMachine) bool {
	binding, networks := xr.Spec.Binding, vm.Spec.ForProvider.Networks
	return len(binding.Refusals) > 0 && xr.Spec.PinnedVM() == "" && len(networks) > 0 &&
		(networks[0].NetworkID != binding.VM.NetworkID || configOf(vm) != binding.VM.ProviderConfig)
}

func virtualMachine(xr *infrav1.CloudStackMachine, current *cloudv1.VirtualMachine) *cloudv1.VirtualMachine {
	vm := &cloudv1.VirtualMachine{}
	vm.Name = xr.Name
	vm.Spec.ManagedResourceSpec = managedSpec(xr.Spec.Binding.VM.ProviderConfig, Manage)
	if id := xr.Spec.PinnedVM(); id != "" {
		// A new VM would have another ID and stale join data, and the first would run kubeadm init again.
		if current.Status.HasRun && slices.Equal(current.Spec.ManagementPolicies, Manage) {
			meta.AddAnnotations(vm, map[string]string{cloudv1.AnnotationPinned: "true"})
		} else {
			vm.Spec.ManagementPolicies = NeverCreate
		}
		meta.SetExternalName(vm, id)
	} else {
		// The machine may have been restored from a backup that was taken during its deploy.
		cloudv1.SetMayExist(vm)
	}
	if current.Name == "" {
		vm.Spec.ForProvider = vmParameters(xr)
		return vm
	}
	if Misplaced(xr, current) {
		// It has nothing more to try, and must still be found to be deleted.
		vm.Spec.ManagedResourceSpec = managedSpec(configOf(current), NeverCreate)
	}
	// Frozen at the first rendering, so that no later function can touch a running VM.
	vm.Spec.ForProvider = *current.Spec.ForProvider.DeepCopy()
	if len(vm.Spec.ForProvider.AffinityGroupRefs) > 0 {
		vm.Spec.ForProvider.AffinityGroupIDs = nil
	}
	return vm
}

// withPower sets the one parameter that is not frozen. Only a VM that has run is given a power state.
func withPower(vm *cloudv1.VirtualMachine, power cloudv1.PowerState) *cloudv1.VirtualMachine {
	vm.Spec.ForProvider.PowerState = power
	if power != "" {
		vm.Spec.ManagementPolicies = xpv2.ManagementPolicies{
			xpv2.ManagementActionObserve, xpv2.ManagementActionUpdate, xpv2.ManagementActionDelete,
		}
	}
	return vm
}

func vmParameters(xr *infrav1.CloudStackMachine) cloudv1.VirtualMachineParameters {
	spec, bound := xr.Spec.MachineSettings, xr.Spec.Binding.VM
	vm := cloudv1.VirtualMachineParameters{
		Name:             hostname(xr.Name),
		DisplayName:      bound.Machine,
		Zone:             cloudv1.Lookup{ID: bound.ZoneID},
		Offering:         lookup(spec.Offering),
		Template:         lookup(spec.Template),
		Networks:         []cloudv1.VirtualMachineNetwork{{NetworkID: bound.NetworkID}},
		RootDiskSizeGiB:  spec.RootDiskSizeInGB,
		SSHKeyPair:       spec.SSHKey,
		AffinityGroupIDs: spec.AffinityGroupIDs,
		UserData: &cloudv1.UserData{
			SecretRef:     cloudv1.SecretKey{Name: bound.BootstrapSecret, Key: "value"},
			Hostname:      bound.Machine,
			FailureDomain: bound.FailureDomain,
		},
	}
	if bound.LiteralUserData {
		vm.UserData.Hostname, vm.UserData.FailureDomain, vm.UserData.ZoneLabel = "", "", bound.FailureDomain
	}
	if bound.SecurityGroupID != "" {
		vm.SecurityGroupIDs = []string{bound.SecurityGroupID}
	}
	for i, network := range slices.Concat(spec.Networks, spec.AdditionalNetworks) {
		if i == 0 && len(spec.Networks) > 0 {
			vm.Networks[0].IP = network.IP
			continue
		}
		vm.Networks = append(vm.Networks, cloudv1.VirtualMachineNetwork{Name: network.Name, NetworkID: network.ID, IP: network.IP})
	}
	if disk := spec.DiskOffering; !disk.Empty() {
		vm.DataDisk = &cloudv1.DataDisk{Offering: lookup(disk.Identifier), SizeGiB: disk.CustomSizeInGB}
	}
	if len(spec.Details) > 0 {
		vm.Details = maps.Clone(spec.Details)
	}
	if group := bound.AffinityGroup; group != nil {
		vm.AffinityGroupRefs = []xpv2.Reference{*Follow(childName(bound.CloudStackCluster, affinityKey(*group)))}
	}
	if spec.UncompressedUserData != nil {
		vm.UserData.Compression = cloudv1.CompressionGzip
		if *spec.UncompressedUserData {
			vm.UserData.Compression = cloudv1.CompressionNone
		}
	}
	if bound.VirtualIP != "" {
		vm.ReservedAddresses = []string{bound.VirtualIP}
	}
	if bound.ControlPlane {
		vm.Minimum = new(kubeadmMinimum)
	}
	return vm
}

func lookup(id infrav1.Identifier) cloudv1.Lookup { return cloudv1.Lookup{Name: id.Name, ID: id.ID} }

// wantAttachments returns the keys of those that provisioning waits for.
func wantAttachments(p *plan, binding *infrav1.MachineBinding) (required []string) {
	attached := binding.Attachments
	spec := managedSpec(binding.VM.ProviderConfig, Manage)
	vm := cloudv1.VirtualMachineLink{VirtualMachineRef: Follow(p.owner.GetName())}

	for i, rule := range attached.LoadBalancerRules {
		key := "member-" + strings.TrimPrefix(rule, childName(binding.VM.CloudStackCluster, keyPrefixLoadBalancer))
		p.want(partAttachments, key, &cloudv1.LoadBalancerMember{Spec: cloudv1.LoadBalancerMemberSpec{
			ManagedResourceSpec: spec,
			ForProvider: cloudv1.LoadBalancerMemberParameters{
				LoadBalancerRuleLink: cloudv1.LoadBalancerRuleLink{LoadBalancerRuleRef: Follow(rule)},
				VirtualMachineLink:   vm,
			},
		}})
		if i == 0 { // The API's rule, without which kubeadm cannot finish.
			required = append(required, key)
		}
	}
	if ssh := attached.SSH; ssh != nil {
		forward := cloudv1.PortForwardRuleParameters{
			PublicIPLink:       cloudv1.PublicIPLink{PublicIPRef: Follow(ssh.PublicIP)},
			VirtualMachineLink: vm,
			PublicPort:         ssh.Port,
			PrivatePort:        sshPort,
			Protocol:           "tcp",
		}
		if ssh.InVPC {
			forward.NetworkID = binding.VM.NetworkID
		}
		p.want(partAttachments, sshKey(binding),
			&cloudv1.PortForwardRule{Spec: cloudv1.PortForwardRuleSpec{ManagedResourceSpec: spec, ForProvider: forward}})
	}
	if attached.CKSCluster != "" {
		p.want(partAttachments, keyCKS, &cloudv1.CKSMember{Spec: cloudv1.CKSMemberSpec{
			ManagedResourceSpec: spec,
			ForProvider: cloudv1.CKSMemberParameters{
				CKSClusterLink:     cloudv1.CKSClusterLink{CKSClusterRef: Follow(attached.CKSCluster)},
				VirtualMachineLink: vm,
				ControlPlane:       binding.VM.ControlPlane,
			},
		}})
	}
	p.settled.Insert(partAttachments)
	return required
}

// sshKey tells the two addresses apart, because a rule cannot move from one to the other.
func sshKey(binding *infrav1.MachineBinding) string {
	ssh := binding.Attachments.SSH
	if ssh.PublicIP == childName(binding.VM.CloudStackCluster, KeySSHAddress) {
		return fmt.Sprintf("%s-%d", KeySSHAddress, ssh.Port)
	}
	return fmt.Sprintf("ssh-%d", ssh.Port)
}

func machineStatus(p *plan, xr *infrav1.CloudStackMachine, current *cloudv1.VirtualMachine) infrav1.CloudStackMachineStatus {
	vm := current.Status.AtProvider
	status := infrav1.CloudStackMachineStatus{
		FailureDomain: xr.Spec.Binding.VM.FailureDomain,
		InstanceID:    vm.ID,
		InstanceState: vm.State,
	}
	for _, nic := range vm.NICs {
		if nic.Address != "" {
			status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: nic.Address})
		}
	}
	if xr.Spec.ProviderID != "" {
		status.InstanceID, status.Status = xr.Spec.PinnedVM(), "Success"
		if len(status.Addresses) == 0 {
			status.Addresses = xr.Status.Addresses
		}
	}
	if changed := current.GetCondition(xpv2.TypeReady).LastTransitionTime; !changed.IsZero() {
		status.InstanceStateLastUpdated = &changed
	}
	if ssh := xr.Spec.Binding.Attachments.SSH; ssh != nil && p.ready(sshKey(xr.Spec.Binding)) {
		status.SSH = &infrav1.Endpoint{
			Host: As[cloudv1.PortForwardRule](p.observed, sshKey(xr.Spec.Binding)).Status.AtProvider.Address, Port: ssh.Port,
		}
	}
	return status
}
