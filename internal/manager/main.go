package manager

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	runtimedebug "runtime/debug"
	"strings"
	"time"

	// The image has the public root certificates. These serve only where the system has none, as when a volume hides them.
	_ "golang.org/x/crypto/x509roots/fallback"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

// Options are a provider's flags.
type Options struct {
	MetricsAddress, HealthAddress, ProfilerAddress string

	LeaderElection             bool
	PollInterval, SettlePeriod time.Duration
	Workers                    int
	AllowedHosts               []string
	CloudStack                 cloudstack.Options
}

// Main is a provider's main function. It reads the flags, sets up logging, and runs until a signal.
func Main(name string, defaultPoll time.Duration, run func(context.Context, *rest.Config, Options) error) {
	var o Options
	debug := flag.Bool("debug", false, "Log in detail.")
	flag.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8080", `Address to serve Prometheus metrics on; "0" for none.`)
	flag.StringVar(&o.HealthAddress, "health-probe-bind-address", ":8081", `Address to serve /healthz and /readyz on; "0" for none.`)
	flag.StringVar(&o.ProfilerAddress, "pprof-bind-address", "", "Address to serve Go's profiler on; none by default.")
	flag.BoolVar(&o.LeaderElection, "leader-election", false, "Work only while holding a lease, so that two replicas never both create.")
	flag.DurationVar(&o.PollInterval, "poll", defaultPoll, "How often a settled resource is compared with CloudStack.")
	flag.DurationVar(&o.SettlePeriod, "settle-period", 30*time.Second,
		"How long a call of unclear outcome may take effect before it is made again.")
	flag.IntVar(&o.Workers, "max-concurrent-reconciles", 20,
		"How many objects of one kind are reconciled at once. Machines and VMs get four times as many.")
	flag.Float64Var(&o.CloudStack.RateLimit, "cloudstack-rate-limit", 50, "Calls per second to each CloudStack endpoint.")
	flag.IntVar(&o.CloudStack.MaxConcurrent, "cloudstack-max-concurrent", 20, "Calls in flight to each CloudStack endpoint.")
	flag.DurationVar(&o.CloudStack.Timeout, "cloudstack-timeout", 30*time.Second, "How long to wait for CloudStack to answer a call.")
	flag.Func("allowed-hosts", "Comma-separated hosts that a Secret's api-url may name; any by default.", func(hosts string) error {
		o.AllowedHosts = strings.FieldsFunc(hosts, func(r rune) bool { return r == ',' || r == ' ' })
		return nil
	})
	flag.Parse()
	// Most of the heap is caches that rarely change, so collecting sooner saves memory for little CPU.
	if os.Getenv("GOGC") == "" {
		runtimedebug.SetGCPercent(35)
	}
	if o.ProfilerAddress == "" {
		runtime.MemProfileRate = 0
	}

	logger := zap.New(zap.UseDevMode(*debug))
	ctrl.SetLogger(logger)
	// Above level 5 client-go logs request bodies, Secrets among them, so its level is left alone.
	klog.SetLogger(logger)

	config, err := ctrl.GetConfig()
	if err != nil {
		err = fmt.Errorf("cannot find the Kubernetes API: %w", err)
	} else {
		err = run(ctrl.SetupSignalHandler(), config, o)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		leaveTerminationMessage(err)
		os.Exit(1)
	}
}

// leaveTerminationMessage shows the cause in the Pod's status. Outside a Pod there is no such file.
func leaveTerminationMessage(cause error) {
	if file, err := os.OpenFile(corev1.TerminationMessagePathDefault, os.O_WRONLY|os.O_TRUNC, 0); err == nil {
		_, _ = fmt.Fprint(file, cause)
		_ = file.Close()
	}
}
