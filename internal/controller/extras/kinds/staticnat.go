package kinds

import (
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

var staticNAT = Kind{
	Name: "StaticNAT", Terraform: "cloudstack_static_nat",
	Description: "It maps a whole public address to one VM. Its external name is the address's ID.",
	Fields: map[string]string{
		"ip_address_id":      "The ID of the public address.",
		"virtual_machine_id": "The ID of the VM.",
		"vm_guest_ip":        "The address of the VM to map to. It defaults to that of its first NIC.",
	},
	Links: map[string]string{"ip_address_id": "cloudstack/v1alpha1.PublicIP", "virtual_machine_id": "cloudstack/v1alpha1.VirtualMachine"},
	Key:   []string{"ip_address_id", "virtual_machine_id"}, Find: findStaticNAT,
	Salvage: salvageStaticNAT, Create: createStaticNAT, Read: readStaticNAT,
}

func findStaticNAT(s *Session, want *schema.ResourceData) ([]string, error) {
	if text(want, "ip_address_id") == "" || text(want, "virtual_machine_id") == "" {
		return nil, lifecycle.Invalid("set ipAddressId and virtualMachineId, or a reference or selector for each")
	}
	ip, count, err := s.sdk().Address.GetPublicIpAddressByID(text(want, "ip_address_id"))
	switch {
	case count == 0:
		return nil, nil
	case err != nil:
		return nil, err
	case ip.Isstaticnat && ip.Virtualmachineid == text(want, "virtual_machine_id"):
		return []string{ip.Id}, nil
	}
	return nil, nil
}

func createStaticNAT(s *Session, d *schema.ResourceData, upstream func() error) error {
	if _, err := s.env.PublicIP(s.ctx, text(d, "ip_address_id")); err != nil {
		return err
	}
	if _, err := s.env.VM(s.ctx, text(d, "virtual_machine_id")); err != nil {
		return err
	}
	return upstream()
}

// readStaticNAT disowns a mapping to another VM: an address keeps its ID from one user to the next.
func readStaticNAT(_ *Session, d *schema.ResourceData, upstream func() error) error {
	vm := text(d, "virtual_machine_id")
	set(d, "ip_address_id", d.Id())
	err := upstream()
	if vm != "" && vm != text(d, "virtual_machine_id") {
		d.SetId("")
	}
	return err
}

// salvageStaticNAT undoes a mapping whose call was interrupted: CloudStack stores it before it tells the router, and shows
// no state. That deletes the address's firewall rules too, and only those that objects keep would come back.
func salvageStaticNAT(s *Session, id string) (kept bool, err error) {
	theirs, err := s.env.Cloud.FirewallRules.Find(s.ctx, cloudstack.Fresh(), func(r cloudstack.FirewallRule) bool {
		return r.PublicIPID == id && !lifecycle.MarksOf("", r.Tags).Marked()
	})
	if err != nil {
		return false, err
	}
	if len(theirs) > 0 {
		return false, lifecycle.Blocked(cloudv1.ReasonConflict, "the call that mapped %s was interrupted, so the router may lack the mapping, "+
			"and making it again would delete firewall rule %s; disable static NAT on the address", theirs[0].PublicIP, theirs[0].ID)
	}
	_, err = s.sdk().NAT.DisableStaticNat(s.sdk().NAT.NewDisableStaticNatParams(id))
	return false, err
}
