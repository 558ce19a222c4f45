package cloudstack

import (
	"context"
	"net/url"
	"slices"
)

// The types of volume.
const (
	VolumeRoot = "ROOT"
	VolumeData = "DATADISK"
)

// VolumeCreating is the state of a disk that is being made, or whose making was cut off.
const VolumeCreating = "Creating"

// Volume is a disk.
type Volume struct {
	ID             string    `json:"id"`
	Name           string    `json:"name"`
	Type           string    `json:"type"`
	State          string    `json:"state"`
	VMID           string    `json:"virtualmachineid"`
	VMState        string    `json:"vmstate"`
	ZoneID         string    `json:"zoneid"`
	DiskOfferingID string    `json:"diskofferingid"`
	SizeBytes      int64     `json:"size"`
	Created        Timestamp `json:"created"`
	// Attached is when the disk was attached to its VM, if CloudStack says.
	Attached Timestamp `json:"attached"`
	Tags     Tags      `json:"tags"`
}

func (v Volume) identity() Ref { return Ref{v.ID, v.Name} }

// VolumesOf lists the disks attached to a VM. It is never cached.
func (c *Client) VolumesOf(ctx context.Context, vmID string) ([]Volume, error) {
	p := api.Volume.NewListVolumesParams()
	p.SetVirtualmachineid(vmID)
	volumes, err := listAll[Volume](ctx, c, encode(api.Volume.ListVolumes, p))
	if err != nil {
		return nil, err
	}
	// The server ignores an empty filter, and the caller may destroy what we return.
	return slices.DeleteFunc(volumes, func(v Volume) bool { return vmID == "" || v.VMID != vmID }), nil
}

func listVolumes(volumeType string) url.Values {
	p := api.Volume.NewListVolumesParams()
	p.SetType(volumeType)
	return encode(api.Volume.ListVolumes, p)
}

// DataVolumes lists the scope's data disks, less those that have been destroyed. It is never cached.
func (c *Client) DataVolumes(ctx context.Context) ([]Volume, error) {
	volumes, err := listAll[Volume](ctx, c, listVolumes(VolumeData))
	return slices.DeleteFunc(volumes, func(v Volume) bool { return v.Type != VolumeData || !v.Live() }), err
}

// Volume returns a disk, unless it has been destroyed. It is never cached.
func (c *Client) Volume(ctx context.Context, id string) (volume Volume, found bool, err error) {
	volumes, err := listAll[Volume](ctx, c, byID(api.Volume.ListVolumes, id))
	i := slices.IndexFunc(volumes, func(v Volume) bool { return v.ID == id && v.Live() })
	switch {
	case IsNotFound(err):
		return volume, false, nil
	case err != nil || i < 0:
		return volume, false, err
	}
	return volumes[i], true, nil
}

// Live reports whether a disk has not been destroyed.
func (v Volume) Live() bool {
	return !slices.Contains([]string{"Destroy", "Destroying", "Expunging", "Expunged"}, v.State)
}

// DeleteVolume deletes a disk that is not attached. There is no job.
func (c *Client) DeleteVolume(ctx context.Context, id string) (Started, error) {
	return c.change(ctx, id, func(string) {}, byID(api.Volume.DeleteVolume, id))
}
