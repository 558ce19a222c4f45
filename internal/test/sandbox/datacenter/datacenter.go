// Package datacenter is the hardware under a wired cloud: a system container for each of its
// VMs, a virtual router for each network, and an image registry beyond them. It works only inside
// enclose.sh, which keeps all of that from the host. docs/sandbox.md describes it.
package datacenter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/testcloud"
)

const (
	// cgroupVariable is set by enclose.sh to the nodes' cgroup, relative to the caller's.
	cgroupVariable = "NODES_CGROUP"
	// stateDir is in memory, and goes with the enclosure.
	stateDir     = "/run/datacenter"
	publicBridge = "public"

	followInterval = 100 * time.Millisecond
)

// Enclosed reports whether this process runs inside an enclosure.
func Enclosed() bool { return os.Getenv(cgroupVariable) != "" }

// Enclose returns a command that runs a program in a new enclosure.
func Enclose(checkout tools.Checkout, program string, args ...string) *exec.Cmd {
	return exec.Command(source(checkout, "enclose.sh"), append([]string{program}, args...)...)
}

func source(checkout tools.Checkout, name string) string {
	return checkout.Path("internal", "test", "sandbox", "datacenter", name)
}

// A Datacenter makes routers and machines match a cloud.
type Datacenter struct {
	// Cloud is what it follows.
	Cloud *testcloud.Cloud
	// Registry holds the images that nodes pull.
	Registry *Registry
	// Versions are the Kubernetes versions that have a template, oldest first.
	Versions []string

	checkout tools.Checkout
	logDir   string
	stop     func()

	mu       sync.Mutex
	routers  map[string]*router
	machines map[string]*machine
	// serial numbers keep names apart, and short enough for a link.
	serial int
}

// Options shape a datacenter.
type Options struct {
	Checkout tools.Checkout
	// LogDir gets a folder for each router and machine.
	LogDir string
	// Server is CloudStack's own server, prepared, to be used instead of our simulator.
	Server *cloudserver.Server
	// Failed is told why a router or machine cannot be made to match. The datacenter then stops following.
	Failed func(error)
}

// Start starts a cloud with a template for each version, and follows it.
func Start(ctx context.Context, o Options) (_ *Datacenter, err error) {
	if !Enclosed() {
		return nil, errors.New("real nodes run only inside an enclosure: use `make demo-real` or `make test-real`")
	}
	d := &Datacenter{checkout: o.Checkout, logDir: o.LogDir, stop: func() {}, routers: map[string]*router{}, machines: map[string]*machine{}}
	if d.Versions, err = installedVersions(o.Checkout); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			d.Stop()
		}
	}()
	if err := d.prepare(ctx); err != nil {
		return nil, err
	}
	if d.Registry, err = startRegistry(ctx, o.Checkout, d.Versions); err != nil {
		return nil, err
	}
	if d.Cloud, err = testcloud.Start(ctx, testcloud.Options{Server: o.Server, Wired: true}); err != nil {
		return nil, err
	}
	for _, version := range d.Versions {
		if _, err := d.Cloud.AddTemplate(ctx, simulator.Template{Name: Template(version)}); err != nil {
			return nil, fmt.Errorf("cannot add a template: %w", err)
		}
	}

	following, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var follower sync.WaitGroup
	follower.Go(func() {
		if err := d.follow(following); err != nil {
			o.Failed(err)
		}
	})
	d.stop = func() {
		cancel()
		follower.Wait()
	}
	return d, nil
}

// prepare makes the public network, which is this process's own, and the nodes' template.
func (d *Datacenter) prepare(ctx context.Context) error {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return fmt.Errorf("cannot create the datacenter's folder: %w", err)
	}
	return errors.Join(
		// A copy belongs to root, whoever owns the checkout.
		run(ctx, "cp", "-R", source(d.checkout, "template"), stateDir),
		namespace("").makeRouter(ctx, publicBridge, simulator.PublicGateway),
	)
}

// Stop switches everything off.
func (d *Datacenter) Stop() {
	d.stop()
	// What cannot be taken apart goes with the enclosure.
	_ = d.match(context.Background(), simulator.Topology{})
	if d.Cloud != nil {
		_ = d.Cloud.Close()
	}
	if d.Registry != nil {
		d.Registry.close()
	}
}

func (d *Datacenter) follow(ctx context.Context) error {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			// A step that was cut short would leave half a router.
			if err := d.match(context.WithoutCancel(ctx), d.Cloud.Topology()); err != nil {
				return err
			}
		}
	}
}

// match takes away before it adds, because a new router may have the public address of an old one.
func (d *Datacenter) match(ctx context.Context, want simulator.Topology) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, m := range d.machines {
		if !slices.ContainsFunc(want.Machines, func(w simulator.Machine) bool { return w.ID == id }) {
			delete(d.machines, id)
			if err := m.remove(ctx); err != nil {
				return fmt.Errorf("cannot remove machine %s: %w", m.name, err)
			}
		}
	}
	for id, r := range d.routers {
		if !slices.ContainsFunc(want.Routers, func(w simulator.Router) bool { return w.NetworkID == id }) {
			delete(d.routers, id)
			if err := r.remove(ctx); err != nil {
				return fmt.Errorf("cannot remove %s: %w", r.name, err)
			}
		}
	}
	for _, w := range want.Routers {
		// An isolated network has no source NAT address until its first VM starts.
		if w.VPCID != "" || w.Routed || !w.SourceNAT.IsValid() && !w.Shared {
			continue
		}
		if err := d.matchRouter(ctx, w); err != nil {
			return fmt.Errorf("cannot set up the router of network %s: %w", w.NetworkID, err)
		}
	}
	for _, w := range want.Machines {
		if err := d.matchMachine(ctx, w); err != nil {
			return fmt.Errorf("cannot set up machine %s: %w", w.Name, err)
		}
	}
	return nil
}

// Exec runs a command in the running VM with an ID, and returns its standard output.
func (d *Datacenter) Exec(ctx context.Context, id string, command ...string) ([]byte, error) {
	d.mu.Lock()
	m := d.machines[id]
	d.mu.Unlock()
	if m == nil {
		return nil, fmt.Errorf("VM %s has no machine", id)
	}
	return output(ctx, append([]string{"runc", "exec", m.name}, command...)...)
}

// Hardware returns the names of the routers and machines that exist, switched on or not.
func (d *Datacenter) Hardware() ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	disks, err := filepath.Glob(filepath.Join(diskDir, "*"))
	for i := range disks {
		disks[i] = filepath.Base(disks[i])
	}
	return disks, err
}

func (d *Datacenter) nextSerial() int {
	d.serial++
	return d.serial
}

func output(ctx context.Context, command ...string) ([]byte, error) {
	return process.Run(ctx, process.Spec{Name: command[0], Path: command[0], Args: command[1:]})
}

func run(ctx context.Context, command ...string) error {
	_, err := output(ctx, command...)
	return err
}

// script runs commands whose arguments hold no spaces, until one fails.
func script(ctx context.Context, lines ...string) error {
	for _, line := range lines {
		if err := run(ctx, strings.Fields(line)...); err != nil {
			return err
		}
	}
	return nil
}
