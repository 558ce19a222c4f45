package cloudstack

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// The types of network. A VPC tier and a routed network are both Isolated.
const (
	NetworkIsolated = "Isolated"
	NetworkShared   = "Shared"
	NetworkL2       = "L2"
)

// Network is a guest network.
type Network struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	DisplayText string `json:"displaytext"`
	Type        string `json:"type"`
	// State is Allocated until the first VM starts, then Implemented; a shared
	// network is Setup.
	State         string `json:"state"`
	ZoneID        string `json:"zoneid"`
	ZoneName      string `json:"zonename"`
	OfferingID    string `json:"networkofferingid"`
	OfferingName  string `json:"networkofferingname"`
	CIDR          string `json:"cidr"`
	Gateway       string `json:"gateway"`
	Netmask       string `json:"netmask"`
	NetworkDomain string `json:"networkdomain"`
	// VPCID and ACLID are set on a VPC tier.
	VPCID string `json:"vpcid"`
	ACLID string `json:"aclid"`
	// RoutingMode is Static or Dynamic on a routed network, and otherwise empty.
	RoutingMode string `json:"ip4routing"`
	// EgressDefaultPolicy is true if traffic may leave without an egress rule.
	EgressDefaultPolicy bool `json:"egressdefaultpolicy"`
	// Persistent is true if its router runs without any VM.
	Persistent bool `json:"ispersistent"`
	// ConserveMode is true if one public address may serve several purposes.
	ConserveMode bool      `json:"networkofferingconservemode"`
	Services     Services  `json:"service"`
	Tags         Tags      `json:"tags"`
	Created      Timestamp `json:"created"`
	// RedundantRouter is true if it has a pair of routers, each with an address besides the gateway's.
	RedundantRouter bool `json:"redundantrouter"`
	// ACLType is Domain for a network that is open to a whole domain, whose Owner means nothing.
	ACLType string `json:"acltype"`
	Owner
	// Foreign is true of another owner's network, on which the scope may only put VMs.
	Foreign bool `json:"-"`
}

func (n Network) identity() Ref { return Ref{n.ID, n.Name} }

func (c *Client) listNetworks(ctx context.Context) ([]Network, error) {
	owner, err := c.owner(ctx)
	if err != nil {
		return nil, err
	}
	p := api.Network.NewListNetworksParams()
	owner.narrow(p)
	networks, err := listAll[Network](ctx, c, encode(api.Network.ListNetworks, p))
	for i, n := range networks {
		networks[i].Foreign = strings.EqualFold(n.ACLType, "Account") && !n.is(owner)
	}
	return networks, err
}

// LookupNetwork finds a network by name, or failing that by ID, in the zone or,
// if zoneID is "", in any. A foreign one is the last choice. NotFound rests on a list made after the question.
func (c *Client) LookupNetwork(ctx context.Context, f Freshness, zoneID string, ref Ref) (Network, error) {
	var failure error
	found, err := c.Networks.search(ctx, f, func(s *Snapshot[Network]) []Network {
		inZone := s.Filter(func(n Network) bool { return zoneID == "" || n.ZoneID == zoneID })
		if own := slices.DeleteFunc(slices.Clone(inZone), func(n Network) bool { return n.Foreign }); len(matching(ref, own)) > 0 {
			inZone = own
		}
		var network Network
		if network, failure = chooseByNameFirst("network", ref, inZone); failure != nil {
			return nil
		}
		return []Network{network}
	})
	if len(found) == 0 {
		return Network{}, cmp.Or(err, failure)
	}
	return found[0], nil
}

// NetworkSpec describes a network to create. The offering decides its type.
type NetworkSpec struct {
	Name        string
	DisplayText string
	ZoneID      string
	OfferingID  string
	// Gateway and Netmask come together. A VPC tier needs them.
	Gateway       string
	Netmask       string
	NetworkDomain string
	// VPCID makes the network a tier, and ACLID gives that tier its ACL list.
	VPCID string
	ACLID string
	// CIDRSize is the prefix length of a routed network.
	CIDRSize int
}

// CreateNetwork creates a network. There is no job.
func (c *Client) CreateNetwork(ctx context.Context, s NetworkSpec) (Started, error) {
	p := api.Network.NewCreateNetworkParams(s.Name, s.OfferingID, s.ZoneID)
	set(p.SetDisplaytext, s.DisplayText)
	set(p.SetGateway, s.Gateway)
	set(p.SetNetmask, s.Netmask)
	set(p.SetNetworkdomain, s.NetworkDomain)
	set(p.SetVpcid, s.VPCID)
	set(p.SetAclid, s.ACLID)
	set(p.SetCidrsize, s.CIDRSize)
	return c.change(ctx, "", c.Networks.touch, encode(api.Network.CreateNetwork, p))
}

// Naming lists changes to a network, a VPC or an ACL list. An empty field is left as it is.
type Naming struct {
	Name string
	// Description is the DisplayText of a network or a VPC.
	Description string
}

// UpdateNetwork changes a network.
func (c *Client) UpdateNetwork(ctx context.Context, id string, u Naming) (Started, error) {
	p := api.Network.NewUpdateNetworkParams(id)
	set(p.SetName, u.Name)
	set(p.SetDisplaytext, u.Description)
	return c.change(ctx, id, c.Networks.touch, encode(api.Network.UpdateNetwork, p))
}

// ReplaceNetworkACLList gives a VPC tier another ACL list.
func (c *Client) ReplaceNetworkACLList(ctx context.Context, networkID, aclID string) (Started, error) {
	p := api.NetworkACL.NewReplaceNetworkACLListParams(aclID)
	p.SetNetworkid(networkID)
	return c.change(ctx, networkID, c.Networks.touch, encode(api.NetworkACL.ReplaceNetworkACLList, p))
}

// DeleteNetwork deletes a network with its addresses and rules. The job fails
// while the network has a VM that is not expunged.
func (c *Client) DeleteNetwork(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.Networks.touch, byID(api.Network.DeleteNetwork, id))
}
