package cloudstack

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Options tune a Pool. A zero field takes its default.
type Options struct {
	// RateLimit is the calls per second allowed to each endpoint. Default 50.
	RateLimit float64
	// Burst is how many calls may exceed that rate at once. Default 100.
	Burst int
	// MaxConcurrent caps the calls in flight to each endpoint. Default 20.
	MaxConcurrent int
	// MaxWait bounds how long a call waits for its turn. Default 5s.
	MaxWait time.Duration
	// Timeout bounds each call once it is made. Default 30s.
	Timeout time.Duration
	// FailureThreshold is how many calls in a row must go unanswered before
	// others fail at once. Default 3.
	FailureThreshold int
	// MaxReplyBytes caps the size of a reply. Default 32 MiB.
	MaxReplyBytes int64
	// LookupTTL is how long a resolved name is remembered. Default 5m.
	LookupTTL time.Duration
	// ListInterval is the least time between two calls for one collection.
	// Default 250ms.
	ListInterval time.Duration
	// IdleTTL is how long an unused client is kept. Default 15m.
	IdleTTL time.Duration
	// Registerer, if set, receives the pool's metrics.
	Registerer prometheus.Registerer
}

func (o Options) withDefaults() Options {
	o.RateLimit = cmp.Or(o.RateLimit, 50)
	o.Burst = cmp.Or(o.Burst, 100)
	o.MaxConcurrent = cmp.Or(o.MaxConcurrent, 20)
	o.MaxWait = cmp.Or(o.MaxWait, 5*time.Second)
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	o.FailureThreshold = cmp.Or(o.FailureThreshold, 3)
	o.MaxReplyBytes = cmp.Or(o.MaxReplyBytes, 32<<20)
	o.LookupTTL = cmp.Or(o.LookupTTL, 5*time.Minute)
	o.ListInterval = cmp.Or(o.ListInterval, 250*time.Millisecond)
	o.IdleTTL = cmp.Or(o.IdleTTL, 15*time.Minute)
	return o
}

// Pool hands out clients, so that all who use the same credentials and scope
// share caches, and all who use the same endpoint share connections and limits.
type Pool struct {
	options Options
	metrics *metrics

	mu         sync.Mutex
	clients    map[clientKey]*Client
	endpoints  map[string]*endpoint
	transports map[transportKey]*http.Transport
	swept      time.Time
}

type transportKey struct {
	url      string
	insecure bool
	ca       [sha256.Size]byte
}

type clientKey struct {
	transport transportKey
	keys      keyPair
	scope     Scope
}

// NewPool returns an empty pool. It starts nothing in the background.
func NewPool(o Options) (*Pool, error) {
	if o.RateLimit < 0 || min(o.Burst, o.MaxConcurrent, o.FailureThreshold) < 0 || o.MaxReplyBytes < 0 ||
		min(o.MaxWait, o.Timeout, o.LookupTTL, o.ListInterval, o.IdleTTL) < 0 {
		return nil, errorf(InvalidParameter, "the limits of a CloudStack client must not be negative")
	}
	m, err := newMetrics(o.Registerer)
	if err != nil {
		return nil, err
	}
	return &Pool{
		options:    o.withDefaults(),
		metrics:    m,
		clients:    map[clientKey]*Client{},
		endpoints:  map[string]*endpoint{},
		transports: map[transportKey]*http.Transport{},
	}, nil
}

// Client returns the client for the credentials and scope. It is cheap and calls
// nothing: the scope is resolved when it is first needed.
func (p *Pool) Client(creds Credentials, scope Scope) (*Client, error) {
	apiURL, err := normalizeURL(creds.URL)
	if err != nil {
		return nil, err
	}
	key := clientKey{
		transport: transportKey{url: apiURL, insecure: creds.InsecureSkipVerify, ca: sha256.Sum256(creds.CACert)},
		keys:      keyPair{api: creds.APIKey, secret: creds.SecretKey},
		scope:     scope.normalized(),
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.sweep(time.Now())
	if c, ok := p.clients[key]; ok {
		c.markUsed()
		return c, nil
	}
	if p.transports[key.transport] == nil {
		t, err := newTransport(creds, p.options)
		if err != nil {
			return nil, err
		}
		p.transports[key.transport] = t
	}
	if p.endpoints[apiURL] == nil {
		p.endpoints[apiURL] = newEndpoint(apiURL, p.options, p.metrics)
	}
	c := newClient(p.endpoints[apiURL], p.transports[key.transport], key.keys, key.scope)
	p.clients[key] = c
	return c, nil
}

// Close closes the pool's idle connections.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.transports {
		t.CloseIdleConnections()
	}
}

// sweep drops idle clients, and whatever only they used.
func (p *Pool) sweep(now time.Time) {
	if now.Sub(p.swept) < p.options.IdleTTL/4 {
		return
	}
	p.swept = now
	maps.DeleteFunc(p.clients, func(_ clientKey, c *Client) bool { return now.Sub(*c.used.Load()) > p.options.IdleTTL })

	transports, urls := map[transportKey]bool{}, map[string]bool{}
	for key := range p.clients {
		transports[key.transport], urls[key.transport.url] = true, true
	}
	for key, t := range p.transports {
		if !transports[key] {
			t.CloseIdleConnections()
			delete(p.transports, key)
		}
	}
	for url := range p.endpoints {
		if !urls[url] {
			p.metrics.forget(url)
			delete(p.endpoints, url)
		}
	}
}
