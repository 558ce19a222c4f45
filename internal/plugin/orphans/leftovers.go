package orphans

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/incluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
)

// dataDiskName is what CloudStack calls a disk that it makes with a VM.
var dataDiskName = regexp.MustCompile(`^DATA-[0-9]+$`)

// addLeftovers notes what the cloud controller, the CSI driver and destroyed VMs seem to have left. They mark nothing.
func (inv *inventory) addLeftovers(ctx context.Context, cloud *cloudstack.Client) {
	volumes, err := cloud.DataVolumes(ctx)
	if err != nil {
		inv.errs = append(inv.errs, fmt.Errorf("cannot list each Volume: %w", err))
	}
	anyVM := slices.ContainsFunc(inv.items, func(it item) bool { return it.kind == "VirtualMachine" && it.id != "" })
	for _, v := range volumes {
		it := item{kind: "Volume", id: v.ID, name: v.Name, created: v.Created, tags: v.Tags, maybeInUse: true}
		switch {
		case v.VMID != "":
			continue
		case len(marker.Origins(v.Tags)) > 0:
			it.maybeInUse = anyVM
		case incluster.IsVolumeName(v.Name):
			it.left = "the CSI driver made it, and no VM has it; look for a PersistentVolume of its name in your clusters"
		case dataDiskName.MatchString(v.Name):
			it.left = "it was made with a VM, and no VM has it; CloudStack keeps such a disk when somebody destroys its VM there"
		default:
			continue
		}
		inv.items = append(inv.items, it)
	}

	// The inventory has just listed these, and has reported any failure.
	listed := cloudstack.Cached(time.Minute)
	balancers, err := cloud.LoadBalancerRules().List(ctx, listed)
	if err != nil {
		return
	}
	// idle says of each address with load balancer rules whether all of them were left.
	left, idle := map[string]string{}, map[string]bool{}
	for _, rule := range balancers.Items {
		if incluster.BalancerOf(rule.Name) != "" {
			members, err := cloud.LoadBalancerMembers(rule.ID).List(ctx, cloudstack.Fresh())
			if err != nil {
				inv.errs = append(inv.errs, fmt.Errorf("cannot list the members of rule %s: %w", rule.Name, err))
			} else if len(members.Items) == 0 {
				left[rule.ID] = "the cloud controller made it for a Service, and no VM is behind it"
			}
		}
		if all, seen := idle[rule.PublicIPID]; all || !seen {
			idle[rule.PublicIPID] = left[rule.ID] != ""
		}
	}
	if forwards, err := cloud.PortForwardRules().List(ctx, listed); err == nil {
		for _, rule := range forwards.Items {
			idle[rule.PublicIPID] = false
		}
	}
	if openings, err := cloud.FirewallRules().List(ctx, listed); err == nil {
		for _, opening := range openings.Items {
			if slices.ContainsFunc(balancers.Items, func(r cloudstack.LoadBalancerRule) bool {
				return left[r.ID] != "" && r.PublicIPID == opening.PublicIPID && r.PublicPort == opening.StartPort
			}) {
				left[opening.ID] = "it opens a load balancer rule that the cloud controller has left"
			}
		}
	}
	if addresses, err := cloud.PublicIPs().List(ctx, listed); err == nil {
		for _, ip := range addresses.Items {
			if unused, hasRules := idle[ip.ID]; unused && !ip.SourceNAT {
				left[ip.ID] = "it has only load balancer rules that the cloud controller has left"
			} else if hasRules || ip.StaticNAT {
				inv.forgetOrigins(ip.ID)
			}
		}
	}
	for i, it := range inv.items {
		if left[it.id] != "" {
			inv.items[i].left = left[it.id]
		}
	}
}

// forgetOrigins is for an address that has found another use since its cluster went.
func (inv *inventory) forgetOrigins(id string) {
	for i, it := range inv.items {
		if it.id == id && len(marker.Origins(it.tags)) > 0 {
			inv.items[i].tags = nil
		}
	}
}

func judgeKept(it item, l markerIndex) (verdict, string) {
	var clusters []string
	for origin, cluster := range marker.Origins(it.tags) {
		if origin.Installation == l.hash {
			clusters = append(clusters, cluster)
		}
	}
	if len(clusters) == 0 {
		return foreign, ""
	}
	if it.maybeInUse {
		return unjudged, fmt.Sprintf("it was kept when cluster %s was deleted, and no VM has it; a PersistentVolume in another cluster may name it", slices.Max(clusters))
	}
	return orphan, fmt.Sprintf("it was kept when cluster %s was deleted, and nothing uses it now", slices.Max(clusters))
}
