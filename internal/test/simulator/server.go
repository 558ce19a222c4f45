// Package simulator is a strict, in-memory Apache CloudStack: its signed HTTP
// API, its asynchronous jobs and the part of its virtual router that forwards
// TCP. A second HTTP API stages faults and scenarios. docs/reference/simulator.md says
// what is modelled.
package simulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

const (
	apiPath = "/client/api"

	// Blocks above maxAddressBlock hold users' VIPs and guest addresses.
	maxAddressBlock = 249
	// A simulator holds a block by listening on this port of its first address.
	blockLockPort = 18250
)

// Options configures a simulator.
type Options struct {
	// Guests, if set, runs the software inside the VMs.
	Guests Guests
	// AddressBlock is N, from 1 to 249, in 127.N.0.0/16, the block of the public
	// addresses. Zero picks one that no other simulator on this machine holds.
	AddressBlock int
	// Wired is for a cloud with real routers and machines, which follow its Topology. It has
	// private addresses, relays nothing itself, and serves its API at PublicGateway, which the
	// network namespace must hold.
	Wired bool
	// Settings differ from those of a new CloudStack from the start. Generous is the usual choice.
	Settings Settings
	// Logger hears of public ports that cannot be opened; slog.Default if nil.
	Logger *slog.Logger
}

// Server is a running simulator.
type Server struct {
	*Relay
	cloud           *cloud
	url, controlURL string
	block           int
	user, admin     *account
	close           func() error
}

// Start starts a simulator, with plain HTTP on free ports.
func Start(opts Options) (*Server, error) {
	block, lock, err := holdBlock(opts.AddressBlock)
	if err != nil {
		return nil, err
	}
	plan := loopbackPlan(block)
	if opts.Wired {
		plan = wiredPlan
	}
	api, err := listen(netip.AddrPortFrom(plan.api, 0).String())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot listen for the API: %w", err), lock.Close())
	}
	control, err := listen("127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot listen for the control API: %w", err), api.Close(), lock.Close())
	}

	ctx, cancel := context.WithCancel(context.Background())
	c := newCloud(ctx, plan, opts.Guests, cmp.Or(opts.Logger, slog.Default()))
	c.relay = NewRelay(ctx, c.topology, c.guests, c.log)
	user := c.seed()
	if err := c.stageSettings(opts.Settings); err != nil {
		cancel()
		return nil, errors.Join(err, control.Close(), api.Close(), lock.Close())
	}

	mux := http.NewServeMux()
	mux.HandleFunc(apiPath, c.serveAPI)
	mux.HandleFunc(apiPath+"/{$}", c.serveAPI)
	apiServer, controlServer := c.serve(api, mux), c.serve(control, c.controlHandler())

	return &Server{
		Relay:      c.relay,
		cloud:      c,
		url:        "http://" + api.Addr().String() + apiPath,
		controlURL: "http://" + control.Addr().String(),
		block:      block,
		user:       user,
		admin:      c.admin,
		close: sync.OnceValue(func() error {
			// Under the lock, so that no handler starts a job after the wait begins.
			c.mu.Lock()
			cancel()
			c.mu.Unlock()
			err := errors.Join(apiServer.Close(), controlServer.Close())
			c.workers.Wait()
			c.relay.Wait()
			return errors.Join(err, lock.Close())
		}),
	}, nil
}

func (c *cloud) serve(l net.Listener, h http.Handler) *http.Server {
	srv := &http.Server{Handler: h, ReadHeaderTimeout: time.Minute}
	c.workers.Go(func() {
		if err := srv.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			c.log.Error("The simulator stopped serving", "address", l.Addr(), "error", err)
		}
	})
	return srv
}

func listen(address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp4", address)
}

func holdBlock(wanted int) (int, net.Listener, error) {
	if wanted < 0 || wanted > maxAddressBlock {
		return 0, nil, fmt.Errorf("address block %d is not between 1 and %d", wanted, maxAddressBlock)
	}
	candidates := []int{wanted - 1}
	if wanted == 0 {
		candidates = rand.Perm(maxAddressBlock)
	}
	var err error
	for _, i := range candidates {
		var lock net.Listener
		if lock, err = listen(fmt.Sprintf("127.%d.0.1:%d", i+1, blockLockPort)); err == nil {
			return i + 1, lock, nil
		}
	}
	return 0, nil, fmt.Errorf("cannot hold a block of loopback addresses: %w", err)
}

// Close stops the simulator and cuts its connections. It does not halt the guests.
func (s *Server) Close() error { return s.close() }

// URL returns the API endpoint, which ends in /client/api.
func (s *Server) URL() string { return s.url }

// ControlURL returns the base URL of the control API.
func (s *Server) ControlURL() string { return s.controlURL }

// Control returns a client of the control API.
func (s *Server) Control() *Control { return NewControl(s.controlURL) }

// AddressBlock returns N in 127.N.0.0/16, the block of the public addresses.
func (s *Server) AddressBlock() int { return s.block }

// User returns the current keys of an ordinary user.
func (s *Server) User() Keys { return s.keys(s.user) }

// Admin returns the current keys of the root admin.
func (s *Server) Admin() Keys { return s.keys(s.admin) }

func (s *Server) keys(a *account) Keys {
	s.cloud.mu.Lock()
	defer s.cloud.mu.Unlock()
	return a.keys
}
