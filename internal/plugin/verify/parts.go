package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

// A part is one managed resource of the trial.
type part struct {
	name    string
	object  cloudv1.Managed
	summary string
	// needs names the parts that must be ready first.
	needs []string
	// standalone is true if it does not go with another part.
	standalone bool
	// skipped says why it is not made. If it is impossible too, no earlier run can have made it.
	skipped    string
	impossible bool
	// prepare fills in what no reference can give. It may be nil.
	prepare func()
	// change edits the spec, and changed reports whether CloudStack shows that. Most kinds cannot be changed.
	change  func()
	changed func(context.Context) bool

	onceAccepted, whileReady, onceDeleted []assumption
}

func (p *part) kind() string  { return compose.KindOf(p.object) }
func (p *part) title() string { return p.kind() + " " + p.name }

// skipIf skips parts that the user has not asked for.
func skipIf(applies bool, reason string, parts ...*part) []*part {
	for _, p := range parts {
		if applies {
			p.skipped = reason
		}
	}
	return parts
}

// ruledOut skips parts that the cloud cannot have.
func ruledOut(applies bool, reason string, parts ...*part) []*part {
	for _, p := range parts {
		if applies {
			p.skipped, p.impossible = reason, true
		}
	}
	return parts
}

func ref(name string) *xpv2.Reference { return &xpv2.Reference{Name: name} }

// renamed is added to a name by an update.
const renamed = "-renamed"

// unusedSource is a source from which nothing comes, so that no rule opens anything.
var unusedSource = cloudv1.Traffic{Protocol: "tcp", StartPort: 6443, CIDRs: []cloudv1.CIDR{"192.0.2.1/32"}}

// parts returns new objects, in the order in which they can be made.
func (r *run) parts() []*part {
	const onlyShared = "the zone has only shared networks"
	group := r.securityGroup()
	noCKS := !r.capabilities.KubernetesService || r.capabilities.Before(cloudstack.Release419)
	return slices.Concat(
		ruledOut(r.zone.SecurityGroups, onlyShared, r.networkParts()...),
		ruledOut(!r.zone.SecurityGroups, "the zone has no security groups", group),
		[]*part{r.affinityGroup(), r.virtualMachine(group)},
		ruledOut(r.zone.SecurityGroups, onlyShared, attachments()...),
		ruledOut(noCKS, "the cloud has no Kubernetes service that registers outside clusters", r.cksParts()...),
		ruledOut(r.zone.SecurityGroups, onlyShared, skipIf(r.WithoutVPC, "--vpc is false", r.vpcParts()...)...),
		ruledOut(r.zone.SecurityGroups, onlyShared, skipIf(r.RoutedOffering == "", "--routed-offering is not given", r.routedParts()...)...),
	)
}

func (r *run) inZone() cloudv1.Lookup { return cloudv1.Lookup{ID: r.zone.ID} }

func (r *run) network(name string) *cloudv1.Network {
	network := &cloudv1.Network{}
	network.Spec.ForProvider = cloudv1.NetworkParameters{Name: r.nameInCloud(name), Zone: r.inZone()}
	return network
}

func (r *run) networkParts() []*part {
	network, first, second := r.network("network"), &cloudv1.PublicIP{}, &cloudv1.PublicIP{}
	first.Spec.ForProvider.NetworkRef, second.Spec.ForProvider.NetworkRef = ref("network"), ref("network")
	egress := &cloudv1.EgressRule{}
	egress.Spec.ForProvider.NetworkRef, egress.Spec.ForProvider.Traffic = ref("network"), unusedSource
	firewall := &cloudv1.FirewallRule{}
	firewall.Spec.ForProvider.PublicIPRef, firewall.Spec.ForProvider.Traffic = ref("address"), unusedSource
	balancer := &cloudv1.LoadBalancerRule{}
	balancer.Spec.ForProvider = cloudv1.LoadBalancerRuleParameters{
		PublicIPLink: cloudv1.PublicIPLink{PublicIPRef: ref("address")}, PublicPort: 6443, PrivatePort: 6443, Protocol: "tcp",
		Algorithm: "roundrobin",
	}
	return []*part{{
		name: "network", object: network, standalone: true, summary: "an isolated network, " + network.Spec.ForProvider.Name,
		change:       func() { network.Spec.ForProvider.Name += renamed },
		changed:      func(context.Context) bool { return strings.HasSuffix(network.Status.AtProvider.Name, renamed) },
		onceAccepted: []assumption{r.listedInTime("network")},
		whileReady:   []assumption{{"a description is kept as it was given", r.descriptionKeepsMarker}},
		onceDeleted:  []assumption{{"deleting what is gone is refused as not found", r.absenceIsReported}},
	}, {
		name: "source-nat", object: first, needs: []string{"network"}, summary: "the network's first public address",
		whileReady: []assumption{
			{"a network's first address is its source NAT address", firstAddressIsSourceNAT},
			{"a tag is kept and listed with its resource", r.tagsKeepMarker},
		},
	}, {
		name: "address", object: second, needs: []string{"source-nat"}, summary: "a second public address",
	}, {
		name: "egress", object: egress, needs: []string{"network"}, summary: "a rule out to 192.0.2.1",
	}, {
		name: "firewall", object: firewall, needs: []string{"address"}, summary: "a rule that admits 192.0.2.1 alone",
		whileReady: []assumption{{"a second firewall rule like the first is refused as a conflict", r.duplicateIsRefused}},
	}, {
		name: "balancer", object: balancer, needs: []string{"address"}, summary: "a load balancer on port 6443",
		change:  func() { balancer.Spec.ForProvider.Algorithm = "source" },
		changed: func(context.Context) bool { return balancer.Status.AtProvider.Algorithm == "source" },
	}}
}

