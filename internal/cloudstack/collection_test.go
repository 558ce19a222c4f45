package cloudstack

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const listLatency = 20 * time.Millisecond

// source is what a collection lists, in a test with a virtual clock.
type source struct {
	mu    sync.Mutex
	vms   []VM
	err   error
	calls int
}

func newSource(vms ...VM) (*source, *Collection[VM]) {
	s := &source{vms: vms}
	c := newCollection[VM](&Client{endpoint: newEndpoint("", Options{}.withDefaults(), nil)}, nil)
	c.fetch = func(context.Context) ([]VM, error) {
		s.mu.Lock()
		s.calls++
		vms, err := slices.Clone(s.vms), s.err
		s.mu.Unlock()
		time.Sleep(listLatency)
		return vms, err
	}
	return s, c
}

func (s *source) set(err error, vms ...VM) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vms, s.err = vms, err
}

func (s *source) wantCalls(t *testing.T, want int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls != want {
		t.Fatalf("made %d calls, want %d", s.calls, want)
	}
}

func wantPresence(t *testing.T, c *Collection[VM], f Freshness, id string, want bool) {
	t.Helper()
	if _, found, err := c.Get(t.Context(), f, id); err != nil || found != want {
		t.Errorf("Get(%s): found %t, error %v; want found %t", id, found, err, want)
	}
}

func TestCacheMaySayPresentButNeverAbsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := newSource(VM{ID: "a"})
		wantPresence(t, c, Cached(time.Minute), "a", true)
		s.set(nil, VM{ID: "b"})
		wantPresence(t, c, Cached(time.Minute), "a", true)
		s.wantCalls(t, 1)

		wantPresence(t, c, Cached(time.Minute), "b", true)
		wantPresence(t, c, Cached(time.Minute), "a", false)
		s.wantCalls(t, 3)

		s.set(nil)
		time.Sleep(time.Minute)
		wantPresence(t, c, Cached(time.Minute), "b", false)
		s.wantCalls(t, 4)
	})
}

func TestFreshDoesNotJoinACallInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := newSource()
		var askers sync.WaitGroup
		askers.Go(func() { wantPresence(t, c, Fresh(), "a", false) })
		time.Sleep(listLatency / 2)
		s.set(nil, VM{ID: "a"})
		for range 100 {
			askers.Go(func() { wantPresence(t, c, Fresh(), "a", true) })
			askers.Go(func() { wantPresence(t, c, Cached(time.Minute), "a", true) })
		}
		askers.Wait()
		s.wantCalls(t, 2)
	})
}

func TestSinceSharesOneCallAmongLooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := newSource()
		asked := time.Now()
		time.Sleep(time.Millisecond)
		wantPresence(t, c, Since(asked), "a", false)
		wantPresence(t, c, Since(asked), "b", false)
		s.wantCalls(t, 1)

		s.set(nil, VM{ID: "a"})
		c.touchAbsence()
		wantPresence(t, c, Since(asked), "a", true)
	})
}

func TestFailedListIsNotAbsenceAndNotCached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := newSource(VM{ID: "a"})
		wantPresence(t, c, Fresh(), "a", true)
		down := errors.New("down")
		s.set(down)
		if _, _, err := c.Get(t.Context(), Cached(time.Minute), "b"); !errors.Is(err, down) {
			t.Errorf("got %v, want the list's error", err)
		}
		s.set(nil, VM{ID: "b"})
		wantPresence(t, c, Cached(time.Minute), "b", true)
	})
}

func TestChangeOutdatesOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := newSource(VM{ID: "a"}, VM{ID: "b"})
		must(c.List(t.Context(), Fresh()))
		s.set(nil, VM{ID: "b"})
		c.touch("a")
		wantPresence(t, c, Cached(time.Minute), "b", true)
		s.wantCalls(t, 1)
		wantPresence(t, c, Cached(time.Minute), "a", false)
		must(c.List(t.Context(), Cached(time.Minute)))
		s.wantCalls(t, 2)

		c.touch("b")
		must(c.List(t.Context(), Cached(time.Minute)))
		s.wantCalls(t, 3)
	})
}

func TestChangeDuringAListOutdatesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := newSource(VM{ID: "a"})
		go func() { _, _ = c.List(t.Context(), Fresh()) }()
		time.Sleep(listLatency / 2)
		s.set(nil)
		c.touch("a")
		wantPresence(t, c, Cached(time.Minute), "a", false)
	})
}

func TestAskerWhoLeavesDoesNotFailTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := newSource(VM{ID: "a"})
		ctx, cancel := context.WithTimeout(t.Context(), listLatency/2)
		defer cancel()
		if _, err := c.List(ctx, Fresh()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the deadline", err)
		}
		wantPresence(t, c, Cached(time.Minute), "a", true)
		s.wantCalls(t, 1)
	})
}

func TestSustainedDemandIsSpacedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, c := newSource()
		var askers sync.WaitGroup
		for range 100 {
			askers.Go(func() { wantPresence(t, c, Fresh(), "a", false) })
			time.Sleep(100 * time.Millisecond)
		}
		askers.Wait()
		if s.calls > 17 {
			t.Errorf("100 questions in 10s made %d calls, want at most 17", s.calls)
		}

		time.Sleep(2 * time.Second)
		start := time.Now()
		must(c.List(t.Context(), Fresh()))
		if took := time.Since(start); took != listLatency {
			t.Errorf("after a lull a list took %s, want no wait", took)
		}
	})
}
