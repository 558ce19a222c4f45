// Package testcloud gives the sandbox and the tests one handle on either cloud: our simulator, or CloudStack's own server.
package testcloud

import (
	"context"
	"fmt"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// Options shape a cloud.
type Options struct {
	// Server is one that has been prepared. Without it, a simulator is started.
	Server *cloudserver.Server
	// Domain is the domain of the server that a test has to itself. Such a cloud counts its calls, and its user
	// may call nothing until SetRole.
	Domain string
	// AddressBlock is a simulator's.
	AddressBlock int
	// Guests runs the software inside the VMs, and Wired says that real routers and machines do.
	Guests simulator.Guests
	Wired  bool
}

// A Cloud has our simulator's catalogue and accounts. Its user has CloudStack's stock rights and limits.
type Cloud struct {
	running
	*simulator.Relay
	Controls

	// One of these is nil.
	Simulator *simulator.Server
	Server    *cloudserver.Cloud
}

type running interface {
	URL() string
	User() simulator.Keys
	Admin() simulator.Keys
	Topology() simulator.Topology
	Close() error
}

// Controls are those of simulator.Control that both clouds have.
type Controls interface {
	Calls(context.Context) (map[string]int, error)
	Inventory(context.Context) (simulator.Inventory, error)
	Expunge(context.Context) error
	SetRole(context.Context, simulator.Owner, []string) error
	SetLimits(context.Context, simulator.Owner, simulator.Limits) error
	RotateKeys(context.Context, simulator.Owner) (simulator.Keys, error)
	SetVMState(ctx context.Context, id, state string) error
	AddAccount(context.Context, simulator.Account) (simulator.Keys, error)
	AddServiceOffering(context.Context, simulator.ServiceOffering) (string, error)
	AddTemplate(context.Context, simulator.Template) (string, error)
	AddSharedNetwork(context.Context, simulator.SharedNetwork) (string, error)
	AddProject(context.Context, simulator.Project) (string, error)
}

// Start returns a cloud that serves. The context bounds only the start.
func Start(ctx context.Context, o Options) (*Cloud, error) {
	if o.Server != nil {
		c, err := o.Server.Open(ctx, cloudserver.Options{Domain: o.Domain, Guests: o.Guests, Wired: o.Wired, CountCalls: o.Domain != ""})
		if err != nil {
			return nil, err
		}
		return &Cloud{running: c, Relay: c.Relay, Controls: c, Server: c}, nil
	}
	s, err := simulator.Start(simulator.Options{Guests: o.Guests, Wired: o.Wired, AddressBlock: o.AddressBlock})
	if err != nil {
		return nil, fmt.Errorf("cannot start the simulator: %w", err)
	}
	return &Cloud{running: s, Relay: s.Relay, Controls: s.Control(), Simulator: s}, nil
}

// String says which cloud it is, and where.
func (c *Cloud) String() string {
	if c.Server != nil {
		return "CloudStack's own server at " + c.Server.API.URL
	}
	return "the CloudStack simulator at " + c.URL()
}

// AllowExpunge lets the user expunge VMs.
func (c *Cloud) AllowExpunge(ctx context.Context) error {
	if c.Server != nil {
		return c.Server.AllowExpunge(ctx)
	}
	return c.Simulator.Control().UpdateSettings(ctx, simulator.Settings{AllowExpunge: new(true)})
}

// Path returns the cloud's path for a domain of our simulator's, such as simulator.TenantDomain.
func (c *Cloud) Path(domain string) string {
	if c.Server != nil {
		return c.Server.Path(domain)
	}
	return domain
}

// Operator returns an API for calls in the user's account that the user's role does not limit.
func (c *Cloud) Operator(ctx context.Context) (cloudserver.API, error) {
	if c.Server != nil {
		return c.Server.OnBehalf(), nil
	}
	keys, err := c.Simulator.Control().UnrestrictedKeys(ctx, simulator.Owner{Account: simulator.UserAccount})
	return cloudserver.API{URL: c.URL(), Keys: keys}, err
}

// Administrator returns an API for calls as the root administrator.
func (c *Cloud) Administrator() cloudserver.API {
	if c.Server != nil {
		return c.Server.API
	}
	return cloudserver.API{URL: c.URL(), Keys: c.Admin()}
}
