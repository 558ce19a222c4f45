package cloudstack

import "time"

const (
	// A few calls in a row are one object's life cycle and go at full speed.
	// More are a fleet's, and are slowed so that each serves more askers.
	quickCalls   = 3
	maxSlowdown  = 3
	maxIntervals = 12
	// itemsPerInterval stretches the spacing of a long list, which is dear for
	// both sides.
	itemsPerInterval = 125
)

// listThrottle spaces the calls of one collection, so that bursts of questions batch.
type listThrottle struct {
	interval time.Duration
	// next is the earliest start of the next call.
	next time.Time
	// streak counts the calls in a row that were wanted as soon as allowed.
	streak int
}

// delay returns how long a call that is wanted now must wait.
func (t *listThrottle) delay(now time.Time) time.Duration {
	if now.After(t.next.Add(t.interval)) {
		t.streak = 0
	}
	t.streak++
	return t.next.Sub(now)
}

// record sets the spacing after a call.
func (t *listThrottle) record(started time.Time, took time.Duration, items int, err error) {
	gap := t.interval
	if err == nil {
		slowdown := min(max(t.streak-quickCalls+1, 1), maxSlowdown)
		gap = max(t.interval*time.Duration(max(slowdown, items/itemsPerInterval)), 2*took)
	}
	t.next = started.Add(min(gap, maxIntervals*t.interval))
}
