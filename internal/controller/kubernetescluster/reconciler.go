package kubernetescluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/rollout"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/pause"
)

// steps all run, whether or not an earlier one has failed. Each fills in the part of the status that is named here.
var steps = []func(*scope, context.Context) error{
	(*scope).supply,            // supplies
	(*scope).reportAddOns,      // addOns
	(*scope).watchCertificates, // certificatesExpire
	(*scope).watchDrains,       // obstacles.drain
	(*scope).watchWrites,       // obstacles.write
	(*scope).copyAssignment,    // rollout
}

type reconciler struct {
	kube client.Client
	// metadata has the versions of Secrets and ConfigMaps. live reads from the API server, but keeps Secrets that have not changed.
	metadata, live client.Reader
	// sources reads add-ons, which are too large to keep.
	sources   client.Reader
	connector *credentials.Connector
	applier   *applier
	rollouts  *rollout.Feed

	written kubeapi.Writes[*platformv1.KubernetesCluster]
	// digests spares reading and parsing a megabyte on each event.
	digests *lru.Cache
	// picking is held from the look at the virtual IPs in use until the choice is saved.
	picking sync.Mutex
}

// objects are what is known of a cluster from the cache. One that does not exist is empty.
type objects struct {
	xr             platformv1.KubernetesCluster
	cluster        clusterv1.Cluster
	infrastructure infrav1.CloudStackCluster
	profile        platformv1.CloudProfile
}

func (o *objects) load(ctx context.Context, kube client.Reader, key client.ObjectKey) error {
	for _, object := range []client.Object{&o.xr, &o.cluster, &o.infrastructure} {
		if err := kube.Get(ctx, key, object); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return client.IgnoreNotFound(kube.Get(ctx, client.ObjectKey{Name: o.xr.Spec.Profile}, &o.profile))
}

// rendered is false before the first rendering, and for a cluster that was made by hand and only has the same name.
func (o *objects) rendered() bool { return metav1.IsControlledBy(&o.cluster, &o.xr) }

// frozen is true while nothing may be made for the cluster. A restore pauses it while it puts the keys in place.
func (o *objects) frozen() bool { return meta.WasDeleted(&o.cluster) || pause.Is(&o.cluster) }

// scope is one reconcile.
type scope struct {
	*reconciler
	objects
	machines []*clusterv1.Machine
	needs    render.Cluster
	now      time.Time

	// status is what is to be saved.
	status *platformv1.KubernetesClusterStatus
	kubeapi.Requeue
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	s := &scope{reconciler: r, now: time.Now()}
	if err := s.load(ctx, r.kube, req.NamespacedName); err != nil {
		return reconcile.Result{}, err
	}
	if s.xr.Name == "" {
		r.written.Forget(req.NamespacedName)
		return reconcile.Result{}, nil
	}
	if r.written.Behind(&s.xr) {
		return reconcile.Result{}, nil
	}
	if meta.WasDeleted(&s.xr) {
		return reconcile.Result{}, reportDeletion(ctx, r.kube, &s.xr, &s.xr.Status, &s.infrastructure)
	}
	if s.lacksVirtualIP() {
		r.picking.Lock()
		defer r.picking.Unlock()
	}
	if err := s.run(ctx); err != nil && s.RequeueAfter == 0 {
		return reconcile.Result{}, err
	} else if err != nil {
		// The back-off of a lasting error would put off the other steps' timers.
		log.FromContext(ctx).Error(err, "A step has failed")
		s.ComeBack(obstacleRetry)
	}
	return s.Result, nil
}

func (s *scope) run(ctx context.Context) (err error) {
	s.machines, err = kubeapi.List[clusterv1.Machine](ctx, s.kube, kubeapi.OfCluster(s.xr.Namespace, s.xr.Name), client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	next := s.xr.DeepCopy()
	s.status = &next.Status
	for _, step := range steps {
		err = errors.Join(err, step(s, ctx))
	}
	// This needs no lock: nobody else writes these fields, and the cache has our last write.
	saveErr := kubeapi.SaveStatus(ctx, s.kube, &s.xr, next, false)
	if next.ResourceVersion != s.xr.ResourceVersion {
		s.written.Note(next)
	}
	return errors.Join(err, client.IgnoreNotFound(saveErr))
}

// copyAssignment goes by cluster, so a rollout that was deleted while the provider was away is taken back too.
func (s *scope) copyAssignment(ctx context.Context) error {
	open, known, err := s.rollouts.Open(ctx, s.kube)
	if known {
		s.status.Rollout = rollout.AssignmentOf(open, &s.xr)
	}
	return err
}
