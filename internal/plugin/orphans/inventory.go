package orphans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// item is any resource in CloudStack that can have a marker.
type item struct {
	kind, id, name string
	created        time.Time
	marks          marker.Marks
	tags           cloudstack.Tags
	// vms is the number of VMs that depend on it.
	vms int
	// setAside is true if its object has gone, and left its deletion to a PendingDeletion.
	setAside bool
	// left says why it seems to have been left by software in a cluster, and maybeInUse that it may only be idle.
	left       string
	maybeInUse bool
}

type inventory struct {
	items []item
	// errs has a failure for each list that could not be read.
	errs []error
}

func gather[T any](ctx context.Context, inv *inventory, kind string, all *cloudstack.Collection[T], describe func(T) item) {
	list, err := all.List(ctx, cloudstack.Fresh())
	if cloudstack.KindOf(err) == cloudstack.Unsupported {
		return // A release that cannot list a kind has none of it.
	}
	if err != nil {
		inv.errs = append(inv.errs, fmt.Errorf("cannot list each %s: %w", kind, err))
		return
	}
	for _, resource := range list.Items {
		it := describe(resource)
		it.kind = kind
		inv.items = append(inv.items, it)
	}
}

// takeInventory lists all that a client can see. Its error means that nothing could be listed.
func takeInventory(ctx context.Context, cloud *cloudstack.Client) (*inventory, error) {
	inv, vms := &inventory{}, map[string]int{}
	gather(ctx, inv, "VirtualMachine", cloud.VMs(), func(vm cloudstack.VM) item {
		if vm.State == cloudstack.VMDestroyed || vm.State == cloudstack.VMExpunging {
			return item{}
		}
		for _, nic := range vm.NICs {
			vms[nic.NetworkID]++
		}
		for _, group := range vm.SecurityGroups {
			vms[group.ID]++
		}
		return item{id: vm.ID, name: vm.Name, created: vm.Created, marks: lifecycle.VMMarks(vm)}
	})
	if len(inv.errs) > 0 {
		return nil, errors.Join(inv.errs...)
	}
	guarded := false
	gather(ctx, inv, "Network", cloud.Networks(), func(n cloudstack.Network) item {
		if guarded = guarded || n.Services.Has(cloudv1.ServiceSecurityGroup); n.Foreign {
			return item{}
		}
		if n.VPCID != "" {
			vms[n.VPCID] += vms[n.ID]
		}
		return item{
			id: n.ID, name: n.Name, created: n.Created.Time, marks: lifecycle.MarksOf(n.DisplayText, n.Tags), tags: n.Tags, vms: vms[n.ID],
			setAside: lifecycle.IsSetAside(n.Name, n.ID),
		}
	})
	gather(ctx, inv, "VPC", cloud.VPCs(), func(v cloudstack.VPC) item {
		return item{
			id: v.ID, name: v.Name, created: v.Created.Time, marks: lifecycle.MarksOf(v.DisplayText, v.Tags), tags: v.Tags, vms: vms[v.ID],
			setAside: lifecycle.IsSetAside(v.Name, v.ID),
		}
	})
	gather(ctx, inv, "PublicIP", cloud.PublicIPs(), func(ip cloudstack.PublicIP) item {
		return item{id: ip.ID, name: ip.Address, created: ip.Allocated, marks: lifecycle.AddressMarks(ip), tags: ip.Tags, vms: vms[lifecycle.AddressParent(ip)]}
	})
	gather(ctx, inv, "LoadBalancerRule", cloud.LoadBalancerRules(), func(r cloudstack.LoadBalancerRule) item {
		return item{id: r.ID, name: fmt.Sprintf("%s on %s:%d", r.Name, r.PublicIP, r.PublicPort), marks: lifecycle.MarksOf(r.Description, r.Tags)}
	})
	gather(ctx, inv, "PortForwardRule", cloud.PortForwardRules(), func(r cloudstack.PortForwardRule) item {
		return item{id: r.ID, name: fmt.Sprintf("%s:%d", r.PublicIP, r.PublicPort), marks: lifecycle.MarksOf("", r.Tags)}
	})
	rule := func(r cloudstack.FirewallRule) item {
		return item{id: r.ID, name: rules.Describe(r.Traffic, r.CIDRs) + " on " + cmp.Or(r.PublicIP, r.NetworkID), marks: lifecycle.MarksOf("", r.Tags)}
	}
	gather(ctx, inv, "FirewallRule", cloud.FirewallRules(), rule)
	gather(ctx, inv, "EgressRule", cloud.EgressRules(), rule)
	gather(ctx, inv, "RoutingFirewallRule", cloud.RoutingFirewallRules(), rule)
	gather(ctx, inv, "NetworkACL", cloud.ACLLists(), func(l cloudstack.ACLList) item {
		return item{id: l.ID, name: l.Name, marks: lifecycle.MarksOf(l.Description, nil)}
	})
	gather(ctx, inv, "NetworkACLRule", cloud.ACLItems(), func(r cloudstack.ACLItem) item {
		return item{id: r.ID, name: rules.Describe(r.Traffic, r.CIDRs), marks: lifecycle.MarksOf(r.Reason, r.Tags)}
	})
	gather(ctx, inv, "AffinityGroup", cloud.AffinityGroups(), func(g cloudstack.AffinityGroup) item {
		return item{id: g.ID, name: g.Name, marks: lifecycle.MarksOf(g.Description, nil), vms: len(g.VMIDs)}
	})
	if guarded {
		gather(ctx, inv, "NodeSecurityGroup", cloud.SecurityGroups(), func(g cloudstack.SecurityGroup) item {
			return item{
				id: g.ID, name: g.Name, marks: lifecycle.MarksOf(g.Description, g.Tags), vms: vms[g.ID], setAside: lifecycle.HasAsideTag(g.Tags),
			}
		})
	}
	if capabilities, err := cloud.Capabilities(ctx); err != nil || capabilities.KubernetesService {
		gather(ctx, inv, "CKSCluster", cloud.KubernetesClusters(), func(k cloudstack.KubernetesCluster) item {
			return item{id: k.ID, name: k.Name, created: k.Created.Time, marks: lifecycle.MarksOf(k.Description, nil)}
		})
	}
	inv.addLeftovers(ctx, cloud)
	inv.items = slices.DeleteFunc(inv.items, func(it item) bool { return it.id == "" })
	return inv, nil
}
