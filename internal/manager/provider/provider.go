// Package provider assembles the provider's controllers into one manager.
package provider

import (
	"context"
	"errors"
	"fmt"
	"os"

	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpextv2 "github.com/crossplane/crossplane/apis/v2/apiextensions/v2"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/adapter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/providerconfig"
	"github.com/provider-cloudstack/provider-cloudstack/internal/manager"
)

// Run runs the provider until the context ends.
func Run(ctx context.Context, kube *rest.Config, o manager.Options) error {
	mgr, err := manager.New(kube, manager.Program{Name: "provider-cloudstack", Scheme: apis.NewScheme(xpextv1.AddToScheme, xpextv2.AddToScheme), Trim: adapter.Trim, Role: clusterRole}, o)
	if err != nil {
		return err
	}
	serving := newServingGauge()
	if err := errors.Join(
		providerconfig.Setup(ctx, mgr, mgr.CRDs, mgr.Connector),
		managed.Setup(mgr, lifecycle.Options{
			Options: mgr.Controllers, Connector: mgr.Connector, Metrics: metrics.Registry, SettlePeriod: o.SettlePeriod,
			DeletionAwaits: adapter.DeletionAwaits(mgr.GetClient()), Namespace: os.Getenv("POD_NAMESPACE"),
		}),
		mgr.Add(&clusterAPI{mgr: mgr, crds: mgr.CRDs, connector: mgr.Connector, workers: o.Workers, serving: serving}),
		metrics.Registry.Register(serving),
		metrics.Registry.Register(newResourceCollector(mgr.GetCache(), mgr.CRDs, mgr.GetLogger())),
	); err != nil {
		return fmt.Errorf("cannot set up the controllers: %w", err)
	}
	return mgr.Start(ctx)
}
