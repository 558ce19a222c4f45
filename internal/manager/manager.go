// Package manager is what the two providers have in common: flags, a manager, and the one way to
// connect to CloudStack.
package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/gate"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/customresourcesgate"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// A Program is what sets one provider apart.
type Program struct {
	// Name names its lease, and its runtime config and ServiceAccount in the prerequisites.
	Name   string
	Scheme *runtime.Scheme
	// Trim drops from a cached object what the program never reads. It may be nil.
	Trim func(object any)
	Role Role
}

// A Manager is a controller-runtime manager that is ready for a provider's controllers.
type Manager struct {
	ctrl.Manager
	Connector *credentials.Connector
	// CRDs starts each controller when its CRDs exist: those of managed kinds wait for an activation
	// policy, and the composites arrive with a package that depends on the provider.
	CRDs        xpcontroller.Gate
	Controllers xpcontroller.Options

	pool *cloudstack.Pool
	role *roleWatch
}

// discoveryGate also waits, for up to a minute, until discovery lists a kind whose CRD is established.
type discoveryGate struct {
	gate.Gate[schema.GroupVersionKind]
	mapper meta.RESTMapper
}

func (g *discoveryGate) Register(start func(), kinds ...schema.GroupVersionKind) {
	g.Gate.Register(func() {
		for _, kind := range kinds {
			_ = retry.OnError(wait.Backoff{Duration: 200 * time.Millisecond, Steps: 300}, meta.IsNoMatchError, func() error {
				_, err := g.mapper.RESTMapping(kind.GroupKind(), kind.Version)
				return err
			})
		}
		start()
	}, kinds...)
}

// New returns a Manager.
func New(kube *rest.Config, p Program, o Options) (*Manager, error) {
	mgr, err := newManager(kube, p, o)
	if err != nil {
		return nil, fmt.Errorf("cannot create the manager: %w", err)
	}
	m := &Manager{Manager: mgr, CRDs: &discoveryGate{mapper: mgr.GetRESTMapper()}}
	o.CloudStack.Registerer = metrics.Registry
	if m.pool, err = cloudstack.NewPool(o.CloudStack); err != nil {
		return nil, err
	}
	if m.role, err = newRoleWatch(mgr, p); err != nil {
		return nil, err
	}
	m.Connector = credentials.NewConnector(mgr.GetClient(), credentials.NewSecretCache(mgr.GetCache(), mgr.GetAPIReader()), m.pool)
	m.Connector.AllowedHosts = o.AllowedHosts

	m.Controllers = xpcontroller.Options{
		Logger:                  logging.NewLogrLogger(mgr.GetLogger()),
		PollInterval:            o.PollInterval,
		MaxConcurrentReconciles: o.Workers,
		Gate:                    m.CRDs,
	}
	if err := errors.Join(
		customresourcesgate.Setup(mgr, m.Controllers),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", cacheSynced(mgr.GetCache())),
		mgr.AddReadyzCheck("role", m.role.ready),
		mgr.Add(m.role),
	); err != nil {
		return nil, fmt.Errorf("cannot set up the manager: %w", err)
	}
	return m, nil
}

// Start runs the controllers until the context ends.
func (m *Manager) Start(ctx context.Context) error {
	defer m.pool.Close()
	// Checking first keeps a replica that cannot work from being ready for a moment.
	if err := m.role.check(ctx); err != nil {
		return err
	}
	return m.Manager.Start(ctx)
}

func newManager(kube *rest.Config, p Program, o Options) (ctrl.Manager, error) {
	err := errors.Join(extv1.AddToScheme(p.Scheme), authenticationv1.AddToScheme(p.Scheme), authorizationv1.AddToScheme(p.Scheme))
	if err != nil {
		return nil, err
	}
	kube = rest.CopyConfig(kube)
	// The API server warns about the name of Crossplane's finalizer once for every object.
	kube.WarningHandlerWithContext = log.NewKubeAPIWarningLogger(log.KubeAPIWarningLoggerOptions{Deduplicate: true})
	return ctrl.NewManager(kube, ctrl.Options{
		Scheme:                 p.Scheme,
		Metrics:                metricsserver.Options{BindAddress: o.MetricsAddress},
		HealthProbeBindAddress: o.HealthAddress,
		PprofBindAddress:       o.ProfilerAddress,

		LeaderElection:                o.LeaderElection,
		LeaderElectionID:              p.Name,
		LeaderElectionNamespace:       os.Getenv("POD_NAMESPACE"), // Without it, the manager finds its Pod's.
		LeaderElectionReleaseOnCancel: true,
		// Long enough to ride out a busy API server, which would otherwise cost a restart.
		LeaseDuration: new(60 * time.Second),
		RenewDeadline: new(50 * time.Second),

		Cache:  cache.Options{DefaultTransform: p.trim},
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
	})
}

// trim keeps out of the cache what no controller reads.
func (p Program) trim(object any) (any, error) {
	switch object.(type) {
	case *extv1.CustomResourceDefinition:
		return customresourcesgate.TransformStripCRDSchema(object)
	case *metav1.PartialObjectMetadata:
		return credentials.TrimMetadata(object)
	}
	if p.Trim != nil {
		p.Trim(object)
	}
	return cache.TransformStripManagedFields()(object)
}

// cacheSynced does not ask for the lease: a new replica that waited for it would never replace
// the old one.
func cacheSynced(informers cache.Cache) healthz.Checker {
	return func(req *http.Request) error {
		ctx, cancel := context.WithTimeout(req.Context(), 500*time.Millisecond)
		defer cancel()
		if !informers.WaitForCacheSync(ctx) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
}
