//go:build real

package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (

	// Two clients on the public network.
	office, stranger = "172.20.0.7", "172.20.0.9"

	// webServer answers on port 8000 with the VM's name and ID, as the metadata gives them.
	webServer = `## template: jinja
#cloud-config
write_files:
  - {path: /srv/index.html, content: "{{ local_hostname }} {{ ds.meta_data.instance_id }}"}
bootcmd:
  - systemd-run --no-block python3 -m http.server --directory /srv 8000
`
)

// addClients gives this process the two clients' addresses.
func (e *env) addClients() {
	for _, address := range []string{office, stranger} {
		e.must(exec.Command("ip", "address", "add", address+"/16", "dev", "public").Run())
	}
}

// rack is a datacenter without a management cluster.
type rack struct {
	*env
	hardware *datacenter.Datacenter
}

func newRack(t *testing.T) rack {
	r := rack{env: &env{T: t, ctx: context.Background()}}
	checkout, err := tools.Find()
	r.must(err)
	r.hardware, err = datacenter.Start(r.ctx, datacenter.Options{
		Checkout: checkout, LogDir: realDir(t), Failed: func(err error) { t.Error(err) },
	})
	r.must(err)
	t.Cleanup(r.hardware.Stop)
	r.cloud = newCloud(t, r.hardware.Cloud)
	r.addClients()
	return r
}

// server is a VM that runs webServer.
type server struct{ name, id string }

func (s server) page() string { return s.name + " " + s.id }

func (r rack) deployServer(name, network string) server {
	return server{name, r.deployVM(name, network, "userdata", base64.StdEncoding.EncodeToString([]byte(webServer)))}
}

func (r rack) boot(name, network string) server {
	s := r.deployServer(name, network)
	r.awaitPages("the boot of "+name, r.from(s, "127.0.0.1:8000"), s.page())
	return s
}

// A request returns a page, or nothing if it cannot connect.
type request func() string

func (r rack) from(s server, address string) request {
	return func() string {
		page, _ := r.hardware.Exec(r.ctx, s.id, "wget", "--quiet", "--tries=1", "--timeout=1", "--output-document=-", "http://"+address)
		return string(page)
	}
}

func fromOutside(source, address string) request {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}
	web := http.Client{Timeout: time.Second, Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	return func() string {
		response, err := web.Get("http://" + address)
		if err != nil {
			return ""
		}
		defer response.Body.Close()
		page, _ := io.ReadAll(response.Body)
		return string(page)
	}
}

// awaitPages waits until two requests in a row give exactly these pages between them.
func (r rack) awaitPages(what string, get request, want ...string) {
	r.Helper()
	r.eventually(what, func() error {
		got := slices.Compact(slices.Sorted(slices.Values([]string{get(), get()})))
		return equal("the pages", fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
	})
}

// echoSource serves each client its own address, from beyond the routers.
func (r rack) echoSource() (address string) {
	echo := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		source, _, _ := strings.Cut(request.RemoteAddr, ":")
		_, _ = io.WriteString(w, source)
	}))
	r.must(echo.Listener.Close())
	var err error
	echo.Listener, err = net.Listen("tcp", office+":80")
	r.must(err)
	echo.Start()
	r.Cleanup(echo.Close)
	return office
}

