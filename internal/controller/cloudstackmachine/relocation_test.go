package cloudstackmachine_test

import (
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/fixture"
)

func TestAWorkerLeavesADomainWithoutRoom(t *testing.T) {
	type scene struct {
		infrastructure *infrav1.CloudStackCluster
		machine        *clusterv1.Machine
		xr             *infrav1.CloudStackMachine
		vm             *cloudv1.VirtualMachine
	}
	block := func(vm *cloudv1.VirtualMachine, reason xpv2.ConditionReason) {
		vm.SetConditions(xpv2.Creating(), xpv2.Condition{Type: cloudv1.TypeBlocked, Status: corev1.ConditionTrue, Reason: reason})
	}
	refusedBy := func(domain string, ago time.Duration) func(scene) {
		return func(s scene) {
			s.xr.Spec.Binding.Refusals = []infrav1.Refusal{{FailureDomain: domain, Time: metav1.NewTime(time.Now().Add(-ago))}}
		}
	}
	for name, tc := range map[string]struct {
		edit func(scene)
		want string
	}{
		"it goes to the next":                  {func(scene) {}, "b"},
		"but not to one that it has just left": {refusedBy("b", time.Minute), "c"},
		"which it tries again later":           {refusedBy("b", 10*time.Minute), "b"},
		"one that is pinned waits":             {func(s scene) { s.machine.Spec.FailureDomain = "a" }, "a"},
		"so does one of the control plane":     {func(s scene) { s.xr.Spec.Binding.VM.ControlPlane = true }, "a"},
		"and one whose VM has run":             {func(s scene) { s.vm.Status.HasRun = true }, "a"},
		"or is starting":                       {func(s scene) { s.vm.Status.AtProvider.State = "Starting" }, "a"},
		"another fault moves nothing":          {func(s scene) { block(s.vm, cloudv1.ReasonNotFound) }, "a"},
		"a quota holds in every zone":          {func(s scene) { block(s.vm, cloudv1.ReasonQuotaExceeded) }, "a"},
		"but not for another account": {func(s scene) {
			block(s.vm, cloudv1.ReasonQuotaExceeded)
			s.infrastructure.Status.Placements[2].ProviderConfig = "other"
		}, "c"},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene{infrastructure: fixture.NewInfrastructure("a", "b", "c")}
			s.machine, s.xr = newWorker("new")
			s.xr.Spec.Binding = fixture.BoundMachine("new", "workers", "a").Spec.Binding
			s.xr.Spec.Binding.VM.NetworkID = "id-a"
			s.vm = fixture.ChildOf(s.xr, "new", &cloudv1.VirtualMachine{})
			s.vm.Spec.ForProvider.Networks = []cloudv1.VirtualMachineNetwork{{NetworkID: "id-a"}}
			block(s.vm, cloudv1.ReasonInsufficientCapacity)
			tc.edit(s)

			w := fixture.NewWorld(t, fixture.NewCluster(), s.infrastructure, s.machine, s.xr, s.vm)
			w.Reconcile(s.xr)
			w.Must(w.Kube.Get(t.Context(), client.ObjectKeyFromObject(s.vm), s.vm))
			w.Expect([]any{tc.want, tc.want != "a"}, []any{placeOf(s.xr), meta.WasDeleted(s.vm)})
		})
	}
}

func TestANewMachineAvoidsADomainThatAnotherHasLeft(t *testing.T) {
	moved := fixture.BoundMachine("moved", "workers", "b")
	moved.Spec.Binding.Refusals = []infrav1.Refusal{{FailureDomain: "a", Time: metav1.Now()}}
	machine, xr := newWorker("new")
	w := fixture.NewWorld(t, fixture.NewCluster(), fixture.NewInfrastructure("a", "b"), moved, machine, xr)
	w.Reconcile(xr)
	w.Expect("b", placeOf(xr))
}
