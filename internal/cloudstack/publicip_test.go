package cloudstack

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestFreeSharedAddresses(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	id := must(c.control.AddSharedNetwork(ctx, simulator.SharedNetwork{Name: "shared2", Zone: "zone1"}))
	free := func() ([]string, int) {
		lowest, count, err := c.FreeSharedAddresses(ctx, id)
		check(err)
		return lowest, count
	}
	_, hidden := free()
	wantEqual(t, hidden, 0)
	check(c.control.UpdateSettings(ctx, simulator.Settings{ListSharedAddresses: new(true)}))
	before, count := free()
	prefix := netip.MustParsePrefix(get(t, c.Networks, id).CIDR)
	if len(before) != sharedPageSize || slices.ContainsFunc(before, func(a string) bool { return !prefix.Contains(netip.MustParseAddr(a)) }) {
		t.Fatalf("the free addresses of %s are %v", prefix, before)
	}

	spec := c.vmSpec("vm", "shared2")
	spec.Networks[0].IPAddress = before[0]
	c.done(c.DeployVM(ctx, spec))
	after, left := free()
	wantEqual(t, after[0], before[2]) // The router took the next.
	wantEqual(t, left, count-2)
}
