package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/guest"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/testcloud"
)

const isolatedOffering = "DefaultIsolatedNetworkOfferingWithSourceNatService"

var theUser = simulator.Owner{Account: simulator.UserAccount}

// cloud is a test's CloudStack, as an operator sees it from outside.
type cloud struct {
	t  *testing.T
	cs *testcloud.Cloud
	// control is nil on CloudStack's own server. A test that uses it says so with needsSimulator or onSimulator.
	control  *simulator.Control
	baseline simulator.Inventory
	// guests is nil with real nodes.
	guests *guest.Fleet
	// operator makes the calls of call and change.
	operator cloudserver.API
	// block keeps its virtual IPs apart from those of other tests.
	block int
}

func newCloud(t *testing.T, cs *testcloud.Cloud) *cloud {
	c := &cloud{t: t, cs: cs}
	if cs.Simulator != nil {
		c.control = cs.Simulator.Control()
	}
	var err error
	c.operator, err = cs.Operator(t.Context())
	c.check(err)
	return c
}

func (c *cloud) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// allowExpunge gives the user a right that a stock account lacks.
func (c *cloud) allowExpunge() { c.check(c.cs.AllowExpunge(context.Background())) }

// liftLimits is for a test that needs more than a stock account may have.
func (c *cloud) liftLimits() {
	c.check(c.cs.SetLimits(context.Background(), theUser, simulator.Limits{
		simulator.ResourceVM: -1, simulator.ResourceCPU: -1, simulator.ResourceMemory: -1, simulator.ResourceVolume: -1,
		simulator.ResourcePrimaryStorage: -1, simulator.ResourcePublicIP: -1, simulator.ResourceNetwork: -1, simulator.ResourceVPC: -1,
	}))
}

func (c *cloud) inventory() simulator.Inventory {
	c.t.Helper()
	inventory, err := c.cs.Inventory(context.Background())
	c.check(err)
	return inventory
}

// markBaseline takes what exists now as what must be left in the end.
func (c *cloud) markBaseline() { c.baseline = c.inventory() }

func destroyed(item simulator.Item) bool {
	return slices.Contains([]string{"Destroyed", "Expunging", "Destroy"}, item.State)
}

// living leaves out what only waits to be expunged: destroyed VMs, their disks, and their places in groups.
func living(inventory simulator.Inventory) (alive simulator.Inventory) {
	isDestroyed := func(id string) bool {
		return slices.ContainsFunc(inventory, func(item simulator.Item) bool { return item.ID == id && destroyed(item) })
	}
	for _, item := range inventory {
		if isDestroyed(item.ID) || item.Kind == simulator.KindVolume && slices.ContainsFunc(item.Members, isDestroyed) {
			continue
		}
		if item.Kind == simulator.KindAffinityGroup {
			item.Members = slices.DeleteFunc(slices.Clone(item.Members), isDestroyed)
		}
		alive = append(alive, item)
	}
	return alive
}

// serving also leaves out what destroyed VMs may keep in being, and can carry no traffic by itself.
func serving(inventory simulator.Inventory) simulator.Inventory {
	mayWait := []string{
		simulator.KindNetwork, simulator.KindVPC, simulator.KindSecurityGroup, simulator.KindPublicIP, simulator.KindTag, simulator.KindNIC,
	}
	return slices.DeleteFunc(living(inventory), func(item simulator.Item) bool { return slices.Contains(mayWait, item.Kind) })
}

// expectBaseline checks at once that nothing is left which serves anybody. All else must go once CloudStack has expunged
// the destroyed VMs, and must have gone already if there are none.
func (c *cloud) expectBaseline() {
	c.t.Helper()
	same := func(before, now simulator.Inventory) error {
		if diff := cmp.Diff(before, now, cmpopts.EquateEmpty()); diff != "" {
			return fmt.Errorf("CloudStack is not as it was (-before +now):\n%s", diff)
		}
		return nil
	}
	now := c.inventory()
	if !slices.ContainsFunc(now, destroyed) {
		c.check(same(c.baseline, now))
		return
	}
	c.check(same(serving(c.baseline), serving(now)))
	c.check(c.cs.Expunge(context.Background()))
	eventually(c.t, "what waited for the expunge to go", func() error { return same(c.baseline, c.inventory()) })
}

