package compose_test

import (
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

func foreignRule(id string, direction cloudv1.Direction, first, last int32, cidr string) cloudv1.ForeignRule {
	return cloudv1.ForeignRule{ID: id, Direction: direction, Protocol: "tcp", StartPort: first, EndPort: last, CIDRs: []string{cidr}}
}

func denying(rule cloudv1.ForeignRule) cloudv1.ForeignRule {
	rule.Deny = true
	return rule
}

func (w *world) wantVerdict(reason xpv2.ConditionReason, words string) {
	w.t.Helper()
	w.wantCondition(infrav1.ReasonReady, "")
	if got := condition(w.result, infrav1.TypeRulesAsAsked); got.Reason != reason || !strings.Contains(got.Message, words) {
		w.t.Errorf("RulesAsAsked is %s: %q; want %s with %q", got.Reason, got.Message, reason, words)
	}
}

func TestOtherPeoplesRulesOnTheAddress(t *testing.T) {
	const in, open = cloudv1.Ingress, infrav1.ReasonMoreOpenThanAsked
	for name, tc := range map[string]struct {
		rule   cloudv1.ForeignRule
		reason xpv2.ConditionReason
		words  string
	}{
		"the port, to all": {
			foreignRule("old", in, 6443, 6443, "0.0.0.0/0"), open, "rule old of address " + freeAddress + " opens port 6443 to 0.0.0.0/0",
		},
		"a range with the port":  {foreignRule("old", in, 6000, 7000, "198.51.100.0/24"), open, "opens port 6443 to 198.51.100.0/24"},
		"a further port":         {foreignRule("old", in, 443, 443, "0.0.0.0/0"), open, "opens port 443"},
		"one of the SSH ports":   {foreignRule("old", in, 2250, 2250, "0.0.0.0/0"), open, "opens port 2250"},
		"a part of what we open": {rule: foreignRule("old", in, 6443, 6443, "192.0.2.128/25")},
		"another port":           {rule: foreignRule("old", in, 80, 80, "0.0.0.0/0")},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, restricted(newCluster("", "isolated")))
			w.cloud.onAddress = []cloudv1.ForeignRule{tc.rule}
			w.settle().wantVerdict(tc.reason, tc.words)
		})
	}
}

func TestBorrowedTier(t *testing.T) {
	const in, out, closed = cloudv1.Ingress, cloudv1.Egress, infrav1.ReasonMoreClosedThanAsked
	everything := func(id string, direction cloudv1.Direction) cloudv1.ForeignRule {
		return foreignRule(id, direction, 1, 65535, "0.0.0.0/0")
	}
	for name, tc := range map[string]struct {
		list    string
		global  bool
		foreign []cloudv1.ForeignRule
		ssh     bool
		// rules is how many the cluster adds.
		rules  int
		reason xpv2.ConditionReason
		words  string
	}{
		"default_allow": {list: cloudv1.ACLDefaultAllow, foreign: []cloudv1.ForeignRule{everything("in", in), everything("out", out)}},
		"default_deny": {
			list: cloudv1.ACLDefaultDeny, foreign: []cloudv1.ForeignRule{denying(everything("out", out))}, reason: closed,
			words: "rule out of ACL list default_deny",
		},
		"no list":                  {reason: infrav1.ReasonReady, words: "has no ACL list"},
		"no list, with SSH":        {ssh: true, reason: closed, words: "no ACL list, does not admit connections from 0.0.0.0/0 to port 22"},
		"a global list":            {list: "everybody's", global: true, ssh: true, reason: closed, words: "give the tier a list of its own"},
		"a list of its own":        {list: "theirs", rules: 2},
		"one that is open already": {list: "theirs", foreign: []cloudv1.ForeignRule{foreignRule("api", in, 6000, 7000, "0.0.0.0/0")}, rules: 1},
		"an earlier denial": {
			list: "theirs", ssh: true, foreign: []cloudv1.ForeignRule{denying(foreignRule("no-ssh", in, 22, 22, "0.0.0.0/0"))}, rules: 3,
			reason: closed, words: "rule no-ssh",
		},
		"a denial of one source": {
			list: "theirs", ssh: true, foreign: []cloudv1.ForeignRule{denying(foreignRule("pest", in, 22, 22, "192.0.2.1/32"))}, rules: 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			xr := newCluster("", "isolated")
			xr.Spec.SSH.Enabled = tc.ssh
			w := newWorld(t, xr)
			tier := cloudv1.NetworkObservation{
				Observation: borrowed("id-tier"), Type: cloudv1.NetworkVPCTier, VPCID: "id-vpc", ACLName: tc.list, ACLGlobal: tc.global,
			}
			if tc.list != "" {
				tier.ACLID = "id-list"
			}
			w.cloud.networks["isolated"], w.cloud.onNetwork = tier, tc.foreign
			w.settle().wantVerdict(tc.reason, tc.words)
			equal(t, "lists and rules", []int{0, tc.rules},
				[]int{len(all[cloudv1.NetworkACL](w.observed)), len(all[cloudv1.NetworkACLRule](w.observed))})
		})
	}
}

func TestClustersOnOneNetworkDoNotGetEachOthersAllowLists(t *testing.T) {
	for theirs, want := range map[string]xpv2.ConditionReason{
		"192.0.2.0/24": infrav1.ReasonReady, "198.51.100.0/24": infrav1.ReasonUnsupportedOnNetwork,
		"0.0.0.0/0": infrav1.ReasonUnsupportedOnNetwork,
	} {
		xr := newCluster("10.4.0.5", "routed")
		xr.Spec.LoadBalancer.AllowedCIDRs = []infrav1.CIDR{"192.0.2.0/24"}
		w, rule := newWorld(t, xr), foreignRule("theirs", cloudv1.Ingress, 6443, 6443, theirs)
		rule.Managed = true
		w.cloud.networks["routed"] = cloudv1.NetworkObservation{
			Observation: borrowed("id-routed"), Type: cloudv1.NetworkRouted, CIDR: "10.4.0.0/24",
		}
		w.cloud.onNetwork = []cloudv1.ForeignRule{rule}
		w.settle().wantCondition(want, "")
		equal(t, "whether anything was made", want == infrav1.ReasonReady, len(w.cloud.made) > 0)
	}
}
