package adapter

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpextv2 "github.com/crossplane/crossplane/apis/v2/apiextensions/v2"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// newborn is a template's clone that a Machine has just come to own, with all that is around it.
type newborn struct {
	xr       *infrav1.CloudStackMachine
	machine  *clusterv1.Machine
	cluster  *clusterv1.Cluster
	xrd      *xpextv2.CompositeResourceDefinition
	revision *xpextv1.CompositionRevision
	others   objects
}

func revisionOf(number int64, functions ...string) *xpextv1.CompositionRevision {
	revision := &xpextv1.CompositionRevision{ObjectMeta: metav1.ObjectMeta{
		Name: fmt.Sprint("revision-", number), Labels: map[string]string{xpextv1.LabelCompositionName: machineComposition},
	}}
	revision.Spec.Revision = number
	for _, function := range functions {
		revision.Spec.Pipeline = append(revision.Spec.Pipeline, xpextv1.PipelineStep{FunctionRef: &xpextv1.FunctionReference{Name: function}})
	}
	return revision
}

func newNewborn() *newborn {
	n := &newborn{
		xr: &infrav1.CloudStackMachine{ObjectMeta: metadata("new")}, machine: &clusterv1.Machine{ObjectMeta: metadata("new")}, cluster: newCluster(),
		xrd: &xpextv2.CompositeResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: machineComposition}}, revision: revisionOf(2, "acme-function-cloudstack"),
	}
	n.xr.OwnerReferences = controlledBy(clusterv1.GroupVersion, "Machine", "new")
	n.xr.Annotations = map[string]string{meta.AnnotationKeyReconciliationPaused: "true"}
	n.machine.Spec.ClusterName, n.machine.Spec.Bootstrap.DataSecretName = testCluster, new("bootstrap")
	n.xrd.Spec.DefaultCompositionRef = &xpextv2.CompositionReference{Name: machineComposition}
	return n
}

func (n *newborn) world(t *testing.T) *world {
	return newWorld(t, append(n.others, n.xr, n.machine, n.cluster, n.xrd, n.revision, revisionOf(1, "older"), newInfrastructure("a"))...)
}

func (w *world) vms() objects {
	return w.children(func(child client.Object) bool { _, is := child.(*cloudv1.VirtualMachine); return is })
}

// observeVM plays the managed controller, if there is a VirtualMachine.
func (w *world) observeVM(change func(*cloudv1.VirtualMachine)) {
	w.Helper()
	for _, child := range w.vms() {
		vm := child.(*cloudv1.VirtualMachine)
		vm.SetConditions(xpv2.ReconcileSuccess(), xpv2.Creating())
		change(vm)
		w.must(w.kube.Update(w.Context(), vm))
	}
}

func runs(vm *cloudv1.VirtualMachine) {
	vm.Status.HasRun, vm.Status.AtProvider.ID, vm.Status.AtProvider.CPUs, vm.Status.AtProvider.MemoryMiB = true, "id", 2, 4096
	vm.SetConditions(xpv2.Available())
}

func TestHeadStartProvisionsAPausedClone(t *testing.T) {
	n := newNewborn()
	w := n.world(t)
	w.reconcile(n.xr)
	w.expect([]string{"new"}, namesOf(w.vms()))
	w.expect(&infrav1.Machinery{
		CompositionRef:         &corev1.LocalObjectReference{Name: machineComposition},
		CompositionRevisionRef: &corev1.LocalObjectReference{Name: "revision-2"},
		ResourceRefs:           []corev1.ObjectReference{{APIVersion: cloudv1.GroupVersion.String(), Kind: "VirtualMachine", Name: "new"}},
	}, n.xr.Spec.Crossplane)
	w.expect("", reportOf(n.xr))

	w.observeVM(func(*cloudv1.VirtualMachine) {})
	w.reconcile(n.xr)
	w.expect("Provisioning: waiting for VirtualMachine new", reportOf(n.xr))

	w.observeVM(runs)
	w.reconcile(n.xr)
	w.expect(infrav1.ProviderIDPrefix+"id", n.xr.Spec.ProviderID)
	w.expect(true, awaitsHandOver(n.xr) && pinned(w.vms()[0]))
	version := n.xr.ResourceVersion
	w.reconcile(n.xr)
	w.expect(version, n.xr.ResourceVersion)
}