// made returns the things of a kind that the baseline lacks, less those that only wait to be expunged.
func (c *cloud) made(kind string) simulator.Inventory {
	c.t.Helper()
	return slices.DeleteFunc(living(c.inventory()).OfKind(kind), func(item simulator.Item) bool {
		return slices.ContainsFunc(c.baseline, func(old simulator.Item) bool { return old.Kind == kind && old.ID == item.ID })
	})
}

func (c *cloud) calls() map[string]int {
	calls, err := c.cs.Calls(context.Background())
	c.check(err)
	return calls
}

func (c *cloud) mutations() (count int) {
	for command, calls := range c.calls() {
		if simulator.IsMutating(command) {
			count += calls
		}
	}
	return count
}

// chosenAddresses keeps the tests that share a server from choosing the same address.
var chosenAddresses sync.Map

// freeAddresses returns those of zone1's public addresses that are free, lowest first.
func (c *cloud) freeAddresses() (free []netip.Addr) {
	rows, err := cloudserver.List[struct{ IPAddress netip.Addr }](context.Background(), c.cs.Administrator(), "listPublicIpAddresses",
		"allocatedonly", "false", "state", "Free", "forvirtualnetwork", "true", "zoneid", c.idOf("listZones", "zone1"))
	c.check(err)
	for _, row := range rows {
		if c.cs.Topology().PublicRange.Contains(row.IPAddress) {
			free = append(free, row.IPAddress)
		}
	}
	slices.SortFunc(free, netip.Addr.Compare)
	return free
}

// publicAddress returns a free public address of zone1 that CloudStack would not pick soon.
func (c *cloud) publicAddress() string {
	for _, address := range slices.Backward(c.freeAddresses()) {
		if _, taken := chosenAddresses.LoadOrStore(address, true); !taken {
			return address.String()
		}
	}
	c.t.Fatal("zone1 has no free address")
	return ""
}

// virtualIP returns an address that only this cloud's guests will hold.
func (c *cloud) virtualIP(n int) string { return fmt.Sprintf("127.250.%d.%d", c.block, n) }

// virtualIPIn returns an address that only this cloud's guests will hold, in a /24 that every cloud has.
func (c *cloud) virtualIPIn(threeBytes string) string {
	return fmt.Sprintf("%s.%d", threeBytes, c.block%200+50)
}

// idOf finds a thing by name with a list command.
func (c *cloud) idOf(command, name string, params ...string) string {
	c.t.Helper()
	id, err := c.operator.Find(context.Background(), command, name, params...)
	c.check(err)
	return id
}

// change makes a mutating call in the user's account, waits for its job, and returns the ID of what it made.
func (c *cloud) change(command string, params ...string) string {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	id, err := c.operator.Make(ctx, command, params...)
	c.check(err)
	return id
}

// call makes a call in the user's account, beyond its role, with parameters in pairs.
func (c *cloud) call(reply any, command string, params ...string) {
	c.t.Helper()
	content, err := c.operator.Call(context.Background(), command, params...)
	c.check(err)
	c.check(json.Unmarshal(content, reply))
}

// expungeVM removes a VM for good, as only an administrator may.
func (c *cloud) expungeVM(id string) {
	c.t.Helper()
	_, err := c.cs.Administrator().Do(context.Background(), "destroyVirtualMachine", "id", id, "expunge", "true")
	c.check(err)
}

func (c *cloud) createNetwork(name, offering string, params ...string) string {
	c.t.Helper()
	return c.change("createNetwork", append([]string{"name", name, "displaytext", name,
		"zoneid", c.idOf("listZones", "zone1"), "networkofferingid", c.idOf("listNetworkOfferings", offering)}, params...)...)
}

// createRoutedNetwork returns a virtual IP from the new network's range.
func (c *cloud) createRoutedNetwork(name string) (virtualIP string) {
	var reply struct{ Network []struct{ Gateway string } }
	id := c.createNetwork(name, simulator.RoutedClosedOffering, "cidrsize", "24")
	c.call(&reply, "listNetworks", "id", id)
	// The first VM brings a router, whose public address stays with the network.
	c.expungeVM(c.change("deployVirtualMachine", "zoneid", c.idOf("listZones", "zone1"), "networkids", id,
		"serviceofferingid", c.idOf("listServiceOfferings", "small"),
		"templateid", c.idOf("listTemplates", "kube", "templatefilter", "executable")))
	c.markBaseline()
	gateway := reply.Network[0].Gateway
	return c.virtualIPIn(gateway[:strings.LastIndex(gateway, ".")])
}
