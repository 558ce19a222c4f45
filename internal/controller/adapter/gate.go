package adapter

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/event"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

const (
	// firstStatusPatience is for a Machine that Cluster API fails to report on, whose cause may show only on our side.
	firstStatusPatience = time.Minute

	// A flood begins with floodSize clones beyond floodRate each second, and lasts while they come faster than that.
	floodSize = 100
	floodRate = 5
	// floodLull is how long after its last clone a flood ends, and floodPatience how long a machine waits for that.
	floodLull     = 2 * time.Second
	floodPatience = 2 * time.Minute
)

// gate holds a new clone back while a write of ours would make Cluster API do more work.
type gate struct {
	clones *rate.Limiter

	mu         sync.Mutex
	floodUntil time.Time
}

func newGate() *gate { return &gate{clones: rate.NewLimiter(floodRate, floodSize)} }

// count notes a new machine, and lets its event pass.
func (g *gate) count(e event.CreateEvent) bool {
	if !e.IsInInitialList && starting(e.Object) && !g.clones.Allow() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.floodUntil = time.Now().Add(floodLull)
	}
	return true
}

// wait returns how long it is at least until a machine may be bound.
func (g *gate) wait(xr *infrav1.CloudStackMachine, machine *clusterv1.Machine) time.Duration {
	if !starting(xr) || xr.Spec.Binding != nil {
		return 0
	}
	return max(firstStatusWait(machine), g.floodWait(machine))
}

func hasStatus(machine *clusterv1.Machine) bool { return machine.Status.ObservedGeneration > 0 }

// firstStatusWait lasts until the Machine's first status is in the caches. Each write of ours has Cluster API
// reconcile the Machine, and from a cache that is behind it would make all its writes again.
func firstStatusWait(machine *clusterv1.Machine) time.Duration {
	if hasStatus(machine) {
		return 0
	}
	return time.Until(machine.CreationTimestamp.Add(firstStatusPatience))
}

// floodWait lets MachineSets finish first. One that has not made all its Machines in a minute drops the one that it
// is making, and goes over the others again before it makes more. A control plane's repair does not wait.
func (g *gate) floodWait(machine *clusterv1.Machine) time.Duration {
	if _, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]; controlPlane {
		return 0
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return min(time.Until(g.floodUntil), time.Until(machine.CreationTimestamp.Add(floodPatience)))
}
