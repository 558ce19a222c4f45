package simulator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	dnsPort        = 53
	statisticsPort = 8081
)

// balancer is a load balancer rule.
type balancer struct {
	record
	exposure
	description, algorithm, protocol string
	privatePort                      int
	// cidrList is as it is stored: with spaces from a create, with commas from an update, and cut to fit its column.
	cidrList string
	members  []*vm
	// leaving are the members that are revoked. They are listed like the others.
	leaving []*vm
	// inForce is nil while the router lacks the rule.
	inForce *balancing
}

var balancerCommands = []command{
	{name: "createLoadBalancerRule", start: (*cloud).createLoadBalancerRule, params: []param{
		text("name").required().narrow(), text("description").upTo(4096).narrow(),
		text("algorithm").required(), text("protocol"),
		number("publicport").required(), number("privateport").required(), ref("publicipid", kindPublicIP),
		ref("networkid", kindNetwork), ref("zoneid", kindZone), texts("cidrlist"), flag("openfirewall"), flag("fordisplay"),
		text("account"), ref("domainid", kindDomain)}},
	{name: "updateLoadBalancerRule", start: (*cloud).updateLoadBalancerRule, params: target(kindRule,
		text("name"), text("description").upTo(4096), text("algorithm"), text("protocol"), texts("cidrlist"))},
	{name: "deleteLoadBalancerRule", start: (*cloud).deleteLoadBalancerRule, params: target(kindRule)},
	{name: "listLoadBalancerRules", run: (*cloud).listLoadBalancerRules, params: ruleListParams(
		text("name"), ref("publicipid", kindPublicIP), ref("virtualmachineid", kindVM), ref("zoneid", kindZone))},
	{name: "assignToLoadBalancerRule", start: (*cloud).assignToLoadBalancerRule, params: target(kindRule, refs("virtualmachineids", kindVM))},
	{
		name:   "removeFromLoadBalancerRule",
		start:  (*cloud).removeFromLoadBalancerRule,
		params: target(kindRule, refs("virtualmachineids", kindVM)),
	},
	{name: "listLoadBalancerRuleInstances", run: (*cloud).listLoadBalancerRuleInstances, params: paged(
		target(kindRule, flag("applied"), flag("lbvmips"))...)},
}

func checkBalancing(r *request) error {
	if !slices.Contains([]string{"", "roundrobin", "leastconn", "source"}, r.text("algorithm")) {
		return invalid("Invalid algorithm: %s", r.text("algorithm"))
	}
	if !slices.Contains([]string{"", protocolTCP, protocolUDP, protocolProxy, "ssl"}, strings.ToLower(r.text("protocol"))) {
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
		privatePort: private.start,
	}
	if b.cidrList, err = storedSources(r, " "); err != nil {
		return nil, err
	}
	if b.exposure, err = c.expose(r, "publicipid", serviceBalancer, b.transport(), public); err != nil {
		return nil, err
	}
	if public.start == dnsPort && b.ip.sourceNAT && b.network.offering.offers(serviceDNS) {
		return nil, invalid("Error adding load balancer rule, cannot add port 53 with " +
			"network service offering having DNS service and Source NAT.")
	}
	// The router's HAProxy knows no UDP, and has its statistics on one port. Without a router nothing is checked.
	if !b.ip.zone.nsx && b.network.state != networkAllocated && (b.protocol == protocolUDP || public.start == statisticsPort) {
		return nil, invalid("LB service provider cannot support this rule")
	}
	b.record = c.newRecord(kindRule, r.text("name"), b.ip.owner)
	b.ip.balancers = append(b.ip.balancers, c.balancers.add(b))
	c.insertExposure(&b.exposure)
	return c.balancerTask(b, func() (any, error) {
		c.applyOpening(&b.exposure) // The router hears of the rule itself with the next change of members.
		return object("loadbalancer", c.balancerView(b)), nil
	}).creating(func() {
		if b.revoke(); b.opening == nil {
			c.removeBalancer(b)
		}
	}), nil
}

func storedSources(r *request, separator string) (string, error) {
	for _, source := range r.list("cidrlist") {
		if _, readable := ParseSources(source); !readable {
			return "", invalid("CIDR [%s] is invalid.", source)
		}
	}
	return cut(strings.Join(r.list("cidrlist"), separator), defaultMaxLength), nil
}

func (c *cloud) balancerTask(b *balancer, finish func() (any, error)) *task {
	return ruleTask(&b.record, b.network, func() (any, error) {
		if _, err := existing(c, &c.balancers, b.id); err != nil {
			return nil, err
		}
		return finish()
	})
}

// changeBalancer starts a job on the rule that a request names. If the job fails, the rule gets its
// former state back, and the job's rollback does the rest.
func (c *cloud) changeBalancer(r *request, change balancerChange) (*task, error) {
	b, err := accessible(c, r, &c.balancers, r.text("id"))
	if err != nil {
		return nil, err
	}
	var before balancer
	return c.balancerTask(b, func() (any, error) { return change.finish(b), nil }).storing(func() error {
		if _, err := existing(c, &c.balancers, b.id); err != nil {
			return err
		}
		before = *b
		return change.store(b)
	}, func() {
		b.state = before.state
		if change.rollback != nil {
			change.rollback(b, &before)
		}
	}), nil
}

