package compose

import (
	"cmp"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

const keyPrefixNetwork = "network-"

// network is one network of a cluster, which several failure domains may name.
type network struct {
	// part is also the key of the Network.
	part      string
	configKey string
	// vpcKey is empty unless the spec names a VPC.
	vpcKey string

	spec infrav1.FailureDomain
	// domains are in the cluster's spec; formerDomains have left it.
	domains, formerDomains []string

	// found is what CloudStack has, or would make. Its type is empty until that is known.
	found          cloudv1.NetworkObservation
	admitted       bool
	surveysAddress bool
}

func isNetworkPart(part string) bool { return strings.HasPrefix(part, keyPrefixNetwork) }

func parts(networks []*network) []string {
	names := make([]string, len(networks))
	for i, n := range networks {
		names[i] = n.part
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
}

func (c *clusterPlan) newNetwork(domain infrav1.FailureDomain) *network {
	if domain.ACSEndpoint.Namespace == c.xr.Namespace {
		domain.ACSEndpoint.Namespace = ""
	}
	zone, net := domain.Zone, domain.Zone.Network
	config := digest(domain.ACSEndpoint.Namespace, domain.ACSEndpoint.Name, domain.Account, domain.Domain, domain.Project)
	id := digest(config, zone.Name, zone.ID, net.Name, net.ID, net.VPC.Name, net.VPC.ID)

	n := &network{part: keyPrefixNetwork + id, configKey: "config-" + config, spec: domain}
	current := observedAs[cloudv1.Network](c.plan, n.part)
	n.found, n.admitted = current.Status.AtProvider, admitted(current)
	if net.VPC.Empty() {
		return n
	}
	n.vpcKey = "vpc-" + id
	if vpc := observedAs[cloudv1.VPC](c.plan, n.vpcKey).Status.AtProvider; n.found.ID == "" && vpc.ZoneID != "" {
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

func (c *clusterPlan) absentVPC(n *network) bool {
	vpc := observedAs[cloudv1.VPC](c.plan, n.vpcKey)
	return n.vpcKey != "" && LookedAt(vpc) && vpc.Status.AtProvider.ID == ""
}

// policies lets a network's children create only once it is admitted. A removed domain's network is
// kept in repair, but never made anew.
func (c *clusterPlan) policies(n *network) xpv2.ManagementPolicies {
	if n.admitted && !c.external && (len(n.domains) > 0 || n.found.ID != "") {
		return manage
	}
	return NeverCreate
}

func (c *clusterPlan) wantNetwork(n *network) {
	domain, net := n.spec, n.spec.Zone.Network
	c.want(partConfig, n.configKey, &configv1.ProviderConfig{Spec: configv1.ProviderConfigSpec{
		SecretRef: configv1.SecretReference(domain.ACSEndpoint),
		Account:   domain.Account,
		Domain:    domain.Domain,
		Project:   domain.Project,
	}})
	spec := managedSpec(c.name(n.configKey), c.policies(n))

	// Domains that name one network may differ in how to create it; the first to be rendered stands.
	wanted := &cloudv1.Network{Spec: cloudv1.NetworkSpec{ManagedResourceSpec: spec, ForProvider: cloudv1.NetworkParameters{
		Name: net.Name, ExistingID: net.ID, UseExisting: true, Zone: lookup(domain.Zone.Identifier),
		Offering: named(net.Offering), Gateway: net.Gateway, Netmask: net.Netmask,
	}}}
	if c.has(n.part) {
		first := observedAs[cloudv1.Network](c.plan, n.part).Spec.ForProvider
		params := &wanted.Spec.ForProvider
		params.Offering, params.Gateway, params.Netmask, params.ACLID = first.Offering, first.Gateway, first.Netmask, first.ACLID
	}
	if n.vpcKey != "" {
		c.want(n.part, n.vpcKey, &cloudv1.VPC{Spec: cloudv1.VPCSpec{ManagedResourceSpec: spec, ForProvider: c.vpcParameters(n)}})
		wanted.Spec.ForProvider.VPCRef = follow(c.name(n.vpcKey))
	}
	if n.admitted {
		admit(wanted)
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

func (c *clusterPlan) vpcParameters(n *network) cloudv1.VPCParameters {
	if c.has(n.vpcKey) {
		return observedAs[cloudv1.VPC](c.plan, n.vpcKey).Spec.ForProvider
	}
	vpc := n.spec.Zone.Network.VPC
	params := cloudv1.VPCParameters{UseExisting: true, Zone: lookup(n.spec.Zone.Identifier), CIDR: vpc.CIDR, Offering: named(vpc.Offering)}
	if params.ExistingID = vpc.ID; vpc.ID == "" {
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
