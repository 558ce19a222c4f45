package simulator

import (
	"fmt"
	"slices"
)

// purpose tells apart the three families of firewall commands.
type purpose int

const (
	purposeIngress purpose = iota
	purposeEgress
	purposeRouting
)

type firewallRule struct {
	record
	traffic
	purpose               purpose
	direction, state      string
	ip                    *publicIP // of an ingress rule
	network               *network
	sources, destinations cidrs
	inForce               bool
}

func firewallParams(more ...param) []param {
	return append(more, text("protocol").required(), number("startport"), number("endport"),
		number("icmptype"), number("icmpcode"), texts("cidrlist"), flag("fordisplay"))
}

func ruleListParams(more ...param) []param {
	return scoped(append(more, ref("id", kindRule), ref("networkid", kindNetwork), mapping("tags"))...)
}

var firewallCommands = []command{
	{name: "createFirewallRule", start: (*cloud).createFirewallRule, params: firewallParams(ref("ipaddressid", kindPublicIP).required())},
	{name: "deleteFirewallRule", start: (*cloud).deleteFirewallRule, params: target(kindRule)},
	{name: "listFirewallRules", run: purposeIngress.listRules, params: ruleListParams(ref("ipaddressid", kindPublicIP))},

	{name: "createEgressFirewallRule", start: (*cloud).createEgressFirewallRule, params: firewallParams(
		ref("networkid", kindNetwork).required(), texts("destcidrlist"))},
	{name: "deleteEgressFirewallRule", start: (*cloud).deleteFirewallRule, params: target(kindRule)},
	{name: "listEgressFirewallRules", run: purposeEgress.listRules, params: ruleListParams()},

	{name: "createRoutingFirewallRule", start: (*cloud).createRoutingFirewallRule, params: firewallParams(
		ref("networkid", kindNetwork).required(), texts("destcidrlist"), text("traffictype"))},
	{name: "deleteRoutingFirewallRule", start: (*cloud).deleteFirewallRule, params: target(kindRule)},
	{name: "listRoutingFirewallRules", run: purposeRouting.listRules, params: ruleListParams(text("traffictype"))},
}

func (c *cloud) createFirewallRule(r *request) (*task, error) {
	ip, err := c.allocatedIP(r, r.text("ipaddressid"))
	if err != nil {
		return nil, err
	}
	if ip.vpc != nil {
		return nil, invalid("Unable to create firewall rule for the IP address %s: service Firewall is not supported in a VPC", ip.name)
	}
	rule := &firewallRule{purpose: purposeIngress, direction: trafficIngress, ip: ip, network: ip.network}
	if err := rule.parse(r, protocolTCP, protocolUDP, protocolICMP); err != nil {
		return nil, err
	}
	return c.addFirewallRule(rule)
}

func (c *cloud) createEgressFirewallRule(r *request) (*task, error) {
	rule, err := c.networkRule(r, purposeEgress, trafficEgress)
	if err != nil {
		return nil, err
	}
	guests := rule.network.subnet.cidr
	for i, source := range rule.sources {
		if source == anywhere {
			rule.sources[i] = guests
		} else if !encloses(guests, source) {
			return nil, invalid("%s is not within the guest cidr %s", source, guests)
		}
	}
	return c.addFirewallRule(rule)
}

func (c *cloud) createRoutingFirewallRule(r *request) (*task, error) {
	direction, err := parseDirection(r)
	if err != nil {
		return nil, err
	}
	rule, err := c.networkRule(r, purposeRouting, direction)
	if err != nil {
		return nil, err
	}
	rule.destinations = rule.destinations.orAnywhere()
	return c.addFirewallRule(rule)
}

func parseDirection(r *request) (string, error) {
	for _, direction := range []string{trafficIngress, trafficEgress} {
		if r.is("traffictype", direction) {
			return direction, nil
		}
	}
	return "", invalid("Invalid traffic type %s", r.text("traffictype"))
}

func (c *cloud) networkRule(r *request, p purpose, direction string) (*firewallRule, error) {
	n, err := existing(c, &c.networks, r.text("networkid"))
	switch {
	case err != nil:
		return nil, err
	case n.vpc != nil:
		return nil, invalid("Unable to create firewall rule for the network id=%s "+
			"as firewall egress rule can be created only for non vpc networks.", n.id)
	case !n.offering.offers(serviceFirewall):
		return nil, invalid("Egress firewall rules are not supported for %s networks", n.offering.guestType)
	case n.offering.routed && p != purposeRouting:
		return nil, uncaught("Unable to create routing firewall rule. Please use routing firewall API instead.")
	case !n.offering.routed && p == purposeRouting:
		return nil, invalid("Routing firewall rules are for routed networks")
	}
	if err := r.caller.checkAccess(&n.record); err != nil {
		return nil, err
	}
	rule := &firewallRule{purpose: p, direction: direction, network: n}
	if direction == trafficIngress {
		return rule, rule.parse(r, protocolTCP, protocolUDP, protocolICMP)
	}
	return rule, rule.parse(r, protocolTCP, protocolUDP, protocolICMP, protocolAll)
}

func (f *firewallRule) parse(r *request, protocols ...string) (err error) {
	if f.traffic, err = parseTraffic(r, protocols...); err != nil {
		return err
	}
	if f.sources, err = parseCIDRs(r.list("cidrlist")); err != nil {
		return err
	}
	f.sources = f.sources.orAnywhere()
	f.destinations, err = parseCIDRs(r.list("destcidrlist"))
	return err
}

