package cloudstack

import (
	"context"
	"encoding/json"
)

// ACLList is a VPC's list of ACL items.
type ACLList struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// VPCID is empty for a global list, such as the built-in default_allow and default_deny.
	VPCID string `json:"vpcid"`
}

func (l ACLList) identity() Ref { return Ref{l.ID, l.Name} }

// ACLLists are the ACL lists of all the scope's VPCs, and the built-in ones.
func (c *Client) ACLLists() *Collection[ACLList] { return c.aclLists }

// ACLListSpec describes an ACL list to create.
type ACLListSpec struct {
	Name        string `param:"name"`
	Description string `param:"description,omitempty"`
	VPCID       string `param:"vpcid"`
}

// CreateACLList creates an empty ACL list.
func (c *Client) CreateACLList(ctx context.Context, s ACLListSpec) (Started, error) {
	return c.change(ctx, "", c.aclLists.touch, request("createNetworkACLList", s))
}

// ACLListUpdate lists changes to an ACL list. An empty field is left as it is.
type ACLListUpdate struct {
	Name        string `param:"name,omitempty"`
	Description string `param:"description,omitempty"`
}

// UpdateACLList changes an ACL list.
func (c *Client) UpdateACLList(ctx context.Context, id string, u ACLListUpdate) (Started, error) {
	return c.changeByID(ctx, "updateNetworkACLList", id, c.aclLists.touch, u)
}

// DeleteACLList deletes an ACL list that no tier uses, with its items.
func (c *Client) DeleteACLList(ctx context.Context, id string) (Started, error) {
	return c.changeByID(ctx, "deleteNetworkACLList", id, c.aclLists.touch)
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
	Number int `json:"number" param:"number,omitempty"`
	// Action is Allow or Deny.
	Action string `json:"action" param:"action,omitempty"`
	// TrafficType is Ingress or Egress.
	TrafficType string `json:"traffictype" param:"traffictype,omitempty"`
	Traffic     `json:"-"`
	CIDRs       []string `json:"-" param:"cidrlist,omitempty"`
	Reason      string   `json:"reason" param:"reason,omitempty"`
}

func (i ACLItem) identity() Ref { return Ref{ID: i.ID} }

// UnmarshalJSON reads CloudStack's form of an ACL item.
func (i *ACLItem) UnmarshalJSON(data []byte) error {
	type plain ACLItem
	wire := struct {
		*plain
		wireTraffic
		CIDRs cidrList `json:"cidrlist"`
	}{plain: (*plain)(i)}
	err := json.Unmarshal(data, &wire)
	i.Traffic, i.CIDRs = wire.traffic(), wire.CIDRs
	return err
}

// ACLItems are the items of all the scope's ACL lists.
func (c *Client) ACLItems() *Collection[ACLItem] { return c.aclItems }

// GlobalACLItems returns the items of a list that is of no VPC, which ACLItems lacks. They are cached like any lookup.
func (c *Client) GlobalACLItems(ctx context.Context, aclID string) ([]ACLItem, error) {
	return cached(ctx, c, &c.lookups, lookupKey{kind: "ACL items", ref: Ref{ID: aclID}}, func(ctx context.Context) ([]ACLItem, error) {
		return listAll[ACLItem](ctx, c, request("listNetworkACLs", args{"aclid": aclID}))
	})
}

// CreateACLItem adds an item to an ACL list.
func (c *Client) CreateACLItem(ctx context.Context, aclID string, s ACLItemSpec) (Started, error) {
	return c.change(ctx, "", c.aclItems.touch, request("createNetworkACL", s, args{"aclid": aclID}))
}

// UpdateACLItem replaces the whole content of an ACL item.
func (c *Client) UpdateACLItem(ctx context.Context, id string, s ACLItemSpec) (Started, error) {
	return c.changeByID(ctx, "updateNetworkACLItem", id, c.aclItems.touch, s, args{"partialupgrade": false})
}

// DeleteACLItem deletes an ACL item.
func (c *Client) DeleteACLItem(ctx context.Context, id string) (Started, error) {
	return c.changeByID(ctx, "deleteNetworkACL", id, c.aclItems.touch)
}
