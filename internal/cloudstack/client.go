package cloudstack

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
)

// Client calls one CloudStack with one set of credentials and one scope. It is
// safe for concurrent use. Get one from a Pool.
type Client struct {
	endpoint  *endpoint
	transport http.RoundTripper
	keys      keyPair
	scope     Scope
	used      atomic.Pointer[time.Time]

	// identity holds the resolved scope, apart from lookups so that
	// ForgetLookups does not cost the calls that find it.
	identity lookupCache
	lookups  lookupCache
	// names holds the lookups that decide what a VM is made of.
	names lookupCache
	// jobs has a loggedJob for each ID.
	jobs          *cache.Expiring
	expungeDenial atomic.Pointer[denial]

	vms                *Collection[VM]
	rootVolumes        *Collection[Volume]
	networks           *Collection[Network]
	vpcs               *Collection[VPC]
	aclLists           *Collection[ACLList]
	aclItems           *Collection[ACLItem]
	publicIPs          *Collection[PublicIP]
	firewallRules      *Collection[FirewallRule]
	egressRules        *Collection[FirewallRule]
	routingRules       *Collection[FirewallRule]
	loadBalancerRules  *Collection[LoadBalancerRule]
	portForwardRules   *Collection[PortForwardRule]
	affinityGroups     *Collection[AffinityGroup]
	securityGroups     *Collection[SecurityGroup]
	kubernetesClusters *Collection[KubernetesCluster]

	membersMu sync.Mutex
	members   map[string]memberList
}

func newClient(e *endpoint, t http.RoundTripper, keys keyPair, scope Scope) *Client {
	c := &Client{endpoint: e, transport: t, keys: keys, scope: scope, jobs: cache.NewExpiring(), members: map[string]memberList{}}
	c.jobs.AllowExpiredGet = true // A job that is cancelled at the end of its lifetime is seen a little later.
	c.vms = newCollection[VM](c, listVMs())
	c.rootVolumes = newCollection[Volume](c, listVolumes(VolumeRoot))
	c.networks = collectionOf(c, c.listNetworks)
	c.securityGroups = newCollection[SecurityGroup](c, bare(api.SecurityGroup.ListSecurityGroups))
	c.vpcs = newCollection[VPC](c, bare(api.VPC.ListVPCs))
	c.aclLists = newCollection[ACLList](c, bare(api.NetworkACL.ListNetworkACLLists))
	c.aclItems = newCollection[ACLItem](c, bare(api.NetworkACL.ListNetworkACLs))
	c.publicIPs = newCollection[PublicIP](c, listPublicIPs())
	c.firewallRules = newFirewallCollection(c, bare(api.Firewall.ListFirewallRules), onAddress)
	c.egressRules = newFirewallCollection(c, bare(api.Firewall.ListEgressFirewallRules), isolatedEgress)
	c.routingRules = newFirewallCollection(c, bare(api.Firewall.ListRoutingFirewallRules), routing)
	c.loadBalancerRules = newCollection[LoadBalancerRule](c, bare(api.LoadBalancer.ListLoadBalancerRules))
	c.portForwardRules = newCollection[PortForwardRule](c, bare(api.Firewall.ListPortForwardingRules))
	c.affinityGroups = newCollection[AffinityGroup](c, bare(api.AffinityGroup.ListAffinityGroups))
	c.kubernetesClusters = newCollection[KubernetesCluster](c, listKubernetesClusters())
	c.markUsed()
	return c
}

// URL is the address of the API that the client calls.
func (c *Client) URL() string { return c.endpoint.url }

// Format keeps the keys out of every fmt verb.
func (c *Client) Format(f fmt.State, _ rune) {
	_, _ = f.Write([]byte("CloudStack client for " + c.URL()))
}

func (c *Client) markUsed() {
	now := time.Now()
	c.used.Store(&now)
}

// call is the one place where the scope is applied, so that no operation can forget it.
func (c *Client) call(ctx context.Context, params url.Values) (reply, error) {
	command := params.Get("command")
	if command == "" {
		return reply{}, errorf(InvalidParameter, "the parameters of a call cannot be encoded")
	}
	if err := c.checkRelease(ctx, command); err != nil {
		return reply{}, err
	}
	if scopingOf(command) == inProject && c.scope.Project != "" {
		id, err := c.ProjectID(ctx)
		if err != nil {
			return reply{}, err
		}
		params = maps.Clone(params)
		params.Set("projectid", id)
	}
	keys := c.keys
	if scopingOf(command) != asOwner && c.scope.Account != "" {
		account, err := c.account(ctx)
		if err != nil {
			return reply{}, err
		}
		keys = account.keys
	}
	r, err := c.send(ctx, keys, params)
	// The account's keys were rotated, or the project was replaced.
	if kind := KindOf(err); kind == InvalidScope || (kind == AuthenticationFailed && keys != c.keys) {
		c.identity.forget()
	}
	return r, err
}
