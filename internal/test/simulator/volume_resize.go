package simulator

import "cmp"

func (c *cloud) resizeVolume(r *request) (*task, error) {
	vol, err := accessible(c, r, &c.volumes, r.text("id"))
	if err != nil {
		return nil, err
	}
	return c.volumeTask(vol, func() error {
		offering := c.diskOfferings.byID[r.text("diskofferingid")]
		size, err := vol.resized(r, offering)
		switch {
		case err != nil:
			return err
		case size < vol.sizeGiB && !r.flag("shrinkok"):
			return errorf(codeForbidden, "Going from existing size of %d to size of %d would shrink the volume. "+
				"Need to sign off by supplying the shrinkok parameter with value of true.", int64(vol.sizeGiB)*gib, int64(size)*gib)
		case size < vol.sizeGiB && vol.state != volumeAllocated:
			return errorf(codeForbidden, "Unable to shrink volumes of type QCOW2")
		}
		if err := vol.owner.charge(Limits{ResourcePrimaryStorage: int64(size - vol.sizeGiB)}); err != nil {
			return err
		}
		vol.sizeGiB, vol.offering = size, cmp.Or(offering, vol.offering)
		return nil
	}), nil
}

// resized returns the size that a request comes to. That of an offering which
// it names silently wins; without one, even a fixed offering's volume may grow.
func (vol *volume) resized(r *request, offering *diskOffering) (int, error) {
	size := r.numberOr("size", vol.sizeGiB)
	switch {
	case vol.isRoot() && (offering != nil || vol.vm.offering.rootDiskGiB != 0):
		return 0, invalid("Failed to resize Root volume %s: it follows the service offering", vol.id)
	case offering == nil && (size < 1 || size > maxCustomDiskGiB):
		return 0, invalid("Volume size: %dGB is out of allowed range. Min: 1. Max: %d", size, maxCustomDiskGiB)
	case offering == nil:
		return size, nil
	case offering.sizeGiB == 0 && !r.has("size"):
		return 0, invalid("The new disk offering requires that a size be specified.")
	}
	return offering.sizeFor(vol.zone, size)
}
