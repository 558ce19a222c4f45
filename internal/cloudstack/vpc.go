package cloudstack

import (
	"context"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
)

// VPC is a virtual private cloud.
type VPC struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	DisplayText string `json:"displaytext"`
	// State is Enabled or Inactive.
	State         string `json:"state"`
	ZoneID        string `json:"zoneid"`
	ZoneName      string `json:"zonename"`
	OfferingID    string `json:"vpcofferingid"`
	OfferingName  string `json:"vpcofferingname"`
	CIDR          string `json:"cidr"`
	NetworkDomain string `json:"networkdomain"`
	// RoutingMode is Static or Dynamic on a routed VPC, and otherwise empty.
	RoutingMode string    `json:"ip4routing"`
	Tags        Tags      `json:"tags"`
	Created     Timestamp `json:"created"`
}

func (v VPC) identity() Ref { return Ref{v.ID, v.Name} }

// VPCSpec describes a VPC to create. The offering decides its routing mode.
type VPCSpec struct {
	Name        string
	DisplayText string
	ZoneID      string
	OfferingID  string
	CIDR        string
	// CIDRSize is the prefix length of a routed VPC, in place of CIDR.
	CIDRSize int
}

// CreateVPC creates and starts a VPC.
func (c *Client) CreateVPC(ctx context.Context, s VPCSpec) (Started, error) {
	p := &sdk.CreateVPCParams{} // The constructor would send an empty CIDR for a routed VPC.
	p.SetName(s.Name)
	p.SetZoneid(s.ZoneID)
	p.SetVpcofferingid(s.OfferingID)
	set(p.SetDisplaytext, s.DisplayText)
	set(p.SetCidr, s.CIDR)
	set(p.SetCidrsize, s.CIDRSize)
	return c.change(ctx, "", c.VPCs.touch, encode(api.VPC.CreateVPC, p))
}

// UpdateVPC changes a VPC.
func (c *Client) UpdateVPC(ctx context.Context, id string, u Naming) (Started, error) {
	p := api.VPC.NewUpdateVPCParams(id)
	set(p.SetName, u.Name)
	set(p.SetDisplaytext, u.Description)
	return c.change(ctx, id, c.VPCs.touch, encode(api.VPC.UpdateVPC, p))
}

// DeleteVPC deletes a VPC that has no tiers, with its addresses and ACL lists.
func (c *Client) DeleteVPC(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.VPCs.touch, byID(api.VPC.DeleteVPC, id))
}
