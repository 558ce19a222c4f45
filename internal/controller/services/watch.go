package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
)

const (
	reconnectAfter = 5 * time.Second
	syncTimeout    = time.Minute
	// maxObjects, of each kind, bounds the memory that one cluster can take.
	maxObjects = 50_000
)

// watches has a watch for each cluster. Only that cluster's reconcile uses it.
type watches struct {
	ctx     context.Context
	secrets client.Reader
	wake    func(client.ObjectKey)

	mu  sync.Mutex
	all map[client.ObjectKey]*watch
}

// A watch follows one cluster until the first call that gets no answer. A cluster that is away thus holds a worker
// once at most: the next watch connects in the background.
type watch struct {
	*workload.Client
	uid types.UID
	// ctx ends with the cause of the failure.
	ctx  context.Context
	fail context.CancelCauseFunc
	wake func()

	services, nodes listing
	// endpoints is nil until a Service needs it.
	endpoints listing
	// removedStrays has the IDs of the stray rules that have been seen to, which an address lists until its next look.
	removedStrays sets.Set[string]

	started time.Time
	// downSince and cause describe the failure of the watches before it, until it has succeeded.
	downSince time.Time
	cause     error
}

// listing is what a watch knows of one kind.
type listing interface {
	GetStore() cache.Store
	HasSynced() bool
}

// of returns a cluster's watch, and replaces one that has failed.
func (ws *watches) of(ctx context.Context, xr *infrav1.CloudStackCluster) *watch {
	key := client.ObjectKeyFromObject(xr)
	ws.mu.Lock()
	last := ws.all[key]
	ws.mu.Unlock()
	w := &watch{uid: xr.UID, started: time.Now(), removedStrays: sets.New[string](), wake: func() { ws.wake(key) }}
	if last != nil && last.uid == xr.UID {
		if last.ctx.Err() == nil {
			return last
		}
		last.downSince, last.cause = cmp.Or(last.downSince, time.Now()), context.Cause(last.ctx)
		if time.Since(last.started) < reconnectAfter {
			return last
		}
		w.downSince, w.cause = last.downSince, last.cause
	}
	ws.stop(key)
	w.ctx, w.fail = context.WithCancelCause(ws.ctx)
	context.AfterFunc(w.ctx, w.wake)
	if err := w.start(ctx, ws.secrets, client.ObjectKey{Namespace: xr.Namespace, Name: xr.Spec.Binding.Cluster}); err != nil {
		w.fail(err)
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.all[key] = w
	return w
}

func (ws *watches) stop(key client.ObjectKey) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w := ws.all[key]; w != nil {
		w.fail(nil)
		delete(ws.all, key)
	}
}

func (w *watch) start(ctx context.Context, secrets client.Reader, cluster client.ObjectKey) (err error) {
	w.Client, err = workload.Connect(ctx, secrets, cluster, func(next http.RoundTripper) http.RoundTripper { return tripwire{next, w.fail} })
	if err != nil {
		return err
	}
	w.services = w.inform(w.Core.RESTClient(), "services", &corev1.Service{}, trimService)
	w.nodes = w.inform(w.Core.RESTClient(), "nodes", &corev1.Node{}, trimNode)
	return nil
}

func (w *watch) followEndpoints() (synced bool) {
	if w.endpoints == nil {
		w.endpoints = w.inform(w.Discovery.RESTClient(), "endpointslices", &discoveryv1.EndpointSlice{}, trimEndpoints)
	}
	return w.endpoints.HasSynced()
}

// ready reports whether the cluster has been listed, and has answered ever since.
func (w *watch) ready() bool {
	if w.ctx.Err() != nil || !w.services.HasSynced() || !w.nodes.HasSynced() {
		return false
	}
	w.downSince, w.cause = time.Time{}, nil
	return true
}

func (w *watch) inform(api rest.Interface, resource string, kind runtime.Object, trim cache.TransformFunc) listing {
	source := cache.NewListWatchFromClient(api, resource, corev1.NamespaceAll, fields.Everything())
	informer := cache.NewSharedIndexInformer(source, kind, 0, nil)
	count := 0
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(any) {
			count++
			if count > maxObjects {
				w.fail(fmt.Errorf("the cluster has more than %d %s", maxObjects, resource))
			}
			w.wake()
		},
		UpdateFunc: func(before, after any) {
			if !equality.Semantic.DeepEqual(before, after) {
				w.wake()
			}
		},
		DeleteFunc: func(any) {
			count--
			w.wake()
		},
	})
	err = errors.Join(err, informer.SetTransform(trim),
		informer.SetWatchErrorHandlerWithContext(func(_ context.Context, _ *cache.Reflector, err error) { w.fail(err) }))
	if err != nil {
		w.fail(err)
	}
	go func() {
		informer.RunWithContext(w.ctx)
		w.Close()
	}()
	go func() {
		ctx, cancel := context.WithTimeout(w.ctx, syncTimeout)
		defer cancel()
		if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			w.fail(fmt.Errorf("the cluster has not listed its %s within %s", resource, syncTimeout))
		}
		w.wake()
	}()
	return informer
}

// tripwire tells of a call that gets no answer. An informer would try again by itself, and seem up to date.
type tripwire struct {
	next http.RoundTripper
	fail context.CancelCauseFunc
}

func (t tripwire) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		t.fail(err)
	}
	return response, err
}

// WrappedRoundTripper lets the connection be closed.
func (t tripwire) WrappedRoundTripper() http.RoundTripper { return t.next }
