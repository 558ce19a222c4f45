package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

// Tests mostly wait, so more of them than there are cores run at once.
const parallelTests = "5"

// providerArgs shorten the waits that tests would otherwise spend idle.
var providerArgs = []string{"--poll=5s", "--settle-period=3s", "--cloudstack-timeout=10s"}

// shared is the management cluster of all tests that need none of their own.
var shared *management

// withoutShared is set by the build tag of the tests with real nodes, which each start their own.
var withoutShared bool

// management is a sandbox, and an administrator's client of it.
type management struct {
	*sandbox.Sandbox
	kube client.Client
}

func startManagement(ctx context.Context, options sandbox.Options) (*management, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	started, err := sandbox.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	kube, err := newClient(started.Config)
	if err != nil {
		started.Stop()
		return nil, err
	}
	return &management{Sandbox: started, kube: kube}, nil
}

func newClient(config *rest.Config) (client.Client, error) {
	config = rest.CopyConfig(config)
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	return client.New(config, client.Options{Scheme: apis.NewScheme(clientgoscheme.AddToScheme)})
}

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if err := findServer(); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
	if withoutShared {
		os.Exit(m.Run())
	}
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if err := flag.Set("test.parallel", parallelTests); err != nil {
		return err
	}
	flag.Parse()
	// E2E_DIR keeps the sandbox's logs, and its kubeconfig while it runs.
	shared, err = startManagement(context.Background(), sandbox.Options{
		Dir: os.Getenv("E2E_DIR"), Progress: os.Stdout, ProviderArgs: providerArgs, Server: ownServer,
		// Each test boots the guests of its own domain.
		Domain: "ROOT/tests",
	})
	if err != nil {
		return err
	}
	// The sandbox's profile has this user's keys.
	if err = giveLeastRole(shared.Checkout, shared.Cloud); err == nil && m.Run() != 0 {
		err = errors.New("some tests failed")
	}
	shared.Stop()
	return errors.Join(err, shared.Crashes(), finishOnServer(os.Stdout))
}
