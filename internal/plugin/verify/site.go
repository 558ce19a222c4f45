package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// site is the zone under test, with the choices from its catalogue.
type site struct {
	cloud        *cloudstack.Client
	installation string
	capabilities cloudstack.Capabilities
	zone         cloudstack.Zone
	template     cloudstack.Template
	offering     cloudstack.ServiceOffering
	// disk is empty if the zone has no disk offering.
	disk cloudstack.DiskOffering
	// sharedNetwork is a shared network with security groups, in a zone that has no other type.
	sharedNetwork cloudstack.Network
	// whyNotExpunge is set if a VM cannot be removed completely.
	whyNotExpunge string
}

// readSite looks up the zone, and chooses from its catalogue. It changes nothing.
func readSite(ctx context.Context, o Options) (s site, err error) {
	keys, err := cloudstack.ParseCredentials(o.Secret.Data)
	if err != nil {
		return s, fmt.Errorf("the Secret %s cannot be used: %w", o.Secret.Name, err)
	}
	if s.cloud, err = o.Pool.Client(keys, o.Scope); err != nil {
		return s, err
	}
	s.installation = credentials.InstallationOf(o.Secret)
	if s.capabilities, err = s.cloud.Capabilities(ctx); err != nil {
		return s, err
	}
	if s.zone, err = s.cloud.LookupZone(ctx, cloudstack.Ref{Name: o.Zone}); err != nil {
		return s, err
	}
	if s.zone.Basic() {
		return s, fmt.Errorf("zone %s has basic networking, which is not supported", s.zone.Name)
	}
	return s, errors.Join(s.chooseTemplate(ctx, o.Template), s.chooseOffering(ctx, o.Offering), s.chooseDisk(ctx, o.DiskOffering),
		s.chooseSharedNetwork(ctx), s.checkExpunging(ctx))
}

func (s *site) chooseTemplate(ctx context.Context, name string) (err error) {
	if name != "" {
		s.template, err = s.cloud.LookupTemplate(ctx, s.zone.ID, cloudstack.Ref{Name: name})
		return err
	}
	all, err := s.cloud.FeaturedTemplates(ctx, s.zone.ID)
	all = slices.DeleteFunc(all, func(t cloudstack.Template) bool { return !t.Ready || t.DeployAsIs || t.UserDataID != "" })
	if len(all) == 0 {
		return cmp.Or(err, errors.New("the zone has no featured template that is ready; name one with --template"))
	}
	s.template = slices.MinFunc(all, func(a, b cloudstack.Template) int { return cmp.Compare(a.SizeBytes, b.SizeBytes) })
	return nil
}

func (s *site) chooseOffering(ctx context.Context, name string) (err error) {
	if name != "" {
		s.offering, err = s.cloud.LookupServiceOffering(ctx, s.zone.ID, cloudstack.Ref{Name: name})
		return err
	}
	all, err := s.cloud.ServiceOfferings(ctx, s.zone.ID)
	all = slices.DeleteFunc(all, func(o cloudstack.ServiceOffering) bool { return o.Custom })
	if len(all) == 0 {
		return cmp.Or(err, errors.New("the zone has no service offering of a fixed size"))
	}
	s.offering = slices.MinFunc(all, func(a, b cloudstack.ServiceOffering) int { return cmp.Or(a.MemoryMiB-b.MemoryMiB, a.CPUs-b.CPUs) })
	return nil
}

func (s *site) chooseDisk(ctx context.Context, name string) (err error) {
	if name != "" {
		s.disk, err = s.cloud.LookupDiskOffering(ctx, s.zone.ID, cloudstack.Ref{Name: name})
		return err
	}
	all, err := s.cloud.DiskOfferings(ctx, s.zone.ID)
	if len(all) > 0 {
		s.disk = slices.MinFunc(all, func(a, b cloudstack.DiskOffering) int { return cmp.Compare(a.SizeGiB, b.SizeGiB) })
	}
	return err
}

func (s *site) chooseSharedNetwork(ctx context.Context) error {
	if !s.zone.SecurityGroups {
		return nil
	}
	all, err := s.cloud.Networks.Find(ctx, cloudstack.Fresh(), func(n cloudstack.Network) bool {
		return n.ZoneID == s.zone.ID && n.Services.Has(cloudv1.ServiceSecurityGroup)
	})
	if len(all) == 0 {
		return cmp.Or(err, fmt.Errorf("zone %s has no network with security groups that these keys may use", s.zone.Name))
	}
	s.sharedNetwork = all[0]
	return nil
}

func (s *site) checkExpunging(ctx context.Context) error {
	refusal, err := s.cloud.WhyNotExpunge(ctx)
	// A role may hide the list of commands, and nothing is known then.
	if allowed, _ := s.cloud.AllowedCommands(ctx); len(allowed) > 0 && !slices.Contains(allowed, "expungeVirtualMachine") {
		refusal = "the role lacks expungeVirtualMachine"
	}
	s.whyNotExpunge = refusal
	return err
}

// namespace goes into the markers. No real one has a dot, so no cluster's resource can be taken for ours.
func (s *site) namespace() string { return "verify." + s.zone.ID }

// nameInCloud is the same in each run, and differs between zones.
func (s *site) nameInCloud(part string) string { return fmt.Sprintf("verify-%s-%.8s", part, s.zone.ID) }

func (s *site) describe() Report {
	report := Report{Release: s.capabilities.Version, Zone: "advanced", Hypervisor: s.template.Hypervisor, Steps: []Step{}}
	switch {
	case s.zone.SecurityGroups:
		report.Zone = "advanced, with security groups"
	case s.zone.NSX:
		report.Zone = "advanced, with NSX"
	}
	return report
}

// withoutHost takes the cloud's host out of a message. The client has taken out the keys.
func (s *site) withoutHost(message string) string {
	api, _ := url.Parse(s.cloud.URL()) // The client has parsed it before.
	return strings.ReplaceAll(message, api.Hostname(), "[cloud]")
}
