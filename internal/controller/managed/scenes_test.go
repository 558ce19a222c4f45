package managed_test

import (
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// scene is one thing that a user does, and its wait for the result. Its calls,
// in the order in which they are made, are the columns of the fault matrix.
type scene struct {
	name  string
	calls []string
	play  func(*trial)
}

func callsOf(k kindCase) []string {
	var calls []string
	for _, s := range script(k) {
		calls = append(calls, s.calls...)
	}
	return calls
}

// script returns the scenes of a kind, which leave the cloud as they found it.
func script(k kindCase) []scene {
	scenes := []scene{{"create", []string{k.create}, (*trial).createOnce}}
	if k.tagged {
		scenes[0].calls = append(scenes[0].calls, "createTags")
	}
	if k.update != "" {
		scenes = append(scenes, scene{"repair drift", []string{k.update}, (*trial).repairDrift})
	}
	if k.shared {
		scenes = append(scenes,
			scene{"a user joins", []string{"createTags"}, (*trial).join},
			scene{"the user leaves", []string{"deleteTags"}, func(t *trial) { t.leave(t.user) }},
			scene{"the user joins again", nil, (*trial).join},
			scene{"the owner leaves", []string{"createTags"}, func(t *trial) { t.leave(t.owner) }},
			scene{"the last user deletes", []string{k.delete}, func(t *trial) { t.delete(t.user) }},
		)
	} else {
		scenes = append(scenes, scene{"delete", []string{k.delete}, deleteOwner})
	}
	if k.mark != "" {
		scenes = append(scenes,
			scene{"import", []string{k.mark}, (*trial).importForeign},
			scene{"delete the import", []string{k.delete}, deleteOwner},
		)
	}
	return append(scenes, ownScenes[k.name]...)
}

// ownScenes reach the calls that only one kind makes.
var ownScenes = map[string][]scene{
	"Network": {{"move a tier to another ACL list", []string{"replaceNetworkACLList"}, (*trial).moveTier}},
	"PublicIP": {
		{"unmark a source NAT address", []string{"deleteTags"}, (*trial).unmarkSourceNAT},
		{"give a reserved address back", []string{"reserveIpAddress"}, (*trial).giveReservedAddressBack},
	},
	"LoadBalancerRule":  {{"replace a member", []string{"assignToLoadBalancerRule", "removeFromLoadBalancerRule"}, (*trial).replaceMember}},
	"NodeSecurityGroup": {{"move an opening", []string{"authorizeSecurityGroupIngress", "revokeSecurityGroupIngress"}, (*trial).moveOpening}},
	"VirtualMachine": {
		{"delete the disk that a destroy has left", []string{"deleteVolume"}, (*trial).deleteLeftDisk},
		{"give up a reserved address", []string{"updateVmNicIp", "addIpToNic", "startVirtualMachine"}, (*trial).giveUpReservedAddress},
		{"stop and start", []string{"stopVirtualMachine", "startVirtualMachine"}, (*trial).stopAndStart},
		{"discard a failed deploy", []string{"destroyVirtualMachine"}, (*trial).discard},
		{"expunge what another destroyed", []string{"expungeVirtualMachine"}, (*trial).expungeDestroyed},
	},
}

func deleteOwner(t *trial) { t.delete(t.owner) }

func (t *trial) createOnce() {
	t.owner = t.object()
	t.id = t.add(subject, t.owner, v1alpha1.Owned)
	if t.fault.applied {
		t.equal("creates", 1, t.count(t.kind.create))
	}
}

func (t *trial) repairDrift() {
	t.tamper(t.id)
	t.await(t.owner, "repaired", func() bool { return t.repaired(t.id) })
	t.equal("ID", t.id, t.ready(t.owner, v1alpha1.Owned))
}

func (t *trial) join() {
	t.user = t.object()
	t.equal("ID", t.id, t.add("user", t.user, v1alpha1.Shared))
}

func (t *trial) leave(mg v1alpha1.Managed) {
	discarded := t.count(t.kind.delete)
	t.delete(mg)
	t.equal("deletes of what is still used", discarded, t.count(t.kind.delete))
}

func (t *trial) importForeign() {
	t.owner, t.id = t.object(), t.foreign()
	meta.SetExternalName(t.owner, t.id)
	t.equal("ID", t.id, t.add("import", t.owner, v1alpha1.Owned))
}

func (t *trial) moveTier() {
	vpcID, tier := t.foreignVPC("vpc"), newNetwork()
	p := &tier.Spec.ForProvider
	p.VPCID, p.ACLID = vpcID, t.foreignACL(vpcID, "first")
	second := t.foreignACL(vpcID, "second")
	t.add("tier", tier, v1alpha1.Owned)
	t.edit(tier, func() { p.ACLID = second })
	t.await(tier, "on the second list", func() bool { return tier.Status.AtProvider.ACLName == "second" && isSettled(tier) })
	t.delete(tier)
	t.done(t.outside.DeleteVPC(t.ctx, vpcID))
}

func (t *trial) unmarkSourceNAT() {
	networkID := t.foreignNetwork(isolatedOffering, cloudstack.NetworkSpec{Name: "bare"})
	ip := newIP(networkID, "")
	id := t.add("source-nat", ip, v1alpha1.Owned)
	t.delete(ip)
	t.equal("tags", 0, len(current(t.world, t.outside.PublicIPs, id).Tags))
	t.done(t.outside.DeleteNetwork(t.ctx, networkID))
}

func (t *trial) giveReservedAddressBack() {
	networkID, reserved := t.foreignIsolated("beside"), t.reserveAddress()
	ip := newIP(networkID, reserved.Address)
	t.add("reserved", ip, v1alpha1.Owned)
	t.delete(ip)
	t.equal("reserved addresses", []string{reserved.ID}, t.reservedAddresses())
	t.done(t.outside.AssociatePublicIP(t.ctx, cloudstack.PublicIPSpec{NetworkID: networkID, Address: reserved.Address}))
	t.done(t.outside.DeleteNetwork(t.ctx, networkID))
}

func (t *trial) discard() {
	t.world.fault(simulator.Fault{Command: "deployVirtualMachine", Effect: simulator.EffectFailJob, Times: 1})
	vm := t.object()
	t.add("second-try", vm, v1alpha1.Owned)
	t.equal("VMs", []string{"bystander", "second-try"}, t.namesOf(simulator.KindVirtualMachine))
	t.delete(vm)
}

func (t *trial) expungeDestroyed() {
	t.must(t.control.UpdateSettings(t.ctx, simulator.Settings{AllowViewDestroyed: new(true)}))
	vm := newVM()
	t.done(t.outside.DestroyVM(t.ctx, t.add("destroyed", vm, v1alpha1.Owned), cloudstack.DestroyOptions{}))
	t.delete(vm)
}

func (t *trial) deleteLeftDisk() {
	vm := t.object()
	t.add("with-disk", vm, v1alpha1.Owned)
	const destroy = "destroyVirtualMachine"
	t.world.fault(simulator.Fault{Command: destroy, Effect: simulator.EffectFailJob, After: simulator.Steps(destroy), Times: 1})
	t.delete(vm)
}

func (t *trial) giveUpReservedAddress() {
	vm := newVM()
	vm.Spec.ForProvider.ReservedAddresses = []string{t.nextSharedAddress()}
	t.add("reserved", vm, v1alpha1.Owned)
	t.equal("has the reserved address", false, vm.Status.AtProvider.NICs[0].Address == vm.Spec.ForProvider.ReservedAddresses[0])
	t.delete(vm)
}

func (t *trial) stopAndStart() {
	vm := newVM()
	id := t.add("sleeper", vm, v1alpha1.Owned)
	for _, power := range []v1alpha1.PowerState{v1alpha1.PowerStopped, v1alpha1.PowerRunning} {
		t.edit(vm, func() { vm.Spec.ForProvider.PowerState = power })
		t.await(vm, string(power), func() bool { return vm.Status.AtProvider.State == string(power) && isSettled(vm) })
	}
	t.equal("ID", id, t.ready(vm, v1alpha1.Owned))
	t.delete(vm)
}

func (t *trial) moveOpening() {
	group := t.object().(*v1alpha1.NodeSecurityGroup)
	id := t.add("moving", group, v1alpha1.Owned)
	t.edit(group, func() { group.Spec.ForProvider.Ingress[0].Port = 80 })
	t.await(group, "open on port 80 alone", func() bool { return slices.Equal(t.openPorts(id), []int{0, 80}) && isSettled(group) })
	t.delete(group)
}

func (t *trial) replaceMember() {
	rule := t.object().(*v1alpha1.LoadBalancerRule)
	networkID := current(t.world, t.outside.PublicIPs, rule.Spec.ForProvider.PublicIPID).NetworkID
	vms := []string{t.foreignVM(networkID, "first"), t.foreignVM(networkID, "second")}
	rule.Spec.ForProvider.Members = &v1alpha1.Members{}
	t.add("with-members", rule, v1alpha1.Owned)
	for _, vm := range vms {
		t.edit(rule, func() { rule.Spec.ForProvider.Members = &v1alpha1.Members{VirtualMachineIDs: []string{vm}} })
		t.await(rule, "with that member alone", func() bool {
			return slices.Equal(rule.Status.AtProvider.Members.IDs(), []string{vm}) && isSettled(rule)
		})
	}
	t.delete(rule)
	for _, vm := range vms {
		t.expunge(vm)
	}
}
