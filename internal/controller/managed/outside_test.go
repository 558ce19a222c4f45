package managed_test

import (
	"slices"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// These helpers make things in the cloud behind the provider's back, and so without marks.

const (
	isolatedOffering = "DefaultIsolatedNetworkOfferingWithSourceNatService"
	routedOffering   = "DefaultRoutedNetworkOffering"
)

// done waits for a change to succeed, and returns the ID of its resource.
func (w *world) done(started cloudstack.Started, err error) string {
	w.Helper()
	w.must(err)
	w.eventually(func() string {
		if started.JobID == "" {
			return ""
		}
		job, err := w.outside.Job(w.ctx, started.JobID)
		w.must(err)
		w.must(job.Err)
		if job.State != cloudstack.JobDone {
			return "the job is " + string(job.State)
		}
		return ""
	})
	return started.ID
}

func (w *world) zoneID() string {
	zone, err := w.outside.LookupZone(w.ctx, cloudstack.Ref{Name: "zone1"})
	w.must(err)
	return zone.ID
}

func (w *world) sharedNetwork() cloudstack.Network {
	network, err := w.outside.LookupNetwork(w.ctx, cloudstack.Fresh(), "", cloudstack.Ref{Name: "shared1"})
	w.must(err)
	return network
}

func (w *world) foreignNetwork(offeringName string, spec cloudstack.NetworkSpec) string {
	offering, err := w.outside.LookupNetworkOffering(w.ctx, w.zoneID(), cloudstack.Ref{Name: offeringName})
	w.must(err)
	spec.ZoneID, spec.OfferingID = w.zoneID(), offering.ID
	return w.done(w.outside.CreateNetwork(w.ctx, spec))
}

// foreignIsolated makes a network that has its source NAT address already.
func (w *world) foreignIsolated(name string) string {
	id := w.foreignNetwork(isolatedOffering, cloudstack.NetworkSpec{Name: name})
	w.foreignIP(id, "")
	return id
}

func (w *world) foreignIP(networkID, address string) string {
	return w.done(w.outside.AssociatePublicIP(w.ctx, cloudstack.PublicIPSpec{NetworkID: networkID, Address: address}))
}

// freeAddress returns an address that is not the first in line.
func (w *world) freeAddress() string {
	free, err := w.outside.FreePublicIPsNear(w.ctx, w.zoneID(), "", nil)
	w.must(err)
	return free[len(free)-1].Address
}

func (w *world) foreignVPC(name string) string {
	offering, err := w.outside.LookupVPCOffering(w.ctx, w.zoneID(), cloudstack.Ref{Name: "Default VPC offering"})
	w.must(err)
	return w.done(w.outside.CreateVPC(w.ctx, cloudstack.VPCSpec{
		Name: name, DisplayText: name, ZoneID: w.zoneID(), OfferingID: offering.ID, CIDR: "10.0.0.0/16",
	}))
}

func (w *world) foreignACL(vpcID, name string) string {
	return w.done(w.outside.CreateACLList(w.ctx, cloudstack.ACLList{Name: name, VPCID: vpcID}))
}

func (w *world) foreignVM(networkID, name string) string {
	offering, err := w.outside.LookupServiceOffering(w.ctx, w.zoneID(), cloudstack.Ref{Name: "small"})
	w.must(err)
	template, err := w.outside.LookupTemplate(w.ctx, w.zoneID(), cloudstack.Ref{Name: "kube"})
	w.must(err)
	return w.done(w.outside.DeployVM(w.ctx, cloudstack.VMSpec{
		Name: name, ZoneID: w.zoneID(), ServiceOfferingID: offering.ID, TemplateID: template.ID,
		Networks: []cloudstack.VMNetwork{{NetworkID: networkID}},
	}))
}

func (w *world) foreignBalancer(ipID string) string {
	return w.done(w.outside.CreateLoadBalancerRule(w.ctx, cloudstack.LoadBalancerRule{
		Name: "theirs", Algorithm: "roundrobin", PublicIPID: ipID, PublicPort: 443, PrivatePort: 6443,
	}))
}

func (w *world) foreignCKS() string {
	return w.done(w.outside.CreateKubernetesCluster(w.ctx, cloudstack.KubernetesCluster{
		Name: "theirs", Description: "theirs", ZoneID: w.zoneID(),
	}))
}

func (w *world) expunge(vmID string) {
	w.done(w.outside.DestroyVM(w.ctx, vmID, cloudstack.DestroyOptions{Expunge: true}))
}

// nextSharedAddress returns the address that CloudStack will give to the next VM on shared1.
func (w *world) nextSharedAddress() string {
	id := w.foreignVM(w.sharedNetwork().ID, "scout")
	defer w.expunge(id)
	return current(w, w.outside.VMs, id).NICs[0].IPAddress
}

// call makes a call for which the SDK lacks a parameter, or misreads the reply. The parameters come in pairs.
func (w *world) call(command string, params ...string) {
	w.Helper()
	given := &sdk.CustomServiceParams{}
	for pair := range slices.Chunk(params, 2) {
		given.SetParam(pair[0], pair[1])
	}
	var started struct{ JobID string }
	w.must(w.sdk(w.server.User()).Custom.(*sdk.CustomService).CustomRequest(command, given, &started))
	w.done(cloudstack.Started{JobID: started.JobID}, nil)
}

// sdk reaches the commands that the provider's client lacks.
func (w *world) sdk(keys simulator.Keys) *sdk.CloudStackClient {
	return sdk.NewAsyncClient(w.server.URL(), keys.APIKey, keys.SecretKey, true)
}

// current returns a resource as the cloud has it now.
func current[T any](w *world, all *cloudstack.Collection[T], id string) T {
	w.Helper()
	item, found, err := all.Get(w.ctx, cloudstack.Fresh(), id)
	w.must(err)
	if !found {
		w.Fatalf("%T %s does not exist", item, id)
	}
	return item
}

// bystanders makes one resource of each kind, so that ours is never the first of its list.
func (w *world) bystanders() {
	const name = "bystander"
	ctx, cloud := w.ctx, w.outside
	networkID := w.foreignIsolated(name)
	ipID, vmID := w.foreignIP(networkID, ""), w.foreignVM(networkID, name)
	routedID := w.foreignNetwork(routedOffering, cloudstack.NetworkSpec{Name: name + "-routed", CIDRSize: 24})
	w.foreignBalancer(ipID)
	w.done(cloud.CreateACLItem(ctx, w.foreignACL(w.foreignVPC(name), name), cloudstack.ACLItemSpec{
		Number: 1, Action: "Allow", TrafficType: cloudstack.Ingress, Traffic: cloudHTTPS,
	}))
	w.done(cloud.CreateFirewallRule(ctx, cloudstack.FirewallRule{PublicIPID: ipID, Traffic: cloudHTTPS}))
	w.done(cloud.CreateEgressRule(ctx, cloudstack.FirewallRule{NetworkID: networkID, Traffic: cloudHTTPS}))
	w.done(cloud.CreateRoutingFirewallRule(ctx, cloudstack.FirewallRule{
		NetworkID: routedID, TrafficType: cloudstack.Egress, Traffic: cloudHTTPS,
	}))
	w.done(cloud.CreatePortForwardRule(ctx, cloudstack.PortForwardRuleSpec{
		PublicIPID: ipID, VMID: vmID, Protocol: "tcp", PublicPort: 22, PrivatePort: 22,
	}))
	w.done(cloud.CreateSecurityGroup(ctx, name, name))
	w.done(cloud.CreateAffinityGroup(ctx, cloudstack.AffinityGroup{Name: name, Type: cloudstack.HostAntiAffinity}))
	w.done(cloud.CreateKubernetesCluster(ctx, cloudstack.KubernetesCluster{Name: name, Description: name, ZoneID: w.zoneID()}))
}