// TestRealRouter checks that packets follow each kind of rule, and nodes their VMs.
func TestRealRouter(t *testing.T) {
	needsSimulator(t, "a shared network among the real nodes")
	if !enclosed(t) {
		return
	}
	r := newRack(t)
	r.markBaseline()
	const blocked = ""
	network, echo := r.createNetwork("net", isolatedOffering), r.echoSource()
	b, onShared := r.deployServer("b", network), r.deployServer("c", r.idOf("listNetworks", "shared1"))
	a := r.boot("a", network)
	r.awaitPages("a neighbour by its name", r.from(a, "b:8000"), b.page())
	nat := r.made(simulator.KindPublicIP)[0]

	r.awaitPages("egress without a rule", r.from(a, echo), blocked)
	egress := r.change("createEgressFirewallRule", "networkid", network, "protocol", "tcp", "startport", "80")
	r.awaitPages("egress, from the source NAT address", r.from(a, echo), nat.Name)
	r.awaitPages("egress to another port", r.from(a, datacenter.RegistryHost+"/v2/_catalog"), blocked)

	balanced := nat.Name + ":80"
	rule := r.change("createLoadBalancerRule", "name", "web", "algorithm", "roundrobin", "publicipid", nat.ID,
		"publicport", "80", "privateport", "8000", "openfirewall", "false")
	r.change("assignToLoadBalancerRule", "id", rule, "virtualmachineids", a.id+","+b.id)
	r.change("createPortForwardingRule", "ipaddressid", nat.ID, "protocol", "tcp", "publicport", "81", "privateport", "8000",
		"virtualmachineid", b.id, "openfirewall", "false")
	r.awaitPages("a load balancer without a firewall rule", fromOutside(office, balanced), blocked)
	r.change("createFirewallRule", "ipaddressid", nat.ID, "protocol", "tcp", "startport", "80", "endport", "81", "cidrlist", office+"/32")
	r.awaitPages("both members", fromOutside(office, balanced), a.page(), b.page())
	r.awaitPages("a forwarded port", fromOutside(office, nat.Name+":81"), b.page())
	r.awaitPages("a stranger", fromOutside(stranger, balanced), blocked)
	r.awaitPages("a guest that the firewall does not name", r.from(a, nat.Name+":81"), blocked)
	r.change("createFirewallRule", "ipaddressid", nat.ID, "protocol", "tcp", "startport", "81", "cidrlist", "10.1.1.0/24")
	r.awaitPages("a guest that it names", r.from(a, nat.Name+":81"), b.page())

	own := r.publicAddress()
	ownID := r.change("associateIpAddress", "networkid", network, "ipaddress", own)
	r.change("enableStaticNat", "ipaddressid", ownID, "virtualmachineid", a.id)
	r.change("createFirewallRule", "ipaddressid", ownID, "protocol", "tcp", "startport", "8000")
	r.awaitPages("static NAT inwards", fromOutside(stranger, own+":8000"), a.page())
	r.awaitPages("static NAT outwards", r.from(a, echo), own)
	r.change("deleteEgressFirewallRule", "id", egress)
	r.awaitPages("egress after its rule has gone", r.from(a, echo), blocked)

	sharedAddress := r.cs.Topology().Machines[1].Addresses[0]
	r.awaitPages("a VM on a shared network", fromOutside(stranger, sharedAddress+":8000"), onShared.page())
	r.awaitPages("its way out, without NAT", r.from(onShared, echo), sharedAddress)

	_, err := r.hardware.Exec(r.ctx, b.id, "sh", "-c", "printf kept >/srv/index.html")
	r.must(err)
	r.change("stopVirtualMachine", "id", b.id)
	r.awaitPages("the member that is left", fromOutside(office, balanced), a.page())
	r.awaitPages("a stopped VM", r.from(a, "b:8000"), blocked)
	r.change("startVirtualMachine", "id", b.id)
	r.awaitPages("a restarted VM, with its disk", r.from(a, "b:8000"), "kept")

	for _, s := range []server{a, b, onShared} {
		r.expungeVM(s.id)
	}
	r.change("deleteNetwork", "id", network)
	r.expectNothingLeft(r.hardware)
}

// expectNothingLeft checks the cloud at once, and waits for the hardware to follow.
func (e *env) expectNothingLeft(hardware *datacenter.Datacenter) {
	e.Helper()
	e.expectBaseline()
	e.eventually("the routers and machines to go", func() error {
		left, err := hardware.Hardware()
		e.must(err)
		return equal("what is left", fmt.Sprint(left), "[]")
	})
}
