package orphans

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/incluster"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/kinds"
)

// dataDiskName is what CloudStack calls a disk that it makes with a VM.
var dataDiskName = regexp.MustCompile(`^DATA-[0-9]+$`)

// addVolumes adds the disks that the CSI driver or a destroyed VM seems to have left. Those have no marker.
func (inv *inventory) addVolumes(ctx context.Context, cloud *cloudstack.Client) {
	volumes, err := cloud.DataVolumes(ctx)
	if err != nil {
		inv.errs = append(inv.errs, fmt.Errorf("cannot list each Volume: %w", err))
	}
	anyVM := slices.ContainsFunc(inv.items, func(it item) bool { return it.kind == "VirtualMachine" })
	for _, v := range volumes {
		it := item{Resource: kinds.Resource{ID: v.ID, Name: v.Name, Created: v.Created.Time, Tags: v.Tags}, kind: "Volume", maybeInUse: true}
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
}

// markLeftBalancers notes the rules and addresses that the cloud controller seems to have left. It sets no marker either.
func (inv *inventory) markLeftBalancers(ctx context.Context, cloud *cloudstack.Client) {
	// The inventory has just listed these, and has reported any failure.
	listed := cloudstack.Cached(time.Minute)
	balancers, err := cloud.LoadBalancerRules.List(ctx, listed)
	if err != nil {
		return
	}
	var left []cloudstack.LoadBalancerRule
	// inUse has the IDs of the addresses with a rule that was not left.
	inUse := sets.New[string]()
	for _, rule := range balancers.Items {
		if inv.isLeft(ctx, cloud, rule) {
			left = append(left, rule)
		} else {
			inUse.Insert(rule.PublicIPID)
		}
	}
	if forwards, err := cloud.PortForwardRules.List(ctx, listed); err == nil {
		for _, rule := range forwards.Items {
			inUse.Insert(rule.PublicIPID)
		}
	}
	for i := range inv.items {
		inv.items[i].markIfLeft(left, inUse)
	}
}

func (inv *inventory) isLeft(ctx context.Context, cloud *cloudstack.Client, rule cloudstack.LoadBalancerRule) bool {
	if incluster.BalancerOf(rule.Name) == "" {
		return false
	}
	members, err := cloud.LoadBalancerMembers(rule.ID).List(ctx, cloudstack.Fresh())
	if err != nil {
		inv.errs = append(inv.errs, fmt.Errorf("cannot list the members of rule %s: %w", rule.Name, err))
	}
	return err == nil && len(members.Items) == 0
}

func (it *item) markIfLeft(left []cloudstack.LoadBalancerRule, inUse sets.Set[string]) {
	type rule = cloudstack.LoadBalancerRule
	switch raw := it.Raw.(type) {
	case rule:
		if slices.ContainsFunc(left, func(r rule) bool { return r.ID == raw.ID }) {
			it.left = "the cloud controller made it for a Service, and no VM is behind it"
		}
	case cloudstack.FirewallRule:
		opens := func(r rule) bool { return r.PublicIPID == raw.PublicIPID && r.PublicPort == raw.StartPort }
		if it.kind == "FirewallRule" && slices.ContainsFunc(left, opens) {
			it.left = "it opens a load balancer rule that the cloud controller has left"
		}
	case cloudstack.PublicIP:
		hasLeft := slices.ContainsFunc(left, func(r rule) bool { return r.PublicIPID == raw.ID })
		if hasLeft && !inUse.Has(raw.ID) && !raw.SourceNAT {
			it.left = "it has only load balancer rules that the cloud controller has left"
		} else if (hasLeft || inUse.Has(raw.ID) || raw.StaticNAT) && len(marker.Origins(it.Tags)) > 0 {
			// The address has found another use since its cluster went.
			it.Tags = nil
		}
	}
}

func (s *search) judgeKept(it item) (verdict, string) {
	var clusters []string
	for origin, cluster := range marker.Origins(it.Tags) {
		if origin.Installation == s.owners.hash {
			clusters = append(clusters, cluster)
		}
	}
	if len(clusters) == 0 {
		return foreign, ""
	}
	if it.maybeInUse {
		return unjudged, fmt.Sprintf("it was kept when cluster %s was deleted, and no VM has it; "+
			"a PersistentVolume in another cluster may name it", slices.Max(clusters))
	}
	return orphan, fmt.Sprintf("it was kept when cluster %s was deleted, and nothing uses it now", slices.Max(clusters))
}
