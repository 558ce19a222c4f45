package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/adopt"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

type command func(context.Context, adopt.Options) (adopt.Plan, error)

var errInterrupted = errors.New("interrupted")

// interrupted runs a command for the bare cluster. stop is asked at the start of each step, and before each
// write to Kubernetes, with an empty step. The result says whether the command got to its end.
func (m *migration) interrupted(run command, stop func(step string) bool) (finished bool) {
	m.target.Helper()
	ctx, cancel := context.WithCancelCause(m.target.ctx)
	defer cancel(nil)
	ctx, expire := context.WithTimeout(ctx, patience)
	defer expire()
	watched := func(name string, config *rest.Config) *graph.Store {
		store, err := graph.Open(name, interruptible(config, func() bool { return stop("") }, cancel))
		m.target.must(err)
		return store
	}
	pool, err := cloudstack.NewPool(cloudstack.Options{ListInterval: 1})
	m.target.must(err)
	defer pool.Close()
	plan, err := run(ctx, adopt.Options{
		Source: watched("source", m.source.Config), Target: watched("target", m.target.Config), Pool: pool, Act: true,
		Cluster: types.NamespacedName{Namespace: m.target.ns, Name: "edge"}, Backup: filepath.Join(m.target.Dir, m.target.ns+"-backup.yaml"),
		Progress: func(format string, args ...any) {
			if line := fmt.Sprintf(format, args...); strings.HasPrefix(line, "Step") && stop(line) {
				cancel(errInterrupted)
			}
		},
	})
	if errors.Is(context.Cause(ctx), errInterrupted) {
		return false
	}
	m.target.must(err)
	m.target.must(equal("the problems", fmt.Sprint(plan.Problems), "[]"))
	return true
}

// interruptible returns a config that asks before each write whether the command is to end instead.
func interruptible(config *rest.Config, stop func() bool, cancel context.CancelCauseFunc) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if req.Method != http.MethodGet && !req.URL.Query().Has("dryRun") && stop() {
				cancel(errInterrupted)
				return nil, errInterrupted
			}
			return next.RoundTrip(req)
		})
	})
	return config
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func atStep(n int) func(string) bool {
	return func(step string) bool { return strings.HasPrefix(step, fmt.Sprintf("Step %d ", n)) }
}

// stumbling runs a command again and again, and lets it make a few more writes each time.
func (m *migration) stumbling(run command) {
	m.target.Helper()
	for allowed := int32(0); ; allowed += 3 {
		var writes atomic.Int32
		if m.interrupted(run, func(step string) bool { return step == "" && writes.Add(1) > allowed }) {
			return
		}
	}
}

func (m *migration) adoptWithInterruptions(asCAPCLeftIt simulator.Inventory) {
	target, source := m.target, m.source
	calls, machines := target.calls(), source.providerIDs("edge")
	never := func(string) bool { return false }
	// Each step's interruption is undone once, and then resumed.
	for step := 2; step <= 6; step++ {
		target.must(equal("whether it finished", m.interrupted(adopt.Adopt, atStep(step)), false))
		m.interrupted(adopt.Undo, never)
		m.expectWithCAPC("edge", asCAPCLeftIt)
	}
	for step, finished := 1, false; !finished; step++ {
		finished = m.interrupted(adopt.Adopt, atStep(step))
	}
	target.awaitProvisioned("edge", 2)
	for step := 1; step <= 4; step++ {
		m.interrupted(adopt.Undo, atStep(step))
	}
	m.stumbling(adopt.Undo)
	m.expectWithCAPC("edge", asCAPCLeftIt)

	m.stumbling(adopt.Adopt)
	target.awaitProvisioned("edge", 2)
	target.must(equal("the machines and the endpoint", target.providerIDs("edge"), machines))
	m.expectOnlyTags(calls)

	source.bareCluster("spare", source.onShared(2))
	spare := get[clusterv1.MachineDeployment](source.env, "edge")
	spare.ObjectMeta, spare.Spec.Replicas = source.meta("spare"), new(int32(1))
	spare.Spec.ClusterName, spare.Spec.Template.Spec = "spare", machineSpec("spare", infrav1.MachineTemplateKind, "edge")
	spare.Spec.Selector.MatchLabels, spare.Spec.Template.Labels = map[string]string{"pool": "spare"}, map[string]string{"pool": "spare"}
	source.create(spare)
	source.provide("spare", 1)

	calls = target.calls()
	m.interrupted(adopt.Release, atStep(2))
	m.expectRefusal("edge", "released", "--undo")
	m.stumbling(adopt.Release)
	m.expectOnlyTags(calls)
	m.adoptAndDelete()

	// A new machine joins the adopted ones' group, which goes with the last of them.
	target.scale("edge", 3)
	target.awaitProvisioned("edge", 3)
	groups := slices.DeleteFunc(target.made(simulator.KindAffinityGroup), func(g simulator.Item) bool {
		return !strings.HasPrefix(g.Name, "edge")
	})
	target.must(equal("the groups and their members", fmt.Sprint(len(groups), len(groups[0].Members)), "1 3"))
	adopted := target.machines("edge")
	edit(target, "edge", func(d *clusterv1.MachineDeployment) {
		d.Spec.Template.Spec.Version = "v1.34.1"
		d.Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable = new(intstr.FromString("100%"))
	})
	target.awaitMachines("edge", 3, "replaced", func(m clusterv1.Machine) bool {
		return m.Spec.ProviderID != "" && !slices.ContainsFunc(adopted, func(old clusterv1.Machine) bool { return old.Name == m.Name })
	})
	target.eventually("CAPC's group to go", func() error {
		return equal("whether it is there", strings.Contains(fmt.Sprint(target.made(simulator.KindAffinityGroup)), groups[0].ID), false)
	})
}

func (m *migration) expectRefusal(cluster, words string, flags ...string) {
	m.target.Helper()
	plan := report[adopt.Plan](m.target, 1, "", append([]string{"adopt", cluster, m.from, "--execute", "--unencrypted"}, flags...)...)
	if !strings.Contains(fmt.Sprint(plan.Problems), words) {
		m.target.Fatalf("the problems are %q, want %q", plan.Problems, words)
	}
}

// adoptAndDelete moves a cluster whose template came with another, and deletes it before the source is released.
func (m *migration) adoptAndDelete() {
	target, source := m.target, m.source
	source.eventually("the template to be the last cluster's alone", func() error {
		return equal("its owners", len(get[infrav1.CloudStackMachineTemplate](source.env, "edge").OwnerReferences), 1)
	})
	report[adopt.Plan](target, 0, "", "adopt", "spare", m.from, "--execute", "--unencrypted")
	target.awaitProvisioned("spare", 1)
	target.must(equal("the template's owners", len(get[infrav1.CloudStackMachineTemplate](target, "edge").OwnerReferences), 2))
	target.deleteClusters("spare")
	m.expectRefusal("spare", "has left the target", "--undo")
	m.expectRefusal("spare", "has left the target")
	report[adopt.Plan](target, 0, "", "adopt", "spare", m.from, "--release-source", "--execute")
}
