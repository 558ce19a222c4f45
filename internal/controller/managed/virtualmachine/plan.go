package virtualmachine

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// networkAge is how old a list may be that finds a NIC's network. A miss is confirmed afresh.
const networkAge = time.Minute

func invalid(format string, args ...any) error {
	return lifecycle.Blocked(v1alpha1.ReasonInvalidParameter, format, args...)
}

func (e *external) Plan(ctx context.Context) (lifecycle.Create, error) {
	zone, err := e.env.Cloud.LookupZone(ctx, lifecycle.Ref(e.spec.Zone))
	if err != nil && !e.env.Previewing {
		return nil, err
	}
	if zone.Basic() {
		return nil, lifecycle.About("zone", lifecycle.Blocked(v1alpha1.ReasonUnsupported, "zone %s has basic networking, which is not supported", zone.Name))
	}
	e.env.Cloud.ForgetNamesBefore(e.mg.CreationTimestamp.Time)
	problems := []error{lifecycle.About("zone", err)}
	spec := cloudstack.VMSpec{
		Name: e.name(), DisplayName: e.displayName(), ZoneID: zone.ID, Details: map[string]string{},
		KeyPair: e.spec.SSHKeyPair, RootDiskSizeGiB: e.spec.RootDiskSizeGiB, AffinityGroupIDs: e.spec.AffinityGroupIDs, SecurityGroupIDs: e.spec.SecurityGroupIDs,
	}
	for key, value := range e.spec.Details {
		if strings.EqualFold(key, marker.DetailKey) || strings.EqualFold(key, detailStopped) {
			return nil, lifecycle.About("details", invalid("the detail %s is the provider's own", key))
		}
		spec.Details[key] = string(value)
	}
	spec.Details[marker.DetailKey] = e.env.Marker.String()

	for _, step := range []struct {
		field string
		plan  func(context.Context, *cloudstack.VMSpec) error
	}{
		{"offering", e.planOffering}, {"template", e.planTemplate}, {"dataDisk", e.planDataDisk},
		{"sshKeyPair", e.planKeyPair}, {"networks", e.planNetworks}, {"userData", e.planUserData},
	} {
		err := step.plan(ctx, &spec)
		if err != nil && !e.env.Previewing {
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
	offering, err := e.env.Cloud.LookupServiceOffering(ctx, spec.ZoneID, lifecycle.Ref(e.spec.Offering))
	if err != nil {
		return err
	}
	spec.ServiceOfferingID, e.offering = offering.ID, offering

	var missing []string
	size := func(fixed int, detail string) int {
		if fixed > 0 || !offering.Custom {
			return fixed
		}
		given, err := strconv.Atoi(spec.Details[detail])
		if err != nil || given <= 0 {
			missing = append(missing, detail)
		}
		return given
	}
	cpus, memory := size(offering.CPUs, "cpuNumber"), size(offering.MemoryMiB, "memory")
	size(offering.CPUSpeedMHz, "cpuSpeed")
	if e.env.Previewing {
		e.mg.Status.AtProvider.CPUs, e.mg.Status.AtProvider.MemoryMiB = int32(cpus), int32(memory)
	}

	least := cmp.Or(e.spec.Minimum, &v1alpha1.Size{})
	switch {
	case len(missing) > 0:
		return invalid("service offering %q is custom, and needs a positive number in each of these details: %s", offering.Name, lifecycle.Listed(missing))
	case cpus < int(least.CPUs) || memory < int(least.MemoryMiB):
		return lifecycle.Blocked(v1alpha1.ReasonOfferingTooSmall, "service offering %q gives %d cores and %d MiB; this VM needs at least %d cores and %d MiB",
			offering.Name, cpus, memory, least.CPUs, least.MemoryMiB)
	case spec.RootDiskSizeGiB != 0 && offering.RootDiskSizeGiB != 0 && spec.RootDiskSizeGiB != offering.RootDiskSizeGiB:
		return invalid("service offering %q fixes the root disk at %d GiB, so it cannot be %d GiB", offering.Name, offering.RootDiskSizeGiB, spec.RootDiskSizeGiB)
	}
	return nil
}

func (e *external) planTemplate(ctx context.Context, spec *cloudstack.VMSpec) error {
	template, err := e.env.Cloud.LookupTemplate(ctx, spec.ZoneID, lifecycle.Ref(e.spec.Template))
	if err != nil {
		return err
	}
	spec.TemplateID, e.template = template.ID, template
	if !template.Ready {
		e.env.Cloud.ForgetLookups()
		return lifecycle.Blocked(v1alpha1.ReasonNotFound, "template %q is not ready in the zone yet", template.Name)
	}
	if template.DeployAsIs && (spec.RootDiskSizeGiB != 0 || e.offering.RootDiskSizeGiB != 0) {
		return invalid("template %q is deployed as it is, so neither the VM nor its service offering may set the size of the root disk", template.Name)
	}
	if spec.RootDiskSizeGiB != 0 && spec.RootDiskSizeGiB < template.SizeBytes>>30 {
		return invalid("a root disk of %d GiB is smaller than template %q, of %d GiB", spec.RootDiskSizeGiB, template.Name, template.SizeBytes>>30)
	}
	return nil
}

func (e *external) planDataDisk(ctx context.Context, spec *cloudstack.VMSpec) error {
	disk := e.spec.DataDisk
	if disk == nil {
		return nil
	}
	offering, err := e.env.Cloud.LookupDiskOffering(ctx, spec.ZoneID, lifecycle.Ref(disk.Offering))
	switch {
	case err != nil:
		return err
	case offering.Custom && disk.SizeGiB == 0:
		return invalid("disk offering %q is custom, and needs a size", offering.Name)
	case !offering.Custom && disk.SizeGiB != 0:
		return invalid("disk offering %q has a fixed size of %d GiB; give no size", offering.Name, offering.SizeGiB)
	}
	spec.DiskOfferingID, spec.DiskSizeGiB = offering.ID, disk.SizeGiB
	return nil
}

func (e *external) planKeyPair(ctx context.Context, spec *cloudstack.VMSpec) error {
	if spec.KeyPair == "" {
		return nil
	}
	_, err := e.env.Cloud.LookupKeyPair(ctx, cloudstack.Ref{Name: spec.KeyPair})
	return err
}

func (e *external) planNetworks(ctx context.Context, spec *cloudstack.VMSpec) error {
	for _, nic := range e.spec.Networks {
		ref := cloudstack.Ref{ID: nic.NetworkID}
		if ref.ID == "" {
			ref.Name = nic.Name
		}
		if ref.IsZero() {
			return lifecycle.Awaiting("the network of a NIC")
		}
		network, err := e.env.Cloud.LookupNetwork(ctx, cloudstack.Cached(networkAge), spec.ZoneID, ref)
		if err != nil {
			return err
		}
		if nic.IP != "" && outside(nic.IP, network.CIDR) {
			return invalid("address %s is outside network %q (%s)", nic.IP, network.Name, network.CIDR)
		}
		if slices.Contains(e.spec.ReservedAddresses, nic.IP) {
			return invalid("address %s is reserved", nic.IP)
		}
		if nic.IP == "" {
			if nic.IP, err = e.chooseAddress(ctx, spec, network); err != nil {
				return err
			}
		}
		spec.Networks = append(spec.Networks, cloudstack.VMNetwork{NetworkID: network.ID, IPAddress: nic.IP})
	}
	return nil
}

// outside reports whether an address is in none of a network's ranges, of which
// a shared network may have several. If they cannot be read, CloudStack decides.
func outside(address, cidrs string) bool {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return true
	}
	for cidr := range strings.SplitSeq(cidrs, ",") {
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(cidr)); err != nil || prefix.Contains(ip) {
			return false
		}
	}
	return true
}
