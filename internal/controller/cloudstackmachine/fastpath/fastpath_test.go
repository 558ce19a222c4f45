package fastpath_test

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
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackmachine/fastpath"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/fixture"
)

// newborn is a template's clone that a Machine has just come to own, with all that is around it.
type newborn struct {
	xr       *infrav1.CloudStackMachine
	machine  *clusterv1.Machine
	cluster  *clusterv1.Cluster
	xrd      *xpextv2.CompositeResourceDefinition
	revision *xpextv1.CompositionRevision
	others   fixture.Objects

	infrastructure *infrav1.CloudStackCluster
}

func revisionOf(number int64, functions ...string) *xpextv1.CompositionRevision {
	revision := &xpextv1.CompositionRevision{ObjectMeta: metav1.ObjectMeta{
		Name: fmt.Sprint("revision-", number), Labels: map[string]string{xpextv1.LabelCompositionName: fastpath.MachineComposition},
	}}
	revision.Spec.Revision = number
	for _, function := range functions {
		revision.Spec.Pipeline = append(revision.Spec.Pipeline, xpextv1.PipelineStep{FunctionRef: &xpextv1.FunctionReference{Name: function}})
	}
	return revision
}

func newNewborn() *newborn {
	n := &newborn{
		xr: &infrav1.CloudStackMachine{ObjectMeta: fixture.Metadata("new")}, machine: &clusterv1.Machine{ObjectMeta: fixture.Metadata("new")},
		cluster:  fixture.NewCluster(),
		xrd:      &xpextv2.CompositeResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: fastpath.MachineComposition}},
		revision: revisionOf(2, "acme-function-cloudstack"),
	}
	n.xr.OwnerReferences = fixture.ControlledBy(clusterv1.GroupVersion, "Machine", "new")
	n.xr.Annotations = map[string]string{meta.AnnotationKeyReconciliationPaused: "true"}
	n.machine.Spec.ClusterName, n.machine.Spec.Bootstrap.DataSecretName = fixture.Cluster, new("bootstrap")
	n.xrd.Spec.DefaultCompositionRef = &xpextv2.CompositionReference{Name: fastpath.MachineComposition}
	n.infrastructure = fixture.NewInfrastructure("a")
	meta.AddFinalizer(n.infrastructure, fixture.CrossplaneFinalizer)
	return n
}

func (n *newborn) world(t *testing.T) *fixture.World {
	return fixture.NewWorld(t, append(n.others, n.xr, n.machine, n.cluster, n.xrd, n.revision, revisionOf(1, "older"), n.infrastructure)...)
}

func vms(w *fixture.World) fixture.Objects {
	return w.Children(func(child client.Object) bool { _, is := child.(*cloudv1.VirtualMachine); return is })
}

// observeVM plays the managed controller, if there is a VirtualMachine.
func observeVM(w *fixture.World, change func(*cloudv1.VirtualMachine)) {
	w.Helper()
	for _, child := range vms(w) {
		vm := child.(*cloudv1.VirtualMachine)
		vm.SetConditions(xpv2.ReconcileSuccess(), xpv2.Creating())
		change(vm)
		w.Must(w.Kube.Update(w.Context(), vm))
	}
}

func runs(vm *cloudv1.VirtualMachine) {
	vm.Status.HasRun, vm.Status.AtProvider.ID, vm.Status.AtProvider.CPUs, vm.Status.AtProvider.MemoryMiB = true, "id", 2, 4096
	vm.SetConditions(xpv2.Available())
}

