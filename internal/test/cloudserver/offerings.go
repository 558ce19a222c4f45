package cloudserver

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const guardedOffering = "DefaultSharedNetworkOfferingWithSGService"

var (
	basicServices = []string{"Dhcp", "Dns", "UserData"}
	natServices   = slices.Concat(basicServices, []string{"SourceNat", "StaticNat", "PortForwarding"})
)

// offerings adds those that our simulator has beyond CloudStack's own.
func (s *steps) offerings() {
	for _, o := range []simulator.ServiceOffering{
		{Name: "small", Cores: 1, MemoryMiB: 1024},
		{Name: "medium", Cores: 2, MemoryMiB: 4096},
		{Name: "large", Cores: 4, MemoryMiB: 8192},
		{Name: "custom"},
	} {
		s.ensure(o.Name, "listServiceOfferings", "createServiceOffering", nil, sizeOf(o)...)
	}
	s.ensure("disk-10g", "listDiskOfferings", "createDiskOffering", nil, "displaytext", "disk-10g", "disksize", "10")
	s.ensure("disk-custom", "listDiskOfferings", "createDiskOffering", nil, "displaytext", "disk-custom", "customized", "true")

	isolated := func(more ...string) []string { return providedBy("VirtualRouter", slices.Concat(natServices, more)) }
	routed := providedBy("VirtualRouter", slices.Concat(basicServices, []string{"Firewall"}))
	routedTier := providedBy("VpcVirtualRouter", slices.Concat(basicServices, []string{"NetworkACL"}))
	tier := providedBy("VpcVirtualRouter", slices.Concat(natServices, []string{"Lb", "NetworkACL"}))
	routing := pairs("networkmode", "ROUTED", "routingmode", "Static")
	// The server lets a config drive provide these services only together.
	var configDrive []string
	for i := range basicServices {
		configDrive = append(configDrive, fmt.Sprintf("serviceproviderlist[%d].provider", i), "ConfigDrive")
	}
	for name, params := range map[string][]string{
		simulator.RoutedOffering:         slices.Concat(routed, routing, pairs("egressdefaultpolicy", "true")),
		simulator.RoutedClosedOffering:   slices.Concat(routed, routing),
		simulator.ConfigDriveOffering:    slices.Concat(isolated("Lb", "Firewall"), configDrive),
		simulator.NoConserveOffering:     slices.Concat(isolated("Lb", "Firewall"), pairs("conservemode", "false")),
		simulator.NoBalancerOffering:     isolated("Firewall"),
		simulator.NoConserveTierOffering: slices.Concat(tier, pairs("forvpc", "true", "conservemode", "false")),
		simulator.RoutedTierOffering:     slices.Concat(routedTier, routing, pairs("forvpc", "true")),
	} {
		common := pairs("displaytext", name, "guestiptype", "Isolated", "traffictype", "Guest", "egressdefaultpolicy", "false", "enable", "true")
		s.ensure(name, "listNetworkOfferings", "createNetworkOffering", nil, append(common, params...)...)
	}
	s.ensure(simulator.RoutedVPCOffering, "listVPCOfferings", "createVPCOffering", nil,
		slices.Concat(routedTier, routing, pairs("displaytext", simulator.RoutedVPCOffering, "enable", "true"))...)
}

func sizeOf(o simulator.ServiceOffering) []string {
	params := pairs("displaytext", o.Name)
	if o.RootDiskGiB > 0 {
		params = append(params, "rootdisksize", strconv.Itoa(o.RootDiskGiB))
	}
	if o.Cores == 0 || o.MemoryMiB == 0 {
		return append(params, "customized", "true")
	}
	return append(params, "cpunumber", strconv.Itoa(o.Cores), "cpuspeed", "1000", "memory", strconv.Itoa(o.MemoryMiB))
}

func providedBy(provider string, services []string) []string {
	params := pairs("supportedservices", strings.Join(services, ","))
	for i, service := range services {
		entry := fmt.Sprintf("serviceproviderlist[%d].", i)
		params = append(params, entry+"service", service, entry+"provider", provider)
	}
	return params
}
