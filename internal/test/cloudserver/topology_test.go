package cloudserver

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func decode[T any](t *testing.T, format string, args ...any) (rows []T) {
	t.Helper()
	if err := json.Unmarshal(fmt.Appendf(nil, "["+format+"]", args...), &rows); err != nil {
		t.Fatal(err)
	}
	return rows
}

// TestRoutersKeepWhatTheyLastHeard follows a firewall rule and a load balancer rule through the states of their jobs.
func TestRoutersKeepWhatTheyLastHeard(t *testing.T) {
	var vms []string
	for _, last := range []string{"10", "11"} {
		vms = append(vms, `{"id": "`+last+`", "state": "Running",
			"nic": [{"networkid": "net", "ipaddress": "10.1.1.`+last+`", "gateway": "10.1.1.1", "netmask": "255.255.255.0"}]}`)
	}
	var topology simulator.Topology
	boots := 0
	for _, step := range []struct {
		state   string
		members int
		want    string
	}{
		{"Add", 1, "0 []"},
		{"Active", 1, "1 [10.1.1.10:6443]"},
		{"Add", 2, "1 [10.1.1.10:6443]"},
		{"Active", 2, "1 [10.1.1.10:6443 10.1.1.11:6443]"},
		{"Deleting", 2, "1 [10.1.1.10:6443 10.1.1.11:6443]"},
	} {
		reported := networking{
			vms:       decode[vmRow](t, "%s", strings.Join(vms, ",")),
			networks:  decode[networkRow](t, `{"id": "net"}`),
			addresses: decode[addressRow](t, `{"ipaddress": "127.254.1.1", "associatednetworkid": "net", "issourcenat": true}`),
			firewall: decode[filterRow](t,
				`{"id": "open", "state": %q, "ipaddress": "127.254.1.1", "protocol": "tcp", "startport": 443}`, step.state),
			balancers: decode[balancerRow](t,
				`{"id": "api", "state": %q, "publicip": "127.254.1.1", "publicport": "443", "privateport": "6443"}`, step.state),
		}
		reported.balancers[0].members = reported.vms[:step.members]
		topology = reported.topology(topology, func(string) []byte { boots++; return nil })
		router := topology.Routers[0]
		if got := fmt.Sprint(len(router.Ingress), " ", ruleIn(router.Balancers, "api").Members); got != step.want {
			t.Errorf("in state %s with %d members the router has %s, want %s", step.state, step.members, got, step.want)
		}
	}
	if boots != len(vms) {
		t.Errorf("user data was read %d times, want once for each VM", boots)
	}
}