// siblings returns the list that holds the rule.
func (f *firewallRule) siblings() *[]*firewallRule {
	if f.ip != nil {
		return &f.ip.firewall
	}
	return &f.network.rules
}

func (f *firewallRule) checkConflicts() error {
	for _, o := range *f.siblings() {
		switch {
		case o.state == ruleRevoked || o.direction != f.direction || o.protocol != f.protocol:
		case !o.sources.shareLiteral(f.sources) || !o.destinations.shareLiteral(f.destinations):
		case f.protocol == protocolICMP:
			if o.traffic == f.traffic {
				return invalid("New rule conflicts with existing rule id=%s", o.id)
			}
		case f.ports.none() && o.ports.none():
			return errorf(codeConflict, "There is already a firewall rule specified with protocol = %s and no ports", f.protocol)
		case f.ports.overlaps(o.ports):
			return portConflict(f.ports, o.id, o.ports)
		}
	}
	return nil
}

func (c *cloud) addFirewallRule(f *firewallRule) (*task, error) {
	if err := f.checkConflicts(); err != nil {
		return nil, err
	}
	c.insertFirewallRule(f)
	return ruleTask(&f.record, f.network, func() (any, error) {
		if f.checkFor(f.network.zone) != nil {
			c.removeFirewallRule(f)
		}
		if !c.firewallRules.has(f) { // The command hides the cause.
			return nil, failed("Failed to create firewall rule")
		}
		c.applyFirewall(*f.siblings())
		return object("firewallrule", c.firewallView(f)), nil
	}).creating(func() { f.state = ruleRevoked }), nil
}

func (c *cloud) insertFirewallRule(f *firewallRule) {
	summary := fmt.Sprintf("%s %s from %s", f.direction, f.traffic, f.sources)
	f.record, f.state = c.newRecord(kindRule, summary, f.network.owner), ruleAdd
	*f.siblings() = append(*f.siblings(), c.firewallRules.add(f))
}

func (c *cloud) removeFirewallRule(f *firewallRule) {
	if discard(c, &c.firewallRules, f) {
		*f.siblings() = without(*f.siblings(), f)
		delete(c.known, f.id)
	}
}

// deleteFirewallRule serves all three families: each of their commands deletes the others' rules too.
func (c *cloud) deleteFirewallRule(r *request) (*task, error) {
	f, err := accessible(c, r, &c.firewallRules, r.text("id"))
	if err != nil {
		return nil, err
	}
	return ruleTask(&f.record, f.network, func() (any, error) {
		c.applyFirewall(slices.DeleteFunc(slices.Clone(*f.siblings()), func(o *firewallRule) bool { return o.direction != f.direction }))
		return success, nil
	}).storing(func() error {
		f.state = ruleRevoked
		_, err := existing(c, &c.firewallRules, f.id)
		return err
	}, nil), nil
}

// lists reports whether a family's list has a rule. The server keeps only the direction, not the family.
func (p purpose) lists(f *firewallRule) bool {
	return p == purposeRouting || (p == purposeIngress) == (f.direction == trafficIngress)
}

func (p purpose) listRules(c *cloud, r *request) (any, error) {
	if err := c.checkListedIP(r); err != nil {
		return nil, err
	}
	return listing[*firewallRule, firewallResponse]{
		key: "firewallrule", rows: c.firewallRules.candidates(r), view: c.firewallView,
		match: func(f *firewallRule) bool {
			return p.lists(f) && r.is("ipaddressid", idOf(f.ip)) && r.is("networkid", f.network.id) && r.is("traffictype", f.direction)
		},
	}.inScope(c, r)
}

// checkListedIP refuses to list the rules of a released or foreign address.
func (c *cloud) checkListedIP(r *request) error {
	ip := c.publicIPs.byID[r.text("ipaddressid")]
	switch {
	case ip == nil:
		return nil
	case ip.state != ipAllocated:
		return invalid("Ip address id=%s not ready for rules yet", ip.id)
	}
	return r.caller.checkAccess(&ip.record)
}

type firewallResponse struct {
	ID           string        `json:"id"`
	Protocol     string        `json:"protocol"`
	StartPort    int           `json:"startport,omitempty"`
	EndPort      int           `json:"endport,omitempty"`
	IPAddress    string        `json:"ipaddress,omitempty"`
	IPAddressID  string        `json:"ipaddressid,omitempty"`
	NetworkID    string        `json:"networkid"`
	State        string        `json:"state"`
	Sources      string        `json:"cidrlist"`
	Destinations string        `json:"destcidrlist,omitempty"`
	TrafficType  string        `json:"traffictype"`
	Tags         []tagResponse `json:"tags"`
	icmpFields
}

func (c *cloud) firewallView(f *firewallRule) firewallResponse {
	return firewallResponse{
		ID: f.id, Protocol: f.protocol, StartPort: f.ports.start, EndPort: f.ports.end,
		IPAddress: nameOf(f.ip), IPAddressID: idOf(f.ip), NetworkID: f.network.id, State: f.state,
		Sources: f.sources.String(), Destinations: f.destinations.String(), TrafficType: f.direction,
		Tags: c.tagViews(f.id), icmpFields: f.icmpFields(),
	}
}
