package check

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/network"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/virtualmachine"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/kinds"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// need is what all the checked clusters ask of one account or project.
type need struct {
	cloud *cloudstack.Client
	// at is the last cluster to add to it.
	at Location
	// commands are those that the role must allow.
	commands sets.Set[string]
	quota    map[cloudstack.Resource]amount
	// addresses are guest addresses, by network.
	addresses map[string]*addressNeed
	// publicIPs are by zone.
	publicIPs map[string]int64
	// tiers are the new ones, by the ID of their VPC or, if that is new too, its name.
	tiers map[string]int
}

// amount is what a settled cluster needs, and what a rollout adds.
type amount struct{ settled, surge int64 }

func (a amount) plus(each int64, replicas, surge int) amount {
	return amount{a.settled + each*int64(replicas), a.surge + each*int64(surge)}
}

func (a amount) exceeds(free int64) bool { return a.settled+a.surge > max(free, 0) }

func (a amount) String() string {
	if a.surge == 0 {
		return fmt.Sprint(a.settled)
	}
	return fmt.Sprintf("%d (%d, and %d for a rolling upgrade)", a.settled+a.surge, a.settled, a.surge)
}

type addressNeed struct {
	amount
	network preview.Finding
}

func (c *checker) needOf(cloud *cloudstack.Client, at Location) *need {
	i := slices.IndexFunc(c.needs, func(n *need) bool { return n.cloud == cloud })
	if i < 0 {
		i = len(c.needs)
		c.needs = append(c.needs, &need{
			cloud: cloud, commands: sets.New[string](), quota: map[cloudstack.Resource]amount{},
			addresses: map[string]*addressNeed{}, publicIPs: map[string]int64{}, tiers: map[string]int{},
		})
	}
	c.needs[i].at = at
	return c.needs[i]
}

func (n *need) manage(kind string) { n.commands.Insert(kinds.Named(kind).Commands...) }

func (n *need) add(resource cloudstack.Resource, each int64, replicas, surge int) {
	n.quota[resource] = n.quota[resource].plus(each, replicas, surge)
}

// use counts one of a cluster's own resources.
func (n *need) use(f preview.Finding) {
	if f.Creates || f.Object.Observed().Ownership == cloudv1.Owned {
		n.manage(f.Kind())
	}
	if !f.Creates {
		return
	}
	// A new network behind NAT takes the endpoint's address as its source NAT address. A VPC has one besides,
	// and so has the router of a routed network.
	switch mg := f.Object.(type) {
	case *cloudv1.Network:
		n.add(cloudstack.QuotaNetworks, 1, 1, 0)
		switch at := mg.Status.AtProvider; {
		case at.Type == cloudv1.NetworkIsolated:
			n.publicIPs[at.ZoneID]++
		case at.Type == cloudv1.NetworkRouted && at.VPCID == "":
			n.add(cloudstack.QuotaPublicIPs, 1, 1, 0)
			n.publicIPs[at.ZoneID]++
		}
	case *cloudv1.VPC:
		n.add(cloudstack.QuotaVPCs, 1, 1, 0)
		n.add(cloudstack.QuotaPublicIPs, 1, 1, 0)
		n.publicIPs[mg.Status.AtProvider.ZoneID] += 2
	case *cloudv1.PublicIP:
		n.add(cloudstack.QuotaPublicIPs, 1, 1, 0)
	}
}

// addVMs counts a pool. What a destroyed VM does not free at once stays taken for each VM that a rollout replaces.
func (n *need) addVMs(ctx context.Context, vm *cloudv1.VirtualMachine, network preview.Finding, replicas, surge int, rolls bool) {
	spec := vm.Spec.ForProvider
	shape := cloudstack.Shape{
		Offering: lifecycle.Ref(spec.Offering), Template: lifecycle.Ref(spec.Template), Details: cloudstack.Details(spec.Details),
		RootDiskGiB: spec.RootDiskSizeGiB,
	}
	if disk := spec.DataDisk; disk != nil {
		shape.DiskOffering, shape.DiskGiB = lifecycle.Ref(disk.Offering), disk.SizeGiB
	}
	// The error is ignored: a new VM's preview has reported it, and a running VM's offering may have been withdrawn.
	footprint, _ := n.cloud.Footprint(ctx, network.Object.(*cloudv1.Network).Status.AtProvider.ZoneID, shape)
	for _, amounts := range []cloudstack.Amounts{footprint.Taken, footprint.Freed} {
		amounts[cloudstack.QuotaCPUs] = int64(vm.Status.AtProvider.CPUs)
		amounts[cloudstack.QuotaMemory] = int64(vm.Status.AtProvider.MemoryMiB)
	}
	for resource, each := range footprint.Taken {
		freed := footprint.Freed[resource]
		n.add(resource, each, replicas, 0)
		n.add(resource, freed, 0, surge)
		if rolls {
			n.add(resource, each-freed, 0, replicas)
		}
	}
	if id := network.Object.Observed().ID; id != "" {
		if n.addresses[id] == nil {
			n.addresses[id] = &addressNeed{network: network}
		}
		n.addresses[id].amount = n.addresses[id].plus(1, replicas, surge)
	}
}

