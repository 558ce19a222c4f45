package lifecycle

import (
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/lifecycle/reference"
)

// step is what a pass decides to do.
type step int

const (
	stepNone step = iota
	stepCreate
	// stepMark makes the resource's marks say that it is the object's.
	stepMark
	// stepJoin and stepLeave begin and end a share in a resource.
	stepJoin
	stepLeave
	stepUpdate
	// stepDiscard removes what a failed create left behind.
	stepDiscard
	stepDelete
	// stepRelease lets a deleted object go.
	stepRelease
)

// job is a change that CloudStack is carrying out.
type job struct {
	id   string
	step step
}

// failure is the last change that went wrong. It stays in view during retries.
type failure struct {
	err  error
	step step
	// inJob is true if the call was accepted, so that accepting the next proves nothing.
	inJob bool
	// unclear is true if the change may have taken effect.
	unclear bool
	// origin is the failed create whose remains stand in the way of this one, if any.
	origin error
}

// memory is what one pass leaves to the next. Losing it costs time and calls,
// but never safety.
type memory struct {
	uid        types.UID
	generation int64
	// written is the object as we last wrote it, until the cache has it.
	written v1alpha1.Managed
	// gone is true once the object has been let go.
	gone bool

	// asked is when the latest question arose; older lists do not answer it.
	asked time.Time

	job     *job
	failure *failure
	// settleUntil is when a create that has not shown up is given up for lost.
	settleUntil time.Time
	// retryAt is the earliest time for the next change.
	retryAt time.Time
	// attempts counts the changes of each step since there was last nothing to do.
	attempts map[step]int
	lastStep step

	waitingSince  time.Time
	blockedPasses int
}

// recall rebuilds what a restart may have lost of a create that was under way.
func recall(mg v1alpha1.Managed, o Options) *memory {
	m := &memory{uid: mg.GetUID(), attempts: map[step]int{}}
	if reference.OfferedID(mg) != "" {
		return m
	}
	if id := mg.GetAnnotations()[AnnotationCreateJob]; id != "" {
		m.job = &job{id: id, step: stepCreate}
	}
	if pending := meta.GetExternalCreatePending(mg); !pending.IsZero() {
		// The annotation is rounded down to a second, and anyone may have written it.
		m.settleUntil = time.Now().Add(min(time.Until(pending.Add(time.Second)), time.Second) + o.SettlePeriod)
	}
	return m
}

func (m *memory) ask(at time.Time) {
	if at.After(m.asked) {
		m.asked = at
	}
}

func (m *memory) settling() bool { return time.Now().Before(m.settleUntil) }

func (m *memory) failedTo(s step) bool { return m.failure != nil && m.failure.step == s }

// forgetFailures gives the object a clean start.
func (m *memory) forgetFailures() {
	m.failure, m.retryAt = nil, time.Time{}
	clear(m.attempts)
}
