package managed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// newStockWorld has keys that may neither expunge nor see destroyed VMs.
func newStockWorld(t *testing.T) *world {
	w := newWorldOn(t, simulator.Options{}, configv1.ProviderConfigSpec{})
	t.Cleanup(func() {
		for _, pending := range w.pendingDeletions() {
			w.must(client.IgnoreNotFound(kube.Delete(w.ctx, &pending)))
		}
	})
	return w
}

func (w *world) pendingDeletions() []configv1.PendingDeletion {
	w.Helper()
	list := &configv1.PendingDeletionList{}
	w.must(kube.List(w.ctx, list))
	return slices.DeleteFunc(list.Items, func(p configv1.PendingDeletion) bool { return p.Spec.Object.Namespace != w.namespace })
}

// awaitPending waits for the namespace's PendingDeletions to be these, each given as its kind and reason.
func (w *world) awaitPending(want ...string) {
	w.Helper()
	w.eventually(func() string {
		var got []string
		for _, pending := range w.pendingDeletions() {
			got = append(got, pending.Spec.Object.Kind+" "+pending.Status.Reason)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Sprintf("the pending deletions are %+v, want %q", w.pendingDeletions(), want)
		}
		return ""
	})
}

// expungeAsAdmin does what CloudStack does after a day or two.
func (w *world) expungeAsAdmin() {
	w.Helper()
	w.must(w.control.Expunge(w.ctx))
}

// expectNothingOnceExpunged also checks that the copies of the keys go.
func (w *world) expectNothingOnceExpunged(before simulator.Inventory) {
	w.Helper()
	pending := w.pendingDeletions()
	w.expungeAsAdmin()
	w.awaitPending()
	w.equal("inventory", before, w.inventory())
	for _, p := range pending {
		w.eventually(func() string {
			if kube.Get(w.ctx, client.ObjectKey{Namespace: providerNamespace, Name: p.Name}, &corev1.Secret{}) == nil {
				return "the copy of the keys is still there"
			}
			return ""
		})
	}
}

func (w *world) leaveDestroyedVM(networkID string) {
	w.Helper()
	id := w.foreignVM(networkID, fmt.Sprint("destroyed-", w.calls()["deployVirtualMachine"]))
	w.done(w.outside.DestroyVM(w.ctx, id, cloudstack.DestroyOptions{}))
}

// leaveBalancer makes a rule that has the network's marker, and no object.
func (w *world) leaveBalancer(networkID, ipID string) {
	w.Helper()
	network, _, err := w.outside.Networks.Get(w.ctx, cloudstack.Fresh(), networkID)
	w.must(err)
	w.done(w.outside.CreateLoadBalancerRule(w.ctx, cloudstack.LoadBalancerRule{
		Name: "left", Description: network.DisplayText, Algorithm: "roundrobin", PublicIPID: ipID, PublicPort: 443, PrivatePort: 6443,
	}))
}

// setAside makes a network, and deletes it while it has a destroyed VM.
func (w *world) setAside(network *v1alpha1.Network) string {
	w.Helper()
	id := w.owned(subject, network)
	w.leaveDestroyedVM(id)
	w.delete(network)
	return id
}

func TestANetworkWithDestroyedVMsLosesOnlyWhatWeLeftAndGoesOnceTheyAreExpunged(t *testing.T) {
	w := newStockWorld(t)
	before, network := w.inventory(), newNamedNetwork("web")
	id := w.owned(subject, network)
	sourceNAT := w.foreignIP(id, "")
	w.leaveBalancer(id, sourceNAT)
	w.foreignBalancer(w.foreignIP(id, ""))
	w.call("createFirewallRule", "ipaddressid", sourceNAT, "protocol", "tcp", "startport", "443", "endport", "443")
	w.call("createEgressFirewallRule", "networkid", id, "protocol", "all")
	w.leaveDestroyedVM(id)

	w.delete(network)
	w.awaitPending("Network AwaitingExpunge")
	var left []string
	for _, item := range w.inventory() {
		if !slices.ContainsFunc(before, func(old simulator.Item) bool { return old.ID == item.ID }) {
			left = append(left, item.Kind)
		}
	}
	want := []string{
		simulator.KindNetwork, simulator.KindPublicIP, simulator.KindVirtualMachine, simulator.KindVolume,
		simulator.KindPublicIP, simulator.KindLoadBalancerRule, simulator.KindFirewallRule, simulator.KindEgressRule, // Other people's.
	}
	w.equal("what is left", slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(left)))

	again := newNamedNetwork("web")
	if w.setAside(again) == id {
		t.Fatal("the new object took the network that was set aside")
	}
	w.awaitPending("Network AwaitingExpunge", "Network AwaitingExpunge")
	w.expectNothingOnceExpunged(before)
}

