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
	Source func(*cloudstack.Client) Source
}

// A Source reads the resources of one kind from CloudStack.
type Source struct {
	Get  func(ctx context.Context, fresh cloudstack.Freshness, id string) (raw any, exists bool, err error)
	List func(ctx context.Context) ([]Resource, error)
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

func from[T any](all *cloudstack.Collection[T]) Source {
	return Source{
		Get: func(ctx context.Context, fresh cloudstack.Freshness, id string) (any, bool, error) {
			return all.Get(ctx, fresh, id)
		},
		List: func(ctx context.Context) (resources []Resource, err error) {
			list, err := all.List(ctx, cloudstack.Fresh())
			if err != nil {
				return nil, err
			}
			for _, raw := range list.Items {
				resource := Describe(raw)
				resource.Raw = raw
				resources = append(resources, resource)
			}
			return resources, nil
		},
	}
}

// All has a row for each managed kind. The command orphans reports in this order, and needs the VMs before what they use.
var All = []Kind{{
	Name:     "VirtualMachine",
	Commands: []string{"deployVirtualMachine", "destroyVirtualMachine", "listCapabilities", "listVolumes", "queryAsyncJobResult"},
	Source:   func(c *cloudstack.Client) Source { return from(c.VMs) },
}, {
	Name:     "Network",
	Commands: []string{"createNetwork", "deleteNetwork"},
	Summary: summary(func(n *cloudv1.Network) string {
		return fmt.Sprintf("%s (%s)", cmp.Or(n.Status.AtProvider.Name, n.Spec.ForProvider.Name), n.Status.AtProvider.Type)
	}),
	Source: func(c *cloudstack.Client) Source { return from(c.Networks) },
}, {
	Name:     "VPC",
	Commands: []string{"createVPC", "deleteVPC"},
	Summary:  summary(func(v *cloudv1.VPC) string { return cmp.Or(v.Spec.ForProvider.Name, v.Spec.ForProvider.ExistingID) }),
	Source:   func(c *cloudstack.Client) Source { return from(c.VPCs) },
}, {
	Name:     "PublicIP",
	Commands: []string{"associateIpAddress", "disassociateIpAddress", "createTags", "deleteTags"},
	Summary:  summary(func(ip *cloudv1.PublicIP) string { return ip.Status.AtProvider.Address }),
	Source:   func(c *cloudstack.Client) Source { return from(c.PublicIPs) },
}, {
	Name:     "LoadBalancerRule",
	Commands: []string{"createLoadBalancerRule", "deleteLoadBalancerRule"},
	Summary: summary(func(r *cloudv1.LoadBalancerRule) string {
		return fmt.Sprintf("port %d to %d", r.Spec.ForProvider.PublicPort, r.Spec.ForProvider.PrivatePort)
	}),
	Source: func(c *cloudstack.Client) Source { return from(c.LoadBalancerRules) },
}, {
	Name:     "LoadBalancerMember",
	Commands: []string{"assignToLoadBalancerRule", "removeFromLoadBalancerRule", "listLoadBalancerRuleInstances"},
}, {
	Name:     "PortForwardRule",
	Commands: []string{"createPortForwardingRule", "deletePortForwardingRule", "createTags"},
	Source:   func(c *cloudstack.Client) Source { return from(c.PortForwardRules) },
}, {
	Name:     "FirewallRule",
	Commands: []string{"createFirewallRule", "deleteFirewallRule", "createTags"},
	Summary:  summary(func(r *cloudv1.FirewallRule) string { return rules.Wanted(r.Spec.ForProvider.Traffic) }),
	Source:   func(c *cloudstack.Client) Source { return from(c.FirewallRules) },
}, {
	Name:     "EgressRule",
	Commands: []string{"createEgressFirewallRule", "deleteEgressFirewallRule", "listEgressFirewallRules", "createTags"},
	Summary:  summary(func(r *cloudv1.EgressRule) string { return rules.Wanted(r.Spec.ForProvider.Traffic) }),
	Source:   func(c *cloudstack.Client) Source { return from(c.EgressRules) },
}, {
	Name:     "RoutingFirewallRule",
	Commands: []string{"createRoutingFirewallRule", "deleteRoutingFirewallRule", "listRoutingFirewallRules", "createTags"},
	Summary: summary(func(r *cloudv1.RoutingFirewallRule) string {
		return fmt.Sprint(r.Spec.ForProvider.Direction, " ", rules.Wanted(r.Spec.ForProvider.Traffic))
	}),
	Source: func(c *cloudstack.Client) Source { return from(c.RoutingFirewallRules) },
}, {
	Name:     "NetworkACL",
	Commands: []string{"createNetworkACLList", "deleteNetworkACLList", "replaceNetworkACLList"},
	Summary:  summary(func(l *cloudv1.NetworkACL) string { return l.Spec.ForProvider.Name }),
	Source:   func(c *cloudstack.Client) Source { return from(c.ACLLists) },
}, {
	Name:     "NetworkACLRule",
	Commands: []string{"createNetworkACL", "deleteNetworkACL"},
	Summary: summary(func(r *cloudv1.NetworkACLRule) string {
		return fmt.Sprint(r.Spec.ForProvider.Direction, " ", rules.Wanted(r.Spec.ForProvider.Traffic))
	}),
	Source: func(c *cloudstack.Client) Source { return from(c.ACLItems) },
}, {
	Name:     "AffinityGroup",
	Commands: []string{"createAffinityGroup", "deleteAffinityGroup", "listAffinityGroups"},
	Summary:  summary(func(g *cloudv1.AffinityGroup) string { return g.Spec.ForProvider.Name }),
	Source:   func(c *cloudstack.Client) Source { return from(c.AffinityGroups) },
}, {
	Name:     "NodeSecurityGroup",
	Commands: []string{"createSecurityGroup", "deleteSecurityGroup", "authorizeSecurityGroupIngress", "revokeSecurityGroupIngress"},
	Summary:  summary(func(g *cloudv1.NodeSecurityGroup) string { return g.Spec.ForProvider.Name }),
	Source:   func(c *cloudstack.Client) Source { return from(c.SecurityGroups) },
}, {
	Name:     "CKSCluster",
	Commands: []string{"createKubernetesCluster", "deleteKubernetesCluster"},
	Summary:  summary(func(k *cloudv1.CKSCluster) string { return k.Spec.ForProvider.Name }),
	Source:   func(c *cloudstack.Client) Source { return from(c.KubernetesClusters) },
}, {
	Name:     "CKSMember",
	Commands: []string{"addVirtualMachinesToKubernetesCluster", "removeVirtualMachinesFromKubernetesCluster"},
}}

// Describe returns the facts of a resource, but for Raw. They are empty for anything that no Source gives.
func Describe(raw any) Resource {
	switch r := raw.(type) {
	case cloudstack.VM:
		return Resource{ID: r.ID, Name: r.Name, Created: r.Created.Time, Marks: lifecycle.VMMarks(r)}
	case cloudstack.Network:
		return networkOrVPC(r.ID, r.Name, r.DisplayText, r.Created.Time, r.Tags)
	case cloudstack.VPC:
		return networkOrVPC(r.ID, r.Name, r.DisplayText, r.Created.Time, r.Tags)
	case cloudstack.PublicIP:
		return Resource{ID: r.ID, Name: r.Address, Created: r.Allocated.Time, Marks: lifecycle.AddressMarks(r), Tags: r.Tags}
	case cloudstack.LoadBalancerRule:
		name := fmt.Sprintf("%s on %s:%d", r.Name, r.PublicIP, r.PublicPort)
		return Resource{ID: r.ID, Name: name, Marks: lifecycle.MarksOf(r.Description, r.Tags)}
	case cloudstack.PortForwardRule:
		return Resource{ID: r.ID, Name: fmt.Sprintf("%s:%d", r.PublicIP, r.PublicPort), Marks: lifecycle.MarksOf("", r.Tags)}
	case cloudstack.FirewallRule:
		name := rules.Describe(r.Traffic, r.CIDRs) + " on " + cmp.Or(r.PublicIP, r.NetworkID)
		return Resource{ID: r.ID, Name: name, Marks: lifecycle.MarksOf("", r.Tags)}
	case cloudstack.ACLList:
		return Resource{ID: r.ID, Name: r.Name, Marks: lifecycle.MarksOf(r.Description, nil)}
	case cloudstack.ACLItem:
		return Resource{ID: r.ID, Name: rules.Describe(r.Traffic, r.CIDRs), Marks: lifecycle.MarksOf(r.Reason, r.Tags)}
	case cloudstack.AffinityGroup:
		return Resource{ID: r.ID, Name: r.Name, Marks: lifecycle.MarksOf(r.Description, nil)}
	case cloudstack.SecurityGroup:
		return Resource{ID: r.ID, Name: r.Name, Marks: lifecycle.MarksOf(r.Description, r.Tags), SetAside: lifecycle.HasAsideTag(r.Tags)}
	case cloudstack.KubernetesCluster:
		return Resource{ID: r.ID, Name: r.Name, Created: r.Created.Time, Marks: lifecycle.MarksOf(r.Description, nil)}
	}
	return Resource{}
}

func networkOrVPC(id, name, text string, created time.Time, tags cloudstack.Tags) Resource {
	marks := lifecycle.MarksOf(text, tags)
	return Resource{ID: id, Name: name, Created: created, Marks: marks, Tags: tags, SetAside: lifecycle.IsSetAside(name, id)}
}
