package adapter

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ownWrites remembers the version that a reconcile has left an object at. A reconcile from an older one would repeat its writes.
type ownWrites struct{ versions sync.Map }

func (w *ownWrites) note(before, after client.Object) {
	if before.GetResourceVersion() != after.GetResourceVersion() {
		w.versions.Store(client.ObjectKeyFromObject(after), after.GetResourceVersion())
	}
}

func (w *ownWrites) forget(key client.ObjectKey) { w.versions.Delete(key) }

// missingFrom reports whether a cached object is older than that. The event that brings it up to date brings another reconcile.
func (w *ownWrites) missingFrom(cached client.Object) bool {
	key := client.ObjectKeyFromObject(cached)
	written, noted := w.versions.Load(key)
	if !noted {
		return false
	}
	if order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), written.(string)); err == nil && order < 0 {
		return true
	}
	w.forget(key)
	return false
}
