package cloudstack

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// throttledAttempts is how often a call is made while the answer is 429. Such a
// call did nothing, so even a change is safe to repeat.
const throttledAttempts = 3

var (
	errReplyTooLarge = errors.New("reply too large")
	errTimedOut      = errors.New("timed out")
)

func newTransport(creds Credentials, o Options) (*http.Transport, error) {
	roots, err := certPool(creds.CACert)
	if err != nil {
		return nil, err
	}
	return &http.Transport{
		Proxy:       http.ProxyFromEnvironment,
		DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig: &tls.Config{
			MinVersion:         tls.VersionTLS12,
			RootCAs:            roots,
			InsecureSkipVerify: creds.InsecureSkipVerify,
		},
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: o.MaxConcurrent,
		// Under the 30 seconds after which the server hangs up, since a change
		// sent on a dying connection has an unclear outcome.
		IdleConnTimeout:        25 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}, nil
}

// send signs and makes one call, within the endpoint's limits.
func (c *Client) send(ctx context.Context, keys keyPair, params url.Values) (reply, error) {
	c.markUsed()
	e, command := c.endpoint, params.Get("command")
	giveUp := func(unsent *Error) (reply, error) {
		e.metrics.heldOff.WithLabelValues(e.url, string(unsent.Kind)).Inc()
		return reply{}, unsent
	}
	endTurn, unsent := e.awaitTurn(ctx, command)
	if unsent != nil {
		return giveUp(unsent)
	}
	defer endTurn()
	for attempt := 1; ; attempt++ {
		release, unsent := e.admit(ctx, keys.api)
		if unsent != nil {
			return giveUp(unsent)
		}
		started := time.Now()
		r, failure := c.exchange(ctx, keys, params)
		release()
		if failure == nil {
			e.metrics.observeCall(e.url, command, time.Since(started), nil)
			return r, nil
		}
		e.metrics.observeCall(e.url, command, time.Since(started), failure)
		if failure.Kind != Throttled {
			return reply{}, failure
		}
		e.pause(keys.api, failure.RetryAfter)
		if attempt == throttledAttempts || failure.RetryAfter >= e.options.MaxWait {
			return reply{}, failure
		}
	}
}

// exchange makes one HTTP request. It uses the transport directly, without an
// http.Client, so no redirect is followed and no error quotes the URL.
func (c *Client) exchange(ctx context.Context, keys keyPair, params url.Values) (reply, *Error) {
	e, command, started := c.endpoint, params.Get("command"), time.Now()
	call, cancel := context.WithTimeout(ctx, e.options.Timeout)
	defer cancel()
	var connected atomic.Bool
	call = httptrace.WithClientTrace(call, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})

	signed := sign(params, keys, started)
	resp, body, err := c.roundTrip(call, signed)
	if err != nil {
		failure := c.transportFailure(ctx, err, started)
		failure.unclear = isChange(command) && connected.Load()
		return reply{}, failure
	}

	r, ok := parseReply(body)
	if !ok || (resp.StatusCode != http.StatusOK && r.errorCode == 0) {
		failure := c.foreignReply(command, resp)
		if resp.StatusCode >= http.StatusBadGateway && resp.StatusCode <= http.StatusGatewayTimeout {
			e.unanswered(started, failure.Text)
		} else {
			e.answered()
		}
		return reply{}, failure
	}
	e.answered()
	if r.errorCode != 0 {
		text := redact(r.errorText, keys.api, keys.secret, c.keys.api, c.keys.secret, signed.Get("signature"), signed.Get("userdata"))
		failure := apiError(command, r.errorCode, text)
		failure.explainMasked(params)
		if failure.Kind == Throttled {
			failure.RetryAfter = retryAfter(r.errorText, resp.Header.Get("Retry-After"))
		}
		return reply{}, failure
	}
	return r, nil
}

// replyHead is what is kept of an HTTP response besides its body.
type replyHead struct {
	StatusCode int
	Header     http.Header
}

func (c *Client) roundTrip(ctx context.Context, signed url.Values) (replyHead, []byte, error) {
	req, err := newRequest(ctx, c.endpoint.url, signed)
	if err != nil {
		return replyHead{}, nil, err
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return replyHead{}, nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	limit := c.endpoint.options.MaxReplyBytes
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if int64(len(body)) > limit {
		return replyHead{}, nil, errReplyTooLarge
	}
	return replyHead{resp.StatusCode, resp.Header}, body, err
}

func newRequest(ctx context.Context, apiURL string, signed url.Values) (*http.Request, error) {
	// Reads are posted too, because servers and proxies log a URL, with the key and the signature in it.
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, apiURL, strings.NewReader(signed.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded; charset=UTF-8")
	if isChange(signed.Get("command")) {
		// Without a way to rewind the body, net/http cannot send a change twice.
		req.GetBody = nil
	} else {
		// This is not sent. It lets net/http repeat a read whose idle connection had just been closed.
		req.Header["Idempotency-Key"] = nil
	}
	return req, nil
}

// transportFailure describes err in fixed words, as its own hold ephemeral ports.
func (c *Client) transportFailure(ctx context.Context, err error, started time.Time) *Error {
	e := c.endpoint
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	if errors.Is(err, errReplyTooLarge) {
		e.answered()
		return &Error{Kind: Internal, cause: errReplyTooLarge,
			Text: fmt.Sprintf("the reply from %s is larger than %d bytes", e.url, e.options.MaxReplyBytes)}
	}
	// One tenant's wrong CA says nothing about the endpoint's health.
	if v, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errorf(UntrustedCertificate, "cannot verify the certificate of %s: %s; a private CA goes in credentials key %q",
			e.url, redact(v.Err.Error()), KeyCACert)
	}
	failure := errorf(Unavailable, "cannot reach %s: %s", e.url, describeTransportError(err))
	if n, ok := errors.AsType[net.Error](err); ok && n.Timeout() {
		failure.cause = errTimedOut
	}
	e.unanswered(started, failure.Text)
	return failure
}

func describeTransportError(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host name does not resolve"
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "the server does not speak HTTPS"
	}
	if n, ok := errors.AsType[net.Error](err); ok && n.Timeout() {
		return "timed out"
	}
	for _, errno := range []syscall.Errno{syscall.ECONNREFUSED, syscall.EHOSTUNREACH, syscall.ENETUNREACH} {
		if errors.Is(err, errno) {
			return errno.Error()
		}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return op.Err.Error()
	}
	return "the connection broke before a whole reply came"
}

// foreignReply describes a reply that is not CloudStack's, such as a proxy's.
// Its body and headers are left out, since they often echo the signed URL.
func (c *Client) foreignReply(command string, resp replyHead) *Error {
	status := resp.StatusCode
	failure := errorf(Unavailable, "%s answered HTTP %d, which is not a CloudStack reply", c.endpoint.url, status)
	failure.Code = status
	switch {
	case status == http.StatusTooManyRequests:
		failure.Kind, failure.RetryAfter = Throttled, retryAfter("", resp.Header.Get("Retry-After"))
	case status == http.StatusUnauthorized:
		failure.Kind = AuthenticationFailed
	case status == http.StatusForbidden:
		failure.Kind = PermissionDenied
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		failure.Text = fmt.Sprintf("%s answered with a redirect, which is never followed; put the final address in credentials key %q",
			c.endpoint.url, KeyAPIURL)
	}
	refused := status >= http.StatusBadRequest && status < http.StatusInternalServerError
	failure.unclear = isChange(command) && !refused
	return failure
}
