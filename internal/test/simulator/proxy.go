package simulator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"
)

const (
	// maxListeners bounds the sockets that one port range may take.
	maxListeners = 128
	// memberTimeout is how long one guest may take to accept a connection.
	memberTimeout = 5 * time.Second
)

// listenPublic opens a rule's ports on this machine and returns what closes
// them. A port that cannot be opened, such as a privileged one, is no reason
// to refuse the rule: DialFrom still reaches it.
func (c *cloud) listenPublic(ip *publicIP, public ports) func() {
	var listeners []net.Listener
	for port := public.start; port <= min(public.end, public.start+maxListeners-1); port++ {
		at := netip.AddrPortFrom(ip.address, uint16(port))
		l, err := listen(at.String())
		if err != nil {
			c.log.Warn("A simulated public port is unreachable from this machine", "address", at, "error", err)
			continue
		}
		listeners = append(listeners, l)
		c.workers.Go(func() { c.accept(l, at) })
	}
	return func() {
		for _, l := range listeners {
			_ = l.Close()
		}
	}
}

func (c *cloud) accept(l net.Listener, at netip.AddrPort) {
	defer context.AfterFunc(c.ctx, func() { _ = l.Close() })()
	for {
		client, err := l.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			c.sleep(c.ctx, 100*time.Millisecond) // probably out of descriptors
		default:
			c.workers.Go(func() { c.relay(client, at) })
		}
	}
}

func (c *cloud) relay(client net.Conn, at netip.AddrPort) {
	defer func() { _ = client.Close() }()
	source, err := netip.ParseAddrPort(client.RemoteAddr().String())
	if err != nil {
		return
	}
	server, err := c.connect(c.ctx, source.Addr(), at)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	defer context.AfterFunc(server.ctx, func() { _ = client.Close() })()

	c.workers.Go(func() {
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
	ruleID string
	ctx    context.Context
	cut    context.CancelFunc
}

// Close closes the connection and forgets it.
func (l *link) Close() error {
	err := l.Conn.Close()
	l.cut()
	return err
}

// cutLinks ends the connections made through a rule, or all for an empty ID.
func (g *guest) cutLinks(ruleID string) {
	for l := range g.links {
		if ruleID == "" || l.ruleID == ruleID {
			l.cut()
		}
	}
}

func (c *cloud) connect(ctx context.Context, source netip.Addr, to netip.AddrPort) (*link, error) {
	rt, err := c.route(source, to)
	if err != nil {
		return nil, err
	}
	if c.guests == nil || len(rt.vms) == 0 {
		return nil, errors.New("no guest is running behind the rule")
	}
	var errs []error
	for _, v := range rt.vms {
		l, err := c.dialGuest(ctx, v, rt)
		if err == nil {
			return l, nil
		}
		errs = append(errs, fmt.Errorf("VM %s: %w", v.id, err))
	}
	return nil, errors.Join(errs...)
}

func (c *cloud) dialGuest(ctx context.Context, v *vm, rt route) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, memberTimeout)
	defer cancel()
	conn, err := c.guests.Dial(ctx, v.id, rt.port)
	if err != nil {
		return nil, err
	}
	l := &link{Conn: conn, ruleID: rt.ruleID}
	l.ctx, l.cut = context.WithCancel(c.ctx)
	context.AfterFunc(l.ctx, func() {
		_ = conn.Close()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(v.links, l)
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	if !v.up || !rt.leadsTo(v) {
		l.cut()
		return nil, errors.New("it left the rule while connecting")
	}
	if v.links == nil {
		v.links = map[*link]bool{}
	}
	v.links[l] = true
	return l, nil
}
