package simulator

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

type securityRule struct {
	record
	permission
}

// permission is all that tells one rule from another. It has a cidr or a peer.
type permission struct {
	traffic
	group, peer     *securityGroup
	direction, cidr string
}

var securityRuleCommands = slices.Concat(securityRuleFamily(trafficIngress), securityRuleFamily(trafficEgress))

func securityRuleFamily(direction string) []command {
	authorize := func(c *cloud, r *request) (*task, error) { return c.authorizeSecurityGroup(r, direction) }
	revoke := func(c *cloud, r *request) (*task, error) { return c.revokeSecurityRule(r, direction) }
	return []command{
		{name: "authorizeSecurityGroup" + direction, start: authorize, params: owned(
			ref("securitygroupid", kindSecurityGroup), text("securitygroupname"), texts("cidrlist"), mapping("usersecuritygrouplist"),
			text("protocol"), number("startport"), number("endport"), number("icmptype"), number("icmpcode"))},
		{name: "revokeSecurityGroup" + direction, start: revoke, params: target(kindSecurityRule)},
	}
}

// authorizeSecurityGroup makes a rule for each CIDR and group. The result shows
// only the new ones.
func (c *cloud) authorizeSecurityGroup(r *request, direction string) (*task, error) {
	g, err := c.requestedSecurityGroup(r, "securitygroupid", "securitygroupname")
	if err != nil {
		return nil, err
	}
	return &task{instanceType: "SecurityGroup", instanceID: g.id, finish: func() (any, error) {
		if _, err := existing(c, &c.securityGroups, g.id); err != nil {
			return nil, err
		}
		wanted, err := c.requestedPermissions(r, g, direction)
		if err != nil {
			return nil, err
		}
		var added []*securityRule
		for _, p := range wanted {
			if c.securityRules.find(func(rule *securityRule) bool { return rule.permission == p }) == nil {
				name := fmt.Sprintf("%s %s %s %s", g.name, direction, p.traffic, cmp.Or(p.cidr, nameOf(p.peer)))
				added = append(added, c.securityRules.add(&securityRule{c.newRecord(kindSecurityRule, name, g.owner), p}))
			}
		}
		if len(added) == 0 {
			return nil, failed("Failed to authorize security group %s rule(s)", strings.ToLower(direction))
		}
		return object("securitygroup", c.securityGroupView(g, added)), nil
	}}, nil
}

func (c *cloud) requestedPermissions(r *request, g *securityGroup, direction string) ([]permission, error) {
	if !r.has("cidrlist") && !r.has("usersecuritygrouplist") {
		return nil, invalid("At least one cidr or at least one security group needs to be specified")
	}
	t, err := parseSecurityTraffic(r)
	if err != nil {
		return nil, err
	}
	var wanted []permission
	for _, entry := range r.entries["usersecuritygrouplist"] {
		owner := first(slices.Concat(c.accounts.rows, c.projects.rows), func(a *account) bool {
			return a.domain == g.owner.domain && strings.EqualFold(a.accountName(), entry["account"])
		})
		if owner == nil {
			return nil, invalid("Nonexistent account: %s when trying to authorize security group rule for %s", entry["account"], g.id)
		}
		peer := c.securityGroupNamed(owner, entry["group"])
		if peer == nil {
			return nil, invalid("Nonexistent group %s for account %s is given, unable to authorize security group rule.",
				entry["group"], entry["account"])
		}
		wanted = append(wanted, permission{traffic: t, group: g, direction: direction, peer: peer})
	}
	for _, cidr := range r.list("cidrlist") {
		if _, err := netip.ParsePrefix(cidr); err != nil {
			return nil, invalid("Invalid cidr %s", cidr)
		}
		wanted = append(wanted, permission{traffic: t, group: g, direction: direction, cidr: cidr})
	}
	return wanted, nil
}

// accountName is, for a project, the name of the hidden account behind it,
// which ends in the domain's row number.
func (a *account) accountName() string {
	if a.isProject {
		return fmt.Sprintf("PrjAcct-%s-%d", a.name, a.domain.seq)
	}
	return a.name
}

// parseSecurityTraffic differs from parseTraffic: it takes protocol numbers,
// wants both ports, and ignores most parameters that do not apply.
func parseSecurityTraffic(r *request) (traffic, error) {
	t := traffic{protocol: cmp.Or(strings.ToLower(r.text("protocol")), protocolAll)}
	switch t.protocol {
	case protocolICMP, "1":
		if t.protocol == protocolICMP && (!r.has("icmptype") || !r.has("icmpcode")) {
			return t, invalid("Invalid ICMP type/code specified, icmpType = %s, icmpCode = %s", r.text("icmptype"), r.text("icmpcode"))
		}
		t.protocol, t.icmpType, t.icmpCode = protocolICMP, r.numberOr("icmptype", -1), r.numberOr("icmpcode", -1)
	case protocolAll:
		if r.has("startport") || r.has("endport") {
			return t, invalid("Cannot specify startPort or endPort without specifying protocol")
		}
	case protocolTCP, protocolUDP:
		if t.ports = (ports{r.numberOr("startport", -1), r.numberOr("endport", -1)}); t.ports.none() {
			t.ports.end = 65535
		}
		if t.ports.start < 0 || t.ports.start > t.ports.end || t.ports.end > 65535 {
			return t, invalid("Invalid port range %s:%s", r.text("startport"), r.text("endport"))
		}
	default:
		if _, err := strconv.ParseUint(t.protocol, 10, 8); err != nil {
			return t, invalid("Invalid protocol %s", t.protocol)
		}
	}
	return t, nil
}

func (c *cloud) revokeSecurityRule(r *request, direction string) (*task, error) {
	rule, err := accessible(c, r, &c.securityRules, r.text("id"))
	if err != nil {
		return nil, err
	}
	return &task{finish: func() (any, error) {
		if _, err := existing(c, &c.securityRules, rule.id); err != nil {
			return nil, err
		}
		if rule.direction != direction {
			return nil, invalid("Mismatch in rule type for security rule %s", rule.id)
		}
		c.removeSecurityRule(rule)
		return success, nil
	}}, nil
}

// removeSecurityRule deletes the row outright, so its ID becomes unknown.
func (c *cloud) removeSecurityRule(rule *securityRule) {
	c.securityRules.remove(rule)
	delete(c.known, rule.id)
}

type securityRuleResponse struct {
	ID          string `json:"ruleid"`
	Protocol    string `json:"protocol"`
	StartPort   *int   `json:"startport,omitempty"`
	EndPort     *int   `json:"endport,omitempty"`
	CIDR        string `json:"cidr,omitempty"`
	PeerName    string `json:"securitygroupname,omitempty"`
	PeerAccount string `json:"account,omitempty"`
	icmpFields
}

func (rule *securityRule) view() securityRuleResponse {
	v := securityRuleResponse{ID: rule.id, Protocol: rule.protocol, CIDR: rule.cidr, icmpFields: rule.icmpFields()}
	if rule.protocol != protocolICMP {
		v.StartPort, v.EndPort = new(rule.ports.start), new(rule.ports.end)
	}
	if rule.peer != nil {
		v.PeerName, v.PeerAccount = rule.peer.name, rule.peer.owner.accountName()
	}
	return v
}