func TestWhatCrossplaneGetsBeforeAnythingIsMade(t *testing.T) {
	own := &corev1.LocalObjectReference{Name: "own"}
	for name, change := range map[string]func(*newborn){
		"a named Composition": func(n *newborn) { n.xr.Spec.Crossplane = &infrav1.Machinery{CompositionRef: own} },
		"a selected Composition": func(n *newborn) {
			n.xr.Spec.Crossplane = &infrav1.Machinery{CompositionSelector: &metav1.LabelSelector{}}
		},
		"a fixed revision": func(n *newborn) {
			n.xr.Spec.Crossplane = &infrav1.Machinery{CompositionRevisionRef: own, CompositionUpdatePolicy: xpv2.UpdateManual}
		},
		"another default":         func(n *newborn) { n.xrd.Spec.DefaultCompositionRef.Name = "own" },
		"an enforced Composition": func(n *newborn) { n.xrd.Spec.EnforcedCompositionRef = &xpextv2.CompositionReference{Name: "own"} },
		"a further step":          func(n *newborn) { n.revision = revisionOf(2, "acme-function-cloudstack", "function-labels") },
		"an unreadable XRD":       func(n *newborn) { n.xrd.Name = "other" },
		"a paused cluster":        func(n *newborn) { n.cluster.Spec.Paused = new(true) },
		"a namesake":              func(n *newborn) { n.others = objects{&cloudv1.VirtualMachine{ObjectMeta: metadata("new")}} },
	} {
		t.Run(name, func(t *testing.T) {
			n := newNewborn()
			change(n)
			w, chosen := n.world(t), n.xr.Spec.Crossplane.DeepCopy()
			w.reconcile(n.xr)
			w.expect(false, meta.IsPaused(n.xr))
			w.expect(chosen, n.xr.Spec.Crossplane)
			w.expect(objects{}, w.children(func(child client.Object) bool { return len(child.GetOwnerReferences()) > 0 }))
		})
	}
}

func TestWhatCrossplaneGetsAtOnce(t *testing.T) {
	for name, change := range map[string]func(*cloudv1.VirtualMachine){
		"a fault": func(vm *cloudv1.VirtualMachine) {
			vm.SetConditions(xpv2.Condition{Type: cloudv1.TypeBlocked, Status: corev1.ConditionTrue, Reason: cloudv1.ReasonDeployFailed})
		},
		"a warning": func(vm *cloudv1.VirtualMachine) { runs(vm); vm.Status.AtProvider.CPUs = 1 },
	} {
		t.Run(name, func(t *testing.T) {
			n := newNewborn()
			w := n.world(t)
			w.reconcile(n.xr)
			w.observeVM(change)
			w.reconcile(n.xr)
			w.expect(false, meta.IsPaused(n.xr))
			w.expect(false, n.xr.Status.Initialization.Provisioned)
			w.expect(1, len(n.xr.Spec.Crossplane.ResourceRefs))
		})
	}
}

func TestCrossplaneIsToldOfAChildThatIsNoLongerWanted(t *testing.T) {
	n := newNewborn()
	n.others = objects{childOf(n.xr, "ssh-2200", &cloudv1.PortForwardRule{})}
	n.others[0].SetLabels(map[string]string{cloudv1.LabelPart: "attachments"})
	w := n.world(t)
	w.reconcile(n.xr)
	w.expect(false, meta.IsPaused(n.xr))
	w.expect("PortForwardRule", n.xr.Spec.Crossplane.ResourceRefs[0].Kind)
}

func TestAPauseAfterTheHandOverIsTheUsers(t *testing.T) {
	n := newNewborn()
	n.xr.Finalizers = []string{crossplaneFinalizer}
	w := n.world(t)
	w.reconcile(n.xr)
	w.expect(true, meta.IsPaused(n.xr))
	w.expect(objects{}, w.vms())
}

