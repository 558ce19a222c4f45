package simulator

import (
	"fmt"
	"strconv"
	"strings"
)

// forward is a port forwarding rule.
type forward struct {
	record
	exposure
	protocol string
	private  ports
	vm       *vm
	sources  cidrs
	// inForce is nil while the router lacks the rule.
	inForce *forwarding
}

var forwardCommands = []command{
	{name: "createPortForwardingRule", start: (*cloud).createPortForwardingRule, params: []param{
		ref("ipaddressid", kindPublicIP).required(), ref("virtualmachineid", kindVM).required(), text("protocol").required(),
		number("publicport").required(), number("publicendport"), number("privateport").required(), number("privateendport"),
		ref("networkid", kindNetwork), text("vmguestip"), texts("cidrlist"), flag("openfirewall"), flag("fordisplay")}},
	{name: "updatePortForwardingRule", start: (*cloud).updatePortForwardingRule, steps: 1, params: target(kindRule,
		ref("virtualmachineid", kindVM), text("vmguestip"), number("privateport"), number("privateendport"))},
	{name: "deletePortForwardingRule", start: (*cloud).deletePortForwardingRule, params: target(kindRule)},
	{name: "listPortForwardingRules", run: (*cloud).listPortForwardingRules, params: ruleListParams(ref("ipaddressid", kindPublicIP))},
}

func (c *cloud) createPortForwardingRule(r *request) (*task, error) {
	f := &forward{protocol: strings.ToLower(r.text("protocol"))}
	if f.protocol != protocolTCP && f.protocol != protocolUDP {
		return nil, invalid("Protocol %s is not supported", r.text("protocol"))
	}
	public, err := parsePorts(r, "publicport", "publicendport")
	if err != nil {
		return nil, err
	}
	if f.exposure, err = c.expose(r, "ipaddressid", serviceForwarding, f.protocol, public); err != nil {
		return nil, err
	}
	if f.ip.vpc == nil && r.has("cidrlist") {
		return nil, invalid("Parameter cidrList is only for VPCs; to open the firewall for a CIDR, use createFirewallRule")
	}
	if f.sources, err = parseCIDRs(r.list("cidrlist")); err != nil {
		return nil, err
	}
	to, err := c.forwardingFor(r, f)
	if err != nil {
		return nil, err
	}
	f.aim(to)
	f.record = c.newRecord(kindRule, fmt.Sprintf("%s %s:%s", f.protocol, f.ip.name, f.public), f.ip.owner)
	f.ip.forwards = append(f.ip.forwards, c.forwards.add(f))
	c.insertExposure(&f.exposure)
	return ruleTask(&f.record, f.network, func() (any, error) {
		if !c.forwards.has(f) {
			return nil, failed("Failed to apply port forwarding rule")
		}
		c.applyOpening(&f.exposure)
		c.applyForwards(f.ip)
		return object("portforwardingrule", c.forwardView(f)), nil
	}).creating(f.revoke), nil
}

// forwardingFor checks the VM and private ports that a request gives a rule.
func (c *cloud) forwardingFor(r *request, f *forward) (to forwarding, err error) {
	private, err := parsePorts(r, "privateport", "privateendport")
	if err != nil {
		return to, err
	}
	if private.none() {
		private = f.private
	}
	v := f.vm
	if r.has("virtualmachineid") {
		if v, err = accessible(c, r, &c.vms, r.text("virtualmachineid")); err != nil {
			return to, err
		}
	}
	n := v.nicIn(f.network)
	switch {
	case private.end-private.start != f.public.end-f.public.start:
		return to, invalid("Source port and destination port ranges should be of equal sizes.")
	case private.start != private.end && private != f.public:
		return to, invalid("Private ports should be the same as the public ports when a range is given")
	case !v.usable():
		return to, invalid("Invalid user vm: %s", v.id)
	case n == nil:
		return to, invalid("virtual machine %s doesn't belong to network %s", v.id, f.network.id)
	case !r.is("vmguestip", n.address.String()):
		return to, invalid("IP Address is not in the VM nic's network")
	}
	return forwarding{v, private}, nil
}

