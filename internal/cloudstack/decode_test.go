package cloudstack

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func wantDecoded[T any](t *testing.T, body string, want T) {
	t.Helper()
	var got T
	if err := json.Unmarshal([]byte(body), &got); err != nil {
		t.Fatalf("%T: %v", got, err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

const awkwardVM = `{"id":"v","jobid":"j","jobstatus":0,"created":"2026-01-02T04:04:05+0100","details":{"cpuNumber":"2"},
	"tags":[{"key":"k","value":"x"}],"affinitygroup":[{"id":"g","name":"apart"}],"vnfnics":[{"deviceid":0}],"nic":[
	{"id":"third","deviceid":"10","extradhcpoption":[{"code":1}]},{"id":"second","deviceid":"2"},
	{"id":"first","deviceid":"3","isdefault":true}]}`

func TestDecoding(t *testing.T) {
	wantDecoded(t, awkwardVM, VM{
		ID: "v", PendingJobID: "j", Created: Timestamp{time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)},
		Details: map[string]string{"cpuNumber": "2"}, Tags: Tags{"k": "x"}, AffinityGroups: []Ref{{"g", "apart"}},
		NICs: []NIC{{ID: "first", Default: true}, {ID: "second"}, {ID: "third"}},
	})
	wantDecoded(t, `{"jobid":"j","jobstatus":1,"tags":[]}`, VM{})
	wantDecoded(t, `{"publicport":"443","privateport":6443,"cidrlist":"10.0.0.0/8 10.1.0.0/16"}`,
		LoadBalancerRule{PublicPort: 443, PrivatePort: 6443, CIDRs: []string{"10.0.0.0/8", "10.1.0.0/16"}})
	wantDecoded(t, `{"protocol":"icmp","icmptype":0,"icmpcode":-1,"cidrlist":"10.0.0.0/8,10.1.0.0/16","destcidrlist":""}`,
		FirewallRule{Traffic: Traffic{Protocol: "icmp", ICMPType: new(0), ICMPCode: new(-1)}, CIDRs: []string{"10.0.0.0/8", "10.1.0.0/16"}})
	wantDecoded(t, `{"number":3,"startport":"22","endport":"23"}`,
		ACLItem{ACLItemSpec: ACLItemSpec{Number: 3, Traffic: Traffic{StartPort: 22, EndPort: 23}}})
	wantDecoded(t, `{"service":[{"name":"Lb","capability":[{}]},{"name":"UserData","provider":[{"name":"ConfigDrive"}]}],
		"ip4routing":"Static"}`,
		Network{Services: Services{{Name: "Lb"}, {Name: "UserData", Providers: []Ref{{Name: "ConfigDrive"}}}}, RoutingMode: "Static"})
	wantDecoded(t, `{"virtualmachines":[{"id":"v","nic":[]}]}`, KubernetesCluster{VMIDs: []string{"v"}})
}
