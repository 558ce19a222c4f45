package cloudstack

import (
	"context"
	"slices"
	"testing"
	"time"
)

// remove deletes a resource, and checks that it is gone and that deleting it
// again says so.
func remove[T any](c cloud, from *Collection[T], id string, del func(context.Context, string) (Started, error)) {
	c.t.Helper()
	get(c.t, from, id)
	c.done(del(c.t.Context(), id))
	if item, found, err := from.Get(c.t.Context(), Cached(time.Hour), id); found || err != nil {
		c.t.Errorf("after deletion: %+v, %v", item, err)
	}
	wantKind(c.t, c.outcome(del(c.t.Context(), id)), NotFound)
}

func (c cloud) expunge(volumeIDs ...string) func(context.Context, string) (Started, error) {
	return func(ctx context.Context, id string) (Started, error) {
		return c.DestroyVM(ctx, id, DestroyOptions{Expunge: true, VolumeIDs: volumeIDs})
	}
}

func TestVMLifecycle(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	before := must(c.control.Inventory(ctx))
	networkSpec := c.networkSpec("net")
	networkSpec.Gateway, networkSpec.Netmask = "10.9.0.1", "255.255.255.0"
	network := c.done(c.CreateNetwork(ctx, networkSpec))
	group := c.done(c.CreateAffinityGroup(ctx, AffinityGroup{Name: "apart", Description: "ours", Type: HostAntiAffinity}))

	spec := c.vmSpec("vm", "shared1")
	spec.Networks = append(spec.Networks, VMNetwork{NetworkID: network, IPAddress: "10.9.0.77"})
	spec.ServiceOfferingID = must(c.LookupServiceOffering(ctx, spec.ZoneID, Ref{Name: "custom"})).ID
	spec.Details = map[string]string{"cpuNumber": "3", "cpuSpeed": "1000", "memory": "3072"}
	spec.DiskOfferingID, spec.DiskSizeGiB = must(c.LookupDiskOffering(ctx, spec.ZoneID, Ref{Name: "disk-custom"})).ID, 5
	spec.KeyPair, spec.UserData, spec.RootDiskSizeGiB, spec.AffinityGroupIDs = "ops", []byte("#cloud-config\n"), 50, []string{group}
	id := c.done(c.DeployVM(ctx, spec))

	vm := get(t, c.VMs, id)
	wantEqual(t,
		[]any{
			vm.State, vm.PendingJobID, vm.CPUs, vm.MemoryMiB, vm.TemplateName, vm.KeyPairs, vm.AffinityGroups, vm.NICs[0].NetworkName,
			vm.NICs[1].IPAddress,
		},
		[]any{VMRunning, "", 3, 3072, "kube", "ops", []Ref{{group, "apart"}}, "shared1", "10.9.0.77"})
	wantEqual(t, get(t, c.AffinityGroups, group), AffinityGroup{
		ID: group, Name: "apart", Description: "ours", Type: HostAntiAffinity, VMIDs: []string{id},
	})

	c.done(c.UpdateVM(ctx, id, VMUpdate{DisplayName: "renamed"}))
	wantEqual(t, get(t, c.VMs, id).DisplayName, "renamed")
	c.done(c.CreateTags(ctx, ResourceVM, id, Tags{"a": "1", "b": "2", "c": "3"}))
	wantKind(t, c.outcome(c.CreateTags(ctx, ResourceVM, id, Tags{"a": "1"})), Conflict)
	c.done(c.DeleteTags(ctx, ResourceVM, id, Tags{"a": "1", "c": ""}))
	wantEqual(t, get(t, c.VMs, id).Tags, Tags{"b": "2"})

	volumes := must(c.VolumesOf(ctx, id))
	data := volumes[slices.IndexFunc(volumes, func(v Volume) bool { return v.Type == VolumeData })]
	wantEqual(t, []int64{int64(len(volumes)), data.SizeBytes}, []int64{2, 5 << 30})

	wantKind(t, c.outcome(c.DeleteNetwork(ctx, network)), InUse)
	c.done(c.expunge(data.ID)(ctx, id))
	wantKind(t, c.outcome(c.expunge()(ctx, id)), NotFound)
	remove(c, c.AffinityGroups, group, c.DeleteAffinityGroup)
	remove(c, c.Networks, network, c.DeleteNetwork)
	wantEqual(t, must(c.control.Inventory(ctx)), before)
}