func (f *forward) aim(to forwarding) {
	f.detach()
	f.private, f.vm = to.private, to.vm
	f.vm.forwards = append(f.vm.forwards, f)
}

func (f *forward) detach() {
	if f.vm != nil {
		f.vm.forwards = without(f.vm.forwards, f)
	}
}

// updatePortForwardingRule revokes the rule and takes it off the router, and only then stores and applies the new form.
func (c *cloud) updatePortForwardingRule(r *request) (*task, error) {
	f, err := accessible(c, r, &c.forwards, r.text("id"))
	if err != nil {
		return nil, err
	}
	var to forwarding
	return ruleTask(&f.record, f.network, func() (any, error) {
		if _, err := existing(c, &c.forwards, f.id); err != nil {
			return nil, err
		}
		c.applyForwards(f.ip)
		return object("portforwardingrule", c.forwardView(f)), nil
	}).storing(func() (err error) {
		if _, err = existing(c, &c.forwards, f.id); err != nil {
			return err
		}
		if to, err = c.forwardingFor(r, f); err == nil {
			f.state = ruleRevoked
		}
		return err
	}, nil).after(func() {
		if c.forwards.has(f) && c.vms.has(to.vm) {
			f.withdraw()
			f.aim(to)
			f.state = ruleAdd
		}
	}), nil
}

func (c *cloud) deletePortForwardingRule(r *request) (*task, error) {
	f, err := accessible(c, r, &c.forwards, r.text("id"))
	if err != nil {
		return nil, err
	}
	return ruleTask(&f.record, f.network, func() (any, error) {
		c.applyForwards(f.ip)
		return success, nil
	}).storing(func() error {
		f.revoke()
		_, err := existing(c, &c.forwards, f.id)
		return err
	}, nil), nil
}

func (c *cloud) removeForward(f *forward) {
	if discard(c, &c.forwards, f) {
		delete(c.known, f.id)
		f.withdraw()
		f.detach()
		f.ip.forwards = without(f.ip.forwards, f)
		c.removeExposure(&f.exposure)
	}
}

func (c *cloud) listPortForwardingRules(r *request) (any, error) {
	if err := c.checkListedIP(r); err != nil {
		return nil, err
	}
	return listing[*forward, forwardResponse]{
		key: "portforwardingrule", rows: c.forwards.candidates(r), view: c.forwardView,
		match: func(f *forward) bool { return r.is("ipaddressid", f.ip.id) && r.is("networkid", f.network.id) },
	}.inScope(c, r)
}

type forwardResponse struct {
	ID             string        `json:"id"`
	Protocol       string        `json:"protocol"`
	IPAddress      string        `json:"ipaddress"`
	IPAddressID    string        `json:"ipaddressid"`
	PublicPort     string        `json:"publicport"`
	PublicEndPort  string        `json:"publicendport"`
	PrivatePort    string        `json:"privateport"`
	PrivateEndPort string        `json:"privateendport"`
	VMID           string        `json:"virtualmachineid"`
	VMName         string        `json:"virtualmachinename"`
	VMDisplayName  string        `json:"virtualmachinedisplayname"`
	GuestIP        string        `json:"vmguestip"`
	NetworkID      string        `json:"networkid"`
	Sources        string        `json:"cidrlist"`
	State          string        `json:"state"`
	Tags           []tagResponse `json:"tags"`
}

func (c *cloud) forwardView(f *forward) forwardResponse {
	return forwardResponse{
		ID: f.id, Protocol: f.protocol, IPAddress: f.ip.name, IPAddressID: f.ip.id,
		PublicPort: strconv.Itoa(f.public.start), PublicEndPort: strconv.Itoa(f.public.end),
		PrivatePort: strconv.Itoa(f.private.start), PrivateEndPort: strconv.Itoa(f.private.end),
		VMID: f.vm.id, VMName: f.vm.name, VMDisplayName: f.vm.displayName, GuestIP: f.vm.nicIn(f.network).address.String(),
		NetworkID: f.network.id, Sources: f.sources.String(), State: f.state, Tags: c.tagViews(f.id),
	}
}