func TestTheFastPathProvisionsAPausedClone(t *testing.T) {
	n := newNewborn()
	w := n.world(t)
	w.Reconcile(n.xr)
	w.Expect([]string{"new"}, fixture.NamesOf(vms(w)))
	w.Expect(&infrav1.Machinery{
		CompositionRef:         &corev1.LocalObjectReference{Name: fastpath.MachineComposition},
		CompositionRevisionRef: &corev1.LocalObjectReference{Name: "revision-2"},
		ResourceRefs:           []corev1.ObjectReference{{APIVersion: cloudv1.GroupVersion.String(), Kind: "VirtualMachine", Name: "new"}},
	}, n.xr.Spec.Crossplane)
	w.Expect("", fixture.ReportOf(n.xr))

	observeVM(w, func(*cloudv1.VirtualMachine) {})
	w.Reconcile(n.xr)
	w.Expect("Provisioning: waiting for VirtualMachine new", fixture.ReportOf(n.xr))

	observeVM(w, runs)
	w.Reconcile(n.xr)
	w.Expect(infrav1.ProviderIDPrefix+"id", n.xr.Spec.ProviderID)
	w.Expect(true, fastpath.AwaitsUnpause(n.xr) && fastpath.Pinned(vms(w)[0]))
	version := n.xr.ResourceVersion
	w.Reconcile(n.xr)
	w.Expect(version, n.xr.ResourceVersion)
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
		"a taken name": func(n *newborn) {
			n.others = fixture.Objects{&cloudv1.VirtualMachine{ObjectMeta: fixture.Metadata("new")}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNewborn()
			change(n)
			w, chosen := n.world(t), n.xr.Spec.Crossplane.DeepCopy()
			w.Reconcile(n.xr)
			w.Expect(false, meta.IsPaused(n.xr))
			w.Expect(chosen, n.xr.Spec.Crossplane)
			w.Expect(fixture.Objects{}, w.Children(func(child client.Object) bool { return len(child.GetOwnerReferences()) > 0 }))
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
			w.Reconcile(n.xr)
			observeVM(w, change)
			w.Reconcile(n.xr)
			w.Expect(false, meta.IsPaused(n.xr))
			w.Expect(false, n.xr.Status.Initialization.Provisioned)
			w.Expect(1, len(n.xr.Spec.Crossplane.ResourceRefs))
		})
	}
}

func TestCrossplaneIsToldOfAChildThatIsNoLongerWanted(t *testing.T) {
	n := newNewborn()
	n.others = fixture.Objects{fixture.ChildOf(n.xr, "ssh-2200", &cloudv1.PortForwardRule{})}
	n.others[0].SetLabels(map[string]string{cloudv1.LabelPart: "attachments"})
	w := n.world(t)
	w.Reconcile(n.xr)
	w.Expect(false, meta.IsPaused(n.xr))
	w.Expect("PortForwardRule", n.xr.Spec.Crossplane.ResourceRefs[0].Kind)
}

func TestAPauseAfterTheUnpauseIsTheUsers(t *testing.T) {
	n := newNewborn()
	n.xr.Finalizers = []string{fixture.CrossplaneFinalizer}
	w := n.world(t)
	w.Reconcile(n.xr)
	w.Expect(true, meta.IsPaused(n.xr))
	w.Expect(fixture.Objects{}, vms(w))
}

// TestACrashAfterEachWrite lets a process make some writes and no more, and then has a new one finish the work.
func TestACrashAfterEachWrite(t *testing.T) {
	const writes = 6 // The binding, the VirtualMachine, the provider ID, the pin, the status and the unpause.
	for allowed := range writes + 1 {
		t.Run(fmt.Sprint(allowed), func(t *testing.T) {
			n := newNewborn()
			w := n.world(t)
			request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(n.xr)}
			run := func(kube client.Client) (err error) {
				machines := fixture.NewMachines(kube, kube, &composite.Lister{Cache: kube})
				for _, r := range []reconcile.Reconciler{machines, machines, reconcile.AsReconciler(kube, machines.FastPath)} {
					if _, err = r.Reconcile(t.Context(), request); err != nil {
						return err
					}
					observeVM(w, runs)
				}
				return nil
			}
			w.Expect(allowed < writes, run(dyingAfter(w.Kube.(client.WithWatch), allowed)) != nil)
			w.Must(run(w.Kube))

			w.Must(w.Kube.Get(t.Context(), request.NamespacedName, n.xr))
			w.Expect([]string{"new"}, fixture.NamesOf(vms(w)))
			w.Expect([]string{infrav1.FinalizerTeardown, fixture.CrossplaneFinalizer}, n.xr.Finalizers)
			w.Expect(true, n.xr.Status.Initialization.Provisioned && !meta.IsPaused(n.xr) && len(n.xr.Spec.Crossplane.ResourceRefs) == 1)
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
		SubResourceApply: func(ctx context.Context, c client.Client, name string, o runtime.ApplyConfiguration,
			opts ...client.SubResourceApplyOption) error {
			return write(func() error { return c.SubResource(name).Apply(ctx, o, opts...) })
		},
	})
}

