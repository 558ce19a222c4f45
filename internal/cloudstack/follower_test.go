package cloudstack

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"
)

// jobsByID answers a poll as the ID of its job says.
func jobsByID(w http.ResponseWriter, r *http.Request) {
	switch r.FormValue("jobid") {
	case "pending":
		answer(w, r, `{"jobstatus":0}`)
	case "done":
		answer(w, r, `{"jobstatus":1}`)
	case "failed":
		answer(w, r, `{"jobstatus":2,"jobresult":{"errorcode":533,"errortext":"full"}}`)
	case "foreign":
		refuse(w, r, 531, "not yours")
	default:
		refuse(w, r, 530, "database down")
	}
}

func TestAFollowerKeepsAJobUntilItHasEnded(t *testing.T) {
	for _, tc := range []struct {
		id         string
		persistent bool
		state      JobState
		pollErr    Kind
		busy       bool
	}{
		{id: "", state: JobDone},
		{id: "pending", state: JobPending, busy: true},
		{id: "done", state: JobDone},
		{id: "failed", state: JobFailed},
		{id: "unanswered", pollErr: Internal},
		{id: "unanswered", persistent: true, pollErr: Internal, busy: true},
		{id: "foreign", pollErr: PermissionDenied},
		{id: "foreign", persistent: true, state: JobUnknown},
	} {
		s, f := serve(t, jobsByID), Follower{Persistent: tc.persistent}
		f.Add(Started{JobID: tc.id})
		job, err := f.Poll(t.Context(), s.client(t, Options{}))
		if job.State != tc.state || KindOf(err) != tc.pollErr || f.Busy() != tc.busy || len(s.sent()) != min(len(tc.id), 1) {
			t.Errorf("%+v: got %+v and %v after %d calls, busy: %t", tc, job, err, len(s.sent()), f.Busy())
		}
	}
}

func TestAwaitEndsWithTheJobOrTheContext(t *testing.T) {
	c := serve(t, jobsByID).client(t, Options{})
	check(c.Await(t.Context(), Started{JobID: "done"}, time.Millisecond))
	wantKind(t, c.Await(t.Context(), Started{JobID: "failed"}, time.Millisecond), InsufficientCapacity, "full")
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if err := c.Await(ctx, Started{JobID: "pending"}, time.Millisecond); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
