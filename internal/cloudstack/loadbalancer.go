package cloudstack

import (
	"context"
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
	PublicPort  Port     `json:"publicport"`
	PrivatePort Port     `json:"privateport"`
	CIDRs       CIDRList `json:"cidrlist"`
	Tags        Tags     `json:"tags"`
}

func (r LoadBalancerRule) identity() Ref { return Ref{r.ID, r.Name} }

// CreateLoadBalancerRule creates a rule without members. It never opens the firewall. The algorithm is roundrobin,
// leastconn or source. NetworkID is the tier, for an address of a VPC, and no CIDRs means any source.
func (c *Client) CreateLoadBalancerRule(ctx context.Context, s LoadBalancerRule) (Started, error) {
	p := api.LoadBalancer.NewCreateLoadBalancerRuleParams(s.Algorithm, s.Name, int(s.PrivatePort), int(s.PublicPort))
	p.SetOpenfirewall(false)
	p.SetPublicipid(s.PublicIPID)
	set(p.SetDescription, s.Description)
	set(p.SetProtocol, s.Protocol)
	set(p.SetNetworkid, s.NetworkID)
	setList(p.SetCidrlist, s.CIDRs)
	return c.change(ctx, "", c.LoadBalancerRules.touch, encode(api.LoadBalancer.CreateLoadBalancerRule, p))
}

// LoadBalancerRuleUpdate lists changes to a rule. An empty field is left as it is.
type LoadBalancerRuleUpdate struct {
	Name      string
	Algorithm string
	// CIDR becomes the only source, from CloudStack 4.22 on. The server would store several with commas,
	// which its router cannot read.
	CIDR string
	// Protocol must go with CIDR.
	Protocol string
}

// UpdateLoadBalancerRule changes a rule.
func (c *Client) UpdateLoadBalancerRule(ctx context.Context, id string, u LoadBalancerRuleUpdate) (Started, error) {
	p := api.LoadBalancer.NewUpdateLoadBalancerRuleParams(id)
	set(p.SetProtocol, u.Protocol)
	set(p.SetName, u.Name)
	set(p.SetAlgorithm, u.Algorithm)
	params := encode(api.LoadBalancer.UpdateLoadBalancerRule, p)
	if u.CIDR != "" {
		params.Set("cidrlist", u.CIDR) // The SDK is older than this parameter.
	}
	return c.change(ctx, id, c.LoadBalancerRules.touch, params)
}

// DeleteLoadBalancerRule deletes a rule, whatever members it has.
func (c *Client) DeleteLoadBalancerRule(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.LoadBalancerRules.touch, byID(api.LoadBalancer.DeleteLoadBalancerRule, id))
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
		list.collection = newCollection[LoadBalancerMember](c, byID(api.LoadBalancer.ListLoadBalancerRuleInstances, ruleID))
	}
	list.used = now
	c.members[ruleID] = list
	return list.collection
}

// AssignToLoadBalancer puts VMs behind a rule. The job fails as a whole if one
// is there already.
func (c *Client) AssignToLoadBalancer(ctx context.Context, ruleID string, vmIDs ...string) (Started, error) {
	p := api.LoadBalancer.NewAssignToLoadBalancerRuleParams(ruleID)
	p.SetVirtualmachineids(vmIDs)
	return c.change(ctx, ruleID, c.touchMembers(vmIDs), encode(api.LoadBalancer.AssignToLoadBalancerRule, p))
}

// RemoveFromLoadBalancer takes VMs from behind a rule.
func (c *Client) RemoveFromLoadBalancer(ctx context.Context, ruleID string, vmIDs ...string) (Started, error) {
	p := api.LoadBalancer.NewRemoveFromLoadBalancerRuleParams(ruleID)
	p.SetVirtualmachineids(vmIDs)
	return c.change(ctx, ruleID, c.touchMembers(vmIDs), encode(api.LoadBalancer.RemoveFromLoadBalancerRule, p))
}

// ApplyLoadBalancerRule tells the router again what CloudStack has stored of a rule. CloudStack has no command
// for that, but does it when it is asked to remove no member.
func (c *Client) ApplyLoadBalancerRule(ctx context.Context, ruleID string) (Started, error) {
	p := api.LoadBalancer.NewRemoveFromLoadBalancerRuleParams(ruleID)
	p.SetVirtualmachineids(nil)
	return c.change(ctx, ruleID, func(id string) {
		c.LoadBalancerRules.touch(id)
		// It also ends the removals that an earlier job began.
		c.LoadBalancerMembers(id).touch("")
	}, encode(api.LoadBalancer.RemoveFromLoadBalancerRule, p))
}

func (c *Client) touchMembers(vmIDs []string) func(ruleID string) {
	return func(ruleID string) {
		members := c.LoadBalancerMembers(ruleID)
		for _, id := range vmIDs {
			members.touch(id)
		}
	}
}
