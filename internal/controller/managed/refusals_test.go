package managed_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// narrowNetwork adds a shared network that has no router yet, and gives out the addresses from 127.252.0.10.
func (w *world) narrowNetwork() string {
	id, err := w.control.AddSharedNetwork(w.ctx, simulator.SharedNetwork{
		Name: "narrow", Zone: "zone1", CIDR: "127.252.0.0/24", StartIP: "127.252.0.10", EndIP: "127.252.0.60",
	})
	w.must(err)
	return id
}

func vmOn(networkID string, reserved ...string) *v1alpha1.VirtualMachine {
	mg := newVM()
	mg.Spec.ForProvider.Networks, mg.Spec.ForProvider.ReservedAddresses = []v1alpha1.VirtualMachineNetwork{{NetworkID: networkID}}, reserved
	return mg
}

func (w *world) administrator() *cloudstack.Client {
	pool, err := newPool(0)
	w.must(err)
	w.Cleanup(pool.Close)
	keys := w.server.Admin()
	admin, err := pool.Client(cloudstack.Credentials{URL: w.server.URL(), APIKey: keys.APIKey, SecretKey: keys.SecretKey}, cloudstack.Scope{})
	w.must(err)
	return admin
}

func TestTheRouterOfASharedNetworkNeverTakesAReservedAddress(t *testing.T) {
	t.Parallel()
	// The first VM is given .10, which leaves .11 to the router. The last address is outside the range.
	for _, reserved := range []string{"127.252.0.10", "127.252.0.11", "127.252.0.200"} {
		for _, shown := range []bool{false, true} {
			t.Run(fmt.Sprint(reserved, " shown ", shown), func(t *testing.T) {
				w := newWorld(t)
				w.must(w.control.UpdateSettings(w.ctx, simulator.Settings{ListSharedAddresses: &shown}))
				networkID := w.narrowNetwork()
				taken := []string{}
				for _, name := range []string{"first", "second"} {
					vm := vmOn(networkID, reserved)
					w.owned(name, vm)
					taken = append(taken, vm.Status.AtProvider.NICs[0].Address)
				}
				routers, err := w.administrator().SharedRouterAddresses(w.ctx, networkID)
				w.must(err)
				w.equal("routers", 1, len(routers))
				for _, address := range append(taken, routers...) {
					w.equal(address+" is the reserved address", false, address == reserved)
				}
				w.equal("the second VM reserved it again", false, w.calls()["addIpToNic"] > 1)
			})
		}
	}
}

func TestAVMStartsAlthoughTheRoleMayNotReserve(t *testing.T) {
	w := newWorld(t)
	w.deny("addIpToNic")
	w.owned(subject, vmOn(w.narrowNetwork(), "127.252.0.50"))
}

func TestANetworkTellsWhetherItsRouterHasTheVirtualIP(t *testing.T) {
	w := newWorld(t)
	w.foreignVM(w.narrowNetwork(), "first")
	holders := func(prefix string) (found []v1alpha1.AddressHolder) {
		for i, address := range []string{"127.252.0.11", "127.252.0.12", "127.252.0.200", "127.250.0.1"} {
			mg := newNetwork()
			p := &mg.Spec.ForProvider
			p.Name, p.UseExisting = "narrow", true
			mg.Annotations = map[string]string{v1alpha1.AnnotationEndpointAddress: address}
			w.create(fmt.Sprint(prefix, i), mg)
			w.ready(mg, v1alpha1.Borrowed)
			found = append(found, mg.Status.VirtualIPHolder)
		}
		return found
	}
	const unknown = v1alpha1.HolderUnknown
	w.equal("what a user is told", []v1alpha1.AddressHolder{unknown, unknown, unknown, ""}, holders("user"))
	w.must(w.control.UpdateSettings(w.ctx, simulator.Settings{ListSharedAddresses: new(true)}))
	w.equal("what one who sees free addresses is told", []v1alpha1.AddressHolder{unknown, "", "", ""}, holders("seeing"))
	w.useKeys(w.server.Admin())
	w.eventually(func() string {
		if found := holders(fmt.Sprint("admin", w.calls()["listNetworks"], "-")); fmt.Sprintf("%q", found) != `["Router" "" "" ""]` {
			return fmt.Sprintf("an administrator is told %q", found)
		}
		return ""
	})
}

