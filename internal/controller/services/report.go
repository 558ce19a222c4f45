package services

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/workload"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const (
	// Finalizer is on a Service from before it has anything in CloudStack.
	Finalizer = "cloudstack.crossplane.io/load-balancer"
	// Condition is the type of a Service's condition that says how its load balancer is.
	Condition = "cloudstack.crossplane.io/LoadBalancerReady"
)

func conditionOf(service *corev1.Service) *metav1.Condition {
	return apimeta.FindStatusCondition(service.Status.Conditions, Condition)
}

func (s *service) hasPublished() bool { return s.marked() && len(s.Status.LoadBalancer.Ingress) > 0 }

func (s *service) mark(ctx context.Context) error {
	return s.change(ctx, func(next *corev1.Service) { meta.AddFinalizer(next, Finalizer) })
}

// release leaves a Service as if it had never been served.
func (s *service) release(ctx context.Context) error {
	if s.Service == nil {
		return nil
	}
	marked := s.marked()
	if err := s.change(ctx, func(next *corev1.Service) {
		apimeta.RemoveStatusCondition(&next.Status.Conditions, Condition)
		if marked {
			next.Status.LoadBalancer.Ingress = nil
		}
	}, "status"); err != nil {
		return err
	}
	return s.change(ctx, func(next *corev1.Service) { meta.RemoveFinalizer(next, Finalizer) })
}

// report puts a verdict, if there is one, in the Service's status. A new one is an event too.
func (s *service) report(ctx context.Context, v *problem.Problem) error {
	if v == nil || s.Service == nil {
		return nil
	}
	before := conditionOf(s.Service)
	condition := metav1.Condition{
		Type: Condition, Status: metav1.ConditionFalse, Reason: string(v.Reason), Message: v.Message, ObservedGeneration: s.Generation,
	}
	if v.Reason == reasonReady {
		condition.Status = metav1.ConditionTrue
	}
	if s.warning != "" {
		condition.Message += "; but " + s.warning
	}
	// The event comes first, so that a crash repeats it and does not lose it.
	if before == nil || before.Reason != condition.Reason || before.Message != condition.Message {
		s.record(ctx, v)
		if s.warning != "" {
			s.record(ctx, problem.New(cloudv1.ReasonReservedPort, "%s", s.warning))
		}
	}
	return s.change(ctx, func(next *corev1.Service) {
		apimeta.SetStatusCondition(&next.Status.Conditions, condition)
		if v.Reason == reasonReady || v.Reason == reasonNoNodes {
			next.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{
				{IP: s.address.Status.AtProvider.Address, IPMode: new(corev1.LoadBalancerIPModeProxy)},
			}
		}
	}, "status")
}

// record does its best, since a namespace that is being deleted takes no events.
func (s *service) record(ctx context.Context, v *problem.Problem) {
	if v.Reason == reasonProvisioning {
		return
	}
	now := metav1.Now()
	event := &corev1.Event{
		// The name keeps a reconcile from a cache that is behind from recording it twice.
		ObjectMeta:     metav1.ObjectMeta{Name: s.Name + "." + digest(s.UID, s.ResourceVersion, v.Reason, v.Message)},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Service", Namespace: s.Namespace, Name: s.Name, UID: s.UID},
		Source:         corev1.EventSource{Component: "provider-cloudstack"},
		Type:           corev1.EventTypeWarning, Reason: string(v.Reason), Message: v.Message,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	if v.Reason == reasonReady {
		event.Type = corev1.EventTypeNormal
	}
	ctx, cancel := context.WithTimeout(ctx, workload.RequestTimeout)
	defer cancel()
	_, _ = s.watch.Core.Events(s.Namespace).Create(ctx, event, metav1.CreateOptions{})
}

// change patches the Service, unless it has changed since it was read.
func (s *service) change(ctx context.Context, edit func(*corev1.Service), subresource ...string) error {
	next := s.DeepCopy()
	edit(next)
	if equality.Semantic.DeepEqual(s.Service, next) {
		return nil
	}
	patch := client.MergeFromWithOptions(s.Service, client.MergeFromWithOptimisticLock{})
	data, err := patch.Data(next)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, workload.RequestTimeout)
	defer cancel()
	next, err = s.watch.Core.Services(s.Namespace).Patch(ctx, s.Name, patch.Type(), data, metav1.PatchOptions{}, subresource...)
	if err != nil {
		return fmt.Errorf("cannot update the Service: %w", err)
	}
	s.Service = next
	return nil
}
