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
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/kubernetescluster"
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
	k.status.Summary, k.status.Problems = platform.SummaryOf(k.spec), platform.CheckSettings(k.spec)
	for i, size := range k.spec.Sizes {
		k.passes(fmt.Sprintf("sizes[%d].details", i), cloudstack.CheckDetails(cloudstack.Details(size.Details)))
		offered := platformv1.OfferedSize{Name: size.Name, RootDiskSizeInGB: size.RootDiskSizeInGB, Networks: size.Networks}
		if size.DataDisk != nil {
			offered.DataDiskPath = size.DataDisk.MountPath
		}
		// What CloudStack once told outlasts an outage.
		if i := slices.IndexFunc(profile.Status.Sizes, func(s platformv1.OfferedSize) bool { return s.Name == size.Name }); i >= 0 {
			offered.CPUs, offered.MemoryMiB = profile.Status.Sizes[i].CPUs, profile.Status.Sizes[i].MemoryMiB
		}
		k.status.Sizes = append(k.status.Sizes, offered)
	}
	if overlap := compose.Overlap(platform.Ranges(k.spec), ""); overlap != "" {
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
	if problem := (platformv1.ProfileProblem{Field: "spec." + field, Reason: reason, Message: message}); !slices.Contains(k.status.Problems, problem) {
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
	for _, f := range platform.NodeFilesOf(k.spec) {
		var err error
		if files[f.Key], err = kubernetescluster.RenderNodeFile(ctx, k.Secrets, f, nil); apierrors.ReasonForError(err) != "" {
			k.passes("nodes", err)
		} else if err != nil {
			k.add("nodes", platformv1.ReasonSecretUnusable, err.Error())
		}
	}
	k.status.Problems = append(k.status.Problems, platform.CheckUserData(k.spec, files)...)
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
	inZone := func(field string, err error) bool {
		if err != nil && len(k.spec.Zones) > 1 {
			err = fmt.Errorf("in zone %s: %w", zone.Name, err)
		}
		return k.passes(field, err)
	}
	named := func(name string) cloudstack.Ref { return cloudstack.Ref{Name: name} }
	checkNetwork := func(field, name string) (shared bool) {
		network, err := k.cloud.LookupNetwork(ctx, cloudstack.Cached(networkAge), found.ID, named(name))
		return inZone(field, err) && network.Type == cloudstack.NetworkShared
	}
	// A network that is missing is made, which for a virtual IP takes an offering.
	if network := zone.Network; network.Offering != "" {
		_, err := k.cloud.LookupNetworkOffering(ctx, found.ID, named(network.Offering))
		inZone(field+".network.offering", err)
	} else if network.Name != "" && k.spec.VirtualIP != nil {
		if policy := k.spec.AllowedCIDRs; checkNetwork(field+".network.name", network.Name) && len(policy.Default)+len(policy.Within) > 0 {
			k.add("allowedCIDRs", infrav1.ReasonUnsupportedOnNetwork, fmt.Sprintf("network %q is shared, so nothing could enforce an allow-list", network.Name))
		}
	}

	if k.spec.VirtualIP != nil && zone.Network.Name != "" {
		inZone(field+".network.name", k.findUnusableVirtualIPs(ctx, found.ID, zone.Network.Name))
	}

	var templates []cloudstack.Template
	for i, image := range k.spec.Versions {
		template, err := k.cloud.LookupTemplate(ctx, found.ID, named(image.Template))
		if err == nil && !template.Ready {
			k.cloud.ForgetLookups()
			err = lifecycle.Blocked(cloudv1.ReasonNotFound, "template %q is not ready yet", template.Name)
		}
		if inZone(fmt.Sprintf("versions[%d].template", i), err) {
			templates = append(templates, template)
		}
	}
	for i, size := range k.spec.Sizes {
		field := fmt.Sprintf("sizes[%d]", i)
		if offering, err := k.cloud.LookupServiceOffering(ctx, found.ID, named(cmp.Or(size.Offering, string(size.Name)))); inZone(field+".offering", err) {
			if details := cloudstack.Details(size.Details); inZone(field+".details", offering.CheckSize(details)) {
				cpus, memory := offering.Size(details)
				k.status.Sizes[i].CPUs, k.status.Sizes[i].MemoryMiB = int32(cpus), int32(memory)
				if err := platform.CheckRoom(k.spec.Nodes.Kubelet, k.status.Sizes[i]); err != nil {
					k.add(field, platformv1.ReasonProfileInvalid, err.Error())
				}
			}
			for _, template := range templates {
				inZone(field+".rootDiskSizeInGB", cloudstack.CheckRootDisk(offering, template, size.RootDiskSizeInGB))
			}
		}
		if size.DataDisk != nil {
			inZone(field+".dataDisk", k.checkDataDisk(ctx, found.ID, *size.DataDisk))
		}
		for _, name := range size.Networks {
			checkNetwork(field+".networks", name)
		}
	}
	return true
}

func (k *check) checkDataDisk(ctx context.Context, zoneID string, disk platformv1.DataDisk) error {
	offering, err := k.cloud.LookupDiskOffering(ctx, zoneID, cloudstack.Ref{Name: disk.Offering})
	if err != nil {
		return err
	}
	return k.cloud.CheckDataDisk(ctx, offering, disk.SizeInGB)
}

// findUnusableVirtualIPs notes which of the profile's addresses a network uses itself. One that is missing has none yet.
func (k *check) findUnusableVirtualIPs(ctx context.Context, zoneID, name string) error {
	network, err := k.cloud.LookupNetwork(ctx, cloudstack.Cached(networkAge), zoneID, cloudstack.Ref{Name: name})
	if cloudstack.IsNotFound(err) {
		return nil
	}
	var routers []string
	if err == nil && network.Type == cloudstack.NetworkShared {
		routers, err = k.cloud.SharedRouterAddresses(ctx, network.ID)
	}
	for _, address := range slices.AppendSeq(routers, maps.Keys(compose.OwnAddresses(network.CIDR, network.Gateway))) {
		if platform.OffersAddress(k.spec.VirtualIP, address) {
			k.status.UnusableVirtualIPs = append(k.status.UnusableVirtualIPs, address)
		}
	}
	return err
}
