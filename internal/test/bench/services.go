package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	ruleTime = time.Second
	// singles is how many Services are timed, one at a time.
	singles = 5
)

// routerJobs are what a Service with one port needs of its network's router, which does one at a time.
var routerJobs = []string{"associateIpAddress", "createLoadBalancerRule", "createFirewallRule", "assignToLoadBalancerRule"}

// ServicesResult is what the Services of some clusters cost.
type ServicesResult struct {
	Workload Workload
	Services int
	// Up gives all of them their addresses at once.
	Up, Idle Phase
	// Singles are the seconds that further ones have waited for their addresses.
	Singles []float64
	// Before is the provider's resident memory without them, and Peak its highest since it started, in bytes.
	Before, Peak int
}

// MeasureServices brings clusters up on isolated networks, and then gives each some Services.
func (r *Rig) MeasureServices(ctx context.Context, w Workload, each int) (result ServicesResult, err error) {
	w.Isolated = true
	run, err := r.newRun(ctx, w)
	if err != nil {
		return result, err
	}
	for _, step := range []func(context.Context) error{run.setUp, run.scaleUp, run.settle, run.paceRouters} {
		if err := step(ctx); err != nil {
			return result, fmt.Errorf("cannot set the clusters up: %w", err)
		}
	}
	servers := make([]*httptest.Server, w.Clusters)
	defer func() {
		for _, server := range servers {
			if server != nil {
				server.CloseClientConnections()
				_ = server.Listener.Close()
			}
		}
	}()
	if err := run.eachCluster(ctx, func(ctx context.Context, i int, name string) (err error) {
		servers[i], err = run.standIn(ctx, name)
		return err
	}); err != nil {
		return result, err
	}
	status, err := r.processes()[sandbox.Provider].NewStatus()
	if err != nil {
		return result, err
	}
	result = ServicesResult{Workload: w, Services: each * w.Clusters, Before: int(status.VmRSS)}

	if result.Up, err = r.phase(ctx, func(ctx context.Context) error {
		return run.eachCluster(ctx, func(ctx context.Context, _ int, name string) error { return run.expose(ctx, name, each) })
	}); err != nil {
		return result, fmt.Errorf("cannot make the Services: %w", err)
	}
	if err := pause(ctx, settling); err != nil {
		return result, err
	}
	if result.Idle, err = r.phase(ctx, func(ctx context.Context) error { return pause(ctx, w.Idle) }); err != nil {
		return result, err
	}
	for i := range singles {
		started, service := time.Now(), run.service(fmt.Sprint("c", i%w.Clusters), fmt.Sprint("single-", i))
		if err := errors.Join(run.create(ctx, service), run.awaitAddress(ctx, service)); err != nil {
			return result, err
		}
		result.Singles = append(result.Singles, time.Since(started).Seconds())
	}
	result.Peak = r.peakMemory()[sandbox.Provider]
	return result, nil
}

func (r run) paceRouters(ctx context.Context) error {
	pace := simulator.Pace{LatencyMs: int(latency.Milliseconds()), JobSeconds: map[string]float64{}}
	for _, command := range routerJobs {
		pace.JobSeconds[command] = ruleTime.Seconds()
	}
	return r.Cloud.Simulator.Control().SetPace(ctx, pace)
}

func (r run) service(cluster, name string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.inside(cluster), Name: name},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 8080}}},
	}
}

func (r run) expose(ctx context.Context, cluster string, services int) error {
	patch := fmt.Appendf(nil, `{"spec":{"services":{"loadBalancers":true,"maxLoadBalancers":%d}}}`, services+singles)
	on := client.RawPatch(types.MergePatchType, patch)
	err := r.kube.Patch(ctx, &infrav1.CloudStackCluster{ObjectMeta: r.meta(cluster)}, on)
	for i := range services {
		err = errors.Join(err, r.create(ctx, r.service(cluster, fmt.Sprint("s", i))))
	}
	for i := 0; i < services && err == nil; i++ {
		err = r.awaitAddress(ctx, r.service(cluster, fmt.Sprint("s", i)))
	}
	return err
}

func (r run) awaitAddress(ctx context.Context, service *corev1.Service) error {
	return wait.PollUntilContextCancel(ctx, 2*resolution, true, func(ctx context.Context) (bool, error) {
		found := &corev1.Service{}
		err := r.watched.Get(ctx, client.ObjectKeyFromObject(service), found, client.UnsafeDisableDeepCopy)
		return len(found.Status.LoadBalancer.Ingress) > 0, client.IgnoreNotFound(err)
	})
}

// Print writes the result as a table.
func (r ServicesResult) Print(out io.Writer) error {
	t := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	each := func(c Counts) string { return number(c.Sum() / float64(r.Services)) }
	t.row(fmt.Sprintf("== %s for %s", count(r.Services, "Service"), r.Workload))
	t.row("Seconds until one Service has its address", number(median(r.Singles)), numbers(r.Singles))
	t.row("Of those, CloudStack's jobs", number(float64(len(routerJobs))*ruleTime.Seconds()))
	t.row("Seconds until all have theirs", number(r.Up.Took.Seconds()))
	t.row("CloudStack calls for each", each(r.Up.Calls), fmt.Sprint(r.Up.Calls))
	t.row("Kubernetes writes for each", each(r.Up.Writes), fmt.Sprint(r.Up.Writes))
	t.row("CloudStack calls while idle", number(r.Idle.Calls.Sum()), fmt.Sprint(r.Idle.Calls))
	t.row("Kubernetes writes while idle", number(r.Idle.Writes.Sum()), fmt.Sprint(r.Idle.Writes))
	t.row("Provider's memory before, MB", number(float64(r.Before/1e6)))
	t.row("Provider's peak memory, MB", number(float64(r.Peak/1e6)))
	return t.Flush()
}
