package lifecycle

import (
	"sync"
	"time"
)

// longestJobDelay bounds how late the end of a job is seen.
const longestJobDelay = 5 * time.Second

// jobTimes remembers how long one kind's jobs have lately run, so that the next is not polled while it has long to go.
type jobTimes struct{ expected sync.Map }

type jobClass struct {
	apiURL string
	step   step
}

// jobClock times one job. The zero value is for a job whose start is unknown.
type jobClock struct {
	class   jobClass
	started time.Time
	// expected is how long the job should run at least, and seenRunning how long it is known to have.
	expected, seenRunning time.Duration
}

func (t *jobTimes) start(class jobClass, now time.Time) jobClock {
	stored, _ := t.expected.Load(class)
	expected, _ := stored.(time.Duration)
	return jobClock{class: class, started: now, expected: expected}
}

// succeeded learns from a job. One that had ended when it was due shows only that less will do.
func (t *jobTimes) succeeded(c jobClock, now time.Time) {
	switch {
	case c.started.IsZero():
	case c.seenRunning >= c.expected:
		t.expected.Store(c.class, c.seenRunning)
	default:
		t.expected.Store(c.class, min(c.expected, now.Sub(c.started))*9/10)
	}
}

// delay returns the wait after a look at a running job. Until the job is due there is an early look, for a
// quick failure, and one at half time. After that, polling adds about a twentieth to the time that it is overdue.
func (c *jobClock) delay(first, waited time.Duration) time.Duration {
	switch {
	case waited >= c.expected:
		return min(first+(waited-c.expected)/20, longestJobDelay)
	case waited < first:
		return first
	case waited < c.expected/2:
		return min(c.expected/2-waited, longestJobDelay)
	}
	return min(c.expected-waited, longestJobDelay)
}
