package guest

import (
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const patience = 2 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for err := check(); err != nil; err = check() {
		if !pause(ctx, 50*time.Millisecond) {
			t.Fatalf("waiting for %s: %v", what, err)
		}
	}
}

// testCloud is a simulator with guests, driven through the CloudStack API.
type testCloud struct {
	t     *testing.T
	fleet *Fleet
	sim   *simulator.Server
	zone  string
}

func startCloud(t *testing.T) *testCloud {
	checkout, err := tools.Find()
	must(t, err)
	must(t, checkout.Require("etcd", "kube-apiserver"))
	dir := t.TempDir()
	var clientPort, peerPort int
	must(t, process.FreePorts(&clientPort, &peerPort))
	etcdURL := "http://" + process.Address(clientPort)
	etcd, err := process.Start(process.Spec{
		Name: "etcd", Path: checkout.Program("etcd"), LogFile: filepath.Join(dir, "etcd.log"),
		Args: []string{
			"--data-dir=" + filepath.Join(dir, "etcd"), "--unsafe-no-fsync",
			"--listen-client-urls=" + etcdURL, "--advertise-client-urls=" + etcdURL,
			"--listen-peer-urls=http://" + process.Address(peerPort),
		},
	})
	must(t, err)
	t.Cleanup(etcd.Kill)

	c := &testCloud{t: t}
	c.fleet, err = New(Options{Dir: dir, APIServerBinary: checkout.Program("kube-apiserver"), EtcdURL: etcdURL})
	must(t, err)
	t.Cleanup(func() { must(t, c.fleet.Close()) })
	c.sim, err = simulator.Start(simulator.Options{Guests: c.fleet})
	must(t, err)
	t.Cleanup(func() { must(t, c.sim.Close()) })
	c.fleet.Attach(c.sim.Relay)
	c.zone = c.lookUp("listZones", "zone", "name", "zone1")
	return c
}

// reply is a JSON object from the API.
type reply map[string]any

func (r reply) text(object, field string) string { return r[object].(map[string]any)[field].(string) }

// call makes a signed call with parameters given as pairs, and waits for its job, if any.
func (c *testCloud) call(command string, pairs ...string) reply {
	c.t.Helper()
	keys := c.sim.User()
	form := url.Values{"command": {command}, "response": {"json"}, "apikey": {keys.APIKey}}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	signature := hmac.New(sha1.New, []byte(keys.SecretKey))
	signature.Write([]byte(strings.ToLower(strings.ReplaceAll(form.Encode(), "+", "%20"))))
	form.Set("signature", base64.StdEncoding.EncodeToString(signature.Sum(nil)))
	response, err := http.PostForm(c.sim.URL(), form)
	must(c.t, err)
	defer response.Body.Close()
	var envelope map[string]reply
	must(c.t, json.NewDecoder(response.Body).Decode(&envelope))
	if response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s: %v", command, envelope)
	}
	var result reply
	for _, result = range envelope {
		break
	}

	job, ok := result["jobid"].(string)
	if !ok || command == "queryAsyncJobResult" {
		return result
	}
	eventually(c.t, command, func() error {
		if result = c.call("queryAsyncJobResult", "jobid", job); result["jobstatus"] == 0.0 {
			return fmt.Errorf("job %s is pending", job)
		}
		return nil
	})
	if result["jobstatus"] != 1.0 {
		c.t.Fatalf("%s: %v", command, result)
	}
	return result["jobresult"].(map[string]any)
}

// lookUp returns the ID of the first item of a list.
func (c *testCloud) lookUp(command, key string, pairs ...string) string {
	c.t.Helper()
	return c.call(command, pairs...)[key].([]any)[0].(map[string]any)["id"].(string)
}

func (c *testCloud) deploy(name, network string, userData []byte) string {
	c.t.Helper()
	return c.call("deployVirtualMachine", "name", name, "zoneid", c.zone, "networkids", network,
		"serviceofferingid", c.lookUp("listServiceOfferings", "serviceoffering", "name", "medium"),
		"templateid", c.lookUp("listTemplates", "template", "name", "kube", "templatefilter", "executable"),
		"userdata", base64.StdEncoding.EncodeToString(userData)).text("virtualmachine", "id")
}

// await waits until a guest is in a phase, for a reason that contains the given text.
func (c *testCloud) await(id string, phase Phase, reason string) {
	c.t.Helper()
	eventually(c.t, fmt.Sprintf("phase %s with reason %q", phase, reason), func() error {
		if got, _ := c.fleet.Status(id); got.Phase != phase || !strings.Contains(got.Reason, reason) {
			return fmt.Errorf("the guest is %s: %s", got.Phase, got.Reason)
		}
		return nil
	})
}
