package platform_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// controlPlaneFirst fails if a pool asks for a version that a control-plane machine has not reached.
func (w *world) controlPlaneFirst() {
	for _, key := range w.keys("pool.") {
		if asked, running := w.deployment(key).Spec.Template.Spec.Version, w.capi.versions(controlPlaneKey); asked > running[0] {
			w.t.Fatalf("%s asks for %s while the control plane runs %v", key, asked, running)
		}
	}
}

// until advances the world to the first moment at which something holds.
func (w *world) until(holds func() bool) {
	w.t.Helper()
	for range 100 {
		if w.render().capi.step(w.observed); holds() {
			return
		}
	}
	w.t.Fatal("the moment never came")
}

func TestUpgrade(t *testing.T) {
	w := newWorld(t).acrossZones().ready()
	w.spec.Version, w.offer.AddOns[0].Manifest = newer, "for the new version"
	var phases []platformv1.Phase
	w.ready(w.controlPlaneFirst, func() {
		phases = append(phases, w.xr.Status.Phase)
		equal(t, "version", min(w.capi.versions(generalKey)[0], w.capi.versions("pool.gpu")[0]), w.xr.Status.Version)
	})
	equal(t, "phases", []platformv1.Phase{platformv1.PhaseUpdating, platformv1.PhaseReady}, slices.Compact(phases))

	fresh := newWorld(t).acrossZones()
	*fresh.spec, *fresh.offer = *w.spec, *w.offer
	equal(t, "children, beside those of a new cluster", applied(fresh.ready().result.Children), applied(w.result.Children))
}

func TestPoolAddedDuringAnUpgrade(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Version, w.spec.Workers = newer, append(w.spec.Workers, workers("added", 1))
	equal(t, "its versions", []string{newer}, w.ready(w.controlPlaneFirst).capi.versions("pool.added"))
}

func TestSecondUpgradeBeforeTheFirstHasFinished(t *testing.T) {
	for _, rolling := range []string{controlPlaneKey, generalKey} {
		midway := func(t *testing.T) *world {
			w := newWorld(t)
			w.spec.Version = older
			w.ready().spec.Version = current
			w.until(func() bool { return len(w.capi.versions(rolling)) == 2 })
			return w
		}
		t.Run("a minor version waits for "+rolling, func(t *testing.T) {
			w := midway(t)
			w.spec.Version = newer
			w.render().wantRefusal(platformv1.ReasonMinorVersionSkipped, "still run "+older)
			w.ready(w.controlPlaneFirst, func() {
				if w.controlPlane().Spec.Version == newer && w.capi.versions(generalKey)[0] == older {
					t.Fatal("the workers are two minor versions behind")
				}
			})
			equal(t, "version", newer, w.xr.Status.Version)
		})
		t.Run("a patch overtakes "+rolling, func(t *testing.T) {
			w := midway(t)
			w.spec.Version = patched
			equal(t, "the control plane's version", patched, w.render().controlPlane().Spec.Version)
			equal(t, "version", patched, w.ready(w.controlPlaneFirst).xr.Status.Version)
		})
		t.Run("there is no way back from "+rolling, func(t *testing.T) {
			w := midway(t)
			w.spec.Version = older
			w.settle(w.controlPlaneFirst).wantRefusal(platformv1.ReasonDowngrade, current)
			equal(t, "version", current, w.xr.Status.Version)
		})
	}
}

// A MachineDeployment sums its counts from its MachineSets, which learn of a new template later
// than it does. For a moment it has seen the new generation, and still calls old machines up to date.
func TestUpgradeOutlastsStaleCounts(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Version = newer
	for w.render().deployment(generalKey).Spec.Template.Spec.Version != newer {
		w.capi.step(w.observed)
	}
	deployment := w.deployment(generalKey)
	deployment.Status.ObservedGeneration = deployment.Generation
	equal(t, "phase", platformv1.PhaseUpdating, w.render().xr.Status.Phase)
}

// Without a new version, only a deprecated count tells that moment from the end of the roll.
func TestAChangeOfSizeOutlastsStaleCounts(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Workers[0].Size = "large"
	deployment := w.render().deployment(generalKey)
	deployment.Status.ObservedGeneration = deployment.Generation
	check(json.Unmarshal([]byte(`{"deprecated": {"v1beta1": {"updatedReplicas": 0}}}`), &deployment.Status))
	equal(t, "phase", platformv1.PhaseUpdating, w.render().xr.Status.Phase)
}

func TestRemovedPoolEmptiesFirst(t *testing.T) {
	for i, key := range []string{generalKey, "pool.gpu"} {
		t.Run(key, func(t *testing.T) {
			w := newWorld(t).acrossZones().ready()
			w.spec.Workers = slices.Delete(w.spec.Workers, i, i+1)
			deployment := w.render().deployment(key)
			equal(t, "replicas", 0, *deployment.Spec.Replicas)
			equal(t, "the autoscaler's minimum", "", deployment.Annotations[clusterv1.AutoscalerMinSizeAnnotation])
			equal(t, "message", "removing pool "+key[len("pool."):], w.xr.Status.Message)

			fresh := newWorld(t).acrossZones()
			*fresh.spec = *w.spec
			equal(t, "children", applied(fresh.ready().result.Children), applied(w.ready().result.Children))
		})
	}
}