type balancerChange struct {
	store    func(*balancer) error
	finish   func(*balancer) any
	rollback func(b, before *balancer)
}

func (c *cloud) finishBalancing(b *balancer) any {
	c.applyBalancer(b)
	return success
}

// updateLoadBalancerRule tells the router only of a changed algorithm and, from 4.22, protocol or cidrlist.
func (c *cloud) updateLoadBalancerRule(r *request) (*task, error) {
	var tells bool
	return c.changeBalancer(r, balancerChange{
		store: func(b *balancer) error {
			sources, err := storedSources(r, ",")
			if err := cmp.Or(checkBalancing(r), err); err != nil {
				return err
			}
			protocol, sources := cmp.Or(strings.ToLower(r.text("protocol")), b.protocol), cmp.Or(sources, b.cidrList)
			tells = !r.is("algorithm", b.algorithm) || c.atLeast(Release422) && (protocol != b.protocol || sources != b.cidrList)
			if tells {
				b.state = ruleAdd
			}
			b.protocol, b.cidrList = protocol, sources
			r.update("name", &b.name)
			r.update("description", &b.description)
			r.update("algorithm", &b.algorithm)
			return nil
		},
		finish: func(b *balancer) any {
			before := c.balancerView(b) // The result is of the moment before the router was told.
			if tells {
				c.applyBalancer(b)
			}
			return object("loadbalancer", before)
		},
		rollback: func(b, before *balancer) {
			b.name, b.description, b.algorithm = before.name, before.description, before.algorithm
			if c.atLeast(Release422) {
				b.protocol, b.cidrList = before.protocol, before.cidrList
			}
		},
	})
}

// deleteLoadBalancerRule has no rollback of its own: after a failure the members stay revoked.
func (c *cloud) deleteLoadBalancerRule(r *request) (*task, error) {
	return c.changeBalancer(r, balancerChange{finish: c.finishBalancing, store: func(b *balancer) error {
		b.revoke()
		b.leaving = slices.Clone(b.members)
		return nil
	}})
}

func (c *cloud) removeBalancer(b *balancer) {
	if !discard(c, &c.balancers, b) {
		return
	}
	b.serve(nil)
	for _, v := range b.members {
		b.removeMember(v)
	}
	b.ip.balancers = without(b.ip.balancers, b)
	delete(c.known, b.id)
	c.removeExposure(&b.exposure)
}

func (b *balancer) removeMember(v *vm) {
	b.members, v.balancers = without(b.members, v), without(v.balancers, b)
	b.leaving = without(b.leaving, v)
}

func (c *cloud) assignToLoadBalancerRule(r *request) (*task, error) {
	var joining []*vm
	return c.changeBalancer(r, balancerChange{
		store: func(b *balancer) error {
			ids := slices.Compact(slices.Sorted(slices.Values(r.list("virtualmachineids"))))
			joining = convert(ids, func(id string) *vm { return c.vms.byID[id] })
			unfit := func(v *vm) bool {
				return v == nil || !v.usable() || v.owner != b.owner || v.nicIn(b.network) == nil || slices.Contains(b.members, v)
			}
			if !r.sent("virtualmachineids") || slices.ContainsFunc(joining, unfit) {
				return failed("Failed to assign load balancer rule") // The command hides the cause.
			}
			slices.SortFunc(joining, func(v, w *vm) int { return cmp.Compare(v.seq, w.seq) })
			for _, v := range joining {
				b.members, v.balancers = append(b.members, v), append(v.balancers, b)
			}
			b.state = ruleAdd
			return nil
		},
		finish: c.finishBalancing,
		rollback: func(b, _ *balancer) {
			for _, v := range joining {
				b.removeMember(v)
			}
		},
	})
}

func (c *cloud) removeFromLoadBalancerRule(r *request) (*task, error) {
	named := func(v *vm) bool { return slices.Contains(r.list("virtualmachineids"), v.id) }
	return c.changeBalancer(r, balancerChange{
		store: func(b *balancer) error {
			if !r.sent("virtualmachineids") {
				return invalid("Both instanceids and vmidipmap can't be null")
			}
			for _, v := range b.members {
				if named(v) {
					b.leaving = append(without(b.leaving, v), v)
				}
			}
			b.state = ruleAdd
			return nil
		},
		finish:   c.finishBalancing,
		rollback: func(b, _ *balancer) { b.leaving = slices.DeleteFunc(b.leaving, named) },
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
	return balancerResponse{
		ID: b.id, Name: b.name, Description: b.description, Algorithm: b.algorithm, Protocol: b.protocol,
		PublicIP: b.ip.name, PublicIPID: b.ip.id, PublicPort: strconv.Itoa(b.public.start), PrivatePort: strconv.Itoa(b.privatePort),
		NetworkID: b.network.id, State: b.state, Tags: c.tagViews(b.id),
		Sources: b.cidrList, ownerFields: c.ownerFields(b.owner), zoneFields: b.ip.zone.fields(),
	}
}
