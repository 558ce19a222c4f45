package managed_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func newNetwork() *v1alpha1.Network {
	mg := &v1alpha1.Network{}
	mg.Spec.ForProvider.Zone = zone1
	return mg
}

func newIP(networkID, address string) *v1alpha1.PublicIP {
	mg := &v1alpha1.PublicIP{}
	mg.Spec.ForProvider.NetworkID, mg.Spec.ForProvider.Address = networkID, address
	return mg
}

func newBalancer(ipID string) *v1alpha1.LoadBalancerRule {
	mg := &v1alpha1.LoadBalancerRule{}
	p := &mg.Spec.ForProvider
	p.PublicIPID, p.PublicPort, p.PrivatePort = ipID, 443, 6443
	return mg
}

func (w *world) preflighted(name string, mg v1alpha1.Managed) {
	w.Helper()
	mg.SetManagementPolicies(observeDelete)
	w.create(name, mg)
	w.await(mg, "preflighted", func() bool { return isSettled(mg) })
}

func TestPreflight(t *testing.T) {
	w := newWorld(t)
	vpc, isolated, routed, tier, lost := &v1alpha1.VPC{}, newNetwork(), newNetwork(), newNetwork(), newNetwork()
	vpc.Spec.ForProvider.Zone = zone1
	routed.Spec.ForProvider.Offering = &v1alpha1.Lookup{Name: simulator.RoutedClosedOffering}
	tier.Spec.ForProvider.VPCRef = &xpv2.Reference{Name: "vpc"}
	w.preflighted("vpc", vpc)
	w.equal("VPC", v1alpha1.VPCObservation{ZoneID: w.zoneID()}, vpc.Status.AtProvider)
	for i, want := range []v1alpha1.NetworkType{v1alpha1.NetworkIsolated, v1alpha1.NetworkRouted, v1alpha1.NetworkVPCTier} {
		mg, provider := []*v1alpha1.Network{isolated, routed, tier}[i], []string{"VirtualRouter", "VirtualRouter", "VpcVirtualRouter"}[i]
		w.preflighted(fmt.Sprint("net-", i), mg)
		found := mg.Status.AtProvider
		w.equal("network", v1alpha1.NetworkObservation{ZoneID: w.zoneID(), Type: want, UserDataProvider: provider, Services: found.Services},
			found)
		w.equal("has a load balancer", want.BehindNAT(), found.Offers(v1alpha1.ServiceLoadBalancer))
	}
	lost.Spec.ForProvider.Zone.Name = "mars"
	lost.SetManagementPolicies(observeDelete)
	w.create("lost", lost)
	w.blocked(lost, v1alpha1.ReasonNotFound, "mars")
	w.quiet("listNetworks")
	w.equal("mutating calls", map[string]int{}, w.changes())

	w.edit(isolated, func() { isolated.SetManagementPolicies(allPolicies) })
	w.ready(isolated, v1alpha1.Owned)
	w.delete(vpc, isolated, routed, tier, lost)
}

func TestAGivenAddress(t *testing.T) {
	w := newWorld(t)
	ours, theirs, address := w.foreignIsolated("ours"), w.foreignIsolated("theirs"), w.freeAddress()
	free, used, impossible := newIP("", address), newIP("", address), newIP(ours, "192.0.2.1")
	w.preflighted("free", free)
	w.equal("state and ID", v1alpha1.Observation{State: v1alpha1.PublicIPFree}, *free.Observed())
	w.create("impossible", impossible)
	w.blocked(impossible, v1alpha1.ReasonAddressUnavailable, "192.0.2.1")

	w.foreignIP(theirs, address)
	changes := w.changes()
	w.preflighted("used", used)
	w.equal("network", theirs, used.Status.AtProvider.NetworkID)
	w.edit(used, func() {
		used.Spec.ForProvider.NetworkID = ours
		used.SetManagementPolicies(allPolicies)
	})
	w.blocked(used, v1alpha1.ReasonAddressUnavailable, theirs)
	w.equal("readiness and ID", []any{false, ""}, []any{isReady(used), used.Observed().ID})
	w.delete(free, used, impossible)
	w.equal("mutating calls", changes, w.changes())
}

func TestAddressesChosenAtOnceDiffer(t *testing.T) {
	w := newWorld(t)
	networkID, before := w.foreignIsolated("net"), w.inventory()
	w.must(w.control.SetPace(w.ctx, simulator.Pace{LatencyMs: 30}))
	w.fault(simulator.Fault{Command: "associateIpAddress", Effect: simulator.EffectDropReply, Times: 1})
	var ips []v1alpha1.Managed
	for i := range 4 {
		ips = append(ips, newIP(networkID, ""))
		w.create(fmt.Sprint("ip-", i), ips[i])
	}
	ids := map[string]bool{}
	for _, mg := range ips {
		ids[w.ready(mg, v1alpha1.Owned)] = true
	}
	w.equal("addresses", len(ips), len(ids))
	w.delete(ips...)
	w.equal("inventory", before, w.inventory())
}

