package simulator

import (
	"net/netip"
	"slices"
)

const (
	defaultHosts    = 10000
	defaultSpeedMHz = 1000
	// Each zone's public pool is this many addresses in each of two /24 ranges.
	publicIPsPerRange = 200

	sharedOffering  = "DefaultSharedNetworkOffering"
	guardedOffering = "DefaultSharedNetworkOfferingWithSGService"
)

// seed fills an empty cloud with the standard catalogue and returns the ordinary user.
func (c *cloud) seed() *account {
	c.root = c.domains.add(&domain{record: c.newRecord(kindDomain, "ROOT", nil)})
	sub := c.domains.add(&domain{record: c.newRecord(kindDomain, "sub", nil), parent: c.root})
	c.admin = c.newAccount(AdminAccount, c.root, RoleAdmin)
	user := c.newAccount(UserAccount, c.root, RoleUser)
	tenant := c.newAccount(TenantAccount, sub, RoleUser)
	team := c.newProject("team-a", user)
	// A key pair serves only its owner's VMs, so each owner has its own.
	for _, owner := range []*account{c.admin, user, tenant, team} {
		c.newKeyPair(owner, "ops", []byte(owner.id))
	}

	c.seedNetworkOfferings()
	c.seedDefaultACLs()
	for i, names := range [][2]string{{"zone1", "shared1"}, {"zone2", "shared2"}, {"zone3", "shared3"}, {NSXZone, NSXZone}} {
		z := c.zones.add(&zone{record: c.newRecord(kindZone, names[0], nil), hosts: defaultHosts, nsx: names[0] == NSXZone})
		c.seedPublicIPs(z, 2*i+1)
		c.seedPublicIPs(z, 2*i+2)
		c.newSharedNetwork(names[1], nil, z, c.nextSharedCIDR())
	}
	for _, name := range []string{SecurityGroupZone, BasicZone} {
		z := c.zones.add(&zone{record: c.newRecord(kindZone, name, nil), hosts: defaultHosts, securityGroups: true, basic: name == BasicZone})
		c.newSharedNetwork(name, nil, z, c.nextSharedCIDR())
	}
	for _, o := range []ServiceOffering{
		{Name: "small", Cores: 1, MemoryMiB: 1024},
		{Name: "medium", Cores: 2, MemoryMiB: 4096},
		{Name: "large", Cores: 4, MemoryMiB: 8192},
		{Name: "custom"},
	} {
		c.newServiceOffering(o, nil)
	}
	c.diskOfferings.add(&diskOffering{record: c.newRecord(kindDiskOffering, "disk-10g", nil), sizeGiB: 10})
	c.diskOfferings.add(&diskOffering{record: c.newRecord(kindDiskOffering, "disk-custom", nil)})
	c.seedOSTypes()
	kube := c.newTemplate("kube", c.admin, c.zones.rows)
	kube.public, kube.featured = true, true
	return user
}

func (c *cloud) seedPublicIPs(z *zone, third int) {
	for last := 1; last <= publicIPsPerRange; last++ {
		address := within(c.plan.public, third, last)
		ip := c.publicIPs.add(&publicIP{
			record: c.newRecord(kindPublicIP, address.String(), nil), address: address, zone: z, allocation: allocation{state: ipFree},
		})
		z.publicIPs, c.byAddress[address] = append(z.publicIPs, ip), ip
	}
}

