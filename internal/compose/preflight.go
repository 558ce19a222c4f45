package compose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// A network's children start without the Create policy, and report what is or would be in
// CloudStack. Only when all networks together can serve the cluster are they admitted, and created.

// annotationAdmitted makes admission last, so that a later mistake in the spec stops only what
// is new. After a move or a restore it is gone, and the binding's occupied parts stand in for it.
const annotationAdmitted = "cloudstack.crossplane.io/admitted"

// The settings that refusals and warnings point at.
const (
	fieldDomains  = "spec.failureDomains"
	fieldEndpoint = "spec.controlPlaneEndpoint"
)

func unsupported(format string, args ...any) *problem.Problem {
	return problem.New(infrav1.ReasonUnsupportedOnNetwork, format, args...).At("spec")
}

func invalidEndpoint(format string, args ...any) *problem.Problem {
	return problem.New(infrav1.ReasonEndpointInvalid, format, args...).At(fieldEndpoint)
}

// Admitted reports whether a Network has passed the preflight.
func Admitted(child Object) bool { return child.GetAnnotations()[annotationAdmitted] == "true" }

func admit(child Object) { meta.AddAnnotations(child, map[string]string{annotationAdmitted: "true"}) }

// preflight admits the networks if it can, and returns the reason if the spec cannot work.
func (c *clusterPlan) preflight() *problem.Problem {
	if c.external {
		return cmp.Or(c.missingNetwork(), c.settingOfExternalManager())
	}
	if refusal := c.untrackedVMs(); refusal != nil {
		c.handsOff = true
		return refusal
	}
	// A removed domain's network with machines may be the one that carries the endpoint.
	if c.endpointPending() || slices.ContainsFunc(c.all, func(n *network) bool {
		return (n.found.Type == "" || !n.admitted && awaitsVPC(c.observed[n.part], c.observed)) && (len(n.domains) > 0 || n.occupied)
	}) {
		return nil
	}
	c.foreignEndpoint = c.endpointIsForeign()
	if c.foreignEndpoint {
		return problem.New(infrav1.ReasonProvisioning,
			"the endpoint is none of CloudStack's addresses, so the control plane is taken to run elsewhere")
	}
	if refusal := cmp.Or(c.incompatibleNetworks(), c.unfitNetwork(), c.unsupportedSetting(), c.unenforceableAllowList(),
		c.unsuitableEndpoint(), c.unfitBalancer(), c.unreachableVirtualIP(), c.impossibleRange(), c.overlappingRanges(),
		c.openedForNeighbours()); refusal != nil {
		return refusal
	}
	if first := c.networks[0]; first.found.Type.BehindNAT() && !first.admitted && c.xr.Spec.Endpoint().Host != "" && !c.servedElsewhere() {
		if usable, refusal := c.preflightAddress(first); !usable {
			return refusal
		}
	}
	for _, n := range c.networks {
		c.warnOfRange(n)
		c.warnOfRouter(n)
		n.admitted = true
	}
	return nil
}

// running reports whether the cluster is past the point where a refusal could spare anybody anything.
func (c *clusterPlan) running() bool {
	return c.xr.Status.Initialization.Provisioned || len(c.xr.Spec.Binding.OccupiedParts) > 0
}

func (c *clusterPlan) missingNetwork() *problem.Problem {
	for _, n := range c.networks {
		if n.found.Type != "" && n.found.ID == "" {
			return problem.New(infrav1.ReasonNetworkMissing,
				"network %q of failure domain %s was not found, and an externally managed cluster creates none",
				n.label(), n.domains[0]).At(fieldDomains)
		}
	}
	return nil
}

func (c *clusterPlan) settingOfExternalManager() *problem.Problem {
	if spec := c.xr.Spec; spec.SSH.Enabled || len(spec.LoadBalancer.AllowedCIDRs)+len(spec.LoadBalancer.AdditionalPorts) > 0 {
		return unsupported("ssh and loadBalancer cannot take effect on an externally managed cluster; remove them")
	}
	return nil
}

