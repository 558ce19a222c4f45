package simulator

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	isolatedOffering = "DefaultIsolatedNetworkOfferingWithSourceNatService"
	tierOffering     = "DefaultIsolatedNetworkOfferingForVpcNetworks"
	routedOffering   = "DefaultRoutedNetworkOffering"
	unknownID        = "00000000-0000-4000-8000-000000000000"
)

// doc is a decoded JSON object. The tests read the wire, not the response structs.
type doc map[string]any

// at follows a dotted path of field names and array indexes.
func (d doc) at(path string) any {
	var value any = map[string]any(d)
	for step := range strings.SplitSeq(path, ".") {
		switch v := value.(type) {
		case map[string]any:
			value = v[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i >= len(v) {
				return nil
			}
			value = v[i]
		default:
			return nil
		}
	}
	return value
}

func (d doc) str(path string) string {
	if v := d.at(path); v != nil {
		return fmt.Sprint(v)
	}
	return ""
}

func (d doc) id() string { return d.str("id") }

// objects returns what a reply or job result holds, without its envelope.
func (d doc) objects() []doc {
	if d["success"] != nil || d["jobid"] != nil {
		return []doc{d}
	}
	for _, value := range d {
		switch v := value.(type) {
		case map[string]any:
			return []doc{v}
		case []any:
			return convert(v, func(row any) doc { return row.(map[string]any) })
		}
	}
	return nil
}

// caller makes API calls, with parameters written as name=value.
type caller struct {
	t    *testing.T
	sim  *Server
	ctl  *Control
	keys Keys
	// observe, if set, sees each object that a command returns.
	observe func(params url.Values, object doc)
}

func start(t *testing.T) *caller { return startWith(t, Options{Settings: Generous}) }

func startWith(t *testing.T, opts Options) *caller {
	t.Helper()
	sim, err := Start(opts)
	must(t, err)
	t.Cleanup(func() { must(t, sim.Close()) })
	c := &caller{t: t, sim: sim, ctl: sim.Control(), keys: sim.User()}
	c.pace(nil)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// pace makes jobs instant, but for the given ones.
func (c *caller) pace(seconds map[string]float64) {
	c.t.Helper()
	all := map[string]float64{anyCommand: 0}
	for name, s := range seconds {
		all[name] = s
	}
	must(c.t, c.ctl.SetPace(c.t.Context(), Pace{JobSeconds: all}))
}

func (c *caller) set(s Settings) {
	c.t.Helper()
	must(c.t, c.ctl.UpdateSettings(c.t.Context(), s))
}

func (c *caller) fault(f Fault) {
	c.t.Helper()
	must(c.t, c.ctl.AddFault(c.t.Context(), f))
}

func (c *caller) inventory() Inventory {
	c.t.Helper()
	inv, err := c.ctl.Inventory(c.t.Context())
	must(c.t, err)
	return inv
}

func (c caller) as(keys Keys) *caller    { c.keys = keys; return &c }
func (c caller) in(t *testing.T) *caller { c.t = t; return &c }

func (c *caller) newAccount(a Account) *caller {
	c.t.Helper()
	keys, err := c.ctl.AddAccount(c.t.Context(), a)
	must(c.t, err)
	return c.as(keys)
}

func (c *caller) signed(command string, args ...string) url.Values {
	params := url.Values{"command": {command}, "response": {"json"}, "apiKey": {c.keys.APIKey}}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		params.Set(name, value)
	}
	params.Set("signature", Sign(params, c.keys.SecretKey))
	return params
}

// send returns the reply's envelope and what is in it.
func (c *caller) send(method string, params url.Values) (string, doc, error) {
	target, body := c.sim.URL()+"?"+params.Encode(), io.Reader(nil)
	if method == http.MethodPost {
		target, body = c.sim.URL(), strings.NewReader(params.Encode())
	}
	req, err := http.NewRequestWithContext(c.t.Context(), method, target, body)
	if err != nil {
		return "", nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", nil, err
	}
	defer resp.Body.Close()
	var reply map[string]doc
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return "", nil, err
	}
	for envelope, d := range reply {
		if resp.StatusCode == http.StatusOK || d.str("errorcode") == strconv.Itoa(resp.StatusCode) {
			return envelope, d, nil
		}
	}
	return "", nil, fmt.Errorf("status %d with body %v", resp.StatusCode, reply)
}

// submit returns a call's first reply.
func (c *caller) submit(command string, args ...string) doc {
	c.t.Helper()
	_, d, err := c.send(http.MethodPost, c.signed(command, args...))
	must(c.t, err)
	return d
}