func TestIsolatedNetworkLifecycle(t *testing.T) {
	user, ctx := startCloud(t, Options{}), t.Context()
	c := user.as(user.sim.User(), Scope{Project: "team-a"})
	before := must(c.control.Inventory(ctx))
	network := c.done(c.CreateNetwork(ctx, c.networkSpec("net")))
	c.done(c.UpdateNetwork(ctx, network, Naming{Description: "ours"}))
	wantEqual(t, get(t, c.Networks, network).DisplayText, "ours")
	vm := c.done(c.DeployVM(ctx, c.vmSpec("vm", "net")))

	free := must(c.FreePublicIPsNear(ctx, c.zone("zone1"), "", nil))[0]
	ipSpec := PublicIPSpec{Address: free.Address, NetworkID: network}
	ip := get(t, c.PublicIPs, c.done(c.AssociatePublicIP(ctx, ipSpec)))
	wantEqual(t, []any{ip.ID, ip.NetworkID, ip.SourceNAT, ip.Allocated.IsZero()}, []any{free.ID, network, false, false})
	wantKind(t, errOf(c.AssociatePublicIP(ctx, ipSpec)), InsufficientCapacity)

	office, api := []string{"192.0.2.0/24", "198.51.100.0/24"}, Traffic{Protocol: "tcp", StartPort: 6443, EndPort: 6443}
	balancer := c.done(c.CreateLoadBalancerRule(ctx, LoadBalancerRule{
		Name: "api", Algorithm: "roundrobin", Protocol: "tcp", PublicIPID: ip.ID, PublicPort: 443, PrivatePort: 6443, CIDRs: office,
	}))
	c.done(c.UpdateLoadBalancerRule(ctx, balancer, LoadBalancerRuleUpdate{Algorithm: "leastconn"}))
	lb := get(t, c.LoadBalancerRules, balancer)
	wantEqual(t, []any{lb.Algorithm, lb.PublicPort, lb.PrivatePort, lb.CIDRs, lb.PublicIP},
		[]any{"leastconn", Port(443), Port(6443), CIDRList(office), ip.Address})
	c.done(c.AssignToLoadBalancer(ctx, balancer, vm))
	wantEqual(t, get(t, c.LoadBalancerMembers(balancer), vm).Name, "vm")
	wantKind(t, c.outcome(c.AssignToLoadBalancer(ctx, balancer, vm)), Internal) // The server hides the cause.
	c.done(c.RemoveFromLoadBalancer(ctx, balancer, vm))
	wantEqual(t, len(must(c.LoadBalancerMembers(balancer).List(ctx, Cached(time.Hour))).Items), 0)

	forward := c.done(c.CreatePortForwardRule(ctx, PortForwardRuleSpec{
		PublicIPID: ip.ID, VMID: vm, Protocol: "tcp", PublicPort: 2222, PrivatePort: 22,
	}))
	pf := get(t, c.PortForwardRules, forward)
	wantEqual(t, []any{pf.PublicPort, pf.PrivatePort, pf.VMID}, []any{Port(2222), Port(22), vm})
	wantEqual(t, len(must(c.FirewallRules.List(ctx, Fresh())).Items), 0)

	firewallSpec := FirewallRule{PublicIPID: ip.ID, Traffic: api, CIDRs: office}
	firewall := get(t, c.FirewallRules, c.done(c.CreateFirewallRule(ctx, firewallSpec)))
	wantEqual(t, FirewallRule{PublicIPID: firewall.PublicIPID, Traffic: firewall.Traffic, CIDRs: firewall.CIDRs}, firewallSpec)
	wantKind(t, errOf(c.CreateFirewallRule(ctx, firewallSpec)), Conflict)
	egress := get(t, c.EgressRules, c.done(c.CreateEgressRule(ctx, FirewallRule{NetworkID: network, Traffic: Traffic{Protocol: "icmp"}})))
	wantEqual(t, []any{egress.ICMPType, egress.CIDRs}, []any{new(-1), CIDRList{get(t, c.Networks, network).CIDR}})

	remove(c, c.EgressRules, egress.ID, c.DeleteEgressRule)
	remove(c, c.FirewallRules, firewall.ID, c.DeleteFirewallRule)
	remove(c, c.PortForwardRules, forward, c.DeletePortForwardRule)
	remove(c, c.LoadBalancerRules, balancer, c.DeleteLoadBalancerRule)
	c.done(c.DisassociatePublicIP(ctx, ip.ID))
	wantEqual(t, len(must(c.PublicIPs.Named(ctx, Cached(time.Hour), ip.Address))), 0)
	remove(c, c.VMs, vm, c.expunge())
	remove(c, c.Networks, network, c.DeleteNetwork)
	wantEqual(t, must(c.control.Inventory(ctx)), before)
}

