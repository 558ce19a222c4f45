package supplies

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
)

// faultRetry is for the faults whose end no event tells of, such as a full range or quota.
const faultRetry = 30 * time.Second

type reconciler struct {
	kube client.Client
	// metadata knows which Secrets exist, and live reads them and all else from the API server.
	metadata, live client.Reader
	connector      *credentials.Connector
	// picking is held from the look at the virtual IPs in use until the choice is saved.
	picking sync.Mutex
}

// fault is something that waiting does not mend.
type fault struct {
	reason  xpv2.ConditionReason
	message string
}

func (f *fault) Error() string { return f.message }

func faultf(reason xpv2.ConditionReason, format string, args ...any) error {
	return &fault{reason: reason, message: fmt.Sprintf(format, args...)}
}

// scope is one reconcile. An object that does not exist is empty.
type scope struct {
	*reconciler
	xr             platformv1.KubernetesCluster
	profile        platformv1.CloudProfile
	cluster        clusterv1.Cluster
	infrastructure infrav1.CloudStackCluster

	needs    platform.Needs
	supplies platformv1.Supplies
	// short is true if a change waits for room in the quota.
	short bool
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	s := &scope{reconciler: r}
	for _, object := range []client.Object{&s.xr, &s.cluster, &s.infrastructure} {
		if err := r.kube.Get(ctx, req.NamespacedName, object); client.IgnoreNotFound(err) != nil {
			return reconcile.Result{}, err
		}
	}
	// A restore pauses the cluster while it puts the keys in place.
	paused := s.cluster.Spec.Paused != nil && *s.cluster.Spec.Paused
	if s.xr.Name == "" || meta.WasDeleted(&s.xr) || meta.WasDeleted(&s.cluster) || paused {
		return reconcile.Result{}, nil
	}
	if err := r.kube.Get(ctx, client.ObjectKey{Name: s.xr.Spec.Profile}, &s.profile); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	s.supplies = *s.xr.Status.Supplies.DeepCopy()
	if !metav1.IsControlledBy(&s.cluster, &s.xr) {
		r.picking.Lock()
		defer r.picking.Unlock()
		return s.report(ctx, s.pickVirtualIP(ctx))
	}

	var err error
	if s.needs, err = platform.NeedsOf(&s.cluster); err != nil {
		return reconcile.Result{}, reconcile.TerminalError(err)
	}
	if host := s.infrastructure.Spec.ControlPlaneEndpoint.Host; s.supplies.VirtualIP != "" && host != "" {
		// A restore brings the cluster's former address back.
		s.supplies.VirtualIP = host
	}
	s.answerQuotaRequests(ctx)
	return s.report(ctx, errors.Join(s.supplyEncryptionKey(ctx), s.supplyNodeFiles(ctx), s.supplySignIn(ctx)))
}

// report saves what has been made, with the first fault. Another error leaves the last fault as it is.
func (s *scope) report(ctx context.Context, err error) (result reconcile.Result, _ error) {
	if found, atFault := errors.AsType[*fault](err); atFault {
		s.supplies.Reason, s.supplies.Message, result.RequeueAfter, err = found.reason, found.message, faultRetry, nil
	} else if err == nil {
		s.supplies.Reason, s.supplies.Message = "", ""
	}
	if s.short {
		result.RequeueAfter = faultRetry
	}
	if !equality.Semantic.DeepEqual(s.supplies, s.xr.Status.Supplies) {
		next := s.xr.DeepCopy()
		next.Status.Supplies = s.supplies
		err = errors.Join(err, client.IgnoreNotFound(s.kube.Status().Patch(ctx, next, client.MergeFrom(&s.xr))))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return result, nil
}

// ownMeta lets an object go with the Cluster, and into its backups.
func (s *scope) ownMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: s.cluster.Namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: s.cluster.Name},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster", Name: s.cluster.Name, UID: s.cluster.UID}},
	}
}

func (s *scope) read(ctx context.Context, name string, into client.Object) (found bool, err error) {
	err = s.live.Get(ctx, client.ObjectKey{Namespace: s.cluster.Namespace, Name: name}, into)
	return err == nil, client.IgnoreNotFound(err)
}

// write creates an object, or updates one that was read.
func (s *scope) write(ctx context.Context, object client.Object) (err error) {
	if object.GetResourceVersion() == "" {
		err = s.kube.Create(ctx, object)
	} else {
		err = s.kube.Update(ctx, object)
	}
	if apierrors.IsForbidden(err) {
		return faultf(platformv1.ReasonNotApplied, "%s cannot be written: %v", object.GetName(), err)
	}
	return err
}
