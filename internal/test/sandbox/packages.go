package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/go-containerregistry/pkg/registry"
	"golang.org/x/sync/errgroup"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/xpkg"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/crossplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
)

// Version is the version under which Start publishes and installs the packages.
const Version = "v0.0.1"

const (
	plugin = "kubectl-cloudstack"
	// programsLink, in the sandbox's folder, leads to the programs of the installed packages.
	programsLink = "programs"
)

// packages returns those that the sandbox installs.
func (s *Sandbox) packages() []xpkg.Package {
	return slices.DeleteFunc(slices.Clone(xpkg.Packages), func(p xpkg.Package) bool { return p == xpkg.Extras && s.options.WithoutExtras })
}

// compile builds the packages' programs, and the plugin, into the source's bin/.
func compile(ctx context.Context, checkout tools.Checkout, packages []xpkg.Package) error {
	bin := checkout.Path("bin")
	if err := os.MkdirAll(bin, 0o750); err != nil {
		return fmt.Errorf("cannot create bin: %w", err)
	}
	// Sandboxes that start together take turns, and all but one find no work.
	lock, err := os.Open(bin)
	if err != nil {
		return fmt.Errorf("cannot open bin: %w", err)
	}
	defer func() { _ = lock.Close() }()
	err = controlplane.Await(ctx, "another sandbox's compiler", func() error {
		return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	})
	if err != nil {
		return err
	}
	// Stamping the commit would link again after every edit to any file. GOGC speeds up the compiler.
	args := []string{"build", "-C", checkout.Path(), "-buildvcs=false", tools.BuildTags, "-o", bin, "./cmd/" + plugin}
	for _, p := range packages {
		if p.Program != "" {
			args = append(args, "./cmd/"+p.Program)
		}
	}
	if _, err := process.Run(ctx, process.Spec{Name: "go", Path: "go", Args: args, Env: []string{"GOGC=400"}}); err != nil {
		return err
	}
	return nil
}

// usePrograms makes every revision that starts from now on run a source's programs.
func (s *Sandbox) usePrograms(source tools.Checkout) error {
	link := filepath.Join(s.Dir, programsLink)
	if err := errors.Join(os.RemoveAll(link), os.Symlink(source.Path("bin"), link)); err != nil {
		return fmt.Errorf("cannot link the programs: %w", err)
	}
	// kubectl finds the plugin among the outside programs, which are on the PATH.
	if err := os.Symlink(filepath.Join("..", "..", "bin", plugin), s.Checkout.Program(plugin)); err != nil && !os.IsExist(err) {
		return fmt.Errorf("cannot link the plugin: %w", err)
	}
	return nil
}

func (s *Sandbox) release(version string) xpkg.Release {
	return xpkg.Release{Registry: s.Registry, Version: version}
}

// startPackages installs Crossplane, and then the packages as a user would.
func (s *Sandbox) startPackages(ctx context.Context, compiled <-chan struct{}) error {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	s.onStop(server.Close)
	s.Registry = server.Listener.Addr().String() + "/provider-cloudstack"
	release := s.release(Version)

	preparing, prepareCtx := errgroup.WithContext(ctx)
	preparing.Go(func() error { return s.publish(prepareCtx, s.options.Source, Version) })
	preparing.Go(func() error { return crossplane.Install(prepareCtx, s.ControlPlane, s.options.CrossplaneArgs...) })
	if err := preparing.Wait(); err != nil {
		return err
	}
	s.report("Crossplane is running")

	if err := s.applyPrerequisites(ctx, Version); err != nil {
		return err
	}
	select {
	case <-compiled:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := errors.Join(s.usePrograms(s.options.Source), s.startRuntime(ctx, release)); err != nil {
		return err
	}
	for _, p := range s.packages() {
		// The other two arrive as dependencies.
		if p == xpkg.Configuration || p == xpkg.Extras {
			if err := s.install(ctx, release, p); err != nil {
				return err
			}
		}
	}
	return s.awaitPackages(ctx, release)
}

func (s *Sandbox) install(ctx context.Context, release xpkg.Release, p xpkg.Package) error {
	s.report("Installing %s", release.Reference(p))
	return s.runEarly(ctx, "crossplane", "xpkg", "install", strings.ToLower(p.Kind), release.Reference(p))
}

// runEarly is Run for the time when the cloud may not have started.
func (s *Sandbox) runEarly(ctx context.Context, program string, args ...string) error {
	_, err := process.Run(ctx, process.Spec{
		Name: program,
		Path: s.Checkout.Program(program),
		Args: args,
		Env:  append(PrivateHome(s.Dir), "KUBECONFIG="+s.Kubeconfig),
	})
	return err
}

func (s *Sandbox) startRuntime(ctx context.Context, release xpkg.Release) error {
	workload := func(name string, p xpkg.Package, args []string) crossplane.Workload {
		return crossplane.Workload{Package: release.ObjectName(p), Process: name, Path: filepath.Join(s.Dir, programsLink, p.Program), Args: args}
	}
	runtime, err := crossplane.NewRuntime(s.ControlPlane,
		workload(Provider, xpkg.Provider, s.options.ProviderArgs),
		workload(Function, xpkg.Function, s.options.FunctionArgs),
		workload(Extras, xpkg.Extras, s.options.ProviderArgs),
	)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.Run(ctx)
	}()
	s.onStop(func() {
		cancel()
		<-done
	})
	return nil
}

// Publish builds the packages from the checkout, without runtime images, and
// pushes them to the sandbox's registry under a version. It installs nothing.
func (s *Sandbox) Publish(ctx context.Context, version string) error {
	return s.publish(ctx, s.Checkout, version)
}

func (s *Sandbox) publish(ctx context.Context, source tools.Checkout, version string) error {
	builder := xpkg.Builder{
		Release:  s.release(version),
		Checkout: source.Path(),
		CLI:      s.Checkout.Program("crossplane"),
		Output:   filepath.Join(s.Dir, "packages", version),
		Progress: io.Discard,
	}
	if err := builder.Build(ctx); err != nil {
		return err
	}
	return builder.Push(ctx)
}

func (s *Sandbox) applyPrerequisites(ctx context.Context, version string) error {
	return s.runEarly(ctx, "kubectl", "apply", "--filename", filepath.Join(s.Dir, "packages", version, xpkg.PrerequisitesFile))
}

// Upgrade takes the steps of docs/install.md: it publishes the checkout under a version, and makes
// one apply. Then it waits until the new revisions are healthy.
func (s *Sandbox) Upgrade(ctx context.Context, version string) error {
	if err := errors.Join(compile(ctx, s.Checkout, s.packages()), s.usePrograms(s.Checkout), s.Publish(ctx, version)); err != nil {
		return err
	}
	dist := filepath.Join(s.Dir, "packages", version)
	args := []string{"apply", "--filename", filepath.Join(dist, xpkg.UpgradeFile)}
	if !s.options.WithoutExtras {
		args = append(args, "--filename", filepath.Join(dist, xpkg.ExtrasFile))
	}
	if err := s.runEarly(ctx, "kubectl", args...); err != nil {
		return err
	}
	return s.awaitPackages(ctx, s.release(version))
}
