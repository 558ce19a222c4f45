package simulator

import (
	"slices"
	"strings"
)

const defaultSecurityGroup = "default"

type securityGroup struct {
	record
	description string
}

var securityGroupCommands = []command{
	{name: "createSecurityGroup", run: (*cloud).createSecurityGroup, params: owned(
		text("name").required().narrow(), text("description").narrow())},
	{name: "deleteSecurityGroup", run: (*cloud).deleteSecurityGroup, params: owned(ref("id", kindSecurityGroup), text("name"))},
	{name: "listSecurityGroups", run: (*cloud).listSecurityGroups, params: scoped(
		ref("id", kindSecurityGroup), text("securitygroupname"), mapping("tags"))},
}

func (c *cloud) addDefaultSecurityGroup(owner *account) {
	c.securityGroups.add(&securityGroup{
		record:      c.newRecord(kindSecurityGroup, defaultSecurityGroup, owner),
		description: "Default Security Group",
	})
}

func (c *cloud) securityGroupNamed(owner *account, name string) *securityGroup {
	return c.securityGroups.find(func(g *securityGroup) bool { return g.owner == owner && strings.EqualFold(g.name, name) })
}

// requestedSecurityGroup finds a group by one of two parameters.
func (c *cloud) requestedSecurityGroup(r *request, idParam, nameParam string) (*securityGroup, error) {
	owner, err := c.ownerFor(r)
	switch {
	case err != nil:
		return nil, err
	case r.has(idParam) == r.has(nameParam):
		return nil, invalid("Either %s or %s is required, and they are mutually exclusive", idParam, nameParam)
	case r.has(idParam):
		return accessible(c, r, &c.securityGroups, r.text(idParam))
	}
	if g := c.securityGroupNamed(owner, r.text(nameParam)); g != nil {
		return g, nil
	}
	return nil, invalid("Unable to find security group %s for account id=%s", r.text(nameParam), owner.id)
}

func (c *cloud) createSecurityGroup(r *request) (any, error) {
	owner, err := c.ownerFor(r)
	if err != nil {
		return nil, err
	}
	if c.securityGroupNamed(owner, r.text("name")) != nil {
		return nil, invalid("Unable to create security group, a group with name %s already exists.", r.text("name"))
	}
	g := c.securityGroups.add(&securityGroup{
		record:      c.newRecord(kindSecurityGroup, r.text("name"), owner),
		description: r.text("description"),
	})
	return object("securitygroup", c.securityGroupView(g, nil)), nil
}

func (c *cloud) deleteSecurityGroup(r *request) (any, error) {
	g, err := c.requestedSecurityGroup(r, "id", "name")
	switch {
	case err != nil:
		return nil, err
	case g.name == defaultSecurityGroup:
		return nil, invalid("The network group default is reserved")
	case c.securityRules.find(func(rule *securityRule) bool { return rule.peer == g }) != nil:
		return nil, errorf(codeInUse, "Cannot delete group when there's a security rule that allows this group")
	case c.vms.find(func(v *vm) bool { return slices.Contains(v.securityGroups, g) }) != nil: // even a destroyed one
		return nil, errorf(codeInUse, "Cannot delete group when it's in use by virtual machines")
	}
	c.removeSecurityGroup(g)
	return success, nil
}

// removeSecurityGroup deletes the row outright, so its ID becomes unknown.
func (c *cloud) removeSecurityGroup(g *securityGroup) {
	for _, rule := range c.securityRules.where(func(rule *securityRule) bool { return rule.group == g || rule.peer == g }) {
		c.removeSecurityRule(rule)
	}
	discard(c, &c.securityGroups, g)
	delete(c.known, g.id)
}

func (c *cloud) listSecurityGroups(r *request) (any, error) {
	return listing[*securityGroup, securityGroupResponse]{
		key: "securitygroup", rows: c.securityGroups.candidates(r),
		alias: func(g *securityGroup) string { return g.description },
		match: func(g *securityGroup) bool { return r.is("securitygroupname", g.name) },
		view: func(g *securityGroup) securityGroupResponse {
			return c.securityGroupView(g, c.securityRules.where(func(rule *securityRule) bool { return rule.group == g }))
		},
	}.inScope(c, r)
}

type securityGroupResponse struct {
	ID          string                 `json:"id"`
	Name        string                 `json:"name"`
	Description string                 `json:"description,omitempty"`
	Ingress     []securityRuleResponse `json:"ingressrule"`
	Egress      []securityRuleResponse `json:"egressrule"`
	Tags        []tagResponse          `json:"tags"`
	ownerFields
}

func (c *cloud) securityGroupView(g *securityGroup, rules []*securityRule) securityGroupResponse {
	v := securityGroupResponse{
		ID: g.id, Name: g.name, Description: g.description, Ingress: []securityRuleResponse{}, Egress: []securityRuleResponse{},
		Tags: c.tagViews(g.id), ownerFields: c.ownerFields(g.owner),
	}
	for _, rule := range rules {
		if rule.direction == trafficIngress {
			v.Ingress = append(v.Ingress, rule.view())
		} else {
			v.Egress = append(v.Egress, rule.view())
		}
	}
	return v
}
