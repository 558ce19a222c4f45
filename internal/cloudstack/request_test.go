package cloudstack

import (
	"net/url"
	"testing"
)

func TestARequestHasOnlyWhatIsSetOrRequired(t *testing.T) {
	spec := EgressRuleSpec{Traffic: Traffic{Protocol: "icmp", ICMPType: new(0)}, CIDRs: []string{}, DestinationCIDRs: []string{"a", "b"}}
	tags := indexed("tags", map[string]string{"b": "", "a": "1"}, func(k, v string) args { return args{"key": k, "value": omitEmpty(v)} })
	wantEqual(t, request("create", spec, tags, args{"open": false, "size": omitEmpty(0)}), url.Values{
		"command": {"create"}, "networkid": {""}, "protocol": {"icmp"}, "icmptype": {"0"}, "destcidrlist": {"a,b"}, "open": {"false"},
		"tags[0].key": {"a"}, "tags[0].value": {"1"}, "tags[1].key": {"b"},
	})
}
