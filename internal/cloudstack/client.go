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
// safe for concurrent use. Get one from a Pool. Its collections have what the scope has in every zone.
type Client struct {
	// VMs may lack, for an ordinary user, those that are destroyed but not yet expunged. DeployVM does not outdate a
	// cached List, so that a fleet can watch its deploys through one. Get, Named and Find still see a new VM at once.
	VMs *Collection[VM]
	// Networks includes those that the scope may only use.
	Networks *Collection[Network]
	VPCs     *Collection[VPC]
	// ACLLists includes the built-in ones.
	ACLLists *Collection[ACLList]
	ACLItems *Collection[ACLItem]
	// PublicIPs are the addresses that are allocated. Their name is the address.
	PublicIPs *Collection[PublicIP]
	// FirewallRules are on public addresses, EgressRules on networks behind NAT, and RoutingFirewallRules on routed networks.
	FirewallRules        *Collection[FirewallRule]
	EgressRules          *Collection[FirewallRule]
	RoutingFirewallRules *Collection[FirewallRule]
	LoadBalancerRules    *Collection[LoadBalancerRule]
	PortForwardRules     *Collection[PortForwardRule]
	SecurityGroups       *Collection[SecurityGroup]
	// AffinityGroups keep their cached VMIDs when a VM is deployed or destroyed.
	AffinityGroups *Collection[AffinityGroup]
	// KubernetesClusters are the externally managed ones. Where the service is switched off, CloudStack answers as it
	// does to a wrong key: see Capabilities.KubernetesService.
	KubernetesClusters *Collection[KubernetesCluster]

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

	rootVolumes *Collection[Volume]
	membersMu   sync.Mutex
	members     map[string]memberList
}

func newClient(e *endpoint, t http.RoundTripper, keys keyPair, scope Scope) *Client {
	c := &Client{endpoint: e, transport: t, keys: keys, scope: scope, jobs: cache.NewExpiring(), members: map[string]memberList{}}
	c.jobs.AllowExpiredGet = true // A job that is cancelled at the end of its lifetime is seen a little later.
	c.VMs = newCollection[VM](c, listVMs())
	c.rootVolumes = newCollection[Volume](c, listVolumes(VolumeRoot))
	c.Networks = collectionOf(c, c.listNetworks)
	c.SecurityGroups = newCollection[SecurityGroup](c, bare(api.SecurityGroup.ListSecurityGroups))
	c.VPCs = newCollection[VPC](c, bare(api.VPC.ListVPCs))
	c.ACLLists = newCollection[ACLList](c, bare(api.NetworkACL.ListNetworkACLLists))
	c.ACLItems = newCollection[ACLItem](c, bare(api.NetworkACL.ListNetworkACLs))
	c.PublicIPs = newCollection[PublicIP](c, listPublicIPs())
	c.FirewallRules = newFirewallCollection(c, bare(api.Firewall.ListFirewallRules), onAddress)
	c.EgressRules = newFirewallCollection(c, bare(api.Firewall.ListEgressFirewallRules), isolatedEgress)
	c.RoutingFirewallRules = newFirewallCollection(c, bare(api.Firewall.ListRoutingFirewallRules), routing)
	c.LoadBalancerRules = newCollection[LoadBalancerRule](c, bare(api.LoadBalancer.ListLoadBalancerRules))
	c.PortForwardRules = newCollection[PortForwardRule](c, bare(api.Firewall.ListPortForwardingRules))
	c.AffinityGroups = newCollection[AffinityGroup](c, bare(api.AffinityGroup.ListAffinityGroups))
	c.KubernetesClusters = newCollection[KubernetesCluster](c, listKubernetesClusters())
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
