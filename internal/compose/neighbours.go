package compose

import (
	"k8s.io/apimachinery/pkg/util/sets"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// openedForNeighbours refuses a new network on which the cluster's rules would act for others, or theirs for it. Egress rules,
// routing firewall rules and ACL items are all for a whole network.
func (c *clusterPlan) openedForNeighbours() *problem.Problem {
	_, adopting := c.xr.Annotations[infrav1.AnnotationAdopting]
	for _, n := range c.networks {
		if n.admitted || adopting || n.found.ID == "" {
			continue
		}
		if shielded := n.object.Status.ShieldedVMs; shielded > 0 {
			return unsupported("network %q has %d other VMs, which the cluster's egress rules would let out too; "+
				"use a network of its own, or first let TCP and UDP out yourself", n.label(), shielded)
		}
		f := c.networkFilter(n)
		for _, o := range f.asked {
			if theirs := f.openedByOtherClusters(o); len(theirs) > 0 && !theirs.Equal(f.sourcesOf(o)) {
				return unsupported("another cluster on network %q opens port %d to other sources, and each would get "+
					"the other's; give both the same allowedCIDRs, or use a network of its own", n.label(), o.StartPort)
			}
		}
	}
	return nil
}

// openedByOtherClusters returns the sources that their rules let in on an opening's port.
func (f filter) openedByOtherClusters(o opening) sets.Set[cloudv1.CIDR] {
	sources := sets.New[cloudv1.CIDR]()
	for _, r := range f.matching(o) {
		if r.Managed && !r.Deny && r.Direction == cloudv1.Ingress && r.StartPort == r.EndPort {
			for _, cidr := range r.CIDRs {
				sources.Insert(cloudv1.CIDR(cidr))
			}
		}
	}
	return sources
}

// sourcesOf returns all that are asked for on an opening's port.
func (f filter) sourcesOf(o opening) sets.Set[cloudv1.CIDR] {
	sources := sets.New[cloudv1.CIDR]()
	for _, other := range f.asked {
		if other.direction == o.direction && other.StartPort == o.StartPort {
			sources.Insert(other.CIDRs...)
		}
	}
	return sources
}
