package cloudstack

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
)

const accepted = `{"id":"i","jobid":"j"}`

func read(ctx context.Context, c *Client) error   { return errOf(c.VolumesOf(ctx, "vm")) }
func mutate(ctx context.Context, c *Client) error { return errOf(c.DeleteNetwork(ctx, "n")) }

func TestHungCallTimesOut(t *testing.T) {
	c := serve(t, hang).client(t, Options{Timeout: 2 * time.Second})
	err := mutate(t.Context(), c)
	wantKind(t, err, Unavailable, "timed out")
	if !OutcomeUnclear(err) {
		t.Error("a change that timed out must be unclear")
	}
	if strings.Contains(strings.ToLower(err.Error()), "signature") {
		t.Errorf("the error quotes the signed request: %v", err)
	}
	wantKind(t, c.endpoint.outage(), Unavailable, "timed out")
}

func TestContextEndsACall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := serve(t, func(w http.ResponseWriter, r *http.Request) { cancel(); hang(w, r) }).client(t, Options{FailureThreshold: 1})
	if err := mutate(ctx, c); !errors.Is(err, context.Canceled) || !OutcomeUnclear(err) {
		t.Errorf("got %v, want an unclear cancellation", err)
	}
	if err := c.endpoint.outage(); err != nil {
		t.Errorf("a caller's cancellation counted against the endpoint: %v", err)
	}
}

func TestChangeIsNeverResent(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if isChange(r.FormValue("command")) {
			panic(http.ErrAbortHandler)
		}
		answer(w, r, `{}`)
	})
	c := s.client(t, Options{})
	// net/http retries only on a connection that it has used before.
	check(read(t.Context(), c))
	err := mutate(t.Context(), c)
	if n := len(s.sent()); n != 2 || !OutcomeUnclear(err) {
		t.Errorf("got %d calls and %v, want 2 and an unclear error", n, err)
	}
	if again := mutate(t.Context(), c); again.Error() != err.Error() {
		t.Errorf("the message changed from %q to %q", err, again)
	}
}

func TestNoKeyIsInAURL(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			t.Errorf("%s has the query %s", r.FormValue("command"), r.URL.RawQuery)
		}
		answer(w, r, `{}`)
	}).client(t, Options{})
	check(read(t.Context(), c))
	cs := c.SDKAdapter(t.Context()).SDK
	must(cs.Zone.ListZones(cs.Zone.NewListZonesParams()))
}

func TestRefusedConnectionDidNothing(t *testing.T) {
	s := serve(t, hang)
	s.Close()
	err := mutate(t.Context(), s.client(t, Options{}))
	wantKind(t, err, Unavailable, "connection refused")
	if OutcomeUnclear(err) {
		t.Error("a call that was never sent is not unclear")
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	other := serve(t, answering(`{}`))
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+"?"+r.Form.Encode(), http.StatusTemporaryRedirect)
	}).client(t, Options{})
	wantKind(t, read(t.Context(), c), Unavailable, "redirect", KeyAPIURL)
	wantKind(t, mutate(t.Context(), c), Unavailable, "redirect")
	cs := c.SDKAdapter(t.Context()).SDK
	if _, err := cs.Zone.ListZones(cs.Zone.NewListZonesParams()); err == nil || strings.Contains(err.Error(), "signature") {
		t.Errorf("through the SDK: got %v, want an error without a URL", err)
	}
	if n := len(other.sent()); n != 0 {
		t.Errorf("the other host got %d calls", n)
	}
}

func TestReplyIsCapped(t *testing.T) {
	c := serve(t, answering(`{"volume":[{"name":"`+strings.Repeat("x", 2000)+`"}]}`)).client(t, Options{MaxReplyBytes: 1000})
	wantKind(t, read(t.Context(), c), Internal, "larger than 1000 bytes")
}

func TestForeignReplyIsNotAnEmptyList(t *testing.T) {
	for _, body := range []string{"", "{}", "null", "<html></html>", `{"status":{}}`, `{"listvolumesresponse":null}`,
		`{"listvolumesresponse":{"count":1,"volume":[`, `{"listvolumesresponse":{"count":2}}`, `{"listvolumesresponse":{"errortext":"no"}}`} {
		c := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }).client(t, Options{})
		if err := read(t.Context(), c); err == nil || IsNotFound(err) {
			t.Errorf("%q: got %v, want a failure", body, err)
		}
	}
}

