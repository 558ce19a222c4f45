package datacenter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	templatePrefix = "kube-"
	// programsPrefix and a version name the folder of that version's programs.
	programsPrefix = "kubernetes-"
)

// Template returns the name of the template that holds a Kubernetes version.
func Template(version string) string { return templatePrefix + version }

func installedVersions(checkout tools.Checkout) ([]string, error) {
	versions, _ := filepath.Glob(checkout.Share(programsPrefix + "v*")) // The pattern is sound.
	if len(versions) == 0 {
		return nil, errors.New("the nodes' programs are missing, run `make real-tools`")
	}
	for i, folder := range versions {
		versions[i] = strings.TrimPrefix(filepath.Base(folder), programsPrefix)
	}
	semver.Sort(versions)
	return versions, nil
}

// A machine is a VM's disk and, while the VM runs, a system container on it.
type machine struct {
	name   string
	logDir string
	disk   disk

	// boot is the cloud's count of the start that is running, or zero.
	boot   int
	runc   *process.Process
	cables []cable
}

func (m *machine) net() namespace { return namespace(m.name) }

func (d *Datacenter) matchMachine(ctx context.Context, want simulator.Machine) error {
	m := d.machines[want.ID]
	if m == nil {
		var err error
		if m, err = d.newMachine(ctx, want.Instance); err != nil {
			return err
		}
		d.machines[want.ID] = m
	}
	if m.boot == want.Boot {
		if m.runc == nil {
			return nil
		}
		return m.runc.Err()
	}
	if err := m.switchOff(ctx); err != nil || want.Boot == 0 {
		return err
	}
	if err := d.connect(ctx, m, want.Instance); err != nil {
		return err
	}
	var err error
	m.boot = want.Boot
	m.runc, err = process.Start(process.Spec{
		Name: m.name, Path: "runc", Args: []string{"run", "--bundle", m.disk.path(), m.name}, LogFile: filepath.Join(m.logDir, "runc.log"),
	})
	return err
}

func (d *Datacenter) newMachine(ctx context.Context, vm simulator.Instance) (_ *machine, err error) {
	name := fmt.Sprintf("%s-%d", vm.Name, d.nextSerial())
	m := &machine{name: name, logDir: filepath.Join(d.logDir, name)}
	if m.disk, err = d.newDisk(ctx, name); err != nil {
		return nil, err
	}
	// A template that names no version, such as the catalogue's, has the newest.
	version := strings.TrimPrefix(vm.Template, templatePrefix)
	if !slices.Contains(d.Versions, version) {
		version = d.Versions[len(d.Versions)-1]
	}
	folders := map[string]string{
		"/opt/kubernetes": d.checkout.Share(programsPrefix + version),
		"/var/log":        m.logDir,
		// Neither containerd's overlays nor the kubelet's accounting work on an overlay.
		"/var/lib/containerd": m.disk.path("containerd"),
		"/var/lib/kubelet":    m.disk.path("kubelet"),
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return nil, fmt.Errorf("cannot create a folder: %w", err)
		}
	}
	config, err := json.Marshal(containerSpec(m, folders))
	if err != nil {
		return nil, fmt.Errorf("cannot describe the container: %w", err)
	}
	return m, os.WriteFile(m.disk.path("config.json"), config, 0o600)
}

// connect gives a machine its cards, with no address: it must ask its router for that.
func (d *Datacenter) connect(ctx context.Context, m *machine, vm simulator.Instance) error {
	if err := m.net().create(ctx); err != nil {
		return err
	}
	for i, networkID := range vm.NetworkIDs {
		r := d.routers[networkID]
		if r == nil {
			return fmt.Errorf("network %s is neither isolated behind NAT nor shared, and real nodes run on no other", networkID)
		}
		plugged, err := r.net.plug(ctx, guestBridge, d.nextSerial(), m.net(), fmt.Sprintf("eth%d address %s", i, vm.MACs[i]))
		if err != nil {
			return err
		}
		m.cables = append(m.cables, plugged)
	}
	return nil
}

// switchOff pulls the plug, so that neither a peer nor a program on the machine is warned.
func (m *machine) switchOff(ctx context.Context) error {
	if m.runc == nil {
		return nil
	}
	var errs []error
	for _, c := range m.cables {
		errs = append(errs, c.unplug(ctx))
	}
	// Until runc has made the container, there is nothing to kill.
	errs = append(errs, controlplane.Await(ctx, "the container to end", func() error {
		if m.runc.Err() != nil {
			return nil //nolint:nilerr // Err says how it ended.
		}
		return errors.Join(errors.New("it runs"), run(ctx, "runc", "kill", m.name, "KILL"))
	}))
	m.boot, m.runc, m.cables = 0, nil, nil
	return errors.Join(append(errs, m.net().remove(ctx))...)
}

func (m *machine) remove(ctx context.Context) error {
	return errors.Join(m.switchOff(ctx), m.disk.remove(ctx))
}
