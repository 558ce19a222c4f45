package simulator

import (
	"slices"
	"strconv"
)

const maxCustomDiskGiB = 1024

// computeSize is a VM's size. In an offering, zero leaves a figure to the user.
type computeSize struct {
	Cores     int `json:"cpunumber,omitempty"`
	SpeedMHz  int `json:"cpuspeed,omitempty"`
	MemoryMiB int `json:"memory,omitempty"`
}

type serviceOffering struct {
	record
	zone        *zone // nil if it is offered in all
	size        computeSize
	rootDiskGiB int
	constraints Constraints
}

type diskOffering struct {
	record
	zone    *zone // nil if it is offered in all
	sizeGiB int   // zero if custom
}

// The network services that rules and deployments depend on.
const (
	serviceDHCP       = "Dhcp"
	serviceDNS        = "Dns"
	serviceUserData   = "UserData"
	serviceSourceNAT  = "SourceNat"
	serviceStaticNAT  = "StaticNat"
	serviceFirewall   = "Firewall"
	serviceBalancer   = "Lb"
	serviceForwarding = "PortForwarding"
	serviceACL        = "NetworkACL"
	serviceVPN        = "Vpn"
	serviceGroups     = "SecurityGroup"
)

const (
	guestIsolated = "Isolated"
	guestShared   = "Shared"
	guestL2       = "L2"
)

// The providers of network services.
const (
	providerRouter      = "VirtualRouter"
	providerVPCRouter   = "VpcVirtualRouter"
	providerConfigDrive = "ConfigDrive"
)

// The offerings that an administrator has added to CloudStack's own.
const (
	// ConfigDriveOffering makes isolated networks whose UserData provider is ConfigDrive.
	ConfigDriveOffering = "IsolatedNetworkOfferingWithConfigDrive"
	// NoConserveOffering and NoConserveTierOffering give each public address one purpose.
	NoConserveOffering     = "IsolatedNetworkOfferingWithoutConserveMode"
	NoConserveTierOffering = "TierOfferingWithoutConserveMode"
	// NoBalancerOffering makes isolated networks without load balancing.
	NoBalancerOffering = "IsolatedNetworkOfferingWithoutLb"
	// RoutedOffering makes networks without NAT. It allows egress by default, as a new offering does, so
	// an egress rule blocks what it names. With RoutedClosedOffering such a rule allows it.
	RoutedOffering       = "DefaultRoutedNetworkOffering"
	RoutedClosedOffering = "RoutedNetworkOfferingWithoutEgress"
	// RoutedVPCOffering and RoutedTierOffering make a VPC without NAT, and its tiers.
	RoutedVPCOffering  = "Routed VPC offering"
	RoutedTierOffering = "RoutedTierOffering"
)

type networkOffering struct {
	record
	guestType                                        string
	services                                         []string
	forVPC, routed, conserve, egressAllowed, builtIn bool
	// configDrive makes ConfigDrive the provider of UserData, in place of the router.
	configDrive bool
}

func (o *networkOffering) offers(service string) bool { return slices.Contains(o.services, service) }

func (o *networkOffering) providerOf(service string) string {
	switch {
	case o.configDrive && service == serviceUserData:
		return providerConfigDrive
	case o.forVPC:
		return providerVPCRouter
	}
	return providerRouter
}

type vpcOffering struct {
	record
	services []string
	routed   bool
}

func (*vpcOffering) providerOf(string) string { return providerVPCRouter }

var offeringCommands = []command{
	{name: "listServiceOfferings", run: (*cloud).listServiceOfferings, params: scoped(
		ref("id", kindServiceOffering), text("name"), ref("zoneid", kindZone), text("state"), flag("issystem"))},
	{name: "listDiskOfferings", run: (*cloud).listDiskOfferings, params: scoped(
		ref("id", kindDiskOffering), text("name"), ref("zoneid", kindZone), text("state"))},
	{name: "listNetworkOfferings", run: (*cloud).listNetworkOfferings, params: paged(
		ref("id", kindNetworkOffering), text("name"), ref("zoneid", kindZone), ref("domainid", kindDomain), text("state"),
		text("guestiptype"), text("traffictype"), flag("forvpc"), flag("isdefault"), flag("sourcenatsupported"), texts("supportedservices"))},
	{name: "listVPCOfferings", run: (*cloud).listVPCOfferings, params: paged(
		ref("id", kindVPCOffering), text("name"), ref("zoneid", kindZone), ref("domainid", kindDomain), text("state"), flag("isdefault"))},
}

type offeringFields struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	DisplayText string `json:"displaytext"`
	State       string `json:"state"`
	Created     string `json:"created"`
	Zone        string `json:"zone,omitempty"`
	ZoneID      string `json:"zoneid,omitempty"`
}

func describeOffering(o *record, state string, z *zone) offeringFields {
	return offeringFields{o.id, o.name, o.name, state, timestamp(o.created), nameOf(z), idOf(z)}
}

type serviceOfferingResponse struct {
	offeringFields
	computeSize
	Customized  bool              `json:"iscustomized"`
	System      bool              `json:"issystem"`
	RootDiskGiB int               `json:"rootdisksize"`
	Details     map[string]string `json:"serviceofferingdetails,omitempty"`
	StorageType string            `json:"storagetype"`
}

func (k Constraints) details() map[string]string {
	if k == (Constraints{}) {
		return nil
	}
	return map[string]string{
		"mincpunumber": strconv.Itoa(k.MinCores), "maxcpunumber": strconv.Itoa(k.MaxCores),
		"minmemory": strconv.Itoa(k.MinMemoryMiB), "maxmemory": strconv.Itoa(k.MaxMemoryMiB),
	}
}

