package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/adopt"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// execute runs the plugin with a management cluster that fails the test if it is called.
func execute(t *testing.T, stdin, args string) error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s has asked the management cluster for %s", args, r.URL)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	t.Chdir(t.TempDir())
	must(0, os.WriteFile("kubeconfig", fmt.Appendf(nil,
		"{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", server.URL), 0o600))
	root := newRoot()
	root.SetArgs(append(strings.Fields(args), "--kubeconfig", "kubeconfig"))
	root.SetIn(strings.NewReader(stdin))
	return root.ExecuteContext(t.Context())
}

func TestMistakesAreRefusedBeforeAnyCall(t *testing.T) {
	for args, want := range map[string]string{
		"fleet -o wide":                               "--output must be json or yaml",
		"check -f -":                                  "the manifests hold no objects",
		"backup file":                                 "encrypt it with --recipient, or add --unencrypted",
		"backup file --recipient word":                "must be an age public key",
		"backup kubeconfig --unencrypted":             "add --overwrite",
		"restore kubeconfig":                          "it is not a file of kubectl cloudstack backup",
		"release prod":                                "name the old management cluster",
		"adopt prod":                                  "name CAPC's management cluster",
		"adopt prod --from-context a --execute":       "encrypt it with --recipient",
		"orphans --project a":                         "--project needs --secret",
		"support-bundle web --since 0s":               "--since must be at least 1s",
		"verify -f - --zone a":                        "standard input cannot hold both",
		"verify --secret a --zone a --step-timeout 0": "--step-timeout must be positive",
	} {
		t.Run(args, func(t *testing.T) {
			if err := execute(t, "", args); err == nil || errors.Is(err, errFindings) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a failure with %q", err, want)
			}
		})
	}
}

func TestPrint(t *testing.T) {
	failure := errors.New("no connection")
	for _, tc := range []struct {
		output       string
		findings     int
		err, wantErr error
		want         string
	}{
		{want: "Cluster a\nThere is nothing to do.\n"},
		{output: "json", want: "{\n  \"cluster\": \"a\",\n  \"done\": false\n}\n"},
		{output: "yaml", findings: 1, wantErr: errFindings, want: "cluster: a\ndone: false\n"},
		{findings: 1, err: failure, wantErr: failure},
	} {
		var out strings.Builder
		a := &app{root: &cobra.Command{}, output: tc.output}
		a.root.SetOut(&out)
		if err := a.print(adopt.Plan{Cluster: "a"}, tc.findings, tc.err); !errors.Is(err, tc.wantErr) || out.String() != tc.want {
			t.Errorf("%+v gave %v and %q", tc, err, &out)
		}
	}
}

func TestTheTimeoutEndsTheCommandsContext(t *testing.T) {
	cmd := withTimeout(&cobra.Command{SilenceErrors: true, SilenceUsage: true, RunE: func(cmd *cobra.Command, _ []string) error {
		<-cmd.Context().Done()
		return context.Cause(cmd.Context())
	}}, time.Minute)
	cmd.SetArgs([]string{"--timeout", "1ms"})
	if err := cmd.ExecuteContext(t.Context()); err == nil || err.Error() != "--timeout has passed" {
		t.Errorf("got %v", err)
	}
}

func TestAnUnreadableManifestIsAProblemThatQuotesNothing(t *testing.T) {
	const manifests = "\uFEFFapiVersion: v1\nkind: Secret\nmetadata: {name: a}\n---\napiVersion: v1\nstringData: {key: private}\n"
	documents, unreadable, err := readManifests(resource.FilenameOptions{Filenames: []string{"-"}}, strings.NewReader(manifests))
	if err != nil || len(documents) != 1 || len(unreadable) != 1 {
		t.Fatalf("got %d documents, %v and %v", len(documents), unreadable, err)
	}
	if strings.Contains(unreadable[0].Message, "private") {
		t.Errorf("the content is quoted in %q", unreadable[0].Message)
	}
}