// incompatibleNetworks refuses a network behind NAT beside any other: a load balancer rule has
// members in one network only, and machines in the others could not reach those.
func (c *clusterPlan) incompatibleNetworks() *problem.Problem {
	for _, nat := range append([]*network{c.natNetwork()}, c.networks...) {
		if nat == nil || !nat.found.Type.BehindNAT() {
			continue
		}
		for _, other := range c.networks {
			if !nat.same(other) {
				return problem.New(infrav1.ReasonNetworksIncompatible,
					"network %q of failure domain %s is behind NAT, so it cannot share one endpoint with network %q of failure domain %s; "+
						"use one network, or only shared and routed ones", nat.label(), nat.spec.Name, other.label(), other.spec.Name).At(fieldDomains)
			}
		}
	}
	return nil
}

// unfitNetwork refuses a new network on which machines would run and never join.
func (c *clusterPlan) unfitNetwork() *problem.Problem {
	for _, n := range c.networks {
		found := n.found
		if found.ZoneNetworking == cloudv1.ZoneBasic {
			return unsupported("the zone of failure domain %s has basic networking, which is not supported; use an advanced zone", n.spec.Name)
		}
		// Only a layer 2 network can have no service. Of any other, nothing is known then.
		if n.admitted || found.Services == "" && found.Type != cloudv1.NetworkL2 {
			continue
		}
		needed := map[string]bool{
			cloudv1.ServiceUserData:       true,
			cloudv1.ServiceFirewall:       found.Type == cloudv1.NetworkIsolated,
			cloudv1.ServiceLoadBalancer:   found.Type.BehindNAT() && !c.servedElsewhere(),
			cloudv1.ServicePortForwarding: found.Type.BehindNAT() && c.xr.Spec.SSH.Enabled,
		}
		maps.DeleteFunc(needed, func(service string, isNeeded bool) bool { return !isNeeded || found.Offers(service) })
		if len(needed) > 0 {
			return unsupported("the offering of network %q lacks services that the cluster needs: %s; use another",
				n.label(), strings.Join(slices.Sorted(maps.Keys(needed)), ", "))
		}
	}
	return nil
}

func (c *clusterPlan) unsupportedSetting() *problem.Problem {
	spec := c.xr.Spec
	translates := slices.ContainsFunc(spec.LoadBalancer.AdditionalPorts, func(p infrav1.Port) bool {
		return p.TargetPort != 0 && p.TargetPort != p.Port
	})
	for _, n := range c.networks {
		filtered := !c.hosted() && (n.found.Type == cloudv1.NetworkRouted || c.guarded(n))
		var setting string
		switch {
		case n.found.Type.BehindNAT() && !c.servedElsewhere():
			continue
		case spec.SSH.Enabled && !c.guarded(n):
			setting = "ssh.enabled"
		case translates:
			setting = "loadBalancer.additionalPorts[].targetPort"
		case !filtered && len(spec.LoadBalancer.AllowedCIDRs) > 0:
			setting = "loadBalancer.allowedCIDRs"
		case !filtered && len(spec.LoadBalancer.AdditionalPorts) > 0:
			setting = "loadBalancer.additionalPorts"
		default:
			continue
		}
		field := "spec." + strings.TrimSuffix(setting, "[].targetPort")
		if c.hosted() || n.found.Type.BehindNAT() {
			return unsupported("%s cannot take effect while something else serves the endpoint; remove it", setting).At(field)
		}
		return unsupported("%s cannot take effect on network %q, whose type is %s; remove it",
			setting, n.label(), n.found.Type).At(field)
	}
	return nil
}

