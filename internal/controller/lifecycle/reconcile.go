package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// cloudTimeout bounds all of one reconcile's calls to CloudStack.
const cloudTimeout = time.Minute

// scope is one reconcile of one object.
type scope[M v1alpha1.Managed, R any] struct {
	*controller[M, R]
	state   *objectState
	started time.Time
	// stored is the object as the API server has it, and mg the copy that is being worked on.
	stored, mg M
	policy     managed.ManagementPoliciesChecker

	// These are set by connect.
	env       *Env
	external  External[R]
	mayImport bool
	// found is the object's resource, if observe saw one.
	found *Match[R]

	// The rest is what report is told.
	ready *xpv2.Condition
	// waiting is true while CloudStack, or another object's lock, is awaited.
	waiting bool
	// deferred is true while a deletion awaits something outside the object.
	deferred bool
	// changed is true if a change is complete, and created if a create was accepted.
	changed, created bool
}

// reconcile applies the pause and the management policies, and then brings the resource one step nearer to the spec.
func (s *scope[M, R]) reconcile(ctx context.Context) (reconcile.Result, error) {
	if meta.IsPaused(s.mg) || s.policy.IsPaused() {
		why := event.Normal(eventPaused, "Reconciliation is paused by an annotation or by the management policies")
		return s.reportIdle(ctx, xpv2.ReconcilePaused(), why)
	}
	if err := s.policy.Validate(); err != nil {
		return s.reportIdle(ctx, xpv2.ReconcileError(err), event.Warning(eventInvalidPolicy, err))
	}
	if meta.WasDeleted(s.mg) && !s.policy.ShouldDelete() {
		return s.report(ctx, s.release(ctx))
	}
	if s.deleting() {
		if what := s.deletionAwaits(ctx); what != "" {
			s.deferred, s.waiting = true, true
			return s.report(ctx, Awaiting(what))
		}
		if err := s.awaitAttachments(ctx); err != nil {
			return s.report(ctx, err)
		}
	}
	return s.report(ctx, s.converge(ctx))
}

func (s *scope[M, R]) deletionAwaits(ctx context.Context) string {
	if s.options.DeletionAwaits == nil {
		return ""
	}
	return s.options.DeletionAwaits(ctx, s.mg)
}

// converge connects, observes, decides and acts.
func (s *scope[M, R]) converge(ctx context.Context) error {
	if err := s.resolveReferences(ctx); err != nil {
		return err
	}
	// What CloudStack has done must still be saved when its time is up, so saving has the outer context.
	cloudCtx, cancel := context.WithTimeout(ctx, cloudTimeout)
	defer cancel()

	connection, err := s.options.Connector.Connect(cloudCtx, s.mg)
	if err != nil {
		return s.releaseIfUntouched(ctx, err)
	}
	s.connect(connection)

	for {
		seen, err := s.observe(cloudCtx)
		if err != nil {
			return s.releaseIfUntouched(ctx, err)
		}
		next := decide(seen)
		s.remember(next)
		if !next.step.changesCloudStack() {
			return cmp.Or(next.problem, s.act(ctx, cloudCtx, next.step))
		}
		switch s.locks.take(s.state.uid, s.lockKeys(next.step)...) {
		case lockedByAnother:
			s.waiting = true
			if next.step == stepCreate {
				s.ready = new(xpv2.Creating().WithMessage("waiting for another object, which is changing a " + s.kind.name() + " like this one"))
			}
			return s.act(ctx, cloudCtx, stepNone)
		case lockKept:
			return s.act(ctx, cloudCtx, next.step)
		case lockTaken:
			// The lock's last owner may have changed things since we observed.
			s.state.requireListsSince(time.Now())
		}
	}
}

// resolveReferences fills in the object's references, and fails while it has to wait for one.
func (s *scope[M, R]) resolveReferences(ctx context.Context) error {
	if meta.WasDeleted(s.mg) {
		return nil
	}
	awaited, err := s.references.Resolve(ctx, s.mg, s.kind.links(s.mg))
	if err != nil {
		return err
	}
	if !equality.Semantic.DeepEqual(specOf(s.mg).Interface(), specOf(s.stored).Interface()) {
		if err := s.saveObject(ctx); err != nil {
			return err
		}
		s.state.generation = s.mg.GetGeneration()
	}
	// Looking does no harm, and a preflight must not wait for a parent that is in preflight itself.
	if len(awaited) > 0 && s.policy.ShouldCreate() {
		return Awaiting(strings.Join(awaited, " and "))
	}
	return nil
}

