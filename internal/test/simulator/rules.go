package simulator

import (
	"fmt"
	"slices"
	"strings"
)

const (
	protocolTCP  = "tcp"
	protocolUDP  = "udp"
	protocolICMP = "icmp"
	protocolAll  = "all"
	// protocolProxy is TCP with the PROXY header.
	protocolProxy = "tcp-proxy"

	ruleAdd    = "Add"
	ruleActive = "Active"
	// ruleRevoked is Revoke in the server's database.
	ruleRevoked = "Deleting"

	trafficIngress = "Ingress"
	trafficEgress  = "Egress"
)

// ports is a range of ports. The zero value means that a rule names none.
type ports struct{ start, end int }

func parsePorts(r *request, startName, endName string) (ports, error) {
	if !r.has(startName) && !r.has(endName) {
		return ports{}, nil
	}
	p := ports{r.number(startName), r.numberOr(endName, r.number(startName))}
	switch {
	case p.start < 1 || p.end > 65535:
		return p, invalid("%s is an invalid value: %s", startName, p)
	case p.start > p.end:
		return p, invalid("Start port can't be bigger than end port")
	}
	return p, nil
}

func (p ports) none() bool            { return p == ports{} }
func (p ports) overlaps(o ports) bool { return p.start <= o.end && o.start <= p.end }
func (p ports) String() string        { return fmt.Sprintf("%d-%d", p.start, p.end) }

// traffic is the packets that a firewall rule or an ACL item is about.
type traffic struct {
	protocol           string
	ports              ports
	icmpType, icmpCode int
}

func parseTraffic(r *request, protocols ...string) (traffic, error) {
	t := traffic{protocol: strings.ToLower(r.text("protocol")), icmpType: r.numberOr("icmptype", -1), icmpCode: r.numberOr("icmpcode", -1)}
	var err error
	t.ports, err = parsePorts(r, "startport", "endport")
	switch {
	case err != nil:
		return t, err
	case !slices.Contains(protocols, t.protocol):
		return t, invalid("Protocol %s is not supported", r.text("protocol"))
	case t.protocol != protocolICMP && (r.has("icmptype") || r.has("icmpcode")):
		return t, invalid("Can specify icmpCode and icmpType for ICMP protocol only")
	case (t.protocol == protocolICMP || t.protocol == protocolAll) && !t.ports.none():
		return t, invalid("Can't specify start/end port when protocol is %s", strings.ToUpper(t.protocol))
	}
	return t, nil
}

// checkFor applies the limits of a zone with NSX.
func (t traffic) checkFor(z *zone) error {
	switch {
	case !z.nsx:
	case t.protocol == protocolICMP && (t.icmpType == -1 || t.icmpCode == -1):
		return invalid("Passing -1 for ICMP type is not supported for NSX enabled zones")
	case (t.protocol == protocolTCP || t.protocol == protocolUDP) && t.ports.none():
		return invalid("Source start and end ports are required to be passed")
	}
	return nil
}

func (t traffic) String() string {
	if t.ports.none() {
		return t.protocol
	}
	return t.protocol + " " + t.ports.String()
}

type icmpFields struct {
	Type *int `json:"icmptype,omitempty"`
	Code *int `json:"icmpcode,omitempty"`
}

func (t traffic) icmpFields() icmpFields {
	if t.protocol != protocolICMP {
		return icmpFields{}
	}
	return icmpFields{&t.icmpType, &t.icmpCode}
}

// ruleTask queues a job on a rule behind the others of its network.
func ruleTask(rule *record, n *network, finish func() (any, error)) *task {
	return &task{instanceType: "FirewallRule", instanceID: rule.id, queue: n.id, finish: finish}
}

// creating marks t as the job of a new row, which undo removes or revokes on failure.
func (t *task) creating(undo func()) *task {
	t.creates, t.undo = true, undo
	return t
}

// exposure is what load balancer and forwarding rules have in common: public
// ports that lead into a network.
type exposure struct {
	ip      *publicIP
	network *network
	public  ports
	state   string
	// opening is the firewall rule made by openfirewall, which goes with the rule.
	opening *firewallRule
	// closeListeners is set while the rule is in force.
	closeListeners func()
}

