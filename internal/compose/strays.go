package compose

import (
	"cmp"
	"math"
	"slices"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// partStray has the children that stand for rules of an earlier spec, only in order to delete them.
const partStray = "stray"

// wantStrays removes the rules that the cluster made for a spec which it no longer has, and whose objects were lost, as in a
// restore. A rule's key follows from its settings, so a child with that key has its marker. Somebody else's rule has another, and stays.
func (c *clusterPlan) wantStrays() {
	c.settled.Insert(partStray)
	for _, n := range c.networks {
		if n == c.natNetwork() && c.replacesStrays(cloudv1.PartEndpoint) {
			for _, address := range []string{keyAddress, KeySSHAddress} {
				for _, stray := range As[cloudv1.PublicIP](c.observed, address).Status.StrayRules {
					c.lookFor(c.strayOnAddress(n, address, stray))
				}
			}
		}
		if n.checksPort {
			c.wantStrayOnAPIPort(n)
		}
		if n.admitted && c.replacesStrays(n.part) {
			for _, stray := range n.object.Status.StrayRules {
				c.lookFor(c.strayOnNetwork(n, stray))
			}
		}
	}
}

// wantStrayOnAPIPort is for the preflight, which would otherwise take the cluster's own earlier rule for somebody else's.
func (c *clusterPlan) wantStrayOnAPIPort(n *network) {
	api := c.ports()[0]
	for _, stray := range c.address.Status.StrayRules {
		if stray.Kind == "LoadBalancerRule" && stray.StartPort == api.Port && inConflict(c.observed[c.loadBalancerKey(n, api)]) {
			c.lookFor(c.strayOnAddress(n, keyAddress, stray))
		}
	}
}

// replacesStrays reports whether all that a part wants is in force, or can be only once a stray has made room.
func (c *clusterPlan) replacesStrays(part string) bool {
	return c.settled.Has(part) &&
		!slices.ContainsFunc(c.keysOf(part), func(key string) bool { return !c.ready(key) && !inConflict(c.observed[key]) })
}

// lookFor wants a child until it has found its rule. It is then retired, and takes the rule along.
func (c *clusterPlan) lookFor(key string, rule cloudv1.Managed) {
	if rule == nil || c.has(key) && (PartOf(c.observed[key]) != partStray || isOwned(c.observed[key])) {
		return
	}
	rule.SetManagementPolicies(NeverCreate)
	cloudv1.SetMayExist(rule)
	c.want(partStray, key, rule)
}

func (c *clusterPlan) strayOnAddress(n *network, address string, stray cloudv1.StrayRule) (key string, _ cloudv1.Managed) {
	switch {
	case stray.Protocol != "tcp" || stray.StartPort == 0:
	case stray.Kind == "FirewallRule" && len(stray.CIDRs) == 1:
		return c.firewallRule(n, address, stray.StartPort, cmp.Or(stray.EndPort, stray.StartPort), stray.CIDRs[0])
	case stray.Kind == "LoadBalancerRule" && address == keyAddress:
		port := infrav1.Port{Port: stray.StartPort, TargetPort: stray.PrivatePort}
		balancer := c.balancer(n, port)
		rule := &balancer.Spec.ForProvider
		if !slices.Contains(stray.CIDRs, cloudv1.Anywhere) {
			rule.CIDRs = stray.CIDRs
		}
		if n.found.VPCID != "" {
			rule.NetworkRef = Follow(c.name(n.part))
		}
		return balancerKey(port, rule.CIDRs), balancer
	}
	return "", nil
}

func (c *clusterPlan) strayOnNetwork(n *network, stray cloudv1.StrayRule) (key string, _ cloudv1.Managed) {
	o := opening{cloudv1.Ingress, cloudv1.Traffic{Protocol: stray.Protocol, CIDRs: stray.CIDRs}}
	spec := managedSpec(n.config, NeverCreate)
	// A cluster opens one port, or else all.
	switch whole := stray.StartPort == 0 || stray.StartPort == 1 && stray.EndPort == math.MaxUint16; {
	case !slices.Contains([]string{"tcp", "udp", "icmp", "all"}, stray.Protocol):
		return "", nil
	case !whole && stray.Protocol == "tcp" && stray.StartPort == cmp.Or(stray.EndPort, stray.StartPort):
		o.StartPort = stray.StartPort
	case !whole:
		return "", nil
	}
	if n.found.VPCID != "" {
		return aclRule(n.found.ACLID, spec, o)
	}
	return c.routingRule(n, spec, o)
}
