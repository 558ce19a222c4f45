package cloudstack

import (
	"context"
	"net/url"
)

// The states of a public address.
const (
	IPFree       = "Free"
	IPReserved   = "Reserved"
	IPAllocating = "Allocating"
	IPAllocated  = "Allocated"
)

// PublicIP is a public address. Its ID belongs to the address, and stays the
// same when it is released and given to someone else.
type PublicIP struct {
	ID      string `json:"id"`
	Address string `json:"ipaddress"`
	State   string `json:"state"`
	ZoneID  string `json:"zoneid"`
	// NetworkID is the guest network that the address serves. It is set by the
	// job that associates the address or, in a VPC, by its first rule.
	NetworkID    string    `json:"associatednetworkid"`
	VPCID        string    `json:"vpcid"`
	SourceNAT    bool      `json:"issourcenat"`
	StaticNAT    bool      `json:"isstaticnat"`
	ForSystemVMs bool      `json:"forsystemvms"`
	Allocated    Timestamp `json:"allocated"`
	Tags         Tags      `json:"tags"`
	// System is true of the address of a shared network's router.
	System bool `json:"issystem"`
}

func (ip PublicIP) identity() Ref { return Ref{ip.ID, ip.Address} }

func listPublicIPs() url.Values {
	p := api.Address.NewListPublicIpAddressesParams()
	p.SetAllocatedonly(true)
	return encode(api.Address.ListPublicIpAddresses, p)
}

// UnallocatedPublicIPs lists the scope's addresses that are IPReserved or IPAllocating, which PublicIPs lacks.
// It is never cached.
func (c *Client) UnallocatedPublicIPs(ctx context.Context, state string) ([]PublicIP, error) {
	owner, err := c.owner(ctx)
	if err != nil {
		return nil, err
	}
	p := api.Address.NewListPublicIpAddressesParams()
	owner.narrow(p)
	p.SetAllocatedonly(false)
	p.SetState(state)
	return listAll[PublicIP](ctx, c, encode(api.Address.ListPublicIpAddresses, p))
}

// PublicIPSpec describes an address to associate with a network or with a VPC.
type PublicIPSpec struct {
	// Without an Address every call takes another, from the scope's dedicated range if it has one.
	Address   string
	ZoneID    string
	NetworkID string
	VPCID     string
}

// AssociatePublicIP allocates an address. One that is taken gives InsufficientCapacity.
func (c *Client) AssociatePublicIP(ctx context.Context, s PublicIPSpec) (Started, error) {
	p := api.Address.NewAssociateIpAddressParams()
	set(p.SetIpaddress, s.Address)
	set(p.SetZoneid, s.ZoneID)
	set(p.SetNetworkid, s.NetworkID)
	set(p.SetVpcid, s.VPCID)
	return c.change(ctx, "", c.PublicIPs.touch, encode(api.Address.AssociateIpAddress, p))
}

// DisassociatePublicIP releases an address with its rules. A source NAT address
// normally goes only with its network.
func (c *Client) DisassociatePublicIP(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.PublicIPs.touch, byID(api.Address.DisassociateIpAddress, id))
}

// ReservePublicIP keeps a free address for the scope. There is no job.
func (c *Client) ReservePublicIP(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.PublicIPs.touch, byID(api.Address.ReserveIpAddress, id))
}