// expose validates a new rule of the load balancer or forwarding service.
func (c *cloud) expose(r *request, ipParam, service, protocol string, public ports) (exposure, error) {
	ip, err := c.allocatedIP(r, r.text(ipParam))
	if err != nil {
		return exposure{}, err
	}
	e := exposure{ip: ip, public: public, state: ruleAdd}
	if e.network, err = c.networkBehind(r, ip); err != nil {
		return e, err
	}
	if err := e.checkService(service, c.conserves(e.network.offering)); err != nil {
		return e, err
	}
	if err := e.checkConflicts(service, protocol); err != nil {
		return e, err
	}
	switch {
	case !r.flagOr("openfirewall", ip.vpc == nil):
		return e, nil
	case ip.vpc != nil:
		return e, invalid("Can't have openFirewall=true when IP address belongs to VPC")
	}
	e.opening = &firewallRule{
		purpose: purposeIngress, direction: trafficIngress, ip: ip, network: e.network,
		traffic: traffic{protocol: protocol, ports: public}, sources: cidrs{anywhere},
	}
	return e, e.opening.checkConflicts()
}

func (c *cloud) allocatedIP(r *request, id string) (*publicIP, error) {
	ip := c.publicIPs.byID[id]
	if ip == nil || ip.state != ipAllocated {
		return nil, invalid("Unable to create rule; IP address id=%s is not associated with any network", id)
	}
	return ip, r.caller.checkAccess(&ip.record)
}

func (c *cloud) networkBehind(r *request, ip *publicIP) (*network, error) {
	if ip.network != nil {
		if !r.is("networkid", ip.network.id) {
			return nil, invalid("IP address %s is already associated with another network", ip.name)
		}
		return ip.network, nil
	}
	n := c.networks.byID[r.text("networkid")]
	if n == nil || n.vpc != ip.vpc {
		return nil, invalid("Unable to create a rule for IP address %s, as it is not associated with any network "+
			"and no networkId of its VPC is passed in", ip.name)
	}
	return n, nil
}

func (e *exposure) checkService(service string, conserves bool) error {
	o, ip := e.network.offering, e.ip
	uses := map[string]bool{serviceSourceNAT: ip.sourceNAT, serviceForwarding: len(ip.forwards) > 0, serviceBalancer: len(ip.balancers) > 0}
	used := first([]string{serviceSourceNAT, serviceForwarding, serviceBalancer}, func(other string) bool {
		return uses[other] && other != service
	})
	switch {
	case !o.offers(service):
		return invalid("Service %s is not supported in network %s", service, e.network.id)
	case ip.natTarget != nil && service == serviceBalancer:
		return errorf(codeConflict, "Can't do load balance on ip address: %s", ip.name)
	case ip.natTarget != nil:
		return invalid("Unable to create port forwarding rule; ip id=%s has static nat enabled", ip.id)
	case ip.sourceNAT && ip.vpc != nil:
		return invalid("The IP %s is the source NAT address of a VPC, and takes no other service in any conserve mode", ip.name)
	case !conserves && used != "":
		return invalid("The IP %s is already used as %s rather than %s", ip.name, used, service)
	}
	return nil
}

func (e *exposure) checkConflicts(service, protocol string) error {
	for _, b := range e.ip.balancers {
		if b.state != ruleRevoked && b.public.overlaps(e.public) {
			return portConflict(e.public, b.id, b.public)
		}
	}
	for _, f := range e.ip.forwards {
		if f.state != ruleRevoked && f.public.overlaps(e.public) && (service == serviceBalancer || f.protocol == protocol) {
			return portConflict(e.public, f.id, f.public)
		}
	}
	return nil
}

func portConflict(wanted ports, ruleID string, taken ports) error {
	return errorf(codeConflict, "The range specified, %s, conflicts with rule %s which has %s", wanted, ruleID, taken)
}

// insertExposure commits what expose validated.
func (c *cloud) insertExposure(e *exposure) {
	e.ip.network = e.network
	if e.opening != nil {
		c.insertFirewallRule(e.opening)
	}
}

// applyOpening is the first thing that the job of a new rule with openfirewall does.
func (c *cloud) applyOpening(e *exposure) {
	if e.opening != nil {
		c.applyFirewall(e.ip.firewall)
	}
}

func (e *exposure) revoke() {
	e.state = ruleRevoked
	if e.opening != nil {
		e.opening.state = ruleRevoked
	}
}

// open listens on the public ports, unless it does already.
func (c *cloud) open(e *exposure, protocol string) {
	if e.closeListeners == nil && protocol != protocolUDP && c.plan.relayed {
		e.closeListeners = c.relay.Listen(e.ip.address, e.public.exported())
	}
}

func (e *exposure) close() {
	if e.closeListeners != nil {
		e.closeListeners()
		e.closeListeners = nil
	}
}

// removeExposure follows the removal of the rule from its address.
func (c *cloud) removeExposure(e *exposure) {
	if e.opening != nil {
		c.removeFirewallRule(e.opening)
	}
	if e.ip.vpc != nil && len(e.ip.balancers)+len(e.ip.forwards) == 0 {
		e.ip.network = nil
	}
}
