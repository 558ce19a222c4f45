// Package reference fills in the IDs that managed resources take from one
// another, within a namespace. Crossplane's own resolver cannot wake an object
// when its target changes, and takes a target that is not ready for an error.
package reference

import (
	"reflect"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
)

// Link points at the fields of a spec that name other managed resources.
type Link struct {
	kind     string
	selector *xpv2.Selector

	// A link has either one target,
	id  *string
	ref **xpv2.Reference
	// or several.
	ids  *[]string
	refs *[]xpv2.Reference

	// movable links may pass to another object. The schema refuses that to the rest.
	movable bool
}

// To returns the link in a pointer to one of the API's link types. For anything else it returns the zero Link.
func To(fields any) Link {
	switch l := fields.(type) {
	case *v1alpha1.NetworkLink:
		return Link{kind: "Network", id: &l.NetworkID, ref: &l.NetworkRef, selector: l.NetworkSelector}
	case *v1alpha1.VirtualMachineNetwork:
		return Link{kind: "Network", id: &l.NetworkID, ref: &l.NetworkRef, selector: l.NetworkSelector}
	case *v1alpha1.VPCLink:
		return Link{kind: "VPC", id: &l.VPCID, ref: &l.VPCRef, selector: l.VPCSelector}
	case *v1alpha1.ACLLink:
		return Link{kind: "NetworkACL", id: &l.ACLID, ref: &l.ACLRef, selector: l.ACLSelector}
	case *v1alpha1.PublicIPLink:
		return Link{kind: "PublicIP", id: &l.PublicIPID, ref: &l.PublicIPRef, selector: l.PublicIPSelector}
	case *v1alpha1.LoadBalancerRuleLink:
		return Link{kind: "LoadBalancerRule", id: &l.LoadBalancerRuleID, ref: &l.LoadBalancerRuleRef, selector: l.LoadBalancerRuleSelector}
	case *v1alpha1.VirtualMachineLink:
		return Link{kind: "VirtualMachine", id: &l.VirtualMachineID, ref: &l.VirtualMachineRef, selector: l.VirtualMachineSelector}
	case *v1alpha1.CKSClusterLink:
		return Link{kind: "CKSCluster", id: &l.CKSClusterID, ref: &l.CKSClusterRef, selector: l.CKSClusterSelector}
	}
	return Link{}
}

// Embedded returns the links among the fields of an addressable struct, in their order.
func Embedded(parameters reflect.Value) (links []Link) {
	for i := range parameters.NumField() {
		if link := To(parameters.Field(i).Addr().Interface()); link.kind != "" {
			links = append(links, link)
		}
	}
	return links
}

// AffinityGroups links a VM to its AffinityGroups.
func AffinityGroups(p *v1alpha1.VirtualMachineParameters) Link {
	return Link{kind: "AffinityGroup", ids: &p.AffinityGroupIDs, refs: &p.AffinityGroupRefs, selector: p.AffinityGroupSelector}
}

// Movable lets a selector that always resolves pick another object later.
func (l Link) Movable() Link {
	l.movable = true
	return l
}

// Unresolved reports whether the link names an object whose ID is not known yet.
func (l Link) Unresolved() bool {
	if l.id == nil {
		return len(*l.ids) == 0 && (len(*l.refs) > 0 || l.selector != nil)
	}
	return *l.id == "" && (*l.ref != nil || l.selector != nil)
}
