package lifecycle

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle/reference"
)

// A Runner reconciles objects when it is told to, without a manager.
type Runner func(context.Context, reconcile.Request) (reconcile.Result, error)

// Runner returns the kind's reconciler, on objects that may exist only in memory.
func (k Kind[M, R]) Runner(kube client.Client, record event.Recorder, o Options) Runner {
	c := k.newController(&Runtime{kube: kube, live: kube, options: o.WithDefaults(), references: reference.NewResolver(kube), timings: newTimings(nil)})
	c.record = record
	return c.Reconcile
}
