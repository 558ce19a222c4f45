package cloudstack

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func wantRefusal(t *testing.T, err error, kind Kind, words string) {
	t.Helper()
	if KindOf(err) != kind || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("got %v (%s), want %q (%s)", err, KindOf(err), words, kind)
	}
}

func TestADedicatedRangeGivesARouterItsAddressAtTheLimit(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	user := simulator.Owner{Account: simulator.UserAccount}
	check(c.control.DedicateRange(ctx, "zone1", user))
	check(c.control.SetLimits(ctx, user, simulator.Limits{simulator.ResourcePublicIP: 0}))
	check(c.CheckRouterAddress(ctx, c.zone("zone1")))
}

// The simulator has no limits for domains, so their part of the replies is given here.
func TestTheTightestLimitOfAccountAndDomainsCounts(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	keys := must(c.control.AddAccount(ctx, simulator.Account{Name: "boss", Domain: "ROOT/a/b", Role: simulator.RoleDomainAdmin}))
	check(c.control.SetLimits(ctx, simulator.Owner{Account: "boss", Domain: "ROOT/a/b"}, simulator.Limits{simulator.ResourceVM: 3}))
	c = c.as(keys, Scope{})
	next := c.transport
	c.transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		params := must(url.ParseQuery(string(must(io.ReadAll(must(req.GetBody()))))))
		if params.Get("command") != "listDomains" {
			return next.RoundTrip(req)
		}
		id := params.Get("id")
		fields, above := map[string]string{
			"a":    `"name":"a","parentdomainid":"root","iplimit":"2","iptotal":2`,
			"root": `"name":"ROOT","vmavailable":"0","vmtotal":0`,
		}[id]
		if !above {
			fields = `"name":"b","parentdomainid":"a","vmavailable":"8","vmtotal":1,"iplimit":"Unlimited","iptotal":1`
		}
		return jsonResponse(req, http.StatusOK, fmt.Appendf(nil, `{"listdomainsresponse":{"count":1,"domain":[{"id":%q,%s}]}}`, id, fields)), nil
	})
	wantEqual(t, must(c.Headroom(ctx)), Headroom{QuotaVMs: {Left: 3, Of: "the account"}, QuotaPublicIPs: {Left: 0, Of: "domain a"}})
	wantRefusal(t, c.CheckRouterAddress(ctx, c.zone("zone1")), QuotaExceeded, "domain a")
}

func TestAUserIsNeverMadeToListDomains(t *testing.T) {
	c := startCloud(t, Options{})
	must(c.Headroom(t.Context()))
	wantEqual(t, c.calls()["listDomains"], 0)
}

func TestOnlyADomainAdministratorNeedsToBeAMemberForAffinityGroups(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	boss := must(c.control.AddAccount(ctx, simulator.Account{Name: "boss", Role: simulator.RoleDomainAdmin}))
	inProject := Scope{Project: "team-a"}
	wantRefusal(t, c.as(boss, inProject).CheckAffinityAccess(ctx), InvalidScope, `"boss" is not a member of project "team-a"`)
	for _, allowed := range []cloud{c.as(boss, Scope{}), c.as(c.sim.Admin(), inProject), c.as(c.sim.User(), inProject)} {
		check(allowed.CheckAffinityAccess(ctx))
		must(allowed.Headroom(ctx))
	}
}

// Each verdict is held against the simulator's, by trying the deploy.
func TestDetailsAreRefusedAsCloudStackRefusesThem(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	bounds := simulator.Constraints{MinCores: 2, MaxCores: 4, MinMemoryMiB: 1024, MaxMemoryMiB: 4096}
	must(c.control.AddServiceOffering(ctx, simulator.ServiceOffering{Name: "bounded", Constraints: bounds}))
	for i, tc := range []struct{ offering, details, refusal string }{
		{"bounded", "cpuNumber=2 memory=4096", ""},
		{"bounded", "cpuNumber=4 memory=1024", ""},
		{"bounded", "cpuNumber=2 memory=2048 cpuSpeed=2000", "fixes cpuSpeed"},
		{"bounded", "cpuNumber=1 memory=2048", "at least 2"},
		{"bounded", "cpuNumber=5 memory=2048", "at most 4"},
		{"bounded", "cpuNumber=2 memory=512", "at least 1024"},
		{"bounded", "cpuNumber=2 memory=4097", "at most 4096"},
		{"bounded", "cpuNumber=two memory=2048", "details: cpuNumber"},
		{"custom", "cpuNumber=2 memory=2048", "details: cpuSpeed"},
		{"custom", "cpuNumber=2 memory=4 cpuSpeed=1000", "at least 32"},
		{"small", "extraconfig-1=x", "extraconfig"},
		{"small", "minIopsDo=5", "maxIopsDo"},
		{"small", "miniops=5 maxiops=5", ""},
	} {
		spec := c.vmSpec(fmt.Sprint("vm", i), "shared1")
		offering := must(c.LookupServiceOffering(ctx, spec.ZoneID, Ref{Name: tc.offering}))
		spec.ServiceOfferingID, spec.Details = offering.ID, map[string]string{}
		for detail := range strings.FieldsSeq(tc.details) {
			key, value, _ := strings.Cut(detail, "=")
			spec.Details[key] = value
		}
		ours := CheckDetails(spec.Details)
		if ours == nil {
			ours = offering.CheckSize(spec.Details)
		}
		theirs := c.outcome(c.DeployVM(ctx, spec))
		if (theirs == nil) != (tc.refusal == "") {
			t.Errorf("CloudStack's answer to %s with %s is %v", tc.offering, tc.details, theirs)
		}
		wantRefusal(t, ours, KindOf(theirs), tc.refusal)
	}
	wantRefusal(t, CheckDetails(map[string]string{"minIopsDo": "5", "maxIopsDo": "4"}), InvalidParameter, "maxIopsDo")
	wantRefusal(t, CheckDetails(map[string]string{strings.Repeat("k", 256): "v"}), InvalidParameter, "1 to 255")
}

func TestARefusalThatASettingCanLiftNamesThatSetting(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	for setting, given := range map[string][2]string{
		"allow.non.rfc1918.compliant.ips": {"198.51.100.1", "255.255.255.0"},
		"network.guest.cidr.limit":        {"10.1.0.1", "255.255.0.0"},
	} {
		spec := c.networkSpec("net")
		spec.Gateway, spec.Netmask = given[0], given[1]
		wantRefusal(t, c.outcome(c.CreateNetwork(ctx, spec)), InvalidParameter, setting)
	}
}

func TestAMaskedFailureNamesTextThatMayBeItsCause(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	masked := simulator.Fault{Command: "createAffinityGroup", Effect: simulator.EffectError, Code: 530,
		Text: "Internal error executing command"}
	check(c.control.AddFault(ctx, masked))
	_, err := c.CreateAffinityGroup(ctx, AffinityGroup{Name: "Zoë", Description: "\U0001F680", Type: HostAffinity})
	wantRefusal(t, err, Internal, "description has a character")
}
