package verify

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/output"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	m.Run()
}

// cloud is a simulator whose ordinary user has only the documented role.
type cloud struct {
	*testing.T
	*simulator.Control
	server *simulator.Server
}

func newCloud(t *testing.T, settings simulator.Settings) cloud {
	t.Parallel()
	server, err := simulator.Start(simulator.Options{Settings: simulator.Generous})
	c := cloud{T: t, server: server}
	c.must(err)
	t.Cleanup(func() { _ = server.Close() })
	c.Control = server.Control()
	c.must(c.SetPace(t.Context(), simulator.Pace{JobSeconds: map[string]float64{"*": 0}}))
	c.must(c.UpdateSettings(t.Context(), settings))
	c.must(c.SetRole(t.Context(), simulator.Owner{Account: simulator.UserAccount}, cloudstack.Commands()))
	return c
}

func (c cloud) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c cloud) options() Options {
	pool, err := cloudstack.NewPool(cloudstack.Options{ListInterval: 10 * time.Millisecond, RateLimit: 1000})
	c.must(err)
	c.Cleanup(pool.Close)
	keys := c.server.User()
	return Options{
		Pool: pool, Zone: "zone1", StepTimeout: time.Minute, Progress: func(string, ...any) {},
		Confirm: func(context.Context, []string) error { return nil },
		Secret: &corev1.Secret{Data: map[string][]byte{
			cloudstack.KeyAPIURL: []byte(c.server.URL()), cloudstack.KeyAPIKey: []byte(keys.APIKey), cloudstack.KeySecretKey: []byte(keys.SecretKey),
		}},
	}
}

func (c cloud) inventory() simulator.Inventory {
	inventory, err := c.Inventory(c.Context())
	c.must(err)
	return inventory
}

func (c cloud) expectInventory(want simulator.Inventory) {
	c.Helper()
	if diff := cmp.Diff(want, c.inventory()); diff != "" {
		c.Errorf("the inventory has changed (-before +after):\n%s", diff)
	}
}

// verify runs, checks that nothing is left, and expects the steps that fail to be about some subjects.
func (c cloud) verify(ctx context.Context, o Options, failures ...string) Report {
	c.Helper()
	before := c.inventory()
	report, err := Run(ctx, o)
	c.must(err)
	var failed []string
	for _, step := range report.With(Failed) {
		failed = append(failed, fmt.Sprint(step.Action, " ", step.Subject))
	}
	if !slices.Equal(failed, failures) {
		c.Errorf("got the failures %+v, want %q", report.With(Failed), failures)
	}
	c.expectInventory(before)
	return report
}

func kindsWith(report Report, action Action) sets.Set[string] {
	kinds := sets.New[string]()
	for _, step := range report.With(Passed) {
		if step.Action == action {
			kinds.Insert(strings.Fields(step.Subject)[0])
		}
	}
	return kinds
}

func TestEveryReleasePasses(t *testing.T) {
	t.Parallel()
	for _, release := range simulator.Releases {
		t.Run(string(release), func(t *testing.T) {
			c := newCloud(t, simulator.Settings{Release: &release})
			advanced, sharedNetwork := c.options(), c.options()
			sharedNetwork.Zone = simulator.SecurityGroupZone
			var absent []string
			if release >= simulator.Release420 {
				advanced.RoutedOffering = "DefaultRoutedNetworkOffering"
			} else {
				absent = append(absent, "RoutingFirewallRule")
			}
			if release == simulator.Release418 {
				absent = append(absent, "CKSCluster", "CKSMember")
			}
			report := c.verify(t.Context(), advanced)
			report.Steps = append(report.Steps, c.verify(t.Context(), sharedNetwork).Steps...)
			for _, kind := range cloudv1.Kinds() {
				for _, action := range []Action{ActionCreate, ActionObserve, ActionDelete} {
					if kindsWith(report, action).Has(kind.Name) == slices.Contains(absent, kind.Name) {
						t.Errorf("%s of %s: got %+v", action, kind.Name, report.Steps)
					}
				}
			}
			want := sets.New("LoadBalancerRule", "Network", "NetworkACL", "NodeSecurityGroup", "VPC", "VirtualMachine")
			if got := kindsWith(report, ActionUpdate); !got.Equal(want) {
				t.Errorf("updated %v, want %v", got, want)
			}
		})
	}
}

func TestAProjectPasses(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	o := c.options()
	o.Scope.Project, o.Zone = "team-a", simulator.NSXZone
	c.verify(t.Context(), o)
	o.Zone = simulator.SecurityGroupZone
	c.verify(t.Context(), o)
}

func TestHiddenDetailsAreNamed(t *testing.T) {
	c := newCloud(t, simulator.Settings{HideVMDetails: new(true)})
	c.verify(t.Context(), c.options(), "assume a VM's details are shown to its owner")
}

func TestSlowListsAreNamed(t *testing.T) {
	c := newCloud(t, simulator.Settings{ListLagMs: new(4000)})
	o := c.options()
	o.Zone, o.ListLag = simulator.SecurityGroupZone, time.Millisecond
	c.verify(t.Context(), o, "assume a new VM is listed within 1ms")
}

