package virtualmachine

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// maxCandidates bounds the walk through a very large network.
const maxCandidates = 1 << 16

// detailStopped is on a VM that was deployed stopped, to be started once its addresses are known.
const detailStopped = "crossplane.deployed.stopped"

// vettingCommands are those that such a VM needs.
var vettingCommands = []string{"listApis", "startVirtualMachine", "updateVmNicIp"}

func (e *external) reservedNIC(vm cloudstack.VM) (cloudstack.NIC, bool) {
	for _, nic := range vm.NICs {
		if slices.Contains(e.Spec.ReservedAddresses, nic.IPAddress) {
			return nic, true
		}
	}
	return cloudstack.NIC{}, false
}

// vetBeforeStart has the VM deployed stopped, if the role has the commands for that.
func (e *external) vetBeforeStart(ctx context.Context, spec *cloudstack.VMSpec) (bool, error) {
	allowed, err := e.Cloud.AllowedCommands(ctx)
	if err != nil && cloudstack.KindOf(err) != cloudstack.PermissionDenied {
		return false, err
	}
	if !sets.New(allowed...).HasAll(vettingCommands...) {
		return false, nil
	}
	spec.Stopped, spec.Details[detailStopped] = true, "true"
	return true, nil
}

func (e *external) cannotVet() error {
	return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable,
		"CloudStack gives the VM a reserved address (%s); to let it have another, allow %s in the role",
		lifecycle.Listed(e.Spec.ReservedAddresses), lifecycle.Listed(vettingCommands))
}

// routerTakesAddress reports whether a network's router needs an address from among those of the VMs.
func routerTakesAddress(network cloudstack.Network) bool {
	return network.Type == cloudstack.NetworkShared || network.RedundantRouter
}

// chooseAddress returns an address for a NIC, or "" to let CloudStack choose. It is left to choose only where it cannot
// pick a reserved one, where the VM is vetted before it starts, or where we cannot.
func (e *external) chooseAddress(ctx context.Context, spec *cloudstack.VMSpec, network cloudstack.Network, fixed string) (string, error) {
	if !slices.ContainsFunc(e.Spec.ReservedAddresses, func(address string) bool { return !outside(address, network) }) {
		return fixed, nil
	}
	free, count, err := FreeAddresses(ctx, e.Cloud, e.Fresh, network)
	if err != nil {
		return "", err
	}
	hidden := count == 0 && network.Type == cloudstack.NetworkShared
	if !hidden {
		if atRisk, err := e.reservedIsFree(ctx, network, free); !atRisk {
			return fixed, err
		}
	}
	if routerTakesAddress(network) {
		// CloudStack's second choice differs from its first, but may be another of several reserved addresses.
		if vetted, err := e.vetBeforeStart(ctx, spec); err != nil || vetted && (hidden || len(e.Spec.ReservedAddresses) == 1) {
			return fixed, err
		}
	}
	switch {
	case fixed != "":
		return fixed, nil
	case hidden && e.Object.Status.GotReservedAddress:
		// A VM has started with a reserved address, and was discarded. CloudStack would give the next one the same.
		e.Cloud.ForgetLookups()
		return "", e.cannotVet()
	case hidden:
		return "", nil
	}

	// At random, so that a retry does not insist on an address that somebody else has taken.
	rand.Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })
	for _, address := range free {
		if !slices.Contains(e.Spec.ReservedAddresses, address) && e.Reserve(network.ID+" "+address) {
			return address, nil
		}
	}
	if count > len(free) {
		// Other VMs are about to take these, and the next look shows further ones.
		return "", lifecycle.ErrLocked
	}
	return "", lifecycle.Blocked(v1alpha1.ReasonInsufficientCapacity, "network %q has no free address but the reserved ones", network.Name)
}

