package cloudstack

import "context"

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

// VPCs are the scope's VPCs, in every zone.
func (c *Client) VPCs() *Collection[VPC] { return c.vpcs }

// VPCSpec describes a VPC to create. The offering decides its routing mode.
type VPCSpec struct {
	Name        string `param:"name"`
	DisplayText string `param:"displaytext,omitempty"`
	ZoneID      string `param:"zoneid"`
	OfferingID  string `param:"vpcofferingid"`
	CIDR        string `param:"cidr,omitempty"`
	// CIDRSize is the prefix length of a routed VPC, in place of CIDR.
	CIDRSize int `param:"cidrsize,omitempty"`
}

// CreateVPC creates and starts a VPC.
func (c *Client) CreateVPC(ctx context.Context, s VPCSpec) (Started, error) {
	return c.change(ctx, "", c.vpcs.touch, request("createVPC", s))
}

// VPCUpdate lists changes to a VPC. An empty field is left as it is.
type VPCUpdate struct {
	Name        string `param:"name,omitempty"`
	DisplayText string `param:"displaytext,omitempty"`
}

// UpdateVPC changes a VPC.
func (c *Client) UpdateVPC(ctx context.Context, id string, u VPCUpdate) (Started, error) {
	return c.changeByID(ctx, "updateVPC", id, c.vpcs.touch, u)
}

// DeleteVPC deletes a VPC that has no tiers, with its addresses and ACL lists.
func (c *Client) DeleteVPC(ctx context.Context, id string) (Started, error) {
	return c.changeByID(ctx, "deleteVPC", id, c.vpcs.touch)
}
