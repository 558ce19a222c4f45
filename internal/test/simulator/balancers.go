package simulator

import (
	"slices"
	"strconv"
	"strings"
)

const statisticsPort = 8081

// balancer is a load balancer rule.
type balancer struct {
	record
	exposure
	description, algorithm, protocol, state string
	privatePort                             int
	members                                 []*vm
	// updatedSources are stored with commas, which the router's configuration takes for one bad address.
	updatedSources bool
	// turn counts connections, to pick the member that is tried first.
	turn int
}

var balancerCommands = []command{
	{name: "createLoadBalancerRule", start: (*cloud).createLoadBalancerRule, params: []param{
		text("name").required(), text("description").upTo(4096), text("algorithm").required(), text("protocol"),
		number("publicport").required(), number("privateport").required(), ref("publicipid", kindPublicIP),
		ref("networkid", kindNetwork), ref("zoneid", kindZone), texts("cidrlist"), flag("openfirewall"), flag("fordisplay"),
		text("account"), ref("domainid", kindDomain)}},
	{name: "updateLoadBalancerRule", start: (*cloud).updateLoadBalancerRule, params: target(kindRule,
		text("name"), text("description").upTo(4096), text("algorithm"), text("protocol"), texts("cidrlist"))},
	{name: "deleteLoadBalancerRule", start: (*cloud).deleteLoadBalancerRule, steps: 1, params: target(kindRule)},
	{name: "listLoadBalancerRules", run: (*cloud).listLoadBalancerRules, params: ruleListParams(
		text("name"), ref("publicipid", kindPublicIP), ref("virtualmachineid", kindVM), ref("zoneid", kindZone))},
	{name: "assignToLoadBalancerRule", start: (*cloud).assignToLoadBalancerRule, params: target(kindRule, refs("virtualmachineids", kindVM))},
	{name: "removeFromLoadBalancerRule", start: (*cloud).removeFromLoadBalancerRule, params: target(kindRule, refs("virtualmachineids", kindVM))},
	{name: "listLoadBalancerRuleInstances", run: (*cloud).listLoadBalancerRuleInstances, params: paged(
		target(kindRule, flag("applied"), flag("lbvmips"))...)},
}

func checkBalancing(r *request) error {
	if !slices.Contains([]string{"", "roundrobin", "leastconn", "source"}, r.text("algorithm")) {
		return invalid("Invalid algorithm: %s", r.text("algorithm"))
	}
	if !slices.Contains([]string{"", protocolTCP, protocolUDP, "tcp-proxy", "ssl"}, strings.ToLower(r.text("protocol"))) {
		return invalid("Invalid protocol: %s", r.text("protocol"))
	}
	return nil
}

// transport returns the protocol that the firewall sees.
func (b *balancer) transport() string {
	if b.protocol == protocolUDP {
		return protocolUDP
	}
	return protocolTCP
}

func (c *cloud) createLoadBalancerRule(r *request) (*task, error) {
	if err := checkBalancing(r); err != nil {
		return nil, err
	}
	public, err := parsePorts(r, "publicport", "publicport")
	if err != nil {
		return nil, err
	}
	private, err := parsePorts(r, "privateport", "privateport")
	if err != nil {
		return nil, err
	}
	b := &balancer{
		description: r.text("description"), algorithm: r.text("algorithm"), protocol: strings.ToLower(r.text("protocol")),
		state: ruleAdd, privatePort: private.start,
	}
	if b.exposure, err = c.expose(r, "publicipid", serviceBalancer, b.transport(), public); err != nil {
		return nil, err
	}
	// The router's HAProxy knows no UDP, and has its statistics on one port.
	if !b.ip.zone.nsx && (b.protocol == protocolUDP || public.start == statisticsPort) {
		return nil, invalid("LB service provider cannot support this rule")
	}
	b.record = c.newRecord(kindRule, r.text("name"), b.ip.owner)
	b.ip.balancers = append(b.ip.balancers, c.balancers.add(b))
	c.insertExposure(&b.exposure)
	return c.balancerTask(b, func() (any, error) {
		c.applyExposure(&b.exposure, b.transport())
		return object("loadbalancer", c.balancerView(b)), nil
	}).creating(func() { c.removeBalancer(b) }), nil
}

func (c *cloud) balancerTask(b *balancer, finish func() (any, error)) *task {
	return ruleTask(&b.record, b.network, func() (any, error) {
		if _, err := existing(c, &c.balancers, b.id); err != nil {
			return nil, err
		}
		return finish()
	})
}

// changeBalancer starts a job on the rule that a request names.
func (c *cloud) changeBalancer(r *request, finish func(*balancer) (any, error)) (*task, error) {
	b, err := accessible(c, r, &c.balancers, r.text("id"))
	if err != nil {
		return nil, err
	}
	return c.balancerTask(b, func() (any, error) { return finish(b) }), nil
}

func (c *cloud) updateLoadBalancerRule(r *request) (*task, error) {
	return c.changeBalancer(r, func(b *balancer) (any, error) {
		if err := checkBalancing(r); err != nil {
			return nil, err
		}
		if r.has("cidrlist") {
			sources, err := parseCIDRs(r.list("cidrlist"))
			if err != nil {
				return nil, invalid("Invalid CIDR list: %s", r.text("cidrlist"))
			}
			b.sources, b.updatedSources = sources, true
		}
		r.update("name", &b.name)
		r.update("description", &b.description)
		r.update("algorithm", &b.algorithm)
		if r.has("protocol") {
			b.protocol = strings.ToLower(r.text("protocol"))
			b.closeListeners()
			c.applyExposure(&b.exposure, b.transport())
		}
		return object("loadbalancer", c.balancerView(b)), nil
	})
}

