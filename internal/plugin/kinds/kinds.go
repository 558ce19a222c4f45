// Package kinds has the plugin's one table of the managed kinds.
package kinds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/rules"
)

// A Kind is what the commands know of one managed kind.
type Kind struct {
	Name string
	// Commands are the calls that create and delete it. A preview tries the other calls itself.
	Commands []string
	// Summary names an object's resource as CloudStack shows it. If it is nil, the object's name is used.
	Summary func(cloudv1.Managed) string
	// Source is nil for a membership, which is no resource of its own in CloudStack.
	Source *Source
}

// A Source reads the resources of one kind from CloudStack.
type Source struct {
	Get  func(ctx context.Context, cloud *cloudstack.Client, fresh cloudstack.Freshness, id string) (raw any, exists bool, err error)
	List func(ctx context.Context, cloud *cloudstack.Client) ([]Resource, error)
	// Describe takes a value of another type, or nil, for an empty resource.
	Describe func(raw any) Resource
}

// A Resource has the facts that resources of all kinds share.
type Resource struct {
	ID, Name string
	Created  time.Time
	Marks    marker.Marks
	// Tags are given only for the kinds that CAPC tags.
	Tags cloudstack.Tags
	// SetAside is true if its object has gone, and has left the deletion to a PendingDeletion.
	SetAside bool
	// Raw has the type that package cloudstack gives it.
	Raw any
}

// Named returns a row of the table, or an empty one.
func Named(name string) Kind {
	if i := slices.IndexFunc(All, func(kind Kind) bool { return kind.Name == name }); i >= 0 {
		return All[i]
	}
	return Kind{}
}

func summary[T cloudv1.Managed](of func(T) string) func(cloudv1.Managed) string {
	return func(mg cloudv1.Managed) string { return of(mg.(T)) }
}

func from[T any](collection func(*cloudstack.Client) *cloudstack.Collection[T], describe func(T) Resource) *Source {
	s := &Source{}
	s.Get = func(ctx context.Context, cloud *cloudstack.Client, fresh cloudstack.Freshness, id string) (any, bool, error) {
		return collection(cloud).Get(ctx, fresh, id)
	}
	s.List = func(ctx context.Context, cloud *cloudstack.Client) (resources []Resource, err error) {
		list, err := collection(cloud).List(ctx, cloudstack.Fresh())
		if err != nil {
			return nil, err
		}
		for _, raw := range list.Items {
			resources = append(resources, s.Describe(raw))
		}
		return resources, nil
	}
	s.Describe = func(raw any) Resource {
		typed, _ := raw.(T)
		resource := describe(typed)
		resource.Raw = raw
		return resource
	}
	return s
}

