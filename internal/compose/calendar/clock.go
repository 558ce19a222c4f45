package calendar

import "time"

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
