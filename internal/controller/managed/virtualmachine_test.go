package managed_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func newVM() *v1alpha1.VirtualMachine {
	mg := &v1alpha1.VirtualMachine{}
	mg.Spec.ForProvider = v1alpha1.VirtualMachineParameters{
		Zone: zone1, Offering: v1alpha1.Lookup{Name: "small"}, Template: v1alpha1.Lookup{Name: "kube"},
		Networks: []v1alpha1.VirtualMachineNetwork{{Name: "shared1"}},
	}
	return mg
}

func (w *world) namesOf(kind string) []string {
	var names []string
	for _, item := range w.inventory().OfKind(kind) {
		names = append(names, item.Name)
	}
	return names
}

func TestVMChecksBeforeDeploying(t *testing.T) {
	t.Parallel()
	type parameters = v1alpha1.VirtualMachineParameters
	disk := func(offering string, size int64) *v1alpha1.DataDisk {
		return &v1alpha1.DataDisk{Offering: v1alpha1.Lookup{Name: offering}, SizeGiB: size}
	}
	for name, tc := range map[string]struct {
		change func(*parameters)
		reason xpv2.ConditionReason
		words  string
	}{
		"zone":          {func(p *parameters) { p.Zone.Name = "mars" }, v1alpha1.ReasonNotFound, "mars"},
		"offering":      {func(p *parameters) { p.Offering.Name = "huge" }, v1alpha1.ReasonNotFound, "huge"},
		"template":      {func(p *parameters) { p.Template.Name = "dos" }, v1alpha1.ReasonNotFound, "dos"},
		"key pair":      {func(p *parameters) { p.SSHKeyPair = "lost" }, v1alpha1.ReasonNotFound, "lost"},
		"network":       {func(p *parameters) { p.Networks[0].Name = "shared2" }, v1alpha1.ReasonNotFound, "shared2"},
		"fixed address": {func(p *parameters) { p.Networks[0].IP = "192.0.2.1" }, v1alpha1.ReasonInvalidParameter, "outside"},
		"unsized":       {func(p *parameters) { p.Offering.Name = "custom" }, v1alpha1.ReasonInvalidParameter, "cpuNumber, cpuSpeed, memory"},
		"too small":     {func(p *parameters) { p.Minimum = &v1alpha1.Size{CPUs: 2, MemoryMiB: 2048} }, v1alpha1.ReasonOfferingTooSmall, "small"},
		"custom too small": {func(p *parameters) {
			p.Offering.Name, p.Minimum = "custom", &v1alpha1.Size{MemoryMiB: 2048}
			p.Details = map[string]v1alpha1.DetailValue{"cpuNumber": "2", "cpuSpeed": "1000", "memory": "512"}
		}, v1alpha1.ReasonOfferingTooSmall, "512"},
		"unsized disk": {
			func(p *parameters) { p.DataDisk = disk("disk-custom", 0) }, v1alpha1.ReasonInvalidParameter, "needs a size",
		},
		"sized fixed disk": {func(p *parameters) { p.DataDisk = disk("disk-10g", 20) }, v1alpha1.ReasonInvalidParameter, "fixed size"},
		"basic zone": {
			func(p *parameters) { p.Zone.Name, p.Networks[0].Name = simulator.BasicZone, simulator.BasicZone }, v1alpha1.ReasonUnsupported,
			"basic networking",
		},
		"root disk of an appliance": {
			func(p *parameters) { p.Template.Name, p.RootDiskSizeGiB = "appliance", 20 }, v1alpha1.ReasonInvalidParameter, "deployed as it is",
		},
		"fixed root disk too small": {
			func(p *parameters) { p.Offering.Name = "cramped" }, v1alpha1.ReasonInvalidParameter, "smaller than template",
		},
		"root disk that is fixed": {
			func(p *parameters) { p.Offering.Name, p.RootDiskSizeGiB = "cramped", 20 }, v1alpha1.ReasonInvalidParameter, "fixes the root disk",
		},
		"no user data": {func(p *parameters) { p.UserData = userData("") }, v1alpha1.ReasonUserDataUnavailable, "bootstrap"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			_, err := w.control.AddTemplate(w.ctx, simulator.Template{Name: "appliance", DeployAsIs: true})
			w.must(err)
			_, err = w.control.AddServiceOffering(w.ctx, simulator.ServiceOffering{Name: "cramped", Cores: 1, MemoryMiB: 512, RootDiskGiB: 2})
			w.must(err)
			mg := newVM()
			tc.change(&mg.Spec.ForProvider)
			w.create(subject, mg)
			w.blocked(mg, tc.reason, tc.words)
			w.quiet("listVirtualMachines")
			w.delete(mg)
			w.equal("mutating calls", map[string]int{}, w.changes())
		})
	}
}

