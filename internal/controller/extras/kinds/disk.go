package kinds

import (
	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
	"github.com/crossplane/upjet/v2/pkg/config"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

var disk = Kind{
	Name: "Disk", Terraform: "cloudstack_disk",
	Description: "It is a data volume that outlives any VM it is attached to. Deleting the object destroys the data.",
	Fields: map[string]string{
		"name":               "Its name.",
		"zone":               "The name or ID of its zone.",
		"disk_offering":      "The name or ID of its disk offering.",
		"size":               "Its size in GiB, for a custom offering. It can only grow.",
		"virtual_machine_id": "The ID of the VM to attach it to.",
		"attach": "Set it to false to detach the disk. It defaults to true if a VM is given. " +
			"With neither, any attachment is left alone.",
		"device_id": "The device number that it has in the VM.",
		"tags":      "Its tags.",
	},
	Lengths: map[string]int{"name": maxText},
	Links:   map[string]string{"virtual_machine_id": "cloudstack/v1alpha1.VirtualMachine"},
	Configure: func(r *config.Resource) {
		require(r, "disk_offering")
		r.TerraformConfigurationInjector = defaultAttachment
	},
	Key: []string{"name", "zone"}, Find: findDisk, Irreplaceable: true,
	Create: createDisk, Read: readDisk, Update: updateDisk,
	Delete: func(_ *Session, d *schema.ResourceData, upstream func() error) error {
		onlyDetach(d)
		return upstream()
	},
}

func defaultAttachment(_, params map[string]any) error {
	vm, _ := params["virtual_machine_id"].(string)
	switch attach, given := params["attach"].(bool); {
	case given && !attach:
		delete(params, "virtual_machine_id")
		delete(params, "device_id")
	case vm != "":
		params["attach"] = true
	default:
		delete(params, "attach")
		delete(params, "device_id")
	}
	return nil
}

// onlyDetach keeps Terraform's code from attaching, which it retries in silence for five minutes, and
// from stopping the VM when a detach fails.
func onlyDetach(d *schema.ResourceData) {
	set(d, "attach", false)
	set(d, "virtual_machine_id", "")
}

func findDisk(s *Session, want *schema.ResourceData) ([]string, error) {
	zone, err := s.env.Cloud.LookupZone(s.ctx, ref(want, "zone"))
	if err != nil {
		return nil, err
	}
	p := s.sdk().Volume.NewListVolumesParams()
	p.SetName(text(want, "name"))
	p.SetZoneid(zone.ID)
	list, err := s.sdk().Volume.ListVolumes(p)
	if err != nil {
		return nil, err
	}
	return idsOf(list.Volumes, func(v *sdk.Volume) (string, bool) { return v.Id, named(want, v.Name) && v.State != "Destroy" }), nil
}

func withDiskIDs(s *Session, d *schema.ResourceData, run func() error) error {
	zone, err := s.env.Cloud.LookupZone(s.ctx, ref(d, "zone"))
	if err != nil {
		return err
	}
	offering, err := s.env.Cloud.LookupDiskOffering(s.ctx, zone.ID, ref(d, "disk_offering"))
	if err != nil {
		return err
	}
	return withIDs(d, map[string]string{"zone": zone.ID, "disk_offering": offering.ID}, run)
}

// createDisk leaves the attachment to the update that follows.
func createDisk(s *Session, d *schema.ResourceData, upstream func() error) error {
	onlyDetach(d)
	return withDiskIDs(s, d, upstream)
}

// readDisk forgets the last attachment, which the read keeps after a detach.
func readDisk(s *Session, d *schema.ResourceData, upstream func() error) error {
	set(d, "virtual_machine_id", "")
	set(d, "device_id", 0)
	err := upstream()
	if vm := text(s.Want, "virtual_machine_id"); vm != "" && vm != text(d, "virtual_machine_id") {
		s.Pending = "it is not attached to VM " + vm
	}
	return err
}

// updateDisk attaches by itself, also because the update does not notice a change of VM.
func updateDisk(s *Session, d *schema.ResourceData, upstream func() error) error {
	if !d.HasChanges("attach", "virtual_machine_id", "device_id") {
		return withDiskIDs(s, d, upstream)
	}
	vm := text(s.Want, "virtual_machine_id")
	if vm != "" {
		if _, err := s.env.VM(s.ctx, vm); err != nil {
			return err
		}
	}
	onlyDetach(d)
	if err := withDiskIDs(s, d, upstream); err != nil || vm == "" {
		return err
	}
	p := s.sdk().Volume.NewAttachVolumeParams(d.Id(), vm)
	if device := s.Want.Get("device_id").(int); device != 0 {
		p.SetDeviceid(int64(device))
	}
	_, err := s.sdk().Volume.AttachVolume(p)
	return err
}
