package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestFastPath(t *testing.T) {
	e := newEnv(t)
	e.bareCluster("demo", e.onShared(1))
	e.pool("demo", "workers", 1, machineOf("medium"))
	e.awaitProvisioned("demo", 1)
	first := e.infraMachines("demo")[0]
	e.awaitHandedOver("demo")

	// Crossplane takes the adapter's work for its own.
	machine, vm := get[infrav1.CloudStackMachine](e, first.Name), get[cloudv1.VirtualMachine](e, first.Name)
	appliers := slices.DeleteFunc(vm.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
		return m.Operation != metav1.ManagedFieldsOperationApply
	})
	e.must(equal("the VirtualMachine's generation", vm.Generation, 1))
	e.must(equal("the number of managers that apply the VirtualMachine", len(appliers), 1))
	e.must(equal("whether the VirtualMachine is pinned", vm.Annotations[cloudv1.AnnotationPinned] == "true" && !cloudv1.MayExist(vm), true))
	e.must(equal("the machine's generation", machine.Generation, first.Generation))
	e.expectSame("the Ready condition", first.GetCondition(xpv2.TypeReady), machine.GetCondition(xpv2.TypeReady))
	first.Status.Conditions, machine.Status.Conditions = nil, nil
	e.expectSame("the status", first.Status, machine.Status)

	// A machine that is deleted during its deploy is gone only after its VM, although Crossplane has never had it.
	if onSimulator(t, "a slow deploy") {
		e.must(e.control.SetPace(e.ctx, simulator.Pace{JobSeconds: map[string]float64{"deployVirtualMachine": 5}}))
	}
	e.createPaused("brief", nil)
	e.awaitCalls("deployVirtualMachine", 2)
	remove[clusterv1.Machine](e, "brief")
	awaitGone[clusterv1.Machine](e, "brief")
	e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), 1))

	// Somebody's own Composition decides what is made, even if that is nothing.
	e.createPaused("own", &infrav1.Machinery{CompositionRef: &corev1.LocalObjectReference{Name: "not-written-yet"}})
	awaitReason[infrav1.CloudStackMachine](e, "own", xpv2.TypeSynced, xpv2.ReasonReconcileError, "not-written-yet")
	e.must(equal("the number of VirtualMachines", len(list[cloudv1.VirtualMachineList](e).Items), 1))
	e.tearDown("demo")
}

// createPaused adds a Machine whose CloudStackMachine is like a template's clone.
func (e *env) createPaused(name string, machinery *infrav1.Machinery) {
	e.Helper()
	xr := &infrav1.CloudStackMachine{
		ObjectMeta: e.meta(name),
		Spec:       infrav1.CloudStackMachineSpec{MachineSettings: machineOf("medium"), Crossplane: machinery},
	}
	meta.AddAnnotations(xr, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
	e.create(xr, e.machineFor("demo", name, false))
}

// awaitHandedOver waits until Crossplane has rendered each of a cluster's machines.
func (e *env) awaitHandedOver(cluster string) {
	e.Helper()
	e.eventually("Crossplane to have the machines of "+cluster, func() error {
		for _, machine := range e.infraMachines(cluster) {
			if synced := machine.GetCondition(xpv2.TypeSynced); synced.Status != corev1.ConditionTrue {
				return fmt.Errorf("%s is %s", machine.Name, synced.Reason)
			}
		}
		return nil
	})
}

// killedOnTheFastPath has each process die at each stage of a new machine. Crossplane and the function are
// not needed before it is unpaused.
func killedOnTheFastPath(e *env) {
	e.bareCluster("demo", e.onShared(1))
	e.pool("demo", "workers", 0, machineOf("medium"))
	e.awaitCluster("demo", infrav1.ReasonReady)
	e.must(e.control.SetPace(e.ctx, simulator.Pace{JobSeconds: map[string]float64{"deployVirtualMachine": 2}}))
	count := 0
	grow := func() {
		count++
		e.scale("workers", int32(count))
	}
	expectWhole := func() {
		e.awaitProvisioned("demo", count)
		e.awaitHandedOver("demo")
		e.must(equal("the number of VMs", len(e.made(simulator.KindVirtualMachine)), count))
		e.must(equal("the number of deploys", e.calls()["deployVirtualMachine"], count))
	}

	for _, process := range []string{sandbox.Crossplane, sandbox.Function} {
		e.must(e.Processes.Kill(process))
		grow()
		e.awaitProvisioned("demo", count)
		e.awaitEveryMachine("handed over", func(m *infrav1.CloudStackMachine) bool { return !meta.IsPaused(m) })
		e.must(e.Processes.Restart(process))
		expectWhole()
	}
	for stage, reached := range map[string]func(*infrav1.CloudStackMachine) bool{
		"bound":       func(m *infrav1.CloudStackMachine) bool { return m.Spec.Binding != nil },
		"provisioned": func(m *infrav1.CloudStackMachine) bool { return m.Spec.ProviderID != "" },
		"handed over": func(m *infrav1.CloudStackMachine) bool { return !meta.IsPaused(m) },
	} {
		grow()
		e.eventually("the new machine", func() error { return equal("the number of machines", len(e.infraMachines("demo")), count) })
		e.awaitEveryMachine(stage, reached)
		e.must(e.Processes.Restart(sandbox.Provider))
		expectWhole()
	}
	e.tearDown("demo")
}

// awaitEveryMachine waits until all machines have reached a stage.
func (e *env) awaitEveryMachine(stage string, reached func(*infrav1.CloudStackMachine) bool) {
	e.Helper()
	e.eventually("every machine to be "+stage, func() error {
		var behind []string
		for _, machine := range list[infrav1.CloudStackMachineList](e).Items {
			if !reached(&machine) {
				behind = append(behind, machine.Name)
			}
		}
		return equal("the machines that are not", strings.Join(behind, " "), "")
	})
}
