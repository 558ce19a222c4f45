package cloudstack

import (
	"context"
	"encoding/json"
	"maps"
	"time"
)

// LoadBalancerRule spreads one port of a public address over VMs.
type LoadBalancerRule struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	State       string   `json:"state"`
	Algorithm   string   `json:"algorithm"`
	Protocol    string   `json:"protocol"`
	PublicIPID  string   `json:"publicipid"`
	PublicIP    string   `json:"publicip"`
	NetworkID   string   `json:"networkid"`
	PublicPort  int      `json:"-"`
	PrivatePort int      `json:"-"`
	CIDRs       []string `json:"-"`
	Tags        Tags     `json:"tags"`
}

func (r LoadBalancerRule) identity() Ref { return Ref{r.ID, r.Name} }

// UnmarshalJSON reads CloudStack's form of a load balancer rule.
func (r *LoadBalancerRule) UnmarshalJSON(data []byte) error {
	type plain LoadBalancerRule
	wire := struct {
		*plain
		PublicPort  number   `json:"publicport"`
		PrivatePort number   `json:"privateport"`
		CIDRs       cidrList `json:"cidrlist"`
	}{plain: (*plain)(r)}
	err := json.Unmarshal(data, &wire)
	r.PublicPort, r.PrivatePort, r.CIDRs = int(wire.PublicPort), int(wire.PrivatePort), wire.CIDRs
	return err
}

// LoadBalancerRules are all the scope's load balancer rules.
func (c *Client) LoadBalancerRules() *Collection[LoadBalancerRule] { return c.loadBalancerRules }

// LoadBalancerRuleSpec describes a load balancer rule to create.
type LoadBalancerRuleSpec struct {
	Name        string `param:"name"`
	Description string `param:"description,omitempty"`
	// Algorithm is roundrobin, leastconn or source.
	Algorithm  string `param:"algorithm"`
	Protocol   string `param:"protocol,omitempty"`
	PublicIPID string `param:"publicipid"`
	// NetworkID is the tier, for an address of a VPC.
	NetworkID   string `param:"networkid,omitempty"`
	PublicPort  int    `param:"publicport"`
	PrivatePort int    `param:"privateport"`
	// CIDRs are the sources that the load balancer accepts; none means any.
	CIDRs []string `param:"cidrlist,omitempty"`
}

// CreateLoadBalancerRule creates a rule without members. It never opens the firewall.
func (c *Client) CreateLoadBalancerRule(ctx context.Context, s LoadBalancerRuleSpec) (Started, error) {
	return c.change(ctx, "", c.loadBalancerRules.touch, request("createLoadBalancerRule", s, args{"openfirewall": false}))
}

// LoadBalancerRuleUpdate lists changes to a rule. An empty field is left as it is.
type LoadBalancerRuleUpdate struct {
	Name      string `param:"name,omitempty"`
	Algorithm string `param:"algorithm,omitempty"`
	// CIDR becomes the only source, from CloudStack 4.22 on. The server would store several with commas,
	// which its router cannot read.
	CIDR string `param:"cidrlist,omitempty"`
	// Protocol must go with CIDR.
	Protocol string `param:"protocol,omitempty"`
}

// UpdateLoadBalancerRule changes a rule.
func (c *Client) UpdateLoadBalancerRule(ctx context.Context, id string, u LoadBalancerRuleUpdate) (Started, error) {
	return c.changeByID(ctx, "updateLoadBalancerRule", id, c.loadBalancerRules.touch, u)
}

// DeleteLoadBalancerRule deletes a rule, whatever members it has.
func (c *Client) DeleteLoadBalancerRule(ctx context.Context, id string) (Started, error) {
	return c.changeByID(ctx, "deleteLoadBalancerRule", id, c.loadBalancerRules.touch)
}

// LoadBalancerMember is a VM behind a load balancer rule.
type LoadBalancerMember struct {
	// ID, Name and State are the VM's.
	ID    string `json:"id"`
	Name  string `json:"name"`
	State string `json:"state"`
}

func (m LoadBalancerMember) identity() Ref { return Ref{m.ID, m.Name} }

type memberList struct {
	collection *Collection[LoadBalancerMember]
	used       time.Time
}

// LoadBalancerMembers are the VMs behind one rule, less those that are Destroyed
// or in Error. One is listed from before the router has it, and until the router has dropped it.
// Listing them fails if the rule is gone, with an error that varies by release, so look for the rule first.
func (c *Client) LoadBalancerMembers(ruleID string) *Collection[LoadBalancerMember] {
	c.membersMu.Lock()
	defer c.membersMu.Unlock()
	now := time.Now()
	list, ok := c.members[ruleID]
	if !ok {
		maps.DeleteFunc(c.members, func(_ string, l memberList) bool { return now.Sub(l.used) > c.endpoint.options.IdleTTL })
		list.collection = newCollection[LoadBalancerMember](c, request("listLoadBalancerRuleInstances", args{"id": ruleID}))
	}
	list.used = now
	c.members[ruleID] = list
	return list.collection
}

// AssignToLoadBalancer puts VMs behind a rule. The job fails as a whole if one
// is there already.
func (c *Client) AssignToLoadBalancer(ctx context.Context, ruleID string, vmIDs ...string) (Started, error) {
	return c.changeByID(ctx, "assignToLoadBalancerRule", ruleID, c.touchMembers(vmIDs), args{"virtualmachineids": vmIDs})
}

// RemoveFromLoadBalancer takes VMs from behind a rule.
func (c *Client) RemoveFromLoadBalancer(ctx context.Context, ruleID string, vmIDs ...string) (Started, error) {
	return c.changeByID(ctx, "removeFromLoadBalancerRule", ruleID, c.touchMembers(vmIDs), args{"virtualmachineids": vmIDs})
}

// ApplyLoadBalancerRule tells the router again what CloudStack has stored of a rule. CloudStack has no command
// for that, but does it when it is asked to remove no member.
func (c *Client) ApplyLoadBalancerRule(ctx context.Context, ruleID string) (Started, error) {
	return c.changeByID(ctx, "removeFromLoadBalancerRule", ruleID, func(id string) {
		c.loadBalancerRules.touch(id)
		// It also ends the removals that an earlier job began.
		c.LoadBalancerMembers(id).touch("")
	}, args{"virtualmachineids": ""})
}

func (c *Client) touchMembers(vmIDs []string) func(ruleID string) {
	return func(ruleID string) {
		members := c.LoadBalancerMembers(ruleID)
		for _, id := range vmIDs {
			members.touch(id)
		}
	}
}
