package services

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
)

const (
	// annotationService has the namespace and name of the Service that a managed resource serves.
	annotationService = "cloudstack.crossplane.io/service"
	// annotationAccepted, on a Service's PublicIP, has the last request that was not refused.
	annotationAccepted = "cloudstack.crossplane.io/accepted"
	// annotationServed is on a CloudStackCluster for as long as any of its Services may have something. A move would lose a status.
	annotationServed = "cloudstack.crossplane.io/services-served"
)

var kinds = []cloudv1.Managed{
	&cloudv1.PublicIP{}, &cloudv1.LoadBalancerRule{}, &cloudv1.PortForwardRule{}, &cloudv1.FirewallRule{}, &cloudv1.NetworkACLRule{},
}

func serviceOf(o client.Object) string { return o.GetAnnotations()[annotationService] }

func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, values...))
	return fmt.Sprintf("%x", sum[:5])
}

// AddressName names a Service's PublicIP, and begins the names of its rules. These names are a stored format. They
// depend on no UID, so the objects that are made after a move or a restore have the same markers.
func AddressName(cluster, service string) string {
	readable := strings.NewReplacer("/", "-", ".", "-").Replace(cluster + "-" + service)
	return fmt.Sprintf("%.150s-%s", readable, digest(cluster, service))
}

// stamp makes an object one of the Service's.
func (s *service) stamp(mg cloudv1.Managed, suffix string) cloudv1.Managed {
	mg.SetNamespace(s.xr.Namespace)
	mg.SetName(AddressName(s.xr.Name, s.key) + suffix)
	mg.SetLabels(map[string]string{clusterv1.ClusterNameLabel: s.xr.Spec.Binding.Cluster, cloudv1.LabelPart: infrav1.PartService})
	mg.SetAnnotations(map[string]string{annotationService: s.key})
	mg.SetOwnerReferences([]metav1.OwnerReference{composite.ControllerRef(s.xr)})
	mg.SetProviderConfigReference(s.network.GetProviderConfigReference().DeepCopy())
	mg.SetManagementPolicies(compose.Manage)
	return mg
}

func (s *service) newAddress(requested string) cloudv1.Managed {
	p := cloudv1.PublicIPParameters{Address: requested, Exclusive: true}
	if network := s.network.Status.AtProvider; network.VPCID != "" {
		p.VPCID = network.VPCID
	} else {
		p.NetworkID = network.ID
	}
	return s.stamp(&cloudv1.PublicIP{Spec: cloudv1.PublicIPSpec{ForProvider: p}}, "")
}

