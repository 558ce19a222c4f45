package compose

import (
	"fmt"
	"slices"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// guarded reports whether a network's machines need a security group of the cluster's. In the account's
// default group, nothing reaches them, not even the other machines.
func (c *clusterPlan) guarded(n *network) bool {
	return c.xr.Spec.Binding.SecurityGroups && !c.external && n.found.Offers(cloudv1.ServiceSecurityGroup)
}

// securityKey is the same for all networks that are reached with one config, since a group spans zones.
func securityKey(n *network) string { return "security-" + digest(n.configKey) }

func (c *clusterPlan) wantSecurityGroups() {
	known := true
	for _, n := range c.all {
		known = known && (n.found.Type != "" || len(n.domains) == 0 && !n.occupied)
		if !c.guarded(n) {
			continue
		}
		openings, complete := c.ingress(n)
		if !complete || !n.admitted && len(n.domains) > 0 {
			known = false
			continue
		}
		group := cloudv1.NodeSecurityGroupParameters{
			Name: fmt.Sprintf("%.200s-nodes-%s", c.cluster, digest(c.xr.Namespace, c.xr.Name, n.configKey)),
		}
		for _, o := range slices.CompactFunc(openings, func(a, b opening) bool { return a.digest("") == b.digest("") }) {
			group.Ingress = append(group.Ingress, cloudv1.Opening{Protocol: o.Protocol, Port: o.StartPort, CIDRs: o.CIDRs})
		}
		c.want(partSecurity, securityKey(n), &cloudv1.NodeSecurityGroup{Spec: cloudv1.NodeSecurityGroupSpec{
			ManagedResourceSpec: managedSpec(n.config, c.policies(n)), ForProvider: group,
		}})
	}
	if known {
		c.settled.Insert(partSecurity)
	} else {
		c.keepPart(partSecurity)
	}
}
