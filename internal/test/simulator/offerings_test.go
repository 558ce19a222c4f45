package simulator

import "testing"

func TestAUserSeesWhatProvidesUserData(t *testing.T) {
	c := start(t)
	provider := func(d doc) string {
		services, _ := d.at("service").([]any)
		for _, service := range services {
			if service := doc(service.(map[string]any)); service.str("name") == serviceUserData {
				return service.str("provider.0.name")
			}
		}
		return ""
	}
	providers := map[string]string{
		"DefaultIsolatedNetworkOfferingWithSourceNatService": "VirtualRouter",
		ConfigDriveOffering: "ConfigDrive",
	}
	for offering, want := range providers {
		equal(t, offering, want, provider(c.do("listNetworkOfferings", "name="+offering)))
		network := c.do("createNetwork", c.networkArgs(offering)...).id()
		equal(t, "a network of "+offering, want, provider(c.do("listNetworks", "id="+network)))
	}
	equal(t, "a tier", "VpcVirtualRouter", provider(c.do("createNetwork", c.tierArgs(c.vpc())...)))
}
