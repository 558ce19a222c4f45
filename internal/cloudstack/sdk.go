package cloudstack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
)

// The SDK never holds real keys, so nothing that it prints can leak them.
const placeholderKey = "unset"

// request makes exactly one service call on the SDK client that it is given.
type request func(*sdk.CloudStackClient) (any, error)

// encode returns the command and parameters of a request. It runs the request on
// an SDK client whose transport keeps them instead of sending them. The SDK thus
// names and encodes parameters, while the parts of it that cannot be relied on
// (signing, errors, replies) go unused. A client costs only microseconds to make.
func encode(r request) (url.Values, error) {
	var params url.Values
	keep := roundTripper(func(req *http.Request) (resp *http.Response, err error) {
		if params, err = requestParams(req); err != nil {
			return nil, err
		}
		return jsonResponse(req, http.StatusOK, []byte(`{"response":{}}`)), nil
	})
	// The result is only the SDK's reading of that empty reply.
	_, _ = r(sdk.NewClient("http://encoder.invalid", placeholderKey, placeholderKey, true, sdk.WithHTTPClient(&http.Client{Transport: keep})))
	if params == nil {
		return nil, errorf(InvalidParameter, "a parameter name holds characters that cannot be sent")
	}
	return params, nil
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

// HTTPClient returns a client for code that uses the SDK itself, through its
// WithHTTPClient option. Whatever URL and keys that SDK client has, each call
// goes to this client's endpoint, within its limits, signed as its account, and
// ends with ctx. The scope's project is not added: see ProjectID.
//
// Every failure comes back as a CloudStack error reply, because net/http would
// add the URL to a Go error.
func (c *Client) HTTPClient(ctx context.Context) *http.Client {
	return &http.Client{Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
		params, err := requestParams(req)
		if err != nil {
			return nil, err
		}
		call, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(req.Context(), cancel)()

		r, err := c.sendAsAccount(call, params)
		if failure, ok := errors.AsType[*Error](err); ok {
			return errorResponse(req, failure)
		}
		if err != nil {
			return nil, err
		}
		return jsonResponse(req, http.StatusOK, r.body), nil
	})}
}

// SDK returns an SDK client that calls through HTTPClient and does not wait for jobs.
func (c *Client) SDK(ctx context.Context) *sdk.CloudStackClient {
	return sdk.NewClient(c.endpoint.url, placeholderKey, placeholderKey, true, sdk.WithHTTPClient(c.HTTPClient(ctx)))
}

func errorResponse(req *http.Request, failure *Error) (*http.Response, error) {
	status := cmp.Or(failure.Code, http.StatusServiceUnavailable)
	if status < http.StatusBadRequest {
		status = http.StatusBadGateway
	}
	body, err := json.Marshal(map[string]sdk.CSError{"errorresponse": {ErrorCode: status, ErrorText: failure.Text}})
	if err != nil {
		return nil, fmt.Errorf("encode an error reply: %w", err)
	}
	return jsonResponse(req, status, body), nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }
