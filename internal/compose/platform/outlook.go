package platform

import (
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar"
)

// timing is what a rendering knows of time, and what it finds ahead of the cluster. Only what is pending looks
// at the window, so the opening and closing of an idle cluster's window cost nothing.
type timing struct {
	calendar.Clock
	calendar calendar.Calendar
	// badCalendar names the field that could not be read. Nothing that goes by that field happens meanwhile.
	badCalendar error

	outlook platformv1.Outlook
}

func newTiming(spec platformv1.KubernetesClusterSpec, now time.Time) timing {
	t := timing{Clock: calendar.Clock{Now: now}}
	t.calendar, t.badCalendar = calendar.Of(spec)
	return t
}

// admits reports whether the window lets a change begin.
func (r *renderer) admits() bool { return r.inWindowUntil((*calendar.Window).StopsAdmitting) }

// windowOpen reports whether a change that has begun may go on.
func (r *renderer) windowOpen() bool { return r.inWindowUntil((*calendar.Window).Closes) }

// inWindowUntil also asks for a rendering when its answer changes.
func (r *renderer) inWindowUntil(end func(*calendar.Window, time.Time) time.Time) bool {
	window := r.calendar.Window
	if window == nil {
		return r.xr.Spec.Maintenance.Window == nil
	}
	r.AgainAt(window.NextAdmission(r.Now))
	return !r.Reached(end(window, r.Now))
}

// chance returns the first time, from some time on, at which a change can begin. It is nil for now, and if there is no telling.
func (r *renderer) chance(from time.Time) *metav1.Time {
	effective := r.calendar
	if r.badCalendar != nil || r.xr.Spec.SleepsForGood() {
		return nil
	}
	if r.xr.Spec.Hibernated != nil {
		effective.Sleep = nil
	}
	if from.Before(r.Now) {
		from = r.Now
	}
	if at := effective.Chance(from); !r.Reached(at) {
		return moment(at)
	}
	return nil
}

func (t *timing) announce(change platformv1.PendingChange) {
	t.outlook.Pending = append(t.outlook.Pending, change)
}

func (t *timing) warn(reason xpv2.ConditionReason, format string, args ...any) {
	t.outlook.Warnings = append(t.outlook.Warnings, platformv1.Warning{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func moment(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t.UTC().Truncate(time.Second)))
}
