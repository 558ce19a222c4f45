package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// quietOutage is how long a cluster may be away, as during a roll of its control plane, before that is reported.
const quietOutage = 20 * time.Second

type reconciler struct {
	kube    client.Client
	watches *watches
}

// scope is one reconcile of one cluster. What it has read is shared with the caches.
type scope struct {
	*reconciler
	xr       *infrav1.CloudStackCluster
	machines []*clusterv1.Machine
	// network is the one behind NAT, or nil.
	network *cloudv1.Network
	// services has those that concern us, or that have managed resources, by namespace and name.
	services map[string]*service

	watch *watch
	// nodes are by their VM, and staying has the VMs whose Machines are not being deleted.
	nodes   map[string]*node
	staying sets.Set[string]
	kubeapi.Requeue
	// finished is true once load balancers are off, and no Service has anything left.
	finished bool
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	s := &scope{reconciler: r, xr: &infrav1.CloudStackCluster{}, services: map[string]*service{}}
	if err := r.kube.Get(ctx, req.NamespacedName, s.xr); err != nil || !watched(s.xr) {
		r.watches.stop(req.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// A growing back-off could outlast the time that a drain waits.
	err := s.reconcile(ctx)
	if err != nil {
		log.FromContext(ctx).Info("Cannot serve all Services", "cause", err.Error())
		s.ComeBack(reconnectAfter)
	}
	return s.Result, nil
}

func (s *scope) reconcile(ctx context.Context) error {
	cluster := &clusterv1.Cluster{}
	if _, err := kubeapi.Get(ctx, s.kube, s.xr.Namespace, s.xr.Spec.Binding.Cluster, cluster); err != nil {
		return err
	}
	if err := s.read(ctx); err != nil {
		return err
	}
	var err error
	serving := sets.New[string]()
	switch deleted := meta.WasDeleted(s.xr) || meta.WasDeleted(cluster); {
	case s.xr.Spec.Paused && !meta.WasDeleted(s.xr):
		_, err := s.followPause(ctx)
		return err
	case deleted:
		// The cluster's controller deletes the managed resources with the cluster's others.
		s.watches.stop(client.ObjectKeyFromObject(s.xr))
	default:
		var changed bool
		switch changed, err = s.followPause(ctx); {
		case changed || !workload.Started(cluster):
		case s.xr.Spec.ControlPlanePower == cloudv1.PowerStopped:
			err = s.hibernate(ctx)
		default:
			err = s.serveAll(ctx)
		}
		for _, service := range s.services {
			// A node leaves a Local Service only by being drained.
			if last, _ := service.lastAccepted(); last.Local {
				continue
			}
			for _, rule := range service.rules {
				serving.Insert(vmsOf(rule)...)
			}
		}
	}
	hookErr := s.delayDrains(ctx, serving)
	if s.finished && hookErr == nil {
		hookErr = s.noteServed(ctx, false)
	}
	return errors.Join(err, hookErr)
}

func (s *scope) noteServed(ctx context.Context, served bool) error {
	if _, noted := s.xr.Annotations[annotationServed]; noted == served {
		return nil
	}
	before := s.xr.DeepCopy()
	meta.RemoveAnnotations(s.xr, annotationServed)
	if served {
		meta.AddAnnotations(s.xr, map[string]string{annotationServed: "true"})
	}
	return kubeapi.Save(ctx, s.kube, before, s.xr, false)
}

func (s *scope) service(key string) *service {
	if s.services[key] == nil {
		s.services[key] = &service{scope: s, key: key}
	}
	return s.services[key]
}

func (s *scope) read(ctx context.Context) (err error) {
	ofCluster := kubeapi.OfCluster(s.xr.Namespace, s.xr.Spec.Binding.Cluster)
	s.machines, err = kubeapi.List[clusterv1.Machine](ctx, s.kube, ofCluster, client.UnsafeDisableDeepCopy)
	networks, failure := kubeapi.List[cloudv1.Network](ctx, s.kube, ofCluster, client.UnsafeDisableDeepCopy)
	err = errors.Join(err, failure)
	for _, network := range networks {
		if at := network.Status.AtProvider; metav1.IsControlledBy(network, s.xr) && at.ID != "" && at.Type.BehindNAT() {
			s.network = network
		}
	}
	for _, kind := range kinds {
		all, failure := kubeapi.ListLike(ctx, s.kube, kind, ofCluster, client.UnsafeDisableDeepCopy)
		err = errors.Join(err, failure)
		for _, mg := range all {
			if serviceOf(mg) == "" || !metav1.IsControlledBy(mg, s.xr) {
				continue
			}
			service := s.service(serviceOf(mg))
			if address, ok := mg.(*cloudv1.PublicIP); ok {
				service.address = address
			} else {
				service.rules = append(service.rules, mg)
			}
		}
	}
	return err
}

// followPause lets a paused cluster's objects be deleted without their resources, as a move does. One that is
// going already must finish, since nothing would make it again.
func (s *scope) followPause(ctx context.Context) (changed bool, err error) {
	for _, service := range s.services {
		for _, mg := range service.objects() {
			if meta.WasDeleted(mg) || compose.ObserveOnly(mg) == s.xr.Spec.Paused {
				continue
			}
			next := mg.DeepCopyObject().(cloudv1.Managed)
			switch {
			case s.xr.Spec.Paused:
				next.SetManagementPolicies(compose.LeaveAlone)
			case cloudv1.MayExist(mg):
				next.SetManagementPolicies(compose.NeverCreate)
			default:
				next.SetManagementPolicies(compose.Manage)
			}
			changed = true
			err = errors.Join(err, s.save(ctx, mg, next))
		}
	}
	return changed, err
}

func (s *scope) serveAll(ctx context.Context) (err error) {
	s.watch = s.watches.of(ctx, s.xr)
	if !s.watch.ready() {
		return errors.Join(s.dropLeavers(ctx), s.reportOutage(ctx))
	}
	s.findCandidates()
	for _, object := range s.watch.services.GetStore().List() {
		if found, ok := object.(*corev1.Service); ok {
			s.service(found.Namespace + "/" + found.Name).Service = found
		}
	}

	if s.xr.Spec.Services.LoadBalancers {
		if err := s.noteServed(ctx, true); err != nil {
			return err
		}
	}

	// Those that have an address keep it, whatever the limit has become. The oldest of the others come next.
	ordered := slices.SortedFunc(maps.Values(s.services), func(a, b *service) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), a.created().Compare(b.created()), strings.Compare(a.key, b.key))
	})
	room := int(ptr.Deref(s.xr.Spec.Services.MaxLoadBalancers, infrav1.DefaultMaxLoadBalancers))
	for _, service := range ordered {
		if service.address != nil {
			room--
		}
	}
	untouched := true
	for _, service := range ordered {
		if s.watch.ctx.Err() != nil {
			return errors.Join(err, context.Cause(s.watch.ctx))
		}
		untouched = untouched && len(service.objects()) == 0 && !service.marked()
		if failure := kubeapi.IgnoreStaleOnCreate(service.reconcile(ctx, &room)); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", service.key, failure))
		}
	}
	condition := xpv2.Condition{Type: infrav1.TypeServicesWatched, Status: corev1.ConditionTrue, Reason: infrav1.ReasonReady}
	s.finished = !s.xr.Spec.Services.LoadBalancers && untouched
	if s.finished {
		condition.Status, condition.Reason = corev1.ConditionFalse, infrav1.ReasonTurnedOff
	}
	failure := workload.Report(ctx, s.kube, s.xr, condition)
	s.finished = s.finished && failure == nil
	return errors.Join(err, kubeapi.IgnoreStale(failure))
}

