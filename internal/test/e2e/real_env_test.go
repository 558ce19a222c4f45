//go:build real

package e2e

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox"
)

// A step here can hold a health check's five minutes, or a boot for each machine.
func init() { withoutShared, patience = true, 15*time.Minute }

// realDir is where a test keeps its logs, with those of its nodes.
func realDir(t *testing.T) string {
	dir := filepath.Join(cmp.Or(os.Getenv("E2E_DIR"), t.TempDir()), t.Name())
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// newRealEnv starts a sandbox with real nodes. The test must be enclosed.
func newRealEnv(t *testing.T) *env {
	e := &env{T: t, ctx: context.Background()}
	var err error
	e.management, err = startManagement(e.ctx, sandbox.Options{
		Dir: realDir(t), Progress: t.Output(), Server: ownServer, RealNodes: true, WithoutExtras: true,
	})
	e.must(err)
	t.Cleanup(func() {
		e.Stop()
		e.must(e.Crashes())
	})
	e.addClients()
	return e.using(e.leastPrivileged(e.Cloud))
}

// awaitKubectl waits until kubectl succeeds, and its output holds some text.
func (e *env) awaitKubectl(what, want string, args ...string) {
	e.Helper()
	e.eventually(what, func() error {
		ctx, cancel := context.WithTimeout(e.ctx, 30*time.Second)
		defer cancel()
		out, err := e.Run(ctx, "kubectl", append([]string{"-n", e.ns}, args...)...)
		if err == nil && !strings.Contains(string(out), want) {
			return equal("the output", string(out), want)
		}
		return err
	})
}
