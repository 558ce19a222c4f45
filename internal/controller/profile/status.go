// Package profile checks each CloudProfile against CloudStack, and shows every namespace that it admits what it offers.
package profile

import (
	"context"
	"errors"
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/credentials"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
)

const (
	recheckAfter = time.Hour
	retryAfter   = time.Minute
	// checkTimeout keeps one slow CloudStack from holding a worker.
	checkTimeout = 5 * time.Minute
)

// Setup adds the controllers, the first with the given number of workers.
func Setup(mgr ctrl.Manager, connector *credentials.Connector, workers int) error {
	r := &statusReconciler{kube: mgr.GetClient(), checker: Checker{Connector: connector, Secrets: mgr.GetAPIReader()}}
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).Named("cloudprofile").WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
			For(&platformv1.CloudProfile{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Watches(kubeapi.Metadata("Secret"), profilesWhere(r.kube, namesSecret)).
			Complete(reconcile.AsReconciler(r.kube, r)),
		setupOffers(mgr))
}

// profilesWhere maps an object to the profiles that it concerns.
func profilesWhere(kube client.Reader, concerns func(*platformv1.CloudProfile, client.Object) bool) handler.EventHandler {
	return kubeapi.Enqueue(func(ctx context.Context, object client.Object) ([]*platformv1.CloudProfile, error) {
		concerned := func(profile *platformv1.CloudProfile) bool { return concerns(profile, object) }
		return kubeapi.ListWhere(ctx, kube, concerned, client.UnsafeDisableDeepCopy)
	})
}

func namesSecret(profile *platformv1.CloudProfile, secret client.Object) bool {
	ref := platformv1.SecretReference{Namespace: secret.GetNamespace(), Name: secret.GetName()}
	for _, f := range resolve.NodeFilesOf(profile.Spec) {
		if f.Source != nil && *f.Source == ref {
			return true
		}
	}
	return profile.Spec.Credentials.Namespace == ref.Namespace && profile.Spec.Credentials.Name == ref.Name
}

type statusReconciler struct {
	kube    client.Client
	checker Checker
}

func (r *statusReconciler) Reconcile(ctx context.Context, profile *platformv1.CloudProfile) (reconcile.Result, error) {
	checking, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	next, result := profile.DeepCopy(), reconcile.Result{RequeueAfter: recheckAfter}
	conditions := next.Status.ConditionedStatus
	next.Status = r.checker.Check(checking, profile)
	next.Status.ConditionedStatus = conditions

	ready := xpv2.Available()
	if problems := next.Status.Problems; len(problems) > 0 {
		result.RequeueAfter = retryAfter
		ready = xpv2.Unavailable().WithMessage(problems[0].Field + ": " + problems[0].Message)
		ready.Reason = problems[0].Reason
		if len(problems) > 1 {
			ready.Message += fmt.Sprintf("; status.problems has %d more", len(problems)-1)
		}
	}
	next.SetConditions(ready.WithObservedGeneration(profile.Generation))
	return result, client.IgnoreNotFound(kubeapi.SaveStatus(ctx, r.kube, profile, next, false))
}
