package cloudserver

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// The rows of the API's lists, as far as they are read here.
type (
	tagged struct {
		Named
		Tags []struct{ Key, Value string }
	}
	vmRow struct {
		tagged
		DisplayName, State, ZoneName, TemplateName, ServiceOfferingName string
		NIC                                                             []nicRow
		SecurityGroup                                                   []Named
	}
	nicRow struct {
		NetworkID, NetworkName, MACAddress, DeviceID string
		IPAddress, Gateway, Netmask                  netip.Addr
	}
	networkRow struct {
		tagged
		VPCID, ACLID, NetworkDomain string
		IP4Routing                  string
		EgressDefaultPolicy         bool
	}
	addressRow struct {
		tagged
		IPAddress                                    netip.Addr
		AssociatedNetworkID, VPCID, VirtualMachineID string
		VMIPAddress                                  netip.Addr
		IsSourceNAT, IsStaticNAT                     bool
	}
	// filterRow is a firewall, egress or routing rule, an ACL item, or a rule of a security group.
	filterRow struct {
		tagged
		State, Protocol, TrafficType, NetworkID string
		IPAddress                               netip.Addr
		StartPort, EndPort                      port
		ICMPType, ICMPCode                      *int
		CIDRList, DestCIDRList                  ranges
		ACLID, Action                           string
		Number                                  int
		RuleID, CIDR, SecurityGroupName         string
	}
	balancerRow struct {
		tagged
		State, Algorithm, Protocol, CIDRList string
		PublicIP                             netip.Addr
		PublicPort, PrivatePort              port
		members                              []vmRow
	}
	forwardRow struct {
		tagged
		State, Protocol, VirtualMachineID                      string
		IPAddress, VMGuestIP                                   netip.Addr
		PublicPort, PublicEndPort, PrivatePort, PrivateEndPort port
		CIDRList                                               ranges
	}
	groupRow struct {
		tagged
		IngressRule, EgressRule []filterRow
	}
)

// A port is a number in some lists, and a string in others.
type port int

func (p *port) UnmarshalJSON(data []byte) error {
	return json.Unmarshal([]byte(strings.Trim(string(data), `"`)), (*int)(p))
}

func portRange(first, last port) simulator.PortRange {
	return simulator.PortRange{First: int(first), Last: int(max(first, last))}
}

// ranges are joined by commas in some lists, and by spaces in others.
type ranges []string

func (r *ranges) UnmarshalText(text []byte) error {
	*r = strings.Fields(strings.ReplaceAll(string(text), ",", " "))
	return nil
}

// prefixes has an invalid prefix, which contains nothing, for a range that the server has cut short.
func (r ranges) prefixes() (prefixes []netip.Prefix) {
	for _, text := range r {
		prefix, _ := netip.ParsePrefix(text)
		prefixes = append(prefixes, prefix)
	}
	return prefixes
}

func (v vmRow) nicIn(networkID string) (nic nicRow, found bool) {
	nic = first(v.NIC, func(nic nicRow) bool { return nic.NetworkID == networkID })
	return nic, nic.IPAddress.IsValid()
}

func (v vmRow) running() bool { return v.State == "Running" || v.State == "Migrating" }

// networking is what the API reports of some accounts' VMs, and of all that leads to them.
type networking struct {
	vms                       []vmRow
	networks                  []networkRow
	addresses                 []addressRow
	firewall, egress, routing []filterRow
	aclItems                  []filterRow
	balancers                 []balancerRow
	forwards                  []forwardRow
	groups                    []groupRow
}

// networking makes only the calls that can have an answer, because it is read after every change.
func (s *steps) networking(scope []string) networking {
	n := networking{
		vms:      list[vmRow](s, "listVirtualMachines", append(scope, "details", "nics,tmpl,servoff,secgrp")...),
		networks: s.isolatedNetworks(scope),
	}
	if slices.ContainsFunc(n.vms, func(v vmRow) bool { return len(v.SecurityGroup) > 0 }) {
		n.groups = list[groupRow](s, "listSecurityGroups", scope...)
	}
	if slices.ContainsFunc(n.networks, func(row networkRow) bool { return row.VPCID != "" }) {
		n.aclItems = s.aclItems(n.networks)
	}
	if len(n.networks) > 0 {
		s.rules(&n, scope)
	}
	return n
}

// isolatedNetworks asks twice, because listNetworks alone takes "every project" to mean that the accounts' own are not wanted.
func (s *steps) isolatedNetworks(scope []string) []networkRow {
	ofProjects := slices.Concat(scope, pairs("type", "Isolated"))
	at := slices.Index(ofProjects, "projectid")
	ofAccounts := slices.Concat(ofProjects[:at], ofProjects[at+2:])
	all := slices.Concat(list[networkRow](s, "listNetworks", ofAccounts...), list[networkRow](s, "listNetworks", ofProjects...))
	slices.SortFunc(all, func(a, b networkRow) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(all, func(a, b networkRow) bool { return a.ID == b.ID })
}

func (s *steps) aclItems(tiers []networkRow) (items []filterRow) {
	seen := map[string]bool{"": true}
	for _, tier := range tiers {
		if !seen[tier.ACLID] {
			items = append(items, list[filterRow](s, "listNetworkACLs", "aclid", tier.ACLID, "listall", "true")...)
		}
		seen[tier.ACLID] = true
	}
	return items
}

func (s *steps) rules(n *networking, scope []string) {
	n.addresses = list[addressRow](s, "listPublicIpAddresses", append(scope, "forvirtualnetwork", "true")...)
	n.addresses = slices.DeleteFunc(n.addresses, func(a addressRow) bool { return a.AssociatedNetworkID+a.VPCID == "" })

	// The server lists a routing rule as a firewall or an egress rule too.
	routed := func(rule filterRow) bool {
		return slices.ContainsFunc(n.networks, func(row networkRow) bool { return row.ID == rule.NetworkID && row.IP4Routing != "" })
	}
	n.firewall = slices.DeleteFunc(list[filterRow](s, "listFirewallRules", scope...), routed)
	n.egress = slices.DeleteFunc(list[filterRow](s, "listEgressFirewallRules", scope...), routed)
	if slices.ContainsFunc(n.networks, func(row networkRow) bool { return row.IP4Routing != "" }) {
		n.routing = slices.DeleteFunc(list[filterRow](s, "listRoutingFirewallRules", scope...), func(r filterRow) bool { return !routed(r) })
	}

	n.forwards = list[forwardRow](s, "listPortForwardingRules", scope...)
	n.balancers = list[balancerRow](s, "listLoadBalancerRules", scope...)
	for i, rule := range n.balancers {
		n.balancers[i].members = list[vmRow](s, "listLoadBalancerRuleInstances", "id", rule.ID)
	}
}
