package simulator

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestFaultEffects(t *testing.T) {
	for effect, tc := range map[Effect]struct {
		code    int // zero for no reply
		created int
	}{
		EffectError:      {530, 0},
		EffectThrottle:   {429, 0},
		EffectErrorAfter: {530, 1},
		EffectDropReply:  {0, 1},
	} {
		t.Run(string(effect), func(t *testing.T) {
			c := start(t)
			c.fault(Fault{Command: "createNetwork", Effect: effect, Times: 1})
			_, d, err := c.send(http.MethodPost, c.signed("createNetwork", c.networkArgs(isolatedOffering)...))
			equal(t, "the connection broke", tc.code == 0, err != nil)
			if err == nil {
				c.expectError(d, tc.code, "")
			}
			equal(t, "networks", tc.created, len(c.list("listNetworks", "type=Isolated")))
			c.network()
		})
	}
}

func TestHangEndsWhenFaultsAreCleared(t *testing.T) {
	c := start(t)
	c.fault(Fault{Command: "createNetwork", Effect: EffectHang})
	params, ended := c.signed("createNetwork", c.networkArgs(isolatedOffering)...), make(chan error, 1)
	go func() {
		_, _, err := c.send(http.MethodPost, params)
		ended <- err
	}()
	eventually(t, "the network", func() bool { return len(c.list("listNetworks", "type=Isolated")) == 1 })
	equal(t, "calls that ended early", 0, len(ended))
	must(t, c.ctl.ClearFaults(t.Context()))
	if <-ended == nil {
		t.Error("the call that hung got a reply")
	}
}

func TestFaultSelection(t *testing.T) {
	c := start(t)
	c.fault(Fault{Command: anyCommand, Effect: EffectError, Skip: 1, Times: 2, Code: 534, Text: "away"})
	c.list("listZones")
	c.refused(534, "away", "listZones")
	c.refused(534, "away", "listNetworks")
	c.list("listZones")

	network := "networkid=" + c.network()
	before := c.inventory()
	c.fault(Fault{Command: anyCommand, Effect: EffectFailJob, Code: 431, Text: "no"})
	c.jobFails(431, "no", "associateIpAddress", network)
	c.jobFails(431, "no", "createAffinityGroup", "name=g", "type="+hostAffinity)
	equal(t, "inventory after failed jobs", before, c.inventory())
}

func TestCallCounts(t *testing.T) {
	c := start(t)
	c.list("listZones")
	c.list("listZones")
	c.do("deleteSSHKeyPair", "name=ops")
	calls, err := c.ctl.Calls(t.Context())
	must(t, err)
	equal(t, "calls", map[string]int{"listZones": 2, "deleteSSHKeyPair": 1}, calls)
	mutating, err := c.ctl.MutatingCalls(t.Context())
	must(t, err)
	equal(t, "mutating calls", 1, mutating)
}

func TestLatencyAndListLag(t *testing.T) {
	c := start(t)
	c.set(Settings{ListLagMs: new(3_600_000)})
	c.network()
	equal(t, "lagging list", "shared1,shared2,shared3,nsx,guarded,basic", c.column("name", "listNetworks"))

	must(t, c.ctl.SetPace(t.Context(), Pace{LatencyMs: 30}))
	began := time.Now()
	c.list("listZones")
	if took := time.Since(began); took < 30*time.Millisecond {
		t.Errorf("a call took only %s", took)
	}
}

func TestControlRefusesMistakes(t *testing.T) {
	ctl, ctx := start(t).ctl, t.Context()
	_, duplicate := ctl.AddAccount(ctx, Account{Name: UserAccount})
	_, nobody := ctl.AddProject(ctx, Project{Name: "p", Members: []Owner{{Account: "nobody"}}})
	for want, err := range map[string]error{
		"unknown command": ctl.AddFault(ctx, Fault{Command: "listzones", Effect: EffectError}),
		"unknown effect":  ctl.AddFault(ctx, Fault{Command: "listZones", Effect: "explode"}),
		"no job to fail":  ctl.AddFault(ctx, Fault{Command: "createNetwork", Effect: EffectFailJob}),
		"unknown field":   ctl.do(ctx, http.MethodPut, "/pace", map[string]int{"latency": 1}, nil),
		"no zone":         ctl.SetHosts(ctx, "zone9", 1),
		"cannot limit":    ctl.SetLimits(ctx, Owner{Account: UserAccount}, Limits{"gpus": 1}),
		"pageSize":        ctl.UpdateSettings(ctx, Settings{PageSize: new(0)}),
		"does not exist":  ctl.SetVMState(ctx, unknownID, vmStopped),
		"already exists":  duplicate,
		"no account":      nobody,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error containing %q", err, want)
		}
	}
}

func TestAddressBlockIsExclusive(t *testing.T) {
	c := start(t)
	for _, block := range []int{c.sim.AddressBlock(), 250} {
		if sim, err := Start(Options{AddressBlock: block}); err == nil {
			t.Errorf("block %d was granted", block)
			must(t, sim.Close())
		}
	}
	address := c.do("associateIpAddress", "networkid="+c.network()).str("ipaddress")
	equal(t, "first address", fmt.Sprintf("127.%d.1.1", c.sim.AddressBlock()), address)
}
