package managed_test

import (
	"fmt"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestVMTakesOnlyItsOwnDisks(t *testing.T) {
	w := newWorld(t)
	mg := newVM()
	mg.Spec.ForProvider.DataDisk = &v1alpha1.DataDisk{Offering: v1alpha1.Lookup{Name: "disk-custom"}, SizeGiB: 5}
	id := w.owned(subject, mg)

	offering, err := w.outside.LookupDiskOffering(w.ctx, w.zoneID(), cloudstack.Ref{Name: "disk-10g"})
	w.must(err)
	volumes := w.sdk(w.server.User()).Volume
	for _, name := range []string{"pvc-1", "DATA-mine"} {
		p := volumes.NewCreateVolumeParams()
		p.SetName(name)
		p.SetZoneid(w.zoneID())
		p.SetDiskofferingid(offering.ID)
		volume, err := volumes.CreateVolume(p)
		w.must(err)
		_, err = volumes.AttachVolume(volumes.NewAttachVolumeParams(volume.Id, id))
		w.must(err)
	}
	w.delete(mg)
	w.equal("volumes", []string{"DATA-mine", "pvc-1"}, w.namesOf(simulator.KindVolume))
}

func TestVMWhereExpungingIsForbidden(t *testing.T) {
	t.Parallel()
	for name, visible := range map[string]bool{"destroyed VMs hidden": false, "destroyed VMs shown": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.must(w.control.UpdateSettings(w.ctx, simulator.Settings{AllowExpunge: new(false), AllowViewDestroyed: &visible}))
			mg := newVM()
			w.owned(subject, mg)
			w.delete(mg)
			w.equal("state", cloudstack.VMDestroyed, w.inventory().OfKind(simulator.KindVirtualMachine)[0].State)
			w.equal("destroys", 1, w.calls()["destroyVirtualMachine"])
		})
	}
}

func TestVMIsDeletedAfterTheRightToExpungeIsWithdrawn(t *testing.T) {
	w := newWorld(t)
	first, second := newVM(), newVM()
	w.owned("first", first)
	w.owned("second", second)
	w.delete(first)
	w.must(w.control.UpdateSettings(w.ctx, simulator.Settings{AllowExpunge: new(false)}))
	w.delete(second)
	w.equal("state", cloudstack.VMDestroyed, w.inventory().OfKind(simulator.KindVirtualMachine)[0].State)
	w.equal("destroys, of which one was refused", 3, w.calls()["destroyVirtualMachine"])
}

func TestVMDeletedWhileItDeploys(t *testing.T) {
	w := newWorld(t)
	before := w.inventory()
	w.must(w.control.SetPace(w.ctx, simulator.Pace{JobSeconds: map[string]float64{"deployVirtualMachine": 600}}))
	mg := newVM()
	w.create(subject, mg)
	w.await(mg, "starting", func() bool { return mg.Observed().State == cloudstack.VMStarting })
	w.equal("readiness", []any{false, xpv2.ConditionReason("")}, []any{isReady(mg), blockedReason(mg)})
	w.must(kube.Delete(w.ctx, mg))
	w.awaitCalls("listVirtualMachines", 3)
	w.must(w.control.SetPace(w.ctx, simulator.Pace{}))
	w.gone(mg)
	w.equal("inventory", before, w.inventory())
}

func TestVMWhoseDestroyFailsOnItsWayLeavesNothing(t *testing.T) {
	t.Parallel()
	for step := range simulator.Steps("destroyVirtualMachine") {
		t.Run(fmt.Sprint("after step ", step+1), func(t *testing.T) {
			w := newWorld(t)
			before, mg := w.inventory(), newVM()
			mg.Spec.ForProvider.DataDisk = &v1alpha1.DataDisk{Offering: v1alpha1.Lookup{Name: "disk-10g"}}
			w.owned(subject, mg)
			w.must(w.control.SetPace(w.ctx, simulator.Pace{JobSeconds: map[string]float64{"destroyVirtualMachine": 0.2}}))
			w.fault(simulator.Fault{Command: "destroyVirtualMachine", Effect: simulator.EffectFailJob, After: step + 1, Times: 1})
			w.delete(mg)
			w.equal("inventory", before, w.inventory())
		})
	}
}

func TestVMIsDestroyedWhereOnlyAJobTellsThatExpungingIsForbidden(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		project string
		stage   func(*world)
	}{
		"by the role": {stage: func(w *world) { w.deny("expungeVirtualMachine") }},
		"by the project's setting": {project: "careful", stage: func(w *world) {
			w.onRelease(simulator.Release419)
			_, err := w.control.AddProject(w.ctx, simulator.Project{
				Name: "careful", Members: []simulator.Owner{{Account: simulator.UserAccount}}, NeverExpunges: true,
			})
			w.must(err)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorldWith(t, configv1.ProviderConfigSpec{Project: tc.project})
			tc.stage(w)
			mg := newVM()
			w.owned(subject, mg)
			w.delete(mg)
			w.equal("state", cloudstack.VMDestroyed, w.inventory().OfKind(simulator.KindVirtualMachine)[0].State)
			w.eventually(func() string {
				events := &corev1.EventList{}
				w.must(kube.List(w.ctx, events, client.InNamespace(w.namespace), client.MatchingFields{"reason": "NotExpunged"}))
				if len(events.Items) == 0 {
					return "no event says that the VM was not expunged"
				}
				return ""
			})
		})
	}
}
