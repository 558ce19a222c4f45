package compose

import (
	"cmp"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

const (
	keyAddress = "address"
	// Without conserve mode, source NAT and SSH each need an address besides the endpoint's.
	keySourceNAT = "source-nat"
	// KeySSHAddress is that of the one address that a living cluster can do without.
	KeySSHAddress = "ssh-address"
)

// natNetwork returns the network whose router carries the endpoint, if there is one. That stays the
// same even if its failure domain leaves the spec.
func (c *clusterPlan) natNetwork() *network {
	var first *network
	current := c.address.Spec.ForProvider.NetworkRef
	for _, n := range c.all {
		if !n.admitted || c.external || c.servedElsewhere() || !n.found.Type.BehindNAT() || len(n.domains) == 0 && n.found.ID == "" {
			continue
		}
		if current != nil && current.Name == c.name(n.part) {
			return n
		}
		first = cmp.Or(first, n)
	}
	return first
}

// ports returns the endpoint's ports with their targets, the API's first.
func (c *clusterPlan) ports() []infrav1.Port {
	ports := []infrav1.Port{
		{Port: c.xr.Spec.Endpoint().Port, TargetPort: cmp.Or(c.xr.Spec.Binding.APIServerPort, infrav1.DefaultAPIServerPort)},
	}
	for _, port := range c.xr.Spec.LoadBalancer.AdditionalPorts {
		ports = append(ports, infrav1.Port{Port: port.Port, TargetPort: cmp.Or(port.TargetPort, port.Port)})
	}
	return ports
}

// sources returns who may reach the endpoint. Its own nodes arrive from their own addresses or
// from the source NAT address, depending on the router, so both are let in.
func (c *clusterPlan) sources(n *network) (cidrs []cloudv1.CIDR, complete bool) {
	allowed := normalCIDRs(c.xr.Spec.LoadBalancer.AllowedCIDRs)
	if !n.found.Type.BehindNAT() || slices.Contains(allowed, cloudv1.Anywhere) {
		return allowed, true
	}
	sourceNAT := n.found.SourceNATAddress
	if address := c.address.Status.AtProvider; address.SourceNAT {
		sourceNAT = address.Address
	}
	if sourceNAT == "" || n.found.CIDR == "" {
		return allowed, false
	}
	own := []infrav1.CIDR{infrav1.CIDR(sourceNAT + "/32"), infrav1.CIDR(n.found.CIDR)}
	return normalCIDRs(slices.Concat(c.xr.Spec.LoadBalancer.AllowedCIDRs, own)), true
}

func (c *clusterPlan) sshSources() []cloudv1.CIDR {
	if cidrs := c.xr.Spec.SSH.AllowedCIDRs; len(cidrs) > 0 {
		return normalCIDRs(cidrs)
	}
	return normalCIDRs(c.xr.Spec.LoadBalancer.AllowedCIDRs)
}

// normalCIDRs spells an allow-list in one way, so that reordering it replaces no rule.
func normalCIDRs(list []infrav1.CIDR) []cloudv1.CIDR {
	cidrs := make([]cloudv1.CIDR, len(list))
	for i, cidr := range list {
		cidrs[i] = cloudv1.CIDR(cidr)
		if prefix, err := netip.ParsePrefix(string(cidr)); err == nil {
			cidrs[i] = cloudv1.CIDR(prefix.Masked().String())
		}
	}
	if len(cidrs) == 0 || slices.Contains(cidrs, cloudv1.Anywhere) {
		return []cloudv1.CIDR{cloudv1.Anywhere}
	}
	slices.Sort(cidrs)
	return slices.Compact(cidrs)
}

// wantEndpoint renders the public address and the rules on it, and describes them once the
// address is held and every rule is known.
func (c *clusterPlan) wantEndpoint() *infrav1.PublicEndpoint {
	defer func() {
		if !c.settled.Has(cloudv1.PartEndpoint) {
			c.keepPart(cloudv1.PartEndpoint)
		}
	}()
	// Naming the address pins it: were it lost, no other would do.
	address := &cloudv1.PublicIP{Spec: cloudv1.PublicIPSpec{ForProvider: cloudv1.PublicIPParameters{Address: c.xr.Spec.Endpoint().Host}}}
	n := c.natNetwork()
	if n == nil {
		if c.servedElsewhere() {
			c.settled.Insert(cloudv1.PartEndpoint)
		}
		first := c.networks[0]
		if first.checksAddress && !c.has(keyAddress) {
			address.Spec.ManagedResourceSpec = managedSpec(first.config, NeverCreate)
			c.want(cloudv1.PartEndpoint, keyAddress, address)
		}
		if first.checksPort {
			c.wantLoadBalancer(first, c.ports()[0], true)
		}
		return nil
	}

	address.Spec.ManagedResourceSpec = managedSpec(n.config, Manage)
	hasSourceNAT := c.wantSourceNAT(n)
	switch current := c.address.Spec.ForProvider; {
	case current.VPCID != "" || current.NetworkRef != nil:
		address.Spec.ForProvider.VPCID, address.Spec.ForProvider.NetworkRef = current.VPCID, current.NetworkRef
	case !c.usable(n) || !hasSourceNAT:
		return nil
	case n.found.VPCID != "":
		address.Spec.ForProvider.VPCID = n.found.VPCID
	default:
		address.Spec.ForProvider.NetworkRef = Follow(c.name(n.part))
	}
	c.want(cloudv1.PartEndpoint, keyAddress, address)

	held := c.address.Status.AtProvider.Address
	sources, complete := c.sources(n)
	if held == "" || !c.ready(keyAddress) || !complete || !c.usable(n) {
		return nil
	}
	public := &infrav1.PublicEndpoint{Address: held, PublicIP: c.name(keyAddress), InVPC: n.found.VPCID != ""}
	for i, port := range c.ports() {
		public.LoadBalancerRules = append(public.LoadBalancerRules, c.name(c.wantLoadBalancer(n, port, i == 0)))
	}
	if c.sshAddress(n) == KeySSHAddress {
		ssh := address.DeepCopy()
		ssh.ObjectMeta, ssh.Spec.ForProvider.Address = metav1.ObjectMeta{}, ""
		public.SSHPublicIP = c.name(KeySSHAddress)
		c.want(cloudv1.PartEndpoint, KeySSHAddress, ssh)
	}
	if !public.InVPC {
		c.wantFirewall(n, sources)
	}
	if c.xr.Spec.SSH.Enabled && (public.InVPC || c.sshIsOpen(n)) {
		public.OpenSSHPorts = c.xr.Spec.SSH.Range()
	}
	c.settled.Insert(cloudv1.PartEndpoint)
	return public
}

// wantSourceNAT keeps the endpoint from getting a network's first address, where that one can have no other purpose.
// Nor must a reserved address be the first, which CloudStack releases with the network.
func (c *clusterPlan) wantSourceNAT(n *network) (done bool) {
	reserved := c.address.Status.Reserved || c.has(keySourceNAT)
	if !n.found.SinglePurposeAddresses && !reserved || n.found.VPCID != "" {
		return true
	}
	if !c.usable(n) {
		return false
	}
	first := cloudv1.PublicIPParameters{
		NetworkLink: cloudv1.NetworkLink{NetworkRef: Follow(c.name(n.part))}, Address: n.found.SourceNATAddress,
	}
	if first.Address == "" {
		first.Beside = c.xr.Spec.Endpoint().Host
	}
	if c.has(keySourceNAT) {
		current := As[cloudv1.PublicIP](c.observed, keySourceNAT).Spec.ForProvider
		first.Address, first.Beside = current.Address, current.Beside
	}
	c.want(cloudv1.PartEndpoint, keySourceNAT, &cloudv1.PublicIP{Spec: cloudv1.PublicIPSpec{
		ManagedResourceSpec: managedSpec(n.config, Manage), ForProvider: first,
	}})
	return c.ready(keySourceNAT)
}

// sshAddress returns the key of the address from which SSH is forwarded.
func (c *clusterPlan) sshAddress(n *network) string {
	if c.xr.Spec.SSH.Enabled && n.found.SinglePurposeAddresses {
		return KeySSHAddress
	}
	return keyAddress
}

// hosted reports whether the control plane runs outside the cluster's machines, and brings its own endpoint.
func (c *clusterPlan) hosted() bool {
	return c.xr.Spec.Binding.ControlPlane == infrav1.ControlPlaneHosted
}

// servedElsewhere reports whether the endpoint needs no public address and no load balancer of ours.
func (c *clusterPlan) servedElsewhere() bool {
	return c.hosted() || c.xr.Spec.LoadBalancer.Type == infrav1.EndpointExternal
}

// endpointIsForeign reports whether a new cluster behind NAT, whose control plane may run elsewhere, has an
// endpoint that CloudStack cannot give it. With any other control plane, that is a mistake.
func (c *clusterPlan) endpointIsForeign() bool {
	binding, host, n := c.xr.Spec.Binding, c.xr.Spec.Endpoint().Host, c.networks[0]
	if binding.ControlPlane != infrav1.ControlPlaneUnknown || len(binding.FoundParts) > 0 || n.admitted ||
		c.servedElsewhere() || host == "" || !n.found.Type.BehindNAT() {
		return false
	}
	unavailable := c.address.GetCondition(cloudv1.TypeBlocked).Reason == cloudv1.ReasonAddressUnavailable
	return !isIPv4(host) || unavailable && c.address.Status.AtProvider.Address == ""
}

// RecordForeignEndpoint puts that finding in the binding, where it lasts even if the address becomes free one day.
func RecordForeignEndpoint(xr *infrav1.CloudStackCluster) {
	if binding := xr.Spec.Binding; xr.Status.ForeignEndpoint && binding != nil && binding.ControlPlane == infrav1.ControlPlaneUnknown {
		binding.ControlPlane = infrav1.ControlPlaneHosted
	}
}

func isIPv4(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Is4()
}
