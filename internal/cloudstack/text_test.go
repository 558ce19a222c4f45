package cloudstack

import (
	"slices"
	"testing"
)

// awkward holds each character that means something in a query, a signature or a list parameter.
const awkward = "a&b=c ~,%2C% +é網"

func TestUserTextArrivesIntact(t *testing.T) {
	const renamed = awkward + " again"
	c, ctx := startCloud(t, Options{}), t.Context()
	zone := c.zone("zone1")
	intact := func(want string, got ...string) {
		t.Helper()
		wantEqual(t, got, slices.Repeat([]string{want}, len(got)))
	}

	networkID := c.done(c.CreateNetwork(ctx, c.networkSpec(awkward)))
	c.done(c.CreateTags(ctx, ResourceNetwork, networkID, Tags{awkward: awkward}))
	network := get(t, c.Networks, networkID)
	intact(awkward, network.Name, network.DisplayText, network.Tags[awkward])

	offering := must(c.LookupVPCOffering(ctx, zone, Ref{Name: "Default VPC offering"}))
	vpcID := c.done(c.CreateVPC(ctx, VPCSpec{Name: awkward, DisplayText: awkward, ZoneID: zone, OfferingID: offering.ID, CIDR: "10.0.0.0/16"}))
	vpc := get(t, c.VPCs, vpcID)
	list := get(t, c.ACLLists, c.done(c.CreateACLList(ctx, ACLList{Name: awkward, Description: awkward, VPCID: vpcID})))
	entry := ACLItemSpec{Number: 1, Action: "Allow", TrafficType: Ingress, Traffic: Traffic{Protocol: "tcp", StartPort: 443}, Reason: awkward}
	item := get(t, c.ACLItems, c.done(c.CreateACLItem(ctx, list.ID, entry)))
	intact(awkward, vpc.Name, vpc.DisplayText, list.Name, list.Description, item.Reason)

	rule := get(t, c.LoadBalancerRules, c.done(c.CreateLoadBalancerRule(ctx, LoadBalancerRule{
		Name: awkward, Description: awkward, Algorithm: "roundrobin", PublicPort: 443, PrivatePort: 6443,
		PublicIPID: c.done(c.AssociatePublicIP(ctx, PublicIPSpec{NetworkID: networkID})),
	})))
	group := get(t, c.AffinityGroups, c.done(c.CreateAffinityGroup(ctx, AffinityGroup{
		Name: awkward, Description: awkward, Type: HostAntiAffinity,
	})))
	cluster := get(t, c.KubernetesClusters, c.done(c.CreateKubernetesCluster(ctx, KubernetesCluster{
		Name: awkward, Description: awkward, ZoneID: zone,
	})))
	intact(awkward, rule.Name, rule.Description, group.Name, group.Description, cluster.Name, cluster.Description)

	// The deploy fails unless the key pair's name arrives whole. The name of a detail cannot hold & or =.
	const detail = "a ~,%2C% +é網"
	cs := c.SDKAdapter(ctx).SDK
	must(cs.SSH.CreateSSHKeyPair(cs.SSH.NewCreateSSHKeyPairParams(awkward)))
	spec := c.vmSpec("vm", awkward)
	spec.DisplayName, spec.Details, spec.AffinityGroupIDs = awkward, map[string]string{detail: awkward}, []string{group.ID}
	spec.KeyPair = must(c.LookupKeyPair(ctx, Ref{Name: awkward})).Name
	vm := get(t, c.VMs, c.done(c.DeployVM(ctx, spec)))
	intact(awkward, spec.KeyPair, vm.DisplayName, vm.Details[detail])

	entry.Reason, entry.CIDRs = renamed, item.CIDRs // The server fails an update without ranges.
	c.done(c.DeleteTags(ctx, ResourceNetwork, networkID, network.Tags))
	c.done(c.UpdateNetwork(ctx, networkID, Naming{Name: renamed}))
	c.done(c.UpdateVPC(ctx, vpcID, Naming{Name: renamed}))
	c.done(c.UpdateACLList(ctx, list.ID, Naming{Name: renamed, Description: renamed}))
	c.done(c.UpdateACLItem(ctx, item.ID, entry))
	c.done(c.UpdateLoadBalancerRule(ctx, rule.ID, LoadBalancerRuleUpdate{Name: renamed}))
	c.done(c.UpdateVM(ctx, vm.ID, VMUpdate{DisplayName: renamed}))
	network, list = get(t, c.Networks, networkID), get(t, c.ACLLists, list.ID)
	wantEqual(t, len(network.Tags), 0)
	intact(renamed, network.Name, get(t, c.VPCs, vpcID).Name, list.Name, list.Description, get(t, c.ACLItems, item.ID).Reason,
		get(t, c.LoadBalancerRules, rule.ID).Name, get(t, c.VMs, vm.ID).DisplayName)
}
