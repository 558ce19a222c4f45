package support

import (
	"context"
	"maps"
	"path"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/preview"
)

// state is what CloudStack says of the resource that an object stands for.
type state struct {
	ID       string `json:"id"`
	Exists   bool   `json:"exists"`
	Resource any    `json:"resource,omitempty"`
}

type fetch func(ctx context.Context, cloud *cloudstack.Client, fresh cloudstack.Freshness, id string) (state, error)

func from[T any](all func(*cloudstack.Client) *cloudstack.Collection[T]) fetch {
	return func(ctx context.Context, cloud *cloudstack.Client, fresh cloudstack.Freshness, id string) (state, error) {
		resource, exists, err := all(cloud).Get(ctx, fresh, id)
		if !exists {
			return state{ID: id}, err
		}
		return state{ID: id, Exists: true, Resource: resource}, err
	}
}

// fetchers lack the memberships, which are no resources of their own.
var fetchers = map[string]fetch{
	"AffinityGroup":       from((*cloudstack.Client).AffinityGroups),
	"CKSCluster":          from((*cloudstack.Client).KubernetesClusters),
	"EgressRule":          from((*cloudstack.Client).EgressRules),
	"FirewallRule":        from((*cloudstack.Client).FirewallRules),
	"LoadBalancerRule":    from((*cloudstack.Client).LoadBalancerRules),
	"Network":             from((*cloudstack.Client).Networks),
	"NetworkACL":          from((*cloudstack.Client).ACLLists),
	"NetworkACLRule":      from((*cloudstack.Client).ACLItems),
	"NodeSecurityGroup":   from((*cloudstack.Client).SecurityGroups),
	"PortForwardRule":     from((*cloudstack.Client).PortForwardRules),
	"PublicIP":            from((*cloudstack.Client).PublicIPs),
	"RoutingFirewallRule": from((*cloudstack.Client).RoutingFirewallRules),
	"VPC":                 from((*cloudstack.Client).VPCs),
	"VirtualMachine":      from((*cloudstack.Client).VMs),
}

func (b *bundle) collectCloud(ctx context.Context) {
	connector, fresh := preview.New(b.store, b.Pool).Connector, cloudstack.Since(b.summary.Created)
	for _, o := range b.own {
		fetch, id := fetchers[o.GetKind()], graph.Text(o, "status", "atProvider", "id")
		if fetch == nil || id == "" || o.GroupVersionKind().Group != cloudv1.GroupVersion.Group {
			continue
		}
		config := &xpv2.ProviderConfigReference{Kind: graph.Text(o, "spec", "providerConfigRef", "kind"), Name: graph.Text(o, "spec", "providerConfigRef", "name")}
		connection, err := connector.ConnectToRead(ctx, o.GetNamespace(), config)
		if b.gap("CloudStack's state", err) {
			continue
		}
		found, err := fetch(ctx, connection.Client, fresh, id)
		if b.gap("CloudStack's state of each "+o.GetKind(), err) {
			continue
		}
		if vm, ok := found.Resource.(cloudstack.VM); ok {
			// CloudStack keeps passwords among a VM's details.
			vm.Details = maps.Clone(vm.Details)
			maps.DeleteFunc(vm.Details, func(key, _ string) bool { return key != marker.DetailKey })
			found.Resource = vm
		}
		b.addYAML(path.Join("cloudstack", o.GetKind(), o.GetName()+".yaml"), found)
		b.summary.Resources++
	}
}
