package bench

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"k8s.io/client-go/rest"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

// self names this process, which holds the simulator, the watches and the floor's provider.
const self = "bench and simulator"

// Counts are amounts by name.
type Counts map[string]float64

// Sum adds them up.
func (c Counts) Sum() (sum float64) {
	for _, n := range c {
		sum += n
	}
	return sum
}

func (c Counts) since(earlier Counts) Counts {
	grown := Counts{}
	for name, n := range c {
		if n > earlier[name] {
			grown[name] = n - earlier[name]
		}
	}
	return grown
}

// A Phase is what one part of a workload took and cost.
type Phase struct {
	Took time.Duration
	// Calls to CloudStack are by command.
	Calls Counts
	// Writes are requests to Kubernetes other than reads, by resource and subresource, whether or not they changed anything.
	Writes Counts
	// Stored are the changes that reached etcd, by resource.
	Stored Counts
	// CPU is in seconds, by process. Only Linux reports it.
	CPU Counts
	// Tallies are by the names below.
	Tallies Counts
}

// The names of a phase's tallies.
const (
	FunctionCalls  = "Function calls"
	Clones         = "CloudStackMachines created"
	BreakersOpened = "Circuit breakers opened"
	Conflicts      = "Writes lost to a conflict"
	// StatusesApplied are the fast path's, and later the renderings'.
	StatusesApplied = "Machine statuses applied"
	// StatusesQueued are Crossplane's updates, which the prerequisites give a priority level of their own.
	StatusesQueued = "Machine statuses queued"
)

// phase times some work. The meters are read outside that time.
func (r *Rig) phase(ctx context.Context, work func(context.Context) error) (Phase, error) {
	before, err := r.readMeters(ctx)
	if err != nil {
		return Phase{}, err
	}
	started := time.Now()
	if err := work(ctx); err != nil {
		return Phase{}, err
	}
	took := time.Since(started)
	after, err := r.readMeters(ctx)
	return Phase{
		Took:    took,
		Calls:   after.Calls.since(before.Calls),
		Writes:  after.Writes.since(before.Writes),
		Stored:  after.Stored.since(before.Stored),
		CPU:     after.CPU.since(before.CPU),
		Tallies: after.Tallies.since(before.Tallies),
	}, err
}

func (r *Rig) readMeters(ctx context.Context) (Phase, error) {
	now := Phase{Calls: Counts{}, Writes: Counts{}, Stored: Counts{}, CPU: Counts{}, Tallies: Counts{}}
	for name, process := range r.processes() {
		if stat, err := process.Stat(); err == nil {
			now.CPU[name] = stat.CPUTime()
		}
	}
	calls, err := r.Cloud.Simulator.Control().Calls(ctx)
	if err != nil {
		return now, err
	}
	for command, n := range calls {
		now.Calls[command] = float64(n)
	}
	if err := r.readAPIServer(ctx, now); err != nil {
		return now, err
	}
	return now, r.readCrossplane(ctx, now)
}

func (r *Rig) readAPIServer(ctx context.Context, into Phase) error {
	admin, err := rest.HTTPClientFor(r.Config)
	if err != nil {
		return err
	}
	families, err := scrape(ctx, admin, r.Config.Host+"/metrics")
	for _, metric := range families["apiserver_request_total"].GetMetric() {
		labels, n := labelsOf(metric), metric.GetCounter().GetValue()
		// The API server renews a lease of its own.
		if !slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]) || labels["resource"] == "leases" {
			continue
		}
		into.Writes[path.Join(labels["resource"], labels["subresource"])] += n
		switch {
		case labels["code"] == "409":
			into.Tallies[Conflicts] += n
		case labels["code"] == "201" && labels["resource"] == "cloudstackmachines":
			into.Tallies[Clones] += n
		case labels["verb"] == "APPLY" && labels["resource"] == "cloudstackmachines" && labels["subresource"] == "status":
			into.Tallies[StatusesApplied] += n
		}
	}
	for _, metric := range families["apiserver_flowcontrol_dispatched_requests_total"].GetMetric() {
		if labelsOf(metric)["priority_level"] == "provider-cloudstack-machine-status" {
			into.Tallies[StatusesQueued] += metric.GetCounter().GetValue()
		}
	}
	for _, metric := range families["etcd_requests_total"].GetMetric() {
		labels := labelsOf(metric)
		if slices.Contains([]string{"create", "update", "delete"}, labels["operation"]) &&
			!slices.Contains([]string{"leases", "apiServerIPInfo"}, labels["resource"]) {
			into.Stored[labels["resource"]] += metric.GetCounter().GetValue()
		}
	}
	return err
}

func (r *Rig) readCrossplane(ctx context.Context, into Phase) error {
	for _, process := range r.Processes.List() {
		if process.Name != sandbox.Crossplane {
			continue
		}
		families, err := scrape(ctx, http.DefaultClient, process.MetricsURL)
		if err != nil {
			return err
		}
		counters := map[string]string{
			FunctionCalls:  "function_run_function_request_total",
			BreakersOpened: "circuit_breaker_opens_total",
		}
		for tally, family := range counters {
			for _, metric := range families[family].GetMetric() {
				into.Tallies[tally] += metric.GetCounter().GetValue()
			}
		}
	}
	return nil
}

func scrape(ctx context.Context, client *http.Client, url string) (map[string]*dto.MetricFamily, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot read metrics: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(response.Body)
}

func labelsOf(metric *dto.Metric) map[string]string {
	labels := map[string]string{}
	for _, pair := range metric.GetLabel() {
		labels[pair.GetName()] = pair.GetValue()
	}
	return labels
}

// processes is empty where there is no /proc.
func (r *Rig) processes() map[string]procfs.Proc {
	pids := map[string]int{self: os.Getpid()}
	for _, process := range r.Processes.List() {
		pids[process.Name] = process.PID
	}
	found := map[string]procfs.Proc{}
	for name, pid := range pids {
		if process, err := procfs.NewProc(pid); err == nil {
			found[name] = process
		}
	}
	return found
}

func (r *Rig) peakMemory() map[string]int {
	peaks := map[string]int{}
	for name, process := range r.processes() {
		if status, err := process.NewStatus(); err == nil {
			peaks[name] = int(status.VmHWM)
		}
	}
	return peaks
}
