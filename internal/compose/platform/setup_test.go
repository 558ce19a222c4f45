package platform_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// withNodeIP returns the pools whose kubelets are told their address.
func (w *world) withNodeIP() (keys []string) {
	for _, key := range append([]string{controlPlaneKey}, w.keys("pool.")...) {
		config := w.controlPlane().Spec.KubeadmConfigSpec
		if key != controlPlaneKey {
			config = w.joinConfig(key)
		}
		if strings.Contains(fmt.Sprint(convert[any](config.JoinConfiguration)), "node-ip value:{{ ds.meta_data.local_ipv4 }}") {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestANewClusterHasTheLatestSetup(t *testing.T) {
	w := newWorld(t).render()
	equal(t, "the pools with it", []string{controlPlaneKey, generalKey}, w.withNodeIP())
	config := w.controlPlane().Spec.KubeadmConfigSpec
	equal(t, "the first machine's registration", config.JoinConfiguration.NodeRegistration, config.InitConfiguration.NodeRegistration)
}

func TestTheSetupCatchesUpWhenMachinesAreReplacedAnyway(t *testing.T) {
	const gpuKey = "pool.gpu"
	all := []string{controlPlaneKey, generalKey, gpuKey}
	for name, tc := range map[string]struct {
		change func(*world)
		caught []string
	}{
		"nothing":        {func(*world) {}, nil},
		"a revision":     {func(w *world) { w.spec.Revision = "2" }, nil},
		"a rollout":      {func(w *world) { w.startRollout().Due = true }, nil},
		"scaling":        {func(w *world) { w.spec.Workers[0] = workers("general", 4) }, nil},
		"a pool's label": {withLabel("a", "b"), []string{generalKey}},
		"a new pool":     {func(w *world) { w.spec.Workers = append(w.spec.Workers, workers("new", 1)) }, []string{"pool.new"}},
		"a renamed pool": {func(w *world) { w.spec.Workers[0].Name = "new" }, []string{"pool.new"}},
		"a size":         {func(w *world) { w.spec.ControlPlane.Size = "large" }, []string{controlPlaneKey}},
		"an upgrade":     {func(w *world) { w.spec.Version = newer }, all},
		"node settings":  {func(w *world) { w.offer.Nodes.NTPServers, w.spec.Revision = []platformv1.Host{"time"}, "2" }, all},
	} {
		t.Run(name, func(t *testing.T) {
			w := released(t).ready()
			models := map[string][]machine{}
			note := func() {
				for key, machines := range w.capi {
					for _, m := range machines {
						if m.Ready = true; !slices.Contains(models[key], m) {
							models[key] = append(models[key], m)
						}
					}
				}
			}
			note()
			tc.change(w)
			equal(t, "the pools with the latest setup", tc.caught, w.ready(note).withNodeIP())
			for _, key := range all {
				want := 1
				if slices.Contains(tc.caught, key) {
					want = 2
				}
				equal(t, "the kinds of machine that "+key+" has had", want, len(models[key]))
			}
		})
	}
}

func TestAChangeThatIsTakenBackTakesTheSetupWithIt(t *testing.T) {
	w := released(t).ready()
	before := maps.Clone(w.capi)
	w.offer.Nodes.PreKubeadmCommands, w.spec.Revision = []string{"false"}, "2"
	w.render().render()
	equal(t, "the pools that are to get it", 3, len(w.withNodeIP()))

	w.offer.Nodes.PreKubeadmCommands, w.spec.Revision = nil, "3"
	equal(t, "the machines", before, w.ready().capi)
	equal(t, "the pools that have it", nil, w.withNodeIP())
}

func TestTheSetupStaysOnceItsMachinesAreThere(t *testing.T) {
	w := released(t).ready()
	w.offer.Nodes.PreKubeadmCommands, w.spec.Revision = []string{"true"}, "2"
	w.ready()
	w.offer.Nodes.PreKubeadmCommands, w.spec.Revision = nil, "3"
	equal(t, "the pools that have it", 3, len(w.ready().withNodeIP()))
}
