package managed_test

import (
	"slices"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// subject is the name of the object under test.
const subject = "subject"

// forKinds runs a scenario for each kind that it applies to, and checks that
// the cloud ends as it began.
func forKinds(t *testing.T, config configv1.ProviderConfigSpec, applies func(kindCase) bool, scenario func(*world, kindCase, fixture)) {
	t.Parallel()
	for _, k := range kinds {
		if applies != nil && !applies(k) {
			continue
		}
		t.Run(k.name, func(t *testing.T) {
			w := newWorldWith(t, config)
			f := k.prepare(w)
			before := w.inventory()
			scenario(w, k, f)
			w.equal("inventory", before, w.inventory())
		})
	}
}

var plain = configv1.ProviderConfigSpec{}

func TestEveryKindHasACase(t *testing.T) {
	for _, kind := range v1alpha1.Kinds() {
		if !slices.ContainsFunc(kinds, func(k kindCase) bool { return k.name == kind.Name }) {
			t.Errorf("%s has no case", kind.Name)
		}
	}
}

func createSettleDelete(w *world, k kindCase, f fixture) {
	before := w.calls()
	mg := f.object()
	w.owned(subject, mg)
	w.quiet(k.list)
	w.delete(mg)
	after := w.calls()
	w.equal("creates and deletes", []int{1, 1}, []int{after[k.create] - before[k.create], after[k.delete] - before[k.delete]})
}

func TestLifeCycle(t *testing.T) { forKinds(t, plain, nil, createSettleDelete) }

func TestLifeCycleInAProjectWithSlowJobs(t *testing.T) {
	forKinds(t, configv1.ProviderConfigSpec{Project: "team-a"}, nil, func(w *world, k kindCase, f fixture) {
		w.must(w.control.SetPace(w.ctx, simulator.Pace{JobSeconds: map[string]float64{"*": 0.3}}))
		createSettleDelete(w, k, f)
	})
}

func TestAnObjectMadeAgainFindsItsResource(t *testing.T) {
	forKinds(t, plain, func(k kindCase) bool { return !k.markless }, func(w *world, _ kindCase, f fixture) {
		first, second := f.object(), f.object()
		id := w.owned(subject, first)
		changes := w.changes()
		w.orphan(first)
		w.equal("ID", id, w.owned(subject, second))
		w.equal("mutating calls", changes, w.changes())
		w.delete(second)
	})
}

func TestImport(t *testing.T) {
	forKinds(t, configv1.ProviderConfigSpec{AllowImport: true}, nil, func(w *world, k kindCase, f fixture) {
		id, mg := f.foreign(), f.object()
		meta.SetExternalName(mg, id)
		w.equal("ID", id, w.owned(subject, mg))
		w.quiet(k.list)
		w.delete(mg)
	})
}

func TestImportWithoutAGrant(t *testing.T) {
	forKinds(t, plain, nil, func(w *world, _ kindCase, f fixture) {
		id, mg := f.foreign(), f.object()
		changes := w.changes()
		meta.SetExternalName(mg, id)
		mg.SetManagementPolicies(observeOnly)
		w.create(subject, mg)
		w.ready(mg, v1alpha1.Borrowed)

		w.edit(mg, func() { mg.SetManagementPolicies(allPolicies) })
		w.blocked(mg, v1alpha1.ReasonNotGranted, id)
		w.delete(mg)
		w.equal("mutating calls", changes, w.changes())
		f.remove(id)
	})
}

func TestAnotherObjectsResourceIsNeverImported(t *testing.T) {
	importing := configv1.ProviderConfigSpec{AllowImport: true}
	forKinds(t, importing, func(k kindCase) bool { return !k.atKey }, func(w *world, _ kindCase, f fixture) {
		owner, other := f.object(), f.object()
		id := w.owned(subject, owner)
		changes := w.changes()
		meta.SetExternalName(other, id)
		w.create("other", other)
		w.blocked(other, v1alpha1.ReasonConflict, id)
		w.delete(other)
		w.equal("mutating calls", changes, w.changes())
		w.delete(owner)
	})
}

// The grant must not turn the external name that the provider wrote into an import.
func TestBorrow(t *testing.T) {
	importing := configv1.ProviderConfigSpec{AllowImport: true}
	forKinds(t, importing, func(k kindCase) bool { return k.atKey }, func(w *world, k kindCase, f fixture) {
		id, mg := f.foreign(), f.object()
		w.create(subject, mg)
		w.equal("ID", id, w.ready(mg, v1alpha1.Borrowed))
		if f.tamper != nil {
			f.tamper(id)
		}
		changes := w.changes()
		w.awaitCalls(k.list, 3)
		w.delete(mg)
		w.equal("mutating calls", changes, w.changes())
		f.remove(id)
	})
}

func isShared(k kindCase) bool { return k.shared }

func TestShareWithTheCreatorLeavingFirst(t *testing.T) {
	forKinds(t, plain, isShared, func(w *world, k kindCase, f fixture) {
		creator, user, returner := f.object(), f.object(), f.object()
		id := w.owned(subject, creator)
		w.create("user", user)
		w.equal("user's ID", id, w.ready(user, v1alpha1.Shared))
		w.delete(creator)

		w.create(subject, returner)
		w.equal("returner's ID", id, w.ready(returner, v1alpha1.Shared))
		w.delete(user)
		w.equal("deletes", 0, w.calls()[k.delete])
		w.delete(returner)
	})
}

func TestShareWithAllComingAndGoingAtOnce(t *testing.T) {
	forKinds(t, plain, isShared, func(w *world, k kindCase, f fixture) {
		w.must(w.control.SetPace(w.ctx, simulator.Pace{LatencyMs: 10, JobSeconds: map[string]float64{"*": 0.1}}))
		creates := w.calls()[k.create]
		users := []v1alpha1.Managed{f.object(), f.object(), f.object()}
		for i, mg := range users {
			w.create(string(rune('a'+i)), mg)
		}
		var ownerships []v1alpha1.Ownership
		for _, mg := range users {
			w.await(mg, "ready", func() bool { return isReady(mg) })
			ownerships = append(ownerships, mg.Observed().Ownership)
		}
		slices.Sort(ownerships)
		w.equal("ownerships", []v1alpha1.Ownership{v1alpha1.Owned, v1alpha1.Shared, v1alpha1.Shared}, ownerships)
		w.equal("creates", creates+1, w.calls()[k.create])
		w.delete(users...)
	})
}

func TestDriftIsMended(t *testing.T) {
	forKinds(t, plain, nil, func(w *world, k kindCase, f fixture) {
		mg := f.object()
		id := w.owned(subject, mg)
		if f.tamper != nil {
			f.tamper(id)
			w.eventually(func() string {
				if !f.repaired(id) {
					return "the change was not undone"
				}
				return ""
			})
		}
		if !k.neverRebuilt {
			size := func() int {
				all := w.inventory()
				return len(all) - len(all.OfKind(simulator.KindTag))
			}
			creates, want := w.calls()[k.create], size()
			f.remove(id)
			w.await(mg, "made again", func() bool { return w.calls()[k.create] == creates+1 && size() == want })
			w.ready(mg, v1alpha1.Owned)
		}
		w.delete(mg)
	})
}

func TestAnOutageIsNotAbsence(t *testing.T) {
	forKinds(t, plain, nil, func(w *world, k kindCase, f fixture) {
		mg := f.object()
		id := w.owned(subject, mg)
		changes := w.changes()
		w.fault(simulator.Fault{Command: k.list, Effect: simulator.EffectError, Text: "the database is down"})
		w.blocked(mg, v1alpha1.ReasonCloudStackError, "the database is down")
		w.equal("readiness and ID", []any{true, id}, []any{isReady(mg), mg.Observed().ID})
		w.quiet(k.list)

		w.must(kube.Delete(w.ctx, mg))
		w.awaitCalls(k.list, 3)
		w.blocked(mg, v1alpha1.ReasonCloudStackError)
		w.equal("mutating calls", changes, w.changes())
		w.must(w.control.ClearFaults(w.ctx))
		w.gone(mg)
	})
}
