package lifecycle

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

// SourceNAT returns the source NAT address of a network or a VPC, or "" if it has none yet.
func (e *Env) SourceNAT(ctx context.Context, fresh cloudstack.Freshness, parentID string) (string, error) {
	ips, err := e.Cloud.PublicIPs.Find(ctx, fresh, func(ip cloudstack.PublicIP) bool {
		return ip.SourceNAT && AddressParent(ip) == parentID
	})
	if len(ips) == 0 {
		return "", err
	}
	return ips[0].Address, nil
}

// ReserveSourceNAT is for a call that would give a network its source NAT address: its first public address, or the
// start of its first VM. CloudStack does not lock those against each other, and a network that gets two such addresses
// can never start its router. It returns ErrLocked while another call may be about to give the network one.
func (e *Env) ReserveSourceNAT(ctx context.Context, network cloudstack.Network) error {
	if e.Previewing || !network.RouterIsPublic() || network.RoutingMode != "" {
		return nil
	}
	if address, err := e.SourceNAT(ctx, e.Fresh, network.ID); err != nil || address != "" {
		return err
	}
	if !e.reserveForAllKinds("the source NAT address of " + network.ID) {
		return ErrLocked
	}
	// A deploy can outlast its lock, or be somebody else's.
	starting, err := e.Cloud.VMs.Find(ctx, cloudstack.Fresh(), func(vm cloudstack.VM) bool {
		return vm.IsOn(network.ID) && IsLive(vm) && (vm.PendingJobID != "" || vm.State == cloudstack.VMStarting)
	})
	if len(starting) > 0 {
		return ErrLocked
	}
	return err
}