// All has a row for each managed kind. The command orphans reports in this order, and needs the VMs before what they use.
var All = []Kind{{
	Name:     "VirtualMachine",
	Commands: []string{"deployVirtualMachine", "destroyVirtualMachine", "listCapabilities", "listVolumes", "queryAsyncJobResult"},
	Source: from((*cloudstack.Client).VMs, func(vm cloudstack.VM) Resource {
		return Resource{ID: vm.ID, Name: vm.Name, Created: vm.Created.Time, Marks: lifecycle.VMMarks(vm)}
	}),
}, {
	Name:     "Network",
	Commands: []string{"createNetwork", "deleteNetwork"},
	Summary: summary(func(n *cloudv1.Network) string {
		return fmt.Sprintf("%s (%s)", cmp.Or(n.Status.AtProvider.Name, n.Spec.ForProvider.Name), n.Status.AtProvider.Type)
	}),
	Source: from((*cloudstack.Client).Networks, func(n cloudstack.Network) Resource {
		return networkOrVPC(n.ID, n.Name, n.DisplayText, n.Created.Time, n.Tags)
	}),
}, {
	Name:     "VPC",
	Commands: []string{"createVPC", "deleteVPC"},
	Summary:  summary(func(v *cloudv1.VPC) string { return cmp.Or(v.Spec.ForProvider.Name, v.Spec.ForProvider.ExistingID) }),
	Source: from((*cloudstack.Client).VPCs, func(v cloudstack.VPC) Resource {
		return networkOrVPC(v.ID, v.Name, v.DisplayText, v.Created.Time, v.Tags)
	}),
}, {
	Name:     "PublicIP",
	Commands: []string{"associateIpAddress", "disassociateIpAddress", "createTags", "deleteTags"},
	Summary:  summary(func(ip *cloudv1.PublicIP) string { return ip.Status.AtProvider.Address }),
	Source: from((*cloudstack.Client).PublicIPs, func(ip cloudstack.PublicIP) Resource {
		return Resource{ID: ip.ID, Name: ip.Address, Created: ip.Allocated.Time, Marks: lifecycle.AddressMarks(ip), Tags: ip.Tags}
	}),
}, {
	Name:     "LoadBalancerRule",
	Commands: []string{"createLoadBalancerRule", "deleteLoadBalancerRule"},
	Summary: summary(func(r *cloudv1.LoadBalancerRule) string {
		return fmt.Sprintf("port %d to %d", r.Spec.ForProvider.PublicPort, r.Spec.ForProvider.PrivatePort)
	}),
	Source: from((*cloudstack.Client).LoadBalancerRules, func(r cloudstack.LoadBalancerRule) Resource {
		name := fmt.Sprintf("%s on %s:%d", r.Name, r.PublicIP, r.PublicPort)
		return Resource{ID: r.ID, Name: name, Marks: lifecycle.MarksOf(r.Description, r.Tags)}
	}),
}, {
	Name:     "LoadBalancerMember",
	Commands: []string{"assignToLoadBalancerRule", "removeFromLoadBalancerRule", "listLoadBalancerRuleInstances"},
}, {
	Name:     "PortForwardRule",
	Commands: []string{"createPortForwardingRule", "deletePortForwardingRule", "createTags"},
	Source: from((*cloudstack.Client).PortForwardRules, func(r cloudstack.PortForwardRule) Resource {
		return Resource{ID: r.ID, Name: fmt.Sprintf("%s:%d", r.PublicIP, r.PublicPort), Marks: lifecycle.MarksOf("", r.Tags)}
	}),
}, {
	Name:     "FirewallRule",
	Commands: []string{"createFirewallRule", "deleteFirewallRule", "createTags"},
	Summary:  summary(func(r *cloudv1.FirewallRule) string { return rules.Wanted(r.Spec.ForProvider.Traffic) }),
	Source:   from((*cloudstack.Client).FirewallRules, firewallRule),
}, {
	Name:     "EgressRule",
	Commands: []string{"createEgressFirewallRule", "deleteEgressFirewallRule", "listEgressFirewallRules", "createTags"},
	Summary:  summary(func(r *cloudv1.EgressRule) string { return rules.Wanted(r.Spec.ForProvider.Traffic) }),
	Source:   from((*cloudstack.Client).EgressRules, firewallRule),
}, {
	Name:     "RoutingFirewallRule",
	Commands: []string{"createRoutingFirewallRule", "deleteRoutingFirewallRule", "listRoutingFirewallRules", "createTags"},
	Summary: summary(func(r *cloudv1.RoutingFirewallRule) string {
		return fmt.Sprint(r.Spec.ForProvider.Direction, " ", rules.Wanted(r.Spec.ForProvider.Traffic))
	}),
	Source: from((*cloudstack.Client).RoutingFirewallRules, firewallRule),
}, {
	Name:     "NetworkACL",
	Commands: []string{"createNetworkACLList", "deleteNetworkACLList", "replaceNetworkACLList"},
	Summary:  summary(func(l *cloudv1.NetworkACL) string { return l.Spec.ForProvider.Name }),
	Source: from((*cloudstack.Client).ACLLists, func(l cloudstack.ACLList) Resource {
		return Resource{ID: l.ID, Name: l.Name, Marks: lifecycle.MarksOf(l.Description, nil)}
	}),
}, {
	Name:     "NetworkACLRule",
	Commands: []string{"createNetworkACL", "deleteNetworkACL"},
	Summary: summary(func(r *cloudv1.NetworkACLRule) string {
		return fmt.Sprint(r.Spec.ForProvider.Direction, " ", rules.Wanted(r.Spec.ForProvider.Traffic))
	}),
	Source: from((*cloudstack.Client).ACLItems, func(r cloudstack.ACLItem) Resource {
		return Resource{ID: r.ID, Name: rules.Describe(r.Traffic, r.CIDRs), Marks: lifecycle.MarksOf(r.Reason, r.Tags)}
	}),
}, {
	Name:     "AffinityGroup",
	Commands: []string{"createAffinityGroup", "deleteAffinityGroup", "listAffinityGroups"},
	Summary:  summary(func(g *cloudv1.AffinityGroup) string { return g.Spec.ForProvider.Name }),
	Source: from((*cloudstack.Client).AffinityGroups, func(g cloudstack.AffinityGroup) Resource {
		return Resource{ID: g.ID, Name: g.Name, Marks: lifecycle.MarksOf(g.Description, nil)}
	}),
}, {
	Name:     "NodeSecurityGroup",
	Commands: []string{"createSecurityGroup", "deleteSecurityGroup", "authorizeSecurityGroupIngress", "revokeSecurityGroupIngress"},
	Summary:  summary(func(g *cloudv1.NodeSecurityGroup) string { return g.Spec.ForProvider.Name }),
	Source: from((*cloudstack.Client).SecurityGroups, func(g cloudstack.SecurityGroup) Resource {
		return Resource{ID: g.ID, Name: g.Name, Marks: lifecycle.MarksOf(g.Description, g.Tags), SetAside: lifecycle.HasAsideTag(g.Tags)}
	}),
}, {
	Name:     "CKSCluster",
	Commands: []string{"createKubernetesCluster", "deleteKubernetesCluster"},
	Summary:  summary(func(k *cloudv1.CKSCluster) string { return k.Spec.ForProvider.Name }),
	Source: from((*cloudstack.Client).KubernetesClusters, func(k cloudstack.KubernetesCluster) Resource {
		return Resource{ID: k.ID, Name: k.Name, Created: k.Created.Time, Marks: lifecycle.MarksOf(k.Description, nil)}
	}),
}, {
	Name:     "CKSMember",
	Commands: []string{"addVirtualMachinesToKubernetesCluster", "removeVirtualMachinesFromKubernetesCluster"},
}}

func networkOrVPC(id, name, text string, created time.Time, tags cloudstack.Tags) Resource {
	marks := lifecycle.MarksOf(text, tags)
	return Resource{ID: id, Name: name, Created: created, Marks: marks, Tags: tags, SetAside: lifecycle.IsSetAside(name, id)}
}

func firewallRule(r cloudstack.FirewallRule) Resource {
	name := rules.Describe(r.Traffic, r.CIDRs) + " on " + cmp.Or(r.PublicIP, r.NetworkID)
	return Resource{ID: r.ID, Name: name, Marks: lifecycle.MarksOf("", r.Tags)}
}
