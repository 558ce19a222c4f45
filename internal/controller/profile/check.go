package profile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

const (
	// maxProblems keeps a status small when one mistake shows in every zone or namespace.
	maxProblems = 50
	networkAge  = time.Minute
)

// A Checker compares profiles with CloudStack, and changes nothing.
type Checker struct {
	Connector *credentials.Connector
	Secrets   client.Reader
}

type check struct {
	Checker
	spec   platformv1.CloudProfileSpec
	status platformv1.CloudProfileStatus
	cloud  *cloudstack.Client
}

// Check returns a profile's status, without its conditions.
func (c Checker) Check(ctx context.Context, profile *platformv1.CloudProfile) platformv1.CloudProfileStatus {
	k := &check{Checker: c, spec: profile.Spec}
	k.status.Summary, k.status.Problems = resolve.SummaryOf(k.spec), resolve.CheckSettings(k.spec)
	for i, size := range k.spec.Sizes {
		k.passes(fmt.Sprintf("sizes[%d].details", i), cloudstack.CheckDetails(cloudstack.Details(size.Details)))
		offered := platformv1.OfferedSize{Name: size.Name, RootDiskSizeInGB: size.RootDiskSizeInGB, Networks: size.Networks}
		if size.DataDisk != nil {
			offered.DataDiskPath = size.DataDisk.MountPath
		}
		// The figures from an earlier look are kept while CloudStack cannot be reached.
		if i := slices.IndexFunc(profile.Status.Sizes, func(s platformv1.OfferedSize) bool { return s.Name == size.Name }); i >= 0 {
			offered.CPUs, offered.MemoryMiB = profile.Status.Sizes[i].CPUs, profile.Status.Sizes[i].MemoryMiB
		}
		k.status.Sizes = append(k.status.Sizes, offered)
	}
	if overlap := compose.Overlap(resolve.Ranges(k.spec), ""); overlap != "" {
		k.add("podCIDR", infrav1.ReasonRangesOverlap, overlap)
	}
	k.checkNodeFiles(ctx)
	if k.connect(ctx) {
		// Every claim's machines have affinity groups. Any other failure shows in the look at the first zone.
		if err := k.cloud.CheckAffinityAccess(ctx); cloudstack.KindOf(err) == cloudstack.InvalidScope {
			k.passes("project", err)
		}
		for i, zone := range k.spec.Zones {
			if !k.checkZone(ctx, fmt.Sprintf("zones[%d]", i), zone) {
				break
			}
		}
	}
	if len(k.status.Problems) > 0 {
		// As with the sizes, a look that has failed forgets nothing.
		k.status.UnusableVirtualIPs = append(k.status.UnusableVirtualIPs, profile.Status.UnusableVirtualIPs...)
	}
	k.status.UnusableVirtualIPs = slices.Compact(slices.Sorted(slices.Values(k.status.UnusableVirtualIPs)))
	k.status.Problems = k.status.Problems[:min(len(k.status.Problems), maxProblems)]
	return k.status
}

func (k *check) add(field string, reason xpv2.ConditionReason, message string) {
	problem := platformv1.ProfileProblem{Field: "spec." + field, Reason: reason, Message: message}
	if !slices.Contains(k.status.Problems, problem) {
		k.status.Problems = append(k.status.Problems, problem)
	}
}

// passes reports whether there was no error, and otherwise notes it.
func (k *check) passes(field string, err error) bool {
	switch {
	case apierrors.ReasonForError(err) != "":
		k.add(field, cloudv1.ReasonKubernetesError, err.Error())
	case err != nil:
		k.add(field, lifecycle.ReasonOf(err), err.Error())
	}
	return err == nil
}

func (k *check) checkNodeFiles(ctx context.Context) {
	files := map[string][]byte{}
	for _, f := range resolve.NodeFilesOf(k.spec) {
		var err error
		if files[f.Key], err = RenderNodeFile(ctx, k.Secrets, f, nil); apierrors.ReasonForError(err) != "" {
			k.passes("nodes", err)
		} else if err != nil {
			k.add("nodes", platformv1.ReasonSecretUnusable, err.Error())
		}
	}
	k.status.Problems = append(k.status.Problems, resolve.CheckUserData(k.spec, files)...)
}

// connect also checks the Secret's grants to each namespace that the profile names.
func (k *check) connect(ctx context.Context) bool {
	config := credentials.Config{Spec: configv1.ProviderConfigSpec{
		SecretRef: configv1.SecretReference{Namespace: k.spec.Credentials.Namespace, Name: k.spec.Credentials.Name},
		Account:   k.spec.Account, Domain: k.spec.Domain, Project: k.spec.Project,
	}}
	connection, err := k.Connector.ConnectWith(ctx, config)
	if !k.passes("credentials", err) {
		return false
	}
	for _, config.Namespace = range k.spec.AllowedNamespaces {
		if config.Namespace != "*" {
			k.passes("allowedNamespaces", k.Connector.Check(ctx, config))
		}
	}
	k.cloud = connection.Client
	return true
}

// checkZone reports whether it is worth asking about another.
func (k *check) checkZone(ctx context.Context, field string, zone platformv1.Zone) bool {
	found, err := k.cloud.LookupZone(ctx, cloudstack.Ref{Name: cmp.Or(zone.Zone, string(zone.Name))})
	if kind := cloudstack.KindOf(err); err != nil && kind != cloudstack.NotFound && kind != cloudstack.Ambiguous {
		return k.passes("credentials", err)
	}
	if !k.passes(field, err) {
		return true
	}
	z := zoneCheck{check: k, zone: zone, id: found.ID}
	z.checkNetwork(ctx, field+".network")
	templates := z.checkTemplates(ctx)
	for i := range k.spec.Sizes {
		z.checkSize(ctx, i, templates)
	}
	return true
}

