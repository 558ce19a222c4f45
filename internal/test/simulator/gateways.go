package simulator

import (
	"net/netip"
	"strings"
)

const (
	gatewayCreating = "Creating"
	gatewayReady    = "Ready"

	vlanScheme = "vlan://"
)

// privateGateway's name is the router's address on the VLAN.
type privateGateway struct {
	record
	vpc         *vpc
	subnet      *subnet
	vlan, state string
}

var gatewayCommands = []command{
	{name: "createPrivateGateway", start: (*cloud).createPrivateGateway, params: []param{
		ref("vpcid", kindVPC).required(), text("gateway").required(), text("ipaddress").required(), text("netmask").required(), text("vlan")}},
	{name: "deletePrivateGateway", start: (*cloud).deletePrivateGateway, params: target(kindGateway)},
	{name: "listPrivateGateways", run: (*cloud).listPrivateGateways, params: scoped(
		ref("id", kindGateway), ref("vpcid", kindVPC), text("ipaddress"), text("state"))},
}

func (c *cloud) createPrivateGateway(r *request) (*task, error) {
	v, err := accessible(c, r, &c.vpcs, r.text("vpcid"))
	if err != nil {
		return nil, err
	}
	vlan := vlanScheme + strings.TrimPrefix(r.text("vlan"), vlanScheme)
	s, err := parseSubnet(r.text("gateway"), r.text("netmask"))
	address, _ := netip.ParseAddr(r.text("ipaddress")) // a failed parse is in no subnet
	switch {
	case !r.has("vlan") || !r.caller.isAdmin(): // only a root admin's form of the command reads vlan
		return nil, invalid("One of vlanId and associatedNetworkId must be specified")
	case err != nil:
		return nil, err
	case !s.free(address):
		return nil, invalid("The IP address %s is not a free one within %s", r.text("ipaddress"), s.cidr)
	case c.gateways.find(func(g *privateGateway) bool {
		return g.vpc.zone == v.zone && g.vlan == vlan && g.name == address.String()
	}) != nil:
		return nil, invalid("Private ip address %s already used for private gateway in zone %s", address, v.zone.name)
	}
	g := c.gateways.add(&privateGateway{
		record: c.newRecord(kindGateway, address.String(), v.owner), vpc: v, subnet: s, vlan: vlan, state: gatewayCreating,
	})
	return g.task(func() (any, error) {
		if _, err := existing(c, &c.gateways, g.id); err != nil {
			return nil, err
		}
		g.state = gatewayReady
		return object("privategateway", c.gatewayView(g)), nil
	}).creating(func() { c.removeGateway(g) }), nil
}

func (g *privateGateway) task(finish func() (any, error)) *task {
	return &task{instanceType: "PrivateGateway", instanceID: g.id, queue: g.vpc.id, finish: finish}
}

func (c *cloud) deletePrivateGateway(r *request) (*task, error) {
	g, err := accessible(c, r, &c.gateways, r.text("id"))
	if err != nil {
		return nil, err
	}
	return g.task(func() (any, error) {
		if !r.caller.isAdmin() {
			return nil, invalid("Unable to delete private gateway with specified vlan by non-ROOT accounts")
		}
		if routes := c.routesThrough(g); len(routes) > 0 {
			return nil, failed("Can't delete private gateway %s as it has %d static routes applied. Remove the routes first", g.id, len(routes))
		}
		c.removeGateway(g)
		return success, nil
	}), nil
}

func (c *cloud) removeGateway(g *privateGateway) {
	for _, route := range c.routesThrough(g) {
		c.removeRoute(route)
	}
	c.gateways.remove(g)
}

func (c *cloud) listPrivateGateways(r *request) (any, error) {
	return listing[*privateGateway, gatewayResponse]{
		key: "privategateway", rows: c.gateways.candidates(r), view: c.gatewayView,
		match: func(g *privateGateway) bool {
			return r.is("vpcid", g.vpc.id) && r.is("ipaddress", g.name) && r.is("state", g.state)
		},
	}.inScope(c, r)
}

type gatewayResponse struct {
	ID      string `json:"id"`
	Address string `json:"ipaddress"`
	Gateway string `json:"gateway"`
	Netmask string `json:"netmask"`
	VLAN    string `json:"vlan"`
	State   string `json:"state"`
	VPCID   string `json:"vpcid"`
	VPCName string `json:"vpcname"`
	ownerFields
	zoneFields
}

func (c *cloud) gatewayView(g *privateGateway) gatewayResponse {
	return gatewayResponse{
		ID: g.id, Address: g.name, Gateway: g.subnet.gateway.String(), Netmask: g.subnet.netmask(), VLAN: g.vlan, State: g.state,
		VPCID: g.vpc.id, VPCName: g.vpc.name, ownerFields: c.ownerFields(g.owner), zoneFields: g.vpc.zone.fields(),
	}
}
