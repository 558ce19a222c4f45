package lifecycle

import (
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// parkedRetry brings back a parked object that nobody has woken. That happens if the object before it
// in the line was deleted, or has moved to another API URL.
const parkedRetry = 5 * time.Second

// bulkhead shares one kind's workers between API URLs. A worker waits for CloudStack's answers, so a
// slow CloudStack would otherwise come to occupy them all. Each URL may have only as many as are
// still free: half for the first, a quarter for the second, and so on.
type bulkhead struct {
	size int

	mu    sync.Mutex
	total int
	apis  map[string]*apiQueue
}

// apiQueue is the reconciles at work on one API URL, and the objects that wait for them.
type apiQueue struct {
	busy   int
	parked []client.ObjectKey
}

// take gives an object a worker, or else parks it.
func (b *bulkhead) take(apiURL string, key client.ObjectKey) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.apis[apiURL]
	if q == nil {
		q = &apiQueue{}
		b.apis[apiURL] = q
	}
	i := slices.Index(q.parked, key)
	if q.busy > 0 && q.busy >= b.size-b.total {
		if i < 0 {
			q.parked = append(q.parked, key)
		}
		return false
	}
	if i >= 0 {
		q.parked = slices.Delete(q.parked, i, i+1)
	}
	q.busy++
	b.total++
	return true
}

// release gives a worker back, and returns the object that has waited longest for it, if any.
func (b *bulkhead) release(apiURL string) (next client.ObjectKey, found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.apis[apiURL]
	q.busy--
	b.total--
	found = len(q.parked) > 0
	if found {
		next, q.parked = q.parked[0], q.parked[1:]
	}
	if q.busy == 0 && len(q.parked) == 0 {
		delete(b.apis, apiURL)
	}
	return next, found
}
