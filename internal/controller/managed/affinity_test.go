package managed_test

import (
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

func newGroup() *v1alpha1.AffinityGroup {
	mg := &v1alpha1.AffinityGroup{}
	p := &mg.Spec.ForProvider
	p.Name, p.Type, p.UseExisting = "spread", v1alpha1.HostAntiAffinity, true
	return mg
}

func TestAnExistingAffinityGroupIsBorrowed(t *testing.T) {
	w := newWorld(t)
	id := w.done(w.outside.CreateAffinityGroup(w.ctx, cloudstack.AffinityGroup{Name: "spread", Type: cloudstack.HostAntiAffinity}))
	changes := w.changes()
	borrower, unwilling, otherType := newGroup(), newGroup(), newGroup()
	unwilling.Spec.ForProvider.UseExisting = false
	otherType.Spec.ForProvider.Type = v1alpha1.HostAffinity
	w.create("borrower", borrower)
	w.create("unwilling", unwilling)
	w.create("other-type", otherType)
	w.equal("ID", id, w.ready(borrower, v1alpha1.Borrowed))
	w.blocked(unwilling, v1alpha1.ReasonConflict, id)
	w.blocked(otherType, v1alpha1.ReasonConflict, id)
	w.delete(borrower, unwilling, otherType)
	w.equal("mutating calls", changes, w.changes())
}

func TestASharedAffinityGroupGoesWithTheLastOneOut(t *testing.T) {
	w := newWorld(t)
	before := w.inventory()
	creator, user, vm := newGroup(), newGroup(), newVM()
	id := w.owned("creator", creator)
	w.create("user", user)
	w.equal("ID", id, w.ready(user, v1alpha1.Shared))
	vm.Spec.ForProvider.AffinityGroupIDs = []string{id}
	w.owned("vm", vm)

	w.delete(creator)
	w.equal("deletes", 0, w.calls()["deleteAffinityGroup"])
	w.delete(vm)
	w.delete(user)
	w.equal("inventory", before, w.inventory())
}