func TestAPendingDeletionOutlastsItsNamespacesKeysAndTakesTheirRotation(t *testing.T) {
	w := newStockWorld(t)
	before := w.inventory()
	w.setAside(newNetwork())
	keys, err := w.control.RotateKeys(w.ctx, simulator.Owner{Account: simulator.UserAccount})
	w.must(err)
	w.awaitPending("Network CredentialsInvalid")
	w.useKeys(keys)
	w.awaitPending("Network AwaitingExpunge")

	// A later Secret of the same name may be anybody's.
	secret := &corev1.Secret{ObjectMeta: w.named("keys")}
	w.edit(secret, func() { secret.Finalizers = nil })
	w.must(kube.Delete(w.ctx, secret))
	stranger, err := w.control.AddAccount(w.ctx, simulator.Account{Name: "stranger"})
	w.must(err)
	w.must(kube.Create(w.ctx, &corev1.Secret{ObjectMeta: w.named("keys"), StringData: w.secretData(stranger)}))
	w.awaitCalls("listNetworks", 3)
	w.awaitPending("Network AwaitingExpunge")
	w.expectNothingOnceExpunged(before)
}

func TestAPendingDeletionKeepsItsKeysWhenItsSecretIsGivenAnotherAccounts(t *testing.T) {
	w := newStockWorld(t)
	before := w.inventory()
	w.setAside(newNetwork())
	w.awaitPending("Network AwaitingExpunge")
	stranger, err := w.control.AddAccount(w.ctx, simulator.Account{Name: "stranger"})
	w.must(err)
	w.useKeys(stranger)
	w.awaitCalls("listNetworks", 6)
	w.awaitPending("Network AwaitingExpunge")
	w.expectNothingOnceExpunged(before)
}

func TestANetworkIsSetAsideAcrossACrash(t *testing.T) {
	w := newStockWorld(t)
	own := map[string]string{ownProviderLabel: w.namespace}
	start := func() func() {
		kill, err := startProvider(cache.Options{DefaultLabelSelector: labels.SelectorFromSet(own)}, 0, managed.Setup)
		w.must(err)
		return kill
	}
	before, kill, network := w.inventory(), start(), newNetwork()
	defer func() { kill() }()
	network.Labels = own
	id := w.owned(subject, network)
	w.leaveBalancer(id, w.foreignIP(id, ""))
	w.leaveDestroyedVM(id)

	w.fault(simulator.Fault{Command: "deleteLoadBalancerRule", Effect: simulator.EffectError, Text: "not now"})
	w.must(kube.Delete(w.ctx, network))
	w.blocked(network, v1alpha1.ReasonCloudStackError, "not now")
	kill()
	w.must(w.control.ClearFaults(w.ctx))
	kill = start()
	w.gone(network)
	w.awaitPending("Network AwaitingExpunge")
	w.expectNothingOnceExpunged(before)
}

func TestANetworkThatCannotBeDeletedForAnotherCauseIsNotSetAside(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		text      string
		destroyed bool
	}{
		"in other words":        {text: "the database is away", destroyed: true},
		"with no destroyed VMs": {text: "Failed to delete network"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newStockWorld(t)
			network := newNetwork()
			id := w.owned(subject, network)
			if w.leaveDestroyedVM(id); !tc.destroyed {
				w.expungeAsAdmin()
			}
			w.fault(simulator.Fault{Command: "deleteNetwork", Effect: simulator.EffectFailJob, Text: tc.text})
			w.must(kube.Delete(w.ctx, network))
			w.awaitCalls("deleteNetwork", 4)
			w.awaitPending()
			w.equal("its name", subject, current(w, w.outside.Networks, id).Name)
		})
	}
}

