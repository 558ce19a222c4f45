package cloudserver

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"path"
	"strings"
	"sync"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// wiredDomain has the public addresses of real nodes to itself, so that no other account is given one.
const wiredDomain = rootDomain + "/real-nodes"

// Options shape a Cloud.
type Options struct {
	// Domain is the path of the domain that stands for our simulator's ROOT. It is ROOT itself by default.
	// Any other has only the account of the user, who may call nothing until SetRole.
	Domain string
	// Guests, if set, runs the software inside the VMs.
	Guests simulator.Guests
	// Wired is for real routers and machines, which follow the Topology. Their domain is emptied first,
	// and the API is served at simulator.PublicGateway, which the network namespace must hold.
	Wired bool
	// CountCalls gives the cloud a URL of its own, at which its calls are counted.
	CountCalls bool
}

// A Cloud is one domain of a server, with our simulator's accounts. Its guests and routers follow what the API reports.
type Cloud struct {
	*Server
	*follower
	domain, domainID string
	front            *front

	mu   sync.Mutex
	user Account
}

// Open makes what is missing of the accounts, and starts to follow them. The context bounds only the start.
func (s *Server) Open(ctx context.Context, options Options) (_ *Cloud, err error) {
	c, frontAddress := &Cloud{Server: s, domain: cmp.Or(options.Domain, rootDomain)}, netip.MustParseAddr("127.0.0.1")
	steps, public := s.steps(ctx), netip.PrefixFrom(netip.AddrFrom4([4]byte{127, publicBlock, 0, 0}), 16)
	if options.Wired {
		c.domain, frontAddress, public = wiredDomain, simulator.PublicGateway.Addr(), simulator.PublicGateway.Masked()
	}
	c.domainID = steps.domain(c.domain)
	if options.Wired {
		c.empty(steps)
	}
	c.addAccounts(steps)
	if options.Wired {
		c.dedicateAddresses(steps)
	}
	if steps.err != nil {
		return nil, fmt.Errorf("cannot make the accounts of %s: %w", c.domain, steps.err)
	}
	if options.CountCalls || options.Wired {
		if c.front, err = startFront(ctx, frontAddress, s.API); err != nil {
			return nil, err
		}
	}
	c.follower = follow(s, c.scope(), options.Guests, public)
	return c, nil
}

// scope are the parameters with which a list has all of the domain, its projects and the domains below it.
func (c *Cloud) scope() []string {
	return pairs("domainid", c.domainID, "isrecursive", "true", "listall", "true", "projectid", "-1")
}

// Path returns the server's path for a domain of our simulator's, such as simulator.TenantDomain.
func (c *Cloud) Path(domain string) string {
	return path.Join(c.domain, strings.TrimPrefix(domain, rootDomain))
}

// addAccounts makes no more than it must, because the server takes seconds to check a new account's role against the caller's.
func (c *Cloud) addAccounts(s *steps) {
	role := s.role(simulator.RoleUser)
	switch c.domain {
	case rootDomain:
		s.keyPair()
		s.keyPair(s.account(simulator.TenantAccount, s.domain(simulator.TenantDomain), role).owner()...)
	case wiredDomain:
	default:
		role = c.ownRole(s, nil)
	}
	c.user = s.account(simulator.UserAccount, c.domainID, role)
	s.keyPair(c.user.owner()...)
	s.keyPair("projectid", s.project("team-a", c.user))
}

func (c *Cloud) dedicateAddresses(s *steps) {
	block := simulator.PublicGateway.Addr().As4()
	block[2] = 100
	s.publicRange(s.find("listZones", zonePlans[0].name), netip.AddrFrom4(block), "domainid", c.domainID)
	s.do("updateConfiguration", "accountid", c.user.ID, "name", "use.system.public.ips", "value", "false")
}

// empty deletes the domain's projects and accounts, with all that they hold.
func (c *Cloud) empty(s *steps) {
	for _, project := range list[Named](s, "listProjects", "domainid", c.domainID, "listall", "true") {
		s.do("deleteProject", "id", project.ID, "cleanup", "true")
	}
	for _, account := range list[Named](s, "listAccounts", "domainid", c.domainID, "details", "min") {
		s.do("deleteAccount", "id", account.ID)
	}
}

// Close stops following, and cuts the guests' connections. All stays as it is on the server.
func (c *Cloud) Close() error {
	c.stop()
	if c.front == nil {
		return nil
	}
	return c.front.server.Close()
}

// URL returns the API endpoint.
func (c *Cloud) URL() string {
	if c.front == nil {
		return c.API.URL
	}
	return c.front.url
}

// User returns the current keys of an ordinary user, with CloudStack's stock rights and limits.
func (c *Cloud) User() simulator.Keys { return c.userAccount().Keys }

// Admin returns the root administrator's keys.
func (c *Cloud) Admin() simulator.Keys { return c.Keys }

func (c *Cloud) userAccount() Account {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.user
}
