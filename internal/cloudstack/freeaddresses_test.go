package cloudstack

import (
	"bytes"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// countAddresses counts the addresses in the replies that a client gets from now on.
func (c cloud) countAddresses() *int {
	count, next := new(int), c.transport
	c.transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		resp, err := next.RoundTrip(req)
		if err == nil {
			body := must(io.ReadAll(resp.Body))
			check(resp.Body.Close())
			*count, resp.Body = *count+bytes.Count(body, []byte(`"ipaddress":`)), io.NopCloser(bytes.NewReader(body))
		}
		return resp, err
	})
	return count
}

func TestNoListOfFreeAddressesGrowsWithTheZone(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	check(c.control.UpdateSettings(ctx, simulator.Settings{ListSharedAddresses: new(true)}))
	zone, shared := c.zone("zone1"), must(c.LookupNetwork(ctx, Fresh(), "", Ref{Name: "shared1"})).ID
	lowest := must(c.FreePublicIPsNear(ctx, zone, "", nil))[0]
	block := strings.TrimSuffix(lowest.Address, "1")
	listed := c.countAddresses()
	atMost := func(what string, most int) {
		t.Helper()
		if *listed == 0 || *listed > most {
			t.Errorf("%s listed %d addresses, want 1 to %d", what, *listed, most)
		}
		*listed = 0
	}

	wantEqual(t, must(c.CountFreePublicIPs(ctx, zone)), 400)
	atMost("counting", 1)
	for _, ref := range []Ref{{Name: block + "150"}, {ID: lowest.ID}} {
		_, free, err := c.FreePublicIP(ctx, zone, ref)
		wantEqual(t, free && err == nil, true)
		atMost("checking one", 1)
	}
	for near, want := range map[string]string{"1": "2", "16": "17", "17": "16", "97": "96", "150": "151", "200": "192", "250": "192"} {
		wantEqual(t, must(c.FreePublicIPsNear(ctx, zone, block+near, []string{block + near}))[0].Address, block+want)
		atMost("finding a neighbour", 5*publicPageSize)
	}
	_, count, err := c.FreeSharedAddresses(ctx, shared)
	wantEqual(t, count > 4000 && err == nil, true)
	atMost("a look at a shared network", sharedPageSize)
}

func TestAnAddressWithoutFreeNeighboursGetsOneFromFurtherAway(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	zone := c.zone("zone1")
	octets := netip.MustParseAddr(must(c.FreePublicIPsNear(ctx, zone, "", nil))[0].Address).As4()
	octets[2] = 200
	check(c.control.UpdateSettings(ctx, simulator.Settings{PageSize: new(3)}))
	for _, near := range []string{netip.AddrFrom4(octets).String(), "192.0.2.1", ""} {
		if len(must(c.FreePublicIPsNear(ctx, zone, near, nil))) == 0 {
			t.Errorf("no address was found near %q", near)
		}
	}
}