// reservedIsFree reports whether CloudStack could give out a reserved address. Of a shared network, free has only a few.
func (e *external) reservedIsFree(ctx context.Context, network cloudstack.Network, free []string) (bool, error) {
	for _, address := range e.Spec.ReservedAddresses {
		if slices.Contains(free, address) {
			return true, nil
		}
		if network.Type == cloudstack.NetworkShared {
			if shown, err := e.Cloud.SharedAddress(ctx, network.ID, address); err != nil || shown.State == cloudstack.IPFree {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// prepareFirstStart is for a VM whose start may give its networks their routers.
func (e *external) prepareFirstStart(ctx context.Context, vm cloudstack.VM) error {
	if e.Object.Status.HasRun {
		return nil
	}
	for _, nic := range vm.NICs {
		network, err := e.Cloud.LookupNetwork(ctx, cloudstack.Cached(networkAge), vm.ZoneID, cloudstack.Ref{ID: nic.NetworkID})
		if err != nil {
			return err
		}
		if err := e.checkRouterAddress(ctx, network); err != nil {
			return err
		}
		if vm.Details[detailStopped] == "" {
			continue
		}
		if err := e.reserveAddresses(ctx, network, nic); err != nil {
			return err
		}
	}
	return nil
}

// reserveAddresses keeps the reserved addresses from a new router. A router keeps
// the address that it first took, so nothing is needed on a network where a VM runs already.
func (e *external) reserveAddresses(ctx context.Context, network cloudstack.Network, nic cloudstack.NIC) error {
	running, err := e.Cloud.VMs.Find(ctx, e.Fresh, func(vm cloudstack.VM) bool { return isRunning(vm) && vm.IsOn(network.ID) })
	if err != nil || len(running) > 0 || !routerTakesAddress(network) {
		return err
	}
	for _, address := range e.Spec.ReservedAddresses {
		if outside(address, network) {
			continue
		}
		switch err := e.Cloud.ReserveGuestAddress(ctx, nic.ID, address); cloudstack.KindOf(err) {
		case "", cloudstack.Conflict, cloudstack.InvalidParameter:
			// No router can take an address that CloudStack has refused to us.
		case cloudstack.PermissionDenied:
			e.Warn(string(v1alpha1.ReasonPermissionDenied), fmt.Sprintf(
				"the router of network %q may take the reserved address %s; to prevent that, allow addIpToNic in the role", network.Name, address))
		default:
			return err
		}
	}
	return nil
}

// explainAddress names the cause of a deploy that was refused for want of an address, which CloudStack tells
// only to root admins. Such a deploy leaves a VM that lacks the NIC.
func (e *external) explainAddress(ctx context.Context, spec cloudstack.VMSpec, deployErr error) error {
	if !cloudstack.IsMasked(deployErr) {
		return deployErr
	}
	// If this look fails, the refusal stands as it is.
	left, _ := e.Cloud.VMs.Find(ctx, cloudstack.Fresh(), func(vm cloudstack.VM) bool {
		return vm.Name == spec.Name && e.deployed(vm) && vm.State == cloudstack.VMError && len(vm.NICs) < len(spec.Networks)
	})
	if len(left) == 0 {
		return deployErr
	}
	i := len(left[0].NICs)
	network := cmp.Or(e.Spec.Networks[i].Name, spec.Networks[i].NetworkID)
	if fixed := e.Spec.Networks[i].IP; fixed != "" {
		return lifecycle.Blocked(v1alpha1.ReasonAddressUnavailable, "address %s is taken on network %s: %w", fixed, network, deployErr)
	}
	return lifecycle.Blocked(v1alpha1.ReasonInsufficientCapacity, "network %s has no free address: %w", network, deployErr)
}

// FreeAddresses works out those of a network, and their number. Of a shared one it asks CloudStack for the lowest few,
// and none means unknown.
func FreeAddresses(
	ctx context.Context, cloud *cloudstack.Client, fresh cloudstack.Freshness, network cloudstack.Network,
) ([]string, int, error) {
	if network.Type == cloudstack.NetworkShared {
		return cloud.FreeSharedAddresses(ctx, network.ID)
	}
	vms, err := cloud.VMs.List(ctx, fresh)
	if err != nil {
		return nil, 0, err
	}
	taken := map[string]bool{network.Gateway: true}
	for _, vm := range vms.Items {
		for _, nic := range vm.NICs {
			taken[nic.IPAddress] = taken[nic.IPAddress] || nic.NetworkID == network.ID
		}
	}
	var free []string
	// A range that cannot be read contains nothing. The last address of a range is its broadcast.
	prefix, _ := netip.ParsePrefix(network.CIDR)
	for address := prefix.Masked().Addr().Next(); prefix.Contains(address.Next()) && len(free) < maxCandidates; address = address.Next() {
		if !taken[address.String()] {
			free = append(free, address.String())
		}
	}
	return free, len(free), nil
}
