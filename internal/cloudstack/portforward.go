package cloudstack

import "context"

// PortForwardRule leads ports of a public address to one VM.
type PortForwardRule struct {
	ID            string   `json:"id"`
	State         string   `json:"state"`
	Protocol      string   `json:"protocol"`
	PublicIPID    string   `json:"ipaddressid"`
	PublicIP      string   `json:"ipaddress"`
	NetworkID     string   `json:"networkid"`
	VMID          string   `json:"virtualmachineid"`
	PublicPort    Port     `json:"publicport"`
	PublicEndPort Port     `json:"publicendport"`
	PrivatePort   Port     `json:"privateport"`
	CIDRs         CIDRList `json:"cidrlist"`
	Tags          Tags     `json:"tags"`
}

func (r PortForwardRule) identity() Ref { return Ref{ID: r.ID} }

// PortForwardRuleSpec describes a port forwarding rule to create.
type PortForwardRuleSpec struct {
	PublicIPID string
	// NetworkID is the tier, for an address of a VPC.
	NetworkID   string
	VMID        string
	Protocol    string
	PublicPort  int
	PrivatePort int
}

// CreatePortForwardRule creates a rule. It never opens the firewall.
func (c *Client) CreatePortForwardRule(ctx context.Context, s PortForwardRuleSpec) (Started, error) {
	p := api.Firewall.NewCreatePortForwardingRuleParams(s.PublicIPID, s.PrivatePort, s.Protocol, s.PublicPort, s.VMID)
	p.SetOpenfirewall(false)
	set(p.SetNetworkid, s.NetworkID)
	return c.change(ctx, "", c.PortForwardRules.touch, encode(api.Firewall.CreatePortForwardingRule, p))
}

// DeletePortForwardRule deletes a rule.
func (c *Client) DeletePortForwardRule(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.PortForwardRules.touch, byID(api.Firewall.DeletePortForwardingRule, id))
}
