package cloudstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
)

// An SDKAdapter is a Client in the shape of the SDK's, for code that knows only that. Each call goes to the
// Client's endpoint, within its limits and its scope, signed as its account.
type SDKAdapter struct {
	// SDK waits for the jobs that it starts.
	SDK *sdk.CloudStackClient

	client *Client

	mu      sync.Mutex
	failure error
	changed bool
}

// SDKAdapter returns an SDKAdapter whose calls end with ctx.
func (c *Client) SDKAdapter(ctx context.Context) *SDKAdapter {
	a := &SDKAdapter{client: c}
	transport := roundTripper(func(req *http.Request) (*http.Response, error) { return a.roundTrip(ctx, req) })
	a.SDK = sdk.NewAsyncClient(c.endpoint.url, placeholderKey, placeholderKey, true,
		sdk.WithHTTPClient(&http.Client{Transport: transport}), sdk.WithAsyncTimeout(int64(JobLifetime.Seconds())))
	return a
}

// Failure returns the *Error of the last call or its job, or nil if that went well. The SDK's own
// errors are only text.
func (a *SDKAdapter) Failure() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.failure
}

// Changed reports whether any call may have changed something.
func (a *SDKAdapter) Changed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.changed
}

// roundTrip answers every failure with a CloudStack error reply, because net/http would add the
// URL to a Go error.
func (a *SDKAdapter) roundTrip(ctx context.Context, req *http.Request) (*http.Response, error) {
	params, err := requestParams(req)
	if err != nil {
		return nil, err
	}
	r, err := a.send(ctx, params)
	a.record(params, r, err)
	if failure, ok := errors.AsType[*Error](err); ok {
		return errorResponse(req, failure)
	}
	if err != nil {
		return nil, err
	}
	return jsonResponse(req, http.StatusOK, r.body), nil
}

func (a *SDKAdapter) send(ctx context.Context, params url.Values) (reply, error) {
	command := params.Get("command")
	_, own := commands[command]
	if _, allowed := sdkAdapterCommands[command]; !own && !allowed {
		return reply{}, &Error{Kind: PermissionDenied, Command: command, Text: "the provider never makes this call"}
	}
	return a.client.call(ctx, params)
}

func (a *SDKAdapter) record(params url.Values, r reply, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	command := params.Get("command")
	a.failure = err
	a.changed = a.changed || isChange(command) && (err == nil || OutcomeUnclear(err))
	if command == "queryAsyncJobResult" && err == nil {
		job, err := a.client.readJob(params.Get("jobid"), r)
		a.failure = cmp.Or(err, job.Err)
	}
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