func (c *cloud) listServiceOfferings(r *request) (any, error) {
	if _, err := c.scope(r); err != nil {
		return nil, err
	}
	return listing[*serviceOffering, serviceOfferingResponse]{
		key: "serviceoffering", rows: c.serviceOfferings.rows,
		match: func(o *serviceOffering) bool {
			return r.is("name", o.name) && (o.zone == nil || r.is("zoneid", o.zone.id)) && r.is("state", "Active") && !r.flag("issystem")
		},
		view: func(o *serviceOffering) serviceOfferingResponse {
			return serviceOfferingResponse{
				offeringFields: describeOffering(&o.record, "Active", o.zone), computeSize: o.size,
				Customized: o.size.Cores == 0 || o.size.MemoryMiB == 0, RootDiskGiB: o.rootDiskGiB, StorageType: "shared",
				Details: o.constraints.details(),
			}
		},
	}.all(c, r)
}

type diskOfferingResponse struct {
	offeringFields
	SizeGiB     int    `json:"disksize"`
	Customized  bool   `json:"iscustomized"`
	StorageType string `json:"storagetype"`
}

func (c *cloud) listDiskOfferings(r *request) (any, error) {
	if _, err := c.scope(r); err != nil {
		return nil, err
	}
	ignoreName := r.has("domainid") && !r.has("account") // as the real server does
	return listing[*diskOffering, diskOfferingResponse]{
		key: "diskoffering", rows: c.diskOfferings.rows,
		match: func(o *diskOffering) bool {
			return (ignoreName || r.is("name", o.name)) && (o.zone == nil || r.is("zoneid", o.zone.id)) && r.is("state", "Active")
		},
		view: func(o *diskOffering) diskOfferingResponse {
			return diskOfferingResponse{describeOffering(&o.record, "Active", o.zone), o.sizeGiB, o.sizeGiB == 0, "shared"}
		},
	}.all(c, r)
}

// A serviceResponse names its providers to every caller, not only to administrators.
type serviceResponse struct {
	Name      string             `json:"name"`
	Providers []providerResponse `json:"provider"`
}

type providerResponse struct {
	Name string `json:"name"`
}

func describeServices(names []string, providerOf func(service string) string) []serviceResponse {
	return convert(names, func(name string) serviceResponse {
		return serviceResponse{name, []providerResponse{{providerOf(name)}}}
	})
}

type networkOfferingResponse struct {
	offeringFields
	GuestType     string            `json:"guestiptype"`
	TrafficType   string            `json:"traffictype"`
	Default       bool              `json:"isdefault"`
	ForVPC        bool              `json:"forvpc"`
	Conserve      bool              `json:"conservemode"`
	EgressAllowed bool              `json:"egressdefaultpolicy"`
	SpecifyVLAN   bool              `json:"specifyvlan"`
	NetworkMode   string            `json:"networkmode,omitempty"`
	RoutingMode   string            `json:"routingmode,omitempty"`
	Services      []serviceResponse `json:"service"`
}

func (c *cloud) listNetworkOfferings(r *request) (any, error) {
	return listing[*networkOffering, networkOfferingResponse]{
		key: "networkoffering", rows: c.networkOfferings.rows,
		match: func(o *networkOffering) bool {
			lacksService := slices.ContainsFunc(r.list("supportedservices"), func(s string) bool { return !o.offers(s) })
			return !lacksService && (!o.routed || c.atLeast(Release420)) &&
				r.is("name", o.name) && r.is("state", "Enabled") && r.is("guestiptype", o.guestType) &&
				r.is("traffictype", "Guest") && r.agrees("forvpc", o.forVPC) && r.agrees("isdefault", o.builtIn) &&
				r.agrees("sourcenatsupported", o.offers(serviceSourceNAT))
		},
		view: func(o *networkOffering) networkOfferingResponse {
			v := networkOfferingResponse{
				offeringFields: describeOffering(&o.record, "Enabled", nil), GuestType: o.guestType, TrafficType: "Guest",
				Default: o.builtIn, ForVPC: o.forVPC, Conserve: c.conserves(o), EgressAllowed: o.egressAllowed,
				Services: describeServices(o.services, o.providerOf), SpecifyVLAN: o.guestType == guestShared,
			}
			if o.routed {
				v.NetworkMode, v.RoutingMode = "ROUTED", "Static"
			}
			return v
		},
	}.all(c, r)
}

type vpcOfferingResponse struct {
	offeringFields
	Default     bool              `json:"isdefault"`
	Services    []serviceResponse `json:"service"`
	NetworkMode string            `json:"networkmode,omitempty"`
}

func (c *cloud) listVPCOfferings(r *request) (any, error) {
	return listing[*vpcOffering, vpcOfferingResponse]{
		key: "vpcoffering", rows: c.vpcOfferings.rows,
		match: func(o *vpcOffering) bool {
			return r.like("name", o.name) && r.is("state", "Enabled") && r.agrees("isdefault", !o.routed) && (!o.routed || c.atLeast(Release420))
		},
		view: func(o *vpcOffering) vpcOfferingResponse {
			v := vpcOfferingResponse{
				offeringFields: describeOffering(&o.record, "Enabled", nil),
				Default:        !o.routed,
				Services:       describeServices(o.services, o.providerOf),
			}
			if o.routed {
				v.NetworkMode = "ROUTED"
			}
			return v
		},
	}.all(c, r)
}
