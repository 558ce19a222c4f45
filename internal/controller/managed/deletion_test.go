package managed_test

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestASecondFinalizerDefersDeletion(t *testing.T) {
	const hold = "test.example.com/hold"
	w := newWorld(t)
	mg := newNetwork()
	mg.Finalizers = []string{hold}
	id := w.owned(subject, mg)
	w.must(kube.Delete(w.ctx, mg))
	w.await(mg, "seen to be deleted", func() bool { return meta.WasDeleted(mg) && isSettled(mg) })
	w.quiet("listNetworks")
	w.equal("ID", id, w.ready(mg, v1alpha1.Owned))
	w.equal("deletes", 0, w.calls()["deleteNetwork"])

	w.edit(mg, func() { meta.RemoveFinalizer(mg, hold) })
	w.gone(mg)
	w.equal("deletes", 1, w.calls()["deleteNetwork"])
}

func TestWhatHasVMsIsNotDeleted(t *testing.T) {
	w := newWorld(t)
	before := w.inventory()
	network, group, vm := newNetwork(), &v1alpha1.AffinityGroup{}, newVM()
	group.Spec.ForProvider.Type = v1alpha1.HostAffinity
	vm.Spec.ForProvider.Networks[0].NetworkID = w.owned("net", network)
	vm.Spec.ForProvider.AffinityGroupIDs = []string{w.owned("group", group)}
	w.owned("lodger", vm)

	for _, mg := range []v1alpha1.Managed{network, group} {
		w.must(kube.Delete(w.ctx, mg))
		w.blocked(mg, v1alpha1.ReasonInUse, "lodger")
	}
	w.quiet("listAffinityGroups")
	w.equal("deletes", 0, w.calls()["deleteNetwork"]+w.calls()["deleteAffinityGroup"])
	w.delete(vm)
	w.gone(network)
	w.gone(group)
	w.equal("inventory", before, w.inventory())
}

func TestWrongKeysHoldOnlyWhatMayExist(t *testing.T) {
	w := newWorld(t)
	made, preflighted, late := newNetwork(), newNetwork(), newNetwork()
	w.owned("made", made)
	w.preflighted("preflighted", preflighted)
	keys, err := w.control.RotateKeys(w.ctx, simulator.Owner{Account: simulator.UserAccount})
	w.must(err)
	w.create("late", late)
	for _, mg := range []v1alpha1.Managed{made, preflighted, late} {
		w.blocked(mg, v1alpha1.ReasonCredentialsInvalid)
	}
	w.equal("ready", true, isReady(made))

	w.must(kube.Delete(w.ctx, made))
	w.delete(preflighted, late)
	w.await(made, "deleting", func() bool { return made.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonDeleting })
	w.blocked(made, v1alpha1.ReasonCredentialsInvalid)
	w.useKeys(keys)
	w.gone(made)
	w.equal("deletes", 1, w.calls()["deleteNetwork"])
}

func TestWrongKeysHoldWhatMayBeOlderThanItsObject(t *testing.T) {
	w := newWorld(t)
	before, lost, restored := w.inventory(), newNetwork(), newNetwork()
	w.owned(subject, lost)
	w.orphan(lost)
	keys, err := w.control.RotateKeys(w.ctx, simulator.Owner{Account: simulator.UserAccount})
	w.must(err)
	v1alpha1.SetMayExist(restored)
	restored.Finalizers = []string{managed.FinalizerName}
	w.create(subject, restored)
	w.must(kube.Delete(w.ctx, restored))
	w.await(restored, "deleting", func() bool { return restored.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonDeleting })
	w.useKeys(keys)
	w.gone(restored)
	w.equal("inventory", before, w.inventory())
}

func TestADeletedConfigTakesNoNewUser(t *testing.T) {
	w := newWorld(t)
	old, late, config := newNetwork(), newGroup(), &configv1.ProviderConfig{ObjectMeta: w.named("default")}
	w.owned("old", old)
	w.must(kube.Delete(w.ctx, config))
	w.awaitConfigSeen()
	w.create("late", late)
	w.blocked(late, v1alpha1.ReasonCredentialsNotFound, "is being deleted")
	w.delete(late, old)
	w.equal("creates and deletes", map[string]int{"createNetwork": 1, "deleteNetwork": 1}, w.changes())
}

func TestCKSSwitchedOff(t *testing.T) {
	w := newWorld(t)
	w.must(w.control.UpdateSettings(w.ctx, simulator.Settings{KubernetesService: new(false)}))
	mg := &v1alpha1.CKSCluster{}
	mg.Spec.ForProvider.Zone = zone1
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonServiceDisabled)
	w.delete(mg)
}
