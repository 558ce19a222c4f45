package managed_test

import (
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestWhatIsDeletedTogetherGoesInOrder(t *testing.T) {
	w := newWorld(t)
	// With this settle period, no moment that the test takes between two deletions is too long.
	own := map[string]string{ownProviderLabel: w.namespace}
	objects := cache.Options{DefaultLabelSelector: labels.SelectorFromSet(own)}
	stop, err := startProvider(objects, 0, func(mgr ctrl.Manager, o lifecycle.Options) error {
		o.SettlePeriod = 3 * awaitTimeout
		return managed.Setup(mgr, o)
	})
	w.must(err)
	defer stop()
	owned := func(name string, mg v1alpha1.Managed) string {
		mg.SetLabels(own)
		return w.owned(name, mg)
	}

	networkID := w.foreignIsolated("network")
	before := w.inventory()
	address, vm, member, forward := newIP(networkID, ""), newVM(), &v1alpha1.LoadBalancerMember{}, &v1alpha1.PortForwardRule{}
	vm.Spec.ForProvider.Networks = []v1alpha1.VirtualMachineNetwork{{NetworkID: networkID}}
	addressID, vmID := owned("address", address), owned("vm", vm)
	endpoint, service := newBalancer(addressID), newBalancer(addressID)
	service.Spec.ForProvider.PublicPort, service.Spec.ForProvider.Members = 80, &v1alpha1.Members{VirtualMachineIDs: []string{vmID}}
	owned("service", service)
	member.Spec.ForProvider.LoadBalancerRuleID, member.Spec.ForProvider.VirtualMachineID = owned("endpoint", endpoint), vmID
	owned("member", member)
	forward.Spec.ForProvider = v1alpha1.PortForwardRuleParameters{
		PublicIPLink: v1alpha1.PublicIPLink{PublicIPID: addressID}, VirtualMachineLink: v1alpha1.VirtualMachineLink{VirtualMachineID: vmID},
		PublicPort: 2200, PrivatePort: 22, Protocol: "tcp",
	}
	owned("forward", forward)

	awaits := func(mg v1alpha1.Managed, what string) {
		w.Helper()
		w.must(kube.Delete(w.ctx, mg))
		w.await(mg, "waiting for "+what, func() bool { return strings.Contains(mg.GetCondition(xpv2.TypeReady).Message, what) })
	}
	w.must(w.control.SetPace(w.ctx, simulator.Pace{JobSeconds: map[string]float64{"*": 3600}}))
	awaits(address, "LoadBalancerRule endpoint, LoadBalancerRule service, PortForwardRule forward")
	awaits(vm, "LoadBalancerMember member, LoadBalancerRule service, PortForwardRule forward")
	awaits(endpoint, "LoadBalancerMember member")
	for _, mg := range []v1alpha1.Managed{member, service, forward} {
		w.must(kube.Delete(w.ctx, mg))
	}
	w.awaitCalls("queryAsyncJobResult", 6)
	calls := w.calls()
	w.equal("releases and destroys while the rules go", 0, calls["disassociateIpAddress"]+calls["destroyVirtualMachine"])

	w.must(w.control.SetPace(w.ctx, simulator.Pace{}))
	for _, mg := range []v1alpha1.Managed{address, vm, endpoint} {
		w.gone(mg)
	}
	w.equal("inventory", before, w.inventory())
}

// CloudStack would give such a network two source NAT addresses, and its router would never start.
func TestANetworksFirstVMAndFirstAddressTakeTurns(t *testing.T) {
	for first, second := range map[string]string{"deployVirtualMachine": "associateIpAddress", "associateIpAddress": "deployVirtualMachine"} {
		t.Run(first+" first", func(t *testing.T) {
			w := newWorld(t)
			networkID := w.foreignNetwork(isolatedOffering, cloudstack.NetworkSpec{Name: "new"})
			vm := newVM()
			vm.Spec.ForProvider.Networks = []v1alpha1.VirtualMachineNetwork{{NetworkID: networkID}}
			objects := map[string]v1alpha1.Managed{"deployVirtualMachine": vm, "associateIpAddress": newIP(networkID, "")}

			w.must(w.control.SetPace(w.ctx, simulator.Pace{JobSeconds: map[string]float64{first: 3600}}))
			w.create("first", objects[first])
			w.await(objects[first], "started", func() bool { return w.calls()[first] == 1 })
			w.create("second", objects[second])
			w.await(objects[second], "looked at",
				func() bool { return objects[second].GetCondition(xpv2.TypeReady).Reason != "" || w.calls()[second] > 0 })
			w.equal("calls of "+second+" meanwhile", 0, w.calls()[second])

			w.must(w.control.SetPace(w.ctx, simulator.Pace{}))
			for _, mg := range objects {
				w.ready(mg, v1alpha1.Owned)
			}
		})
	}
}

func TestTheStartOfANetworksFirstVMWaitsForItsFirstAddress(t *testing.T) {
	w := newWorld(t)
	networkID := w.foreignNetwork(isolatedOffering, cloudstack.NetworkSpec{Name: "new"})
	vm, ip := newVM(), newIP(networkID, "")
	vm.Spec.ForProvider.Networks = []v1alpha1.VirtualMachineNetwork{{NetworkID: networkID}}
	w.fault(simulator.Fault{Command: "deployVirtualMachine", Effect: simulator.EffectCancelJob, Times: 1})
	w.fault(simulator.Fault{Command: "startVirtualMachine", Effect: simulator.EffectError, Code: 431})
	w.create("vm", vm)
	w.awaitCalls("startVirtualMachine", 1)

	w.must(w.control.SetPace(w.ctx, simulator.Pace{JobSeconds: map[string]float64{"associateIpAddress": 3600}}))
	w.create("ip", ip)
	w.await(ip, "started", func() bool { return w.calls()["associateIpAddress"] == 1 })
	starts := w.calls()["startVirtualMachine"]
	w.must(w.control.ClearFaults(w.ctx))
	w.edit(vm, func() { vm.Spec.ForProvider.DisplayName = "edited, to end its back-off" })
	w.awaitCalls("listVirtualMachines", 5)
	w.equal("starts meanwhile", starts, w.calls()["startVirtualMachine"])

	w.must(w.control.SetPace(w.ctx, simulator.Pace{}))
	w.ready(ip, v1alpha1.Owned)
	w.ready(vm, v1alpha1.Owned)
}
