package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed/virtualmachine"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/kinds"
)

// An assumption is something about CloudStack on which the controllers rely, and which its API does not promise.
type assumption struct {
	statement string
	test      func(context.Context, *part) error
}

// current returns an object's resource as CloudStack has it now.
func current[T any](ctx context.Context, all *cloudstack.Collection[T], mg cloudv1.Managed) (T, error) {
	resource, found, err := all.Get(ctx, cloudstack.Fresh(), meta.GetExternalName(mg))
	if err == nil && !found {
		err = errors.New("no list shows it")
	}
	return resource, err
}

func (r *run) markerOf(p *part) marker.Marker {
	return marker.For(r.installation, r.namespace(), p.kind(), p.name)
}

func (r *run) listedInTime(noun string) assumption {
	return assumption{fmt.Sprintf("a new %s is listed within %s", noun, r.ListLag), func(ctx context.Context, p *part) error {
		for deadline := time.Now().Add(r.ListLag); ; {
			// The client spaces its lists.
			asked := time.Now()
			_, found, err := kinds.Named(p.kind()).Source(r.cloud).Get(ctx, cloudstack.Fresh(), meta.GetExternalName(p.object))
			if err != nil || found {
				return err
			}
			if asked.After(deadline) {
				return errors.New("it was not, so the provider could make a second one after a lost reply")
			}
		}
	}}
}

func (r *run) descriptionKeepsMarker(ctx context.Context, p *part) error {
	network, err := current(ctx, r.cloud.Networks, p.object)
	if want := r.markerOf(p).String(); err == nil && network.DisplayText != want {
		return fmt.Errorf("the marker %q came back as %q", want, network.DisplayText)
	}
	return err
}

func (r *run) tagsKeepMarker(ctx context.Context, p *part) error {
	address, err := current(ctx, r.cloud.PublicIPs, p.object)
	if err == nil && !lifecycle.AddressMarks(address).OwnedBy(r.markerOf(p)) {
		return errors.New("the address has no tag with its marker")
	}
	return err
}

func (r *run) detailsKeepMarker(ctx context.Context, p *part) error {
	vm, err := current(ctx, r.cloud.VMs, p.object)
	if err == nil && vm.Details[marker.DetailKey] != r.markerOf(p).String() {
		return fmt.Errorf("the detail %s is missing, so the provider cannot recognise its VMs; see the setting user.vm.denied.details",
			marker.DetailKey)
	}
	return err
}

func firstAddressIsSourceNAT(_ context.Context, p *part) error {
	if !p.object.(*cloudv1.PublicIP).Status.AtProvider.SourceNAT {
		return errors.New("it is not, so an address whose reply is lost could leak")
	}
	return nil
}

// duplicateIsRefused may leave a second rule, which goes with the address.
func (r *run) duplicateIsRefused(ctx context.Context, p *part) error {
	spec := p.object.(*cloudv1.FirewallRule).Spec.ForProvider
	_, err := r.cloud.CreateFirewallRule(ctx, cloudstack.FirewallRule{
		PublicIPID: spec.PublicIPID, Traffic: rules.Traffic(spec.Traffic), CIDRs: rules.FarSide(spec.CIDRs),
	})
	return expect(cloudstack.Conflict, err)
}

func (r *run) absenceIsReported(ctx context.Context, p *part) error {
	_, err := r.cloud.DeleteNetwork(ctx, meta.GetExternalName(p.object))
	return expect(cloudstack.NotFound, err)
}

func expect(want cloudstack.Kind, err error) error {
	switch got := cloudstack.KindOf(err); {
	case err == nil:
		return errors.New("the call was accepted")
	case got != want:
		return fmt.Errorf("the provider reads the refusal as %s: %w", got, err)
	}
	return nil
}

func (r *run) diskAssumptions() (named, gone assumption) {
	var disks []cloudstack.Volume
	named = assumption{"a VM's own disks are named ROOT and DATA, with one number", func(ctx context.Context, p *part) (err error) {
		if disks, err = r.cloud.VolumesOf(ctx, p.object.Observed().ID); err == nil && len(virtualmachine.OwnDataDisk(disks)) == 0 {
			return errors.New("they are not, so a VM's data disk would stay when the VM is deleted")
		}
		return err
	}}
	gone = assumption{"a VM's own disks go with it", func(ctx context.Context, _ *part) error {
		for _, disk := range disks {
			if disk.Type == cloudstack.VolumeRoot && r.whyNotExpunge != "" {
				continue // It stays until the VM is expunged.
			}
			if _, found, err := r.cloud.Volume(ctx, disk.ID); err != nil || found {
				return cmp.Or(err, fmt.Errorf("disk %s (%s) is left; delete it", disk.Name, disk.ID))
			}
		}
		return nil
	}}
	return named, gone
}
