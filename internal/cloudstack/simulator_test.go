package cloudstack

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// cloud is a simulator, with a client of its ordinary user.
type cloud struct {
	*Client
	t       *testing.T
	sim     *simulator.Server
	control *simulator.Control
	pool    *Pool
}

func startCloud(t *testing.T, o Options) cloud {
	t.Helper()
	sim := must(simulator.Start(simulator.Options{Settings: simulator.Generous}))
	t.Cleanup(func() { check(sim.Close()) })
	return cloud{t: t, sim: sim, control: sim.Control(), pool: newTestPool(t, o)}.as(sim.User(), Scope{})
}

func (c cloud) as(keys simulator.Keys, scope Scope) cloud {
	c.Client = must(c.pool.Client(Credentials{URL: c.sim.URL(), APIKey: keys.APIKey, SecretKey: keys.SecretKey}, scope))
	return c
}

func (c cloud) zone(name string) string { return must(c.LookupZone(c.t.Context(), Ref{Name: name})).ID }

func (c cloud) calls() map[string]int { return must(c.control.Calls(c.t.Context())) }

// outcome waits for a change to end.
func (c cloud) outcome(s Started, err error) error {
	c.t.Helper()
	if err != nil || s.JobID == "" {
		return err
	}
	var job Job
	eventually(c.t, "a job", func() bool {
		job = must(c.Job(c.t.Context(), s.JobID))
		return job.State != JobPending
	})
	if job.State == JobUnknown {
		c.t.Fatalf("job %s is unknown", s.JobID)
	}
	return job.Err
}

// done waits for a change to succeed, and returns the ID of its resource.
func (c cloud) done(s Started, err error) string {
	c.t.Helper()
	if err := c.outcome(s, err); err != nil {
		c.t.Fatal(err)
	}
	return s.ID
}

func (c cloud) networkSpec(name string) NetworkSpec {
	zone := c.zone("zone1")
	offering := must(c.LookupNetworkOffering(c.t.Context(), zone, Ref{Name: "DefaultIsolatedNetworkOfferingWithSourceNatService"}))
	return NetworkSpec{Name: name, DisplayText: name, ZoneID: zone, OfferingID: offering.ID}
}

func (c cloud) vmSpec(name, network string) VMSpec {
	ctx, zone := c.t.Context(), c.zone("zone1")
	return VMSpec{
		Name: name, ZoneID: zone,
		TemplateID:        must(c.LookupTemplate(ctx, zone, Ref{Name: "kube"})).ID,
		ServiceOfferingID: must(c.LookupServiceOffering(ctx, zone, Ref{Name: "small"})).ID,
		Networks:          []VMNetwork{{NetworkID: must(c.LookupNetwork(ctx, Cached(time.Hour), zone, Ref{Name: network})).ID}},
	}
}