// TestACrashAfterEachWrite lets a process make some writes and no more, and then has a new one finish the work.
func TestACrashAfterEachWrite(t *testing.T) {
	const writes = 6 // The binding, the VirtualMachine, the provider ID, the pin, the status and the hand-over.
	for allowed := range writes + 1 {
		t.Run(fmt.Sprint(allowed), func(t *testing.T) {
			n := newNewborn()
			w := n.world(t)
			request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(n.xr)}
			run := func(kube client.Client) (err error) {
				machines := newMachineReconciler(kube, kube, &lister{kube: kube})
				for _, r := range []reconcile.Reconciler{machines, machines, &handOverReconciler{kube: kube, pace: &pace{}}} {
					if _, err = r.Reconcile(t.Context(), request); err != nil {
						return err
					}
					w.observeVM(runs)
				}
				return nil
			}
			w.expect(allowed < writes, run(dyingAfter(w.kube.(client.WithWatch), allowed)) != nil)
			w.must(run(w.kube))

			w.must(w.kube.Get(t.Context(), request.NamespacedName, n.xr))
			w.expect([]string{"new"}, namesOf(w.vms()))
			w.expect([]string{infrav1.FinalizerTeardown, crossplaneFinalizer}, n.xr.Finalizers)
			w.expect(true, n.xr.Status.Initialization.Provisioned && !meta.IsPaused(n.xr) && len(n.xr.Spec.Crossplane.ResourceRefs) == 1)
		})
	}
}

func dyingAfter(kube client.WithWatch, writes int) client.WithWatch {
	write := func(do func() error) error {
		if writes--; writes < 0 {
			return errors.New("the process has died")
		}
		return do()
	}
	return interceptor.NewClient(kube, interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, opts ...client.PatchOption) error {
			return write(func() error { return c.Patch(ctx, o, patch, opts...) })
		},
		Apply: func(ctx context.Context, c client.WithWatch, o runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
			return write(func() error { return c.Apply(ctx, o, opts...) })
		},
		SubResourceApply: func(ctx context.Context, c client.Client, name string, o runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
			return write(func() error { return c.SubResource(name).Apply(ctx, o, opts...) })
		},
	})
}

func TestTheHandOverWaitsForALullButNotForEver(t *testing.T) {
	p := &pace{}
	p.saw(newNewborn().xr)
	now := time.Now()
	for _, c := range []struct {
		readyFor, quietFor time.Duration
		want               bool
	}{{time.Minute, 0, false}, {time.Minute, handOverLull, true}, {longestHandOverWait, 0, true}} {
		at := now.Add(c.quietFor)
		if got := p.wait(at.Add(-c.readyFor), at) == 0; got != c.want {
			t.Errorf("ready for %s and quiet for %s: allowed is %t", c.readyFor, c.quietFor, got)
		}
	}
}

func TestOnlyStartingMachinesPutTheHandOverOff(t *testing.T) {
	p, xr := &pace{}, newNewborn().xr
	handOver(xr)
	p.saw(xr)
	if wait := p.wait(time.Now(), time.Now()); wait != 0 {
		t.Errorf("the next hand-over waits %s for the last", wait)
	}
}

func TestACacheThatIsBehindRepeatsNoWrite(t *testing.T) {
	n := newNewborn()
	w := n.world(t)
	w.reconcile(n.xr)
	w.observeVM(runs)
	behind := n.xr.DeepCopy()
	w.reconcile(n.xr)
	w.expect(true, n.xr.Status.Initialization.Provisioned)

	// The cache has every write but the status, and any further write fails.
	behind.Spec, behind.ResourceVersion = n.xr.Spec, previousVersion(w, n.xr)
	w.machines.kube = interceptor.NewClient(dyingAfter(w.kube.(client.WithWatch), 0), interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, opts ...client.GetOption) error {
			if xr, is := o.(*infrav1.CloudStackMachine); is {
				behind.DeepCopyInto(xr)
				return nil
			}
			return c.Get(ctx, key, o, opts...)
		},
	})
	w.machines.headStart.kube = w.machines.kube
	w.reconcile(n.xr)
}

func previousVersion(w *world, o client.Object) string {
	version, err := strconv.Atoi(o.GetResourceVersion())
	w.must(err)
	return strconv.Itoa(version - 1)
}
