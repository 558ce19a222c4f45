package adapter

import (
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestANewCloneWaitsForItsMachinesFirstStatus(t *testing.T) {
	for name, tc := range map[string]struct {
		age      time.Duration
		observed int64
		want     []string
	}{
		"without one":  {},
		"with one":     {observed: 1, want: []string{"new"}},
		"none in time": {age: firstStatusPatience + time.Second, want: []string{"new"}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNewborn()
			n.machine.CreationTimestamp, n.machine.Status.ObservedGeneration = metav1.NewTime(time.Now().Add(-tc.age)), tc.observed
			w := n.world(t)
			w.expect(tc.want == nil, w.retryOf(n.xr) > 0)
			w.expect(tc.want, namesOf(w.vms()))
		})
	}
}

// retryOf reconciles a machine, and returns when that asks to be repeated.
func (w *world) retryOf(xr client.Object) time.Duration {
	w.Helper()
	result, err := w.machines.Reconcile(w.Context(), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(xr)})
	w.must(err)
	return result.RequeueAfter
}

// clone has Cluster API make clones, with a pause before each.
func clone(g *gate, count int, every time.Duration) {
	for range count {
		time.Sleep(every)
		g.count(event.CreateEvent{Object: newNewborn().xr})
	}
}

func TestWhoWaitsForAFlood(t *testing.T) {
	flood := func(g *gate) { clone(g, 2*floodSize, 20*time.Millisecond) }
	for name, tc := range map[string]struct {
		before func(*gate, *newborn)
		waits  bool
	}{
		"a worker":            {func(g *gate, _ *newborn) { flood(g) }, true},
		"one of a large pool": {func(g *gate, _ *newborn) { clone(g, floodSize, 0) }, false},
		"one of a trickle":    {func(g *gate, _ *newborn) { clone(g, 2*floodSize, time.Second/floodRate) }, false},
		"a worker afterwards": {func(g *gate, _ *newborn) { flood(g); time.Sleep(floodLull) }, false},
		"one that has waited long": {func(g *gate, _ *newborn) {
			clone(g, int(floodPatience/(20*time.Millisecond)), 20*time.Millisecond)
		}, false},
		"a control-plane machine": {func(g *gate, n *newborn) {
			n.machine.Labels = map[string]string{clusterv1.MachineControlPlaneLabel: ""}
			flood(g)
		}, false},
		"a worker after a restart": {func(g *gate, n *newborn) {
			for range 2 * floodSize {
				g.count(event.CreateEvent{Object: n.xr, IsInInitialList: true})
			}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n, g := newNewborn(), newGate()
				n.machine.CreationTimestamp, n.machine.Status.ObservedGeneration = metav1.Now(), 1
				tc.before(g, n)
				w := n.world(t)
				w.machines.gate = g
				retry := w.retryOf(n.xr)
				w.expect(tc.waits, len(w.vms()) == 0)
				w.expect(tc.waits, retry > 0 && retry <= floodLull)

				// No event marks the end of a flood.
				time.Sleep(retry)
				w.reconcile(n.xr)
				w.expect([]string{"new"}, namesOf(w.vms()))
			})
		})
	}
}

func TestAFloodHoldsUpNoMachineThatIsUnderWay(t *testing.T) {
	n := newNewborn()
	n.machine.CreationTimestamp, n.machine.Status.ObservedGeneration = metav1.Now(), 1
	w := n.world(t)
	w.reconcile(n.xr)
	clone(w.machines.gate, 2*floodSize, 0)
	w.observeVM(runs)
	w.reconcile(n.xr)
	w.expect(true, n.xr.Status.Initialization.Provisioned)
}
