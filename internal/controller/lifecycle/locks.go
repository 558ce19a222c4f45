package lifecycle

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// keyedLocks let one object at a time change what a key names. A lock outlasts a reconcile, for as
// long as the outcome of a call is open. Nobody blocks on it: an object that cannot have it comes back later.
type keyedLocks struct {
	mu     sync.Mutex
	owners map[string]types.UID
}

type lockResult int

const (
	lockedByAnother lockResult = iota
	// lockKept says that the owner had every key already, and lockTaken that it did not.
	lockKept
	lockTaken
)

// take gives the owner all of the keys or none.
func (l *keyedLocks) take(owner types.UID, keys ...string) lockResult {
	l.mu.Lock()
	defer l.mu.Unlock()
	result := lockKept
	for _, key := range keys {
		switch current, locked := l.owners[key]; {
		case !locked:
			result = lockTaken
		case current != owner:
			return lockedByAnother
		}
	}
	if l.owners == nil {
		l.owners = map[string]types.UID{}
	}
	for _, key := range keys {
		l.owners[key] = owner
	}
	return result
}

func (l *keyedLocks) ownedByAnother(owner types.UID, key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	current, locked := l.owners[key]
	return locked && current != owner
}

func (l *keyedLocks) release(owner types.UID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.owners, func(_ string, current types.UID) bool { return current == owner })
}