func TestVPCLifecycle(t *testing.T) {
	user, ctx := startCloud(t, Options{}), t.Context()
	c := user.as(user.sim.User(), Scope{Project: "team-a"})
	zone := c.zone("zone1")
	vpc := c.done(c.CreateVPC(ctx, VPCSpec{
		Name: "vpc", ZoneID: zone, CIDR: "10.8.0.0/16", OfferingID: must(c.LookupVPCOffering(ctx, zone, Ref{Name: "Default VPC offering"})).ID,
	}))
	c.done(c.UpdateVPC(ctx, vpc, Naming{Description: "ours"}))
	wantEqual(t, must(c.VPCs.Named(ctx, Cached(time.Hour), "vpc"))[0].DisplayText, "ours")

	acl := c.done(c.CreateACLList(ctx, ACLList{Name: "acl", VPCID: vpc}))
	c.done(c.UpdateACLList(ctx, acl, Naming{Description: "ours"}))
	wantEqual(t, get(t, c.ACLLists, acl), ACLList{ID: acl, Name: "acl", Description: "ours", VPCID: vpc})
	itemSpec := ACLItemSpec{
		Number: 10, Action: "Allow", TrafficType: Ingress, CIDRs: []string{"192.0.2.0/24"}, Reason: "ours",
		Traffic: Traffic{Protocol: "tcp", StartPort: 443, EndPort: 443},
	}
	item := c.done(c.CreateACLItem(ctx, acl, itemSpec))
	wantEqual(t, get(t, c.ACLItems, item).ACLItemSpec, itemSpec)
	itemSpec.Traffic = Traffic{Protocol: "udp"}
	c.done(c.UpdateACLItem(ctx, item, itemSpec))
	wantEqual(t, get(t, c.ACLItems, item).ACLItemSpec, itemSpec)

	tier := c.done(c.CreateNetwork(ctx, NetworkSpec{
		Name: "tier", ZoneID: zone, VPCID: vpc, ACLID: acl, Gateway: "10.8.1.1", Netmask: "255.255.255.0",
		OfferingID: must(c.LookupNetworkOffering(ctx, zone, Ref{Name: "DefaultIsolatedNetworkOfferingForVpcNetworks"})).ID,
	}))
	wantKind(t, c.outcome(c.DeleteACLList(ctx, acl)), InUse)
	wantKind(t, c.outcome(c.DeleteVPC(ctx, vpc)), InUse)
	deny := must(c.ACLLists.Named(ctx, Fresh(), "default_deny"))[0].ID
	c.done(c.ReplaceNetworkACLList(ctx, tier, deny))
	wantEqual(t, get(t, c.Networks, tier).ACLID, deny)

	remove(c, c.ACLItems, item, c.DeleteACLItem)
	remove(c, c.ACLLists, acl, c.DeleteACLList)
	remove(c, c.Networks, tier, c.DeleteNetwork)
	remove(c, c.VPCs, vpc, c.DeleteVPC)
}

func TestKubernetesClusterLifecycle(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	vm := c.done(c.DeployVM(ctx, c.vmSpec("vm", "shared1")))
	cluster := c.done(c.CreateKubernetesCluster(ctx, KubernetesCluster{Name: "a - b", Description: "ours", ZoneID: c.zone("zone1")}))
	c.done(c.AddVMToKubernetesCluster(ctx, cluster, vm, true))
	wantEqual(t, get(t, c.KubernetesClusters, cluster).VMIDs, []string{vm})
	for range 2 {
		c.done(c.RemoveVMFromKubernetesCluster(ctx, cluster, vm))
	}
	wantEqual(t, get(t, c.KubernetesClusters, cluster).VMIDs, nil)
	remove(c, c.KubernetesClusters, cluster, c.DeleteKubernetesCluster)

	c.done(c.DestroyVM(ctx, vm, DestroyOptions{}))
	c.done(c.ExpungeVM(ctx, vm))
	wantEqual(t, must(c.control.Inventory(ctx)).OfKind("VirtualMachine"), nil)
}
