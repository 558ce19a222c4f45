package managed_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// trial takes one kind through its script under one fault, with a provider of its own.
type trial struct {
	*world
	fixture
	kind     kindCase
	fault    fault
	upstream *http.Transport

	// What one scene leaves to the next.
	owner, user v1alpha1.Managed
	id          string

	running sync.Mutex
	kill    func()

	mu sync.Mutex
	// due are the calls that the scene has yet to fault, and proofs are of those that it has.
	due    []string
	proofs []proof
	// made counts the provider's mutating calls.
	made map[string]int
	// paged is true once a list of the kind has had a second page in this scene.
	paged bool
	// frozen is how many more calls of frozenList are answered from lastLists.
	frozen     int
	frozenList string
	lastLists  map[string]*reply
}

// A duplicate would block its object or outlast it, so the inventory's return to
// its start shows that there was no duplicate and no leak.
func TestFaultMatrix(t *testing.T) {
	t.Parallel()
	for _, k := range kinds {
		for _, f := range faults {
			if len(f.befalls(callsOf(k))) == 0 {
				continue
			}
			t.Run(k.name+"/"+f.name, func(t *testing.T) {
				newTrial(t, k, f).run()
			})
		}
	}
}

func TestFaultMatrixCoversEveryMutatingCommand(t *testing.T) {
	var faulted []string
	for _, k := range kinds {
		faulted = append(faulted, callsOf(k)...)
	}
	for _, command := range cloudstack.Commands() {
		if simulator.IsMutating(command) && !slices.Contains(faulted, command) {
			t.Errorf("no scene faults %s", command)
		}
	}
}

func TestFaultMatrixIsOfTheDocumentedSize(t *testing.T) {
	calls, cases := 0, 0
	for _, k := range kinds {
		calls += len(callsOf(k))
		for _, f := range faults {
			cases += len(f.befalls(callsOf(k)))
		}
	}
	page, err := os.ReadFile("../../../docs/reliability.md")
	if err != nil {
		t.Fatal(err)
	}
	want := fmt.Sprintf("**%d cases**: %d faults at %d calls of %d kinds", cases, len(faults), calls, len(kinds))
	if !strings.Contains(string(page), want) {
		t.Errorf("docs/reliability.md must say %q", want)
	}
}

func TestACrashDuringARebuildMakesNoDuplicate(t *testing.T) {
	t.Parallel()
	killedWhileListsLag := fault{applied: true, strike: func(t *trial, c call) (*reply, proof) {
		_, lagged := freezeLists(t, c)
		restarted := t.restart()
		return nil, func() string { return lagged() + restarted() }
	}}
	for _, k := range kinds {
		if k.neverRebuilt {
			continue
		}
		t.Run(k.name, func(parent *testing.T) {
			t := newTrial(parent, k, killedWhileListsLag)
			t.createOnce()
			t.mu.Lock()
			t.due = []string{k.create}
			t.mu.Unlock()
			t.remove(t.id)
			t.eventually(func() string { return t.proof(0)() })
			t.await(t.owner, "rebuilt", func() bool { return isReady(t.owner) && isSettled(t.owner) })
			t.equal("creates", 2, t.count(k.create))
		})
	}
}

func newTrial(parent *testing.T, k kindCase, f fault) *trial {
	w := newWorldWith(parent, configv1.ProviderConfigSpec{AllowImport: true})
	t := &trial{
		world: w, fixture: k.prepare(w), kind: k, fault: f, upstream: &http.Transport{}, made: map[string]int{}, lastLists: map[string]*reply{},
		kill: func() {},
	}
	w.bystanders()
	if f.pages {
		w.must(w.control.UpdateSettings(w.ctx, simulator.Settings{PageSize: new(1)}))
	}

	proxy := httptest.NewServer(t)
	w.apiURL = proxy.URL + "/client/api"
	w.useKeys(w.server.User())
	w.Cleanup(func() {
		t.running.Lock()
		t.kill()
		t.kill = nil
		t.running.Unlock()
		proxy.Close()
		t.upstream.CloseIdleConnections()
	})
	w.equal("trouble starting the provider", "", t.restart()())
	return t
}

// restart kills the trial's provider, and starts one that remembers nothing.
func (t *trial) restart() proof {
	t.running.Lock()
	defer t.running.Unlock()
	if t.kill == nil {
		return func() string { return "the trial is over" }
	}
	t.kill()
	objects := cache.Options{DefaultNamespaces: map[string]cache.Config{t.namespace: {}}}
	kill, err := startProvider(objects, t.fault.timeout, func(mgr ctrl.Manager, o lifecycle.Options) error {
		o.SettlePeriod = t.fault.settlePeriod()
		return t.kind.setup(lifecycle.NewRuntime(mgr, o))
	})
	if err != nil {
		return err.Error
	}
	t.kill = kill
	return proven
}

func (t *trial) run() {
	before := t.inventory()
	for _, s := range script(t.kind) {
		t.Log(s.name)
		due := t.fault.befalls(s.calls)
		t.mu.Lock()
		t.due, t.proofs, t.paged = due, nil, false
		t.mu.Unlock()
		s.play(t)
		for i, command := range due {
			t.eventually(func() string {
				if complaint := t.proof(i)(); complaint != "" {
					return "the fault did not fire at " + command + ": " + complaint
				}
				return ""
			})
		}
	}
	t.equal("inventory", before, t.inventory())

	t.mu.Lock()
	defer t.mu.Unlock()
	for command := range t.made {
		if !slices.Contains(callsOf(t.kind), command) {
			t.Errorf("the kind calls %s, which none of its scenes faults", command)
		}
	}
}

func (t *trial) proof(i int) proof {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i >= len(t.proofs) {
		return func() string { return "it was not called" }
	}
	return t.proofs[i]
}

func (t *trial) count(command string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.made[command]
}

// add creates an object for the trial's provider, and returns its ID once it is ready.
func (t *trial) add(name string, mg v1alpha1.Managed, ownership v1alpha1.Ownership) string {
	t.Helper()
	mg.SetLabels(map[string]string{ownProviderLabel: ""})
	t.create(name, mg)
	return t.ready(mg, ownership)
}
