package platform_test

import (
	"slices"
	"testing"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

func (w *world) readyWorkers() (n int) {
	for key, machines := range w.capi {
		if key != controlPlaneKey {
			n += len(slices.DeleteFunc(slices.Clone(machines), func(m machine) bool { return !m.Ready }))
		}
	}
	return n
}

func TestNoEditTakesEveryWorkerByLeavingItOut(t *testing.T) {
	for name, pools := range map[string][]platformv1.Pool{
		"no field": nil, "an empty list": {}, "only an empty pool": {workers("spare", 0)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).ready()
			w.spec.Workers = pools
			w.settle().wantRefusal(platformv1.ReasonWorkersDropped, "general")
			equal(t, "workers", 2, w.readyWorkers())

			w.spec.Workers = []platformv1.Pool{workers("general", 0)}
			w.ready().spec.Workers = pools
			equal(t, "pools once it was emptied on purpose", len(pools), len(w.ready().keys("pool.")))
		})
	}
}

func TestAnAutoscaledSuccessorStartsWithItsPredecessorsCount(t *testing.T) {
	autoscaled := func(name platformv1.Name, most int32) platformv1.Pool {
		return platformv1.Pool{Name: name, Size: "medium", Autoscaling: &platformv1.Autoscaling{Max: most}}
	}
	for name, tc := range map[string]struct {
		before platformv1.Pool
		after  []platformv1.Pool
		want   int
	}{
		"renamed":          {autoscaled("general", 5), []platformv1.Pool{autoscaled("new", 5)}, 4},
		"was fixed":        {workers("general", 4), []platformv1.Pool{autoscaled("new", 5)}, 4},
		"a lower bound":    {autoscaled("general", 5), []platformv1.Pool{autoscaled("new", 3)}, 3},
		"split in two":     {autoscaled("general", 5), []platformv1.Pool{autoscaled("a", 3), autoscaled("b", 3)}, 4},
		"beside a new one": {autoscaled("general", 5), []platformv1.Pool{autoscaled("a", 5), workers("b", 1)}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.spec.Workers[0] = tc.before
			w.ready().deployment(generalKey).Spec.Replicas = new(int32(4))
			w.ready().spec.Workers = tc.after
			w.ready(func() { equal(t, "whether enough workers are ready", true, w.readyWorkers() >= tc.want) })
			equal(t, "workers", tc.want, w.readyWorkers())
		})
	}
}

func TestTheControlPlaneTriesAChangeFirst(t *testing.T) {
	for name, edit := range map[string]func(*world){
		"an image":   func(w *world) { w.image(current).Template, w.spec.Revision = "mended", "2" },
		"a setting":  func(w *world) { w.offer.Nodes.NTPServers, w.spec.Revision = []platformv1.Host{"time"}, "2" },
		"a key":      withKey(otherKey),
		"both sizes": func(w *world) { w.spec.ControlPlane.Size, w.spec.Workers[0].Size = "large", "large" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).ready()
			controlPlane, before := w.capi[controlPlaneKey][0], w.capi[generalKey]
			edit(w)
			w.ready(func() {
				if slices.Contains(w.capi[controlPlaneKey], controlPlane) {
					equal(t, "the workers", before, w.capi[generalKey])
				}
			})
			equal(t, "whether an old worker is left", false, slices.Contains(w.capi[generalKey], before[0]))
		})
	}
}

func TestADrainEndsOnlyWhenTheTeamSaysSo(t *testing.T) {
	old := released(t)
	machines := old.machines()
	for _, w := range []*world{newWorld(t).ready(), old.ready()} {
		endless := map[string]int{"nodeDeletionTimeoutSeconds": 0}
		equal(t, "the workers' times", endless, convert[map[string]int](w.deployment(generalKey).Spec.Template.Spec.Deletion))
		equal(t, "the control plane's", endless, convert[map[string]int](w.controlPlane().Spec.MachineTemplate.Spec.Deletion))

		w.spec.Workers[0].Rollout.DrainTimeoutSeconds = 3600
		own := map[string]int{"nodeDrainTimeoutSeconds": 3600, "nodeVolumeDetachTimeoutSeconds": 300, "nodeDeletionTimeoutSeconds": 4200}
		equal(t, "the times with a timeout", own, convert[map[string]int](w.ready().deployment(generalKey).Spec.Template.Spec.Deletion))
		equal(t, "whether machines were replaced", false, w == old && w.machines() != machines)
		w.spec.Hibernated = new(true)
		equal(t, "the times before a sleep", own, convert[map[string]int](w.render().deployment(generalKey).Spec.Template.Spec.Deletion))
	}
}
