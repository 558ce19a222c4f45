package cloudstack

import (
	"cmp"
	"context"
	"encoding/binary"
	"math/bits"
	"net/netip"
	"slices"
	"strings"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
)

// These are the most addresses that one call asks for. A zone or a shared network can have many thousands,
// and the server spends milliseconds on each that it returns.
const (
	publicPageSize = 16
	// sharedPageSize is more than a VM can have to keep off.
	sharedPageSize = 48
)

type addressFilter func(*sdk.ListPublicIpAddressesParams)

func anyAddress(*sdk.ListPublicIpAddressesParams) {}

// freePage returns a page of the zone's free addresses, which the server sorts, and the number on all pages.
func (c *Client) freePage(ctx context.Context, zoneID string, filter addressFilter, page, size int) ([]PublicIP, int, error) {
	p := api.Address.NewListPublicIpAddressesParams()
	set(p.SetZoneid, zoneID)
	p.SetAllocatedonly(false)
	p.SetForvirtualnetwork(true)
	p.SetState(IPFree)
	filter(p)
	ips, count, err := onePage[PublicIP](ctx, c, encode(api.Address.ListPublicIpAddresses, p), page, size)
	return slices.DeleteFunc(ips, func(ip PublicIP) bool { return ip.State != IPFree || ip.ForSystemVMs }), count, err
}

// CountFreePublicIPs returns how many of the zone's addresses can be associated.
func (c *Client) CountFreePublicIPs(ctx context.Context, zoneID string) (int, error) {
	_, count, err := c.freePage(ctx, zoneID, anyAddress, 1, 1)
	return count, err
}

// FreePublicIP returns the address that has an ID, or else a Name, if it is free.
func (c *Client) FreePublicIP(ctx context.Context, zoneID string, ref Ref) (ip PublicIP, free bool, err error) {
	ips, _, err := c.freePage(ctx, zoneID, func(p *sdk.ListPublicIpAddressesParams) {
		set(p.SetId, ref.ID)
		set(p.SetIpaddress, ref.Name)
	}, 1, 1)
	if ips = matching(ref, ips); len(ips) > 0 {
		return ips[0], true, nil
	}
	if ref.ID != "" && (IsNotFound(err) || KindOf(err) == InvalidParameter) {
		err = nil
	}
	return ip, false, err
}

// FreePublicIPsNear returns a few free addresses around one that need not be free, the nearest first.
// They are from its /24 if there are any, else from its /16, and else from anywhere in the zone. With no address they are
// the lowest, and with no zone from any.
func (c *Client) FreePublicIPsNear(ctx context.Context, zoneID, address string, except []string) ([]PublicIP, error) {
	target, octets := addressNumber(address), strings.SplitAfter(address, ".")
	for _, length := range []int{3, 2, 0} {
		prefix := strings.Join(octets[:min(length, len(octets))], "")
		ips, err := c.freeAround(ctx, zoneID, prefix, target)
		// The server finds the prefix anywhere in an address.
		ips = slices.DeleteFunc(ips, func(ip PublicIP) bool {
			return !strings.HasPrefix(ip.Address, prefix) || slices.Contains(except, ip.Address)
		})
		if err != nil || len(ips) > 0 {
			apart := func(ip PublicIP) int { return bits.Len32(addressNumber(ip.Address) ^ target) }
			slices.SortFunc(ips, func(a, b PublicIP) int {
				return cmp.Or(apart(a)-apart(b), cmp.Compare(addressNumber(a.Address), addressNumber(b.Address)))
			})
			return ips, err
		}
	}
	return nil, nil
}

