package compose_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
)

const seeds = 200

// damage removes some children and empties some statuses, as a lagging cache or a restore would.
func damage(seed uint64, w *world) (xr compose.Object, observed compose.Children, story []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	xr, observed = clone(w.xr), cloneAll(w.observed)
	odds := 2 + random.IntN(2*len(observed))
	for _, key := range keys(observed) {
		switch random.IntN(odds) {
		case 0:
			delete(observed, key)
			story = append(story, key+" missing")
		case 1:
			statusOf(observed[key]).SetZero()
			story = append(story, key+" without status")
		}
	}
	if random.IntN(2) == 0 {
		statusOf(xr).SetZero()
		story = append(story, "composite without status")
	}
	return xr, observed, story
}

func forEachSeed(t *testing.T, check func(t *testing.T, settled *world, seed uint64)) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			settled := newWorld(t, scenario()).settle()
			for seed := uint64(0); seed < seeds && !t.Failed(); seed++ {
				check(t, settled, seed)
			}
		})
	}
}

func TestRenderingIsAPureFunction(t *testing.T) {
	forEachSeed(t, func(t *testing.T, settled *world, seed uint64) {
		xr, observed, _ := damage(seed, settled)
		sameXR, sameObserved, story := damage(seed, settled)
		first := render(xr, observed)
		if !reflect.DeepEqual(xr, sameXR) || !reflect.DeepEqual(observed, sameObserved) {
			t.Errorf("seed %d %q: rendering changed its input", seed, story)
		}
		if second := render(sameXR, sameObserved); !reflect.DeepEqual(first, second) {
			equal(t, fmt.Sprintf("seed %d %q: second rendering", seed, story), first, second)
		}
	})
}

func TestPartialInputDropsNothing(t *testing.T) {
	forEachSeed(t, func(t *testing.T, settled *world, seed uint64) {
		xr, observed, story := damage(seed, settled)
		result := render(xr, observed)
		if len(result.Retired) > 0 {
			t.Errorf("seed %d %q: retired %v", seed, story, result.Retired)
		}
		for key, child := range observed {
			if got := result.Children[key]; got == nil || got.GetName() != child.GetName() {
				t.Errorf("seed %d %q: %s was dropped or renamed", seed, story, key)
			}
		}
	})
}

func TestPartialInputHeals(t *testing.T) {
	forEachSeed(t, func(t *testing.T, settled *world, seed uint64) {
		xr, observed, story := damage(seed, settled)
		w := &world{t: t, xr: xr, observed: observed, cloud: settled.cloud}
		w.settle(func() {
			if len(w.result.Retired) > 0 {
				t.Fatalf("seed %d %q: retired %v on the way", seed, story, w.result.Retired)
			}
		})
		if !reflect.DeepEqual(settled.observed, w.observed) {
			equal(t, fmt.Sprintf("seed %d %q: children", seed, story), settled.observed, w.observed)
		}
	})
}
