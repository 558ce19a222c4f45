package datacenter

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const guestBridge = "guest"

var (
	//go:embed router
	routerFiles   embed.FS
	routerConfigs = template.Must(template.New("").Funcs(template.FuncMap{"portMap": portMap}).ParseFS(routerFiles, "router/*"))
)

// portMap pairs each public port of a rule with its private one.
func portMap(f simulator.Forward) map[int]int {
	ports := map[int]int{}
	for port := f.PublicPorts.First; port <= f.PublicPorts.Last; port++ {
		ports[port] = f.PrivatePorts.First + port - f.PublicPorts.First
	}
	return ports
}

// A router runs the programs of CloudStack's virtual router, from a disk like a node's.
type router struct {
	name   string
	logDir string
	net    namespace
	disk   disk
	uplink cable
	// applied is what it has been told.
	applied simulator.Router

	metadata *http.Server
	dnsmasq  *process.Process
	// haproxies has the serving one last. Those before it finish their connections.
	haproxies []*process.Process
}

func (d *Datacenter) matchRouter(ctx context.Context, want simulator.Router) error {
	r := d.routers[want.NetworkID]
	if r == nil {
		var err error
		if r, err = d.newRouter(ctx, want); err != nil {
			return err
		}
		d.routers[want.NetworkID] = r
	}
	if reflect.DeepEqual(r.applied, want) {
		return errors.Join(r.dnsmasq.Err(), r.haproxies[len(r.haproxies)-1].Err())
	}
	return r.apply(ctx, want)
}

func (d *Datacenter) newRouter(ctx context.Context, want simulator.Router) (_ *router, err error) {
	serial := d.nextSerial()
	name := fmt.Sprint("router-", serial)
	r := &router{name: name, logDir: filepath.Join(d.logDir, name), net: namespace(name)}
	if r.disk, err = d.newDisk(ctx, name); err != nil {
		return nil, err
	}
	if err := errors.Join(r.net.create(ctx), r.net.makeRouter(ctx, guestBridge, want.Gateway)); err != nil {
		return nil, err
	}
	if r.uplink, err = namespace("").plug(ctx, publicBridge, serial, r.net, publicBridge); err != nil {
		return nil, err
	}
	gateway, own := simulator.PublicGateway, transitAddress(serial)
	err = r.net.ip(ctx,
		"link set "+publicBridge+" up",
		fmt.Sprintf("address add %s/%d dev %s", own, gateway.Bits(), publicBridge),
		"route add default via "+gateway.Addr().String())
	if err != nil {
		return nil, err
	}
	if want.Shared {
		if err := script(ctx, fmt.Sprintf("ip route replace %s via %s", want.Gateway.Masked(), own)); err != nil {
			return nil, err
		}
	}
	r.metadata, err = serveMetadata(ctx, r.disk.root("run", "metadata.sock"), d.Cloud.Topology, want.NetworkID)
	return r, err
}

// transitAddress is a router's own on the public network, above those that the cloud hands out.
func transitAddress(serial int) netip.Addr {
	bytes := simulator.PublicGateway.Addr().As4()
	bytes[2], bytes[3] = byte(128+serial>>8), byte(serial)
	return netip.AddrFrom4(bytes)
}

func (r *router) apply(ctx context.Context, want simulator.Router) error {
	// The firewall comes first, so that no new address is open for a moment.
	if _, err := r.configure("nftables.conf", want); err != nil {
		return err
	}
	nft := r.command("nft", "--file", "/run/nftables.conf")
	if _, err := process.Run(ctx, nft); err != nil {
		return err
	}
	if err := r.holdAddresses(ctx, want.Public); err != nil {
		return err
	}
	r.applied = want
	return errors.Join(r.serveNames(want), r.balance(want))
}

func (r *router) holdAddresses(ctx context.Context, want []netip.Addr) error {
	var errs []error
	for _, address := range r.applied.Public {
		if !slices.Contains(want, address) {
			errs = append(errs, r.net.ip(ctx, fmt.Sprintf("address delete %s/32 dev %s", address, publicBridge)))
		}
	}
	for _, address := range want {
		if !slices.Contains(r.applied.Public, address) {
			// The gateway may remember it from another router.
			errs = append(errs, r.net.ip(ctx, fmt.Sprintf("address add %s/32 dev %s", address, publicBridge)),
				script(ctx, "ip neighbour flush to "+address.String()))
		}
	}
	return errors.Join(errs...)
}

func (r *router) serveNames(want simulator.Router) error {
	changed, err := r.configure("dnsmasq.conf", want)
	if err != nil || !changed {
		return err
	}
	if r.dnsmasq != nil {
		r.dnsmasq.Stop()
	}
	r.dnsmasq, err = process.Start(r.command("dnsmasq", "--conf-file=/run/dnsmasq.conf"))
	return err
}

// balance reloads as a real router does: a new HAProxy takes the ports, and tells the old ones to finish.
func (r *router) balance(want simulator.Router) error {
	changed, err := r.configure("haproxy.conf", want)
	if err != nil || !changed {
		return err
	}
	r.haproxies = slices.DeleteFunc(r.haproxies, func(p *process.Process) bool { return p.Err() != nil })
	args := []string{"-db", "-f", "/run/haproxy.conf", "-sf"}
	for _, old := range r.haproxies {
		args = append(args, strconv.Itoa(old.PID()))
	}
	next, err := process.Start(r.command("haproxy", args...))
	if err != nil {
		return err
	}
	r.haproxies = append(r.haproxies, next)
	return nil
}

// configure writes one of the router's files, and reports whether that changed it.
func (r *router) configure(name string, want simulator.Router) (bool, error) {
	var config bytes.Buffer
	if err := routerConfigs.ExecuteTemplate(&config, name, want); err != nil {
		return false, fmt.Errorf("cannot render %s: %w", name, err)
	}
	path := r.disk.root("run", name)
	if old, _ := os.ReadFile(path); bytes.Equal(old, config.Bytes()) {
		return false, nil
	}
	// A program that is still starting must not read half of it.
	return true, errors.Join(os.WriteFile(path+".new", config.Bytes(), 0o600), os.Rename(path+".new", path))
}

func (r *router) command(program string, args ...string) process.Spec {
	words := slices.Concat(strings.Fields(r.net.exec()), []string{"chroot", r.disk.root(), "/usr/sbin/" + program}, args)
	return process.Spec{Name: program, Path: words[0], Args: words[1:], LogFile: filepath.Join(r.logDir, program+".log")}
}

func (r *router) remove(ctx context.Context) error {
	for _, p := range append(r.haproxies, r.dnsmasq) {
		if p != nil {
			p.Kill()
		}
	}
	return errors.Join(r.metadata.Close(), r.uplink.unplug(ctx), r.net.remove(ctx), r.disk.remove(ctx))
}
