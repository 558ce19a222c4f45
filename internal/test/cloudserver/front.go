package cloudserver

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"sync"
	"time"
)

// A front passes API calls on to the server, and counts them. It gives a test an API URL of its own, which ends with
// the test, and gives an enclosure a way to the server.
type front struct {
	url    string
	server *http.Server

	mu    sync.Mutex
	calls map[string]int
}

func startFront(ctx context.Context, at netip.Addr, behind API) (*front, error) {
	target, err := url.Parse(behind.URL)
	if err != nil {
		return nil, fmt.Errorf("cannot read the server's URL: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", netip.AddrPortFrom(at, 0).String())
	if err != nil {
		return nil, fmt.Errorf("cannot listen for API calls: %w", err)
	}
	proxy := &httputil.ReverseProxy{
		Transport: behind.transport(),
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: target.Scheme, Host: target.Host}) },
		// A client of a server that is down loses its connection, and gets no status.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	f := &front{url: "http://" + listener.Addr().String() + target.Path, calls: map[string]int{}}
	f.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.count(r)
		proxy.ServeHTTP(w, r)
	})}
	go func() { _ = f.server.Serve(listener) }() // It ends with an error when it is closed.
	return f, nil
}

// count leaves it to the server to refuse a request that cannot be read.
func (f *front) count(r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls[cmp.Or(form.Get("command"), r.URL.Query().Get("command"))]++
}

func (f *front) counts() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.calls)
}