// zoneCheck is the part of a check that is repeated for each zone.
type zoneCheck struct {
	*check
	zone platformv1.Zone
	id   string
}

// passesHere is passes, and names the zone if there are several.
func (z zoneCheck) passesHere(field string, err error) bool {
	if err != nil && len(z.spec.Zones) > 1 {
		err = fmt.Errorf("in zone %s: %w", z.zone.Name, err)
	}
	return z.passes(field, err)
}

func (z zoneCheck) network(ctx context.Context, name string) (cloudstack.Network, error) {
	return z.cloud.LookupNetwork(ctx, cloudstack.Cached(networkAge), z.id, cloudstack.Ref{Name: name})
}

func (z zoneCheck) checkNetwork(ctx context.Context, field string) {
	wanted := z.zone.Network
	hasVirtualIP := wanted.Name != "" && z.spec.VirtualIP != nil
	// A missing network is created. With a virtual IP, that needs an offering, so without one the network must exist.
	if wanted.Offering != "" {
		_, err := z.cloud.LookupNetworkOffering(ctx, z.id, cloudstack.Ref{Name: wanted.Offering})
		z.passesHere(field+".offering", err)
	} else if hasVirtualIP {
		network, err := z.network(ctx, wanted.Name)
		restricted := len(z.spec.AllowedCIDRs.Default)+len(z.spec.AllowedCIDRs.Within) > 0
		if z.passesHere(field+".name", err) && network.Type == cloudstack.NetworkShared && restricted {
			z.add("allowedCIDRs", infrav1.ReasonUnsupportedOnNetwork,
				fmt.Sprintf("network %q is shared, so nothing could enforce an allow-list", wanted.Name))
		}
	}
	if hasVirtualIP {
		z.passesHere(field+".name", z.findUnusableVirtualIPs(ctx))
	}
}

// checkTemplates returns those that can be used.
func (z zoneCheck) checkTemplates(ctx context.Context) (templates []cloudstack.Template) {
	for i, image := range z.spec.Versions {
		template, err := z.cloud.LookupTemplate(ctx, z.id, cloudstack.Ref{Name: image.Template})
		if err == nil && !template.Ready {
			z.cloud.ForgetLookups()
			err = lifecycle.Blocked(cloudv1.ReasonNotFound, "template %q is not ready yet", template.Name)
		}
		if z.passesHere(fmt.Sprintf("versions[%d].template", i), err) {
			templates = append(templates, template)
		}
	}
	return templates
}

func (z zoneCheck) checkSize(ctx context.Context, i int, templates []cloudstack.Template) {
	size, field := z.spec.Sizes[i], fmt.Sprintf("sizes[%d]", i)
	offering, err := z.cloud.LookupServiceOffering(ctx, z.id, cloudstack.Ref{Name: cmp.Or(size.Offering, string(size.Name))})
	if z.passesHere(field+".offering", err) {
		if details := cloudstack.Details(size.Details); z.passesHere(field+".details", offering.CheckSize(details)) {
			cpus, memory := offering.Size(details)
			z.status.Sizes[i].CPUs, z.status.Sizes[i].MemoryMiB = int32(cpus), int32(memory)
			if err := resolve.CheckRoom(z.spec.Nodes.Kubelet, z.status.Sizes[i]); err != nil {
				z.add(field, platformv1.ReasonProfileInvalid, err.Error())
			}
		}
		for _, template := range templates {
			z.passesHere(field+".rootDiskSizeInGB", cloudstack.CheckRootDisk(offering, template, size.RootDiskSizeInGB))
		}
	}
	if size.DataDisk != nil {
		z.passesHere(field+".dataDisk", z.checkDataDisk(ctx, z.id, *size.DataDisk))
	}
	for _, name := range size.Networks {
		_, err := z.network(ctx, name)
		z.passesHere(field+".networks", err)
	}
}

func (k *check) checkDataDisk(ctx context.Context, zoneID string, disk platformv1.DataDisk) error {
	offering, err := k.cloud.LookupDiskOffering(ctx, zoneID, cloudstack.Ref{Name: disk.Offering})
	if err != nil {
		return err
	}
	return k.cloud.CheckDataDisk(ctx, offering, disk.SizeInGB)
}

// findUnusableVirtualIPs notes which of the profile's addresses a network uses itself. One that is missing has none yet.
func (z zoneCheck) findUnusableVirtualIPs(ctx context.Context) error {
	network, err := z.network(ctx, z.zone.Network.Name)
	if cloudstack.IsNotFound(err) {
		return nil
	}
	var routers []string
	if err == nil && network.Type == cloudstack.NetworkShared {
		routers, err = z.cloud.SharedRouterAddresses(ctx, network.ID)
	}
	for _, address := range slices.AppendSeq(routers, maps.Keys(compose.OwnAddresses(network.CIDR, network.Gateway))) {
		if resolve.OffersAddress(z.spec.VirtualIP, address) {
			z.status.UnusableVirtualIPs = append(z.status.UnusableVirtualIPs, address)
		}
	}
	return err
}