func TestRenamedPoolStaysUntilItsSuccessorIsReady(t *testing.T) {
	w := newWorld(t).ready()
	w.spec.Workers[0].Name = "renamed"
	w.ready(func() {
		ready := slices.DeleteFunc(slices.Concat(w.capi[generalKey], w.capi["pool.renamed"]), func(m machine) bool { return !m.Ready })
		equal(t, "whether two workers are ready", true, len(ready) >= 2)
	})
	equal(t, "pools", []string{"pool.renamed"}, w.keys("pool."))
}

func TestRemovedPoolComesBack(t *testing.T) {
	w := newWorld(t).acrossZones().ready()
	before, pools := applied(w.result.Children), w.spec.Workers
	w.spec.Workers = pools[1:]
	w.until(func() bool { return len(w.capi[generalKey]) == 1 })
	w.spec.Workers = pools
	equal(t, "children", before, applied(w.ready().result.Children))
}

// The world fails as soon as a machine's template is missing.
func TestOldTemplatesStayDuringARollout(t *testing.T) {
	w := newWorld(t).ready()
	old := append(w.keys("machine."), w.keys("bootstrap.")...)
	w.spec.ControlPlane.Size, w.spec.Workers[0].Size = "large", "large"
	withLabel("generation", "2")(w)
	equal(t, "templates at the start", 4, len(w.render().keys("machine.")))
	w.until(func() bool { return len(w.capi[generalKey]) == 3 })
	withLabel("generation", "3")(w)
	w.render()
	equal(t, "templates once the workers roll", []int{3, 3}, []int{len(w.keys("machine.")), len(w.keys("bootstrap."))})

	w.ready()
	equal(t, "templates afterwards", []int{2, 1}, []int{len(w.keys("machine.")), len(w.keys("bootstrap."))})
	for _, key := range old {
		equal(t, key+" is left", false, w.observed[key] != nil)
	}
}

func TestWhatReplacesMachines(t *testing.T) {
	for name, tc := range map[string]struct {
		change   func(*world)
		replaced []string
	}{
		"control-plane size": {func(w *world) { w.spec.ControlPlane.Size = "large" }, []string{controlPlaneKey}},
		"pool size":          {func(w *world) { w.spec.Workers[0].Size = "large" }, []string{generalKey}},
		"label":              {withLabel("a", "b"), []string{generalKey}},
		"taint":              {withTaint("a", "b"), []string{generalKey}},
		"another key":        {withKey(otherKey), []string{controlPlaneKey, generalKey, "pool.gpu"}},
		"zones":              {func(w *world) { w.spec.Workers[0].Zones = []platformv1.Name{"b"} }, []string{generalKey}},
		"anti-affinity":      {func(w *world) { w.spec.ControlPlane.AntiAffinity = platformv1.AntiAffinityStrict }, []string{controlPlaneKey}},
		"the default":        {func(w *world) { w.spec.Workers[0].AntiAffinity = platformv1.AntiAffinitySoft }, nil},
		"drain":              {func(w *world) { w.spec.Workers[0].Rollout.DrainTimeoutSeconds = 60 }, nil},
		"Cluster's labels":   {func(w *world) { w.spec.ClusterLabels = map[string]platformv1.LabelValue{"a": "b"} }, nil},
		"a key's comment":    {withKey(publicKey + " desktop\n"), nil},
		"order of pools":     {func(w *world) { slices.Reverse(w.spec.Workers) }, nil},
		"autoscaler bounds":  {func(w *world) { w.spec.Workers[1].Autoscaling.Max = 8 }, nil},
		"allow-list":         {func(w *world) { w.spec.API.AllowedCIDRs = []infrav1.CIDR{"198.51.100.0/24"} }, nil},
		"replicas":           {func(w *world) { w.spec.ControlPlane.Replicas, w.spec.Workers[0] = 1, workers("general", 4) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).acrossZones().ready()
			before := maps.Clone(w.capi)
			tc.change(w)
			var replaced []string
			for _, key := range slices.Sorted(maps.Keys(w.ready().capi)) {
				if w.capi[key][0] != before[key][0] {
					replaced = append(replaced, key)
				}
			}
			equal(t, "replaced", tc.replaced, replaced)
		})
	}
}

func TestAutoscalerOwnsTheCount(t *testing.T) {
	w := newWorld(t).acrossZones().ready()
	equal(t, "rendered replicas", nil, w.result.Children["pool.gpu"].(*clusterv1.MachineDeployment).Spec.Replicas)
	w.deployment("pool.gpu").Spec.Replicas = new(int32(4))
	equal(t, "workers", &platformv1.Replicas{Ready: 6, Desired: 6}, w.ready().xr.Status.Workers)
}

func TestNewBoundsMoveTheCount(t *testing.T) {
	w := newWorld(t).acrossZones().ready()
	for _, step := range []struct {
		bounds platformv1.Autoscaling
		want   int32
	}{{platformv1.Autoscaling{Min: 4, Max: 5}, 4}, {platformv1.Autoscaling{Min: 0, Max: 2}, 2}} {
		*w.spec.Workers[1].Autoscaling = step.bounds
		equal(t, "the pool", platformv1.Replicas{Ready: step.want, Desired: step.want}, w.ready().xr.Status.Pools[1].Replicas)
		equal(t, "rendered replicas", nil, w.result.Children["pool.gpu"].(*clusterv1.MachineDeployment).Spec.Replicas)
	}
}
