// Package cloudserver runs the sandbox and the tests on CloudStack's own management server, with its Simulator
// hypervisor. It gives the server our simulator's catalogue, makes accounts, and follows what the API reports, so that
// guests boot and routers carry traffic. docs/sandbox.md describes it.
package cloudserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const (
	pollInterval = 200 * time.Millisecond
	pageSize     = 500
)

// direct uses no proxy from the environment.
var direct = &http.Transport{MaxIdleConnsPerHost: 16, IdleConnTimeout: 20 * time.Second}

// An API makes plain signed calls to CloudStack's server or to our simulator. It shares no code with the product's
// client, so that a test does not share that client's misreadings. Parameters are given as pairs of name and value.
type API struct {
	URL  string
	Keys simulator.Keys
	// Transport may be nil.
	Transport *http.Transport
	// owner is the account for which an administrator acts, if any.
	owner []string
}

// As returns the same API with other keys.
func (a API) As(keys simulator.Keys) API {
	a.Keys = keys
	return a
}

func (a API) transport() *http.Transport { return cmp.Or(a.Transport, direct) }

// A Refusal is CloudStack's answer to a call that failed, or the result of a job that did.
type Refusal struct {
	Command string
	Code    int    `json:"errorcode"`
	Text    string `json:"errortext"`
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s: %s (error %d)", r.Command, r.Text, r.Code) }

// Call makes one call, and returns what is inside the reply's envelope.
func (a API) Call(ctx context.Context, command string, params ...string) (json.RawMessage, error) {
	form := url.Values{"command": {command}, "response": {"json"}, "apiKey": {a.Keys.APIKey}}
	// A project is an owner by itself, and for these lists an owner means something else.
	unscoped := command == "listZones" || strings.HasSuffix(command, "Offerings") || command == "listTemplates"
	if !slices.Contains(params, "projectid") && !unscoped {
		params = slices.Concat(a.owner, params)
	}
	for pair := range slices.Chunk(params, 2) {
		form.Set(pair[0], pair[1])
	}
	form.Set("signature", simulator.Sign(form, a.Keys.SecretKey))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.URL, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command, err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := a.transport().RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command, err)
	}
	content, ok := onlyValue(body)
	switch {
	case !ok:
		return nil, fmt.Errorf("%s: %s answers %s, and not as CloudStack's API does", command, a.URL, response.Status)
	case response.StatusCode != http.StatusOK:
		return nil, refusalOf(command, content)
	}
	return content, nil
}

// Do makes a call and waits for its job, if it has one. It returns the job's result, or else the reply.
func (a API) Do(ctx context.Context, command string, params ...string) (json.RawMessage, error) {
	reply, err := a.Call(ctx, command, params...)
	if err != nil {
		return nil, err
	}
	var started struct{ JobID string }
	if err := json.Unmarshal(reply, &started); err != nil || started.JobID == "" {
		return reply, err
	}
	var job struct {
		JobStatus int
		JobResult json.RawMessage
	}
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		reply, err := a.Call(ctx, "queryAsyncJobResult", "jobid", started.JobID)
		if err == nil {
			err = json.Unmarshal(reply, &job)
		}
		return job.JobStatus != 0, err
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the job of %s: %w", command, err)
	case job.JobStatus != 1:
		return nil, refusalOf(command, job.JobResult)
	}
	return job.JobResult, nil
}

// Make is Do for a call that makes something, and returns that thing's ID.
func (a API) Make(ctx context.Context, command string, params ...string) (string, error) {
	made, err := Result[Named](ctx, a, command, params...)
	return made.ID, err
}

// Named is what most things have.
type Named struct{ ID, Name string }

// Result is Do for a call that answers with one object. Other results leave the object empty.
func Result[T any](ctx context.Context, a API, command string, params ...string) (object T, err error) {
	result, err := a.Do(ctx, command, params...)
	if content, ok := onlyValue(result); ok && content[0] == '{' {
		err = json.Unmarshal(content, &object)
	}
	return object, err
}

// List returns the rows of all pages of a list.
func List[T any](ctx context.Context, a API, command string, params ...string) ([]T, error) {
	var all []T
	for page := 1; ; page++ {
		reply, err := a.Call(ctx, command, slices.Concat(params, []string{"page", strconv.Itoa(page), "pagesize", strconv.Itoa(pageSize)})...)
		if err != nil {
			return nil, err
		}
		var (
			fields map[string]json.RawMessage
			rows   []T
		)
		err = json.Unmarshal(reply, &fields)
		for _, field := range fields {
			if field[0] == '[' {
				err = json.Unmarshal(field, &rows)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", command, err)
		}
		// Some lists are not paged, and give everything each time.
		if all = append(all, rows...); len(rows) != pageSize {
			return all, nil
		}
	}
}

// ErrNotFound means that a list has nothing of a name.
var ErrNotFound = errors.New("not found")

// Find returns the ID of the row of a list that has exactly that name.
func (a API) Find(ctx context.Context, command, name string, params ...string) (string, error) {
	rows, err := List[Named](ctx, a, command, params...)
	if i := slices.IndexFunc(rows, func(row Named) bool { return row.Name == name }); i >= 0 {
		return rows[i].ID, nil
	}
	return "", cmp.Or(err, fmt.Errorf("%s: %q is %w", command, name, ErrNotFound))
}

func onlyValue(object []byte) (json.RawMessage, bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) == nil && len(fields) == 1 {
		for _, value := range fields {
			return value, true
		}
	}
	return nil, false
}

func refusalOf(command string, content json.RawMessage) error {
	refusal := &Refusal{Command: command}
	if json.Unmarshal(content, refusal) != nil {
		refusal.Text = string(content) // A job that was cancelled has plain text, or nothing.
	}
	return refusal
}
