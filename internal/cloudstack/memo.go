package cloudstack

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// memo remembers successful lookups for a while.
type memo struct {
	flights singleflight.Group

	mu      sync.Mutex
	entries map[memoKey]memoEntry
	// epoch grows on forget, so that a lookup then in flight is not kept or joined.
	epoch int
}

type memoKey struct {
	kind, zoneID string
	ref          Ref
}

type memoEntry struct {
	value   any
	expires time.Time
}

// remember returns the remembered value, or loads it once for all who ask at
// the same time. A failure is never remembered.
func remember[T any](ctx context.Context, c *Client, m *memo, key memoKey, load func(context.Context) (T, error)) (T, error) {
	cached, epoch := m.get(key)
	if value, ok := cached.(T); ok {
		return value, nil
	}
	name := fmt.Sprintf("%d %q %q %q %q", epoch, key.kind, key.zoneID, key.ref.ID, key.ref.Name)
	result, err := await(ctx, c.endpoint, m.flights.DoChan(name, func() (any, error) {
		// Another flight may have landed since the look above.
		if cached, _ := m.get(key); cached != nil {
			return cached, nil
		}
		value, err := load(context.WithoutCancel(ctx))
		if err == nil {
			m.put(key, epoch, value, c.endpoint.options.LookupTTL)
		}
		return value, err
	}))
	value, _ := result.Val.(T)
	if err != nil {
		return value, err
	}
	return value, result.Err
}

func (m *memo) get(key memoKey) (value any, epoch int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.entries[key]; time.Now().Before(e.expires) {
		return e.value, m.epoch
	}
	return nil, m.epoch
}

func (m *memo) put(key memoKey, epoch int, value any, ttl time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if epoch != m.epoch {
		return
	}
	if m.entries == nil {
		m.entries = map[memoKey]memoEntry{}
	}
	now := time.Now()
	maps.DeleteFunc(m.entries, func(_ memoKey, e memoEntry) bool { return now.After(e.expires) })
	m.entries[key] = memoEntry{value: value, expires: now.Add(ttl)}
}

func (m *memo) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries = nil
	m.epoch++
}
