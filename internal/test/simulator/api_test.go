package simulator

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestSignEncodesAsJavaDoes(t *testing.T) {
	mac := hmac.New(sha1.New, []byte("secret"))
	mac.Write([]byte("zone=a%20b*%7e%2b%c3%a9&apikey=k&tags[0].key=x"))
	params := url.Values{"apiKey": {"K"}, "Zone": {"a b*~+é"}, "tags[0].key": {"x"}, "signature": {"ignored"}}
	equal(t, "signature", base64.StdEncoding.EncodeToString(mac.Sum(nil)), Sign(params, "secret"))
}

func TestAuthentication(t *testing.T) {
	c := start(t)
	expiring := func(in time.Duration) []string {
		return []string{"signatureVersion=3", "expires=" + time.Now().Add(in).Format(timeLayout)}
	}
	c.list("listZones", expiring(time.Hour)...)
	c.refused(401, "signature", "listZones", expiring(-time.Minute)...)
	c.refused(401, "signature", "listZones", "signatureversion=3")
	c.refused(401, "signature", "listEverything")
	c.as(Keys{c.keys.APIKey, "wrong"}).refused(401, "signature", "listZones")
	c.as(Keys{"wrong", c.keys.SecretKey}).refused(401, "signature", "listZones")

	rotated, err := c.ctl.RotateKeys(t.Context(), Owner{Account: UserAccount})
	must(t, err)
	equal(t, "User after rotation", rotated, c.sim.User())
	c.refused(401, "signature", "listZones")
	c = c.as(rotated)

	c.set(Settings{EnforcePost: new(true)})
	c.list("listZones", expiring(maxSignatureLife)...)
	c.refused(401, "signature", "listZones", expiring(time.Hour)...)
	c.refused(401, "signature", "listZones")
	_, d, err := c.send(http.MethodGet, c.signed("deleteSSHKeyPair", append(expiring(time.Minute), "name=ops")...))
	must(t, err)
	c.expectError(d, 405, "POST")
}

func TestParameterValidation(t *testing.T) {
	c := start(t)
	for name, tc := range map[string]struct {
		code int
		text string
		call []string
	}{
		"unknown parameter":  {431, "Unknown parameter name", []string{"listNetworks", "name=x"}},
		"missing parameter":  {431, "missing parameter templatefilter", []string{"listTemplates"}},
		"unknown ID":         {431, "Invalid parameter id value=" + unknownID, []string{"listNetworks", "id=" + unknownID}},
		"ID of another kind": {431, "entity does not exist", []string{"listVirtualMachines", "id=" + c.shared()}},
		"one unknown of ids": {431, "entity does not exist", []string{"listZones", "ids=" + c.named("listZones", "zone1") + "," + unknownID}},
		"untrimmed list":     {431, "value= ", []string{"listZones", "ids= " + c.named("listZones", "zone1")}},
		"long string":        {431, "max allowed length 255", []string{"listZones", "name=" + strings.Repeat("x", 256)}},
		"not a number":       {431, "not a number", []string{"listZones", "page=x"}},
		"malformed map":      {430, "Unable to decode", []string{"listNetworks", "tags[x].key=a"}},
		"map as plain value": {430, "Unable to decode", []string{"listNetworks", "tags=a"}},
		"page alone":         {431, "pagesize", []string{"listZones", "page=1"}},
		"pagesize alone":     {431, "page", []string{"listZones", "pagesize=1"}},
		"page too large":     {431, "500", []string{"listZones", "page=1", "pagesize=501"}},
		"page of unlimited":  {431, "Unlimited", []string{"listZones", "page=1", "pagesize=-1"}},
		"XML":                {431, "JSON", []string{"listZones", "response=xml"}},
	} {
		t.Run(name, func(t *testing.T) { c.in(t).refused(tc.code, tc.text, tc.call[0], tc.call[1:]...) })
	}
}

func TestPaging(t *testing.T) {
	c := start(t)
	c.set(Settings{PageSize: new(3)})
	equal(t, "unpaged", "small,medium,large", c.column("name", "listServiceOfferings"))
	equal(t, "count", "4", c.submit("listServiceOfferings").str("count"))
	equal(t, "second page", "custom", c.column("name", "listServiceOfferings", "page=2", "pagesize=3"))
	equal(t, "unlimited", 4, len(c.list("listServiceOfferings", "pagesize=-1")))
	equal(t, "past the end", doc{"count": 4.0}, c.submit("listServiceOfferings", "page=3", "pagesize=3"))
	equal(t, "empty", doc{}, c.submit("listServiceOfferings", "name=smal"))
	equal(t, "keyword", "small,large", c.column("name", "listServiceOfferings", "keyword=A"))
}

func TestRestrictedAccount(t *testing.T) {
	c := start(t)
	must(t, c.ctl.SetRestricted(t.Context(), Owner{Account: UserAccount}, true))
	envelope, d, err := c.send(http.MethodGet, c.signed("listDomains"))
	must(t, err)
	equal(t, "envelope", "errorresponse", envelope)
	c.expectError(d, 432, "listDomains")
	c.refused(432, "getUserKeys", "getUserKeys", "id="+c.do("listUsers").id())
}

