package providerconfig

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

const (
	byConfig = "providerConfig"

	// recountDelay is how long a config's users must stay the same before they are counted. Each new count has
	// Crossplane render the config's cluster, so a burst of machines should bring only one.
	recountDelay = 15 * time.Second

	accessInterval = 10 * time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// users finds the managed resources that use a config. It reads the resources themselves where
// other providers keep a usage object for each, which doubles the objects and cannot be created
// in a namespace that is being deleted.
type users struct {
	cache cache.Cache
	live  client.Reader

	mu      sync.Mutex
	watched []userKind
	// recounts are the timers of the configs whose users are changing.
	recounts map[reconcile.Request]*time.Timer
}

// awaitAccess returns once a kind can be listed. An informer that never syncs would hold up every controller.
func (u *users) awaitAccess(ctx context.Context, log logr.Logger, kind userKind) error {
	return wait.PollUntilContextCancel(ctx, accessInterval, true, func(ctx context.Context) (bool, error) {
		_, err := kubeapi.ListLike(ctx, u.live, kind.empty, client.Limit(1))
		if apierrors.IsForbidden(err) {
			log.Error(err, "Apply this version's prerequisites, so that provider configs can count their users", "kind", kind.Kind)
		}
		return err == nil, nil
	})
}

func (u *users) watch(ctx context.Context, configs controller.Controller, kind userKind) error {
	if err := u.cache.IndexField(ctx, kind.empty, byConfig, func(o client.Object) []string {
		return []string{configOf(o).String()}
	}); err != nil {
		return fmt.Errorf("cannot index %s by provider config: %w", kind.Kind, err)
	}
	u.mu.Lock()
	u.watched = append(u.watched, kind)
	u.mu.Unlock()

	return configs.Watch(source.Kind[client.Object](u.cache, kind.empty, handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { u.recount(ctx, e.Object, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { u.recount(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if configOf(e.ObjectOld) != configOf(e.ObjectNew) {
				u.recount(ctx, e.ObjectOld, q)
				u.recount(ctx, e.ObjectNew, q)
			}
		},
	}))
}

// recount schedules a user's config, at once if a deletion may be waiting for the result.
func (u *users) recount(ctx context.Context, user client.Object, q queue) {
	request := reconcile.Request{NamespacedName: configOf(user)}
	config, _ := credentials.EmptyConfig(request.NamespacedName)
	if u.cache.Get(ctx, request.NamespacedName, config) == nil && config.GetDeletionTimestamp() != nil {
		q.Add(request)
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if timer := u.recounts[request]; timer != nil {
		timer.Reset(recountDelay)
		return
	}
	u.recounts[request] = time.AfterFunc(recountDelay, func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.recounts, request)
		q.Add(request)
	})
}

// of lists a config's users by kind and name. Unless it finds one in the cache, it asks the API
// server if it must be sure: the cache may not cover every kind yet.
func (u *users) of(ctx context.Context, config credentials.Config, sure bool) ([]string, error) {
	u.mu.Lock()
	watched := slices.Clone(u.watched)
	u.mu.Unlock()

	found, err := list(ctx, u.cache, watched, config, client.MatchingFields{byConfig: config.String()}, client.UnsafeDisableDeepCopy)
	if err != nil || len(found) > 0 || !sure {
		return found, err
	}
	return list(ctx, u.live, userKinds(), config, client.InNamespace(config.Namespace))
}

func list(ctx context.Context, r client.Reader, kinds []userKind, config credentials.Config, opts ...client.ListOption) ([]string, error) {
	var found []string
	for _, kind := range kinds {
		all, err := kubeapi.ListLike(ctx, r, kind.empty, opts...)
		// A kind that is not activated has no users.
		if client.IgnoreNotFound(err) != nil && !apimeta.IsNoMatchError(err) {
			return nil, err
		}
		for _, user := range all {
			// Naming a config must not be enough to keep its owner from deleting it.
			if configOf(user) == config.NamespacedName && config.Admits(user.GetNamespace()) {
				found = append(found, kind.Kind+" "+client.ObjectKeyFromObject(user).String())
			}
		}
	}
	slices.Sort(found)
	return found, nil
}