func (s *scope[M, R]) connect(connection *credentials.Connection) {
	s.mayImport = connection.AllowImport
	s.env = &Env{
		Cloud:        connection.Client,
		Kube:         s.live,
		Marker:       marker.For(connection.Installation, s.mg.GetNamespace(), s.kind.name(), s.mg.GetName()),
		Installation: connection.Installation,
		Hint:         meta.GetExternalName(s.mg),
		MayCreate:    s.policy.ShouldCreate() && (s.kind.Pinned == nil || !s.kind.Pinned(s.mg)),
		Deleted:      meta.WasDeleted(s.mg),
		Reserve:      func(key string) bool { return s.locks.take(s.state.uid, s.lockKey(key)) != lockedByAnother },
		reserveForAllKinds: func(key string) bool {
			return s.locks.take(s.state.uid, connection.Client.URL()+" "+key) != lockedByAnother
		},
		SaveStatus: func(ctx context.Context) error {
			if err := s.saveStatus(ctx); err != nil {
				return Blocked(v1alpha1.ReasonKubernetesError, "%w", err)
			}
			return nil
		},
		Needed: func(ctx context.Context) bool { return s.deletionAwaits(ctx) != "" },
		Warn: func(reason, message string) {
			s.record.Event(s.mg, event.Warning(event.Reason(reason), errors.New(message)))
		},
	}
	s.external = s.kind.External(s.env, s.mg)
}

// releaseIfUntouched lets a deleted object go although it cannot look at CloudStack. That is safe only if it never tried to
// create anything, and needed only if the error will not pass by itself.
func (s *scope[M, R]) releaseIfUntouched(ctx context.Context, err error) error {
	untouched := meta.GetExternalCreatePending(s.mg).IsZero() && meta.GetExternalName(s.mg) == "" &&
		s.mg.Observed().ID == "" && !v1alpha1.MayExist(s.mg)
	if s.deleting() && untouched && isPermanent(err) && ReasonOf(err) != v1alpha1.ReasonAmbiguous {
		return s.release(ctx)
	}
	return err
}

// neverCreate is missing from Crossplane's list of policies that go together. A VM that is stopped and started needs it.
var neverCreate = sets.New(xpv2.ManagementActionObserve, xpv2.ManagementActionUpdate, xpv2.ManagementActionDelete)

// PolicyOf returns what an object's management policies allow.
func PolicyOf(mg resource.Managed) managed.ManagementPoliciesChecker {
	policies := mg.GetManagementPolicies()
	if mg.GetAnnotations()[v1alpha1.AnnotationPinned] == "true" && slices.Contains(policies, xpv2.ManagementActionAll) {
		policies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve, xpv2.ManagementActionDelete}
	}
	if len(policies) == neverCreate.Len() && neverCreate.HasAll(policies...) {
		supported := managed.WithSupportedManagementPolicies([]sets.Set[xpv2.ManagementAction]{neverCreate})
		return managed.NewManagementPoliciesResolver(true, policies, supported)
	}
	return managed.NewManagementPoliciesResolver(true, policies)
}

// held reports whether another finalizer defers the deletion of a deleted object.
func held(mg client.Object) bool {
	return meta.WasDeleted(mg) && slices.ContainsFunc(meta.NonGCFinalizers(mg), func(f string) bool { return f != managed.FinalizerName })
}

func (s *scope[M, R]) deleting() bool { return meta.WasDeleted(s.mg) && !held(s.mg) && !s.deferred }

func (s *scope[M, R]) key() string {
	if keyed, ok := s.external.(Keyed); ok {
		return keyed.Key()
	}
	return ""
}

func (s *scope[M, R]) lockKey(key string) string {
	return s.env.Cloud.URL() + " " + s.kind.name() + " " + key
}

func (s *scope[M, R]) lockKeys(next step) []string {
	var keys []string
	if key := s.key(); key != "" {
		keys = append(keys, s.lockKey(key))
	}
	// Objects can come to one resource by different keys.
	if _, keyed := s.external.(Keyed); s.found != nil && (keyed || next == stepMark) {
		keys = append(keys, s.lockKey(s.found.ID))
	}
	return keys
}
