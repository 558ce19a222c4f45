package cloudstack

import (
	"context"
	"net/url"
	"strings"
	"time"
)

// The states of a firewall, load balancer or port forwarding rule, or an ACL item.
const (
	RuleStaged = "Staged"
	// RuleAdd is stored, and awaits a job that tells the router. A load balancer rule also has it while it has no member.
	RuleAdd    = "Add"
	RuleActive = "Active"
	// RuleDeleting is revoked, and stays listed until a job has told the router. A create that fails there ends so too.
	RuleDeleting = "Deleting"
)

// FirewallRule is a rule on a public address, an egress rule, or a routing
// firewall rule: CloudStack gives all three one form.
type FirewallRule struct {
	ID    string `json:"id"`
	State string `json:"state"`
	// PublicIPID and PublicIP are set only for a rule on a public address.
	PublicIPID string `json:"ipaddressid"`
	PublicIP   string `json:"ipaddress"`
	NetworkID  string `json:"networkid"`
	// TrafficType is Ingress or Egress, if CloudStack says.
	TrafficType string `json:"traffictype"`
	Traffic
	// CIDRs are the sources. An egress rule made for any source reads back with its network's CIDR.
	CIDRs            CIDRList `json:"cidrlist"`
	DestinationCIDRs CIDRList `json:"destcidrlist"`
	Tags             Tags     `json:"tags"`
}

func (r FirewallRule) identity() Ref { return Ref{ID: r.ID} }

// firewallKind is one of the three kinds that CloudStack keeps in one table, and mixes in its lists.
type firewallKind int

const (
	onAddress firewallKind = iota
	isolatedEgress
	routing
)

func (c *Client) kindOfRule(ctx context.Context, r FirewallRule) (firewallKind, error) {
	switch {
	case r.PublicIPID != "":
		return onAddress, nil
	case strings.EqualFold(r.TrafficType, Ingress):
		return routing, nil
	}
	// A network never changes its mode, so an old list will do.
	network, _, err := c.Networks.Get(ctx, Cached(time.Hour), r.NetworkID)
	if network.RoutingMode != "" {
		return routing, err
	}
	return isolatedEgress, err
}

// newFirewallCollection keeps the rules of one kind from a list.
func newFirewallCollection(c *Client, list url.Values, kind firewallKind) *Collection[FirewallRule] {
	return collectionOf(c, func(ctx context.Context) (rules []FirewallRule, _ error) {
		listed, err := listAll[FirewallRule](ctx, c, list)
		if err != nil {
			return nil, err
		}
		for _, rule := range listed {
			found, err := c.kindOfRule(ctx, rule)
			if err != nil {
				return nil, err
			}
			if found == kind {
				rules = append(rules, rule)
			}
		}
		return rules, nil
	})
}

// CreateFirewallRule creates a rule on a public address outside a VPC. No CIDRs means any source.
func (c *Client) CreateFirewallRule(ctx context.Context, s FirewallRule) (Started, error) {
	p := api.Firewall.NewCreateFirewallRuleParams(s.PublicIPID, s.Protocol)
	s.apply(p)
	setList(p.SetCidrlist, s.CIDRs)
	return c.change(ctx, "", c.FirewallRules.touch, encode(api.Firewall.CreateFirewallRule, p))
}

// DeleteFirewallRule deletes a rule on a public address.
func (c *Client) DeleteFirewallRule(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.FirewallRules.touch, byID(api.Firewall.DeleteFirewallRule, id))
}

// CreateEgressRule creates an egress rule of an isolated network. Its CIDRs are inside the network; none means all of it.
func (c *Client) CreateEgressRule(ctx context.Context, s FirewallRule) (Started, error) {
	p := api.Firewall.NewCreateEgressFirewallRuleParams(s.NetworkID, s.Protocol)
	s.apply(p)
	setList(p.SetCidrlist, s.CIDRs)
	setList(p.SetDestcidrlist, s.DestinationCIDRs)
	return c.change(ctx, "", c.EgressRules.touch, encode(api.Firewall.CreateEgressFirewallRule, p))
}

// DeleteEgressRule deletes an egress rule.
func (c *Client) DeleteEgressRule(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.EgressRules.touch, byID(api.Firewall.DeleteEgressFirewallRule, id))
}

// CreateRoutingFirewallRule creates a rule on a routed network. Its TrafficType defaults to Ingress.
func (c *Client) CreateRoutingFirewallRule(ctx context.Context, s FirewallRule) (Started, error) {
	p := api.Firewall.NewCreateRoutingFirewallRuleParams(s.NetworkID, s.Protocol)
	s.apply(p)
	set(p.SetTraffictype, s.TrafficType)
	setList(p.SetCidrlist, s.CIDRs)
	setList(p.SetDestcidrlist, s.DestinationCIDRs)
	return c.change(ctx, "", c.RoutingFirewallRules.touch, encode(api.Firewall.CreateRoutingFirewallRule, p))
}

// DeleteRoutingFirewallRule deletes a rule on a routed network.
func (c *Client) DeleteRoutingFirewallRule(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.RoutingFirewallRules.touch, byID(api.Firewall.DeleteRoutingFirewallRule, id))
}
