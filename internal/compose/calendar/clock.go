package calendar

import (
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// A Clock gives a pure function the time, and records when the same inputs would first give another result.
type Clock struct {
	Now time.Time
	// Again is zero while nothing depends on a later time.
	Again time.Time
}

// AgainAt asks for another run at a time, unless that has come.
func (c *Clock) AgainAt(at time.Time) {
	if at.After(c.Now) && (c.Again.IsZero() || at.Before(c.Again)) {
		c.Again = at
	}
}

// Reached reports whether a time has come, and otherwise asks for another run then.
func (c *Clock) Reached(at time.Time) bool {
	c.AgainAt(at)
	return !at.After(c.Now)
}

// A Schedule is a cluster's calendar at one time. Only what is pending looks at the window, so the opening and closing of
// an idle cluster's window cost nothing.
type Schedule struct {
	Clock
	Calendar
	// Invalid names the field that could not be read. Nothing that goes by that field happens meanwhile.
	Invalid *problem.Problem
	spec    platformv1.KubernetesClusterSpec
}

// At reads a spec's calendar.
func At(now time.Time, spec platformv1.KubernetesClusterSpec) *Schedule {
	calendar, err := Of(spec)
	return &Schedule{Clock: Clock{Now: now}, Calendar: calendar, Invalid: problem.In(err), spec: spec}
}

// Admits reports whether the window lets a change begin.
func (s *Schedule) Admits() bool { return s.inWindowUntil((*Window).StopsAdmitting) }

// Open reports whether a change that has begun may go on.
func (s *Schedule) Open() bool { return s.inWindowUntil((*Window).Closes) }

// inWindowUntil also asks for another run when its answer changes.
func (s *Schedule) inWindowUntil(end func(*Window, time.Time) time.Time) bool {
	if s.Window == nil {
		return s.spec.Maintenance.Window == nil
	}
	s.AgainAt(s.Window.NextAdmission(s.Now))
	return !s.Reached(end(s.Window, s.Now))
}

// NextStart returns the first time, from some time on, at which a change can begin. It is zero for now, and if there is no telling.
func (s *Schedule) NextStart(from time.Time) time.Time {
	effective := s.Calendar
	if s.Invalid != nil || s.spec.SleepsForGood() {
		return time.Time{}
	}
	if s.spec.Hibernated != nil {
		effective.Hibernation = nil
	}
	if from.Before(s.Now) {
		from = s.Now
	}
	if at := effective.NextStart(from); !s.Reached(at) {
		return at
	}
	return time.Time{}
}

// Date puts a time's day into a message.
func Date(t time.Time) string { return t.UTC().Format(time.DateOnly) }
