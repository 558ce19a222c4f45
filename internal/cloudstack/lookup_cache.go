package cloudstack

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/cache"
)

// lookupCache keeps successful lookups for a while. Forgetting replaces all of it, so a lookup that
// is then in flight is neither kept nor joined.
type lookupCache struct {
	current atomic.Pointer[lookupGeneration]
	// outdatedAt is when it was last replaced for being older than a VM.
	outdatedAt atomic.Pointer[time.Time]
}

type lookupGeneration struct {
	began   time.Time
	entries *cache.Expiring
	flights singleflight.Group
}

type lookupKey struct {
	kind, zoneID string
	ref          Ref
}

func (l *lookupCache) forget() { l.current.Store(nil) }

// cached returns the value that is kept, or loads it once for all who ask at the same time.
func cached[T any](ctx context.Context, c *Client, l *lookupCache, key lookupKey, load func(context.Context) (T, error)) (T, error) {
	generation := l.current.Load()
	for ; generation == nil; generation = l.current.Load() {
		l.current.CompareAndSwap(nil, &lookupGeneration{began: time.Now(), entries: cache.NewExpiring()})
	}
	if value, kept := generation.entries.Get(key); kept {
		return value.(T), nil
	}
	result, err := await(ctx, c.endpoint, generation.flights.DoChan(fmt.Sprintf("%#v", key), func() (any, error) {
		// Another flight may have landed since the look above.
		if value, kept := generation.entries.Get(key); kept {
			return value, nil
		}
		value, err := load(context.WithoutCancel(ctx))
		if err == nil {
			generation.entries.Set(key, value, c.endpoint.options.LookupTTL)
		}
		return value, err
	}))
	value, _ := result.Val.(T)
	return value, cmp.Or(err, result.Err)
}
