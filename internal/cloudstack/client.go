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
	names          lookupCache
	jobs           jobLog
	expungeRefusal atomic.Pointer[refusal]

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
	c := &Client{endpoint: e, transport: t, keys: keys, scope: scope, members: map[string]memberList{}}
	c.vms = newCollection[VM](c, listVMs)
	c.rootVolumes = newCollection[Volume](c, listRootVolumes)
	c.networks = collectionOf(c, c.listNetworks)
	c.securityGroups = newCollection[SecurityGroup](c, listSecurityGroups)
	c.vpcs = newCollection[VPC](c, listVPCs)
	c.aclLists = newCollection[ACLList](c, listACLLists)
	c.aclItems = newCollection[ACLItem](c, listACLItems)
	c.publicIPs = newCollection[PublicIP](c, listPublicIPs)
	c.firewallRules = newFirewallCollection(c, listFirewallRules, onAddress)
	c.egressRules = newFirewallCollection(c, listEgressRules, isolatedEgress)
	c.routingRules = newFirewallCollection(c, listRoutingRules, routing)
	c.loadBalancerRules = newCollection[LoadBalancerRule](c, listLoadBalancerRules)
	c.portForwardRules = newCollection[PortForwardRule](c, listPortForwardRules)
	c.affinityGroups = newCollection[AffinityGroup](c, listAffinityGroups)
	c.kubernetesClusters = newCollection[KubernetesCluster](c, listKubernetesClusters)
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

// call encodes a request and makes it in the client's scope.
func (c *Client) call(ctx context.Context, r request) (reply, error) {
	params, err := encode(r)
	if err != nil {
		return reply{}, err
	}
	return c.sendInScope(ctx, params)
}

// sendInScope is the one place where the scope is applied, so that no operation
// can forget it.
func (c *Client) sendInScope(ctx context.Context, params url.Values) (reply, error) {
	if err := c.checkRelease(ctx, params.Get("command")); err != nil {
		return reply{}, err
	}
	if scopingOf(params.Get("command")) == inProject && c.scope.Project != "" {
		id, err := c.ProjectID(ctx)
		if err != nil {
			return reply{}, err
		}
		params = maps.Clone(params)
		params.Set("projectid", id)
	}
	return c.sendAsAccount(ctx, params)
}

func (c *Client) sendAsAccount(ctx context.Context, params url.Values) (reply, error) {
	keys := c.keys
	if scopingOf(params.Get("command")) != asOwner && c.scope.Account != "" {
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
