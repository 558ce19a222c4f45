package cloudstack

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func unknownID(parameter string) string {
	return "Invalid parameter " + parameter +
		" value=1 due to incorrect long value format, or entity does not exist or due to incorrect parameter annotation"
}

func TestClassification(t *testing.T) {
	for _, tc := range []struct {
		command string
		code    int
		text    string
		kind    Kind
		unclear bool
	}{
		{"deleteNetwork", 401, "unable to verify user credentials", AuthenticationFailed, false},
		{"deleteNetwork", 432, "The API does not exist or is not available for the account", PermissionDenied, false},
		{"deleteNetwork", 431, unknownID("id"), NotFound, false},
		{"deleteNetwork", 431, "Unable to find network by id", NotFound, false},
		{"deleteNetwork", 530, "Failed to delete network", InUse, true},
		{"destroyVirtualMachine", 431, unknownID("volumeids"), InvalidParameter, false},
		{"destroyVirtualMachine", 431, "Unable to find volume with ID: 7", InvalidParameter, false},
		{"destroyVM", 530, "unable to find uuid for id", NotFound, true},
		{"listNetworks", 431, unknownID("projectid"), InvalidScope, false},
		{"listNetworks", 530, "Unable to find anything", Internal, false},
		{"deleteTags", 431, "Unable to find resource", InvalidParameter, false},
		{"deployVirtualMachine", 431, "Unable to find service offering", InvalidParameter, false},
		{"deployVirtualMachine", 431, "The vm with hostName a already exists in the network domain", Conflict, false},
		{"deployVirtualMachine", 535, "Maximum amount of resources", QuotaExceeded, false},
		{"deployVirtualMachine", 530, "Unable to create a deployment for VM", InsufficientCapacity, true},
		{"deployVirtualMachine", 530, "Internal error", Internal, true},
		{"associateIpAddress", 533, "Insufficient address capacity", InsufficientCapacity, false},
		{"createFirewallRule", 537, "conflicts with rule", Conflict, false},
		{"createFirewallRule", 534, "router is down", ResourceDown, true},
	} {
		err := fmt.Errorf("wrapped: %w", apiError(tc.command, tc.code, tc.text))
		if KindOf(err) != tc.kind || OutcomeUnclear(err) != tc.unclear {
			t.Errorf("%v: got %s, unclear %t; want %s, %t", err, KindOf(err), OutcomeUnclear(err), tc.kind, tc.unclear)
		}
	}
}

func TestEchoedParametersAreRedacted(t *testing.T) {
	userData := []byte("token: abc???>>>")
	encoded := base64.StdEncoding.EncodeToString(userData)
	for name, handler := range map[string]http.HandlerFunc{
		"query": func(w http.ResponseWriter, r *http.Request) { refuse(w, r, 431, "bad: "+r.Form.Encode()) },
		"bare values": func(w http.ResponseWriter, r *http.Request) {
			refuse(w, r, 431, strings.Join([]string{r.FormValue("apiKey"), testSecretKey, r.FormValue("signature"), r.FormValue("userdata")},
				" and "))
		},
		"proxy page": func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.Form.Encode(), http.StatusBadGateway) },
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, handler)
			_, err := s.client(t, Options{}).DeployVM(t.Context(), VMSpec{UserData: userData})
			if err == nil {
				t.Fatal("no error")
			}
			for _, secret := range []string{testAPIKey, testSecretKey, encoded, s.sent()[0].params.Get("signature")} {
				if out := fmt.Sprintf("%v %#v", err, err); strings.Contains(out, secret) || strings.Contains(out, url.QueryEscape(secret)) {
					t.Errorf("%q is in %s", secret, out)
				}
			}
		})
	}
}

func TestRedact(t *testing.T) {
	for in, want := range map[string]string{
		`failed: {"userdata":"I2Nsb3Vk"}`:           `failed: {"userdata":"[redacted]"}`,
		"data " + strings.Repeat("H4sI", 40):        "data [redacted]",
		"a\n  b at 2026-01-02T03:04:05+0000":        "a b at [time]",
		"please retry after [731] ms":               "please retry later",
		"User data is too long for the POST method": "User data is too long for the POST method",
	} {
		if got := redact(in); got != want {
			t.Errorf("redact(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestJobResults(t *testing.T) {
	for body, want := range map[string]struct {
		state JobState
		kind  Kind
	}{
		`{"jobstatus":0}`: {JobPending, ""},
		`{"jobstatus":1}`: {JobDone, ""},
		`{"jobstatus":2,"jobresult":{"errorcode":533,"errortext":"full"}}`: {
			JobFailed, InsufficientCapacity,
		},
		`{"jobstatus":2,"jobresult":"job cancelled because of management server restart"}`:                       {JobFailed, Internal},
		`{"jobstatus":2,"cmd":"a.b.DestroyVMCmd","jobresult":{"errorcode":530,"errortext":"unable to find it"}}`: {JobFailed, NotFound},
	} {
		job, err := serve(t, answering(body)).client(t, Options{}).Job(t.Context(), "j")
		if err != nil || job.State != want.state || KindOf(job.Err) != want.kind {
			t.Errorf("%s: got %+v, %v; want %+v", body, job, err, want)
		}
	}
	wantKind(t, errOf(serve(t, answering(`{}`)).client(t, Options{}).Job(t.Context(), "j")), Internal)
}

func TestAJobWithoutAResultWasCancelled(t *testing.T) {
	wantKind(t, must(serve(t, answering(`{"jobstatus":2}`)).client(t, Options{}).Job(t.Context(), "j")).Err, Internal, "cancelled", "restarts")
}

func TestCreateWithoutAnIDIsUnclear(t *testing.T) {
	_, err := serve(t, answering(`{}`)).client(t, Options{}).CreateNetwork(t.Context(), NetworkSpec{})
	if KindOf(err) != Internal || !OutcomeUnclear(err) {
		t.Errorf("got %v, want an unclear Internal error", err)
	}
}
