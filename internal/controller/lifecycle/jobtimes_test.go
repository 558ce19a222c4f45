package lifecycle

import (
	"testing"
	"time"
)

func TestPollingFollowsHowLongJobsTake(t *testing.T) {
	const first = 300 * time.Millisecond
	var times jobTimes
	poll := func(takes time.Duration) (looks int, late time.Duration) {
		start := time.Now()
		clock, waited := times.start(jobClass{}, start), time.Duration(0)
		for ; waited < takes; looks++ {
			clock.seenRunning = waited
			waited += clock.delay(first, waited)
		}
		times.succeeded(clock, start.Add(waited))
		return looks, waited - takes
	}
	for i, c := range []struct {
		takes     time.Duration
		mostLooks int
		mostLate  time.Duration
	}{
		{10 * time.Second, 21, 800 * time.Millisecond},
		{10 * time.Second, 5, 400 * time.Millisecond},
		{10 * time.Second, 4, 400 * time.Millisecond},
		// As when a template is first copied to a storage pool.
		{10 * time.Minute, 160, longestJobDelay},
		{10 * time.Second, 3, longestJobDelay},
		{10 * time.Second, 6, 400 * time.Millisecond},
		{time.Millisecond, 1, first},
		{time.Second, 5, first + 100*time.Millisecond},
	} {
		if looks, late := poll(c.takes); looks > c.mostLooks || late > c.mostLate {
			t.Errorf("job %d, of %s: %d looks and %s late, want at most %d and %s", i, c.takes, looks, late, c.mostLooks, c.mostLate)
		}
	}
}
