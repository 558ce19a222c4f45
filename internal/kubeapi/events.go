package kubeapi

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Changed passes an update only if it matters, and every other event.
func Changed[T client.Object](matters func(before, after T) bool) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return matters(e.ObjectOld.(T), e.ObjectNew.(T)) }}
}

// Request asks for one object to be reconciled, unless its name is empty.
func Request(namespace, name string) []reconcile.Request {
	if name == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
}

// Enqueue asks for the objects that a change concerns to be reconciled. A handler cannot fail, so it logs the error.
func Enqueue[T client.Object](concerned func(ctx context.Context, changed client.Object) ([]T, error)) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		all, err := concerned(ctx, changed)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot find the objects that a change concerns", "changed", client.ObjectKeyFromObject(changed))
		}
		for _, o := range all {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(o)})
		}
		return requests
	})
}

// Requeue is the result of a reconcile whose steps may each want another.
type Requeue struct{ reconcile.Result }

// ComeBack is for what no event tells of. The earliest wish counts.
func (r *Requeue) ComeBack(after time.Duration) {
	if r.RequeueAfter == 0 || after < r.RequeueAfter {
		r.RequeueAfter = after
	}
}
