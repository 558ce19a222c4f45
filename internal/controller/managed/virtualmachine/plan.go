package virtualmachine

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// networkAge is how old a list may be that finds a NIC's network. A miss is confirmed afresh.
const networkAge = time.Minute

func (e *external) Plan(ctx context.Context) (lifecycle.Change, error) {
	zone, err := e.Cloud.LookupZone(ctx, lifecycle.Ref(e.Spec.Zone))
	if err != nil && !e.Previewing {
		return nil, err
	}
	if zone.Basic() {
		return nil, lifecycle.About("zone", lifecycle.Blocked(v1alpha1.ReasonUnsupported,
			"zone %s has basic networking, which is not supported", zone.Name))
	}
	e.Cloud.ForgetNamesBefore(e.Object.CreationTimestamp.Time)
	problems := []error{lifecycle.About("zone", err)}
	spec := cloudstack.VMSpec{
		Name: e.name(), DisplayName: e.displayName(), ZoneID: zone.ID, Details: map[string]string{},
		KeyPair: e.Spec.SSHKeyPair, RootDiskSizeGiB: e.Spec.RootDiskSizeGiB, AffinityGroupIDs: e.Spec.AffinityGroupIDs,
		SecurityGroupIDs: e.Spec.SecurityGroupIDs,
	}
	for key, value := range e.Spec.Details {
		if strings.EqualFold(key, marker.DetailKey) || strings.EqualFold(key, detailStopped) {
			return nil, lifecycle.About("details", lifecycle.Invalid("the detail %s is the provider's own", key))
		}
		spec.Details[key] = string(value)
	}
	spec.Details[marker.DetailKey] = e.Marker.String()

	for _, step := range []struct {
		field string
		plan  func(context.Context, *cloudstack.VMSpec) error
	}{
		{"details", planDetails}, {"offering", e.planOffering}, {"template", e.planTemplate}, {"dataDisk", e.planDataDisk},
		{"sshKeyPair", e.planKeyPair}, {"networks", e.planNetworks}, {"userData", e.planUserData},
	} {
		err := step.plan(ctx, &spec)
		if err != nil && !e.Previewing {
			return nil, err
		}
		problems = append(problems, lifecycle.About(step.field, err))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return e.planDeploy(ctx, spec)
}

func (e *external) planOffering(ctx context.Context, spec *cloudstack.VMSpec) error {
	offering, err := e.Cloud.LookupServiceOffering(ctx, spec.ZoneID, lifecycle.Ref(e.Spec.Offering))
	if err != nil {
		return err
	}
	spec.ServiceOfferingID, e.offering = offering.ID, offering

	cpus, memory := offering.Size(spec.Details)
	if e.Previewing {
		e.Object.Status.AtProvider.CPUs, e.Object.Status.AtProvider.MemoryMiB = int32(cpus), int32(memory)
	}
	if err := offering.CheckSize(spec.Details); err != nil {
		return err
	}
	if least := cmp.Or(e.Spec.Minimum, &v1alpha1.Size{}); cpus < int(least.CPUs) || memory < int(least.MemoryMiB) {
		return lifecycle.Blocked(v1alpha1.ReasonOfferingTooSmall,
			"service offering %q gives %d cores and %d MiB; this VM needs at least %d cores and %d MiB",
			offering.Name, cpus, memory, least.CPUs, least.MemoryMiB)
	}
	return nil
}

func planDetails(_ context.Context, spec *cloudstack.VMSpec) error {
	return cloudstack.CheckDetails(spec.Details)
}

func (e *external) planTemplate(ctx context.Context, spec *cloudstack.VMSpec) error {
	template, err := e.Cloud.LookupTemplate(ctx, spec.ZoneID, lifecycle.Ref(e.Spec.Template))
	if err != nil {
		return err
	}
	spec.TemplateID, e.template = template.ID, template
	if !template.Ready {
		e.Cloud.ForgetLookups()
		return lifecycle.Blocked(v1alpha1.ReasonNotFound, "template %q is not ready in the zone yet", template.Name)
	}
	return cloudstack.CheckRootDisk(e.offering, template, spec.RootDiskSizeGiB)
}

func (e *external) planDataDisk(ctx context.Context, spec *cloudstack.VMSpec) error {
	disk := e.Spec.DataDisk
	if disk == nil {
		return nil
	}
	offering, err := e.Cloud.LookupDiskOffering(ctx, spec.ZoneID, lifecycle.Ref(disk.Offering))
	if err != nil {
		return err
	}
	spec.DiskOfferingID, spec.DiskSizeGiB = offering.ID, disk.SizeGiB
	return e.Cloud.CheckDataDisk(ctx, offering, disk.SizeGiB)
}

func (e *external) planKeyPair(ctx context.Context, spec *cloudstack.VMSpec) error {
	if spec.KeyPair == "" {
		return nil
	}
	_, err := e.Cloud.LookupKeyPair(ctx, cloudstack.Ref{Name: spec.KeyPair})
	return err
}

func (e *external) planNetworks(ctx context.Context, spec *cloudstack.VMSpec) error {
	for _, nic := range e.Spec.Networks {
		ref := cloudstack.Ref{ID: nic.NetworkID}
		if ref.ID == "" {
			ref.Name = nic.Name
		}
		if ref.IsZero() {
			return lifecycle.Awaiting("the network of a NIC")
		}
		network, err := e.Cloud.LookupNetwork(ctx, cloudstack.Cached(networkAge), spec.ZoneID, ref)
		if err != nil {
			return err
		}
		if nic.IP != "" && outside(nic.IP, network) {
			return lifecycle.Invalid("address %s is outside network %q (%s)", nic.IP, network.Name, network.CIDR)
		}
		if nic.IP != "" && nic.IP == network.Gateway {
			return lifecycle.Invalid("address %s is the gateway of network %q", nic.IP, network.Name)
		}
		if err := e.checkRouterAddress(ctx, network); err != nil {
			return err
		}
		if slices.Contains(e.Spec.ReservedAddresses, nic.IP) {
			return lifecycle.Invalid("address %s is reserved", nic.IP)
		}
		if nic.IP, err = e.chooseAddress(ctx, spec, network, nic.IP); err != nil {
			return err
		}
		spec.Networks = append(spec.Networks, cloudstack.VMNetwork{NetworkID: network.ID, IPAddress: nic.IP})
	}
	return nil
}

// checkRouterAddress is for the VM whose start would give its network a router, and with that its first public address.
func (e *external) checkRouterAddress(ctx context.Context, network cloudstack.Network) error {
	if !network.AwaitsRouter() || !network.RouterIsPublic() || network.Foreign {
		return nil
	}
	if address, err := e.SourceNAT(ctx, cloudstack.Cached(networkAge), network.ID); err != nil || address != "" {
		return err
	}
	if err := e.ReserveSourceNAT(ctx, network); err != nil {
		return err
	}
	return e.Cloud.CheckRouterAddress(ctx, network.ZoneID)
}

func outside(address string, network cloudstack.Network) bool {
	ip, err := netip.ParseAddr(address)
	return err != nil || !network.Contains(ip)
}