func (c *checker) checkNeed(ctx context.Context, n *need) {
	if len(n.commands) == 0 {
		return
	}
	c.Progress("Checking permissions, quota and free addresses")
	unchecked := func(what string, err error) {
		add(&c.Warnings, n.at, ReasonNotChecked, "%s not checked: %v", what, err)
	}
	if allowed, err := n.cloud.AllowedCommands(ctx); err != nil {
		unchecked("the permissions were", err)
	} else if missing := sets.List(n.commands.Difference(sets.New(allowed...))); len(missing) > 0 {
		add(&c.Problems, n.at, cloudv1.ReasonPermissionDenied, "the CloudStack role does not allow %s", strings.Join(missing, ", "))
	}

	headroom, err := n.cloud.Headroom(ctx)
	if err != nil {
		unchecked("the quota was", err)
	}
	for _, resource := range slices.Sorted(maps.Keys(headroom)) {
		if wanted, room := n.quota[resource], headroom[resource]; wanted.exceeds(room.Left) {
			add(&c.Problems, n.at, cloudv1.ReasonQuotaExceeded, "%s: the quota leaves %d, and the manifests need %s; the limit is that of %s",
				resource.Noun(), room.Left, wanted, room.Of)
		}
	}

	for _, id := range slices.Sorted(maps.Keys(n.addresses)) {
		wanted := n.addresses[id]
		if free, err := c.freeAddresses(ctx, n.cloud, wanted.network); err != nil {
			unchecked("the free addresses were", err)
		} else if wanted.exceeds(free) {
			add(&c.Problems, n.at, cloudv1.ReasonInsufficientCapacity,
				"network %s has %d free addresses, and the manifests need %s", wanted.network.Summary(), free, wanted.amount)
		}
	}
	c.checkTiers(ctx, n)
	for _, zone := range slices.Sorted(maps.Keys(n.publicIPs)) {
		if free, err := n.cloud.CountFreePublicIPs(ctx, zone); err != nil {
			unchecked("the free public addresses were", err)
		} else if wanted := n.publicIPs[zone]; wanted > int64(free) {
			add(&c.Problems, n.at, cloudv1.ReasonInsufficientCapacity, "the zone has %d free public addresses, and the manifests need %d", free,
				wanted)
		}
	}
}

// checkTiers only warns, because the limit may have been raised. It is silent for a VPC that is above the usual limit already.
func (c *checker) checkTiers(ctx context.Context, n *need) {
	for _, vpc := range slices.Sorted(maps.Keys(n.tiers)) {
		// A failure has shown already, in the look at the new tier.
		existing, _ := n.cloud.Networks.Find(ctx, c.engine.Fresh, func(tier cloudstack.Network) bool { return tier.VPCID == vpc })
		if total := len(existing) + n.tiers[vpc]; total > network.UsualTierLimit && len(existing) <= network.UsualTierLimit {
			add(&c.Warnings, n.at, cloudv1.ReasonQuotaExceeded,
				"VPC %s would have %d tiers; CloudStack allows %d unless its setting vpc.max.networks has been raised",
				vpc, total, network.UsualTierLimit)
		}
	}
}

func (c *checker) freeAddresses(ctx context.Context, cloud *cloudstack.Client, f preview.Finding) (int64, error) {
	found, exists := f.Resource.(cloudstack.Network)
	if !exists {
		// Without a netmask, both CloudStack and the provider make a /24.
		length := 24
		if mask := net.ParseIP(f.Object.(*cloudv1.Network).Spec.ForProvider.Netmask).To4(); mask != nil {
			length, _ = net.IPMask(mask).Size()
		}
		found = cloudstack.Network{CIDR: fmt.Sprintf("10.0.0.0/%d", length), Gateway: "10.0.0.1"}
	}
	if found.Type == cloudstack.NetworkL2 {
		return 0, fmt.Errorf("CloudStack does not give out those of layer 2 network %s", found.Name)
	}
	_, free, err := virtualmachine.FreeAddresses(ctx, cloud, c.engine.Fresh, found)
	if err == nil && free == 0 && found.Type == cloudstack.NetworkShared {
		return 0, fmt.Errorf("shared network %s is full, or CloudStack shows its free addresses only to administrators", found.Name)
	}
	return int64(free), err
}