func TestNothingIsMadeForARouterThatCanGetNoAddress(t *testing.T) {
	t.Parallel()
	for name, object := range map[string]func(*world) v1alpha1.Managed{
		"a VPC": func(*world) v1alpha1.Managed {
			return &v1alpha1.VPC{Spec: v1alpha1.VPCSpec{ForProvider: v1alpha1.VPCParameters{Zone: v1alpha1.Lookup{Name: "zone1"},
				CIDR: "10.0.0.0/16"}}}
		},
		"a routed network's first VM": func(w *world) v1alpha1.Managed {
			return vmOn(w.foreignNetwork(routedOffering, cloudstack.NetworkSpec{Name: "net", CIDRSize: 24}))
		},
		"an isolated network's first VM": func(w *world) v1alpha1.Managed {
			return vmOn(w.foreignNetwork(isolatedOffering, cloudstack.NetworkSpec{Name: "net"}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			limit := func(most int64) {
				w.must(w.control.SetLimits(w.ctx, simulator.Owner{Account: simulator.UserAccount}, simulator.Limits{simulator.ResourcePublicIP: most}))
			}
			limit(0)
			mg := object(w)
			w.create(subject, mg)
			w.blocked(mg, v1alpha1.ReasonQuotaExceeded, "public address", "the account")
			w.equal("attempts", 0, w.calls()["createVPC"]+w.calls()["deployVirtualMachine"])
			limit(1)
			w.ready(mg, v1alpha1.Owned)
		})
	}
}

func TestAVMNeedsNoFurtherAddressOnANetworkThatHasOne(t *testing.T) {
	w := newWorld(t)
	w.must(w.control.SetLimits(w.ctx, simulator.Owner{Account: simulator.UserAccount}, simulator.Limits{simulator.ResourcePublicIP: 1}))
	w.owned(subject, vmOn(w.foreignIsolated("net")))
}

func TestNoAffinityGroupIsMadeThatItsMakerMayNotUse(t *testing.T) {
	w := newWorldWith(t, configv1.ProviderConfigSpec{Project: "team-a"})
	keys, err := w.control.AddAccount(w.ctx, simulator.Account{Name: "boss", Role: simulator.RoleDomainAdmin})
	w.must(err)
	w.useKeys(keys)
	group := newGroup()
	w.create(subject, group)
	w.blocked(group, v1alpha1.ReasonScopeInvalid, "not a member", "add the account to the project")
	w.delete(group)
	w.equal("changes", map[string]int{}, w.changes())
}

func TestADisabledZoneKeepsWhatRunsAndIsNamedForWhatIsNew(t *testing.T) {
	w := newWorld(t)
	network := newNetwork()
	networkID := w.owned("net", network)
	address, vm := newIP(networkID, ""), vmOn(networkID)
	w.owned("address", address)
	w.owned("vm", vm)
	w.must(w.control.SetZoneDisabled(w.ctx, "zone1", true))

	// Other keys have nothing cached.
	keys, err := w.control.RotateKeys(w.ctx, simulator.Owner{Account: simulator.UserAccount})
	w.must(err)
	w.useKeys(keys)
	late := vmOn(networkID)
	w.create("late", late)
	w.blocked(late, v1alpha1.ReasonNotFound, "disabled")
	for _, mg := range []v1alpha1.Managed{network, address, vm} {
		w.ready(mg, v1alpha1.Owned)
	}
	w.delete(late, vm, address, network)
}

func TestAdmissionRefusesWhatCloudStackWould(t *testing.T) {
	w := newWorld(t)
	admits := func(mg v1alpha1.Managed) bool {
		mg.SetNamespace(w.namespace)
		mg.SetGenerateName("case-")
		mg.SetLabels(map[string]string{ownProviderLabel: ""})
		return kube.Create(w.ctx, mg) == nil
	}
	for domain, want := range map[string]bool{
		"cs1.Internal": true, "9a": true, "a_b": false, "a..b": false, "a.": false, "-a": false, "a-.b": false, strings.Repeat("a", 64): false,
	} {
		mg := newNetwork()
		mg.Spec.ForProvider.NetworkDomain = domain
		w.equal("admits the domain "+domain, want, admits(mg))
	}
	for netmask, want := range map[string]bool{
		"255.255.255.0": true, "255.255.252.0": true, "255.255.255.252": true, "255.0.0.0": true, "255.0.255.0": false, "255.255.255.255": false,
		"255.255.253.0": false, "0.0.0.0": false,
	} {
		mg := newNetwork()
		mg.Spec.ForProvider.Gateway, mg.Spec.ForProvider.Netmask = "10.0.0.1", netmask
		w.equal("admits the netmask "+netmask, want, admits(mg))
	}
	for text, want := range map[string]bool{"Zoë's\nVM": true, "a\tb": false} {
		named, detailed := newVM(), newVM()
		named.Spec.ForProvider.DisplayName = text
		detailed.Spec.ForProvider.Details = map[string]v1alpha1.DetailValue{"note": v1alpha1.DetailValue(text)}
		balancer, list, group := &v1alpha1.LoadBalancerRule{}, &v1alpha1.NetworkACL{}, &v1alpha1.NodeSecurityGroup{}
		rule := &balancer.Spec.ForProvider
		rule.Name, rule.PublicIPID, rule.PublicPort, rule.PrivatePort = text, "id", 443, 443
		list.Spec.ForProvider.Name, list.Spec.ForProvider.VPCID = text, "id"
		group.Spec.ForProvider.Name = text
		for _, mg := range []v1alpha1.Managed{named, detailed, balancer, list, group} {
			w.equal(fmt.Sprintf("a %T admits the text %q", mg, text), want, admits(mg))
		}
	}
}

func TestAnAffinityGroupsNameMustFitItsColumn(t *testing.T) {
	w := newWorld(t)
	group := newGroup()
	group.Spec.ForProvider.Name = strings.Repeat("n", 192)
	w.create(subject, group)
	w.blocked(group, v1alpha1.ReasonInvalidParameter, "at most 191")
}