func (c *cloud) seedNetworkOfferings() {
	basic := []string{serviceDHCP, serviceDNS, serviceUserData}
	with := func(more ...string) []string { return slices.Concat(basic, more) }
	nat := with(serviceSourceNAT, serviceStaticNAT, serviceForwarding, serviceBalancer, serviceFirewall, serviceVPN)
	tier := with(serviceSourceNAT, serviceStaticNAT, serviceForwarding, serviceBalancer, serviceACL, serviceVPN)
	add := func(name string, o networkOffering) {
		o.record = c.newRecord(kindNetworkOffering, name, nil)
		c.networkOfferings.add(&o)
	}
	add("DefaultIsolatedNetworkOfferingWithSourceNatService",
		networkOffering{guestType: guestIsolated, services: nat, conserve: true, builtIn: true})
	add("DefaultIsolatedNetworkOfferingForVpcNetworks",
		networkOffering{guestType: guestIsolated, services: tier, forVPC: true, conserve: true, builtIn: true})
	add("DefaultIsolatedNetworkOfferingForVpcNetworksNoLB",
		networkOffering{guestType: guestIsolated, services: without(tier, serviceBalancer), forVPC: true, builtIn: true})
	add(sharedOffering, networkOffering{guestType: guestShared, services: basic, conserve: true, builtIn: true})
	add("DefaultL2NetworkOffering", networkOffering{guestType: guestL2, conserve: true, builtIn: true})
	add("DefaultNetworkOfferingforKubernetesService",
		networkOffering{guestType: guestIsolated, services: nat, conserve: true, egressAllowed: true})
	routed := networkOffering{guestType: guestIsolated, services: with(serviceFirewall), routed: true, conserve: true}
	add(RoutedClosedOffering, routed)
	routed.egressAllowed = true
	add(RoutedOffering, routed)
	add(ConfigDriveOffering, networkOffering{guestType: guestIsolated, services: nat, conserve: true, configDrive: true})
	add(guardedOffering, networkOffering{guestType: guestShared, services: with(serviceGroups), conserve: true, builtIn: true})
	add(NoConserveOffering, networkOffering{guestType: guestIsolated, services: nat})
	add(NoConserveTierOffering, networkOffering{guestType: guestIsolated, services: tier, forVPC: true})
	add(NoBalancerOffering, networkOffering{guestType: guestIsolated, services: without(nat, serviceBalancer), conserve: true})
	add(RoutedTierOffering, networkOffering{guestType: guestIsolated, services: with(serviceACL), forVPC: true, routed: true, conserve: true})

	c.vpcOfferings.add(&vpcOffering{record: c.newRecord(kindVPCOffering, RoutedVPCOffering, nil), services: with(serviceACL), routed: true})
	for _, name := range []string{"Default VPC offering", "Redundant VPC offering"} {
		c.vpcOfferings.add(&vpcOffering{record: c.newRecord(kindVPCOffering, name, nil), services: tier})
	}
}

func (c *cloud) seedDefaultACLs() {
	for _, def := range [][2]string{{"default_deny", actionDeny}, {"default_allow", actionAllow}} {
		l := c.aclLists.add(&aclList{record: c.newRecord(kindACLList, def[0], nil), description: "Default Network ACL " + def[1] + " All"})
		for i, direction := range []string{trafficIngress, trafficEgress} {
			c.insertACLItem(l, aclRule{
				traffic: traffic{protocol: protocolAll}, number: i + 1, action: def[1], direction: direction, peers: cidrs{anywhere},
			}).state = ruleActive
		}
	}
}

func (c *cloud) newServiceOffering(o ServiceOffering, z *zone) *serviceOffering {
	size := computeSize{Cores: o.Cores, MemoryMiB: o.MemoryMiB}
	if o.Cores+o.MemoryMiB > 0 || o.Constraints != (Constraints{}) {
		size.SpeedMHz = defaultSpeedMHz
	}
	return c.serviceOfferings.add(&serviceOffering{
		record: c.newRecord(kindServiceOffering, o.Name, nil), zone: z, size: size, rootDiskGiB: o.RootDiskGiB, constraints: o.Constraints,
	})
}

// nextSharedCIDR goes round the sixteen /20 ranges that the plan has for shared networks.
func (c *cloud) nextSharedCIDR() netip.Prefix {
	third := c.sharedCount % 16 * 16
	c.sharedCount++
	return netip.PrefixFrom(within(c.plan.shared, third, 0), 20)
}

func (c *cloud) newSharedNetwork(name string, owner *account, z *zone, cidr netip.Prefix) *network {
	offering := sharedOffering
	if z.securityGroups {
		offering = guardedOffering
	}
	n := c.newNetwork(name, owner, z, c.networkOfferings.find(func(o *networkOffering) bool { return o.name == offering }))
	n.subnet = subnetOf(cidr)
	return c.networks.add(n)
}
