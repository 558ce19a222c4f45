package calendar

import (
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

const (
	defaultLength = 4 * time.Hour
	// lastCall is the end of a window in which nothing begins. No window may be shorter.
	lastCall = 30 * time.Minute
	// longestGap leaves the renewal of a year's certificates at least one window.
	longestGap = 35*Day + time.Hour
)

// Window is a maintenance window. A nil one is always open.
type Window struct {
	opens  crontab
	length time.Duration
}

func readWindow(spec platformv1.Window) (*Window, error) {
	zone, err := readZone("maintenance.window.timeZone", spec.TimeZone)
	if err != nil {
		return nil, err
	}
	w := &Window{length: spec.Duration.Or(defaultLength)}
	if w.opens, err = readCron("maintenance.window.schedule", spec.Schedule, zone); err != nil {
		return nil, err
	}
	if w.length < lastCall {
		return nil, invalid("maintenance.window.duration", "%s, and must be at least 30m", spec.Duration)
	}
	for at := reference; at.Year() == reference.Year(); {
		next := w.opens.Next(at)
		if next.IsZero() || next.Sub(at) > longestGap {
			return nil, invalid("maintenance.window.schedule", "%q, and must open a window at least every five weeks", spec.Schedule)
		}
		at = at.Add(max(Day, next.Sub(at)))
	}
	return w, nil
}

// Closes returns the end of the window that began last. It is open if that is after now. The window must not be nil.
func (w *Window) Closes(now time.Time) time.Time { return w.opens.last(now).Add(w.length) }

// StopsAdmitting returns when it is too late for a change to begin in the window that began last. The window must not be nil.
func (w *Window) StopsAdmitting(now time.Time) time.Time {
	return w.Closes(now).Add(-min(lastCall, w.length/2))
}

// NextAdmission returns the first time, from some time on, at which a change may begin.
func (w *Window) NextAdmission(from time.Time) time.Time {
	if w == nil || w.StopsAdmitting(from).After(from) {
		return from
	}
	return w.opens.Next(from)
}