func TestVMFailedDeployIsShownCleanedUpAndRetried(t *testing.T) {
	w := newWorld(t)
	w.must(w.control.SetHosts(w.ctx, "zone1", 0))
	// What the deploy left stays in view until the pace is restored.
	w.must(w.control.SetPace(w.ctx, simulator.Pace{JobSeconds: map[string]float64{"destroyVirtualMachine": 3600}}))
	mg := newVM()
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonInsufficientCapacity, "Unable to create a deployment")
	w.equal("the failed VM's ID", w.inventory().OfKind(simulator.KindVirtualMachine)[0].ID, meta.GetExternalName(mg))
	since := time.Now()
	w.must(w.control.SetPace(w.ctx, simulator.Pace{}))
	w.expectBackOff(mg, since, 4)
	w.must(w.control.SetHosts(w.ctx, "zone1", 1))
	w.ready(mg, v1alpha1.Owned)
	w.equal("VMs", []string{subject}, w.namesOf(simulator.KindVirtualMachine))
}

// expectBackOff waits for a number of deploys, of which at least three must come after the given time.
func (w *world) expectBackOff(mg *v1alpha1.VirtualMachine, since time.Time, deploys int) {
	w.Helper()
	first := mg.GetCondition(v1alpha1.TypeBlocked)
	w.await(mg, "tried thrice more", func() bool {
		w.equal("the Blocked condition", first, mg.GetCondition(v1alpha1.TypeBlocked))
		return w.calls()["deployVirtualMachine"] >= deploys
	})
	// The second and third waits, at the back-off that these tests set.
	if took, least := time.Since(since), (100+200)*time.Millisecond; took < least {
		w.Errorf("three retries took %s, want at least %s", took, least)
	}
}

func TestVMThatIsStoppedAtFirstIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	// The simulator leaves a new VM Stopped for the first fifth of its job.
	w.must(w.control.SetPace(w.ctx, simulator.Pace{JobSeconds: map[string]float64{"deployVirtualMachine": 3600}}))
	mg := newVM()
	w.create(subject, mg)
	w.await(mg, "seen", func() bool { return mg.Status.AtProvider.ID != "" })
	w.awaitCalls("listVirtualMachines", w.calls()["listVirtualMachines"]+3)
	w.equal("its state in CloudStack", cloudstack.VMStopped, current(w, w.outside.VMs, mg.Status.AtProvider.ID).State)
	w.await(mg, "read again", func() bool { return true })
	w.equal("what blocks it", "", string(blockedReason(mg)))

	w.must(w.control.SetPace(w.ctx, simulator.Pace{}))
	w.ready(mg, v1alpha1.Owned)
	w.equal("the changes", map[string]int{"deployVirtualMachine": 1}, w.changes())
}

func TestVMNoticesFreedQuota(t *testing.T) {
	w := newWorld(t)
	owner := simulator.Owner{Account: simulator.UserAccount}
	w.must(w.control.SetLimits(w.ctx, owner, simulator.Limits{simulator.ResourceCPU: 0}))
	mg := newVM()
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonQuotaExceeded, "Maximum")
	w.must(w.control.SetLimits(w.ctx, owner, simulator.Limits{simulator.ResourceCPU: 4}))
	w.ready(mg, v1alpha1.Owned)
}

func TestVMPrefersItsOwnTemplateAndItsZonesOffering(t *testing.T) {
	w := newWorld(t)
	template, err := w.control.AddTemplate(w.ctx, simulator.Template{Name: "kube", Owner: simulator.Owner{Account: simulator.UserAccount}})
	w.must(err)
	_, err = w.control.AddServiceOffering(w.ctx, simulator.ServiceOffering{Name: "local", Zone: "zone1", Cores: 1, MemoryMiB: 512})
	w.must(err)
	offering, err := w.control.AddServiceOffering(w.ctx, simulator.ServiceOffering{Name: "local", Zone: "zone2", Cores: 2, MemoryMiB: 512})
	w.must(err)

	mg := newVM()
	p := &mg.Spec.ForProvider
	p.Zone.Name, p.Offering.Name, p.Networks[0].Name = "zone2", "local", "shared2"
	w.owned(subject, mg)
	w.equal("template and offering", []string{template, offering}, []string{mg.Status.AtProvider.TemplateID, mg.Status.AtProvider.OfferingID})
}

func TestVMWithASecondNIC(t *testing.T) {
	w := newWorld(t)
	storageID := w.foreignIsolated("storage")
	address := netip.MustParsePrefix(current(w, w.outside.Networks, storageID).CIDR).Addr().Next().Next().Next().String()
	first, second := newVM(), newVM()
	for _, mg := range []*v1alpha1.VirtualMachine{first, second} {
		mg.Spec.ForProvider.Networks = append(mg.Spec.ForProvider.Networks, v1alpha1.VirtualMachineNetwork{Name: "storage", IP: address})
	}
	w.owned("first", first)
	nics := first.Status.AtProvider.NICs
	w.equal("NICs", []any{2, w.sharedNetwork().ID, storageID, address}, []any{
		len(nics), nics[0].NetworkID, nics[1].NetworkID, nics[1].Address,
	})

	w.create("second", second)
	w.blocked(second, v1alpha1.ReasonAddressUnavailable, address, "storage", "deployVirtualMachine")
}

