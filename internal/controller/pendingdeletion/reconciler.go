package pendingdeletion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

const (
	cloudTimeout = time.Minute
	// longestPause is the most that passes between two tries to delete.
	longestPause = 30 * time.Minute
)

// errGone ends a reconcile whose resource has gone, or is no longer one that this installation has set aside.
var errGone = errors.New("nothing is left to delete")

// errUnseen is errGone as far as some keys can tell.
var errUnseen = fmt.Errorf("%w that these keys can see", errGone)

type reconciler struct {
	kube     client.Client
	options  lifecycle.Options
	attempts kubeapi.Memory[attempts]
}

// attempts sets the pace of one deletion. Losing it costs one more try.
type attempts struct {
	job cloudstack.Follower
	// failure is how the last try ended.
	failure error
	last    time.Time
	// destroyed are the VMs that waited to be expunged at the last look, and changed is when one of them last went.
	destroyed sets.Set[string]
	changed   time.Time
}

// due reports whether to try again. CloudStack does not say when a resource is free, and each try is a job that
// fails. So a try follows each expunge that can be seen, and grows rarer for the sake of those that cannot.
func (a *attempts) due(destroyed sets.Set[string], now time.Time, shortestPause time.Duration) bool {
	if !destroyed.IsSuperset(a.destroyed) {
		a.changed, a.last = now, time.Time{}
	}
	a.destroyed = destroyed
	return now.Sub(a.last) >= min(max(a.last.Sub(a.changed)/4, shortestPause), longestPause)
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	pending := &configv1.PendingDeletion{}
	if err := r.kube.Get(ctx, req.NamespacedName, pending); err != nil {
		r.attempts.Forget(req.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if pending.DeletionTimestamp != nil || pending.Status.Reason == configv1.ReasonDeleted {
		return reconcile.Result{}, nil
	}

	a := r.attempts.Of(pending)
	a.changed = cmp.Or(a.changed, time.Now())
	reason, message := configv1.ReasonAwaitingExpunge, "it will be deleted once CloudStack has expunged the destroyed VMs that used it"
	switch err := r.withKeys(ctx, pending, func(c *credentials.Connection) error { return r.advance(ctx, c, pending, a) }); {
	case errors.Is(err, errGone):
		return reconcile.Result{}, r.remove(ctx, pending)
	case err != nil && !cloudstack.MayBeInUseByVMs(err):
		reason, message = string(lifecycle.ReasonOf(err)), err.Error()
	}
	// CloudStack does not tell keys that have been withdrawn from those of an account that has gone.
	if reason == string(v1alpha1.ReasonCredentialsInvalid) || reason == string(v1alpha1.ReasonScopeInvalid) {
		message += "; if the account or the project has been deleted, the resource has gone with it, and you can delete this object"
	}
	next := lifecycle.UntilTick(r.options.PollInterval)
	if a.job.Busy() {
		next = min(next, r.options.JobPoll+time.Since(a.last)/2)
	}
	return reconcile.Result{RequeueAfter: next}, r.report(ctx, pending, reason, message)
}

// advance follows the last try, looks at the resource, and tries again if that is due. It returns what stands in the way.
func (r *reconciler) advance(ctx context.Context, keys *credentials.Connection, pending *configv1.PendingDeletion, a *attempts) error {
	ctx, cancel := context.WithTimeout(ctx, cloudTimeout)
	defer cancel()
	cloud := keys.Client
	if a.job.Busy() {
		job, err := a.job.Poll(ctx, cloud)
		if err != nil || a.job.Busy() {
			return cmp.Or(err, a.failure)
		}
		a.failure = job.Err
	}

	// A recent list, which the idle objects share, can only put a try off. Whatever else is done rests on a new one.
	env := &lifecycle.Env{Cloud: cloud, Marker: marker.For(keys.Installation, "", "", "")}
	var (
		found resource
		err   error
	)
	for _, env.Fresh = range []cloudstack.Freshness{cloudstack.Since(time.Now().Add(-r.options.PollInterval / 6)), cloudstack.Fresh()} {
		if found, err = kinds[pending.Spec.Object.Kind](ctx, env, pending.Spec.ID); err != nil {
			return err
		}
		if !found.setAside {
			continue
		}
		if found.inUse != nil || found.hasTiers {
			return found.inUse
		}
		destroyed, err := cloud.DestroyedVMs(ctx, env.Fresh, found.zoneID)
		if err != nil {
			return err
		}
		if !a.due(sets.New(destroyed...), time.Now(), r.options.PollInterval/2) {
			return a.failure
		}
	}
	// A VPC loses its tags when its deletion begins, and with them the marker of one that was imported.
	if !found.setAside || found.marks.Marked() && !found.marks.MadeHere(env.Marker) {
		return errUnseen
	}

	started, err := found.delete(ctx, pending.Spec.ID)
	a.job.Add(started)
	a.last = time.Now()
	if a.job.Busy() {
		return a.failure
	}
	a.failure = err
	return cmp.Or(err, errGone)
}

func (r *reconciler) report(ctx context.Context, pending *configv1.PendingDeletion, reason, message string) error {
	before := pending.DeepCopy()
	pending.Status = configv1.PendingDeletionStatus{Reason: reason, Message: message}
	return client.IgnoreNotFound(kubeapi.SaveStatus(ctx, r.kube, before, pending, false))
}
