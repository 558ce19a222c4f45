package simulator

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
)

const (
	actionAllow = "Allow"
	actionDeny  = "Deny"
)

// aclList has no VPC if it is global, as the two defaults are. Those alone have no owner.
type aclList struct {
	record
	description string
	vpc         *vpc
	items       []*aclItem
}

type aclItem struct {
	record
	aclRule
	list  *aclList
	state string
}

type aclRule struct {
	traffic
	number                    int
	action, direction, reason string
	peers                     cidrs
}

func aclItemParams(more ...param) []param {
	return append(more, number("number"), text("action"), text("traffictype"), text("reason").narrow(), texts("cidrlist"),
		number("startport"), number("endport"), number("icmptype"), number("icmpcode"))
}

var aclCommands = []command{
	{name: "createNetworkACLList", start: (*cloud).createNetworkACLList, params: []param{
		text("name").required().narrow(), text("description").narrow(), ref("vpcid", kindVPC)}},
	{name: "updateNetworkACLList", start: (*cloud).updateNetworkACLList, params: target(kindACLList, text("name"), text("description"))},
	{name: "deleteNetworkACLList", start: (*cloud).deleteNetworkACLList, params: target(kindACLList)},
	{name: "replaceNetworkACLList", start: (*cloud).replaceNetworkACLList, params: []param{
		ref("aclid", kindACLList).required(), ref("networkid", kindNetwork)}},
	{name: "listNetworkACLLists", run: (*cloud).listNetworkACLLists, params: scoped(
		ref("id", kindACLList), text("name"), ref("vpcid", kindVPC), ref("networkid", kindNetwork))},

	{name: "createNetworkACL", start: (*cloud).createNetworkACL, params: aclItemParams(
		text("protocol").required(), ref("aclid", kindACLList), ref("networkid", kindNetwork))},
	{name: "updateNetworkACLItem", start: (*cloud).updateNetworkACLItem, envelope: "createnetworkaclresponse",
		params: aclItemParams(target(kindACLItem, text("protocol"), flag("partialupgrade"))...)},
	{name: "deleteNetworkACL", start: (*cloud).deleteNetworkACL, params: target(kindACLItem)},
	{name: "listNetworkACLs", run: (*cloud).listNetworkACLs, params: scoped(
		ref("id", kindACLItem), ref("aclid", kindACLList), ref("networkid", kindNetwork),
		text("action"), text("protocol"), text("traffictype"), mapping("tags"))},
}

// editableACL returns a list that the caller may change.
func (c *cloud) editableACL(r *request, id string) (*aclList, error) {
	l, err := existing(c, &c.aclLists, id)
	switch {
	case err != nil:
		return nil, err
	case l.owner == nil:
		return nil, invalid("Default ACL cannot be modified or removed")
	case l.vpc == nil && !r.caller.isAdmin():
		return nil, denied("Only Root Admins can create rules for a global ACL.")
	}
	return l, r.caller.checkAccess(&l.record)
}

func (c *cloud) aclTask(l *aclList, instanceID string, finish func() (any, error)) *task {
	return &task{instanceType: "NetworkAcl", instanceID: instanceID, queue: l.id, finish: func() (any, error) {
		if _, err := existing(c, &c.aclLists, l.id); err != nil {
			return nil, err
		}
		return finish()
	}}
}

func (c *cloud) createNetworkACLList(r *request) (*task, error) {
	l := &aclList{record: c.newRecord(kindACLList, r.text("name"), r.caller), description: r.text("description")}
	if global := !r.has("vpcid") && r.caller.isAdmin() && c.atLeast(Release419); !global {
		v, err := accessible(c, r, &c.vpcs, r.text("vpcid"))
		if err != nil {
			return nil, err
		}
		l.vpc, l.owner = v, v.owner
	}
	c.aclLists.add(l)
	return c.aclTask(l, l.id, func() (any, error) {
		return object("networkacllist", l.view()), nil
	}).creating(func() { c.removeACLList(l) }), nil
}

func (c *cloud) updateNetworkACLList(r *request) (*task, error) {
	l, err := c.editableACL(r, r.text("id"))
	if err != nil {
		return refusal(err), nil
	}
	return c.aclTask(l, l.id, func() (any, error) {
		r.update("name", &l.name)
		r.update("description", &l.description)
		return success, nil
	}), nil
}

func (c *cloud) deleteNetworkACLList(r *request) (*task, error) {
	l, err := c.editableACL(r, r.text("id"))
	if err != nil {
		return refusal(err), nil
	}
	return c.aclTask(l, l.id, func() (any, error) {
		if users := c.networks.where(func(n *network) bool { return n.acl == l }); len(users) > 0 {
			return nil, failed("ACL is still associated with %d tier(s). Cannot delete network ACL: %s", len(users), l.id)
		}
		c.removeACLList(l)
		return success, nil
	}), nil
}