// dropLeavers is all that is done without an answer from the cluster.
func (s *scope) dropLeavers(ctx context.Context) (err error) {
	all, staying := s.vms()
	for _, service := range s.services {
		if last, _ := service.lastAccepted(); last.Local {
			err = errors.Join(err, service.keepMembers(ctx, all))
		} else {
			err = errors.Join(err, service.keepMembers(ctx, staying))
		}
	}
	return err
}

// hibernate leaves a hibernating cluster's addresses and rules as they are, and does not keep calling it.
func (s *scope) hibernate(ctx context.Context) error {
	s.watches.stop(client.ObjectKeyFromObject(s.xr))
	err := workload.Report(ctx, s.kube, s.xr,
		xpv2.Condition{Type: infrav1.TypeServicesWatched, Status: corev1.ConditionFalse, Reason: infrav1.ReasonStopped})
	return errors.Join(kubeapi.IgnoreStaleOnCreate(err), s.dropLeavers(ctx))
}

func (s *scope) reportOutage(ctx context.Context) error {
	s.ComeBack(reconnectAfter)
	// The cause names a new port of ours at each try, and the first will do.
	if s.watch.cause == nil || time.Since(s.watch.downSince) < quietOutage ||
		s.xr.GetCondition(infrav1.TypeServicesWatched).Reason == infrav1.ReasonUnreachable {
		return nil
	}
	return workload.Report(ctx, s.kube, s.xr, xpv2.Condition{
		Type: infrav1.TypeServicesWatched, Status: corev1.ConditionFalse, Reason: infrav1.ReasonUnreachable, Message: s.watch.cause.Error(),
	})
}
