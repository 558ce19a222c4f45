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
	names         lookupCache
	jobs          jobLog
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
	c := &Client{endpoint: e, transport: t, keys: keys, scope: scope, members: map[string]memberList{}}
	// With the default details, the server gathers statistics for every VM.
	c.vms = newCollection[VM](c, request("listVirtualMachines", args{"details": "nics,tmpl,servoff,affgrp,secgrp", "isvnf": false}))
	c.rootVolumes = newCollection[Volume](c, request("listVolumes", args{"type": VolumeRoot}))
	c.networks = collectionOf(c, c.listNetworks)
	c.securityGroups = newCollection[SecurityGroup](c, request("listSecurityGroups"))
	c.vpcs = newCollection[VPC](c, request("listVPCs"))
	c.aclLists = newCollection[ACLList](c, request("listNetworkACLLists"))
	c.aclItems = newCollection[ACLItem](c, request("listNetworkACLs"))
	c.publicIPs = newCollection[PublicIP](c, request("listPublicIpAddresses", args{"allocatedonly": true}))
	c.firewallRules = newFirewallCollection(c, request("listFirewallRules"), onAddress)
	c.egressRules = newFirewallCollection(c, request("listEgressFirewallRules"), isolatedEgress)
	c.routingRules = newFirewallCollection(c, request("listRoutingFirewallRules"), routing)
	c.loadBalancerRules = newCollection[LoadBalancerRule](c, request("listLoadBalancerRules"))
	c.portForwardRules = newCollection[PortForwardRule](c, request("listPortForwardingRules"))
	c.affinityGroups = newCollection[AffinityGroup](c, request("listAffinityGroups"))
	c.kubernetesClusters = newCollection[KubernetesCluster](c, request("listKubernetesClusters", args{"clustertype": externalManaged}))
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
