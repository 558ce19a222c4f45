package lifecycle

import (
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
)

// job is a change that CloudStack is carrying out.
type job struct {
	cloudstack.Follower
	step  step
	clock jobClock
	// restored is true if it is known only from an annotation, and so may be older than the last change.
	restored bool
}

func newJob(started cloudstack.Started, do step) *job {
	j := &job{Follower: cloudstack.Follower{Persistent: true}, step: do}
	j.Add(started)
	return j
}

// failure is the last change that went wrong. It stays in view during retries.
type failure struct {
	err  error
	step step
	// inJob is true if the call was accepted, so that accepting the next proves nothing.
	inJob bool
	// unclear is true if the change may have taken effect.
	unclear bool
}

// objectState is what one reconcile leaves to the next. Losing it costs time and calls,
// but never safety.
type objectState struct {
	uid        types.UID
	generation int64
	// released is true once the object has been let go.
	released bool

	// listsSince is the time of the oldest list that can say whether the resource exists.
	listsSince time.Time

	job     *job
	failure *failure
	// removed is true once CloudStack has finished a delete, or has had nothing to delete.
	removed bool
	// settleUntil is when a create that has not shown up is given up for lost.
	settleUntil time.Time
	// retryAt is the earliest time for the next change.
	retryAt time.Time
	// attempts counts the changes of each step since there was last nothing to do.
	attempts map[step]int
	lastStep step
	// progress is the last that the resource's Health gave.
	progress int
	// unappliedSince is when its Health began to say Unapplied.
	unappliedSince time.Time

	waitingSince time.Time
	timesBlocked int

	// For the metrics: neverReady is true of a new object, and matchedAt is when it last needed no change.
	neverReady bool
	matchedAt  time.Time
}

// restoreState rebuilds what a restart may have lost of a create that was under way.
func restoreState(mg v1alpha1.Managed, o Options) *objectState {
	s := &objectState{uid: mg.GetUID(), attempts: map[step]int{}, neverReady: len(*conditionsOf(mg)) == 0}
	if reference.OfferedID(mg) != "" {
		return s
	}
	if id := mg.GetAnnotations()[AnnotationCreateJob]; id != "" {
		s.job = newJob(cloudstack.Started{JobID: id}, stepCreate)
		s.job.restored = true
	}
	if pending := meta.GetExternalCreatePending(mg); !pending.IsZero() {
		// The call may have waited for its turn long after the annotation, which anyone may have written. It was made before now.
		s.settleUntil = time.Now().Add(min(time.Until(pending.Add(cloudTimeout)), 0) + o.SettlePeriod)
	}
	return s
}

func (s *objectState) requireListsSince(at time.Time) {
	if at.After(s.listsSince) {
		s.listsSince = at
	}
}

func (s *objectState) settling() bool { return time.Now().Before(s.settleUntil) }

func (s *objectState) failedTo(do step) bool { return s.failure != nil && s.failure.step == do }

// forgetFailures gives the object a clean start.
func (s *objectState) forgetFailures() {
	s.failure, s.retryAt = nil, time.Time{}
	clear(s.attempts)
}
