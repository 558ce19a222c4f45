// Package lifecycle runs every managed kind through one life cycle: ownership,
// crash recovery, jobs, back-off and conditions. A kind says only how to find,
// create, compare and delete its resource, by implementing [External].
//
// A reconcile connects, observes, decides on at most one change, starts that change
// and reports; it never waits for a job. Begin with reconcile.go, which also connects.
// Each other phase has its own file, and docs/architecture.md walks through them.
package lifecycle

import (
	"context"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
)

// Kind describes a managed kind M, whose resources CloudStack reports as R.
type Kind[M v1alpha1.Managed, R any] struct {
	// External returns the kind's view of one object, for one reconcile.
	External func(*Env, M) External[R]
	// Links returns the object's references. By default they are the link types that its parameters embed.
	Links func(M) []reference.Link
	// UsedBy is the kind whose objects may keep the resource in use. A deleted object is woken when one of them changes.
	UsedBy string
	// Watches names the kinds whose changes in its namespace wake an object that is not deleted. It may be nil.
	Watches func(M) []string
	// Pinned reports whether the resource must never be created again. It may be nil.
	Pinned func(M) bool

	// Tags is the kind's name in tag calls, or empty if it cannot be tagged.
	Tags cloudstack.ResourceType
	// UnmarkedAtFirst is true if the create call has no place for a marker. The
	// kind must then be Keyed.
	UnmarkedAtFirst bool
	// RecyclesIDs is true if an ID can pass to somebody else's resource.
	RecyclesIDs bool
	// ListsJobs is true if candidates say whether they are Busy and Running,
	// which spares a poll of each job.
	ListsJobs bool
	// Numerous is true for a kind that comes by the hundred. It gets NumerousFactor times the workers.
	Numerous bool
	// CreateFailed is the reason for a failed create job that gives no better one.
	CreateFailed Reason
	// UnseenUsers is added to CloudStack's words when a delete job fails because
	// the resource is in use, although Delete saw no user.
	UnseenUsers string
}

func (Kind[M, R]) name() string { return reflect.TypeFor[M]().Elem().Name() }

func (k Kind[M, R]) gvk() schema.GroupVersionKind { return v1alpha1.GroupVersion.WithKind(k.name()) }

func (k Kind[M, R]) links(mg M) []reference.Link {
	if k.Links == nil {
		return reference.Embedded(specOf(mg).FieldByName("ForProvider"))
	}
	return k.Links(mg)
}

// Subject is an object M with its parameters P, during one reconcile. Each kind's External embeds it.
type Subject[M v1alpha1.Managed, P any] struct {
	*Env
	Object M
	Spec   *P
}

// NewSubject takes a pointer to the object's own spec.forProvider.
func NewSubject[M v1alpha1.Managed, P any](env *Env, mg M, spec *P) Subject[M, P] {
	return Subject[M, P]{env, mg, spec}
}

// External is what a kind knows about the resource of one object.
type External[R any] interface {
	// Find returns the resources that may be the object's: any with its marker, its
	// external name or its natural key. It resolves no name in the catalogue.
	Find(ctx context.Context) ([]Candidate[R], error)
	// Observe fills in status.atProvider, but for the ID and the ownership.
	Observe(ctx context.Context, resource R) (Health, error)
	// Plan makes every lookup and check that a create needs, and changes nothing. It returns the call that creates.
	Plan(ctx context.Context) (Change, error)
	// Delete starts to remove the resource.
	Delete(ctx context.Context, resource R) (cloudstack.Started, error)
}

// A Change makes one call that changes CloudStack.
type Change func(ctx context.Context) (cloudstack.Started, error)

// Call returns the Change that makes one call with an argument, such as an ID or a spec.
func Call[A any](call func(context.Context, A) (cloudstack.Started, error), argument A) Change {
	return func(ctx context.Context) (cloudstack.Started, error) { return call(ctx, argument) }
}

// CallOn is Call for a call that also takes the ID of the resource that it acts on.
func CallOn[A any](call func(context.Context, string, A) (cloudstack.Started, error), id string, argument A) Change {
	return func(ctx context.Context) (cloudstack.Started, error) { return call(ctx, id, argument) }
}

// Updater is an External whose resource can be changed.
type Updater[R any] interface {
	// Update starts to repair one difference that Observe called drift.
	Update(ctx context.Context, resource R) (cloudstack.Started, error)
}

// Keyed is an External whose resource other objects may ask for too.
type Keyed interface {
	// Key names what the object asks for; objects with one key share a lock. It may be empty.
	Key() string
}

// Vetter is an External that cannot use just any resource at its natural key.
type Vetter[R any] interface {
	// Vet returns a Blocked error if a resource that is not the object's own must not be used.
	Vet(ctx context.Context, c Candidate[R]) error
}

// Preflighter is an External with something to say of an absent resource that it may not create.
type Preflighter interface {
	// Preflight fills in status.atProvider with what a create would give.
	Preflight(ctx context.Context) error
}

// Describer is an External whose resource cannot be tagged, but can be given a description.
type Describer[R any] interface {
	// Describe starts to put the object's marker in the description.
	Describe(ctx context.Context, resource R) (cloudstack.Started, error)
}

// Candidate is a resource that may be an object's.
type Candidate[R any] struct {
	Resource R
	ID       string
	Marks    marker.Marks
	// AtKey is true if it is what the spec asks for, whoever made it. The object
	// may then share or borrow it.
	AtKey bool
	// Differs is true if it is not what the spec asks for, and cannot be made so.
	Differs bool
	// Busy is true while a job is at work on it, and Running once its create has worked.
	Busy, Running bool
	// Failed is true if it is only what a failed create has left.
	Failed bool
}

// Health is what Observe makes of a resource.
type Health struct {
	// Waiting is true while it is on its way to being ready.
	Waiting bool
	// Problem is a Blocked error, if it is not ready and will not become so.
	Problem error
	// Discard asks for it to be deleted and created again. That is done to a resource that others keep too
	// only if it is Broken, and so serves none of them.
	Discard, Broken bool
	// Drifted is true if Update has something to repair, and Unfinished if it is not ready before that.
	Drifted, Unfinished bool
	// Unapplied is true if CloudStack has stored a change that is not in force. Somebody else's job may be
	// at work on it, so it counts as Unfinished only once it has lasted for the settle period.
	Unapplied bool
	// Progress is for a kind that needs many updates in a row. While it keeps changing, those updates cause no back-off.
	Progress int
}

// Announce sets Applying in the status, before a call whose job stores a change and then puts it in force.
// It stays set, across restarts, until a job that creates or updates the resource is seen to succeed.
func Announce(ctx context.Context, env *Env, mg v1alpha1.Managed) error {
	if mg.Observed().Applying {
		// Saving now would show the stored change beside the conditions from before it.
		return nil
	}
	mg.Observed().Applying = true
	return env.SaveStatus(ctx)
}

// ErrUnapplied is the Problem of a resource whose last change has not reached the router.
var ErrUnapplied = Blocked(v1alpha1.ReasonCloudStackError, "CloudStack has stored a change, but has not put it in force")

// ErrLocked is how Plan and Update wait for a key that they could not reserve.
var ErrLocked = errors.New("another object has the lock")

// ErrKeep is how Delete lets an object go and leaves its resource to others.
var ErrKeep = errors.New("the resource stays for its other users")
