package cloudserver

import (
	"context"
	"encoding/base64"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	// eventInterval is how often the follower asks whether anything has happened.
	eventInterval = 500 * time.Millisecond
	// fullInterval is how often it reads everything all the same, for what leaves no event.
	fullInterval = 30 * time.Second
)

// A follower makes guests and public ports match what the API reports. While the API is away they stay as they are, as real ones would.
type follower struct {
	*simulator.Relay
	server *Server
	scope  []string
	// guests is nil if nothing runs in the VMs, or real machines do.
	guests simulator.Guests
	stop   func()

	// reading lets one catchUp run at a time.
	reading  sync.Mutex
	topology atomic.Pointer[simulator.Topology]
	// ports has what closes each range of public ports that is open.
	ports map[publicPorts]func()
}

type publicPorts struct {
	address netip.Addr
	ports   simulator.PortRange
}

func follow(server *Server, scope []string, guests simulator.Guests, public netip.Prefix) *follower {
	ctx, cancel := context.WithCancel(context.Background())
	f := &follower{server: server, scope: scope, guests: guests, ports: map[publicPorts]func(){}}
	f.topology.Store(&simulator.Topology{PublicRange: public})
	f.Relay = simulator.NewRelay(ctx, f.Topology, guests, slog.Default())
	var running sync.WaitGroup
	running.Go(func() { f.run(ctx) })
	f.stop = func() {
		cancel()
		running.Wait()
		f.Wait()
	}
	return f
}

// Topology returns what the routers and machines were like at the last look. Do not modify it.
func (f *follower) Topology() simulator.Topology { return *f.topology.Load() }

func (f *follower) run(ctx context.Context) {
	var (
		seen     string
		lastRead time.Time
	)
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		started := time.Now()
		latest, err := f.server.Call(ctx, "listEvents", append(f.scope, "page", "1", "pagesize", "1")...)
		if err == nil && (string(latest) != seen || time.Since(lastRead) > fullInterval) && f.catchUp(ctx) == nil {
			seen, lastRead = string(latest), started
		}
		// A busy server gets most of the time for its own work.
		pause = min(max(eventInterval, 2*time.Since(started)), fullInterval/10)
	}
}

func (f *follower) catchUp(ctx context.Context) error {
	f.reading.Lock()
	defer f.reading.Unlock()
	s := f.server.steps(ctx)
	before, reported := f.Topology(), s.networking(f.scope)
	now := reported.topology(before, func(vmID string) []byte {
		encoded := result[struct{ UserData string }](s, "getVirtualMachineUserData", "virtualmachineid", vmID).UserData
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		s.fail(err)
		return decoded
	})
	if s.err != nil {
		return s.err
	}
	f.topology.Store(&now)
	if f.guests != nil {
		f.matchPorts(now)
		f.matchGuests(before, now)
	}
	return nil
}

func (f *follower) matchGuests(before, now simulator.Topology) {
	for _, was := range before.Machines {
		if was.Boot > 0 && machineIn(now, was.ID).Boot == 0 {
			f.guests.Halt(was.ID)
		}
	}
	for _, is := range now.Machines {
		if is.Boot > 0 && machineIn(before, is.ID).Boot == 0 {
			f.guests.Boot(is.Instance)
		}
	}
	f.Cut(func(vmID, ruleID string) bool { return !leadsTo(now, ruleID, machineIn(now, vmID)) })
}

// leadsTo reports whether a rule has a machine behind it, and that runs.
func leadsTo(t simulator.Topology, ruleID string, m simulator.Machine) bool {
	var guests []netip.Addr
	for _, r := range t.Routers {
		for _, member := range ruleIn(r.Balancers, ruleID).Members {
			guests = append(guests, member.Addr())
		}
		for _, forward := range r.Forwards {
			if forward.RuleID == ruleID {
				guests = append(guests, forward.Private)
			}
		}
	}
	return m.Boot > 0 && slices.ContainsFunc(guests, func(guest netip.Addr) bool { return slices.Contains(m.Addresses, guest.String()) })
}

func (f *follower) matchPorts(t simulator.Topology) {
	wanted := map[publicPorts]bool{}
	for _, r := range t.Routers {
		for _, b := range r.Balancers {
			port := int(b.Public.Port())
			wanted[publicPorts{b.Public.Addr(), simulator.PortRange{First: port, Last: port}}] = true
		}
		for _, forward := range r.Forwards {
			if forward.Protocol == "tcp" {
				wanted[publicPorts{forward.Public, forward.PublicPorts}] = true
			}
		}
	}
	for at, closePorts := range f.ports {
		if !wanted[at] {
			closePorts()
			delete(f.ports, at)
		}
	}
	for at := range wanted {
		if f.ports[at] == nil && t.PublicRange.Contains(at.address) {
			f.ports[at] = f.Listen(at.address, at.ports)
		}
	}
}