func TestANetworkWhoseOnlyVMNeverStartedIsSetAside(t *testing.T) {
	w := newStockWorld(t)
	before, network, vm := w.inventory(), newNetwork(), newVM()
	vm.Spec.ForProvider.Networks = []v1alpha1.VirtualMachineNetwork{{NetworkID: w.owned(subject, network)}}
	w.must(w.control.SetHosts(w.ctx, "zone1", 0))
	w.create("vm", vm)
	w.blocked(vm, v1alpha1.ReasonInsufficientCapacity)
	w.delete(vm, network)
	w.expectNothingOnceExpunged(before)
}

func TestANetworkThatIsInUseAgainIsNotDeleted(t *testing.T) {
	w := newStockWorld(t)
	id := w.setAside(newNetwork())
	vm := w.foreignVM(id, "squatter")
	w.awaitPending("Network InUse")
	tries := w.calls()["deleteNetwork"]
	w.expungeAsAdmin()
	w.awaitCalls("listNetworks", 3)

	// Whoever gives it another name keeps it.
	w.done(w.outside.UpdateNetwork(w.ctx, id, cloudstack.Naming{Name: "kept"}))
	w.awaitPending()
	w.equal("tries to delete it", tries, w.calls()["deleteNetwork"])
	w.equal("its VM's network", id, current(w, w.outside.VMs, vm).NICs[0].NetworkID)
}

func TestAVPCWaitsWithItsTierButItsACLListDoesNot(t *testing.T) {
	w := newStockWorld(t)
	before := w.inventory()
	var ids []string
	for range 2 {
		vpc, list := &v1alpha1.VPC{}, &v1alpha1.NetworkACL{}
		vpc.Spec.ForProvider = v1alpha1.VPCParameters{Zone: zone1, CIDR: "10.0.0.0/16", UseExisting: true}
		list.Spec.ForProvider.VPCID, list.Spec.ForProvider.UseExisting = w.owned("vpc", vpc), true
		tier := newTier(vpc.Observed().ID, "")
		tier.Spec.ForProvider.ACLID = w.owned("list", list)
		ids = append(ids, vpc.Observed().ID, w.setAside(tier))
		w.delete(list, vpc)
		listID := current(w, w.outside.Networks, ids[len(ids)-1]).ACLID
		w.equal("the tier's list", v1alpha1.ACLDefaultDeny, current(w, w.outside.ACLLists, listID).Name)
		w.equal("the list is left", false, slices.Contains(w.namesOf(simulator.KindACLList), "list"))
	}
	w.equal("VPCs and tiers", 4, len(slices.Compact(slices.Sorted(slices.Values(ids)))))
	w.awaitPending("Network AwaitingExpunge", "Network AwaitingExpunge", "VPC AwaitingExpunge", "VPC AwaitingExpunge")
	w.equal("tries to delete a VPC", 0, w.calls()["deleteVPC"])
	w.expectNothingOnceExpunged(before)
}

