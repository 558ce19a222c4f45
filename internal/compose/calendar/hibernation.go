package calendar

import (
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// Hibernation is a hibernation schedule. With a nil one, a cluster is always awake.
type Hibernation struct{ sleep, wake crontab }

func readHibernation(spec platformv1.HibernationSchedule) (*Hibernation, error) {
	zone, err := readZone("hibernationSchedule.timeZone", spec.TimeZone)
	if err != nil {
		return nil, err
	}
	s := &Hibernation{}
	if s.sleep, err = readCron("hibernationSchedule.sleep", spec.Sleep, zone); err != nil {
		return nil, err
	}
	if s.wake, err = readCron("hibernationSchedule.wake", spec.Wake, zone); err != nil {
		return nil, err
	}
	if s.NextSleep(reference).IsZero() {
		return nil, invalid("hibernationSchedule.sleep", "%q, and wake names the same times, so the cluster would never sleep", spec.Sleep)
	}
	return s, nil
}

// Asleep reports whether the last of the two schedules' times was one for sleep. If they fall together, waking wins.
func (s *Hibernation) Asleep(now time.Time) bool {
	return s != nil && s.sleep.last(now).After(s.wake.last(now))
}

// NextSleep returns the next time at which the cluster is sent to sleep, or zero if none is in sight.
func (s *Hibernation) NextSleep(now time.Time) time.Time {
	for range horizon {
		if now = s.sleep.Next(now); now.IsZero() || !s.wake.Next(now.Add(-time.Second)).Equal(now) {
			return now
		}
	}
	return time.Time{}
}

// NextWake returns the next time at which it is woken.
func (s *Hibernation) NextWake(now time.Time) time.Time { return s.wake.Next(now) }
