package compose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

const keyPrefixNetwork = "network-"

// network is one network of a cluster, which several failure domains may name.
type network struct {
	// part is also the key of the Network.
	part string
	// config is the name of the provider config that has configKey.
	config, configKey string
	// vpcKey is empty unless the spec names a VPC.
	vpcKey string

	spec infrav1.FailureDomain
	// domains are in the cluster's spec; formerDomains have left it.
	domains, formerDomains []string

	// object and vpc are the observed children, or empty.
	object *cloudv1.Network
	vpc    *cloudv1.VPC
	// found is what CloudStack has, or would make. Its type is empty until that is known.
	found cloudv1.NetworkObservation
	// occupied is true if machines are bound to it.
	admitted, occupied bool
	// checksAddress and checksPort say how far the preflight of the endpoint has come.
	checksAddress, checksPort bool
}

func isNetworkPart(part string) bool { return strings.HasPrefix(part, keyPrefixNetwork) }

func parts(networks []*network) (names []string) {
	for _, n := range networks {
		names = append(names, n.part)
	}
	return names
}

func (n *network) label() string { return cmp.Or(n.spec.Zone.Network.Name, n.spec.Zone.Network.ID) }

// same reports whether two spellings lead to one network.
func (n *network) same(other *network) bool {
	if n.found.ID != "" || other.found.ID != "" {
		return n.found.ID == other.found.ID
	}
	return n.configKey == other.configKey && n.found.ZoneID == other.found.ZoneID && strings.EqualFold(n.label(), other.label())
}

// usable reports whether machines and rules may be put on the network.
func (c *clusterPlan) usable(n *network) bool {
	return (n.admitted || c.external) && n.found.ID != "" && c.ready(n.part)
}

func (c *clusterPlan) findNetworks() {
	byPart := map[string]*network{}
	find := func(domain infrav1.FailureDomain, list *[]*network) *network {
		n := c.newNetwork(domain)
		if byPart[n.part] == nil {
			byPart[n.part] = n
			*list = append(*list, n)
		}
		return byPart[n.part]
	}
	for _, domain := range c.xr.Spec.FailureDomains {
		n := find(domain, &c.networks)
		n.domains = append(n.domains, domain.Name)
	}
	for _, domain := range c.xr.Spec.Binding.FailureDomains {
		if !slices.Contains(c.xr.Spec.FailureDomains, domain) {
			n := find(domain, &c.removed)
			n.formerDomains = append(n.formerDomains, domain.Name)
		}
	}
	c.all = slices.Concat(c.networks, c.removed)
}

// identify tells configs, and networks, apart. How to create a network counts too, so that a domain
// which corrects a mistake there gets children of its own.
func identify(namespace string, domain infrav1.FailureDomain) (config, network string) {
	secret, zone, net := domain.ACSEndpoint, domain.Zone, domain.Zone.Network
	config = digest(cmp.Or(secret.Namespace, namespace), secret.Name, domain.Account, domain.Domain, domain.Project)
	return config, digest(config, zone.Name, zone.ID, net.Name, net.ID, net.Offering, net.Gateway, net.Netmask,
		net.VPC.Name, net.VPC.ID, net.VPC.CIDR, net.VPC.Offering)
}

// NetworkPart returns the part that holds the network of a failure domain.
func NetworkPart(namespace string, domain infrav1.FailureDomain) string {
	_, id := identify(namespace, domain)
	return keyPrefixNetwork + id
}

func (c *clusterPlan) newNetwork(domain infrav1.FailureDomain) *network {
	domain.ACSEndpoint.Namespace = cmp.Or(domain.ACSEndpoint.Namespace, c.xr.Namespace)
	config, id := identify(c.xr.Namespace, domain)
	n := &network{part: keyPrefixNetwork + id, configKey: "config-" + config, spec: domain}
	n.config = c.name(n.configKey)
	if !domain.Zone.Network.VPC.Empty() {
		n.vpcKey = "vpc-" + id
	}
	n.object, n.vpc = As[cloudv1.Network](c.observed, n.part), As[cloudv1.VPC](c.observed, n.vpcKey)
	n.occupied = slices.Contains(c.xr.Spec.Binding.OccupiedParts, n.part)
	n.found = n.object.Status.AtProvider
	n.admitted = Admitted(n.object) || n.occupied && n.found.ID != ""
	if vpc := n.vpc.Status.AtProvider; n.found.ID == "" && vpc.ZoneID != "" {
		// A tier cannot be looked for before its VPC exists, but the VPC tells what it will be.
		if vpc.ID == "" {
			n.found.ZoneID, n.found.Type = vpc.ZoneID, cloudv1.NetworkVPCTier
			if vpc.Routed {
				n.found.Type = cloudv1.NetworkRouted
			}
		}
		n.found.VPCID = vpc.ID
	}
	return n
}