// wantedRules returns the rules of a request, for some VMs.
func (s *service) wantedRules(r request, vms []string) (rules []cloudv1.Managed) {
	network := &s.network.Status.AtProvider
	var tier cloudv1.NetworkLink
	if network.VPCID != "" {
		tier.NetworkID = network.ID
	}
	for _, p := range r.Ports {
		// An address that somebody has released comes back with another ID.
		address := cloudv1.PublicIPLink{PublicIPRef: compose.Follow(s.address.Name)}
		add := func(mg cloudv1.Managed, fixed ...any) {
			suffix := fmt.Sprintf("-%s-%d", p.Protocol, p.Public)
			if len(fixed) > 0 {
				suffix += "-" + digest(fixed...)
			}
			rules = append(rules, s.stamp(mg.DeepCopyObject().(cloudv1.Managed), suffix))
		}

		if vm := s.forwardTarget(vms); r.Forwarded && vm != "" {
			add(&cloudv1.PortForwardRule{Spec: cloudv1.PortForwardRuleSpec{ForProvider: cloudv1.PortForwardRuleParameters{
				PublicIPLink: address, NetworkLink: tier, VirtualMachineLink: cloudv1.VirtualMachineLink{VirtualMachineID: vm},
				Protocol: p.Protocol, PublicPort: p.Public, PrivatePort: p.Node,
			}}})
		} else if !r.Forwarded {
			balancer := cloudv1.LoadBalancerRuleParameters{
				PublicIPLink: address, NetworkLink: tier, Members: &cloudv1.Members{VirtualMachineIDs: vms},
				Protocol: p.Protocol, PublicPort: p.Public, PrivatePort: p.Node, Algorithm: "roundrobin",
			}
			if r.Sticky {
				balancer.Algorithm = "source"
			}
			// A VPC has no firewall, and its router accepts a balanced connection before any ACL sees it.
			if network.VPCID != "" && r.restricted() {
				balancer.CIDRs = r.Sources
			}
			add(&cloudv1.LoadBalancerRule{Spec: cloudv1.LoadBalancerRuleSpec{ForProvider: balancer}})
		}

		switch {
		case network.VPCID == "":
			// CloudStack refuses two rules that share a port and a range, so a list could not be changed without a gap.
			for _, source := range r.Sources {
				add(&cloudv1.FirewallRule{Spec: cloudv1.FirewallRuleSpec{ForProvider: cloudv1.FirewallRuleParameters{
					PublicIPLink: address, Traffic: cloudv1.Traffic{Protocol: p.Protocol, StartPort: p.Public, CIDRs: []cloudv1.CIDR{source}},
				}}}, source)
			}
		case r.Forwarded && compose.TakesEntries(network):
			add(&cloudv1.NetworkACLRule{Spec: cloudv1.NetworkACLRuleSpec{ForProvider: cloudv1.NetworkACLRuleParameters{
				ACLLink: cloudv1.ACLLink{ACLID: network.ACLID}, Direction: cloudv1.Ingress, Action: "Allow",
				Traffic: cloudv1.Traffic{Protocol: p.Protocol, StartPort: p.Node, CIDRs: r.Sources},
			}}}, network.ACLID, p.Node, r.Sources)
		}
	}
	return rules
}

// forwardTarget stays with a VM for as long as it can. Each move interrupts the Service, and a UDP client that keeps
// sending stays with the old VM.
func (s *service) forwardTarget(vms []string) string {
	for _, rule := range s.rules {
		if forward, ok := rule.(*cloudv1.PortForwardRule); ok {
			if vm := forward.Spec.ForProvider.VirtualMachineID; slices.Contains(vms, vm) || slices.Contains(s.able, vm) {
				return vm
			}
		}
	}
	vms = preferring(vms, s.latest(vms).Has)
	if len(vms) == 0 {
		return ""
	}
	return slices.MinFunc(vms, func(a, b string) int { return strings.Compare(digest(s.key, a), digest(s.key, b)) })
}

// updated returns an existing rule with the settings of a wanted one, or nil if CloudStack cannot change it so.
// The name of an opening covers all its settings.
func updated(have, want cloudv1.Managed) cloudv1.Managed {
	next := have.DeepCopyObject().(cloudv1.Managed)
	switch next := next.(type) {
	case *cloudv1.LoadBalancerRule:
		p, wanted := &next.Spec.ForProvider, want.(*cloudv1.LoadBalancerRule).Spec.ForProvider
		if p.PrivatePort != wanted.PrivatePort {
			return nil
		}
		p.Algorithm, p.CIDRs, p.Members = wanted.Algorithm, wanted.CIDRs, wanted.Members
	case *cloudv1.PortForwardRule:
		p, wanted := next.Spec.ForProvider, want.(*cloudv1.PortForwardRule).Spec.ForProvider
		if p.PrivatePort != wanted.PrivatePort || p.VirtualMachineID != wanted.VirtualMachineID {
			return nil
		}
	}
	return next
}

// isOpening tells the rules that let sources in from those that lead to VMs.
func isOpening(rule cloudv1.Managed) bool {
	switch rule.(type) {
	case *cloudv1.FirewallRule, *cloudv1.NetworkACLRule:
		return true
	}
	return false
}

// vmsOf returns the VMs that a rule leads to, or is about to.
func vmsOf(rule cloudv1.Managed) []string {
	switch rule := rule.(type) {
	case *cloudv1.LoadBalancerRule:
		return slices.Concat(rule.Spec.ForProvider.Members.IDs(), rule.Status.AtProvider.Members.IDs())
	case *cloudv1.PortForwardRule:
		return []string{rule.Spec.ForProvider.VirtualMachineID}
	}
	return nil
}