func TestVMOnAFullNetworkKeepsItsCauseAndBacksOff(t *testing.T) {
	w := newWorld(t)
	// The router takes one of the two addresses.
	tiny := simulator.SharedNetwork{Name: "tiny", Zone: "zone1", CIDR: "127.252.0.0/29", StartIP: "127.252.0.2", EndIP: "127.252.0.3"}
	networkID, err := w.control.AddSharedNetwork(w.ctx, tiny)
	w.must(err)
	occupant, mg := w.foreignVM(networkID, "occupant"), newVM()
	mg.Spec.ForProvider.Networks[0].Name = "tiny"
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonInsufficientCapacity, "network tiny has no free address")
	w.expectBackOff(mg, time.Now(), w.calls()["deployVirtualMachine"]+4)

	w.expunge(occupant)
	w.ready(mg, v1alpha1.Owned)
	w.equal("VMs", []string{subject}, w.namesOf(simulator.KindVirtualMachine))
}

func TestVMOnAHostThatIsDownSaysSo(t *testing.T) {
	w := newWorld(t)
	w.fault(simulator.Fault{
		Command: "deployVirtualMachine", Effect: simulator.EffectFailJob, Code: 534, Text: "Resource [Host:4] is unreachable",
	})
	mg := newVM()
	w.create(subject, mg)
	w.blocked(mg, v1alpha1.ReasonResourceDown, "Host:4")
}

func TestVMBootsWhatItsTemplatesNameMeansNow(t *testing.T) {
	w := newWorld(t)
	w.owned("first", newVM())
	lookedUp := time.Now()
	moved, err := w.control.AddTemplate(w.ctx, simulator.Template{Name: "kube", Owner: simulator.Owner{Account: simulator.UserAccount}})
	w.must(err)
	w.eventually(func() string {
		if !time.Now().Truncate(time.Second).After(lookedUp) {
			return "an object's creation time is in whole seconds"
		}
		return ""
	})
	second := newVM()
	w.owned("second", second)
	w.equal("template", moved, second.Status.AtProvider.TemplateID)
}

func TestVMThatHasRunIsOnlyReported(t *testing.T) {
	t.Parallel()
	for name, pinAgain := range map[string]func(*v1alpha1.VirtualMachine){
		"pinned by its policies": func(mg *v1alpha1.VirtualMachine) { mg.SetManagementPolicies(observeDelete) },
		"pinned by its annotation": func(mg *v1alpha1.VirtualMachine) {
			meta.AddAnnotations(mg, map[string]string{v1alpha1.AnnotationPinned: "true"})
		},
		"pinned by its status": nil,
	} {
		t.Run(name, func(t *testing.T) {
			w, pin := newWorld(t), pinAgain != nil
			mg := newVM()
			id := w.owned(subject, mg)
			if pin {
				w.orphan(mg)
				mg = newVM()
				pinAgain(mg)
				meta.SetExternalName(mg, id)
				w.must(w.control.SetVMState(w.ctx, id, cloudstack.VMStopped))
				w.create(subject, mg)
			}
			states := []string{cloudstack.VMStopped, cloudstack.VMMigrating, cloudstack.VMError}
			if pin {
				// This object never sees the VM run.
				states = []string{cloudstack.VMStopped, cloudstack.VMError}
			}
			for _, state := range states {
				w.must(w.control.SetVMState(w.ctx, id, state))
				w.await(mg, state, func() bool { return mg.Observed().State == state })
				want := []any{false, v1alpha1.ReasonVMNotRunning}
				if state == cloudstack.VMMigrating {
					want = []any{true, xpv2.ConditionReason("")}
				}
				w.equal("readiness when "+state, want, []any{isReady(mg), blockedReason(mg)})
			}
			w.quiet("listVirtualMachines")

			w.expunge(id)
			w.blocked(mg, v1alpha1.ReasonVMNotFound)
			w.quiet("listVirtualMachines")
			w.delete(mg)
			w.equal("mutating calls", map[string]int{"deployVirtualMachine": 1, "destroyVirtualMachine": 1}, w.changes())
		})
	}
}

func TestAFleetIsWatchedThroughItsList(t *testing.T) {
	const size = 10
	w := newWorld(t)
	w.must(w.control.SetPace(w.ctx, simulator.Pace{JobSeconds: map[string]float64{"*": 0.5}}))
	// The writes that hold the config and its Secret are not the VMs'.
	w.preflighted("holder", newNetwork())
	w.awaitConfigSeen()
	before := writes.in(w.namespace)

	var fleet []v1alpha1.Managed
	for i := range size {
		fleet = append(fleet, newVM())
		w.create(fmt.Sprint("vm-", i), fleet[i])
	}
	for _, mg := range fleet {
		w.ready(mg, v1alpha1.Owned)
	}
	up := writes.in(w.namespace) - before
	w.delete(fleet...)
	if down := writes.in(w.namespace) - before - up; up > 4*size || down > 2*size {
		t.Errorf("%d VMs took %d Kubernetes writes up and %d down; want at most 4 and 2 each", size, up, down)
	}
	w.equal("mutating calls", map[string]int{"deployVirtualMachine": size, "destroyVirtualMachine": size}, w.changes())
	w.equal("polls of jobs and lists of volumes", 0, w.calls()["queryAsyncJobResult"]+w.calls()["listVolumes"])
}
