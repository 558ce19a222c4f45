package fastpath

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/event"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

const (
	// firstStatusTimeout is for a Machine that Cluster API fails to report on, whose cause may show only on our side.
	firstStatusTimeout = time.Minute

	// A burst begins with burstSize clones beyond burstRate each second, and lasts while they come faster than that.
	burstSize = 100
	burstRate = 5
	// burstGap is how long after its last clone a burst ends, and burstTimeout how long a machine waits for that.
	burstGap     = 2 * time.Second
	burstTimeout = 2 * time.Minute
)

// A Gate holds a new clone back while a write of ours would make Cluster API do more work.
type Gate struct {
	clones *rate.Limiter

	mu         sync.Mutex
	burstUntil time.Time
}

// NewGate returns an open Gate.
func NewGate() *Gate { return &Gate{clones: rate.NewLimiter(burstRate, burstSize)} }

// Count notes a new machine, and lets its event pass.
func (g *Gate) Count(e event.CreateEvent) bool {
	if !e.IsInInitialList && starting(e.Object) && !g.clones.Allow() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.burstUntil = time.Now().Add(burstGap)
	}
	return true
}

// Wait returns how long it is at least until a machine may be bound.
func (g *Gate) Wait(xr *infrav1.CloudStackMachine, machine *clusterv1.Machine) time.Duration {
	if !starting(xr) || xr.Spec.Binding != nil {
		return 0
	}
	return max(firstStatusWait(machine), g.burstWait(machine))
}

// HasStatus reports whether Cluster API has reported on a Machine.
func HasStatus(machine *clusterv1.Machine) bool { return machine.Status.ObservedGeneration > 0 }

// firstStatusWait lasts until the Machine's first status is in the caches. Each write of ours has Cluster API
// reconcile the Machine, and from a cache that is behind it would make all its writes again.
func firstStatusWait(machine *clusterv1.Machine) time.Duration {
	if HasStatus(machine) {
		return 0
	}
	return time.Until(machine.CreationTimestamp.Add(firstStatusTimeout))
}

// burstWait lets MachineSets finish first. One that has not made all its Machines in a minute drops the one that it
// is making, and goes over the others again before it makes more. A control plane's repair does not wait.
func (g *Gate) burstWait(machine *clusterv1.Machine) time.Duration {
	if _, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]; controlPlane {
		return 0
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return min(time.Until(g.burstUntil), time.Until(machine.CreationTimestamp.Add(burstTimeout)))
}