func (r *run) securityGroup() *part {
	group := &cloudv1.NodeSecurityGroup{}
	group.Spec.ForProvider.Name = r.nameInCloud("nodes")
	return &part{
		name: "nodes", object: group, standalone: true, summary: "a security group, " + group.Spec.ForProvider.Name,
		change: func() {
			group.Spec.ForProvider.Ingress = []cloudv1.Opening{
				{Protocol: unusedSource.Protocol, Port: unusedSource.StartPort, CIDRs: unusedSource.CIDRs},
			}
		},
		changed: func(ctx context.Context) bool {
			found, _ := current(ctx, r.cloud.SecurityGroups, group) // A failure shows in the object's own look.
			return len(found.Ingress) == 2
		},
	}
}

func (r *run) affinityGroup() *part {
	group := &cloudv1.AffinityGroup{}
	group.Spec.ForProvider = cloudv1.AffinityGroupParameters{Name: r.nameInCloud("affinity"), Type: cloudv1.HostAntiAffinity}
	return &part{name: "affinity", object: group, standalone: true, summary: "an affinity group, " + group.Spec.ForProvider.Name}
}

func (r *run) virtualMachine(securityGroup *part) *part {
	vm := &cloudv1.VirtualMachine{}
	spec := &vm.Spec.ForProvider
	*spec = cloudv1.VirtualMachineParameters{
		Name: r.nameInCloud("vm"), Zone: r.inZone(), Offering: cloudv1.Lookup{ID: r.offering.ID}, Template: cloudv1.Lookup{ID: r.template.ID},
		Networks: []cloudv1.VirtualMachineNetwork{{NetworkRef: ref("network")}}, AffinityGroupRefs: []xpv2.Reference{*ref("affinity")},
		UserData: &cloudv1.UserData{SecretRef: cloudv1.SecretKey{Name: userDataSecret, Key: userDataKey}},
	}
	p := &part{
		name: "vm", object: vm, standalone: true, needs: []string{"network", "affinity"},
		summary: fmt.Sprintf("a VM, %s, of template %q and offering %q", spec.Name, r.template.Name, r.offering.Name),
		change:  func() { spec.DisplayName = spec.Name + renamed },
		changed: func(ctx context.Context) bool {
			found, _ := current(ctx, r.cloud.VMs, vm) // A failure shows in the object's own look.
			return found.DisplayName == spec.DisplayName
		},
		onceAccepted: []assumption{r.listedInTime("VM")},
		whileReady:   []assumption{{"a VM's details are shown to its owner", r.detailsKeepMarker}},
	}
	if r.zone.SecurityGroups {
		p.needs[0] = securityGroup.name
		spec.Networks = []cloudv1.VirtualMachineNetwork{{NetworkID: r.sharedNetwork.ID}}
		p.summary += fmt.Sprintf(", on shared network %q", r.sharedNetwork.Name)
		p.prepare = func() { spec.SecurityGroupIDs = []string{securityGroup.object.Observed().ID} }
	}
	if r.template.UserDataID != "" {
		p.change = nil // The provider refuses it, for the user data's sake.
	}
	if r.disk.ID != "" {
		spec.DataDisk = &cloudv1.DataDisk{Offering: cloudv1.Lookup{ID: r.disk.ID}}
		if r.disk.Custom {
			spec.DataDisk.SizeGiB = 1
		}
		named, gone := r.diskAssumptions()
		p.summary += fmt.Sprintf(", with a disk of offering %q", r.disk.Name)
		p.whileReady = append(p.whileReady, named)
		p.onceDeleted = []assumption{gone}
	}
	return p
}

