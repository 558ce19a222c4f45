package services

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

// retire takes a Service's load balancer apart: the rules, then its finalizer, and last the address. At each step
// either the finalizer or an object says that something is left.
func (s *service) retire(ctx context.Context, room *int) (err error) {
	if s.address == nil && s.marked() && len(s.rules) == 0 {
		return s.lookForAddress(ctx, room)
	}
	if slices.ContainsFunc(s.objects(), func(mg cloudv1.Managed) bool { return !meta.WasDeleted(mg) }) {
		if unwanted, err := s.confirmUnwanted(ctx); !unwanted {
			return err
		}
	}
	for _, rule := range s.rules {
		err = errors.Join(err, kubeapi.Delete(ctx, s.kube, rule))
	}
	// An object that has yet to look would go without its resource.
	looking := s.address != nil && cloudv1.MayExist(s.address) && s.address.GetCondition(xpv2.TypeSynced).Status != corev1.ConditionTrue
	if len(s.rules) > 0 || looking {
		return errors.Join(err, s.report(ctx, faultOr(nil, s.objects()...)))
	}
	if err := s.release(ctx); err != nil || s.address == nil {
		return err
	}
	return kubeapi.Delete(ctx, s.kube, s.address)
}

// lookForAddress is for a Service that was deleted while its objects were away, as during a move. Releasing
// the address removes the rules on it too. The limit holds here as well, since anybody can write the finalizer.
func (s *service) lookForAddress(ctx context.Context, room *int) error {
	if s.network == nil || *room < 0 {
		return nil
	}
	*room--
	address := s.newAddress("")
	cloudv1.SetMayExist(address)
	address.SetManagementPolicies(compose.NeverCreate)
	refused, err := s.create(ctx, address, nil)
	return errors.Join(err, s.report(ctx, refused))
}

// confirmUnwanted asks the cluster itself, since a watch may be behind. It asks for a list, because anything in
// between can answer "not found".
func (s *service) confirmUnwanted(ctx context.Context) (bool, error) {
	if !s.xr.Spec.Services.LoadBalancers {
		return true, nil
	}
	ctx, cancel := context.WithTimeout(ctx, workload.RequestTimeout)
	defer cancel()
	namespace, name, _ := strings.Cut(s.key, "/")
	fresh, err := s.watch.Core.Services(namespace).List(ctx,
		metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err != nil {
		return false, fmt.Errorf("cannot confirm that it has gone: %v", err) //nolint:errorlint // It must not pass for a cache that is behind.
	}
	return len(fresh.Items) == 0 || !asks(&fresh.Items[0]), nil
}
