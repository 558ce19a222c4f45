package cloudserver

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// A zonePlan describes a zone of the catalogue. Its number keeps its addresses and VLANs apart from the others'.
type zonePlan struct {
	number              int
	name, sharedNetwork string
	securityGroups      bool
	basic               bool
}

// Our simulator's NSX zone is missing, because that needs an NSX manager.
var zonePlans = []zonePlan{
	{number: 0, name: "zone1", sharedNetwork: "shared1"},
	{number: 1, name: "zone2", sharedNetwork: "shared2"},
	{number: 2, name: "zone3", sharedNetwork: "shared3"},
	{number: 4, name: simulator.SecurityGroupZone, sharedNetwork: simulator.SecurityGroupZone, securityGroups: true},
	{number: 5, name: simulator.BasicZone, sharedNetwork: simulator.BasicZone, securityGroups: true, basic: true},
}

const (
	// publicBlock holds the public addresses, and is none of the blocks that our simulators take.
	publicBlock = 254
	// hostsPerZone leaves room for a strict anti-affinity group of a control plane that is being rolled.
	hostsPerZone = 5
	// Nothing answers at this address, and the Simulator hypervisor dials none.
	nowhere = "127.255.255.1"
	// guestRange is what isolated networks get. Stock settings allow only a private range, of at most a /22.
	guestRange = "10.1.1.0/24"
)

type stateful struct{ ID, Name, State string }

// zone makes a zone, and finishes one that an earlier run left half made.
func (s *steps) zone(p zonePlan) {
	params := pairs("dns1", nowhere, "internaldns1", nowhere,
		"securitygroupenabled", strconv.FormatBool(p.securityGroups), "networktype", "Advanced")
	switch {
	case p.basic:
		params = append(params, "networktype", "Basic")
	case !p.securityGroups:
		params = append(params, "guestcidraddress", guestRange)
	}
	id := s.ensure(p.name, "listZones", "createZone", nil, params...)
	inZone := pairs("zoneid", id)
	s.physicalNetwork(p, inZone)

	block := fmt.Sprintf("127.255.%d.", p.number)
	pod := s.ensure(p.name, "listPods", "createPod", inZone,
		"gateway", block+"1", "netmask", "255.255.255.0", "startip", block+"2", "endip", block+"200")
	if !p.securityGroups {
		for _, third := range []int{2*p.number + 1, 2*p.number + 2} {
			s.publicRange(id, netip.AddrFrom4([4]byte{127, publicBlock, byte(third), 0}))
		}
	}
	shared := netip.PrefixFrom(netip.AddrFrom4([4]byte{127, 251, byte(16 * p.number), 0}), 20)
	if p.basic {
		s.basicNetwork(p.sharedNetwork, id, pod, shared)
	} else {
		s.sharedNetwork(p.sharedNetwork, id, shared, pairs("acltype", "Domain")...)
	}
	s.hosts(p, append(inZone, "podid", pod))
	s.ensure(p.name, "listImageStores", "addImageStore", inZone, "provider", "NFS", "url", "nfs://"+nowhere+"/secondary/"+p.name)
	if !p.securityGroups {
		s.routedRange(id, fmt.Sprintf("127.253.%d.0/18", 64*p.number))
	}
	s.do("updateZone", "id", id, "allocationstate", "Enabled")
}

func (s *steps) physicalNetwork(p zonePlan, inZone []string) {
	params := pairs("isolationmethods", "VLAN", "vlan", "100-1099")
	if p.securityGroups {
		params = params[:2]
	}
	id := s.ensure(p.name, "listPhysicalNetworks", "createPhysicalNetwork", inZone, params...)
	inNetwork := pairs("physicalnetworkid", id)

	traffic := []string{"Guest", "Management", "Public"}
	providers := []string{"VirtualRouter", "VpcVirtualRouter", "InternalLbVm", "ConfigDrive"}
	if p.securityGroups {
		traffic, providers = traffic[:2], []string{"VirtualRouter", "SecurityGroupProvider"}
	}
	type trafficType struct{ TrafficType string }
	present := list[trafficType](s, "listTrafficTypes", inNetwork...)
	for _, name := range traffic {
		if !slices.Contains(present, trafficType{name}) {
			s.do("addTrafficType", append(inNetwork, "traffictype", name)...)
		}
	}
	for _, provider := range list[stateful](s, "listNetworkServiceProviders", inNetwork...) {
		if provider.State == "Enabled" || !slices.Contains(providers, provider.Name) {
			continue
		}
		kind := "VirtualRouterElement"
		if provider.Name == "InternalLbVm" {
			kind = "InternalLoadBalancerElement"
		}
		for _, element := range list[Named](s, "list"+kind+"s", "nspid", provider.ID) {
			s.do("configure"+kind, "id", element.ID, "enabled", "true")
		}
		s.do("updateNetworkServiceProvider", "id", provider.ID, "state", "Enabled")
	}
	s.do("updatePhysicalNetwork", "id", id, "state", "Enabled")
}

