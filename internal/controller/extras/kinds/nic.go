package kinds

import (
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

var nic = Kind{
	Name: "NIC", Terraform: "cloudstack_nic",
	Description: "It is a further network interface of a VM.",
	Fields: map[string]string{
		"virtual_machine_id": "The ID of the VM.",
		"network_id":         "The ID of the network.",
		"ip_address":         "Its address. CloudStack picks one by default.",
		"mac_address":        "Its hardware address. CloudStack picks one by default.",
	},
	Links: map[string]string{"virtual_machine_id": "cloudstack/v1alpha1.VirtualMachine", "network_id": "cloudstack/v1alpha1.Network"},
	Key:   []string{"virtual_machine_id", "network_id"}, Find: findNIC,
	Create: createNIC,
}

func findNIC(s *Session, want *schema.ResourceData) ([]string, error) {
	if text(want, "virtual_machine_id") == "" || text(want, "network_id") == "" {
		return nil, lifecycle.Invalid("set virtualMachineId and networkId, or a reference or selector for each")
	}
	vm, count, err := s.sdk().VirtualMachine.GetVirtualMachineByID(text(want, "virtual_machine_id"))
	if count == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var ids []string
	for _, card := range vm.Nic {
		if card.Networkid == text(want, "network_id") {
			ids = append(ids, card.Id)
		}
	}
	return ids, nil
}

// createNIC replaces a create that retries every refusal in silence for five minutes.
func createNIC(s *Session, d *schema.ResourceData, _ func() error) error {
	vm, err := s.env.VM(s.ctx, text(d, "virtual_machine_id"))
	if err != nil {
		return err
	}
	network, err := s.env.Network(s.ctx, text(d, "network_id"))
	if err != nil {
		return err
	}
	p := s.sdk().VirtualMachine.NewAddNicToVirtualMachineParams(network.ID, vm.ID)
	if address := text(d, "ip_address"); address != "" {
		p.SetIpaddress(address)
	}
	if address := text(d, "mac_address"); address != "" {
		p.SetMacaddress(address)
	}
	changed, err := s.sdk().VirtualMachine.AddNicToVirtualMachine(p)
	if err != nil {
		return err
	}
	for _, card := range changed.Nic {
		if card.Networkid == network.ID {
			d.SetId(card.Id)
		}
	}
	return nil
}
