package kubeapi

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Memory keeps a value for each object between reconciles. An object that takes another's name gets a new one.
type Memory[T any] struct{ entries sync.Map }

type entry[T any] struct {
	uid   types.UID
	value T
}

// Of returns an object's value, which is zero at first.
func (m *Memory[T]) Of(o client.Object) *T {
	key := client.ObjectKeyFromObject(o)
	if known, found := m.entries.Load(key); found && known.(*entry[T]).uid == o.GetUID() {
		return &known.(*entry[T]).value
	}
	fresh := &entry[T]{uid: o.GetUID()}
	m.entries.Store(key, fresh)
	return &fresh.value
}

// Forget drops an object's value.
func (m *Memory[T]) Forget(key client.ObjectKey) { m.entries.Delete(key) }

// Writes remembers our last write to each object until the cache has it. The zero value is ready for use.
type Writes[T client.Object] struct {
	mu   sync.Mutex
	last map[client.ObjectKey]write[T]
}

type write[T client.Object] struct {
	object T
	// assumed is true until it is saved. The object still has the version that it was read at.
	assumed bool
}

func (w write[T]) newerThan(cached T) bool {
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), w.object.GetResourceVersion())
	return err == nil && (order < 0 || order == 0 && w.assumed)
}

// Note remembers an object as the API server has returned it. It must not be changed afterwards.
func (w *Writes[T]) Note(saved T) { w.put(write[T]{object: saved}) }

// Assume remembers a decision that is about to be saved under an optimistic lock, so that the next decision takes it into
// account. Call Forget if the save fails.
func (w *Writes[T]) Assume(decided T) {
	w.put(write[T]{object: decided.DeepCopyObject().(T), assumed: true})
}

func (w *Writes[T]) put(last write[T]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.last == nil {
		w.last = map[client.ObjectKey]write[T]{}
	}
	w.last[client.ObjectKeyFromObject(last.object)] = last
}

// Forget is for an object that is gone, or whose save has failed.
func (w *Writes[T]) Forget(key client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.last, key)
}

// Newest returns the cached object, or our last write if the cache has yet to see it.
func (w *Writes[T]) Newest(cached T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := client.ObjectKeyFromObject(cached)
	if last, found := w.last[key]; found {
		if last.newerThan(cached) {
			return last.object
		}
		delete(w.last, key)
	}
	return cached
}

// Behind reports whether a cached object lacks our last write. A reconcile from it would repeat that write.
func (w *Writes[T]) Behind(cached T) bool { return any(w.Newest(cached)) != any(cached) }

// List returns what list reads from the cache, with our writes in place of the cached versions. The writes that belong in
// the list are chosen by belongs. No other write is forgotten while the cache is read, so none can be missed.
func (w *Writes[T]) List(list func() ([]T, error), belongs func(T) bool) ([]T, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	all, err := list()
	all = slices.DeleteFunc(all, func(cached T) bool {
		key := client.ObjectKeyFromObject(cached)
		if last, written := w.last[key]; written && last.newerThan(cached) {
			return true
		}
		delete(w.last, key)
		return false
	})
	for _, last := range w.last {
		if belongs(last.object) {
			all = append(all, last.object)
		}
	}
	return all, err
}
