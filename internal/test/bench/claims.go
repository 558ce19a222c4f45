package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	// claimsAtOnce bounds the workload clusters' API servers that start together.
	claimsAtOnce = 10
	// coolDown outlasts Crossplane's circuit breakers, and Cluster API's patience with a cluster that has gone to sleep.
	coolDown = 8 * time.Minute
)

// ClaimsResult is what some claims cost while nobody touches them.
type ClaimsResult struct {
	Awake, Asleep int
	Idle          Phase
	// Peak is the provider's highest resident memory, in bytes.
	Peak int
}

// MeasureClaims makes whole clusters, each with a maintenance window and a hibernation schedule, and leaves them alone.
// One window opens and one closes in nearly every minute, and every second cluster is asleep.
func (r *Rig) MeasureClaims(ctx context.Context, w Workload, progress io.Writer) (result ClaimsResult, err error) {
	run, err := r.newRun(ctx, w)
	if err == nil {
		err = r.Cloud.Simulator.Control().SetPace(ctx, simulator.Pace{LatencyMs: int(latency.Milliseconds())})
	}
	if err != nil {
		return result, err
	}
	started, claims := time.Now(), &platformv1.KubernetesClusterClaimList{}
	for made := 0; result.Awake+result.Asleep < w.Clusters; {
		for ; made < min(w.Clusters, result.Awake+result.Asleep+claimsAtOnce); made++ {
			if err := run.create(ctx, run.claim(made, started)); err != nil {
				return result, err
			}
		}
		settled := result.Awake + result.Asleep
		if err := run.await(ctx, claims, func() bool {
			result.Awake, result.Asleep = atRest(claims.Items)
			return result.Awake+result.Asleep > settled
		}); err != nil {
			return result, fmt.Errorf("cannot set the clusters up: %w", err)
		}
		fmt.Fprintf(progress, "  %d awake and %d asleep after %.0f s\n", result.Awake, result.Asleep, time.Since(started).Seconds())
	}
	if err := pause(ctx, coolDown); err != nil {
		return result, err
	}
	if result.Idle, err = r.phase(ctx, func(ctx context.Context) error { return pause(ctx, w.Idle) }); err != nil {
		return result, err
	}
	err = r.watched.List(ctx, claims, client.InNamespace(run.namespace))
	result.Awake, result.Asleep = atRest(claims.Items)
	result.Peak = r.peakMemory()[sandbox.Provider]
	return result, err
}

func atRest(claims []platformv1.KubernetesClusterClaim) (awake, asleep int) {
	for i := range claims {
		switch status := &claims[i].Status; {
		case status.Phase == platformv1.PhaseReady && status.SleepsAt != nil && status.CertificatesExpire != nil:
			awake++
		case status.Phase == platformv1.PhaseHibernated:
			asleep++
		}
	}
	return awake, asleep
}

func (r run) claim(i int, now time.Time) *platformv1.KubernetesClusterClaim {
	daily := func(from time.Duration) platformv1.Cron {
		return platformv1.Cron(fmt.Sprintf("0 %d * * *", now.UTC().Add(from).Hour()))
	}
	times := []platformv1.Cron{daily(-time.Hour), daily(12 * time.Hour)}
	if i%2 == 0 {
		slices.Reverse(times)
	}
	return &platformv1.KubernetesClusterClaim{ObjectMeta: r.meta(fmt.Sprint("c", i)), Spec: platformv1.KubernetesClusterSpec{
		Profile: "default", Version: "v1.33.5",
		ControlPlane: platformv1.ControlPlane{Size: "medium", Replicas: 1},
		Workers:      []platformv1.Pool{{Name: "general", Size: "medium", Replicas: new(int32(1))}},
		Maintenance: platformv1.Maintenance{
			Window: &platformv1.Window{
				Schedule: platformv1.Cron(fmt.Sprintf("%d * * * *", i*60/r.Clusters)),
				Duration: "30m",
				TimeZone: "Europe/Berlin",
			},
			FollowPatches: true,
		},
		HibernationSchedule: &platformv1.HibernationSchedule{Sleep: times[0], Wake: times[1]},
	}}
}

// Print writes the result as a table.
func (r ClaimsResult) Print(out io.Writer) error {
	t, changing := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}, Counts{}
	for command, n := range r.Idle.Calls {
		if simulator.IsMutating(command) {
			changing[command] = n
		}
	}
	t.row(fmt.Sprintf("== %s awake and %d asleep, left alone for %s", count(r.Awake, "claim"), r.Asleep, r.Idle.Took.Round(time.Second)))
	row := func(name string, c Counts) { t.row(name, fmt.Sprintf("%.0f", c.Sum()), fmt.Sprint(c)) }
	row("Kubernetes write requests", r.Idle.Writes)
	row("Kubernetes changes stored", r.Idle.Stored)
	row("Changing CloudStack calls", changing)
	row("All CloudStack calls", r.Idle.Calls)
	t.row("Function calls", fmt.Sprint(r.Idle.Tallies[FunctionCalls]))
	t.row("Provider's CPU seconds", number(r.Idle.CPU[sandbox.Provider]))
	t.row("Provider's peak memory, MB", number(float64(r.Peak/1e6)))
	return t.Flush()
}