// freeAround bisects the pages, and returns those that it has read. The target's neighbours are on them.
func (c *Client) freeAround(ctx context.Context, zoneID, keyword string, target uint32) (seen []PublicIP, _ error) {
	size := publicPageSize
	for low, high := 1, 1; low <= high; {
		page := (low + high) / 2
		ips, count, err := c.freePage(ctx, zoneID, func(p *sdk.ListPublicIpAddressesParams) { set(p.SetKeyword, keyword) }, page, size)
		if err != nil {
			return nil, err
		}
		seen = append(seen, ips...)
		if page == 1 && len(ips) > 0 {
			size = len(ips)
			high = (count + size - 1) / size
		}
		switch {
		case len(ips) == 0 || target <= addressNumber(ips[0].Address):
			high = page - 1
		case target >= addressNumber(ips[len(ips)-1].Address):
			low = page + 1
		default:
			return seen, nil
		}
	}
	return seen, nil
}

func addressNumber(address string) uint32 {
	parsed, _ := netip.ParseAddr(address) // One that cannot be read is lowest.
	bytes := parsed.As16()
	return binary.BigEndian.Uint32(bytes[12:])
}

// Contains reports whether an address is in one of a network's ranges, of which a shared network may have several.
// If they cannot be read, it may be.
func (n Network) Contains(address netip.Addr) bool {
	for cidr := range strings.SplitSeq(n.CIDR, ",") {
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(cidr)); err != nil || prefix.Contains(address) {
			return true
		}
	}
	return false
}

// AwaitsRouter reports whether the router of an isolated network will be started with its next VM.
func (n Network) AwaitsRouter() bool { return n.Type == NetworkIsolated && n.State == "Allocated" }

func (c *Client) sharedPage(ctx context.Context, networkID string, filter addressFilter) ([]PublicIP, int, error) {
	p := api.Address.NewListPublicIpAddressesParams()
	p.SetNetworkid(networkID)
	p.SetAllocatedonly(false)
	p.SetForvirtualnetwork(false)
	filter(p)
	return onePage[PublicIP](ctx, c, encode(api.Address.ListPublicIpAddresses, p), 1, sharedPageSize)
}

// FreeSharedAddresses returns the lowest few addresses that a shared network can still give to VMs, and the number of all.
// None means unknown: by default, users are shown none of a network that their whole domain shares.
func (c *Client) FreeSharedAddresses(ctx context.Context, networkID string) (lowest []string, count int, err error) {
	ips, count, err := c.sharedPage(ctx, networkID, func(p *sdk.ListPublicIpAddressesParams) { p.SetState(IPFree) })
	for _, ip := range ips {
		if ip.State == IPFree {
			lowest = append(lowest, ip.Address)
		}
	}
	return lowest, count, err
}

// SharedAddress returns one address of a shared network. It is empty if it is outside the range that CloudStack
// gives out, or hidden.
func (c *Client) SharedAddress(ctx context.Context, networkID, address string) (PublicIP, error) {
	ips, _, err := c.sharedPage(ctx, networkID, func(p *sdk.ListPublicIpAddressesParams) { p.SetIpaddress(address) })
	if ips = matching(Ref{Name: address}, ips); len(ips) > 0 {
		return ips[0], nil
	}
	return PublicIP{}, err
}

// SharedRouterAddresses returns those that CloudStack shows a shared network's routers to have. It looks only among
// the lowest, since a router takes the first of the range unless a VM has that already.
func (c *Client) SharedRouterAddresses(ctx context.Context, networkID string) (addresses []string, err error) {
	ips, _, err := c.sharedPage(ctx, networkID, anyAddress)
	for _, ip := range ips {
		if ip.System {
			addresses = append(addresses, ip.Address)
		}
	}
	return addresses, err
}

// ReserveGuestAddress gives a NIC a second address, which its guest is not told of. Nothing else can then get that
// address until the VM is expunged. It is taken by the time of the reply, whatever becomes of the job.
// One that is taken already, or that the network does not give out, is a Conflict.
func (c *Client) ReserveGuestAddress(ctx context.Context, nicID, address string) error {
	p := api.Nic.NewAddIpToNicParams(nicID)
	p.SetIpaddress(address)
	_, err := c.call(ctx, encode(api.Nic.AddIpToNic, p))
	return err
}