func TestAnUnknownRefusalIsNamed(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	c.must(c.AddFault(t.Context(), simulator.Fault{
		Command: "createFirewallRule", Effect: simulator.EffectError, Code: 431, Text: "no", Skip: 1, Times: 1,
	}))
	c.verify(t.Context(), c.options(), "assume a second firewall rule like the first is refused as a conflict")
}

func TestAFailureSkipsOnlyWhatNeedsIt(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	keys := c.server.User()
	c.must(c.AddFault(t.Context(), simulator.Fault{
		Command: "deployVirtualMachine", Effect: simulator.EffectFailJob, Code: 533, Text: "no host at " + c.server.URL() + " for " + keys.APIKey,
	}))
	report := c.verify(t.Context(), c.options(), "create VirtualMachine vm")
	var text strings.Builder
	c.must(output.Write(&text, "", report))
	for _, want := range []string{"InsufficientCapacity", "LoadBalancerMember member: it needs vm"} {
		if !strings.Contains(text.String(), want) || !kindsWith(report, ActionCreate).Has("VPC") {
			t.Errorf("the report lacks %q, or the VPC:\n%s", want, &text)
		}
	}
	if api, _ := url.Parse(c.server.URL()); strings.Contains(text.String(), keys.APIKey) || strings.Contains(text.String(), api.Hostname()) {
		t.Errorf("the report has the key or the host:\n%s", &text)
	}
}

func TestKeysThatMayNotExpungeLeaveWhatALaterRunRemoves(t *testing.T) {
	t.Parallel()
	for zone, kind := range map[string]string{"zone1": "Network", simulator.SecurityGroupZone: "NodeSecurityGroup"} {
		t.Run(zone, func(t *testing.T) {
			c := newCloud(t, simulator.Settings{AllowExpunge: new(false)})
			o := c.options()
			o.Zone, o.WithoutVPC = zone, true
			before := c.inventory()
			report, err := Run(t.Context(), o)
			c.must(err)
			var printed strings.Builder
			c.must(output.Write(&printed, "", report))
			if len(report.With(Failed)) > 0 || !kindsWith(report, ActionDelete).Has("VirtualMachine") ||
				len(report.Left) != 1 || !strings.Contains(printed.String(), kind+" "+report.Left[0].ID) {
				t.Fatal(printed.String())
			}

			// These runs end once they have dealt with what the first has left.
			for _, left := range [][]Left{report.Left, nil} {
				ctx, interrupt := context.WithCancel(t.Context())
				o.Progress = func(_ string, args ...any) {
					if args[0] == ActionCreate {
						interrupt()
					}
				}
				later, err := Run(ctx, o)
				interrupt()
				c.must(err)
				if !slices.Equal(later.Left, left) {
					t.Errorf("a later run left %v, want %v", later.Left, left)
				}
				c.must(c.Expunge(t.Context()))
			}
			c.expectInventory(before)
		})
	}
}

func TestAnInterruptedRunCleansUp(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	c.must(c.SetPace(t.Context(), simulator.Pace{JobSeconds: map[string]float64{"*": 0, "deployVirtualMachine": 2}}))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	o := c.options()
	o.Progress = func(format string, args ...any) {
		if strings.Contains(fmt.Sprintf(format, args...), "a new VM is listed") {
			interrupt()
		}
	}
	if report := c.verify(ctx, o); !report.Interrupted || kindsWith(report, ActionCreate).Has("VPC") ||
		!kindsWith(report, ActionDelete).Has("VirtualMachine") {
		t.Errorf("got %+v", report)
	}
}

func TestASecondRunRemovesWhatAKilledOneLeft(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	before := c.inventory()
	for _, zone := range []string{"zone1", simulator.SecurityGroupZone} {
		killed := c.options()
		killed.Zone, killed.RoutedOffering = zone, "DefaultRoutedNetworkOffering"
		killed.Progress = func(format string, args ...any) {
			if step := fmt.Sprintf(format, args...); strings.HasPrefix(step, "delete") && !strings.Contains(step, "earlier") {
				runtime.Goexit()
			}
		}
		var running sync.WaitGroup
		running.Go(func() { _, _ = Run(t.Context(), killed) })
		running.Wait()
		if len(c.inventory().OfKind(simulator.KindVirtualMachine)) != 1 {
			t.Fatalf("the killed run has left %v", c.inventory())
		}

		second := c.options()
		second.Zone, second.WithoutVPC = zone, true
		report, err := Run(t.Context(), second)
		if err != nil || len(report.With(Failed)) > 0 {
			t.Errorf("got %+v, %v", report.With(Failed), err)
		}
		c.expectInventory(before)
	}
}

func TestNothingChangesWithoutConsent(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	declined, basic := c.options(), c.options()
	declined.Confirm = func(_ context.Context, plan []string) error { return errors.New(strings.Join(plan, "\n")) }
	basic.Zone = simulator.BasicZone
	for want, o := range map[string]Options{`of template "kube" and offering "small"`: declined, "basic networking": basic} {
		if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	calls, err := c.Calls(t.Context())
	c.must(err)
	for command := range calls {
		if simulator.IsMutating(command) {
			t.Errorf("%s was called", command)
		}
	}
}