// removeACLList deletes the row outright, so its ID becomes unknown.
func (c *cloud) removeACLList(l *aclList) {
	for _, item := range l.items {
		c.removeACLItem(item)
	}
	c.aclLists.remove(l)
	delete(c.known, l.id)
}

func (c *cloud) attachACL(n *network, id string) error {
	l, err := existing(c, &c.aclLists, id)
	switch {
	case err != nil:
		return err
	case n.vpc == nil:
		return invalid("Network is not part of a VPC: %s", n.id)
	case l.vpc != nil && l.vpc != n.vpc:
		return invalid("Network: %s and ACL: %s do not belong to the same VPC", n.id, l.id)
	}
	n.acl = l
	return nil
}

func (c *cloud) replaceNetworkACLList(r *request) (*task, error) {
	n, err := accessible(c, r, &c.networks, r.text("networkid"))
	if err != nil {
		return nil, err
	}
	t := n.task(func() (any, error) {
		n.tellACL()
		return success, nil
	})
	t.unheard = func() (any, error) { return success, nil }
	return t.storing(func() error { return c.attachACL(n, r.text("aclid")) }, nil), nil
}

// attachedTo applies the networkid filter of the two list commands.
func (c *cloud) attachedTo(r *request, l *aclList) bool {
	n := c.networks.byID[r.text("networkid")]
	return !r.has("networkid") || n != nil && n.acl == l
}

func (c *cloud) listNetworkACLLists(r *request) (any, error) {
	covers, err := c.scope(r)
	if err != nil {
		return nil, err
	}
	return listing[*aclList, aclListResponse]{
		key: "networkacllist", rows: c.aclLists.candidates(r), view: (*aclList).view,
		match: func(l *aclList) bool {
			return (l.vpc == nil || covers(l.owner) && r.is("vpcid", l.vpc.id)) && r.is("name", l.name) && c.attachedTo(r, l)
		},
	}.all(c, r)
}

func (c *cloud) createNetworkACL(r *request) (*task, error) {
	id := r.text("aclid")
	if n := c.networks.byID[r.text("networkid")]; id == "" && n != nil {
		id = idOf(n.acl)
	}
	l, err := c.editableACL(r, id)
	if err != nil {
		return nil, err
	}
	rule, err := l.parseRule(r, nil)
	if err != nil {
		return nil, err
	}
	if l.vpc != nil {
		if err := rule.checkFor(l.vpc.zone); err != nil {
			return nil, err
		}
	}
	item := c.insertACLItem(l, rule)
	return c.aclItemTask(item, c.aclItemResult).creating(func() { item.state = ruleRevoked }), nil
}

func (c *cloud) aclItemResult(item *aclItem) any { return object("networkacl", c.aclItemView(item)) }

// updatedACLItemResult is of the moment before the router was told.
func (c *cloud) updatedACLItemResult(item *aclItem) any {
	view := c.aclItemView(item)
	view.State = ruleAdd
	return object("networkacl", view)
}

// aclItemTask applies the item's list.
func (c *cloud) aclItemTask(item *aclItem, result func(*aclItem) any) *task {
	apply := func(told bool) (any, error) {
		c.applyACL(item.list, told)
		return result(item), nil
	}
	t := c.aclTask(item.list, item.id, func() (any, error) { return apply(true) })
	t.unheard = func() (any, error) { return apply(false) }
	return t
}

// parseRule reads a new item, or the replacement of an old one.
func (l *aclList) parseRule(r *request, old *aclItem) (rule aclRule, err error) {
	if rule.traffic, err = parseTraffic(r, protocolTCP, protocolUDP, protocolICMP, protocolAll); err != nil {
		return rule, err
	}
	if rule.direction, err = parseDirection(r); err != nil {
		return rule, err
	}
	if rule.peers, err = parseCIDRs(r.list("cidrlist")); err != nil {
		return rule, err
	}
	if len(rule.peers) == 0 {
		rule.peers = cidrs{anywhere, netip.MustParsePrefix("::/0")}
	}
	rule.reason = r.text("reason")
	if rule.action = first([]string{actionAllow, actionDeny}, func(a string) bool { return r.is("action", a) }); rule.action == "" {
		return rule, invalid("Invalid action. Allowed actions are Allow and Deny")
	}
	highest := 0
	for _, item := range l.items {
		highest = max(highest, item.number)
	}
	rule.number = r.numberOr("number", highest+1)
	switch {
	case rule.number < 1:
		return rule, invalid("Invalid number. Number cannot be < 1")
	case slices.ContainsFunc(l.items, func(item *aclItem) bool { return item != old && item.number == rule.number }):
		return rule, invalid("ACL item with number %d already exists in ACL: %s", rule.number, l.id)
	}
	return rule, nil
}