// publicRange adds the first 200 addresses of a /24, for everybody or for the owner that the parameters name.
func (s *steps) publicRange(zoneID string, block netip.Addr, owner ...string) {
	at := func(last byte) string {
		bytes := block.As4()
		bytes[3] = last
		return netip.AddrFrom4(bytes).String()
	}
	type ipRange struct{ StartIP string }
	if !slices.Contains(list[ipRange](s, "listVlanIpRanges", "zoneid", zoneID, "forvirtualnetwork", "true"), ipRange{at(1)}) {
		vlan := strconv.Itoa(3000 + int(block.As4()[2]))
		s.do("createVlanIpRange", append(owner, "zoneid", zoneID, "forvirtualnetwork", "true", "vlan", vlan,
			"gateway", at(254), "netmask", "255.255.255.0", "startip", at(1), "endip", at(200))...)
	}
}

// addressRange gives a network's gateway its first address, and VMs the rest, up to about 2,000.
func addressRange(cidr netip.Prefix) []string {
	const most = 2046
	gateway := cidr.Addr().Next()
	last := gateway.Next()
	for n := 1; n < most && cidr.Contains(last.Next().Next()); n++ {
		last = last.Next()
	}
	return pairs("gateway", gateway.String(), "netmask", net.IP(net.CIDRMask(cidr.Bits(), 32)).String(),
		"startip", gateway.Next().String(), "endip", last.String())
}

func (s *steps) sharedNetwork(name, zoneID string, cidr netip.Prefix, access ...string) string {
	offering := "DefaultSharedNetworkOffering"
	for _, zone := range list[struct{ SecurityGroupsEnabled bool }](s, "listZones", "id", zoneID) {
		if zone.SecurityGroupsEnabled {
			offering = guardedOffering
		}
	}
	type ipRange struct{ VLAN string }
	taken := list[ipRange](s, "listVlanIpRanges", "zoneid", zoneID)
	vlan := 1100
	for slices.ContainsFunc(taken, func(r ipRange) bool { return r.VLAN == fmt.Sprint("vlan://", vlan) || r.VLAN == strconv.Itoa(vlan) }) {
		vlan++
	}
	return s.ensure(name, "listNetworks", "createNetwork", append(access, "zoneid", zoneID), append(addressRange(cidr),
		"displaytext", name, "networkofferingid", s.find("listNetworkOfferings", offering), "vlan", strconv.Itoa(vlan))...)
}

func (s *steps) basicNetwork(name, zoneID, podID string, cidr netip.Prefix) {
	id := s.ensure(name, "listNetworks", "createNetwork", pairs("zoneid", zoneID),
		"displaytext", name, "networkofferingid", s.find("listNetworkOfferings", guardedOffering))
	if len(list[Named](s, "listVlanIpRanges", "networkid", id)) == 0 {
		s.do("createVlanIpRange", append(addressRange(cidr), "networkid", id, "zoneid", zoneID, "podid", podID, "forvirtualnetwork", "false")...)
	}
}

func (s *steps) routedRange(zoneID, cidr string) {
	if len(list[Named](s, "listIpv4SubnetsForZone", "zoneid", zoneID)) == 0 {
		s.do("createIpv4SubnetForZone", "zoneid", zoneID, "subnet", cidr)
	}
}

// hosts are large enough never to be full.
func (s *steps) hosts(p zonePlan, inPod []string) {
	s.ensure(p.name, "listClusters", "addCluster", inPod, "clustername", p.name, "hypervisor", hypervisor, "clustertype", "CloudManaged")
	inCluster := append(slices.Clone(inPod), "clusterid", s.find("listClusters", p.name, inPod...))
	for i := len(list[Named](s, "listHosts", append(inCluster, "type", "Routing")...)); i < hostsPerZone; i++ {
		s.do("addHost", append(inCluster, "hypervisor", hypervisor, "username", "root", "password", "unused",
			"url", fmt.Sprintf("http://sim/%s/%d/cpucore=2048&memory=%d", p.name, i, int64(8)<<40))...)
	}
	s.ensure(p.name, "listStoragePools", "createStoragePool", inCluster,
		"url", "nfs://"+nowhere+"/primary/"+p.name, "capacitybytes", strconv.FormatInt(1<<47, 10))
}
