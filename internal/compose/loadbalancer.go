package compose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	keyPrefixLoadBalancer = "lb-"
	keyPrefixTrial        = "trial-"

	// APIRuleName is CAPC's, which operators and their scripts know.
	APIRuleName = "Kubernetes_API_Server"
)

// ruleSources is the allow-list of a load balancer rule itself. A VPC has no firewall, and its
// router accepts balanced connections before any ACL sees their source.
func (c *clusterPlan) ruleSources(n *network) []cloudv1.CIDR {
	if sources, _ := c.sources(n); n.found.VPCID != "" && !slices.Contains(sources, cloudv1.Anywhere) {
		return sources
	}
	return nil
}

// checkRuleSources refuses an allow-list that a VPC's load balancer rule cannot hold.
func (c *clusterPlan) checkRuleSources(n *network) error {
	sources, complete := c.sources(n)
	if n.found.Type != cloudv1.NetworkVPCTier || slices.Contains(sources, cloudv1.Anywhere) {
		return nil
	}
	if !complete && !n.admitted {
		// The nodes' own ranges are not known before the tier is made, so they get all the room that they could need.
		const longest = "255.255.255.255/32"
		sources = append(sources, longest, longest)
	}
	return cloudv1.CheckBalancerSources(sources)
}

// portField names the setting from which one of the endpoint's ports comes.
func portField(api bool) string {
	if api {
		return "controlPlaneEndpoint.port"
	}
	return "loadBalancer.additionalPorts"
}

// endpointIsSourceNAT reports whether the endpoint has, or would get, the address from which a network's traffic leaves.
func (c *clusterPlan) endpointIsSourceNAT(n *network) bool {
	if address := c.address.Status.AtProvider; address.ID != "" && address.NetworkID != "" {
		return address.SourceNAT
	}
	first := n.found.SourceNATAddress == "" || n.found.SourceNATAddress == c.xr.Spec.Endpoint().Host
	return n.found.Type == cloudv1.NetworkIsolated && !n.found.SinglePurposeAddresses && first
}

// unfitBalancer refuses an endpoint whose load balancer rules CloudStack would refuse or cut.
func (c *clusterPlan) unfitBalancer() *problem.Problem {
	n := cmp.Or(c.natNetwork(), c.networks[0])
	if !n.found.Type.BehindNAT() || c.servedElsewhere() {
		return nil
	}
	if err := c.checkRuleSources(n); err != nil {
		return unsupported(
			"loadBalancer.allowedCIDRs is too long for a VPC: with the nodes' own two, %v", err).At("spec.loadBalancer.allowedCIDRs")
	}
	dns := slices.IndexFunc(c.ports(), func(p infrav1.Port) bool { return p.Port == cloudv1.DNSPort })
	if dns >= 0 && n.found.Offers(cloudv1.ServiceDNS) && c.endpointIsSourceNAT(n) {
		return unsupported("%s: %s; use another port", portField(dns == 0), cloudv1.DNSPortReason).At("spec." + portField(dns == 0))
	}
	return nil
}

// loadBalancerKey covers all that CloudStack cannot update, so a change replaces the rule.
func (c *clusterPlan) loadBalancerKey(n *network, port infrav1.Port) string {
	return balancerKey(port, c.ruleSources(n))
}

func balancerKey(port infrav1.Port, sources []cloudv1.CIDR) string {
	return fmt.Sprintf("%s%d-%s", keyPrefixLoadBalancer, port.Port, digest(port.TargetPort, sources))
}

// servingKey is the key of the rule that a port has for now. A port has room for one rule, so the
// old one must go before its successor is made. It does so only after CloudStack has made a trial
// rule with the new settings on a spare port.
func (c *clusterPlan) servingKey(n *network, port infrav1.Port) string {
	key := c.loadBalancerKey(n, port)
	old := c.standing(fmt.Sprintf("%s%d-", keyPrefixLoadBalancer, port.Port))
	if !n.admitted || c.has(key) || len(old) == 0 || c.ready(keyPrefixTrial+key) {
		return key
	}
	return old[0]
}

// sparePort returns a port for a trial rule, a different one for each of the endpoint's ports.
func (c *clusterPlan) sparePort(of infrav1.Port) int32 {
	ports := c.ports()
	spare := int32(math.MaxUint16 - slices.Index(ports, of))
	for slices.ContainsFunc(ports, func(p infrav1.Port) bool { return p.Port == spare }) {
		spare -= int32(len(ports))
	}
	return spare
}

// balancer returns a rule for a port of the endpoint's address, without a name or sources.
func (c *clusterPlan) balancer(n *network, port infrav1.Port) *cloudv1.LoadBalancerRule {
	return &cloudv1.LoadBalancerRule{Spec: cloudv1.LoadBalancerRuleSpec{
		ManagedResourceSpec: managedSpec(n.config, c.policies(n)),
		ForProvider: cloudv1.LoadBalancerRuleParameters{
			PublicIPLink: cloudv1.PublicIPLink{PublicIPRef: Follow(c.name(keyAddress))},
			PublicPort:   port.Port, PrivatePort: port.TargetPort, Protocol: "tcp", Algorithm: "roundrobin",
		},
	}}
}

// wantLoadBalancer returns the key of the rule that machines join.
func (c *clusterPlan) wantLoadBalancer(n *network, port infrav1.Port, api bool) (serving string) {
	balancer := c.balancer(n, port)
	rule := &balancer.Spec.ForProvider
	rule.Name, rule.CIDRs = APIRuleName, c.ruleSources(n)
	if !api {
		rule.Name = fmt.Sprintf("%s-%d", c.cluster, port.Port)
	}
	key, serving := c.loadBalancerKey(n, port), c.servingKey(n, port)
	// A ready rule proves nothing: CloudStack checks the port only once the network has a router.
	if port.Port == cloudv1.StatisticsPort {
		c.warn(problem.New(cloudv1.ReasonReservedPort, "%s: %s", portField(api), cloudv1.StatisticsPortReason).At("spec." + portField(api)))
	}
	if serving != key {
		c.keep(serving)
		if c.checkRuleSources(n) != nil {
			return serving
		}
		key = keyPrefixTrial + key
		rule.Name, rule.PublicPort = fmt.Sprintf("%s-%d-trial", c.cluster, port.Port), c.sparePort(port)
		if trial := As[cloudv1.LoadBalancerRule](c.observed, key); c.has(key) {
			rule.PublicPort = trial.Spec.ForProvider.PublicPort
		}
	}
	rule.NetworkRef = As[cloudv1.LoadBalancerRule](c.observed, key).Spec.ForProvider.NetworkRef
	// A tier that is still to be made cannot be awaited by the preflight that admits it.
	if rule.NetworkRef == nil && n.found.VPCID != "" && (n.found.ID != "" || n.admitted) {
		rule.NetworkRef = Follow(c.name(n.part))
	}
	c.want(cloudv1.PartEndpoint, key, balancer)
	return serving
}
