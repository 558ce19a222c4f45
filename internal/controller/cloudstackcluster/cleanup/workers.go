// Package cleanup deals with what a deleted cluster's own software has made in CloudStack: the cloud controller's load
// balancers, and the CSI driver's volumes. It writes no object of the management cluster.
//
// The inventory is taken while the cluster's VMs are held: it asks the cluster, tags what that names, and removes the
// load balancers. Once the VMs are gone, the volumes that were tagged for it are deleted.
package cleanup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	// poll is the wait for a job or a Service, and faultRetry that after a failure.
	poll       = 500 * time.Millisecond
	faultRetry = 5 * time.Second
)

// errWaiting begins the message about a cluster that does not answer.
var errWaiting = errors.New("waiting")

// An Outcome is how the last try has ended.
type Outcome struct {
	Done    bool
	Blocked *problem.Problem
}

// Workers call workload clusters and CloudStack, so that a dead one holds up no reconcile.
type Workers struct {
	kube, live client.Reader
	connector  *credentials.Connector
	slots      chan struct{}
	memory     kubeapi.Memory[progress]

	// ctx and queue are those of the controller.
	ctx   context.Context
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

// progress spares work that a restarted provider does again.
type progress struct {
	mu sync.Mutex
	// task is what the outcome is of.
	task    string
	outcome Outcome
	// busy is true while a worker has the cluster. The fields below are that worker's.
	busy bool

	// silence is the first cause for a cluster that does not answer. Each later one names a new port of ours.
	silence *problem.Problem
	// answers is nil until the cluster has given them, or has been given up.
	answers *answers
	// jobs are by provider config.
	jobs map[string]*cloudstack.Follower
	// woken has the stopped VMs that have been asked to start.
	woken []string
	// These are waits for the cluster, its Networks, its cloud controller and its neighbours.
	answering, looking, removing, asking grace
}

// scope is one try.
type scope struct {
	*Workers
	progress *progress
	// key is the Cluster's.
	key      client.ObjectKey
	xr       *infrav1.CloudStackCluster
	machines []*infrav1.CloudStackMachine
}

// NewWorkers returns Workers, which a controller must have among its sources.
func NewWorkers(kube, live client.Reader, connector *credentials.Connector) *Workers {
	return &Workers{kube: kube, live: live, connector: connector, slots: make(chan struct{}, workload.Workers)}
}

// Start implements source.Source.
func (w *Workers) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.ctx, w.queue = ctx, queue
	return nil
}

// String names the source in the controller's log.
func (*Workers) String() string { return "cleanup" }

// TakeInventory has the cluster asked what it has, has that tagged, and has its load balancers removed.
func (w *Workers) TakeInventory(xr *infrav1.CloudStackCluster, machines []*infrav1.CloudStackMachine) Outcome {
	return w.try("inventory", (*scope).takeInventory, xr, machines)
}

// DeleteVolumes has those deleted that the inventory has tagged to go.
func (w *Workers) DeleteVolumes(xr *infrav1.CloudStackCluster, machines []*infrav1.CloudStackMachine) Outcome {
	return w.try("volumes", (*scope).deleteVolumes, xr, machines)
}

// Forget is for a CloudStackCluster that is gone.
func (w *Workers) Forget(xr client.ObjectKey) { w.memory.Forget(xr) }

type work func(*scope, context.Context) (done bool, err error)

// try returns a task's last outcome at once, and starts the next try if one is due. Each try thus needs a reconcile's consent.
func (w *Workers) try(task string, do work, xr *infrav1.CloudStackCluster, machines []*infrav1.CloudStackMachine) Outcome {
	if xr.Spec.Binding == nil {
		return Outcome{Done: true}
	}
	p := w.memory.Of(xr)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.task != task {
		if p.busy {
			return Outcome{}
		}
		p.task, p.outcome = task, Outcome{}
	}
	if !p.busy && !p.outcome.Done {
		p.busy = true
		key := client.ObjectKey{Namespace: xr.Namespace, Name: xr.Spec.Binding.Cluster}
		go (&scope{Workers: w, progress: p, key: key, xr: xr.DeepCopy(), machines: machines}).run(do)
	}
	return p.outcome
}

func (s *scope) run(do work) {
	outcome, rest := Outcome{}, faultRetry
	silence := s.progress.silence
	s.progress.silence = nil
	switch done, err := s.inSlot(do); {
	case errors.Is(err, errWaiting):
		outcome.Blocked = cmp.Or(silence, problem.New(infrav1.ReasonUnreachable, "%w", err))
		s.progress.silence = outcome.Blocked
	case err != nil:
		outcome.Blocked = problem.New(lifecycle.ReasonOf(err), "cannot deal with the cluster's load balancers and volumes: %w", err)
	default:
		outcome.Done, rest = done, poll
	}
	if !outcome.Done {
		s.announce(outcome, true)
		time.Sleep(rest)
	}
	s.announce(outcome, false)
}

// inSlot turns a panic into an error, as a controller's worker does. It waits for no slot, since the cluster could be paused
// or told to keep its volumes meanwhile.
func (s *scope) inSlot(do work) (done bool, err error) {
	select {
	case s.slots <- struct{}{}:
	default:
		return false, nil
	}
	defer func() {
		<-s.slots
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return do(s, log.IntoContext(s.ctx, log.FromContext(s.ctx).WithValues("cluster", s.key)))
}

func (s *scope) announce(outcome Outcome, busy bool) {
	s.progress.mu.Lock()
	defer s.progress.mu.Unlock()
	s.progress.outcome, s.progress.busy = outcome, busy
	s.queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(s.xr)})
}
