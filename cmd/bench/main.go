// Command bench runs workloads on the floor and on this project, and compares the two.
// docs/performance.md describes it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/bench"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

type app struct {
	machines []int
	workload bench.Workload
	services int
	claims   bool
	runs     int
	floor    bool
	dir      string
	sandbox  sandbox.Options
	timeout  time.Duration
}

func main() {
	log.SetLogger(logr.Discard())
	a := &app{}
	command := &cobra.Command{
		Use:          "bench",
		Short:        "Compare this project with a Cluster API provider that does nothing",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         a.run,
	}
	flags := command.Flags()
	flags.IntSliceVar(&a.machines, "machines", []int{1, 100}, "machines in each cluster; each number is a workload")
	flags.IntVar(&a.workload.Clusters, "clusters", 1, "number of clusters")
	flags.BoolVar(&a.workload.Isolated, "isolated", false, "give each cluster an isolated network")
	flags.DurationVar(&a.workload.Idle, "idle", time.Minute, "how long the clusters are left alone in the first run")
	flags.IntVar(&a.services, "services", 0, "measure this many Services of type LoadBalancer in each cluster instead")
	flags.BoolVar(&a.claims, "claims", false, "measure idle claims with windows and hibernation schedules instead")
	flags.IntVar(&a.runs, "runs", 1, "runs of each workload")
	flags.BoolVar(&a.floor, "floor", true, "measure the floor too")
	flags.StringVar(&a.dir, "dir", "", "folder that keeps the sandboxes' logs (default: a temporary one)")
	flags.StringArrayVar(&a.sandbox.ProviderArgs, "provider-arg", nil,
		"further argument for the provider, such as --pprof-bind-address=127.0.0.1:6060")
	flags.StringArrayVar(&a.sandbox.CrossplaneArgs, "crossplane-arg", nil, "further argument for Crossplane")
	flags.DurationVar(&a.timeout, "timeout", 2*time.Hour, "how long all of it may take")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func (a *app) run(cmd *cobra.Command, _ []string) error {
	var comparisons []bench.Comparison
	for _, machines := range a.machines {
		if machines < 1 || a.workload.Clusters < 1 || a.runs < 1 {
			return errors.New("--machines, --clusters and --runs must each be at least 1")
		}
		a.workload.Machines = machines
		comparisons = append(comparisons, bench.Comparison{Workload: a.workload})
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), a.timeout)
	defer cancel()
	if a.services > 0 {
		return a.alone(ctx, bench.StartProject, func(rig *bench.Rig) (report, error) { return rig.MeasureServices(ctx, a.workload, a.services) })
	}
	if a.claims {
		return a.alone(ctx, bench.StartWithKubeadm, func(rig *bench.Rig) (report, error) { return rig.MeasureClaims(ctx, a.workload, os.Stderr) })
	}
	if a.floor {
		if err := a.side(ctx, "floor", bench.StartFloor, comparisons, func(c *bench.Comparison) *[]bench.Result { return &c.Floor }); err != nil {
			return err
		}
	}
	project := func(c *bench.Comparison) *[]bench.Result { return &c.Project }
	if err := a.side(ctx, "project", bench.StartProject, comparisons, project); err != nil {
		return err
	}
	cmd.SetOut(os.Stdout)
	cmd.Printf("%s/%s, %d cores\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, comparison := range comparisons {
		if err := comparison.Print(cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	return nil
}

// A starter makes a rig.
type starter func(context.Context, sandbox.Options) (*bench.Rig, error)

type report interface{ Print(io.Writer) error }

// alone prints a measurement that has no floor.
func (a *app) alone(ctx context.Context, start starter, measure func(*bench.Rig) (report, error)) (err error) {
	a.sandbox.Dir = a.dir
	rig, err := start(ctx, a.sandbox)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rig.Close()) }()
	result, err := measure(rig)
	if err != nil {
		return err
	}
	return result.Print(os.Stdout)
}

// side runs every workload on one rig. The other is not running meanwhile.
func (a *app) side(ctx context.Context, name string, start starter,
	comparisons []bench.Comparison, results func(*bench.Comparison) *[]bench.Result,
) (err error) {
	options := a.sandbox
	if a.dir != "" {
		options.Dir = filepath.Join(a.dir, name)
	}
	fmt.Fprintf(os.Stderr, "Starting the sandbox for the %s\n", name)
	rig, err := start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rig.Close()) }()
	for i := range comparisons {
		c := &comparisons[i]
		workload := c.Workload
		for run := range a.runs {
			result, err := rig.Measure(ctx, workload)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", name, c.Workload, err)
			}
			// The idle counts do not vary, so they are taken once.
			if workload.Idle = 0; run > 0 {
				result.Idle = (*results(c))[0].Idle
			}
			fmt.Fprintf(os.Stderr, "  %s: up in %.1f s, down in %.1f s\n", c.Workload, result.Up.Took.Seconds(), result.Down.Took.Seconds())
			*results(c) = append(*results(c), result)
		}
	}
	return nil
}
