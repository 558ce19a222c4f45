package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

func (c *cloud) inventory() Inventory {
	firewallKinds := map[purpose]string{
		purposeIngress: KindFirewallRule,
		purposeEgress:  KindEgressRule,
		purposeRouting: KindRoutingFirewallRule,
	}
	inv := slices.Concat(
		plainItems(KindNetwork, c.networks.rows),
		plainItems(KindVPC, c.vpcs.rows),
		plainItems(KindSSHKeyPair, c.keyPairs.rows),
		plainItems(KindPublicIP, c.publicIPs.where(func(ip *publicIP) bool { return ip.state != ipFree })),
		plainItems(KindACLList, c.aclLists.where(func(l *aclList) bool { return l.owner != nil })),
		convert(c.aclItems.where(func(i *aclItem) bool { return i.owner != nil }), func(i *aclItem) Item {
			return Item{Kind: KindACLItem, ID: i.id, Name: fmt.Sprintf("%d %s %s %s %s", i.number, i.action, i.direction, i.traffic, i.peers)}
		}),
		convert(c.vms.rows, func(v *vm) Item { return Item{Kind: KindVirtualMachine, ID: v.id, Name: v.name, State: v.state} }),
		convert(c.volumes.rows, func(vol *volume) Item {
			item := itemOf(KindVolume, vol, idOf(vol.vm))
			if vol.state == volumeDestroyed {
				item.State = vol.state
			}
			return item
		}),
		convert(c.firewallRules.rows, func(f *firewallRule) Item { return itemOf(firewallKinds[f.purpose], f) }),
		convert(c.balancers.rows, func(b *balancer) Item { return itemOf(KindLoadBalancerRule, b, convert(b.members, idOf)...) }),
		convert(c.forwards.rows, func(f *forward) Item { return itemOf(KindPortForwardRule, f, f.vm.id) }),
		convert(c.affinityGroups.rows, func(g *affinityGroup) Item {
			return itemOf(KindAffinityGroup, g, slices.Collect(maps.Keys(g.members))...)
		}),
		convert(c.clusters.rows, func(k *kubernetesCluster) Item {
			return itemOf(KindKubernetesCluster, k, slices.Collect(maps.Keys(k.nodes))...)
		}),
		plainItems(KindTemplate, c.templates.where(func(t *template) bool { return t.url != "" })),
		plainItems(KindUserData, c.userData.rows),
		plainItems(KindProject, c.projects.where(func(p *account) bool { return p.madeByAPI })),
		plainItems(KindSecurityGroup, c.securityGroups.where(func(g *securityGroup) bool { return g.name != defaultSecurityGroup })),
		plainItems(KindSecurityGroupRule, c.securityRules.rows),
		plainItems(KindPrivateGateway, c.gateways.rows),
		plainItems(KindStaticRoute, c.routes.rows),
		convert(c.publicIPs.where(func(ip *publicIP) bool { return ip.natTarget != nil }), func(ip *publicIP) Item {
			return itemOf(KindStaticNAT, ip, ip.natTarget.id)
		}),
		c.addedNICs(),
		convert(c.tags.rows, func(t *tag) Item { return Item{Kind: KindTag, ID: t.resourceID, Name: t.name + "=" + t.value} }),
	)
	return Inventory(inv).Sorted()
}

// Sorted sorts an inventory in place, and returns it.
func (inv Inventory) Sorted() Inventory {
	slices.SortFunc(inv, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return inv
}

func (c *cloud) addedNICs() []Item {
	var items []Item
	for _, v := range c.vms.rows {
		for _, card := range v.nics {
			if card.added {
				items = append(items, Item{Kind: KindNIC, ID: card.id, Name: v.name + " " + card.network.name, Members: []string{v.id}})
			}
		}
	}
	return items
}

func itemOf[T entity](kind string, e T, members ...string) Item {
	slices.Sort(members)
	return Item{Kind: kind, ID: idOf(e), Name: nameOf(e), Members: without(members, "")}
}

func plainItems[T entity](kind string, rows []T) []Item {
	return convert(rows, func(e T) Item { return itemOf(kind, e) })
}
