package lifecycle

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// turns lets one object at a time change what a key names. A turn outlasts a
// reconcile, for as long as the outcome of a call is open, and nobody blocks on
// it: an object that cannot have it comes back later.
type turns struct {
	mu      sync.Mutex
	holders map[string]types.UID
}

// take gives the holder all of the keys or none, and says whether any is new to it.
func (t *turns) take(holder types.UID, keys ...string) (taken, isNew bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range keys {
		current, held := t.holders[key]
		if held && current != holder {
			return false, false
		}
		isNew = isNew || !held
	}
	if t.holders == nil {
		t.holders = map[string]types.UID{}
	}
	for _, key := range keys {
		t.holders[key] = holder
	}
	return true, isNew
}

func (t *turns) heldByAnother(holder types.UID, key string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	current, held := t.holders[key]
	return held && current != holder
}

func (t *turns) release(holder types.UID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.holders, func(_ string, current types.UID) bool { return current == holder })
}
