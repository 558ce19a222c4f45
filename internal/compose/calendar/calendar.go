// Package calendar reads a cluster's maintenance window and hibernation schedule. It is told the time.
package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // The images have no files of time zones.

	cron "github.com/netresearch/go-cron"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// Day is the unit of certificates' lives.
const Day = 24 * time.Hour

// horizon bounds a search, in times of a schedule.
const horizon = 64

// As in a crontab, a day counts if either its day of the month or its day of the week is named.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
	cron.DowOrDom | cron.DowNth | cron.DowLast | cron.DomL | cron.Descriptor)

// longName matches the whole name of a day or a month, of which a crontab takes three letters.
var longName = regexp.MustCompile(`(?i)\b((sun|mon|tues|wednes|thurs|fri|satur)day|` +
	`january|february|march|april|june|july|august|september|october|november|december)\b`)

var word = regexp.MustCompile(`[a-z]+`)

// reference is where a schedule is checked from, so that the verdict does not change with the date.
var reference = time.Date(2028, time.January, 1, 0, 0, 0, 0, time.UTC)

// Calendar says when a cluster sleeps, and when its machines may be replaced. An empty one is always awake and open.
type Calendar struct {
	// Window and Hibernation are nil if the spec has none, or a bad one.
	Window      *Window
	Hibernation *Hibernation
}

// Of reads all of a spec's calendar that it can. Its error is a Problem that names the first field that is wrong.
func Of(spec platformv1.KubernetesClusterSpec) (c Calendar, err error) {
	var hibernationErr, windowErr error
	if spec.HibernationSchedule != nil {
		c.Hibernation, hibernationErr = readHibernation(*spec.HibernationSchedule)
	}
	if spec.Maintenance.Window != nil {
		c.Window, windowErr = readWindow(*spec.Maintenance.Window)
	}
	return c, cmp.Or(windowErr, hibernationErr)
}

// NextStart returns the first time, from some time on, at which the window admits a change and the cluster is awake.
// It is zero if none is in sight.
func (c Calendar) NextStart(from time.Time) time.Time {
	for range horizon {
		from = c.Window.NextAdmission(from)
		if !c.Hibernation.Asleep(from) {
			return from
		}
		from = c.Hibernation.wake.Next(from)
	}
	return time.Time{}
}

// invalid says what a field below the spec is, and what is wrong with that.
func invalid(field, format string, args ...any) error {
	return problem.New(platformv1.ReasonSpecInvalid, field+" is "+format, args...).At("spec." + field)
}

func readZone(field string, name platformv1.TimeZone) (*time.Location, error) {
	typed := strings.TrimSpace(string(name))
	capitalised := word.ReplaceAllStringFunc(strings.ToLower(typed), func(w string) string { return strings.ToUpper(w[:1]) + w[1:] })
	for _, spelling := range []string{typed, capitalised, strings.ToUpper(typed)} {
		if zone, err := time.LoadLocation(spelling); err == nil && zone != time.Local {
			return zone, nil
		}
	}
	return nil, invalid(field, "%q, which is not a time zone; use a name such as Europe/Berlin or UTC", name)
}

type crontab struct{ *cron.SpecSchedule }

func readCron(field string, text platformv1.Cron, zone *time.Location) (crontab, error) {
	parsed, err := parser.Parse(longName.ReplaceAllStringFunc(strings.TrimSpace(string(text)), func(name string) string { return name[:3] }))
	spec, _ := parsed.(*cron.SpecSchedule)
	switch {
	case strings.Contains(string(text), "TZ="):
		err = errors.New("its time zone belongs in the field timeZone")
	case err != nil:
		err = fmt.Errorf(`%w; give the minute, hour, day of the month, month and day of the week, such as "0 2 * * SAT"`, err)
	case spec == nil:
		err = errors.New(`an interval names no time of day; give one such as "0 2 * * SAT"`)
	case spec.Next(reference).IsZero():
		err = errors.New("there is no such day")
	default:
		spec.Location = zone
		return crontab{spec}, nil
	}
	return crontab{}, invalid(field, "%q: %w", text, err)
}

// last returns the latest of the schedule's times that is not after now. Prev alone would miss a time
// that Next has moved, because the clocks were put forward over it.
func (s crontab) last(now time.Time) time.Time {
	last := s.Prev(now.Add(-3 * time.Hour))
	for next := s.Next(last); !last.IsZero() && !next.IsZero() && !next.After(now); next = s.Next(next) {
		last = next
	}
	return last
}
