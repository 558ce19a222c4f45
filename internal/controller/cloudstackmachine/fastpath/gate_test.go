package fastpath_test

import (
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackmachine/fastpath"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/fixture"
)

func TestANewCloneWaitsForItsMachinesFirstStatus(t *testing.T) {
	for name, tc := range map[string]struct {
		age      time.Duration
		observed int64
		want     []string
	}{
		"without one":  {},
		"with one":     {observed: 1, want: []string{"new"}},
		"none in time": {age: fastpath.FirstStatusTimeout + time.Second, want: []string{"new"}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNewborn()
			n.machine.CreationTimestamp, n.machine.Status.ObservedGeneration = metav1.NewTime(time.Now().Add(-tc.age)), tc.observed
			w := n.world(t)
			w.Expect(tc.want == nil, retryOf(w, n.xr) > 0)
			w.Expect(tc.want, fixture.NamesOf(vms(w)))
		})
	}
}

// retryOf reconciles a machine, and returns when that asks to be repeated.
func retryOf(w *fixture.World, xr client.Object) time.Duration {
	w.Helper()
	result, err := w.Machines.Reconcile(w.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(xr)})
	w.Must(err)
	return result.RequeueAfter
}

// clone has Cluster API make clones, with a pause before each.
func clone(g *fastpath.Gate, count int, every time.Duration) {
	for range count {
		time.Sleep(every)
		g.Count(event.CreateEvent{Object: newNewborn().xr})
	}
}

func TestWhoWaitsForABurst(t *testing.T) {
	burst := func(g *fastpath.Gate) { clone(g, 2*fastpath.BurstSize, 20*time.Millisecond) }
	for name, tc := range map[string]struct {
		before func(*fastpath.Gate, *newborn)
		waits  bool
	}{
		"a worker":            {func(g *fastpath.Gate, _ *newborn) { burst(g) }, true},
		"one of a large pool": {func(g *fastpath.Gate, _ *newborn) { clone(g, fastpath.BurstSize, 0) }, false},
		"one of a trickle":    {func(g *fastpath.Gate, _ *newborn) { clone(g, 2*fastpath.BurstSize, time.Second/fastpath.BurstRate) }, false},
		"a worker afterwards": {func(g *fastpath.Gate, _ *newborn) { burst(g); time.Sleep(fastpath.BurstGap) }, false},
		"one that has waited long": {func(g *fastpath.Gate, _ *newborn) {
			clone(g, int(fastpath.BurstTimeout/(20*time.Millisecond)), 20*time.Millisecond)
		}, false},
		"a control-plane machine": {func(g *fastpath.Gate, n *newborn) {
			n.machine.Labels = map[string]string{clusterv1.MachineControlPlaneLabel: ""}
			burst(g)
		}, false},
		"a worker after a restart": {func(g *fastpath.Gate, n *newborn) {
			for range 2 * fastpath.BurstSize {
				g.Count(event.CreateEvent{Object: n.xr, IsInInitialList: true})
			}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n, g := newNewborn(), fastpath.NewGate()
				n.machine.CreationTimestamp, n.machine.Status.ObservedGeneration = metav1.Now(), 1
				tc.before(g, n)
				w := n.world(t)
				w.Machines.FastPath.Gate = g
				retry := retryOf(w, n.xr)
				w.Expect(tc.waits, len(vms(w)) == 0)
				w.Expect(tc.waits, retry > 0 && retry <= fastpath.BurstGap)

				// No event marks the end of a burst.
				time.Sleep(retry)
				w.Reconcile(n.xr)
				w.Expect([]string{"new"}, fixture.NamesOf(vms(w)))
			})
		})
	}
}

func TestABurstHoldsUpNoMachineThatIsUnderWay(t *testing.T) {
	n := newNewborn()
	n.machine.CreationTimestamp, n.machine.Status.ObservedGeneration = metav1.Now(), 1
	w := n.world(t)
	w.Reconcile(n.xr)
	clone(w.Machines.FastPath.Gate, 2*fastpath.BurstSize, 0)
	observeVM(w, runs)
	w.Reconcile(n.xr)
	w.Expect(true, n.xr.Status.Initialization.Provisioned)
}
