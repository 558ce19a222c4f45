package cloudstack

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	testAPIKey    = "the-api-key-0123"
	testSecretKey = "the-secret-key-4567"
)

// scripted is a server for the replies that the simulator cannot give.
type scripted struct {
	*httptest.Server
	mu    sync.Mutex
	calls []sentCall
}

type sentCall struct {
	method string
	params url.Values
}

func serve(t *testing.T, handler http.HandlerFunc) *scripted {
	t.Helper()
	s := &scripted{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			t.Errorf("ParseForm: %v", err)
		}
		s.mu.Lock()
		s.calls = append(s.calls, sentCall{r.Method, r.Form})
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	return s
}

func (s *scripted) sent() []sentCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *scripted) client(t *testing.T, o Options) *Client {
	t.Helper()
	return must(newTestPool(t, o).Client(testCredentials(s.URL), Scope{}))
}

func testCredentials(url string) Credentials {
	return Credentials{URL: url, APIKey: testAPIKey, SecretKey: testSecretKey}
}

func newTestPool(t *testing.T, o Options) *Pool {
	t.Helper()
	if o.ListInterval == 0 {
		o.ListInterval = time.Millisecond
	}
	p := must(NewPool(o))
	t.Cleanup(p.Close)
	return p
}

// answer writes body inside CloudStack's envelope.
func answer(w http.ResponseWriter, r *http.Request, body string) {
	fmt.Fprintf(w, `{"%sresponse":%s}`, strings.ToLower(r.FormValue("command")), body)
}

func refuse(w http.ResponseWriter, r *http.Request, code int, text string) {
	w.WriteHeader(code)
	answer(w, r, fmt.Sprintf(`{"errorcode":%d,"errortext":%q}`, code, text))
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { answer(w, r, body) }
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// must is for steps that only set a test up.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func wantKind(t *testing.T, err error, kind Kind, words ...string) {
	t.Helper()
	if KindOf(err) != kind {
		t.Fatalf("got %q error %v, want %q", KindOf(err), err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error %q lacks %q", err, word)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}
