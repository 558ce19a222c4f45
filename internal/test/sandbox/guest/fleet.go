// Package guest plays the operating system of the simulator's virtual machines.
//
// A VM whose user data runs kubeadm becomes a Node of a workload cluster, which
// has a real kube-apiserver. A guest knows only what a real one would, and
// reaches its cluster only through the simulated network, so wrong user data or
// a wrong rule keeps it from joining. docs/reference/simulator.md lists what is simulated.
package guest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// Options configure a Fleet.
type Options struct {
	// Dir receives each guest's log, and each workload cluster's keys and log.
	Dir string
	// APIServerBinary is the path of kube-apiserver.
	APIServerBinary string
	// EtcdURL is a plain HTTP etcd, in which each workload cluster takes a prefix of its own.
	EtcdURL string
}

// Phase says how far a guest has come.
type Phase string

// The phases of a guest.
const (
	// Plain is a running VM whose user data does not run kubeadm.
	Plain Phase = "Plain"
	// Bootstrapping is a guest that is still trying to become a Node.
	Bootstrapping Phase = "Bootstrapping"
	// Joined is a running guest that has registered its Node.
	Joined Phase = "Joined"
	// Failed is a guest whose user data can never work.
	Failed Phase = "Failed"
	// Halted is a VM that was stopped or destroyed.
	Halted Phase = "Halted"
)

// Status is what a look at a guest's console would tell.
type Status struct {
	Phase Phase
	// Reason says why the guest is Plain, Failed, or still Bootstrapping.
	Reason string
}

// Fleet runs the guests of one cloud.
type Fleet struct {
	options Options
	// ctx ends with Close, which then waits for tasks.
	ctx   context.Context
	stop  context.CancelFunc
	tasks sync.WaitGroup

	mu     sync.Mutex
	cloud  *simulator.Relay
	guests map[string]*guest
	// clusters is keyed by the API server's certificate, which tells a joining
	// guest which cluster answered at its endpoint.
	clusters map[string]*cluster
	// ages are those of the next control-plane guests' certificates.
	ages []time.Duration
}

var _ simulator.Guests = (*Fleet)(nil)

// New returns a Fleet with no guests.
func New(options Options) (*Fleet, error) {
	if options.Dir == "" || options.APIServerBinary == "" || options.EtcdURL == "" {
		return nil, errors.New("guests need a folder, a kube-apiserver and an etcd URL")
	}
	if err := os.MkdirAll(options.Dir, 0o750); err != nil {
		return nil, fmt.Errorf("cannot create the guests' folder: %w", err)
	}
	f := &Fleet{options: options, guests: map[string]*guest{}, clusters: map[string]*cluster{}}
	f.ctx, f.stop = context.WithCancel(context.Background())
	return f, nil
}

// Attach gives the guests their network. Until then, none can bootstrap.
func (f *Fleet) Attach(cloud *simulator.Relay) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cloud = cloud
}

// Backdate gives each of the next control-plane guests certificates that were issued that long ago.
func (f *Fleet) Backdate(ages ...time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ages = ages
}

func (f *Fleet) nextAge() (age time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.ages) > 0 {
		age, f.ages = f.ages[0], f.ages[1:]
	}
	return age
}

// Boot powers a guest on, and returns at once. A guest that was a Node before becomes that Node again.
func (f *Fleet) Boot(vm simulator.Instance) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() != nil {
		return
	}
	g, ok := f.guests[vm.ID]
	if !ok {
		g = newGuest(f, vm)
		f.guests[vm.ID] = g
	}
	g.powerOn(vm)
}

// Halt powers a guest off, and returns at once.
func (f *Fleet) Halt(id string) {
	if g := f.guest(id); g != nil {
		g.powerOff()
	}
}

// Dial connects to a port of a guest. Only the API port of a control-plane guest is open.
func (f *Fleet) Dial(ctx context.Context, id string, port int) (net.Conn, error) {
	if g := f.guest(id); g != nil {
		if m := g.membership(); m != nil && m.plan.controlPlane() && m.plan.apiPort == port {
			return m.dialAPIServer(ctx)
		}
	}
	return nil, fmt.Errorf("port %d of VM %s: %w", port, id, syscall.ECONNREFUSED)
}

// Status reports on a VM's guest. It returns false for a VM that has never booted.
func (f *Fleet) Status(id string) (Status, bool) {
	g := f.guest(id)
	if g == nil {
		return Status{}, false
	}
	return g.currentStatus(), true
}

// Close halts every guest, and waits until their API servers have ended.
func (f *Fleet) Close() error {
	f.mu.Lock()
	f.stop()
	f.mu.Unlock()
	f.tasks.Wait()
	return nil
}

func (f *Fleet) guest(id string) *guest {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.guests[id]
}

func (f *Fleet) network() (*simulator.Relay, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cloud == nil {
		return nil, errors.New("the guests are not attached to a cloud")
	}
	return f.cloud, nil
}

func (f *Fleet) addCluster(c *cluster) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clusters[string(c.servingCert.Leaf.Raw)] = c
}

func (f *Fleet) clusterServing(certificate []byte) *cluster {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.clusters[string(certificate)]
}
