package cloudserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// Inventory returns everything that the cloud's accounts and projects hold, as our simulator describes it.
func (c *Cloud) Inventory(ctx context.Context) (simulator.Inventory, error) {
	const attempts, codeUnknownID = 5, 431
	for attempt := 1; ; attempt++ {
		s := c.steps(ctx)
		var inv inventory
		inv.addNetworking(s.networking(c.scope()))
		inv.addOthers(s, c.scope())
		// What one list has shown may have been deleted before the next call asks about it.
		if refusal, ok := errors.AsType[*Refusal](s.err); !ok || refusal.Code != codeUnknownID || attempt == attempts {
			return inv.items.Sorted(), s.err
		}
	}
}

type inventory struct{ items simulator.Inventory }

func (inv *inventory) add(kind string, row tagged, name, state string, members ...string) {
	members = slices.DeleteFunc(members, func(id string) bool { return id == "" })
	slices.Sort(members)
	inv.items = append(inv.items, simulator.Item{Kind: kind, ID: row.ID, Name: cmp.Or(name, row.Name), State: state, Members: members})
	for _, tag := range row.Tags {
		inv.items = append(inv.items, simulator.Item{Kind: simulator.KindTag, ID: row.ID, Name: tag.Key + "=" + tag.Value})
	}
}

func (f filterRow) traffic() string {
	if f.StartPort <= 0 {
		return f.Protocol
	}
	return fmt.Sprintf("%s %d-%d", f.Protocol, f.StartPort, f.EndPort)
}

func (inv *inventory) addNetworking(n networking) {
	for _, vm := range n.vms {
		inv.add(simulator.KindVirtualMachine, vm.tagged, "", vm.State)
	}
	for _, network := range n.networks {
		inv.add(simulator.KindNetwork, network.tagged, "", "")
	}
	for _, ip := range n.addresses {
		inv.add(simulator.KindPublicIP, ip.tagged, ip.IPAddress.String(), "")
		if ip.IsStaticNAT {
			inv.add(simulator.KindStaticNAT, tagged{Named: ip.Named}, ip.IPAddress.String(), "", ip.VirtualMachineID)
		}
	}
	addFilters := func(kind, direction string, rules []filterRow) {
		for _, r := range rules {
			name := fmt.Sprintf("%s %s from %s", cmp.Or(direction, r.TrafficType), r.traffic(), strings.Join(r.CIDRList, ","))
			inv.add(kind, r.tagged, name, r.State)
		}
	}
	addFilters(simulator.KindFirewallRule, "Ingress", n.firewall)
	addFilters(simulator.KindEgressRule, "Egress", n.egress)
	addFilters(simulator.KindRoutingFirewallRule, "", n.routing)
	for _, r := range n.balancers {
		var members []string
		for _, vm := range r.members {
			members = append(members, vm.ID)
		}
		inv.add(simulator.KindLoadBalancerRule, r.tagged, "", r.State, members...)
	}
	for _, r := range n.forwards {
		name := fmt.Sprintf("%s %s:%d-%d", r.Protocol, r.IPAddress, r.PublicPort, r.PublicEndPort)
		inv.add(simulator.KindPortForwardRule, r.tagged, name, r.State, r.VirtualMachineID)
	}
}

// addOthers adds what has no part in carrying traffic, or is read there only while it has.
func (inv *inventory) addOthers(s *steps, scope []string) {
	type row struct {
		tagged
		State, VirtualMachineID string
		VirtualMachineIDs       []string
		VirtualMachines         []Named
	}
	for kind, command := range map[string]string{
		simulator.KindVolume:            "listVolumes",
		simulator.KindAffinityGroup:     "listAffinityGroups",
		simulator.KindSSHKeyPair:        "listSSHKeyPairs",
		simulator.KindKubernetesCluster: "listKubernetesClusters",
		simulator.KindUserData:          "listUserData",
	} {
		for _, r := range list[row](s, command, scope...) {
			members := append([]string{r.VirtualMachineID}, r.VirtualMachineIDs...)
			for _, vm := range r.VirtualMachines {
				members = append(members, vm.ID)
			}
			if r.State != "Destroy" {
				r.State = ""
			}
			inv.add(kind, r.tagged, "", r.State, members...)
		}
	}
	for _, vpc := range list[tagged](s, "listVPCs", scope...) {
		inv.add(simulator.KindVPC, vpc, "", "")
		inv.addACLs(s, vpc.ID)
	}
	for _, group := range list[groupRow](s, "listSecurityGroups", scope...) {
		if group.Name != "default" {
			inv.add(simulator.KindSecurityGroup, group.tagged, "", "")
		}
		for direction, rules := range map[string][]filterRow{"Ingress": group.IngressRule, "Egress": group.EgressRule} {
			for _, r := range rules {
				name := fmt.Sprintf("%s %s %s %s", group.Name, direction, r.traffic(), cmp.Or(r.CIDR, r.SecurityGroupName))
				inv.add(simulator.KindSecurityGroupRule, tagged{Named: Named{ID: r.RuleID}}, name, "")
			}
		}
	}
}

func (inv *inventory) addACLs(s *steps, vpcID string) {
	acls := list[struct{ ID, Name, VPCID string }](s, "listNetworkACLLists", "vpcid", vpcID, "listall", "true", "projectid", "-1")
	for _, acl := range acls {
		if acl.VPCID == "" {
			continue // It is one of CloudStack's own.
		}
		inv.add(simulator.KindACLList, tagged{Named: Named{acl.ID, acl.Name}}, "", "")
		for _, r := range s.aclItems([]networkRow{{ACLID: acl.ID}}) {
			name := fmt.Sprintf("%d %s %s %s %s", r.Number, r.Action, r.TrafficType, r.traffic(), strings.Join(r.CIDRList, ","))
			inv.add(simulator.KindACLItem, r.tagged, name, r.State)
		}
	}
}
