package orphans

import (
	"context"
	"fmt"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/kinds"
)

// item is any resource in CloudStack that can have a marker.
type item struct {
	kinds.Resource
	kind string
	// vms is the number of VMs that depend on it.
	vms int
	// left says why it seems to have been left by software in a cluster, and maybeInUse that it may only be idle.
	left       string
	maybeInUse bool
}

type inventory struct {
	items []item
	// errs has a failure for each list that could not be read.
	errs []error
	// vms counts the VMs on each network, VPC and security group, by its ID.
	vms            map[string]int
	securityGroups bool
}

// takeInventory lists all that a client can see. Its error means that not even the VMs could be listed.
func takeInventory(ctx context.Context, cloud *cloudstack.Client) (*inventory, error) {
	inv := &inventory{vms: map[string]int{}}
	for _, kind := range kinds.All {
		if kind.Source == nil || !inv.mayExist(ctx, cloud, kind.Name) {
			continue
		}
		resources, err := kind.Source(cloud).List(ctx)
		// A release that cannot list a kind has none of it.
		if err != nil && cloudstack.KindOf(err) != cloudstack.Unsupported {
			inv.errs = append(inv.errs, fmt.Errorf("cannot list each %s: %w", kind.Name, err))
			if kind.Name == "VirtualMachine" {
				return nil, inv.errs[0]
			}
		}
		for _, resource := range resources {
			inv.add(item{Resource: resource, kind: kind.Name, vms: inv.vms[resource.ID]})
		}
	}
	inv.addVolumes(ctx, cloud)
	inv.markLeftBalancers(ctx, cloud)
	return inv, nil
}

// mayExist is false for the kinds of a service that the cloud does not offer.
func (inv *inventory) mayExist(ctx context.Context, cloud *cloudstack.Client, kind string) bool {
	if kind == "CKSCluster" {
		capabilities, err := cloud.Capabilities(ctx)
		return err != nil || capabilities.KubernetesService
	}
	return kind != "NodeSecurityGroup" || inv.securityGroups
}

// add counts the VMs that depend on an item. It leaves out destroyed VMs, and other accounts' networks.
func (inv *inventory) add(it item) {
	switch raw := it.Raw.(type) {
	case cloudstack.VM:
		if !lifecycle.IsLive(raw) {
			return
		}
		for _, nic := range raw.NICs {
			inv.vms[nic.NetworkID]++
		}
		for _, group := range raw.SecurityGroups {
			inv.vms[group.ID]++
		}
	case cloudstack.Network:
		inv.securityGroups = inv.securityGroups || raw.Services.Has(cloudv1.ServiceSecurityGroup)
		if raw.Foreign {
			return
		}
		if raw.VPCID != "" {
			inv.vms[raw.VPCID] += it.vms
		}
	case cloudstack.PublicIP:
		it.vms = inv.vms[lifecycle.AddressParent(raw)]
	case cloudstack.AffinityGroup:
		it.vms = len(raw.VMIDs)
	}
	inv.items = append(inv.items, it)
}
