package managed_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestVMsKeepOffReservedAddresses(t *testing.T) {
	t.Parallel()
	for name, network := range map[string]func(*world) string{
		"shared": func(w *world) string {
			w.must(w.control.UpdateSettings(w.ctx, simulator.Settings{ListSharedAddresses: new(true)}))
			return w.sharedNetwork().ID
		},
		"isolated": func(w *world) string { return w.foreignIsolated("net") },
		"routed": func(w *world) string {
			return w.foreignNetwork(routedOffering, cloudstack.NetworkSpec{Name: "net", CIDRSize: 24})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			networkID := network(w)
			foreignAddress := func(name string) string {
				return current(w, w.outside.VMs, w.foreignVM(networkID, name)).NICs[0].IPAddress
			}
			var reserved []string
			for address := netip.MustParseAddr(foreignAddress("first")).Next(); len(reserved) < 8; address = address.Next() {
				reserved = append(reserved, address.String())
			}
			vmAt := func(address string) *v1alpha1.VirtualMachine {
				mg := newVM()
				p := &mg.Spec.ForProvider
				p.Networks, p.ReservedAddresses = []v1alpha1.VirtualMachineNetwork{{NetworkID: networkID, IP: address}}, reserved
				return mg
			}

			vms := []*v1alpha1.VirtualMachine{vmAt(""), vmAt(""), vmAt("")}
			for i, mg := range vms {
				w.create(fmt.Sprint("vm-", i), mg)
			}
			for _, mg := range vms {
				w.ready(mg, v1alpha1.Owned)
				if address := mg.Status.AtProvider.NICs[0].Address; slices.Contains(reserved, address) {
					t.Errorf("%s has the reserved address %s", mg.Name, address)
				}
			}
			w.equal("CloudStack's own choice is reserved", true, slices.Contains(reserved, foreignAddress("last")))

			insistent := vmAt(reserved[1])
			w.create("insistent", insistent)
			w.blocked(insistent, v1alpha1.ReasonInvalidParameter, reserved[1], "reserved")
		})
	}
}

func TestNoVMStartsWithAReservedAddressWhereFreeOnesAreHidden(t *testing.T) {
	w := newWorld(t)
	mg, reserved := newVM(), w.nextSharedAddress()
	mg.Spec.ForProvider.ReservedAddresses = []string{reserved}
	w.owned(subject, mg)
	w.equal("has the reserved address", false, mg.Status.AtProvider.NICs[0].Address == reserved)
	w.equal("moves and starts", []int{1, 1}, []int{w.calls()["updateVmNicIp"], w.calls()["startVirtualMachine"]})
}

func TestAVMWithAReservedAddressIsDiscardedIfTheRoleCannotMoveIt(t *testing.T) {
	w := newWorld(t)
	mg := newVM()
	mg.Spec.ForProvider.ReservedAddresses = []string{w.nextSharedAddress()}
	w.deny("updateVmNicIp")
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonAddressUnavailable, mg.Spec.ForProvider.ReservedAddresses[0], "updateVmNicIp")
	w.awaitCalls("listApis", 3)
	w.equal("VMs and deploys, one of them the scout's", []int{0, 2}, []int{
		len(w.namesOf(simulator.KindVirtualMachine)), w.calls()["deployVirtualMachine"],
	})

	w.deny("")
	w.ready(mg, v1alpha1.Owned)
	w.equal("has the reserved address", false, mg.Status.AtProvider.NICs[0].Address == mg.Spec.ForProvider.ReservedAddresses[0])
}

func (w *world) reserveAddress() cloudstack.PublicIP {
	free, err := w.outside.FreePublicIPsNear(w.ctx, w.zoneID(), "", nil)
	w.must(err)
	w.done(w.outside.ReservePublicIP(w.ctx, free[0].ID))
	return free[0]
}

func (w *world) reservedAddresses() (ids []string) {
	reserved, err := w.outside.UnallocatedPublicIPs(w.ctx, cloudstack.IPReserved)
	w.must(err)
	for _, ip := range reserved {
		ids = append(ids, ip.ID)
	}
	return ids
}

func TestAReservedAddressStaysReserved(t *testing.T) {
	w := newWorld(t)
	networkID, reserved := w.foreignIsolated("net"), w.reserveAddress()
	first, afterAMove := newIP(networkID, reserved.Address), newIP(networkID, reserved.Address)
	w.equal("ID", reserved.ID, w.owned(subject, first))
	w.await(first, "tagged as reserved", func() bool { return len(current(w, w.outside.PublicIPs, reserved.ID).Tags) == 2 })
	w.orphan(first)
	w.owned(subject, afterAMove)
	w.delete(afterAMove)
	w.equal("reserved addresses", []string{reserved.ID}, w.reservedAddresses())

	asFirst := newIP(w.foreignNetwork(isolatedOffering, cloudstack.NetworkSpec{Name: "bare"}), reserved.Address)
	w.create("first", asFirst)
	w.blocked(asFirst, v1alpha1.ReasonAddressUnavailable, "is reserved")
	w.delete(asFirst)
	w.equal("reserved addresses in the end", []string{reserved.ID}, w.reservedAddresses())
}

func TestAnAddressThatACancelledJobLeftIsReleased(t *testing.T) {
	t.Parallel()
	for name, network := range map[string]func(*world) string{
		"the first": func(w *world) string { return w.foreignNetwork(isolatedOffering, cloudstack.NetworkSpec{Name: "net"}) },
		"a second":  func(w *world) string { return w.foreignIsolated("net") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			networkID := network(w)
			before := len(w.namesOf(simulator.KindPublicIP))
			w.fault(simulator.Fault{Command: "associateIpAddress", Effect: simulator.EffectCancelJob, Times: 1})
			w.owned(subject, newIP(networkID, ""))
			w.equal("addresses", before+1, len(w.namesOf(simulator.KindPublicIP)))
		})
	}
}

func TestAddressesComeFromTheDedicatedRange(t *testing.T) {
	w := newWorld(t)
	w.must(w.control.DedicateRange(w.ctx, "zone1", simulator.Owner{Account: simulator.UserAccount}))
	// It is the zone's second /24.
	octets := netip.MustParseAddr(w.freeAddress()).As4()
	octets[2]++
	dedicated := netip.PrefixFrom(netip.AddrFrom4(octets), 24)
	networkID := w.owned("net", newNetwork())
	for _, name := range []string{"first", "second"} {
		ip := newIP(networkID, "")
		w.owned(name, ip)
		if address := netip.MustParseAddr(ip.Status.AtProvider.Address); !dedicated.Contains(address) {
			t.Errorf("the %s address is %s, outside %s", name, address, dedicated.Masked())
		}
	}
}
