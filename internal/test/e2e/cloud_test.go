package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/guest"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const isolatedOffering = "DefaultIsolatedNetworkOfferingWithSourceNatService"

// cloud is a simulated CloudStack, as an operator sees it from outside.
type cloud struct {
	t        *testing.T
	sim      *simulator.Server
	control  *simulator.Control
	baseline simulator.Inventory
	// guests is nil with real nodes.
	guests *guest.Fleet
	// account makes the calls of call and change.
	account string
}

func newCloud(t *testing.T, sim *simulator.Server) *cloud {
	return &cloud{t: t, sim: sim, control: sim.Control(), account: simulator.UserAccount}
}

func (c *cloud) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cloud) inventory() simulator.Inventory {
	inventory, err := c.control.Inventory(context.Background())
	c.check(err)
	return inventory
}

// markBaseline takes what exists now as what must be left in the end.
func (c *cloud) markBaseline() { c.baseline = c.inventory() }

func (c *cloud) expectBaseline() {
	c.t.Helper()
	if diff := cmp.Diff(c.baseline, c.inventory(), cmpopts.EquateEmpty()); diff != "" {
		c.t.Fatalf("CloudStack is not as it was (-before +now):\n%s", diff)
	}
}

// made returns the things of a kind that the baseline lacks.
func (c *cloud) made(kind string) simulator.Inventory {
	return slices.DeleteFunc(c.inventory().OfKind(kind), func(item simulator.Item) bool {
		return slices.ContainsFunc(c.baseline, func(old simulator.Item) bool { return old.Kind == kind && old.ID == item.ID })
	})
}

func (c *cloud) calls() map[string]int {
	calls, err := c.control.Calls(context.Background())
	c.check(err)
	return calls
}

func (c *cloud) mutations() int {
	count, err := c.control.MutatingCalls(context.Background())
	c.check(err)
	return count
}

// publicAddress returns one of zone1's free public addresses, not the first.
func (c *cloud) publicAddress() string {
	var reply struct {
		Addresses []struct {
			Address string `json:"ipaddress"`
		} `json:"publicipaddress"`
	}
	c.call(&reply, "listPublicIpAddresses", "allocatedonly", "false", "state", "Free", "forvirtualnetwork", "true", "zoneid", c.idOf("listZones", "zone1"))
	return reply.Addresses[7].Address
}

// virtualIP returns an address that only this cloud's guests will hold.
func (c *cloud) virtualIP(n int) string { return fmt.Sprintf("127.250.%d.%d", c.sim.AddressBlock(), n) }

// virtualIPIn returns an address that only this cloud's guests will hold, in a /24 that every cloud has.
func (c *cloud) virtualIPIn(threeBytes string) string {
	return fmt.Sprintf("%s.%d", threeBytes, c.sim.AddressBlock()%200+50)
}

// idOf finds a thing by name with a list command.
func (c *cloud) idOf(command, name string, params ...string) string {
	c.t.Helper()
	var reply map[string]json.RawMessage
	c.call(&reply, command, params...)
	for _, raw := range reply {
		var items []struct{ ID, Name string }
		_ = json.Unmarshal(raw, &items) // The count is no list.
		for _, item := range items {
			if item.Name == name {
				return item.ID
			}
		}
	}
	c.t.Fatalf("%s has no %q", command, name)
	return ""
}

// change makes a mutating call as the user, waits for its job, and returns the ID of what it made.
func (c *cloud) change(command string, params ...string) string {
	c.t.Helper()
	var started struct {
		ID, JobID string
		Network   struct{ ID string }
	}
	c.call(&started, command, params...)
	for deadline := time.Now().Add(patience); started.JobID != ""; time.Sleep(20 * time.Millisecond) {
		var job struct {
			JobStatus int
			JobResult json.RawMessage
		}
		c.call(&job, "queryAsyncJobResult", "jobid", started.JobID)
		if job.JobStatus == 1 {
			break
		}
		if job.JobStatus == 2 || time.Now().After(deadline) {
			c.t.Fatalf("%s did not succeed: %s", command, job.JobResult)
		}
	}
	return started.ID + started.Network.ID
}

// call makes a call in the account, beyond its role, with parameters in pairs.
func (c *cloud) call(reply any, command string, params ...string) {
	c.t.Helper()
	keys, err := c.control.UnrestrictedKeys(context.Background(), simulator.Owner{Account: c.account})
	c.check(err)
	form := url.Values{"command": {command}, "response": {"json"}, "apiKey": {keys.APIKey}}
	for pair := range slices.Chunk(params, 2) {
		form.Set(pair[0], pair[1])
	}
	form.Set("signature", simulator.Sign(form, keys.SecretKey))
	response, err := http.PostForm(c.sim.URL(), form)
	c.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	c.check(err)
	if response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s: %s", command, body)
	}
	var envelope map[string]json.RawMessage
	c.check(json.Unmarshal(body, &envelope))
	for _, content := range envelope {
		c.check(json.Unmarshal(content, reply))
	}
}

func (c *cloud) createNetwork(name, offering string, params ...string) string {
	c.t.Helper()
	return c.change("createNetwork", append([]string{"name", name, "displaytext", name,
		"zoneid", c.idOf("listZones", "zone1"), "networkofferingid", c.idOf("listNetworkOfferings", offering)}, params...)...)
}

// createRoutedNetwork returns a virtual IP from the new network's range.
func (c *cloud) createRoutedNetwork(name string) (virtualIP string) {
	c.createNetwork(name, "DefaultRoutedNetworkOffering", "cidrsize", "24")
	c.markBaseline()
	return c.virtualIPIn("127.253.0")
}