func (c *cloud) deleteLoadBalancerRule(r *request) (*task, error) {
	b, err := accessible(c, r, &c.balancers, r.text("id"))
	if err != nil {
		return nil, err
	}
	return c.balancerTask(b, func() (any, error) {
		c.removeBalancer(b)
		return success, nil
	}).after(func() { b.state = ruleRevoke }), nil
}

func (c *cloud) removeBalancer(b *balancer) {
	if !discard(c, &c.balancers, b) {
		return
	}
	for _, v := range b.members {
		b.removeMember(v)
	}
	b.ip.balancers = without(b.ip.balancers, b)
	c.removeExposure(&b.exposure)
}

func (b *balancer) removeMember(v *vm) {
	b.members, v.balancers = without(b.members, v), without(v.balancers, b)
	v.cutLinks(b.id)
}

func (c *cloud) assignToLoadBalancerRule(r *request) (*task, error) {
	return c.changeBalancer(r, func(b *balancer) (any, error) {
		if !r.has("virtualmachineids") {
			return nil, invalid("Both instanceids and vmidipmap can't be null")
		}
		var joining []*vm
		for _, id := range r.list("virtualmachineids") {
			v := c.vms.byID[id]
			switch {
			case v == nil || !v.usable():
				return nil, invalid("Invalid instance id specified: %s", id)
			case v.owner != b.owner:
				return nil, denied("Cannot add virtual machines that do not belong to the same owner.")
			case v.nicIn(b.network) == nil:
				return nil, invalid("VM %s cannot be added because it doesn't belong in the same network.", id)
			case slices.Contains(v.balancers, b) || slices.Contains(joining, v):
				return nil, invalid("VM %s is already mapped to load balancer.", id)
			}
			joining = append(joining, v)
		}
		for _, v := range joining {
			b.members, v.balancers = append(b.members, v), append(v.balancers, b)
		}
		b.state = ruleActive
		return success, nil
	})
}

func (c *cloud) removeFromLoadBalancerRule(r *request) (*task, error) {
	return c.changeBalancer(r, func(b *balancer) (any, error) {
		if !r.has("virtualmachineids") {
			return nil, invalid("Both instanceids and vmidipmap can't be null")
		}
		for _, id := range r.list("virtualmachineids") {
			if v := c.vms.byID[id]; v != nil {
				b.removeMember(v)
			}
		}
		return success, nil
	})
}

func (c *cloud) listLoadBalancerRules(r *request) (any, error) {
	member := c.vms.byID[r.text("virtualmachineid")]
	return listing[*balancer, balancerResponse]{
		key: "loadbalancerrule", rows: c.balancers.candidates(r), view: c.balancerView,
		alias: func(b *balancer) string { return b.description },
		match: func(b *balancer) bool {
			return r.like("name", b.name) && r.is("publicipid", b.ip.id) && r.is("networkid", b.network.id) &&
				r.is("zoneid", b.ip.zone.id) && (!r.has("virtualmachineid") || slices.Contains(b.members, member))
		},
	}.inScope(c, r)
}

type memberResponse struct {
	VM        vmResponse `json:"loadbalancerruleinstance"`
	Addresses []string   `json:"lbvmipaddresses"`
}

func (c *cloud) listLoadBalancerRuleInstances(r *request) (any, error) {
	b := c.balancers.byID[r.text("id")]
	if b == nil {
		return struct{}{}, nil
	}
	if err := r.caller.checkAccess(&b.record); err != nil {
		return nil, err
	}
	pool := b.members
	if !r.flagOr("applied", true) {
		pool = c.vms.where(func(v *vm) bool { return v.nicIn(b.network) != nil && !slices.Contains(v.balancers, b) })
	}
	rows := slices.DeleteFunc(slices.Clone(pool), func(v *vm) bool { return !v.usable() || !r.like("keyword", v.name) })
	if !r.flag("lbvmips") {
		return paginate(c, r, "loadbalancerruleinstance", rows, c.vmView)
	}
	return paginate(c, r, "lbrulevmidip", rows, func(v *vm) memberResponse {
		return memberResponse{c.vmView(v), []string{v.nicIn(b.network).address.String()}}
	})
}

type balancerResponse struct {
	ID          string        `json:"id"`
	Name        string        `json:"name"`
	Description string        `json:"description,omitempty"`
	Algorithm   string        `json:"algorithm"`
	Protocol    string        `json:"protocol,omitempty"`
	PublicIP    string        `json:"publicip"`
	PublicIPID  string        `json:"publicipid"`
	PublicPort  string        `json:"publicport"`
	PrivatePort string        `json:"privateport"`
	NetworkID   string        `json:"networkid"`
	Sources     string        `json:"cidrlist,omitempty"`
	State       string        `json:"state"`
	Tags        []tagResponse `json:"tags"`
	ownerFields
	zoneFields
}

func (c *cloud) balancerView(b *balancer) balancerResponse {
	// Unlike every other rule, a new one separates its ranges with spaces.
	sources := b.sources.String()
	if !b.updatedSources {
		sources = strings.ReplaceAll(sources, ",", " ")
	}
	return balancerResponse{
		ID: b.id, Name: b.name, Description: b.description, Algorithm: b.algorithm, Protocol: b.protocol,
		PublicIP: b.ip.name, PublicIPID: b.ip.id, PublicPort: strconv.Itoa(b.public.start), PrivatePort: strconv.Itoa(b.privatePort),
		NetworkID: b.network.id, State: b.state, Tags: c.tagViews(b.id),
		Sources: sources, ownerFields: c.ownerFields(b.owner), zoneFields: b.ip.zone.fields(),
	}
}
