package controller_test

import (
	"slices"
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/simulator"
)

// faults are tried once on each mutating call of each kind.
var faults = map[string]simulator.Fault{
	"refused":     {Effect: simulator.EffectError, Code: 431},
	"error":       {Effect: simulator.EffectError},
	"error-after": {Effect: simulator.EffectErrorAfter},
	"drop-reply":  {Effect: simulator.EffectDropReply},
	"fail-job":    {Effect: simulator.EffectFailJob},
	"throttle":    {Effect: simulator.EffectThrottle, Text: "please retry after 50 ms"},
}

// synchronous commands have no job to fail.
var synchronous = []string{"createNetwork", "addVirtualMachinesToKubernetesCluster", "removeVirtualMachinesFromKubernetesCluster"}

func (w *world) faultOnce(f simulator.Fault, commands ...string) {
	w.Helper()
	for _, f.Command = range commands {
		if f.Times = 1; f.Effect != simulator.EffectFailJob || !slices.Contains(synchronous, f.Command) {
			w.fault(f)
		}
	}
}

// The inventory's return to its start shows that there was no duplicate and no leak.
func TestFaults(t *testing.T) {
	t.Parallel()
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			forKinds(t, plain, nil, func(w *world, k kindCase, f fixture) {
				w.faultOnce(fault, k.create, "createTags", k.delete)
				mg := f.object()
				w.owned(subject, mg)
				w.delete(mg)
			})
		})
	}
}

func TestFaultsWhileSharing(t *testing.T) {
	t.Parallel()
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			forKinds(t, plain, func(k kindCase) bool { return k.name == "Network" }, func(w *world, _ kindCase, f fixture) {
				creator, first, last := f.object(), f.object(), f.object()
				w.owned(subject, creator)
				w.faultOnce(fault, "createTags", "deleteTags")
				w.create("first", first)
				w.create("last", last)
				w.ready(first, v1alpha1.Shared)
				w.ready(last, v1alpha1.Shared)
				w.faultOnce(fault, "createTags")
				w.delete(creator, first)
				w.equal("networks", 0, w.calls()["deleteNetwork"])
				w.delete(last)
			})
		})
	}
}

func TestListsThatLag(t *testing.T) {
	forKinds(t, plain, nil, func(w *world, _ kindCase, f fixture) {
		w.must(w.control.UpdateSettings(w.ctx, simulator.Settings{ListLagMs: new(300), PageSize: new(2)}))
		mg := f.object()
		w.owned(subject, mg)
		w.delete(mg)
	})
}

// runProvider starts a provider of one kind for the world's namespace alone.
func (w *world) runProvider(k kindCase) (crash func()) {
	w.Helper()
	w.reader = kube
	_, stop, err := startProvider(cache.Options{DefaultNamespaces: map[string]cache.Config{w.namespace: {}}},
		func(mgr ctrl.Manager, o lifecycle.Options) error { return k.setup(lifecycle.NewRuntime(mgr, o)) })
	w.must(err)
	w.Cleanup(stop)
	return stop
}

// The provider dies each time after CloudStack has accepted a call, and before it has the reply.
func TestCrashes(t *testing.T) {
	forKinds(t, plain, nil, func(w *world, k kindCase, f fixture) {
		crashAt := func(command string, trigger func()) {
			calls := w.calls()[command]
			w.fault(simulator.Fault{Command: command, Effect: simulator.EffectHang, Times: 1})
			crash := w.runProvider(k)
			trigger()
			w.eventually(func() string {
				if w.calls()[command] == calls {
					return command + " was not called"
				}
				return ""
			})
			crash()
		}
		creates := w.calls()[k.create]
		mg := f.object()
		mg.SetLabels(map[string]string{ownProviderLabel: ""})

		crashAt(k.create, func() { w.create(subject, mg) })
		if k.tagged {
			crashAt("createTags", func() {})
		}
		crashAt(k.delete, func() {
			w.ready(mg, v1alpha1.Owned)
			w.must(kube.Delete(w.ctx, mg))
		})
		w.runProvider(k)
		w.gone(mg)
		w.equal("creates", creates+1, w.calls()[k.create])
	})
}