func (c *cloud) insertACLItem(l *aclList, rule aclRule) *aclItem {
	item := c.aclItems.add(&aclItem{record: c.newRecord(kindACLItem, "", l.owner), aclRule: rule, list: l, state: ruleAdd})
	l.items = append(l.items, item)
	return item
}

// removeACLItem deletes the row outright, so its ID becomes unknown.
func (c *cloud) removeACLItem(item *aclItem) {
	discard(c, &c.aclItems, item)
	delete(c.known, item.id)
	item.list.items = without(item.list.items, item)
}

func (c *cloud) changeACLItem(r *request, result func(*aclItem) any, store func(*aclItem) error) (*task, error) {
	item := c.aclItems.byID[r.text("id")]
	if _, err := c.editableACL(r, item.list.id); err != nil {
		return refusal(err), nil
	}
	return c.aclItemTask(item, result).storing(func() error {
		if _, err := existing(c, &c.aclItems, item.id); err != nil {
			return err
		}
		return store(item)
	}, nil), nil
}

func (c *cloud) updateNetworkACLItem(r *request) (*task, error) {
	return c.changeACLItem(r, c.updatedACLItemResult, func(item *aclItem) error {
		kept := map[string]string{"number": strconv.Itoa(item.number)}
		if old := c.aclItemView(item); r.flagOr("partialupgrade", true) {
			kept["protocol"], kept["action"], kept["traffictype"] = old.Protocol, old.Action, old.TrafficType
			kept["cidrlist"], kept["reason"], kept["startport"], kept["endport"] = old.Peers, old.Reason, old.StartPort, old.EndPort
			if old.Type != nil && r.is("protocol", protocolICMP) {
				kept["icmptype"], kept["icmpcode"] = strconv.Itoa(*old.Type), strconv.Itoa(*old.Code)
			}
		}
		for name, value := range kept {
			r.values[name] = cmp.Or(r.values[name], value)
		}
		rule, err := item.list.parseRule(r, item)
		if err != nil {
			return err
		}
		if !r.has("cidrlist") {
			rule.peers, err = item.peers, failed(`Cannot invoke "java.util.List.size()" because "cidrs" is null`)
		}
		item.aclRule, item.state = rule, ruleAdd
		return err
	})
}

func (c *cloud) deleteNetworkACL(r *request) (*task, error) {
	return c.changeACLItem(r, func(*aclItem) any { return success }, func(item *aclItem) error {
		item.state = ruleRevoked
		return nil
	})
}

func (c *cloud) listNetworkACLs(r *request) (any, error) {
	covers, err := c.scope(r)
	if err != nil {
		return nil, err
	}
	narrowed := r.has("aclid") || r.has("networkid")
	return listing[*aclItem, aclItemResponse]{
		key: "networkacl", rows: c.aclItems.candidates(r), view: c.aclItemView,
		match: func(item *aclItem) bool {
			return (covers(item.owner) || item.list.vpc == nil && narrowed) && r.is("aclid", item.list.id) && c.attachedTo(r, item.list) &&
				r.is("action", item.action) && r.is("protocol", item.protocol) && r.is("traffictype", item.direction)
		},
	}.all(c, r)
}

type aclListResponse struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	VPCID       string `json:"vpcid,omitempty"`
	VPCName     string `json:"vpcname,omitempty"`
}

func (l *aclList) view() aclListResponse {
	return aclListResponse{l.id, l.name, l.description, idOf(l.vpc), nameOf(l.vpc)}
}

type aclItemResponse struct {
	ID          string        `json:"id"`
	ListID      string        `json:"aclid"`
	ListName    string        `json:"aclname"`
	Number      int           `json:"number"`
	Action      string        `json:"action"`
	TrafficType string        `json:"traffictype"`
	Protocol    string        `json:"protocol"`
	StartPort   string        `json:"startport,omitempty"`
	EndPort     string        `json:"endport,omitempty"`
	Peers       string        `json:"cidrlist"`
	Reason      string        `json:"reason,omitempty"`
	State       string        `json:"state"`
	Tags        []tagResponse `json:"tags"`
	icmpFields
}

func (c *cloud) aclItemView(item *aclItem) aclItemResponse {
	v := aclItemResponse{
		ID: item.id, ListID: item.list.id, ListName: item.list.name, Number: item.number, Action: item.action,
		TrafficType: item.direction, Protocol: item.protocol, Peers: item.peers.String(), Reason: item.reason,
		State: item.state, Tags: c.tagViews(item.id), icmpFields: item.icmpFields(),
	}
	if !item.ports.none() {
		v.StartPort, v.EndPort = strconv.Itoa(item.ports.start), strconv.Itoa(item.ports.end)
	}
	return v
}
