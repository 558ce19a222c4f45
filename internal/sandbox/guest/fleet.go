// Package guest plays the operating system of the simulator's virtual machines.
package guest

import (
	"context"
	"fmt"
	"net"
	"syscall"

	"github.com/provider-cloudstack/provider-cloudstack/internal/simulator"
)

// Options configure a Fleet.
type Options struct {
	// Dir receives state and logs.
	Dir string
	// APIServerBinary is the path of kube-apiserver.
	APIServerBinary string
	// EtcdURL is a plain HTTP etcd, in which each workload cluster takes a prefix of its own.
	EtcdURL string
}

// Fleet runs the guests of one simulator.
type Fleet struct {
	options Options
	cloud   *simulator.Server
}

// New returns a Fleet with no guests.
func New(options Options) (*Fleet, error) { return &Fleet{options: options}, nil }

// Attach gives the guests their network. Call it before the first VM starts.
func (f *Fleet) Attach(cloud *simulator.Server) { f.cloud = cloud }

// Boot powers a guest on.
func (f *Fleet) Boot(simulator.Instance) {}

// Halt powers a guest off.
func (f *Fleet) Halt(string) {}

// Dial connects to a port of a guest.
func (f *Fleet) Dial(_ context.Context, id string, port int) (net.Conn, error) {
	return nil, fmt.Errorf("port %d of VM %s: %w", port, id, syscall.ECONNREFUSED)
}

// Close stops every guest and API server.
func (f *Fleet) Close() error { return nil }
