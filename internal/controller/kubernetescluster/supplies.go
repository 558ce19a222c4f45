package kubernetescluster

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

// problemRetry is for the problems whose end no event tells of, such as a full range or quota.
const problemRetry = 30 * time.Second

// supply makes what the cluster needs, and reports the first problem. Another error leaves the last problem as it is.
func (s *scope) supply(ctx context.Context) error {
	if s.frozen() {
		return nil
	}
	err := s.makeSupplies(ctx)
	if found := problem.In(err); found != nil {
		s.status.Supplies.Reason, s.status.Supplies.Message = found.Reason, found.Message
		s.ComeBack(problemRetry)
		return nil //nolint:nilerr // It is in the status.
	}
	if err == nil {
		s.status.Supplies.Reason, s.status.Supplies.Message = "", ""
	}
	return err
}

func (s *scope) makeSupplies(ctx context.Context) error {
	if !s.rendered() {
		return s.pickVirtualIP(ctx)
	}
	b, err := blueprint.Of(&s.cluster)
	if b == nil {
		return err
	}
	s.needs = render.Cluster{Name: s.cluster.Name, Blueprint: b}
	if host := s.infrastructure.Spec.ControlPlaneEndpoint.Host; s.status.Supplies.VirtualIP != "" && host != "" {
		// A restore brings the cluster's former address back.
		s.status.Supplies.VirtualIP = host
	}
	s.answerQuotaRequests(ctx)
	return errors.Join(s.supplyEncryptionKey(ctx), s.supplyNodeFiles(ctx), s.supplySignIn(ctx))
}

// ownMeta lets an object go with the Cluster, and into its backups.
func (s *scope) ownMeta(name string) metav1.ObjectMeta {
	owner := metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster", Name: s.cluster.Name, UID: s.cluster.UID}
	return metav1.ObjectMeta{
		Namespace:       s.cluster.Namespace,
		Name:            name,
		Labels:          map[string]string{clusterv1.ClusterNameLabel: s.cluster.Name},
		OwnerReferences: []metav1.OwnerReference{owner},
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
		return problem.New(platformv1.ReasonNotApplied, "%s cannot be written: %v", object.GetName(), err)
	}
	return err
}
