package managed_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func (w *world) userDataOf(id string) string {
	w.Helper()
	users := w.sdk(w.server.User()).User
	reply, err := users.GetVirtualMachineUserData(users.NewGetVirtualMachineUserDataParams(id))
	w.must(err)
	data, err := base64.StdEncoding.DecodeString(reply.Userdata)
	w.must(err)
	return string(data)
}

func (w *world) plainUserData(text string) *v1alpha1.UserData {
	w.Helper()
	w.must(kube.Create(w.ctx, &corev1.Secret{ObjectMeta: w.named("bootstrap"), StringData: map[string]string{"value": text}}))
	return &v1alpha1.UserData{SecretRef: v1alpha1.SecretKey{Name: "bootstrap", Key: "value"}, Compression: v1alpha1.CompressionNone}
}

func TestVMWhoseDeployWasCancelledIsStarted(t *testing.T) {
	w := newStockWorld(t)
	w.fault(simulator.Fault{Command: "deployVirtualMachine", Effect: simulator.EffectCancelJob, Times: 1})
	mg := newVM()
	w.owned(subject, mg)
	w.equal("the changes", map[string]int{"deployVirtualMachine": 1, "startVirtualMachine": 1}, w.changes())
}

func TestVMWhoseRootDiskWasCutOffIsDeployedAgain(t *testing.T) {
	for command, cancelled := range map[string][]simulator.Fault{
		"deployVirtualMachine": nil,
		"startVirtualMachine":  {{Command: "deployVirtualMachine", Effect: simulator.EffectCancelJob, Times: 1}},
	} {
		for keys, newWorld := range map[string]func(*testing.T) *world{"stock": newStockWorld, "expunging": newWorld} {
			t.Run(command+"/"+keys, func(t *testing.T) {
				w := newWorld(t)
				before, mg := w.inventory(), newVM()
				mg.Spec.ForProvider.DataDisk = &v1alpha1.DataDisk{Offering: v1alpha1.Lookup{Name: "disk-10g"}}
				for _, f := range append(cancelled, simulator.Fault{Command: command, Effect: simulator.EffectCancelJob, After: 1, Times: 1}) {
					w.fault(f)
				}
				w.owned(subject, mg)
				w.equal("destroys", 1, w.calls()["destroyVirtualMachine"])
				w.delete(mg)
				w.expectNothingOnceExpunged(before)
			})
		}
	}
}

func TestVMThatWasRestoredIsNotStartedOrDiscarded(t *testing.T) {
	w := newStockWorld(t)
	first, restored := newVM(), newVM()
	id := w.owned(subject, first)
	w.orphan(first)
	w.done(w.outside.StopVM(w.ctx, id))
	meta.SetExternalCreatePending(restored, time.Now().Add(-time.Hour))
	w.create(subject, restored)
	w.blocked(restored, v1alpha1.ReasonVMNotRunning, "Stopped")
	w.quiet("listVirtualMachines")
	w.equal("the changes", map[string]int{"deployVirtualMachine": 1, "stopVirtualMachine": 1}, w.changes())
}

func TestVMWhoseDeployFailedTakesOneOtherNameAndThenOnlyStartsAgain(t *testing.T) {
	w := newStockWorld(t)
	w.must(w.control.SetHosts(w.ctx, "zone1", 0))
	mg := newVM()
	mg.Spec.ForProvider.UserData = w.plainUserData("node {{ ds.meta_data.hostname }}")
	mg.Spec.ForProvider.UserData.Hostname = subject
	w.create(subject, mg)
	w.awaitCalls("startVirtualMachine", 3)
	w.blocked(mg, v1alpha1.ReasonInsufficientCapacity)

	w.must(w.control.SetHosts(w.ctx, "zone1", 1))
	id := w.ready(mg, v1alpha1.Owned)
	name := mg.Status.AtProvider.Name
	w.equal("it has another name", true, strings.HasPrefix(name, subject+"-"))
	w.equal("its user data", "node "+name, w.userDataOf(id))
	w.equal("VMs, of which one is destroyed", 2, len(w.namesOf(simulator.KindVirtualMachine)))

	w.orphan(mg)
	w.equal("what an object that is made again finds", id, w.owned(subject, newVM()))
}

