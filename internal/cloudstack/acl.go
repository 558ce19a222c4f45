package cloudstack

import "context"

// ACLList is a VPC's list of ACL items.
type ACLList struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// VPCID is empty for a global list, such as the built-in default_allow and default_deny.
	VPCID string `json:"vpcid"`
}

func (l ACLList) identity() Ref { return Ref{l.ID, l.Name} }

// CreateACLList creates an empty ACL list.
func (c *Client) CreateACLList(ctx context.Context, s ACLList) (Started, error) {
	p := api.NetworkACL.NewCreateNetworkACLListParams(s.Name, s.VPCID)
	set(p.SetDescription, s.Description)
	return c.change(ctx, "", c.ACLLists.touch, encode(api.NetworkACL.CreateNetworkACLList, p))
}

// UpdateACLList changes an ACL list.
func (c *Client) UpdateACLList(ctx context.Context, id string, u Naming) (Started, error) {
	p := api.NetworkACL.NewUpdateNetworkACLListParams(id)
	set(p.SetName, u.Name)
	set(p.SetDescription, u.Description)
	return c.change(ctx, id, c.ACLLists.touch, encode(api.NetworkACL.UpdateNetworkACLList, p))
}

// DeleteACLList deletes an ACL list that no tier uses, with its items.
func (c *Client) DeleteACLList(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.ACLLists.touch, byID(api.NetworkACL.DeleteNetworkACLList, id))
}

// ACLItem is one rule of an ACL list.
type ACLItem struct {
	ID    string `json:"id"`
	ACLID string `json:"aclid"`
	State string `json:"state"`
	ACLItemSpec
	Tags Tags `json:"tags"`
}

// ACLItemSpec is the content of an ACL item.
type ACLItemSpec struct {
	// Number orders the item, and is unique in its list.
	Number int `json:"number"`
	// Action is Allow or Deny.
	Action string `json:"action"`
	// TrafficType is Ingress or Egress.
	TrafficType string `json:"traffictype"`
	Traffic
	CIDRs  CIDRList `json:"cidrlist"`
	Reason string   `json:"reason"`
}

func (i ACLItem) identity() Ref { return Ref{ID: i.ID} }

// GlobalACLItems returns the items of a list that is of no VPC, which ACLItems lacks. They are cached like any lookup.
func (c *Client) GlobalACLItems(ctx context.Context, aclID string) ([]ACLItem, error) {
	return cached(ctx, c, &c.lookups, lookupKey{kind: "ACL items", ref: Ref{ID: aclID}}, func(ctx context.Context) ([]ACLItem, error) {
		p := api.NetworkACL.NewListNetworkACLsParams()
		p.SetAclid(aclID)
		return listAll[ACLItem](ctx, c, encode(api.NetworkACL.ListNetworkACLs, p))
	})
}

type aclItemParams interface {
	trafficParams
	SetNumber(int)
	SetAction(string)
	SetTraffictype(string)
	SetCidrlist([]string)
	SetReason(string)
}

func (s ACLItemSpec) applyItem(p aclItemParams) {
	s.apply(p)
	set(p.SetNumber, s.Number)
	set(p.SetAction, s.Action)
	set(p.SetTraffictype, s.TrafficType)
	setList(p.SetCidrlist, s.CIDRs)
	set(p.SetReason, s.Reason)
}

// CreateACLItem adds an item to an ACL list.
func (c *Client) CreateACLItem(ctx context.Context, aclID string, s ACLItemSpec) (Started, error) {
	p := api.NetworkACL.NewCreateNetworkACLParams(s.Protocol)
	p.SetAclid(aclID)
	s.applyItem(p)
	return c.change(ctx, "", c.ACLItems.touch, encode(api.NetworkACL.CreateNetworkACL, p))
}

// UpdateACLItem replaces the whole content of an ACL item.
func (c *Client) UpdateACLItem(ctx context.Context, id string, s ACLItemSpec) (Started, error) {
	p := api.NetworkACL.NewUpdateNetworkACLItemParams(id)
	p.SetPartialupgrade(false)
	s.applyItem(p)
	return c.change(ctx, id, c.ACLItems.touch, encode(api.NetworkACL.UpdateNetworkACLItem, p))
}

// DeleteACLItem deletes an ACL item.
func (c *Client) DeleteACLItem(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, c.ACLItems.touch, byID(api.NetworkACL.DeleteNetworkACL, id))
}