func (c *caller) await(jobID string) (result doc) {
	c.t.Helper()
	eventually(c.t, "job "+jobID, func() bool {
		result, _ = c.submit("queryAsyncJobResult", "jobid="+jobID)["jobresult"].(map[string]any)
		return result != nil
	})
	return result
}

// list makes a call that must succeed, awaits its job and returns its objects.
func (c *caller) list(command string, args ...string) []doc {
	c.t.Helper()
	d := c.submit(command, args...)
	if commands[command].start != nil && d["jobid"] != nil {
		d = c.await(d.str("jobid"))
	}
	if d["errorcode"] != nil {
		c.t.Fatalf("%s %q: %v", command, args, d)
	}
	objects := d.objects()
	for _, object := range objects {
		if c.observe != nil {
			c.observe(c.signed(command, args...), object)
		}
	}
	return objects
}

// do is list for a call that returns exactly one object.
func (c *caller) do(command string, args ...string) doc {
	c.t.Helper()
	objects := c.list(command, args...)
	if len(objects) != 1 {
		c.t.Fatalf("%s %q returned %d objects, want 1", command, args, len(objects))
	}
	return objects[0]
}

// column returns one field of each row.
func (c *caller) column(field, command string, args ...string) string {
	c.t.Helper()
	return strings.Join(convert(c.list(command, args...), func(d doc) string { return d.str(field) }), ",")
}

func (c *caller) expectError(d doc, code int, text string) {
	c.t.Helper()
	if d.str("errorcode") != strconv.Itoa(code) || !strings.Contains(d.str("errortext"), text) {
		c.t.Errorf("got %v, want error %d containing %q", d, code, text)
	}
}

// refused expects the call itself to fail.
func (c *caller) refused(code int, text, command string, args ...string) {
	c.t.Helper()
	c.expectError(c.submit(command, args...), code, text)
}

// jobFails expects the call to be accepted and its job to fail.
func (c *caller) jobFails(code int, text, command string, args ...string) {
	c.t.Helper()
	d := c.submit(command, args...)
	if d["jobid"] == nil {
		c.t.Fatalf("%s %q was not accepted: %v", command, args, d)
	}
	c.expectError(c.await(d.str("jobid")), code, text)
}

func (c *caller) named(command, name string, args ...string) string {
	c.t.Helper()
	for _, row := range c.list(command, args...) {
		if row.str("name") == name {
			return row.id()
		}
	}
	c.t.Fatalf("%s has no %s", command, name)
	return ""
}

func (c *caller) zone() string { return "zoneid=" + c.named("listZones", "zone1") }

func (c *caller) shared() string { return c.named("listNetworks", "shared1") }

func (c *caller) networkArgs(offering string, args ...string) []string {
	return append([]string{"name=net", c.zone(), "networkofferingid=" + c.named("listNetworkOfferings", offering)}, args...)
}

func (c *caller) network(args ...string) string {
	c.t.Helper()
	return c.do("createNetwork", c.networkArgs(isolatedOffering, args...)...).id()
}

func (c *caller) vpc(args ...string) string {
	c.t.Helper()
	offering := "vpcofferingid=" + c.named("listVPCOfferings", "Default VPC offering")
	return c.do("createVPC", append([]string{"name=vpc", "cidr=10.0.0.0/16", c.zone(), offering}, args...)...).id()
}

func (c *caller) tierArgs(vpc string, args ...string) []string {
	return c.networkArgs(tierOffering, append([]string{"vpcid=" + vpc, "gateway=10.0.1.1", "netmask=255.255.255.0"}, args...)...)
}

func (c *caller) deployArgs(name, network string, args ...string) []string {
	return append([]string{
		"name=" + name, "networkids=" + network, c.zone(), "serviceofferingid=" + c.named("listServiceOfferings", "small"),
		"templateid=" + c.named("listTemplates", "kube", "templatefilter=featured"),
	}, args...)
}

func (c *caller) deploy(name, network string, args ...string) doc {
	c.t.Helper()
	return c.do("deployVirtualMachine", c.deployArgs(name, network, args...)...)
}

func balancerArgs(ip string, args ...string) []string {
	return append([]string{"name=api", "algorithm=roundrobin", "publicipid=" + ip, "publicport=16443", "privateport=6443"}, args...)
}

func forwardArgs(ip, vm string, args ...string) []string {
	return append([]string{"ipaddressid=" + ip, "virtualmachineid=" + vm, "protocol=tcp", "publicport=12222", "privateport=22"}, args...)
}

func tagArgs(resourceType, id string, args ...string) []string {
	return append([]string{"resourcetype=" + resourceType, "resourceids=" + id, "tags[0].key=k", "tags[0].value=v"}, args...)
}
