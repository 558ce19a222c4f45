// Package extras runs the supporting kinds. upjet drives the Terraform provider's code in process,
// and a guard around it adds what the main provider promises: grants, no duplicate after a crash,
// and no change to what an object neither made nor imported.
package extras

import (
	"context"
	"fmt"
	"time"

	xpevent "github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/provider-cloudstack/provider-cloudstack/apis"
	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	extrasv1 "github.com/provider-cloudstack/provider-cloudstack/apis/extras/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/extras/kinds"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
	"github.com/provider-cloudstack/provider-cloudstack/internal/manager"
)

// unreadyPoll is how often to look at a resource that is on its way, such as a template that downloads.
const unreadyPoll = 10 * time.Second

// role is for the provider configs, without which no resource can connect.
var role = manager.Role{Rights: manager.Rights{{Verb: "watch", Group: configv1.GroupVersion.Group, Resource: "providerconfigs"}}}

// Run runs the provider until the context ends.
func Run(ctx context.Context, kube *rest.Config, o manager.Options) error {
	program := manager.Program{Name: "provider-cloudstack-extras", Scheme: apis.NewScheme(extrasv1.AddToScheme), Role: role}
	mgr, err := manager.New(kube, program, o)
	if err != nil {
		return err
	}
	timings := managed.NewMRMetricRecorder()
	if err := metrics.Registry.Register(timings); err != nil {
		return err
	}
	for _, kind := range kinds.All() {
		start := func() error { return setup(mgr, kind, o.SettlePeriod, timings) }
		if err := lifecycle.WhenServed(mgr, mgr.CRDs, extrasv1.CRDGroupVersion.WithKind(kind.Name), start); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

func setup(mgr *manager.Manager, kind kinds.Kind, settlePeriod time.Duration, timings managed.MetricRecorder) error {
	gvk := extrasv1.CRDGroupVersion.WithKind(kind.Name)
	object, err := mgr.GetScheme().New(gvk)
	if err != nil {
		return fmt.Errorf("run make generate: %w", err)
	}
	name := managed.ControllerName(gvk.GroupKind().String())
	c := newConnector(mgr.GetClient(), mgr.Connector, kind, settlePeriod)
	finalizer := resource.NewAPIFinalizer(mgr.GetClient(), managed.FinalizerName)
	reconciler := managed.NewReconciler(mgr, resource.ManagedKind(gvk),
		managed.WithExternalConnector(c),
		managed.WithReferenceResolver(managed.ReferenceResolverFn(func(ctx context.Context, mg resource.Managed) error {
			// The generated references have a namespace field, which would reach into another tenant's.
			return managed.NewAPISimpleReferenceResolver(client.NewNamespacedClient(mgr.GetClient(), mg.GetNamespace())).ResolveReferences(ctx, mg)
		})),
		managed.WithFinalizer(resource.FinalizerFns{
			AddFinalizerFn: finalizer.AddFinalizer,
			RemoveFinalizerFn: func(ctx context.Context, mg resource.Object) error {
				c.forget(mg)
				return finalizer.RemoveFinalizer(ctx, mg)
			},
		}),
		managed.WithManagementPolicies(),
		// The guard finds a resource whose ID was never saved, and does its own waiting.
		managed.WithDeterministicExternalName(true),
		managed.WithInitializers(),
		managed.WithCreationGracePeriod(0),
		managed.WithPollInterval(mgr.Controllers.PollInterval),
		managed.WithPollIntervalHook(func(mg resource.Managed, interval time.Duration) time.Duration {
			if mg.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue {
				return min(interval, unreadyPoll)
			}
			return interval
		}),
		managed.WithLogger(mgr.Controllers.Logger.WithValues("controller", name)),
		//nolint:staticcheck // Crossplane's recorder, and the role that it grants, are for core events.
		managed.WithRecorder(xpevent.NewAPIRecorder(mgr.GetEventRecorderFor(name))),
		managed.WithMetricRecorder(timings),
	)
	options := mgr.Controllers.ForControllerRuntime()
	options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](250*time.Millisecond, 30*time.Second)
	return ctrl.NewControllerManagedBy(mgr).Named(name).WithOptions(options).
		For(object.(client.Object), builder.WithPredicates(resource.DesiredStateChanged())).
		WatchesRawSource(source.Channel(c.ended, &handler.EnqueueRequestForObject{})).
		Complete(reconciler)
}
