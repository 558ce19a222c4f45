package managed_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/managed"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/apitest"
)

// The tests share one API server and one provider. Each has a namespace and a
// simulator of its own.
var (
	apiServer *rest.Config
	scheme    = runtime.NewScheme()
	// kube reads from the API server, and cached from a cache of all objects.
	kube   client.Client
	cached client.Reader
	// providerCache is that of the shared provider, which may lag behind both.
	providerCache client.Reader

	writes = writeCounter{byNamespace: map[string]int{}}
)

const providerNamespace = "crossplane-system"

// ownProviderLabel hides an object from the shared provider.
const ownProviderLabel = "test.example.com/own-provider"

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "20")
	flag.Parse()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, v1alpha1.AddToScheme, configv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return err
	}
	var stopServer func()
	if apiServer, stopServer, err = apitest.Start("../../../package/provider/crds"); err != nil {
		return err
	}
	defer stopServer()
	apiServer.QPS = -1
	if kube, err = client.New(apiServer, client.Options{Scheme: scheme}); err != nil {
		return err
	}

	if err := kube.Create(context.Background(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: providerNamespace}}); err != nil {
		return err
	}
	shared, err := labels.Parse("!" + ownProviderLabel)
	if err != nil {
		return err
	}
	stop, err := startProvider(cache.Options{DefaultLabelSelector: shared}, 0, func(mgr ctrl.Manager, o lifecycle.Options) error {
		providerCache = mgr.GetCache()
		return managed.Setup(mgr, o)
	})
	if err != nil {
		return err
	}
	defer stop()

	all, err := cache.New(apiServer, cache.Options{Scheme: scheme, Mapper: kube.RESTMapper()})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() { _ = all.Start(ctx) }() // Were it not to start, every read would say so.
	all.WaitForCacheSync(ctx)
	cached = all
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}

// startProvider runs controllers as the provider does, but at a test's pace.
// Stopping them abandons whatever they were doing, as a crash would.
func startProvider(
	objects cache.Options, timeout time.Duration, setup func(ctrl.Manager, lifecycle.Options) error,
) (stop func(), err error) {
	var dead atomic.Bool
	counted := rest.CopyConfig(apiServer)
	counted.Wrap(writes.wrap)
	counted.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if dead.Load() && r.Method != http.MethodGet {
				return nil, errors.New("the provider is dead")
			}
			return next.RoundTrip(r)
		})
	})
	objects.DefaultTransform = cache.TransformStripManagedFields()
	mgr, err := ctrl.NewManager(counted, ctrl.Options{
		Scheme: scheme, Cache: objects, Metrics: metricsserver.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return kube.RESTMapper(), nil },
	})
	if err != nil {
		return nil, err
	}
	pool, err := newPool(timeout)
	if err != nil {
		return nil, err
	}
	err = setup(mgr, lifecycle.Options{
		Options:      xpcontroller.Options{PollInterval: 400 * time.Millisecond, MaxConcurrentReconciles: 10},
		Connector:    credentials.NewConnector(mgr.GetClient(), credentials.NewSecretCache(mgr.GetCache(), mgr.GetAPIReader()), pool),
		SettlePeriod: time.Second, JobPoll: 20 * time.Millisecond, MinBackoff: 50 * time.Millisecond, MaxBackoff: 400 * time.Millisecond,
	})
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := mgr.Start(ctx); err != nil && ctx.Err() == nil {
			panic(err)
		}
	})
	mgr.GetCache().WaitForCacheSync(ctx)
	return func() { dead.Store(true); cancel(); running.Wait(); pool.Close() }, nil
}

func newPool(timeout time.Duration) (*cloudstack.Pool, error) {
	return cloudstack.NewPool(cloudstack.Options{ListInterval: 10 * time.Millisecond, RateLimit: 1000, Timeout: timeout})
}

// writeCounter counts the providers' writes to the API server. Events are sent
// in the background, so it leaves them out.
type writeCounter struct {
	mu          sync.Mutex
	byNamespace map[string]int
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (c *writeCounter) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if _, path, ok := strings.Cut(r.URL.Path, "/namespaces/"); ok && r.Method != http.MethodGet && !strings.Contains(path, "/events") {
			namespace, _, _ := strings.Cut(path, "/")
			c.mu.Lock()
			c.byNamespace[namespace]++
			c.mu.Unlock()
		}
		return next.RoundTrip(r)
	})
}

func (c *writeCounter) in(namespace string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byNamespace[namespace]
}
