package cloudstack

import (
	"context"
	"regexp"
)

// DestroyedVMs returns the IDs of the VMs that wait to be expunged in a zone or, if zoneID is "", in any. Users do
// not see such VMs, but they do see their root disks. A VM whose deploy failed is missing, as it has lost its disk.
func (c *Client) DestroyedVMs(ctx context.Context, f Freshness, zoneID string) ([]string, error) {
	volumes, err := c.rootVolumes.List(ctx, f)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, v := range volumes.Items {
		if (v.VMState == VMDestroyed || v.VMState == VMExpunging) && (zoneID == "" || v.ZoneID == zoneID) {
			ids = append(ids, v.VMID)
		}
	}
	return ids, nil
}

// HasDestroyedRootDisk reports whether a zone has such a disk as a deploy leaves that fails on its host.
func (c *Client) HasDestroyedRootDisk(ctx context.Context, f Freshness, zoneID string) (bool, error) {
	volumes, err := c.rootVolumes.Find(ctx, f, func(v Volume) bool { return v.ZoneID == zoneID && !v.Live() })
	return len(volumes) > 0, err
}

var (
	inUseByVMsText    = regexp.MustCompile(`(?i)failed to delete network\b|in use by virtual machines`)
	hostNameTakenText = regexp.MustCompile(`(?i)vm with hostname .* already exists|already exists a vm by the name`)
)

// IsHostNameTaken reports whether a deploy was refused because another VM, which may be a destroyed one, has its name.
func IsHostNameTaken(err error) bool { return says(err, hostNameTakenText) }

// MayBeInUseByVMs reports whether a delete was refused in the words that CloudStack has for a network or a security
// group with VMs. It has the same for a network whose router cannot be removed.
func MayBeInUseByVMs(err error) bool { return says(err, inUseByVMsText) }
