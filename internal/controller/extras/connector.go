package extras

import (
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/crossplane/upjet/v2/pkg/config"
	upjet "github.com/crossplane/upjet/v2/pkg/controller"
	upjetresource "github.com/crossplane/upjet/v2/pkg/resource"
	"github.com/crossplane/upjet/v2/pkg/terraform"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	tf "github.com/hashicorp/terraform-plugin-sdk/v2/terraform"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/extras/kinds"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// object is any of the generated kinds.
type object interface {
	upjetresource.Terraformed
	resource.ModernManaged
}

// connector makes a guard for each reconcile over an object of one kind.
type connector struct {
	kube         client.Client
	credentials  *credentials.Connector
	kind         kinds.Kind
	resource     *config.Resource
	settlePeriod time.Duration

	trackers *upjet.OperationTrackerStore
	outcomes kubeapi.Memory[outcome]
	// ended receives each object whose change in the background is over.
	ended chan event.GenericEvent
}

func newConnector(kube client.Client, keys *credentials.Connector, kind kinds.Kind, settlePeriod time.Duration) *connector {
	return &connector{
		kube: kube, credentials: keys, kind: kind, resource: kind.Resource(), settlePeriod: settlePeriod,
		trackers: upjet.NewOperationStore(logging.NewNopLogger()), ended: make(chan event.GenericEvent),
	}
}

// dropState has upjet forget what it last read for an object.
func (c *connector) dropState(mg resource.Object) {
	_ = c.trackers.RemoveTracker(mg) // It never fails.
}

func (c *connector) forget(mg resource.Object) {
	c.dropState(mg)
	c.outcomes.Forget(client.ObjectKeyFromObject(mg))
}

func (c *connector) Connect(ctx context.Context, mg resource.Managed) (managed.ExternalClient, error) {
	g, err := c.guard(ctx, mg.(object))
	if err != nil {
		lifecycle.SetBlocked(mg, err)
		return nil, err
	}
	return g, nil
}

func (c *connector) guard(ctx context.Context, mg object) (*guard, error) {
	connection, err := c.credentials.Connect(ctx, mg)
	if err != nil {
		return nil, err
	}
	if connection.Shared && !connection.AllowImport {
		// Only annotations say what an object made, and its author can write those.
		return nil, lifecycle.Blocked(cloudv1.ReasonNotGranted,
			"a %s has no marker in CloudStack, so with keys from another namespace it needs the right to import: "+
				"allowImport on a ClusterProviderConfig, or the Secret's annotation %s", c.kind.Name, configv1.AnnotationAllowImport)
	}
	want, err := c.specOf(mg)
	if err != nil {
		return nil, err
	}
	session := kinds.NewSession(ctx, &lifecycle.Env{
		Cloud: connection.Client, Fresh: cloudstack.Fresh(),
		Marker: marker.For(connection.Installation, mg.GetNamespace(), c.kind.Name, mg.GetName()),
	}, want)
	session.KeepsSecrets, session.Deleting = mg.GetWriteConnectionSecretToReference() != nil, meta.WasDeleted(mg)
	g := &guard{connector: c, mg: mg, session: session, last: c.outcomes.Of(mg), mayImport: connection.AllowImport}
	return g, g.load(ctx)
}

func (c *connector) specOf(mg object) (*schema.ResourceData, error) {
	params, err := mg.GetMergedParameters(true)
	if err != nil {
		return nil, err
	}
	if err := c.resource.TerraformConfigurationInjector(nil, params); err != nil {
		return nil, lifecycle.Invalid("%w", err)
	}
	want := c.resource.TerraformResource.Data(nil)
	for field, value := range params {
		if err := want.Set(field, value); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", field, err)
		}
	}
	return want, nil
}

// load has upjet take up the object as it now is.
func (g *guard) load(ctx context.Context) (err error) {
	setup := func(context.Context, client.Client, resource.Managed) (terraform.Setup, error) {
		return terraform.Setup{Meta: g.session}, nil
	}
	configuration := *g.resource
	if meta.WasDeleted(g.mg) {
		// Terraform would delete by the new values of a pending change, and then create a replacement.
		configuration.TerraformCustomDiff = func(*tf.InstanceDiff, *tf.InstanceState, *tf.ResourceConfig) (*tf.InstanceDiff, error) {
			return tf.NewInstanceDiff(), nil
		}
	}
	g.ExternalClient, err = upjet.NewTerraformPluginSDKAsyncConnector(g.kube, g.trackers, setup, &configuration,
		// Its debug log holds whole differences, sensitive fields included.
		upjet.WithTerraformPluginSDKAsyncLogger(logging.NewNopLogger()),
		upjet.WithTerraformPluginSDKAsyncCallbackProvider(callbacks{g}),
		upjet.WithTerraformPluginSDKAsyncManagementPolicies(true),
	).Connect(ctx, g.mg)
	return err
}

// reload is for after a change of the external name, which upjet reads only while it has no state.
func (g *guard) reload(ctx context.Context) error {
	g.dropState(g.mg)
	return g.load(ctx)
}
