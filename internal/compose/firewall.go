package compose

import (
	"fmt"
	"slices"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

const keyPrefixFirewall = "firewall-"

// firewallRule returns the rule that opens some ports of one of the cluster's addresses to one source.
func (c *clusterPlan) firewallRule(
	n *network, address string, first, last int32, source cloudv1.CIDR,
) (key string, _ *cloudv1.FirewallRule) {
	o := opening{cloudv1.Ingress, cloudv1.Traffic{Protocol: "tcp", StartPort: first, EndPort: last, CIDRs: []cloudv1.CIDR{source}}}
	return fmt.Sprintf("%s%d-%s", keyPrefixFirewall, first, o.digest(address)), &cloudv1.FirewallRule{Spec: cloudv1.FirewallRuleSpec{
		ManagedResourceSpec: managedSpec(n.config, Manage),
		ForProvider: cloudv1.FirewallRuleParameters{
			PublicIPLink: cloudv1.PublicIPLink{PublicIPRef: Follow(c.name(address))}, Traffic: o.Traffic,
		},
	}}
}

func (c *clusterPlan) wantFirewall(n *network, sources []cloudv1.CIDR) {
	open := func(address string, first, last int32, cidrs []cloudv1.CIDR, allowed bool) {
		for _, source := range cidrs {
			switch key, rule := c.firewallRule(n, address, first, last, source); {
			case c.has(key), allowed && c.triedAddedPorts(n, address, rule):
				c.want(cloudv1.PartEndpoint, key, rule)
			case !allowed:
				c.spared.Insert(c.standing(fmt.Sprintf("%s%d-", keyPrefixFirewall, first))...)
			}
		}
	}
	// A port is opened only once its rule is ours: on a shared address it might be another cluster's.
	ours := func(port infrav1.Port) bool { return c.ready(c.servingKey(n, port)) }
	for _, port := range c.ports() {
		open(keyAddress, port.Port, port.Port, sources, ours(port))
	}
	if ssh := c.xr.Spec.SSH; ssh.Enabled {
		first, last := ssh.Ports()
		open(c.sshAddress(n), first, last, c.sshSources(), ours(c.ports()[0]))
	}
}

func (c *clusterPlan) sshIsOpen(n *network) bool {
	first, last := c.xr.Spec.SSH.Ports()
	return !slices.ContainsFunc(c.sshSources(), func(source cloudv1.CIDR) bool {
		key, _ := c.firewallRule(n, c.sshAddress(n), first, last, source)
		return !c.ready(key)
	})
}

// triedAddedPorts is for a range that overlaps the one before it. CloudStack has no room for both, so the old rule must go first.
// It does so only after CloudStack has made trial rules for the ports that are new.
func (c *clusterPlan) triedAddedPorts(n *network, address string, rule *cloudv1.FirewallRule) bool {
	asked, tried := rule.Spec.ForProvider, true
	for _, key := range c.standing(keyPrefixFirewall) {
		old := As[cloudv1.FirewallRule](c.observed, key).Spec.ForProvider
		if c.wanted[key] != nil || old.PublicIPRef == nil || old.PublicIPRef.Name != asked.PublicIPRef.Name ||
			!collide(old.Traffic, asked.Traffic) {
			continue
		}
		for _, added := range [][2]int32{{asked.StartPort, old.StartPort - 1}, {old.EndPort + 1, asked.EndPort}} {
			if added[0] > added[1] {
				continue
			}
			trialKey, trial := c.firewallRule(n, address, added[0], added[1], asked.CIDRs[0])
			trialKey = keyPrefixTrial + trialKey
			c.want(cloudv1.PartEndpoint, trialKey, trial)
			// A rule that is somebody else's would be in the way too.
			if !c.ready(trialKey) || !isOwned(c.observed[trialKey]) {
				tried = false
				c.spared.Insert(key)
			}
		}
	}
	return tried
}