func TestTLS(t *testing.T) {
	s := httptest.NewUnstartedServer(answering(`{}`))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	defer s.Close()
	pool := newTestPool(t, Options{FailureThreshold: 1})

	c := must(pool.Client(testCredentials(s.URL), Scope{}))
	err := mutate(t.Context(), c)
	wantKind(t, err, UntrustedCertificate, KeyCACert)
	if OutcomeUnclear(err) || c.endpoint.outage() != nil {
		t.Error("a failed handshake is neither unclear nor an outage")
	}

	private, insecure := testCredentials(s.URL), testCredentials(s.URL)
	private.CACert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	insecure.InsecureSkipVerify = true
	for name, creds := range map[string]Credentials{"private CA": private, "unverified": insecure} {
		if err := read(t.Context(), must(pool.Client(creds, Scope{}))); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	// Their open connections must not serve the client that verifies.
	wantKind(t, read(t.Context(), c), UntrustedCertificate)
}

func TestShortThrottleIsWaitedOut(t *testing.T) {
	var calls atomic.Int32
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			refuse(w, r, 429, "please retry after [60] ms")
			return
		}
		answer(w, r, accepted)
	}).client(t, Options{})
	start := time.Now()
	if err := mutate(t.Context(), c); err != nil || time.Since(start) < 60*time.Millisecond {
		t.Errorf("got %v after %s, want success after 60ms", err, time.Since(start))
	}
}

func TestLongThrottleHoldsBackOnlyThatKey(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("apiKey") == testAPIKey {
			refuse(w, r, 429, "please retry after 600000 ms.")
			return
		}
		answer(w, r, accepted)
	})
	pool := newTestPool(t, Options{})
	for range 3 {
		err := mutate(t.Context(), must(pool.Client(testCredentials(s.URL), Scope{})))
		if e, _ := errors.AsType[*Error](err); KindOf(err) != Throttled || e.RetryAfter < time.Minute || OutcomeUnclear(err) {
			t.Fatalf("got %#v, want Throttled with a delay", err)
		}
	}
	if n := len(s.sent()); n != 1 {
		t.Errorf("made %d calls while throttled, want 1", n)
	}
	if err := mutate(t.Context(), must(pool.Client(Credentials{URL: s.URL, APIKey: "other"}, Scope{}))); err != nil {
		t.Errorf("another account: %v", err)
	}
}

func TestDeadEndpointFailsFastAndRecovers(t *testing.T) {
	var calls atomic.Int32
	revive := make(chan struct{})
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) <= 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		select {
		case <-revive:
			answer(w, r, `{}`)
		case <-r.Context().Done():
		}
	})
	pool := newTestPool(t, Options{FailureThreshold: 2})
	c := must(pool.Client(testCredentials(s.URL), Scope{}))
	for range 2 {
		wantKind(t, read(t.Context(), c), Unavailable, "503")
	}

	// This list becomes the probe and hangs, yet its asker is let go.
	wantKind(t, errOf(c.VMs.List(t.Context(), Fresh())), Unavailable, "503")
	eventually(t, "the probe", func() bool { return calls.Load() == 3 })
	err := mutate(t.Context(), c)
	wantKind(t, err, Unavailable, "503")
	if n := calls.Load(); n != 3 || OutcomeUnclear(err) {
		t.Errorf("got %d calls, unclear %t; want only the probe", n, OutcomeUnclear(err))
	}
	if err := read(t.Context(), must(pool.Client(testCredentials(serve(t, answering(`{}`)).URL), Scope{}))); err != nil {
		t.Errorf("another endpoint: %v", err)
	}

	close(revive)
	eventually(t, "recovery", func() bool { return read(t.Context(), c) == nil })
}

func TestWaitForATurnIsBounded(t *testing.T) {
	for name, o := range map[string]Options{"concurrency": {MaxConcurrent: 1}, "rate": {RateLimit: 0.001, Burst: 1}} {
		t.Run(name, func(t *testing.T) {
			o.MaxWait = 200 * time.Millisecond
			s := serve(t, hang)
			c := s.client(t, o)
			go func() { _ = read(t.Context(), c) }()
			eventually(t, "the first call", func() bool { return len(s.sent()) == 1 })
			wantKind(t, mutate(t.Context(), c), Throttled)
			if n := len(s.sent()); n != 1 {
				t.Errorf("made %d calls, want 1", n)
			}
		})
	}
}

