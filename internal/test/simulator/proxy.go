package simulator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// maxListeners bounds the sockets that one port range may take.
	maxListeners = 128
	// memberTimeout is how long one guest may take to accept a connection.
	memberTimeout = 5 * time.Second
)

// A Relay carries TCP connections to and from guests, as the routers of a Topology would.
type Relay struct {
	ctx      context.Context
	topology func() Topology
	guests   Guests
	log      *slog.Logger
	workers  sync.WaitGroup

	mu    sync.Mutex
	links map[*link]bool
	// turns counts each rule's connections, so that its members take turns.
	turns map[string]int
}

// NewRelay returns a relay that ends with the context. It asks for the topology at each connection.
func NewRelay(ctx context.Context, topology func() Topology, guests Guests, log *slog.Logger) *Relay {
	return &Relay{ctx: ctx, topology: topology, guests: guests, log: log, links: map[*link]bool{}, turns: map[string]int{}}
}

// Wait returns once the context has ended, and the ports are closed.
func (r *Relay) Wait() { r.workers.Wait() }

// AllowsEgress reports whether a VM may open a TCP connection out of its
// default network, judged by HTTPS to an address on the Internet.
func (r *Relay) AllowsEgress(id string) bool {
	s, err := r.topology().seatOf(id)
	return err == nil && s.router.letsOut(s.address, outside)
}

// DialFrom connects a VM to a public address and port, as its virtual router
// would. Within one network the source is the guest's address, and egress rules
// play no part, though a tier's ACL does. Elsewhere it is the source NAT address.
//
// The error wraps ErrNotPublic if the host is not a public address, and
// ErrBlocked if the rules stop the connection.
func (r *Relay) DialFrom(ctx context.Context, id string, hostport string) (net.Conn, error) {
	to, _ := netip.ParseAddrPort(hostport) // What is no address is not a public one.
	source, err := r.topology().sourceOf(id, to)
	var conn *link
	if err == nil {
		conn, err = r.connect(ctx, source, to)
	}
	if err != nil {
		return nil, fmt.Errorf("dial %s from VM %s: %w", hostport, id, err)
	}
	return conn, nil
}

// DialVM connects to a port of a VM on a shared or routed network, as a client with the source address would.
// The error wraps ErrBlocked if the VM's security groups, or the router's rules or ACL, stop the connection.
func (r *Relay) DialVM(ctx context.Context, source netip.Addr, id string, port int) (net.Conn, error) {
	if !r.topology().admits(source, backend{id, port}) {
		return nil, fmt.Errorf("%w: VM %s does not admit %s to port %d", ErrBlocked, id, source, port)
	}
	return r.guests.Dial(ctx, id, port)
}

// Listen opens a rule's ports on this machine and returns what closes
// them. A port that cannot be opened, such as a privileged one, is no reason
// to refuse the rule: DialFrom still reaches it.
func (r *Relay) Listen(public netip.Addr, ports PortRange) func() {
	var listeners []net.Listener
	for port := ports.First; port <= min(ports.Last, ports.First+maxListeners-1); port++ {
		at := netip.AddrPortFrom(public, uint16(port))
		l, err := listen(at.String())
		if err != nil {
			r.log.Warn("A simulated public port is unreachable from this machine", "address", at, "error", err)
			continue
		}
		listeners = append(listeners, l)
		r.workers.Go(func() { r.accept(l, at) })
	}
	return func() {
		for _, l := range listeners {
			_ = l.Close()
		}
	}
}

func (r *Relay) accept(l net.Listener, at netip.AddrPort) {
	defer context.AfterFunc(r.ctx, func() { _ = l.Close() })()
	for {
		client, err := l.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // probably out of descriptors
		default:
			r.workers.Go(func() { r.relay(client, at) })
		}
	}
}

func (r *Relay) relay(client net.Conn, at netip.AddrPort) {
	defer func() { _ = client.Close() }()
	source, err := netip.ParseAddrPort(client.RemoteAddr().String())
	if err != nil {
		return
	}
	server, err := r.connect(r.ctx, source.Addr(), at)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	defer context.AfterFunc(server.ctx, func() { _ = client.Close() })()
	r.workers.Go(func() {
		// A client that has only finished sending still awaits its reply.
		_, err := io.Copy(server, client)
		if half, ok := server.Conn.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			_ = server.Close()
		}
	})
	_, _ = io.Copy(client, server) // either side may end the connection in any way
}

// link is a connection to a guest, which ends when its rule or VM does.
type link struct {
	net.Conn
	vmID, ruleID string
	ctx          context.Context
	cut          context.CancelFunc
}

// Close closes the connection and forgets it.
func (l *link) Close() error {
	err := l.Conn.Close()
	l.cut()
	return err
}

// Cut ends the connections for which a function is true.
func (r *Relay) Cut(ends func(vmID, ruleID string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for l := range r.links {
		if ends(l.vmID, l.ruleID) {
			l.cut()
		}
	}
}

func (r *Relay) connect(ctx context.Context, source netip.Addr, to netip.AddrPort) (*link, error) {
	rt, err := r.topology().route(source, to)
	if err != nil {
		return nil, err
	}
	if r.guests == nil || len(rt.targets) == 0 {
		return nil, errors.New("no guest is running behind the rule")
	}
	r.mu.Lock()
	start := r.turns[rt.ruleID] % len(rt.targets)
	r.turns[rt.ruleID]++
	r.mu.Unlock()

	var errs []error
	for _, guest := range slices.Concat(rt.targets[start:], rt.targets[:start]) {
		l, err := r.dialGuest(ctx, rt.ruleID, guest)
		if err == nil {
			if now, _ := r.topology().route(source, to); slices.Contains(now.targets, guest) {
				return l, nil
			}
			l.cut()
			err = errors.New("it left the rule while connecting")
		}
		errs = append(errs, fmt.Errorf("VM %s: %w", guest.vmID, err))
	}
	return nil, errors.Join(errs...)
}

func (r *Relay) dialGuest(ctx context.Context, ruleID string, guest backend) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, memberTimeout)
	defer cancel()
	conn, err := r.guests.Dial(ctx, guest.vmID, guest.port)
	if err != nil {
		return nil, err
	}
	l := &link{Conn: conn, vmID: guest.vmID, ruleID: ruleID}
	l.ctx, l.cut = context.WithCancel(r.ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.links[l] = true
	context.AfterFunc(l.ctx, func() {
		_ = conn.Close()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.links, l)
	})
	return l, nil
}