func TestVMThatNeverStartedTakesItsDataDiskAlong(t *testing.T) {
	w := newStockWorld(t)
	before, mg := w.inventory(), newVM()
	w.must(w.control.SetHosts(w.ctx, "zone1", 0))
	mg.Spec.ForProvider.DataDisk = &v1alpha1.DataDisk{Offering: v1alpha1.Lookup{Name: "disk-10g"}}
	w.create(subject, mg)
	w.awaitCalls("startVirtualMachine", 1)
	w.delete(mg)
	w.expectNothingOnceExpunged(before)
}

func TestVMWhoseStartStopOrDestroyIsCancelledGetsThere(t *testing.T) {
	w := newStockWorld(t)
	before, mg := w.inventory(), newVM()
	mg.Spec.ForProvider.DataDisk = &v1alpha1.DataDisk{Offering: v1alpha1.Lookup{Name: "disk-10g"}}
	w.owned(subject, mg)
	for _, command := range []string{"stopVirtualMachine", "startVirtualMachine", "destroyVirtualMachine"} {
		w.fault(simulator.Fault{Command: command, Effect: simulator.EffectCancelJob, Times: 1})
	}
	for _, power := range []v1alpha1.PowerState{v1alpha1.PowerStopped, v1alpha1.PowerRunning} {
		w.edit(mg, func() { mg.Spec.ForProvider.PowerState = power })
		w.await(mg, string(power), func() bool { return mg.Observed().State == string(power) && isSettled(mg) })
	}
	w.delete(mg)
	w.expectNothingOnceExpunged(before)
}

func TestVMDoesNotDodgeALivingNamesake(t *testing.T) {
	w := newStockWorld(t)
	w.foreignVM(w.sharedNetwork().ID, subject)
	mg := newVM()
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonConflict, "already exists")
}

func TestVMThatIsMadeAgainGetsItsNameAndItsFixedAddress(t *testing.T) {
	w := newStockWorld(t)
	address := current(w, w.outside.VMs, w.foreignVM(w.sharedNetwork().ID, "scout")).NICs[0].IPAddress + "0"
	fixed := func() *v1alpha1.VirtualMachine {
		mg := newVM()
		mg.Spec.ForProvider.Networks[0].IP = address
		return mg
	}
	first, again, successor := fixed(), fixed(), fixed()
	w.owned(subject, first)
	w.delete(first)
	w.owned(subject, again)
	w.equal("its name", subject, again.Status.AtProvider.Name)
	w.equal("its address", address, again.Status.AtProvider.NICs[0].Address)

	// A roll makes the new VM before it destroys the old.
	w.create("successor", successor)
	w.blocked(successor, v1alpha1.ReasonAddressUnavailable, address, subject)
	w.delete(again)
	w.ready(successor, v1alpha1.Owned)
	w.equal("deploys", 4, w.calls()["deployVirtualMachine"])
}

func TestVMIsDestroyedEvenIfItCannotGiveUpItsName(t *testing.T) {
	w := newStockWorld(t)
	mg := newVM()
	w.owned(subject, mg)
	w.fault(simulator.Fault{Command: "updateVirtualMachine", Effect: simulator.EffectError, Code: 431})
	w.delete(mg)
	w.equal("state", cloudstack.VMDestroyed, w.inventory().OfKind(simulator.KindVirtualMachine)[0].State)
	w.owned(subject, newVM())
}

func TestVMIsNotRenamedAtThePriceOfItsUserData(t *testing.T) {
	w := newStockWorld(t)
	template := simulator.Template{Name: "opinionated", UserData: "the template's", UserDataPolicy: "ALLOWOVERRIDE"}
	_, err := w.control.AddTemplate(w.ctx, template)
	w.must(err)
	mg := newVM()
	mg.Spec.ForProvider.Template.Name, mg.Spec.ForProvider.UserData = "opinionated", w.plainUserData("its own")
	id := w.owned(subject, mg)
	w.edit(mg, func() { mg.Spec.ForProvider.DisplayName = "renamed" })
	w.blocked(mg, v1alpha1.ReasonUnsupported, "displayName", "opinionated")
	w.equal("its user data", "its own", w.userDataOf(id))
	w.delete(mg)
	w.equal("updates", 0, w.calls()["updateVirtualMachine"])
}
