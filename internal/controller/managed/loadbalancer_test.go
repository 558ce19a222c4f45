package managed_test

import (
	"fmt"
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestAnUnmarkedRuleForOtherTrafficIsAConflict(t *testing.T) {
	w := newWorld(t)
	ipID := w.foreignIP(w.foreignIsolated("net"), "")
	id, changes := w.foreignBalancer(ipID), w.changes()
	narrow, open, elsewhere := newBalancer(ipID), newBalancer(ipID), newBalancer(ipID)
	elsewhere.Spec.ForProvider.PrivatePort++
	w.create("elsewhere", elsewhere)
	w.blocked(elsewhere, v1alpha1.ReasonConflict, "theirs", "to port")
	narrow.Spec.ForProvider.CIDRs = []v1alpha1.CIDR{"192.0.2.0/24"}
	open.Spec.ForProvider.CIDRs = []v1alpha1.CIDR{"0.0.0.0/0"}
	w.create("narrow", narrow)
	w.create("open", open)
	w.blocked(narrow, v1alpha1.ReasonConflict, "theirs", "192.0.2.0/24")
	w.equal("ID", id, w.ready(open, v1alpha1.Borrowed))
	w.delete(narrow, open, elsewhere)
	w.equal("mutating calls", changes, w.changes())
}

func TestAPreflightedPortIsFreeUntilItIsTaken(t *testing.T) {
	w := newWorld(t)
	ipID := w.foreignIP(w.foreignIsolated("net"), "")
	mg, changes := newBalancer(ipID), w.changes()
	w.preflighted(subject, mg)
	w.equal("state and readiness", []any{v1alpha1.LoadBalancerRuleFree, false}, []any{mg.Status.AtProvider.State, isReady(mg)})
	w.equal("mutating calls", changes, w.changes())

	w.owned("rival", newBalancer(ipID))
	w.blocked(mg, v1alpha1.ReasonConflict, "another object")
	w.equal("state", "", mg.Status.AtProvider.State)
}

func TestTheSourcesOfALoadBalancerChange(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		release simulator.Release
		cidrs   []v1alpha1.CIDR
		inPlace bool
	}{
		"one range":              {simulator.Release422, []v1alpha1.CIDR{"198.51.100.0/24"}, true},
		"two ranges":             {simulator.Release422, []v1alpha1.CIDR{"198.51.100.0/24", "203.0.113.0/24"}, false},
		"one range, before 4.22": {simulator.Release421, []v1alpha1.CIDR{"198.51.100.0/24"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.onRelease(tc.release)
			mg := newBalancer(w.foreignIP(w.foreignIsolated("net"), ""))
			mg.Spec.ForProvider.CIDRs = []v1alpha1.CIDR{"192.0.2.0/24"}
			id := w.owned(subject, mg)
			w.edit(mg, func() { mg.Spec.ForProvider.CIDRs = tc.cidrs })
			w.awaitSources(mg)
			w.equal("is the same rule", tc.inPlace, w.ready(mg, v1alpha1.Owned) == id)
		})
	}
}

func TestALoadBalancerThatSomebodyOpenedIsClosedAgain(t *testing.T) {
	w := newWorld(t)
	mg := newBalancer(w.foreignIP(w.foreignIsolated("net"), ""))
	mg.Spec.ForProvider.CIDRs = []v1alpha1.CIDR{"192.0.2.0/24"}
	w.call("updateLoadBalancerRule", "id", w.owned(subject, mg), "cidrlist", "0.0.0.0/0")
	w.awaitSources(mg)
}

// awaitSources waits until the cloud's only rule accepts what the object asks for.
func (w *world) awaitSources(mg *v1alpha1.LoadBalancerRule) {
	w.Helper()
	w.await(mg, "in force", func() bool {
		all, err := w.outside.LoadBalancerRules.List(w.ctx, cloudstack.Fresh())
		w.must(err)
		return len(all.Items) == 1 && fmt.Sprint(all.Items[0].CIDRs) == fmt.Sprint(mg.Spec.ForProvider.CIDRs) &&
			all.Items[0].ID == mg.Observed().ID
	})
}

func TestMembersJoinInOneCallAndAMissingOneHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	networkID := w.foreignIsolated("net")
	rule := newBalancer(w.foreignIP(networkID, ""))
	vms := []string{w.foreignVM(networkID, "a"), w.foreignVM(networkID, "b"), w.foreignVM(networkID, "c")}
	gone := w.foreignVM(networkID, "gone")
	w.expunge(gone)
	rule.Spec.ForProvider.Members = &v1alpha1.Members{VirtualMachineIDs: append([]string{gone}, vms...)}
	w.create("rule", rule)
	w.blocked(rule, v1alpha1.ReasonNotFound, gone)
	w.equal("members", slices.Sorted(slices.Values(vms)), rule.Status.AtProvider.Members.IDs())
	w.equal("calls that add members", 1, w.calls()["assignToLoadBalancerRule"])

	w.edit(rule, func() { rule.Spec.ForProvider.Members = &v1alpha1.Members{} })
	w.await(rule, "empty", func() bool { return isReady(rule) && len(rule.Status.AtProvider.Members.IDs()) == 0 })
	w.equal("calls that remove members", 1, w.calls()["removeFromLoadBalancerRule"])
	w.delete(rule)
}

func TestAnExclusiveAddressIsNeitherBorrowedNorShared(t *testing.T) {
	w := newWorld(t)
	networkID := w.foreignIsolated("net")
	theirs, ours := current(w, w.outside.PublicIPs, w.foreignIP(networkID, "")).Address, newIP(networkID, "")
	w.owned("ours", ours)
	changes := w.changes()
	free, err := w.outside.FreePublicIPsNear(t.Context(), "", "", nil)
	w.must(err)
	endpoint, early := newIP("", free[0].Address), newIP(networkID, free[0].Address)
	endpoint.Labels = map[string]string{v1alpha1.LabelPart: v1alpha1.PartEndpoint}
	endpoint.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
	early.Spec.ForProvider.Exclusive = true
	w.create("endpoint", endpoint)
	w.create("early", early)
	w.blocked(early, v1alpha1.ReasonAddressUnavailable, free[0].Address)
	w.delete(early)
	w.delete(endpoint)
	for i, address := range []string{theirs, ours.Status.AtProvider.Address} {
		ip := newIP(networkID, address)
		ip.Spec.ForProvider.Exclusive = true
		w.create(fmt.Sprint("exclusive-", i), ip)
		w.blocked(ip, v1alpha1.ReasonAddressUnavailable, address, "in use")
		w.equal("ID", "", ip.Status.AtProvider.ID)
		w.delete(ip)
	}
	w.equal("mutating calls", changes, w.changes())
	w.delete(ours)
}
