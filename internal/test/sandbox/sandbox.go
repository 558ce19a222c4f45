// Package sandbox runs a management cluster and a simulated CloudStack as local
// processes: real Kubernetes, Crossplane and Cluster API, with this project's
// packages installed and running under the RBAC that they ship with.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/clusterapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/crossplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/testcloud"
)

// The names of the processes that tests most often kill. Processes.List has all.
const (
	Provider   = "provider"
	Function   = "function"
	Extras     = "provider-extras"
	Crossplane = crossplane.Core
)

// crashLoop is how many crashes of a restarting process fail Start.
const crashLoop = 3

// Options shape a sandbox. The zero value gives all of it.
type Options struct {
	// Dir holds state and logs, and outlives Stop. If it is empty, a temporary
	// folder is used and removed.
	Dir string
	// Progress receives a line for each step, and reports of crashes.
	Progress io.Writer
	// Cloud is another sandbox's cloud to share. That sandbox hosts the
	// guests, so it must be stopped last.
	Cloud *testcloud.Cloud
	// Server is CloudStack's own server, to be used instead of our simulator.
	Server *cloudserver.Server
	// Domain is the domain of that server whose guests the sandbox boots. The default, ROOT, includes all others.
	Domain string
	// Source holds the packages that Start installs, with their example profile. By default that
	// is the checkout. Upgrade always installs the checkout's.
	Source tools.Checkout
	// RealNodes boots each VM as a system container, behind real routers. It needs a process that
	// datacenter.Enclose started.
	RealNodes bool
	// WithoutKubeadm leaves out the kubeadm bootstrap and control plane managers.
	WithoutKubeadm bool
	// WithoutCrossplane leaves out Crossplane, the prerequisites and the packages.
	WithoutCrossplane bool
	// WithoutExtras leaves out the optional package of supporting resources.
	WithoutExtras bool
	// CrossplaneArgs are further arguments for Crossplane.
	CrossplaneArgs []string
	// ProviderArgs are further arguments for both providers.
	ProviderArgs []string
	// FunctionArgs are further arguments for the function.
	FunctionArgs []string
}

// A Sandbox is a running management cluster and its cloud.
type Sandbox struct {
	// ControlPlane gives an administrator's Config, Kubeconfig and Client, and
	// Processes, through which any process can be inspected, killed or restarted.
	*controlplane.ControlPlane
	// Cloud is what the provider manages.
	Cloud *testcloud.Cloud
	// Datacenter runs the cloud's machines, if they are real.
	Datacenter *datacenter.Datacenter
	// Registry is the host and path that the packages are published under.
	Registry string

	options Options
	started time.Time
	// abort ends Start early, with the crash that makes waiting pointless.
	abort context.CancelCauseFunc

	mu       sync.Mutex
	crashes  []error
	cleanups []func()
}

// Start returns once everything serves: the webhooks answer, the packages are
// healthy and their kinds exist. The context bounds only the start. After an
// error nothing is left running.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s := &Sandbox{options: options, Cloud: options.Cloud, started: time.Now(), abort: abort}
	if err := s.start(ctx); err != nil {
		s.Stop()
		// A step that a crash interrupted may know only that it was cancelled.
		if cause := context.Cause(ctx); cause != nil && !errors.Is(err, cause) {
			err = errors.Join(err, cause)
		}
		return nil, err
	}
	return s, nil
}

// Stop ends every process and server. Calling it again does nothing.
func (s *Sandbox) Stop() {
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()
	for i := len(cleanups) - 1; i >= 0; i-- {
		cleanups[i]()
	}
}

// Crashes returns an error for each time that a process ended unasked, with the
// end of its log, or nil. A test should check it: a restart can hide a panic.
func (s *Sandbox) Crashes() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.crashes...)
}

func (s *Sandbox) managers() []string {
	if s.options.WithoutKubeadm {
		return []string{clusterapi.Core}
	}
	return []string{clusterapi.Core, clusterapi.Bootstrap, clusterapi.ControlPlane}
}

func (s *Sandbox) start(ctx context.Context) error {
	checkout, err := tools.Find()
	if err != nil {
		return err
	}
	s.options.Source = cmp.Or(s.options.Source, checkout)
	programs := append(s.managers(), controlplane.Etcd, controlplane.APIServer, controlplane.ControllerManager, "kubectl", "clusterctl")
	if !s.options.WithoutCrossplane {
		programs = append(programs, crossplane.Program, "crossplane")
	}
	if err := checkout.Require(programs...); err != nil {
		return err
	}
	if err := s.prepareServer(ctx); err != nil {
		return err
	}
	dir, err := s.stateDir()
	if err != nil {
		return err
	}

	whole := ctx
	steps, ctx := errgroup.WithContext(ctx)
	compiled := make(chan struct{})
	if !s.options.WithoutCrossplane {
		steps.Go(func() error {
			s.report("Compiling the providers, the function and the plugin")
			if err := compile(ctx, s.options.Source, s.packages()); err != nil {
				return err
			}
			close(compiled)
			return nil
		})
	}
	steps.Go(func() error {
		s.report("Starting etcd, kube-apiserver and kube-controller-manager")
		processes := process.NewGroup(filepath.Join(dir, "logs"), s.recordCrash)
		s.onStop(processes.Close)
		plane, err := controlplane.Start(ctx, checkout, dir, processes)
		if err != nil {
			return err
		}
		s.ControlPlane = plane
		steps.Go(func() error { return s.startCloud(ctx) })
		steps.Go(func() error {
			if err := clusterapi.Install(ctx, plane, s.managers()...); err != nil {
				return err
			}
			s.report("Cluster API is running")
			return nil
		})
		if s.options.WithoutCrossplane {
			return nil
		}
		return s.startPackages(ctx, compiled)
	})
	if err := steps.Wait(); err != nil {
		return err
	}
	if !s.options.WithoutCrossplane {
		if err := s.offerProfile(whole); err != nil {
			return err
		}
	}
	s.report("The sandbox is ready")
	return nil
}

func (s *Sandbox) stateDir() (string, error) {
	if s.options.Dir == "" {
		dir, err := os.MkdirTemp("", "sandbox-")
		if err != nil {
			return "", fmt.Errorf("cannot create the sandbox's folder: %w", err)
		}
		s.onStop(func() { _ = os.RemoveAll(dir) })
		return dir, nil
	}
	dir, err := filepath.Abs(s.options.Dir)
	if err != nil {
		return "", fmt.Errorf("cannot find the sandbox's folder: %w", err)
	}
	return dir, nil
}

func (s *Sandbox) onStop(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *Sandbox) recordCrash(crash process.Crash) {
	s.mu.Lock()
	s.crashes = append(s.crashes, crash.Err)
	s.mu.Unlock()
	s.report("%v", crash.Err)
	if !crash.Restarting || crash.Count >= crashLoop {
		s.abort(crash.Err)
	}
}

func (s *Sandbox) report(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = fmt.Fprintf(s.options.Progress, "[%4.0fs] %s\n", time.Since(s.started).Seconds(), fmt.Sprintf(format, args...))
}