func TestSlowChangesToVMsQueueAndLeaveRoomForOtherCalls(t *testing.T) {
	const slots, vms = 4, 12
	proceed := make(chan struct{})
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Form.Get("command") == "startVirtualMachine" {
			select {
			case <-proceed:
			case <-r.Context().Done():
			}
		}
		answer(w, r, accepted)
	})
	c := s.client(t, Options{MaxConcurrent: slots, MaxWait: 15 * time.Second, Timeout: time.Minute})
	started := make(chan error, vms)
	for range vms {
		go func() { started <- errOf(c.StartVM(t.Context(), "vm")) }()
	}
	eventually(t, "the first starts", func() bool { return len(s.sent()) >= slots/2 })
	for range vms {
		check(mutate(t.Context(), c))
	}
	if n := len(s.sent()) - vms; n != slots/2 {
		t.Errorf("%d starts are under way, want %d", n, slots/2)
	}
	close(proceed)
	for range vms {
		if err := <-started; err != nil {
			t.Errorf("a start that waited: %v", err)
		}
	}
}

func TestAChangeToAVMWaitsLongerButNotForEver(t *testing.T) {
	start := func(t *testing.T, e *endpoint) (func(), *Error) {
		return e.awaitTurn(t.Context(), "startVirtualMachine")
	}
	for name, tc := range map[string]struct {
		meanwhile func(e *endpoint, release func())
		want      Kind
	}{
		"a turn comes late": {func(e *endpoint, release func()) { time.Sleep(3 * e.options.MaxWait); release() }, ""},
		"none comes":        {func(*endpoint, func()) {}, Throttled},
		"the server is down": {func(e *endpoint, _ func()) {
			for range e.options.FailureThreshold {
				e.unanswered(time.Now(), "refused")
			}
		}, Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := newEndpoint("url", Options{MaxConcurrent: 1}.withDefaults(), nil)
				release, _ := start(t, e)
				go tc.meanwhile(e, release)
				var got Kind
				if _, refusal := start(t, e); refusal != nil {
					got = refusal.Kind
				}
				if got != tc.want {
					t.Errorf("got refusal %q, want %q", got, tc.want)
				}
			})
		})
	}
}

func TestMetrics(t *testing.T) {
	registry := prometheus.NewRegistry()
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("command") == "listVolumes" {
			refuse(w, r, 531, "no")
			return
		}
		answer(w, r, `{"jobid":"j","jobstatus":1}`)
	})
	c := s.client(t, Options{Registerer: registry})
	wantKind(t, read(t.Context(), c), PermissionDenied)
	check(mutate(t.Context(), c))
	must(c.Job(t.Context(), "j"))

	m := c.endpoint.metrics
	for i, counter := range []prometheus.Counter{
		m.calls.WithLabelValues(c.URL(), "listVolumes", "PermissionDenied"), m.calls.WithLabelValues(c.URL(), "deleteNetwork", "Success"),
		m.jobs.WithLabelValues(c.URL(), "Started"), m.jobs.WithLabelValues(c.URL(), "Done"),
	} {
		if got := testutil.ToFloat64(counter); got != 1 {
			t.Errorf("counter %d is %v, want 1", i, got)
		}
	}
	if n := must(testutil.GatherAndCount(registry, "cloudstack_api_call_duration_seconds")); n != 3 {
		t.Errorf("got latencies of %d commands, want 3", n)
	}
}

func TestPoolSharesAndExpiresClients(t *testing.T) {
	pool, creds := newTestPool(t, Options{}), testCredentials("https://cloud.example.com")
	first := must(pool.Client(creds, Scope{Account: "a", Domain: "sub"}))
	if must(pool.Client(creds, Scope{Account: "a", Domain: "ROOT/sub/"})) != first {
		t.Error("one scope, written in two ways, gave two clients")
	}
	creds.SecretKey = "rotated"
	if rotated := must(pool.Client(creds, first.scope)); rotated == first || rotated.endpoint != first.endpoint {
		t.Error("rotated keys must give a new client under the same limits")
	}
	pool.sweep(time.Now().Add(time.Hour))
	if n := len(pool.clients) + len(pool.endpoints) + len(pool.transports); n != 0 {
		t.Errorf("%d idle entries were kept", n)
	}
	wantKind(t, errOf(NewPool(Options{MaxConcurrent: -1})), InvalidParameter)
}
