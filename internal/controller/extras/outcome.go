package extras

import (
	"context"
	"sync"

	"github.com/crossplane/upjet/v2/pkg/terraform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// outcome is how an object's last change in the background went.
type outcome struct {
	mu sync.Mutex
	result
}

type result struct {
	err error
	// unreported is true until a reconcile has put err in the status.
	unreported bool
	// refused is true if the change certainly did nothing.
	refused bool
}

func (o *outcome) get() result {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.result
}

func (o *outcome) update(change func(*result)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change(&o.result)
}

// callbacks tell a guard's object that its change has ended. The reconcile that follows writes the status.
type callbacks struct{ *guard }

func (c callbacks) Create(name types.NamespacedName, _ bool) terraform.CallbackFn { return c.end(name) }
func (c callbacks) Update(name types.NamespacedName, _ bool) terraform.CallbackFn { return c.end(name) }
func (c callbacks) Destroy(name types.NamespacedName, _ bool) terraform.CallbackFn {
	return c.end(name)
}

func (c callbacks) end(name types.NamespacedName) terraform.CallbackFn {
	return func(err error, _ context.Context) error {
		switch {
		case err == nil:
		case c.session.Failure != nil:
			err = c.session.Failure
		default:
			// upjet itself refuses to change a field that only a new resource could have.
			err = lifecycle.Invalid("%w", err)
		}
		c.last.update(func(r *result) {
			*r = result{err: err, unreported: err != nil, refused: err != nil && !c.session.Changed()}
		})
		ended := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
		c.ended <- event.GenericEvent{Object: ended}
		return nil
	}
}