func TestANetworkIsTakenBackOnlyForWhatCloudStackCannotFree(t *testing.T) {
	t.Parallel()
	tierWithRange := func(w *world) func() *v1alpha1.Network {
		vpcID := w.foreignVPC("vpc")
		return func() *v1alpha1.Network {
			tier := newTier(vpcID, "")
			tier.Spec.ForProvider.Gateway, tier.Spec.ForProvider.Netmask = "10.0.7.1", "255.255.255.0"
			return tier
		}
	}
	tierBeside := func(others int) func(*world) func() *v1alpha1.Network {
		return func(w *world) func() *v1alpha1.Network {
			vpcID := w.foreignVPC("vpc")
			for i := range others {
				w.owned(fmt.Sprint("other-", i), newTier(vpcID, ""))
			}
			return func() *v1alpha1.Network { return newTier(vpcID, "") }
		}
	}
	for name, tc := range map[string]struct {
		stage     func(*world) func() *v1alpha1.Network
		takenBack bool
	}{
		"a tier's given range":    {tierWithRange, true},
		"the last place in a VPC": {tierBeside(2), true},
		"a VPC with room":         {tierBeside(1), false},
		"a named endpoint address": {func(w *world) func() *v1alpha1.Network {
			return func() *v1alpha1.Network {
				network := newNetwork()
				for _, address := range w.namesOf(simulator.KindPublicIP) {
					network.Annotations = map[string]string{v1alpha1.AnnotationEndpointAddress: address}
				}
				return network
			}
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newStockWorld(t)
			spec := tc.stage(w)
			old := w.setAside(spec())
			id := w.owned(subject, spec())
			w.equal("it is taken back", tc.takenBack, id == old)
			w.equal("its name", subject, current(w, w.outside.Networks, id).Name)
			if tc.takenBack {
				// Until its record has gone, a try that was decided on under the old name may still be under way.
				w.awaitPending()
			}
			w.expungeAsAdmin()
			w.awaitPending()
			w.equal("its name afterwards", subject, current(w, w.outside.Networks, id).Name)
		})
	}
}

func TestAnotherNamespaceNeverGetsANetworkThatIsSetAside(t *testing.T) {
	w := newStockWorld(t)
	old := current(w, w.outside.Networks, w.setAside(newNamedNetwork("web")))
	other := w.neighbour(configv1.ProviderConfigSpec{})
	for i, name := range []string{"web", old.Name} {
		if other.owned(fmt.Sprint("network-", i), newNamedNetwork(name)) == old.ID {
			t.Errorf("the name %s led to it", name)
		}
	}
}

func TestASecurityGroupWithDestroyedVMsIsEmptiedAndFreesItsObject(t *testing.T) {
	w := newStockWorld(t)
	before := w.inventory()
	var names []string
	for range 2 {
		group, vm := &v1alpha1.NodeSecurityGroup{}, newVM()
		group.Spec.ForProvider = v1alpha1.NodeSecurityGroupParameters{Name: "nodes", Ingress: []v1alpha1.Opening{{Protocol: "tcp", Port: 22}}}
		id := w.owned("nodes", group)
		p := &vm.Spec.ForProvider
		p.Zone.Name, p.Networks[0].Name, p.SecurityGroupIDs = simulator.SecurityGroupZone, simulator.SecurityGroupZone, []string{id}
		w.owned("vm", vm)
		names = append(names, group.Status.AtProvider.Name)
		w.delete(vm, group)
		w.equal("its rules", 0, len(w.openPorts(id)))
	}
	w.equal("the groups' names", "nodes nodes-again-1", strings.Join(names, " "))
	w.awaitPending("NodeSecurityGroup AwaitingExpunge", "NodeSecurityGroup AwaitingExpunge")
	w.expectNothingOnceExpunged(before)
}

func TestANetworkWhoseLastVMFailedOnItsHostIsSetAside(t *testing.T) {
	w := newStockWorld(t)
	before, network, vm := w.inventory(), newNetwork(), newVM()
	id := w.owned(subject, network)
	w.leaveDestroyedVM(id)
	w.expungeAsAdmin()
	w.fault(simulator.Fault{Command: "deployVirtualMachine", Effect: simulator.EffectFailRouter})
	// A VM that may not be updated is never deployed stopped, so all of its tries end in Error.
	vm.Spec.ForProvider.Networks = []v1alpha1.VirtualMachineNetwork{{NetworkID: id}}
	vm.SetManagementPolicies(append(xpv2.ManagementPolicies{xpv2.ManagementActionCreate}, observeDelete...))
	w.create("vm", vm)
	w.blocked(vm, v1alpha1.ReasonInsufficientCapacity)
	w.delete(vm, network)
	w.expectNothingOnceExpunged(before)
}
