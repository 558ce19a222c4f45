package calendar_test

import (
	"strings"
	"testing"
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const layout = "2006-01-02 15:04"

type (
	window = platformv1.Window
	sleep  = platformv1.HibernationSchedule
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(layout, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func read(w *window, s *sleep) (calendar.Calendar, error) {
	return calendar.Of(platformv1.KubernetesClusterSpec{Maintenance: platformv1.Maintenance{Window: w}, HibernationSchedule: s})
}

// The times are in UTC. 6 March 2027 is a Saturday, and Berlin's clocks change on 28 March and 31 October.
func TestTheNextNextStart(t *testing.T) {
	nights := &sleep{Sleep: "0 20 * * MON-FRI", Wake: "30 6 * * MON-FRI"}
	for name, tc := range map[string]struct {
		window     *window
		sleep      *sleep
		from, want string
	}{
		"no calendar":          {nil, nil, "2027-03-01 12:00", "2027-03-01 12:00"},
		"in a zone":            {&window{Schedule: "0 2 * * SAT", TimeZone: "Europe/Berlin"}, nil, "2027-03-01 12:00", "2027-03-06 01:00"},
		"in its summer":        {&window{Schedule: "0 2 * * SAT", TimeZone: "Europe/Berlin"}, nil, "2027-03-29 12:00", "2027-04-03 00:00"},
		"at the opening":       {&window{Schedule: "0 2 * * *"}, nil, "2027-03-01 02:00", "2027-03-01 02:00"},
		"before the last call": {&window{Schedule: "0 2 * * *"}, nil, "2027-03-01 05:29", "2027-03-01 05:29"},
		"at the last call":     {&window{Schedule: "0 2 * * *"}, nil, "2027-03-01 05:30", "2027-03-02 02:00"},
		"in a short window":    {&window{Schedule: "0 2 * * *", Duration: "30m"}, nil, "2027-03-01 02:14", "2027-03-01 02:14"},
		"over midnight":        {&window{Schedule: "0 23 * * FRI"}, nil, "2027-03-06 01:00", "2027-03-06 01:00"},
		"at a skipped hour":    {&window{Schedule: "30 2 * * SUN", TimeZone: "Europe/Berlin"}, nil, "2027-03-27 12:00", "2027-03-28 01:30"},
		"after a skipped hour": {
			&window{Schedule: "30 2 * * SUN", TimeZone: "Europe/Berlin", Duration: "8h"}, nil, "2027-03-28 07:00", "2027-03-28 07:00",
		},
		"at a repeated hour": {&window{Schedule: "30 2 * * SUN", TimeZone: "Europe/Berlin"}, nil, "2027-10-30 12:00", "2027-10-31 00:30"},
		"once a month":       {&window{Schedule: "0 2 * * SAT#1"}, nil, "2027-03-07 00:00", "2027-04-03 02:00"},
		"on either day":      {&window{Schedule: "0 2 3 * SAT"}, nil, "2027-03-01 12:00", "2027-03-03 02:00"},
		"as it is typed":     {&window{Schedule: " 00  02 * *\t7\r\n", TimeZone: "UTC "}, nil, "2027-03-01 12:00", "2027-03-07 02:00"},
		"in small letters":   {&window{Schedule: "0 2 * * sat,sun"}, nil, "2027-03-01 12:00", "2027-03-06 02:00"},
		"in whole words": {
			&window{Schedule: "0 2 * january-December Saturday,sunday", TimeZone: "utc"}, nil, "2027-03-01 12:00", "2027-03-06 02:00",
		},
		"weekly":               {&window{Schedule: "@weekly", TimeZone: "america/new_york"}, nil, "2027-03-01 12:00", "2027-03-07 05:00"},
		"awake":                {nil, nights, "2027-03-01 19:59", "2027-03-01 19:59"},
		"asleep":               {nil, nights, "2027-03-01 20:00", "2027-03-02 06:30"},
		"over the weekend":     {nil, nights, "2027-03-06 12:00", "2027-03-08 06:30"},
		"waking in the window": {&window{Schedule: "0 5 * * WED"}, nights, "2027-03-01 12:00", "2027-03-03 06:30"},
		"never awake in it":    {&window{Schedule: "0 2 * * SAT"}, nights, "2027-03-01 12:00", "0001-01-01 00:00"},
	} {
		c, err := read(tc.window, tc.sleep)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := c.NextStart(at(t, tc.from)).UTC().Format(layout); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestAWindowStaysOpenAfterItsLastCall(t *testing.T) {
	c, err := read(&window{Schedule: "0 2 * * *"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for now, want := range map[string]bool{"2027-03-01 01:59": false, "2027-03-01 05:59": true, "2027-03-01 06:00": false} {
		if got := c.Window.Closes(at(t, now)).After(at(t, now)); got != want {
			t.Errorf("at %s: got %t, want %t", now, got, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, tc := range []struct {
		window *window
		sleep  *sleep
		want   string
	}{
		{window: &window{Schedule: "0 2 * *"}, want: `maintenance.window.schedule is "0 2 * *": expected exactly 5 fields`},
		{window: &window{Schedule: "0 0 2 * * SAT"}, want: "expected exactly 5 fields"},
		{window: &window{Schedule: "0 24 * * *"}, want: "above maximum"},
		{window: &window{Schedule: "0 2 * * Samstag"}, want: "Samstag"},
		{window: &window{Schedule: "@every 24h"}, want: `such as "0 2 * * SAT"`},
		{window: &window{}, want: `maintenance.window.schedule is ""`},
		{window: &window{Schedule: "CRON_TZ=Asia/Tokyo 0 2 * * *"}, want: "belongs in the field timeZone"},
		{window: &window{Schedule: "0 2 30 FEB *"}, want: "no such day"},
		{window: &window{Schedule: "0 2 31 * *"}, want: "at least every five weeks"},
		{window: &window{Schedule: "0 2 * JAN-NOV SAT"}, want: "at least every five weeks"},
		{window: &window{Schedule: "0 2 * * *", Duration: "10m"}, want: "maintenance.window.duration is 10m"},
		{window: &window{Schedule: "0 2 * * *", TimeZone: "Berlin"}, want: `maintenance.window.timeZone is "Berlin"`},
		{window: &window{Schedule: "0 2 * * *", TimeZone: "UTC+1"}, want: "not a time zone"},
		{window: &window{Schedule: "0 2 * * *", TimeZone: "Local"}, want: "not a time zone"},
		{window: &window{Schedule: "0 2 * * *", TimeZone: "../../etc/passwd"}, want: "not a time zone"},
		{sleep: &sleep{Sleep: "20:00", Wake: "0 6 * * *"}, want: `hibernationSchedule.sleep is "20:00"`},
		{sleep: &sleep{Sleep: "0 20 * * *", Wake: "0 6 * * 8"}, want: "hibernationSchedule.wake"},
		{sleep: &sleep{Sleep: "0 6 * * MON", Wake: "0 6 * * *"}, want: "would never sleep"},
	} {
		if _, err := read(tc.window, tc.sleep); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v %+v: got %v, want %q", tc.window, tc.sleep, err, tc.want)
		} else if field := problem.In(err).Field; !strings.HasPrefix("spec."+err.Error(), field+" is ") {
			t.Errorf("%v is blamed on %s", err, field)
		}
	}
}