// unenforceableAllowList refuses a list that only a tier's ACL could enforce, where that ACL lets all in.
func (c *clusterPlan) unenforceableAllowList() *problem.Problem {
	spec := c.xr.Spec
	for _, n := range c.networks {
		if n.found.Ownership != cloudv1.Borrowed || n.found.ACLName != cloudv1.ACLDefaultAllow {
			continue
		}
		what, sources := "the endpoint", normalCIDRs(spec.LoadBalancer.AllowedCIDRs)
		if n.found.Type.BehindNAT() {
			// There the endpoint's list is part of the load balancer rule.
			what, sources = "SSH", c.sshSources()
		}
		if (spec.SSH.Enabled || !n.found.Type.BehindNAT()) && sources[0] != cloudv1.Anywhere {
			return unsupported("the allowedCIDRs of %s cannot take effect on tier %q, whose ACL list is %s; give it a list of its own",
				what, n.label(), cloudv1.ACLDefaultAllow)
		}
	}
	return nil
}

func (c *clusterPlan) unsuitableEndpoint() *problem.Problem {
	n, host := c.networks[0], c.xr.Spec.Endpoint().Host
	switch {
	case c.hosted(), host != "" && (c.servedElsewhere() || !n.found.Type.BehindNAT()):
		return nil
	case c.servedElsewhere():
		return invalidEndpoint("loadBalancer.type is External; set controlPlaneEndpoint.host to the address or DNS name that serves the API")
	case !n.found.Type.BehindNAT():
		return invalidEndpoint("network %q is of type %s and has no load balancer; set controlPlaneEndpoint.host to a virtual IP or a DNS name",
			n.label(), n.found.Type)
	}
	if host != "" && !isIPv4(host) {
		return invalidEndpoint(
			"network %q is behind NAT, so controlPlaneEndpoint.host must be one of the zone's public IPv4 addresses or empty, not %q; "+
				"if something else serves it, set loadBalancer.type to External, and otherwise create the cluster again, "+
				"as a host cannot be changed", n.label(), host)
	}
	return nil
}

// preflightAddress checks that the given address is free, or already serves the network.
func (c *clusterPlan) preflightAddress(n *network) (usable bool, refusal *problem.Problem) {
	if c.address.Spec.ForProvider.Address == "" && c.has(keyAddress) {
		return true, nil // We acquired it ourselves.
	}
	n.checksAddress = true
	found := c.address.Status.AtProvider
	switch {
	case found.State == cloudv1.PublicIPFree:
		return true, nil
	case found.SourceNAT && (found.VPCID != "" || found.NetworkID == n.found.ID && n.found.SinglePurposeAddresses):
		return false, invalidEndpoint(
			"%s is a source NAT address, which takes no load balancer rule in a VPC or without conserve mode; use another address", found.Address)
	case found.VPCID != "" && found.VPCID == n.found.VPCID, found.NetworkID != "" && found.NetworkID == n.found.ID:
		return c.preflightPort(n)
	case found.ID == "":
		return false, nil
	}
	return false, problem.New(infrav1.ReasonEndpointInUse, "public address %s is in use, and not by network %q",
		found.Address, n.label()).At(fieldEndpoint)
}

// preflightPort checks that the API's port on an address in use is free, or already this cluster's.
func (c *clusterPlan) preflightPort(n *network) (usable bool, refusal *problem.Problem) {
	if _, complete := c.sources(n); !complete && n.found.VPCID != "" {
		// The rule's sources, and so its key, depend on the tier. A conflict shows once that is made.
		return n.found.ID == "", nil
	}
	n.checksPort = true
	rule := As[cloudv1.LoadBalancerRule](c.observed, c.loadBalancerKey(n, c.ports()[0]))
	if blocked := rule.GetCondition(cloudv1.TypeBlocked); blocked.Reason == cloudv1.ReasonConflict {
		return false, problem.New(infrav1.ReasonEndpointInUse, "%s", blocked.Message).At(fieldEndpoint)
	}
	return IsReady(rule) || rule.Status.AtProvider.State == cloudv1.LoadBalancerRuleFree, nil
}