// get accepts an old list, so that it also tests that changes outdate one.
func get[T any](t *testing.T, c *Collection[T], id string) T {
	t.Helper()
	item, found, err := c.Get(t.Context(), Cached(time.Hour), id)
	if err != nil || !found {
		t.Fatalf("%T %s: found %t, error %v", item, id, found, err)
	}
	return item
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAwkwardTextIsSignedCorrectly(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	check(c.control.UpdateSettings(ctx, simulator.Settings{EnforcePost: new(true)}))
	for _, name := range []string{"a~b", "a*b", "a b+c", "a&b=c,d%20e%", "Réseau ÉTÉ 網絡 🙂", `'"!()/;:@#?[]\`} {
		id := c.done(c.CreateNetwork(ctx, c.networkSpec(name)))
		wantEqual(t, get(t, c.Networks, id).Name, name)

		// The bare SDK signs "~" wrongly.
		cs := c.SDKAdapter(ctx).SDK
		p := cs.Network.NewListNetworksParams()
		p.SetKeyword(name)
		if list, err := cs.Network.ListNetworks(p); err != nil || list.Count == 0 {
			t.Errorf("%q through the SDK: %+v, %v", name, list, err)
		}
	}
	wantKind(t, errOf(c.as(simulator.Keys{APIKey: c.sim.User().APIKey, SecretKey: "wrong"}, Scope{}).Capabilities(ctx)), AuthenticationFailed)
}

func TestLookupsAreSharedAndFailuresAreNotKept(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	var deploys sync.WaitGroup
	for range 100 {
		deploys.Go(func() { c.vmSpec("vm", "shared1") })
	}
	deploys.Wait()
	wantEqual(t, c.calls(), map[string]int{
		"listZones": 1, "listTemplates": 1, "listServiceOfferings": 1, "listAccounts": 1, "listNetworks": 1,
	})

	c.ForgetLookups()
	zone := c.zone("zone1")
	wantEqual(t, c.calls()["listZones"], 2)

	wantKind(t, errOf(c.LookupServiceOffering(ctx, zone, Ref{Name: "smal"})), NotFound, `service offering "smal"`, `"small"`)
	id := must(c.control.AddServiceOffering(ctx, simulator.ServiceOffering{Name: "smal", Cores: 3, MemoryMiB: 512}))
	got := must(c.LookupServiceOffering(ctx, zone, Ref{Name: "smal"}))
	wantEqual(t, []any{got.ID, got.CPUs, got.MemoryMiB, got.Custom}, []any{id, 3, 512, false})
	wantEqual(t, must(c.LookupKeyPair(ctx, Ref{Name: "ops"})).Name, "ops")
	wantEqual(t, must(c.Capabilities(ctx)).CanExpunge, true)
}

func TestLookupsExpire(t *testing.T) {
	c := startCloud(t, Options{LookupTTL: time.Millisecond})
	eventually(t, "a second lookup", func() bool {
		c.zone("zone1")
		return c.calls()["listZones"] > 1
	})
}

func TestLookupsKeepToTheZone(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	want := map[string][]string{}
	for _, zone := range []string{"zone1", "zone2"} {
		want[zone] = []string{
			must(c.control.AddServiceOffering(ctx, simulator.ServiceOffering{Name: "twin", Zone: zone})),
			must(c.control.AddDiskOffering(ctx, simulator.DiskOffering{Name: "twin", Zone: zone})),
			must(c.control.AddTemplate(ctx, simulator.Template{Name: "twin", Zone: zone})),
			must(c.control.AddSharedNetwork(ctx, simulator.SharedNetwork{Name: "twin", Zone: zone})),
		}
	}
	for name, ids := range want {
		zone, twin := c.zone(name), Ref{Name: "twin"}
		wantEqual(t, []string{
			must(c.LookupServiceOffering(ctx, zone, twin)).ID, must(c.LookupDiskOffering(ctx, zone, twin)).ID,
			must(c.LookupTemplate(ctx, zone, twin)).ID, must(c.LookupNetwork(ctx, Fresh(), zone, twin)).ID,
		}, ids)
		wantEqual(t, must(c.LookupTemplate(ctx, zone, Ref{Name: "kube"})).ZoneID, zone)
	}
	wantKind(t, errOf(c.LookupNetwork(ctx, Fresh(), "", Ref{Name: "twin"})), Ambiguous)
	wantKind(t, errOf(c.LookupNetwork(ctx, Fresh(), "", Ref{Name: "shared"})), NotFound, `"shared1"`)
}

func TestTemplatePrecedence(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	zone, user := c.zone("zone1"), simulator.Owner{Account: simulator.UserAccount}
	add := func(template simulator.Template) string { return must(c.control.AddTemplate(ctx, template)) }

	own := add(simulator.Template{Name: "kube", Owner: user})
	wantEqual(t, must(c.LookupTemplate(ctx, zone, Ref{Name: "kube"})).ID, own)

	shared := add(simulator.Template{Name: "lent", Owner: simulator.Owner{Account: simulator.AdminAccount}, SharedWith: user})
	wantEqual(t, must(c.LookupTemplate(ctx, zone, Ref{Name: "lent"})).ID, shared)

	stranger := simulator.Owner{Account: simulator.TenantAccount, Domain: simulator.TenantDomain}
	for name, trusted := range map[string]simulator.Template{
		"own": {Owner: user}, "featured": {}, "shared": {Owner: simulator.Owner{Account: simulator.AdminAccount}, SharedWith: user},
	} {
		trusted.Name = name
		add(simulator.Template{Name: name, Owner: stranger, Community: true})
		want := add(trusted)
		wantEqual(t, must(c.LookupTemplate(ctx, zone, Ref{Name: name})).ID, want)
	}
	public := add(simulator.Template{Name: "public", Owner: stranger, Community: true})
	wantKind(t, errOf(c.LookupTemplate(ctx, zone, Ref{Name: "public"})), NotFound, "any account may have published")
	wantEqual(t, must(c.LookupTemplate(ctx, zone, Ref{ID: public})).ID, public)

	first, second := add(simulator.Template{Name: "twin"}), add(simulator.Template{Name: "twin"})
	wantKind(t, errOf(c.LookupTemplate(ctx, zone, Ref{Name: "twin"})), Ambiguous, first, second)
}

func TestProjectScope(t *testing.T) {
	plain, ctx := startCloud(t, Options{}), t.Context()
	check(plain.control.SetRestricted(ctx, simulator.Owner{Account: simulator.UserAccount}, true))
	project := plain.as(plain.sim.User(), Scope{Project: "team-a", Domain: "ignored"})

	network := project.done(project.CreateNetwork(ctx, project.networkSpec("net")))
	vm := project.done(project.DeployVM(ctx, project.vmSpec("vm", "net")))
	wantEqual(t, get(t, project.VMs, vm).NICs[0].NetworkID, network)
	wantEqual(t, len(must(plain.VMs.List(ctx, Fresh())).Items), 0)
	calls := plain.calls()
	wantEqual(t, []int{calls["listProjects"], calls["listDomains"] + calls["listAccounts"] + calls["listUsers"] + calls["getUserKeys"]},
		[]int{1, 0})

	// A missing project must not read as a missing VM.
	_, _, err := plain.as(plain.sim.User(), Scope{Project: "team"}).VMs.Get(ctx, Fresh(), vm)
	wantKind(t, err, InvalidScope, `project "team"`, `"team-a"`)
}

func TestActingAsAnAccount(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	tenant := simulator.Owner{Account: simulator.TenantAccount, Domain: simulator.TenantDomain}
	check(c.control.UpdateSettings(ctx, simulator.Settings{AllowExpunge: new(false)}))
	acting := c.as(c.sim.Admin(), Scope{Account: tenant.Account, Domain: strings.TrimPrefix(tenant.Domain, "ROOT/")})

	acting.done(acting.CreateNetwork(ctx, acting.networkSpec("net")))
	vm := acting.done(acting.DeployVM(ctx, acting.vmSpec("vm", "net")))
	get(t, c.as(must(c.control.AccountKeys(ctx, tenant)), Scope{}).VMs, vm)
	wantEqual(t, c.calls()["getUserKeys"], 1)

	must(c.control.RotateKeys(ctx, tenant))
	wantKind(t, errOf(acting.VMs.List(ctx, Fresh())), AuthenticationFailed)
	wantEqual(t, len(must(acting.VMs.List(ctx, Fresh())).Items), 1)

	// The tenant may not expunge, but the owner of the credentials may.
	wantEqual(t, must(acting.Capabilities(ctx)).CanExpunge, true)
	acting.done(acting.DestroyVM(ctx, vm, DestroyOptions{Expunge: true}))

	for _, scope := range []Scope{{Account: tenant.Account}, {Account: "nobody", Domain: tenant.Domain},
		{Account: tenant.Account, Domain: "su"}} {
		wantKind(t, errOf(c.as(c.sim.Admin(), scope).VMs.List(ctx, Fresh())), InvalidScope)
	}
}

func TestAUserWhoseKeysAreSwitchedOffIsSkipped(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	must(c.control.AddAccount(ctx, simulator.Account{Name: "team", LockedUser: true}))
	wantKind(t, errOf(c.as(c.sim.Admin(), Scope{Account: "team"}).VMs.List(ctx, Fresh())), "")
}

func TestAnAdministratorWithANarrowerRoleIsToldSo(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	keys := must(c.control.AddAccount(ctx, simulator.Account{Name: "boss", Domain: simulator.TenantDomain, Role: simulator.RoleDomainAdmin}))
	check(c.control.SetRole(ctx, simulator.Owner{Account: "boss", Domain: simulator.TenantDomain}, Commands()))
	acting := c.as(keys, Scope{Account: simulator.TenantAccount, Domain: simulator.TenantDomain})
	if _, err := acting.VMs.List(ctx, Fresh()); err == nil ||
		!strings.Contains(err.Error(), "role allows every command that the account's role does") {
		t.Errorf("got %v", err)
	}
}

func TestACommandOfALaterReleaseIsNotTakenForAWrongKey(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	check(c.control.UpdateSettings(ctx, simulator.Settings{Release: new(simulator.Release419)}))
	wantKind(t, errOf(c.RoutingFirewallRules.List(ctx, Fresh())), Unsupported, "needs CloudStack 4.20", "4.19.1.0")
	wantEqual(t, c.calls()["listRoutingFirewallRules"], 0)
}

func TestFleetCostsFewCalls(t *testing.T) {
	const fleet = 100
	c, ctx := startCloud(t, Options{RateLimit: 1e6, MaxWait: time.Minute, ListInterval: 250 * time.Millisecond}), t.Context()
	check(c.control.UpdateSettings(ctx, simulator.Settings{PageSize: new(30)}))
	spec := c.vmSpec("", "shared1")
	var machines sync.WaitGroup
	for i := range fleet {
		machines.Go(func() {
			spec := spec
			spec.Name = fmt.Sprint("vm-", i)
			wantEqual(t, len(must(c.VMs.Named(ctx, Cached(time.Minute), spec.Name))), 0)
			id := must(c.DeployVM(ctx, spec)).ID
			for vm := (VM{}); vm.State != VMRunning; {
				vm, _ = must(c.VMs.List(ctx, Fresh())).Get(id)
			}
		})
	}
	machines.Wait()
	lists := c.calls()["listVirtualMachines"]
	if lists > fleet/5 {
		t.Errorf("%d deploys cost %d lists", fleet, lists)
	}
	for i := range fleet {
		wantEqual(t, len(must(c.VMs.Named(ctx, Cached(time.Hour), fmt.Sprint("vm-", i)))), 1)
	}
	wantEqual(t, c.calls()["listVirtualMachines"], lists)
}

func TestFailedDeploy(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	spec := c.vmSpec("vm", "shared1")
	check(c.control.AddFault(ctx, simulator.Fault{
		Command: "deployVirtualMachine", Effect: simulator.EffectThrottle, Times: 1, Text: "please retry after [5] ms",
	}))
	check(c.control.AddFault(ctx, simulator.Fault{
		Command: "deployVirtualMachine", Effect: simulator.EffectFailJob, Times: 1, Code: 533, Text: "no host",
	}))
	started := must(c.DeployVM(ctx, spec))
	for range 2 {
		wantKind(t, c.outcome(started, nil), InsufficientCapacity, "deployVirtualMachine: no host")
	}
	wantEqual(t, get(t, c.VMs, started.ID).State, VMError)
	wantKind(t, errOf(c.DeployVM(ctx, spec)), Conflict)

	check(c.control.SetLimits(ctx, simulator.Owner{Account: simulator.UserAccount}, simulator.Limits{simulator.ResourceVM: 0}))
	wantKind(t, errOf(c.DeployVM(ctx, c.vmSpec("other", "shared1"))), QuotaExceeded)
	wantEqual(t, must(c.Job(ctx, "00000000-0000-4000-8000-000000000000")).State, JobUnknown)
}