func TestScoping(t *testing.T) {
	user := start(t)
	admin, other := user.as(user.sim.Admin()), user.newAccount(Account{Name: "other", Domain: TenantDomain})
	subAdmin := user.newAccount(Account{Name: "boss", Domain: TenantDomain, Role: RoleDomainAdmin})
	project, sub := "projectid="+user.named("listProjects", "team-a"), "domainid="+other.do("listAccounts").str("domainid")
	own := user.deploy("own", user.shared()).id()
	user.deploy("team", user.shared(), project)
	admin.deploy("theirs", user.shared(), "account=other", sub)

	for name, tc := range map[string]struct {
		caller *caller
		args   []string
		want   string
	}{
		"default":                {user, nil, "own"},
		"listall as a user":      {user, []string{"listall=true"}, "own"},
		"project":                {user, []string{project}, "team"},
		"all projects":           {user, []string{"projectid=-1"}, "team"},
		"everything of a user":   {user, []string{"projectid=-1", "listall=true"}, "own,team"},
		"another's ID":           {other, []string{"id=" + own}, ""},
		"admin by default":       {admin, nil, ""},
		"admin by ID":            {admin, []string{"id=" + own}, "own"},
		"admin with listall":     {admin, []string{"listall=true"}, "own,theirs"},
		"admin by account":       {admin, []string{"account=other", sub}, "theirs"},
		"everything of an admin": {admin, []string{"projectid=-1", "listall=true"}, "own,team,theirs"},
		"domain admin":           {subAdmin, []string{"listall=true"}, "theirs"},
	} {
		equal(t, name, tc.want, tc.caller.column("name", "listVirtualMachines", tc.args...))
	}
	user.refused(431, "together", "listVirtualMachines", project, "account=user")
	user.refused(531, "permission", "listVirtualMachines", "account=other", sub)
	user.refused(531, "permission", "getUserKeys", "id="+other.do("listUsers").id())
	other.refused(432, "in project", "listVirtualMachines", project)
	other.refused(531, "permission", "stopVirtualMachine", "id="+own)
	equal(t, "keys read by an admin", other.keys.SecretKey, admin.do("getUserKeys", "id="+other.do("listUsers").id()).str("secretkey"))

	network := user.network(project)
	equal(t, "project network by ID", "", admin.column("name", "listNetworks", "id="+network))
	equal(t, "project network by ID and project", "net", user.column("name", "listNetworks", "id="+network, project))
	ip := "ipaddressid=" + user.do("associateIpAddress", "networkid="+network).id()
	user.do("createFirewallRule", ip, "protocol=tcp")
	equal(t, "project rule", "", user.column("protocol", "listFirewallRules", ip))
	equal(t, "project rule with project", "tcp", user.column("protocol", "listFirewallRules", ip, project))
}

func TestLookups(t *testing.T) {
	c, ctx := start(t), t.Context()
	zone2 := "zoneid=" + c.named("listZones", "zone2")
	for _, template := range []Template{
		{Name: "mine", Zone: "zone1", Owner: Owner{Account: UserAccount}},
		{Name: "lent", Zone: "zone1", Owner: Owner{Account: AdminAccount}, SharedWith: Owner{Account: UserAccount}},
		{Name: "late", Zone: "zone1", NotReady: true},
	} {
		_, err := c.ctl.AddTemplate(ctx, template)
		must(t, err)
	}
	filters := map[string]string{"executable": strings.Repeat("kube,", 6) + "mine", "self": "mine", "sharedexecutable": "lent"}
	for filter, want := range filters {
		equal(t, filter, want, c.column("name", "listTemplates", "templatefilter="+filter))
	}
	equal(t, "one zone", "kube", c.column("name", "listTemplates", "templatefilter=executable", zone2))
	c.refused(431, "admin only", "listTemplates", "templatefilter=all")

	local, err := c.ctl.AddServiceOffering(ctx, ServiceOffering{Name: "local", Zone: "zone2", Cores: 1, MemoryMiB: 512})
	must(t, err)
	equal(t, "offering elsewhere", "", c.column("id", "listServiceOfferings", "name=local", c.zone()))
	equal(t, "offering in its zone", local, c.column("id", "listServiceOfferings", "name=local", zone2))
	c.refused(431, "not available in zone", "deployVirtualMachine", c.deployArgs("vm", c.shared(), "serviceofferingid="+local)...)

	_, err = c.ctl.AddDiskOffering(ctx, DiskOffering{Name: "far", Zone: "zone2", SizeGiB: 1})
	must(t, err)
	equal(t, "domainid disables name", "disk-10g,disk-custom",
		c.column("name", "listDiskOfferings", "name=disk-10g", c.zone(), "domainid="+c.do("listAccounts").str("domainid")))

	_, err = c.ctl.AddSharedNetwork(ctx, SharedNetwork{
		Name: "private", Zone: "zone2", Owner: Owner{Account: TenantAccount, Domain: TenantDomain},
	})
	must(t, err)
	equal(t, "another's shared network", "shared2", c.column("name", "listNetworks", zone2))
}

func TestTags(t *testing.T) {
	c := start(t)
	a, b := c.network("name=a"), c.network("name=b")
	c.do("createTags", tagArgs("Network", a)...)
	c.jobFails(530, "already on", "createTags", tagArgs("Network", b+","+a)...)
	c.jobFails(431, "null or empty", "createTags", tagArgs("Network", b, "tags[1].key=empty", "tags[1].value=")...)
	equal(t, "tags after failed jobs", a, c.column("resourceid", "listTags"))
	c.refused(431, "resource type", "createTags", tagArgs("AffinityGroup", a)...)

	c.do("createTags", tagArgs("Network", b, "tags[0].value=w")...)
	equal(t, "one filter", "a", c.column("name", "listNetworks", "tags[0].key=k", "tags[0].value=v"))
	equal(t, "filters are alternatives", "a,b",
		c.column("name", "listNetworks", "tags[0].key=k", "tags[0].value=v", "tags[1].key=k", "tags[1].value=w"))

	c.jobFails(530, "Failed to delete tags", "deleteTags", tagArgs("Network", b)...)
	c.do("deleteTags", "resourcetype=Network", "resourceids="+b)
	c.do("deleteNetwork", "id="+a)
	equal(t, "tags at the end", "", c.column("key", "listTags"))
}