func (n *network) lacksVPC() bool { return LookedAt(n.vpc) && n.vpc.Status.AtProvider.ID == "" }

// policies lets a network's children create only once it is admitted. A removed domain's network is
// kept in repair, but never made anew.
func (c *clusterPlan) policies(n *network) xpv2.ManagementPolicies {
	if n.admitted && !c.external && (len(n.domains) > 0 || n.found.ID != "") {
		return Manage
	}
	return NeverCreate
}

// ConfigOf returns the provider config with which a failure domain is reached.
func ConfigOf(domain infrav1.FailureDomain) configv1.ProviderConfigSpec {
	if domain.Account == "" {
		domain.Domain = "" // CAPC ignores it then, and EKS Anywhere writes it all the same.
	}
	return configv1.ProviderConfigSpec{
		SecretRef: configv1.SecretReference(domain.ACSEndpoint), Account: domain.Account, Domain: domain.Domain, Project: domain.Project,
	}
}

func (c *clusterPlan) wantNetwork(n *network) {
	domain, net := n.spec, n.spec.Zone.Network
	c.want(partConfig, n.configKey, &configv1.ProviderConfig{Spec: ConfigOf(domain)})
	if !c.has(n.configKey) && !c.has(n.part) {
		// Children are applied in any order, and a missing config would show as a fault.
		c.keepPart(n.part)
		return
	}
	spec := managedSpec(n.config, c.policies(n))

	wanted := &cloudv1.Network{Spec: cloudv1.NetworkSpec{ManagedResourceSpec: spec, ForProvider: cloudv1.NetworkParameters{
		Name: net.Name, ExistingID: net.ID, UseExisting: true, Zone: lookup(domain.Zone.Identifier),
		Offering: named(net.Offering), Gateway: net.Gateway, Netmask: net.Netmask,
	}}}
	last := n.object.Spec.ForProvider
	wanted.Spec.ForProvider.ACLID = last.ACLID
	if _, isGiven := n.givenRange(); !isGiven && last.Netmask == "" {
		// Admission would refuse the Network, and with that keep the preflight from naming the cause.
		wanted.Spec.ForProvider.Gateway, wanted.Spec.ForProvider.Netmask = "", ""
	}
	vpc := &cloudv1.VPC{Spec: cloudv1.VPCSpec{ManagedResourceSpec: spec, ForProvider: vpcParameters(n)}}
	if n.occupied || slices.Contains(c.xr.Spec.Binding.FoundParts, n.part) {
		cloudv1.SetMayExist(wanted)
		cloudv1.SetMayExist(vpc)
	}
	if n.vpcKey != "" {
		c.want(n.part, n.vpcKey, vpc)
		wanted.Spec.ForProvider.VPCRef = Follow(c.name(n.vpcKey))
	}
	if n.admitted {
		admit(wanted)
	} else if host := c.xr.Spec.Endpoint().Host; isIPv4(host) && !c.servedElsewhere() {
		// The network of a deleted cluster of this name may hold the address, and cannot give it up. So may a shared network's router.
		meta.AddAnnotations(wanted, map[string]string{cloudv1.AnnotationEndpointAddress: host})
	}
	c.want(n.part, n.part, wanted)

	removed := len(n.domains) == 0
	if !c.external && n.found.ID != "" && (n.admitted || removed) && c.wantNetworkRules(n, wanted) {
		c.settled.Insert(n.part)
	}
	if !c.settled.Has(n.part) {
		c.keepPart(n.part)
	}
}

func vpcParameters(n *network) cloudv1.VPCParameters {
	vpc := n.spec.Zone.Network.VPC
	params := cloudv1.VPCParameters{UseExisting: true, Zone: lookup(n.spec.Zone.Identifier), CIDR: vpc.CIDR, Offering: named(vpc.Offering)}
	params.ExistingID = vpc.ID
	if vpc.ID == "" {
		params.Name = vpc.Name
	}
	return params
}

func named(name string) *cloudv1.Lookup {
	if name == "" {
		return nil
	}
	return &cloudv1.Lookup{Name: name}
}