func TestTheUnpauseWaitsForQuietButNotForEver(t *testing.T) {
	p := &fastpath.Path{}
	fastpath.Saw(p, newNewborn().xr)
	now := time.Now()
	for _, c := range []struct {
		readyFor, quietFor time.Duration
		want               bool
	}{{time.Minute, 0, false}, {time.Minute, fastpath.QuietPeriod, true}, {fastpath.UnpauseTimeout, 0, true}} {
		at := now.Add(c.quietFor)
		if got := fastpath.UnpauseWait(p, at.Add(-c.readyFor), at) == 0; got != c.want {
			t.Errorf("ready for %s and quiet for %s: allowed is %t", c.readyFor, c.quietFor, got)
		}
	}
}

func TestOnlyStartingMachinesPutTheUnpauseOff(t *testing.T) {
	p, xr := &fastpath.Path{}, newNewborn().xr
	fastpath.Unpause(xr, true)
	fastpath.Saw(p, xr)
	if wait := fastpath.UnpauseWait(p, time.Now(), time.Now()); wait != 0 {
		t.Errorf("the next unpause waits %s for the last", wait)
	}
}

func TestACacheThatIsBehindRepeatsNoWrite(t *testing.T) {
	n := newNewborn()
	w := n.world(t)
	w.Reconcile(n.xr)
	observeVM(w, runs)
	behind := n.xr.DeepCopy()
	w.Reconcile(n.xr)
	w.Expect(true, n.xr.Status.Initialization.Provisioned)

	// The cache has every write but the status, and any further write fails.
	behind.Spec, behind.ResourceVersion = n.xr.Spec, previousVersion(w, n.xr)
	w.Cache.Client = interceptor.NewClient(dyingAfter(w.Kube.(client.WithWatch), 0), interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, opts ...client.GetOption) error {
			if xr, is := o.(*infrav1.CloudStackMachine); is {
				behind.DeepCopyInto(xr)
				return nil
			}
			return c.Get(ctx, key, o, opts...)
		},
	})
	w.Reconcile(n.xr)
}

func previousVersion(w *fixture.World, o client.Object) string {
	version, err := strconv.Atoi(o.GetResourceVersion())
	w.Must(err)
	return strconv.Itoa(version - 1)
}

func TestAnUntestedCrossplaneGetsThePlainPath(t *testing.T) {
	release := func(version string) func(*newborn) {
		return func(n *newborn) {
			labels := map[string]string{"app.kubernetes.io/version": version}
			n.others = fixture.Objects{
				&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "crossplane-system", Name: "crossplane", Labels: labels}},
			}
		}
	}
	for name, tc := range map[string]struct {
		change func(*newborn)
		fast   bool
	}{
		"the tested release":    {release(fastpath.TestedRelease + ".9"), true},
		"a build from source":   {release("0.0.1"), true},
		"a later release":       {release("2.99.0"), false},
		"a later major release": {release("3.4.0"), false},
		"a renamed finalizer":   {func(n *newborn) { n.infrastructure.Finalizers = []string{"apiextensions.crossplane.io/composite"} }, false},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNewborn()
			tc.change(n)
			w := n.world(t)
			w.Reconcile(n.xr)
			w.Expect([]bool{tc.fast, tc.fast}, []bool{meta.IsPaused(n.xr), len(vms(w)) == 1})
			w.Expect([]string{infrav1.FinalizerTeardown}, n.xr.Finalizers)
		})
	}
}