func TestAnAddressGivenToAnotherIsNotTakenBack(t *testing.T) {
	w := newWorldWith(t, configv1.ProviderConfigSpec{AllowImport: true})
	networkID := w.foreignIsolated("net")
	mg := newIP(networkID, "")
	id := w.owned(subject, mg)
	w.edit(mg, func() { meta.AddAnnotations(mg, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"}) })
	w.await(mg, "paused", func() bool { return mg.GetCondition(xpv2.TypeSynced).Reason == xpv2.ReasonReconcilePaused })
	w.done(w.outside.DisassociatePublicIP(w.ctx, id))
	w.foreignIP(networkID, mg.Status.AtProvider.Address)
	before := w.inventory()

	w.edit(mg, func() { meta.RemoveAnnotations(mg, meta.AnnotationKeyReconciliationPaused) })
	w.await(mg, "on another address", func() bool { return isReady(mg) && mg.Observed().ID != id })
	w.delete(mg)
	w.equal("inventory", before, w.inventory())
}

func TestASourceNATAddressIsOnlyUnmarked(t *testing.T) {
	w := newWorld(t)
	network := newNetwork()
	ip := newIP(w.owned("net", network), "")
	id := w.owned("ip", ip)
	w.await(network, "aware of its address", func() bool { return network.Status.AtProvider.SourceNATAddress == ip.Status.AtProvider.Address })
	w.delete(ip)
	w.equal("tags", 0, len(current(w, w.outside.PublicIPs, id).Tags))
	w.equal("releases", 0, w.calls()["disassociateIpAddress"])
}

func TestNetworkNames(t *testing.T) {
	w := newWorld(t)
	using := func(object, name, id string) *v1alpha1.Network {
		mg := newNetwork()
		p := &mg.Spec.ForProvider
		p.UseExisting, p.Name, p.ExistingID = true, name, id
		w.create(object, mg)
		return mg
	}
	lower, upper, old := w.foreignIsolated("prod"), w.foreignIsolated("PROD"), w.foreignIsolated("test-old")
	w.equal("exact", upper, w.ready(using("exact", "PROD", ""), v1alpha1.Borrowed))
	w.equal("folded", old, w.ready(using("folded", "Test-Old", ""), v1alpha1.Borrowed))
	w.equal("by ID", lower, w.ready(using("id", "nothing", lower), v1alpha1.Borrowed))
	w.blocked(using("two", "Prod", ""), v1alpha1.ReasonAmbiguous, lower, upper)
	w.blocked(using("none", "nothing", "no-such-id"), v1alpha1.ReasonNotFound, "no-such-id")
	w.equal("new name", "test", current(w, w.outside.Networks, w.ready(using("new", "Test", ""), v1alpha1.Owned)).Name)
}

func TestTwoWithOneMarker(t *testing.T) {
	w := newWorld(t)
	mg := newNetwork()
	id := w.owned(subject, mg)
	twin := w.foreignNetwork(isolatedOffering, cloudstack.NetworkSpec{
		Name: "twin", DisplayText: current(w, w.outside.Networks, id).DisplayText,
	})
	w.blocked(mg, v1alpha1.ReasonAmbiguous, id, twin)
	w.done(w.outside.DeleteNetwork(w.ctx, twin))
	w.ready(mg, v1alpha1.Owned)
}

func TestAMarkerEditedAwayIsRestored(t *testing.T) {
	w := newWorld(t)
	before, mg := w.inventory(), newNetwork()
	id := w.owned(subject, mg)
	w.done(w.outside.UpdateNetwork(w.ctx, id, cloudstack.Naming{Description: "ask Operations"}))
	w.await(mg, "tagged", func() bool { return len(current(w, w.outside.Networks, id).Tags) == 1 })
	w.delete(mg)
	w.equal("inventory", before, w.inventory())
}

func TestANetworkThatItsOwnerLeftIsNotAdoptedAgain(t *testing.T) {
	w := newWorld(t)
	owner, user, successor := newNetwork(), newNetwork(), newNetwork()
	id := w.owned(subject, owner)
	user.Spec.ForProvider.Name, user.Spec.ForProvider.UseExisting = subject, true
	w.create("user", user)
	w.ready(user, v1alpha1.Shared)
	w.delete(owner)
	w.equal("the successor has the same network", false, w.owned(subject, successor) == id)
}

func TestTiersAndTheirACLs(t *testing.T) {
	w := newWorld(t)
	vpcID := w.foreignVPC("vpc")
	first, second := w.foreignACL(vpcID, "first"), w.foreignACL(vpcID, "second")
	for _, list := range []string{first, second} {
		item := cloudstack.ACLItemSpec{Number: 7, Action: "Allow", TrafficType: cloudstack.Ingress, Traffic: cloudHTTPS}
		w.done(w.outside.CreateACLItem(w.ctx, list, item))
	}
	before := w.inventory()

	tiers, entries := []*v1alpha1.Network{newNetwork(), newNetwork()}, []*v1alpha1.NetworkACLRule{{}, {}}
	for i := range 2 {
		tiers[i].Spec.ForProvider.VPCID, tiers[i].Spec.ForProvider.ACLID = vpcID, first
		p := &entries[i].Spec.ForProvider
		p.ACLID, p.Traffic, p.Direction = first, https, v1alpha1.Ingress
		w.create(fmt.Sprint("tier-", i), tiers[i])
		w.create(fmt.Sprint("entry-", i), entries[i])
	}
	var got []string
	for i := range 2 {
		w.ready(tiers[i], v1alpha1.Owned)
		w.ready(entries[i], v1alpha1.Owned)
		got = append(got, tiers[i].Status.AtProvider.CIDR, fmt.Sprint(entries[i].Status.AtProvider.Number))
	}
	w.equal("subnets and numbers", []string{"10.0.0.0/24", "10.0.1.0/24", "8", "9"}, slices.Sorted(slices.Values(got)))

	tier := tiers[0]
	w.equal("has the VPC's source NAT address", true, tier.Status.AtProvider.SourceNATAddress != "")
	w.edit(tier, func() { tier.Spec.ForProvider.ACLID = second })
	w.await(tier, "on the second list", func() bool { return tier.Status.AtProvider.ACLName == "second" })
	w.delete(tiers[0], tiers[1], entries[0], entries[1])
	w.equal("inventory", before, w.inventory())
}

func TestPortsThatAreTaken(t *testing.T) {
	w := newWorld(t)
	networkID := w.foreignIsolated("net")
	ours, theirs, vmID := w.foreignIP(networkID, ""), w.foreignIP(networkID, ""), w.foreignVM(networkID, "their-vm")
	w.done(w.outside.AssignToLoadBalancer(w.ctx, w.foreignBalancer(theirs), vmID))
	w.done(w.outside.CreatePortForwardRule(w.ctx, cloudstack.PortForwardRuleSpec{
		PublicIPID: ours, VMID: vmID, Protocol: "tcp", PublicPort: 22, PrivatePort: 22,
	}))
	forward := &v1alpha1.PortForwardRule{}
	p := &forward.Spec.ForProvider
	p.PublicIPID, p.VirtualMachineID, p.PublicPort, p.PrivatePort = ours, w.foreignVM(networkID, "our-vm"), 22, 22
	w.owned("first", newBalancer(ours))
	changes := w.changes()

	second, third := newBalancer(ours), newBalancer(theirs)
	w.create("second", second)
	w.create("third", third)
	w.create("forward", forward)
	w.blocked(second, v1alpha1.ReasonConflict, "another object")
	w.blocked(third, v1alpha1.ReasonConflict, "their-vm")
	w.blocked(forward, v1alpha1.ReasonConflict, vmID)
	w.delete(second, third, forward)
	w.equal("mutating calls", changes, w.changes())
}

func TestNothingAttachesToAnotherNamespacesResources(t *testing.T) {
	w := newWorld(t)
	vm := newVM()
	networkID := w.owned("net", newNetwork())
	vm.Spec.ForProvider.Networks[0] = v1alpha1.VirtualMachineNetwork{NetworkID: networkID}
	ipID := w.owned("ip", newIP(networkID, ""))
	ruleID, vmID := w.owned("rule", newBalancer(ipID)), w.owned("vm", vm)
	changes := w.changes()

	firewall, egress, member := &v1alpha1.FirewallRule{}, &v1alpha1.EgressRule{}, &v1alpha1.LoadBalancerMember{}
	firewall.Spec.ForProvider.PublicIPID, firewall.Spec.ForProvider.Traffic = ipID, https
	egress.Spec.ForProvider.NetworkID, egress.Spec.ForProvider.Traffic = networkID, https
	member.Spec.ForProvider.LoadBalancerRuleID, member.Spec.ForProvider.VirtualMachineID = ruleID, vmID
	other := w.neighbour(plain)
	for _, mg := range []v1alpha1.Managed{firewall, egress, member, newIP(networkID, "")} {
		other.create(subject, mg)
		other.blocked(mg, v1alpha1.ReasonNotGranted, "another namespace")
		other.delete(mg)
	}
	w.equal("mutating calls", changes, w.changes())
}

func TestASharedACLListGoesWithItsLastTier(t *testing.T) {
	w := newWorld(t)
	vpcID := w.foreignVPC("vpc")
	before := w.inventory()
	creator, user, tier := &v1alpha1.NetworkACL{}, &v1alpha1.NetworkACL{}, newNetwork()
	for _, mg := range []*v1alpha1.NetworkACL{creator, user} {
		p := &mg.Spec.ForProvider
		p.VPCID, p.Name, p.UseExisting = vpcID, "acl", true
	}
	id := w.owned("creator", creator)
	w.create("user", user)
	w.equal("ID", id, w.ready(user, v1alpha1.Shared))
	tier.Spec.ForProvider.VPCID, tier.Spec.ForProvider.ACLID = vpcID, id
	w.owned("tier", tier)

	w.delete(creator)
	w.equal("deletes", 0, w.calls()["deleteNetworkACLList"])
	w.delete(tier)
	w.delete(user)
	w.equal("inventory", before, w.inventory())
}