func attachments() []*part {
	member, forward := &cloudv1.LoadBalancerMember{}, &cloudv1.PortForwardRule{}
	member.Spec.ForProvider.LoadBalancerRuleRef, member.Spec.ForProvider.VirtualMachineRef = ref("balancer"), ref("vm")
	forward.Spec.ForProvider = cloudv1.PortForwardRuleParameters{
		PublicIPLink: cloudv1.PublicIPLink{PublicIPRef: ref("address")}, PublicPort: 2200, PrivatePort: 22, Protocol: "tcp",
		VirtualMachineLink: cloudv1.VirtualMachineLink{VirtualMachineRef: ref("vm")},
	}
	return []*part{
		{name: "member", object: member, needs: []string{"balancer", "vm"}, summary: "the VM in the load balancer"},
		{name: "forward", object: forward, needs: []string{"address", "vm"}, summary: "a forwarded port, which the firewall keeps closed"},
	}
}

func (r *run) cksParts() []*part {
	cluster, member := &cloudv1.CKSCluster{}, &cloudv1.CKSMember{}
	cluster.Spec.ForProvider = cloudv1.CKSClusterParameters{Name: r.nameInCloud("cks"), Zone: r.inZone()}
	member.Spec.ForProvider.CKSClusterRef, member.Spec.ForProvider.VirtualMachineRef = ref("cks"), ref("vm")
	return []*part{
		{name: "cks", object: cluster, standalone: true, summary: "an entry in the Kubernetes service, " + cluster.Spec.ForProvider.Name},
		{name: "cks-member", object: member, needs: []string{"cks", "vm"}, summary: "the VM in that entry"},
	}
}

func (r *run) vpcParts() []*part {
	vpc, list, item, tier := &cloudv1.VPC{}, &cloudv1.NetworkACL{}, &cloudv1.NetworkACLRule{}, r.network("tier")
	vpc.Spec.ForProvider = cloudv1.VPCParameters{Name: r.nameInCloud("vpc"), Zone: r.inZone(), CIDR: "10.213.0.0/22"}
	list.Spec.ForProvider.VPCRef, list.Spec.ForProvider.Name = ref("vpc"), r.nameInCloud("acl")
	item.Spec.ForProvider = cloudv1.NetworkACLRuleParameters{
		ACLLink: cloudv1.ACLLink{ACLRef: ref("acl")}, Traffic: unusedSource, Direction: cloudv1.Ingress, Action: "Allow",
	}
	tier.Spec.ForProvider.VPCRef, tier.Spec.ForProvider.ACLRef = ref("vpc"), ref("acl")
	return []*part{{
		name: "vpc", object: vpc, standalone: true, summary: "a VPC, " + vpc.Spec.ForProvider.Name + ", which takes a public address",
		change:  func() { vpc.Spec.ForProvider.Name += renamed },
		changed: func(context.Context) bool { return strings.HasSuffix(vpc.Status.AtProvider.Name, renamed) },
	}, {
		name: "acl", object: list, needs: []string{"vpc"}, summary: "an ACL list in the VPC",
		change:  func() { list.Spec.ForProvider.Name += renamed },
		changed: func(context.Context) bool { return strings.HasSuffix(list.Status.AtProvider.Name, renamed) },
	}, {
		name: "acl-rule", object: item, needs: []string{"acl"}, summary: "an item in that list",
	}, {
		name: "tier", object: tier, standalone: true, needs: []string{"acl"}, summary: "a tier of the VPC, " + tier.Spec.ForProvider.Name,
	}}
}

func (r *run) routedParts() []*part {
	network, rule := r.network("routed"), &cloudv1.RoutingFirewallRule{}
	network.Spec.ForProvider.Offering = &cloudv1.Lookup{Name: r.RoutedOffering}
	rule.Spec.ForProvider = cloudv1.RoutingFirewallRuleParameters{
		NetworkLink: cloudv1.NetworkLink{NetworkRef: ref("routed")}, Traffic: unusedSource, Direction: cloudv1.Ingress,
	}
	return []*part{
		{name: "routed", object: network, standalone: true, summary: "a routed network, " + network.Spec.ForProvider.Name},
		{name: "routing", object: rule, needs: []string{"routed"}, summary: "a rule that admits 192.0.2.1 alone"},
	}
}
