package managed_test

import (
	"slices"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/affinitygroup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/ckscluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/cksmember"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/egressrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/firewallrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/loadbalancermember"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/loadbalancerrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/network"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/networkacl"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/networkaclrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/nodesecuritygroup"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/portforwardrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/publicip"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/routingfirewallrule"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/virtualmachine"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/vpc"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// kindCase is what the common scenarios need to know of a kind.
type kindCase struct {
	name  string
	setup func(*lifecycle.Runtime) error
	// list, create and delete are its commands.
	list, create, delete string
	// update mends what the fixture tampers with, and mark marks an import. Either may be empty.
	update, mark string
	// atKey kinds borrow what they find, and shared kinds record their users.
	atKey, shared bool
	// tagged kinds are marked after their creation, and markless kinds never.
	tagged, markless bool
	neverRebuilt     bool
	// prepare makes the kind's parents.
	prepare func(*world) fixture
}

type fixture struct {
	object func() v1alpha1.Managed
	// foreign makes, and remove removes, what the object asks for, from outside.
	foreign func() (id string)
	remove  func(id string)
	// tamper changes a setting from outside, if the kind has one to change.
	tamper   func(id string)
	repaired func(id string) bool
}

var (
	zone1      = v1alpha1.Lookup{Name: "zone1"}
	https      = v1alpha1.Traffic{Protocol: "tcp", StartPort: 443}
	cloudHTTPS = cloudstack.Traffic{Protocol: "tcp", StartPort: 443}
)

var kinds = []kindCase{
	{
		name: "Network", setup: network.Kind.Setup, list: "listNetworks", create: "createNetwork", delete: "deleteNetwork",
		update: "updateNetwork", mark: "createTags",
		atKey: true, shared: true,
		prepare: func(w *world) fixture {
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.Network{}
					p := &mg.Spec.ForProvider
					p.Zone, p.Name, p.UseExisting = zone1, "prod", true
					return mg
				},
				foreign:  func() string { return w.foreignNetwork(isolatedOffering, cloudstack.NetworkSpec{Name: "prod"}) },
				remove:   func(id string) { w.done(w.outside.DeleteNetwork(w.ctx, id)) },
				tamper:   func(id string) { w.done(w.outside.UpdateNetwork(w.ctx, id, cloudstack.Naming{Name: "other"})) },
				repaired: func(id string) bool { return current(w, w.outside.Networks, id).Name == "prod" },
			}
		},
	},
	{
		name: "VPC", setup: vpc.Kind.Setup, list: "listVPCs", create: "createVPC", delete: "deleteVPC",
		update: "updateVPC", mark: "createTags",
		atKey: true, shared: true,
		prepare: func(w *world) fixture {
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.VPC{}
					p := &mg.Spec.ForProvider
					p.Zone, p.Name, p.UseExisting, p.CIDR = zone1, "prod", true, "10.0.0.0/16"
					return mg
				},
				foreign:  func() string { return w.foreignVPC("prod") },
				remove:   func(id string) { w.done(w.outside.DeleteVPC(w.ctx, id)) },
				tamper:   func(id string) { w.done(w.outside.UpdateVPC(w.ctx, id, cloudstack.Naming{Name: "other"})) },
				repaired: func(id string) bool { return current(w, w.outside.VPCs, id).Name == "prod" },
			}
		},
	},
	{
		name: "NetworkACL", setup: networkacl.Kind.Setup, list: "listNetworkACLLists", create: "createNetworkACLList",
		delete: "deleteNetworkACLList",
		update: "updateNetworkACLList", mark: "updateNetworkACLList",
		atKey: true,
		prepare: func(w *world) fixture {
			vpcID := w.foreignVPC("vpc")
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.NetworkACL{}
					p := &mg.Spec.ForProvider
					p.VPCID, p.Name, p.UseExisting = vpcID, "acl", true
					return mg
				},
				foreign:  func() string { return w.foreignACL(vpcID, "acl") },
				remove:   func(id string) { w.done(w.outside.DeleteACLList(w.ctx, id)) },
				tamper:   func(id string) { w.done(w.outside.UpdateACLList(w.ctx, id, cloudstack.Naming{Name: "other"})) },
				repaired: func(id string) bool { return current(w, w.outside.ACLLists, id).Name == "acl" },
			}
		},
	},
	{
		name: "NetworkACLRule", setup: networkaclrule.Kind.Setup, list: "listNetworkACLs", create: "createNetworkACL", delete: "deleteNetworkACL",
		update: "updateNetworkACLItem", mark: "createTags",
		prepare: func(w *world) fixture {
			aclID := w.foreignACL(w.foreignVPC("vpc"), "acl")
			item := cloudstack.ACLItemSpec{Number: 1, Action: "Allow", TrafficType: cloudstack.Ingress, Traffic: cloudHTTPS}
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.NetworkACLRule{}
					p := &mg.Spec.ForProvider
					p.ACLID, p.Traffic, p.Direction = aclID, https, v1alpha1.Ingress
					return mg
				},
				foreign: func() string { return w.done(w.outside.CreateACLItem(w.ctx, aclID, item)) },
				remove:  func(id string) { w.done(w.outside.DeleteACLItem(w.ctx, id)) },
				tamper: func(id string) {
					w.done(w.outside.UpdateACLItem(w.ctx, id, cloudstack.ACLItemSpec{
						Number: 1, Action: "Deny", TrafficType: cloudstack.Ingress, Traffic: cloudHTTPS, CIDRs: []string{"0.0.0.0/0"},
					}))
				},
				repaired: func(id string) bool { return current(w, w.outside.ACLItems, id).Action == "Allow" },
			}
		},
	},
	{
		name: "PublicIP", setup: publicip.Kind.Setup, list: "listPublicIpAddresses", create: "associateIpAddress",
		delete: "disassociateIpAddress",
		mark:   "createTags",
		atKey:  true, shared: true, tagged: true,
		prepare: func(w *world) fixture {
			networkID := w.foreignIsolated("net")
			address := w.freeAddress()
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.PublicIP{}
					p := &mg.Spec.ForProvider
					p.NetworkID, p.Address = networkID, address
					return mg
				},
				foreign: func() string { return w.foreignIP(networkID, address) },
				remove:  func(id string) { w.done(w.outside.DisassociatePublicIP(w.ctx, id)) },
			}
		},
	},
	{
		name: "FirewallRule", setup: firewallrule.Kind.Setup, list: "listFirewallRules", create: "createFirewallRule",
		delete: "deleteFirewallRule",
		mark:   "createTags",
		atKey:  true, shared: true, tagged: true,
		prepare: func(w *world) fixture {
			networkID := w.foreignIsolated("net")
			ipID := w.foreignIP(networkID, "")
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.FirewallRule{}
					p := &mg.Spec.ForProvider
					p.PublicIPID, p.Traffic = ipID, https
					return mg
				},
				foreign: func() string {
					return w.done(w.outside.CreateFirewallRule(w.ctx, cloudstack.FirewallRule{PublicIPID: ipID, Traffic: cloudHTTPS}))
				},
				remove: func(id string) { w.done(w.outside.DeleteFirewallRule(w.ctx, id)) },
			}
		},
	},
	{
		name: "EgressRule", setup: egressrule.Kind.Setup, list: "listEgressFirewallRules", create: "createEgressFirewallRule",
		delete: "deleteEgressFirewallRule",
		mark:   "createTags",
		atKey:  true, shared: true, tagged: true,
		prepare: func(w *world) fixture {
			networkID := w.foreignIsolated("net")
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.EgressRule{}
					p := &mg.Spec.ForProvider
					p.NetworkID, p.Protocol = networkID, "icmp"
					return mg
				},
				foreign: func() string {
					return w.done(w.outside.CreateEgressRule(w.ctx, cloudstack.FirewallRule{
						NetworkID: networkID, Traffic: cloudstack.Traffic{Protocol: "icmp"},
					}))
				},
				remove: func(id string) { w.done(w.outside.DeleteEgressRule(w.ctx, id)) },
			}
		},
	},
	{
		name: "RoutingFirewallRule", setup: routingfirewallrule.Kind.Setup, list: "listRoutingFirewallRules", create: "createRoutingFirewallRule",
		delete: "deleteRoutingFirewallRule",
		mark:   "createTags",
		atKey:  true, shared: true, tagged: true,
		prepare: func(w *world) fixture {
			networkID := w.foreignNetwork(simulator.RoutedClosedOffering, cloudstack.NetworkSpec{Name: "net", CIDRSize: 24})
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.RoutingFirewallRule{}
					p := &mg.Spec.ForProvider
					p.NetworkID, p.Traffic, p.Direction = networkID, https, v1alpha1.Egress
					return mg
				},
				foreign: func() string {
					return w.done(w.outside.CreateRoutingFirewallRule(w.ctx, cloudstack.FirewallRule{
						NetworkID: networkID, TrafficType: cloudstack.Egress, Traffic: cloudHTTPS,
					}))
				},
				remove: func(id string) { w.done(w.outside.DeleteRoutingFirewallRule(w.ctx, id)) },
			}
		},
	},
	{
		name: "LoadBalancerRule", setup: loadbalancerrule.Kind.Setup, list: "listLoadBalancerRules", create: "createLoadBalancerRule",
		delete: "deleteLoadBalancerRule",
		update: "updateLoadBalancerRule", mark: "createTags",
		atKey: true,
		prepare: func(w *world) fixture {
			networkID := w.foreignIsolated("net")
			ipID := w.foreignIP(networkID, "")
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.LoadBalancerRule{}
					p := &mg.Spec.ForProvider
					p.PublicIPID, p.PublicPort, p.PrivatePort = ipID, 443, 6443
					return mg
				},
				foreign: func() string { return w.foreignBalancer(ipID) },
				remove:  func(id string) { w.done(w.outside.DeleteLoadBalancerRule(w.ctx, id)) },
				tamper: func(id string) {
					w.done(w.outside.UpdateLoadBalancerRule(w.ctx, id, cloudstack.LoadBalancerRuleUpdate{Name: "other", Algorithm: "source"}))
				},
				repaired: func(id string) bool { return current(w, w.outside.LoadBalancerRules, id).Algorithm == "roundrobin" },
			}
		},
	},
	{
		name: "LoadBalancerMember", setup: loadbalancermember.Kind.Setup, list: "listLoadBalancerRuleInstances",
		create: "assignToLoadBalancerRule", delete: "removeFromLoadBalancerRule",
		atKey: true, markless: true,
		prepare: func(w *world) fixture {
			networkID := w.foreignIsolated("net")
			ipID := w.foreignIP(networkID, "")
			vmID := w.foreignVM(networkID, "vm")
			ruleID := w.foreignBalancer(ipID)
			w.done(w.outside.AssignToLoadBalancer(w.ctx, ruleID, w.foreignVM(networkID, "sibling")))
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.LoadBalancerMember{}
					p := &mg.Spec.ForProvider
					p.LoadBalancerRuleID, p.VirtualMachineID = ruleID, vmID
					return mg
				},
				foreign: func() string { return w.done(w.outside.AssignToLoadBalancer(w.ctx, ruleID, vmID)) + "/" + vmID },
				remove:  func(string) { w.done(w.outside.RemoveFromLoadBalancer(w.ctx, ruleID, vmID)) },
			}
		},
	},
	{
		name: "PortForwardRule", setup: portforwardrule.Kind.Setup, list: "listPortForwardingRules", create: "createPortForwardingRule",
		delete: "deletePortForwardingRule",
		mark:   "createTags",
		atKey:  true, shared: true, tagged: true,
		prepare: func(w *world) fixture {
			networkID := w.foreignIsolated("net")
			ipID := w.foreignIP(networkID, "")
			vmID := w.foreignVM(networkID, "vm")
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.PortForwardRule{}
					p := &mg.Spec.ForProvider
					p.PublicIPID, p.VirtualMachineID, p.PublicPort, p.PrivatePort = ipID, vmID, 2222, 22
					return mg
				},
				foreign: func() string {
					return w.done(w.outside.CreatePortForwardRule(w.ctx, cloudstack.PortForwardRuleSpec{
						PublicIPID: ipID, VMID: vmID, Protocol: "tcp", PublicPort: 2222, PrivatePort: 22,
					}))
				},
				remove: func(id string) { w.done(w.outside.DeletePortForwardRule(w.ctx, id)) },
			}
		},
	},
	{
		name: "AffinityGroup", setup: affinitygroup.Kind.Setup, list: "listAffinityGroups", create: "createAffinityGroup",
		delete: "deleteAffinityGroup",
		prepare: func(w *world) fixture {
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.AffinityGroup{}
					p := &mg.Spec.ForProvider
					p.Type = v1alpha1.HostAntiAffinity
					return mg
				},
				foreign: func() string {
					return w.done(w.outside.CreateAffinityGroup(w.ctx, cloudstack.AffinityGroup{Name: "theirs", Type: cloudstack.HostAntiAffinity}))
				},
				remove: func(id string) { w.done(w.outside.DeleteAffinityGroup(w.ctx, id)) },
			}
		},
	},
	{
		name: "NodeSecurityGroup", setup: nodesecuritygroup.Kind.Setup, list: "listSecurityGroups", create: "createSecurityGroup",
		delete: "deleteSecurityGroup",
		update: "revokeSecurityGroupIngress", mark: "createTags",
		prepare: func(w *world) fixture {
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.NodeSecurityGroup{}
					mg.Spec.ForProvider.Ingress = []v1alpha1.Opening{{Protocol: "tcp", Port: 443}}
					return mg
				},
				foreign: func() string { return w.done(w.outside.CreateSecurityGroup(w.ctx, "theirs", "")) },
				remove:  w.removeSecurityGroup,
				tamper: func(id string) {
					ssh := cloudstack.SecurityRule{Traffic: cloudstack.Traffic{Protocol: "tcp", StartPort: 22, EndPort: 22}, CIDR: "0.0.0.0/0"}
					w.done(w.outside.AuthorizeIngress(w.ctx, id, ssh))
				},
				repaired: func(id string) bool { return slices.Equal(w.openPorts(id), []int{0, 443}) },
			}
		},
	},
	{
		name: "VirtualMachine", setup: virtualmachine.Kind.Setup, list: "listVirtualMachines", create: "deployVirtualMachine",
		delete: "destroyVirtualMachine",
		update: "updateVirtualMachine", mark: "createTags",
		neverRebuilt: true,
		prepare: func(w *world) fixture {
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.VirtualMachine{}
					p := &mg.Spec.ForProvider
					*p = newVM().Spec.ForProvider
					p.DataDisk = &v1alpha1.DataDisk{Offering: v1alpha1.Lookup{Name: "disk-10g"}}
					return mg
				},
				foreign:  func() string { return w.foreignVM(w.sharedNetwork().ID, "theirs") },
				remove:   func(id string) { w.expunge(id) },
				tamper:   func(id string) { w.done(w.outside.UpdateVM(w.ctx, id, cloudstack.VMUpdate{DisplayName: "other"})) },
				repaired: func(id string) bool { return current(w, w.outside.VMs, id).DisplayName == subject },
			}
		},
	},
	{
		name: "CKSCluster", setup: ckscluster.Kind.Setup, list: "listKubernetesClusters", create: "createKubernetesCluster",
		delete: "deleteKubernetesCluster",
		prepare: func(w *world) fixture {
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.CKSCluster{}
					p := &mg.Spec.ForProvider
					p.Zone = zone1
					return mg
				},
				foreign: func() string { return w.foreignCKS() },
				remove:  func(id string) { w.done(w.outside.DeleteKubernetesCluster(w.ctx, id)) },
			}
		},
	},
	{
		name: "CKSMember", setup: cksmember.Kind.Setup, list: "listKubernetesClusters", create: "addVirtualMachinesToKubernetesCluster",
		delete: "removeVirtualMachinesFromKubernetesCluster",
		atKey:  true, markless: true,
		prepare: func(w *world) fixture {
			clusterID, vmID := w.foreignCKS(), w.foreignVM(w.sharedNetwork().ID, "vm")
			return fixture{
				object: func() v1alpha1.Managed {
					mg := &v1alpha1.CKSMember{}
					p := &mg.Spec.ForProvider
					p.CKSClusterID, p.VirtualMachineID = clusterID, vmID
					return mg
				},
				foreign: func() string {
					return w.done(w.outside.AddVMToKubernetesCluster(w.ctx, clusterID, vmID, false)) + "/" + vmID
				},
				remove: func(string) { w.done(w.outside.RemoveVMFromKubernetesCluster(w.ctx, clusterID, vmID)) },
			}
		},
	},
}
