// Package bench measures the project on the sandbox against a floor: the same Cluster API with a
// provider that does nothing. docs/performance.md describes the workload.
package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// How long CloudStack takes.
const (
	latency     = 20 * time.Millisecond
	deployTime  = 10 * time.Second
	destroyTime = 2 * time.Second
)

// A Workload is clusters of one MachineDeployment each, which are scaled up, left alone and deleted.
type Workload struct {
	Clusters int
	// Machines is the number in each cluster.
	Machines int
	// Isolated gives each cluster a network of its own, with a load balancer, instead of the shared one.
	Isolated bool
	// Idle is how long the clusters are left alone.
	Idle time.Duration
}

// Total returns the number of machines.
func (w Workload) Total() int { return w.Clusters * w.Machines }

func (w Workload) String() string {
	network := "a shared network"
	if w.Isolated {
		network = "isolated networks"
	}
	return fmt.Sprintf("%s in %s on %s", count(w.Total(), "machine"), count(w.Clusters, "cluster"), network)
}

// A Result is one run of a workload.
type Result struct {
	// Settle is the work that goes on after every machine is provisioned.
	Up, Settle, Idle, Down Phase
	// PeakMemory is each process's highest resident set since it started, in bytes.
	PeakMemory map[string]int
}

// A Rig is a management cluster on which workloads run, one at a time.
type Rig struct {
	*sandbox.Sandbox
	kube client.Client
	// watched has the objects that are awaited, so that waiting costs the API server next to nothing.
	watched cache.Cache
	stop    func() error
}

// StartProject starts a rig with the packages installed, as they ship.
func StartProject(ctx context.Context, options sandbox.Options) (*Rig, error) {
	options.WithoutKubeadm = true
	return StartWithKubeadm(ctx, options)
}

// StartWithKubeadm also starts the controllers that a claim's cluster needs.
func StartWithKubeadm(ctx context.Context, options sandbox.Options) (*Rig, error) {
	return start(ctx, options, func(*Rig, manager) error { return nil })
}

// StartFloor starts a rig without Crossplane, and with the provider that does nothing.
func StartFloor(ctx context.Context, options sandbox.Options) (*Rig, error) {
	options.WithoutCrossplane, options.WithoutKubeadm = true, true
	return start(ctx, options, func(r *Rig, mgr manager) error { return installFloor(ctx, r.ControlPlane, mgr) })
}

// Close stops the rig, and reports any process that crashed.
func (r *Rig) Close() error {
	err := errors.Join(r.stop(), r.Crashes())
	r.Stop()
	return err
}

func start(ctx context.Context, options sandbox.Options, install func(*Rig, manager) error) (*Rig, error) {
	options.WithoutExtras = true
	box, err := sandbox.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	r := &Rig{Sandbox: box}
	if err := r.connect(ctx, install); err != nil {
		box.Stop()
		return nil, err
	}
	return r, nil
}

func (r *Rig) connect(ctx context.Context, install func(*Rig, manager) error) error {
	if err := r.Cloud.Simulator.Control().UpdateSettings(ctx, simulator.Generous); err != nil {
		return err
	}
	err := r.Cloud.Simulator.Control().SetPace(ctx, simulator.Pace{
		LatencyMs:  int(latency.Milliseconds()),
		JobSeconds: map[string]float64{"deployVirtualMachine": deployTime.Seconds(), "destroyVirtualMachine": destroyTime.Seconds()},
	})
	if err != nil {
		return err
	}
	mgr, err := newManager(r.Config, apis.NewScheme())
	if err != nil {
		return err
	}
	if err := install(r, mgr); err != nil {
		return err
	}
	r.kube, r.watched = mgr.GetClient(), mgr.GetCache()
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(running) }()
	r.stop = func() error {
		cancel()
		return <-ended
	}
	if !r.watched.WaitForCacheSync(ctx) {
		return errors.Join(context.Cause(ctx), r.stop())
	}
	return nil
}
