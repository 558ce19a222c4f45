package cloudstack

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
)

// The SDK never holds real keys, so nothing that it prints can leak them.
const placeholderKey = "unset"

// api is an SDK client that sends nothing. The SDK thus names and encodes parameters, while the parts of it that cannot be
// relied on (signing, errors, replies) go unused. Its calls are made only through encode.
var api = sdk.NewClient("http://encoder.invalid", placeholderKey, placeholderKey, true,
	sdk.WithHTTPClient(&http.Client{Transport: roundTripper(keepParams)}))

// encoded has the parameters of api's call. encode holds the lock while it makes one.
var encoded struct {
	sync.Mutex
	params url.Values
}

func keepParams(req *http.Request) (*http.Response, error) {
	if params, err := requestParams(req); err == nil {
		encoded.params = params
	}
	return jsonResponse(req, http.StatusOK, []byte(`{"response":{}}`)), nil
}

// encode returns the command and parameters of one of api's calls. If it fails they are empty, which Client.call refuses.
func encode[P, R any](call func(P) (R, error), p P) url.Values {
	encoded.Lock()
	defer encoded.Unlock()
	encoded.params = url.Values{}
	_, _ = call(p) // The result is only the SDK's reading of an empty reply.
	return encoded.params
}

// bare encodes a call without parameters.
func bare[P, R any](call func(*P) (R, error)) url.Values { return encode(call, new(P)) }

type idParams[P any] interface {
	*P
	SetId(string)
}

// byID encodes a call whose only parameter is an ID.
func byID[P, R any, PP idParams[P]](call func(PP) (R, error), id string) url.Values {
	p := PP(new(P))
	p.SetId(id)
	return encode(call, p)
}

type zoneParams[P any] interface {
	*P
	SetZoneid(string)
}

// byZone encodes a list of what is in a zone or, if zoneID is "", in any.
func byZone[P, R any, PP zoneParams[P]](call func(PP) (R, error), zoneID string) url.Values {
	p := PP(new(P))
	set(p.SetZoneid, zoneID)
	return encode(call, p)
}

// set calls an SDK setter unless the value is zero.
func set[T comparable](setter func(T), v T) {
	var zero T
	if v != zero {
		setter(v)
	}
}

// setList calls an SDK setter unless the list is empty.
func setList(setter func([]string), v []string) {
	if len(v) > 0 {
		setter(v)
	}
}

func requestParams(req *http.Request) (url.Values, error) {
	if req.Body != nil {
		defer func() { _ = req.Body.Close() }()
	}
	parsed := req.Clone(req.Context())
	if err := parsed.ParseForm(); err != nil {
		return nil, fmt.Errorf("read the parameters of a call: %w", err)
	}
	return parsed.Form, nil
}

func jsonResponse(req *http.Request, status int, body []byte) *http.Response {
	return &http.Response{
		StatusCode: status,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(bytes.NewReader(body)),
		Request:    req,
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }
