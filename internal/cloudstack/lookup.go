package cloudstack

import (
	"context"
	"net/url"
	"time"
)

const burstAge = 3 * time.Second

// ForgetLookups drops every remembered lookup. Call it when a create is refused,
// in case a name has come to mean something else.
func (c *Client) ForgetLookups() {
	c.lookups.forget()
	c.names.forget()
}

// ForgetNamesBefore drops the templates and the service and disk offerings that were looked up before
// t. Their names pass on to new ones while the old ones stay valid, so no refusal would tell.
// In a burst of new VMs it does so once in each burstAge.
func (c *Client) ForgetNamesBefore(t time.Time) {
	generation, now := c.names.current.Load(), time.Now()
	if last := c.names.outdatedAt.Load(); generation == nil || !generation.began.Before(t) || last != nil && now.Sub(*last) < burstAge {
		return
	}
	if c.names.current.CompareAndSwap(generation, nil) {
		c.names.outdatedAt.Store(&now)
	}
}

// lookup matches names itself, since the server's name filters are fuzzy for
// some commands, and a miss needs the other names for its suggestion.
func lookup[T row](ctx context.Context, c *Client, in *lookupCache, key lookupKey, list url.Values, pick chooser[T]) (T, error) {
	return cached(ctx, c, in, key, func(ctx context.Context) (found T, _ error) {
		items, err := listCatalog[T](ctx, c, list)
		if err != nil {
			return found, err
		}
		return pick(key.kind, key.ref, items)
	})
}

type chooser[T row] func(kind string, ref Ref, items []T) (T, error)

// Zone is an availability zone.
type Zone struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// NetworkType is Basic or Advanced.
	NetworkType    string `json:"networktype"`
	SecurityGroups bool   `json:"securitygroupsenabled"`
	// NSX takes no rule for tcp or udp without ports, and none for every type of ICMP.
	NSX bool `json:"isnsxenabled"`
}

// Basic reports whether the zone has basic networking, where a VM cannot name its network.
func (z Zone) Basic() bool { return z.NetworkType == "Basic" }

func (z Zone) identity() Ref { return Ref{z.ID, z.Name} }

// LookupZone finds a zone by name, or failing that by ID.
func (c *Client) LookupZone(ctx context.Context, ref Ref) (Zone, error) {
	zone, err := lookup(ctx, c, &c.lookups, lookupKey{kind: "zone", ref: ref}, bare(api.Zone.ListZones), chooseByNameFirst[Zone])
	if IsNotFound(err) {
		err = errorf(NotFound, "%v; a zone that is disabled is hidden from users, and takes nothing new until it is enabled", err)
	}
	return zone, err
}

// ServiceOffering is a size of VM. A custom one leaves some figures at zero, to
// be given in the VM's details.
type ServiceOffering struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Custom      bool   `json:"iscustomized"`
	CPUs        int    `json:"cpunumber"`
	CPUSpeedMHz int    `json:"cpuspeed"`
	MemoryMiB   int    `json:"memory"`
	// RootDiskSizeGiB, if not zero, overrides the size asked for at deployment.
	RootDiskSizeGiB int64 `json:"rootdisksize"`
	// Bounds are those of a constrained offering.
	Bounds offeringBounds `json:"serviceofferingdetails"`
}

func (o ServiceOffering) identity() Ref { return Ref{o.ID, o.Name} }

// LookupServiceOffering finds a service offering that is available in the zone.
func (c *Client) LookupServiceOffering(ctx context.Context, zoneID string, ref Ref) (ServiceOffering, error) {
	list := byZone(api.ServiceOffering.ListServiceOfferings, zoneID)
	return lookup(ctx, c, &c.names, lookupKey{"service offering", zoneID, ref}, list, choose[ServiceOffering])
}

// ServiceOfferings lists those that are available in the zone. It is never cached.
func (c *Client) ServiceOfferings(ctx context.Context, zoneID string) ([]ServiceOffering, error) {
	return listCatalog[ServiceOffering](ctx, c, byZone(api.ServiceOffering.ListServiceOfferings, zoneID))
}

// DiskOffering is a kind of data disk. A custom one needs a size at deployment.
type DiskOffering struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Custom  bool   `json:"iscustomized"`
	SizeGiB int64  `json:"disksize"`
}

func (o DiskOffering) identity() Ref { return Ref{o.ID, o.Name} }

// LookupDiskOffering finds a disk offering that is available in the zone.
func (c *Client) LookupDiskOffering(ctx context.Context, zoneID string, ref Ref) (DiskOffering, error) {
	list := byZone(api.DiskOffering.ListDiskOfferings, zoneID)
	return lookup(ctx, c, &c.names, lookupKey{"disk offering", zoneID, ref}, list, choose[DiskOffering])
}

// DiskOfferings lists those that are available in the zone. It is never cached.
func (c *Client) DiskOfferings(ctx context.Context, zoneID string) ([]DiskOffering, error) {
	return listCatalog[DiskOffering](ctx, c, byZone(api.DiskOffering.ListDiskOfferings, zoneID))
}

// NetworkOffering is a kind of network.
type NetworkOffering struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// GuestIPType is the type of the networks that it makes.
	GuestIPType string `json:"guestiptype"`
	ForVPC      bool   `json:"forvpc"`
	// Persistent networks get their router when they are made, and not with their first VM.
	Persistent bool `json:"ispersistent"`
	// SpecifyVLAN leaves the offering to root administrators.
	SpecifyVLAN bool `json:"specifyvlan"`
	// NetworkMode is NATTED or ROUTED, and empty before CloudStack 4.20.
	NetworkMode         string   `json:"networkmode"`
	ConserveMode        bool     `json:"conservemode"`
	EgressDefaultPolicy bool     `json:"egressdefaultpolicy"`
	Services            Services `json:"service"`
}

func (o NetworkOffering) identity() Ref { return Ref{o.ID, o.Name} }

// LookupNetworkOffering finds a network offering that is available in the zone.
func (c *Client) LookupNetworkOffering(ctx context.Context, zoneID string, ref Ref) (NetworkOffering, error) {
	list := byZone(api.NetworkOffering.ListNetworkOfferings, zoneID)
	return lookup(ctx, c, &c.lookups, lookupKey{"network offering", zoneID, ref}, list, choose[NetworkOffering])
}

// VPCOffering is a kind of VPC. It decides the VPC's routing mode.
type VPCOffering struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// NetworkMode is NATTED or ROUTED, and empty before CloudStack 4.20.
	NetworkMode string `json:"networkmode"`
}

func (o VPCOffering) identity() Ref { return Ref{o.ID, o.Name} }

// LookupVPCOffering finds a VPC offering that is available in the zone.
func (c *Client) LookupVPCOffering(ctx context.Context, zoneID string, ref Ref) (VPCOffering, error) {
	list := byZone(api.VPC.ListVPCOfferings, zoneID)
	return lookup(ctx, c, &c.lookups, lookupKey{"VPC offering", zoneID, ref}, list, choose[VPCOffering])
}

// LookupKeyPair finds an SSH key pair of the scope's account or project.
func (c *Client) LookupKeyPair(ctx context.Context, ref Ref) (Ref, error) {
	return lookup(ctx, c, &c.lookups, lookupKey{kind: "SSH key pair", ref: ref}, bare(api.SSH.ListSSHKeyPairs), choose[Ref])
}
