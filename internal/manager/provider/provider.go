// Package provider assembles the provider's controllers into one manager.
package provider

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	xpextv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpextv2 "github.com/crossplane/crossplane/apis/v2/apiextensions/v2"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackmachine"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/providerconfig"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/rollout"
	"github.com/provider-cloudstack/provider-cloudstack/internal/manager"
)

// provider is what the controllers are set up with.
type provider struct {
	*manager.Manager
	workers int
	// namespace is the Pod's, and so Crossplane's.
	namespace string
	lister    *composite.Lister
	rollouts  *rollout.Feed

	serving prometheus.Gauge
	started atomic.Int32
}

// startedContract sets the gauge once both controllers that Cluster API needs have started.
func (p *provider) startedContract() {
	if p.started.Add(1) == 2 {
		p.serving.Set(1)
	}
}

// role keeps the Pod unready while any controller lacks a right. It is needed only where both the configuration and
// Cluster API are installed. CAPC defines CloudStackCluster too, so that kind would be no sign of the configuration.
var role = manager.Role{NeededWith: []schema.GroupVersionKind{kubernetesClusters.kind, clusters.kind}, Rights: rightsOf(controllers...)}

// Run runs the provider until the context ends.
func Run(ctx context.Context, kube *rest.Config, o manager.Options) error {
	scheme := apis.NewScheme(xpextv1.AddToScheme, xpextv2.AddToScheme)
	mgr, err := manager.New(kube, manager.Program{Name: "provider-cloudstack", Scheme: scheme, Trim: Trim, Role: role}, o)
	if err != nil {
		return err
	}
	p := &provider{
		Manager: mgr, workers: o.Workers, namespace: os.Getenv("POD_NAMESPACE"),
		lister: &composite.Lister{Cache: mgr.GetClient()}, rollouts: rollout.NewFeed(),
		serving: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "cloudstack_cluster_api_serving", Help: "1 once this replica serves CloudStackClusters.",
		}),
	}
	err = errors.Join(
		providerconfig.Setup(ctx, mgr, mgr.CRDs, mgr.Connector),
		managed.Setup(mgr, lifecycle.Options{
			Options: mgr.Controllers, Connector: mgr.Connector, Metrics: metrics.Registry, SettlePeriod: o.SettlePeriod,
			DeletionAwaits: cloudstackmachine.DeletionAwaits(mgr.GetClient()), Namespace: p.namespace,
		}),
		metrics.Registry.Register(p.serving),
		metrics.Registry.Register(resourceMetrics(mgr.GetCache(), mgr.CRDs, mgr.GetLogger())))
	for _, c := range controllers {
		err = errors.Join(err, mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error { return p.start(ctx, c) })))
	}
	if err != nil {
		return fmt.Errorf("cannot set up the controllers: %w", err)
	}
	return mgr.Start(ctx)
}

func (p *provider) start(ctx context.Context, c controller) error {
	if !c.await(ctx, p.CRDs, p.GetClient(), p.GetLogger()) {
		return nil
	}
	name := strings.ToLower(c.name)
	if err := c.setup(ctx, p); err != nil {
		return fmt.Errorf("cannot serve %s: %w", name, err)
	}
	p.GetLogger().Info("Serving " + name)
	return nil
}
