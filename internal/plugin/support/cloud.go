package support

import (
	"context"
	"maps"
	"path"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/kinds"
)

// state is what CloudStack says of the resource that an object stands for.
type state struct {
	ID       string `json:"id"`
	Exists   bool   `json:"exists"`
	Resource any    `json:"resource,omitempty"`
}

func (b *bundle) collectCloud(ctx context.Context) {
	connector, fresh := credentials.NewConnector(b.Store, b.Store, b.Pool), cloudstack.Since(b.summary.Created)
	for _, o := range b.own {
		source := kinds.Named(o.GetKind()).Source
		id := graph.Text(o, "status", "atProvider", "id")
		if source == nil || id == "" || o.GroupVersionKind().Group != cloudv1.GroupVersion.Group {
			continue
		}
		config := &xpv2.ProviderConfigReference{
			Kind: graph.Text(o, "spec", "providerConfigRef", "kind"), Name: graph.Text(o, "spec", "providerConfigRef", "name"),
		}
		connection, err := connector.ConnectToRead(ctx, o.GetNamespace(), config)
		if b.gap("CloudStack's state", err) {
			continue
		}
		raw, exists, err := source(connection.Client).Get(ctx, fresh, id)
		if b.gap("CloudStack's state of each "+o.GetKind(), err) {
			continue
		}
		found := state{ID: id, Exists: exists}
		if exists {
			found.Resource = withoutDetails(raw)
		}
		b.addYAML(path.Join("cloudstack", o.GetKind(), o.GetName()+".yaml"), found)
		b.summary.Resources++
	}
}

// withoutDetails keeps only the marker of a VM's details, because CloudStack stores passwords among them.
func withoutDetails(raw any) any {
	vm, isVM := raw.(cloudstack.VM)
	if !isVM {
		return raw
	}
	vm.Details = maps.Clone(vm.Details)
	maps.DeleteFunc(vm.Details, func(key, _ string) bool { return key != marker.DetailKey })
	return vm
}
