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
	wantEqual(t, len(must(c.FreeSharedAddresses(ctx, id))), 0)
	check(c.control.UpdateSettings(ctx, simulator.Settings{ListSharedAddresses: new(true)}))
	before := must(c.FreeSharedAddresses(ctx, id))
	prefix := netip.MustParsePrefix(get(t, c.Networks(), id).CIDR)
	if len(before) == 0 || slices.ContainsFunc(before, func(a string) bool { return !prefix.Contains(netip.MustParseAddr(a)) }) {
		t.Fatalf("the free addresses of %s are %v", prefix, before)
	}

	spec := c.vmSpec("vm", "shared2")
	spec.Networks[0].IPAddress = before[0]
	c.done(c.DeployVM(ctx, spec))
	wantEqual(t, must(c.FreeSharedAddresses(ctx, id)), before[2:]) // The router took the next.
}
