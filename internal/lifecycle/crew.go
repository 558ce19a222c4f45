package lifecycle

import (
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// parkedRetry brings back a parked object whose call to work got lost, because the one before it
// in the line was deleted or has moved to another endpoint.
const parkedRetry = 5 * time.Second

// crew shares one kind's workers between endpoints. A worker waits for CloudStack's answers, so a
// slow endpoint would otherwise come to hold them all. Each endpoint may have only as many as are
// still free: half for the first, a quarter for the second, and so on.
type crew struct {
	size int

	mu    sync.Mutex
	total int
	lanes map[string]*lane
}

// lane is the passes at work on one endpoint, and the objects that wait for them.
type lane struct {
	busy   int
	parked []client.ObjectKey
}

// take gives an object a worker, or else parks it.
func (c *crew) take(endpoint string, key client.ObjectKey) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.lanes[endpoint]
	if l == nil {
		l = &lane{}
		c.lanes[endpoint] = l
	}
	i := slices.Index(l.parked, key)
	if l.busy > 0 && l.busy >= c.size-c.total {
		if i < 0 {
			l.parked = append(l.parked, key)
		}
		return false
	}
	if i >= 0 {
		l.parked = slices.Delete(l.parked, i, i+1)
	}
	l.busy++
	c.total++
	return true
}

// release gives a worker back, and returns the object that has waited longest for it, if any.
func (c *crew) release(endpoint string) (next client.ObjectKey, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.lanes[endpoint]
	l.busy--
	c.total--
	if found = len(l.parked) > 0; found {
		next, l.parked = l.parked[0], l.parked[1:]
	}
	if l.busy == 0 && len(l.parked) == 0 {
		delete(c.lanes, endpoint)
	}
	return next, found
}
